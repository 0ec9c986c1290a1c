/* Private to fs/remote. */
#pragma once

#include "remote/kind.h"

/* listing.c: a directory, with a name for each entry that can be a file's. */
struct listing {
    GBytes *bytes;
    GPtrArray *objects;
    GHashTable *names;
    GStringChunk *aliases;
};
struct listing *listing_new(GBytes *bytes, uint32_t inherited_flags);
void listing_free(struct listing *listing);

/* Pins BYTES in the file PATH, unless another process was first. Gives what is there. */
int listing_pin(const char *path, GBytes *bytes, GBytes **ret);
GBytes *listing_pinned(const char *path); /* or NULL */

/* cache.c: files that any process may remove at any time. */
struct cache {
    GMutex lock;
    char *path;
    uint64_t most, used, unscanned;
    bool is_scanned;
};
int cache_open(const struct cache *cache, const char *name, uint64_t size, bool counts_as_use);
int cache_make_file(const struct cache *cache); /* with no name yet */
void cache_add(struct cache *cache, const char *name, int fd, uint64_t size);

struct remote {
    GVariant *spec;
    const struct kind *kind;
    char *home, *pins;
    struct cache cache;
    GThreadPool *ahead;
    int is_closing;

    GMutex lock;
    GCond turn_over;
    void *state;
    char *top;
    GHashTable *listings; /* by path */
    GHashTable *turns;    /* what some thread is fetching */
    GHashTable *failures; /* and what has just failed: until when */
    bool is_well;
    bool remembers_failures; /* for as long as it lives */
};

/*
 * remote.c: one thread at a time fetches WHAT. If that has just failed, or the whole remote has, it
 * fails at once: a second try would wait as long again, perhaps with the view locked.
 */
int turn_begin(struct remote *remote, const char *what);

/* A failure at PATH is reported and remembered, unless that is NULL. */
int turn_end(struct remote *remote, const char *what, const char *path, int code); /* 0 or -EIO */
int remote_connect(struct remote *remote);
int remote_lookup(struct remote *remote, const char *path, struct object **ret); /* may give NULL */
struct listing *remote_known_listing(struct remote *remote, const char *path);   /* or NULL */

/* A name for a file that stands for these strings, which end with NULL. */
char *remote_file_name(const char *first, ...) G_GNUC_NULL_TERMINATED;

/* contents.c: learns the size of OBJECT, by making it. */
int remote_contents_measure(struct remote *remote, const char *path, struct object *object);

/* prefetch.c. The second comes before any fetch for PATH: offline, it notes a request and fails. */
bool prefetch_is_offline(void);
int prefetch_allow(const struct remote *remote, const char *path);

/* What was fetched for a thread that is offline; or NULL, or an error with no description. The
 * first two are of the remote as it is now. */
GBytes *prefetch_listing(const struct remote *remote, const char *path);
char *prefetch_properties(const struct remote *remote, const char *path);
int prefetch_open(const struct remote *remote, const struct object *object);
