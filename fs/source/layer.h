/*
 * A layer shows files from another directory at a path of the host's. Its upper source has those
 * files. In a merged layer the host's own are the lower source, and show where the upper has none.
 * A directory that both have is the upper's, with the names of both.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct attr;
struct source;

enum layer_kind {
    LAYER_ALONE,
    LAYER_MERGED,
    LAYER_LIVE,   /* alone, and other runs change it */
    LAYER_SHARED, /* one live file, to which a view also writes its own changes at once */
};

struct base_layer {
    enum layer_kind kind;
    char *path;
    char *top, *root;             /* PATH is below TOP, for which ROOT stands */
    struct source *upper, *lower; /* set by the base. The second is NULL if the host has none */
};

struct base_layer *layer_new(enum layer_kind kind, const char *path, const char *top,
                             const char *root);
void layer_free(void *pointer);

/* The innermost of LAYERS that holds PATH, and one that is below it. Each may be NULL. */
struct base_layer *layer_containing(GPtrArray *layers, const char *path);
struct base_layer *layer_below(GPtrArray *layers, const char *path);

/* What one of a layer's two sources has at PATH. The mode is 0 if that is nothing. */
int layer_find(const struct source *source, const char *path, struct attr *ret);

/* Adds the names that the lower source has in the directory PATH. */
void layer_list_lower(const struct base_layer *layer, const char *path, GPtrArray *names);

/* Makes BYTES the contents of a shared layer's file, or with none removes it. *RET is what it is
 * then. */
int layer_publish(const struct base_layer *layer, GBytes *bytes, struct attr *ret);
