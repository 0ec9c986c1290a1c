/* A past state as a read-only view. Its files are unpacked when they are first opened. */
#include <dirent.h>
#include <fcntl.h>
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

struct mounted {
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

static int find_entry(struct mounted *mounted, const char *path, struct tree_entry **ret)
{
    const struct past *past = mounted->past;

    *ret = NULL;
    if (g_hash_table_contains(mounted->absent, path))
        return 0;
    const bool is_own = ux_path_below(path, past->workspace) || !mounted->gitdir;
    const int r = overlay_find(past->archive->packs, is_own ? mounted->top : mounted->gitdir,
                               is_own ? past->workspace : past->archive->gitdir, path, ret, NULL);

    return r < 0 ? -EIO : 0;
}

static int need_entry(struct mounted *mounted, const char *path, struct tree_entry **ret)
{
    TRY(find_entry(mounted, path, ret));
    return *ret ? 0 : -ENOENT;
}

static struct inode *find_inode(struct mounted *mounted, struct tree_entry *entry)
{
    if (!g_hash_table_contains(mounted->inodes, entry))
        g_hash_table_insert(mounted->inodes, entry,
                            NEW(inode, g_hash_table_size(mounted->inodes) + 1));
    return g_hash_table_lookup(mounted->inodes, entry);
}

static struct attr describe(struct mounted *mounted, struct tree_entry *entry)
{
    const struct inode *inode = find_inode(mounted, entry);
    struct attr attr = entry->attr;

    attr.ino = inode->number;
    attr.nlink = MAX(attr.nlink, inode->names);
    return attr;
}

static int find(struct source_tree *tree, const char *path, struct attr *ret)
{
    struct mounted *mounted = (struct mounted *)tree;
    struct tree_entry *entry;

    LOCKED(&mounted->lock);
    TRY(find_entry(mounted, path, &entry));
    *ret = entry ? describe(mounted, entry) : (struct attr){0};
    return 0;
}

static int list(struct source_tree *tree, const char *path, GPtrArray **ret)
{
    struct mounted *mounted = (struct mounted *)tree;
    struct tree_entry *directory;

    LOCKED(&mounted->lock);
    TRY(need_entry(mounted, path, &directory));
    if (!S_ISDIR(directory->attr.mode))
        return -ENOTDIR;
    if (tree_entry_load(mounted->past->archive->packs, directory) < 0)
        return -EIO;
    *ret = ux_list_new();
    EACH_CHILD (name, child, directory) {
        struct listed *listed = g_malloc(sizeof *listed + strlen(name) + 1);

        *listed = (struct listed){describe(mounted, child).ino, IFTODT(child->attr.mode)};
        memcpy(listed->name, name, strlen(name) + 1);
        g_ptr_array_add(*ret, listed);
    }
    return 0;
}

static int read_link(struct source_tree *tree, const char *path, GBytes **ret)
{
    struct mounted *mounted = (struct mounted *)tree;
    struct tree_entry *link;

    LOCKED(&mounted->lock);
    TRY(need_entry(mounted, path, &link));
    if (!S_ISLNK(link->attr.mode) || !link->text)
        return -EINVAL;
    *ret = g_bytes_new(link->text, strlen(link->text));
    return 0;
}

static int read_xattrs(struct source_tree *tree, const char *path, GBytes **ret)
{
    struct mounted *mounted = (struct mounted *)tree;
    struct tree_entry *entry;

    LOCKED(&mounted->lock);
    TRY(need_entry(mounted, path, &entry));
    *ret = entry->xattrs ? g_bytes_ref(entry->xattrs) : NULL;
    return 0;
}

/*
 * An unsaved file is copied too, since the workspace's file may be edited while this one is open.
 */
static int unpack(struct mounted *mounted, const char *path, struct tree_entry *entry)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    const struct store *store = mounted->past->store;

    TRY(archive_open_contents(mounted->past->archive, mounted->revision, path, entry, &content));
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
    struct mounted *mounted = (struct mounted *)tree;
    struct tree_entry *entry;

    LOCKED(&mounted->lock);
    TRY(need_entry(mounted, path, &entry));
    if (!S_ISREG(entry->attr.mode))
        return -ESTALE;
    if (entry != mounted->last) {
        const int fd = unpack(mounted, path, entry);

        if (fd < 0)
            return -EIO;
        fd_close(&mounted->last_fd);
        mounted->last_fd = fd;
        mounted->last = entry;
    }
    *attr = describe(mounted, entry);
    return SYS(fcntl(mounted->last_fd, F_DUPFD_CLOEXEC, 0));
}

