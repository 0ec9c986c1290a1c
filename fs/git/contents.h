/* Files of a tree, compared with what git has. One that cannot be read is unlike anything. */
#pragma once

#include "git/gittree.h"
#include "tree/tree.h"

/* Whether NODE, or with NULL the base's file at PATH, is a regular file with ITEM's contents. */
bool git_contents_are_blob(const struct image *image, const struct image_node *node,
                           const char *path, const struct item *item);

/* Whether VERSION is exactly ITEM, with its type and its executable bit. Both may be missing. */
bool git_contents_are_item(const struct image *image, const struct version *version,
                           const struct item *item);
