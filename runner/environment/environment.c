#include "environment/environment.h"

#include <string.h>

#include "environment/invocation.h"
#include "environment/variables.h"
#include "sandbox/sandbox.h"
#include "ux/error.h"
#include "ux/logins.h"
#include "ux/path.h"

/* Without these, common programs contact a host unasked, which would get the run refused. */
static const struct {
    const char *name, *value;
} quiet_settings[] = {
    {"AWS_EC2_METADATA_DISABLED", "true"},
    {"CHECKPOINT_DISABLE", "1"},
    {"DOTNET_CLI_TELEMETRY_OPTOUT", "1"},
    {"NEXT_TELEMETRY_DISABLED", "1"},
    {"NO_UPDATE_NOTIFIER", "1"},
    {"PIP_DISABLE_PIP_VERSION_CHECK", "1"},
    {"YARN_ENABLE_TELEMETRY", "0"},
    {"npm_config_audit", "false"},
    {"npm_config_update_notifier", "false"},
};

static void report_withheld(char **built)
{
    g_auto(GStrv) names = g_listenv();
    g_autoptr(GPtrArray) withheld = g_ptr_array_new_null_terminated(8, NULL, true);

    for (char **name = names; *name; name++)
        if (!g_environ_getenv(built, *name) && !variables_is_automatic(*name) &&
            !variables_is_expected(*name))
            g_ptr_array_add(withheld, *name);
    if (withheld->len > 0)
        invocation_remove_inherited(withheld);
    /* Tools rely on these variables, so report them even if they were only inherited. */
    for (char **name = names; *name; name++)
        if (!g_environ_getenv(built, *name) && variables_is_expected(*name))
            g_ptr_array_add(withheld, *name);
    if (withheld->len == 0)
        return;

    g_autofree char *list = g_strjoinv(", ", (char **)withheld->pdata);
    ux_notify(
        "withheld from the job, as what may be a secret or is only the host's: %s; `--env %s` "
        "passes it",
        list, withheld->len == 1 ? list : "NAME");
}

static char **list_harmless(void)
{
    g_auto(GStrv) names = g_listenv();
    g_autoptr(GStrvBuilder) harmless = g_strv_builder_new();

    for (char **name = names; *name; name++) {
        g_autofree char *variable = g_strconcat(*name, "=", g_getenv(*name), NULL);

        if (variables_is_harmless(*name, variable + strlen(*name) + 1))
            g_strv_builder_add(harmless, variable);
    }
    return g_strv_builder_end(harmless);
}

/* fnm and NixOS put links on PATH that are in /run, which a job does not have. */
static char *resolve_run(const char *path)
{
    g_auto(GStrv) directories = g_strsplit(path, ":", -1);

    for (char **each = directories; *each; each++)
        if (ux_path_below(*each, "/run")) {
            g_autofree char *given = *each;
            *each = ux_path_resolve(given);
        }
    return g_strjoinv(":", directories);
}

int environment_build(const struct ux_job_options *options, const char *directory,
                      bool defers_units, char ***ret)
{
    g_auto(GStrv) built = g_environ_setenv(list_harmless(), "PWD", directory, true);

    if (options->net.ssh_agent)
        built = g_environ_setenv(built, "SSH_AUTH_SOCK", SANDBOX_AGENT, true);
    if (defers_units)
        built = g_environ_setenv(built, "SYSTEMD_OFFLINE", "1", true);
    for (char *const *extra = options->variables; extra && *extra; extra++) {
        g_autofree char *name = g_strndup(*extra, strcspn(*extra, "="));
        const char *value = (*extra)[strlen(name)] ? *extra + strlen(name) + 1 : g_getenv(name);

        if (!*name)
            return ux_remedy(ux_refuse(-EINVAL, "--env was given no variable's name"),
                             "write --env NAME or --env NAME=VALUE");
        if (value)
            built = g_environ_setenv(built, name, value, true);
    }
    report_withheld(built);
    for (size_t i = 0; i < G_N_ELEMENTS(quiet_settings); i++)
        built = g_environ_setenv(built, quiet_settings[i].name, quiet_settings[i].value, false);

    /*
     * The real sudo cannot work with a single user id, and it drops SYSTEMD_OFFLINE. In those two
     * cases the sandbox's own sudo comes first on PATH.
     */
    g_autofree char *usual =
        resolve_run(g_environ_getenv(built, "PATH") ?: "/usr/local/bin:/usr/bin:/bin");
    g_autofree char *path = (options->root && geteuid() != 0) || defers_units
                                ? g_strconcat(SANDBOX_BIN ":", usual, NULL)
                                : g_strconcat(usual, ":" SANDBOX_BIN, NULL);
    *ret = g_environ_setenv(g_steal_pointer(&built), "PATH", path, true);
    return 0;
}

char **environment_names(char *const *variables)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, g_free, true);

    for (; variables && *variables; variables++)
        g_ptr_array_add(names, g_strndup(*variables, strcspn(*variables, "=")));
    return (char **)g_ptr_array_free(g_steal_pointer(&names), false);
}

char **environment_settings(const struct ux_job_options *options)
{
    g_auto(GStrv) given = environment_names(options->variables);
    char **settings = list_harmless();

    for (char **name = given; *name; name++)
        settings = g_environ_unsetenv(settings, *name);
    return settings;
}

/*
 * A model's name or a path is no secret, even if its variable is withheld by default, as TMPDIR and
 * KEY_FILE are.
 */
static bool may_be_secret(const char *name, const char *value)
{
    if (g_str_has_suffix(name, "_MODEL") && !logins_looks_like_token(value))
        return false;
    return !variables_is_harmless(name, value) &&
           !(*value == '/' && variables_is_harmless("FILE", value));
}

char **environment_secrets(const struct ux_job_options *options, char **built)
{
    g_auto(GStrv) names = environment_names(options->variables);
    char **secrets = g_new0(char *, 1);

    for (char **name = names; *name; name++) {
        const char *value = g_environ_getenv(built, *name);

        if (value && may_be_secret(*name, value))
            secrets = g_environ_setenv(secrets, *name, value, true);
    }
    return secrets;
}
