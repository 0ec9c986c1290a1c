/* What a job sees outside the workspace: what any job needs, and what this one was given. */
#include <string.h>

#include "home/agents.h"
#include "home/caches.h"
#include "policy/internal.h"

/* A job may continue the conversations that the user had with the agent in this workspace. */
static void show_conversations(struct ux_policy *policy, const struct agent *agent,
                               const char *directory, const char *project)
{
    g_autofree char *path = home_agent_find_project(agent, directory, project);

    if (!path)
        return;
    place_readable(policy, path, "they are this workspace's conversations");
    protections_exempt(policy, path, ux_path_name(agent->directory));
}

/* A protection may cover the agent's whole directory, but must not hide the set-up from it. */
static void show_set_up(struct ux_policy *policy, const struct agent *agent, const char *directory)
{
    GPtrArray *shown = visibility_list(policy->view.visibility);
    const unsigned first = shown->len;

    home_agent_show_set_up(agent, &policy->view, directory);
    for (unsigned i = first; i < shown->len; i++)
        if (ux_path_below(shown->pdata[i], directory) && strcmp(shown->pdata[i], directory) != 0)
            protections_exempt(policy, shown->pdata[i], ux_path_name(agent->directory));
    redact_add_agent(policy, directory);
}

/* A `keep` path within PATH is redundant, since the agent's whole directory is persistent. */
static void drop_persistent(struct ux_policy *policy, const char *path)
{
    for (unsigned i = policy->persistent->len; path && i-- > 0;)
        if (ux_path_below(policy->persistent->pdata[i], path))
            g_ptr_array_remove_index(policy->persistent, i);
}

/* Returns false if the agent's directory overlaps one that commits. */
static bool show_directory(struct ux_policy *policy, const struct agent *agent,
                           const struct ux_needs *needs, GStrvBuilder *fields)
{
    AUTO(home_agent_place_clear) struct agent_place place = home_agent_locate(agent, &policy->view);

    if (!place.directory || (agent->settings && !place.settings))
        return false;
    show_set_up(policy, agent, place.directory);
    if (agent->projects) {
        show_conversations(policy, agent, place.directory, policy->workspace);
        show_conversations(policy, agent, place.directory, needs->directory);
    }
    drop_persistent(policy, place.directory);
    drop_persistent(policy, place.settings);
    g_strv_builder_add_many(fields, agent->name, place.directory, place.settings ?: "", NULL);
    return true;
}

/* A further directory has no login or conversations, so it may well be a part of the workspace. */
static void show_agent(struct ux_policy *policy, const struct agent *agent,
                       const struct ux_needs *needs, GStrvBuilder *fields)
{
    if (!show_directory(policy, agent, needs, fields))
        policy->keep_overlap = "the directory of its profile's agent";
    for (const struct agent *further = agent->further; further && further->name; further++)
        show_directory(policy, further, needs, fields);
}

static void show_all(struct visibility *visibility, char *const *paths,
                     enum visibility_extent extent)
{
    for (; paths && *paths; paths++)
        visibility_show(visibility, *paths, extent);
}

void ux_policy_confine(struct ux_policy *policy, const struct ux_needs *needs)
{
    g_autoptr(GStrvBuilder) agents = g_strv_builder_new();
    struct home_job *view = &policy->view;

    *view = (struct home_job){visibility_new(UX_STRV(policy->committed)),
                              ux_path_resolve(policy->home),
                              policy->workspace,
                              needs->environment,
                              redact_add_file,
                              policy};
    home_show_system(view);
    home_show_settings(view);
    home_show_toolchains(view);
    home_show_git_hooks(view, policy->gitdir);
    policy->caches = caches_show(view);
    EACH (const struct agent, agent, policy->agent_profiles)
        show_agent(policy, agent, needs, agents);
    policy->agents = g_strv_builder_end(agents);
    redact_add_moved(policy, needs->environment);
    place_linked_files(policy);

    show_all(view->visibility, needs->repositories, VISIBLE_ALL);
    show_all(view->visibility, needs->scratch, VISIBLE_ENTRY);
    for (char *const *path = needs->scratch; path && *path; path++)
        g_free(home_show(view, *path, VISIBLE_TOOL));
    show_all(view->visibility, (char *const *)policy_persistent_paths(policy), VISIBLE_ENTRY);
    /* A path in the project, such as a script's first line, may pass through the links in $PWD. */
    if (g_getenv("PWD") && *g_getenv("PWD") == '/')
        visibility_show(view->visibility, g_getenv("PWD"), VISIBLE_ENTRY);
    if (needs->command)
        home_show_arguments(view, needs->command, needs->directory);
}

GPtrArray *ux_policy_shown_in(const struct ux_policy *policy, const char *directory)
{
    GPtrArray *shown = g_ptr_array_new_null_terminated(1, NULL, true);
    GPtrArray *lists[] = {policy->granted, visibility_list(policy->view.visibility)};

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        EACH (char, path, lists[i])
            if (ux_path_below(path, directory) &&
                (lists[i] == policy->granted || strcmp(path, directory) != 0))
                g_ptr_array_add(shown, path);
    return shown;
}
