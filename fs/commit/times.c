/*
 * make takes an output for current if no input is newer. But a file's contents reach the workspace
 * at the commit, and not at the time that the file carries. So the times that a transaction wrote
 * move to the present, in their order. docs/commit.md has the rules.
 */
#include <string.h>
#include <time.h>

#include "change/outputs.h"
#include "commit/revision.h"
#include "commit/validation.h"
#include "git/layout.h"

enum {
    STEP = 1000,           /* nanoseconds between two new times. A double still tells them apart */
    LOOK_AT_LEAST = 500,   /* entries of the workspace, for files that were written meanwhile */
    LOOK_PER_FILE = 10,    /* and as many more for each file that commits */
    LOOK_TO_SAVE = 200000, /* or this many, if that may save a build */
};

/* A regular file that the workspace will have. */
struct file {
    int64_t time;            /* the one that it came with */
    const char *path;        /* in the new tree */
    const char *origin;      /* the file of the workspace that it is, or NULL if it is built anew */
    struct image_node *node; /* or NULL */
    bool is_chosen;          /* its time moves only with a file that has the same */
    bool is_moved;           /* onto another file. It was not written */
    bool is_yielded;         /* the workspace has the same bytes already */
};

struct original {
    struct image_node *node;
    int64_t mtime;
    uint32_t changed;
};

struct timer {
    const struct validation *validation;
    struct image *image;
    struct base *live;
    struct plan *plan;
    struct outputs *outputs;
    struct times *times;
    GArray *files; /* by time */
    int64_t now;
    int64_t last_written; /* no file can have been made from what was first read after this */
    bool records_times;   /* some file has exact times of others in it */
    struct {
        bool is_done, has_any, has_output;
        int64_t since, budget;
    } outside; /* what was written in the workspace since the first of the files */
};

static struct file *file_at(const struct timer *timer, unsigned index)
{
    return &g_array_index(timer->files, struct file, index);
}

static int compare_times(const void *first, const void *second)
{
    const struct file *a = first, *b = second;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : a->is_chosen - b->is_chosen;
}

static int64_t next_time(struct timer *timer)
{
    timer->times->newest = MAX(timer->times->newest, timer->now) + STEP;
    return timer->times->newest;
}

static void note_renewal(struct timer *timer, int64_t from, int64_t to)
{
    g_array_append_vals(timer->times->renewals, &(struct renewal){from, to}, 1);
}

/* Only its owner can give a file a time. */
static void touch_in_place(struct timer *timer, const char *origin, const char *path, int64_t time)
{
    struct touch touch = {.is.parts = ATTR_MTIME};

    if (base_find(timer->live, origin, &touch.is.before, NULL) < 0 ||
        !S_ISREG(touch.is.before.mode) || (geteuid() != 0 && touch.is.before.uid != geteuid()))
        return;
    note_renewal(timer, touch.is.before.mtime, time);
    touch.is.after = touch.is.before;
    touch.is.after.mtime = time;
    touch.old_path = g_strdup(ux_path_relative(origin, timer->plan->top));
    touch.new_path = g_strdup(ux_path_relative(path, timer->plan->top));
    g_ptr_array_add(timer->plan->touches, g_memdup2(&touch, sizeof touch));
}

static void set_time(struct timer *timer, const struct file *file, int64_t time)
{
    struct image_node *node = file->node;

    if (!node || !image_is_changed(node)) {
        touch_in_place(timer, file->origin, file->path, time);
        return;
    }
    if (validation_is_reversal(timer->validation))
        note_renewal(timer, node->attr.mtime, time);
    g_array_append_vals(timer->times->originals,
                        &(struct original){node, node->attr.mtime, node->staged.changed}, 1);
    node->attr.mtime = time;
    node->staged.changed |= ATTR_MTIME;
    if (node->loaded_with)
        node->loaded_with->is_whole = false;
}

static bool is_timed(const struct timer *timer, const struct version *version)
{
    return S_ISREG(version->attr.mode) && !git_keeps_time(version->path) &&
           !validation_is_remote(timer->validation, version->path);
}

static struct file file_of(const struct version *version)
{
    return (struct file){version->attr.mtime, version->path, version->origin,
                         (struct image_node *)version->node};
}

