/* The locks and temporary files that a git leaves when it is killed. */
#pragma once

#include "tree/image.h"

bool transient_is_left(struct image *image, const struct image_name *name);
