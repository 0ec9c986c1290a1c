/* The project settings of agents, editors and shell tools, and what is harmless in each. */
#include <fnmatch.h>
#include <string.h>

#include "autorun/guard.h"

enum {
    LARGE_DIRECTORY = 256 << 10 /* in bytes, which is some thousands of names */
};

#define NAME "[^/\n]*"
#define REST "[^\n]*"
#define SERVER "(mcpServers|mcp_servers|servers)/" NAME
#define HOOK "hooks/" NAME "/hooks"
#define SCRIPT "*.@(sh|bash|py|js|cjs|mjs|ts|rb)"
#define HOOK_SCRIPTS(agent)                                                                        \
    agent "/hooks/" SCRIPT " " agent "/hooks/!(node_modules|.venv)/**/" SCRIPT

/* These keys say when a hook runs or how an MCP server is listed, and not what is run. */
#define ABOUT_COMMANDS                                                                             \
    "(\\$schema|version|description|hooks/" NAME "(/hooks)?/(matcher|timeout|name|description|"    \
    "statusMessage)|" SERVER "/(description|timeout|(startup|tool)_timeout_sec))\n"

/* Variables that make no program load other code, or talk to another server. */
#define PLAIN_VARIABLES                                                                            \
    "env/(NODE_ENV|RAILS_ENV|APP_ENV|DEBUG|CI|TZ|LANG|PORT|NO_COLOR|FORCE_COLOR|LOG_LEVEL|"        \
    "RUST_LOG|RUST_BACKTRACE|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE|MAX_THINKING_TOKENS|"        \
    "BASH_(DEFAULT|MAX)_TIMEOUT_MS|DISABLE_TELEMETRY)\n[\\w.,:*/=-]*$"

/*
 * Extensions can add any setting, so no list is complete. Besides the editor's own groups of
 * settings, a boolean or a number is harmless, unless its name is about trusting or running
 * something.
 */
#define VSCODE_SETTING                                                                             \
    "(\\[" NAME "\\]/)?(?:(editor|diffEditor|files|search|explorer|window|breadcrumbs|outline|"    \
    "problems|scm|emmet|peacock|workbench\\.(color\\w+|iconTheme|editor|editorAssociations)|"      \
    "cSpell\\.(words|ignore\\w+|language)|terminal\\.integrated\\.(font\\w+|cursor\\w+|"           \
    "scrollback)|"                                                                                 \
    "(css|scss|less|html|json|yaml)\\.(format|lint|validate|schemas|customTags)|"                  \
    "(javascript|typescript)\\.(preferences|format|suggest|inlayHints|updateImportsOnFileMove)|"   \
    "python\\.analysis\\.(typeCheckingMode|diagnostic\\w+|extraPaths|include|exclude)|"            \
    "eslint\\.(validate|probe|run)|java\\.configuration\\.updateBuildConfiguration|"               \
    "prettier\\.(trailingComma|arrowParens|endOfLine|quoteProps|proseWrap)|"                       \
    "rust-analyzer\\.(inlayHints|imports|cargo\\.features)|"                                       \
    "tailwindCSS\\.(includeLanguages|classAttributes|experimental\\.classRegex))[./\n]|"           \
    "(?!" REST "(?i:approve|trust|allow|auto(run|start|exec)|permission|confirm|sandbox|yolo|"     \
    "mcp|hook|task|terminal|env|args|command|path))" REST                                          \
    "\n(true|false|null|[0-9]+(\\.[0-9]+)?)$)"
#define VSCODE_LABELS                                                                              \
    "(version|(tasks|configurations|compounds)/(name|detail|group|presentation|problemMatcher))\n"

/* These variables choose the command, image and flags of Gemini CLI's sandbox. */
#define GEMINI_VARIABLES "\\b(GEMINI_SANDBOX\\w*|BUILD_SANDBOX|SANDBOX_(FLAGS|MOUNTS|ENV|PORTS))\\b"

/* These keys of an OpenCode agent do not say what it may run. */
#define OPENCODE_AGENT                                                                             \
    "description|mode|model|variant|temperature|top_p|color|hidden|steps|maxSteps"
#define OPENCODE_RESTRICTION "(permission(/" REST ")?\n(ask|deny)|tools/" NAME "\nfalse)$"

/* OpenCode replaces {env:NAME} and {file:PATH} in its settings with what they name. */
#define NO_SUBSTITUTION "(?!.*\\{(env|file):)"

