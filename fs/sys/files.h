/* Descriptors, directories and the bytes of files. Errors are left for the caller to describe. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "ux/path.h"

/* As ux_path_open(), and never onto another mount. */
int file_open_on_mount(int directory, const char *relative, int flags);

/* Opens the parent directory of RELATIVE with O_PATH, as ux_path_open() does. */
int file_open_parent(int directory, const char *relative);

struct listed {
    uint64_t ino;
    unsigned char type; /* DT_*, possibly DT_UNKNOWN */
    char name[];
};

/* Lists a directory as struct listed, without `.` and `..`. DIRECTORY may be O_PATH. */
int file_list(int directory, GPtrArray **ret);

/* Reads until SIZE bytes or the end, and returns the count. */
ssize_t file_read(int fd, void *buffer, size_t size, uint64_t offset);

/* Reads up to SIZE bytes from the start of the file into a new GBytes. */
int file_read_start(int fd, size_t size, GBytes **ret);

/* Writes all SIZE bytes, through DURABLE(). Does not sync. */
int file_write(int fd, const void *buffer, size_t size, uint64_t offset);

/* Copies the first SIZE bytes of FROM to the empty file TO, by reflink if it can. Holes stay. */
int file_copy(int from, int to, uint64_t size);

/* Reflinks the whole of FROM to TO, and returns whether the filesystem could. */
bool file_clone(int from, int to);

/* Copies the bytes from START to END, skipping holes. Does not set the length of TO. */
int file_copy_data(int from, int to, uint64_t start, uint64_t end);

/* Whether the byte at OFFSET can be read without waiting for the disk. */
bool file_is_warm(int fd, uint64_t offset);

/* Brings a range of the file into the page cache. */
int file_warm(int fd, uint64_t size, uint64_t offset);

/* The space of the filesystem that FD is on, in bytes. Only what this user may use is free. */
struct disk_space {
    uint64_t free, total;
};
int file_disk_space(int fd, struct disk_space *ret);

/* Waits until file_disk_space() reflects all earlier writes and removals. Btrfs needs a sync. */
void file_settle_space(int fd);

int file_read_link(int directory, const char *name, GBytes **ret);

enum {
    FILE_LINKS_MAX = 40 /* the most symbolic links that the kernel follows in one path */
};

/*
 * The target of the link at PATH, "" if PATH is not a link, or NULL if PATH is missing. The table
 * KNOWN caches and owns the result, and must free its keys and values with g_free().
 */
const char *file_link_at(GHashTable *known, const char *path);

/* A fingerprint is the XXH3-128 hash of some contents (fingerprint.c). All zeros means unknown. */
struct fingerprint {
    uint64_t low, high;
};

struct fingerprint fingerprint_of(const void *data, size_t size);

/* A larger file is hashed without its runs of zeros, so that holes cost nothing. */
enum {
    FINGERPRINT_PLAIN_MAX = 16 << 20
};

/* Hashes the first SIZE bytes of FD. */
int fingerprint_file(int fd, uint64_t size, struct fingerprint *ret);

/*
 * As fingerprint_file(), for the bytes that READ gets from FROM. FD is used only to find holes, and
 * may be negative.
 */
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
