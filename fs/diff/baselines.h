/*
 * A file's baseline is the version that a transaction began from. A snapshot always has it. A live
 * base has it only until someone edits the workspace, and then it must be found elsewhere.
 * Paths are the base's. Errors are described.
 */
#pragma once

#include "tree/image.h"

struct baselines;

struct baselines *baselines_new(const struct image *image); /* borrows IMAGE */
void baselines_free(struct baselines *baselines);

/* Gives the baseline of PATH. Returns false if that is simply what the base has there now. */
bool baselines_find(struct baselines *baselines, const char *path, struct baseline *ret);

/* Whether any baseline was found, so that the base may have changed under the image. */
bool baselines_were_found(const struct baselines *baselines);

/* Whether the base still has BASELINE at PATH, as far as its metadata can show. */
bool baselines_is_current(const struct baselines *baselines, const char *path,
                          const struct baseline *baseline);

/*
 * Opens the contents of BASELINE, or fails with -ENODATA. LOADS reads them into memory. Without it,
 * they may be the workspace's own file, which can change while it is read.
 */
int baselines_open(struct baselines *baselines, const char *path, const struct baseline *baseline,
                   bool loads, struct content *ret);
