#include "sys/tree.h"

#include <fcntl.h>
#include <stdio.h>

#include "sys/attr.h"
#include "sys/durable.h"
#include "sys/files.h"
#include "sys/openers.h"
#include "sys/xattrs.h"
#include "ux/path.h"
#include "ux/scope.h"

/*
 * However deep a walk goes, it has only one descriptor open: *AT, the directory that it is in. It
 * climbs back by `..`, and checks that it has reached the directory that it came from. If it has
 * not, *AT is closed.
 */
struct descent {
    struct attr above;
    GPtrArray *names;
};

static void descent_clear(struct descent *descent)
{
    g_clear_pointer(&descent->names, g_ptr_array_unref);
}

static int start_walk(int directory)
{
    return SYS(fcntl(directory, F_DUPFD_CLOEXEC, 0));
}

static int descend(int *at, const char *name, struct descent *descent)
{
    AUTO_FD below = TRY(file_open_on_mount(*at, name, O_PATH | O_DIRECTORY));

    TRY(attr_read(*at, "", &descent->above, NULL));
    TRY(file_list(below, &descent->names));
    fd_close(at);
    *at = fd_take(&below);
    return 0;
}

static int ascend(int *at, const struct descent *descent)
{
    AUTO_FD below = fd_take(at);
    AUTO_FD above = TRY(SYS(openat(below, "..", O_PATH | O_CLOEXEC)));
    struct attr now;

    TRY(attr_read(above, "", &now, NULL));
    if (!attr_same_inode(&now, &descent->above))
        return -ESTALE;
    *at = fd_take(&above);
    return 0;
}

/* Gives the owner RIGHTS to NAME, unless the caller is root. ATTR still has the original mode. */
static int grant_to_owner(int directory, const char *name, const struct attr *attr, mode_t rights)
{
    if ((attr->mode & rights) == rights || geteuid() == 0 || attr->uid != geteuid())
        return 0;
    return DURABLE(fchmodat(directory, name, (attr->mode & ALLPERMS) | rights, 0));
}

/* Removes all that it can, and returns the first error. */
static int remove_entry(int *at, const char *name)
{
    AUTO(descent_clear) struct descent descent = {0};
    int r = DURABLE(unlinkat(*at, name, 0));
    struct attr attr;

    if (r != -EISDIR)
        return r == -ENOENT ? 0 : r;
    if (DURABLE(unlinkat(*at, name, AT_REMOVEDIR)) == 0)
        return 0;
    TRY(attr_read(*at, name, &attr, NULL));
    TRY(grant_to_owner(*at, name, &attr, S_IRWXU));
    r = TRY(descend(at, name, &descent));
    EACH (struct listed, child, descent.names) {
        int removed = remove_entry(at, child->name);
        r = r < 0 ? r : removed;
    }
    TRY(ascend(at, &descent));
    return r < 0 ? r : DURABLE(unlinkat(*at, name, AT_REMOVEDIR));
}

int file_tree_remove(int directory, const char *name)
{
    AUTO_FD at = TRY(start_walk(directory));
    return remove_entry(&at, name);
}

int file_tree_remove_path(const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    AUTO_FD at = SYS(open(above, O_PATH | O_DIRECTORY | O_CLOEXEC));

    return at == -ENOENT ? 0 : at < 0 ? at : remove_entry(&at, ux_path_name(path));
}

struct copier {
    int *from, *to;    /* the current directories of the two walks */
    int top;           /* the directory that receives the copy */
    GHashTable *links; /* inode number -> the path of its copy, below top */
    struct place place;
    bool exact;
    struct barrier *barrier;
};

static int copy_entry(struct copier *copier, const char *name, const char *path);

static int copy_directory(struct copier *copier, const char *name, const char *path)
{
    AUTO(descent_clear) struct descent source = {0}, target = {0};

    TRY(durable_ensure_directory(*copier->to, ux_path_name(path)));
    TRY(descend(copier->from, name, &source));
    TRY(descend(copier->to, ux_path_name(path), &target));
    EACH (struct listed, child, source.names) {
        g_autofree char *below = ux_path_join(path, child->name);
        TRY(copy_entry(copier, child->name, below));
    }
    TRY(ascend(copier->from, &source));
    return ascend(copier->to, &target);
}

static int copy_leaf(const struct copier *copier, const char *name, const struct attr *attr,
                     const char *copy)
{
    if (S_ISREG(attr->mode)) {
        AUTO_FD source = TRY(file_open_on_mount(*copier->from, name, O_RDONLY | O_NONBLOCK));

        if (copier->exact && openers_test_writer(source) > 0)
            return -ETXTBSY;
        TRY(durable_gate());
        AUTO_FD target = TRY(ux_path_open(*copier->to, copy, O_WRONLY | O_CREAT | O_EXCL));
        return file_copy(source, target, attr->size);
    }
    if (S_ISLNK(attr->mode)) {
        g_autoptr(GBytes) target = NULL;
        TRY(file_read_link(*copier->from, name, &target));
        g_autofree char *text = g_strndup(g_bytes_get_data(target, NULL), g_bytes_get_size(target));
        return DURABLE(symlinkat(text, *copier->to, copy));
    }
    return DURABLE(mknodat(*copier->to, copy, (attr->mode & S_IFMT) | 0600, attr->rdev));
}

