/* What a coding agent does to a tree, one timed step after another. */
#include <math.h>

#include "bench.h"
#include "contender.h"
#include "ux/scope.h"

enum {
    ROUNDS = 5
};

#define SEARCH "! grep -rl a-word-that-no-header-has headers"

static const char make_seed[] = "mkdir seed; cd seed; cp -a /usr/include headers\n"
                                "git init -q; git add .\n"
                                "git -c user.name=Bench -c user.email=bench@example.org "
                                "-c gc.auto=0 commit -qm seed; git gc -q\n"
                                "tar -cf headers.tar -C /usr include\n"
                                "dd if=/dev/urandom of=big bs=1M count=256 iflag=fullblock\n"
                                "printf '%s\\n' big headers.tar >.git/info/exclude";

/* The status brings git's index up to date with the copy's inodes. */
static const char plant_seed[] =
    "find stores -maxdepth 4 -name snapshot -exec btrfs subvolume delete {} + || :\n"
    "find work -mindepth 1 -delete; rm -rf stores upper spare\n"
    "cp -a --reflink=never seed/. work; git -C work status; sync";

static const struct step {
    const char *name, *script;
    bool unfair; /* the overlays copy the whole directory, which would flatter a mean */
} steps[] = {
    {"git-status-first", "git status --short"},
    {"git-status-again", "git status --short"},
    {"read-first", SEARCH},
    {"read-second", SEARCH},
    {"read-third", SEARCH},
    {"compile", "for n in $(seq 8); do\n"
                "  for h in math pthread stdio stdlib sys/socket unistd; do\n"
                "    echo \"#include <$h.h>\"\n"
                "  done >unit$n.c\n"
                "  gcc -O2 -Iheaders -c unit$n.c\n"
                "done"},
    {"untar", "mkdir unpacked; tar -xf headers.tar -C unpacked"},
    {"edit", "find headers/linux -name '*.h' -exec sed -i '1i // changed' {} +"},
    {"git-add", "git add --update"},
    {"sqlite", "{ echo 'pragma journal_mode = wal; create table numbers(n);'\n"
               "  seq -f 'insert into numbers values(%g);' 500; } | sqlite3 -bail numbers.db"},
    {"big-read", "dd if=big of=/dev/null bs=1M status=none"},
    {"big-write", "dd if=/dev/zero of=written bs=1M count=256 status=none"},
    {"big-append", "echo more >>big"},
    {"move-dir", "mv headers elsewhere", .unfair = true},
    {"remove", "rm -rf elsewhere"},
};

static void run_once(const struct disk *disk, enum layer layer)
{
    rig_script(disk->top, plant_seed);
    struct contender contender = contender_open(disk, layer);

    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        figures_add(steps[i].name, layer_names[layer], contender_run(&contender, steps[i].script));
    figures_add("then, until durable", layer_names[layer], contender_close(&contender));
}

static void sum_up(const char *column)
{
    double total = 0, logarithms = 0;
    unsigned count = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        double median = figures_median(steps[i].name, column);

        total += median;
        logarithms += steps[i].unfair ? 0 : log(median);
        count += !steps[i].unfair;
    }
    if (isnan(total))
        return;
    figures_add("total", column, total);
    figures_add("geometric mean", column, exp(logarithms / count));
}

static void hold_job_against(const char *row, enum layer layer, double most)
{
    g_autofree char *what = g_strdup_printf("%s: job / %s", row, layer_names[layer]);
    figures_target(what, figures_median(row, "job") / figures_median(row, layer_names[layer]),
                   most);
}

static void compare(const struct bench_options *options, const char *type, const enum layer *layers,
                    size_t count)
{
    g_autofree char *title = g_strdup_printf("workload on %s, ms", type);
    g_autoptr(GArray) wanted = g_array_new(false, false, sizeof(enum layer));

    figures_table(title);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *column = g_strdup_printf("%s %s", type, layer_names[layers[i]]);
        if (bench_wants(options, column))
            g_array_append_val(wanted, layers[i]);
    }
    if (wanted->len == 0)
        return;
    AUTO(rig_disk_close) struct disk disk = rig_disk_open(type);

    rig_script(disk.top, make_seed);
    for (unsigned turn = 0; turn < (options->rounds ?: ROUNDS) * wanted->len; turn++)
        run_once(&disk, g_array_index(wanted, enum layer, turn % wanted->len));
    for (size_t i = 0; i < count; i++)
        sum_up(layer_names[layers[i]]);
}

void bench_workload(const struct bench_options *options)
{
    static const enum layer all[] = {LAYER_NATIVE, LAYER_OVERLAYFS, LAYER_FUSE_OVERLAYFS,
                                     LAYER_JOB,    LAYER_RULES,     LAYER_MOUNT};
    static const enum layer ours[] = {LAYER_NATIVE, LAYER_JOB, LAYER_MOUNT};

    compare(options, "ext4", all, G_N_ELEMENTS(all));
    hold_job_against("geometric mean", LAYER_FUSE_OVERLAYFS, 0.5);
    hold_job_against("total", LAYER_OVERLAYFS, 1);
    hold_job_against("read-third", LAYER_NATIVE, 1.15);
    hold_job_against("compile", LAYER_NATIVE, 1.15);
    hold_job_against("git-status-again", LAYER_NATIVE, 1.25);
    hold_job_against("untar", LAYER_NATIVE, 3);
    figures_target(
        "total: 10,000 rules / none",
        figures_median("total", layer_names[LAYER_RULES]) / figures_median("total", "job"), 1.05);
    compare(options, "btrfs", ours, G_N_ELEMENTS(ours));
}
