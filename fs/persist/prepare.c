/*
 * Preparing persistent state for a run.
 *
 * A run sees an agent's state as it was when the run began, since a database that changed under it
 * would be corrupt. A saved file is only ever replaced, so a tree of hard links serves as the
 * snapshot. The snapshot stays in the stage's directory until the run's changes are saved, and is
 * the ancestor for that merge.
 */
#include <fcntl.h>
#include <stdio.h>

#include "persist/internal.h"
#include "sys/durable.h"
#include "sys/tree.h"

/* A saved file hides the host's file, so what the user has since added there is merged into it. */
static int merge_host_changes(const struct persistent *place, const char *path)
{
    g_autofree char *saved = places_saved_path(place, path),
                    *spare = g_strconcat(saved, ".both", NULL);
    g_autoptr(GDir) listing =
        g_file_test(path, G_FILE_TEST_IS_SYMLINK) || g_file_test(saved, G_FILE_TEST_IS_SYMLINK)
            ? NULL
            : g_dir_open(saved, 0, NULL);
    g_autoptr(GBytes) text = NULL;
    struct attr own, host;

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *child = ux_path_join(path, name);
        TRY(merge_host_changes(place, child));
    }
    if (listing || attr_read(AT_FDCWD, path, &host, NULL) < 0 ||
        attr_read(AT_FDCWD, saved, &own, NULL) < 0 || !S_ISREG(own.mode) ||
        host.mtime <= own.mtime || persist_read_file(path, &text) < 0)
        return 0;
    TRY(persist_write_file(spare, text));
    TRY(persist_merge_files(ux_path_name(path), NULL, spare, saved));
    return DURABLE(rename(spare, saved));
}

static int merge_host_project(const struct persistent *place, const char *workspace)
{
    g_autofree char *projects = ux_path_join(place->root, place->agent->projects);
    g_autofree char *path = home_agent_find_project(place->agent, place->top, workspace);

    return !path || g_file_test(projects, G_FILE_TEST_IS_SYMLINK) ? 0
                                                                  : merge_host_changes(place, path);
}

/* Hard-links the tree FROM, the saved copy of the directory at PATH, into TO. */
static int link_tree(const struct persistent *place, const char *path, int from, int to)
{
    g_autoptr(GPtrArray) names = NULL;

    TRY(file_list(from, &names));
    EACH (const struct listed, listed, names) {
        g_autofree char *child = ux_path_join(path, listed->name);
        struct attr attr;

        if (places_is_transient(place, child))
            continue;
        TRY(attr_find(from, listed->name, &attr));
        if (!S_ISDIR(attr.mode)) {
            TRY(SYS(linkat(from, listed->name, to, listed->name, 0)));
            continue;
        }
        TRY(SYS(mkdirat(to, listed->name, attr.mode & ACCESSPERMS)));
        AUTO_FD inner = TRY(ux_path_open(from, listed->name, O_PATH | O_DIRECTORY));
        AUTO_FD copy = TRY(ux_path_open(to, listed->name, O_PATH | O_DIRECTORY));

        TRY(link_tree(place, child, inner, copy));
    }
    return 0;
}

static int take_snapshot(const struct persistent *place, const struct home_job *view)
{
    g_autofree char *copy = g_strconcat(place->snapshot, place->top, NULL);
    g_autofree char *unfinished = g_strconcat(copy, ".uxfs-new", NULL);

    if (access(copy, F_OK) == 0)
        return 0;
    AUTO_FD lock = TRY(places_lock(place->folder));

    TRY(file_tree_remove_path(unfinished));
    TRY(SYS(g_mkdir_with_parents(place->root, 0700)));
    TRY(SYS(g_mkdir_with_parents(unfinished, 0700)));
    AUTO_FD from = TRY(SYS(open(place->root, O_PATH | O_DIRECTORY | O_CLOEXEC)));
    AUTO_FD to = TRY(SYS(open(unfinished, O_PATH | O_DIRECTORY | O_CLOEXEC)));

    TRY(place->agent->projects ? merge_host_project(place, view->workspace) : 0);
    TRY(link_tree(place, place->top, from, to));
    TRY(blanked_copy_settings(place, unfinished, view));
    TRY(place->agent->trust ? gemini_compose_trust(place, unfinished, view) : 0);
    return SYS(rename(unfinished, copy));
}

/* Makes the parents of each `keep` path, which the layer must supply if the host lacks them. */
static int make_parents(const struct persistent *place)
{
    EACH (const char, path, place->paths) {
        g_autofree char *saved = places_saved_path(place, path);
        g_autofree char *above = g_path_get_dirname(saved);

        TRY(SYS(g_mkdir_with_parents(above, 0700)));
    }
    return 0;
}

static int prepare_place(const struct persistent *place, const struct ux_policy *policy)
{
    const struct home_job *view = policy_home_job(policy);

    switch (place->kind) {
    case PLACE_KEEP:
        return make_parents(place);
    case PLACE_AGENT:
        TRY(migrate_agent(place, policy_persistent_root(policy), view));
        return take_snapshot(place, view);
    case PLACE_SETTINGS:
        return claude_compose_settings(place, view);
    case PLACE_LOGIN:
        return migrate_login(place, policy_persistent_root(policy), view->home);
    default:
        return 0;
    }
}

int persist_prepare(const struct store *store, struct record *record,
                    const struct ux_policy *policy)
{
    TRY(policy_check_persistent(policy));
    record_set_list(&record->keep_paths, (char *const *)policy_persistent_paths(policy));
    record_set_text(&record->persistent_root,
                    *record->keep_paths ? policy_persistent_root(policy) : NULL);
    record_set_list(&record->caches, policy_caches(policy));
    record_set_list(&record->agents, policy_agents(policy));

    g_autoptr(GPtrArray) places = places_list(store, record);

    /* The logins come first, since an agent's settings have a part of its login in them. */
    for (int is_rest = 0; is_rest <= 1; is_rest++)
        EACH (const struct persistent, place, places)
            if ((place->kind != PLACE_LOGIN) == is_rest)
                TRY_AS(prepare_place(place, policy), "cannot prepare what jobs keep in %s",
                       place->folder);
    return 0;
}
