/*
 * Works out what an undo or a restore must do to the services that the reversed revisions acted on.
 */
#include <string.h>
#include <sys/stat.h>

#include "hostaction/postcommit.h"
#include "systemd/unit.h"
#include "ux/error.h"
#include "ux/path.h"

/* If a unit needs two responses, the later one in this list covers both. */
enum response {
    RELOAD,
    RESTART_IF_RUNNING,
    RESTART_IF_STARTED, /* also restarts a unit that has failed since */
    START,
    RESTART,
    STOP,
};

static const struct ux_host_action responses[] = {
    [RELOAD] = {"try-reload-or-restart", .is_scripted = true},
    [RESTART_IF_RUNNING] = {"try-restart", .is_scripted = true},
    [RESTART_IF_STARTED] = {"stop-or-restart", .is_scripted = true},
    [START] = {"restart", .is_scripted = true},
    [RESTART] = {"stop-or-restart"},
    [STOP] = {"stop", .is_scripted = true},
};

struct planner {
    const char *workspace;
    const char *const *paths; /* or NULL for all */
    GPtrArray *units;         /* in the order in which they were first acted on */
    GHashTable *responses;    /* by unit */
};

static void planner_clear(struct planner *planner)
{
    g_hash_table_unref(planner->responses);
    g_ptr_array_unref(planner->units);
}

static enum response response_to(const struct ux_host_action *action)
{
    if (!action->is_scripted)
        return RESTART;
    if (g_str_has_prefix(action->verb, "stop"))
        return START;
    if (strstr(action->verb, "reload"))
        return RELOAD;
    return g_str_has_prefix(action->verb, "try-") ? RESTART_IF_RUNNING : RESTART_IF_STARTED;
}

static void add_response(struct planner *planner, const char *unit, enum response response)
{
    char *known = NULL;
    void *earlier = NULL;

    if (!g_hash_table_lookup_extended(planner->responses, unit, (void **)&known, &earlier))
        g_ptr_array_add(planner->units, known = g_strdup(unit));
    g_hash_table_insert(planner->responses, known,
                        GUINT_TO_POINTER(MAX(response, GPOINTER_TO_UINT(earlier))));
}

static const char *const unit_directories[] = {"/etc/systemd/system", "/usr/lib/systemd/system",
                                               "/lib/systemd/system",
                                               "/usr/local/lib/systemd/system", NULL};

/* The rest of PATH below one of the unit directories, or NULL. */
static const char *below_units(const char *path)
{
    const size_t length = ux_path_longest(path, unit_directories);
    return length && path[length] ? path + length + 1 : NULL;
}

static bool may_have_units(const char *workspace)
{
    for (const char *const *each = unit_directories; *each; each++)
        if (ux_path_overlaps(workspace, *each))
            return true;
    return false;
}

/*
 * Returns whether any change of REVISION is to be reversed. ENABLED gains the units that the
 * revision enabled, and ADDED those whose unit files it created.
 */
static bool read_changes(const struct planner *planner, const struct ux_revision *revision,
                         GPtrArray *enabled, GPtrArray *added)
{
    bool is_reversed = !planner->paths;

    for (size_t i = 0; i < revision->count; i++) {
        const struct ux_change change = ux_revision_change(revision, i);
        g_autofree char *path = g_canonicalize_filename(change.path, planner->workspace);
        const char *below = below_units(path), *name = ux_path_name(path);

        if (planner->paths && !ux_path_within_any(path, planner->paths))
            continue;
        is_reversed = true;
        if (!below || change.old_mode || strstr(name, "@.") || ux_unit_check_name(name) < 0)
            continue;
        if (S_ISLNK(change.new_mode) && strstr(below, ".wants/"))
            g_ptr_array_add(enabled, g_strdup(name));
        else if (S_ISREG(change.new_mode) && below == name)
            g_ptr_array_add(added, g_strdup(name));
    }
    return is_reversed;
}

/* Call this oldest first: the first revision to act on a unit shows the state to return it to. */
static void add_revision(struct planner *planner, const struct ux_revision *revision)
{
    g_autoptr(GPtrArray) host_actions = ux_revision_host_actions(revision);
    g_autoptr(GPtrArray) enabled = ux_list_new(), added = ux_list_new();

    if ((host_actions->len == 0 && !may_have_units(planner->workspace)) ||
        !read_changes(planner, revision, enabled, added))
        return;
    EACH (const struct ux_host_action, action, host_actions) {
        if (ux_host_action_is_install(action))
            continue;
        const bool is_new =
            action->is_scripted && response_to(action) == RESTART_IF_STARTED &&
            !g_hash_table_contains(planner->responses, action->target) &&
            g_ptr_array_find_with_equal_func(enabled, action->target, g_str_equal, NULL);

        add_response(planner, action->target, is_new ? STOP : response_to(action));
    }
    /* Someone may have started an added unit since. If its file is removed, the unit is stopped. */
    if (geteuid() == 0)
        EACH (const char, unit, added)
            add_response(planner, unit, RESTART_IF_RUNNING);
}

int ux_reversal_host_actions(struct ux_workspace *workspace, const struct ux_reversal *reversal,
                             GPtrArray **ret)
{
    AUTO(planner_clear)
    struct planner planner = {ux_workspace_path(workspace), reversal->paths, ux_list_new(),
                              g_hash_table_new(g_str_hash, g_str_equal)};
    uint64_t first, last;

    TRY(ux_history_range(workspace, &first, &last));
    first = MAX(first, reversal->revision + !reversal->is_undo);
    last = reversal->is_undo ? MIN(last, reversal->revision) : last;
    for (uint64_t number = first; number <= last && unit_has_manager(); number++) {
        OWNED(ux_revision) revision = NULL;

        TRY(ux_revision_get(workspace, number, &revision));
        add_revision(&planner, revision);
    }
    *ret = ux_host_actions_new();
    for (unsigned i = planner.units->len; i-- > 0;) {
        const char *unit = planner.units->pdata[i];
        const struct ux_host_action *response =
            &responses[GPOINTER_TO_UINT(g_hash_table_lookup(planner.responses, unit))];

        /* All that uxd does for an ordinary user is to restart. */
        ux_host_actions_add(
            *ret, geteuid() == 0
                      ? &(struct ux_host_action){response->verb, unit, "", response->is_scripted}
                      : &(struct ux_host_action){"restart", unit, ""});
    }
    return 0;
}

int postcommit_adopt_agent(struct ux_postcommit *postcommit, GPtrArray *host_actions)
{
    uint64_t first, number;

    if (geteuid() == 0 || host_actions->len == 0)
        return 0;
    for (TRY(ux_history_range(postcommit->workspace, &first, &number));
         number >= first && !*postcommit->agent; number--) {
        OWNED(ux_revision) revision = NULL;

        TRY(ux_revision_get(postcommit->workspace, number, &revision));
        g_autoptr(GPtrArray) earlier = ux_revision_host_actions(revision);

        EACH (const struct ux_host_action, action, host_actions)
            if (ux_host_actions_have(earlier, action))
                ux_replace(&postcommit->agent, g_strdup(revision->agent));
    }
    return 0;
}
