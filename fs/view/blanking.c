/*
 * A job reads settings without their logins, but the stage holds them with their logins. So a diff,
 * a merge, a commit and an undo need know nothing of this. Each change to such a file is made to
 * what the job sees, and the logins are put back into that before it is stored.
 *
 * A login is stored only under a name by which any later view blanks it too. A file that moves
 * therefore loses its logins, and gains those of the place where it arrives.
 */
#include "view/blanking.h"

#include <string.h>

#include "logins/tracked.h"
#include "policy/policy.h"
#include "view/guard.h"

/* What view->blanked has for a node under a name that is blanked. */
struct blanking {
    enum login_syntax syntax;
    GBytes *shown;       /* NULL until the file has been examined */
    GBytes *original;    /* the text whose logins an edit gets back, or NULL */
    struct attr version; /* of the base's file that was examined. Its mode is 0 for the stage's */
    bool is_written;
};

static void blanking_free(void *pointer)
{
    struct blanking *blanking = pointer;

    g_bytes_unref(blanking->shown);
    g_bytes_unref(blanking->original);
    g_free(blanking);
}

GHashTable *blanking_table_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, blanking_free);
}

static struct blanking *record_of(struct view *view, const struct node *node)
{
    return node->is_blanked ? g_hash_table_lookup(view->blanked, node) : NULL;
}

static struct blanking *add_record(struct view *view, struct node *node, struct blanking blanking)
{
    node->is_blanked = true;
    node->lacks_logins = false;
    g_hash_table_insert(view->blanked, node, g_memdup2(&blanking, sizeof blanking));
    return record_of(view, node);
}

GBytes *blanking_written(struct view *view, const struct node *node)
{
    const struct blanking *blanking = record_of(view, node);
    return blanking && blanking->is_written ? blanking->shown : NULL;
}

const void *blanking_examined(struct view *view, const struct node *node)
{
    const struct blanking *blanking = record_of(view, node);
    GBytes *text =
        blanking && blanking->version.mode ? blanking->original ?: blanking->shown : NULL;

    return text && g_bytes_get_size(text) == node->attr.size ? g_bytes_get_data(text, NULL) : NULL;
}

void blanking_forget(struct view *view, struct node *node)
{
    node->was_resized |= blanking_written(view, node) != NULL;
    if (node->is_blanked)
        g_hash_table_remove(view->blanked, node);
    node->is_blanked = node->lacks_logins = false;
}

static void mark_plain(struct view *view, struct node *node)
{
    blanking_forget(view, node);
    node->lacks_logins = true;
}

static enum login_syntax syntax_in(struct view *view, const struct node *parent, const char *name)
{
    g_autofree char *path = view_path(view, parent->id, name);
    return path ? policy_syntax_at(view->guard.policy, path) : LOGIN_NONE;
}

/* NULL if NODE can hold none of the user's logins. */
static struct blanking *find_record(struct view *view, struct node *node)
{
    if (!view->guard.policy || node->lacks_logins || node->is_blanked ||
        !S_ISREG(node->attr.mode) || node_is_attached(node))
        return record_of(view, node);
    g_autofree char *origin = node_origin(node);
    enum login_syntax syntax = LOGIN_NONE;

    for (const struct entry *entry = node->names; entry && !syntax; entry = entry->alias)
        syntax = syntax_in(view, entry->parent, entry->name);
    if (!syntax && origin)
        syntax = policy_syntax_at(view->guard.policy, origin);
    node->lacks_logins = !syntax;
    return syntax ? add_record(view, node, (struct blanking){syntax}) : NULL;
}

void blanking_hold(struct view *view, struct node *node)
{
    if (!node_follows_base(node) || node->attr.nlink == 0)
        find_record(view, node);
}

static int read_descriptor(int fd, uint64_t size, GBytes **ret)
{
    return size > BLANKING_MAX ? -EFBIG : file_read_start(fd, size, ret);
}

static int read_stored(struct view *view, struct node *node, GBytes **ret)
{
    return node_is_inline(node)
               ? content_bytes(view, node, ret)
               : read_descriptor(TRY(descriptor_as_it_is(view, node)), node->attr.size, ret);
}

/* The base's file at PATH, or NULL. */
static GBytes *read_base(struct view *view, const char *path)
{
    return path ? logins_read_base(view->base, path, BLANKING_MAX) : NULL;
}

static bool has_logins(enum login_syntax syntax, GBytes *text)
{
    g_autoptr(GBytes) blanked = logins_blank(syntax, text);
    return blanked != text;
}

/* The base's file at PATH, if that has logins which are hidden from the job. Otherwise NULL. */
static GBytes *original_at(struct view *view, const char *path, enum login_syntax syntax)
{
    g_autoptr(GBytes) text =
        path && policy_syntax_at(view->guard.policy, path) == syntax ? read_base(view, path) : NULL;

    return text && has_logins(syntax, text) && !logins_are_tracked(view->base, path, text)
               ? g_steal_pointer(&text)
               : NULL;
}

