/*
 * A process is writing if it has a file open for writing, which init finds. It is also writing if
 * it, or a child of its own, has lately made a change: a loop may hold no file for most of its
 * time.
 */
#include "job/leftovers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "ux/error.h"
#include "ux/path.h"

enum {
    /* Somewhat less than the grace, so that a server may end its work as its client exits. */
    LATELY = 5 * G_USEC_PER_SEC / 2,
    HOLDS_MAX = 100,
    NAMES_SAID = 5,
    ANCESTORS_MAX = 64,
};

struct write {
    int64_t time;
    char path[];
};

struct leftovers {
    struct ux_server *server;
    const char *const *committed;
    int processes;
    GHashTable *held; /* the set of paths */
    GPtrArray *names; /* of the first few that were ended */

    GMutex lock;
    GHashTable *writes; /* process -> its latest struct write, or its descendants' */
};

static pid_t find_number(const char *status, const char *label)
{
    const char *line = strstr(status, label);
    return line ? (pid_t)strtol(line + strlen(label), NULL, 10) : 0;
}

/* Returns its parent, or 0. Unlike `stat`, `status` never waits for a process that is in exec. */
static pid_t find_process(int processes, pid_t thread, pid_t *process)
{
    g_autofree char *path = g_strdup_printf("%d/status", thread);
    AUTO_FD fd = openat(processes, path, O_RDONLY | O_CLOEXEC);
    char status[512] = "";

    *process = read(fd, status, sizeof status - 1) > 0 ? find_number(status, "\nTgid:") : 0;
    return find_number(status, "\nPPid:");
}

static void observe(void *context, pid_t thread, const char *path)
{
    struct leftovers *leftovers = context;

    if (!ux_path_within_any(path, leftovers->committed))
        return;
    LOCKED(&leftovers->lock);
    for (int depth = 0; thread > 1 && depth < ANCESTORS_MAX; depth++) {
        struct write *write = g_malloc(sizeof *write + strlen(path) + 1);
        pid_t process;

        write->time = g_get_monotonic_time();
        memcpy(write->path, path, strlen(path) + 1);
        thread = find_process(leftovers->processes, thread, &process);
        g_hash_table_insert(leftovers->writes, GINT_TO_POINTER(process), write);
    }
}

struct leftovers *leftovers_new(struct ux_server *server, const char *const *committed,
                                int processes)
{
    struct leftovers *leftovers = g_new(struct leftovers, 1);

    *leftovers = (struct leftovers){
        server,
        committed,
        processes,
        .held = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .names = g_ptr_array_new_null_terminated(NAMES_SAID, g_free, true),
        .writes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    g_mutex_init(&leftovers->lock);
    ux_server_observe(server, observe, leftovers);
    return leftovers;
}

/* Or NULL. For g_free(). */
static char *written_lately(struct leftovers *leftovers, pid_t process)
{
    LOCKED(&leftovers->lock);
    const struct write *write = g_hash_table_lookup(leftovers->writes, GINT_TO_POINTER(process));

    return write && g_get_monotonic_time() - write->time < LATELY ? g_strdup(write->path) : NULL;
}

int leftovers_judge(struct leftovers *leftovers, const struct sandbox_leftover *leftover)
{
    g_autofree char *path =
        *leftover->file ? g_strdup(leftover->file) : written_lately(leftovers, leftover->pid);

    if (leftovers->names->len < NAMES_SAID &&
        !g_ptr_array_find_with_equal_func(leftovers->names, leftover->name, g_str_equal, NULL))
        g_ptr_array_add(leftovers->names, g_strdup(leftover->name));
    if (!path || g_hash_table_size(leftovers->held) == HOLDS_MAX ||
        !g_hash_table_add(leftovers->held, g_strdup(path)))
        return 0;

    g_autofree char *reason = g_strdup_printf(
        "%s was left running, and had to be ended while it was writing this", leftover->name);
    return ux_server_hold_unfinished(leftovers->server, path, reason);
}

void leftovers_free(struct leftovers *leftovers)
{
    g_autofree char *names = g_strjoinv(", ", (char **)leftovers->names->pdata);

    if (*names)
        g_message("ended what the command left running: %s", names);
    ux_server_observe(leftovers->server, NULL, NULL);
    g_mutex_clear(&leftovers->lock);
    g_hash_table_unref(leftovers->writes);
    g_hash_table_unref(leftovers->held);
    g_ptr_array_unref(leftovers->names);
    g_free(leftovers);
}
