/* Drives the steps of a commit, repeats them after a race, and recovers after a crash. */
#include <fcntl.h>
#include <inttypes.h>

#include "commit/internal.h"
#include "git/format/layout.h"
#include "revision/snapshots.h"
#include "sys/tree.h"

enum {
    TRIES = 5
};

/* The revision stands even if this fails. It then stays unsettled, and the next command retries. */
static void store_displaced(struct plan *plan)
{
    g_assert(plan->phase == PLAN_COMMITTED && "I7: displaced entries are stored");
    if ((plan->swap.name ? swap_store_old_tree(plan) : displaced_store_slots(plan)) < 0 ||
        catalog_put(plan->store, CATALOG_UNSETTLED, catalog_number(plan->revision).text, NULL) < 0)
        ux_warn("what r%" PRIu64 " displaced is not all in the store yet: %s", plan->revision,
                ux_error()->message);
}

/* One attempt at a commit. */
struct attempt {
    const struct commit_hooks *hooks;
    struct validation *validation;
    struct times times;
    struct plan *plan;
    struct base *live;
    struct ux_changes *changes;
    struct publication publication;
    struct quick_scan *quick_scan;
    struct versions *versions;
    uint64_t old_signature; /* for a swap */
    const char *raced;      /* the path that someone else changed during the attempt, or NULL */
};

static void attempt_clear(struct attempt *attempt)
{
    quick_scan_cancel(attempt->quick_scan);
    times_clear(&attempt->times);
    publish_clear_publication(&attempt->publication);
    versions_free(attempt->versions);
    ux_changes_free(attempt->changes);
    base_close(attempt->live);
    g_clear_pointer(&attempt->plan, plan_free);
}

/* Steps 4 to 6. */
static int apply_and_record(const struct commit_request *request, struct attempt *attempt)
{
    struct plan *plan = attempt->plan;
    const struct commit_hooks *hooks = attempt->hooks;
    struct catalog_number number = catalog_number(plan->revision);

    TRY(plan_journal(plan));
    TRY(apply_plan(plan, attempt->validation->git, &attempt->raced));
    TRY(recheck_displaced(attempt->validation, plan, &attempt->raced));
    EACH (struct workdir, workdir, plan->workdirs)
        TRY_AS(workdir_note_time(plan, workdir), "cannot read %s", plan->store->workspace);
    TRY(delta_record(plan, request->image, attempt->live, &attempt->quick_scan,
                     &attempt->versions));
    if (plan->swap.name)
        TRY(swap_exchange(plan, attempt->old_signature, &attempt->raced));

    TRY(hooks->finish(hooks->context, plan->revision));
    TRY(commit_add_revision(
        request, hooks,
        &(struct commit_facts){
            attempt->versions, attempt->changes, volatiles_targets(attempt->validation->volatiles),
            &attempt->publication, attempt->times.renewals, attempt->validation->outcome}));
    catalog_set(hooks->edit, CATALOG_JOURNAL, "", NULL);
    if (displaced_needs_storing(plan))
        catalog_set(hooks->edit, CATALOG_UNSETTLED, number.text, plan_encode_workdirs(plan));
    g_assert(plan->phase == PLAN_APPLIED && "I3: one commit point");
    TRY(catalog_write(plan->store, hooks->edit)); /* the commit point */
    plan->phase = PLAN_COMMITTED;
    return 0;
}

/* Attaches to LIVE the same remote sources that the image's base has. */
static void attach_sources(const struct commit_request *request, struct base *live)
{
    EACH (const struct source, source, base_attached(request->image->base)) {
        GVariant *spec = remote_spec(source->attached);
        g_autoptr(GVariant) table = g_variant_ref_sink(g_variant_new_array(NULL, &spec, 1));
        base_attach(live, table, request->store->path, NULL);
    }
}

static int open_live(const struct commit_request *request, struct base **ret)
{
    return base_open(&(struct base_options){.workspace = request->store->workspace,
                                            .gitdir = base_gitdir(request->image->base),
                                            .extras = base_extras(request->image->base),
                                            .git_locks = true},
                     ret);
}

static int find_conflicts(const struct commit_request *request, struct ux_commit_result *result,
                          struct validation *validation, struct base **live)
{
    TRY(commit_recover(request->store));
    TRY(validation_begin(request, true, result, validation));
    TRY(open_live(request, live));
    attach_sources(request, *live);
    return conflict_find(validation, *live);
}

int commit_find_conflicts(const struct commit_request *request, struct ux_commit_result *result)
{
    AUTO(validation_clear) struct validation validation = {.top = -1};
    OWNED(base) live = NULL;

    return request->image->root ? find_conflicts(request, result, &validation, &live) : 0;
}

