/* What the view's guard knows, for others who watch a job. Hold the view's lock. */
#pragma once

#include "view/view.h"

/* The path of node ID or, given a NAME, of that entry in it. NULL if it has none. For g_free(). */
char *view_path(struct view *view, uint64_t id, const char *name);
