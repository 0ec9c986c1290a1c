/* The checks that come before a read or a change: by the policy, and by what can be committed. */
#pragma once

#include "view/internal.h"

/* guard.c. A refusal is -EACCES. With no policy, everything is allowed. */

int guard_read(struct view *view, struct node *node, pid_t reader);
int guard_follow(struct view *view, const struct node *node); /* reading a symbolic link */
int guard_list(struct view *view, struct node *node);
int guard_change(struct view *view, struct node *node);
int guard_create(struct view *view, const struct node *parent, const char *name, bool is_directory);
int guard_remove(struct view *view, const struct entry *entry);

/* Checks a rename or link of NODE to NAME in PARENT. OLD is the name that NODE has, or NULL. */
int guard_move(struct view *view, struct node *node, const struct entry *old,
               const struct node *parent, const char *name, bool is_link);

/* Records now that NODE is read, if the policy would allow that to any reader. */
void guard_read_early(struct view *view, struct node *node);

/* Records a lookup of an ENTRY that the policy hides. */
void guard_note_hidden(struct view *view, const struct entry *entry);

/* missed.c */

void missed_remember(GQueue *recent, const char *path); /* puts a copy of PATH first */

/*
 * Notes a failed lookup in a masked DIRECTORY. A job's /tmp starts empty, so the policy is never
 * asked about what the host has there.
 */
void missed_note_masked(struct view *view, const struct node *directory, const char *name);
void missed_note_blanked(struct view *view, const char *path, enum login_syntax syntax);

/* capacity.c. These refuse what a remote or a read-only mount could not store. */

int capacity_check_change(const struct node *node);
int capacity_check_name(const struct node *parent, const char *name);
int capacity_check_size(const struct node *node, uint64_t size);
int capacity_check_move(const struct node *node, const struct node *from, const struct node *to);
bool capacity_is_limited(const struct node *node); /* NODE can have no xattrs and no hard link */

/* These also adjust the attributes to those that the remote will report after the commit. */
int capacity_fit_new(const struct node *parent, struct attr *attr);
int capacity_fit_attr(const struct node *node, struct attr *wanted, unsigned parts);
