/* The one gate for writes that must outlive the process, and the barrier that syncs them. */
#pragma once

#include "ux/error.h"

/* Called before each durable write, if set. Tests use it to fail, or die, at step N. */
extern int (*durable_hook)(void);

static inline int durable_gate(void)
{
    return durable_hook ? durable_hook() : 0;
}

/* SYS(), through the gate. */
#define DURABLE(call)                                                                              \
    ({                                                                                             \
        int gate_ = durable_gate();                                                                \
        gate_ < 0 ? gate_ : SYS(call);                                                             \
    })

/* Syncs a directory, given any kind of descriptor for it. */
int durable_sync_directory(int directory);

/* Makes TEXT the contents of the file NAME, atomically and durably. Callers take turns. */
int durable_replace(int directory, const char *name, const char *text);

enum {
    BARRIER_FEW = 24
};

/*
 * Collects files and directories, to sync them together: each by itself while they are few, and
 * with one syncfs a filesystem once they are many. Starts out zeroed.
 */
struct barrier {
    int few[BARRIER_FEW];
    unsigned count;
    bool many;
    GArray *filesystems;
};

/* FD is a regular file or a directory, and stays the caller's. It is not an O_PATH descriptor. */
int durable_barrier_add(struct barrier *barrier, int fd);

/* For what cannot be opened: all of the filesystem that FD is on. */
int durable_barrier_add_filesystem(struct barrier *barrier, int fd);

/* Makes all that was added durable, and empties the barrier. */
int durable_barrier_wait(struct barrier *barrier);
void durable_barrier_clear(struct barrier *barrier);
