/*
 * Undoing an install. The history of `/` is the only record of installs, so there is no second
 * record that a crash could put out of step.
 */
#include <inttypes.h>
#include <string.h>

#include "uxd/uxd.h"

char *undo_transaction_name(const struct task *task)
{
    return g_strdup_printf("uxd-%u-%s", task->uid, task->ticket);
}

/* Finds the revision of TASK's install. *RET stays NULL if there is none, or it was undone. */
static int find(struct ux_workspace *system, const struct task *task, struct ux_revision **ret)
{
    g_autofree char *name = undo_transaction_name(task),
                    *pattern = g_strconcat("uxd-*-", task->ticket, NULL);
    g_autoptr(GHashTable) undone = g_hash_table_new(NULL, NULL);
    bool is_of_other_user = false;
    uint64_t first, number;

    for (TRY(ux_history_range(system, &first, &number)); number >= first; number--) {
        OWNED(ux_revision) revision = NULL;

        TRY(ux_revision_get(system, number, &revision));
        if (revision->kind == UX_REVISION_UNDO)
            g_hash_table_add(undone, GSIZE_TO_POINTER(revision->target));
        if (strcmp(revision->transaction, name) == 0) {
            if (!g_hash_table_contains(undone, GSIZE_TO_POINTER(number)))
                *ret = g_steal_pointer(&revision);
            return 0;
        }
        is_of_other_user |= g_pattern_match_simple(pattern, revision->transaction);
    }
    return is_of_other_user ? ux_refuse(UX_NOT_ALLOWED, "that install is another user's") : 0;
}

int undo_run(const struct task *task, uint64_t *revision)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    OWNED(ux_workspace) system = NULL;
    OWNED(ux_revision) install = NULL;

    TRY(ux_workspace_open("/", &system));
    TRY(find(system, task, &install));
    if (!install)
        return 0;

    const struct ux_reversal reversal = {true, install->number};
    const struct ux_verification verification = {.is_final = true, .reversal = &reversal};
    OWNED(ux_postcommit) postcommit = ux_postcommit_new(system, &verification);
    const struct ux_commit_options options = {.message = install->message};

    TRY(ux_postcommit_prepare(postcommit, NULL, false));
    TRY(ux_postcommit_reverse(postcommit, &reversal, &options, &result));
    if (result.conflicts) {
        const struct ux_conflict *first = result.conflicts->pdata[0];

        return ux_remedy(
            ux_refuse(UX_SUPERSEDED, "/%s: %s", first->path, first->reason),
            "an administrator can remove it, or mend that and run `uxfs -C / undo r%" PRIu64 "`",
            install->number);
    }
    EACH (const char, path, result.yielded)
        ux_notify("/%s stays, though r%" PRIu64 " is undone", path, install->number);
    *revision = result.revision;
    return ux_postcommit_run(postcommit, result.revision, &(struct ux_verified){0});
}
