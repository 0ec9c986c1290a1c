/* Which settings files a job reads without their logins. fs/view/blanking.c serves those files. */
#include <string.h>

#include "policy/internal.h"

/* clang-format off */
/* A pattern that starts with a star applies anywhere, and one with ./ only in the workspace. */
static const struct settings_files {
    enum login_syntax syntax;
    const char *patterns;
} settings[] = {
    {LOGIN_GIT, "~/.gitconfig ~/.config/git/config /etc/gitconfig **/*.git/config **/.bare/config "
                "**/*.git/**/modules/**/config **/*.git/**/config.worktree"},
    /* `git pull URL` puts all of its arguments in the reflog. */
    {LOGIN_URLS, "**/.git/logs **/.git/**/logs/HEAD **/.git/**/logs/refs **/.git/**/FETCH_HEAD"},
    {LOGIN_INI, "~/.npmrc /etc/npmrc /usr/etc/npmrc /usr/local/etc/npmrc ./**/.npmrc "
                "~/.nvm/versions/node/*/etc/npmrc ~/.local/share/fnm/**/etc/npmrc ~/.fnm/**/etc/npmrc "
                "~/.local/share/mise/installs/node/*/etc/npmrc ~/.config/pnpm/rc ~/.yarnrc ./**/.yarnrc "
                "~/.config/pip/pip.conf ~/.pip/pip.conf /etc/pip.conf /etc/xdg/pip/pip.conf "
                "./**/pip.conf ~/.aws/config ~/.config/go/env"},
    {LOGIN_JSON, "~/.claude/settings.json ~/.claude/settings.local.json ~/.gemini/settings.json "
                 "~/.config/opencode/config.json ~/.config/opencode/opencode.json "
                 "~/.config/opencode/opencode.jsonc ~/.opencode/opencode.json "
                 "~/.opencode/opencode.jsonc"},
    {LOGIN_PROPERTIES, "~/.gradle/gradle.properties"},
    {LOGIN_YAML, "~/.yarnrc.yml ./**/.yarnrc.yml ~/.config/pnpm/config.yaml ~/.gemrc ~/.bundle/config "
                 "~/.condarc ~/.conda/.condarc ~/.config/conda/.condarc ~/.mambarc ~/.config/mamba/.mambarc"},
    {LOGIN_TOML, "~/.codex/config.toml "
                 "~/.cargo/config ~/.cargo/config.toml ~/.config/uv/uv.toml /etc/uv/uv.toml "
                 "~/.config/mise/config.toml ~/.config/starship.toml ~/.bunfig.toml ~/.config/.bunfig.toml"},
    {LOGIN_SCRIPT, "~/.profile ~/.bashrc ~/.bashrc.d ~/.bash_profile ~/.bash_login ~/.bash_logout "
                   "~/.bash_aliases ~/.zshenv ~/.zprofile ~/.zshrc ~/.zlogin ~/.zlogout ~/.kshrc "
                   "~/.cshrc ~/.tcshrc ~/.login ~/.config/fish/config.fish ~/.config/fish/conf.d ~/.config/fish/functions "
                   "~/.ssh/config.d ~/.ssh/conf.d ~/.config/husky/init.sh "
                   "~/.vimrc ~/.vim/vimrc ~/.config/nvim/*.lua ~/.config/nvim/*/**/*.lua "
                   "~/.config/nvim/*.vim ~/.config/nvim/*/**/*.vim ~/.ssh/config"},
};
/* clang-format on */

/* These are relative to an agent's directory. Each entry has a single pattern. */
static const struct settings_files agent_settings[] = {
    {LOGIN_JSON, "settings.json"},
    {LOGIN_JSON, "settings.local.json"},
    {LOGIN_JSON, "hooks.json"},
    {LOGIN_JSON, "plugins/*.json"},
    {LOGIN_JSON, "**/.mcp.json"},
    {LOGIN_TOML, "config.toml"},
    {LOGIN_TOML, "agents/*.toml"},
    {LOGIN_SCRIPT, "hooks/**/*.sh"},
    {LOGIN_SCRIPT, "*.sh"},
    {LOGIN_SCRIPT, "rules/*.rules"},
    {LOGIN_JSON, "extensions/*/gemini-extension.json"},
    {LOGIN_JSON, "extensions/*/hooks/hooks.json"},
    {LOGIN_JSON, "extensions/*/.gemini-extension-install.json"},
    {LOGIN_JSON, "tui.json"},
    {LOGIN_JSON, "tui.jsonc"},
};

/*
 * A rule lifts the blanking by having the last name of PATH in its target. A name without a dot
 * must follow a slash, so that a rule for `~/.config` does not count as one for `config`.
 */
static struct clause *add_clause(struct ux_policy *policy, enum login_syntax syntax,
                                 const char *path)
{
    const char *name = ux_path_name(path);
    const char *word = *name == '*' ? name + 1 : strchr(name, '.') ? name : name - 1;

    return clause_add(policy, (struct clause){UX_READ,
                                              {UX_ALLOW, UX_REASON_BUILT_IN "it may hold a login",
                                               UX_REDACTED, UX_CAUSE_BUILT_IN, .syntax = syntax},
                                              g_intern_string(word)});
}

