#include "systemd/scope.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "systemd/systemd.h"
#include "ux/error.h"

enum {
    PAUSE_MICROSECONDS = 1000,
    PAUSES = 3000
};

#define REMEDY                                                                                     \
    "run it under systemd, as root or from a login session; or leave out --memory and --tasks"

static int start(const char *unit, pid_t pid, uint64_t memory, uint64_t tasks)
{
    AUTO(systemd_close) sd_bus *bus = NULL;
    AUTO(systemd_drop_error) sd_bus_error error = SD_BUS_ERROR_NULL;
    int r = systemd_connect(&bus);

    if (r >= 0)
        r = systemd_api.bus_call_method(
            bus, SYSTEMD_MANAGER, "StartTransientUnit", &error, NULL, "ssa(sv)a(sa(sv))", unit,
            "fail", 6, "Description", "s", "A job of uxrun's", "CollectMode", "s",
            "inactive-or-failed", "PIDs", "au", 1, (uint32_t)pid, "MemoryMax", "t", memory,
            "MemorySwapMax", "t", memory == UINT64_MAX ? memory : (uint64_t)0, "TasksMax", "t",
            tasks, 0);
    if (r < 0)
        ux_remedy(ux_refuse(r, "cannot enforce the limit: systemd makes no scope: %s",
                            error.message ?: strerror(-r)),
                  REMEDY);
    return MIN(r, 0);
}

struct limit {
    const char *controller, *file, *old_file; /* old_file is the name under cgroup v1 */
    uint64_t most;
};

/* The file that has LIMIT's value for PID, if that is in UNIT. */
static char *find_file(pid_t pid, const char *unit, const struct limit *limit)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/cgroup", pid);
    g_autofree char *old = g_strconcat(":", limit->controller, ":", NULL);
    g_autofree char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    bool is_old = strstr(text, old);
    char *group = strstr(text, is_old ? old : "0::");

    if (!group)
        return NULL;
    group[strcspn(group, "\n")] = '\0';
    if (!g_str_has_suffix(group, unit))
        return NULL;
    return g_build_filename("/sys/fs/cgroup", is_old ? limit->controller : "", strchr(group, '/'),
                            is_old ? limit->old_file : limit->file, NULL);
}

/*
 * Waits until the cgroup shows the limit. systemd silently accepts one whose controller it lacks.
 */
static int await(pid_t pid, const char *unit, const struct limit *limit)
{
    for (int pauses = 0; limit->most != UINT64_MAX; pauses++) {
        g_autofree char *file = find_file(pid, unit, limit), *value = NULL;

        if (file && g_file_get_contents(file, &value, NULL, NULL) && g_ascii_isdigit(*value) &&
            g_ascii_strtoull(value, NULL, 10) <= limit->most)
            break;
        if (pauses == PAUSES)
            return ux_remedy(
                ux_refuse(-EOPNOTSUPP,
                          "cannot enforce the limit: systemd's scope has no %s controller",
                          limit->controller),
                "have it delegated to your user, which takes cgroup v2; or run as root");
        g_usleep(PAUSE_MICROSECONDS);
    }
    return 0;
}

int scope_enter(pid_t pid, const struct ux_job_limits *limits)
{
    const struct limit memory = {"memory", "memory.max", "memory.limit_in_bytes",
                                 limits->memory ?: UINT64_MAX};
    const struct limit tasks = {"pids", "pids.max", "pids.max",
                                limits->tasks ? limits->tasks + 1 /* init */ : UINT64_MAX};

    if (!limits->memory && !limits->tasks)
        return 0;
    g_autofree char *unit = g_strdup_printf("uxrun-%d-%08x.scope", getpid(), g_random_int());

    TRY(systemd_load());
    TRY(start(unit, pid, memory.most, tasks.most));
    TRY(await(pid, unit, &memory));
    return await(pid, unit, &tasks);
}

int ux_check_scopes(void)
{
    pid_t child = TRY_AS(SYS(fork()), "cannot start a process");

    if (child == 0) /* it allocates nothing, so other threads would do no harm */
        _exit(pause());
    int r = scope_enter(child, &(struct ux_job_limits){.memory = 1 << 30, .tasks = 1});

    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return r;
}
