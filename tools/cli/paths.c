/* The pathspecs that commands are given. */
#include "cli/cli.h"

_Static_assert(UX_USAGE == UX_USAGE, "a malformed pathspec is a usage error");

enum {
    UNMATCHED_SHOWN = 10
};

void cli_say_unmatched(const struct ux_pathspec *paths)
{
    g_autoptr(GPtrArray) words = ux_pathspec_unmatched(paths);

    for (unsigned i = 0; i < MIN(words->len, UNMATCHED_SHOWN); i++)
        cli_say("'%s' matches no change", (const char *)words->pdata[i]);
    if (words->len > UNMATCHED_SHOWN)
        cli_say("and nor do %u more", words->len - UNMATCHED_SHOWN);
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

/* The longest path decides, so a pattern's files must not vanish into another word's directory. */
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
