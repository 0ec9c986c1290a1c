/* Views in the mount table. The entry of a view says whose it is. */
#pragma once

#include "sys/mounts.h"
#include "txn/txn.h"

char *txn_mount_source(const char *name, const char *workspace);
bool txn_parse_mount(const struct mount *mount, char **name, char **workspace);
bool txn_is_mounted(const struct store *store, const struct record *record);
int txn_clear_dead_mount(struct txn *txn);
