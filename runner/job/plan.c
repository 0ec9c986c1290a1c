#include "job/plan.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "environment/environment.h"
#include "environment/scratch.h"
#include "job/hook_files.h"
#include "ux/error.h"
#include "ux/mask.h"
#include "ux/path.h"
#include "ux/text.h"

/* These are read on every exec and seldom written, so it pays to bypass the view. */
static const char *const system_directories[] = {"/usr", "/bin", "/sbin", "/lib", "/lib64"};

static char *quote_command(char *const *command)
{
    GString *line = g_string_new(NULL);

    for (; *command; command++)
        ux_text_add_word(line, *command);
    return g_string_free(line, false);
}

static int choose_directories(const struct ux_job_options *options, struct job_plan *plan)
{
    g_autofree char *here = NULL;
    int r = ux_path_directory(".", &here);

    TRY(options->directory ? 0 : r);

    g_autofree char *chosen = g_strdup(options->directory) ?: ux_workspace_around(here);
    TRY(ux_workspace_check_directory(chosen, false, &plan->workspace));

    const char *const *extras = (const char *const *)options->outside.extras;
    bool is_inside =
        here && (ux_path_below(here, plan->workspace) || ux_path_within_any(here, extras));
    plan->directory = g_strdup(is_inside ? here : plan->workspace);
    return 0;
}

static void choose_home(const struct ux_job_options *options, struct job_plan *plan)
{
    plan->home = realpath(g_get_home_dir(), NULL);
    if (!plan->home || g_strv_contains(sandbox_private_directories, plan->home))
        return;
    g_ptr_array_add(plan->exposed, plan->home);
    plan->alias = ux_policy_alias(plan->home, plan->workspace, options->outside.extras);
}

static void show_repository(struct job_plan *plan, const char *directory)
{
    g_autofree char **places = ux_workspace_git_places(directory); /* the plan takes the strings */

    for (char **place = places; *place; place++) {
        g_ptr_array_add(plan->repositories, *place);
        g_ptr_array_add(plan->exposed, *place);
    }
}

int job_plan_begin(const struct ux_job_options *options, struct job_plan *plan)
{
    plan->committed = g_ptr_array_new_null_terminated(2, NULL, true);
    plan->exposed = g_ptr_array_new_null_terminated(8, NULL, true);
    plan->repositories = g_ptr_array_new_null_terminated(1, g_free, true);
    plan->binds = g_ptr_array_new_null_terminated(8, NULL, true);
    plan->files = g_ptr_array_new_null_terminated(1, g_free, true);
    if (options->name)
        TRY(ux_transaction_check_name(options->name));
    TRY(choose_directories(options, plan));
    return ux_policy_source_read(&options->policy_source, &plan->policy_source);
}

int job_plan_make(const struct ux_job_options *options, struct job_plan *plan)
{
    plan->defers_units = geteuid() == 0 && options->root && strcmp(plan->workspace, "/") == 0 &&
                         access("/run/systemd/system", F_OK) == 0;
    TRY(environment_build(options, plan->directory, plan->defers_units, &plan->environment));
    plan->secrets = environment_secrets(options, plan->environment);
    ux_mask_variables(plan->secrets);
    TRY(ux_check_fuse());
    TRY(sandbox_check_streams());
    TRY(net_open(&options->net, &plan->net));
    if (options->commit.swap)
        TRY(ux_commit_check_swap(plan->workspace));
    choose_home(options, plan);
    show_repository(plan, plan->workspace);
    for (char *const *extra = options->outside.extras; extra && *extra; extra++)
        show_repository(plan, *extra);
    plan->scratch = scratch_find(plan->environment, plan->home, plan->workspace);
    plan->variable_names = environment_names(options->variables);
    plan->settings = environment_settings(options);
    plan->setting_names = environment_names(plan->settings);
    for (size_t i = 0; i < G_N_ELEMENTS(system_directories); i++)
        g_ptr_array_add(plan->exposed, (void *)system_directories[i]);
    plan->command = *options->command ? quote_command(options->command) : g_strdup("uxfs exec");
    return 0;
}

void job_plan_clear(struct job_plan *plan)
{
    g_clear_pointer(&plan->exposed, g_ptr_array_unref);
    g_clear_pointer(&plan->binds, g_ptr_array_unref);
    g_clear_pointer(&plan->files, g_ptr_array_unref);
    g_clear_pointer(&plan->repositories, g_ptr_array_unref);
    g_strfreev(plan->environment);
    g_strfreev(plan->job_environment);
    g_strfreev(plan->secrets);
    g_strfreev(plan->scratch);
    g_strfreev(plan->variable_names);
    g_strfreev(plan->settings);
    g_strfreev(plan->setting_names);
    g_clear_pointer(&plan->committed, g_ptr_array_unref);
    g_clear_pointer(&plan->policy_source, g_variant_unref);
    g_clear_pointer(&plan->net, net_close);
    g_free(plan->workspace);
    g_free(plan->hosts);
    g_free(plan->directory);
    g_free(plan->home);
    g_free(plan->alias);
    g_free(plan->command);
}

