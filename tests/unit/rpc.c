/* JSON-RPC's framing and limits, the service on its loop, and the messages of a commit. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "control/commit.h"
#include "store/marks.h"
#include "ux/error.h"
#include "ux/rpc.h"

#define ODD_PATH "caf\xe9/\x01\n\"\\\xff"

enum {
    MANY = 100000
};

static int pair[2];

static void connect_pair(void)
{
    cr_assert_eq(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair), 0);
}

TestSuite(rpc, .init = connect_pair, .timeout = 120);

/* Takes JSON, and returns what arrives at the other end. */
static json_t *carry(json_t *json)
{
    AUTO(ux_rpc_message_clear) struct ux_rpc_message message = {0};

    cr_assert_eq(ux_rpc_send(pair[0], json, NULL, 0), 0);
    cr_assert_eq(ux_rpc_receive(pair[1], false, &message), 0);
    cr_assert_eq(message.fd_count, 0);
    json_decref(json);
    return json_incref(message.json);
}

/* An array whose text has exactly SIZE bytes. */
static json_t *message_of(size_t size)
{
    g_autofree char *text = g_strnfill(size - strlen("[\"\"]"), 'x');
    return json_pack("[s]", text);
}

static int receive_status(bool is_hostile)
{
    AUTO(ux_rpc_message_clear) struct ux_rpc_message message = {0};
    return ux_rpc_receive(pair[1], is_hostile, &message);
}

Test(rpc, a_message_arrives_whole_on_either_side_of_the_packet_limit)
{
    for (size_t size = UX_RPC_PACKET_MAX - 1; size <= UX_RPC_PACKET_MAX + 1; size++) {
        g_autoptr(json_t) sent = message_of(size), got = carry(json_incref(sent));
        cr_assert(json_equal(sent, got), "%zu bytes", size);
    }
}

Test(rpc, descriptors_arrive_with_a_short_or_a_long_message)
{
    for (size_t size = 10; size < 1 << 20; size *= 10000) {
        AUTO(ux_rpc_message_clear) struct ux_rpc_message message = {0};
        g_autoptr(json_t) sent = message_of(size);
        char byte = 0;
        int ends[2];

        cr_assert_eq(pipe(ends), 0);
        cr_assert_eq(ux_rpc_send(pair[0], sent, ends, 2), 0);
        cr_assert_eq(ux_rpc_receive(pair[1], false, &message), 0);
        cr_assert_eq(message.fd_count, 2);
        cr_assert_eq(write(message.fds[1], "!", 1), 1);
        cr_assert_eq(read(ends[0], &byte, 1), 1);
        cr_assert_eq(byte, '!');
    }
}

Test(rpc, a_hostile_peer_can_pass_neither_a_descriptor_nor_a_long_message)
{
    AUTO(ux_rpc_message_clear) struct ux_rpc_message message = {0};
    g_autoptr(json_t) small = message_of(10), large = message_of(UX_RPC_PACKET_MAX + 1);

    cr_assert_eq(ux_rpc_send(pair[0], small, pair, 1), 0);
    cr_assert_eq(ux_rpc_receive(pair[1], true, &message), 0);
    cr_assert_eq(message.fd_count, 0);
    cr_assert_eq(ux_rpc_send(pair[0], large, NULL, 0), 0);
    cr_assert_eq(receive_status(true), -EPROTO);
}

Test(rpc, what_is_too_long_or_unsealed_is_refused)
{
    static const char oversized[UX_RPC_PACKET_MAX + 1];
    AUTO_FD file = memfd_create("test", MFD_ALLOW_SEALING);

    cr_assert_eq(ux_socket_send(pair[0], oversized, sizeof oversized, NULL, 0), 0);
    cr_assert_eq(receive_status(false), -EMSGSIZE);
    cr_assert_eq(write(file, "{}", 2), 2);
    cr_assert_eq(ux_socket_send(pair[0], "@", 1, &file, 1), 0);
    cr_assert_eq(receive_status(false), -EPROTO);
    cr_assert_eq(ftruncate(file, UX_RPC_MESSAGE_MAX + 1), 0);
    cr_assert_eq(fcntl(file, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK), 0);
    cr_assert_eq(ux_socket_send(pair[0], "@", 1, &file, 1), 0);
    cr_assert_eq(receive_status(false), -EMSGSIZE);
    close(pair[0]);
    cr_assert_eq(receive_status(false), -ECONNRESET);
}

