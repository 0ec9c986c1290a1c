#include "commit/assembly.h"

#include <fcntl.h>

#include "commit/builders.h"
#include "sys/tree.h"

/* Below this many leaves no threads are used, so a small commit's writes have a fixed order. */
enum {
    LEAVES_WITHOUT_THREADS = 256
};

/* A directory that has no metadata yet, or a slot that is not signed yet. */
struct unfinished {
    const struct image_node *node;
    int workdir;
    char *built, *path;
    struct step *step; /* NULL for a directory */
};

static void unfinished_free(struct unfinished *unfinished)
{
    g_free(unfinished->built);
    g_free(unfinished->path);
    g_free(unfinished);
}

struct assembly assembly_begin(struct plan *plan, const struct image *image, struct base *live,
                               struct barrier *barrier)
{
    struct assembly assembly = {plan, image, live, barrier};

    assembly.directories = ux_list_of(unfinished_free);
    assembly.slots = ux_list_of(unfinished_free);
    return assembly;
}

void assembly_clear(struct assembly *assembly)
{
    g_clear_pointer(&assembly->builders, builders_free);
    g_ptr_array_unref(assembly->directories);
    g_ptr_array_unref(assembly->slots);
}

/* Contents are read, and verified, on this thread: history's packs are not thread-safe. */
int assembly_add_leaf(struct assembly *assembly, struct image_node *node, int workdir,
                      const char *built, const char *path)
{
    AUTO(build_material_clear) struct material material = MATERIAL_NONE;

    TRY(build_material_read(assembly->image, node, assembly->live, &material));
    if (++assembly->leaves > LEAVES_WITHOUT_THREADS && material.content.bytes &&
        !node->placed->alias) {
        assembly->builders = assembly->builders ?: builders_new();
        builders_add(assembly->builders, &material, workdir, built, path);
        return 0;
    }
    AUTO_FD fd = TRY(build_entry(&material, workdir, built));

    return S_ISREG(node->attr.mode) ? durable_barrier_add(assembly->barrier, fd)
                                    : durable_barrier_add_filesystem(assembly->barrier, workdir);
}

void assembly_add_directory(struct assembly *assembly, const struct image_node *node, int workdir,
                            const char *built, const char *path)
{
    g_ptr_array_add(assembly->directories,
                    NEW(unfinished, node, workdir, g_strdup(built), g_strdup(path)));
}

void assembly_add_slot(struct assembly *assembly, const struct image_node *node, struct step *step,
                       const char *path)
{
    g_ptr_array_add(assembly->slots,
                    NEW(unfinished, node, workdir_open(assembly->plan, step->is.workdir),
                        g_strdup(plan_slot_name(step->is.slot).text), g_strdup(path), step));
}

int assembly_check(struct assembly *assembly)
{
    return assembly->builders ? builders_check(assembly->builders) : 0;
}

static int finish_directory(struct assembly *assembly, const struct unfinished *directory)
{
    AUTO_FD fd = TRY(ux_path_open(directory->workdir, directory->built, O_RDONLY | O_DIRECTORY));
    struct attr attr = directory->node->attr;
    g_autoptr(GBytes) xattrs = NULL;

    attr.mode |= touch_needs_rights(&attr) ? S_IRWXU : 0;
    TRY(content_xattrs(directory->node, assembly->live, NULL, &xattrs));
    TRY(build_metadata(fd, &attr, xattrs));
    return durable_barrier_add(assembly->barrier, fd);
}

/*
 * Adds up the signature of NODE's tree from what was built, which saves a walk of the slot. Returns
 * false if any entry of the tree is an existing inode.
 */
static bool sign_built(const struct image_node *node, uint64_t *sum)
{
    if (!image_is_rebuilt(node))
        return false;
    *sum += file_tree_sign_entry(&node->built);
    if (node->names)
        EACH_IN_TREE (const struct image_name, name, node->names)
            if (name->node && !sign_built(name->node, sum))
                return false;
    return true;
}

static int finish_slot(const struct unfinished *slot)
{
    struct step_facts *facts = &slot->step->is;

    TRY(attr_read(slot->workdir, slot->built, &facts->after, NULL));
    if (sign_built(slot->node, &facts->signature))
        return 0;
    return file_tree_sign(slot->workdir, slot->built, false, &facts->signature);
}

int assembly_finish(struct assembly *assembly)
{
    if (assembly->builders) {
        TRY(builders_finish(assembly->builders));
        EACH (const struct workdir, workdir, assembly->plan->workdirs)
            TRY_AS(durable_barrier_add_filesystem(assembly->barrier, workdir->fd),
                   "cannot sync the new files");
    }
    EACH (const struct unfinished, directory, assembly->directories)
        TRY_AS(finish_directory(assembly, directory), "cannot prepare %s", directory->path);
    EACH (const struct unfinished, slot, assembly->slots)
        TRY_AS(finish_slot(slot), "cannot prepare %s", slot->path);
    return 0;
}
