/*
 * Writes changes as git patches. libgit2 makes the hunks. The headers are written here, since
 * libgit2 compares only buffers and so knows no modes.
 */
#include <string.h>

#include "diff/list.h"
#include "sys/libgit2.h"
#include "ux/text.h"

enum {
    PATCH_MAX = 256 << 20 /* both sides of a file are in memory */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_patch, libgit2_api.patch_free)

static int from_git(int status)
{
    const git_error *error = libgit2_api.error_last();
    return status < 0 ? ux_refuse(-EIO, "cannot compare files: %s", error ? error->message : "")
                      : 0;
}

/* One side of a patch. Its mode is 0 if git would see nothing there. */
struct side {
    const char *path;
    unsigned mode;
    struct content content;
    const char *data;
    size_t size;
    char id[GIT_OID_HEXSZ + 1];
};

static void side_clear(struct side *side)
{
    content_close(&side->content);
}

static unsigned git_mode(uint32_t mode)
{
    if (S_ISLNK(mode))
        return GIT_FILEMODE_LINK;
    if (!S_ISREG(mode))
        return 0;
    return mode & S_IXUSR ? GIT_FILEMODE_BLOB_EXECUTABLE : GIT_FILEMODE_BLOB;
}

static struct side side_new(const char *path, uint32_t mode)
{
    struct side side = {.path = path, .mode = git_mode(mode), .content = CONTENT_NONE, .data = ""};

    memset(side.id, '0', GIT_OID_HEXSZ);
    return side;
}

static int side_load(struct ux_changes *changes, const struct version *version, struct side *side)
{
    git_oid id;

    if (!side->mode)
        return 0;
    TRY(diff_version_load(changes, version, &side->content));
    side->data = g_bytes_get_data(side->content.bytes, &side->size) ?: "";
    TRY(from_git(libgit2_api.odb_hash(&id, side->data, side->size, GIT_OBJECT_BLOB)));
    libgit2_api.oid_tostr(side->id, sizeof side->id, &id);
    return 0;
}

static void append_path(GString *text, const char *before, const char *prefix, const char *path)
{
    g_autofree char *whole = g_strconcat(prefix, path, NULL);
    g_autofree char *quoted = ux_text_quote(whole);

    g_string_append(g_string_append(text, before), quoted);
}

static void append_file_line(GString *text, const char *mark, const char *prefix,
                             const struct side *side)
{
    append_path(text, mark, side->mode ? prefix : "", side->mode ? side->path : "/dev/null");
    g_string_append(text, side->mode && strchr(side->path, ' ') ? "\t\n" : "\n");
}

static void append_header(GString *text, const struct side *old, const struct side *new)
{
    append_path(text, "diff --git ", "a/", old->path);
    append_path(text, " ", "b/", new->path);
    if (!old->mode)
        g_string_append_printf(text, "\nnew file mode %o", new->mode);
    else if (!new->mode)
        g_string_append_printf(text, "\ndeleted file mode %o", old->mode);
    else if (old->mode != new->mode)
        g_string_append_printf(text, "\nold mode %o\nnew mode %o", old->mode, new->mode);
    if (strcmp(old->path, new->path) != 0) {
        append_path(text, "\nrename from ", "", old->path);
        append_path(text, "\nrename to ", "", new->path);
    }
    g_string_append_c(text, '\n');
}

static int append_line(const git_diff_delta *delta, const git_diff_hunk *hunk,
                       const git_diff_line *line, void *context)
{
    struct ux_patch *patch = context;

    if (line->origin == GIT_DIFF_LINE_FILE_HDR)
        return 0;
    if (strchr("+- ", line->origin))
        g_string_append_c(patch->text, line->origin);
    g_string_append_len(patch->text, line->content, (ssize_t)line->content_len);
    patch->insertions += line->origin == GIT_DIFF_LINE_ADDITION;
    patch->deletions += line->origin == GIT_DIFF_LINE_DELETION;
    return 0;
}

static int append_file(struct ux_patch *patch, const struct side *old, const struct side *new,
                       bool is_applicable)
{
    bool same = strcmp(old->id, new->id) == 0;
    g_autoptr(git_patch) hunks = NULL;
    git_diff_options options;

    if (same && old->mode == new->mode && (!old->mode || strcmp(old->path, new->path) == 0))
        return 0;
    append_header(patch->text, old, new);
    if (same)
        return 0;
    g_string_append_printf(patch->text, "index %s..%s", old->id, new->id);
    g_string_append_printf(patch->text, old->mode == new->mode ? " %o\n" : "\n", new->mode);
    if (old->size + new->size == 0)
        return 0;

    TRY(from_git(libgit2_api.diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION)));
    bool binary = memchr(old->data, 0, old->size) || memchr(new->data, 0, new->size);
    patch->binary |= binary;
    if (binary && !is_applicable) {
        g_string_append(patch->text, "Binary files differ\n");
        return 0;
    }
    options.flags = GIT_DIFF_SHOW_BINARY | (binary ? GIT_DIFF_FORCE_BINARY : GIT_DIFF_FORCE_TEXT);
    TRY(from_git(libgit2_api.patch_from_buffers(&hunks, old->data, old->size, "file", new->data,
                                                new->size, "file", &options)));
    if (!binary) {
        append_file_line(patch->text, "--- ", "a/", old);
        append_file_line(patch->text, "+++ ", "b/", new);
    }
    return from_git(libgit2_api.patch_print(hunks, append_line, patch));
}

static bool is_too_large(const struct version *version)
{
    return version && S_ISREG(version->attr.mode) && version->attr.size > PATCH_MAX;
}

/* Whether both sides are known to have the same contents, so that neither has to be read. */
static bool only_moved(const struct change *change)
{
    const struct version *old = change->old, *new = change->new;

    if (old && new &&tree_share_contents(old, new))
        return true;
    return old && new && (!new->node || image_has_base_content(new->node)) &&
           g_strcmp0(old->origin, new->origin) == 0;
}

int ux_change_patch(struct ux_changes *changes, const struct ux_change *shown, bool is_applicable,
                    struct ux_patch *ret)
{
    const struct change *change = (const struct change *)shown;
    AUTO(side_clear) struct side old = side_new(shown->from ?: shown->path, shown->old_mode);
    AUTO(side_clear) struct side new = side_new(shown->path, shown->new_mode);
    AUTO(ux_patch_clear) struct ux_patch patch = {.text = g_string_new(NULL)};
    const struct side nothing = side_new(shown->path, 0);

    TRY(libgit2_load());
    if (only_moved(change)) {
        TRY(append_file(&patch, &old, &new, is_applicable));
    } else if (is_too_large(change->old) || is_too_large(change->new)) {
        append_header(patch.text, &old, &new);
        g_string_append(patch.text, "Files differ\n");
        patch.binary = patch.too_large = true;
    } else {
        TRY(side_load(changes, change->old, &old));
        TRY(side_load(changes, change->new, &new));
        if (shown->status == 'T')
            TRY(append_file(&patch, &old, &nothing, is_applicable));
        TRY(append_file(&patch, shown->status == 'T' ? &nothing : &old, &new, is_applicable));
    }
    *ret = patch;
    patch.text = NULL;
    return 0;
}

void ux_patch_clear(struct ux_patch *patch)
{
    if (patch->text)
        g_string_free(g_steal_pointer(&patch->text), true);
}
