/* The view as a cache of the base: finding its files, and noticing when they change. */
#pragma once

#include <sys/inotify.h>

#include "view/internal.h"

/* notices.c */

GArray *notices_new(void); /* for view->notices */

/*
 * Tells the kernel to drop NAME in the directory NODE or, with no NAME, NODE's attributes and
 * pages.
 */
void notices_queue(struct view *view, struct node *node, const char *name);

/*
 * Whether the kernel may have cached an old size that a read would not correct. A short read tells
 * the kernel that a file has shrunk, unless a notice crosses that read, and nothing tells it that a
 * file has grown. This state ends when the kernel asks for the size, or after a second or two.
 */
bool notices_is_resizing(struct view *view, const struct node *node);
void notices_set_resizing(struct view *view, struct node *node, bool resizing);

/* events.c. OLD is the node that loses the name, or NULL. */
void events_add(struct view *view, enum view_event_kind kind, const struct node *parent,
                const char *name, bool is_directory);
void events_add_removal(struct view *view, const struct entry *entry, const struct node *old,
                        bool is_replaced);
void events_add_change(struct view *view, const struct node *node); /* under each of its names */

/* descriptor.c. The cache owns each descriptor, which stays open until the next of these calls. */

int descriptor_of_directory(struct view *view, struct node *node); /* of its origin, O_PATH */
int descriptor_of_origin(struct view *view, struct node *node);    /* refreshes its attributes */
int descriptor_of_data(struct view *view, struct node *node);
int descriptor_of_contents(struct view *view, struct node *node); /* its origin or its data file */
int descriptor_unrefreshed(struct view *view, struct node *node); /* the same, with no refresh */
void descriptor_cache(struct view *view, struct node *node, int fd); /* takes FD */
void descriptor_drop(struct view *view, struct node *node);
void descriptor_drop_all(struct view *view);

/* Exempts NODE's cached descriptor from eviction, until it is dropped. */
void descriptor_retain(struct view *view, struct node *node);

/* A duplicate that the caller owns, for use without the lock. If FD is an error, returns that. */
int descriptor_dup(int fd);

/* watches.c */

enum {
    NAME_EVENTS = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO,
    /* inotify reports a write through a mapping only when the file is closed. */
    CONTENT_EVENTS = IN_MODIFY | IN_CLOSE_WRITE,
};

unsigned watches_limit(void);
void watches_add(struct view *view, struct node *node); /* on failure, NODE stays unwatched */
void watches_remove(struct view *view, struct node *node);
void watches_close(struct view *view);

/* origin.c */

/* As base_lookup(), for a PATH in the origin of the directory PARENT. */
int origin_lookup(struct view *view, struct node *parent, const char *path, struct attr *attr,
                  struct source **source);

/* Adds an entry for each name in the origin of the directory NODE, unless that has been done. */
int origin_list(struct view *view, struct node *node);

/*
 * refresh.c. Each takes in what the base has now, and queues notices. The first two may free nodes.
 */

void refresh_node(struct view *view, struct node *node);
void refresh_entry(struct view *view, struct entry *entry);
void refresh_listing(struct view *view, struct node *node);

/* Takes in one buffer of inotify's events, and returns whether there were any. May free nodes. */
bool refresh_by_events(struct view *view);

/* Drops a clean NODE that has lost its names, with all that was cached below it. */
void refresh_drop(struct view *view, struct node *node);

/* resolve.c */

/*
 * Finds the entry for NAME, which then has a node. The gitdir alias is -EBUSY, and a directory
 * behind it that the mount does not show is -EACCES.
 */
int resolve_entry(struct view *view, struct node *parent, const char *name, struct entry **ret);

/* As resolve_entry(), without those two checks. */
int resolve_any_entry(struct view *view, struct node *parent, const char *name, struct entry **ret);

/* As resolve_entry(), but the gitdir alias resolves to the entry that it stands for. */
int resolve_shown(struct view *view, struct node *parent, const char *name, struct entry **ret);

/* Finds that entry: the external git directory's, in the host's tree. */
int resolve_gitdir_alias(struct view *view, struct entry **ret);

/* Whether NAME failed to resolve only because the policy hides it. */
bool resolve_is_hidden(struct node *parent, const char *name);

/* warm.c. Each may release the lock, and so is called before an operation gets its nodes. */

void warm_name(struct view *view, uint64_t parent, const char *name);
void warm_listing(struct view *view, uint64_t id);
void warm_attr(struct view *view, uint64_t id);
void warm_link(struct view *view, uint64_t id);
void warm_contents(struct view *view, uint64_t id, uint64_t size, uint64_t offset);
void warm_whole(struct view *view, uint64_t id); /* fetches a remote's file, for a copy-up */

/* Fetches the listing of the directory NAME, if that is a remote's. */
void warm_child(struct view *view, uint64_t parent, const char *name);
