#include "control/control.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "store/marks.h"
#include "ux/error.h"
#include "ux/scope.h"

static struct sockaddr_un address_of(struct store *store, const char *name)
{
    g_autofree char *path = record_socket_path(store, name);
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    g_strlcpy(address.sun_path, path, sizeof address.sun_path);
    return address;
}

int control_listen(struct store *store, const char *name)
{
    struct sockaddr_un address = address_of(store, name);
    AUTO_FD fd = TRY(SYS(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)));

    unlink(address.sun_path);
    TRY(SYS(bind(fd, (struct sockaddr *)&address, sizeof address)));
    TRY(SYS(listen(fd, SOMAXCONN)));
    return fd_take(&fd);
}

int control_connect(struct store *store, const char *name)
{
    struct sockaddr_un address = address_of(store, name);
    AUTO_FD fd = TRY(SYS(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)));

    TRY(SYS(connect(fd, (struct sockaddr *)&address, sizeof address)));
    return fd_take(&fd);
}

int control_accept(int listener)
{
    const struct timeval patience = {.tv_sec = 5}; /* a stopped client must not stop the server */
    AUTO_FD fd = TRY(SYS(accept4(listener, NULL, NULL, SOCK_CLOEXEC)));

    TRY(SYS(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience)));
    TRY(SYS(setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience)));
    return fd_take(&fd);
}

pid_t control_peer(int fd)
{
    struct ucred peer = {0};

    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.pid;
}

static int send_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;)
        done += TRY(SYS(
            TEMP_FAILURE_RETRY(send(fd, (const char *)data + done, size - done, MSG_NOSIGNAL))));
    return 0;
}

static int receive_all(int fd, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = TRY(SYS(TEMP_FAILURE_RETRY(recv(fd, (char *)data + done, size - done, 0))));
        if (got == 0)
            return -ECONNRESET;
        done += got;
    }
    return 0;
}

int control_send(int fd, GVariant *message)
{
    g_autoptr(GVariant) held = g_variant_ref_sink(message);
    uint32_t size = g_variant_get_size(held);

    TRY(send_all(fd, &size, sizeof size));
    return send_all(fd, g_variant_get_data(held), size);
}

int control_receive(int fd, GVariant **ret)
{
    uint32_t size = 0;

    TRY(receive_all(fd, &size, sizeof size));
    g_autofree char *data = g_malloc(size);
    TRY(receive_all(fd, data, size));
    g_autoptr(GBytes) bytes = g_bytes_new_take(g_steal_pointer(&data), size);
    g_autoptr(GVariant) unchecked = g_variant_new_from_bytes(G_VARIANT_TYPE_VARDICT, bytes, false);

    /* GLib takes quadratic time to walk an array that it has not checked as a whole. */
    *ret = g_variant_get_normal_form(unchecked);
    return 0;
}

GVariant *control_encode_error(void)
{
    const struct ux_error *error = ux_error();

    return g_variant_new_parsed("{'error': <(%i, %^ay, %^ay)>}", error->code ?: -EIO,
                                error->message, error->remedy);
}

int control_decode_error(GVariant *reply)
{
    const char *message, *remedy;
    int code;

    if (!g_variant_lookup(reply, "error", "(i^&ay^&ay)", &code, &message, &remedy))
        return 0;
    return ux_remedy(ux_refuse(code < 0 ? code : -EIO, "%s", message), "%s", remedy);
}

const char *control_text(GVariant *message, const char *key)
{
    const char *text = "";

    g_variant_lookup(message, key, "^&ay", &text);
    return *text ? text : NULL;
}

GVariant *control_encode_commit(const struct ux_commit_options *options,
                                const struct ux_postcommit_plan *after_commit)
{
    static const char *const none[] = {NULL};
    const struct ux_settled *checked = options->checked ?: &(struct ux_settled){0};

    return g_variant_new_parsed(
        "{'op': <'commit'>, 'message': <%^ay>, 'ours': <%^aay>, 'theirs': <%^aay>, 'swap': <%b>, "
        "'by': <%^ay>, 'digest': <%^ay>, 'settled': <(%b, %^ay, %t)>, 'merge': <%b>, "
        "'paths': <%^aay>, 'duty': <%t>, 'errands': <%*>, 'skips': <%b>, 'verify': <%^ay>, "
        "'variables': <%^ay>, 'branch': <%^ay>}",
        options->message ?: "", options->ours ?: none, options->theirs ?: none, options->swap,
        options->approver ?: "", options->digest ?: "", options->checked != NULL, checked->digest,
        checked->revision, options->merge, options->paths ?: none, after_commit->task,
        host_actions_encode(after_commit->host_actions), after_commit->skips_queue,
        after_commit->verify ?: "", after_commit->variables ?: "", options->branch ?: "");
}

struct ux_commit_options control_decode_commit(GVariant *request, struct ux_settled *checked,
                                               struct ux_postcommit_plan *after_commit)
{
    struct ux_commit_options options = {.message = control_text(request, "message"),
                                        .approver = control_text(request, "by"),
                                        .branch = control_text(request, "branch"),
                                        .digest = control_text(request, "digest")};
    gboolean swap = false, merge = false, skips_queue = false, is_checked = false;
    const char *digest = "";

