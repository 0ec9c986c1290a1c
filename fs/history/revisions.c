/* Reading revisions, comparing them, and recording one by hand. */
#include <inttypes.h>
#include <string.h>

#include "audit/trail.h"
#include "daemon/workspace.h"
#include "history/past.h"
#include "source/snapshot.h"

int ux_history_range(struct ux_workspace *workspace, uint64_t *first, uint64_t *last)
{
    STORE_LOCK(workspace->store);
    return revision_range(workspace->store, first, last);
}

int ux_history_size(struct ux_workspace *workspace, uint64_t *ret)
{
    STORE_LOCK(workspace->store);
    return revision_total(workspace->store, ret);
}

static int check_within(struct store *store, uint64_t revision, unsigned slack)
{
    uint64_t first, last;

    TRY(revision_range(store, &first, &last));
    if (revision > last || last == 0)
        return ux_remedy(ux_refuse(-ENOENT, last ? "%s has no r%" PRIu64 : "%s has no revision yet",
                                   store->workspace, revision),
                         "`uxfs log` lists those that it has");
    if (revision == 0 && slack == 0)
        return ux_remedy(
            ux_refuse(-EINVAL, "r0 is the state before the first revision, and changed nothing"),
            "`uxfs restore r0` goes back to it");
    if (revision + slack < first)
        return ux_remedy(ux_refuse(-ENOENT, "r%" PRIu64 " is no longer kept", revision),
                         "the oldest state is r%" PRIu64 "; `uxfs gc --help` says how to keep more",
                         first - 1);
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

    if (!g_ascii_string_to_unsigned(word + (g_ascii_tolower(*word) == 'r'), 10, 0, INT64_MAX,
                                    &number, NULL))
        return ux_remedy(ux_refuse(-EINVAL, "'%.40s' is not a revision", word),
                         "write one as r3; `uxfs log` lists them");
    STORE_LOCK(workspace->store);
    TRY(history_check_state(workspace->store, number));
    *ret = number;
    return 0;
}

static const char *text(GVariant *record, const char *key, const char *usual)
{
    g_variant_lookup(record, key, "^&ay", &usual);
    return usual;
}

/* An older revision has one command, which may be empty. */
static const char **list_commands(GVariant *record)
{
    const char *only = text(record, "command", ""), **commands;

    if (g_variant_lookup(record, "commands", "^a&ay", &commands))
        return commands;
    commands = g_new0(const char *, 2);
    commands[0] = *only ? only : NULL;
    return commands;
}

int ux_revision_get(struct ux_workspace *workspace, uint64_t number, struct ux_revision **ret)
{
    AUTO(account_clear) struct account account = {0};
    g_autofree char *snapshot = revision_snapshot(workspace->store, number);
    GVariant *record;

    STORE_LOCK(workspace->store);
    TRY(history_check_revision(workspace->store, number));
    TRY(account_get(workspace->store, number, &account));
    TRY(revision_get(workspace->store, number, &record));

    struct ux_revision revision = {
        .number = number,
        .time = attr_timespec(account.time).tv_sec,
        .kind = text(record, "kind", "commit"),
        .person = text(record, "person", g_get_user_name()), /* a store is one user's */
        .transaction = text(record, "transaction", ""),
        .agent = text(record, "agent", ""),
        .approver = text(record, "approver", ""),
        .commands = list_commands(record),
        .message = text(record, "message", ""),
        .bytes = account.bytes,
        .has_snapshot = snapshot != NULL,
        .record = record,
        .changes = g_variant_lookup_value(record, "changes", G_VARIANT_TYPE("a(yayayuu)")),
    };
    g_variant_lookup(record, "target", "t", &revision.target);
    if (!g_variant_lookup(record, "git-lines", "^a&ay", &revision.git))
        revision.git = g_new0(const char *, 1);
    revision.count = revision.changes ? g_variant_n_children(revision.changes) : 0;
    *ret = g_memdup2(&revision, sizeof revision);
    return 0;
}

struct ux_change ux_revision_change(const struct ux_revision *revision, size_t index)
{
    return revision_decode_change(revision->changes, index);
}

static void add_sizes(struct store *store, GVariant *record, GPtrArray *list)
{
    g_autoptr(GHashTable) manifest = manifest_decode(record);
    OWNED(plan) plan = NULL;

    if (revision_plan(store, record, &plan) < 0)
        return;
    EACH (struct ux_change, change, list) {
        g_autofree char *path = g_canonicalize_filename(change->path, store->workspace);
        const struct left *left = g_hash_table_lookup(manifest, ux_path_relative(path, plan->top));

        change->size = left && S_ISREG(left->mode) ? left->size : 0;
    }
}

GPtrArray *ux_revision_list(struct ux_workspace *workspace, const struct ux_revision *revision,
                            bool with_sizes)
{
    GPtrArray *list = g_ptr_array_new_full(revision->count, g_free);

    for (size_t i = 0; i < revision->count; i++) {
        const struct ux_change change = ux_revision_change(revision, i);
        g_ptr_array_add(list, g_memdup2(&change, sizeof change));
    }
    if (with_sizes)
        add_sizes(workspace->store, revision->record, list);
    return list;
}

GPtrArray *ux_revision_errands(const struct ux_revision *revision)
{
    return errands_decode(revision->record);
}

