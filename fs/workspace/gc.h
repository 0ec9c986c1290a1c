/* The clean-up that follows a commit or an abort. A failure is only a warning. */
#pragma once

#include <stdint.h>

#include "store/store.h"

/* Applies the retention limits to history, and starts the packer. The caller holds the store's
 * lock. */
void gc_run_automatic(struct store *store);

/*
 * Takes the store's lock, runs the automatic gc if HAS_COMMITTED, and tidies the trash. If that
 * removes the entry *DROPPED, *DROPPED becomes 0.
 */
void gc_tidy(struct store *store, bool has_committed, uint64_t *dropped);
