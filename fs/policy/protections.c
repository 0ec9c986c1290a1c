/* The built-in protections. They only ever make a verdict stricter. */
#include <pwd.h>
#include <string.h>

#include "policy/internal.h"

#define BUILT_IN(verdict, why, manner, ...)                                                        \
    {                                                                                              \
        verdict, UX_REASON_BUILT_IN why, manner, UX_CAUSE_BUILT_IN, __VA_ARGS__                    \
    }

/* Each of these is the action and the ruling for one kind of protection. */
#define TRIPWIRE(why, prober) UX_READ, BUILT_IN(UX_DENY, why, UX_UNLISTED, prober)
#define ABSENT(why) UX_READ, BUILT_IN(UX_BLOCK, why, UX_AS_ABSENT)
#define RUN_BY_HOST(why) UX_WRITE, BUILT_IN(UX_ASK, why, UX_PLAINLY)
#define EXEMPT(action) action, BUILT_IN(UX_ALLOW, "it is harmless", UX_PLAINLY)
#define SETTINGS(why) UX_WRITE, BUILT_IN(UX_ALLOW, why, UX_BY_SETTING)

/*
 * A rule lifts a protection by having the protection's word in its target. The word follows the
 * pattern after a colon, or else it is the pattern's last name up to any star.
 *
 * An exemption cancels the protections that have the same word. Its pattern always has a star, so
 * that it is never carried through a link that a job left under that name.
 */
