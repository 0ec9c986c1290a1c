/*
 * Claude Code's ~/.claude.json has the user's preferences and MCP servers, the account that is
 * logged in, and a record of every project. The file that a job sees is composed of three parts:
 * the safe part of the user's file, the changes that this workspace's jobs have made, and the jobs'
 * account.
 */
#include "persist/internal.h"

#define ACCOUNT "account.json"

static const char *const preferences[] = {
    "autoCompactEnabled",
    "autoUpdates",
    "bypassPermissionsModeAccepted",
    "diffTool",
    "editorMode",
    "hasCompletedOnboarding",
    "lastOnboardingVersion",
    "lastReleaseNotesSeen",
    "mcpServers",
    "preferredNotifChannel",
    "shiftEnterKeyBindingInstalled",
    "theme",
    "verbose",
    NULL,
};

static const char *const project_preferences[] = {
    "allowedTools",
    "disabledMcpServers",
    "disabledMcpjsonServers",
    "enabledMcpjsonServers",
    "hasClaudeMdExternalIncludesApproved",
    "hasCompletedProjectOnboarding",
    "hasTrustDialogAccepted",
    "mcpServers",
    NULL,
};

/* Without these, a new workspace would ask to log in again. */
static const char *const account[] = {
    "customApiKeyResponses", "hasCompletedOnboarding", "lastOnboardingVersion",
    "oauthAccount",          "primaryApiKey",          NULL,
};

static json_t *pick(json_t *object, const char *const *keys)
{
    json_t *picked = json_object();

    for (; *keys; keys++)
        if (json_object_get(object, *keys))
            json_object_set(picked, *keys, json_object_get(object, *keys));
    return picked;
}

json_t *claude_pick_settings(json_t *whole, const char *workspace)
{
    json_t *picked = pick(whole, preferences), *projects = json_object(), *project;
    const char *path;

    json_object_foreach (json_object_get(whole, "projects"), path, project)
        if (ux_path_below(path, workspace))
            json_object_set_new(projects, path, pick(project, project_preferences));
    if (json_object_size(projects) > 0)
        json_object_set(picked, "projects", projects);
    json_decref(projects);
    return picked;
}

static json_t *shown_user_settings(const char *path, const struct home_job *view)
{
    g_autoptr(json_t) whole = blanked_read_user_file(path, view);
    g_autoptr(json_t) picked = claude_pick_settings(whole, view->workspace);
    json_t *blanked = blanked_json(picked);
    g_autofree char *text = json_dumps(blanked, 0);

    home_agent_show_named(view, text ?: "");
    return blanked;
}

static char *account_path(const struct agent *agent)
{
    g_autofree char *folder = places_login_folder(agent);
    return ux_path_join(folder, ACCOUNT);
}

int claude_compose_settings(const struct persistent *place, const struct home_job *view)
{
    const char *path = place->paths->pdata[0];
    g_autofree char *copy = g_strconcat(place->snapshot, path, NULL);
    g_autofree char *saved = places_saved_path(place, path), *above = g_path_get_dirname(copy);
    g_autofree char *login = account_path(place->agent);
    g_autoptr(json_t) settings = shown_user_settings(path, view);
    g_autoptr(json_t) changes = persist_read_json(saved);
    g_autoptr(json_t) logged_in = persist_read_json(login);

    if (access(copy, F_OK) == 0)
        return 0;
    TRY(SYS(g_mkdir_with_parents(above, 0700)));
    if (!changes && access(saved, F_OK) == 0)
        return SYS(link(saved, copy)); /* it is not JSON, so the agent must deal with it */
    json_object_update_recursive(settings, changes);
    json_object_update(settings, logged_in);
    return json_object_size(settings) > 0 ? persist_write_json(copy, settings) : 0;
}

int claude_save_account(const struct agent *agent, json_t *before, json_t *after)
{
    g_autoptr(json_t) old = pick(before, account);
    g_autoptr(json_t) own = pick(after, account);
    g_autofree char *folder = places_login_folder(agent), *path = account_path(agent);

    if (json_equal(old, own))
        return 0;
    AUTO_FD lock = TRY(places_lock(folder));
    g_autoptr(json_t) saved = persist_read_json(path) ?: json_object();

    persist_merge_json(old, own, saved);
    return persist_write_json(path, saved);
}

int claude_save_settings(const struct agent *agent, const char *ancestor, const char *ours,
                         const char *theirs)
{
    g_autoptr(json_t) old = persist_read_json(ancestor);
    g_autoptr(json_t) own = persist_read_json(ours);
    g_autoptr(json_t) changes = persist_read_json(theirs) ?: json_object();

    if (!own)
        return 0;
    TRY(claude_save_account(agent, old, own));
    persist_merge_json(old, own, changes);
    for (const char *const *key = account; *key; key++)
        json_object_del(changes, *key);
    return persist_write_json(ours, changes);
}
