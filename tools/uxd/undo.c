/* The history of `/` is the only ledger, so no crash can put it out of step with the installs. */
#include <inttypes.h>
#include <string.h>

#include "uxd/uxd.h"

char *undo_transaction_name(const struct task *task)
{
    return g_strdup_printf("uxd-%u-%s", task->uid, task->ticket);
}

/* *RET stays NULL if there is none, or it was undone once already. */
static int find(struct ux_workspace *system, const struct task *task, struct ux_revision **ret)
{
    g_autofree char *name = undo_transaction_name(task),
                    *anyones = g_strconcat("uxd-*-", task->ticket, NULL);
    g_autoptr(GHashTable) undone = g_hash_table_new(NULL, NULL);
    bool is_anothers = false;
    uint64_t first, number;

    for (TRY(ux_history_range(system, &first, &number)); number >= first; number--) {
        OWNED(ux_revision) revision = NULL;

        TRY(ux_revision_get(system, number, &revision));
        if (strcmp(revision->kind, "undo") == 0)
            g_hash_table_add(undone, GSIZE_TO_POINTER(revision->target));
        if (strcmp(revision->transaction, name) == 0) {
            if (!g_hash_table_contains(undone, GSIZE_TO_POINTER(number)))
                *ret = g_steal_pointer(&revision);
            return 0;
        }
        is_anothers |= g_pattern_match_simple(anyones, revision->transaction);
    }
    return is_anothers ? ux_refuse(UX_NOT_ALLOWED, "that install is another user's") : 0;
}

/* A service that the package brought is stopped. One that it restarted gets its old files. */
static GPtrArray *reverse_errands(const struct ux_revision *revision)
{
    g_autoptr(GPtrArray) errands = ux_revision_errands(revision);
    GPtrArray *reversed = ux_errands_new();

    EACH (const struct ux_errand, errand, errands) {
        const char *verb = strstr(errand->verb, "reload")    ? "try-reload-or-restart"
                           : strstr(errand->verb, "restart") ? "try-restart"
                                                             : "retire";
        ux_errands_add(reversed, &(struct ux_errand){verb, errand->target, "", true});
    }
    return reversed;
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

    const struct ux_verification none = {0};
    OWNED(ux_followup) followup = ux_followup_new(system, &none);
    g_autoptr(GPtrArray) errands = reverse_errands(install);
    struct ux_commit_options options = {.message = install->message};

    TRY(ux_followup_prepare(followup, NULL, &options));
    options.order = (struct ux_order){options.order.duty, errands, .is_final = true};
    TRY(ux_history_reverse(system, &(struct ux_reversal){true, install->number}, &options,
                           &result));
    if (result.conflicts)
        return ux_remedy(
            ux_refuse(UX_SUPERSEDED, "/%s has changed since r%" PRIu64 " installed the package",
                      ((struct ux_conflict *)result.conflicts->pdata[0])->path, install->number),
            "an administrator can remove it");
    *revision = result.revision;
    return ux_followup_run(followup, result.revision, &(struct ux_verified){0});
}