static void free_mounted(struct source_tree *tree)
{
    struct mounted *mounted = (struct mounted *)tree;

    fd_close(&mounted->last_fd);
    g_hash_table_unref(mounted->inodes);
    g_hash_table_unref(mounted->absent);
    tree_entry_unref(mounted->gitdir);
    tree_entry_unref(mounted->top);
    past_free(mounted->past);
    fd_close(&mounted->covered);
    g_mutex_clear(&mounted->lock);
    g_free(mounted);
}

struct checker {
    struct mounted *mounted;
    struct missing_rules *rules;
    GPtrArray *missing;
};

static int check_entry(void *context, const char *path, struct tree_entry *unused,
                       struct tree_entry *entry)
{
    struct checker *checker = context;
    struct past *past = checker->mounted->past;
    OWNED(tree_entry) place = NULL;
    g_autofree char *whole = NULL;

    if (!ux_path_below(path, past->workspace))
        return OVERLAY_SKIP;
    find_inode(checker->mounted, entry)->names++;
    TRY(archive_locate(past->archive, checker->mounted->revision, path, entry, &place));
    if (!place)
        g_hash_table_add(checker->mounted->absent, g_strdup(path));
    if ((!place || entry->is_unsure) && !missing_rules_tolerate(checker->rules, path, &whole))
        g_ptr_array_add(checker->missing, g_strdup(path));
    return place ? 0 : OVERLAY_SKIP;
}

static int check_whole(struct mounted *mounted, bool skips_missing)
{
    g_autoptr(GPtrArray) missing = ux_list_new();
    struct past *past = mounted->past;
    AUTO(missing_rules_clear) struct missing_rules rules = {0};

    TRY(missing_rules_begin(past, mounted->revision, &rules));
    TRY(archive_compare(past->archive, NULL, NULL, mounted->top, check_entry,
                        &(struct checker){mounted, &rules, missing}));
    const unsigned absent = g_hash_table_size(mounted->absent);

    if (missing->len > 0 && !skips_missing)
        return ux_remedy(ux_history_refuse_missing(past->workspace, missing),
                         "--skip-missing shows r%" PRIu64 " without what is missing",
                         mounted->revision);
    if (absent > 0)
        ux_notify("r%" PRIu64 " is shown without %u path%s whose version history lacks",
                  mounted->revision, absent, absent == 1 ? "" : "s");
    return 0;
}

/* Of a git directory outside the workspace, history has only what commits changed. */
static int add_gitdir(struct mounted *mounted)
{
    struct archive *archive = mounted->past->archive;
    OWNED(tree_entry) now = NULL;
    struct tree_entry *known, *both = NULL;

    if (!archive->gitdir)
        return 0;
    TRY(scan_path(archive->live, archive->gitdir, true, &now));
    TRY(archive_find(archive, mounted->top, archive->gitdir, &known));
    TRY(contents_check(overlay_trees(archive->packs, now, known, &both), archive->gitdir));
    mounted->gitdir = tree_entry_new_top();
    tree_entry_set_child(mounted->gitdir, TREE_WORKSPACE, both);
    return 0;
}

static int fill(struct mounted *mounted, struct store *store, bool skips_missing)
{
    STORE_LOCK(store);
    TRY(past_open(store, &mounted->past));
    TRY(history_state(mounted->past, mounted->revision, &mounted->top));
    TRY(check_whole(mounted, skips_missing));
    return add_gitdir(mounted);
}

/* Takes COVERED. */
static int open_tree(struct store *store, uint64_t revision, bool skips_missing, int covered,
                     struct source_tree **ret)
{
    struct mounted *mounted =
        NEW(mounted, {find, list, read_link, read_xattrs, open_file, free_mounted},
            .revision = revision, .inodes = tree_entry_table_new(g_free),
            .absent = ux_table_new(NULL), .last_fd = -1, .covered = covered);

    g_mutex_init(&mounted->lock);
    const int r = fill(mounted, store, skips_missing);
    if (r < 0)
        free_mounted(&mounted->base);
    else
        *ret = &mounted->base;
    return r;
}

int history_open_tree(struct store *store, uint64_t revision, struct source_tree **ret)
{
    return open_tree(store, revision, true, -1, ret);
}

int ux_history_mount(struct ux_workspace *workspace, uint64_t revision,
                     const struct ux_server_options *given, bool skips_missing,
                     struct ux_server **ret)
{
    g_autofree char *name = g_strdup_printf("r%" PRIu64, revision);
    const int covered = open(given->mountpoint, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct source_tree *tree;

    if (covered >= 0)
        flock(covered, LOCK_SH | LOCK_NB);
    TRY(open_tree(workspace->store, revision, skips_missing, covered, &tree));
    return server_open_past(workspace, name, tree, given, ret);
}