static int copy_metadata(struct copier *copier, const char *name, struct attr attr,
                         const char *copy)
{
    AUTO_FD source = TRY(file_open_on_mount(*copier->from, name, O_PATH));
    bool opens = S_ISREG(attr.mode) || S_ISDIR(attr.mode);
    AUTO_FD target = TRY(ux_path_open(*copier->to, copy, opens ? O_RDONLY : O_PATH));
    g_autoptr(GBytes) xattrs = NULL;

    TRY(opens ? durable_barrier_add(copier->barrier, target)
              : durable_barrier_add_filesystem(copier->barrier, copier->top));

    TRY(xattrs_read(source, &xattrs));
    if (!copier->exact && geteuid() != 0 && attr.uid != geteuid()) {
        attr.uid = geteuid();
        attr.mode &= ~(S_ISUID | S_ISGID);
    }
    return attr_apply(target, &attr, ATTR_ALL, xattrs);
}

static int copy_entry(struct copier *copier, const char *name, const char *path)
{
    struct place place;
    struct attr attr;

    TRY(attr_read(*copier->from, name, &attr, &place));
    bool directory = S_ISDIR(attr.mode), linked = !directory && attr.nlink > 1;
    const char *first =
        linked ? g_hash_table_lookup(copier->links, GSIZE_TO_POINTER(attr.ino)) : NULL;

    if (directory && !place_equal(place, copier->place))
        return -EXDEV;
    if (first) {
        TRY(DURABLE(linkat(copier->top, first, *copier->to, ux_path_name(path), 0)));
        return durable_barrier_add_filesystem(copier->barrier, copier->top);
    }
    /* A file with other names may be visible outside this tree, so its mode must not change. */
    if (linked)
        g_hash_table_insert(copier->links, GSIZE_TO_POINTER(attr.ino), g_strdup(path));
    else if (!copier->exact)
        TRY(grant_to_owner(*copier->from, name, &attr, directory ? S_IRUSR | S_IXUSR : S_IRUSR));
    TRY(directory ? copy_directory(copier, name, path)
                  : copy_leaf(copier, name, &attr, ux_path_name(path)));
    return copy_metadata(copier, name, attr, ux_path_name(path));
}

int file_tree_copy(int from, const char *name, int to, const char *copy, bool exact)
{
    g_autoptr(GHashTable) links = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    AUTO_FD source = TRY(start_walk(from));
    AUTO_FD target = TRY(start_walk(to));
    AUTO(durable_barrier_clear) struct barrier barrier = {0};
    struct copier copier = {&source, &target, to, links, .exact = exact, .barrier = &barrier};
    struct attr attr;

    TRY(attr_read(from, name, &attr, &copier.place));
    TRY(copy_entry(&copier, name, copy));
    return durable_barrier_wait(&barrier);
}

int file_tree_move(int from, const char *name, int to, const char *moved)
{
    int r = DURABLE(renameat2(from, name, to, moved, RENAME_NOREPLACE));

    if (r != -EXDEV)
        return r < 0 ? r : DURABLE(syncfs(to));
    TRY(file_tree_remove(to, "part"));
    TRY(file_tree_copy(from, name, to, "part", false));
    TRY(DURABLE(renameat2(to, "part", to, moved, RENAME_NOREPLACE)));
    TRY(DURABLE(fsync(to)));
    AUTO_FD above = TRY(SYS(openat(to, "..", O_RDONLY | O_CLOEXEC))); /* TO may be new too */
    TRY(DURABLE(fsync(above)));
    return file_tree_remove(from, name);
}

/* The ctime of the top is left out, since renaming the tree changes it. */
static uint64_t sign_entry(const struct attr *attr, bool strict, bool is_top)
{
    bool counts = strict || !S_ISDIR(attr->mode);
    const uint64_t facts[] = {attr->ino,
                              attr->btime,
                              counts ? attr->size : 0,
                              counts ? attr->mtime : 0,
                              strict && !is_top ? attr->ctime : 0,
                              strict ? attr->mode : 0};

    return fingerprint_of(facts, sizeof facts).low;
}

uint64_t file_tree_sign_entry(const struct attr *attr)
{
    return sign_entry(attr, false, false);
}

/* ABOVE is the place of the parent, or NULL for the top of the tree. */
static int sign(int *at, const char *name, bool strict, const struct place *above, uint64_t *sum)
{
    AUTO(descent_clear) struct descent descent = {0};
    struct place place;
    struct attr attr;

    TRY(attr_read(*at, name, &attr, &place));
    if (strict && above && !place_equal(place, *above))
        return -EXDEV;
    *sum += sign_entry(&attr, strict, !above);
    if (!S_ISDIR(attr.mode))
        return 0;
    int r = descend(at, name, &descent);

    /* The user cannot have written in a directory that the user cannot enter. */
    if (r < 0)
        return r == -EACCES ? 0 : r;
    EACH (struct listed, child, descent.names)
        TRY(sign(at, child->name, strict, &place, sum));
    return ascend(at, &descent);
}

int file_tree_sign(int directory, const char *name, bool strict, uint64_t *ret)
{
    AUTO_FD at = TRY(start_walk(directory));
    uint64_t sum = 0;

    TRY(sign(&at, name, strict, NULL, &sum));
    *ret = sum;
    return 0;
}
