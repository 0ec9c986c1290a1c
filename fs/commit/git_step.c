/*
 * The rules for steps inside a git directory. A commit holds git's locks on the files that it
 * replaces, but git reads without locks, and does not wait for a recovery. So these steps come in
 * an order in which the repository is always valid, and a rollback leaves whatever git has built
 * on.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "commit/internal.h"
#include "git/format/layout.h"
#include "git/format/lock.h"
#include "sys/tree.h"

/*
 * Returns the path of STEP relative to the innermost git directory that contains it, and sets
 * *DIRECTORY to that directory. Returns NULL if there is none.
 */
static const char *locate(const struct plan *plan, const struct step *step, const char **directory)
{
    const char *found = NULL;

    EACH (const char, each, plan->git_directories) {
        const char *below = strcmp(each, ".") == 0 ? step->path : ux_path_below(step->path, each);

        if (below && (!found || strlen(below) < strlen(found))) {
            found = below;
            *directory = each;
        }
    }
    return found;
}

static enum git_part part_of(const struct plan *plan, const struct step *step)
{
    const char *directory, *relative = locate(plan, step, &directory);

    if (!relative)
        return GIT_PART_OTHER;
    return ux_path_below(relative, GIT_KEPT_REFS) && step->is.kind == STEP_ATTACH
               ? GIT_PART_OBJECTS /* such a ref protects new objects from git gc */
               : git_part_of(relative);
}

/*
 * The index comes before the refs. If git commits in between, its commit includes too much, which
 * is better than a commit that reverts the new work.
 */
int git_step_rank(const struct plan *plan, const struct step *step)
{
    const enum git_part part = part_of(plan, step);

    if (step->is.kind == STEP_DETACH)
        return part == GIT_PART_OBJECTS ? 3 : -1; /* objects go after their new pack is in */
    if (part == GIT_PART_REFS || part == GIT_PART_LOGS || part == GIT_PART_OPERATION)
        return 2;
    return part == GIT_PART_INDEX ? 1 : 0;
}

static bool has_lock(const struct plan *plan, const struct step *step)
{
    const enum git_part part = part_of(plan, step);

    return (part == GIT_PART_INDEX || part == GIT_PART_REFS || part == GIT_PART_CONFIG) &&
           strlen(ux_path_name(step->path)) + strlen(GIT_LOCK_SUFFIX) <= NAME_MAX;
}

/* Our lock file is a symbolic link to this text, so it never exists without saying whose it is. */
struct lock_target {
    char text[64];
};

static struct lock_target lock_target(const struct plan *plan)
{
    struct lock_target target;

    g_snprintf(target.text, sizeof target.text, "uxfs commit %" PRId64, plan->time);
    return target;
}

static bool is_ours(const struct plan *plan, int parent, const char *lock)
{
    struct lock_target found = {0};

    return readlinkat(parent, lock, found.text, sizeof found.text - 1) > 0 &&
           strcmp(found.text, lock_target(plan).text) == 0;
}

/*
 * The lock is taken only in a directory that is already in place and that no step moves, so that a
 * rollback can find it by its path.
 */
int git_step_lock(const struct plan *plan, const struct step *step)
{
    if (!has_lock(plan, step) || step->is.kind == STEP_DETACH)
        return 0;
    AUTO_FD parent = plan_open_parent(plan, step);
    const char *name = ux_path_name(step->path);
    g_autofree char *lock = g_strconcat(name, GIT_LOCK_SUFFIX, NULL);
    struct attr now;
    int r, pauses = 0;

    if (parent == -ENOENT)
        return 0;
    while ((r = DURABLE(symlinkat(lock_target(plan).text, TRY(parent), lock))) == -EEXIST)
        TRY(git_await_lock(parent, lock, &pauses));
    TRY(r);
    TRY(attr_find(parent, name, &now));
    return step->is.kind != STEP_EXCHANGE || attr_same_inode(&now, &step->is.before) ? 0 : -EEXIST;
}

int git_step_unlock(const struct plan *plan, const struct step *step)
{
    if (!has_lock(plan, step))
        return 0;
    AUTO_FD parent = plan_open_parent(plan, step);
    g_autofree char *lock = g_strconcat(ux_path_name(step->path), GIT_LOCK_SUFFIX, NULL);

    return parent == -ENOENT || !is_ours(plan, TRY(parent), lock)
               ? 0
               : DURABLE(unlinkat(parent, lock, 0));
}

/*
 * A git process that locked the old file will rename its own version over ours. One that takes the
 * lock from now on notices that the file has changed. So wait for the lock to go, and then check
 * whose file is there.
 */
int git_step_await_lock(const struct plan *plan, const struct step *step, int parent)
{
    if (!has_lock(plan, step))
        return 0;
    const char *name = ux_path_name(step->path);
    g_autofree char *lock = g_strconcat(name, GIT_LOCK_SUFFIX, NULL);
    struct attr now;

    if (is_ours(plan, parent, lock))
        return 0;
    TRY(git_await_lock(parent, lock, &(int){0}));
    TRY(attr_find(parent, name, &now));
    return (step->is.kind == STEP_DETACH ? !now.mode : attr_same_inode(&now, &step->is.after))
               ? 0
               : -EEXIST;
}

/* Whether git has written anything that could name an object, at or below RELATIVE. */
static bool git_has_written(const struct plan *plan, int top, const char *relative)
{
    const enum git_part part = git_part_of(relative);
    g_autoptr(GPtrArray) names = NULL;
    struct attr attr;

    if (part == GIT_PART_OBJECTS || ux_path_below(relative, GIT_KEPT_REFS) ||
        strcmp(relative, "modules") == 0 || attr_read(top, relative, &attr, NULL) < 0)
        return false;
    if (is_ours(plan, top, relative))
        return false;
    if (!S_ISDIR(attr.mode))
        return attr.mtime >= plan->time && (git_part_is_state(part) || part == GIT_PART_LOGS ||
                                            g_str_has_suffix(relative, GIT_LOCK_SUFFIX));
    AUTO_FD directory = ux_path_open(top, relative, O_PATH | O_DIRECTORY);

    if (directory < 0 || file_list(directory, &names) < 0)
        return false;
    EACH (const struct listed, listed, names) {
        g_autofree char *below = *relative ? ux_path_join(relative, listed->name) : NULL;

        if (git_has_written(plan, top, below ?: listed->name))
            return true;
    }
    return false;
}

bool git_step_stays(const struct plan *plan, const struct step *step, int parent, GHashTable *used)
{
    const enum git_part part = part_of(plan, step);
    const char *directory = NULL;
    uint64_t signature;
    void *is_used;

    if (part == GIT_PART_REFS || part == GIT_PART_LOGS)
        return file_tree_sign(parent, ux_path_name(step->path), false, &signature) == 0 &&
               signature != step->is.signature;
    if (part != GIT_PART_OBJECTS && part != GIT_PART_LIST)
        return false;
    if (ux_path_below(locate(plan, step, &directory), "objects/pack"))
        return true; /* git may have removed its other copies of those objects */
    if (!g_hash_table_lookup_extended(used, directory, NULL, &is_used)) {
        AUTO_FD top = ux_path_open(plan->top_fd, directory, O_PATH | O_DIRECTORY);

        is_used = GINT_TO_POINTER(top >= 0 && git_has_written(plan, top, ""));
        g_hash_table_insert(used, (void *)directory, is_used);
    }
    return is_used;
}
