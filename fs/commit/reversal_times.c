/* Chooses the mtimes of the files that an undo or a restore brings back (docs/commit.md). */
#include "commit/timer.h"

/* Whether a build that PATH may be part of has run since the first revision that is taken back. */
static bool was_built_since(struct timer *timer, const char *path)
{
    struct account account = {0};

    if (!outputs_have_makefile(timer->outputs, path))
        return false;
    if (!timer->outside.is_done &&
        revision_account_get(timer->plan->store, validation_first_reversed(timer->validation),
                             &account) == 0)
        timer_scan_workspace(timer, account.time + TICK);
    return timer->outside.has_output;
}

/* make goes by the mtime of a symbolic link's target, so this adds the target of LINK to PATHS. */
static int add_target(struct timer *timer, const struct ux_changes *changes,
                      const struct version *link, GHashTable *paths)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    g_autofree char *above = g_path_get_dirname(link->path);

    TRY(diff_version_open(changes, link, &content));
    g_autofree char *text = g_strndup(g_bytes_get_data(content.bytes, NULL), content.size);
    g_autofree char *path = g_canonicalize_filename(text, above);

    if (!ux_path_below(path, timer->image->home) || g_hash_table_contains(paths, path))
        return 0;
    const struct version found = tree_find(timer->image, path);
    struct version *target = g_memdup2(&found, sizeof found);

    g_ptr_array_add(changes->versions, target);
    g_hash_table_insert(paths, target->path, target);
    return 0;
}

/* Whether RECORD is of an undo or a restore that goes no further back than to before FIRST. */
static bool only_brought_back(GVariant *record, uint64_t first)
{
    const char *kind = "";
    uint64_t target = 0;

    g_variant_lookup(record, "kind", "^&ay", &kind);
    g_variant_lookup(record, "target", "t", &target);
    return (g_str_equal(kind, "undo") && target >= first) ||
           (g_str_equal(kind, "restore") && target + 1 >= first);
}

/*
 * Adds to PATHS the new version of each file that a build may be wrong about: one that gets other
 * contents than it has or last had, or one that was missing while a build ran.
 */
static int find_replaced(struct timer *timer, const struct ux_changes *changes, GHashTable *paths)
{
    g_autoptr(GHashTable) written = ux_table_new(NULL);
    const uint64_t first = validation_first_reversed(timer->validation);

    for (uint64_t revision = first; revision < timer->plan->revision; revision++) {
        g_autoptr(GVariant) record = NULL;

        TRY(revision_get(timer->plan->store, revision, &record));
        if (!only_brought_back(record, first))
            revision_add_written(timer->plan->store, record, written);
    }
    EACH (const struct change, change, changes->list) {
        const bool is_absent = change->shown.status == 'A' || change->shown.status == 'R';
        struct version *new = change->new;

        if (new && (is_absent ? g_hash_table_contains(written, new->path) ||
                                    was_built_since(timer, new->path)
                              : g_strcmp0(new->origin, new->path) != 0))
            g_hash_table_insert(paths, new->path, new);
    }
    EACH (const struct change, change, changes->list)
        if (change->new != NULL && S_ISLNK(change->new->attr.mode) &&
            was_built_since(timer, change->new->path))
            TRY(add_target(timer, changes, change->new, paths));
    return 0;
}

/*
 * An output that comes back gets its old time, since its inputs may have changed since then. A
 * source file whose bytes stay the same never gets older, since an earlier reversal may have moved
 * its time forward.
 */
int timer_time_reversal(struct timer *timer, const struct ux_changes *changes)
{
    g_autoptr(GHashTable) replaced = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL),
                          added = g_hash_table_new(NULL, NULL);

    TRY(find_replaced(timer, changes, replaced));
    EACH (const struct change, change, changes->list)
        if (!change->old)
            g_hash_table_add(added, change->new);
    EACH (const struct version, version, changes->versions) {
        const struct timed_file file = timer_file_of(version);

        if (g_hash_table_lookup(replaced, file.path) == version && timer_covers(timer, version) &&
            file.time <= timer->now && !outputs_may_include(timer->outputs, file.path, file.node) &&
            (!file.node || g_hash_table_add(listed, file.node)))
            g_array_append_val(timer->files, file);
    }
    EACH (const struct version, version, changes->versions) {
        const struct timed_file file = timer_file_of(version);
        struct attr now;

        if (file.node && !image_has_base_content(file.node) && timer_covers(timer, version) &&
            !g_hash_table_contains(added, version) && !g_hash_table_contains(replaced, file.path) &&
            base_find(timer->live, file.path, &now, NULL) == 0 && S_ISREG(now.mode) &&
            now.mtime > file.time && !outputs_may_include(timer->outputs, file.path, file.node) &&
            g_hash_table_add(listed, file.node))
            timer_set(timer, &file, now.mtime);
    }
    timer_sort(timer);
    for (unsigned i = 0; i < timer->files->len; i++) {
        const bool is_tied = i > 0 && timer_file(timer, i)->time == timer_file(timer, i - 1)->time;
        timer_set(timer, timer_file(timer, i), is_tied ? timer->times->newest : timer_next(timer));
    }
    return 0;
}
