/* A bucket as a source, beside `rclone mount` with its full cache. The server is SeaweedFS. */
#include <sched.h>

#include "bench.h"
#include "ux/scope.h"

#define PROGRAMS SOURCE_DIRECTORY "/.cache/remotes/bin"
#define BUCKET "http://127.0.0.1:8333/pail"

enum {
    ROUNDS = 5
};

/* Each mount shows the bucket at `s` in the view, and keeps its cache on the disk. */
static const struct {
    const char *column, *empty, *mount, *unmount;
} mounts[] = {
    {"rclone mount", "rm -rf cache",
     "mkdir -p " RIG_VIEW "/s; '" PROGRAMS "/rclone' mount --daemon --vfs-cache-mode full "
     "--use-server-modtime --cache-dir $PWD/cache --s3-provider SeaweedFS "
     "--s3-env-auth --s3-endpoint $AWS_ENDPOINT_URL :s3:pail " RIG_VIEW "/s",
     "umount " RIG_VIEW "/s; rmdir " RIG_VIEW "/s; while pgrep -x rclone; do sleep 0.1; done"},
    {"uxfs mount", "cd work; '" UXFS "' source remove s || :; '" UXFS "' source add s s3://pail",
     "'" UXFS "' mount work " RIG_VIEW,
     "'" UXFS "' unmount " RIG_VIEW "; '" UXFS "' -C work abort"},
};

static const struct {
    const char *row, *script;
    bool mounts_again;
} steps[] = {
    {"list 100,000", "ls -lR tree"},
    {"256 MiB, cold", "cat big"},
    {"256 MiB, warm", "cat big"},
    {"1,000 small, cold", "cat tree/00/*"},
    {"1,000 small, warm", "cat tree/00/*"},
    {"256 MiB, from the disk cache", "cat big", true},
    {"1,000 small, from the disk cache", "cat tree/00/*"},
};

static void fill_bucket(const struct disk *disk)
{
    rig_check(unshare(CLONE_NEWNET) == 0, "cannot make a network namespace");
    rig_check(access(PROGRAMS "/weed", X_OK) == 0, "run scripts/install-remotes first");
    g_setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:8333", true);
    g_setenv("AWS_ACCESS_KEY_ID", "bench", true);
    g_setenv("AWS_SECRET_ACCESS_KEY", "bench", true);
    rig_script(disk->top,
               "ip link set lo up; mount -t tmpfs none /tmp; mkdir weed\n"
               "'" PROGRAMS "/weed' server -ip=127.0.0.1 -master.telemetry=false -dir=weed "
               "-master.volumeSizeLimitMB=1000 -s3 >/dev/null 2>&1 & echo $! >pid\n"
               "put() { curl -sSf --retry 30 --retry-delay 1 --retry-all-errors -u bench:bench "
               "--aws-sigv4 aws:amz:us-east-1:s3 -H x-amz-content-sha256:UNSIGNED-PAYLOAD -X PUT "
               "\"$@\"; }\n"
               "put " BUCKET "; head -c 256M /dev/urandom >big; head -c 1K big >small\n"
               "put -T big " BUCKET "/big; put -Z --parallel-max 4 -H Content-Type:text/plain "
               "--data-binary @small '" BUCKET
               "/tree/[00-99]/[000-999]' 2>/dev/null; rm big; sync -f .");
}

static void measure(const struct disk *disk, size_t which)
{
    rig_script(disk->top, mounts[which].empty);
    rig_script(disk->top, "sync -f .");
    rig_script(disk->top, mounts[which].mount);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autofree char *script = g_strconcat(steps[i].script, " >/dev/null", NULL);

        if (steps[i].mounts_again) {
            rig_script(disk->top, mounts[which].unmount);
            rig_script(disk->top, mounts[which].mount);
        }
        figures_add(steps[i].row, mounts[which].column, rig_script(RIG_VIEW "/s", script));
    }
    rig_script(disk->top, mounts[which].unmount);
}

void bench_sources(const struct bench_options *options)
{
    AUTO(rig_disk_close) struct disk disk = rig_disk_open("ext4");

    fill_bucket(&disk);
    figures_table("a bucket, ms");
    for (unsigned turn = 0; turn < (options->rounds ?: ROUNDS) * G_N_ELEMENTS(mounts); turn++)
        if (bench_wants(options, mounts[turn % G_N_ELEMENTS(mounts)].column))
            measure(&disk, turn % G_N_ELEMENTS(mounts));
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autofree char *what = g_strconcat(steps[i].row, " / rclone mount", NULL);
        figures_target(what,
                       figures_median(steps[i].row, mounts[1].column) /
                           figures_median(steps[i].row, mounts[0].column),
                       1);
    }
    rig_script(disk.top, "kill -KILL $(cat pid); umount -l /tmp");
}
