/* How long a transaction takes to begin and end, beside the least that the same work could take. */
#include <err.h>
#include <fcntl.h>

#include "bench.h"
#include "source/snapshot.h"
#include "ux/path.h"
#include "ux/scope.h"

enum {
    MANY = 10000
};

static const struct tree {
    const char *column, *type;
    unsigned files;
} trees[] = {
    {"ext4 1,000", "ext4", 1000},
    {"ext4 100,000", "ext4", 100000},
    {"btrfs 1,000", "btrfs", 1000},
    {"btrfs 100,000", "btrfs", 100000},
};

static double mount_view(const struct disk *disk)
{
    return rig_run(UXFS, "mount", disk->workspace, RIG_VIEW, "--name", "t", NULL);
}

static double end(const struct disk *disk, const char *how)
{
    rig_run(UXFS, "unmount", RIG_VIEW, NULL);
    return rig_run(UXFS, "-C", disk->workspace, how, "t", NULL);
}

static double time_bwrap(const struct disk *disk)
{
    return rig_run("bwrap", "--unshare-all", "--ro-bind", "/", "/", "true", NULL);
}

static double time_job(const struct disk *disk)
{
    return rig_run(UXRUN, "--mount", disk->workspace, "--", "true", NULL);
}

static double time_snapshot(const struct disk *disk)
{
    AUTO_FD directory = open(disk->top, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    g_autofree char *why_not = NULL;

    rig_write(disk->workspace, 0, false);
    double start = rig_milliseconds();
    g_autofree char *path = snapshot_take(disk->workspace, directory, &why_not);
    double took = rig_milliseconds() - start;

    if (!*path || snapshot_delete(directory) < 0)
        errx(1, "cannot take and delete a snapshot: %s", why_not);
    return took;
}

static double time_begin(const struct disk *disk)
{
    rig_write(disk->workspace, 0, false);
    double took = mount_view(disk);

    end(disk, "abort");
    return took;
}

static double time_abort(const struct disk *disk)
{
    mount_view(disk);
    rig_fill(RIG_VIEW, 100);
    return end(disk, "abort");
}

static double time_fsync(const struct disk *disk)
{
    double start = rig_milliseconds();

    rig_write(disk->workspace, 1, true);
    return rig_milliseconds() - start;
}

static double time_commit(const struct disk *disk)
{
    mount_view(disk);
    rig_write(RIG_VIEW, 1, false);
    return end(disk, "commit");
}

static double time_copy(const struct disk *disk)
{
    rig_script(disk->workspace, "rm -rf many; sync -f .");
    return rig_run("sh", "-ec", "cp -a /mnt/many $0; sync -f $0", disk->workspace, NULL);
}

static double time_commit_many(const struct disk *disk)
{
    rig_script(disk->workspace, "rm -rf many");
    mount_view(disk);
    rig_run("cp", "-a", "/mnt/many", RIG_VIEW, NULL);
    rig_script(disk->top, "sync -f .");
    return end(disk, "commit");
}

static const struct measure {
    const char *row;
    double (*time)(const struct disk *disk);
    unsigned samples;
} measures[] = {
    {"bwrap true", time_bwrap, 100},
    {"uxrun true", time_job, 100},
    {"bare snapshot", time_snapshot, 100},
    {"begin", time_begin, 100},
    {"abort", time_abort, 100},
    {"write and fsync", time_fsync, 100},
    {"commit of 1", time_commit, 100},
    {"cp -a and sync of 10,000", time_copy, 7},
    {"commit of 10,000", time_commit_many, 7},
};

/* Measures with as many samples take turns, on each tree, so that all meet the same noise. */
static void take_turns(const struct bench_options *options, const struct disk *disks,
                       unsigned samples)
{
    for (unsigned round = 0; round < MIN(options->rounds ?: samples, samples); round++) {
        for (size_t t = 0; t < G_N_ELEMENTS(trees); t++) {
            for (size_t m = 0; disks[t].top && m < G_N_ELEMENTS(measures); m++) {
                if (measures[m].samples != samples ||
                    (measures[m].time == time_snapshot && g_str_equal(trees[t].type, "ext4")))
                    continue;
                rig_disk_use(&disks[t]);
                figures_add(measures[m].row, trees[t].column, measures[m].time(&disks[t]));
            }
        }
    }
}

static void hold_rows(const char *row, const char *floor, const char *column, double most)
{
    g_autofree char *what = g_strdup_printf("%s / %s, on %s", row, floor, column);
    figures_target(what, figures_median(row, column) / figures_median(floor, column), most);
}

static void hold_against_targets(void)
{
    static const char *const constant[] = {"begin", "commit of 1", "abort"};
    const char *large = trees[1].column, *frozen = trees[3].column;

    hold_rows("uxrun true", "bwrap true", large, 3);
    for (size_t t = 0; t < G_N_ELEMENTS(trees); t += 2) {
        for (size_t i = 0; i < G_N_ELEMENTS(constant); i++) {
            g_autofree char *what =
                g_strdup_printf("%s: %s / 1,000", constant[i], trees[t + 1].column);
            figures_target(what,
                           figures_median(constant[i], trees[t + 1].column) /
                               figures_median(constant[i], trees[t].column),
                           1.25);
        }
    }
    figures_target("begin on btrfs / (bare snapshot + begin on ext4)",
                   figures_median("begin", frozen) /
                       (figures_median("bare snapshot", frozen) + figures_median("begin", large)),
                   1);
    hold_rows("commit of 1", "write and fsync", large, 10);
    hold_rows("commit of 10,000", "cp -a and sync of 10,000", large, 1.5);
}

void bench_latency(const struct bench_options *options)
{
    struct disk disks[G_N_ELEMENTS(trees)] = {0};

    rig_fill("/mnt/many", MANY);
    for (size_t t = 0; t < G_N_ELEMENTS(trees); t++) {
        if (!bench_wants(options, trees[t].column))
            continue;
        disks[t] = rig_disk_open(trees[t].type);
        rig_fill(disks[t].workspace, trees[t].files);
    }
    sync();
    figures_table("latency, ms");
    take_turns(options, disks, 100);
    take_turns(options, disks, 7);
    hold_against_targets();
    for (size_t t = 0; t < G_N_ELEMENTS(trees); t++)
        if (disks[t].top)
            rig_disk_close(&disks[t]);
}
