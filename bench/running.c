/* What it costs to work with a job while it runs, and whether that grows with what it has staged.
 */
#include <err.h>
#include <stdio.h>
#include <sys/wait.h>

#include "bench.h"

#define PROBE "/mnt/pauses"

enum {
    ROUNDS = 11,
    EXEC_ROUNDS = 100,
    AFTERMATH_MICROSECONDS = 100000, /* a pause that follows the commit's exit counts too */
};

static const struct load {
    const char *column;
    unsigned files;
} loads[] = {{"none staged", 0}, {"80,000 staged", 80000}};

/* Files of a kilobyte, a hundred to a directory. */
#define STAGE_FILES                                                                                \
    "awk -v n=%u 'BEGIN { for (f = 0; f < n; f++) {"                                               \
    "  if (f %% 100 == 0) system(\"mkdir -p staged/d\" f / 100);"                                  \
    "  path = \"staged/d\" int(f / 100) \"/f\" f;"                                                 \
    "  printf \"%%1023d\\n\", f >path; close(path) } }'"

#define WRITE_ONE "date +%N >d0/f0"
#define WRITE_HUNDRED "n=$(date +%N); for f in d0/*; do echo $n >$f; done"

#define uxfs(disk, ...) rig_run(UXFS, "-C", (disk)->workspace, __VA_ARGS__, NULL)

static void run_inside(const struct disk *disk, const char *script)
{
    uxfs(disk, "exec", "t", "--", "sh", "-ec", script);
}

/* Packing is not timed, and must not slow what is timed next. */
static void finish_packing(const struct disk *disk)
{
    uxfs(disk, "pack");
}

static struct disk start_job(unsigned staged)
{
    struct disk disk = rig_disk_open("ext4");
    g_autofree char *script = g_strdup_printf(STAGE_FILES, staged);

    rig_fill(disk.workspace, 100);
    rig_run(UXRUN, "--mount", disk.workspace, "--read", PROBE, "--detach", "--name", "t", NULL);
    run_inside(&disk, script);
    uxfs(&disk, "savepoint", "t", "--label", "s");
    return disk;
}

static void time_exec(const struct disk *disk, const char *column)
{
    figures_add("bwrap true", column,
                rig_run("bwrap", "--unshare-all", "--ro-bind", "/", "/", "true", NULL));
    figures_add("uxfs exec true", column, uxfs(disk, "exec", "t", "--", "true"));
}

static void time_rewind(const struct disk *disk, const char *column)
{
    run_inside(disk, WRITE_ONE);
    figures_add("savepoint", column, uxfs(disk, "savepoint", "t", "--label", "s"));
    run_inside(disk, WRITE_ONE);
    figures_add("rewind of 1", column, uxfs(disk, "rewind", "t", "--label", "s"));
}

static void time_commit(const struct disk *disk, const char *column)
{
    run_inside(disk, WRITE_ONE);
    figures_add("commit of 1", column, uxfs(disk, "commit", "t", "--", "d0/f0"));
    finish_packing(disk);
}

/* Forks are left in place, since aborting one takes far longer than making it. */
static char *name_fork(void)
{
    static unsigned serial;

    return g_strdup_printf("f%u", serial++);
}

static void time_fork(const struct disk *disk, const char *column)
{
    g_autofree char *name = name_fork();

    run_inside(disk, WRITE_ONE);
    figures_add("fork", column, uxfs(disk, "fork", "t", "--name", name));
}

/* A fork gets its own copy of the stage only when it is first used. */
static void time_fork_run(const struct disk *disk, const char *column)
{
    g_autofree char *name = name_fork();

    uxfs(disk, "fork", "t", "--name", name);
    figures_add(
        "first run in a fork", column,
        rig_run(UXRUN, "--mount", disk->workspace, "--name", name, "--keep", "--", "true", NULL));
}

/* A program in the job that keeps writing; see pauses.c. */
struct probe {
    GPid pid;
    int questions;
    FILE *answers;
};