void ux_revision_free(struct ux_revision *revision)
{
    if (!revision)
        return;
    g_clear_pointer(&revision->changes, g_variant_unref);
    g_variant_unref(revision->record);
    g_free(revision->commands);
    g_free(revision->git);
    g_free(revision);
}

static int compare(struct store *store, uint64_t from, uint64_t to, GPtrArray *hidden,
                   struct ux_changes **ret)
{
    OWNED(past) old = NULL;
    OWNED(past) new = NULL;
    OWNED(ux_changes) changes = NULL;

    TRY(past_open(store, from, &old));
    TRY(past_open(store, to, &new));
    TRY(sources_imagine(old, new, from, to));
    TRY(changes_between(old->editor->image, new->editor->image, &changes));
    TRY(hidden_find_listed(old, from, changes, hidden));
    TRY(hidden_find_listed(new, to, changes, hidden));
    *ret = g_steal_pointer(&changes);
    return 0;
}

int ux_history_diff(struct ux_workspace *workspace, uint64_t from, uint64_t to, GPtrArray *hidden,
                    struct ux_changes **ret)
{
    STORE_LOCK(workspace->store);
    return compare(workspace->store, from, to, hidden, ret);
}

int ux_history_show(struct ux_workspace *workspace, uint64_t number, GPtrArray *hidden,
                    struct ux_changes **ret)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result since = {0};
    OWNED(ux_revision) revision = NULL;
    OWNED(past) before = NULL;
    OWNED(past) after = NULL;

    TRY(ux_revision_get(workspace, number, &revision));
    STORE_LOCK(workspace->store);
    if (strcmp(revision->kind, "snapshot") == 0)
        return compare(workspace->store, number - 1, number, hidden, ret);
    TRY(past_open(workspace->store, number, &before));
    TRY(past_open(workspace->store, number, &after));
    TRY(past_reverse(before, number, &since));
    if (since.conflicts)
        EACH (const struct ux_conflict, conflict, since.conflicts)
            g_ptr_array_add(hidden, g_strdup(conflict->path));
    TRY(sources_imagine(before, after, number - 1, number));
    return changes_between(before->editor->image, after->editor->image, ret);
}

static int try_words(void *spec, const struct version *unused, const struct version *version)
{
    ux_pathspec_match(spec, version->path, S_ISDIR(version->attr.mode));
    return ux_pathspec_has_unmatched(spec) ? 0 : -ECANCELED; /* which ends the walk */
}

int ux_history_select(struct ux_workspace *workspace, uint64_t revision, struct ux_pathspec *spec,
                      char ***ret)
{
    struct store *store = workspace->store;
    OWNED(past) then = NULL;
    OWNED(past) now = NULL;
    OWNED(ux_changes) changes = NULL;
    uint64_t first, last;

    STORE_LOCK(store);
    TRY(commit_recover(store));
    TRY(revision_range(store, &first, &last));
    TRY(past_open(store, revision, &then));
    TRY(past_now(store, &now));
    TRY(sources_imagine(then, now, revision, last));
    TRY(changes_between(then->editor->image, now->editor->image, &changes));
    *ret = ux_changes_select(changes, spec);
    if (ux_pathspec_has_unmatched(spec)) {
        AUTO(version_clear) struct version top = tree_find(then->editor->image, store->workspace);
        tree_walk(then->editor->image, &top, try_words, spec);
    }
    return 0;
}

/* The new snapshot is not on record yet, so it is no past that could be opened. */
static int list_since_last(struct store *store, uint64_t revision, struct ux_changes **ret)
{
    OWNED(past) old = NULL;
    OWNED(past) new = NULL;

    TRY(past_begin(store, revision_snapshot(store, revision - 1), &old));
    TRY(past_begin(store, revision_snapshot(store, revision), &new));
    return changes_between(old->editor->image, new->editor->image, ret);
}

int ux_history_snapshot(struct ux_workspace *workspace, const char *message,
                        struct ux_commit_result *result)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};
    struct store *store = workspace->store;
    OWNED(record) nameless = record_new("");
    OWNED(ux_trail) trail = trail_new(store, NULL);
    OWNED(ux_changes) changes = NULL;
    OWNED(plan) plan = NULL;
    g_autofree char *why_not = NULL;
    uint64_t revision;

    STORE_LOCK(store);
    TRY(commit_recover(store));
    TRY(catalog_next(store, "revision", &revision));
    if (revision == 1)
        revision_take_snapshot(store, 0, NULL);
    if (!revision_take_snapshot(store, revision, &why_not))
        return ux_remedy(ux_refuse(-EOPNOTSUPP, "%s cannot have a snapshot: %s", store->workspace,
                                   why_not && *why_not ? why_not : "it is not on Btrfs"),
                         "its history has what was committed through uxfs all the same");
    TRY(list_since_last(store, revision, &changes));
    TRY(plan_new(store, store->workspace, revision, &plan));
    TRY(gate_announce(trail, changes, revision));

    const struct ux_commit_options options = {message, .kind = "snapshot"};
    TRY(revision_add(&(struct commit_request){store, nameless, NULL, &options, &edit}, plan,
                     changes, plan_encode(plan), &(struct publication){0}));
    TRY(catalog_write(store, &edit));
    *result = (struct ux_commit_result){revision, changes->list->len};
    gc_run_by_itself(store);
    return gate_conclude_commit(trail, 0, result);
}
