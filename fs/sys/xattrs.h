/*
 * An inode's extended attributes as one immutable value. For each attribute, in order of name, the
 * value has the name, a NUL, a 32-bit length and the bytes. The store has this layout on disk. NULL
 * is the empty set.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#define XATTR_ACL_ACCESS "system.posix_acl_access"
#define XATTR_ACL_DEFAULT "system.posix_acl_default"

/* One attribute. The pointers lead into its set. */
struct xattr {
    const char *name;
    const void *value;
    uint32_t size;
};

/* Advances XATTR, which starts out zeroed, to the next attribute. Returns false at the end. */
bool xattrs_next(GBytes *set, struct xattr *xattr);
bool xattrs_find(GBytes *set, const char *name, struct xattr *ret);

/* Replaces *SET with one in which NAME has VALUE or, if VALUE is NULL, is absent. */
void xattrs_set(GBytes **set, const char *name, const void *value, uint32_t size);

/* Reads the attributes of FD, which may be an O_PATH descriptor. */
int xattrs_read(int fd, GBytes **ret);

/* Makes SET the attributes of FD, removing any others. FD may be an O_PATH descriptor. */
int xattrs_apply(int fd, GBytes *set);

/*
 * Gives a new entry the ACLs that it inherits from the default ACL in PARENT, and limits *MODE by
 * that ACL. If PARENT has no default ACL, applies UMASK instead.
 */
void acl_inherit(GBytes *parent, mode_t umask, uint32_t *mode, GBytes **xattrs);

/* Updates the access ACL after a chmod() to MODE. */
void acl_follow_mode(GBytes **xattrs, uint32_t mode);

/* Updates *MODE after the access ACL has been set. */
void acl_set_mode(GBytes **xattrs, uint32_t *mode);