/* Returns the milliseconds that the slowest write took since the last call. */
static double probe_ask(const struct probe *probe)
{
    char answer[32];

    if (write(probe->questions, "?", 1) != 1 || !fgets(answer, sizeof answer, probe->answers))
        errx(1, "the probe did not answer");
    return g_ascii_strtod(answer, NULL);
}

static struct probe probe_open(const struct disk *disk)
{
    static const char program[] = UXFS;
    const char *command[] = {program, "-C",  disk->workspace, "exec", "t",
                             "--",    PROBE, "probed",        NULL};
    struct probe probe;
    int answers;

    rig_check(g_spawn_async_with_pipes(NULL, (char **)command, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                                       NULL, NULL, &probe.pid, &probe.questions, &answers, NULL,
                                       NULL),
              "cannot start the probe");
    probe.answers = fdopen(answers, "r");
    g_assert(probe.answers);
    probe_ask(&probe);
    return probe;
}

static void probe_close(struct probe *probe)
{
    close(probe->questions);
    waitpid(probe->pid, NULL, 0);
    fclose(probe->answers);
}

static void time_pause(const struct disk *disk, const char *column)
{
    run_inside(disk, WRITE_HUNDRED);
    struct probe probe = probe_open(disk);

    g_usleep(AFTERMATH_MICROSECONDS);
    figures_add("slowest write, no commit", column, probe_ask(&probe));

    const double took = uxfs(disk, "commit", "t", "--", "d0");
    g_usleep(AFTERMATH_MICROSECONDS);
    const double pause = probe_ask(&probe);

    figures_add("commit of 100", column, took);
    figures_add("slowest write, commit of 100", column, pause);
    probe_close(&probe);
    finish_packing(disk);
}

/* Forks come last, because a commit has more to do while there are any. */
static const struct {
    void (*time)(const struct disk *disk, const char *column);
    unsigned rounds;
} measures[] = {
    {time_exec, EXEC_ROUNDS}, {time_rewind, ROUNDS}, {time_commit, ROUNDS},
    {time_pause, ROUNDS},     {time_fork, ROUNDS},   {time_fork_run, 3},
};

static void hold(const char *row, const char *column, const char *by_row, const char *by_column,
                 double most)
{
    g_autofree char *what = g_strdup_printf("%s, %s / %s, %s", row, column, by_row, by_column);
    figures_target(what, figures_median(row, column) / figures_median(by_row, by_column), most);
}

static void hold_against_targets(void)
{
    static const char *const constant[] = {"savepoint", "rewind of 1", "fork", "commit of 1"};

    for (size_t i = 0; i < G_N_ELEMENTS(loads); i++) {
        const char *column = loads[i].column;

        hold("uxfs exec true", column, "bwrap true", column, 1);
        hold("slowest write, commit of 100", column, "commit of 100", column, 1);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(constant); i++)
        hold(constant[i], loads[1].column, constant[i], loads[0].column, 2);
}

void bench_running(const struct bench_options *options)
{
    struct disk disks[G_N_ELEMENTS(loads)] = {0};

    rig_run("cp", BUILD_DIRECTORY "/bench/pauses", PROBE, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(loads); i++)
        if (bench_wants(options, loads[i].column))
            disks[i] = start_job(loads[i].files);
    sync();
    figures_table("a running job, ms");
    for (size_t m = 0; m < G_N_ELEMENTS(measures); m++) {
        for (unsigned round = 0; round < (options->rounds ?: measures[m].rounds); round++) {
            for (size_t i = 0; i < G_N_ELEMENTS(loads); i++) {
                if (!disks[i].top)
                    continue;
                rig_disk_use(&disks[i]);
                measures[m].time(&disks[i], loads[i].column);
            }
        }
    }
    hold_against_targets();
    for (size_t i = 0; i < G_N_ELEMENTS(loads); i++) {
        if (!disks[i].top)
            continue;
        rig_disk_use(&disks[i]);
        uxfs(&disks[i], "stop", "t");
        rig_disk_close(&disks[i]);
    }
}
