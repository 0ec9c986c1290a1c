/*
 * Step 3: turns an image into a plan, and on the way does everything that needs disk space (I1).
 * Each name gets its entry in one of four ways: it is built anew, linked to an existing file,
 * moved, or left where it is.
 */
#include <fcntl.h>

#include "commit/assembly.h"
#include "conflict/survivors.h"

/* What has been planned for a node so far. */
struct progress {
    const struct image_node *node;
    char *path;  /* its first path in the new tree */
    char *built; /* where it was built, relative to its workdir */
    unsigned workdir;
    struct touch *touch;
    bool moved, entries_change;
};

struct preparer {
    struct plan *plan;
    struct image *image;
    struct base *live;
    struct barrier barrier;
    GHashTable *progress; /* node -> struct progress */
    struct survivors *survivors;
    struct assembly assembly;
    uint64_t slots;
    unsigned names; /* planned so far */
};

/* A directory of the new tree. */
struct target {
    struct image_node *node;
    const char *path;
    const char *anchor; /* the nearest directory of the base, which decides the workdir */
    struct attr inode;
    /* Where it is built in a slot, or NULL; its new entries then need no steps. */
    const char *built;
    unsigned workdir;
};

static void progress_free(void *pointer)
{
    struct progress *progress = pointer;

    g_free(progress->path);
    g_free(progress->built);
    g_free(progress);
}

static struct progress *progress_of(struct preparer *p, const struct image_node *node)
{
    struct progress *progress = g_hash_table_lookup(p->progress, node);

    if (!progress) {
        progress = NEW(progress, .node = node);
        g_hash_table_insert(p->progress, (void *)node, progress);
    }
    return progress;
}

static char *relative(const struct preparer *p, const char *path)
{
    return g_strdup(path ? ux_path_relative(path, p->image->top) : "");
}

/* Such a file is met only once in the walk, so it needs no struct progress. */
static bool is_new_with_one_name(const struct image_node *node)
{
    return !node->names && image_is_rebuilt(node) && !node->placed->alias;
}

/*
 * Whether NODE is moved by a rename. A file whose old name is reused is linked to its new name
 * instead, so that the old name is never missing.
 */
static bool is_moved(const struct preparer *p, const struct image_node *node)
{
    bool elsewhere = false;

    if (!node || image_is_rebuilt(node))
        return false;
    for (const struct image_name *name = node->placed; name && !elsewhere; name = name->alias)
        elsewhere = !image_is_in_place(name);
    const struct image_name *old = elsewhere ? image_name_at(p->image, node->staged.origin) : NULL;
    return old && (node->names || !old->node);
}

/*
 * Makes sure that the plan has a touch for NODE's entry in the workspace, if it has such an entry.
 */
static int touch_origin(struct preparer *p, const struct image_node *node, bool entries_change)
{
    struct progress *progress = progress_of(p, node);
    const char *origin = node->staged.origin;

    progress->entries_change |= entries_change;
    if (progress->touch || !origin)
        return 0;
    struct touch *touch = progress->touch = g_new0(struct touch, 1);

    g_ptr_array_add(p->plan->touches, touch);
    touch->old_path = relative(p, origin);
    TRY_AS(base_find(p->live, origin, &touch->is.before, NULL), "cannot read %s", origin);
    if (!node->placed && node != p->image->root)
        return 0;
    touch->is.parts = node->staged.changed & ATTR_ALL;
    /* A chown clears a file's capabilities, so undoing one needs them too. */
    if (touch->is.parts & (ATTR_XATTRS | ATTR_OWNER))
        TRY(content_xattrs(NULL, p->live, origin, &touch->old_xattrs));
    if (touch->is.parts & ATTR_XATTRS)
        TRY(content_xattrs(node, p->live, origin, &touch->new_xattrs));
    return 0;
}

static struct step *add_step(struct preparer *p, struct step_facts facts, const char *path,
                             const char *old_path)
{
    struct step *step = NEW(step, facts, relative(p, path), relative(p, old_path));

    g_ptr_array_add(p->plan->steps, step);
    return step;
}

/*
 * Whoever wrote the entry at ORIGIN may not have synced it, and an undo will have no other copy
 * (I1). IS_WHOLE says that it is a directory whose entries are not synced one by one. For a swap,
 * taking the snapshot has synced everything.
 */
