/*
 * Confinement, in stages. If any fails, the command does not start.
 *
 *   stage     | process    | privileges
 *   spawn     | supervisor | the user's. Makes the namespaces, and maps their ids
 *   root      | init       | root of the outer user namespace. Mounts the view, and enters it
 *   command   | init's child | root of a nested user namespace, which locks the mounts;
 *             |            | then, unless it is to be root, no capability at all
 *   reap      | init       | as before. Ends all that is left when the command ends
 *
 * Errors are described.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Where the job finds uxfs. */
#define SANDBOX_BIN "/run/uxfs/bin"

/* Paths are canonical. Lists end with NULL. */
struct sandbox_plan {
    const char *workspace;
    const char *directory; /* where the command starts */
    const char *const
        *binds;       /* directories of the host to show read-only, in place of the view's */
    const char *uxfs; /* may be NULL */
    char *const *command;
    char *const *environment;
    bool root;
};

struct sandbox {
    pid_t init;
    int channel; /* readable when init has news, or is gone */
    bool single_id;
};

/* The directories that a job has its own of. The view must show them empty, and not let them move.
 */
extern const char *const sandbox_private_directories[];

/* Returns the /dev/fuse descriptor of the job's root, which must now be served. No other thread. */
int sandbox_start(const struct sandbox_plan *plan, struct sandbox *ret);

/* Passes a signal on to the command's process group. */
void sandbox_signal(struct sandbox *sandbox, int signal);
void sandbox_kill(struct sandbox *sandbox);

/*
 * Waits until every process of the job is gone. Returns its exit status, as a shell gives it. On
 * failure, *EXEC_FAILED says whether the confinement was in place and only the command was not.
 */
int sandbox_finish(struct sandbox *sandbox, bool *exec_failed);
