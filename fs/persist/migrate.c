/*
 * Earlier releases saved an agent's whole directory as they save a `keep` path: in one place for
 * each policy, shared by all workspaces. The login is moved out of there once. Each workspace gets
 * a copy of the set-up, and of its own conversations, when it first runs the agent.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "persist/internal.h"
#include "sys/durable.h"
#include "sys/tree.h"

enum {
    SESSION_DEPTH = 3, /* year, month and day */
    SESSION_START = 4096
};

/* The roots of the old places. OWN, the root for the run's own policy, comes first. */
static GPtrArray *list_old_roots(const char *own)
{
    static const char *const kinds[] = {"kept/profiles", "kept/agents", "kept/nameless"};
    GPtrArray *roots = ux_list_new();

    if (own)
        g_ptr_array_add(roots, g_strdup(own));
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *folder = store_folder_entry(kinds[i]);

        EACH_NAME_IN (name, folder)
            g_ptr_array_add(roots, ux_path_join(folder, name));
    }
    return roots;
}

/* The path of HOME/NAME below ROOT, or NULL. A job wrote there, so no link is followed. */
static char *old_path(const char *root, const char *home, const char *name)
{
    g_autofree char *given = ux_path_join(home, name), *real = ux_path_resolve(given);
    g_autofree char *path = g_strconcat(root, real, NULL);
    AUTO_FD top = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_FD found = ux_path_open(top, real + 1, O_RDONLY | O_NONBLOCK);

    return found >= 0 ? g_steal_pointer(&path) : NULL;
}

static int move_login(const struct persistent *login, const char *root, const char *home)
{
    const struct agent *agent = login->agent;
    g_autofree char *directory = old_path(root, home, agent->directory);
    g_autofree char *file = directory ? ux_path_join(directory, agent->logins[0]) : NULL;
    g_autofree char *settings = agent->settings ? old_path(root, home, agent->settings) : NULL;
    g_autofree char *moved = ux_path_join(login->root, agent->logins[0]);
    g_autoptr(json_t) account = persist_read_json(settings);
    g_autoptr(GBytes) bytes = NULL;
    const bool has_file = file && persist_read_file(file, &bytes) == 0;

    if (!has_file && !json_object_get(account, "primaryApiKey"))
        return false;
    TRY(SYS(g_mkdir_with_parents(login->root, 0700)));
    TRY(has_file ? DURABLE(rename(file, moved)) : 0);
    TRY(claude_save_account(agent, NULL, account));
    return true;
}

int migrate_login(const struct persistent *login, const char *old, const char *home)
{
    if (access(login->folder, F_OK) == 0)
        return 0;
    g_autofree char *above = g_path_get_dirname(login->folder);
    AUTO_FD lock = TRY(places_lock(above));
    g_autoptr(GPtrArray) roots = login->agent->has_old_places ? list_old_roots(old) : ux_list_new();

    EACH (const char, root, roots)
        if (access(login->folder, F_OK) == 0 || TRY(move_login(login, root, home)))
            return 0;
    return SYS(g_mkdir_with_parents(login->root, 0700));
}