static int sync_displaced(struct preparer *p, const char *origin, const struct attr *attr,
                          bool is_whole, unsigned workdir)
{
    if (p->plan->swap.name)
        return 0;
    const bool opens =
        !p->barrier.many && (S_ISREG(attr->mode) || (S_ISDIR(attr->mode) && !is_whole));
    AUTO_FD fd = opens ? ux_path_open(p->plan->top_fd, ux_path_relative(origin, p->image->top),
                                      O_RDONLY | O_NONBLOCK | O_NOCTTY)
                       : -1;

    return TRY_AS(fd < 0
                      ? durable_barrier_add_filesystem(&p->barrier, workdir_open(p->plan, workdir))
                      : durable_barrier_add(&p->barrier, fd),
                  "cannot sync %s", origin);
}

/* Plans for the base's entry at NAME, and all below it, to be displaced to BELOW in WORKDIR. */
static int note_displaced(struct preparer *p, const struct image_name *name, unsigned workdir,
                          const char *below)
{
    const struct attr *attr = &name->replaced.attr;
    g_autofree char *origin = image_name_origin(name);
    const struct image_node *old = g_hash_table_lookup(p->image->origins, origin);

    if (is_moved(p, old))
        return 0;
    if (attr->mode)
        TRY(sync_displaced(p, origin, attr, !old || !old->names || name->forced, workdir));
    struct link link = {.workdir = workdir, .survivor = survivors_find(p->survivors, origin, attr)};

    if (link.survivor) {
        link.displaced = g_strdup(below);
        g_ptr_array_add(p->plan->links, g_memdup2(&link, sizeof link));
    }
    if (!S_ISDIR(attr->mode) || !old || !old->names)
        return 0;
    if (touch_needs_rights(attr))
        TRY(touch_origin(p, old, false));
    EACH_IN_TREE (struct image_name, child, old->names) {
        g_autofree char *deeper = ux_path_join(below, child->name);
        TRY(note_displaced(p, child, workdir, deeper));
    }
    return 0;
}

/* Whether the base has an entry at NAME that no earlier step moves away. */
static bool is_occupied(const struct preparer *p, const struct image_name *name, const char *origin)
{
    return origin && name->replaced.attr.mode &&
           !is_moved(p, g_hash_table_lookup(p->image->origins, origin));
}

/*
 * Adds the step that puts NAME's entry in place. The caller has set the workdir and the slot in
 * FACTS, and for a moved entry also `after`.
 */
static int attach(struct preparer *p, const struct target *parent, const struct image_name *name,
                  const char *path, struct step_facts *facts)
{
    g_autofree char *origin = image_name_origin(name);
    bool occupied = is_occupied(p, name, origin);

    facts->kind = occupied ? STEP_EXCHANGE : STEP_ATTACH;
    facts->parent = parent->inode;
    facts->before = occupied ? name->replaced.attr : (struct attr){0};
    struct step *step = add_step(p, *facts, path, occupied ? origin : NULL);

    if (!facts->after.mode)
        assembly_add_slot(&p->assembly, name->node, step, path);
    if (occupied)
        TRY(note_displaced(p, name, facts->workdir, plan_slot_name(facts->slot).text));
    return touch_origin(p, parent->node, true);
}

static int detach(struct preparer *p, const struct image_name *name, const struct attr *before,
                  struct step **ret)
{
    g_autofree char *origin = image_name_origin(name);
    struct step_facts facts = {
        .kind = STEP_DETACH,
        .workdir = TRY(workdir_for(p->plan, p->live, name->parent->staged.origin)),
        .slot = p->slots++,
        .parent = name->parent->staged.base,
        .before = *before,
    };

    *ret = add_step(p, facts, origin, origin);
    return touch_origin(p, name->parent, true);
}

static int plan_deletion(struct preparer *p, const struct image_name *name)
{
    g_autofree char *origin = image_name_origin(name);
    struct step *step;

    if (!is_occupied(p, name, origin))
        return 0;
    TRY(detach(p, name, &name->replaced.attr, &step));
    return note_displaced(p, name, step->is.workdir, plan_slot_name(step->is.slot).text);
}

