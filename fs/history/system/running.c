/*
 * One walk over what differs between the workspace and the restored state chooses an entry for each
 * path. To tell who changed a piece of data, it takes back the writes of the reversed revisions,
 * newest first. If that does not lead to the restored state, the remaining change was made outside.
 */
#include "history/system/running.h"

#include "git/format/wildcard.h"
#include "policy/service_data.h"
#include "tree/sqlite.h"

/* What one revision found at a path, and what it left there. Either may be NULL. */
struct write {
    struct tree_entry *before, *after;
};

/* One path, with its entries in the workspace and in the restored state. The top's path is NULL. */
struct position {
    const char *path;
    struct tree_entry *now, *old;

    /* What each reversed revision did here, if anything, newest first. */
    GArray *writes;

    /* It is in a service's directory, which stays or goes back as a whole. */
    bool is_in_service_directory;
};

struct chooser {
    const struct transition *transition;
    const struct ux_reversal *reversal;
    struct volatiles *volatiles;
    const char *workspace;
    bool has_data;      /* the workspace contains some place for service data */
    GPtrArray *yielded; /* the paths of the data that was changed outside */
};

/*
 * Each function that has a RET gives a new reference to the entry that the path is to have, or
 * NULL.
 */
static int choose(struct chooser *chooser, struct position position, struct tree_entry **ret);

static int give(struct tree_entry *entry, struct tree_entry **ret)
{
    *ret = tree_entry_ref(entry);
    return 0;
}

static bool is_volatile(const struct chooser *chooser, const char *path)
{
    return volatiles_cover(chooser->volatiles, path);
}

static bool is_data(const struct chooser *chooser, const char *path)
{
    g_autofree char *data = chooser->has_data ? service_data_find(chooser->workspace, path) : NULL;

    return data;
}

/* The service data that an entry of DIRECTORY would belong to, for g_free(); or NULL. */
static char *find_data_below(const struct chooser *chooser, const char *directory)
{
    g_autofree char *entry = ux_path_join(directory, "entry");

    return service_data_find(chooser->workspace, entry);
}

static bool contains_data(const struct chooser *chooser, const char *path)
{
    g_autofree char *data = find_data_below(chooser, path);

    return data;
}

static bool is_service_directory(const struct chooser *chooser, const char *path)
{
    g_autofree char *data = find_data_below(chooser, path);

    return g_strcmp0(data, path) == 0;
}

/* The directory above the first wildcard of PATTERN, or all of a plain path. */
static char *cut_wildcards(const char *workspace, const char *pattern)
{
    if (!wildcard_is_in(ux_path_below(pattern, workspace) ?: pattern))
        return g_strdup(pattern);
    g_autofree char *above = g_path_get_dirname(pattern);

    return cut_wildcards(workspace, above);
}

/*
 * Whether the user named PATH by a pathspec that itself satisfies KIND. Naming a directory above
 * such paths does not count, and nor does a pattern that merely happens to match them.
 */
static bool is_named(const struct chooser *chooser, const char *path,
                     bool (*kind)(const struct chooser *chooser, const char *path))
{
    for (const char *const *named = chooser->reversal->named; named && *named; named++) {
        g_autofree char *start = cut_wildcards(chooser->workspace, *named);

        if (ux_path_overlaps(path, start) && kind(chooser, *named))
            return true;
    }
    return false;
}

/* Compares two entries, apart from their times and from what is in a directory. */
static bool is_alike(const struct tree_entry *a, const struct tree_entry *b)
{
    if (!tree_entry_exists(a) || !tree_entry_exists(b))
        return tree_entry_exists(a) == tree_entry_exists(b);
    if (a->storage == STORAGE_UNKNOWN || b->storage == STORAGE_UNKNOWN ||
        !attr_same_access(&a->attr, &b->attr))
        return false;
    return S_ISDIR(a->attr.mode) || tree_entry_has_same_contents(a, b) ||
           tree_entry_is_unwritten(a, b);
}

/* The entry that the path had when it was last changed outside. It is borrowed. */
static struct tree_entry *unwind(const struct chooser *chooser, const struct position *position)
{
    const struct transition *transition = chooser->transition;
    struct tree_entry *entry = position->now;

    for (unsigned i = 0; i < position->writes->len; i++) {
        const struct write *write = &g_array_index(position->writes, struct write, i);
        const bool may_be_copy = i == 0 && tree_entry_exists(entry) &&
                                 tree_entry_exists(write->after) &&
                                 attr_same_access(&entry->attr, &write->after->attr);

        if (!is_alike(entry, write->after) &&
            !(may_be_copy && past_has_same_bytes(transition->past, transition->revision,
                                                 position->path, write->after, entry)))
            break;
        entry = write->before;
    }
    return entry;
}