/* clang-format off */
static const struct {
    enum ux_action action;
    struct ux_ruling ruling;
    const char *patterns;
} protections[] = {
    {TRIPWIRE("an ssh key", "/usr/bin/ssh /usr/bin/ssh-keygen"), "~/.ssh /etc/ssh/ssh_host_*_key"},
    {EXEMPT(UX_READ),
     "~/.ssh/**/*.pub:.ssh ~/.ssh/**/config*:.ssh ~/.ssh/**/*.conf*:.ssh ~/.ssh/conf*.d/**:.ssh "
     "~/.ssh/**/known_hosts*:.ssh ~/.ssh/authorized_keys*:.ssh ~/.ssh/allowed_signers*:.ssh "
     "~/.aws/config*:.aws"},
    {TRIPWIRE("the hashes of passwords", "/usr/bin/perl"), "/etc/shadow* /etc/gshadow*"},
    {TRIPWIRE("a private key", "/usr/bin/gpg-agent"),
     "/etc/ssl/private ~/.gnupg/private-keys*/**:.gnupg ~/.gnupg/secring*:.gnupg"},

    /* A job does not see these in the first place, unless it is given a directory such as HOME. */
    {ABSENT("a cloud's keys"),
     "~/.aws ~/.azure ~/.config/gcloud ~/.gsutil ~/.boto ~/.kube ~/.minikube ~/.talos ~/.oci "
     "~/.s3cfg ~/.mc ~/.passwd-s3fs ~/.vault-token ~/.config/rclone ~/.rclone.conf ~/.config/doctl "
     "~/.config/hcloud ~/.config/linode-cli ~/.config/scw ~/.config/openstack ~/.config/helm "
     "~/.config/argocd ~/.aliyun ~/.terraform.d/credentials* ~/.terraformrc ~/.pulumi/credentials* "
     "~/.fly/config*:.fly ~/.config/netlify ~/.netlify ~/.local/share/com.vercel.cli ~/.vercel "
     "~/.wrangler ~/.config/.wrangler ~/.cloudflared ~/.config/configstore ~/.railway ~/.supabase "
     "~/.config/stripe ~/.config/ngrok ~/.ngrok2 ~/.databrickscfg ~/.snowflake ~/.snowsql ~/.dbt "
     "~/.sentryclirc ~/.doppler ~/.kaggle ~/.config/containers/auth*:containers"},
    {ABSENT("a store of keys or passwords"),
     "~/.password-store ~/.local/state/uxfs/kept:uxfs ~/.local/share/keyrings "
     "~/.local/share/kwalletd ~/.local/share/gopass ~/.config/sops ~/.config/age ~/.age "
     "~/.config/op ~/.config/1Password ~/.config/Bitwarden*/**:Bitwarden ~/.config/keepassxc "
     "~/.pki ~/.local/share/mkcert ~/.step ~/.minisign ~/.android ~/.config/solana ~/.foundry/keystores "
     "~/.ethereum ~/.bitcoin ~/.electrum ~/.config/restic ~/.config/borg ~/.Xauthority ~/.secrets ~/.env*"},
    {ABSENT("a browser's or a messenger's profile"),
     "~/.mozilla ~/.config/mozilla ~/.librewolf ~/.thunderbird "
     "~/.config/google-chrome*/**:google-chrome ~/.config/chromium ~/.config/BraveSoftware "
     "~/.config/microsoft-edge ~/.config/vivaldi ~/.config/opera ~/snap/firefox ~/snap/chromium "
     "~/snap/thunderbird ~/.var/app ~/.config/Slack ~/.config/discord ~/.config/Signal "
     "~/.config/Element ~/.local/share/TelegramDesktop ~/.local/share/evolution"},
    {ABSENT("it holds a login"),
     "~/.netrc ~/.authinfo* ~/.git-credentials ~/.config/git/credentials ~/.config/gh/hosts.yml:gh/ "
     "~/.config/hub ~/.config/glab-cli ~/.subversion/auth:.subversion ~/.pypirc ~/.config/pypoetry/auth* "
     "~/.local/share/uv/credentials ~/.cargo/credentials* ~/.gem/credentials "
     "~/.local/share/gem/credentials ~/.m2/settings*:.m2 ~/.ivy2/.credentials ~/.sbt/.credentials "
     "~/.nuget/NuGet ~/.config/composer/auth* ~/.composer/auth* ~/.hex/hex.config "
     "~/.docker/config.json:.docker ~/.cache/huggingface/*token*:huggingface ~/.huggingface "
     "~/.pgpass ~/.pg_service.conf ~/.my.cnf ~/.mylogin.cnf ~/.msmtprc ~/.mbsyncrc ~/.muttrc "
     "~/.smbcredentials ~/.config/filezilla ~/.local/share/DBeaverData ~/.wakatime.cfg"},
    {ABSENT("an agent's login or conversations"),
     "~/.claude.json* ~/.claude/.credentials.json ~/.claude/projects:projects/ ~/.claude/history* "
     "~/.claude/file-history ~/.claude/shell-snapshots ~/.claude/backups ~/.claude/debug "
     "~/.claude/paste-cache ~/.config/Claude ~/.codex/auth.json ~/.codex/*sessions/**:sessions "
     "~/.codex/history* ~/.codex/*.sqlite*:.sqlite ~/.codex/shell_snapshots ~/.codex/log:.codex/log "
     "~/.gemini ~/.gemini/extensions/*/.env ~/.local/share/opencode ~/.local/state/opencode "
     "~/.qwen ~/.copilot ~/.config/github-copilot ~/.aider* "
     "~/.continue ~/.codeium ~/.cursor ~/.config/cursor ~/.config/Cursor ~/.config/goose "
     "~/.config/Code/User/*Storage/**:Code ~/.config/io.datasette.llm ~/.ollama/id_*:.ollama"},
    {ABSENT("a history of commands"),
     "~/.*_history:_history ~/.zhistory ~/.histfile ~/.zsh_sessions ~/.lesshst ~/.viminfo "
     "~/.local/share/fish/fish_history ~/.config/fish/fish_variables ~/.local/share/atuin "
     "~/.local/state/nvim ~/.ipython"},

    {RUN_BY_HOST("a git hook"), "**/.git/hooks/*:hooks .git/hooks/*:hooks"},
    {EXEMPT(UX_WRITE), "**/.git/hooks/*.sample:hooks"},
    {SETTINGS("a setting here waits unless it is known to be harmless"),
     "**/.git/config ~/.gitconfig ~/.config/git/config /etc/gitconfig"},
    {RUN_BY_HOST("a shell start-up file"),
     "~/.profile ~/.bashrc ~/.bashrc.d ~/.bash_profile ~/.bash_login ~/.bash_logout "
     "~/.bash_aliases ~/.zshenv ~/.zprofile ~/.zshrc ~/.zlogin ~/.zlogout ~/.kshrc ~/.cshrc "
     "~/.tcshrc ~/.login ~/.config/fish /etc/profile*/**:profile /etc/bash.bashrc /etc/zsh /etc/fish"},
    {RUN_BY_HOST("it says which hosts later runs may reach"), "/etc/apt/sources.list*/**:sources.list"},
    {RUN_BY_HOST("it is Uncaged's own"), "~/.local/state/uxfs"},
    {RUN_BY_HOST("it can start a program unasked"),
     "~/.xprofile ~/.xsessionrc ~/.config/autostart ~/.config/systemd ~/.local/share/systemd "
     "~/.config/environment.d ~/.ssh/config:.ssh ~/.ssh/rc:.ssh ~/.ssh/authorized_keys*:.ssh "
     "~/.npmrc /etc/npmrc ~/.yarnrc ~/.yarnrc.yml /etc/systemd /usr/lib/systemd /etc/init.d /etc/rc.local "
     "/etc/cron*/**:cron /var/spool/cron /etc/xdg/autostart /etc/ld.so.preload "
     "/etc/environment*/**:environment /etc/sudoers*/**:sudoers"},
};
/* clang-format on */