static bool is_output(const struct timer *timer, const struct file *file)
{
    return outputs_include(timer->outputs, file->path, file->node);
}

static bool may_be_output(const struct timer *timer, const struct file *file)
{
    return outputs_may_include(timer->outputs, file->path, file->node);
}

static bool has_own_time(const struct image_node *node)
{
    return node && (!node->staged.origin || node->staged.changed & ATTR_MTIME);
}

/* A time from before a file was made was given to it, whatever the stage says. */
static void list_written(struct timer *timer, const struct ux_changes *changes)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);

    EACH (const struct version, version, changes->versions) {
        const struct image_node *node = version->node;
        struct file file = file_of(version);

        if (!has_own_time(node) || !is_timed(timer, version) ||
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

/* A file that is moved keeps its time, as it does natively, unless there is a build to mislead. */
static void list_moved(struct timer *timer, const struct ux_changes *changes)
{
    EACH (const struct change, change, changes->list) {
        const struct version *new = change->new;

        if (change->shown.status != 'M' || has_own_time(new->node) || !is_timed(timer, new) ||
            strcmp(new->origin, new->path) == 0 || new->attr.mtime > timer->now ||
            !outputs_have_makefile(timer->outputs, new->path))
            continue;
        struct file file = file_of(new);

        file.is_moved = true;
        if (!is_output(timer, &file))
            g_array_append_val(timer->files, file);
    }
}

static void list_yielded(struct timer *timer, GPtrArray *paths)
{
    EACH (const struct yielded, yielded, timer->validation->yielded) {
        char *path = yielded->is_same && !git_keeps_time(yielded->path)
                         ? image_destination(timer->image, yielded->path)
                         : NULL;
        if (!path)
            continue;
        g_ptr_array_add(paths, path);
        g_array_append_vals(timer->files,
                            &(struct file){yielded->time, path, yielded->path, .is_yielded = true},
                            1);
    }
}

static void look_in(struct timer *timer, const char *directory, const struct source *source)
{
    g_autoptr(GPtrArray) names = NULL;

    if (source->attached || base_list(timer->live, source, directory, &names) < 0)
        return;
    EACH (const struct listed, listed, names) {
        g_autofree char *path = ux_path_join(directory, listed->name);
        struct source *own;
        struct attr attr;

        if (timer->outside.has_output || --timer->outside.budget < 0)
            return;
        if (strcmp(listed->name, ".git") == 0 || base_find(timer->live, path, &attr, &own) < 0)
            continue;
        if (S_ISDIR(attr.mode))
            look_in(timer, path, own);
        if (!S_ISREG(attr.mode) || attr.mtime < timer->outside.since ||
            volatiles_cover(timer->validation->volatiles, path))
            continue;
        timer->outside.has_any = true;
        timer->outside.has_output = outputs_include(timer->outputs, path, NULL);
    }
}

static void look_outside(struct timer *timer, int64_t since)
{
    struct source *source;
    struct attr attr;

    if (timer->outside.is_done)
        return;
    timer->outside.is_done = true;
    timer->outside.since = since - TICK;
    timer->outside.budget = MAX(timer->records_times ? LOOK_TO_SAVE : LOOK_AT_LEAST,
                                (int64_t)timer->files->len * LOOK_PER_FILE);
    if (base_find(timer->live, timer->image->home, &attr, &source) == 0)
        look_in(timer, timer->image->home, source);
    timer->outside.has_any |= timer->outside.budget < 0;
}

/* Whether something outside may have been built from what FILE takes the place of. */
static bool must_be_renewed(struct timer *timer, const struct file *file)
{
    struct attr replaced;

    if (file->is_chosen)
        return false;
    if (file->is_yielded || file->is_moved || file->node->staged.changed & MTIME_AFTER_PART)
        return true;
    const bool replaces = base_find(timer->live, file->path, &replaced, NULL) < 0 || replaced.mode;

    if (replaces && !is_output(timer, file)) {
        if (timer->records_times)
            look_outside(timer, file->time);
        return !timer->records_times || timer->outside.has_any;
    }
    if (timer->outside.is_done && !timer->outside.has_output)
        return false;
    if (!replaces && is_output(timer, file))
        return false;
    look_outside(timer, file->time);
    return timer->outside.has_output;
}

/* The index of the first file whose time moves. Those that the workspace has already need not lead.
 */
static unsigned find_first_renewed(struct timer *timer)
{
    unsigned first = 0;

    while (first < timer->files->len && !must_be_renewed(timer, file_at(timer, first)))
        first++;
    while (first < timer->files->len && file_at(timer, first)->is_yielded)
        first++;
    return first;
}

/*
 * A stale input cannot be made newer if it is an output, if its own change is still to come, or if
 * it is in an extra directory that the plan does not reach.
 */
static bool stays(const struct timer *timer, const struct stale_input *input)
{
    return input->is_withheld || !ux_path_below(input->path, timer->image->top) ||
           outputs_include(timer->outputs, input->path, NULL);
}

/*
 * An output that may have been made from an input that stays becomes older than that. Returns the
 * newest time that a file has afterwards.
 */
static int64_t renew_written(struct timer *timer, GPtrArray *inputs)
{
    const unsigned first = find_first_renewed(timer);
    int64_t limit = INT64_MAX, last = INT64_MIN, renewed = 0, newest = INT64_MIN;
    unsigned passed = 0;

    for (unsigned i = 0; i < timer->files->len; i++) {
        const struct file *file = file_at(timer, i);
        int64_t time = file->time;

        for (; passed < inputs->len; passed++) {
            const struct stale_input *input = inputs->pdata[passed];
            if (input->used > file->time)
                break;
            if (S_ISREG(input->attr.mode) && stays(timer, input))
                limit = MIN(limit, input->attr.mtime - STEP);
        }
        if (file->is_chosen && file->time != last)
            continue;
        if (i >= first && (file->time != last || !renewed))
            renewed = next_time(timer);
        last = file->time;
        if (i >= first)
            time = renewed;
        if (file->node && file->node->staged.changed & MTIME_BEFORE_PART && is_output(timer, file))
            time = file->time;
        if (time > limit && !file->is_yielded && may_be_output(timer, file))
            time = MIN(file->time, limit);
        if (time != file->time)
            set_time(timer, file, time);
        newest = MAX(newest, time);
    }
    return newest;
}

/* An input becomes newer than all that may have been made from its old contents. */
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
            input->attr.mtime <= newest && !stays(timer, input))
            set_time(timer,
                     &(struct file){input->attr.mtime, path, input->path,
                                    name ? g_hash_table_lookup(timer->image->origins, input->path)
                                         : NULL},
                     next_time(timer));
    }
}

