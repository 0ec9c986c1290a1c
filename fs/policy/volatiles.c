#include "policy/volatiles.h"

#include "policy/patterns.h"
#include "ux/path.h"

struct volatiles {
    char *workspace;
    GPtrArray *targets;
    struct patterns *patterns; /* of the targets */
    struct patterns *system;   /* of the defaults that apply to the workspace */
};

/* What a running system writes by itself, and can do without. No service's data belongs here. */
static const char *const system_defaults[] = {
    /* Logs and journals. */
    "/var/log",
    "/var/crash",
    "/var/backups/alternatives.tar.*",
    "/var/backups/apt.extended_states.*",
    "/var/backups/dpkg.*",
    "/var/lib/logrotate",
    "/var/lib/systemd/coredump",
    "/var/lib/systemd/pstore",
    /* Caches. /var/cache itself is not one, because it contains DEBCONF. */
    "/var/cache/*/**",
    "/root/.cache",
    "/home/*/.cache",
    "/var/lib/apt/lists",
    "/var/lib/apt/periodic",
    "/var/lib/command-not-found",
    "/var/lib/mlocate",
    "/var/lib/plocate",
    "/var/lib/systemd/catalog",
    /* Run-time files. */
    "/run",
    "/tmp",
    "/var/tmp",
    "/etc/.pwd.lock",
    "/etc/.updated",
    "/etc/adjtime",
    "/var/.updated",
    "/var/lib/apt/daily_lock",
    "/var/lib/chrony/chrony.drift",
    "/var/lib/dhcp/dhclient*",
    "/var/lib/dpkg/lock*",
    "/var/lib/dpkg/triggers/Lock",
    "/var/lib/nginx/body",
    "/var/lib/nginx/fastcgi",
    "/var/lib/nginx/proxy",
    "/var/lib/nginx/scgi",
    "/var/lib/nginx/uwsgi",
    "/var/lib/php/sessions",
    "/var/lib/sudo/lectured",
    "/var/lib/systemd/backlight",
    "/var/lib/systemd/random-seed",
    "/var/lib/systemd/rfkill",
    "/var/lib/systemd/timers",
    "/var/lib/systemd/timesync",
};

/* Although it is in /var/cache, this has the answers that packages were configured with. */
#define DEBCONF "/var/cache/debconf"

/*
 * A default applies only to a workspace that is above it. Someone whose workspace is
 * /var/log, or is somewhere in /tmp, wants the history of just those files.
 */
static void add_system_defaults(struct volatiles *volatiles)
{
    for (size_t i = 0; i < G_N_ELEMENTS(system_defaults); i++) {
        g_autofree char *glob = NULL, *plain = patterns_split(system_defaults[i], &glob);
        g_autofree char *literal = g_canonicalize_filename(plain, "/");

        if (*(ux_path_below(literal, volatiles->workspace) ?: ""))
            patterns_add(volatiles->system, literal, glob, volatiles, 0);
    }
}

struct volatiles *volatiles_new(const char *workspace)
{
    struct volatiles *volatiles =
        NEW(volatiles, g_strdup(workspace), g_ptr_array_new_null_terminated(1, g_free, true),
            patterns_new(), patterns_new());

    add_system_defaults(volatiles);
    return volatiles;
}

void volatiles_free(struct volatiles *volatiles)
{
    patterns_free(volatiles->patterns);
    patterns_free(volatiles->system);
    g_ptr_array_unref(volatiles->targets);
    g_free(volatiles->workspace);
    g_free(volatiles);
}

void volatiles_add(struct volatiles *volatiles, const char *const *targets)
{
    for (; *targets; targets++) {
        if (g_strv_contains(volatiles_targets(volatiles), *targets))
            continue;
        g_autofree char *glob = NULL, *plain = patterns_split(*targets, &glob);
        g_autofree char *written = g_canonicalize_filename(plain, volatiles->workspace);
        g_autofree char *literal = ux_path_resolve(written);

        patterns_add(volatiles->patterns, literal, glob, volatiles, 0);
        g_ptr_array_add(volatiles->targets, g_strdup(*targets));
    }
}

const char *const *volatiles_targets(const struct volatiles *volatiles)
{
    return UX_STRV(volatiles->targets);
}

bool volatiles_cover(struct volatiles *volatiles, const char *path)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();

    patterns_match(volatiles->patterns, path, found);
    if (!ux_path_below(path, DEBCONF))
        patterns_match(volatiles->system, path, found);
    return found->len > 0;
}
