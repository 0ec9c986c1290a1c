/*
 * Saving persistent state from a stage. All files are copied aside and synced before any is put in
 * place, since a staged file may be based on a saved one that is about to be replaced. So each
 * saved file is always complete, either old or new. An SQLite database is saved as one file, with
 * its log moved into it.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "diff/list.h"
#include "persist/internal.h"
#include "sys/durable.h"
#include "sys/tree.h"
#include "tree/sqlite.h"

#define ASIDE ".uxfs-saving"

/* A file or a link that is ready to be put in place, or a directory. */
struct item {
    char *path;
    char *slot; /* its temporary path, or NULL for a directory */
    bool is_database;
};

struct saver {
    struct ux_changes *changes;
    GPtrArray *places;
    GHashTable *modes; /* of the directories, by path */
    GHashTable *grown; /* the set of a place's paths that have gained a file */

    /* For one place: */
    const struct persistent *place;
    int root;
    char *aside;
    GPtrArray *items;
    GHashTable *databases; /* the set of databases that have been handled */
    struct barrier barrier;
};

static void item_free(struct item *item)
{
    g_free(item->path);
    g_free(item->slot);
    g_free(item);
}

static const char *relative(const struct saver *saver, const char *path)
{
    return ux_path_below(path, saver->place->top);
}

static bool is_saved_here(const struct saver *saver, const struct version *version)
{
    return version && places_find(saver->places, version->path) == saver->place &&
           !places_is_transient(saver->place, version->path);
}

static int copy_aside(struct saver *saver, const struct version *version, const char *slot)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    struct attr attr = version->attr;

    TRY(diff_version_open(saver->changes, version, &content));
    if (S_ISLNK(attr.mode)) {
        g_autofree char *target = g_strndup(g_bytes_get_data(content.bytes, NULL), content.size);
        return DURABLE(symlink(target, slot));
    }
    AUTO_FD fd = TRY(DURABLE(open(slot, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)));

    TRY(content_copy(&content, fd));
    attr.mode = (attr.mode & (S_IFMT | ACCESSPERMS)) | S_IRUSR;
    TRY(attr_apply(fd, &attr, ATTR_MODE | ATTR_MTIME, NULL));
    return durable_barrier_add(&saver->barrier, fd);
}

static struct attr attr_at(int directory, const char *relative_path)
{
    AUTO_FD above = file_open_parent(directory, relative_path);
    struct attr attr = {0};

    if (above >= 0)
        attr_find(above, ux_path_name(relative_path), &attr);
    return attr;
}

/* The file in the snapshot that the transaction's VERSION was made from, or NULL. */
static char *find_ancestor(const struct saver *saver, const struct version *version,
                           struct attr *ret)
{
    AUTO_FD snapshot = open(saver->place->snapshot, O_PATH | O_DIRECTORY | O_CLOEXEC);
    const struct image_name *name = image_name_at(saver->changes->image, version->path);

    *ret = attr_at(snapshot, version->path + 1);
    if (!S_ISREG(ret->mode) || (name && name->replaced.attr.ino != ret->ino))
        return NULL;
    return g_strconcat(saver->place->snapshot, version->path, NULL);
}

/* Another run may have saved the file since this one began. */
static int merge_with_saved(struct saver *saver, const struct version *version,
                            const struct item *item)
{
    const struct persistent *place = saver->place;
    const struct attr now = attr_at(saver->root, relative(saver, version->path));
    g_autofree char *theirs = S_ISREG(now.mode) ? places_saved_path(place, version->path) : NULL;
    struct attr then;
    g_autofree char *ancestor = find_ancestor(saver, version, &then);

    if (place->kind == PLACE_SETTINGS)
        return claude_save_settings(place->agent, ancestor, item->slot, theirs);
    if (!theirs || (ancestor && attr_same_inode(&now, &then)))
        return 0;
    if (!item->is_database)
        return persist_merge_files(ux_path_name(version->path), ancestor, item->slot, theirs);
    if (database_merge(ancestor, item->slot, theirs) == 0)
        return 0;
    g_autofree char *spare = g_strdup_printf("%s.replaced-%" PRId64, theirs, g_get_real_time());

    ux_warn("another run has changed %s too, and its version is now %s: %s", version->path, spare,
            ux_error()->message);
    return DURABLE(link(theirs, spare));
}

static struct item *add_item(struct saver *saver, const struct version *version)
{
    struct item *item = NEW(item, .path = g_strdup(version->path));

    if (!S_ISDIR(version->attr.mode))
        item->slot = g_strdup_printf("%s/%u", saver->aside,
                                     saver->items->len + g_hash_table_size(saver->databases));
    g_ptr_array_add(saver->items, item);
    return item;
}