/* clang-format off */
static const struct kind kinds[] = {
    {"Claude Code would act on it", ".claude/settings.json .claude/settings.*.json", SYNTAX_JSON,
     ABOUT_COMMANDS "|" PLAIN_VARIABLES "|(model|effortLevel|language|theme|outputStyle|"
     "attribution|includeCoAuthoredBy|includeGitInstructions|cleanupPeriodDays|"
     "alwaysThinkingEnabled|verbose|"
     "spinner\\w*|respectGitignore|companyAnnouncements|showTurnDuration|"
     "autoMemoryEnabled|statusLine/padding)\n|permissions/defaultMode\n(default|plan)$|"
     "permissions/allow\n(WebSearch|WebFetch\\(domain:[\\w.-]+\\))$|"
     "(enabledPlugins/" NAME "|enableAllProjectMcpServers|sandbox/enabled|disableAllHooks)\nfalse$",
     .grouped = "(" HOOK "|statusLine|permissions/\\w+|\\w+McpjsonServers)\n",
     .restrictions = "(permissions/(deny|ask|disableBypassPermissionsMode)|disabledMcpjsonServers|"
                   "disableAllHooks|sandbox/enabled)\n",
     .automatic = "(?!permissions/|sandbox/)"},
    {"Claude Code would act on it",
     ".claude/commands/**/*.md .claude/agents/**/*.md .claude/skills/*/@(SKILL|skill).md "
     ".agents/skills/*/SKILL.md", SYNTAX_MARKDOWN,
     "(name|description|when_to_use|argument-hint|arguments|model|effort|color|tools|skills|paths|"
     "disallowedTools|context|agent|maxTurns|user-invocable|disable-model-invocation|"
     "license|version|author|tags|category|compatibility|metadata)\n|"
     "permissionMode\n(default|plan)$|"
     "allowed-tools\n((Read|Grep|Glob|LS|WebSearch|TodoWrite)[, ]*)*$|" ABOUT_COMMANDS,
     .grouped = "(" HOOK "|allowed-tools)\n", .automatic = "hooks/|mcpServers|!\n"},
    {"Gemini CLI would act on it", ".gemini/agents/*.md", SYNTAX_MARKDOWN,
     "(name|display_name|description|tools|model|temperature|max_turns|timeout_mins)\n|"
     "kind\nlocal$", .grouped = SERVER "\n", .automatic = "mcp"},
    {"an agent would start it",
     ".mcp.json .cursor/mcp.json .vscode/mcp.json .roo/mcp.json .kiro/settings/mcp.json "
     ".junie/mcp/mcp.json .claude/skills/*/.lsp.json", SYNTAX_JSON, ABOUT_COMMANDS,
     .grouped = SERVER "\n", .automatic = ""},
    {"an agent would run it",
     ".codex/hooks.json .cursor/hooks.json .windsurf/hooks.json .github/hooks/*.json "
     ".claude/skills/*/hooks/hooks.json .claude/skills/*/.claude-plugin/plugin.json "
     ".claude/launch.json .cursor/environment.json .cursor/worktrees.json",
     SYNTAX_JSON, ABOUT_COMMANDS "|name\n", .grouped = HOOK "\n", .automatic = "hooks/"},
    {"an agent's hook", HOOK_SCRIPTS(".claude") " " HOOK_SCRIPTS(".codex") " "
     HOOK_SCRIPTS(".cursor") " " HOOK_SCRIPTS(".gemini"), SYNTAX_PROGRAM, COMMENT_LINE},
    {"Codex would act on it", ".codex/config.toml .codex/agents/*.toml .codex/environments/*.toml",
     SYNTAX_TOML,
     ABOUT_COMMANDS "|(profiles/" NAME "/)?(name|model|review_model|personality|file_opener|tui|"
     "model_(reasoning_\\w+|verbosity|context_window|auto_compact_token_limit)|project_doc_\\w+|"
     "developer_instructions|hide_agent_reasoning)\n|sandbox_mode\nread-only$|"
     "approval_policy\n(untrusted|on-request)$",
     .grouped = "(" SERVER "|" HOOK ")\n", .automatic = "hooks/|mcp_servers/|notify\n"},
    {"a rule for what Codex runs unasked", ".codex/rules/*.rules", SYNTAX_PROGRAM, COMMENT_LINE},
    {"Gemini CLI would act on it",
     ".gemini/settings.json .gemini/extensions/*/gemini-extension.json",
     SYNTAX_JSON,
     ABOUT_COMMANDS "|(ui|theme|model|output|contextFileName|context/(fileName|fileFiltering)|"
     "general/(vimMode|checkpointing)|privacy)\n",
     .grouped = "(" SERVER "|" HOOK "|tools/(allowed|exclude))\n", .restrictions = "tools/exclude\n",
     .automatic = "(?!tools/(allowed|exclude|core))"},
    {"Gemini CLI would act on it", ".gemini/commands/**/*.toml .gemini/policies/*.toml",
     SYNTAX_TOML,
     "description\n|prompt\n(?!.*!\\{)", .grouped = "rule\n"},
    {"Gemini CLI would run it", ".gemini/.env .gemini/sandbox.@(Dockerfile|bashrc)", SYNTAX_PROGRAM,
     COMMENT_LINE},
    /* Without a .gemini/.env, Gemini CLI loads the project's .env. Only its own variables count. */
    {"Gemini CLI would act on it", ".env", SYNTAX_LINES, "line\n(#|(?!.*" GEMINI_VARIABLES "))",
     .trigger = GEMINI_VARIABLES},
    {"OpenCode would act on it",
     "opencode.json?(c) .opencode/opencode.json?(c) .opencode/tui.json?(c)", SYNTAX_JSON,
     "(\\$schema|model|small_model|default_agent|username|theme|keybinds|tui|layout|logLevel|"
     "autoupdate|snapshot|compaction|watcher|tool_output|scroll_\\w+|diff_style|mouse|"
     "mcp/" NAME "/timeout|command/" NAME "/(description|agent|model|subtask)|"
     "(agent|mode)/" NAME "/(" OPENCODE_AGENT "|prompt))\n" NO_SUBSTITUTION "|"
     "instructions\n(?!.*\\.\\.)[\\w.][\\w./*-]*$|share\n(manual|disabled)$|"
     "(lsp|formatter)\nfalse$|"
     "command/" NAME "/template\n(?!.*!`)" NO_SUBSTITUTION,
     .grouped = "(plugin|(mcp|lsp|formatter)/" NAME ")\n",
     .restrictions = "((agent|mode)/" NAME "/)?" OPENCODE_RESTRICTION,
     .automatic = "mcp/|lsp/|formatter/|shell\n", .modules = "plugin\n"},
    {"OpenCode would act on it", "tui.json?(c)", SYNTAX_JSON, "(?!plugin[/\n])",
     .grouped = "plugin\n", .modules = "plugin\n", .trigger = "plugin|\\\\u00"},
    {"OpenCode would act on it", ".opencode/@(agent|mode|command)?(s)/**/*.md", SYNTAX_MARKDOWN,
     "(" OPENCODE_AGENT "|name|agent|subtask)\n", .restrictions = OPENCODE_RESTRICTION,
     .automatic = "!\n"},
    {"OpenCode would run it", ".opencode/skill?(s)/**/SKILL.md", SYNTAX_MARKDOWN, "(?!!\n)",
     .automatic = "!\n"},
    /* Unlike Claude Code, OpenCode also runs a command whose `!` ends a word. */
    {"OpenCode would run it", ".opencode/command?(s)/**/*.md .opencode/skill?(s)/**/SKILL.md",
     SYNTAX_LINES, .trigger = "[\\w`]!`[^`]+`"},
    {"OpenCode would run it", ".opencode/@(plugin|tool)?(s)/*.[jt]s "
     ".opencode/@(plugin|tool)?(s)/!(node_modules)/**/*.?([cm])[jt]s",
     SYNTAX_PROGRAM, "line\n(//|$)"},
    {"Cursor would act on it", ".cursor/cli.json .cursor/permissions.json .cursor/sandbox.json",
     SYNTAX_JSON, "(version|editor)\n", .grouped = "permissions/\\w+\n",
     .restrictions = "permissions/deny\n"},

    {"VS Code would act on it", ".vscode/settings.json", SYNTAX_JSON, VSCODE_SETTING,
     .automatic = REST "(?i:path|command|executable|runtime)\n"},
    {"VS Code would run it", ".vscode/tasks.json .vscode/launch.json", SYNTAX_JSON, VSCODE_LABELS,
     .grouped = "(tasks|configurations|compounds|inputs)\n", .automatic = ".*folderOpen"},
    {"VS Code would act on it", "*.code-workspace", SYNTAX_JSON,
     "(folders/name|extensions)\n|"
     "folders/path\n(?!.*(\\.\\.|node_modules|vendor))[\\w.][\\w./ -]*$|"
     "settings/" VSCODE_SETTING "|(tasks|launch)/" VSCODE_LABELS,
     .grouped = "(tasks|launch)/\\w+\n", .automatic = ".*folderOpen"},
    {"a JetBrains editor would act on it",
     ".idea/*.xml .idea/@(runConfigurations|tools)/*.xml *.run.xml *.ipr *.iws", SYNTAX_XML,
     "project/@version\n|(project/)?component:(ProjectModuleManager|VcsDirectoryMappings|Encoding|"
     "ProjectRootManager|ChangeListManager|ProjectId|ProjectViewState|ProjectColorInfo|TaskManager|"
     "Git\\.Settings|Vcs\\.Log\\.\\w+|VcsManagerConfiguration|AutoImportSettings|RecentsManager|"
     "SpellCheckerSettings|FileTemplateManagerImpl|JavaScriptLibraryMappings|JavaScriptSettings|"
     "ProjectCodeStyleConfiguration|InspectionProjectProfileManager|CopyrightManager|"
     "ExternalStorageConfigurationManager|SqlDialectMappings|MarkdownSettings\\w*)\n",
     .grouped = REST "/(configuration|TaskOptions|tool)\n", .automatic = REST "/TaskOptions\n"},
    {"a dev container would act on it",
     ".devcontainer.json .devcontainer/devcontainer.json .devcontainer/*/devcontainer.json",
     SYNTAX_JSON,
     "(\\$schema|name|forwardPorts|portsAttributes|otherPortsAttributes|hostRequirements|"
     "shutdownAction|waitFor)\n|customizations/vscode/settings/" VSCODE_SETTING,
     .grouped = "(features/" NAME "|mounts|customizations/vscode/extensions)\n",
     .automatic = "\\w+Command"},
    {"a dev container would run it", ".devcontainer/*@(Dockerfile*|compose*.y?(a)ml) "
     ".devcontainer/*/*@(Dockerfile*|compose*.y?(a)ml)", SYNTAX_PROGRAM, COMMENT_LINE},

    {"direnv would run it", ".envrc", SYNTAX_PROGRAM, COMMENT_LINE, .automatic = ""},
    {"mise would act on it",
     "mise.toml mise.*.toml .mise.toml .mise.*.toml .rtx.toml .rtx.*.toml "
     "mise/config*.toml .mise/config*.toml "
     "mise/conf.d/*.toml .mise/conf.d/*.toml .config/mise*.toml .config/mise/*.toml "
     ".config/mise/conf.d/*.toml", SYNTAX_TOML,
     "(min_version|tools/[\\w-]+(/version)?)\n[\\w.-]+$|tasks/" NAME "/description\n(?!.*\\{[{%])|"
     PLAIN_VARIABLES, .automatic = "hooks/|env/_"},
    {"mise would act on it", ".tool-versions", SYNTAX_LINES,
     "line\n[\\w .+-]*(#(?!.*\\{[{%]).*)?$"},

    {"a hook manager would run it", ".husky/!(.gitignore|*.md) .lefthook/*/* .lefthook-local/*/* "
     ".huskyrc?(.*) husky.config.* .simple-git-hooks.?([cm])js simple-git-hooks.?([cm])js "
     "lint-staged.config.* .lintstagedrc.?([cm])[jt]s", SYNTAX_PROGRAM, COMMENT_LINE, .automatic = ""},
    {"a hook manager would run it", "package.json", SYNTAX_JSON,
     "(?!(husky|simple-git-hooks|lint-staged|nano-staged|gitHooks|pre-commit|pre-push)[/\n])",
     .automatic = "", .trigger = "husky|-staged|git-hooks|gitHooks|pre-commit|pre-push|\\\\u00"},
    {"a hook manager would run it", "package.y?(a)ml", SYNTAX_YAML, "(?!lint-staged[/\n])",
     .automatic = "", .trigger = "-staged|\\\\[xu]"},
    {"a hook manager would run it",
     ".simple-git-hooks.json simple-git-hooks.json .lintstagedrc.json "
     ".nano-staged.json lefthook*.json?(c) .lefthook*.json?(c) .config/lefthook*.json?(c)",
     SYNTAX_JSON, "\\$schema\n", .automatic = ""},
    {"a hook manager would run it",
     "lefthook*.y?(a)ml .lefthook*.y?(a)ml .config/lefthook*.y?(a)ml",
     SYNTAX_YAML, "(min_version|colors|output|skip_output|no_tty|" NAME "/(parallel|piped)|"
     NAME "/(commands/" NAME "|jobs)/(name|glob|exclude|tags|stage_fixed|fail_text))\n",
     .automatic = ""},
    {"a hook manager would run it", ".pre-commit-config.y?(a)ml", SYNTAX_YAML,
     "(ci|fail_fast|minimum_pre_commit_version|(repos/hooks/)?(files|exclude)|"
     "repos/hooks/(name|description|types|types_or|exclude_types|verbose))\n",
     .grouped = "repos/hooks\n", .automatic = "repos/hooks\n"},
    {"a hook manager would run it", ".lintstagedrc .lintstagedrc.y?(a)ml .overcommit.yml",
     SYNTAX_YAML, .automatic = ""},
    {"a hook manager would run it",
     "lefthook*.toml .lefthook*.toml .config/lefthook*.toml prek.toml",
     SYNTAX_TOML, .automatic = ""},
};
/* clang-format on */