static int plan_move(struct preparer *p, const struct target *parent, const struct image_name *name,
                     const char *path)
{
    const struct image_node *node = name->node;
    struct step *first;

    TRY(detach(p, image_name_at(p->image, node->staged.origin), &node->staged.base, &first));
    struct step_facts second = {
        .workdir = first->is.workdir, .slot = first->is.slot, .after = first->is.before};
    TRY(attach(p, parent, name, path, &second));
    first->is.after = second.before;
    progress_of(p, node)->moved = true;
    return node->names ? touch_origin(p, node, false) : 0;
}

static int plan_directory(struct preparer *p, const struct target *directory);

static int make_directory(int parent, const char *name, struct attr *inode)
{
    TRY(DURABLE(mkdirat(parent, name, 0700)));
    return attr_read(parent, name, inode, NULL);
}

/* The directory is not open while its entries are built, so a deep tree needs few descriptors. */
static int build_directory(struct preparer *p, struct target directory)
{
    const int workdir = workdir_open(p->plan, directory.workdir);
    struct image_node *node = directory.node;
    unsigned steps = p->plan->steps->len;

    TRY_AS(make_directory(workdir, directory.built, &directory.inode), "cannot prepare %s",
           directory.path);
    node->built = directory.inode;
    TRY(plan_directory(p, &directory));
    if (touch_needs_rights(&node->attr) || p->plan->steps->len > steps) {
        struct touch *touch = progress_of(p, node)->touch = g_new0(struct touch, 1);
        touch->is =
            (struct touch_facts){.before = directory.inode, .parts = ATTR_MODE | ATTR_MTIME};
        g_ptr_array_add(p->plan->touches, touch);
    }
    assembly_add_directory(&p->assembly, node, workdir, directory.built, directory.path);
    return 0;
}

static int build_leaf(struct preparer *p, struct image_node *node, unsigned workdir,
                      const char *built, const char *path)
{
    int to = TRY(workdir_open(p->plan, workdir));

    if (is_new_with_one_name(node))
        return assembly_add_leaf(&p->assembly, node, to, built, path);
    struct progress *progress = progress_of(p, node);

    if (progress->built)
        return DURABLE(
            linkat(workdir_open(p->plan, progress->workdir), progress->built, to, built, 0));
    if (!image_is_rebuilt(node)) {
        const char *origin = ux_path_relative(node->staged.origin, p->image->top);
        AUTO_FD from = TRY(file_open_parent(p->plan->top_fd, origin));
        TRY(DURABLE(linkat(from, ux_path_name(origin), to, built, 0)));
        return durable_barrier_add_filesystem(&p->barrier, to);
    }
    TRY(assembly_add_leaf(&p->assembly, node, to, built, path));
    progress->built = g_strdup(built);
    progress->workdir = workdir;
    return 0;
}

/* Describes R, unless it is about a damaged or missing version, which is described already. */
static int describe_error(int r, const char *path)
{
    return r < 0 && r != UX_DAMAGED && r != -ENODATA ? ux_fail(r, "cannot prepare %s", path) : r;
}

static int plan_new_entry(struct preparer *p, const struct target *parent,
                          const struct image_name *name, const char *path)
{
    struct step_facts facts = {
        .workdir = parent->built ? parent->workdir
                                 : (unsigned)TRY(workdir_for(p->plan, p->live, parent->anchor)),
        .slot = parent->built ? 0 : p->slots++,
    };
    g_autofree char *built = parent->built ? ux_path_join(parent->built, name->name)
                                           : g_strdup(plan_slot_name(facts.slot).text);
    const struct target target = {name->node, path, parent->anchor, .built = built,
                                  .workdir = facts.workdir};

    if (name->node->names)
        TRY(build_directory(p, target));
    else
        TRY(describe_error(build_leaf(p, name->node, facts.workdir, built, path), path));
    return parent->built ? 0 : attach(p, parent, name, path, &facts);
}

static int plan_origin_directory(struct preparer *p, struct image_node *node, const char *path)
{
    return plan_directory(p, &(struct target){node, path, node->staged.origin, node->staged.base});
}

