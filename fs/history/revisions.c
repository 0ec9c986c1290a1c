/* Reading revisions' records. */

#include "history/internal.h"
#include "remote/remote.h"
#include "store/intent.h"
#include "workspace/workspace.h"

int ux_history_range(struct ux_workspace *workspace, uint64_t *first, uint64_t *last)
{
    STORE_LOCK(workspace->store);
    return revision_range(workspace->store, first, last);
}

int ux_history_size(struct ux_workspace *workspace, uint64_t *revisions, uint64_t *packed)
{
    OWNED(packs) packs = NULL;

    STORE_LOCK(workspace->store);
    const int r = packs_open(workspace->store, &packs);

    if (r < 0)
        return store_fail(workspace->store, r, "the packs");
    *packed = packs_total(packs);
    return revision_account_total(workspace->store, revisions);
}

static int check_within(struct store *store, uint64_t revision, unsigned slack)
{
    uint64_t first, last;

    TRY(revision_range(store, &first, &last));
    if (revision > last || last == 0)
        return ux_remedy(
            ux_error_as("no-revision",
                        ux_refuse(-ENOENT, last ? "%s has no r%" PRIu64 : "%s has no revision yet",
                                  store->workspace, revision)),
            "`uxfs log` lists those that it has");
    if (revision == 0 && slack == 0)
        return ux_remedy(
            ux_refuse(-EINVAL, "r0 is the state before the first revision, and changed nothing"),
            "`uxfs restore r0` goes back to it");
    if (revision + slack < first)
        return ux_remedy(
            ux_error_as("no-revision",
                        ux_refuse(-ENOENT, "r%" PRIu64 " is no longer kept", revision)),
            "the oldest state is r%" PRIu64 "; `uxfs gc --help` says how to keep more", first - 1);
    return 0;
}

int history_check_state(struct store *store, uint64_t revision)
{
    return check_within(store, revision, 1);
}

int history_check_revision(struct store *store, uint64_t revision)
{
    return check_within(store, revision, 0);
}

int ux_history_parse(struct ux_workspace *workspace, const char *word, uint64_t *ret)
{
    guint64 number;

    if (g_ascii_strcasecmp(word, "now") == 0)
        return ux_remedy(ux_refuse(-EINVAL, "`now` is the workspace as it is, and no revision"),
                         "`uxfs diff REV..now` compares it, and `uxfs snapshot` records it");
    if (!g_ascii_string_to_unsigned(word + (g_ascii_tolower(*word) == 'r'), 10, 0, INT64_MAX,
                                    &number, NULL))
        return ux_remedy(ux_refuse(-EINVAL, "'%.40s' is not a revision", word),
                         "write one as r3; `uxfs log` lists them");
    STORE_LOCK(workspace->store);
    TRY(history_check_state(workspace->store, number));
    *ret = number;
    return 0;
}

int history_is_snapshot(struct store *store, uint64_t revision)
{
    g_autoptr(GVariant) record = NULL;

    TRY(revision_get(store, revision, &record));
    return intent_parse_kind(spec_text(record, "kind")) == UX_REVISION_SNAPSHOT;
}

int ux_revision_get(struct ux_workspace *workspace, uint64_t number, struct ux_revision **ret)
{
    struct account account;
    gboolean is_whole = false;
    GVariant *record;

    STORE_LOCK(workspace->store);
    TRY(history_check_revision(workspace->store, number));
    TRY(revision_account_get(workspace->store, number, &account));
    TRY(revision_get(workspace->store, number, &record));

    struct ux_revision revision = {
        .number = number,
        .time = attr_timespec(account.time).tv_sec,
        .kind = intent_parse_kind(spec_text(record, "kind")),
        .person = g_get_user_name(), /* the default, since a store belongs to one user */
        .transaction = spec_text(record, "transaction"),
        .agent = spec_text(record, "agent"),
        .approver = spec_text(record, "approver"),
        .message = spec_text(record, "message"),
        .bytes = account.bytes,
        .record = record,
        .changes = g_variant_lookup_value(record, "changes", G_VARIANT_TYPE(REVISION_CHANGES)),
    };
    if (!g_variant_lookup(record, "commands", "^a&ay", &revision.commands))
        revision.commands = g_new0(const char *, 1);
    if (!g_variant_lookup(record, "prompts", "^a&ay", &revision.prompts))
        revision.prompts = g_new0(const char *, 1);
    g_variant_lookup(record, "person", "^&ay", &revision.person);
    g_variant_lookup(record, "target", "t", &revision.target);
    if (!g_variant_lookup(record, "git-lines", "^a&ay", &revision.git))
        revision.git = g_new0(const char *, 1);
    g_variant_lookup(record, "snapshot", "b", &is_whole);
    revision.has_snapshot = is_whole;
    revision.count = revision_count_changes(revision.changes);
    *ret = g_memdup2(&revision, sizeof revision);
    return 0;
}

struct ux_change ux_revision_change(const struct ux_revision *revision, size_t index)
{
    return revision_decode_change(revision->changes, index);
}

GPtrArray *ux_revision_list(const struct ux_revision *revision)
{
    return revision_changes(revision->record);
}

GPtrArray *ux_revision_host_actions(const struct ux_revision *revision)
{
    return host_actions_decode(revision->record);
}

void ux_revision_free(struct ux_revision *revision)
{
    g_clear_pointer(&revision->changes, g_variant_unref);
    g_variant_unref(revision->record);
    g_free(revision->commands);
    g_free(revision->prompts);
    g_free(revision->git);
    g_free(revision);
}
