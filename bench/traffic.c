/*
 * Both ends of the network benchmark. Each client prints its figure.
 *
 *   traffic serve PORT
 *   traffic download|upload|connect|crowd HOST PORT
 */
#include <err.h>
#include <glib.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    PIECE = 256 * 1024,
    PIECES = 8192,
    CONNECTIONS = 1000
};

/* A client's first byte. None could start a request in HTTP. */
enum order {
    ORDER_DOWNLOAD = 1,
    ORDER_UPLOAD,
    ORDER_ECHO
};

static char piece[PIECE];

static void check(gboolean good, const char *what)
{
    if (!good)
        err(1, "%s", what);
}

static void pour(int fd)
{
    for (int i = 0; i < PIECES; i++)
        check(write(fd, piece, PIECE) == PIECE, "write");
}

static void drain(int fd)
{
    for (long left = (long)PIECE * PIECES, got; left > 0; left -= got)
        check((got = read(fd, piece, PIECE)) > 0, "read");
}

static void say(int fd, char byte)
{
    check(write(fd, &byte, 1) == 1, "write");
}

static char hear(int fd)
{
    char byte;

    check(read(fd, &byte, 1) == 1, "read");
    return byte;
}

static int serve(const struct addrinfo *address)
{
    int listener = socket(address->ai_family, SOCK_STREAM, 0);

    check(listener >= 0 && bind(listener, address->ai_addr, address->ai_addrlen) == 0 &&
              listen(listener, SOMAXCONN) == 0,
          "listen");
    puts("ready");
    fflush(stdout);
    for (int fd; (fd = accept(listener, NULL, NULL)) >= 0; close(fd)) {
        char order = hear(fd);

        if (order == ORDER_DOWNLOAD)
            pour(fd);
        if (order == ORDER_UPLOAD)
            drain(fd);
        say(fd, order);
    }
    return 1;
}

static int dial(const struct addrinfo *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM, 0);

    check(fd >= 0 && connect(fd, address->ai_addr, address->ai_addrlen) == 0, "connect");
    return fd;
}

static void stream(const struct addrinfo *address, enum order order)
{
    int fd = dial(address);

    say(fd, order);
    if (order == ORDER_UPLOAD) {
        pour(fd);
        hear(fd);
    } else {
        drain(fd);
    }
}

/* Opens them AT_ONCE at a time, then has each echo a byte. */
static void echo(const struct addrinfo *address, int at_once)
{
    int fds[CONNECTIONS];

    for (int done = 0; done < CONNECTIONS; done += at_once) {
        for (int i = 0; i < at_once; i++)
            fds[i] = dial(address);
        for (int i = 0; i < at_once; i++)
            say(fds[i], ORDER_ECHO);
        for (int i = 0; i < at_once; i++)
            hear(fds[i]);
        for (int i = 0; i < at_once; i++)
            close(fds[i]);
    }
}

int main(int argc, char **argv)
{
    const struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    struct addrinfo *address;

    if (argc < 3 ||
        getaddrinfo(argc > 3 ? argv[2] : "127.0.0.1", argv[argc - 1], &hints, &address) != 0)
        errx(2, "usage: traffic serve PORT, or traffic download|upload|connect|crowd HOST PORT");
    if (strcmp(argv[1], "serve") == 0)
        return serve(address);
    int64_t start = g_get_monotonic_time();
    gboolean streams = g_str_has_suffix(argv[1], "load"), crowd = strcmp(argv[1], "crowd") == 0;

    if (streams)
        stream(address, strcmp(argv[1], "upload") == 0 ? ORDER_UPLOAD : ORDER_DOWNLOAD);
    else
        echo(address, crowd ? CONNECTIONS : 1);
    double microseconds = (double)(g_get_monotonic_time() - start);

    printf("%f\n", streams ? (double)PIECE * PIECES / microseconds
                           : microseconds / (crowd ? 1000 : CONNECTIONS));
    return 0;
}
