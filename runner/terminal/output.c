/*
 * Copies the job's output to the user's terminal. It has a thread of its own, so that a terminal
 * which takes no more output delays no signal or time limit.
 */
#include <string.h>
#include <sys/eventfd.h>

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
    FLUSH_MAX = 1 << 20 /* bytes, or flushing a job that keeps writing would never end */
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
};

static void note_sequence(struct output *output, const char *sequence, char final)
{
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

/*
 * The prefix ends any escape sequence or string that the job has begun, and resets colours and
 * character sets, so that the job cannot disguise TEXT.
 */
void terminal_output_pause(struct output *output, const char *text)
{
    g_autofree char *plain =
        g_strconcat("\030\033\\\033[?2026l\033[m\033(B\017\r\n\033[J", text, NULL);
    LOCKED(&output->lock);

    output->is_paused = true;
    show(output, plain, strlen(plain));
}

void terminal_output_resume(struct output *output)
{
    LOCKED(&output->lock);
    output->is_paused = false;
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
    close(output->stop);
    g_cond_clear(&output->resumed);
    g_mutex_clear(&output->lock);
    g_free(output);
}
