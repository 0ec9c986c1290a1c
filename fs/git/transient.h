/* The locks and temporary files that a git leaves when it is killed. */
#pragma once

#include "tree/image.h"

/* Whether NAME is a row for such a file that the transaction made in a git directory. */
bool git_is_leftover(struct image *image, const struct image_name *name);
