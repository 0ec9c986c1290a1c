/*
 * A guess at whether a file is the output of a build. Times alone cannot tell an output from an
 * input, and the two must move in opposite directions. Nothing but times may depend on the guess.
 */
#pragma once

#include "diff/derived.h"
#include "tree/tree.h"

struct outputs;

/*
 * Borrows its arguments. Makefiles are looked up in IMAGE, and unstaged files are read from LIVE.
 */
struct outputs *outputs_new(const struct image *image, struct base *live, struct derived *derived);
void outputs_free(struct outputs *outputs);
DEFINE_OWNED(outputs, outputs_free)

/*
 * Whether the regular file at PATH is an output. It is if a makefile in its directory, or above it,
 * has a recipe for it. It also is if git does not track it, and it has a build name or is compiled
 * code. NODE is as for content_open().
 */
bool outputs_include(struct outputs *outputs, const char *path, const struct image_node *node);

/*
 * A wider guess, in which a file that git ignores counts too. The exceptions are headers, and a
 * file that a makefile names as an input, provided that no target has a variable in its name.
 */
bool outputs_may_include(struct outputs *outputs, const char *path, const struct image_node *node);

/* Whether there is any makefile in the directory of PATH, or above it. For a path in an
 * extra directory, the workspace's own counts too. */
bool outputs_have_makefile(struct outputs *outputs, const char *path);
