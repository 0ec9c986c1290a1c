/* Versions that history lacks, because the file was changed outside before it was ever packed. */
#include "diff/derived.h"
#include "git/format/layout.h"
#include "history/internal.h"

enum {
    PATHS_NAMED = 10
};

int missing_rules_begin(struct past *past, uint64_t revision, struct missing_rules *ret)
{
    const char *workspace = past->workspace;

    *ret = (struct missing_rules){past->base, volatiles_new(workspace), derived_new(workspace)};
    return revision_find_volatiles(past->store, MIN(revision, past->archive->last), ret->volatiles);
}

void missing_rules_clear(struct missing_rules *rules)
{
    g_clear_pointer(&rules->volatiles, volatiles_free);
    g_clear_pointer(&rules->derived, derived_free);
}

static bool exists(void *base, const char *path)
{
    struct attr attr;

    return base_find(base, path, &attr, NULL) == 0 && attr.mode;
}

/* A repository that still exists goes back by its own records, and never by its files. */
static bool is_git_file(const struct missing_rules *rules, const char *path)
{
    g_autofree char *repository = git_directory_containing(path, "/", exists, rules->base);

    return repository || git_is_directory(path, exists, rules->base);
}

bool missing_rules_tolerate(struct missing_rules *rules, const char *path, char **whole)
{
    struct attr attr = {0};

    *whole = NULL;
    if (volatiles_cover(rules->volatiles, path) || is_git_file(rules, path))
        return true;
    base_find(rules->base, path, &attr, NULL);
    if (!derived_covers(rules->derived, path, S_ISDIR(attr.mode)))
        return false;
    *whole = derived_find_tree(rules->derived, path, S_ISDIR(attr.mode));
    return true;
}

int ux_history_refuse_missing(const char *workspace, GPtrArray *paths)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (unsigned i = 0; i < MIN(paths->len, PATHS_NAMED); i++) {
        g_autofree char *shown = ux_path_between(workspace, paths->pdata[i]);

        g_string_append_printf(list, "%s%s", i ? ", " : "", shown);
    }
    if (paths->len > PATHS_NAMED)
        g_string_append_printf(list, " and %u more", paths->len - PATHS_NAMED);
    return ux_refuse(-ENODATA, "history lacks a version, which was changed outside uxfs, of %s",
                     list->str);
}
