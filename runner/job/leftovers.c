/*
 * A process is writing if it has a file open for writing, which init finds out. But a shell loop
 * has no file open for most of its time. So a process also counts as writing if it or a descendant
 * has lately made any change, or has at any time made one that is more than a tool's by-product.
 */
#include "job/leftovers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "ux/error.h"
#include "ux/path.h"

enum {
    /*
     * Somewhat less than init's grace period, so that a daemon may finish its work as its client
     * exits.
     */
    LATELY = 5 * G_USEC_PER_SEC / 2,
    /* How long a task's entry from /proc is trusted. No id is reused as soon as that. */
    TRUSTED = G_USEC_PER_SEC,
    TASKS_LEAST = 256, /* before those that have ended are forgotten */
    HOLDS_MAX = 100,
    NAMES_SAID = 5,
    ANCESTORS_MAX = 64,
};

/*
 * A thread of the job. The changes of a process and its descendants are noted in its first thread.
 */
struct task {
    pid_t process, parent; /* 0 if it has ended */
    int64_t checked;       /* when those two were read from /proc */
    GHashTable *paths;     /* GRefString -> the process that made the file, or 0 */
    GRefString *latest;    /* the path of the last change, or NULL */
    int64_t changed;       /* and its time */
};

struct leftovers {
    struct ux_server *server;
    const char *const *committed;
    int processes;
    GHashTable *held; /* the paths that already hold the commit */
    GPtrArray *names; /* of the first few programs that were ended */
    struct ux_error failure;

    GMutex lock;
    GHashTable *tasks;  /* id -> struct task */
    unsigned tasks_max; /* at which those that have ended are next forgotten */
};

static pid_t find_number(const char *status, const char *label)
{
    const char *line = strstr(status, label);
    return line ? (pid_t)strtol(line + strlen(label), NULL, 10) : 0;
}

/*
 * Returns the parent of THREAD's process, or 0. Unlike `stat`, the file `status` never waits for a
 * process that is in exec.
 */
static pid_t find_process(int processes, pid_t thread, pid_t *process)
{
    g_autofree char *path = g_strdup_printf("%d/status", thread);
    AUTO_FD fd = openat(processes, path, O_RDONLY | O_CLOEXEC);
    char status[512] = "";

    *process = read(fd, status, sizeof status - 1) > 0 ? find_number(status, "\nTgid:") : 0;
    return find_number(status, "\nPPid:");
}

static void task_free(void *pointer)
{
    struct task *task = pointer;

    g_hash_table_unref(task->paths);
    g_clear_pointer(&task->latest, g_ref_string_release);
    g_free(task);
}

static struct task *find_task(struct leftovers *leftovers, pid_t id, int64_t now)
{
    struct task *task = g_hash_table_lookup(leftovers->tasks, GINT_TO_POINTER(id));

    if (task && now - task->checked < TRUSTED)
        return task;
    if (!task) {
        task = g_new0(struct task, 1);
        task->paths = g_hash_table_new_full(g_str_hash, g_str_equal,
                                            (GDestroyNotify)g_ref_string_release, NULL);
        g_hash_table_insert(leftovers->tasks, GINT_TO_POINTER(id), task);
    }
    task->parent = find_process(leftovers->processes, id, &task->process);
    task->checked = now;
    return task;
}

static gboolean has_ended(void *id, void *task, void *context)
{
    const struct leftovers *leftovers = context;
    g_autofree char *name = g_strdup_printf("%d", GPOINTER_TO_INT(id));

    return faccessat(leftovers->processes, name, F_OK, 0) < 0 && errno == ENOENT;
}

static void forget_ended(struct leftovers *leftovers)
{
    g_hash_table_foreach_remove(leftovers->tasks, has_ended, leftovers);
    leftovers->tasks_max = MAX(TASKS_LEAST, 2 * g_hash_table_size(leftovers->tasks));
}

/* A file that one process both makes and removes leaves nothing to be finished. */
static void note_path(struct task *task, GRefString *path, enum ux_touch touch, pid_t writer)
{
    void *maker;

    if (!g_hash_table_lookup_extended(task->paths, path, NULL, &maker))
        g_hash_table_insert(task->paths, g_ref_string_acquire(path),
                            GINT_TO_POINTER(touch == UX_TOUCH_MADE ? writer : 0));
    else if (touch == UX_TOUCH_REMOVED && GPOINTER_TO_INT(maker) == writer)
        g_hash_table_remove(task->paths, path);
    g_clear_pointer(&task->latest, g_ref_string_release);
    task->latest = g_ref_string_acquire(path);
}

