/* Serving a tree from history, read-only. Errors are described. */
#pragma once

#include "source/base.h"
#include "ux/server.h"

/*
 * Takes TREE, and mounts it under NAME. Of the GIVEN options, only the mount point and the mount
 * options count.
 */
int server_open_past(struct ux_workspace *workspace, const char *name, struct source_tree *tree,
                     const struct ux_server_options *given, struct ux_server **ret);
