/* A past state as a read-only view. Its files are unpacked when they are first opened. */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/mman.h>

#include "history/internal.h"
#include "revision/scan.h"
#include "server/past.h"
#include "workspace/workspace.h"

/*
 * Entries from different times may have the same inode number, so the view gives out new numbers.
 */
struct inode {
    uint64_t number;
    uint32_t names;
};

struct shown {
    struct source_tree base;
    GMutex lock;
    struct past *past;
    uint64_t revision;
    struct tree_entry *top;

    /* A tree that has the external git directory in the workspace's place, or NULL. */
    struct tree_entry *gitdir;

    GHashTable *inodes; /* a struct inode for each entry, by inode */
    GHashTable *absent; /* the set of paths whose version history lacks */

    /*
     * The last file that was unpacked. A view opens a file once to warm it, and again to read it.
     */
    const struct tree_entry *last;
    int last_fd;

    /* The directory under the mount. `uxfs unmount` waits for the shared lock on it. */
    int covered;
};

static int find_entry(struct shown *shown, const char *path, struct tree_entry **ret)
{
    const struct past *past = shown->past;

    *ret = NULL;
    if (g_hash_table_contains(shown->absent, path))
        return 0;
    const bool is_own = ux_path_below(path, past->store->workspace) || !shown->gitdir;
    const int r =
        overlay_find(past->archive->packs, is_own ? shown->top : shown->gitdir,
                     is_own ? past->store->workspace : past->archive->gitdir, path, ret, NULL);

    return r < 0 ? -EIO : 0;
}

static int need_entry(struct shown *shown, const char *path, struct tree_entry **ret)
{
    TRY(find_entry(shown, path, ret));
    return *ret ? 0 : -ENOENT;
}

static struct inode *find_inode(struct shown *shown, struct tree_entry *entry)
{
    if (!g_hash_table_contains(shown->inodes, entry))
        g_hash_table_insert(
            shown->inodes, entry,
            g_memdup2(&(struct inode){g_hash_table_size(shown->inodes) + 1}, sizeof(struct inode)));
    return g_hash_table_lookup(shown->inodes, entry);
}

static struct attr describe(struct shown *shown, struct tree_entry *entry)
{
    const struct inode *inode = find_inode(shown, entry);
    struct attr attr = entry->attr;

    attr.ino = inode->number;
    attr.nlink = MAX(attr.nlink, inode->names);
    return attr;
}

static int find(struct source_tree *tree, const char *path, struct attr *ret)
{
    struct shown *shown = (struct shown *)tree;
    struct tree_entry *entry;

    LOCKED(&shown->lock);
    TRY(find_entry(shown, path, &entry));
    *ret = entry ? describe(shown, entry) : (struct attr){0};
    return 0;
}

static int list(struct source_tree *tree, const char *path, GPtrArray **ret)
{
    struct shown *shown = (struct shown *)tree;
    struct tree_entry *directory;

    LOCKED(&shown->lock);
    TRY(need_entry(shown, path, &directory));
    if (!S_ISDIR(directory->attr.mode))
        return -ENOTDIR;
    if (tree_entry_load(shown->past->archive->packs, directory) < 0)
        return -EIO;
    *ret = g_ptr_array_new_with_free_func(g_free);
    EACH_CHILD (name, child, directory) {
        struct listed *listed = g_malloc(sizeof *listed + strlen(name) + 1);

        *listed = (struct listed){describe(shown, child).ino, IFTODT(child->attr.mode)};
        memcpy(listed->name, name, strlen(name) + 1);
        g_ptr_array_add(*ret, listed);
    }
    return 0;
}

static int read_link(struct source_tree *tree, const char *path, GBytes **ret)
{
    struct shown *shown = (struct shown *)tree;
    struct tree_entry *link;

    LOCKED(&shown->lock);
    TRY(need_entry(shown, path, &link));
    if (!S_ISLNK(link->attr.mode) || !link->text)
        return -EINVAL;
    *ret = g_bytes_new(link->text, strlen(link->text));
    return 0;
}

static int read_xattrs(struct source_tree *tree, const char *path, GBytes **ret)
{
    struct shown *shown = (struct shown *)tree;
    struct tree_entry *entry;

    LOCKED(&shown->lock);
    TRY(need_entry(shown, path, &entry));
    *ret = entry->xattrs ? g_bytes_ref(entry->xattrs) : NULL;
    return 0;
}

/*
 * An unsaved file is copied too, since the workspace's file may be edited while this one is open.
 */
static int unpack(struct shown *shown, const char *path, struct tree_entry *entry)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    const struct store *store = shown->past->store;

    TRY(archive_open_contents(shown->past->archive, shown->revision, path, entry, &content));
    AUTO_FD fd = TRY(entry->attr.size <= CONTENTS_WHOLE_MAX
                         ? SYS(memfd_create("uxfs", MFD_CLOEXEC))
                         : SYS(openat(store->fd, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)));
    struct attr before = {0}, after = {0};

    attr_read(content.fd, "", &before, NULL);
    TRY(content_copy(&content, fd));
    attr_read(content.fd, "", &after, NULL);
    return before.mtime == after.mtime ? fd_take(&fd) : -ESTALE;
}

