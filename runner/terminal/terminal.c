#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "terminal/internal.h"

enum {
    CHECK_MICROSECONDS = 100000, /* `fg` sends no signal to a running process, so we poll */
    KEYS_AT_ONCE = 4096,
    IGNORE_MICROSECONDS = 300000, /* keys so soon after a question were meant for the job */
};

struct terminal {
    int fd, master, slave;
    int keyboard; /* the controlling terminal again, opened so that a read never waits; or -1 */
    struct termios before;
    struct ux_loop_source source;
    struct pollfd awaited; /* what the source is watching */
    struct output *output;
    struct restorer restorer;
    GString *keys;    /* that the job's terminal has no room for yet */
    GString *recent;  /* the last keys that were read */
    bool is_asking;   /* a question is open */
    unsigned unshown; /* prompts that the worker has yet to show */
    int64_t asked;    /* when the latest prompt was shown */
    char *answer;
    bool is_input;  /* standard input is this terminal */
    bool is_shared; /* with the rest of a pipeline, which may write to it */
    bool is_lent;   /* another program reads the answer */
    bool wanted, engaged, hung_up;
    bool yielded; /* another program in the pipeline, such as a pager, is reading the keys */
};

static bool is_pipe(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

/*
 * Identifies a terminal by its device, so that /dev/tty and its real name match. 0 for no terminal.
 */
static unsigned device_of(int fd)
{
    unsigned device = 0;
    return isatty(fd) && ioctl(fd, TIOCGDEV, &device) == 0 ? device : 0;
}

/*
 * Returns the standard stream that is the controlling terminal, or else any terminal, or -1. A
 * stream that is open both to read and to write is preferred.
 */
static int choose_stream(void)
{
    int best = -1, most = 0;

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        const bool is_two_way = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDWR;
        const int merit = device_of(fd) ? 1 + 2 * (tcgetpgrp(fd) >= 0) + is_two_way : 0;

        best = merit > most ? fd : best;
        most = MAX(merit, most);
    }
    return best;
}

static void on_ready(void *context);

struct terminal *terminal_open(struct ux_loop *loop, bool streams[3])
{
    int stream = choose_stream();

    if (stream < 0)
        return NULL;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        streams[fd] = device_of(fd) == device_of(stream);
    int fd = tcgetpgrp(stream) >= 0 ? open("/dev/tty", O_RDWR | O_CLOEXEC) : -1;
    struct terminal *terminal = g_new(struct terminal, 1);

    *terminal = (struct terminal){
        .fd = fd >= 0 ? fd : fcntl(stream, F_DUPFD_CLOEXEC, 0),
        .keyboard = fd >= 0 ? open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1,
        .master = -1,
        .slave = -1,
        .source = {loop, on_ready, terminal},
        .awaited.fd = -1,
        .keys = g_string_new(NULL),
        .recent = g_string_new("\n"),
        .is_input = streams[STDIN_FILENO],
        .is_shared = !streams[STDIN_FILENO] || is_pipe(STDOUT_FILENO),
    };
    terminal->wanted = !terminal->is_shared;
    return terminal;
}

static bool is_in_foreground(const struct terminal *terminal)
{
    pid_t group = tcgetpgrp(terminal->fd);
    return group < 0 || group == getpgrp();
}

/*
 * Gives the job's terminal the modes of the user's. Not from the background, where the modes are
 * those of the line editor of the user's shell.
 */
static void copy_modes(const struct terminal *terminal)
{
    const bool from_user = is_in_foreground(terminal) && !terminal->is_shared;
    struct termios modes;

    if (tcgetattr(from_user ? terminal->fd : terminal->slave, &modes) < 0)
        return;
    if (terminal->is_shared)
        modes.c_oflag &= ~OPOST; /* the user's terminal still processes everyone's output */
    tcsetattr(terminal->slave, TCSANOW, &modes);
}

int terminal_attach(struct terminal *terminal, int master)
{
    if (!terminal)
        return 0;
    terminal->master = master;
    TRY_AS(SYS(fcntl(master, F_SETFL, O_NONBLOCK)), "cannot use the job's terminal");
    /* While this is open, the master never reports a hang-up. */
    terminal->slave =
        TRY_AS(SYS(ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)),
               "cannot use the job's terminal");
    copy_modes(terminal);
    terminal_resize(terminal);
    return TRY_AS(terminal_output_open(master, terminal->fd, &terminal->output),
                  "cannot use the job's terminal");
}

void terminal_resize(struct terminal *terminal)
{
    struct winsize size;

    if (terminal && ioctl(terminal->fd, TIOCGWINSZ, &size) == 0)
        ioctl(terminal->master, TIOCSWINSZ, &size);
}

static int reader_of(const struct terminal *terminal)
{
    return terminal->keyboard >= 0 ? terminal->keyboard : terminal->fd;
}

