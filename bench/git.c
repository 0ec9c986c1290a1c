/* Landing a job's commit beside the user's, against a plain commit and a native rebase. */
#include "bench.h"

enum {
    FILES = 50000
};

static const char job[] = "echo $$ >>job; git commit -qm job job";

static double land(const struct disk *disk, const char *meanwhile)
{
    rig_run(UXRUN, "--mount", disk->workspace, "--keep", "--name", "t", "--", "sh", "-ec", job,
            NULL);
    rig_script(disk->workspace, meanwhile);
    return rig_run(UXFS, "-C", disk->workspace, "commit", "t", NULL);
}

static double rebase(const struct disk *disk)
{
    rig_script(disk->workspace, "git switch -qC side; echo 1 >>job; git commit -qm job job;"
                                "git switch -q main; echo 1 >>user; git commit -qm user user;"
                                "git switch -q side; git status -s; sync -f .");
    const double took = rig_run("git", "-C", disk->workspace, "rebase", "-q", "main", NULL);

    rig_script(disk->workspace, "git switch -qC main");
    return took;
}

static void measure(const struct bench_options *options, const char *type)
{
    struct disk disk = rig_disk_open(type);
    g_autofree char *what = g_strconcat("beside the user's / (plain + rebase), ", type, NULL);

    rig_disk_use(&disk);
    rig_fill(disk.workspace, FILES);
    rig_script(disk.workspace,
               "git init -qb main; git config user.name Bench; git config gc.auto 0;"
               "git config user.email bench@example.org; touch job user; git add .;"
               "git commit -qm base; git gc -q; sync -f .");
    for (unsigned round = 0; round < (options->rounds ?: 9); round++) {
        rig_run(UXRUN, "--mount", disk.workspace, "--keep", "--name", "t", "--", "sh", "-c",
                "echo 1 >>plain", NULL);
        rig_script(disk.workspace, "sync -f .");
        figures_add("commit with no git", type,
                    rig_run(UXFS, "-C", disk.workspace, "commit", "t", NULL));
        figures_add("commit of a job's git commit", type, land(&disk, "sync -f ."));
        figures_add("the same beside the user's", type,
                    land(&disk, "echo 1 >>user; git commit -qm user user; sync -f ."));
        figures_add("native git rebase", type, rebase(&disk));
    }
    figures_target(what,
                   figures_median("the same beside the user's", type) /
                       (figures_median("commit with no git", type) +
                        figures_median("native git rebase", type)),
                   2);
    rig_disk_close(&disk);
}

void bench_git(const struct bench_options *options)
{
    figures_table("git, 50,000 files, ms");
    if (bench_wants(options, "ext4"))
        measure(options, "ext4");
    if (bench_wants(options, "btrfs"))
        measure(options, "btrfs");
}
