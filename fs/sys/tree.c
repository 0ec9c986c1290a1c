#include "sys/tree.h"

#include <fcntl.h>

#include "sys/attr.h"
#include "sys/durable.h"
#include "sys/files.h"
#include "sys/xattrs.h"
#include "ux/path.h"
#include "ux/scope.h"

/* Gives the owner RIGHTS to NAME, whose real mode ATTR keeps. Root needs none. */
static int open_up(int directory, const char *name, const struct attr *attr, mode_t rights)
{
    if ((attr->mode & rights) == rights || geteuid() == 0 || attr->uid != geteuid())
        return 0;
    return DURABLE(fchmodat(directory, name, (attr->mode & ALLPERMS) | rights, 0));
}

static int open_listed(int directory, const char *name, GPtrArray **names)
{
    AUTO_FD fd = TRY(file_open_on_mount(directory, name, O_PATH | O_DIRECTORY));

    TRY(file_list(fd, names));
    return fd_take(&fd);
}

int tree_remove(int directory, const char *name)
{
    int r = DURABLE(unlinkat(directory, name, 0));
    struct attr attr;

    if (r != -EISDIR)
        return r == -ENOENT ? 0 : r;
    if (DURABLE(unlinkat(directory, name, AT_REMOVEDIR)) == 0)
        return 0;
    TRY(attr_read(directory, name, &attr, NULL));
    TRY(open_up(directory, name, &attr, S_IRWXU));

    g_autoptr(GPtrArray) names = NULL;
    AUTO_FD fd = TRY(open_listed(directory, name, &names));
    r = 0;
    EACH (struct listed, child, names) {
        int removed = tree_remove(fd, child->name);
        r = r < 0 ? r : removed;
    }
    return r < 0 ? r : DURABLE(unlinkat(directory, name, AT_REMOVEDIR));
}

struct copier {
    int top;           /* the directory that receives the copy */
    GHashTable *links; /* inode number -> the path of its copy, below top */
    struct place place;
    bool exact;
};

static int copy_entry(struct copier *copier, int from, const char *name, int to, const char *path);

static int copy_children(struct copier *copier, int from, const char *name, int to,
                         const char *path)
{
    g_autoptr(GPtrArray) names = NULL;
    AUTO_FD source = TRY(open_listed(from, name, &names));
    AUTO_FD target = TRY(ux_path_open(to, ux_path_name(path), O_PATH | O_DIRECTORY));

    EACH (struct listed, child, names) {
        g_autofree char *below = ux_path_join(path, child->name);
        TRY(copy_entry(copier, source, child->name, target, below));
    }
    return 0;
}

static int copy_leaf(const struct copier *copier, int from, const char *name,
                     const struct attr *attr, int to, const char *copy)
{
    if (S_ISREG(attr->mode)) {
        AUTO_FD source = TRY(file_open_on_mount(from, name, O_RDONLY | O_NONBLOCK));
        if (copier->exact && SYS(fcntl(source, F_SETLEASE, F_RDLCK)) == -EAGAIN)
            return -ETXTBSY;
        fcntl(source, F_SETLEASE, F_UNLCK);
        TRY(durable_gate());
        AUTO_FD target = TRY(ux_path_open(to, copy, O_WRONLY | O_CREAT | O_EXCL));
        return file_copy(source, target, attr->size);
    }
    if (S_ISLNK(attr->mode)) {
        g_autoptr(GBytes) target = NULL;
        TRY(file_read_link(from, name, &target));
        g_autofree char *text = g_strndup(g_bytes_get_data(target, NULL), g_bytes_get_size(target));
        return DURABLE(symlinkat(text, to, copy));
    }
    return DURABLE(mknodat(to, copy, (attr->mode & S_IFMT) | 0600, attr->rdev));
}

static int copy_entry(struct copier *copier, int from, const char *name, int to, const char *path)
{
    const char *copy = ux_path_name(path);
    g_autoptr(GBytes) xattrs = NULL;
    struct place place;
    struct attr attr;

    TRY(attr_read(from, name, &attr, &place));
    if (S_ISDIR(attr.mode)) {
        if (!place_equal(place, copier->place))
            return -EXDEV;
        if (!copier->exact)
            TRY(open_up(from, name, &attr, S_IRUSR | S_IXUSR));
        int r = DURABLE(mkdirat(to, copy, 0700));
        TRY(r == -EEXIST ? 0 : r);
        TRY(copy_children(copier, from, name, to, path));
    } else {
        const char *first = g_hash_table_lookup(copier->links, GSIZE_TO_POINTER(attr.ino));
        if (first)
            return DURABLE(linkat(copier->top, first, to, copy, 0));
        /* The mode of a file with other names is not ours to change. */
        if (attr.nlink > 1)
            g_hash_table_insert(copier->links, GSIZE_TO_POINTER(attr.ino), g_strdup(path));
        else if (!copier->exact)
            TRY(open_up(from, name, &attr, S_IRUSR));
        TRY(copy_leaf(copier, from, name, &attr, to, copy));
    }

    AUTO_FD source = TRY(file_open_on_mount(from, name, O_PATH));
    AUTO_FD target = TRY(ux_path_open(to, copy, O_PATH));
    TRY(xattrs_read(source, &xattrs));
    if (!copier->exact && geteuid() != 0 && attr.uid != geteuid()) {
        attr.uid = geteuid();
        attr.mode &= ~(S_ISUID | S_ISGID);
    }
    return attr_apply(target, &attr, ATTR_ALL, xattrs);
}

int tree_copy(int from, const char *name, int to, const char *copy, bool exact)
{
    g_autoptr(GHashTable) links = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct copier copier = {.top = to, .links = links, .exact = exact};
    struct attr attr;

    TRY(attr_read(from, name, &attr, &copier.place));
    return copy_entry(&copier, from, name, to, copy);
}

int tree_sign(int directory, const char *name, uint64_t *ret)
{
    struct attr attr;
    uint64_t sum = 0;

    TRY(attr_read(directory, name, &attr, NULL));
    if (S_ISDIR(attr.mode)) {
        g_autoptr(GPtrArray) names = NULL;
        AUTO_FD fd = open_listed(directory, name, &names);

        /* What its owner cannot enter, its owner has not written in. */
        if (fd != -EACCES && TRY(fd) >= 0) {
            EACH (struct listed, child, names) {
                uint64_t part;
                TRY(tree_sign(fd, child->name, &part));
                sum += part;
            }
        }
        attr.size = attr.mtime = 0;
    }
    const uint64_t facts[] = {attr.ino, attr.btime, attr.size, attr.mtime};
    *ret = sum + fingerprint_of(facts, sizeof facts).low;
    return 0;
}
