#include "job/hook_files.h"

#include "ux/error.h"

#define CLAUDE_PLUGIN "/run/uxfs/uncaged"
#define CLAUDE_VARIABLE "CLAUDE_CODE_PLUGIN_DIRS"
#define CODEX_HOOKS "/etc/codex/hooks.json"
#define CODEX_SETTINGS "/etc/codex/config.toml"

/* Codex has all but the last. It reports a failed tool call as it does any other. */
static const char *const events[] = {"SessionStart", "UserPromptSubmit", "PostToolUse", "Stop",
                                     "PostToolUseFailure"};

/* Takes SETTINGS, adds our hook for the first COUNT events, and returns the text for g_free(). */
static char *add_hooks(json_t *settings, size_t count)
{
    g_autoptr(json_t) owned = settings;

    json_object_update_missing_new(settings, json_pack("{s:{}}", "hooks"));
    for (size_t i = 0; i < count; i++) {
        json_t *hooks = json_object_get(settings, "hooks");

        json_object_update_missing_new(hooks, json_pack("{s:[]}", events[i]));
        json_array_append_new(json_object_get(hooks, events[i]),
                              json_pack("{s:[{s:s, s:s}]}", "hooks", "type", "command", "command",
                                        "exec " UX_JOB_HELPER " hook"));
    }
    return json_dumps(settings, JSON_INDENT(2));
}

/* As a plugin, since an organisation that serves its own managed settings has local ones skipped.
 */
static void add_for_claude(struct job_plan *plan)
{
    const char *own = g_environ_getenv(plan->job_environment, CLAUDE_VARIABLE);
    g_autofree char *all = g_strjoin(":", CLAUDE_PLUGIN, own && *own ? own : NULL, NULL);

    plan->job_environment = g_environ_setenv(plan->job_environment, CLAUDE_VARIABLE, all, true);
    g_ptr_array_add(plan->files, g_strdup(CLAUDE_PLUGIN "/.claude-plugin/plugin.json"));
    g_ptr_array_add(plan->files, g_strdup("{\"name\": \"uncaged\"}\n"));
    g_ptr_array_add(plan->files, g_strdup(CLAUDE_PLUGIN "/hooks/hooks.json"));
    g_ptr_array_add(plan->files, add_hooks(json_object(), G_N_ELEMENTS(events)));
}

/* Codex skips a hook from anywhere else until the user has trusted it. The host's own hooks stay.
 */
static int add_for_codex(struct ux_server *server)
{
    json_error_t error;
    json_t *settings =
        access(CODEX_HOOKS, F_OK) == 0 ? json_load_file(CODEX_HOOKS, 0, &error) : json_object();

    if (!settings)
        return ux_refuse(-EINVAL, "cannot read " CODEX_HOOKS ": %s", error.text);

    g_autofree char *text = add_hooks(settings, G_N_ELEMENTS(events) - 1);
    return ux_server_show_system_file(server, CODEX_HOOKS, text);
}

/*
 * Codex would otherwise copy itself, some 400 MB, in order to start a server that outlives its
 * session. No other job could use that server, and ending it would hold the commit. The user's own
 * settings override this file.
 */
static void turn_off_codex_server(struct ux_server *server)
{
    if (access(CODEX_SETTINGS, F_OK) < 0)
        ux_server_show_system_file(server, CODEX_SETTINGS,
                                   "[features]\ndaemon_auto_start = false\n");
}

static bool may_run(const struct ux_policy *policy, const char *program)
{
    g_autofree char *real = realpath(program, NULL);

    return !ux_refuses(ux_policy_on_program(policy, real ?: program, program).verdict);
}

void hook_files_add(struct job_plan *plan, struct ux_server *server)
{
    const bool has_claude = ux_server_has_profile_of(server, "claude"),
               has_codex = ux_server_has_profile_of(server, "codex");

    if (!has_claude && !has_codex)
        return;
    if (has_codex)
        turn_off_codex_server(server);
    if (!may_run(plan->policy, "/bin/sh")) {
        ux_notify(
            "the agent's turns will not be marked, since its hooks need `allow exec /bin/sh`");
        return;
    }
    if (has_claude)
        add_for_claude(plan);
    if (has_codex && add_for_codex(server) < 0)
        ux_warn("Codex's turns will not be marked: %s", ux_error()->message);
}