Test(rpc, the_options_of_a_commit_keep_their_exact_bytes)
{
    AUTO(control_commit_clear) struct control_commit got = {0};
    g_autoptr(GPtrArray) actions = ux_host_actions_new();
    const struct ux_commit_options options = {
        "\xfe message", (const char *[]){ODD_PATH, NULL}, .merge = true,
        .paths = (const char *[]){"/a", ODD_PATH, NULL}, .checked = &(struct ux_settled){"abc", 7}};

    ux_host_actions_add(actions, &(struct ux_host_action){"restart", "a.service", "", true});
    g_autoptr(json_t) params = carry(control_encode_commit(
        &options, &(struct ux_postcommit_plan){UINT64_MAX, actions, "test -e " ODD_PATH}));

    cr_assert_eq(control_decode_commit(params, &got), 0);
    cr_assert_str_eq(got.options.message, "\xfe message");
    cr_assert(g_strv_equal(got.options.ours, options.ours));
    cr_assert(g_strv_equal(got.options.paths, options.paths));
    cr_assert_null(got.options.theirs[0]);
    cr_assert_null(got.options.approver);
    cr_assert(got.options.merge);
    cr_assert_not(got.options.swap);
    cr_assert_str_eq(got.options.checked->digest, "abc");
    cr_assert_eq(got.options.checked->revision, 7);
    cr_assert_eq(got.after_commit.task, UINT64_MAX);
    cr_assert_str_eq(got.after_commit.verify, "test -e " ODD_PATH);
    cr_assert(ux_host_actions_have(got.after_commit.host_actions, actions->pdata[0]));
}

Test(rpc, a_malformed_commit_is_refused_and_not_taken_for_a_whole_one)
{
    static const char *const texts[] = {"{\"paths\": \"a\"}", "{\"paths\": [\"a\"]}",
                                        "{\"checked\": 1}", "{\"merge\": \"yes\"}"};

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        AUTO(control_commit_clear) struct control_commit got = {0};
        g_autoptr(json_t) params = json_loads(texts[i], 0, NULL);
        cr_assert_eq(control_decode_commit(params, &got), UX_USAGE, "%s", texts[i]);
    }
}

Test(rpc, a_result_with_100000_conflicts_keeps_its_exact_bytes)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result sent = {.revision = 3, .has_rest = true};
    AUTO(ux_commit_result_clear) struct ux_commit_result got = {0};
    json_t *object = json_object();

    for (int i = 0; i < MANY; i++)
        ux_commit_result_add_conflict(&sent, ODD_PATH, "it is open", UX_CONFLICT_IN_USE);
    ux_commit_result_add_git(&sent, "1 commit on " ODD_PATH);
    ux_commit_result_add_yielded(&sent, ODD_PATH);
    marks_add_reason(&sent.review.holds, "write", ODD_PATH, "a rule");
    control_encode_result(object, &sent);

    g_autoptr(json_t) carried = carry(object);
    control_decode_result(carried, &got);
    cr_assert_eq(got.revision, 3);
    cr_assert(got.has_rest);
    cr_assert_eq(got.conflicts->len, MANY);
    cr_assert_str_eq(((struct ux_conflict *)got.conflicts->pdata[MANY - 1])->path, ODD_PATH);
    cr_assert(ux_commit_result_has_conflict(&got, UX_CONFLICT_IN_USE));
    cr_assert_str_eq(got.git->pdata[0], "1 commit on " ODD_PATH);
    cr_assert_eq(got.given_up, 1);
    cr_assert_str_eq(((struct ux_reason *)got.review.holds->pdata[0])->target, ODD_PATH);
    cr_assert_null(got.review.violations);
}

/* A service on a loop, with a client on another thread. */
static struct {
    struct ux_loop *loop;
    char *socket;
    GAsyncQueue *wake; /* ends the method `block` */
    int released;
} world;

static int on_fail(struct ux_rpc_call *call)
{
    return ux_remedy(ux_refuse(UX_DAMAGED, "%s is bad", ODD_PATH), "mend %s", ODD_PATH);
}

static int on_write(struct ux_rpc_call *call)
{
    return (int)SYS(write(call->request.fds[0], "!", 1));
}

static void count_release(struct ux_rpc_call *call)
{
    g_atomic_int_inc(&world.released);
}

static int on_reserve(struct ux_rpc_call *call)
{
    call->reserved = g_malloc(1);
    call->release = count_release;
    return 0;
}

/* Only the loop can end this, so it returns only if the loop runs meanwhile. */
static int on_block(struct ux_rpc_call *call)
{
    TRY(SYS(write(pair[0], "!", 1)));
    g_async_queue_pop(world.wake);
    return 0;
}

static void on_pair_readable(void *unused)
{
    if (read(pair[1], &(char){0}, 1) == 1)
        g_async_queue_push(world.wake, &world);
    else
        ux_loop_exit(world.loop, 0);
}

