/* What a job may learn of its own transaction. It is shown no file that its policy keeps from it.
 */

#include <string.h>

#include "audit/writer.h"
#include "server/server.h"
#include "txn/commit.h"
#include "ux/commit_json.h"

enum {
    PATCHES_MAX = 32 << 20 /* bytes in one answer */
};

/* Returns UX_PLAINLY or UX_REDACTED, or UX_AS_ABSENT if the job may not read the file. */
static enum ux_manner manner_at(const struct ux_policy *policy, const char *path)
{
    const struct ux_ruling ruling =
        path ? ux_policy_on_path(policy, UX_READ, path, 0) : (struct ux_ruling){0};

    return ux_refuses(ruling.verdict)     ? UX_AS_ABSENT
           : ruling.manner == UX_REDACTED ? UX_REDACTED
                                          : UX_PLAINLY;
}

/* A file is judged by where it came from too, as the view judges it. */
static enum ux_manner manner_of(const struct ux_policy *policy, const struct change *change)
{
    const struct version *versions[] = {change->old, change->new};
    enum ux_manner worst = UX_PLAINLY;

    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
        const struct version *version = versions[i];
        const char *paths[] = {version ? version->path : NULL, version ? version->origin : NULL,
                               version && version->node ? version->node->staged.origin : NULL};

        for (size_t j = 0; j < G_N_ELEMENTS(paths); j++) {
            const enum ux_manner manner = manner_at(policy, paths[j]);

            worst = worst == UX_AS_ABSENT || manner == UX_PLAINLY ? worst : manner;
        }
    }
    return worst;
}

static int add_patch(struct ux_changes *changes, const struct change *change, json_t *object,
                     size_t *total)
{
    AUTO(ux_patch_clear) struct ux_patch patch = {0};

    if (ux_change_patch(changes, &change->shown, false, &patch) < 0)
        return 0;
    *total += patch.text->len;
    if (*total > PATCHES_MAX)
        return ux_remedy(
            ux_refuse(-EFBIG, "inside a job, a diff has at most %d MiB", PATCHES_MAX >> 20),
            "name some paths after `--`");
    ux_json_set_bytes(object, "patch", patch.text->str);
    return json_object_update_new(object, json_pack("{s:I, s:I}", "insertions",
                                                    (json_int_t)patch.insertions, "deletions",
                                                    (json_int_t)patch.deletions));
}

static int describe_changes(struct ux_server *server, uint32_t generation, bool has_patches,
                            const char *const *paths, json_t *array)
{
    OWNED(reading) reading = NULL;
    OWNED(ux_changes) changes = NULL;
    size_t total = 0;

    TRY(reading_open(server->txn, generation, false, &reading));
    TRY(reading_changes(&reading, &changes));
    EACH (const struct change, change, changes->list) {
        const enum ux_manner manner = manner_of(server->txn->policy, change);
        const struct ux_change *shown = &change->shown;

        if (manner == UX_AS_ABSENT || (paths && !g_strv_contains(paths, shown->path)))
            continue;

        json_t *object = ux_json_object("status", (char[]){shown->status, '\0'}, "path",
                                        shown->path, "from", shown->from, NULL);
        json_array_append_new(array, object);
        if (has_patches && manner == UX_PLAINLY)
            TRY(add_patch(changes, change, object, &total));
    }
    return 0;
}

int ux_server_describe_changes(struct ux_server *server, bool has_patches, const char *const *paths,
                               json_t *object)
{
    json_t *changes = json_array(), *labels = json_array();
    uint32_t generation;

    json_object_update_new(object, json_pack("{s:s, s:o, s:o}", "name", ux_server_name(server),
                                             "savepoints", labels, "changes", changes));
    ux_json_set_bytes(object, "workspace", server->store->workspace);
    EACH (const struct savepoint, savepoint, server->txn->record->savepoints)
        json_array_append_new(labels, json_string(savepoint->label));

    TRY(server_seal_now(server, &generation));
    const int r = describe_changes(server, generation, has_patches, paths, changes);
    txn_unpin(server->txn, generation);
    return r;
}

json_t *ux_server_list_refusals(const struct ux_server *server, uint64_t *seen)
{
    return audit_list_refusals(server->txn->audit, seen);
}

/* A file that only looked absent must not be named, or the job would learn that it exists. */
static void remove_absent(const struct ux_policy *policy, GPtrArray *reasons)
{
    for (unsigned i = reasons ? reasons->len : 0; i-- > 0;) {
        const struct ux_reason *reason = reasons->pdata[i];

        if (*reason->target == '/' && strcmp(reason->action, ux_event_names[UX_EVENT_READ]) == 0 &&
            ux_policy_on_path(policy, UX_READ, reason->target, 0).manner == UX_AS_ABSENT)
            g_ptr_array_remove_index(reasons, i);
    }
}

static void remove_hidden(const struct ux_server *server, GPtrArray *conflicts)
{
    for (unsigned i = conflicts ? conflicts->len : 0; i-- > 0;) {
        g_autofree char *path = g_canonicalize_filename(
            ((struct ux_conflict *)conflicts->pdata[i])->path, server->store->workspace);

        if (manner_at(server->txn->policy, path) == UX_AS_ABSENT)
            g_ptr_array_remove_index(conflicts, i);
    }
}

int ux_server_describe_obstacles(struct ux_server *server, json_t *object)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    uint32_t generation;

    TRY(server_seal_now(server, &generation));
    const int r = txn_foresee_obstacles(server->txn, generation, &result);
    txn_unpin(server->txn, generation);
    TRY(r);

    remove_absent(server->txn->policy, result.review.violations);
    remove_hidden(server, result.conflicts);
    ux_json_add_review(object, &result.review);
    json_object_del(object, "digest");
    return json_object_set_new(object, "conflicts", ux_json_conflicts(&result));
}
