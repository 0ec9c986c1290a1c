#include "sys/openers.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sysmacros.h>

#include "sys/attr.h"
#include "sys/files.h"
#include "ux/error.h"
#include "ux/path.h"

enum use {
    USE_READ,
    USE_WRITE,
    USE_MAP,
    USE_LOCK, /* only asked for: any descriptor may have a lock */
};

/* A descriptor that some process has, or a shared mapping through which it may write. */
struct open_file {
    enum use use;
    pid_t pid;
    uint64_t device;
    char *name; /* the descriptor's number, or the path of the mapped file */
};

struct openers {
    /* Maps an inode number to a GPtrArray of struct open_file. NULL until /proc has been read. */
    GHashTable *by_inode;
};

struct openers *openers_new(void)
{
    return g_new0(struct openers, 1);
}

void openers_free(struct openers *openers)
{
    g_clear_pointer(&openers->by_inode, g_hash_table_unref);
    g_free(openers);
}

/*
 * The kernel refuses a read lease on a file that is open for writing. If the lease is granted and
 * then broken, the kernel sends a signal, so choose SIGURG, which is ignored by default.
 */
int openers_test_writer(int fd)
{
    TRY(SYS(fcntl(fd, F_SETSIG, SIGURG)));
    const int r = SYS(fcntl(fd, F_SETLEASE, F_RDLCK));

    if (r == 0)
        fcntl(fd, F_SETLEASE, F_UNLCK);
    return r == -EAGAIN ? true : r;
}

/* /proc/locks would tell without taking a lock, but each read of it waits for all processors. */
static bool is_flocked(int fd)
{
    const int r = SYS(flock(fd, LOCK_EX | LOCK_NB));

    if (r == 0)
        flock(fd, LOCK_UN);
    return r == -EWOULDBLOCK;
}

/* Whether a range is locked. *OWNER may be another user's process; it is 0 if it is not known. */
static bool is_range_locked(int fd, pid_t *owner)
{
    struct flock range = {.l_type = F_WRLCK};
    const bool is_locked = fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;

    *owner = is_locked ? MAX(range.l_pid, 0) : 0;
    return is_locked;
}

static void open_file_free(struct open_file *open_file)
{
    g_free(open_file->name);
    g_free(open_file);
}

/* Takes ownership of the name in OPEN_FILE. */
static void note(struct openers *openers, uint64_t inode, struct open_file open_file)
{
    GPtrArray *all = g_hash_table_lookup(openers->by_inode, GSIZE_TO_POINTER(inode));

    if (!all) {
        all = ux_list_of(open_file_free);
        g_hash_table_insert(openers->by_inode, GSIZE_TO_POINTER(inode), all);
    }
    g_ptr_array_add(all, g_memdup2(&open_file, sizeof open_file));
}

/*
 * The mode of a link in /proc/PID/fd says how its file was opened. No file server is asked, since a
 * server may hang.
 */
static void read_descriptors(struct openers *openers, pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
    AUTO_FD directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GPtrArray) names = NULL;
    struct statx file;
    struct attr link;

    if (directory < 0 || file_list(directory, &names) < 0)
        return;
    EACH (const struct listed, listed, names)
        if (statx(directory, listed->name, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &file) ==
                0 &&
            S_ISREG(file.stx_mode) && attr_read(directory, listed->name, &link, NULL) == 0)
            note(openers, file.stx_ino,
                 (struct open_file){link.mode & S_IWUSR ? USE_WRITE : USE_READ, pid,
                                    makedev(file.stx_dev_major, file.stx_dev_minor),
                                    g_strdup(listed->name)});
}

/* The mode of a link in /proc/PID/map_files also says how its file was opened. */
static bool was_opened_to_write(pid_t pid, const char *start, const char *end)
{
    g_autofree char *path =
        g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
                        g_ascii_strtoull(start, NULL, 16), g_ascii_strtoull(end, NULL, 16));
    struct attr link;

    return attr_read(AT_FDCWD, path, &link, NULL) == 0 && link.mode & S_IWUSR;
}