/* One of a kind's patterns. */
struct lookup {
    const struct kind *kind;
    const char *rest; /* what follows the first name */
    char first[];
};

static GPtrArray *list_lookups(void)
{
    GPtrArray *lookups = ux_list_new();

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        EACH_PIECE (pattern, kinds[i].patterns, " ") {
            const size_t size = strlen(pattern) + 1;
            struct lookup *lookup = g_malloc(sizeof *lookup + size);
            char *rest = memcpy(lookup->first, pattern, size);

            strsep(&rest, "/");
            lookup->kind = &kinds[i];
            lookup->rest = rest ?: "";
            g_ptr_array_add(lookups, lookup);
        }
    }
    return lookups;
}

/*
 * The names to look for in DIRECTORY. A small commit must not pay for listing a huge directory, so
 * there this gives only the first names of the patterns, and the names that the job changed.
 */
static GPtrArray *list_names(const struct survey *survey, GPtrArray *lookups, const char *directory)
{
    AUTO(tree_version_clear) struct version found = tree_find(survey->after, directory);

    if (found.attr.size < LARGE_DIRECTORY || g_strcmp0(found.origin, directory) != 0)
        return survey_list(survey, directory);
    GPtrArray *names = ux_list_new();

    EACH (const struct lookup, lookup, lookups)
        if (!g_ptr_array_find_with_equal_func(names, lookup->first, g_str_equal, NULL))
            g_ptr_array_add(names, g_strdup(lookup->first));
    if (found.node && found.node->names)
        EACH_IN_TREE (const struct image_name, row, found.node->names)
            g_ptr_array_add(names, g_strdup(row->name));
    return names;
}

