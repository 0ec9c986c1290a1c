/*
 * A layer shows files from another directory at a path of the host's. Its upper source has those
 * files. In a merged layer, the host's own files are the lower source, and show where the upper
 * source has none. A directory that both sources have belongs to the upper, and lists the names of
 * both.
 */
#pragma once

#include <glib.h>

struct attr;
struct source;

enum layer_kind {
    LAYER_ALONE,
    LAYER_MERGED,
    LAYER_LIVE,   /* as LAYER_ALONE, but other runs change it meanwhile */
    LAYER_SHARED, /* one live file, to which a view also writes its own changes at once */
};

struct base_layer {
    enum layer_kind kind;
    char *path;
    char *top, *root; /* PATH is below TOP, whose files are really in ROOT */
    /* Set by the base. LOWER is NULL if the host has no such directory. */
    struct source *upper, *lower;
};

struct base_layer *layer_new(enum layer_kind kind, const char *path, const char *top,
                             const char *root);
void layer_free(void *pointer);

/* Returns the innermost of LAYERS that contains PATH, or NULL. */
struct base_layer *layer_containing(GPtrArray *layers, const char *path);

/* Returns one of LAYERS that is strictly below PATH, or NULL. */
struct base_layer *layer_below(GPtrArray *layers, const char *path);

/* Looks up PATH in one of a layer's two sources, which may be NULL. A missing entry has mode 0. */
int layer_find(const struct source *source, const char *path, struct attr *ret);

/* Adds the names that the lower source has in the directory PATH. */
void layer_list_lower(const struct base_layer *layer, const char *path, GPtrArray *names);

/*
 * Makes BYTES the contents of a shared layer's file, or removes the file if BYTES is NULL. *RET
 * gets the file's new attributes.
 */
int layer_publish(const struct base_layer *layer, GBytes *bytes, struct attr *ret);