    g_variant_lookup(request, "settled", "(b^&ayt)", &is_checked, &digest, &checked->revision);
    g_strlcpy(checked->digest, digest, sizeof checked->digest);
    options.checked = is_checked ? checked : NULL;
    g_variant_lookup(request, "ours", "^a&ay", &options.ours);
    g_variant_lookup(request, "theirs", "^a&ay", &options.theirs);
    g_variant_lookup(request, "swap", "b", &swap);
    g_variant_lookup(request, "merge", "b", &merge);
    g_variant_lookup(request, "paths", "^a&ay", &options.paths);
    options.swap = swap;
    options.merge = merge;
    g_variant_lookup(request, "duty", "t", &after_commit->task);
    g_variant_lookup(request, "skips", "b", &skips_queue);
    after_commit->skips_queue = skips_queue;
    after_commit->verify = control_text(request, "verify");
    after_commit->variables = control_text(request, "variables");
    after_commit->host_actions = host_actions_decode(request);
    return options;
}

static GVariant *encode_reasons(GPtrArray *reasons)
{
    GVariantBuilder list;

    g_variant_builder_init(&list, G_VARIANT_TYPE("a(ayayay)"));
    if (reasons)
        EACH (const struct ux_reason, each, reasons)
            g_variant_builder_add(&list, "(^ay^ay^ay)", each->action, each->target, each->reason);
    return g_variant_builder_end(&list);
}

static void decode_reasons(GVariant *reply, const char *key, GPtrArray **reasons)
{
    g_autoptr(GVariantIter) list = NULL;
    const char *action, *target, *reason;

    g_variant_lookup(reply, key, "a(ayayay)", &list);
    while (list && g_variant_iter_next(list, "(^&ay^&ay^&ay)", &action, &target, &reason))
        marks_add_reason(reasons, action, target, reason);
}

GVariant *control_encode_result(const struct ux_commit_result *result)
{
    static const char *const none[] = {NULL};
    GVariantBuilder conflicts;

    g_variant_builder_init(&conflicts, G_VARIANT_TYPE("a(ayayu)"));
    if (result->conflicts)
        EACH (const struct ux_conflict, conflict, result->conflicts)
            g_variant_builder_add(&conflicts, "(^ay^ayu)", conflict->path, conflict->reason,
                                  conflict->kind);
    return g_variant_new_parsed(
        "{'revision': <%t>, 'changes': <%t>, 'conflicts': <%*>, "
        "'violations': <%*>, 'holds': <%*>, 'digest': <%^ay>, 'unseen': <%b>, "
        "'rest': <%b>, 'merged': <%u>, 'pending': <%t>, 'given_up': <%u>, "
        "'dropped': <%t>, 'stale': <%^aay>, 'kept': <%^aay>, 'git': <%^aay>, 'fits': <%b>}",
        result->revision, result->changes, g_variant_builder_end(&conflicts),
        encode_reasons(result->review.violations), encode_reasons(result->review.holds),
        result->review.digest, result->review.is_unseen, result->has_rest, result->merged,
        result->pending, result->given_up, result->dropped,
        result->stale_inputs ? (const char *const *)result->stale_inputs->pdata : none,
        result->kept ? (const char *const *)result->kept->pdata : none,
        result->git ? (const char *const *)result->git->pdata : none, result->fits_a_branch);
}

void control_decode_result(GVariant *reply, struct ux_commit_result *result)
{
    g_autoptr(GVariantIter) conflicts = NULL;
    g_autoptr(GVariantIter) stale = NULL;
    g_autoptr(GVariantIter) kept = NULL;
    g_autoptr(GVariantIter) git = NULL;
    const char *path, *reason;
    gboolean is_unseen = false, has_rest = false, fits_a_branch = false;
    uint32_t kind;

    decode_reasons(reply, "violations", &result->review.violations);
    decode_reasons(reply, "holds", &result->review.holds);
    g_strlcpy(result->review.digest, control_text(reply, "digest") ?: "", UX_DIGEST_SIZE);
    g_variant_lookup(reply, "unseen", "b", &is_unseen);
    result->review.is_unseen = is_unseen;
    g_variant_lookup(reply, "rest", "b", &has_rest);
    result->has_rest = has_rest;
    g_variant_lookup(reply, "merged", "u", &result->merged);
    g_variant_lookup(reply, "dropped", "t", &result->dropped);
    g_variant_lookup(reply, "pending", "t", &result->pending);
    g_variant_lookup(reply, "given_up", "u", &result->given_up);
    g_variant_lookup(reply, "kept", "aay", &kept);
    while (kept && g_variant_iter_next(kept, "^&ay", &path))
        ux_commit_result_add_yielded(result, path);
    g_variant_lookup(reply, "git", "aay", &git);
    while (git && g_variant_iter_next(git, "^&ay", &path))
        ux_commit_result_add_git(result, path);
    g_variant_lookup(reply, "fits", "b", &fits_a_branch);
    result->fits_a_branch = fits_a_branch;
    g_variant_lookup(reply, "stale", "aay", &stale);
    while (stale && g_variant_iter_next(stale, "^&ay", &path))
        ux_commit_result_add_stale_input(result, path);
    g_variant_lookup(reply, "revision", "t", &result->revision);
    g_variant_lookup(reply, "changes", "t", &result->changes);
    g_variant_lookup(reply, "conflicts", "a(ayayu)", &conflicts);
    while (conflicts && g_variant_iter_next(conflicts, "(^&ay^&ayu)", &path, &reason, &kind))
        ux_commit_result_add_conflict(result, path, reason, kind);
}