static void *run_client(void *client)
{
    AUTO_FD fd = ux_socket_connect(world.socket);

    (*(void (**)(int))client)(fd);
    shutdown(pair[0], SHUT_WR);
    return NULL;
}

static void serve(void (*client)(int fd))
{
    static const struct ux_rpc_method methods[] = {
        {"fail", on_fail}, {"write", on_write}, {"reserve", on_reserve}, {"block", on_block}, {0}};
    g_autofree char *directory = g_dir_make_tmp("rpc-XXXXXX", NULL);

    world.socket = g_build_filename(directory, "socket", NULL);
    world.wake = g_async_queue_new();
    cr_assert_eq(ux_loop_new(&world.loop), 0);

    struct ux_loop_source source = {world.loop, on_pair_readable};
    struct ux_rpc_service *service =
        ux_rpc_serve(world.loop, ux_socket_listen(world.socket, SOCK_SEQPACKET),
                     (struct ux_rpc_options){methods});
    GThread *thread = g_thread_new("client", run_client, &client);

    ux_loop_watch(&source, pair[1], POLLIN);
    cr_assert_eq(ux_loop_run(world.loop, NULL, NULL), 0);
    g_thread_join(thread);
    ux_loop_remove(&source);
    ux_rpc_close(service);
    ux_loop_free(world.loop);
    unlink(world.socket);
    rmdir(directory);
}

static int call(int fd, const char *method, const int *fds, size_t count)
{
    AUTO(ux_rpc_message_clear) struct ux_rpc_message reply = {0};
    g_autoptr(json_t) request = ux_rpc_request(method, NULL);

    TRY(ux_rpc_send(fd, request, fds, count));
    TRY(ux_rpc_receive(fd, false, &reply));
    return ux_rpc_result(reply.json, &(json_t *){NULL});
}

/* Sends TEXT as it is, and returns JSON-RPC's error code. */
static json_int_t error_code_for(int fd, const char *text)
{
    AUTO(ux_rpc_message_clear) struct ux_rpc_message reply = {0};

    TRY(ux_socket_send(fd, text, strlen(text), NULL, 0));
    TRY(ux_rpc_receive(fd, false, &reply));
    return ux_json_number(json_object_get(reply.json, "error"), "code");
}

static void make_errors(int fd)
{
    cr_expect_eq(error_code_for(fd, "{"), -32700);
    cr_expect_eq(error_code_for(fd, "[]"), -32600);
    cr_expect_eq(error_code_for(fd, "{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"none\","
                                    " \"params\": {\"version\": 2}}"),
                 -32601);
    cr_expect_eq(call(fd, "fail", NULL, 0), UX_DAMAGED);
    cr_expect_str_eq(ux_error()->message, ODD_PATH " is bad");
    cr_expect_str_eq(ux_error()->remedy, "mend " ODD_PATH);
}

Test(rpc, errors_have_a_code_a_message_and_a_remedy)
{
    serve(make_errors);
}

static void pass_a_pipe(int fd)
{
    char bytes[2];
    int ends[2];

    cr_expect_eq(pipe(ends), 0);
    cr_expect_eq(call(fd, "write", &ends[1], 1), 0);
    close(ends[1]);
    cr_expect_eq(read(ends[0], bytes, sizeof bytes), 1);
    cr_expect_eq(read(ends[0], bytes, sizeof bytes), 0);
}

Test(rpc, a_method_gets_the_descriptors_which_are_then_closed)
{
    serve(pass_a_pipe);
}

static void reserve_twice(int fd)
{
    cr_expect_eq(call(fd, "reserve", NULL, 0), 0);
    cr_expect_eq(g_atomic_int_get(&world.released), 0);
    cr_expect_eq(call(fd, "reserve", NULL, 0), 0);
    cr_expect_eq(g_atomic_int_get(&world.released), 1);
}

Test(rpc, a_reservation_lasts_until_the_next_request_or_the_end)
{
    serve(reserve_twice);
    cr_assert_eq(world.released, 2);
}

static void block(int fd)
{
    cr_expect_eq(call(fd, "block", NULL, 0), 0);
}

Test(rpc, the_loop_runs_while_a_method_waits)
{
    serve(block);
}

static void flood(int fd)
{
    AUTO_FD other = ux_socket_connect(world.socket);
    int r;

    while ((r = ux_socket_send(fd, "{", 1, NULL, 0)) == 0)
        continue;
    cr_expect(r == -EPIPE || r == -ECONNRESET);
    cr_expect_eq(call(other, "fail", NULL, 0), UX_DAMAGED);
}

Test(rpc, a_client_that_reads_no_reply_is_cut_off_and_others_are_served)
{
    serve(flood);
}
