#include <fcntl.h>

#include "store/rollback_ctime.h"
#include "ux/path.h"
#include "ux/scope.h"

/* Only rollbacks changed the file's ctime between FROM and TO. */
struct rollback_ctime {
    int64_t from, to;
};

static bool find(struct store *store, const struct attr *file, struct rollback_ctime *ret)
{
    g_autoptr(GVariant) stored = NULL;

    return catalog_get(store, CATALOG_ROLLBACK_CTIME, catalog_number(file->ino).text, &stored) ==
               0 &&
           stored && g_variant_lookup(stored, "ctimes", "(xx)", &ret->from, &ret->to);
}

bool rollback_ctime_covers(struct store *store, const struct attr *seen, const struct attr *now)
{
    struct rollback_ctime range;

    return find(store, now, &range) && range.to == now->ctime && range.from <= seen->ctime &&
           seen->ctime <= range.to;
}

void rollback_ctime_add(struct store *store, int top, const char *path, const struct attr *before,
                        struct catalog_edit *edit)
{
    AUTO_FD fd = S_ISREG(before->mode) ? ux_path_open(top, path, O_PATH) : -1;
    struct rollback_ctime earlier;
    struct attr now;

    if (fd < 0 || attr_read(fd, "", &now, NULL) < 0 || !attr_same_identity(&now, before) ||
        now.ctime == before->ctime)
        return;
    bool continues = find(store, &now, &earlier) && earlier.to == before->ctime;
    catalog_set(edit, CATALOG_ROLLBACK_CTIME, catalog_number(now.ino).text,
                g_variant_new_parsed("{'ctimes': <(%x, %x)>}",
                                     continues ? earlier.from : before->ctime, now.ctime));
}