/* SQLite would roll such a journal back, and delete any file that the job has named in it. */
static bool has_hot_journal(const struct saver *saver, const char *path)
{
    AUTO(tree_version_clear) struct version journal = tree_find(saver->changes->image, path);
    AUTO(content_close) struct content content = CONTENT_NONE;
    char first = 0;

    if (S_ISREG(journal.attr.mode) && diff_version_open(saver->changes, &journal, &content) == 0)
        content_read(&content, &first, 1, 0);
    return first != 0;
}

static int add_database(struct saver *saver, char **files)
{
    AUTO(tree_version_clear)
    struct version main = tree_find(saver->changes->image, files[SQLITE_MAIN]);
    AUTO(tree_version_clear)
    struct version log = tree_find(saver->changes->image, files[SQLITE_WAL]);

    if (!g_hash_table_add(saver->databases, g_strdup(main.path)))
        return 0;
    struct item *item = add_item(saver, &main);
    g_autofree char *log_slot = g_strconcat(item->slot, sqlite_suffixes[SQLITE_WAL], NULL);

    item->is_database = true;
    main.attr.mode |= S_IWUSR;
    log.attr.mode |= S_IWUSR;
    TRY(copy_aside(saver, &main, item->slot));
    TRY(S_ISREG(log.attr.mode) ? copy_aside(saver, &log, log_slot) : 0);
    if (has_hot_journal(saver, files[SQLITE_JOURNAL])
            ? ux_refuse(-EBUSY, "it was left in the middle of a change")
            : database_absorb_log(item->slot)) {
        ux_warn("%s stays as it was before this run: %s", main.path, ux_error()->message);
        g_ptr_array_remove(saver->items, item);
        return 0;
    }
    return saver->place->snapshot ? merge_with_saved(saver, &main, item) : 0;
}

/*
 * The files of the database that PATH is a part of, or NULL if the job's tree has no such database.
 */
static char **database_at(const struct saver *saver, const char *path)
{
    const struct image *image = saver->changes->image;
    g_autofree char *first = sqlite_main_path(path);
    AUTO(tree_version_clear) struct version main = tree_find(image, first);

    return sqlite_is_database(image, main.node, image->base, main.origin, &main.attr)
               ? sqlite_list_files(image, first)
               : NULL;
}

static int add_version(struct saver *saver, const struct version *version)
{
    const mode_t mode = version->attr.mode;
    const bool is_companion = sqlite_is_companion_name(version->path);
    g_auto(GStrv) database =
        S_ISREG(mode) && (is_companion || sqlite_may_be_database(&version->attr))
            ? database_at(saver, version->path)
            : NULL;

    if (database)
        return add_database(saver, database);
    /* A log without its database would be taken for that of the saved one. */
    if (!S_ISDIR(mode) &&
        ((!S_ISREG(mode) && !S_ISLNK(mode)) || (is_companion && saver->place->snapshot)))
        return 0;
    const struct item *item = add_item(saver, version);

    TRY(item->slot ? copy_aside(saver, version, item->slot) : 0);
    return S_ISREG(mode) && saver->place->snapshot ? merge_with_saved(saver, version, item) : 0;
}

/*
 * Opens the directory at PATH. It and its ancestors are made if need be, replacing other entries.
 */
static int open_directory(struct saver *saver, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    int fd = ux_path_open(saver->root, relative(saver, path), O_RDONLY | O_DIRECTORY);

    if (fd != -ENOENT && fd != -ENOTDIR && fd != -ELOOP)
        return fd;
    AUTO_FD parent = TRY(open_directory(saver, above));
    const mode_t mode = GPOINTER_TO_UINT(g_hash_table_lookup(saver->modes, path));
    TRY(file_tree_remove(parent, ux_path_name(path)));
    TRY(DURABLE(mkdirat(parent, ux_path_name(path), (mode & ACCESSPERMS) | S_IRWXU)));
    TRY(durable_barrier_add(&saver->barrier, parent));
    return ux_path_open(parent, ux_path_name(path), O_RDONLY | O_DIRECTORY);
}

static int put_in_place(struct saver *saver, const struct item *item)
{
    g_autofree char *above = g_path_get_dirname(item->path);
    const char *name = ux_path_name(item->path);

    if (item->slot && !*relative(saver, item->path))
        return 0; /* the job has put a file in the place of its agent's directory */
    AUTO_FD parent = TRY(open_directory(saver, item->slot ? above : item->path));

    if (!item->slot)
        return 0;
    for (int i = SQLITE_WAL; item->is_database && i < SQLITE_FILES; i++) {
        g_autofree char *companion = g_strconcat(name, sqlite_suffixes[i], NULL);
        TRY(file_tree_remove(parent, companion));
    }
    int r = DURABLE(renameat(AT_FDCWD, item->slot, parent, name));
    if (r == -EISDIR)
        r = file_tree_remove(parent, name) ?: DURABLE(renameat(AT_FDCWD, item->slot, parent, name));
    return r ?: durable_barrier_add(&saver->barrier, parent);
}

