/* The ways between a work tree and its git directory, as they are on disk. Nothing here decides
 * whether to trust one: only what the transaction commits to is ever changed. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "git/config.h"
#include "git/repository.h"

static GBytes *read_file(const char *directory, const char *name)
{
    g_autofree char *path = ux_path_join(directory, name);
    AUTO(content_close)
    struct content content = {.fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
    struct attr attr;

    if (content.fd < 0 || attr_read(content.fd, "", &attr, NULL) < 0 || !S_ISREG(attr.mode) ||
        attr.size > INDEX_LARGEST)
        return NULL;
    content.size = attr.size;
    return content_load(&content) == 0 ? g_bytes_ref(content.bytes) : NULL;
}

/* Where a file of DIRECTORY leads, with a path after PREFIX. */
static char *follow(const char *directory, const char *name, const char *prefix)
{
    g_autoptr(GBytes) bytes = read_file(directory, name);
    g_autoptr(GPtrArray) lines = ref_lines(bytes);

    if (lines->len == 0 || !g_str_has_prefix(lines->pdata[0], prefix))
        return NULL;
    g_autofree char *path =
        g_canonicalize_filename(g_strstrip((char *)lines->pdata[0] + strlen(prefix)), directory);
    return ux_path_resolve(path);
}

char *head_own_directory(const char *work_tree)
{
    g_autofree char *usual = ux_path_join(work_tree, ".git");

    return g_file_test(usual, G_FILE_TEST_IS_DIR) ? realpath(usual, NULL)
                                                  : follow(work_tree, ".git", "gitdir:");
}

char *head_common_directory(const char *own)
{
    return follow(own, "commondir", "") ?: g_strdup(own);
}

char *head_work_tree(const struct git_work *work, const char *own)
{
    static const char *const settings[] = {"config.worktree", "config"};

    if (g_strcmp0(own, work->own) == 0)
        return g_strdup(work->workspace);
    g_autofree char *pointer =
        strcmp(ux_path_name(own), ".git") == 0 ? g_strdup(own) : follow(own, "gitdir", "");

    for (size_t i = 0; !pointer && i < G_N_ELEMENTS(settings); i++) {
        g_autoptr(GBytes) file = read_file(own, settings[i]);
        g_autofree char *value = config_find(file, "core.worktree");

        if (value)
            return g_canonicalize_filename(value, own);
    }
    return pointer ? g_path_get_dirname(pointer) : NULL;
}

static char *find_packed(const char *common, const char *name)
{
    g_autoptr(GBytes) file = read_file(common, "packed-refs");
    g_autofree char *end = g_strconcat(" ", name, "\n", NULL);
    size_t size = 0;
    const char *text = file ? g_bytes_get_data(file, &size) : NULL;
    const char *found = text ? memmem(text, size, end, strlen(end)) : NULL;

    return found && found - text >= OID_DIGITS ? g_strndup(found - OID_DIGITS, OID_DIGITS) : NULL;
}

/* The value of HEAD, a newline, and the id that it leads to. */
char *git_head_note(const char *workspace)
{
    g_autofree char *own = head_own_directory(workspace);
    g_autoptr(GBytes) file = own ? read_file(own, "HEAD") : NULL;
    g_autofree char *head = ref_parse(file);
    const char *branch = ref_target(head);

    if (!branch)
        return head ? g_strconcat(head, "\n", head, NULL) : g_strdup("");
    g_autofree char *common = head_common_directory(own);
    g_autoptr(GBytes) loose = read_file(common, branch);
    g_autofree char *id = loose ? ref_parse(loose) : find_packed(common, branch);

    return g_strconcat(head, "\n", id ?: "", NULL);
}
