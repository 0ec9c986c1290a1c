/*
 * The edits to an image that settle a conflict, once its winner is known. None of them deletes
 * anything that the transaction did not delete. They leave the nodes' `placed` out of date, so call
 * image_survey() after a series of them.
 */
#pragma once

#include "tree/tree.h"

/* Drops the transaction's change to NAME, so that the workspace's entry stays. */
void settle_for_workspace(struct image *image, struct image_name *name);

/* The workspace has moved NAME's directory to the same place, so it now counts as not moved. */
void settle_follow_move(struct image *image, struct image_name *name);

/* Cancels the deletion of DIRECTORY and of the directories above it, but not of its entries. */
void settle_undelete(struct image *image, struct image_node *directory);

/* Merges NAME's new directory with the directory FOUND, which the workspace has at that path. */
void settle_merge(struct image *image, struct image_name *name, const struct attr *found);

/* The origin of DIRECTORY is gone, so it becomes a new directory with only its staged entries. */
void settle_make_new(struct image *image, struct image_node *directory);

/*
 * Drops NAME, an idle link, if the workspace's entry NOW is another file. Returns whether it did.
 */
bool settle_idle_link(struct image_name *name, const struct attr *now);

/* Makes NOW the origin of NODE. A file takes from NOW whatever the transaction has not set. */
void settle_rebase(struct image_node *node, const struct attr *now);

/* Whether a snapshot still has the origin of NODE as the transaction saw it. */
bool settle_can_copy(const struct image *image, const struct image_node *node);

/* Turns NODE into a copy from that snapshot, so that it no longer needs the workspace's entry. */
int settle_copy_moved(struct image *image, struct image_node *node);

/*
 * After a survey: gives each moved entry that has lost its new name its old name back. Returns
 * whether there were any, in which case the image needs another survey.
 */
bool settle_return_moved(struct image *image);