/* Whether a file that an earlier run wrote in a work tree can have got no login from the base. */
static bool is_jobs_own(struct view *view, const struct node *node, enum login_syntax syntax)
{
    const struct entry *entry = node->names;

    if (!entry || entry->alias || syntax == LOGIN_GIT || syntax == LOGIN_URLS)
        return false;
    g_autofree char *path = view_entry_origin(entry);
    g_autoptr(GBytes) text = read_base(view, path);

    return text ? logins_are_tracked(view->base, path, text) : !entry->replaced;
}

/* A live base may gain a login at any time, so its file is served only from the bytes examined. */
static int examine_base(struct view *view, struct node *node, struct blanking *blanking)
{
    const int fd = TRY(descriptor_as_it_is(view, node));
    g_autofree char *path = node_origin(node);
    g_autoptr(GBytes) text = NULL;
    struct attr now;

    TRY(attr_read(fd, "", &now, NULL));
    if (blanking->shown && attr_same_version(&now, &blanking->version))
        return 0;
    TRY(read_descriptor(fd, now.size, &text));
    g_autoptr(GBytes) shown = logins_blank(blanking->syntax, text);
    const bool hides = shown != text && !(path && logins_are_tracked(view->base, path, text));

    if (hides && path)
        guard_note_blanked(view, path, blanking->syntax);
    add_record(view, node,
               (struct blanking){blanking->syntax, g_bytes_ref(hides ? shown : text),
                                 hides ? g_bytes_ref(text) : NULL, now});
    return 0;
}

static int examine_staged(struct view *view, struct node *node, enum login_syntax syntax)
{
    const struct entry *entry = node->names;
    g_autoptr(GBytes) text = NULL, original = NULL;

    TRY(read_stored(view, node, &text));
    g_autoptr(GBytes) shown = logins_blank(syntax, text);

    if (shown != text && !is_jobs_own(view, node, syntax)) {
        original = g_bytes_ref(text);
    } else if (entry && node->attr.nlink == 1 && node->attr.size == 0 &&
               syntax_in(view, entry->parent, entry->name) == syntax) {
        /* The file was removed and is being written anew. */
        g_autofree char *path = view_entry_origin(entry);
        original = original_at(view, path, syntax);
    }
    if (original)
        add_record(view, node,
                   (struct blanking){syntax, g_steal_pointer(&shown), g_steal_pointer(&original)});
    else
        mark_plain(view, node);
    return 0;
}

/* Brings NODE's record up to date. *RET is NULL if it has none. */
static int examine(struct view *view, struct node *node, struct blanking **ret)
{
    struct blanking *blanking = find_record(view, node);

    if (blanking && node_follows_base(node))
        TRY(examine_base(view, node, blanking));
    else if (blanking && (!blanking->shown || blanking->version.mode))
        TRY(examine_staged(view, node, blanking->syntax));
    *ret = record_of(view, node);
    return 0;
}

int blanking_shown(struct view *view, struct node *node, GBytes **ret)
{
    struct blanking *blanking;

    TRY(examine(view, node, &blanking));
    *ret = blanking ? blanking->shown : NULL;
    return 0;
}

int blanking_is_due(struct view *view, struct node *node)
{
    struct blanking *blanking;

    TRY(examine(view, node, &blanking));
    return blanking && blanking->original;
}

/* Large contents go to a new data file, since a checkpoint may need the present one. */
static int store(struct view *view, struct node *node, GBytes *bytes)
{
    if (g_bytes_get_size(bytes) <= STAGE_INLINE_MAX)
        return content_replace(view, node, bytes);
    g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);

    TRY(content_replace(view, node, nothing));
    const int r = content_replace(view, node, bytes);

    if (r < 0)
        view_fail(view, r); /* the file is now incomplete, and must not be committed */
    return r;
}

static int store_restored(struct view *view, struct node *node, enum login_syntax syntax,
                          GBytes *text, GBytes *original)
{
    g_autoptr(GBytes) whole = logins_restore(syntax, text, original);

    TRY(store(view, node, whole));
    add_record(
        view, node,
        (struct blanking){syntax, g_bytes_ref(text), g_bytes_ref(original), .is_written = true});
    return 0;
}

int blanking_replace(struct view *view, struct node *node, GBytes *text)
{
    if (!TRY(blanking_is_due(view, node)))
        return content_replace(view, node, text);
    const struct blanking *blanking = record_of(view, node);

    return store_restored(view, node, blanking->syntax, text, blanking->original);
}

struct moved_file {
    struct node *node;
    GBytes *text;             /* what it shows */
    bool leaves_logins;       /* at its old place */
    enum login_syntax syntax; /* at its new place */
    GBytes *original;         /* whose logins it gets there, or NULL */
};

