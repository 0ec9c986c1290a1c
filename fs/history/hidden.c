/*
 * On a live base, a past state shows whatever the next commit displaced, or what is there now. If
 * that was written after the revision, an outside edit has taken the place of the state itself.
 */
#include "change/sqlite.h"
#include "git/layout.h"
#include "history/past.h"

struct finder {
    const struct past *past;
    int64_t since, until;
    GPtrArray *hidden;
};

/* An extra directory is read live, even beside a snapshot. */
static bool is_in_snapshot(const struct past *past, const char *path)
{
    return past->snapshot && ux_path_below(path, past->store->workspace);
}

static int check(void *context, const struct version *unused, const struct version *version)
{
    const struct finder *finder = context;

    if (version->attr.mode && !S_ISDIR(version->attr.mode) && version->attr.mtime > finder->since &&
        version->attr.mtime <= finder->until && !is_in_snapshot(finder->past, version->path) &&
        !git_is_merged(version->path))
        g_ptr_array_add(finder->hidden,
                        ux_path_between(finder->past->store->workspace, version->path));
    return 0;
}

static void check_all(struct finder *finder, const char *path)
{
    const struct image *image = finder->past->editor->image;
    AUTO(version_clear) struct version top = tree_find(image, path);

    check(finder, NULL, &top);
    tree_walk(image, &top, check, finder);
}

/* The state before the oldest revision is as of that revision. Returns whether there is anything to
 * find. */
static int begin(const struct past *past, uint64_t revision, GPtrArray *hidden, struct finder *ret)
{
    AUTO(account_clear) struct account account = {0};
    uint64_t first, last;

    TRY(revision_range(past->store, &first, &last));
    if (!hidden || first > last)
        return false;
    TRY(account_get(past->store, MAX(revision, first), &account));
    *ret = (struct finder){past, account.time, attr_now(), hidden};
    return true;
}

/* What cannot be read is no reason to hold up a restore. */
int hidden_find(const struct past *past, uint64_t revision, const char *const *paths,
                GPtrArray *hidden)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    struct finder finder = {0};

    if (!TRY(begin(past, revision, hidden, &finder)))
        return 0;
    g_strv_builder_add(builder, past->store->workspace);
    for (const char *const *extra = base_extras(past->base); *extra; extra++)
        if (g_strcmp0(*extra, past->annex) != 0)
            g_strv_builder_add(builder, *extra);

    g_auto(GStrv) all = g_strv_builder_end(builder);
    for (paths = paths ?: (const char *const *)all; *paths; paths++) {
        if (is_in_snapshot(past, *paths))
            continue;
        g_auto(GStrv) database = sqlite_list_files(past->editor->image, *paths);

        if (!database)
            check_all(&finder, *paths);
        for (char **file = database; file && *file; file++)
            check_all(&finder, *file);
    }
    return 0;
}

int hidden_find_listed(const struct past *past, uint64_t revision, const struct ux_changes *changes,
                       GPtrArray *hidden)
{
    struct finder finder = {0};

    if (!TRY(begin(past, revision, hidden, &finder)))
        return 0;
    EACH (const struct change, change, changes->list) {
        AUTO(version_clear)
        struct version version = tree_find(past->editor->image, (change->new ?: change->old)->path);
        if (!TRY(sources_hold(past->store, (change->new ?: change->old)->path)))
            check(&finder, NULL, &version);
    }
    return 0;
}