static void observe(void *context, pid_t thread, const char *path, enum ux_touch touch)
{
    struct leftovers *leftovers = context;

    if (thread <= 1 || !ux_path_within_any(path, leftovers->committed))
        return;
    LOCKED(&leftovers->lock);
    if (g_hash_table_size(leftovers->tasks) >= leftovers->tasks_max)
        forget_ended(leftovers);

    g_autoptr(GRefString) shared = g_ref_string_new(path);
    const int64_t now = g_get_monotonic_time();
    const pid_t writer = find_task(leftovers, thread, now)->process;
    pid_t process = writer;

    for (int depth = 0; process > 1 && depth < ANCESTORS_MAX; depth++) {
        struct task *task = find_task(leftovers, process, now);

        note_path(task, shared, touch, writer);
        task->changed = now;
        process = task->parent;
    }
}

struct leftovers *job_leftovers_new(struct ux_server *server, const char *const *committed,
                                    int processes)
{
    struct leftovers *leftovers = g_new(struct leftovers, 1);

    *leftovers = (struct leftovers){
        server,
        committed,
        processes,
        .held = ux_table_new(NULL),
        .names = g_ptr_array_new_null_terminated(NAMES_SAID, g_free, true),
        .tasks = g_hash_table_new_full(NULL, NULL, NULL, task_free),
        .tasks_max = TASKS_LEAST,
    };
    g_mutex_init(&leftovers->lock);
    ux_server_observe(server, observe, leftovers);
    return leftovers;
}

/* Returns the path that PROCESS has lately changed, for g_free(). If none, fills EARLIER. */
static char *recall_changes(struct leftovers *leftovers, pid_t process, GPtrArray *earlier)
{
    LOCKED(&leftovers->lock);
    const struct task *task = g_hash_table_lookup(leftovers->tasks, GINT_TO_POINTER(process));

    if (!task || !task->latest)
        return NULL;
    if (g_get_monotonic_time() - task->changed < LATELY)
        return g_strdup(task->latest);
    EACH_IN_TABLE (const char, path, void, unused, task->paths)
        g_ptr_array_insert(earlier, strcmp(path, task->latest) == 0 ? 0 : -1, g_strdup(path));
    return NULL;
}

/* A path that PROCESS may not be done with, or NULL. For g_free(). */
static char *find_unfinished(struct leftovers *leftovers, pid_t process)
{
    g_autoptr(GPtrArray) earlier = ux_list_new();
    char *lately = recall_changes(leftovers, process, earlier);

    if (earlier->len == 0)
        return lately;
    return g_strdup(ux_server_find_work(leftovers->server, earlier));
}

static int judge(struct leftovers *leftovers, const struct sandbox_leftover *leftover)
{
    g_autofree char *path =
        *leftover->file ? g_strdup(leftover->file) : find_unfinished(leftovers, leftover->pid);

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

struct judgement {
    struct leftovers *leftovers;
    struct sandbox_leftover leftover;
};

static int run_judgement(void *context)
{
    g_autofree struct judgement *task = context;

    if (task->leftovers->failure.code == 0 && judge(task->leftovers, &task->leftover) < 0)
        task->leftovers->failure = *ux_error();
    return 0;
}

void job_leftovers_submit(struct leftovers *leftovers, const struct sandbox_leftover *leftover)
{
    const struct judgement task = {leftovers, *leftover};
    ux_loop_submit(ux_server_loop(leftovers->server), run_judgement, NULL,
                   g_memdup2(&task, sizeof task));
}

int job_leftovers_check(const struct leftovers *leftovers)
{
    if (leftovers->failure.code < 0)
        *ux_error() = leftovers->failure;
    return leftovers->failure.code;
}

void job_leftovers_free(struct leftovers *leftovers)
{
    g_autofree char *names = g_strjoinv(", ", (char **)leftovers->names->pdata);

    if (*names)
        ux_notify("ended what the command left running: %s", names);
    ux_server_observe(leftovers->server, NULL, NULL);
    g_mutex_clear(&leftovers->lock);
    g_hash_table_unref(leftovers->tasks);
    g_hash_table_unref(leftovers->held);
    g_ptr_array_unref(leftovers->names);
    g_free(leftovers);
}
