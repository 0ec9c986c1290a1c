/* Descriptors, directories and the bytes of files. Errors are left for the caller to describe. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "ux/path.h"

/* As ux_path_open(), and never onto another mount. */
int file_open_on_mount(int directory, const char *relative, int flags);

/* Opens the directory that holds RELATIVE, as ux_path_open() does. */
int file_open_parent(int directory, const char *relative);

struct listed {
    uint64_t ino;
    unsigned char type; /* DT_*, possibly DT_UNKNOWN */
    char name[];
};

/* The entries of a directory, without `.` and `..`. DIRECTORY may be an O_PATH descriptor. */
int file_list(int directory, GPtrArray **ret);

/* Reads until SIZE bytes or the end, and returns the count. */
ssize_t file_read(int fd, void *buffer, size_t size, uint64_t offset);
int file_read_start(int fd, size_t size, GBytes **ret); /* the same, from the start */
int file_write(int fd, const void *buffer, size_t size, uint64_t offset);

/* Gives the empty file TO the first SIZE bytes of FROM, by reflink if possible. Holes stay. */
int file_copy(int from, int to, uint64_t size);

/* Its two ways. Neither sets the length of TO, and a clone is of the whole of FROM. */
bool file_clone(int from, int to);
int file_copy_data(int from, int to, uint64_t start, uint64_t end);

/* Whether the byte at OFFSET can be read without a wait for the disk; and waiting for a range. */
bool file_is_warm(int fd, uint64_t offset);
int file_warm(int fd, uint64_t size, uint64_t offset);

/* Of the filesystem that FD is on, in bytes. What is free is what this user may use. */
struct disk_space {
    uint64_t free, total;
};
int file_disk_space(int fd, struct disk_space *ret);

/* Returns once that shows all that has been written and freed. On Btrfs that takes a sync. */
void file_settle_space(int fd);

int file_read_link(int directory, const char *name, GBytes **ret);

enum {
    FILE_LINKS_MAX = 40 /* in one path, as the kernel follows */
};

/*
 * The target of the link at PATH, "" if that is no link, or NULL if it is missing. The answer is
 * remembered in KNOWN, which frees its keys and values with g_free().
 */
const char *file_link_at(GHashTable *known, const char *path);

/* XXH3-128 of some contents. All zero means unknown. */
struct fingerprint {
    uint64_t low, high;
};

struct fingerprint fingerprint_of(const void *data, size_t size);

/* A larger file is hashed without its runs of zeros, so that holes cost nothing. */
enum {
    FINGERPRINT_PLAIN_MAX = 16 << 20
};

int fingerprint_file(int fd, uint64_t size, struct fingerprint *ret);

/* The same for what READ gives of FROM. FD, unless it is negative, says where the holes are. */
typedef ssize_t stream_read(const void *from, void *buffer, size_t size, uint64_t offset);
int fingerprint_stream(stream_read *read, const void *from, int fd, uint64_t size,
                       struct fingerprint *ret);

static inline bool fingerprint_known(struct fingerprint print)
{
    return print.low || print.high;
}

static inline bool fingerprint_equal(struct fingerprint a, struct fingerprint b)
{
    return a.low == b.low && a.high == b.high;
}
