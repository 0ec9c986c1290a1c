/* Removing stages that are over. */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>

#include "daemon/workspace.h"
#include "source/snapshot.h"
#include "sys/tree.h"

/*
 * An ordinary user can remove a snapshot only file by file, which no command should wait for.
 * The process that does it keeps LOCKED, the stage's directory, and nothing else of ours.
 */
static void remove_in_background(int stages, const char *name, int locked)
{
    pid_t child = fork();

    if (child != 0) {
        if (child > 0)
            waitpid(child, NULL, 0);
        return;
    }
    if (setsid() < 0 || fork() != 0 || chdir("/") < 0)
        _exit(0);
    unsigned low = MIN(stages, locked), high = MAX(stages, locked);

    close_range(0, low - 1, 0);
    close_range(low + 1, high - 1, 0);
    close_range(high + 1, ~0U, 0);
    _exit(tree_remove(stages, name) < 0);
}

void sweep_stages(struct store *store)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) records = NULL;
    g_autoptr(GPtrArray) names = NULL;
    AUTO_FD stages = ux_path_open(store->fd, "stages", O_RDONLY | O_DIRECTORY);

    if (stages < 0 || record_all(store, &records) < 0 || file_list(stages, &names) < 0)
        return;
    EACH (const struct record, record, records)
        g_hash_table_add(wanted, GSIZE_TO_POINTER(record->stage));
    EACH (const struct listed, listed, names) {
        if (g_hash_table_contains(wanted,
                                  GSIZE_TO_POINTER(g_ascii_strtoull(listed->name, NULL, 10))))
            continue;
        AUTO_FD stage = ux_path_open(stages, listed->name, O_RDONLY | O_DIRECTORY);

        if (stage < 0 || flock(stage, LOCK_EX | LOCK_NB) < 0)
            continue;
        if (snapshot_delete(stage) < 0)
            remove_in_background(stages, listed->name, stage);
        else
            tree_remove(stages, listed->name);
    }
}