static ssize_t read_keys(struct terminal *terminal)
{
    char keys[KEYS_AT_ONCE];
    ssize_t got = TRY(SYS(read(reader_of(terminal), keys, sizeof keys)));

    g_string_append_len(terminal->keys, keys, got);
    g_string_erase(terminal->recent, 0, MAX((ssize_t)terminal->recent->len - KEYS_AT_ONCE, 0));
    for (ssize_t i = 0; i < got; i++)
        g_string_append_c(terminal->recent, keys[i] == '\r' ? '\n' : keys[i] ?: '?');
    return got;
}

/* Once the terminal is raw, an end of file that was typed ahead could not be told from a NUL. */
static void take_lines(struct terminal *terminal)
{
    struct pollfd line = {.fd = terminal->fd, .events = POLLIN};

    while (terminal->before.c_lflag & ICANON && poll(&line, 1, 0) > 0 && line.revents == POLLIN) {
        ssize_t got = read_keys(terminal);

        if (got < 0)
            return;
        if (got == 0 || terminal->keys->str[terminal->keys->len - 1] != '\n')
            g_string_append_c(terminal->keys, (char)terminal->before.c_cc[VEOF]);
    }
}

static void engage(struct terminal *terminal)
{
    if (tcgetattr(terminal->fd, &terminal->before) < 0)
        return;
    struct termios raw = terminal->before;

    cfmakeraw(&raw);
    raw.c_cflag = terminal->before.c_cflag;
    raw.c_oflag = terminal->is_shared ? terminal->before.c_oflag : raw.c_oflag;
    /*
     * Our reads must not block, even if another process took the key first. The keyboard descriptor
     * ensures that. VMIN 0 does too, but a shell that reads after we are killed would take it for
     * the end of its input.
     */
    raw.c_cc[VMIN] = terminal->keyboard >= 0;
    restorer_update(&terminal->restorer, terminal->fd, &terminal->before, &raw);
    take_lines(terminal);
    terminal->engaged = tcsetattr(terminal->fd, TCSANOW, &raw) == 0;
    terminal_resize(terminal);
}

void terminal_note_wanted(struct terminal *terminal)
{
    if (terminal)
        terminal->wanted = true;
}

bool terminal_update(struct terminal *terminal)
{
    if (terminal && terminal->wanted && !terminal->engaged && !terminal->hung_up &&
        !terminal->is_asking && is_in_foreground(terminal))
        engage(terminal);
    return terminal_is_engaged(terminal);
}

bool terminal_is_engaged(const struct terminal *terminal)
{
    return terminal && terminal->engaged;
}

bool terminal_has_screen(const struct terminal *terminal)
{
    struct termios modes;

    return terminal_is_engaged(terminal) && tcgetattr(terminal->slave, &modes) == 0 &&
           !(modes.c_lflag & ICANON);
}

void terminal_flush(const struct terminal *terminal)
{
    if (terminal)
        terminal_output_flush(terminal->output);
}

void terminal_release(struct terminal *terminal)
{
    if (!terminal_is_engaged(terminal))
        return;
    if (is_in_foreground(terminal))
        tcsetattr(terminal->fd, TCSANOW, &terminal->before);
    terminal->engaged = false;
}

static struct pollfd choose_awaited(const struct terminal *terminal)
{
    const struct pollfd nothing = {-1}, typing = {terminal->fd, POLLIN};
    const bool may_listen = !terminal->wanted && terminal->is_input && !terminal->yielded;

    if (terminal->hung_up)
        return nothing;
    if (terminal->is_asking)
        return !terminal->unshown && !terminal->is_lent && is_in_foreground(terminal) ? typing
                                                                                      : nothing;
    if (terminal->keys->len > 0)
        return (struct pollfd){terminal->master, POLLOUT};
    return terminal->engaged || may_listen ? typing : nothing;
}

void terminal_watch(struct terminal *terminal, bool takes_keys)
{
    if (!terminal)
        return;
    const struct pollfd awaited = takes_keys ? choose_awaited(terminal) : (struct pollfd){-1};

    if (awaited.fd != terminal->awaited.fd)
        ux_loop_watch(&terminal->source, awaited.fd, awaited.events);
    terminal->awaited = awaited;
    if (terminal->wanted && !terminal->engaged && !terminal->hung_up)
        ux_loop_wake_at(&terminal->source, g_get_monotonic_time() + CHECK_MICROSECONDS);
}

struct prompt {
    struct output *output;
    char *text;
    bool has_screen;
};

static int show_prompt(void *context)
{
    g_autofree struct prompt *prompt = context;
    g_autofree char *text = prompt->text;

    terminal_output_flush(prompt->output);
    terminal_output_pause(prompt->output, text, prompt->has_screen);
    return 0;
}

static void on_prompt_shown(void *context, int unused)
{
    struct terminal *terminal = context;

    if (--terminal->unshown > 0 || !terminal->is_asking)
        return;
    terminal_release(terminal);
    if (is_in_foreground(terminal))
        tcflush(terminal->fd, TCIFLUSH);
    terminal->asked = g_get_monotonic_time();
}