/* Removes the saved PATH and its deleted ancestors, unless another run has put something there. */
static void remove_saved(struct saver *saver, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    AUTO(tree_version_clear) struct version after = tree_find(saver->changes->image, path);

    if (after.attr.mode || places_find(saver->places, path) != saver->place)
        return;
    AUTO_FD parent = file_open_parent(saver->root, relative(saver, path));

    if (unlinkat(parent, ux_path_name(path), 0) == 0 ||
        unlinkat(parent, ux_path_name(path), AT_REMOVEDIR) == 0)
        remove_saved(saver, above);
}

/* A run must not delete a file that another run has saved since it began. */
static bool may_remove(const struct saver *saver, const struct version *old)
{
    const struct attr now = attr_at(saver->root, relative(saver, old->path));

    return saver->place->kind != PLACE_AGENT || !S_ISREG(now.mode) ||
           attr_same_inode(&now, &old->attr);
}

static void note_growth(struct saver *saver, const struct change *change)
{
    EACH (char, path, saver->place->paths)
        if (!change->old && ux_path_below(change->new->path, path))
            g_hash_table_add(saver->grown, path);
}

static int save_changes(struct saver *saver)
{
    GPtrArray *list = saver->changes->list;

    TRY(file_tree_remove_path(saver->aside));
    TRY(DURABLE(mkdir(saver->aside, 0700)));
    EACH (const struct change, change, list)
        if (is_saved_here(saver, change->new)) {
            TRY(add_version(saver, change->new));
            note_growth(saver, change);
        }
    TRY(durable_barrier_wait(&saver->barrier));
    EACH (const struct item, item, saver->items)
        TRY(put_in_place(saver, item));
    EACH (const struct change, change, list)
        if (is_saved_here(saver, change->old) && may_remove(saver, change->old))
            remove_saved(saver, change->old->path);
    TRY(file_tree_remove_path(saver->aside));
    return durable_barrier_wait(&saver->barrier);
}

static gboolean is_change_of(const void *pointer, const void *saver)
{
    const struct change *change = pointer;
    return is_saved_here(saver, change->new) || is_saved_here(saver, change->old);
}

static int save_place(struct saver common, const struct persistent *place)
{
    struct saver *saver = &common;

    saver->place = place;
    if (!g_ptr_array_find_with_equal_func(saver->changes->list, saver, is_change_of, NULL))
        return 0;
    AUTO_FD lock = TRY(places_lock(place->folder));

    TRY(SYS(g_mkdir_with_parents(place->root, 0700)));
    AUTO_FD root = TRY(SYS(open(place->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
    g_autofree char *aside = ux_path_join(place->folder, ASIDE);
    g_autoptr(GPtrArray) items = ux_list_of(item_free);
    g_autoptr(GHashTable) databases = ux_table_new(NULL);

    saver->root = root;
    saver->aside = aside;
    saver->items = items;
    saver->databases = databases;

    const int r = save_changes(saver);

    durable_barrier_clear(&saver->barrier);
    return r;
}

static bool is_due(const struct persist_request *request, const struct persistent *place)
{
    return place->kind != PLACE_LOGIN && (place->kind == PLACE_KEEP || !request->is_held);
}

static int save_places(const struct persist_request *request, GPtrArray *places, GHashTable *grown)
{
    g_autoptr(GHashTable) modes = g_hash_table_new(g_str_hash, g_str_equal);
    OWNED(ux_changes) changes = NULL;

    TRY(image_survey(request->scratch));
    TRY(diff_list(request->scratch, &changes));
    EACH (const struct version, version, changes->versions) /* the new come after the old */
        if (S_ISDIR(version->attr.mode))
            g_hash_table_insert(modes, version->path, GUINT_TO_POINTER(version->attr.mode));

    const struct saver saver = {changes, places, modes, grown};
    EACH (const struct persistent, place, places)
        if (is_due(request, place))
            TRY_AS(save_place(saver, place), "cannot save what jobs keep in %s", place->folder);
    return 0;
}

int persist_save(const struct persist_request *request)
{
    g_autoptr(GPtrArray) places = places_list(request->store, request->record);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(1, NULL, true);
    g_autoptr(GHashTable) grown = g_hash_table_new(g_str_hash, g_str_equal);

    EACH (const struct persistent, place, places)
        if (is_due(request, place))
            g_ptr_array_extend(paths, place->paths, NULL, NULL);

    g_autoptr(GPtrArray) names = rows_isolate(request->scratch, UX_STRV(paths));
    if (names->len > 0) {
        TRY(save_places(request, places, grown));
        TRY_AS(rows_unstage(request->scratch, names), "cannot write the stage");
    }
    EACH (const struct persistent, place, places) {
        if (place->snapshot && is_due(request, place))
            file_tree_remove_path(place->snapshot);
        if (place->kind == PLACE_CACHES && request->committed)
            missing_report(request, place, grown);
    }
    return 0;
}
