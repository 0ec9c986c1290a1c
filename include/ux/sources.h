/* The trees that a workspace's views show besides its own files. docs/sources.md has the kinds.
 * Errors are described. */
#pragma once

#include "ux/history.h"
#include "ux/json.h"

struct ux_source_options {
    const char *path; /* canonical */
    const char *url;  /* or a canonical directory */
    bool is_writable;
    uint64_t cache; /* bytes, or 0 for the usual */
};
int ux_source_add(struct ux_workspace *workspace, const struct ux_source_options *options);

/* In these, PATH is canonical. But for the first, NULL is for all. */
int ux_source_remove(struct ux_workspace *workspace, const char *path);
int ux_source_update(struct ux_workspace *workspace, const char *path);

/* Sends what is pending, or gives it up. Returns how many edits are left. */
int ux_source_push(struct ux_workspace *workspace, const char *path, bool drops);

/* An array, as `uxfs source list --json` has it. */
int ux_source_list(struct ux_workspace *workspace, json_t **ret);

/* The same for the versions that a revision used. */
json_t *ux_revision_sources(const struct ux_revision *revision);

/* Whether there is an rclone, and it can write safely. */
int ux_check_rclone(void);
