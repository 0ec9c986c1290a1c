/*
 * Prevents waiting for a remote while the store's lock is held.
 *
 * A thread that is offline gets from a remote only what is on this machine already. For anything
 * else it gets an error, and a request is noted. The caller then releases the store's lock, has the
 * requests fetched, and starts over. What was fetched stays available, whatever the size of the
 * cache, until the prefetch is freed. Errors are described.
 *
 * Each source has a lock file, which a process holds to change the source or to read its current
 * state. A prefetch holds the locks of the sources that it has fetched from. They are taken before
 * the store's lock.
 */
#pragma once

#include "remote/remote.h"

/* Waits for the source's lock, until STOP fails. Returns a descriptor; closing it unlocks. */
int spec_lock(GVariant *spec, const char *store, int (*stop)(void));
bool spec_is_locked(GVariant *spec, const char *store);

struct prefetch;
struct prefetch *prefetch_new(const char *store, int (*stop)(void));
void prefetch_free(struct prefetch *prefetch);
DEFINE_OWNED(prefetch, prefetch_free)

/* Takes the calling thread offline for all remotes. PREFETCH collects its requests. */
void prefetch_go_offline(struct prefetch *prefetch);
void prefetch_go_online(void);

/* Requests the source's current listing of PATH, or its contents and properties. Only offline. */
void prefetch_request(GVariant *spec, const char *path);

/* Fails if this thread has unfetched requests, since the caller may have ignored their errors. */
int prefetch_check(void);

bool prefetch_has_requests(const struct prefetch *prefetch);

/* Takes the locks that the requests need. Returns whether any of them was not held already. */
int prefetch_lock(struct prefetch *prefetch);

/* The specs of the sources whose locks it holds. Free the array, but not the specs. */
GPtrArray *prefetch_locked(const struct prefetch *prefetch);

/*
 * Fetches what was requested. A request that fails is no error here: it fails again offline, if its
 * answer is needed.
 */
int prefetch_fetch(struct prefetch *prefetch);
