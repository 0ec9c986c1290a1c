#include "sys/attr.h"

#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "sys/durable.h"
#include "sys/files.h"
#include "sys/xattrs.h"

static const int64_t SECOND = 1000000000;

int64_t attr_time(struct timespec time)
{
    const int64_t most = INT64_MAX / SECOND - 1;
    return CLAMP(time.tv_sec, -most, most) * SECOND + time.tv_nsec;
}

struct timespec attr_timespec(int64_t time)
{
    int64_t rest = (time % SECOND + SECOND) % SECOND;
    return (struct timespec){(time - rest) / SECOND, rest};
}

int64_t attr_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return attr_time(now);
}

void attr_await(int64_t time)
{
    enum {
        PAUSE_MICROSECONDS = 200,
        PAUSES = 10000 /* in case the clock is set back */
    };
    struct timespec now;

    for (int i = 0;
         i < PAUSES && clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0 && attr_time(now) <= time;
         i++)
        g_usleep(PAUSE_MICROSECONDS);
}

static int64_t from_statx(struct statx_timestamp time)
{
    return attr_time((struct timespec){time.tv_sec, time.tv_nsec});
}

int attr_read(int directory, const char *name, struct attr *ret, struct place *place)
{
    const int flags = AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC;
    struct statx found;

    TRY(SYS(statx(directory, name, flags, STATX_BASIC_STATS | STATX_BTIME | STATX_MNT_ID, &found)));
    *ret = (struct attr){
        .ino = found.stx_ino,
        .size = found.stx_size,
        .blocks = found.stx_blocks,
        .rdev = makedev(found.stx_rdev_major, found.stx_rdev_minor),
        .atime = from_statx(found.stx_atime),
        .mtime = from_statx(found.stx_mtime),
        .ctime = from_statx(found.stx_ctime),
        .btime = found.stx_mask & STATX_BTIME ? from_statx(found.stx_btime) : 0,
        .mode = found.stx_mode,
        .uid = found.stx_uid,
        .gid = found.stx_gid,
        .nlink = found.stx_nlink,
    };
    if (place)
        *place =
            (struct place){found.stx_mnt_id, makedev(found.stx_dev_major, found.stx_dev_minor)};
    return 0;
}

/* Seeking a hole waits for the inode's lock on ext4, Btrfs and tmpfs, and reading does on XFS. */
int attr_read_settled(int fd, struct attr *ret)
{
    lseek(fd, 0, SEEK_HOLE);
    (void)!pread(fd, &(char){0}, 1, 0);
    return attr_read(fd, "", ret, NULL);
}

int attr_find(int directory, const char *name, struct attr *ret)
{
    int r = attr_read(directory, name, ret, NULL);

    if (r != -ENOENT)
        return r;
    *ret = (struct attr){0};
    return 0;
}

static int apply_owner(int fd, const struct attr *now, const struct attr *wanted)
{
    int r = DURABLE(fchownat(fd, "", wanted->uid, wanted->gid, AT_EMPTY_PATH));

    /*
     * A user's file can belong to a group that the user is not in, but the user cannot give a copy
     * that group.
     */
    return r == -EPERM && now->uid == wanted->uid ? 0 : r;
}

static int apply_times(int fd, const struct attr *wanted, unsigned parts)
{
    const struct timespec omit = {.tv_nsec = UTIME_OMIT};
    const struct timespec times[] = {
        parts & ATTR_ATIME ? attr_timespec(wanted->atime) : omit,
        parts & ATTR_MTIME ? attr_timespec(wanted->mtime) : omit,
    };

    return DURABLE(utimensat(fd, "", times, AT_EMPTY_PATH));
}

int attr_apply(int fd, const struct attr *wanted, unsigned parts, GBytes *xattrs)
{
    struct attr now;

    TRY(attr_read(fd, "", &now, NULL));
    mode_t mode = (parts & ATTR_MODE ? wanted->mode : now.mode) & ALLPERMS;
    bool set_owner = parts & ATTR_OWNER && (now.uid != wanted->uid || now.gid != wanted->gid);
    bool set_mode = mode != (now.mode & ALLPERMS) || set_owner || parts & ATTR_XATTRS;

    /* In this order: chown clears capabilities and setuid, and an ACL rewrites the mode. */
    if (set_owner)
        TRY(apply_owner(fd, &now, wanted));
    if (parts & ATTR_XATTRS) {
        if (~now.mode & (S_IRUSR | S_IWUSR))
            TRY(DURABLE(chmod(file_fd_path(fd).text, (now.mode & ALLPERMS) | S_IRUSR | S_IWUSR)));
        TRY(xattrs_apply(fd, xattrs));
    }
    if (set_mode && !S_ISLNK(now.mode))
        TRY(DURABLE(chmod(file_fd_path(fd).text, mode)));
    return parts & (ATTR_ATIME | ATTR_MTIME) ? apply_times(fd, wanted, parts) : 0;
}

dev_t attr_device_near(const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    struct stat status;

    return stat(path, &status) == 0 ? status.st_dev : path[1] ? attr_device_near(above) : 0;
}
