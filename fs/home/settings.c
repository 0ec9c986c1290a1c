/* Shows the settings that are known to be harmless. The policy has their logins blanked. */
#include "home/home.h"
#include "ux/logins.h"
#include "ux/path.h"

#define GIT_SETTINGS "~/.gitconfig ~/.config/git/config /etc/gitconfig"

enum {
    LINK_DEPTH = 2 /* GNU Stow links each file of a directory that exists already */
};

static const char settings[] =
    /* git */
    GIT_SETTINGS
    " ~/.gitignore ~/.gitignore_global ~/.gitattributes "
    "~/.config/git/ignore ~/.config/git/attributes "
    /* package managers and toolchains */
    "~/.npmrc /etc/npmrc ~/.yarnrc ~/.yarnrc.yml ~/.config/pnpm/rc ~/.config/pnpm/config.yaml "
    "~/.bunfig.toml ~/.config/pip/pip.conf ~/.pip/pip.conf ~/.config/uv/uv.toml "
    "~/.config/uv/.python-version ~/.condarc ~/.conda/.condarc ~/.config/conda/.condarc "
    "~/.mambarc ~/.config/mamba/.mambarc "
    "~/.cargo/config ~/.cargo/config.toml ~/.config/go/env ~/.config/go/telemetry/mode ~/.gemrc "
    "~/.bundle/config ~/.gradle/gradle.properties ~/.m2/toolchains.xml ~/.config/mise/config.toml "
    "~/.asdfrc "
    "~/.aws/config ~/.ssh/config.d ~/.ssh/conf.d "
    /* shells */
    "~/.profile ~/.bashrc ~/.bash_profile ~/.bash_login ~/.bash_logout ~/.bash_aliases ~/.zshenv "
    "~/.zprofile ~/.zshrc ~/.zlogin ~/.config/fish/config.fish ~/.config/fish/conf.d "
    "~/.config/fish/functions ~/.inputrc ~/.dircolors ~/.terminfo ~/.config/starship.toml "
    /* editors and other tools */
    "~/.vimrc ~/.config/nvim ~/.nanorc ~/.ripgreprc "
    "~/.config/ruff ~/.config/husky/init.sh "
    /* what a browser draws with */
    "~/.fonts ~/.local/share/fonts ~/.config/fontconfig";

/* A project inherits these files from the directories above it, and from HOME. */
static const char *const inherited[] = {
    ".clang-format", ".editorconfig",    ".node-version",       ".nvmrc",
    ".prettierrc",   ".prettierrc.json", ".python-version",     ".ruby-version",
    ".rustfmt.toml", ".tool-versions",   "rust-toolchain.toml", NULL,
};

/*
 * These are shown so that an attempt on them is a violation: the policy forbids reading the keys.
 */
static const char guarded_keys[] = "~/.gnupg/private-keys-v1.d ~/.gnupg/secring.gpg";

void home_show_setting(const struct home_job *job, const char *path)
{
    g_autofree char *real = home_show(job, path, VISIBLE_TOOL);

    if (real)
        home_follow_links(job, real, LINK_DEPTH, home_show_tool);
}

/*
 * The policy guards a key file that a link in ~/.ssh leads to, but not a linked directory of keys.
 */
static void show_linked_file(const struct home_job *job, const char *path)
{
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        home_show_tool(job, path);
}

/*
 * Shows the files that FIND reports for the settings files at WORDS. Settings in a directory that
 * commits are skipped, since a job may have written them.
 */
static void show_named(const struct home_job *job, const char *words,
                       GPtrArray *(*find)(const char *path, const char *home))
{
    g_autoptr(GPtrArray) places = home_locate(job, words);

    EACH (const char, path, places) {
        g_autofree char *real = visibility_resolve(job->visibility, path);

        if (!real)
            continue;
        g_autoptr(GPtrArray) named = find(path, job->home);

        EACH (const char, each, named)
            home_show_setting(job, each);
    }
}

void home_show_settings(const struct home_job *job)
{
    g_autoptr(GPtrArray) harmless = home_locate(job, settings),
                         keys = home_locate(job, guarded_keys);
    g_autofree char *usual = ux_path_join(job->home, ".ssh");
    g_autofree char *ssh = home_show(job, usual, VISIBLE_ALL);

    EACH (const char, path, harmless)
        home_show_setting(job, path);
    show_named(job, GIT_SETTINGS, logins_git_includes);
    show_named(job, GIT_SETTINGS, logins_git_named_files);
    show_named(job, "~/.npmrc /etc/npmrc", logins_npm_named_files);
    home_visit_above(job, inherited, home_show_file);
    EACH (const char, path, keys)
        g_free(home_show(job, path, VISIBLE_ALL));
    if (ssh)
        home_follow_links(job, ssh, 0, show_linked_file);
}

/*
 * git silently skips a hook whose target is missing. Showing the target is safe, because a job
 * cannot add such a link without approval.
 */
static void show_hook(const struct home_job *job, const char *link)
{
    g_autofree char *target = g_file_read_link(link, NULL), *hooks = g_path_get_dirname(link);
    g_autofree char *path = target ? g_canonicalize_filename(target, hooks) : NULL;

    if (path && !g_str_has_suffix(link, ".sample") && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
        home_show_file(job, path);
}

void home_show_git_hooks(const struct home_job *job, const char *directory)
{
    g_autofree char *hooks =
        directory ? ux_path_join(directory, "hooks") : ux_path_join(job->workspace, ".git/hooks");
    g_autofree char *target = g_file_read_link(hooks, NULL), *above = g_path_get_dirname(hooks);

    if (!target) {
        home_follow_links(job, hooks, 0, show_hook);
        return;
    }
    /* The hooks directory is itself a link, and may lead anywhere, so show only likely hooks. */
    g_autofree char *path = g_canonicalize_filename(target, above);

    EACH_NAME_IN (name, path) {
        g_autofree char *hook = ux_path_join(path, name);

        if (!strchr(name, '.') && strchr(name, '-') && g_file_test(hook, G_FILE_TEST_IS_EXECUTABLE))
            home_show_file(job, hook);
    }
}
