/*
 * An inode's extended attributes as one immutable value: for each, sorted by name, the name, a NUL,
 * a 32-bit length and the bytes. Stored. NULL is the empty set.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#define XATTR_ACL_ACCESS "system.posix_acl_access"
#define XATTR_ACL_DEFAULT "system.posix_acl_default"

/* Points into its set. */
struct xattr {
    const char *name;
    const void *value;
    uint32_t size;
};

/* Moves XATTR, which starts out zeroed, to the next of SET. False at the end. */
bool xattrs_next(GBytes *set, struct xattr *xattr);
bool xattrs_find(GBytes *set, const char *name, struct xattr *ret);
bool xattrs_equal(GBytes *a, GBytes *b);

/* Replaces *SET with one in which NAME has VALUE or, if VALUE is NULL, is absent. */
void xattrs_set(GBytes **set, const char *name, const void *value, uint32_t size);

/* These take any kind of descriptor. */
int xattrs_read(int fd, GBytes **ret);
int xattrs_apply(int fd, GBytes *set);

/* acl.c */
void acl_inherit(GBytes *parent, mode_t umask, uint32_t *mode, GBytes **xattrs);
void acl_follow_mode(GBytes **xattrs, uint32_t mode);
void acl_set_mode(GBytes **xattrs, uint32_t *mode);
