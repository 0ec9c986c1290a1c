#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "terminal/internal.h"

enum {
    CHECK_MILLISECONDS = 100, /* `fg` sends no signal to what is already running */
    KEYS_AT_ONCE = 4096,
    DEAF_MICROSECONDS = 300000, /* keys that come so soon after a question were meant for the job */
};

struct terminal {
    int fd, master, slave;
    int keyboard; /* the controlling terminal again, opened so that a read never waits; or -1 */
    struct termios before;
    struct screen *screen;
    struct guard guard;
    GString *keys;   /* that the job's terminal has no room for yet */
    GString *recent; /* the last keys that were read */
    int64_t asked;   /* when the question that is open was shown, or 0 */
    char *answer;
    bool is_input;  /* standard input is this terminal */
    bool is_shared; /* with the rest of a pipeline, which may write to it */
    bool is_lent;   /* another program reads the answer */
    bool wanted, engaged, hung_up;
    bool yielded; /* to a program that reads it by the key */
};

static bool is_pipe(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

/* By its device, so that /dev/tty and its other name are one. 0 if it is no terminal. */
static unsigned device_of(int fd)
{
    unsigned device = 0;
    return isatty(fd) && ioctl(fd, TIOCGDEV, &device) == 0 ? device : 0;
}

/* The controlling terminal, or else any. One of them may be open only to read, or to write. */
static int choose_stream(void)
{
    int best = -1, most = 0;

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        int merit = device_of(fd) ? 1 + 2 * (tcgetpgrp(fd) >= 0) +
                                        ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDWR)
                                  : 0;
        best = merit > most ? fd : best;
        most = MAX(merit, most);
    }
    return best;
}

struct terminal *terminal_open(bool streams[3])
{
    int stream = choose_stream();

    if (stream < 0)
        return NULL;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        streams[fd] = device_of(fd) == device_of(stream);
    int fd = tcgetpgrp(stream) >= 0 ? open("/dev/tty", O_RDWR | O_CLOEXEC) : -1;
    struct terminal terminal = {
        .fd = fd >= 0 ? fd : fcntl(stream, F_DUPFD_CLOEXEC, 0),
        .keyboard = fd >= 0 ? open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1,
        .master = -1,
        .slave = -1,
        .keys = g_string_new(NULL),
        .recent = g_string_new("\n"),
        .is_input = streams[STDIN_FILENO],
        .is_shared = !streams[STDIN_FILENO] || is_pipe(STDOUT_FILENO),
    };

    terminal.wanted = !terminal.is_shared;
    return g_memdup2(&terminal, sizeof terminal);
}

static bool is_in_foreground(const struct terminal *terminal)
{
    pid_t group = tcgetpgrp(terminal->fd);
    return group < 0 || group == getpgrp();
}

/* From the background, what is seen is the line editor of the user's shell. */
static void copy_modes(const struct terminal *terminal)
{
    struct termios modes;

    if (tcgetattr(is_in_foreground(terminal) && !terminal->is_shared ? terminal->fd
                                                                     : terminal->slave,
                  &modes) < 0)
        return;
    if (terminal->is_shared)
        modes.c_oflag &= ~OPOST; /* the user's terminal goes on doing that, for all who write */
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
    return TRY_AS(screen_open(master, terminal->fd, &terminal->screen),
                  "cannot use the job's terminal");
}

void terminal_resize(struct terminal *terminal)
{
    struct winsize size;

    if (terminal && ioctl(terminal->fd, TIOCGWINSZ, &size) == 0)
        ioctl(terminal->master, TIOCSWINSZ, &size);
}

static ssize_t read_keys(struct terminal *terminal)
{
    char keys[KEYS_AT_ONCE];
    const int fd = terminal->keyboard >= 0 ? terminal->keyboard : terminal->fd;
    ssize_t got = TRY(SYS(read(fd, keys, sizeof keys)));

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
     * Our reads must not wait, even if another process was quicker. 0 ensures that too, but a shell
     * that reads after we are killed takes it for the end of its input.
     */
    raw.c_cc[VMIN] = terminal->keyboard >= 0;
    guard_tell(&terminal->guard, terminal->fd, &terminal->before, &raw);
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
        !terminal->asked && is_in_foreground(terminal))
        engage(terminal);
    return terminal_is_engaged(terminal);
}