static int plan_name(struct preparer *p, const struct target *parent, const struct image_name *name)
{
    g_autofree char *path = ux_path_join(parent->path, name->name);
    struct image_node *node = name->node;

    TRY(signals_check());
    TRY(assembly_check(&p->assembly));
    ux_progress("committing: %u of %u names prepared", ++p->names, p->image->names->len);
    if (!node)
        return plan_deletion(p, name);
    if (is_new_with_one_name(node))
        return plan_new_entry(p, parent, name, path);
    struct progress *progress = progress_of(p, node);

    if (!progress->path)
        progress->path = relative(p, path);
    if (image_is_rebuilt(node))
        return plan_new_entry(p, parent, name, path);
    if (image_is_changed(node))
        TRY(touch_origin(p, node, false));
    if (!image_is_in_place(name))
        TRY(!progress->moved && is_moved(p, node) ? plan_move(p, parent, name, path)
                                                  : plan_new_entry(p, parent, name, path));
    return node->names ? plan_origin_directory(p, node, path) : 0;
}

static int plan_directory(struct preparer *p, const struct target *directory)
{
    EACH_IN_TREE (struct image_name, name, directory->node->names)
        TRY(plan_name(p, directory, name));
    return 0;
}

static void finish_touch(const struct progress *progress)
{
    const struct image_node *node = progress->node;
    struct touch_facts *facts = &progress->touch->is;

    facts->after = node->attr;
    progress->touch->new_path = g_strdup(progress->path);
    /* If others have changed the directory too, its mtime is left to the renames. */
    if (progress->entries_change && facts->before.mtime == node->staged.base.mtime)
        facts->parts |= ATTR_MTIME;
    if (!(facts->parts & ATTR_MODE))
        facts->after.mode = facts->before.mode;
    if (touch_needs_rights(&facts->before))
        facts->parts |= ATTR_MODE;
}

/* Detach deepest first, then attach shallowest first, so each path is valid when its turn comes. */
static int compare_steps(const void *first, const void *second, void *plan)
{
    const struct step *a = *(struct step *const *)first, *b = *(struct step *const *)second;
    int deeper = (int)touch_path_depth(a->path) - (int)touch_path_depth(b->path);

    return (git_step_rank(plan, a) - git_step_rank(plan, b))
               ?: a->is.kind == STEP_DETACH ? -deeper
                                            : deeper;
}

/* Recovery must find each hidden workdir where the journal says, so no step may move one. */
static int check_workdirs_stay(const struct plan *plan)
{
    EACH (const struct workdir, workdir, plan->workdirs) {
        EACH (const struct step, step, plan->steps) {
            if (*workdir->path && *step->old_path && ux_path_below(workdir->path, step->old_path))
                return ux_remedy(ux_refuse(-EXDEV,
                                           "%s holds a mount or subvolume, and cannot move "
                                           "in the commit that changes that too",
                                           step->old_path),
                                 "move it back in the transaction, and rename it in the next one");
        }
    }
    return 0;
}

static int plan_all(struct preparer *p)
{
    struct image_node *root = p->image->root;

    progress_of(p, root)->path = g_strdup(".");
    if (image_is_changed(root))
        TRY(touch_origin(p, root, false));
    TRY(plan_origin_directory(p, root, p->image->top));
    TRY(assembly_finish(&p->assembly));

    EACH_VALUE (const struct progress, progress, p->progress)
        if (progress->touch)
            finish_touch(progress);
    g_ptr_array_sort_with_data(p->plan->steps, compare_steps, p->plan);
    TRY(check_workdirs_stay(p->plan));
    EACH (const struct workdir, workdir, p->plan->workdirs)
        TRY_AS(workdir_sync(workdir, &p->barrier), "cannot sync the new files");
    return TRY_AS(durable_barrier_wait(&p->barrier), "cannot sync the new files");
}

int prepare_plan(struct plan *plan, struct image *image, struct base *live)
{
    g_autoptr(GHashTable) progress = g_hash_table_new_full(NULL, NULL, NULL, progress_free);
    OWNED(survivors) survivors = survivors_new(image, live);
    struct preparer p = {plan, image, live, {}, progress, survivors};

    p.assembly = assembly_begin(plan, image, live, &p.barrier);
    int r = image->root ? plan_all(&p) : 0;

    assembly_clear(&p.assembly);
    durable_barrier_clear(&p.barrier);
    return r;
}
