#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "source/snapshot.h"
#include "sys/background.h"
#include "sys/tree.h"
#include "txn/sweep.h"
#include "txn/txn.h"

static void remove_unless_locked(int stages, const char *name)
{
    AUTO_FD stage = ux_path_open(stages, name, O_RDONLY | O_DIRECTORY);

    if (stage < 0 || flock(stage, LOCK_EX | LOCK_NB) < 0)
        return;
    snapshot_delete(stage);
    file_tree_remove(stages, name);
}

static int run_sweeper(char **names)
{
    for (; *names; names++)
        remove_unless_locked(BACKGROUND_FD, *names);
    return 0;
}

static struct background_task sweeper = {"uxfs-sweep", run_sweeper};

void sweep_enable_background(char **argv)
{
    background_enable(&sweeper, argv);
}

/*
 * Deletes the stage's snapshot if that is quick, and returns whether what is left is slow to
 * remove. An ordinary user can remove a snapshot only file by file, and old history may be as
 * large.
 */
static bool is_slow(int stage, const char *name)
{
    return g_str_has_prefix(name, STORE_GARBAGE) || snapshot_delete(stage) < 0;
}

/*
 * Gives a stage a name that is never used again, and returns that name or NULL. A stage's number
 * can be reused once its directory is gone, and a sweeper that is late must not remove the new
 * stage.
 */
static char *retire(int stages, const char *name)
{
    g_autofree char *garbage =
        g_strdup_printf(STORE_GARBAGE "%08x%08x", g_random_int(), g_random_int());

    if (g_str_has_prefix(name, STORE_GARBAGE))
        return g_strdup(name);
    return renameat(stages, name, stages, garbage) == 0 ? g_steal_pointer(&garbage) : NULL;
}

/* Fills two sets with the numbers of the stages whose ROWS, and whose BASES, some record needs. */
static int find_uses(struct store *store, GHashTable *rows, GHashTable *bases)
{
    g_autoptr(GPtrArray) records = NULL;
    g_autoptr(GArray) trash = NULL;

    TRY(record_all(store, &records));
    TRY(record_summarize_dropped(store, &trash));
    EACH (const struct record, record, records) {
        g_hash_table_add(rows, GSIZE_TO_POINTER(record->stage));
        g_hash_table_add(rows, GSIZE_TO_POINTER(record->unfilled.stage ?: record->stage));
        g_hash_table_add(bases, GSIZE_TO_POINTER(record->base));
    }
    EACH_OF (const struct dropped_summary, entry, trash) {
        g_hash_table_add(rows, GSIZE_TO_POINTER(entry->stage));
        g_hash_table_add(bases, GSIZE_TO_POINTER(entry->base));
    }
    return 0;
}

void sweep_stages(struct store *store, bool wait)
{
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL), bases = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) names = NULL;
    g_autoptr(GPtrArray) slow = g_ptr_array_new_null_terminated(0, g_free, true);
    AUTO_FD stages = ux_path_open(store->fd, "stages", O_RDONLY | O_DIRECTORY);

    g_assert(store->is_locked && "store lock held");
    if (stages < 0 || find_uses(store, rows, bases) < 0 || file_list(stages, &names) < 0)
        return;
    EACH (const struct listed, listed, names) {
        const void *number = GSIZE_TO_POINTER(g_ascii_strtoull(listed->name, NULL, 10));

        if (g_hash_table_contains(rows, number))
            continue;
        AUTO_FD stage = ux_path_open(stages, listed->name, O_RDONLY | O_DIRECTORY);
        if (stage < 0 || flock(stage, LOCK_EX | LOCK_NB) < 0)
            continue;
        stage_remove(stage); /* at once, since the disk may be short of its space */
        if (g_hash_table_contains(bases, number))
            continue;
        char *garbage = !wait && is_slow(stage, listed->name) ? retire(stages, listed->name) : NULL;

        if (garbage) {
            g_ptr_array_add(slow, garbage);
            continue;
        }
        fd_close(&stage);
        remove_unless_locked(stages, listed->name);
    }
    if (slow->len > 0 && background_start(&sweeper, stages, (char **)slow->pdata) < 0)
        EACH (const char, name, slow)
            remove_unless_locked(stages, name);
}
