#include "sys/holders.h"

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

enum use {
    USE_OPEN,
    USE_LOCK,
    USE_MAP,
    USE_WRITE,
};

/* /proc gives a mapping or a lock the device of its filesystem, which on Btrfs is not its file's.
 */
struct sighting {
    enum use use;
    pid_t pid;
    uint64_t device; /* 0 if it is not known */
};

struct holders {
    GHashTable *by_inode; /* number -> an array of struct sighting. NULL until /proc is read */
};

struct holders *holders_new(void)
{
    return g_new0(struct holders, 1);
}

void holders_free(struct holders *holders)
{
    g_clear_pointer(&holders->by_inode, g_hash_table_unref);
    g_free(holders);
}

/* A read lease is refused then. SIGURG, should one be granted and broken, does no harm. */
int holders_test_writer(int fd)
{
    const int r = SYS(fcntl(fd, F_SETSIG, SIGURG)) ?: SYS(fcntl(fd, F_SETLEASE, F_RDLCK));

    if (r == 0)
        fcntl(fd, F_SETLEASE, F_UNLCK);
    return r == -EAGAIN ? true : r;
}

/* /proc/locks would do without taking one, but each read of it waits for all processors. */
static bool is_locked(int fd)
{
    struct flock range = {.l_type = F_WRLCK};

    if (fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK)
        return true;
    const int r = SYS(flock(fd, LOCK_EX | LOCK_NB));

    if (r == 0)
        flock(fd, LOCK_UN);
    return r == -EWOULDBLOCK;
}

static void note(struct holders *holders, uint64_t inode, struct sighting sighting)
{
    GArray *all = g_hash_table_lookup(holders->by_inode, GSIZE_TO_POINTER(inode));

    if (!all) {
        all = g_array_new(false, false, sizeof sighting);
        g_hash_table_insert(holders->by_inode, GSIZE_TO_POINTER(inode), all);
    }
    g_array_append_val(all, sighting);
}

/* A link's own mode says how its file is open. No file server is asked, since one may hang. */
static void read_descriptors(struct holders *holders, pid_t pid)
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
            note(holders, file.stx_ino,
                 (struct sighting){link.mode & S_IWUSR ? USE_WRITE : USE_OPEN, pid,
                                   makedev(file.stx_dev_major, file.stx_dev_minor)});
}

static char **read_lines(const char *path)
{
    g_autofree char *text = NULL;

    return g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", "\n", -1);
}

static void read_mappings(struct holders *holders, pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", pid);
    g_auto(GStrv) lines = read_lines(path);
    char rights[5], inode[21];

    for (char **line = lines; *line; line++)
        if (sscanf(*line, "%*s %4s %*s %*s %20s", rights, inode) == 2 &&
            g_str_has_suffix(rights, "s"))
            note(holders, g_ascii_strtoull(inode, NULL, 10), (struct sighting){USE_MAP, pid});
}

/* This names other users' processes too. A lock that belongs to a descriptor has no process. */
static void read_locks(struct holders *holders)
{
    g_auto(GStrv) lines = read_lines("/proc/locks");
    char pid[12], inode[21];

    for (char **line = lines; *line; line++)
        if (sscanf(*line, "%*s %*s %*s %*s %11[0-9] %*[0-9a-f]:%*[0-9a-f]:%20s", pid, inode) == 2)
            note(holders, g_ascii_strtoull(inode, NULL, 10),
                 (struct sighting){USE_LOCK, (pid_t)g_ascii_strtoll(pid, NULL, 10)});
}

static void read_processes(struct holders *holders)
{
    g_autoptr(GDir) listing = g_dir_open("/proc", 0, NULL);

    holders->by_inode = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        const pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);

        if (pid <= 0)
            continue;
        read_descriptors(holders, pid);
        read_mappings(holders, pid);
    }
    read_locks(holders);
}

/* The sighting that says the most, of no lesser use than LEAST. Its pid is 0 if there is none. */
static struct sighting find(struct holders *holders, int fd, enum use least)
{
    struct sighting best = {least};
    struct place place;
    struct attr attr;

    if (!holders->by_inode)
        read_processes(holders);
    GArray *all = attr_read(fd, "", &attr, &place) < 0
                      ? NULL
                      : g_hash_table_lookup(holders->by_inode, GSIZE_TO_POINTER(attr.ino));

    for (unsigned i = 0; all && i < all->len; i++) {
        const struct sighting each = g_array_index(all, struct sighting, i);
        const bool is_better = each.use > best.use || (each.use == best.use && !best.pid) ||
                               (each.use >= least && best.pid == getpid());

        if (is_better && (!each.device || each.device == place.device) &&
            (each.pid != getpid() || !best.pid))
            best = each;
    }
    return best;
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

char *holders_describe(struct holders *holders, int fd)
{
    const int written = holders_test_writer(fd);
    struct sighting holder = {0};

    if (written != 0)
        holder = find(holders, fd, written > 0 ? USE_LOCK : USE_WRITE);
    if (holder.pid == getpid())
        return NULL;
    if (written > 0 || holder.pid)
        return describe(holder.use == USE_MAP ? "mapped by" : "open for writing in", holder.pid);
    return is_locked(fd) ? describe("locked by", find(holders, fd, USE_OPEN).pid) : NULL;
}
