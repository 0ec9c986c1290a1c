#include <poll.h>
#include <string.h>

#include "api/internal.h"

static GMutex sending;

/* The client may have left our output non-blocking. What it no longer takes is dropped. */
static void write_all(const char *bytes, size_t size)
{
    LOCKED(&sending);

    while (size > 0) {
        const ssize_t done = write(STDOUT_FILENO, bytes, size);

        if (done < 0 && errno != EAGAIN && errno != EINTR)
            return;
        if (done < 0)
            poll(&(struct pollfd){STDOUT_FILENO, POLLOUT}, 1, -1);
        bytes += MAX(done, 0);
        size -= MAX(done, 0);
    }
}

static int append(const char *bytes, size_t size, void *line)
{
    g_string_append_len(line, bytes, (gssize)size);
    return 0;
}

/* In ASCII, since some clients take U+2028 and its like for the end of a line. */
void wire_send(json_t *message)
{
    g_autoptr(json_t) whole = json_pack("{s:s}", "jsonrpc", "2.0");
    g_autoptr(GString) line = g_string_new(NULL);

    json_object_update_new(whole, message);
    json_dump_callback(whole, append, line,
                       JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(16));
    g_string_append_c(line, '\n');
    write_all(line->str, line->len);
}

void wire_notify(const char *method, json_t *params)
{
    wire_send(json_pack("{s:s, s:o}", "method", method, "params", params));
}

void wire_send_error(json_t *id, int fault, json_t *detail)
{
    json_t *data = cli_json_error();

    json_object_update_new(data, detail);
    wire_send(json_pack("{s:O?, s:{s:i, s:O, s:o}}", "id", id, "error", "code", fault, "message",
                        json_object_get(data, "message"), "data", data));
}

int wire_take_error(const json_t *error)
{
    const char *word = ux_json_text(error, "code");

    if (!json_is_object(error))
        return 0;

    const int code = ux_refuse(strcmp(word, ux_error_name(UX_USAGE)) == 0 ? UX_USAGE : -EIO, "%s",
                               ux_json_text(error, "message"));
    return ux_error_as(word, ux_remedy(code, "%s", ux_json_text(error, "remedy")));
}

bool wire_await(int fd)
{
    struct pollfd fds[] = {{fd, POLLIN}, {STDOUT_FILENO}};

    TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1));
    return !fds[1].revents;
}

struct receiver {
    void (*take)(void *context, json_t *message);
    void *context;
    GString *line; /* NULL while the rest of one that is too long is skipped */
};

static void end_line(struct receiver *receiver)
{
    g_autoptr(GString) line = receiver->line;
    g_autoptr(json_t) message = NULL;
    json_error_t error;
    bool was_mended;

    receiver->line = g_string_new(NULL);
    if (!line || strspn(line->str, " \t\r") == line->len)
        return;
    if (g_str_has_prefix(line->str, "\uFEFF"))
        g_string_erase(line, 0, (gssize)strlen("\uFEFF"));
    message = ux_json_parse(line, &was_mended, &error);
    if (message && was_mended) {
        ux_remedy(ux_refuse(UX_USAGE, "a string has half of a surrogate pair"),
                  "send bytes that are not UTF-8 as base64");
        wire_send_error(json_object_get(message, "id"), API_INVALID_PARAMS, NULL);
        return;
    }
    if (message) {
        receiver->take(receiver->context, message);
        return;
    }
    ux_remedy(ux_refuse(UX_USAGE, "that line is not JSON: %s", error.text),
              "send each request on one line, in UTF-8");
    wire_send_error(NULL, API_PARSE_ERROR, NULL);
}

static void add_to_line(struct receiver *receiver, const char *bytes, size_t size)
{
    if (!receiver->line ||
        g_string_append_len(receiver->line, bytes, (gssize)size)->len <= API_MESSAGE_MAX)
        return;
    g_string_free(g_steal_pointer(&receiver->line), true);
    ux_remedy(ux_error_as("too-large",
                          ux_refuse(-EFBIG, "a request has at most %d MiB", API_MESSAGE_MAX >> 20)),
              "write a large file in parts, with `append`");
    wire_send_error(NULL, API_INVALID_REQUEST, NULL);
}

void wire_receive_all(void (*take)(void *context, json_t *message), void *context)
{
    struct receiver receiver = {take, context, g_string_new(NULL)};
    char bytes[64 << 10];

    while (wire_await(STDIN_FILENO)) {
        const ssize_t size = read(STDIN_FILENO, bytes, sizeof bytes);
        const char *at = bytes;

        if (size < 0 && (errno == EAGAIN || errno == EINTR))
            continue;
        if (size <= 0) {
            end_line(&receiver);
            break;
        }
        for (const char *end; (end = memchr(at, '\n', bytes + size - at)); at = end + 1) {
            add_to_line(&receiver, at, end - at);
            end_line(&receiver);
        }
        add_to_line(&receiver, at, bytes + size - at);
    }
    if (receiver.line)
        g_string_free(receiver.line, true);
}
