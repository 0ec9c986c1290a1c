/*
 * What lets git work in a mounted view, which is not at the workspace's own path. Private to
 * fs/view. In a job's view, each of these passes all and changes nothing.
 */
#pragma once

#include "view/internal.h"

/* portal.c: the git directory, where that is outside the workspace */
void gitdir_alias_open(struct view *view, const char *directory); /* which may be NULL */
void gitdir_alias_close(struct view *view);
bool gitdir_alias_is_named(const struct view *view, const struct node *parent, const char *name);
int gitdir_alias_enter(struct view *view, struct entry **ret); /* its entry in the host's tree */

/* Whether PATH is that directory or above it, so that its node lasts though no one looks it up. */
bool gitdir_alias_needs(const struct view *view, const char *path);

/* Whether the portal leads to PATH; and -EACCES for an entry that is behind it but off limits. */
bool gitdir_alias_shows(struct view *view, const char *path);
int gitdir_alias_check(struct view *view, const struct entry *entry);

/* Where the mount has the host's PATH, and where the host has the mount's. Otherwise NULL. */
char *gitdir_alias_to_mount(struct view *view, const char *path);
char *gitdir_alias_to_host(const struct view *view, const char *path);

/* links.c: as gitdir_alias_to_mount(), for any absolute path. It follows the host's links. */
char *link_way_in(struct view *view, const char *path);

/* links.c: what NODE shows for a TARGET that would reach a git directory which is not staged. */
char *link_dead_end(const struct view *view, const struct node *node, const char *target);
char *link_from_dead_end(const char *target); /* that target again, or NULL if it is no such */

/* rewrite.c: the paths in git's files */
GBytes *rewrite_shown(struct view *view, struct node *node); /* borrowed. NULL: as it is stored */
void rewrite_forget(struct view *view, struct node *node);

/* Before NODE gets that name. */
int rewrite_arrive(struct view *view, struct node *node, struct node *parent, const char *name);

/* For a staged NODE. Each returns true if it has made the change, and false to leave that to the
 * caller. */
int rewrite_write(struct view *view, struct node *node, const void *buffer, size_t size,
                  uint64_t offset);
int rewrite_truncate(struct view *view, struct node *node, uint64_t size);
