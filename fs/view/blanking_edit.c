/* Changes and renames settings files, and puts their logins back before they are stored. */
#include <string.h>

#include "policy/policy.h"
#include "view/blanking.h"

/* Gives the staged NODE new contents of any size. */
static int replace_contents(struct view *view, struct node *node, GBytes *bytes)
{
    const size_t size = g_bytes_get_size(bytes);

    TRY(copy_up_content(view, node, size > STAGE_INLINE_MAX ? UINT64_MAX : 0, COPY_LOCKED));
    if (size <= STAGE_INLINE_MAX) {
        data_set_bytes(view, node, g_bytes_ref(bytes));
        return 0;
    }
    const int fd = TRY(copy_up_to_file(view, node));
    const int r =
        file_write(fd, g_bytes_get_data(bytes, NULL), size, 0) ?: data_trim_file(fd, size);

    if (r == 0)
        node->attr.size = size;
    return data_note_written(view, node, fd, size, r);
}

/*
 * The file is emptied first so that large contents go to a new data file. A checkpoint may still
 * need the present one.
 */
static int store(struct view *view, struct node *node, GBytes *bytes)
{
    if (g_bytes_get_size(bytes) <= STAGE_INLINE_MAX)
        return replace_contents(view, node, bytes);
    g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);

    TRY(replace_contents(view, node, nothing));
    const int r = replace_contents(view, node, bytes);

    if (r < 0)
        view_fail(view, r); /* the file is now incomplete, and must not be committed */
    return r;
}

static int store_restored(struct view *view, struct node *node, enum login_syntax syntax,
                          GBytes *text, GBytes *original)
{
    g_autoptr(GBytes) whole = logins_restore(syntax, text, original);

    TRY(store(view, node, whole));
    blanking_set(
        view, node,
        (struct blanking){syntax, g_bytes_ref(text), g_bytes_ref(original), .is_written = true});
    return 0;
}

int blanking_replace(struct view *view, struct node *node, GBytes *text)
{
    if (!TRY(blanking_is_due(view, node)))
        return replace_contents(view, node, text);
    const struct blanking *blanking = blanking_of(view, node);

    return store_restored(view, node, blanking->syntax, text, blanking->original);
}

struct moved_file {
    struct node *node;
    GBytes *text;             /* what the job sees in the file */
    bool leaves_logins;       /* the file has logins, which must not move with it */
    enum login_syntax syntax; /* of the file's new path */
    GBytes *original;         /* the text whose logins the file gets there, or NULL */
};

static void moved_file_clear(void *pointer)
{
    struct moved_file *file = pointer;

    g_bytes_unref(file->text);
    g_bytes_unref(file->original);
}

/*
 * Adds NODE to MOVES if it loses or gains logins. ORIGINAL may be NULL. A file with several hard
 * links fails with -EXDEV, since its other names would lose the logins or reveal them.
 */
static int plan_file(struct view *view, GArray **moves, struct node *node, enum login_syntax syntax,
                     GBytes *original)
{
    const bool is_due = TRY(blanking_is_due(view, node));
    struct moved_file file = {node, .leaves_logins = is_due, syntax};

    if (!is_due && !original)
        return 0;
    if (node->attr.nlink > 1)
        return -EXDEV;
    TRY(blanking_read(view, node, &file.text));
    file.original = original ? g_bytes_ref(original) : NULL;
    if (!*moves) {
        *moves = g_array_new(false, false, sizeof file);
        g_array_set_clear_func(*moves, moved_file_clear);
    }
    g_array_append_val(*moves, file);
    return 0;
}

/* Plans only for the files that are blanked differently at TO than at FROM. */
static int plan_directory(struct view *view, GArray **moves, struct node *directory,
                          const char *from, const char *to)
{
    const struct ux_policy *policy = view->guard.policy;
    uint64_t offset = 0;

    if (!policy_move_alters_blanking(policy, from, to))
        return 0;
    if (strlen(from) >= PATH_MAX)
        return -ENAMETOOLONG;
    TRY(origin_list(view, directory));
    for (struct entry *entry; (entry = view_entry_after(directory, offset));) {
        g_autofree char *before = ux_path_join(from, entry->name),
                        *after = ux_path_join(to, entry->name), *origin = view_entry_origin(entry);
        const enum login_syntax syntax = policy_syntax_at(policy, after);

        offset = entry->cookie;
        const int r = resolve_entry(view, directory, ux_path_name(before), &entry);

        if (r == -ENOENT)
            continue;
        TRY(r);
        if (entry->node->directory) {
            TRY(plan_directory(view, moves, entry->node, before, after));
        } else if (S_ISREG(entry->node->attr.mode) && syntax != policy_syntax_at(policy, before)) {
            g_autoptr(GBytes) original = syntax ? blanking_original_at(view, origin, syntax) : NULL;
            TRY(plan_file(view, moves, entry->node, syntax, original));
        }
    }
    return 0;
}

int blanking_plan_move(struct view *view, GArray **moves, struct entry *from, struct node *parent,
                       const char *name)
{
    struct node *node = from->node;

    if (view->guard.policy && node->directory) {
        g_autofree char *before = view_path(view, node->id, NULL),
                        *after = view_path(view, parent->id, name);
        return plan_directory(view, moves, node, before, after);
    }
    if (!view->guard.policy || !S_ISREG(node->attr.mode) || node_is_attached(node))
        return 0;
    const struct entry *to = view_entry_find(parent, name);
    const enum login_syntax syntax = to ? blanking_syntax_in(view, parent, name) : LOGIN_NONE;
    g_autoptr(GBytes) original = NULL;

    if (syntax && to->node && TRY(blanking_is_due(view, to->node))) {
        original = g_bytes_ref(blanking_of(view, to->node)->original);
    } else if (syntax && !to->node) {
        g_autofree char *origin = view_entry_origin(to);
        original = blanking_original_at(view, origin, syntax);
    }
    return plan_file(view, moves, node, syntax, original);
}

static void note_change(struct view *view, struct node *node)
{
    dirty_touch(view, node, ATTR_MTIME);
    notices_queue(view, node, NULL);
}

int blanking_begin_move(struct view *view, const GArray *moves)
{
    EACH_OF (const struct moved_file, file, moves) {
        TRY(copy_up_node(view, file->node));
        if (!file->leaves_logins)
            continue;
        TRY(store(view, file->node, file->text));
        blanking_mark_plain(view, file->node);
        note_change(view, file->node);
    }
    return 0;
}

void blanking_end_move(struct view *view, const GArray *moves)
{
    EACH_OF (const struct moved_file, file, moves) {
        if (!file->original)
            continue;
        const int r = store_restored(view, file->node, file->syntax, file->text, file->original);

        /* The rename cannot be taken back, and a commit without the login would lose it. */
        if (r < 0)
            view_fail(view, r);
        note_change(view, file->node);
    }
}