static void moved_file_clear(void *pointer)
{
    struct moved_file *file = pointer;

    g_bytes_unref(file->text);
    g_bytes_unref(file->original);
}

void blanking_move_clear(struct blanking_move *move)
{
    g_clear_pointer(&move->files, g_array_unref);
}

/* ORIGINAL may be NULL. Another name of the file would keep or show the logins, so that is -EXDEV.
 */
static int plan_file(struct view *view, struct blanking_move *move, struct node *node,
                     enum login_syntax syntax, GBytes *original)
{
    const bool is_due = TRY(blanking_is_due(view, node));
    struct moved_file file = {node, .leaves_logins = is_due, syntax};
    GBytes *shown;

    if (!is_due && !original)
        return 0;
    if (node->attr.nlink > 1)
        return -EXDEV;
    TRY(blanking_shown(view, node, &shown));
    if (shown)
        file.text = g_bytes_ref(shown);
    else
        TRY(read_stored(view, node, &file.text));
    file.original = original ? g_bytes_ref(original) : NULL;
    if (!move->files) {
        move->files = g_array_new(false, false, sizeof file);
        g_array_set_clear_func(move->files, moved_file_clear);
    }
    g_array_append_val(move->files, file);
    return 0;
}

/* Most files in a directory are blanked in the same way after it has moved, and stay as they are.
 */
static int plan_directory(struct view *view, struct blanking_move *move, struct node *directory,
                          const char *from, const char *to)
{
    const struct ux_policy *policy = view->guard.policy;
    uint64_t offset = 0;

    if (!policy_move_alters_blanking(policy, from, to))
        return 0;
    if (strlen(from) >= PATH_MAX)
        return -ENAMETOOLONG;
    TRY(lookup_list(view, directory));
    for (struct entry *entry; (entry = view_entry_after(directory, offset));) {
        g_autofree char *before = ux_path_join(from, entry->name),
                        *after = ux_path_join(to, entry->name), *origin = view_entry_origin(entry);
        const enum login_syntax syntax = policy_syntax_at(policy, after);

        offset = entry->cookie;
        const int r = lookup_entry(view, directory, ux_path_name(before), &entry);

        if (r == -ENOENT)
            continue;
        TRY(r);
        if (entry->node->directory) {
            TRY(plan_directory(view, move, entry->node, before, after));
        } else if (S_ISREG(entry->node->attr.mode) && syntax != policy_syntax_at(policy, before)) {
            g_autoptr(GBytes) original = syntax ? original_at(view, origin, syntax) : NULL;
            TRY(plan_file(view, move, entry->node, syntax, original));
        }
    }
    return 0;
}

int blanking_plan_move(struct view *view, struct blanking_move *move, struct entry *from,
                       struct node *parent, const char *name)
{
    struct node *node = from->node;

    if (view->guard.policy && node->directory) {
        g_autofree char *before = view_path(view, node->id, NULL),
                        *after = view_path(view, parent->id, name);
        return plan_directory(view, move, node, before, after);
    }
    if (!view->guard.policy || !S_ISREG(node->attr.mode) || node_is_attached(node))
        return 0;
    const struct entry *to = view_entry_find(parent, name);
    const enum login_syntax syntax = to ? syntax_in(view, parent, name) : LOGIN_NONE;
    g_autoptr(GBytes) original = NULL;

    if (syntax && to->node && TRY(blanking_is_due(view, to->node))) {
        original = g_bytes_ref(record_of(view, to->node)->original);
    } else if (syntax && !to->node) {
        g_autofree char *origin = view_entry_origin(to);
        original = original_at(view, origin, syntax);
    }
    return plan_file(view, move, node, syntax, original);
}

static void note_change(struct view *view, struct node *node)
{
    metadata_touch(view, node, ATTR_MTIME);
    view_watch_notice(view, node, NULL);
}

int blanking_begin_move(struct view *view, const struct blanking_move *move)
{
    for (unsigned i = 0; move->files && i < move->files->len; i++) {
        const struct moved_file *file = &g_array_index(move->files, struct moved_file, i);

        TRY(copy_up_node(view, file->node));
        if (!file->leaves_logins)
            continue;
        TRY(store(view, file->node, file->text));
        mark_plain(view, file->node);
        note_change(view, file->node);
    }
    return 0;
}

void blanking_end_move(struct view *view, const struct blanking_move *move)
{
    for (unsigned i = 0; move->files && i < move->files->len; i++) {
        const struct moved_file *file = &g_array_index(move->files, struct moved_file, i);

        if (!file->original)
            continue;
        const int r = store_restored(view, file->node, file->syntax, file->text, file->original);

        /* The rename cannot be taken back, and a commit without the login would lose it. */
        if (r < 0)
            view_fail(view, r);
        note_change(view, file->node);
    }
}
