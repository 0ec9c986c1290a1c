/*
 * A rollback puts each file back, but leaves it a new ctime. Where the old contents are not known,
 * that would look like an outside edit to every transaction. So the catalog notes it.
 */
#include <fcntl.h>

#include "commit/plan.h"

/* The ctimes between FROM and TO were all of our making. */
struct excuse {
    int64_t from, to;
};

static bool find(struct store *store, const struct attr *file, struct excuse *ret)
{
    g_autoptr(GVariant) stored = NULL;

    return catalog_get(store, CATALOG_EXCUSE, catalog_number(file->ino).text, &stored) == 0 &&
           stored && g_variant_lookup(stored, "ctimes", "(xx)", &ret->from, &ret->to);
}

bool excuse_covers(struct store *store, const struct attr *seen, const struct attr *now)
{
    struct excuse excuse;

    return find(store, now, &excuse) && excuse.to == now->ctime && excuse.from <= seen->ctime &&
           seen->ctime <= excuse.to;
}

static void add(struct plan *plan, const char *path, const struct attr *before,
                struct catalog_edit *edit)
{
    AUTO_FD fd = S_ISREG(before->mode) ? ux_path_open(plan->workspace, path, O_PATH) : -1;
    struct excuse earlier;
    struct attr now;

    if (fd < 0 || attr_read(fd, "", &now, NULL) < 0 || !attr_same_identity(&now, before) ||
        now.ctime == before->ctime)
        return;
    bool continues = find(plan->store, &now, &earlier) && earlier.to == before->ctime;
    catalog_set(edit, CATALOG_EXCUSE, catalog_number(now.ino).text,
                g_variant_new_parsed("{'ctimes': <(%x, %x)>}",
                                     continues ? earlier.from : before->ctime, now.ctime));
}

void excuse_add(struct plan *plan, struct catalog_edit *edit)
{
    EACH (const struct step, step, plan->steps)
        add(plan, step->old_path, &step->is.before, edit);
}
