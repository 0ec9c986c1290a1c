/*
 * Copies the job's output to the user's terminal. It has a thread of its own, so that a terminal
 * which takes no more output delays no signal or time limit.
 */
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include "terminal/internal.h"

/* The private modes that a full-screen program sets, and how a shell expects to find each. */
static const struct {
    unsigned number;
    bool usual;
} modes[] = {
    {1},    {7, true}, {25, true}, {47},   {1000}, {1002}, {1003},
    {1004}, {1006},    {1047},     {1049}, {2004}, {2026},
};

enum {
    ESCAPE = 033,
    REPLAY_MAX = 4 << 20,
    REDRAW_MICROSECONDS = 50000, /* for the job to notice that its terminal's size has changed */
    FLUSH_MAX = 1 << 20          /* bytes, or flushing a job that keeps writing would never end */
};

struct output {
    int master, terminal, stop;
    GThread *thread;
    GMutex lock;
    GCond resumed;
    bool is_paused;
    char sequence[64]; /* the escape sequence that is under way, without its first byte */
    size_t length;
    bool escaping, styled;
    bool unusual[G_N_ELEMENTS(modes)];

    /*
     * A terminal has two screens, and a question takes the alternate one. If the job is on that, it
     * cannot be saved. So what the job has written since it went there is kept, to be shown again.
     */
    GString *replay;     /* NULL on the main screen */
    bool is_incomplete;  /* it grew too long */
    bool has_own_screen; /* the question that is open has */
};

static bool is_screen_mode(uint64_t number)
{
    return number == 47 || number == 1047 || number == 1049;
}

static void switch_screen(struct output *output, bool is_alternate)
{
    if (output->replay)
        g_string_free(output->replay, true);
    output->replay = is_alternate ? g_string_new(NULL) : NULL;
    output->is_incomplete = false;
}

/* A sequence that makes the terminal answer must not be sent twice: the job would read that as
 * keys. */
static void drop_query(struct output *output, const char *sequence, char final)
{
    const size_t size = strlen(sequence) + 2;

    if (output->replay && output->replay->len >= size && *sequence == '[' &&
        (strchr("cnpt", final) || (strchr("qu", final) && strpbrk(sequence, ">?"))))
        g_string_truncate(output->replay, output->replay->len - size);
}

static void note_sequence(struct output *output, const char *sequence, char final)
{
    drop_query(output, sequence, final);
    if (g_str_has_prefix(sequence, "[?") && (final == 'h' || final == 'l') &&
        is_screen_mode(g_ascii_strtoull(sequence + 2, NULL, 10)))
        switch_screen(output, final == 'h');
    if (final == 'm' && *sequence == '[')
        output->styled = sequence[1 + strspn(sequence + 1, "0")] != '\0';
    if ((final != 'h' && final != 'l') || !g_str_has_prefix(sequence, "[?"))
        return;
    for (const char *at = sequence + 1; at; at = strchr(at + 1, ';'))
        for (size_t i = 0; i < G_N_ELEMENTS(modes); i++)
            if (g_ascii_strtoull(at + 1, NULL, 10) == modes[i].number)
                output->unusual[i] = modes[i].usual != (final == 'h');
}

static void note(struct output *output, char byte)
{
    if (output->replay && output->replay->len < REPLAY_MAX)
        g_string_append_c(output->replay, byte);
    else
        output->is_incomplete = output->replay != NULL;
    if (byte == ESCAPE) {
        output->escaping = true;
        output->length = 0;
    } else if (output->escaping &&
               (g_ascii_isalpha(byte) || output->length == sizeof output->sequence - 1)) {
        output->sequence[output->length] = '\0';
        output->escaping = false;
        note_sequence(output, output->sequence, byte);
    } else if (output->escaping) {
        output->sequence[output->length++] = byte;
    }
}

/* Output for a terminal that is gone is discarded, so that the job does not block. */
static void show(const struct output *output, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = SYS(write(output->terminal, bytes + done, size - done));

        if (put == -EAGAIN)
            poll(&(struct pollfd){.fd = output->terminal, .events = POLLOUT}, 1, -1);
        else if (put < 0 && put != -EINTR)
            return;
        done += MAX(put, 0);
    }
}

static ssize_t copy_some(struct output *output, bool may_wait)
{
    LOCKED(&output->lock);
    char bytes[16384];

    while (output->is_paused && may_wait)
        g_cond_wait(&output->resumed, &output->lock);
    if (output->is_paused)
        return -EAGAIN;
    ssize_t got = TRY(SYS(read(output->master, bytes, sizeof bytes)));

    for (ssize_t i = 0; i < got; i++)
        note(output, bytes[i]);
    show(output, bytes, got);
    return got;
}

