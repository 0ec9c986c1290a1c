/*
 * Writes that must survive a crash. Each goes through DURABLE(), so that tests can make any one of
 * them fail, and a barrier syncs many files at once. Errors are left for the caller to describe.
 */
#pragma once

#include "ux/error.h"

/* Called before each durable write, if set. Tests use it to fail, or die, at step N. */
extern int (*durable_hook)(void);

static inline int durable_gate(void)
{
    return durable_hook ? durable_hook() : 0;
}

/* As SYS(), but calls the hook first. */
#define DURABLE(call)                                                                              \
    ({                                                                                             \
        int gate_ = durable_gate();                                                                \
        gate_ < 0 ? gate_ : SYS(call);                                                             \
    })

/* Syncs a directory, given its path or any kind of descriptor for it. */
int durable_sync_directory(int directory);
int durable_sync_path(const char *directory);

/* Makes the directory NAME with mode 0700, unless that name exists. Does not sync. */
int durable_ensure_directory(int directory, const char *name);

/*
 * Makes TEXT the contents of the file NAME, atomically and durably. The temporary name is fixed, so
 * callers must exclude one another.
 */
int durable_replace(int directory, const char *name, const char *text);

enum {
    BARRIER_FEW = 24
};

/*
 * Collects files and directories to sync them together: with one fsync() each while they are few,
 * and with one syncfs() for each filesystem once they are many. A barrier starts out zeroed.
 */
struct barrier {
    int few[BARRIER_FEW];
    unsigned count;
    bool many;
    GArray *filesystems;
};

/* Adds a regular file or a directory. The caller still owns FD, which must not be O_PATH. */
int durable_barrier_add(struct barrier *barrier, int fd);

/* Adds the whole filesystem of FD, for the sake of an entry that cannot be opened. */
int durable_barrier_add_filesystem(struct barrier *barrier, int fd);

/* Makes all that was added durable, and empties the barrier. */
int durable_barrier_wait(struct barrier *barrier);

/* Empties the barrier without syncing. */
void durable_barrier_clear(struct barrier *barrier);
