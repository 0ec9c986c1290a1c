/* Finding the audit log that a command is about, and the options that choose among its records. */
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>

#include "ux/path.h"
#include "uxfs/uxfs.h"

/* Root reads a user's log as that user, so that a link in the user's store cannot redirect root. */
static int become(const struct passwd *account)
{
    g_autofree char *state = ux_path_join(account->pw_dir, ".local/state");

    if (account->pw_uid == geteuid())
        return 0;
    if (geteuid() != 0)
        return ux_remedy(ux_refuse(-EPERM, "only root can read another user's audit log"),
                         "run this with sudo");
    g_setenv("XDG_STATE_HOME", state, true);
    return TRY_AS(SYS(initgroups(account->pw_name, account->pw_gid))
                      ?: SYS(setresgid(account->pw_gid, account->pw_gid, account->pw_gid))
                      ?: SYS(setresuid(account->pw_uid, account->pw_uid, account->pw_uid)),
                  "cannot become %s", account->pw_name);
}

int logs_find(const char *user, char **store)
{
    const struct passwd *account = NULL;
    struct stat here;
    guint64 uid;

    if (user) {
        account = g_ascii_string_to_unsigned(user, 10, 0, G_MAXUINT32, &uid, NULL) ? getpwuid(uid)
                                                                                   : getpwnam(user);
        if (!account)
            return ux_remedy(ux_refuse(-ENOENT, "there is no user %.80s", user),
                             "give --user a name or a number");
        TRY(become(account));
    }
    int r = ux_workspace_locate(".", store);
    if (r != UX_NO_WORKSPACE || user || geteuid() != 0 || stat(".", &here) < 0 ||
        !(account = getpwuid(here.st_uid)))
        return r;
    TRY(become(account));
    return ux_workspace_locate(".", store);
}

static GDateTime *parse_ago(const char *text)
{
    static const char units[] = "smhd";
    static const double seconds[] = {1, 60, 3600, 86400};
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    char *end;
    double count = g_ascii_strtod(text, &end);
    const char *unit =
        *end && !end[1] && g_ascii_isdigit(*text) ? strchr(units, g_ascii_tolower(*end)) : NULL;

    return unit && count < 1e6 ? g_date_time_add_seconds(now, -count * seconds[unit - units])
                               : NULL;
}

int logs_parse_time(const char *option, const char *text, char **ret)
{
    static const char *const endings[] = {"", ":00", "T00:00:00"};
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    g_autoptr(GDateTime) time = text ? parse_ago(text) : NULL;

    for (size_t i = 0; text && !time && i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *whole = g_strconcat(text, endings[i], NULL);
        time = g_date_time_new_from_iso8601(whole, local);
    }
    if (text && !time)
        return ux_remedy(
            ux_refuse(UX_USAGE, "%s cannot be '%.40s'", option, text),
            "give it a time such as 2026-03-01, '2026-03-01 14:30', or 2h for two hours ago");

    g_autoptr(GDateTime) utc = time ? g_date_time_to_utc(time) : NULL;
    *ret = utc ? g_date_time_format(utc, "%0Y-%m-%dT%H:%M:%S.%fZ") : NULL;
    return 0;
}
