/*
 * Chooses the mtimes of the files that a transaction commits. make considers an output up to date
 * if no input is newer. But a file's contents reach the workspace at the commit, which is later
 * than its mtime. So the times that a transaction wrote move to the present, in their order.
 * docs/commit.md has the rules.
 */
#include <string.h>

#include "commit/timer.h"

static bool has_own_time(const struct image_node *node)
{
    return node && (!node->staged.origin || node->staged.changed & ATTR_MTIME);
}

/*
 * Lists the files that the transaction wrote. An mtime from before a file's birth was set on
 * purpose, even if the stage did not notice.
 */
static void list_written(struct timer *timer, const struct ux_changes *changes)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);

    EACH (const struct version, version, changes->versions) {
        const struct image_node *node = version->node;
        struct timed_file file = timer_file_of(version);

        if (!has_own_time(node) || !timer_covers(timer, version) ||
            !g_hash_table_add(listed, (void *)node))
            continue;
        /* `grep x in >out` reads its input after it has made an output that stays empty. */
        timer->last_written =
            MAX(timer->last_written, node->attr.size ? node->attr.ctime : timer->now);
        if (file.time > timer->now)
            continue;
        file.is_chosen = node->staged.changed & MTIME_CHOSEN || file.time < node->attr.btime;
        g_array_append_val(timer->files, file);
        timer->records_times |=
            g_str_has_suffix(file.path, ".pyc") || g_str_has_suffix(file.path, "/.ninja_log");
    }
}

/*
 * Lists the source files that were renamed over others where there is a makefile. Any other moved
 * file retains its time, as it does natively.
 */
static void list_moved(struct timer *timer, const struct ux_changes *changes)
{
    EACH (const struct change, change, changes->list) {
        const struct version *new = change->new;

        if (change->shown.status != 'M' || has_own_time(new->node) || !timer_covers(timer, new) ||
            strcmp(new->origin, new->path) == 0 || new->attr.mtime > timer->now ||
            !outputs_have_makefile(timer->outputs, new->path))
            continue;
        struct timed_file file = timer_file_of(new);

        file.is_moved = true;
        if (!outputs_include(timer->outputs, file.path, file.node))
            g_array_append_val(timer->files, file);
    }
}

static void list_yielded(struct timer *timer, GPtrArray *paths)
{
    EACH (const struct yielded, yielded, timer->validation->yielded) {
        char *path = yielded->is_same && !git_relies_on_mtime(yielded->path)
                         ? image_destination(timer->image, yielded->path)
                         : NULL;
        if (!path)
            continue;
        g_ptr_array_add(paths, path);
        g_array_append_vals(
            timer->files,
            &(struct timed_file){yielded->time, path, yielded->path, .is_yielded = true}, 1);
    }
}

/* Whether something in the workspace may have been built from the file that FILE replaces. */
static bool must_be_renewed(struct timer *timer, const struct timed_file *file)
{
    struct attr replaced;

    if (file->is_chosen)
        return false;
    if (file->is_yielded || file->is_moved || file->node->staged.changed & MTIME_AFTER_PART)
        return true;
    const bool replaces = base_find(timer->live, file->path, &replaced, NULL) < 0 || replaced.mode;

    if (replaces && !outputs_include(timer->outputs, file->path, file->node)) {
        if (timer->records_times)
            timer_scan_workspace(timer, file->time);
        return !timer->records_times || timer->outside.has_any;
    }
    if (timer->outside.is_done && !timer->outside.has_output)
        return false;
    if (!replaces && outputs_include(timer->outputs, file->path, file->node))
        return false;
    timer_scan_workspace(timer, file->time);
    return timer->outside.has_output;
}

/*
 * Returns the index of the first file whose time moves. Files at the start that the workspace
 * already has with the same bytes are skipped.
 */
static unsigned find_first_renewed(struct timer *timer)
{
    unsigned first = 0;

    while (first < timer->files->len && !must_be_renewed(timer, timer_file(timer, first)))
        first++;
    while (first < timer->files->len && timer_file(timer, first)->is_yielded)
        first++;
    return first;
}

/*
 * A stale input cannot be made newer if it is an output, if its own change is still to come, or if
 * it is in an extra directory that the plan does not reach.
 */
static bool input_time_stays(const struct timer *timer, const struct stale_input *input)
{
    return input->is_withheld || !ux_path_below(input->path, timer->image->top) ||
           outputs_include(timer->outputs, input->path, NULL);
}