static void guard_project(struct survey *survey, GPtrArray *lookups, const struct trace *project)
{
    g_autoptr(GPtrArray) names = list_names(survey, lookups, project->real);

    EACH (const char, name, names) {
        EACH (const struct lookup, lookup, lookups) {
            if ((*lookup->first != *name && *lookup->first != '*') ||
                fnmatch(lookup->first, name, FNM_EXTMATCH) == FNM_NOMATCH)
                continue;
            AUTO(trace_clear) struct trace trace = trace_follow(survey, project, name);

            trace_expand(survey, &trace, lookup->rest, autorun_guard_file,
                         &(struct guard){lookup->kind, name, project->real});
        }
    }
}

/* Packages are not checked, but a link from outside them can make one into a project. */
static void guard_link(struct survey *survey, GPtrArray *lookups, const char *link)
{
    AUTO(trace_clear) struct trace start = trace_begin(base_workspace(survey->after->base));
    AUTO(trace_clear) struct trace trace = trace_follow(survey, &start, link);

    if (S_ISDIR(trace.mode) && survey_is_in_package(survey, trace.real))
        guard_project(survey, lookups, &trace);
}

void autorun_review_tools(struct survey *survey)
{
    g_autoptr(GPtrArray) lookups = list_lookups();

    EACH (const char, directory, survey->directories) {
        AUTO(trace_clear) struct trace project = trace_begin(directory);

        if (!strstr(directory, "/.git/objects/") && !survey_is_in_package(survey, directory))
            guard_project(survey, lookups, &project);
    }
    EACH (const struct change, change, survey->reviewer->changes->list)
        if (S_ISLNK(change->shown.new_mode) && !survey_is_in_package(survey, change->new->path))
            guard_link(survey, lookups, change->new->path);
}