static int load(const struct chooser *chooser, const struct position *position)
{
    struct packs *packs = chooser->transition->past->archive->packs;
    int r = tree_entry_load_both(packs, position->now, position->old);

    for (unsigned i = 0; r == 0 && i < position->writes->len; i++) {
        const struct write *write = &g_array_index(position->writes, struct write, i);

        r = tree_entry_load_both(packs, write->before, write->after);
    }
    return contents_check(r, position->path ?: chooser->workspace);
}

/* Finds NAME in two directories. Returns whether both know of it, and differ. */
static bool find_pair(const struct tree_entry *a, const struct tree_entry *b, const char *name,
                      struct tree_entry **in_a, struct tree_entry **in_b)
{
    *in_a = tree_entry_child(a, name);
    *in_b = tree_entry_child(b, name);
    return (*in_a || !a || !a->is_partial) && (*in_b || !b || !b->is_partial) &&
           !tree_entry_is_same(*in_a, *in_b);
}

static GArray *writes_below(const GArray *writes, const char *name)
{
    GArray *below = ux_array_of(struct write);

    EACH_OF (const struct write, write, writes) {
        struct write each;

        if (find_pair(write->before, write->after, name, &each.before, &each.after))
            g_array_append_val(below, each);
    }
    return below;
}

/* The files of an SQLite database fit only together, so if one stays, all do. */
static void leave_database(struct tree_entry *chosen, const struct tree_entry *now,
                           const char *name)
{
    g_autofree char *main = sqlite_main_path(name);

    for (int i = 0; i < SQLITE_FILES; i++) {
        g_autofree char *file = g_strconcat(main, sqlite_suffixes[i], NULL);
        struct tree_entry *own = tree_entry_child(now, file);

        if (own || tree_entry_child(chosen, file))
            tree_entry_set_child(chosen, file, tree_entry_ref(own) ?: tree_entry_new_absent());
    }
}

/*
 * Fills CHOSEN, a copy of either directory. Returns whether it differs from the restored state's.
 */
static int choose_entries(struct chooser *chooser, const struct position *position,
                          struct tree_entry *chosen)
{
    g_autoptr(GPtrArray) names = tree_entry_names(position->now, position->old),
                         stay = g_ptr_array_new();
    bool differs = false;

    EACH (const char, name, names) {
        struct position each = {.is_in_service_directory = position->is_in_service_directory};
        const unsigned yielded = chooser->yielded->len;
        struct tree_entry *child;

        if (!find_pair(position->now, position->old, name, &each.now, &each.old))
            continue;
        g_autofree char *path = overlay_join(chooser->workspace, position->path, name);
        g_autoptr(GArray) writes = writes_below(position->writes, name);

        each.path = path;
        each.writes = writes;
        TRY(choose(chooser, each, &child));
        differs |= child != each.old && (tree_entry_exists(child) || tree_entry_exists(each.old));
        if (chooser->yielded->len > yielded && child == each.now && !tree_entry_is_directory(child))
            g_ptr_array_add(stay, (void *)name);
        tree_entry_set_child(chosen, name, child ?: tree_entry_new_absent());
    }
    EACH (const char, name, stay)
        leave_database(chosen, position->now, name);
    return differs;
}

/*
 * Chooses a directory that has the metadata of WANTED, and its entries one by one. If WANTED is no
 * directory, the workspace's directory stays for as long as anything in it does.
 */
static int choose_directory(struct chooser *chooser, const struct position *position,
                            struct tree_entry *wanted, struct tree_entry **ret)
{
    const bool is_wanted = tree_entry_is_directory(wanted),
               is_old = is_wanted && wanted == position->old;

    TRY(load(chooser, position));
    OWNED(tree_entry) chosen = tree_entry_copy(is_old ? position->old : position->now);
    /* An incomplete listing of service data does no harm, since deleted data stays deleted. */
    const bool is_unsure_data = chosen->is_unsure && contains_data(chooser, position->path);

    if (!TRY(choose_entries(chooser, position, chosen)) && (is_old || !is_wanted) &&
        !is_unsure_data)
        return give(wanted, ret);
    chosen->is_unsure &= !is_unsure_data;
    if (!is_wanted) {
        /* If the directory was moved here, its inode is needed at the old path. */
        chosen->attr.ino = 0;
    } else if (!is_old) {
        chosen->attr.mode = wanted->attr.mode;
        chosen->attr.uid = wanted->attr.uid;
        chosen->attr.gid = wanted->attr.gid;
    }
    *ret = g_steal_pointer(&chosen);
    return 0;
}

static bool is_known_directory(const struct tree_entry *entry)
{
    return tree_entry_is_directory(entry) && entry->storage != STORAGE_UNKNOWN;
}

/* No service relies on what it left in these directories, and an old lock file would hinder it. */
static bool is_temporary(const struct chooser *chooser, const char *path)
{
    return chooser->has_data &&
           ux_path_within_any(path, (const char *const[]){"/run", "/tmp", "/var/tmp", NULL});
}

