/* Where each part of a transaction's persistent state is seen, and where it is saved. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#include "persist/internal.h"

static void place_free(struct persistent *place)
{
    g_ptr_array_unref(place->paths);
    g_free(place->top);
    g_free(place->root);
    g_free(place->folder);
    g_free(place->snapshot);
    g_free(place);
}

/* Adds a place whose root is FOLDER/NAME, or FOLDER itself if NAME is NULL. */
static struct persistent *add_place(GPtrArray *places, enum place_kind kind, const char *top,
                                    const char *folder, const char *name)
{
    const struct persistent place = {.kind = kind,
                                     .paths = g_ptr_array_new_null_terminated(1, g_free, true),
                                     .top = g_strdup(top),
                                     .root = g_build_filename(folder, name, NULL),
                                     .folder = g_strdup(folder)};

    g_ptr_array_add(places, g_memdup2(&place, sizeof place));
    return places->pdata[places->len - 1];
}

char *places_login_folder(const struct agent *agent)
{
    g_autofree char *logins = store_folder_entry("kept/logins");
    return ux_path_join(logins, agent->name);
}

static void add_agent(GPtrArray *places, const struct store *store, const char *stage,
                      char *const *fields)
{
    const struct agent *agent = home_agent_find_directory(fields[0]);
    const char *directory = fields[1], *settings = fields[2];

    if (!agent)
        return;
    g_autofree char *folder = g_build_filename(store->path, "agents", agent->name, NULL);
    g_autofree char *logins = places_login_folder(agent), *above = g_path_get_dirname(settings);
    const unsigned first = places->len;

    g_ptr_array_add(add_place(places, PLACE_AGENT, directory, folder, FILES_NAME)->paths,
                    g_strdup(directory));
    if (*settings)
        g_ptr_array_add(add_place(places, PLACE_SETTINGS, above, folder, SETTINGS_NAME)->paths,
                        g_strdup(settings));
    if (agent->logins) {
        GPtrArray *paths = add_place(places, PLACE_LOGIN, directory, logins, NULL)->paths;

        for (const char *const *name = agent->logins; *name; name++)
            g_ptr_array_add(paths, ux_path_join(directory, *name));
    }
    for (unsigned i = first; i < places->len; i++) {
        struct persistent *place = places->pdata[i];

        place->agent = agent;
        if (place->kind != PLACE_LOGIN)
            place->snapshot = g_build_filename(stage, "agents", agent->name, NULL);
    }
}

GPtrArray *places_list(const struct store *store, const struct record *record)
{
    GPtrArray *places = ux_list_of(place_free);
    g_autofree char *stage = record_stage_path(store, record->stage);
    g_autofree char *folder = ux_path_join(store->path, "caches");
    GPtrArray *keep = add_place(places, PLACE_KEEP, "/", record->persistent_root, NULL)->paths;
    GPtrArray *caches = add_place(places, PLACE_CACHES, "/", folder, NULL)->paths;

    for (char **path = record->keep_paths; *path; path++)
        g_ptr_array_add(keep, g_strdup(*path));
    for (char **fields = record->caches; *fields; fields += CACHE_FIELDS)
        g_ptr_array_add(caches, g_strdup(fields[1]));
    for (char **fields = record->agents; *fields; fields += AGENT_FIELDS)
        add_agent(places, store, stage, fields);
    return places;
}

const struct persistent *places_find(GPtrArray *places, const char *path)
{
    const struct persistent *best = NULL;
    size_t longest = 0;

    EACH (const struct persistent, place, places) {
        const size_t length = ux_path_longest(path, UX_STRV(place->paths));

        best = length > longest ? place : best;
        longest = MAX(length, longest);
    }
    return best;
}

char *places_saved_path(const struct persistent *place, const char *path)
{
    return g_build_filename(place->root, ux_path_below(path, place->top), NULL);
}

bool places_is_transient(const struct persistent *place, const char *path)
{
    const char *rest = ux_path_below(path, place->top);
    g_autofree char *first = g_strndup(rest, strcspn(rest, "/"));
    struct attr host;

    if (place->kind != PLACE_AGENT)
        return false;
    if (g_strcmp0(first, place->agent->locks) == 0)
        return true;
    return place->agent->set_up && g_strv_contains(place->agent->set_up, first) &&
           attr_read(AT_FDCWD, path, &host, NULL) == 0 && !S_ISDIR(host.mode);
}

int places_lock(const char *folder)
{
    TRY(SYS(g_mkdir_with_parents(folder, 0700)));
    AUTO_FD fd = TRY(SYS(open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));

    TRY(SYS(TEMP_FAILURE_RETRY(flock(fd, LOCK_EX))));
    return fd_take(&fd);
}

static void add_layers(GPtrArray *layers, const struct persistent *place)
{
    static const enum layer_kind kinds[] = {
        [PLACE_KEEP] = LAYER_LIVE,      [PLACE_CACHES] = LAYER_MERGED, [PLACE_AGENT] = LAYER_MERGED,
        [PLACE_SETTINGS] = LAYER_ALONE, [PLACE_LOGIN] = LAYER_SHARED,
    };

    EACH (const char, path, place->paths) {
        g_autofree char *saved =
            place->kind == PLACE_CACHES ? places_saved_path(place, path) : NULL;

        if (!saved || access(saved, F_OK) == 0)
            g_ptr_array_add(layers,
                            layer_new(kinds[place->kind], path, place->snapshot ? "/" : place->top,
                                      place->snapshot ?: place->root));
    }
}

GPtrArray *persist_layers(const struct store *store, const struct record *record)
{
    GPtrArray *layers = ux_list_of(layer_free);
    g_autoptr(GPtrArray) places = places_list(store, record);

    EACH (const struct persistent, place, places)
        if (place->paths->len > 0 && access(place->snapshot ?: place->root, F_OK) == 0)
            add_layers(layers, place);
    return layers;
}

GPtrArray *persist_paths(const struct record *record)
{
    GPtrArray *paths = g_ptr_array_new_null_terminated(1, NULL, true);

    for (char **path = record->keep_paths; *path; path++)
        g_ptr_array_add(paths, *path);
    for (char **fields = record->caches; *fields; fields += CACHE_FIELDS)
        g_ptr_array_add(paths, fields[1]);
    for (char **fields = record->agents; *fields; fields += AGENT_FIELDS) {
        g_ptr_array_add(paths, fields[1]);
        if (*fields[2])
            g_ptr_array_add(paths, fields[2]);
    }
    return paths;
}

static void rename_project(int files, const struct agent *agent, const char *from, const char *to)
{
    g_autofree char *before = home_agent_project_name(from), *after = home_agent_project_name(to);
    AUTO_FD projects = ux_path_open(files, agent->projects, O_PATH | O_DIRECTORY);

    if (projects >= 0)
        renameat2(projects, before, projects, after, RENAME_NOREPLACE);
}

void persist_follow_move(const struct store *store, const char *from, const char *to)
{
    for (const char *const *name = ux_profile_names; *name; name++) {
        const struct agent *agent = home_agent_find(*name);
        g_autofree char *path = g_build_filename("agents", *name, FILES_NAME, NULL);
        AUTO_FD files =
            agent && agent->projects ? ux_path_open(store->fd, path, O_PATH | O_DIRECTORY) : -1;

        if (files >= 0 && agent->marker)
            gemini_follow_move(files, agent->marker, from, to);
        else if (files >= 0)
            rename_project(files, agent, from, to);
    }
}