int commit_settle(const struct commit_request *request, struct ux_commit_result *result)
{
    AUTO(validation_clear) struct validation validation = {.top = -1};
    OWNED(base) live = NULL;
    OWNED(plan) plan = NULL;
    OWNED(ux_changes) changes = NULL;
    AUTO(times_clear) struct times times = {0};
    uint64_t revision;

    if (!request->image->root)
        return 0;
    TRY(find_conflicts(request, result, &validation, &live));
    if (result->conflicts)
        return 0;
    TRY(catalog_next(request->store, "revision", &revision));
    TRY(plan_new(request->store, request->image->top, revision, &plan));
    TRY(diff_list(request->image, &changes));
    TRY(times_choose(&validation, live, changes, plan, &times));
    EACH (const struct touch, touch, plan->touches) {
        g_autofree char *origin = ux_path_join(plan->top, touch->old_path);
        image_touch(request->image, origin, &touch->is.before, touch->is.after.mtime);
    }
    attr_await(times.newest);
    g_array_set_size(times.originals, 0); /* so that times_clear() leaves the new times */
    return 0;
}

static int list_changes(const struct commit_request *request, const struct commit_hooks *hooks,
                        const struct ux_commit_result *result, struct ux_changes **ret)
{
    TRY(diff_list(request->image, ret));
    return hooks->settled ? hooks->settled(hooks->context, *ret, result) : 0;
}

/* Step 3. */
static int prepare_all(const struct commit_request *request, struct attempt *attempt)
{
    g_autoptr(GPtrArray) remotes = NULL;

    EACH (const char, path, attempt->validation->outcome->directories)
        g_ptr_array_add(attempt->plan->git_directories,
                        g_strdup(ux_path_relative(path, attempt->plan->top)));
    attempt->plan->time = attr_now();
    TRY(publish_take_out(request->image, &remotes));
    TRY(prepare_plan(attempt->plan, request->image, attempt->live));
    TRY(publish_put_back(request->image, remotes));
    TRY(outgoing_prepare(request->store, attempt->plan->revision, attempt->changes, attempt->live,
                         &attempt->publication));
    attempt->plan->phase = PLAN_PREPARED;
    return 0;
}

/*
 * Tidies up after the commit point. It then waits until the clock has passed every time that the
 * commit set, so that a later edit gets a later time.
 */
static void finish_commit(struct attempt *attempt)
{
    struct plan *plan = attempt->plan;
    int64_t latest = attempt->versions->time;

    if (displaced_needs_storing(plan))
        store_displaced(plan);
    unshare_displaced(plan->store, attempt->versions);
    if (plan->links->len > 0) {
        latest = attr_now();
        delta_note_dropped(plan->store, attempt->versions, latest);
    }
    revision_take_snapshot(plan->store, plan->revision);
    attr_await(MAX(attempt->times.newest, latest));
}

/* Steps 2 to 6. Unless this sets the result's revision, the caller must roll back. */
static int try_commit(const struct commit_request *request, struct attempt *attempt,
                      struct ux_commit_result *result)
{
    struct store *store = request->store;
    uint64_t revision;

    ux_commit_block_signals();
    TRY(catalog_next(store, "revision", &revision));
    TRY(plan_new(store, request->image->top, revision, &attempt->plan));
    TRY(request->options->swap ? swap_begin(attempt->plan, &attempt->live, &attempt->old_signature)
                               : open_live(request, &attempt->live));
    attach_sources(request, attempt->live);
    TRY(conflict_find(attempt->validation, attempt->live));
    if (result->conflicts)
        return 0;
    TRY(list_changes(request, attempt->hooks, result, &attempt->changes));
    attempt->quick_scan = delta_start_quick_scan(attempt->plan, request->image);
    TRY(times_choose(attempt->validation, attempt->live, attempt->changes, attempt->plan,
                     &attempt->times));
    TRY(prepare_all(request, attempt));
    if (attempt->plan->steps->len + attempt->plan->touches->len + attempt->publication.edits == 0)
        return 0;
    TRY(commit_audit_changes(attempt->hooks->audit, attempt->changes, revision));
    TRY(forks_preserve(request, attempt->plan, attempt->live));
    TRY(apply_and_record(request, attempt));
    result->revision = revision;
    result->swapped = request->options->swap;
    result->changes = attempt->changes->list->len;
    finish_commit(attempt);
    result->pending = attempt->publication.edits; /* until publish_run() has sent them */
    return 0;
}

/*
 * Rolls back by the journal, and returns whether there was one. LOCKED says that the caller already
 * holds the package managers' locks.
 */
