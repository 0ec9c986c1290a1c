/*
 * Where there is no snapshot, a commit looks for what was changed outside since the revision
 * before. It does so in a thread, while it waits for the disk, so that a large workspace does not
 * slow it. Directories nearest the top come first, and those that a build or git fills come last.
 *
 * The result is a tree. A directory in it is complete if its list of names has changed, `is_unsure`
 * if it has only the entries that have changed, and unknown if it was not reached. A directory
 * whose ctime is not new may lack its xattrs, which the state before has.
 */
#pragma once

#include "revision/tree_entry.h"
#include "source/base.h"

struct quick_scan;

/* The strings of OPTIONS must outlive the scan. SINCE is the time of the revision before, or 0. */
struct quick_scan *quick_scan_start(const struct base_options *options, int64_t since);
int64_t quick_scan_since(const struct quick_scan *scan);

/* A file that has changed since, so that history may lack its contents. */
struct scanned_file {
    struct tree_entry *entry;
    char path[];
};

/*
 * Ends the scan and frees it. Returns the top of the tree, or NULL if the scan failed. *CHANGED
 * gets an array of struct scanned_file.
 */
struct tree_entry *quick_scan_finish(struct quick_scan *scan, GPtrArray **changed);
void quick_scan_cancel(struct quick_scan *scan); /* accepts NULL */
