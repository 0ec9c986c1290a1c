/* The state of a base, which base.c opens and find.c looks paths up in. */
#pragma once

#include "source/base.h"
#include "sys/files.h"
#include "ux/error.h"

/*
 * The kernel walks every name of a path, so visiting each level of a deep tree would take quadratic
 * time. A shortcut keeps a directory near the last deep path open for a few milliseconds. It starts
 * out with an `fd` of -1.
 */
struct shortcut {
    const struct source *source;
    char *path;
    int fd;
    int64_t expires;
};

/* As source_open(), for a directory and with O_PATH. */
int shortcut_open(struct shortcut *shortcut, const struct source *source, const char *path);
void shortcut_clear(struct shortcut *shortcut);

struct base {
    char *workspace, *gitdir, *alias;
    bool git_locks;
    int preserved; /* see preserved.h */
    GPtrArray *extras, *masked, *exposed, *layers, *layer_paths;
    GHashTable *mounts; /* as mounts_read() last gave them */
    GPtrArray *sources; /* all of them, owned */
    GPtrArray *remotes, *remote_paths;
    GHashTable *tops;        /* path -> the local or masked source whose top is there */
    GHashTable *directories; /* path -> its source, for base_find() */
    struct shortcut shortcut;
    struct source *workspace_source, *host;
};

/* Adds a source whose top is PATH: the tree at LOCATION or, if that is NULL, a masked one. */
int base_add_source(struct base *base, const char *path, const char *location, struct source **ret);
