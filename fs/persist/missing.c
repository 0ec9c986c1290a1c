/* Telling the user when a project may need files that only its jobs' package caches have. */
#include <fcntl.h>

#include "home/caches.h"
#include "persist/internal.h"

/* Whether the directory SAVED has, at any depth, a name that HOST lacks. */
static bool has_more(int saved, int host)
{
    g_autoptr(GPtrArray) names = NULL;

    if (saved < 0 || file_list(saved, &names) < 0)
        return false;
    EACH (const struct listed, listed, names) {
        AUTO_FD other = ux_path_open(host, listed->name, O_PATH);
        AUTO_FD inner = other < 0 ? -1 : ux_path_open(saved, listed->name, O_PATH | O_DIRECTORY);

        if (other < 0 || has_more(inner, other))
            return true;
    }
    return false;
}

static bool is_lacking(const struct persistent *caches, const char *path)
{
    g_autofree char *location = places_saved_path(caches, path);
    AUTO_FD saved = open(location, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    AUTO_FD host = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

    return has_more(saved, host);
}

/*
 * Whether the commit changed the manifest NAME. Its packages may have been downloaded by an earlier
 * run that was dropped, so the cache need not have grown in this one.
 */
static bool has_committed(const struct persist_request *request, const char *name)
{
    g_autofree char *path = ux_path_join(request->store->workspace, name);
    return image_name_at(request->committed, path) != NULL;
}

void missing_report(const struct persist_request *request, const struct persistent *caches,
                    GHashTable *grown)
{
    for (char **fields = request->record->caches; *fields; fields += CACHE_FIELDS) {
        const struct cache_use *use = caches_find_use(fields[0]);

        if (use &&
            (g_hash_table_contains(grown, fields[1]) || has_committed(request, use->manifest)) &&
            is_lacking(caches, fields[1]))
            ux_notify("the host is missing what jobs downloaded to %s; run `%s` to use the project "
                      "outside a job",
                      fields[1], use->remedy);
    }
}
