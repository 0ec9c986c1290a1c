/* An inode's metadata, and the ways to tell whether two readings of it are of the same file. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* The store has this exact layout on disk. Times are nanoseconds since the epoch. */
struct attr {
    uint64_t ino, size, blocks, rdev;
    int64_t atime, mtime, ctime, btime;
    uint32_t mode; /* 0: there is no such entry */
    uint32_t uid, gid, nlink;
};
_Static_assert(sizeof(struct attr) == 80 && G_BYTE_ORDER == G_LITTLE_ENDIAN, "the store format");

/* The parts of the metadata that can be set. These values are stored on disk. */
enum attr_part {
    ATTR_MODE = 1 << 0,
    ATTR_OWNER = 1 << 1,
    ATTR_ATIME = 1 << 2,
    ATTR_MTIME = 1 << 3,
    ATTR_XATTRS = 1 << 4,
    ATTR_ALL = (1 << 5) - 1,
};

/*
 * The mount and device of an inode. A rename works only between equal places. The values change at
 * each boot.
 */
struct place {
    uint64_t mount, device;
};

/*
 * Reads the metadata of NAME in DIRECTORY, or of the descriptor itself if NAME is "". It follows no
 * link and asks no file server, so it is safe on the mount point of a view. PLACE may be NULL.
 */
int attr_read(int directory, const char *name, struct attr *ret, struct place *place);

/* As attr_read(), but a missing entry is no error: its mode is 0. */
int attr_find(int directory, const char *name, struct attr *ret);

/*
 * Reads the metadata of the open regular file FD, after waiting for any truncation in progress. A
 * truncation changes the size before the times, so meanwhile the file would look as if it had long
 * been that short.
 */
int attr_read_settled(int fd, struct attr *ret);

/* Sets PARTS of the metadata of FD, which may be an O_PATH descriptor. Does not sync. */
int attr_apply(int fd, const struct attr *wanted, unsigned parts, GBytes *xattrs);

enum {
    TICK = 10000000 /* how many nanoseconds a file's timestamp may lag behind the clock */
};

int64_t attr_now(void);

/* Waits until the kernel gives files timestamps later than TIME. */
void attr_await(int64_t time);

/* Converts to nanoseconds, clamped to the years 1678 to 2261. */
int64_t attr_time(struct timespec time);
struct timespec attr_timespec(int64_t time);

static inline bool place_equal(struct place a, struct place b)
{
    return a.mount == b.mount && a.device == b.device;
}

static inline bool attr_same_type(const struct attr *a, const struct attr *b)
{
    return (a->mode & S_IFMT) == (b->mode & S_IFMT);
}

static inline bool attr_same_inode(const struct attr *a, const struct attr *b)
{
    return a->ino == b->ino && a->btime == b->btime && attr_same_type(a, b);
}

static inline bool attr_same_access(const struct attr *a, const struct attr *b)
{
    return a->mode == b->mode && a->uid == b->uid && a->gid == b->gid;
}

/*
 * Whether A and B are the same inode with the same mode, owner, size and mtime. This ignores the
 * ctime, which a rename changes, and a directory's size and mtime, which its entries change.
 */
static inline bool attr_same_identity(const struct attr *a, const struct attr *b)
{
    return attr_same_inode(a, b) && attr_same_access(a, b) &&
           (S_ISDIR(a->mode) || (a->size == b->size && a->mtime == b->mtime));
}

/* Also compares the ctime, which detects even a write that restored the mtime. */
static inline bool attr_same_version(const struct attr *a, const struct attr *b)
{
    return attr_same_identity(a, b) && a->ctime == b->ctime;
}

/* The device of the absolute PATH or, if PATH is missing, of its nearest existing ancestor. */
dev_t attr_device_near(const char *path);
