/*
 * Cancelling part of an undo, so that the workspace's own version stays. The caller must have
 * called image_survey() on the image of its struct editor since the undo's changes were put there.
 * Paths are canonical. Errors are described.
 */
#pragma once

#include "tree/editor.h"

/*
 * Gives PATH what the workspace has there, with the directories that lead to it. What the undo does
 * inside a directory still happens. Returns whether that was possible.
 */
int leave_path(struct editor *editor, const char *path);

/* As leave_path(), and the undo does nothing below PATH either. */
int leave_tree(struct editor *editor, const char *path);

/*
 * If the undo removes the directory at PATH, it now removes only what is in it. *RET is the
 * directory that the image then has at PATH, or NULL if it can have none.
 */
int leave_directory(struct editor *editor, const char *path, struct image_node **ret);
