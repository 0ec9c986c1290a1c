/*
 * Reading the bytes and the xattrs of a file, whether they are in a stage, in a base or in history.
 * Errors are described, unless a function says otherwise.
 */
#pragma once

#include "source/base.h"
#include "stage/stage.h"

struct image;
struct image_node;

/* Contents that are put together as they are read, such as those in history's packs. */
struct content_reader {
    int (*read)(struct content_reader *reader, void *buffer, size_t size, uint64_t offset);
    int (*copy)(struct content_reader *reader, int to);
    void (*free)(struct content_reader *reader);
};

/*
 * The bytes of a regular file, or the target of a link: in memory, in a file, or behind a reader.
 */
struct content {
    GBytes *bytes;
    int fd;
    uint64_t size;
    struct content_reader *reader;
};

#define CONTENT_NONE ((struct content){.fd = -1})

/*
 * Opens NODE's own contents if it has any, and otherwise those of ORIGIN in BASE. NODE may be NULL.
 * *RET must start as CONTENT_NONE.
 */
int content_open(const struct image *image, const struct image_node *node, struct base *base,
                 const char *origin, struct content *ret);
void content_close(struct content *content);

/* Returns the number of bytes that were read. Of its errors, only UX_DAMAGED is described. */
ssize_t content_read(const struct content *content, void *buffer, size_t size, uint64_t offset);

/* Copies the contents to the empty file TO. Of its errors, only UX_DAMAGED is described. */
int content_copy(const struct content *content, int to);

/* Reads all of the contents into `bytes`. The caller checks first that `size` is reasonable. */
int content_load(struct content *content);

/* Gives the xattrs of the file that content_open() would open. *RET is NULL if it has none. */
int content_xattrs(const struct image_node *node, struct base *base, const char *origin,
                   GBytes **ret);

/* Gives the fingerprint of the plain bytes. */
int content_fingerprint(const struct content *content, struct fingerprint *ret);

/*
 * The fingerprint that a baseline at PATH would have of CONTENT. It differs from the plain one for
 * git's index, of which only the entries count. It is unknown after any error.
 */
struct fingerprint content_fingerprint_at(struct content *content, const char *path);

/* The same, for the file that content_open() opens with the first four arguments. */
struct fingerprint content_fingerprint_of(const struct image *image, const struct image_node *node,
                                          struct base *base, const char *origin, const char *path);

/*
 * The fingerprint of the contents that the transaction has SEEN at PATH. If SEEN has none, and a
 * snapshot still has those contents, it is computed from the snapshot.
 */
struct fingerprint image_seen_fingerprint(const struct image *image, const char *path,
                                          const struct baseline *seen);