/* Copies the relative path NAME from FROM to TO, unless FROM lacks it or TO has it already. */
static int copy_missing(const char *from, const char *to, const char *name)
{
    g_autofree char *copy = ux_path_join(to, name), *above = g_path_get_dirname(copy);
    AUTO_FD top = TRY(SYS(open(from, O_PATH | O_DIRECTORY | O_CLOEXEC)));
    AUTO_FD source = file_open_parent(top, name);
    struct attr attr = {0};

    if (source < 0 || attr_find(source, ux_path_name(name), &attr) < 0 || !attr.mode ||
        attr_read(AT_FDCWD, copy, &attr, NULL) == 0)
        return 0;
    TRY(SYS(g_mkdir_with_parents(above, 0700)));
    AUTO_FD destination = TRY(SYS(open(above, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));

    return file_tree_copy(source, ux_path_name(name), destination, ux_path_name(name), false);
}

static bool is_session_in(const char *path, const char *workspace)
{
    AUTO_FD fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    char start[SESSION_START + 1] = "";

    file_read(fd, start, SESSION_START, 0);
    const char *field = strstr(start, "\"cwd\":");
    g_autoptr(json_t) directory = field ? json_loads(field + strlen("\"cwd\":"),
                                                     JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL)
                                        : NULL;

    return json_is_string(directory) && ux_path_below(json_string_value(directory), workspace);
}

static int copy_sessions(const char *from, const char *to, const char *name, const char *workspace,
                         unsigned depth)
{
    g_autofree char *path = ux_path_join(from, name);
    g_autoptr(GDir) listing = depth <= SESSION_DEPTH ? g_dir_open(path, 0, NULL) : NULL;

    if (!listing)
        return is_session_in(path, workspace) ? copy_missing(from, to, name) : 0;
    for (const char *each; (each = g_dir_read_name(listing));) {
        g_autofree char *inner = ux_path_join(name, each);
        TRY(copy_sessions(from, to, inner, workspace, depth + 1));
    }
    return 0;
}

static int copy_conversations(const struct agent *agent, const char *from, const char *to,
                              const char *workspace)
{
    if (agent->sessions)
        return copy_sessions(from, to, agent->sessions, workspace, 0);
    g_autofree char *project = home_agent_project_name(workspace);
    g_autofree char *name = ux_path_join(agent->projects, project);

    return copy_missing(from, to, name);
}

static int copy_settings(const struct agent *agent, const char *root, const char *folder,
                         const struct home_job *view)
{
    g_autofree char *old = agent->settings ? old_path(root, view->home, agent->settings) : NULL;
    g_autoptr(json_t) whole = persist_read_json(old);

    if (!whole)
        return 0;
    g_autoptr(json_t) own = claude_pick_settings(whole, view->workspace);
    g_autofree char *above = ux_path_join(folder, SETTINGS_NAME);
    g_autofree char *path = ux_path_join(above, agent->settings);

    TRY(SYS(g_mkdir_with_parents(above, 0700)));
    return access(path, F_OK) == 0 ? 0 : persist_write_json(path, own);
}

/* HAS_SET_UP is false for another policy's root, from which only conversations are copied. */
static int copy_from(const struct agent *agent, const char *root, bool has_set_up,
                     const char *folder, const struct home_job *view)
{
    g_autofree char *from = old_path(root, view->home, agent->directory);
    g_autofree char *to = ux_path_join(folder, FILES_NAME);

    TRY(has_set_up ? copy_settings(agent, root, folder, view) : 0);
    if (!from || !g_file_test(from, G_FILE_TEST_IS_DIR))
        return 0;
    for (const char *const *name = agent->set_up; has_set_up && *name; name++)
        TRY(copy_missing(from, to, *name));
    return copy_conversations(agent, from, to, view->workspace);
}

int migrate_agent(const struct persistent *place, const char *old, const struct home_job *view)
{
    if (!place->agent->has_old_places || access(place->folder, F_OK) == 0)
        return 0;
    g_autofree char *above = g_path_get_dirname(place->folder);
    g_autofree char *unfinished = g_strconcat(place->folder, ".new", NULL);
    g_autofree char *profiles = store_folder_entry("kept/profiles");
    g_autoptr(GPtrArray) roots = list_old_roots(old);
    AUTO_FD lock = TRY(places_lock(above));

    if (access(place->folder, F_OK) == 0)
        return 0;
    TRY(file_tree_remove_path(unfinished));
    TRY(DURABLE(mkdir(unfinished, 0700)));
    EACH (const char, root, roots)
        TRY(copy_from(place->agent, root,
                      g_strcmp0(root, old) == 0 || ux_path_below(root, profiles), unfinished,
                      view));
    return DURABLE(rename(unfinished, place->folder));
}
