/*
 * latency UXFS [--json]: how long a transaction takes to begin, commit and abort, on small and
 * large trees and both kinds of base. docs/benchmark.md says what each figure covers.
 */
#include <err.h>
#include <fcntl.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "rig.h"
#include "source/snapshot.h"
#include "ux/path.h"
#include "ux/scope.h"

struct bench {
    const char *uxfs, *disk, *workspace, *view;
    unsigned files;
    bool btrfs;
};

static double mount_view(const struct bench *bench)
{
    return rig_run(bench->uxfs, "mount", bench->workspace, bench->view, "--name", "t", NULL);
}

static double end(const struct bench *bench, const char *how)
{
    rig_run(bench->uxfs, "unmount", bench->view, NULL);
    return rig_run(bench->uxfs, "-C", bench->workspace, how, "t", NULL);
}

static void stage(const struct bench *bench, unsigned changed)
{
    mount_view(bench);
    for (unsigned i = 0; i < changed; i++)
        rig_write(bench->view, i);
}

static double time_snapshot(const struct bench *bench, unsigned changed)
{
    AUTO_FD directory = open(bench->disk, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    g_autofree char *why_not = NULL;

    rig_write(bench->workspace, 0);
    double start = rig_milliseconds();
    g_autofree char *path = snapshot_take(bench->workspace, directory, &why_not);
    double took = rig_milliseconds() - start;

    if (!*path || snapshot_delete(directory) < 0)
        errx(1, "cannot take and delete a snapshot: %s", why_not);
    return took;
}

static double time_mount(const struct bench *bench, unsigned changed)
{
    double took = mount_view(bench);

    end(bench, "abort");
    return took;
}

static double time_commit(const struct bench *bench, unsigned changed)
{
    stage(bench, changed);
    double took = end(bench, "commit");

    /* Where more are changed than the tree has, the rest were new. The tree goes back to its size.
     */
    for (unsigned i = bench->files; i < changed; i++) {
        g_autofree char *path = rig_file(bench->workspace, i);
        rig_check(unlink(path) == 0, path);
    }
    return took;
}

static double time_abort(const struct bench *bench, unsigned changed)
{
    stage(bench, changed);
    return end(bench, "abort");
}

static const struct measure {
    const char *operation;
    double (*time)(const struct bench *bench, unsigned changed);
    unsigned changed, samples;
} measures[] = {
    {"snapshot", time_snapshot, 0, 100}, {"mount", time_mount, 0, 100},
    {"commit", time_commit, 1, 100},     {"commit", time_commit, 100, 100},
    {"abort", time_abort, 100, 100},     {"commit", time_commit, 10000, 7},
};

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* By nearest rank, so with fewer than 100 samples the 99th percentile is the slowest. */
static double percentile(const double *sorted, unsigned count, unsigned percent)
{
    return round(sorted[(count * percent + 99) / 100 - 1] * 10) / 10;
}

static json_t *take(const struct bench *bench, const struct measure *measure, bool table)
{
    g_autofree double *times = g_new(double, measure->samples);
    const char *base = bench->btrfs ? "btrfs" : "ext4";

    for (unsigned i = 0; i < measure->samples; i++)
        times[i] = measure->time(bench, measure->changed);
    qsort(times, measure->samples, sizeof *times, compare);
    double median = percentile(times, measure->samples, 50),
           p99 = percentile(times, measure->samples, 99);

    if (table)
        printf("%-6s %7u  %-9s %7u %7u %10.1f %9.1f\n", base, bench->files, measure->operation,
               measure->changed, measure->samples, median, p99);
    fflush(stdout);
    return json_pack("{s:s, s:i, s:s, s:i, s:i, s:f, s:f}", "base", base, "files", bench->files,
                     "operation", measure->operation, "changed", measure->changed, "samples",
                     measure->samples, "median_ms", median, "p99_ms", p99);
}

static void run_tree(const struct bench *bench, json_t *results, bool table)
{
    rig_mount(bench->btrfs ? "btrfs" : "ext4", bench->disk);
    rig_run(bench->uxfs, "init", bench->workspace, NULL);
    for (unsigned i = 0; i < bench->files; i++)
        rig_write(bench->workspace, i);
    rig_run("sync", "-f", bench->disk, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(measures); i++)
        if (bench->btrfs || measures[i].time != time_snapshot)
            json_array_append_new(results, take(bench, &measures[i], table));
    rig_check(umount2(bench->disk, MNT_DETACH) == 0, bench->disk);
}

int main(int argc, char **argv)
{
    static const unsigned sizes[] = {1000, 100000};
    bool table = argc == 2;

    if (!table && (argc != 3 || !g_str_equal(argv[2], "--json")))
        errx(2, "usage: latency UXFS [--json]");
    const char *scratch = rig_begin();
    g_autofree char *disk = ux_path_join(scratch, "disk"), *view = ux_path_join(scratch, "view");
    g_autofree char *workspace = ux_path_join(disk, "work"), *stores = ux_path_join(disk, "stores");
    json_t *results = json_array();

    rig_check(mkdir(view, 0755) == 0 && setenv("UXFS_STORE", stores, true) == 0, view);
    if (table)
        puts("base     files  operation changed samples  median ms    p99 ms");
    for (int btrfs = false; btrfs <= true; btrfs++)
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
            run_tree(&(struct bench){argv[1], disk, workspace, view, sizes[i], btrfs}, results,
                     table);
    fputs(table ? "\n" : "", stdout);
    json_dumpf(results, stdout, JSON_REAL_PRECISION(6));
    putchar('\n');
    json_decref(results);
    return 0;
}