static int roll_back_journal(struct store *store, bool locked)
{
    g_autoptr(GVariant) journal = NULL;
    g_autoptr(GArray) locks = NULL;
    OWNED(plan) plan = NULL;
    uint64_t next;

    TRY(catalog_get(store, CATALOG_JOURNAL, "", &journal));
    if (journal) {
        TRY(plan_decode(store, journal, &plan));
        if (!locked)
            TRY(commit_lock_package_managers(store->workspace, &locks));
        TRY(plan->swap.name ? swap_rollback(plan) : rollback_plan(plan));
    }
    /* I2: without a journal, whatever the next revision has in the store was only prepared. */
    TRY(catalog_next(store, "revision", &next));
    TRY_AS(workdir_remove_from_store(store, next), "cannot clear up in %s", store->path);
    return journal != NULL;
}

/* Rolls back, and returns CODE with its description intact. */
static int roll_back_attempt(struct store *store, int code)
{
    struct ux_error cause = *ux_error();
    int r = roll_back_journal(store, true);

    if (r < 0)
        return ux_remedy(ux_refuse(r, "%s; then: %s",
                                   code < 0 ? cause.message : "the commit stopped",
                                   ux_error()->message),
                         "mend that; the next uxfs command here finishes the rollback");
    *ux_error() = cause;
    return code;
}

/*
 * Microseconds to wait after each attempt that git got in the way of. Each `git status` rewrites
 * the index for as long as a file in it has an mtime in the current second, and any git command may
 * be one of a series.
 */
static const unsigned long git_pauses[TRIES] = {0, 100000, 300000, 900000};

static void handle_race(const struct attempt *attempt, int tries, struct ux_commit_result *result)
{
    const struct image *image = attempt->validation->request->image;
    g_autofree char *path = g_canonicalize_filename(attempt->raced, image->top);
    const bool is_in_git =
        git_is_in_repository(path) ||
        ux_path_within_any(path, UX_STRV(attempt->validation->outcome->directories));
    g_autofree char *shown = ux_path_between(image->home, is_in_git ? image->home : path);
    g_autofree char *lock = g_strconcat(path, GIT_LOCK_SUFFIX, NULL);
    g_autofree char *shown_lock = ux_path_between(image->home, lock);
    g_autofree char *busy =
        faccessat(AT_FDCWD, lock, F_OK, AT_SYMLINK_NOFOLLOW) == 0
            ? g_strdup_printf("git is busy in this repository; let it finish, or if none is "
                              "running remove %s",
                              shown_lock)
            : g_strdup("git is busy in this repository; commit again");

    /*
     * Before the last attempt nothing is reported: the next one finds whether there is a conflict.
     */
    if (tries == TRIES)
        ux_commit_result_add_conflict(result, shown,
                                      is_in_git ? busy : "changes outside during the commit",
                                      UX_CONFLICT_CHANGED);
    else if (is_in_git)
        g_usleep(git_pauses[tries - 1]);
}

int commit_run(const struct commit_request *request, const struct commit_hooks *hooks,
               struct ux_commit_result *result)
{
    AUTO(validation_clear) struct validation validation = {.top = -1};
    g_autoptr(GArray) locks = NULL;
    OWNED(ux_changes) none = NULL;

    /* Another process may have died in its commit since this one opened the store. */
    TRY(commit_recover(request->store));
    TRY(publish_check_not_pending(request->store, request->image));
    if (request->image->root) {
        TRY(commit_lock_package_managers(request->store->workspace, &locks));
        TRY(validation_begin(request, false, result, &validation));
    } else {
        TRY(list_changes(request, hooks, result, &none));
    }
    for (int tries = 1; request->image->root && !result->conflicts; tries++) {
        AUTO(attempt_clear) struct attempt attempt = {hooks, &validation};
        int r = try_commit(request, &attempt, result);

        if (result->revision)
            return 0;
        g_assert((!attempt.plan || attempt.plan->phase != PLAN_COMMITTED) &&
                 "I3: one commit point");
        TRY(roll_back_attempt(request->store, attempt.raced ? 0 : r));
        if (!attempt.raced)
            break;
        handle_race(&attempt, tries, result);
    }
    if (result->conflicts)
        return 0;
    TRY(hooks->finish(hooks->context, 0));
    return catalog_write(request->store, hooks->edit);
}

int commit_recover(struct store *store)
{
    g_autoptr(GPtrArray) unsettled = NULL;
    const bool rolled_back = TRY(roll_back_journal(store, false));

    if (faccessat(store->fd, GIT_SCRATCH, F_OK, 0) == 0)
        file_tree_remove(store->fd, GIT_SCRATCH);
    if (rolled_back)
        ux_notify("rolled back an unfinished commit in %s; its transaction is kept",
                  store->workspace);
    TRY(catalog_all(store, CATALOG_UNSETTLED, &unsettled));
    EACH (GVariant, stored, unsettled) {
        OWNED(plan) plan = NULL;
        TRY(plan_decode(store, stored, &plan));
        plan->phase = PLAN_COMMITTED;
        store_displaced(plan);
    }
    return rolled_back;
}
