/* The names of packages and units that a request may have, and the D-Bus names of its errors. */
#include <string.h>

#include "ux/error.h"
#include "ux/privilege.h"

enum {
    LONGEST = 200
};

static const struct {
    int code;
    const char *name;
} errors[] = {
    {UX_NOT_ALLOWED, UXD_NAME ".Error.NotAllowed"},
    {UX_NEEDS_PASSWORD, "org.freedesktop.DBus.Error.InteractiveAuthorizationRequired"},
    {UX_USAGE, "org.freedesktop.DBus.Error.InvalidArgs"},
    {UX_UNREACHABLE, UXD_NAME ".Error.NoAnswer"},
    {UX_SUPERSEDED, UXD_NAME ".Error.Conflict"},
    {-EIO, UXD_NAME ".Error.Failed"},
};

const char *ux_privilege_error_name(int code)
{
    size_t i = 0;

    while (errors[i].code != code && i + 1 < G_N_ELEMENTS(errors))
        i++;
    return errors[i].name;
}

int ux_privilege_error_code(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
        if (g_strcmp0(name, errors[i].name) == 0)
            return errors[i].code;
    return 0;
}

static bool is_made_of(const char *name, const char *characters)
{
    return g_ascii_isalnum(*name) && !name[strspn(name, characters)] && strlen(name) <= LONGEST;
}

/* To apt, a trailing '-' means to remove the package, and a name with .deb is a file. */
int ux_package_check_name(const char *name)
{
    if (is_made_of(name, G_CSET_a_2_z G_CSET_DIGITS "+-.") && !g_str_has_suffix(name, "-") &&
        !g_str_has_suffix(name, ".deb"))
        return 0;
    return ux_remedy(ux_refuse(UX_USAGE, "'%.80s' is not the name of a package", name),
                     "give one name in lower case, such as libpq-dev, with no path or version");
}

int ux_unit_check_name(const char *name)
{
    static const char *const suffixes[] = {".service", ".socket", ".timer", ".path", NULL};

    if (is_made_of(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ":_.@-\\") &&
        g_strv_contains(suffixes, strrchr(name, '.') ?: ""))
        return 0;
    return ux_remedy(ux_refuse(UX_USAGE, "'%.80s' is not the name of a service", name),
                     "give one such as nginx.service; a .socket, .timer or .path works too");
}

int ux_unit_parse_name(const char *name, char **ret)
{
    static const char *const others[] = {".target", ".mount", ".automount", ".swap",
                                         ".slice",  ".scope", ".device",    NULL};
    g_autofree char *service = g_strconcat(name, ".service", NULL);

    if (ux_unit_check_name(name) == 0)
        *ret = g_strdup(name);
    else if (!g_strv_contains(others, strrchr(name, '.') ?: "") && ux_unit_check_name(service) == 0)
        *ret = g_steal_pointer(&service);
    else
        return ux_unit_check_name(name) ?: UX_USAGE;
    return 0;
}
