/* Keeping a POSIX ACL and a mode in step, as acl(5) describes. The kernel enforces them. */
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>

#include "sys/xattrs.h"
#include "ux/scope.h"

/* A copy of an ACL, with the entries that stand for the three parts of the mode. */
struct acl {
    void *bytes;
    uint32_t size;
    struct posix_acl_xattr_entry *part[3]; /* other, group or mask, owner */
    bool extended;
};

static void acl_clear(struct acl *acl)
{
    g_free(acl->bytes);
}

static bool acl_read(GBytes *xattrs, const char *name, struct acl *acl)
{
    const size_t header = sizeof(struct posix_acl_xattr_header);
    struct xattr found;

    if (!xattrs_find(xattrs, name, &found) || found.size <= header)
        return false;
    acl->bytes = g_memdup2(found.value, found.size);
    acl->size = found.size;

    struct posix_acl_xattr_entry *entries = (void *)((char *)acl->bytes + header);
    for (size_t i = 0; i < (found.size - header) / sizeof *entries; i++) {
        unsigned tag = entries[i].e_tag;
        if (tag == ACL_OTHER)
            acl->part[0] = &entries[i];
        else if (tag == ACL_GROUP_OBJ || tag == ACL_MASK) /* a mask comes later, and wins */
            acl->part[1] = &entries[i];
        else if (tag == ACL_USER_OBJ)
            acl->part[2] = &entries[i];
        acl->extended |= (tag & (ACL_USER | ACL_GROUP | ACL_MASK)) != 0;
    }
    return acl->part[0] && acl->part[1] && acl->part[2];
}

static uint32_t mode_from(const struct acl *acl, uint32_t mode)
{
    mode &= ~ACCESSPERMS;
    for (int i = 0; i < 3; i++)
        mode |= (acl->part[i]->e_perm & 7U) << 3 * i;
    return mode;
}

/* An ACL that says no more than the mode is removed. */
static void write_access(GBytes **xattrs, struct acl *acl, uint32_t mode)
{
    for (int i = 0; i < 3; i++)
        acl->part[i]->e_perm = mode >> 3 * i & 7;
    xattrs_set(xattrs, XATTR_ACL_ACCESS, acl->extended ? acl->bytes : NULL, acl->size);
}

void acl_inherit(GBytes *parent, mode_t umask, uint32_t *mode, GBytes **xattrs)
{
    AUTO(acl_clear) struct acl acl = {0};

    if (!acl_read(parent, XATTR_ACL_DEFAULT, &acl)) {
        *mode &= ~umask;
        return;
    }
    if (S_ISDIR(*mode))
        xattrs_set(xattrs, XATTR_ACL_DEFAULT, acl.bytes, acl.size);
    *mode &= mode_from(&acl, *mode);
    write_access(xattrs, &acl, *mode);
}

void acl_follow_mode(GBytes **xattrs, uint32_t mode)
{
    AUTO(acl_clear) struct acl acl = {0};

    if (acl_read(*xattrs, XATTR_ACL_ACCESS, &acl))
        write_access(xattrs, &acl, mode);
}

void acl_set_mode(GBytes **xattrs, uint32_t *mode)
{
    AUTO(acl_clear) struct acl acl = {0};

    if (acl_read(*xattrs, XATTR_ACL_ACCESS, &acl)) {
        *mode = mode_from(&acl, *mode);
        write_access(xattrs, &acl, *mode);
    }
}
