/* What an agent pays for being in a job: for a tool call through `uxfs serve`, and for its hooks.
 */
#include <err.h>
#include <stdio.h>
#include <sys/wait.h>

#include "bench.h"
#include "ux/job.h"

enum {
    CALLS = 500,
    ROUNDS = 7,
    TURNS = 50, /* in one sample, since the kernel counts CPU time in ticks */
};

/* As many files as a real `npm ci` makes, of a kilobyte each, ten to a directory. */
static const char stage_packages[] =
    "git init -q; echo node_modules >.gitignore; mkdir node_modules; cd node_modules; seq 0 1339 | "
    "xargs mkdir;"
    "awk 'BEGIN { for (f = 0; f < 13400; f++) { path = int(f / 10) \"/f\" f; printf \"%1023d\\n\", "
    "f >path; close(path) } }'";

/* Each turn has one tool call, which edits a file. A hook is started as the agents start it. */
static const char run_turns[] =
    "hook() { [ $with = no ] || sh -c 'exec " UX_JOB_HELPER " hook' <<END\n"
    "{\"hook_event_name\": \"$1\", \"prompt\": \"$2\"}\nEND\n}\n"
    "with=$1; for turn in $(seq $2); do hook UserPromptSubmit 'Fix it'; echo $$ $turn >d0/f$turn; "
    "hook PostToolUse; hook Stop; done";

struct client {
    GPid pid;
    FILE *requests, *replies;
};

static struct client client_open(const struct disk *disk)
{
    const char *command[] = {UXFS, "serve", NULL};
    struct client client;
    int input, output;

    rig_check(g_spawn_async_with_pipes(disk->workspace, (char **)command, NULL,
                                       G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &client.pid, &input,
                                       &output, NULL, NULL),
              "cannot start uxfs serve");
    client.requests = fdopen(input, "w");
    client.replies = fdopen(output, "r");
    g_assert(client.requests && client.replies);
    return client;
}

static void client_close(struct client *client)
{
    fclose(client->requests);
    waitpid(client->pid, NULL, 0);
    fclose(client->replies);
}

/* Takes PARAMS. Returns the milliseconds until the reply. */
static double call(const struct client *client, const char *method, json_t *params)
{
    g_autoptr(json_t) request = json_pack("{s:s, s:i, s:s, s:o}", "jsonrpc", "2.0", "id", 1,
                                          "method", method, "params", params);
    const double start = rig_milliseconds();

    json_dumpf(request, client->requests, JSON_COMPACT);
    fputc('\n', client->requests);
    fflush(client->requests);

    g_autoptr(json_t) reply = json_loadf(client->replies, JSON_DISABLE_EOF_CHECK, NULL);
    const json_t *result = json_object_get(reply, "result");
    if (!result || ux_json_number(result, "status") != 0)
        errx(1, "%s failed: %s", method, json_dumps(reply, 0));
    return rig_milliseconds() - start;
}

static void time_calls(const struct client *client)
{
    figures_add("native sh -c true", "ms", rig_run("/bin/sh", "-c", "true", NULL));
    figures_add(
        "exec of sh -c true", "ms",
        call(client, "exec", json_pack("{s:s, s:s}", "transaction", "t", "command", "true")));
    figures_add("read of 1 KiB", "ms",
                call(client, "read", json_pack("{s:s, s:s}", "transaction", "t", "path", "d0/f0")));
}

/* The milliseconds that all processors have been busy for, which covers uxrun's threads too. */
static double read_busy_time(void)
{
    g_autofree char *text = NULL;
    uint64_t busy = 0;

    rig_check(g_file_get_contents("/proc/stat", &text, NULL, NULL), "cannot read /proc/stat");

    char *at = text + strlen("cpu");
    for (int field = 0; field < 7; field++) {
        const uint64_t ticks = g_ascii_strtoull(at, &at, 10);

        busy += field == 3 || field == 4 ? 0 : ticks; /* idle, and waiting for a disk */
    }
    return (double)busy * 1000 / (double)sysconf(_SC_CLK_TCK);
}

static double time_turns(const struct client *client, const char *with_hooks)
{
    g_autofree char *turns = g_strdup_printf("%d", TURNS);
    const double start = read_busy_time();

    call(client, "exec",
         json_pack("{s:s, s:[s, s, s, s, s, s]}", "transaction", "t", "command", "sh", "-ec",
                   run_turns, "sh", with_hooks, turns));
    return (read_busy_time() - start) / TURNS;
}

void bench_agents(const struct bench_options *options)
{
    struct disk disk = rig_disk_open("ext4");

    rig_fill(disk.workspace, 100);

    struct client client = client_open(&disk);
    call(&client, "start", json_pack("{s:s, s:[s]}", "name", "t", "profile", "claude"));
    call(&client, "exec", json_pack("{s:s, s:s}", "transaction", "t", "command", stage_packages));
    call(&client, "savepoint", json_pack("{s:s, s:s}", "transaction", "t", "label", "installed"));
    sync();

    figures_table("an agent's calls, with node_modules staged");
    for (unsigned round = 0; round < (options->rounds ?: CALLS); round++)
        time_calls(&client);
    for (unsigned round = 0; round < MIN(options->rounds ?: ROUNDS, ROUNDS); round++)
        figures_add("CPU for a turn's hooks", "ms",
                    time_turns(&client, "yes") - time_turns(&client, "no"));
    figures_target(
        "exec of sh -c true / native",
        figures_median("exec of sh -c true", "ms") / figures_median("native sh -c true", "ms"), 3);
    figures_target("CPU for a turn's hooks, ms", figures_median("CPU for a turn's hooks", "ms"),
                   20);
    client_close(&client);
    rig_disk_close(&disk);
}
