/*
 * An SQLite database is up to four files, which make sense only together: SQLite would replay a log
 * from one side into the other side's pages. So if any of them conflicts, one side gets them all.
 */
#include <string.h>

#include "conflict/judge.h"
#include "tree/sqlite.h"

struct member {
    char *path;
    struct image_name *name; /* NULL if the transaction leaves it alone */
    struct attr now;
};

struct database {
    struct image_node *directory;
    struct member members[SQLITE_FILES];
};

static void database_clear(struct database *database)
{
    for (int i = 0; i < SQLITE_FILES; i++)
        g_free(database->members[i].path);
}

static bool is_database(struct judge *judge, const char *path, const struct attr *now)
{
    const struct image_name *name = image_name_at(judge->image, path);
    const struct image_node *node = name ? name->node : NULL;

    return sqlite_is_database(judge->image, NULL, judge->live, path, now) ||
           (node && !image_has_base_content(node) &&
            sqlite_is_database(judge->image, node, judge->live, path, &node->attr));
}

/*
 * Whether the transaction read a file at PATH that may have been a database, even if it is gone
 * now.
 */
static bool was_seen(struct judge *judge, const char *path)
{
    const struct image *image = judge->image;
    struct baseline seen = {0};

    return image->stage &&
           stage_first_read(image->stage, fingerprint_of(path, strlen(path)), &seen) == 0 &&
           sqlite_may_be_database(&seen.attr);
}

static bool is_lone_log(struct judge *judge, const struct image_name *name)
{
    if (!name->node || !sqlite_is_companion_name(name->name) || !name->parent->staged.origin)
        return false;
    g_autofree char *path = image_name_origin(name), *main = sqlite_main_path(path);

    return name->node->attr.size > 0 && !g_str_has_suffix(path, sqlite_suffixes[SQLITE_SHM]) &&
           !g_tree_lookup(name->parent->names, ux_path_name(main)) && was_seen(judge, main);
}

bool conflict_database_has_lone_log(struct judge *judge, const struct image_node *directory)
{
    EACH_IN_TREE (struct image_name, name, directory->names)
        if (name->node && name->node->names ? conflict_database_has_lone_log(judge, name->node)
                                            : is_lone_log(judge, name))
            return true;
    return false;
}

static int load(struct judge *judge, const char *main, struct database *database)
{
    for (int i = 0; i < SQLITE_FILES; i++) {
        struct member *member = &database->members[i];

        member->path = g_strconcat(main, sqlite_suffixes[i], NULL);
        member->name = g_tree_lookup(database->directory->names, ux_path_name(member->path));
        if (member->name && image_is_in_place(member->name) &&
            !image_is_rebuilt(member->name->node))
            member->name = NULL;
        TRY(judge_stat(judge, member->path, &member->now));
    }
    return 0;
}

/* Whether the workspace's version of MEMBER differs from the one that the transaction relied on. */
static bool has_changed(struct judge *judge, const struct member *member, enum sqlite_file kind)
{
    const struct commit_request *request = judge->validation->request;
    struct baseline seen = {0};
    struct source *source;

    if (member->name)
        return (member->name->node || member->now.mode) &&
               !conflict_is_unchanged(judge, member->path, &member->name->replaced, &member->now) &&
               conflict_resolve_by_contents(judge, member->name, member->path, &member->now) ==
                   NO_ONE;
    if (kind == SQLITE_SHM || (kind != SQLITE_MAIN && member->now.size == 0))
        return false;
    if (validation_is_reversal(judge->validation))
        return kind != SQLITE_MAIN;
    if (base_find(judge->image->base, member->path, &seen.attr, &source) < 0)
        return true;
    if (source->frozen ||
        stage_first_read(judge->image->stage, fingerprint_of(member->path, strlen(member->path)),
                         &seen) >= 0)
        return !conflict_is_unchanged(judge, member->path, &seen, &member->now);
    return member->now.ctime > request->transaction->begun;
}

