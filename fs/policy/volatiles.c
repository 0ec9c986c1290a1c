#include "policy/volatiles.h"

#include <string.h>

#include "policy/patterns.h"
#include "ux/path.h"

struct volatiles {
    char *workspace;
    GPtrArray *targets;
    struct patterns *patterns;
};

struct volatiles *volatiles_new(const char *workspace)
{
    const struct volatiles volatiles = {
        g_strdup(workspace), g_ptr_array_new_null_terminated(1, g_free, true), patterns_new()};

    return g_memdup2(&volatiles, sizeof volatiles);
}

void volatiles_free(struct volatiles *volatiles)
{
    patterns_free(volatiles->patterns);
    g_ptr_array_unref(volatiles->targets);
    g_free(volatiles->workspace);
    g_free(volatiles);
}

void volatiles_add(struct volatiles *volatiles, const char *const *targets)
{
    for (; *targets; targets++) {
        char *glob;

        if (g_strv_contains(volatiles_targets(volatiles), *targets))
            continue;
        g_autofree char *plain = patterns_split(*targets, &glob);
        g_autofree char *written = g_canonicalize_filename(plain, volatiles->workspace);
        g_autofree char *literal = ux_path_resolve(written);

        patterns_add(volatiles->patterns, literal, glob, volatiles, 0);
        g_ptr_array_add(volatiles->targets, g_strdup(*targets));
        g_free(glob);
    }
}

const char *const *volatiles_targets(const struct volatiles *volatiles)
{
    return (const char *const *)volatiles->targets->pdata;
}

bool volatiles_cover(struct volatiles *volatiles, const char *path)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();

    patterns_match(volatiles->patterns, path, found);
    return found->len > 0;
}