static int time_commit(struct timer *timer, const struct ux_changes *changes)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) inputs = NULL;

    list_written(timer, changes);
    list_moved(timer, changes);
    if (timer->files->len == 0 && !timer->last_written)
        return 0;
    list_yielded(timer, paths);
    g_array_sort(timer->files, compare_times);
    TRY(inputs_find_stale(timer->validation, timer->live, &inputs));
    renew_inputs(timer, inputs, renew_written(timer, inputs));
    return 0;
}

/* Whether a build that PATH may be part of has run since the first revision that is taken back. */
static bool was_built_since(struct timer *timer, const char *path)
{
    AUTO(account_clear) struct account account = {0};

    if (!outputs_have_makefile(timer->outputs, path))
        return false;
    if (!timer->outside.is_done &&
        account_get(timer->plan->store, validation_first_reversed(timer->validation), &account) ==
            0)
        look_outside(timer, account.time + TICK);
    return timer->outside.has_output;
}

/* make follows a link, and so goes by the time of the file that the link now leads to. */
static int add_target(struct timer *timer, const struct ux_changes *changes,
                      const struct version *link, GHashTable *paths)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    g_autofree char *above = g_path_get_dirname(link->path);

    TRY(version_open(changes, link, &content));
    g_autofree char *text = g_strndup(g_bytes_get_data(content.bytes, NULL), content.size);
    g_autofree char *path = g_canonicalize_filename(text, above);

    if (!ux_path_below(path, timer->image->home) || g_hash_table_contains(paths, path))
        return 0;
    const struct version found = tree_find(timer->image, path);
    struct version *target = g_memdup2(&found, sizeof found);

    g_ptr_array_add(changes->versions, target);
    g_hash_table_insert(paths, target->path, target);
    return 0;
}

