/* On a thread of its own, so that a terminal which takes no more holds up no signal
 * or time limit. */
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
    FLUSH_MAX = 1 << 20 /* a job that is still writing would never be done */
};

struct screen {
    int master, terminal, stop;
    GThread *thread;
    GMutex lock;
    GCond resumed;
    bool interrupted;
    char sequence[64]; /* the escape sequence that is under way, without its first byte */
    size_t length;
    bool escaping, styled;
    bool unusual[G_N_ELEMENTS(modes)];
};

static void note_sequence(struct screen *screen, const char *sequence, char final)
{
    if (final == 'm' && *sequence == '[')
        screen->styled = sequence[1 + strspn(sequence + 1, "0")] != '\0';
    if ((final != 'h' && final != 'l') || !g_str_has_prefix(sequence, "[?"))
        return;
    for (const char *at = sequence + 1; at; at = strchr(at + 1, ';'))
        for (size_t i = 0; i < G_N_ELEMENTS(modes); i++)
            if (g_ascii_strtoull(at + 1, NULL, 10) == modes[i].number)
                screen->unusual[i] = modes[i].usual != (final == 'h');
}

static void note(struct screen *screen, char byte)
{
    if (byte == ESCAPE) {
        screen->escaping = true;
        screen->length = 0;
    } else if (screen->escaping &&
               (g_ascii_isalpha(byte) || screen->length == sizeof screen->sequence - 1)) {
        screen->sequence[screen->length] = '\0';
        screen->escaping = false;
        note_sequence(screen, screen->sequence, byte);
    } else if (screen->escaping) {
        screen->sequence[screen->length++] = byte;
    }
}

/* If the terminal is gone, the job must not be held up by it. */
static void show(const struct screen *screen, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = SYS(write(screen->terminal, bytes + done, size - done));

        if (put == -EAGAIN)
            poll(&(struct pollfd){.fd = screen->terminal, .events = POLLOUT}, 1, -1);
        else if (put < 0 && put != -EINTR)
            return;
        done += MAX(put, 0);
    }
}

static ssize_t copy_some(struct screen *screen, bool may_wait)
{
    LOCKED(&screen->lock);
    char bytes[16384];

    while (screen->interrupted && may_wait)
        g_cond_wait(&screen->resumed, &screen->lock);
    if (screen->interrupted)
        return -EAGAIN;
    ssize_t got = TRY(SYS(read(screen->master, bytes, sizeof bytes)));

    for (ssize_t i = 0; i < got; i++)
        note(screen, bytes[i]);
    show(screen, bytes, got);
    return got;
}

static void *run(void *context)
{
    struct screen *screen = context;
    struct pollfd fds[] = {{.fd = screen->stop, .events = POLLIN},
                           {.fd = screen->master, .events = POLLIN}};

    while (poll(fds, G_N_ELEMENTS(fds), -1) < 0 || !fds[0].revents) {
        ssize_t got = copy_some(screen, true);
        if (got <= 0 && got != -EAGAIN)
            break;
    }
    return NULL;
}

int screen_open(int master, int terminal, struct screen **ret)
{
    int stop = TRY(SYS(eventfd(0, EFD_CLOEXEC)));

    *ret = g_new(struct screen, 1);
    **ret = (struct screen){.master = master, .terminal = terminal, .stop = stop};
    g_mutex_init(&(*ret)->lock);
    g_cond_init(&(*ret)->resumed);
    (*ret)->thread = g_thread_new("screen", run, *ret);
    return 0;
}

void screen_flush(struct screen *screen)
{
    for (ssize_t done = 0, got; done < FLUSH_MAX && (got = copy_some(screen, false)) > 0;)
        done += got;
}

/* These end a sequence or a string that is under way, and any colour or set of glyphs. */
void screen_interrupt(struct screen *screen, const char *text)
{
    g_autofree char *plain =
        g_strconcat("\030\033\\\033[?2026l\033[m\033(B\017\r\n\033[J", text, NULL);
    LOCKED(&screen->lock);

    screen->interrupted = true;
    show(screen, plain, strlen(plain));
}

void screen_resume(struct screen *screen)
{
    LOCKED(&screen->lock);
    screen->interrupted = false;
    g_cond_signal(&screen->resumed);
}

void screen_close(struct screen *screen)
{
    g_autoptr(GString) undo = g_string_new(NULL);

    eventfd_write(screen->stop, 1);
    g_thread_join(screen->thread);
    screen_flush(screen);
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++)
        if (screen->unusual[i])
            g_string_append_printf(undo, "\033[?%u%c", modes[i].number, modes[i].usual ? 'h' : 'l');
    if (screen->styled)
        g_string_append(undo, "\033[m");
    show(screen, undo->str, undo->len);
    close(screen->stop);
    g_cond_clear(&screen->resumed);
    g_mutex_clear(&screen->lock);
    g_free(screen);
}
