#include "contender.h"

#include <err.h>
#include <string.h>
#include <sys/wait.h>

const char *const layer_names[] = {
    [LAYER_NATIVE] = "native",
    [LAYER_OVERLAYFS] = "overlayfs",
    [LAYER_FUSE_OVERLAYFS] = "fuse-overlayfs",
    [LAYER_JOB] = "job",
    [LAYER_RULES] = "job, 10,000 rules",
    [LAYER_MOUNT] = "mount",
};

#define FRESH_UPPER "rm -rf upper spare; mkdir upper spare; sync -f .; "
#define LAYERS " -o lowerdir=$PWD/work,upperdir=$PWD/upper,workdir=$PWD/spare " RIG_VIEW

/* Half of them can match anywhere, so every path is tried against those, and every move walks. */
#define MANY_RULES                                                                                 \
    "for n in $(seq 2500); do echo \"deny read **/*.k$n\ndeny write **/*.s$n*/**\n"                \
    "block write headers/d$n/**\nask write ~/c$n\"; done >rules"

/* Each starts at the top of the disk. */
static const struct {
    const char *before, *shell, *after;
} scripts[] = {
    [LAYER_NATIVE] = {":", "cd work; exec sh", "sync -f ."},
    [LAYER_OVERLAYFS] = {FRESH_UPPER "mount -t overlay overlay" LAYERS, "cd " RIG_VIEW "; exec sh",
                         "umount " RIG_VIEW "; sync -f ."},
    [LAYER_FUSE_OVERLAYFS] = {FRESH_UPPER "fuse-overlayfs" LAYERS, "cd " RIG_VIEW "; exec sh",
                              "umount " RIG_VIEW "; sync -f ."},
    [LAYER_JOB] = {":", "exec '" UXRUN "' --mount work -- sh 2>/dev/null", ":"},
    [LAYER_RULES] = {MANY_RULES, "exec '" UXRUN "' --mount work --policy rules -- sh 2>/dev/null",
                     ":"},
    [LAYER_MOUNT] = {"'" UXFS "' mount work " RIG_VIEW, "cd " RIG_VIEW "; exec sh",
                     "'" UXFS "' unmount " RIG_VIEW "; '" UXFS "' -C work commit"},
};

struct contender contender_open(const struct disk *disk, enum layer layer)
{
    const char *shell[] = {"/bin/sh", "-ec", scripts[layer].shell, NULL};
    struct contender contender = {disk, layer};
    int commands, statuses;

    rig_disk_use(disk);
    rig_script(disk->top, scripts[layer].before);
    rig_check(g_spawn_async_with_pipes(disk->top, (char **)shell, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                                       NULL, NULL, &contender.shell, &commands, &statuses, NULL,
                                       NULL),
              "cannot start a shell");
    contender.commands = fdopen(commands, "w");
    contender.statuses = fdopen(statuses, "r");
    g_assert(contender.commands && contender.statuses);
    contender_run(&contender, ":");
    return contender;
}

double contender_run(struct contender *contender, const char *script)
{
    g_autofree char *quoted = g_shell_quote(script);
    double start = rig_milliseconds();
    char status[16];

    fprintf(contender->commands, "sh -ec %s </dev/null >/dev/null; echo $?\n", quoted);
    fflush(contender->commands);
    if (!fgets(status, sizeof status, contender->statuses) || strcmp(status, "0\n") != 0)
        errx(1, "this failed on %s: %s", layer_names[contender->layer], script);
    return rig_milliseconds() - start;
}

double contender_close(struct contender *contender)
{
    double start = rig_milliseconds();
    int status = -1;

    fclose(contender->commands);
    waitpid(contender->shell, &status, 0);
    fclose(contender->statuses);
    if (status != 0)
        errx(1, "%s did not end well", layer_names[contender->layer]);
    rig_script(contender->disk->top, scripts[contender->layer].after);
    return rig_milliseconds() - start;
}
