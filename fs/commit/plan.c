/* A plan, and its stored form, the journal. */
#include "commit/internal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

static void workdir_free(struct workdir *workdir)
{
    fd_close(&workdir->fd);
    g_free(workdir->path);
    g_free(workdir);
}

static void step_free(struct step *step)
{
    g_free(step->path);
    g_free(step->old_path);
    g_free(step);
}

static void touch_free(struct touch *touch)
{
    g_free(touch->old_path);
    g_free(touch->new_path);
    g_bytes_unref(touch->old_xattrs);
    g_bytes_unref(touch->new_xattrs);
    g_free(touch);
}

static void link_free(struct link *link)
{
    g_free(link->displaced);
    g_free(link->survivor);
    g_free(link);
}

int plan_new(struct store *store, const char *top, uint64_t revision, struct plan **ret)
{
    TRY(store_check_workspace(store));

    int fd = TRY_AS(SYS(open(top, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)), "cannot open %s",
                    top);

    *ret = g_new(struct plan, 1);
    **ret = (struct plan){
        .store = store,
        .top = g_strdup(top),
        .top_fd = fd,
        .revision = revision,
        .workdirs = ux_list_of(workdir_free),
        .steps = ux_list_of(step_free),
        .touches = ux_list_of(touch_free),
        .links = ux_list_of(link_free),
        .git_directories = g_ptr_array_new_null_terminated(1, g_free, true),
    };
    return 0;
}

void plan_free(struct plan *plan)
{
    fd_close(&plan->top_fd);
    g_free(plan->top);
    g_free(plan->swap.name);
    g_ptr_array_unref(plan->workdirs);
    g_ptr_array_unref(plan->steps);
    g_ptr_array_unref(plan->touches);
    g_ptr_array_unref(plan->links);
    g_ptr_array_unref(plan->git_directories);
    g_free(plan);
}

struct plan_slot_name plan_slot_name(uint64_t slot)
{
    struct plan_slot_name name;

    g_snprintf(name.text, sizeof name.text, "%" PRIu64, slot);
    return name;
}

static GVariant *encode_raw(const void *data, size_t size)
{
    return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, data, size, 1);
}

static GVariant *encode_bytes(GBytes *bytes)
{
    return bytes ? g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, true)
                 : encode_raw(NULL, 0);
}

GVariant *plan_encode(const struct plan *plan)
{
    GVariantBuilder workdirs, steps, touches, links;

    g_variant_builder_init(&workdirs, G_VARIANT_TYPE("a(ayx)"));
    g_variant_builder_init(&steps, G_VARIANT_TYPE("a(ayayay)"));
    g_variant_builder_init(&touches, G_VARIANT_TYPE("a(ayayayayay)"));
    g_variant_builder_init(&links, G_VARIANT_TYPE("a(uayay)"));
    EACH (const struct workdir, workdir, plan->workdirs)
        g_variant_builder_add(&workdirs, "(^ayx)", workdir->path, workdir->mtime);
    EACH (const struct step, step, plan->steps)
        g_variant_builder_add(&steps, "(@ay^ay^ay)", encode_raw(&step->is, sizeof step->is),
                              step->path, step->old_path);
    EACH (const struct touch, touch, plan->touches)
        g_variant_builder_add(&touches, "(@ay^ay^ay@ay@ay)",
                              encode_raw(&touch->is, sizeof touch->is), touch->old_path ?: "",
                              touch->new_path ?: "", encode_bytes(touch->old_xattrs),
                              encode_bytes(touch->new_xattrs));
    EACH (const struct link, link, plan->links)
        g_variant_builder_add(&links, "(u^ay^ay)", link->workdir, link->displaced, link->survivor);
    return g_variant_new_parsed(
        "{'revision': <%t>, 'sides': <%*>, 'steps': <%*>, 'touches': <%*>, 'links': <%*>, "
        "'swap': <(%^ay, %t, %t)>, 'top': <%^ay>, 'git': <(%x, %^aay)>}",
        plan->revision, g_variant_builder_end(&workdirs), g_variant_builder_end(&steps),
        g_variant_builder_end(&touches), g_variant_builder_end(&links), plan->swap.name ?: "",
        plan->swap.subvolume, plan->swap.signature, plan->top, plan->time,
        plan->git_directories->pdata);
}

static int decode_raw(GVariant *raw, void *data, size_t size)
{
    if (g_variant_get_size(raw) != size)
        return UX_DAMAGED;
    g_variant_store(raw, data);
    return 0;
}

static GBytes *decode_bytes(GVariant *raw)
{
    return g_variant_get_size(raw) > 0 ? g_variant_get_data_as_bytes(raw) : NULL;
}

static int decode_workdir(struct plan *plan, GVariant *stored)
{
    struct workdir workdir = {.fd = -1};

    g_variant_get(stored, "(^ayx)", &workdir.path, &workdir.mtime);
    g_ptr_array_add(plan->workdirs, g_memdup2(&workdir, sizeof workdir));
    return 0;
}

static int decode_step(struct plan *plan, GVariant *stored)
{
    struct step *step = g_new0(struct step, 1);
    g_autoptr(GVariant) facts = NULL;

    g_ptr_array_add(plan->steps, step);
    g_variant_get(stored, "(@ay^ay^ay)", &facts, &step->path, &step->old_path);
    TRY(decode_raw(facts, &step->is, sizeof step->is));
    return step->is.workdir < plan->workdirs->len ? 0 : UX_DAMAGED;
}

