/* The two places where Gemini CLI stores the paths of projects. */
#include <fcntl.h>
#include <string.h>

#include "persist/internal.h"
#include "sys/durable.h"

/* Each has a marked subdirectory for a project, and Gemini CLI wants the two marks to agree. */
static const char *const marked_directories[] = {"tmp", "history", NULL};

/* TRUST_PARENT is about the directory above its key, and the key may be another project. */
static void pick_trust(json_t *picked, json_t *all, const char *workspace)
{
    const char *path;
    json_t *level;

    json_object_foreach (all, path, level) {
        const bool is_parent = g_strcmp0(json_string_value(level), "TRUST_PARENT") == 0;
        g_autofree char *above = g_path_get_dirname(path);

        if (ux_path_overlaps(path, workspace))
            json_object_set(picked, path, level);
        else if (is_parent && ux_path_below(workspace, above) && !json_object_get(all, above))
            json_object_set_new(picked, above, json_string("TRUST_FOLDER"));
    }
}

int gemini_compose_trust(const struct persistent *place, const char *copy,
                         const struct home_job *view)
{
    g_autofree char *path = ux_path_join(place->top, place->agent->trust);
    g_autofree char *shown = ux_path_join(copy, place->agent->trust);
    g_autoptr(json_t) own = blanked_read_user_file(path, view);
    g_autoptr(json_t) picked = json_object();

    pick_trust(picked, own, view->workspace);
    if (json_object_size(picked) == 0)
        return 0;
    g_autoptr(json_t) saved = persist_read_json(shown);

    json_object_update_missing(picked, saved);
    return persist_write_json(shown, picked);
}

/* A job wrote these files, so no link is followed. */
static void move_marker(int project, const char *marker, const char *from, const char *to)
{
    AUTO_FD fd = ux_path_open(project, marker, O_RDONLY | O_NONBLOCK);
    char text[PATH_MAX + 1] = "";

    if (fd < 0 || file_read(fd, text, PATH_MAX, 0) <= 0 || !ux_path_below(text, from))
        return;
    g_autofree char *moved = g_strconcat(to, text + strlen(from), NULL);

    durable_replace(project, marker, moved);
}

void gemini_follow_move(int files, const char *marker, const char *from, const char *to)
{
    for (const char *const *name = marked_directories; *name; name++) {
        AUTO_FD projects = ux_path_open(files, *name, O_PATH | O_DIRECTORY);
        g_autoptr(GPtrArray) names = NULL;

        if (projects < 0 || file_list(projects, &names) < 0)
            continue;
        EACH (const struct listed, listed, names) {
            AUTO_FD project = ux_path_open(projects, listed->name, O_RDONLY | O_DIRECTORY);

            if (project >= 0)
                move_marker(project, marker, from, to);
        }
    }
}