static int open_file(struct source_tree *tree, const char *path, struct attr *attr)
{
    struct shown *shown = (struct shown *)tree;
    struct tree_entry *entry;

    LOCKED(&shown->lock);
    TRY(need_entry(shown, path, &entry));
    if (!S_ISREG(entry->attr.mode))
        return -ESTALE;
    if (entry != shown->last) {
        const int fd = unpack(shown, path, entry);

        if (fd < 0)
            return -EIO;
        fd_close(&shown->last_fd);
        shown->last_fd = fd;
        shown->last = entry;
    }
    *attr = describe(shown, entry);
    return SYS(fcntl(shown->last_fd, F_DUPFD_CLOEXEC, 0));
}

static void free_shown(struct source_tree *tree)
{
    struct shown *shown = (struct shown *)tree;

    fd_close(&shown->last_fd);
    g_hash_table_unref(shown->inodes);
    g_hash_table_unref(shown->absent);
    tree_entry_unref(shown->gitdir);
    tree_entry_unref(shown->top);
    past_free(shown->past);
    fd_close(&shown->covered);
    g_mutex_clear(&shown->lock);
    g_free(shown);
}

struct checker {
    struct shown *shown;
    struct spares spares;
    GPtrArray *missing;
};

static int check_entry(void *context, const char *path, struct tree_entry *unused,
                       struct tree_entry *entry)
{
    struct checker *checker = context;
    struct past *past = checker->shown->past;
    OWNED(tree_entry) place = NULL;
    g_autofree char *whole = NULL;

    if (!ux_path_below(path, past->store->workspace))
        return OVERLAY_SKIP;
    find_inode(checker->shown, entry)->names++;
    TRY(archive_locate(past->archive, checker->shown->revision, path, entry, &place));
    if (!place)
        g_hash_table_add(checker->shown->absent, g_strdup(path));
    if ((!place || entry->is_unsure) && !spares_cover(&checker->spares, path, &whole))
        g_ptr_array_add(checker->missing, g_strdup(path));
    return place ? 0 : OVERLAY_SKIP;
}

static int check_whole(struct shown *shown, bool skips_missing)
{
    g_autoptr(GPtrArray) missing = g_ptr_array_new_with_free_func(g_free);
    struct past *past = shown->past;
    struct checker checker = {shown, .missing = missing};
    const int r =
        spares_begin(past, shown->revision, &checker.spares)
            ?: overlay_compare(&(struct overlay_walk){past->archive->packs, past->store->workspace,
                                                      check_entry, &checker},
                               NULL, NULL, shown->top);
    const unsigned absent = g_hash_table_size(shown->absent);

    spares_clear(&checker.spares);
    TRY(r);
    if (missing->len > 0 && !skips_missing)
        return ux_remedy(ux_history_refuse_missing(past->store->workspace, missing),
                         "--skip-missing shows r%" PRIu64 " without what is missing",
                         shown->revision);
    if (absent > 0)
        ux_notify("r%" PRIu64 " is shown without %u path%s whose version history lacks",
                  shown->revision, absent, absent == 1 ? "" : "s");
    return 0;
}

/* Of a git directory outside the workspace, history has only what commits changed. */
static int add_gitdir(struct shown *shown)
{
    struct archive *archive = shown->past->archive;
    OWNED(tree_entry) now = NULL;
    struct tree_entry *known, *both = NULL;

    if (!archive->gitdir)
        return 0;
    TRY(scan_path(archive->live, archive->gitdir, true, &now));
    const int r = overlay_find(archive->packs, shown->top, archive->store->workspace,
                               archive->gitdir, &known, NULL)
                      ?: overlay_trees(archive->packs, now, known, &both);

    if (r < 0)
        return contents_fail(r, archive->gitdir);
    shown->gitdir = tree_entry_new_top();
    tree_entry_set_child(shown->gitdir, TREE_WORKSPACE, both);
    return 0;
}

static int fill(struct shown *shown, struct store *store, bool skips_missing)
{
    STORE_LOCK(store);
    TRY(past_open(store, &shown->past));
    TRY(past_state(shown->past, shown->revision, &shown->top));
    TRY(check_whole(shown, skips_missing));
    return add_gitdir(shown);
}

int ux_history_mount(struct ux_workspace *workspace, uint64_t revision,
                     const struct ux_server_options *given, bool skips_missing,
                     struct ux_server **ret)
{
    g_autofree char *name = g_strdup_printf("r%" PRIu64, revision);
    struct shown *shown = g_new(struct shown, 1);

    *shown = (struct shown){{find, list, read_link, read_xattrs, open_file, free_shown},
                            .revision = revision,
                            .inodes = tree_entry_table_new(g_free),
                            .absent = tree_names_new(),
                            .last_fd = -1,
                            .covered = open(given->mountpoint, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (shown->covered >= 0)
        flock(shown->covered, LOCK_SH | LOCK_NB);
    g_mutex_init(&shown->lock);

    const int r = fill(shown, workspace->store, skips_missing);
    if (r == 0)
        return server_open_past(workspace, name, &shown->base, given, ret);
    free_shown(&shown->base);
    return r;
}
