/*
 * The framing of JSON-RPC, and the client's end. A message is one packet, so no peer can leave the
 * other waiting in the middle of one, however long it is.
 */
#include "ux/rpc.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "ux/error.h"
#include "ux/scope.h"

/* The whole packet of a long message. Its last descriptor is the file that has the text. */
static const char in_file[] = {'@'};

enum {
    SEALS = F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW
};

void ux_rpc_message_clear(struct ux_rpc_message *message)
{
    g_clear_pointer(&message->json, json_decref);
    while (message->fd_count > 0)
        fd_close(&message->fds[--message->fd_count]);
}

static int make_sealed_file(const char *text, size_t size)
{
    AUTO_FD file = TRY(SYS(memfd_create("message", MFD_CLOEXEC | MFD_ALLOW_SEALING)));

    for (size_t done = 0; done < size;)
        done += TRY(SYS(write(file, text + done, size - done)));
    TRY(SYS(fcntl(file, F_ADD_SEALS, SEALS)));
    return fd_take(&file);
}

static int send_text(int socket, const char *text, const int *fds, size_t count)
{
    const size_t size = strlen(text);
    int all[UX_SOCKET_FDS];

    if (size <= UX_RPC_PACKET_MAX)
        return ux_socket_send(socket, text, size, fds, count);
    if (size > UX_RPC_MESSAGE_MAX)
        return -EMSGSIZE;
    AUTO_FD file = TRY(make_sealed_file(text, size));

    for (size_t i = 0; i <= count; i++)
        all[i] = i < count ? fds[i] : file;
    return ux_socket_send(socket, in_file, sizeof in_file, all, count + 1);
}

int ux_rpc_send(int socket, const json_t *message, const int *fds, size_t count)
{
    g_autofree char *text = json_dumps(message, JSON_COMPACT);

    g_assert(count < UX_SOCKET_FDS);
    return TRY_AS(text ? send_text(socket, text, fds, count) : -EILSEQ, "cannot send a message");
}

static int parse(const char *text, size_t size, json_t **ret)
{
    json_error_t error;

    *ret = json_loadb(text, size, JSON_REJECT_DUPLICATES, &error);
    return *ret ? 0 : ux_refuse(-EPROTO, "the message is not JSON: %s", error.text);
}

/* The seals show that FILE is in memory and cannot change, so reading it never waits or faults. */
static int parse_file(int file, json_t **ret)
{
    const int seals = fcntl(file, F_GET_SEALS);

    if (seals < 0 || (seals & SEALS) != SEALS)
        return ux_refuse(-EPROTO, "the file of a long message is not sealed");

    const off_t size = lseek(file, 0, SEEK_END);
    if (size > UX_RPC_MESSAGE_MAX)
        return ux_refuse(-EMSGSIZE, "a message has at most %d bytes", UX_RPC_MESSAGE_MAX);

    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, false, NULL);
    if (!mapped)
        return ux_fail(-ENOMEM, "cannot read a long message");
    return parse(g_mapped_file_get_contents(mapped) ?: "", size, ret);
}

int ux_rpc_receive(int socket, bool is_hostile, struct ux_rpc_message *message)
{
    char packet[UX_RPC_PACKET_MAX];
    const size_t most_fds = is_hostile ? 0 : UX_SOCKET_FDS;
    const ssize_t size =
        TRY_AS(ux_socket_receive_any(socket, packet, sizeof packet, message->fds, most_fds),
               "cannot receive a message");

    while (message->fd_count < most_fds && message->fds[message->fd_count] >= 0)
        message->fd_count++;
    if (size == 0)
        return ux_fail(-ECONNRESET, "cannot receive a message");
    if (size > UX_RPC_PACKET_MAX)
        return ux_refuse(-EMSGSIZE, "a packet has at most %d bytes", UX_RPC_PACKET_MAX);
    if (size != sizeof in_file || *packet != *in_file || message->fd_count == 0)
        return parse(packet, size, &message->json);

    AUTO_FD file = message->fds[--message->fd_count];
    return parse_file(file, &message->json);
}

json_t *ux_rpc_request(const char *method, json_t *params)
{
    json_t *all = json_pack("{s:i}", "version", UX_RPC_VERSION);

    json_object_update_new(all, params);
    return json_pack("{s:s, s:i, s:s, s:o}", "jsonrpc", "2.0", "id", 1, "method", method, "params",
                     all);
}

int ux_rpc_result(json_t *reply, json_t **ret)
{
    json_t *error = json_object_get(reply, "error"), *data = json_object_get(error, "data");
    const int number = (int)ux_json_number(data, "errno");

    if (error) {
        const int code = ux_refuse(number > 0 ? -number : -EIO, "%s",
                                   ux_json_get_bytes(error, "message") ?: "the request failed");

        ux_error_advise("%s", ux_json_get_bytes(data, "remedy") ?: "");
        return ux_error_as(ux_json_text(data, "name"), code);
    }
    if (!json_is_object(json_object_get(reply, "result")))
        return ux_refuse(-EPROTO, "the reply has neither a result nor an error");
    *ret = json_object_get(reply, "result");
    return 0;
}

int ux_rpc_call(int socket, const char *method, json_t *params, const int *fds, size_t count,
                struct ux_rpc_message *reply, json_t **result)
{
    g_autoptr(json_t) request = ux_rpc_request(method, params);

    TRY(ux_rpc_send(socket, request, fds, count));
    TRY(ux_rpc_receive(socket, false, reply));
    return ux_rpc_result(reply->json, result);
}
