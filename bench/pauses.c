/*
 * Finds how long a job's file operations are held up. It writes to FILE over and over, and answers
 * each byte of its input with the milliseconds that the slowest write took since the last answer.
 *
 *   pauses FILE
 */
#include <err.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

/* Between writes, so that this does not take a core from the commit that it is timing. */
static const struct timespec rest = {.tv_nsec = 200000};

static double time_write(int fd)
{
    const gint64 start = g_get_monotonic_time();

    if (pwrite(fd, "x", 1, 0) != 1)
        err(1, "cannot write");
    return (double)(g_get_monotonic_time() - start) / 1000;
}

int main(int argc, char **argv)
{
    struct pollfd input = {STDIN_FILENO, POLLIN};
    double slowest = 0;
    char byte;

    if (argc != 2)
        errx(2, "usage: pauses FILE");

    const int fd = open(argv[1], O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    if (fd < 0)
        err(1, "%s", argv[1]);
    for (;;) {
        const double took = time_write(fd);

        slowest = MAX(slowest, took);
        if (ppoll(&input, 1, &rest, NULL) <= 0)
            continue;
        if (read(STDIN_FILENO, &byte, 1) != 1)
            return 0;
        printf("%f\n", slowest);
        fflush(stdout);
        slowest = 0;
    }
}
