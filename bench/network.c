/* What the relay costs, against the same client and server with nothing between them. */
#include <err.h>
#include <sched.h>
#include <signal.h>

#include "bench.h"
#include "ux/scope.h"

#define TRAFFIC BUILD_DIRECTORY "/bench/traffic"
#define PORT "7000"

enum {
    ROUNDS = 7
};

static const struct {
    const char *row, *client;
} measures[] = {
    {"download, MB/s", "download"},
    {"upload, MB/s", "upload"},
    {"a connection and an echo, µs", "connect"},
    {"1,000 at once, ms", "crowd"},
};

static double figure_of(const char *const *command)
{
    g_autofree char *out = NULL, *said = NULL;
    int status = -1;

    g_spawn_sync(NULL, (char **)command, NULL, 0, NULL, NULL, &out, &said, &status, NULL);
    if (status != 0)
        errx(1, "%s failed: %s", command[0], said ?: "cannot run it");
    return g_ascii_strtod(out, NULL);
}

static GPid start_server(void)
{
    const char *command[] = {TRAFFIC, "serve", PORT, NULL};
    AUTO_FD ready = -1;
    GPid server;
    char byte;

    rig_check(unshare(CLONE_NEWNET) == 0, "cannot make a network namespace");
    rig_script(
        "/mnt",
        "ip link set lo up; echo 127.0.0.1 server.test >hosts; mount --bind hosts /etc/hosts\n"
        "cp '" TRAFFIC "' traffic");
    rig_check(g_spawn_async_with_pipes(NULL, (char **)command, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                                       NULL, NULL, &server, NULL, &ready, NULL, NULL) &&
                  read(ready, &byte, 1) == 1,
              "cannot start the server");
    return server;
}

void bench_network(const struct bench_options *options)
{
    AUTO(rig_disk_close) struct disk disk = rig_disk_open("ext4");
    static const char uxrun[] = UXRUN;
    GPid server = start_server();

    figures_table("network");
    for (unsigned turn = 0; turn < (options->rounds ?: ROUNDS) * G_N_ELEMENTS(measures); turn++) {
        size_t i = turn % G_N_ELEMENTS(measures);
        const char *job[] = {
            uxrun,          "--mount",          disk.workspace, "--allow-net", "server.test",
            "/mnt/traffic", measures[i].client, "server.test",  PORT,          NULL};

        figures_add(measures[i].row, "direct", figure_of(job + 5));
        figures_add(measures[i].row, "job", figure_of(job));
    }
    kill(server, SIGKILL);
    figures_target(
        "download: direct / job",
        figures_median(measures[0].row, "direct") / figures_median(measures[0].row, "job"), 2);
    figures_target(
        "upload: direct / job",
        figures_median(measures[1].row, "direct") / figures_median(measures[1].row, "job"), 2);
    figures_target(
        "ms added to a connection",
        (figures_median(measures[2].row, "job") - figures_median(measures[2].row, "direct")) / 1000,
        1);
}