/*
 * Whether the transaction's copy may mix pages of two versions. A job's locks do not reach the
 * workspace, so on a live base others can write to a database that the job has open.
 */
static bool may_be_mixed(const struct database *database)
{
    for (int i = SQLITE_MAIN; i <= SQLITE_JOURNAL; i++) {
        const struct image_name *name = database->members[i].name;

        if (name && name->node && name->node->staged.changed & COPIED_LATE)
            return true;
    }
    return false;
}

/* The node that moves the workspace's file of MEMBER to another path, or NULL. */
static struct image_node *find_moved(const struct judge *judge, const struct member *member)
{
    struct image_node *node = image_carrier(judge->image, member->path);

    return member->name && node && node->was_moved && member->name->node != node ? node : NULL;
}

/* Whether the transaction moved a file of which only the workspace's changed version is left. */
static bool has_lost_moved(const struct judge *judge, const struct database *database)
{
    for (int i = 0; i < SQLITE_FILES; i++) {
        const struct image_node *moved = find_moved(judge, &database->members[i]);

        if (moved && !settle_can_copy(judge->image, moved))
            return true;
    }
    return false;
}

/* Returns why the transaction's version cannot simply commit, or NULL. Adds to *FLAGS. */
static char *find_conflict(struct judge *judge, const struct database *database, unsigned *flags)
{
    for (int i = 0; i < SQLITE_FILES; i++) {
        const struct member *member = &database->members[i];
        g_autofree char *opener =
            S_ISREG(member->now.mode) ? busy_describe(judge, member->path) : NULL;

        if (opener) {
            *flags |= CONFLICT_ONLY_THEIRS | CONFLICT_IN_USE;
            return g_strconcat(opener, BUSY_REMEDY, NULL);
        }
    }
    for (int i = 0; i < SQLITE_FILES; i++) {
        if (!has_changed(judge, &database->members[i], i))
            continue;
        if (!database->members[SQLITE_MAIN].name &&
            has_changed(judge, &database->members[SQLITE_MAIN], SQLITE_MAIN)) {
            *flags |= CONFLICT_ONLY_THEIRS;
            return g_strdup("this database changed outside, and the transaction has only a log for "
                            "it: only --theirs settles this");
        }
        if (!validation_is_reversal(judge->validation) && has_lost_moved(judge, database)) {
            *flags |= CONFLICT_ONLY_THEIRS;
            return g_strdup("this database changed outside, and the transaction moved it without a "
                            "copy: only --theirs settles this");
        }
        if (may_be_mixed(database)) {
            *flags |= CONFLICT_ONLY_THEIRS;
            return g_strdup("this database changed outside while the transaction was using it, so "
                            "its copy may be corrupt: only --theirs settles this");
        }
        return g_strdup_printf("this database changed on both sides; %s changed outside",
                               ux_path_name(database->members[i].path));
    }
    return NULL;
}

/*
 * An option that names one of the files applies to all. If two options disagree, neither applies.
 */
static enum winner ask_options(const struct judge *judge, const struct database *database)
{
    g_autofree char *above = g_path_get_dirname(database->members[SQLITE_MAIN].path);
    const enum winner general = judge_ask_options(judge, above);
    enum winner particular = NO_ONE;

    if (judge->validation->request->intent.kind == UX_REVISION_RESTORE)
        return OURS; /* a restore replaces later edits, and a log is such an edit */
    for (int i = 0; i < SQLITE_FILES; i++) {
        const enum winner each = judge_ask_options(judge, database->members[i].path);

        if (each == general)
            continue;
        if (particular != NO_ONE && particular != each)
            return NO_ONE;
        particular = each;
    }
    return particular != NO_ONE ? particular : general;
}

