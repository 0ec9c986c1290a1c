/* How the time to list a transaction grows with the files that might have been renamed. */
#include "bench.h"

enum {
    FEW = 100,
    MANY = 1000
};

/* Files of 200 lines, of which the first SHARED are the same in all. */
#define WRITE_FILES                                                                                \
    "mkdir %s; awk -v d=%s -v n=%u -v shared=%u 'BEGIN { for (f = 0; f < n; f++) {"                \
    "  path = d \"/\" f;"                                                                          \
    "  for (i = 0; i < 200; i++) print (i < shared ? \"licence \" i : d \" \" f \" line \" i) "    \
    ">path;"                                                                                       \
    "  close(path) } }'"

static void measure(const struct bench_options *options, const char *row, const char *column,
                    unsigned files, unsigned shared)
{
    struct disk disk = rig_disk_open("ext4");
    g_autofree char *before = g_strdup_printf(WRITE_FILES, "old", "old", files, shared);
    g_autofree char *after =
        g_strdup_printf("rm -r old; " WRITE_FILES, "newer", "newer", files, shared);

    rig_script(disk.workspace, before);
    rig_run(UXRUN, "--mount", disk.workspace, "--keep", "--name", "t", "--", "sh", "-ec", after,
            NULL);
    for (unsigned round = 0; round < (options->rounds ?: 9); round++)
        figures_add(row, column, rig_run(UXFS, "-C", disk.workspace, "status", "t", NULL));
    rig_disk_close(&disk);
}

static void compare(const struct bench_options *options, const char *row, unsigned shared)
{
    g_autofree char *what = g_strconcat(row, ", 1,000 / 100", NULL);

    measure(options, row, "100", FEW, shared);
    measure(options, row, "1,000", MANY, shared);
    figures_target(what, figures_median(row, "1,000") / figures_median(row, "100"), 15);
}

void bench_changes(const struct bench_options *options)
{
    figures_table("status of so many deleted files and as many added, ms");
    compare(options, "unlike files", 0);
    compare(options, "unlike but for a header", 40);
}