bool terminal_begin_question(struct terminal *terminal, const char *prompt)
{
    if (!terminal || terminal->hung_up || terminal->is_asking || terminal->yielded ||
        !is_in_foreground(terminal))
        return false;
    const struct prompt task = {terminal->output, g_strdup(prompt), terminal_has_screen(terminal)};

    terminal->is_asking = true;
    terminal->unshown++;
    ux_loop_submit(terminal->source.loop, show_prompt, NULL, g_memdup2(&task, sizeof task));
    ux_loop_submit(terminal->source.loop, NULL, on_prompt_shown, terminal);
    return true;
}

bool terminal_lend(struct terminal *terminal)
{
    if (!terminal_begin_question(terminal, ""))
        return false;
    return terminal->is_lent = true;
}

static void read_answer(struct terminal *terminal)
{
    char line[KEYS_AT_ONCE];
    const ssize_t got = SYS(read(reader_of(terminal), line, sizeof line));

    if (got != -EAGAIN && !terminal->answer &&
        g_get_monotonic_time() > terminal->asked + IGNORE_MICROSECONDS)
        terminal->answer = g_strndup(line, MAX(got, 0));
}

char *terminal_take_answer(struct terminal *terminal)
{
    return g_steal_pointer(&terminal->answer);
}

static int resume_output(void *output)
{
    terminal_output_resume(output);
    return 0;
}

/* What was typed of an answer is discarded, so that it does not reach the job. */
void terminal_end_question(struct terminal *terminal)
{
    if (is_in_foreground(terminal))
        tcflush(terminal->fd, TCIFLUSH);
    g_clear_pointer(&terminal->answer, g_free);
    terminal->is_asking = false;
    terminal->is_lent = false;
    ux_loop_submit(terminal->source.loop, resume_output, NULL, terminal->output);
}

/* This polls again, since the event may be over and a read of the user's terminal can block. */
static void on_ready(void *context)
{
    struct terminal *terminal = context;
    struct pollfd user = {terminal->awaited.fd == terminal->fd ? terminal->fd : -1, POLLIN};
    struct termios now;

    poll(&user, 1, 0);
    if (user.revents & (POLLHUP | POLLERR)) {
        terminal->hung_up = true;
    } else if (user.revents && terminal->is_asking) {
        read_answer(terminal);
    } else if (user.revents && terminal->engaged) {
        /* Someone else stopped this process, and the shell has taken the terminal back. */
        const ssize_t got = is_in_foreground(terminal) ? read_keys(terminal) : -EIO;

        terminal->engaged = got >= 0 || got == -EAGAIN;
    } else if (user.revents) {
        terminal->wanted = is_in_foreground(terminal) && tcgetattr(terminal->fd, &now) == 0 &&
                           now.c_lflag & ICANON;
        terminal->yielded = !terminal->wanted;
    }
    if (terminal->keys->len > 0) {
        ssize_t put = SYS(write(terminal->master, terminal->keys->str, terminal->keys->len));
        g_string_erase(terminal->keys, 0, put == -EAGAIN ? 0 : put);
    }
}

static unsigned count_unread_lines(const struct terminal *terminal)
{
    char bytes[KEYS_AT_ONCE];
    unsigned lines = 0;

    for (size_t i = 0; i < terminal->keys->len; i++)
        lines += terminal->keys->str[i] == '\n' || terminal->keys->str[i] == '\r';
    for (ssize_t got, ends = 0; ends < 2 && (got = read(terminal->slave, bytes, sizeof bytes)) >= 0;
         ends += !got)
        for (ssize_t i = 0; i < got; i++)
            lines += bytes[i] == '\n';
    return lines;
}

/*
 * Returns whole lines as they were typed, and not what the job left of them. A job can make a
 * terminal send an escape sequence, and read all of that but one letter, which would then answer
 * our next question.
 */
static char *take_unread(const struct terminal *terminal)
{
    const char *recent = terminal->recent->str, *end = strrchr(recent, '\n'), *start = end;

    for (unsigned left = end ? count_unread_lines(terminal) : 0; left > 0; left--)
        start = memrchr(recent, '\n', start - recent) ?: start;
    return start == end ? NULL : g_strndup(start + 1, end - start);
}

int terminal_copy_inner(const struct terminal *terminal)
{
    return terminal ? fcntl(terminal->slave, F_DUPFD_CLOEXEC, 0) : -1;
}

char *terminal_close(struct terminal *terminal)
{
    if (!terminal)
        return NULL;
    char *unread = take_unread(terminal);

    ux_loop_remove(&terminal->source);
    g_clear_pointer(&terminal->output, terminal_output_close);
    terminal_release(terminal);
    restorer_stop(&terminal->restorer);
    fd_close(&terminal->slave);
    fd_close(&terminal->master);
    fd_close(&terminal->keyboard);
    fd_close(&terminal->fd);
    g_string_free(terminal->keys, true);
    g_string_free(terminal->recent, true);
    g_free(terminal);
    return unread;
}