static void *run(void *context)
{
    struct output *output = context;
    struct pollfd fds[] = {{.fd = output->stop, .events = POLLIN},
                           {.fd = output->master, .events = POLLIN}};

    while (poll(fds, G_N_ELEMENTS(fds), -1) < 0 || !fds[0].revents) {
        ssize_t got = copy_some(output, true);
        if (got <= 0 && got != -EAGAIN)
            break;
    }
    return NULL;
}

int terminal_output_open(int master, int terminal, struct output **ret)
{
    int stop = TRY(SYS(eventfd(0, EFD_CLOEXEC)));

    *ret = NEW(output, .master = master, .terminal = terminal, .stop = stop);
    g_mutex_init(&(*ret)->lock);
    g_cond_init(&(*ret)->resumed);
    (*ret)->thread = g_thread_new("output", run, *ret);
    return 0;
}

void terminal_output_flush(struct output *output)
{
    for (ssize_t done = 0, got; done < FLUSH_MAX && (got = copy_some(output, false)) > 0;)
        done += got;
}

/* Adds what sets the modes that the job has changed, other than its screen, to the USUAL or back.
 */
static void add_modes(const struct output *output, GString *text, bool usual)
{
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++)
        if (output->unusual[i] && !is_screen_mode(modes[i].number))
            g_string_append_printf(text, "\033[?%u%c", modes[i].number,
                                   modes[i].usual == usual ? 'h' : 'l');
}

/*
 * The prefix ends any escape sequence or string that the job has begun, and resets colours and
 * character sets, so that the job cannot disguise TEXT.
 */
void terminal_output_pause(struct output *output, const char *text, bool has_screen)
{
    g_autoptr(GString) plain = g_string_new("\030\033\\\033[?2026l");
    LOCKED(&output->lock);

    output->is_paused = true;
    output->has_own_screen = has_screen || output->replay;
    if (output->has_own_screen) {
        add_modes(output, plain, true);
        g_string_append(plain, output->replay ? "\033[r" : "\033[?1049h");
    }
    g_string_append(plain, "\033[m\033(B\017");
    g_string_append(plain, output->has_own_screen ? "\033[H\033[J" : "\r\n\033[J");
    g_string_append(plain, text);
    show(output, plain->str, plain->len);
}

/* Adds SHOWN without its bells and its control strings, which may ask the terminal something too.
 */
static void add_replay(GString *text, const GString *shown)
{
    bool is_in_string = false;

    for (size_t i = 0; i < shown->len; i++) {
        const char byte = shown->str[i], next = shown->str[i + 1];

        if (byte == ESCAPE && next && strchr("]P_^\\", next))
            is_in_string = shown->str[++i] != '\\';
        else if (byte == '\a')
            is_in_string = false;
        else if (!is_in_string)
            g_string_append_c(text, byte);
    }
}

/* A full-screen program draws all of its screen again when the size of that changes. */
static void ask_to_redraw(const struct output *output)
{
    struct winsize size, other;

    if (ioctl(output->master, TIOCGWINSZ, &size) < 0)
        return;
    other = size;
    other.ws_row += size.ws_row > 1 ? -1 : 1;
    ioctl(output->master, TIOCSWINSZ, &other);
    g_usleep(REDRAW_MICROSECONDS);
    ioctl(output->master, TIOCSWINSZ, &size);
}

static void restore_screen(struct output *output)
{
    g_autoptr(GString) text = g_string_new(output->replay ? "\033[m\033[H\033[J" : "\033[?1049l");

    if (output->replay && !output->is_incomplete)
        add_replay(text, output->replay);
    add_modes(output, text, false);
    show(output, text->str, text->len);
    if (output->is_incomplete) {
        switch_screen(output, true);
        ask_to_redraw(output);
    }
}

void terminal_output_resume(struct output *output)
{
    LOCKED(&output->lock);

    if (output->has_own_screen)
        restore_screen(output);
    output->is_paused = output->has_own_screen = false;
    g_cond_signal(&output->resumed);
}

void terminal_output_close(struct output *output)
{
    g_autoptr(GString) undo = g_string_new(NULL);

    eventfd_write(output->stop, 1);
    g_thread_join(output->thread);
    terminal_output_flush(output);
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++)
        if (output->unusual[i])
            g_string_append_printf(undo, "\033[?%u%c", modes[i].number, modes[i].usual ? 'h' : 'l');
    if (output->styled)
        g_string_append(undo, "\033[m");
    show(output, undo->str, undo->len);
    switch_screen(output, false);
    close(output->stop);
    g_cond_clear(&output->resumed);
    g_mutex_clear(&output->lock);
    g_free(output);
}
