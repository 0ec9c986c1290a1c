/* What a job's server holds, and what it burns while the job does nothing. */
#include <err.h>
#include <string.h>
#include <time.h>

#include "bench.h"
#include "contender.h"
#include "ux/scope.h"

enum {
    FILES = 100000,
    SETTLING_SECONDS = 3, /* for the last batch to be written */
    IDLE_SECONDS = 5
};

/* Its own: not the pages of libraries or of LMDB's files, which the kernel can take back. */
static double resident_bytes(const struct contender *job)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", job->shell);
    g_autofree char *status = NULL;

    sleep(SETTLING_SECONDS);
    rig_check(g_file_get_contents(path, &status, NULL, NULL), path);
    return g_ascii_strtod(strstr(status, "RssAnon:") + strlen("RssAnon:"), NULL) * 1024;
}

static double cpu_milliseconds(const struct contender *job)
{
    struct timespec used;
    clockid_t clock;

    if (clock_getcpuclockid(job->shell, &clock) != 0 || clock_gettime(clock, &used) != 0)
        errx(1, "cannot read the server's CPU time");
    return (double)used.tv_sec * 1e3 + (double)used.tv_nsec / 1e6;
}

static void note(const char *row, double value, double most)
{
    figures_add(row, "job", value);
    if (most >= 0)
        figures_target(row, value, most);
}

void bench_memory(const struct bench_options *options)
{
    AUTO(rig_disk_close) struct disk disk = rig_disk_open("ext4");

    figures_table("the server, with 100,000 files");
    rig_fill(disk.workspace, FILES);
    struct contender job = contender_open(&disk, LAYER_JOB);
    double idle = resident_bytes(&job);

    note("MiB when idle", idle / (1 << 20), 20);
    contender_run(&job, "ls -lR");
    note("bytes a file listed", (resident_bytes(&job) - idle) / FILES, 300);
    contender_run(&job, "! grep -r x");
    double seen = resident_bytes(&job);
    note("bytes a file listed and read", (seen - idle) / FILES, 300);
    contender_run(&job, "mkdir copy; cp -r d* copy");
    note("bytes a file made", (resident_bytes(&job) - seen) / FILES, -1);

    double before = cpu_milliseconds(&job);
    sleep(IDLE_SECONDS);
    note("ms of CPU in 5 idle seconds", cpu_milliseconds(&job) - before, 0);
    contender_close(&job);
}