static int decode_touch(struct plan *plan, GVariant *stored)
{
    struct touch *touch = g_new0(struct touch, 1);
    g_autoptr(GVariant) facts = NULL, old = NULL, new = NULL;
    const char *old_path, *new_path;

    g_ptr_array_add(plan->touches, touch);
    g_variant_get(stored, "(@ay^&ay^&ay@ay@ay)", &facts, &old_path, &new_path, &old, &new);
    touch->old_path = *old_path ? g_strdup(old_path) : NULL;
    touch->new_path = *new_path ? g_strdup(new_path) : NULL;
    touch->old_xattrs = decode_bytes(old);
    touch->new_xattrs = decode_bytes(new);
    return decode_raw(facts, &touch->is, sizeof touch->is);
}

static int decode_link(struct plan *plan, GVariant *stored)
{
    struct link *link = g_new0(struct link, 1);

    g_ptr_array_add(plan->links, link);
    g_variant_get(stored, "(u^ay^ay)", &link->workdir, &link->displaced, &link->survivor);
    return link->workdir < plan->workdirs->len ? 0 : UX_DAMAGED;
}

static int decode_lists(struct plan *plan, GVariant *stored)
{
    static const struct {
        const char *key, *type;
        int (*decode)(struct plan *plan, GVariant *stored);
    } lists[] = {
        {"sides", "a(ayx)", decode_workdir},
        {"steps", "a(ayayay)", decode_step},
        {"touches", "a(ayayayayay)", decode_touch},
        {"links", "a(uayay)", decode_link},
    };

    if (!g_variant_lookup(stored, "revision", "t", &plan->revision) ||
        !g_variant_lookup(stored, "swap", "(^aytt)", &plan->swap.name, &plan->swap.subvolume,
                          &plan->swap.signature) ||
        strchr(plan->swap.name, '/'))
        return UX_DAMAGED;
    if (!*plan->swap.name)
        g_clear_pointer(&plan->swap.name, g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autoptr(GVariant) list =
            g_variant_lookup_value(stored, lists[i].key, G_VARIANT_TYPE(lists[i].type));
        if (!list)
            return UX_DAMAGED;
        EACH_ELEMENT (item, list)
            TRY(lists[i].decode(plan, item));
    }
    return 0;
}

int plan_decode(struct store *store, GVariant *stored, struct plan **ret)
{
    OWNED(plan) plan = NULL;
    g_autofree const char **directories = NULL;
    const char *top = store->workspace;

    g_variant_lookup(stored, "top", "^&ay", &top);
    TRY(plan_new(store, top, 0, &plan));
    if (decode_lists(plan, stored) < 0)
        return store_fail(store, UX_DAMAGED, "the commit journal");
    g_variant_lookup(stored, "git", "(x^a&ay)", &plan->time, &directories);
    for (const char **each = directories; each && *each; each++)
        g_ptr_array_add(plan->git_directories, g_strdup(*each));
    plan->phase = PLAN_JOURNALLED;
    *ret = g_steal_pointer(&plan);
    return 0;
}

GVariant *plan_encode_workdirs(const struct plan *plan)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    struct plan part = *plan;

    part.steps = part.touches = none;
    return plan_encode(&part);
}

int plan_journal_workdirs(const struct plan *plan)
{
    /* This replaces the journal with one that has no steps. A swap's journal never has any. */
    g_assert((plan->phase == PLAN_PREPARING || plan->swap.name) && "I2: journal first");
    return catalog_put(plan->store, CATALOG_JOURNAL, "", plan_encode_workdirs(plan));
}

int plan_journal(struct plan *plan)
{
    g_assert(plan->phase == PLAN_PREPARED && "I1: prepare first");
    if (!plan->swap.name)
        TRY(catalog_put(plan->store, CATALOG_JOURNAL, "", plan_encode(plan)));
    plan->phase = PLAN_JOURNALLED;
    return 0;
}

int plan_drop_journal(const struct plan *plan)
{
    /* A rollback can be run again only for as long as the journal exists. */
    g_assert(plan->phase == PLAN_ROLLED_BACK && "I4: repeatable rollback");
    return catalog_put(plan->store, CATALOG_JOURNAL, "", NULL);
}

/* Takes OPENED, a descriptor or an error. Returns -ENOENT unless it is the inode EXPECTED. */
static int require_inode(int opened, const struct attr *expected)
{
    AUTO_FD fd = opened;
    struct attr now;

    if (fd == -ENOTDIR || fd == -ELOOP)
        return -ENOENT;
    TRY(attr_read(TRY(fd), "", &now, NULL));
    return attr_same_inode(&now, expected) ? fd_take(&fd) : -ENOENT;
}

int plan_open_parent(const struct plan *plan, const struct step *step)
{
    g_assert(plan->top_fd >= 0 && "I6: confined paths"); /* in particular, it is not AT_FDCWD */
    return require_inode(file_open_parent(plan->top_fd, step->path), &step->is.parent);
}

int plan_open_touched(const struct plan *plan, const struct touch *touch, const char *path)
{
    return require_inode(path ? ux_path_open(plan->top_fd, path, O_PATH) : -ENOENT,
                         &touch->is.before);
}