static void read_mappings(struct openers *openers, pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", pid), *text = NULL;
    char start[17], end[17], rights[5], major[9], minor[9], inode[21];
    int name = 0;

    g_file_get_contents(path, &text, NULL, NULL);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const int fields = sscanf(line, "%16[^-]-%16s %4s %*s %8[^:]:%8s %20s %n", start, end,
                                  rights, major, minor, inode, &name);

        if (fields != 6 || !g_str_has_suffix(rights, "s") || !was_opened_to_write(pid, start, end))
            continue;
        const uint64_t device =
            makedev(g_ascii_strtoull(major, NULL, 16), g_ascii_strtoull(minor, NULL, 16));

        note(openers, g_ascii_strtoull(inode, NULL, 10),
             (struct open_file){USE_MAP, pid, device, g_strdup(line + name)});
    }
}

static void read_processes(struct openers *openers)
{
    g_autoptr(GDir) listing = g_dir_open("/proc", 0, NULL);

    openers->by_inode = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        const pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);

        if (pid <= 0)
            continue;
        read_descriptors(openers, pid);
        read_mappings(openers, pid);
    }
}

/*
 * Other filesystems, and other Btrfs subvolumes, have files with the same inode number, so the
 * device must match too. For a mapping, /proc gives the filesystem's device, which on Btrfs is not
 * the file's device. So a mapping also matches by its path.
 */
static bool is_of_file(const struct open_file *open_file, int fd, uint64_t device)
{
    if (open_file->device == device || open_file->use != USE_MAP)
        return open_file->device == device;
    g_autofree char *path = g_file_read_link(file_fd_path(fd).text, NULL);

    return g_strcmp0(path, open_file->name) == 0;
}

static bool has_use(const struct open_file *open_file, enum use use)
{
    if (use != USE_LOCK || open_file->use == USE_MAP)
        return open_file->use == use;
    g_autofree char *path = g_strdup_printf("/proc/%d/fdinfo/%s", open_file->pid, open_file->name);
    g_autofree char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) && strstr(text, "\nlock:");
}

/* A process that makes that USE of FD's file, or 0. Other processes are preferred to this one. */
static pid_t find(struct openers *openers, int fd, enum use use)
{
    struct place place;
    struct attr attr;
    pid_t found = 0;

    if (!openers->by_inode)
        read_processes(openers);
    GPtrArray *all = attr_read(fd, "", &attr, &place) < 0
                         ? NULL
                         : g_hash_table_lookup(openers->by_inode, GSIZE_TO_POINTER(attr.ino));

    for (unsigned i = 0; all && i < all->len && (!found || found == getpid()); i++) {
        const struct open_file *each = all->pdata[i];

        if (is_of_file(each, fd, place.device) && has_use(each, use))
            found = each->pid;
    }
    return found;
}

static char *describe(const char *use, pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/comm", pid), *name = NULL;

    if (!pid)
        return g_strconcat(use, " a process that this user cannot see", NULL);
    if (!g_file_get_contents(path, &name, NULL, NULL))
        return g_strdup_printf("%s process %d", use, pid);
    return g_strdup_printf("%s %s (process %d)", use, g_strchomp(name), pid);
}

char *openers_describe(struct openers *openers, int fd)
{
    const int written = openers_test_writer(fd);
    const pid_t writer = written != 0 ? find(openers, fd, USE_WRITE) : 0;
    const pid_t mapper = written > 0 ? find(openers, fd, USE_MAP) : 0;
    pid_t locker;

    if (writer && writer != getpid())
        return describe("open for writing in", writer);
    if (mapper && mapper != getpid())
        return describe("mapped by", mapper);
    if (is_range_locked(fd, &locker) || is_flocked(fd)) {
        locker = locker ?: find(openers, fd, USE_LOCK);
        if (locker != getpid()) /* a commit takes the locks of dpkg and apt */
            return describe("locked by", locker);
    }
    return written > 0 && !writer ? describe("open for writing in", 0) : NULL;
}
