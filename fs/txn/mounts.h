/* Views in the mount table. The source field of a view's entry names its transaction. */
#pragma once

#include "sys/mounts.h"
#include "txn/txn.h"

/* The source field for a view: NAME@WORKSPACE. */
char *txn_mount_source(const char *name, const char *workspace);

/* Whether MOUNT, which may be NULL, is a view. If it is, the caller frees *NAME and *WORKSPACE. */
bool txn_parse_mount(const struct mount *mount, char **name, char **workspace);

/* Whether the mount table has RECORD's view at its mount point. The server may be dead. */
bool txn_is_mounted(const struct store *store, const struct record *record);

/*
 * Unmounts the view of a server that has died, and makes its transaction open, as txn_set_state()
 * does.
 */
int txn_clear_dead_mount(struct txn *txn);