/*
 * Adds the new version of each path that gets other contents than it has or than it last had, or
 * that a build has gone without.
 */
static int find_replaced(struct timer *timer, const struct ux_changes *changes, GHashTable *paths)
{
    g_autoptr(GHashTable) written = tree_names_new();

    for (uint64_t revision = validation_first_reversed(timer->validation);
         revision < timer->plan->revision; revision++)
        TRY(revision_add_written(timer->plan->store, revision, written));
    EACH (const struct change, change, changes->list) {
        const bool is_absent = change->shown.status == 'A' || change->shown.status == 'R';
        struct version *new = change->new;

        if (new && (is_absent ? g_hash_table_contains(written, new->path) ||
                                    was_built_since(timer, new->path)
                              : g_strcmp0(new->origin, new->path) != 0))
            g_hash_table_insert(paths, new->path, new);
    }
    EACH (const struct change, change, changes->list)
        if (S_ISLNK(change->shown.new_mode) && was_built_since(timer, change->new->path))
            TRY(add_target(timer, changes, change->new, paths));
    return 0;
}

/*
 * An output that comes back keeps its old time, since its inputs may have changed since then. A
 * source whose bytes stay never gets older, since an earlier reversal may have renewed it.
 */
static int time_reversal(struct timer *timer, const struct ux_changes *changes)
{
    g_autoptr(GHashTable) replaced = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);

    TRY(find_replaced(timer, changes, replaced));
    EACH (const struct version, version, changes->versions) {
        const struct file file = file_of(version);

        if (g_hash_table_lookup(replaced, file.path) == version && is_timed(timer, version) &&
            file.time <= timer->now && !may_be_output(timer, &file) &&
            (!file.node || g_hash_table_add(listed, file.node)))
            g_array_append_val(timer->files, file);
    }
    EACH (const struct version, version, changes->versions) {
        const struct file file = file_of(version);
        struct attr now;

        if (file.node && !image_has_base_content(file.node) && is_timed(timer, version) &&
            !g_hash_table_contains(replaced, file.path) &&
            base_find(timer->live, file.path, &now, NULL) == 0 && S_ISREG(now.mode) &&
            now.mtime > file.time && !may_be_output(timer, &file) &&
            g_hash_table_add(listed, file.node))
            set_time(timer, &file, now.mtime);
    }
    g_array_sort(timer->files, compare_times);
    for (unsigned i = 0; i < timer->files->len; i++) {
        const bool is_tied = i > 0 && file_at(timer, i)->time == file_at(timer, i - 1)->time;
        set_time(timer, file_at(timer, i), is_tied ? timer->times->newest : next_time(timer));
    }
    return 0;
}

int times_choose(const struct validation *validation, struct base *live, struct ux_changes *changes,
                 struct plan *plan, struct times *ret)
{
    struct image *image = validation->request->image;
    OWNED(outputs) outputs = outputs_new(image, live, validation->derived);
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct file));
    struct timer timer = {validation, image, live, plan, outputs, ret, files, attr_now()};

    ret->originals = g_array_new(false, false, sizeof(struct original));
    ret->renewals = g_array_new(false, false, sizeof(struct renewal));
    g_clear_pointer(&validation->result->stale_inputs, g_ptr_array_unref);
    TRY(validation_is_reversal(validation) ? time_reversal(&timer, changes)
                                           : time_commit(&timer, changes));
    EACH (struct version, version, changes->versions)
        if (version->node)
            version->attr.mtime = version->node->attr.mtime;
    return 0;
}

/* The kernel stamps files from a clock that lags, and what is written next must not look older. */
void times_await(const struct times *times)
{
    enum {
        PAUSE_MICROSECONDS = 200,
        PAUSES = 10000 /* in case the clock is set back */
    };
    struct timespec now;

    for (int i = 0; i < PAUSES && clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0 &&
                    attr_time(now) <= times->newest;
         i++)
        g_usleep(PAUSE_MICROSECONDS);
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