static struct ux_requirements requirements_of(const struct job_plan *plan,
                                              const struct ux_job_options *options)
{
    const struct ux_requirements *earlier = options->check.requirements;
    struct ux_requirements requirements = {
        (char *)options->check.command, (char *)options->verification.command,
        (char *)options->commit.message, options->choice == UX_REVIEW};

    if (options->check.command) {
        requirements.directory = earlier ? earlier->directory : plan->directory;
        requirements.settings = earlier ? earlier->settings : plan->settings;
    }
    return requirements;
}

struct ux_server_options job_plan_server(const struct job_plan *plan,
                                         const struct ux_job_options *options)
{
    return (struct ux_server_options){
        .name = options->name,
        .must_be_new = options->must_be_new,
        .command = plan->command,
        .masked = sandbox_private_directories,
        .exposed = UX_STRV(plan->exposed),
        .most_staged = options->limits.staged,
        .alias = plan->alias,
        .policy_source = plan->policy_source,
        .secrets = plan->secrets,
        .outside = options->outside,
        .needs = {plan->environment, options->command, plan->directory,
                  (char *const *)plan->repositories->pdata},
        .scratch = plan->scratch,
        .allowed = options->net.allowed,
        .variables = plan->variable_names,
        .passed = plan->setting_names,
        .requirements = requirements_of(plan, options),
        .trial = options->is_trial ? &options->commit : NULL,
    };
}

static bool overlaps_any(GPtrArray *paths, const char *path)
{
    EACH (const char, each, paths)
        if (ux_path_overlaps(each, path))
            return true;
    return false;
}

/*
 * The job's private /run covers the view's, so what the policy shows there needs mounts of its own.
 */
static void show_in_run(struct job_plan *plan)
{
    g_autoptr(GPtrArray) shown = ux_policy_shown_in(plan->policy, "/run");

    EACH (const char, path, shown)
        if (strcmp(path, "/run") != 0 && !overlaps_any(plan->repositories, path) &&
            !overlaps_any(plan->committed, path) && access(path, F_OK) == 0) {
            g_autofree char *real = ux_path_resolve(path);

            if (strcmp(real, path) == 0)
                g_ptr_array_add(plan->repositories, g_steal_pointer(&real));
        }
}

int job_plan_finish(struct job_plan *plan, const struct ux_job_options *options,
                    struct ux_server *server, const char *store)
{
    plan->policy = ux_server_policy(server);
    plan->job_environment = g_environ_setenv(g_strdupv(plan->environment), "UXFS_TRANSACTION",
                                             ux_server_name(server), true);
    g_ptr_array_add(plan->committed, plan->workspace);
    if (ux_server_gitdir(server))
        g_ptr_array_add(plan->committed, (void *)ux_server_gitdir(server));
    for (char *const *extra = ux_server_extras(server); *extra; extra++)
        g_ptr_array_add(plan->committed, *extra);
    for (size_t i = 0; i < G_N_ELEMENTS(system_directories) && !options->root; i++) {
        const char *path = system_directories[i];
        struct stat status;

        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
            !overlaps_any(plan->committed, path) && !overlaps_any(plan->repositories, path) &&
            !ux_path_overlaps(store, path) && !(plan->home && ux_path_below(plan->home, path)) &&
            !ux_server_has_staged(server, path) && !ux_policy_restricts(plan->policy, path))
            g_ptr_array_add(plan->binds, (void *)path);
    }
    show_in_run(plan);
    if (options->helper && !options->is_trial)
        hook_files_add(plan, server);
    TRY(net_attach_policy(plan->net, ux_policy_destinations(plan->policy),
                          ux_server_audit(server)));
    plan->hosts = net_hosts(plan->net);
    return 0;
}

struct sandbox_plan job_plan_sandbox(const struct job_plan *plan,
                                     const struct ux_job_options *options)
{
    return (struct sandbox_plan){
        .committed = UX_STRV(plan->committed),
        .repositories = UX_STRV(plan->repositories),
        .hosts = plan->hosts,
        .files = UX_STRV(plan->files),
        .sockets = net_sockets,
        .socket_count = NET_SOCKETS,
        .agent = options->net.ssh_agent,
        .directory = plan->directory,
        .binds = UX_STRV(plan->binds),
        .uxfs = options->uxfs,
        .helper = options->helper,
        .command = options->command,
        .environment = plan->job_environment,
        .root = options->root,
        .defers_units = plan->defers_units,
        .policy = plan->policy,
    };
}
