/* Removing the stages that no record names, and the files of history that gc has removed. */
#pragma once

#include "store/store.h"

/*
 * Removes what no record names and no process has open. Unless WAIT, trees that are slow to remove
 * are left to a background process, if the program has enabled that. Whatever cannot be removed is
 * left for the next sweep. The caller holds the store's lock.
 */
void sweep_stages(struct store *store, bool wait);

/* background_enable() for the process that sweeps in the background. */
void sweep_enable_background(char **argv);
