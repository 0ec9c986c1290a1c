#include "commit/timer.h"

#include <string.h>

enum {
    SCAN_AT_LEAST = 500,         /* entries to search for files that were written meanwhile */
    SCAN_PER_FILE = 10,          /* or this many for each file that commits, if that is more */
    SCAN_TO_SAVE_BUILD = 200000, /* the least number, if finding nothing would save a rebuild */
};

struct timed_file *timer_file(const struct timer *timer, unsigned index)
{
    return &g_array_index(timer->files, struct timed_file, index);
}

static int compare_times(const void *first, const void *second)
{
    const struct timed_file *a = first, *b = second;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : a->is_chosen - b->is_chosen;
}

void timer_sort(struct timer *timer)
{
    g_array_sort(timer->files, compare_times);
}

int64_t timer_next(struct timer *timer)
{
    timer->times->newest = MAX(timer->times->newest, timer->now) + TIME_STEP;
    return timer->times->newest;
}

static void note_renewal(struct timer *timer, int64_t from, int64_t to)
{
    g_array_append_vals(timer->times->renewals, &(struct renewal){from, to}, 1);
}

/* Adds a touch that sets the mtime of a file. Does nothing unless we own the file or are root. */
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

void timer_set(struct timer *timer, const struct timed_file *file, int64_t time)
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
}

bool timer_covers(const struct timer *timer, const struct version *version)
{
    return S_ISREG(version->attr.mode) && !git_relies_on_mtime(version->path) &&
           !image_is_remote(timer->image, version->path);
}

struct timed_file timer_file_of(const struct version *version)
{
    return (struct timed_file){version->attr.mtime, version->path, version->origin,
                               (struct image_node *)version->node};
}

static void scan_directory(struct timer *timer, const char *directory, const struct source *source)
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
            scan_directory(timer, path, own);
        if (!S_ISREG(attr.mode) || attr.mtime < timer->outside.since ||
            volatiles_cover(timer->validation->volatiles, path))
            continue;
        timer->outside.has_any = true;
        timer->outside.has_output = outputs_include(timer->outputs, path, NULL);
    }
}

void timer_scan_workspace(struct timer *timer, int64_t since)
{
    struct source *source;
    struct attr attr;

    if (timer->outside.is_done)
        return;
    timer->outside.is_done = true;
    timer->outside.since = since - TICK;
    timer->outside.budget = MAX(timer->records_times ? SCAN_TO_SAVE_BUILD : SCAN_AT_LEAST,
                                (int64_t)timer->files->len * SCAN_PER_FILE);
    if (base_find(timer->live, timer->image->home, &attr, &source) == 0)
        scan_directory(timer, timer->image->home, source);
    timer->outside.has_any |= timer->outside.budget < 0;
}
