/*
 * What the files that handle every kind of remote share. From the bottom up, they are kinds.c,
 * listing.c and cache.c, offline.c, remote.c, contents.c, and then prefetch.c and send.c.
 */
#pragma once

#include "remote/kind.h"
#include "remote/prefetch.h"

/* listing.c: the entries of a remote directory, each under a unique and valid file name. */
struct listing {
    GBytes *bytes;
    GPtrArray *objects;
    GHashTable *names;
    GStringChunk *aliases;
};
struct listing *listing_new(GBytes *bytes, uint32_t inherited_flags);
void listing_free(struct listing *listing);

/* Stores BYTES in the file PATH, unless another process was first. *RET gets what the file has. */
int listing_pin(const char *path, GBytes *bytes, GBytes **ret);

/* The listing that is stored in the file PATH, or NULL if that is missing or damaged. */
GBytes *listing_pinned(const char *path);

/* cache.c: a directory of downloaded pieces. Any process may remove any of them at any time. */
struct cache {
    GMutex lock;
    char *path;
    uint64_t limit, used, unscanned; /* bytes; `unscanned` were added since the last scan */
    bool is_scanned;
};

/* Opens the cached file NAME, which must have SIZE bytes. The error is not described. */
int cache_open(const struct cache *cache, const char *name, uint64_t size, bool counts_as_use);

/* Opens a new file in the cache, with no name yet. Errors are described. */
int cache_make_file(const struct cache *cache);

/* Gives NAME to FD, which is from cache_make_file(), and evicts other files to make room. */
void cache_add(struct cache *cache, const char *name, int fd, uint64_t size);

struct remote {
    GVariant *spec;
    const struct kind *kind;
    char *home, *pins;
    struct cache cache;
    GThreadPool *ahead; /* the threads that read ahead, or NULL */
    int is_closing;

    /* Protects the tables, `ahead`, `last_succeeded`, and the sizes and flags of objects. */
    GMutex lock;
    GCond fetch_ended;
    void *state;          /* the kind's; NULL until remote_connect() */
    char *top;            /* the key of the top directory */
    GHashTable *listings; /* by path */
    GHashTable *fetching; /* the set of the names that threads are fetching */

    /* By such a name, the time until which it is not tried again. */
    GHashTable *failures;

    bool last_succeeded;

    /* A failure is never tried again, for as long as this remote lives. */
    bool remembers_failures;
};

/*
 * remote.c: waits until no other thread is fetching WHAT, and claims it. If WHAT or the whole
 * remote has just failed, this fails at once, since a second try would wait as long again, perhaps
 * with the view locked.
 */
int remote_begin_fetch(struct remote *remote, const char *what);

/*
 * Ends that claim, with the result CODE. Unless PATH is NULL, a failure is reported for that path
 * and remembered. Returns 0 or -EIO.
 */
int remote_end_fetch(struct remote *remote, const char *what, const char *path, int code);

/* Opens the kind's state, unless that has been done. */
int remote_connect(struct remote *remote);

/* Reads a range of OBJECT, or all of it if SIZE is -1, into a new unnamed file of the cache. */
int remote_download(struct remote *remote, const struct object *object, uint64_t offset,
                    int64_t size);

/* Where the contents of an OBJECT_GENERATED are stored, for g_free(). */
char *remote_generated_path(const struct remote *remote, const struct object *object);

/* The object at PATH itself, not a copy. *RET is NULL if there is none. */
int remote_lookup(struct remote *remote, const char *path, struct object **ret);

/* listing.c: the listing of the directory PATH if it is in memory, or else NULL. */
struct listing *remote_known_listing(struct remote *remote, const char *path);

/* spec.c: a file name that is a hash of these strings, which end with NULL. For g_free(). */
char *remote_file_name(const char *first, ...) G_GNUC_NULL_TERMINATED;

/* kinds.c: the kind that the URL of SPEC names, or NULL. */
const struct kind *spec_kind(GVariant *spec);

/*
 * What was prefetched from one source. The fields from `live` on are emptied when it is unlocked.
 */
struct prefetched {
    GVariant *spec;
    char *folder; /* has whole files, each named for its key and version */
    int lock;

    /* The source as it is now, and as a transaction pinned it. `pinned` is made on first use. */
    struct remote *live, *pinned;

    GHashTable *asked;      /* the set of the requests so far, so that none is repeated */
    GHashTable *properties; /* by path */
};

struct request {
    struct prefetched *prefetched;
    char *pins; /* the directory of pinned listings, or NULL for the source as it is now */
    char *path;
};

struct prefetch {
    char *store;
    int (*stop)(void);

    /* Each struct prefetched, by the source's home. They are locked in this order. */
    GTree *sources;

    GPtrArray *requests;
};

/* offline.c: whether this thread is offline, in the sense of prefetch.h. */
bool prefetch_is_offline(void);

/* Is called before each fetch for PATH. If the thread is offline, it notes a request and fails. */
int prefetch_allow(const struct remote *remote, const char *path);

/* The current listing of PATH, if it was prefetched for this thread; or NULL. */
GBytes *prefetch_listing(const struct remote *remote, const char *path);

/* The current properties of PATH, if they were prefetched for this thread; or NULL. */
char *prefetch_properties(const struct remote *remote, const char *path);

/* Opens the contents of OBJECT, if they were prefetched. The error is not described. */
int prefetch_open(const struct remote *remote, const struct object *object);

/* Where prefetching stores the contents of OBJECT, for g_free(). */
char *prefetch_file_path(const struct prefetched *prefetched, const struct object *object);
