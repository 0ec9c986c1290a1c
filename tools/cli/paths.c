/* Resolving the paths and pathspecs on a command line. */
#include "cli/cli.h"
#include "ux/path.h"

enum {
    UNMATCHED_SHOWN = 10
};

char *cli_resolve_path(const char *given)
{
    g_autofree char *here = getcwd(NULL, 0);
    g_autofree char *absolute = g_canonicalize_filename(given, here ?: "/");

    return ux_path_resolve(absolute);
}

char **cli_resolve_paths(char *const *given)
{
    char **paths = g_new0(char *, g_strv_length((char **)given) + 1);

    for (size_t i = 0; given[i]; i++)
        paths[i] = cli_resolve_path(given[i]);
    return paths;
}

int cli_resolve_extras(char *const *given, char ***ret)
{
    g_auto(GStrv) paths = g_new0(char *, g_strv_length((char **)given) + 1);

    for (size_t i = 0; given[i]; i++)
        TRY(ux_workspace_check_directory(given[i], true, &paths[i]));
    *ret = g_steal_pointer(&paths);
    return 0;
}

void cli_say_unmatched(const struct ux_pathspec *paths)
{
    g_autoptr(GPtrArray) words = ux_pathspec_unmatched(paths);

    cli_say_each(words, UNMATCHED_SHOWN, "'", "' matches no change", "and nor do");
}

int cli_plain_winners(char *const *words, const struct ux_pathspec_origin *origin, char ***ret)
{
    OWNED(ux_pathspec) spec = NULL;

    TRY(ux_pathspec_parse(words, origin, &spec));
    *ret = ux_pathspec_plain_paths(spec);
    return 0;
}

static void add_winners(struct ux_pathspec *spec, const struct ux_changes *changes,
                        GStrvBuilder *all)
{
    g_auto(GStrv) paths = ux_pathspec_plain_paths(spec);

    if (!paths) {
        paths = ux_changes_select(changes, spec);
        cli_say_unmatched(spec);
    }
    g_strv_builder_addv(all, (const char **)paths);
}

/*
 * Between --ours and --theirs, the longest matching path decides. So each word is expanded by
 * itself: otherwise the files of a pattern would be absorbed by a directory that another word
 * names.
 */
int cli_find_winners(char *const *words, const struct ux_pathspec_origin *origin,
                     const struct ux_changes *changes, char ***ret)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    OWNED(ux_pathspec) whole = NULL;

    TRY(ux_pathspec_parse(words, origin, &whole));
    if (ux_pathspec_has_exclusions(whole))
        add_winners(whole, changes, all);
    for (; *words && !ux_pathspec_has_exclusions(whole); words++) {
        OWNED(ux_pathspec) one = NULL;

        TRY(ux_pathspec_parse((char *const[]){*words, NULL}, origin, &one));
        add_winners(one, changes, all);
    }
    *ret = g_strv_builder_end(all);
    return 0;
}
