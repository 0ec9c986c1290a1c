/* Reading the three versions of a file, and putting a merged one in the undo. */

#include "history/system/internal.h"

static int read_version(const struct image *image, const struct version *version, GString **ret)
{
    AUTO(content_close) struct content content = CONTENT_NONE;

    *ret = NULL;
    if (!S_ISREG(version->attr.mode) && !S_ISLNK(version->attr.mode))
        return 0;
    TRY(content_open(image, version->node, image->base, version->origin, &content));
    TRY(content_load(&content));
    *ret = g_string_new_len(g_bytes_get_data(content.bytes, NULL), g_bytes_get_size(content.bytes));
    return 0;
}

/*
 * Reads PATH in TREE, which is one of the revision's. Returns false if history lacks the contents.
 */
static int read_old(const struct system_undo *undo, struct tree_entry *tree, const char *path,
                    GString **ret)
{
    struct archive *archive = undo->past->archive;
    AUTO(content_close) struct content content = CONTENT_NONE;
    struct tree_entry *entry;

    TRY_AS(overlay_find(archive->packs, tree, archive->store->workspace, path, &entry, NULL),
           "cannot read history's version of %s", path);
    if (!entry || (!S_ISREG(entry->attr.mode) && !S_ISLNK(entry->attr.mode)))
        return true;
    const int r = archive_open_contents(archive, undo->revision, path, entry, &content);

    if (r == -ENODATA)
        return false;
    TRY(r);
    TRY(content_load(&content));
    *ret = g_string_new_len(g_bytes_get_data(content.bytes, NULL), g_bytes_get_size(content.bytes));
    return true;
}

int system_read_now(const struct system_undo *undo, const char *path, GString **ret)
{
    AUTO(tree_version_clear) struct version now = {.origin = g_strdup(path)};

    TRY_AS(base_find(undo->past->base, path, &now.attr, NULL), "cannot read %s", path);
    return read_version(undo->past->editor->image, &now, ret);
}

int system_read(struct system_undo *undo, const char *path, struct system_files *ret)
{
    TRY(system_read_now(undo, path, &ret->now));
    if (g_hash_table_contains(undo->changed, path)) {
        struct versions *versions;

        TRY(archive_versions(undo->past->archive, undo->revision, &versions));
        return TRY(read_old(undo, versions->before, path, &ret->before)) &&
               TRY(read_old(undo, versions->after, path, &ret->after));
    }
    if (ret->now) {
        ret->before = g_string_new_len(ret->now->str, ret->now->len);
        ret->after = g_string_new_len(ret->now->str, ret->now->len);
    }
    return true;
}

void system_files_clear(struct system_files *files)
{
    GString *const all[] = {files->before, files->after, files->now};

    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i])
            g_string_free(all[i], true);
}

static bool as_text(const GString *bytes, const char **ret)
{
    *ret = bytes ? bytes->str : NULL;
    return !bytes || strlen(bytes->str) == bytes->len;
}

bool system_files_as_texts(struct system_files *files)
{
    return as_text(files->before, &files->texts.before) &&
           as_text(files->after, &files->texts.after) && as_text(files->now, &files->texts.now);
}

int system_read_texts(struct system_undo *undo, const char *path, struct system_files *ret)
{
    return TRY(system_read(undo, path, ret)) && system_files_as_texts(ret);
}

/*
 * The new file has the mode, the owner and the xattrs of LIKE if that has its type, or else is
 * root's.
 */
static int make_node(struct image *image, const struct version *like, mode_t type,
                     const GString *bytes, struct image_node **ret)
{
    const int64_t now = attr_now();
    struct attr attr = {.mode = type | (type == S_IFLNK ? 0777 : 0644),
                        .size = bytes->len,
                        .atime = now,
                        .mtime = now,
                        .ctime = now};
    g_autoptr(GBytes) xattrs = NULL;

    if ((like->attr.mode & S_IFMT) == type) {
        attr.mode = like->attr.mode;
        attr.uid = like->attr.uid;
        attr.gid = like->attr.gid;
        TRY(content_xattrs(like->node, image->base, like->origin, &xattrs));
    }
    *ret = image_add_node(image, 0, &attr, &(struct staged){.content = CONTENT_INLINE});
    image_set_bytes(*ret, g_bytes_new(bytes->str, bytes->len), xattrs);
    return 0;
}

int system_write(struct system_undo *undo, const char *path, mode_t type, const GString *bytes)
{
    struct editor *editor = undo->past->editor;
    g_autofree char *above = g_path_get_dirname(path);
    AUTO(tree_version_clear)
    struct version now = {.origin = g_strdup(path)}, old = tree_find(editor->image, path);
    g_autoptr(GString) present = NULL;
    struct image_node *node = NULL, *parent;
    struct image_name *name;

    g_hash_table_add(undo->settled, g_strdup(path));
    TRY_AS(base_find(undo->past->base, path, &now.attr, NULL), "cannot read %s", path);
    TRY(read_version(editor->image, &now, &present));
    if (bytes && present && g_string_equal(bytes, present) && TRY(leave_path(editor, path)))
        return 0;
    if (bytes) {
        TRY(leave_directory(editor, above, &parent));
        TRY(make_node(editor->image, now.attr.mode ? &now : &old, type, bytes, &node));
    }
    TRY(editor_name(editor, path, &name));
    if (name && (node || name->node))
        editor_put(name, node);
    else if (node)
        system_refuse(undo, path, "its directory is gone since");
    return 0;
}

void system_refuse(struct system_undo *undo, const char *path, const char *format, ...)
{
    g_autofree char *shown = ux_path_between(undo->past->workspace, path);
    g_autofree char *reason = FORMATTED(format);

    g_hash_table_add(undo->settled, g_strdup(path));
    ux_commit_result_add_conflict(undo->result, shown, reason, UX_CONFLICT_CHANGED);
}

char *system_resolve(const char *path)
{
    g_autofree char *tidy = g_canonicalize_filename(path, "/"), *above = g_path_get_dirname(tidy);
    g_autofree char *real = ux_path_resolve(above);

    return tidy[1] ? ux_path_join(real, ux_path_name(tidy)) : g_steal_pointer(&tidy);
}
