/* What going back costs, and whether a long history slows anything down. */
#include <pty.h>
#include <string.h>
#include <sys/wait.h>

#include "bench.h"
#include "ux/scope.h"

enum {
    SMALL = 1000,
    LARGE = 100000,
    REVISIONS = 10000,
};

/* Packing is not timed, and must not slow what is timed next. */
static double uxfs(const struct disk *disk, const char *command)
{
    rig_disk_use(disk);
    const double took = rig_run(UXFS, "-C", disk->workspace, command, NULL);

    rig_run(UXFS, "-C", disk->workspace, "pack", NULL);
    return took;
}

static double stage_one(const struct disk *disk)
{
    rig_disk_use(disk);
    double took = rig_run(UXFS, "mount", disk->workspace, RIG_VIEW, "--name", "t", NULL);

    rig_write(RIG_VIEW, 1, false);
    rig_run(UXFS, "unmount", RIG_VIEW, NULL);
    return took;
}

/* Until the diff of the newest revision is on the screen. */
static double time_browser(const struct disk *disk)
{
    g_autoptr(GString) screen = g_string_new(NULL);
    const double start = rig_milliseconds();
    AUTO_FD terminal = -1;
    char part[4096];
    const pid_t child = forkpty(&terminal, NULL, NULL, &(struct winsize){24, 80});

    if (child == 0) {
        g_setenv("TERM", "xterm", true);
        _exit(execl(UXFS, UXFS, "-C", disk->workspace, "timeline", NULL));
    }
    while (!strstr(screen->str, "@@")) {
        const ssize_t size = read(terminal, part, sizeof part);
        rig_check(size > 0, "the browser showed no diff");
        g_string_append_len(screen, part, size);
    }

    const double took = rig_milliseconds() - start;
    rig_check(write(terminal, "q", 1) == 1 && waitpid(child, NULL, 0) == child, "the browser");
    return took;
}

static void time_one(const struct disk *disk, const char *column)
{
    figures_add("begin", column, stage_one(disk));
    figures_add("commit of 1", column, uxfs(disk, "commit"));
    figures_add("undo of 1", column, uxfs(disk, "undo"));
    figures_add("open the browser", column, time_browser(disk));
}

static void time_removal(const struct disk *disk, const char *column)
{
    rig_disk_use(disk);
    rig_script(disk->top, "cp -a work/tree twin; sync -f .");
    figures_add("native rm -rf", column, rig_script(disk->top, "rm -rf twin"));
    rig_run(UXRUN, "--mount", disk->workspace, "--", "rm", "-rf", "tree", NULL);
    uxfs(disk, "pack");
    rig_script(disk->top, "sync -f .");
    figures_add("undo of rm -rf", column, uxfs(disk, "undo"));
    figures_add("log of those two", column,
                rig_run(UXFS, "-C", disk->workspace, "log", "-n", "2", NULL));
}

static void time_depth(const struct disk *disk, const char *column, unsigned depth)
{
    g_autofree char *row = g_strdup_printf("undo, %u deep", depth);
    g_autofree char *script = g_strdup_printf(
        "p=$(printf 'd/%%.0s' $(seq %u)) && mkdir -p $p && echo text >$p/file", depth);

    rig_disk_use(disk);
    rig_run(UXRUN, "--mount", disk->workspace, "--", "sh", "-c", script, NULL);
    uxfs(disk, "pack");
    figures_add(row, column, uxfs(disk, "undo"));
}

static struct disk open_workspace(const char *type, unsigned files, unsigned revisions)
{
    struct disk disk = rig_disk_open(type);
    g_autofree char *tree = g_build_filename(disk.workspace, "tree", NULL);

    rig_fill(tree, files);
    rig_fill(disk.workspace, 2);
    rig_run(UXFS, "-C", disk.workspace, "gc", "--save", "--revisions", "1000000", NULL);
    stage_one(&disk);
    uxfs(&disk, "commit");
    for (unsigned i = 1; i < revisions; i++)
        rig_run(UXFS, "-C", disk.workspace, "undo", NULL);
    uxfs(&disk, "pack");
    return disk;
}

static void hold(const char *row, const char *column, const char *by_row, const char *by_column,
                 double most)
{
    g_autofree char *what = g_strdup_printf("%s, %s / %s, %s", row, column, by_row, by_column);
    figures_target(what, figures_median(row, column) / figures_median(by_row, by_column), most);
}

static void measure(const struct bench_options *options, const char *type)
{
    g_autofree char *small = g_strconcat(type, " 1,000", NULL),
                    *large = g_strconcat(type, " 100,000", NULL),
                    *old = g_strconcat(type, " r10000", NULL);
    const char *const columns[] = {small, large, old};
    struct disk disks[] = {open_workspace(type, SMALL, 1), open_workspace(type, LARGE, 1),
                           open_workspace(type, SMALL, REVISIONS)};

    sync();
    for (unsigned round = 0; round < (options->rounds ?: 50); round++)
        for (size_t i = 0; i < G_N_ELEMENTS(disks); i++)
            time_one(&disks[i], columns[i]);
    for (unsigned round = 0; round < 3; round++) {
        time_removal(&disks[1], large);
        time_depth(&disks[0], small, 190);
        time_depth(&disks[0], small, 1900);
    }
    hold("undo of 1", small, "commit of 1", small, 1.5);
    hold("undo of 1", large, "commit of 1", large, 1.5);
    hold("begin", old, "begin", small, 1.25);
    hold("commit of 1", old, "commit of 1", small, 1.25);
    hold("undo of rm -rf", large, "native rm -rf", large, 1.5);
    hold("undo, 1900 deep", small, "undo, 190 deep", small, 12);
    for (size_t i = 0; i < G_N_ELEMENTS(disks); i++)
        rig_disk_close(&disks[i]);
}

void bench_history(const struct bench_options *options)
{
    figures_table("history, ms");
    if (bench_wants(options, "ext4"))
        measure(options, "ext4");
    if (bench_wants(options, "btrfs"))
        measure(options, "btrfs");
}
