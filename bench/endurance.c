/* Whether a job that lives through many commands and commits grows in memory or in its store. */
#include <err.h>

#include "bench.h"
#include "ux/scope.h"

enum {
    FILES = 100,
    COMMITS = 1000,
    COMMANDS_PER_COMMIT = 10,
    READINGS = 10,
    SETTLING_SECONDS = 3, /* for the last batch to be written */
};

/* The most that the last reading can be of the first, and still count as flat. */
static const double flat = 1.1;

/* They take turns, with a file as $0. They leave as many files as they found. */
static const char *const commands[] = {
    "date +%N >$0",
    "sed -i s/$/./ $0",
    "cat d0/* >/dev/null",
    "t=$(mktemp); cp $0 $t; rm $t",
    "mkdir build$$; cp $0 build$$; rm -r build$$",
};

static const struct way {
    const char *name, *path;
} ways[] = {{"whole", NULL}, {"by path", "d0"}};

/*
 * Each script prints a number. It starts in the store, and $0 lists the directories in /proc of
 * Uncaged's processes for the job. Memory is anonymous memory, as in memory.c.
 */
static const struct {
    const char *row, *script;
    bool must_be_flat;
} gauges[] = {
    {"memory, KiB",
     "for p in $0; do cat $p/status; done | awk '/^RssAnon/ { n += $2 } END { print n }'", true},
    {"descriptors", "for p in $0; do ls $p/fd; done | wc -l", true},
    {"stage, KiB", "du -sk stages", true},
    {"catalog, KiB", "du -sk catalog", false},
    {"packs, KiB", "du -sk packs", false},
    {"audit log, KiB", "du -ck audit* | tail -n 1", false},
    {"whole store, KiB", "du -sk .", false},
};

static double read_gauge(const struct disk *disk, const char *script)
{
    g_autofree char *whole = g_strdup_printf(
        "cd %s/*.uxfs; sh -ec \"$0\" \"$(pgrep -f 'uxru[n] --mount %s ' | sed s,^,/proc/,)\"",
        disk->stores, disk->workspace);
    const char *command[] = {"/bin/sh", "-ec", whole, script, NULL};
    g_autofree char *out = NULL;
    int status = -1;

    g_spawn_sync(NULL, (char **)command, NULL, 0, NULL, NULL, &out, NULL, &status, NULL);
    if (status != 0 || !g_ascii_isdigit(*out))
        errx(1, "this failed: %s", script);
    return g_ascii_strtod(out, NULL);
}

static void take_reading(const struct disk *disk, const char *column)
{
    rig_run(UXFS, "-C", disk->workspace, "pack", NULL);
    sleep(SETTLING_SECONDS);
    for (size_t i = 0; i < G_N_ELEMENTS(gauges); i++)
        figures_add(gauges[i].row, column, read_gauge(disk, gauges[i].script));
}

static void work_and_commit(const struct disk *disk, const struct way *way, unsigned commit,
                            const char *column)
{
    for (unsigned i = commit * COMMANDS_PER_COMMIT; i < (commit + 1) * COMMANDS_PER_COMMIT; i++) {
        g_autofree char *file = g_strdup_printf("d0/f%zu", i / G_N_ELEMENTS(commands) % FILES);

        figures_add("command, ms", column,
                    rig_run(UXFS, "-C", disk->workspace, "exec", "t", "--", "sh", "-ec",
                            commands[i % G_N_ELEMENTS(commands)], file, NULL));
    }
    figures_add("commit, ms", column,
                rig_run(UXFS, "-C", disk->workspace, "commit", "t", way->path ? "--" : NULL,
                        way->path, NULL));
}

static void measure(const struct way *way, unsigned commits_per_reading)
{
    AUTO(rig_disk_close) struct disk disk = rig_disk_open("ext4");
    g_autofree char *title = g_strconcat("after so many commits, ", way->name, NULL);
    char columns[READINGS][16];
    unsigned commit = 0;

    figures_table(title);
    rig_fill(disk.workspace, FILES);
    rig_run(UXRUN, "--mount", disk.workspace, "--detach", "--name", "t", NULL);
    for (unsigned i = 0; i < READINGS; i++) {
        g_snprintf(columns[i], sizeof columns[i], "%u", commit + commits_per_reading);
        while (commit < (i + 1) * commits_per_reading)
            work_and_commit(&disk, way, commit++, columns[i]);
        take_reading(&disk, columns[i]);
    }
    rig_run(UXFS, "-C", disk.workspace, "stop", "t", NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(gauges); i++) {
        const char *row = gauges[i].row, *first = columns[0], *last = columns[READINGS - 1];
        g_autofree char *what =
            g_strdup_printf("%s: after %s commits / %s, %s", row, last, first, way->name);

        if (gauges[i].must_be_flat)
            figures_target(what, figures_median(row, last) / figures_median(row, first), flat);
    }
}

void bench_endurance(const struct bench_options *options)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
        if (bench_wants(options, ways[i].name))
            measure(&ways[i], options->rounds ?: COMMITS / READINGS);
}
