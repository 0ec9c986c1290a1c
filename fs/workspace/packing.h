/* When history is packed: by a background process after each commit, and on request. */
#pragma once

#include "store/store.h"

/* Packs all pending revisions. The caller holds packer_lock(), and not the store's lock. */
int packing_run(struct store *store);

/* Starts the background packer if there is work for it. The caller holds the store's lock. */
void packing_start(struct store *store);

/* volatiles_cover(), in the form that a struct saver takes. */
bool packing_is_volatile(void *volatiles, const char *path);
