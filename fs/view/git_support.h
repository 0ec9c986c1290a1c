/*
 * What lets git work in a view. The gitdir alias, links and rewritten paths matter only in a
 * mounted view, which is not at the workspace's own path. The caller frees each path that it is
 * given.
 */
#pragma once

#include "view/blanking.h"

/* gitdir_alias.c */

bool gitdir_alias_is_named(const struct view *view, const struct node *parent, const char *name);

/* Whether PATH is the git directory or above it, so that its node must last with no lookups. */
bool gitdir_alias_needs(const struct view *view, const char *path);

/* Fails with -EACCES for a directory that is neither in the workspace nor shown by the alias. */
int gitdir_alias_check(struct view *view, const struct entry *entry);

/* These translate a path between the host and the mount, or return NULL if the mount lacks it. */
char *gitdir_alias_to_mount(struct view *view, const char *path);
char *gitdir_alias_to_host(const struct view *view, const char *path);

/* links.c */

/* These return the target to show, or to store, in place of TARGET. NULL means TARGET itself. */
char *links_as_shown(struct view *view, const struct node *node, const char *target);
char *links_as_stored(struct view *view, const char *target);
uint64_t links_shown_size(struct view *view, struct node *node);

/* As gitdir_alias_to_mount(), but follows the host's symbolic links. Pass 0 for LINKS. */
char *links_path_in_mount(struct view *view, const char *target, unsigned links);

/* An unusable path to show for a TARGET that would reach an unstaged git directory. Or NULL. */
char *links_dead_end(const struct view *view, const struct node *node, const char *target);
char *links_from_dead_end(const char *target); /* the reverse, or NULL for any other path */

/* rewrite.c */

/*
 * The borrowed text that NODE shows, if its paths are translated or blanking_written() has it.
 * Otherwise NULL.
 */
GBytes *rewrite_shown(struct view *view, struct node *node);

/* Translates the paths in NODE before it is renamed to NAME in PARENT. */
int rewrite_arrive(struct view *view, struct node *node, struct node *parent, const char *name);

/*
 * Puts LENGTH bytes of DATA at OFFSET in what the staged NODE shows or, with no DATA, truncates it
 * to OFFSET. Returns true if that is done, and false if NODE is an ordinary file, which the caller
 * changes.
 */
int rewrite_edit(struct view *view, struct node *node, const void *data, size_t length,
                 uint64_t offset);

/* pin.c */

void pin_for_lock(struct view *view, struct node *directory, const char *lock); /* before create */
void pin_for_lookup(struct view *view, uint64_t parent, const char *name); /* may unlock the view */
void pin_later_ref(struct view *view, struct node *directory, const char *name); /* before lookup */

/* Once the view has a new base. An update has LOST_PINS of the files that the job had not changed.
 */
void pin_for_new_base(struct view *view, bool lost_pins);

/*
 * The git directory that contains DIRECTORY, or NULL. The path between them is prepended to
 * RELATIVE.
 */
struct node *pin_find_git_directory(struct view *view, struct node *directory, GString *relative);

/* Whether NODE is a loose object or a pack in the workspace, which the view has not changed. */
bool pin_is_base_object(struct view *view, struct node *node);

/* What the view does when a program changes only a file's times. */
enum object_touch {
    TOUCH_PLAIN,  /* sets the times */
    TOUCH_COPIES, /* copies the contents up too */
    TOUCH_IGNORED,
};
enum object_touch pin_judge_touch(struct view *view, struct node *node);

/*
 * loose_objects.c. Before a lookup or a listing, lets a directory of loose objects in the base show
 * through. Returns true if NAME is missing, but may appear without a notice.
 */
bool loose_objects_uncover(struct view *view, struct node *directory, const char *name);
