/*
 * Finds the entries that a commit must not displace. If a process has a file open for writing or
 * has locked it, it would go on using a file that no one can see, so no option replaces that file.
 * A file that only moves, or gets new metadata, retains its inode and is no problem. A mount or a
 * subvolume is never displaced either.
 */
#include <fcntl.h>
#include <string.h>

#include "conflict/judge.h"
#include "conflict/survivors.h"

/* A file that cannot be read can still be looked for in /proc. */
int busy_open(int directory, const char *relative)
{
    const int fd = ux_path_open(directory, relative, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    return fd == -EACCES ? ux_path_open(directory, relative, O_PATH) : fd;
}

/* As in `uxrun --swap -- make >build.log`: it is this very command that writes there. */
static bool is_own_output(int fd)
{
    struct stat file, stream;

    for (int each = STDOUT_FILENO; each <= STDERR_FILENO; each++)
        if (fstat(fd, &file) == 0 && fstat(each, &stream) == 0 && file.st_ino == stream.st_ino &&
            file.st_dev == stream.st_dev)
            return true;
    return false;
}

char *busy_describe_file(struct openers *openers, int fd, bool is_swap)
{
    return fd < 0 || (is_swap && is_own_output(fd)) ? NULL : openers_describe(openers, fd);
}

/* This opens the file in the workspace itself, because for a swap the live base is a snapshot. */
char *busy_describe(struct judge *judge, const char *path)
{
    AUTO_FD fd = busy_open(judge->validation->top, ux_path_relative(path, judge->image->top));

    return busy_describe_file(judge->openers, fd, judge->options->swap);
}

/*
 * If the transaction only rewrote the file with the same bytes, as a formatter does, drops that
 * change and returns true.
 */
static bool drop_same_bytes(struct judge *judge, struct image_name *name, const char *path)
{
    g_autofree char *origin = image_name_origin(name);
    struct attr now;

    if (g_strcmp0(origin, path) != 0 || judge_stat(judge, path, &now) < 0 ||
        conflict_resolve_same_change(judge, name, path, &now) != THEIRS)
        return false;
    judge_yield(judge, name, true);
    judge->again = true;
    return true;
}

/* NAME displaces PATH or a directory above it. It is NULL if only a swap displaces PATH. */
static void judge_file(struct judge *judge, struct image_name *name, const char *path)
{
    if (g_hash_table_contains(judge->databases, path))
        return; /* it is a conflict already */
    g_autofree char *opener = busy_describe(judge, path), *reason = NULL;

    if (!opener) {
        g_ptr_array_add(judge->validation->not_in_use, g_strdup(path));
    } else if (!name) {
        reason = g_strconcat(opener, ", which --swap would leave in the old tree", NULL);
        judge_report(judge, path, reason, CONFLICT_IN_USE);
    } else if (!judge_drop_times(judge, name) && !drop_same_bytes(judge, name, path)) {
        reason = g_strconcat(opener, BUSY_REMEDY, NULL);
        if (conflict_resolve(judge, path, reason, CONFLICT_ONLY_THEIRS | CONFLICT_IN_USE) == THEIRS)
            judge_give_up(judge, name);
    }
}

/*
 * The store cannot take in a mount or a subvolume. History therefore never had one, and an undo or
 * a restore leaves it alone.
 */
static void judge_boundary(struct judge *judge, struct image_name *name, const char *path)
{
    const enum winner asked =
        validation_is_reversal(judge->validation) ? THEIRS : judge_ask_options(judge, path);
    const unsigned flags = CONFLICT_DIRECTORY | CONFLICT_ONLY_THEIRS | CONFLICT_NOT_DERIVED;
    const char *reason = "a mount or a subvolume, which a commit cannot replace or delete: only "
                         "--theirs settles this";

    if (conflict_resolve_as(judge, asked, path, reason, flags) == THEIRS)
        judge_give_up(judge, name);
}

/* Judges all that the workspace has at and below PATH, but for what the image moves elsewhere. */
static int judge_displaced(struct judge *judge, const struct survivors *survivors,
                           struct image_name *name, const char *path)
{
    g_autoptr(GPtrArray) names = NULL;
    struct source *source;
    struct attr attr;
    int r = base_find(judge->live, path, &attr, &source);

    if (r < 0 || !attr.mode || source->attached ||
        (name && survivors_is_placed(survivors, path, &attr)))
        return r == -EACCES ? 0 : TRY_AS(r, "cannot read %s", path);
    if (name && S_ISDIR(attr.mode) && strcmp(source->path, path) == 0 &&
        !store_is_named(ux_path_name(path))) {
        judge_boundary(judge, name, path);
        return 0;
    }
    if (S_ISREG(attr.mode))
        judge_file(judge, name, path);
    r = S_ISDIR(attr.mode) ? base_list(judge->live, source, path, &names) : -EACCES;
    if (r < 0)
        return r == -EACCES ? 0 : ux_fail(r, "cannot list %s", path);
    EACH (const struct listed, listed, names) {
        g_autofree char *child = ux_path_join(path, listed->name);
        TRY(judge_displaced(judge, survivors,
                            name ? image_name_at(judge->image, child) ?: name : NULL, child));
    }
    return 0;
}

static int judge_names(struct judge *judge, const struct survivors *survivors,
                       struct image_node *directory)
{
    EACH_VALUE (struct image_name, name, directory->names) {
        g_autofree char *origin = name->replaced.attr.mode ? image_name_origin(name) : NULL;
        struct image_node *node = name->node;

        if (name->is_settled)
            continue; /* git holds its lock while it writes, and the step waits for that lock */
        if (node && node->names)
            TRY(judge_names(judge, survivors, node));
        if (!origin || survivors_is_placed(survivors, origin, &name->replaced.attr))
            continue;
        if (!S_ISREG(name->replaced.attr.mode))
            TRY(judge_displaced(judge, survivors, name, origin));
        else if (!image_is_remote(judge->image, origin))
            judge_file(judge, name, origin);
    }
    return 0;
}

int busy_judge(struct judge *judge)
{
    OWNED(survivors) survivors = survivors_new(judge->image, judge->live);

    g_ptr_array_set_size(judge->validation->not_in_use, 0);
    TRY(judge_names(judge, survivors, judge->image->root));
    if (!judge->options->swap || judge->again || g_tree_nnodes(judge->conflicts) > 0)
        return 0;
    return judge_displaced(judge, survivors, NULL, judge->image->top);
}