/* A service may not start without its directory for logs, so missing directories come back. */
static int choose_volatile(struct chooser *chooser, const struct position *position,
                           struct tree_entry **ret)
{
    if (is_known_directory(position->old) && !tree_entry_exists(position->now))
        return choose_directory(chooser, position, position->old, ret);
    if (is_known_directory(position->old) && tree_entry_is_directory(position->now) &&
        !is_temporary(chooser, position->path))
        return choose_directory(chooser, position, position->now, ret);
    return give(position->now, ret);
}

static int choose_data(struct chooser *chooser, struct position position, struct tree_entry **ret)
{
    struct tree_entry *wanted = unwind(chooser, &position);
    const bool is_as_old = is_alike(wanted, position.old);

    if (tree_entry_is_directory(position.now) &&
        (position.writes->len > 0 || is_known_directory(position.old))) {
        position.old = is_known_directory(position.old) ? position.old : NULL;
        return choose_directory(chooser, &position, wanted, ret);
    }
    if (!is_as_old)
        g_ptr_array_add(chooser->yielded, g_strdup(position.path));
    if (wanted == position.now)
        return give(position.now, ret);
    /* A directory that a revision deleted may have gained entries before that. */
    const bool is_whole = is_known_directory(wanted) && !wanted->is_partial;

    return give(is_as_old && !is_whole ? position.old : wanted, ret);
}

/* If anything in a service's directory was changed outside, no revision is taken back in it. */
static int choose_service_directory(struct chooser *chooser, struct position position,
                                    struct tree_entry **ret)
{
    g_autoptr(GArray) none = ux_array_of(struct write);
    const unsigned yielded = chooser->yielded->len;

    position.is_in_service_directory = true;
    TRY(choose_data(chooser, position, ret));
    if (chooser->yielded->len == yielded)
        return 0;
    tree_entry_unref(*ret);
    position.writes = none;
    TRY(choose_data(chooser, position, ret));
    g_ptr_array_set_size(chooser->yielded, (int)yielded);
    g_ptr_array_add(chooser->yielded, g_strdup(position.path));
    return 0;
}

/* Whether a directory such as /var/lib/nginx or /var/www/html was deleted outside. */
static bool is_lost(const struct chooser *chooser, const struct position *position)
{
    g_autofree char *above = g_path_get_dirname(position->path);

    return !tree_entry_exists(position->now) && is_known_directory(position->old) &&
           !is_data(chooser, above) && !tree_entry_exists(unwind(chooser, position));
}

static int choose(struct chooser *chooser, struct position position, struct tree_entry **ret)
{
    if (is_volatile(chooser, position.path))
        return is_named(chooser, position.path, is_volatile)
                   ? give(position.old, ret)
                   : choose_volatile(chooser, &position, ret);
    if (is_data(chooser, position.path)) {
        if (is_named(chooser, position.path, contains_data) ||
            past_resolves_for(chooser->reversal, position.path, false) ||
            is_lost(chooser, &position))
            return give(position.old, ret);
        return !position.is_in_service_directory && is_service_directory(chooser, position.path)
                   ? choose_service_directory(chooser, position, ret)
                   : choose_data(chooser, position, ret);
    }
    if ((position.old && position.old->storage == STORAGE_UNKNOWN) ||
        (!tree_entry_is_directory(position.now) && !tree_entry_is_directory(position.old)))
        return give(position.old, ret);
    return choose_directory(chooser, &position, position.old, ret);
}

static int list_writes(const struct transition *transition, GArray *writes)
{
    struct archive *archive = transition->past->archive;

    for (uint64_t revision = archive->last; revision > transition->revision; revision--) {
        struct versions *versions;

        TRY(archive_versions(archive, revision, &versions));
        g_array_append_vals(writes, &(struct write){versions->before, versions->after}, 1);
    }
    return 0;
}

int running_leave(struct transition *transition, const struct ux_reversal *reversal,
                  struct volatiles *volatiles, struct ux_commit_result *result)
{
    const char *workspace = transition->past->workspace;
    g_autoptr(GArray) writes = ux_array_of(struct write);
    g_autoptr(GPtrArray) yielded = ux_list_new();
    struct chooser chooser = {
        transition, reversal, volatiles, workspace, ux_path_below("/var/lib", workspace) != NULL,
        yielded};
    struct tree_entry *chosen;

    if (chooser.has_data)
        TRY(list_writes(transition, writes));
    TRY(choose_directory(&chooser,
                         &(struct position){NULL, transition->from, transition->to, writes},
                         transition->to, &chosen));
    tree_entry_unref(transition->to);
    transition->to = chosen;
    EACH (const char, path, yielded) {
        g_autofree char *shown = ux_path_between(workspace, path);

        ux_commit_result_add_yielded(result, shown);
    }
    return 0;
}
