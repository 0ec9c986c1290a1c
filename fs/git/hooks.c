/*
 * Any directory with a HEAD can be a git directory: a bare repository, or one that a .git file
 * points to. So hooks and settings are known by that, and not by where they are.
 */
#include "git/hooks.h"

#include <string.h>

#include "git/directory.h"
#include "git/settings.h"
#include "ux/error.h"
#include "ux/path.h"

enum {
    LARGEST_SETTINGS = 1 << 20
};

static void hold(const struct git_reviewer *reviewer, const char *path, const char *word,
                 const char *reason)
{
    if (!policy_lifts(reviewer->policy, path, word))
        reviewer->hold(reviewer->context, path, reason);
}

/* NULL unless it is a regular file, small enough, that can be read. */
static GBytes *bytes_of(const struct git_reviewer *reviewer, const struct version *version)
{
    AUTO(content_close) struct content content = CONTENT_NONE;

    if (!version || !S_ISREG(version->attr.mode) || version->attr.size > LARGEST_SETTINGS ||
        version_open(reviewer->changes, version, &content) < 0 || content_load(&content) < 0)
        return NULL;
    return g_bytes_ref(content.bytes);
}

static void check_settings(const struct git_reviewer *reviewer, const struct version *old,
                           const struct version *new)
{
    g_autoptr(GBytes) before = bytes_of(reviewer, old);
    g_autoptr(GBytes) after = bytes_of(reviewer, new);
    g_autofree char *key = NULL;

    if (!new->attr.mode || S_ISDIR(new->attr.mode))
        return;
    if (!after || settings_find_command(before, after, &key) < 0)
        hold(reviewer, new->path, "config", "built in: these git settings cannot be checked");
    g_autofree char *reason =
        key ? g_strdup_printf("built in: the git setting %.80s names a command", key) : NULL;
    if (reason)
        hold(reviewer, new->path, "config", reason);
}

static void check_hook(const struct git_reviewer *reviewer, const struct version *hook)
{
    if (!S_ISDIR(hook->attr.mode) && hook->attr.mode & S_IXUSR &&
        !g_str_has_suffix(hook->path, ".sample"))
        hold(reviewer, hook->path, "hooks", "built in: a git hook");
}

/* A linked work tree's is the only one that git writes. */
static void check_common_directory(const struct git_reviewer *reviewer, const struct version *file)
{
    g_autoptr(GBytes) usual = g_bytes_new_static("../..\n", strlen("../..\n"));
    g_autoptr(GBytes) bytes = bytes_of(reviewer, file);
    g_autofree char *head = g_canonicalize_filename("../../../HEAD", file->path);
    AUTO(version_clear) struct version above = tree_find(reviewer->changes->image, head);

    if (file->attr.mode && !(bytes && g_bytes_equal(bytes, usual) && above.attr.mode))
        hold(reviewer, file->path, "commondir",
             "built in: it makes git take its hooks from elsewhere");
}

static void check_member(const struct git_reviewer *reviewer, const struct version *old,
                         const struct version *new)
{
    const char *name = ux_path_name(new->path);

    if (g_str_has_prefix(name, "config"))
        check_settings(reviewer, old, new);
    else if (strcmp(name, "commondir") == 0)
        check_common_directory(reviewer, new);
    else
        check_hook(reviewer, new); /* `hooks` itself, if it is a link */
}

static const char *const members[] = {"config", "config.worktree", "commondir", "hooks", NULL};

/* What an earlier commit left there was no git directory's then, and so was never judged. */
static void check_new_directory(const struct git_reviewer *reviewer, const char *directory)
{
    for (const char *const *name = members; *name; name++) {
        g_autofree char *path = ux_path_join(directory, *name);
        AUTO(version_clear) struct version member = tree_find(reviewer->changes->image, path);
        g_autoptr(GPtrArray) names = NULL;
        struct source *source;
        struct attr attr;

        check_member(reviewer, NULL, &member);
        if (!S_ISDIR(member.attr.mode) || !member.origin ||
            base_find(reviewer->changes->image->base, member.origin, &attr, &source) < 0 ||
            base_list(reviewer->changes->image->base, source, member.origin, &names) < 0)
            continue;
        EACH (const struct listed, listed, names) {
            g_autofree char *inner = ux_path_join(path, listed->name);
            AUTO(version_clear) struct version hook = tree_find(reviewer->changes->image, inner);
            check_hook(reviewer, &hook);
        }
    }
}

static bool is_git_directory(const struct git_reviewer *reviewer, const char *directory)
{
    g_autofree char *path = ux_path_join(directory, "HEAD");
    AUTO(version_clear) struct version head = tree_find(reviewer->changes->image, path);

    return head.attr.mode;
}

static char *read_hooks_path(const struct git_reader *reader, const char *directory,
                             const char *name)
{
    g_autofree char *path = directory ? ux_path_join(directory, name) : NULL;
    g_autoptr(GBytes) bytes = path ? reader->read(reader->context, path) : NULL;
    g_autofree char *text =
        bytes ? g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
    char *value = NULL;

    if (text && strcasestr(text, "hookspath"))
        settings_find_value(bytes, "core.hookspath", &value);
    return value;
}

/* Where the workspace's own settings say that its hooks are, or NULL. husky's lead one level up. */
static char *find_hooks(const struct git_reviewer *reviewer)
{
    const struct image *image = reviewer->changes->image;
    const char *workspace = base_workspace(image->base);
    const struct job_tree tree = {image, image};
    const struct git_reader reader = git_reader_of(&tree);
    g_autofree char *own = git_directory_own(&reader, workspace),
                    *shared = git_directory_named(&reader, workspace);
    g_autofree char *value = read_hooks_path(&reader, own, "config.worktree")
                                 ?: read_hooks_path(&reader, shared ?: own, "config");

    return value ? g_canonicalize_filename(strcmp(value, ".husky/_") == 0 ? ".husky" : value,
                                           workspace)
                 : NULL;
}

static void check_change(const struct git_reviewer *reviewer, const struct change *change,
                         const char *hooks)
{
    const struct version *new = change->new, *old = change->shown.from ? NULL : change->old;
    const char *name = ux_path_name(new->path);
    g_autofree char *directory = g_path_get_dirname(new->path),
                    *above = g_path_get_dirname(directory);

    if (hooks && ux_path_below(new->path, hooks) && !S_ISDIR(new->attr.mode))
        hold(reviewer, new->path, ux_path_name(hooks), "built in: a git hook, by core.hooksPath");
    if (strcmp(name, "HEAD") == 0 && !old)
        check_new_directory(reviewer, directory);
    else if (g_strv_contains(members, name) && is_git_directory(reviewer, directory))
        check_member(reviewer, old, new);
    else if (strcmp(ux_path_name(directory), "hooks") == 0 && is_git_directory(reviewer, above))
        check_hook(reviewer, new);
    else if (ux_policy_on_path(reviewer->policy, UX_WRITE, new->path, 0).manner == UX_BY_SETTING)
        check_settings(reviewer, old, new);
}

void hooks_review(const struct git_reviewer *reviewer)
{
    g_autofree char *hooks = find_hooks(reviewer);

    EACH (const struct change, change, reviewer->changes->list)
        if (change->new)
            check_change(reviewer, change, hooks);
}