bool terminal_is_engaged(const struct terminal *terminal)
{
    return terminal && terminal->engaged;
}

void terminal_release(struct terminal *terminal)
{
    if (terminal && terminal->screen)
        screen_flush(terminal->screen);
    if (!terminal_is_engaged(terminal))
        return;
    if (is_in_foreground(terminal))
        tcsetattr(terminal->fd, TCSANOW, &terminal->before);
    terminal->engaged = false;
}

int terminal_watch(const struct terminal *terminal, struct pollfd fds[TERMINAL_FDS])
{
    fds[0] = fds[1] = (struct pollfd){.fd = -1};
    if (!terminal || terminal->hung_up)
        return -1;
    bool may_listen = !terminal->wanted && terminal->is_input && !terminal->yielded;

    if (terminal->asked)
        fds[1] = (struct pollfd){
            .fd = is_in_foreground(terminal) && !terminal->is_lent ? terminal->fd : -1,
            .events = POLLIN};
    else if (terminal->keys->len > 0)
        fds[0] = (struct pollfd){.fd = terminal->master, .events = POLLOUT};
    else if (terminal->engaged || may_listen)
        fds[1] = (struct pollfd){.fd = terminal->fd, .events = POLLIN};
    return terminal->wanted && !terminal->engaged ? CHECK_MILLISECONDS : -1;
}

bool terminal_begin_question(struct terminal *terminal, const char *prompt)
{
    if (!terminal || terminal->hung_up || terminal->asked || terminal->yielded ||
        !is_in_foreground(terminal))
        return false;
    terminal_release(terminal);
    tcflush(terminal->fd, TCIFLUSH);
    screen_interrupt(terminal->screen, prompt);
    terminal->asked = g_get_monotonic_time();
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
    ssize_t got = read(terminal->fd, line, sizeof line);

    if (!terminal->answer && g_get_monotonic_time() > terminal->asked + DEAF_MICROSECONDS)
        terminal->answer = g_strndup(line, MAX(got, 0));
}

char *terminal_take_answer(struct terminal *terminal)
{
    return g_steal_pointer(&terminal->answer);
}

/* Half an answer is not for the job. */
void terminal_end_question(struct terminal *terminal)
{
    if (is_in_foreground(terminal))
        tcflush(terminal->fd, TCIFLUSH);
    g_clear_pointer(&terminal->answer, g_free);
    terminal->asked = 0;
    terminal->is_lent = false;
    screen_resume(terminal->screen);
}

void terminal_serve(struct terminal *terminal, const struct pollfd fds[TERMINAL_FDS])
{
    struct termios now;

    if (!terminal)
        return;
    if (fds[1].revents & (POLLHUP | POLLERR)) {
        terminal->hung_up = true;
    } else if (fds[1].revents && terminal->asked) {
        read_answer(terminal);
    } else if (fds[1].revents && terminal->engaged) {
        /* Someone else stopped this process, and the shell has taken the terminal back. */
        const ssize_t got = is_in_foreground(terminal) ? read_keys(terminal) : -EIO;

        terminal->engaged = got >= 0 || got == -EAGAIN;
    } else if (fds[1].revents) {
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
 * Whole lines as they came, and not what the job left of them: it can make a terminal send an
 * escape sequence, and read all of that but a letter that answers our next question.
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

    g_clear_pointer(&terminal->screen, screen_close);
    terminal_release(terminal);
    guard_dismiss(&terminal->guard);
    fd_close(&terminal->slave);
    fd_close(&terminal->master);
    fd_close(&terminal->keyboard);
    fd_close(&terminal->fd);
    g_string_free(terminal->keys, true);
    g_string_free(terminal->recent, true);
    g_free(terminal);
    return unread;
}