/*
 * Moves the times of the written files to the present. But an output that may have been built from
 * a stale input whose time stays is made older than that input. Returns the newest time that any of
 * the files then has.
 */
static int64_t renew_written(struct timer *timer, GPtrArray *inputs)
{
    const unsigned first = find_first_renewed(timer);
    int64_t limit = INT64_MAX, last = INT64_MIN, renewed = 0, newest = INT64_MIN;
    unsigned passed = 0;

    for (unsigned i = 0; i < timer->files->len; i++) {
        const struct timed_file *file = timer_file(timer, i);
        int64_t time = file->time;

        for (; passed < inputs->len; passed++) {
            const struct stale_input *input = inputs->pdata[passed];
            if (input->used > file->time)
                break;
            if (S_ISREG(input->attr.mode) && input_time_stays(timer, input))
                limit = MIN(limit, input->attr.mtime - TIME_STEP);
        }
        if (file->is_chosen && file->time != last)
            continue;
        if (i >= first && (file->time != last || !renewed))
            renewed = timer_next(timer);
        last = file->time;
        if (i >= first)
            time = renewed;
        if (file->node && file->node->staged.changed & MTIME_BEFORE_PART &&
            outputs_include(timer->outputs, file->path, file->node))
            time = file->time;
        if (time > limit && !file->is_yielded &&
            outputs_may_include(timer->outputs, file->path, file->node))
            time = MIN(file->time, limit);
        if (time != file->time)
            timer_set(timer, file, time);
        newest = MAX(newest, time);
    }
    return newest;
}

/*
 * Reports the stale inputs, and makes each newer than all that may be built from its old contents.
 */
static void renew_inputs(struct timer *timer, GPtrArray *inputs, int64_t newest)
{
    const struct validation *validation = timer->validation;

    EACH (const struct stale_input, input, inputs) {
        g_autofree char *path = image_destination(timer->image, input->path);
        const struct image_name *name = image_name_at(timer->image, input->path);
        g_autofree char *shown = ux_path_between(timer->image->home, input->path);

        if (input->is_read && !volatiles_cover(validation->volatiles, input->path) &&
            !derived_covers(validation->derived, input->path, false))
            ux_commit_result_add_stale_input(validation->result, shown);
        if (path && S_ISREG(input->attr.mode) && input->used <= timer->last_written &&
            input->attr.mtime <= newest && !input_time_stays(timer, input))
            timer_set(timer,
                      &(struct timed_file){
                          input->attr.mtime, path, input->path,
                          name ? g_hash_table_lookup(timer->image->origins, input->path) : NULL},
                      timer_next(timer));
    }
}

static int time_commit(struct timer *timer, const struct ux_changes *changes)
{
    g_autoptr(GPtrArray) paths = ux_list_new();
    g_autoptr(GPtrArray) inputs = NULL;

    list_written(timer, changes);
    list_moved(timer, changes);
    if (timer->files->len == 0 && !timer->last_written)
        return 0;
    list_yielded(timer, paths);
    timer_sort(timer);
    TRY(inputs_find_stale(timer->validation, timer->live, &inputs));
    renew_inputs(timer, inputs, renew_written(timer, inputs));
    return 0;
}

int times_choose(const struct validation *validation, struct base *live, struct ux_changes *changes,
                 struct plan *plan, struct times *ret)
{
    struct image *image = validation->request->image;
    OWNED(outputs) outputs = outputs_new(image, live, validation->derived);
    g_autoptr(GArray) files = ux_array_of(struct timed_file);
    struct timer timer = {validation, image, live, plan, outputs, ret, files, attr_now()};

    ret->originals = ux_array_of(struct original);
    ret->renewals = ux_array_of(struct renewal);
    g_clear_pointer(&validation->result->stale_inputs, g_ptr_array_unref);
    TRY(validation_is_reversal(validation) ? timer_time_reversal(&timer, changes)
                                           : time_commit(&timer, changes));
    EACH (struct version, version, changes->versions)
        if (version->node)
            version->attr.mtime = version->node->attr.mtime;
    return 0;
}

void times_clear(struct times *times)
{
    for (unsigned i = times->originals ? times->originals->len : 0; i-- > 0;) {
        const struct original *original = &g_array_index(times->originals, struct original, i);

        original->node->attr.mtime = original->mtime;
        original->node->staged.changed = original->changed;
    }
    g_clear_pointer(&times->originals, g_array_unref);
    g_clear_pointer(&times->renewals, g_array_unref);
}