/* PATH is absolute, and has no wildcard. */
static void add_file(struct ux_policy *policy, enum login_syntax syntax, const char *path)
{
    g_autofree char *plain = g_canonicalize_filename(path, "/");

    if (!ux_path_below(plain, "/dev") && !g_file_test(plain, G_FILE_TEST_IS_DIR))
        place_file(policy, add_clause(policy, syntax, plain), plain);
}

static void add_includes(struct ux_policy *policy, const char *path)
{
    g_autoptr(GPtrArray) included = logins_git_includes(path, policy->home);

    EACH (const char, each, included)
        add_file(policy, LOGIN_GIT, each);
}

static void add_pattern(struct ux_policy *policy, struct clause *clause, const char *pattern,
                        GPtrArray *homes)
{
    const char *rest = pattern + strlen("~/");

    if (*pattern == '.') {
        place_pattern(policy, clause, policy->workspace, rest);
        for (char **extra = policy->extras; *extra; extra++)
            place_pattern(policy, clause, *extra, rest);
        return;
    }
    place_pattern(policy, clause, "/", pattern);
    if (clause->ruling.syntax == LOGIN_GIT && *pattern != '*') {
        g_autofree char *path = *pattern == '~' ? ux_path_join(policy->home, rest) : NULL;
        add_includes(policy, path ?: pattern);
    }
    place_in_other_homes(policy, clause, pattern, homes);
}

void redact_add_moved(struct ux_policy *policy, char *const *environment)
{
    const struct home_job view = {.home = policy->home, .environment = environment};

    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        EACH_PIECE (pattern, settings[i].patterns, " ") {
            g_autoptr(GPtrArray) places = home_locate(&view, pattern);

            for (unsigned j = 1; j < places->len; j++) {
                const char *path = places->pdata[j];

                place_pattern(policy, add_clause(policy, settings[i].syntax, path), "/", path);
                if (settings[i].syntax == LOGIN_GIT)
                    add_includes(policy, path);
            }
        }
    }
}

void redact_add_file(void *policy, enum login_syntax syntax, const char *path)
{
    add_file(policy, syntax, path);
}

void redact_add_agent(struct ux_policy *policy, const char *directory)
{
    for (size_t i = 0; i < G_N_ELEMENTS(agent_settings); i++) {
        const char *pattern = agent_settings[i].patterns;
        g_autofree char *path = ux_path_join(directory, pattern);

        place_pattern(policy, add_clause(policy, agent_settings[i].syntax, path), directory,
                      pattern);
    }
}

/* Only files in the commit's reach count, since a repository must not make any other visible. */
static void add_repository_includes(struct ux_policy *policy)
{
    g_autofree char *config = policy->gitdir ? ux_path_join(policy->gitdir, "config")
                                             : ux_path_join(policy->workspace, ".git/config");
    g_autoptr(GPtrArray) included = logins_git_includes(config, policy->home);

    EACH (const char, each, included) {
        g_autofree char *real = ux_path_resolve(each);

        if (ux_path_within_any(real, UX_STRV(policy->committed)))
            add_file(policy, LOGIN_GIT, real);
    }
}

void redact_add(struct ux_policy *policy, GPtrArray *homes)
{
    g_autofree char *node = g_find_program_in_path("node");
    g_autofree char *real = node ? ux_path_resolve(node) : NULL;
    g_autofree char *global = real ? g_canonicalize_filename("../../etc/npmrc", real) : NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        EACH_PIECE (pattern, settings[i].patterns, " ")
            add_pattern(policy, add_clause(policy, settings[i].syntax, pattern), pattern, homes);
    }
    add_repository_includes(policy);
    if (global)
        add_file(policy, LOGIN_INI, global);
}

/*
 * A job may have made another settings file a link to this one, so that two syntaxes match. The
 * syntax that fits the file's own name then wins.
 */
enum login_syntax policy_syntax_at(const struct ux_policy *policy, const char *path)
{
    const enum login_syntax syntax = ux_policy_on_path(policy, UX_READ, path, 0).syntax;

    if (!syntax)
        return syntax;
    MATCH(match, policy, path);
    EACH (const struct clause, clause, match.found)
        if (clause->ruling.syntax && clause->ruling.syntax != syntax &&
            clause->ruling.syntax == logins_syntax_of(path))
            return clause->ruling.syntax;
    return syntax;
}

/* Whether a rule may lift the blanking below PATH, or a settings file has a fixed path there. */
static bool has_fixed_rules(const struct ux_policy *policy, const char *path)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    return patterns_match(policy->paths, path, found) & (BLANKS | GRANTS_READ);
}

/* The probes are enough to tell apart all positions within the patterns that apply anywhere. */
bool policy_move_alters_blanking(const struct ux_policy *policy, const char *from, const char *to)
{
    static const char *const probes[] = {"config", "x/config", "modules/x/config", "logs/x", "HEAD",
                                         "x",      ".npmrc"};

    if (has_fixed_rules(policy, from) || has_fixed_rules(policy, to))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(probes); i++) {
        g_autofree char *before = ux_path_join(from, probes[i]),
                        *after = ux_path_join(to, probes[i]);

        if (policy_syntax_at(policy, before) != policy_syntax_at(policy, after))
            return true;
    }
    return false;
}
