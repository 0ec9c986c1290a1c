/* Preventing an undo or a restore from leaving an SQLite database with logs that do not fit it. */
#include "history/internal.h"
#include "tree/sqlite.h"

struct inspector {
    const struct transition *transition;
    struct ux_commit_result *result;
    int64_t time; /* when the revision was made */
};

/* One of a database's files: as the revision found it, as it left it, and as it is. */
struct part {
    bool is_changed; /* the revision changed it */
    uint64_t old_size, new_size;
    struct attr now;
};

static int inspect(const struct transition *transition, const char *path, struct part *ret)
{
    const struct past *past = transition->past;
    struct tree_entry *old, *new;

    TRY(archive_find(past->archive, transition->to, path, &old));
    TRY(archive_find(past->archive, transition->from, path, &new));
    *ret = (struct part){old && new ? !tree_entry_is_same_inode(old, new) : old != new,
                         old ? old->attr.size : 0, new ? new->attr.size : 0};
    return base_find(past->base, path, &ret->now, NULL);
}

/*
 * A revision may have changed a database's log and not its main file. If the main file has been
 * written since, the old log would be replayed into the wrong pages, and removing the new log would
 * lose rows.
 */
static bool was_written_since(const struct inspector *inspector, const struct part *parts)
{
    bool has_log = false;

    for (int i = SQLITE_WAL; i <= SQLITE_JOURNAL; i++)
        has_log |= parts[i].now.size > 0 || (parts[i].is_changed && parts[i].old_size > 0);
    return has_log && !parts[SQLITE_MAIN].is_changed &&
           parts[SQLITE_MAIN].now.mtime > inspector->time;
}

/*
 * Whether the revision only read the database. A reader leaves an index and an empty log, which the
 * next program uses or removes.
 */
static bool was_only_read(const struct inspector *inspector, const struct part *parts,
                          const struct part *own)
{
    for (int i = SQLITE_MAIN; i <= SQLITE_JOURNAL; i++)
        if (parts[i].is_changed && (i != SQLITE_WAL || parts[i].old_size + parts[i].new_size > 0))
            return false;
    return !own->now.mode || own->now.mtime > inspector->time;
}

static int find_orphan(void *context, const char *path, struct tree_entry *from,
                       struct tree_entry *to)
{
    const struct inspector *inspector = context;
    const struct transition *transition = inspector->transition;
    struct part parts[SQLITE_FILES], *own = parts;

    if (tree_entry_is_directory(from) || tree_entry_is_directory(to))
        return (from && from->is_partial) || (to && to->is_partial) ? 0 : OVERLAY_SKIP;
    g_auto(GStrv) files = sqlite_is_companion_name(path)
                              ? sqlite_list_files(transition->past->editor->image, path)
                              : NULL;

    if (!files)
        return 0;
    for (int i = 0; i < SQLITE_FILES; i++) {
        TRY_AS(inspect(transition, files[i], &parts[i]), "cannot read %s", files[i]);
        own = strcmp(files[i], path) == 0 ? &parts[i] : own;
    }
    if (!own->is_changed ||
        !(was_only_read(inspector, parts, own) || was_written_since(inspector, parts)))
        return 0;
    g_autofree char *shown = ux_path_between(transition->past->workspace, path);

    if (!was_only_read(inspector, parts, own))
        ux_commit_result_add_conflict(inspector->result, shown, "its database changed since",
                                      UX_CONFLICT_ONLY_THEIRS);
    g_hash_table_add(transition->untouched, g_strdup(path));
    return 0;
}

int sqlite_logs_find_orphans(const struct transition *transition, struct ux_commit_result *result)
{
    struct account account;

    TRY(revision_account_get(transition->past->store, transition->revision, &account));
    return past_walk(transition, find_orphan,
                     &(struct inspector){transition, result, account.time});
}

static int drop_later_logs(void *context, const char *path, struct tree_entry *from,
                           struct tree_entry *to)
{
    const struct transition *transition = context;
    struct editor *editor = transition->past->editor;

    if (!to || !sqlite_may_be_database(&to->attr) ||
        g_hash_table_contains(transition->untouched, path) ||
        (from && tree_entry_has_same_contents(from, to)))
        return tree_entry_exists(to) ? 0 : OVERLAY_SKIP;
    AUTO(tree_version_clear) struct version main = tree_find(editor->image, path);
    g_auto(GStrv) files = main.node && !image_has_base_content(main.node)
                              ? sqlite_list_files(editor->image, path)
                              : NULL;

    for (int i = SQLITE_WAL; files && strcmp(path, files[SQLITE_MAIN]) == 0 && files[i]; i++) {
        struct image_name *name;
        struct tree_entry *log;

        TRY(editor_name(editor, files[i], &name));
        TRY_AS(overlay_find(transition->past->archive->packs, transition->to,
                            transition->past->workspace, files[i], &log, NULL),
               "cannot read history's version of %s", files[i]);
        if (!log && name && name->node && !name->node->names)
            editor_put(name, NULL);
    }
    return 0;
}

int sqlite_logs_drop_later(const struct transition *transition)
{
    return past_walk(transition, drop_later_logs, (void *)transition);
}
