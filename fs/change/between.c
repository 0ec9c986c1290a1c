/* The change list between two trees, neither of which need be the other's base. */
#include "change/list.h"
#include "ux/error.h"

struct side {
    struct lister *lister;
    struct image *holder;
    const struct image *image;
    bool is_new;
};

/* Each version becomes a foreign file, so that the list needs neither tree afterwards. */
static int add(void *context, const struct version *unused, const struct version *version)
{
    const struct side *side = context;
    struct image_node *node = image_add_foreign(side->holder, side->image, version);
    struct version *added =
        lister_add(side->lister, side->is_new, version->path, &version->attr, NULL);

    added->node = node;
    lister_note_child(side->lister, side->is_new, version->path);
    return 0;
}

static int add_pair(void *context, const struct version *old, const struct version *new)
{
    struct side *sides = context;
    const struct version *pair[] = {old, new};

    if (!S_ISDIR(old->attr.mode) && tree_is_untouched(old, new))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(pair); i++) {
        if (pair[i]->attr.mode)
            TRY(add(&sides[i], NULL, pair[i]));
        if (!S_ISDIR(pair[!i]->attr.mode))
            TRY(tree_walk(sides[i].image, pair[i], add, &sides[i]));
    }
    return 0;
}

int changes_between(const struct image *old, const struct image *new, struct ux_changes **ret)
{
    struct image *holder = image_new(NULL, base_workspace(new->base));
    AUTO(lister_clear) struct lister lister = lister_begin(holder);
    struct side sides[] = {{&lister, holder, old, false}, {&lister, holder, new, true}};

    holder->home = holder->top;
    lister.changes->release = (GDestroyNotify)image_free;
    lister.changes->lender = holder;
    TRY(tree_compare(old, new, base_workspace(new->base), add_pair, sides));
    for (const char *const *top = base_extras(new->base); *top; top++)
        TRY(tree_compare(old, new, *top, add_pair, sides));
    *ret = lister_end(&lister);
    return 0;
}
