/* Whether two builds in one view hold each other up, or a large copy holds up a build. */
#include "bench.h"
#include "contender.h"
#include "ux/scope.h"

enum {
    ROUNDS = 5
};

/* Each build has headers of its own, which it is the first to read. */
#define BUILD                                                                                      \
    "build() { for n in $(seq 40); do gcc -O2 -I$1 -c unit.c -o $1/$n.o; done; ar rc $1/a "        \
    "$1/*.o; }\n"

static const char make_seed[] =
    "mkdir seed; cd seed\n"
    "for tree in 1 2 3 4; do mkdir $tree; cp -aL /usr/include/*.h /usr/include/linux $tree; done\n"
    "printf '#include <%s.h>\\n' math netdb pthread signal stdio stdlib linux/bpf >unit.c\n"
    "dd if=/dev/urandom of=big bs=1M count=1024 iflag=fullblock";

static const char plant_seed[] = "find work -mindepth 1 -delete; rm -rf stores upper spare\n"
                                 "cp -a seed/. work; sync";

static void run_once(const struct disk *disk, enum layer layer)
{
    const char *column = layer_names[layer];

    rig_script(disk->top, plant_seed);
    struct contender contender = contender_open(disk, layer);

    figures_add("one build", column, contender_run(&contender, BUILD "build 1"));
    figures_add("two at once", column,
                contender_run(&contender, BUILD "build 2 & build 3; wait $!"));
    figures_add("one, beside a change to a file of 1 GiB", column,
                contender_run(&contender, BUILD "echo 1<>big & build 4"));
    contender_close(&contender);
}

void bench_parallel(const struct bench_options *options)
{
    static const enum layer layers[] = {LAYER_NATIVE, LAYER_FUSE_OVERLAYFS, LAYER_JOB};
    AUTO(rig_disk_close) struct disk disk = rig_disk_open("ext4");

    figures_table("builds on ext4, ms");
    rig_script(disk.top, make_seed);
    for (unsigned round = 0; round < (options->rounds ?: ROUNDS); round++)
        for (size_t i = 0; i < G_N_ELEMENTS(layers); i++)
            if (bench_wants(options, layer_names[layers[i]]))
                run_once(&disk, layers[i]);
}
