/* Which registries a project's lock files call for. Only the names of the files count. */
#include <dirent.h>
#include <fnmatch.h>

#include "ux/path.h"
#include "uxrun/uxrun.h"

enum {
    DEPTH_MAX = 2,      /* as far as packages/NAME/ in a monorepo */
    ENTRIES_MAX = 5000, /* that one search looks at, so that a huge tree does not delay the start */
};

static const struct {
    const char *profile;
    const char *patterns[8];
} kinds[] = {
    {"cargo", {"Cargo.lock"}},
    {"go", {"go.sum", "go.work.sum"}},
    {"npm",
     {"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock",
      "bun.lockb"}},
    {"pip",
     {"uv.lock", "poetry.lock", "Pipfile.lock", "pdm.lock", "pylock*.toml", "requirements*.txt"}},
};

/* The lock files in these belong to other people's packages, as do those in hidden directories. */
static const char *const foreign[] = {"node_modules", "target", "third_party",
                                      "vendor",       "venv",   NULL};

struct search {
    unsigned found; /* a bit for each of `kinds` */
    unsigned entries;
};

static void match(struct search *search, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        for (const char *const *pattern = kinds[i].patterns; *pattern; pattern++)
            if (fnmatch(*pattern, name, 0) == 0)
                search->found |= 1U << i;
}

/* Looks at the entries of DIRECTORY, and adds its subdirectories to BELOW. It follows no link. */
static void search_directory(struct search *search, const char *directory, GPtrArray *below)
{
    DIR *listing = search->entries < ENTRIES_MAX ? opendir(directory) : NULL;

    if (!listing)
        return;
    for (const struct dirent *entry;
         search->entries++ < ENTRIES_MAX && (entry = readdir(listing));) {
        if (entry->d_type != DT_DIR)
            match(search, entry->d_name);
        else if (*entry->d_name != '.' && !g_strv_contains(foreign, entry->d_name))
            g_ptr_array_add(below, ux_path_join(directory, entry->d_name));
    }
    closedir(listing);
}

/* Takes a level at a time, so that it is the deepest files that the limit leaves out. */
static unsigned search_from(const char *top)
{
    g_autoptr(GPtrArray) directories = ux_list_new();
    struct search search = {0};

    g_ptr_array_add(directories, g_strdup(top));
    for (unsigned depth = 0, next = 0; depth <= DEPTH_MAX; depth++)
        for (const unsigned end = directories->len; next < end; next++)
            search_directory(&search, directories->pdata[next], directories);
    return search.found;
}

GPtrArray *lock_files_profiles(const char *workspace, const char *start)
{
    const char *inside = ux_path_below(start, workspace);
    const unsigned found = search_from(workspace) | (inside && *inside ? search_from(start) : 0);
    GPtrArray *profiles = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (found & 1U << i)
            g_ptr_array_add(profiles, (void *)kinds[i].profile);
    return profiles;
}