static int settle(struct judge *judge, struct database *database, enum winner winner)
{
    for (int i = 0; i < SQLITE_FILES; i++) {
        struct member *member = &database->members[i];
        const struct baseline found = {member->now};
        struct image_node *moved = winner == OURS ? find_moved(judge, member) : NULL;

        if (moved && settle_can_copy(judge->image, moved))
            TRY(settle_copy_moved(judge->image, moved));
        if (member->name && winner == THEIRS)
            judge_give_up(judge, member->name);
        else if (member->name && winner == OURS)
            member->name->replaced = found;
        else if (winner == OURS && i != SQLITE_MAIN && member->now.mode)
            image_add_name(judge->image, database->directory, ux_path_name(member->path), NULL,
                           &found);
    }
    return 0;
}

/*
 * Whether the job only read the database. Even a reader may leave a new -shm file or an empty log.
 */
static bool is_only_read(const struct database *database)
{
    const struct image_name *log = database->members[SQLITE_WAL].name;

    return !database->members[SQLITE_MAIN].name && !database->members[SQLITE_JOURNAL].name &&
           (!log || (log->replaced.attr.size == 0 && (!log->node || log->node->attr.size == 0)));
}

/*
 * A log is of use only with the main file that it was written for, and the next program to open the
 * database changes that file. So a commit of a log alone also replaces the main file with a copy,
 * and its revision then has the whole database. This is skipped where the copy would lose the
 * file's owner or a second link.
 */
static void copy_main_file(struct judge *judge, struct database *database)
{
    struct member *main = &database->members[SQLITE_MAIN];

    if (g_tree_lookup(database->directory->names, ux_path_name(main->path)) ||
        is_only_read(database) || validation_is_reversal(judge->validation) ||
        main->now.nlink != 1 || (geteuid() != 0 && main->now.uid != geteuid()))
        return;
    struct image_node *copy = image_add_foreign(
        judge->image, judge->image,
        &(struct version){.path = main->path, .attr = main->now, .origin = main->path});

    copy->staged.changed |= MTIME_CHOSEN;
    image_add_name(judge->image, database->directory, ux_path_name(main->path), copy,
                   &(struct baseline){main->now});
    judge->again = true;
}

/*
 * Whether the transaction changes any of the files. Deleting one that is gone already does not
 * count: that happens when both sides have applied a log.
 */
static bool is_touched(const struct database *database)
{
    for (int i = 0; i < SQLITE_FILES; i++) {
        const struct member *member = &database->members[i];

        if (member->name && (member->name->node || member->now.mode))
            return true;
    }
    return false;
}

/* Returns whether there was a conflict, resolved or not. */
static int judge_members(struct judge *judge, struct database *database)
{
    unsigned flags = 0;

    if (!is_touched(database))
        return false;
    g_autofree char *reason = find_conflict(judge, database, &flags);
    if (!reason) {
        copy_main_file(judge, database);
        return false;
    }

    const char *main = database->members[SQLITE_MAIN].path;
    enum winner winner = THEIRS;

    if (!is_only_read(database))
        winner = conflict_resolve_as(judge, ask_options(judge, database), main, reason, flags);
    TRY(settle(judge, database, winner));
    judge->again |= winner != NO_ONE;
    for (int i = 0; i < SQLITE_FILES; i++)
        g_hash_table_add(judge->databases, g_strdup(database->members[i].path));
    return true;
}

int conflict_database_judge(struct judge *judge, struct image_name *name, const char *path,
                            const struct attr *now)
{
    AUTO(database_clear) struct database database = {name->parent};
    g_autofree char *main = sqlite_main_path(path);
    struct attr attr = *now;

    if (g_hash_table_contains(judge->databases, path))
        return true;
    if (sqlite_is_companion_name(path))
        TRY(judge_stat(judge, main, &attr));
    if (strlen(ux_path_name(main)) + strlen(sqlite_suffixes[SQLITE_JOURNAL]) > NAME_MAX ||
        image_is_remote(judge->image, path) ||
        !(is_database(judge, main, &attr) || is_lone_log(judge, name)))
        return false;
    TRY(load(judge, main, &database));
    return judge_members(judge, &database);
}
