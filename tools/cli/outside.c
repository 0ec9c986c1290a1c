/* The options that name places outside the workspace. */
#include "cli/cli.h"
#include "ux/path.h"

int cli_resolve_extras(char *const *given, char ***ret)
{
    g_auto(GStrv) paths = g_new0(char *, g_strv_length((char **)given) + 1);

    for (size_t i = 0; given[i]; i++)
        TRY(ux_workspace_check_directory(given[i], true, &paths[i]));
    *ret = g_steal_pointer(&paths);
    return 0;
}

char **cli_resolve_paths(char *const *given)
{
    char **paths = g_new0(char *, g_strv_length((char **)given) + 1);
    g_autofree char *here = getcwd(NULL, 0);

    for (size_t i = 0; given[i]; i++) {
        g_autofree char *absolute = g_canonicalize_filename(given[i], here ?: "/");
        paths[i] = ux_path_resolve(absolute);
    }
    return paths;
}
