/* The trees that a workspace's views show besides its own files. docs/sources.md has the kinds.
 * Errors are described. */
#pragma once

#include "ux/history.h"
#include "ux/json.h"

struct ux_source_options {
    const char *path; /* canonical */
    const char *url;  /* a URL, or a canonical directory */
    bool is_writable;
    uint64_t cache; /* bytes, or 0 for the default */
};
int ux_source_add(struct ux_workspace *workspace, const struct ux_source_options *options);

/* Removes the source at the canonical PATH. */
int ux_source_remove(struct ux_workspace *workspace, const char *path);

/* Brings the pin of the source at the canonical PATH up to date. NULL means all sources. */
int ux_source_update(struct ux_workspace *workspace, const char *path);

/*
 * Sends the pending edits of the source at PATH, or of all if that is NULL; or DROPS them. Returns
 * how many edits are left.
 */
int ux_source_push(struct ux_workspace *workspace, const char *path, bool drops);

/* An array of the sources, as `uxfs source list --json` prints it. */
int ux_source_list(struct ux_workspace *workspace, json_t **ret);

/* A JSON array of the sources that REVISION used, with their versions. */
json_t *ux_revision_sources(const struct ux_revision *revision);

/* Fails unless rclone is installed, and can write safely. */
int ux_check_rclone(void);