/* A pattern that starts with USUAL also applies where the variable has moved TOP. */
static const struct {
    const char *variable, *top, *usual;
} moves[] = {
    {"XDG_CONFIG_HOME", "~/.config/", "~/.config/"},
    {"XDG_DATA_HOME", "~/.local/share/", "~/.local/share/"},
    {"XDG_STATE_HOME", "~/.local/state/", "~/.local/state/opencode"},
    {"GEMINI_CLI_HOME", "~/", "~/.gemini"},
};

/* Under sudo, or with HOME set elsewhere, the keys that matter are in another home. */
static GPtrArray *other_homes(const char *home)
{
    GPtrArray *homes = ux_list_new();
    const char *invoker = g_getenv("SUDO_USER");
    const struct passwd *account = invoker ? getpwnam(invoker) : getpwuid(geteuid());

    if (account && *account->pw_dir == '/' && account->pw_dir[1] &&
        strcmp(account->pw_dir, home) != 0)
        g_ptr_array_add(homes, g_strdup(account->pw_dir));
    if (geteuid() == 0 && strcmp(home, "/root") != 0)
        g_ptr_array_add(homes, g_strdup("/root"));
    return homes;
}

static void add_pattern(struct ux_policy *policy, struct clause clause, char *pattern,
                        GPtrArray *homes)
{
    const char *name = ux_path_name(pattern);
    char *colon = strchr(pattern, ':');
    g_autofree char *word = colon ? g_strdup(colon + 1) : g_strndup(name, strcspn(name, "*"));

    if (colon)
        *colon = '\0';
    clause.target = g_intern_string(word);
    struct clause *own = clause_add(policy, clause);
    place_pattern(policy, own, policy->workspace, pattern);
    for (char **extra = policy->extras; *extra && *pattern != '~' && *pattern != '/'; extra++)
        place_pattern(policy, own, *extra, pattern);
    place_in_other_homes(policy, own, pattern, homes);
    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++) {
        const char *top =
            g_str_has_prefix(pattern, moves[i].usual) ? g_getenv(moves[i].variable) : NULL;

        if (top && *top == '/')
            place_pattern(policy, own, top, pattern + strlen(moves[i].top));
    }
}

void protections_exempt(struct ux_policy *policy, const char *path, const char *word)
{
    struct clause clause = {EXEMPT(UX_READ), g_intern_string(word)};
    patterns_add(policy->paths, path, "**", clause_add(policy, clause), 0);
}

static void protect_moved_credentials(struct ux_policy *policy)
{
    static const char *const variables[] = {"AWS_SHARED_CREDENTIALS_FILE",
                                            "AWS_WEB_IDENTITY_TOKEN_FILE",
                                            "GOOGLE_APPLICATION_CREDENTIALS", "RCLONE_CONFIG"};

    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *path = g_getenv(variables[i]);
        struct clause clause = {ABSENT("a cloud's keys")};

        if (!path || *path != '/' || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        clause.target = g_intern_string(ux_path_name(path));
        place_file(policy, clause_add(policy, clause), path);
    }
}

/* Protects policy files. These clauses have no word, so no rule lifts them. */
static void protect_policies(struct ux_policy *policy, const char *own_file)
{
    static const struct clause own = {UX_WRITE,
                                      BUILT_IN(UX_DENY, "it is this run's policy", UX_PLAINLY)},
                               other = {RUN_BY_HOST("it is the policy of other runs")};
    g_autoptr(GPtrArray) files = policy_source_remembered();

    if (*own_file && !ux_path_below(own_file, "/dev") && !ux_path_below(own_file, "/proc"))
        place_file(policy, clause_add(policy, own), own_file);
    EACH (const char, file, files)
        place_file(policy, clause_add(policy, other), file);
}

void protections_add(struct ux_policy *policy, const char *policy_file)
{
    g_autoptr(GPtrArray) homes = other_homes(policy->home);

    for (size_t i = 0; i < G_N_ELEMENTS(protections); i++) {
        EACH_PIECE (pattern, protections[i].patterns, " ")
            add_pattern(policy, (struct clause){protections[i].action, protections[i].ruling},
                        pattern, homes);
    }
    redact_add(policy, homes);
    protect_moved_credentials(policy);
    protect_policies(policy, policy_file);
}
