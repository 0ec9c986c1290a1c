/*
 * Keeps remotes from being asked anything while the store's lock is held.
 *
 * A thread that is offline gets from a remote only what is on this machine already. For anything
 * else it gets an error, and a request is noted. The caller then lets go of the store's lock, has
 * the requests fetched, and starts over. What was fetched stays at hand, whatever the size of the
 * cache, until the prefetch is freed. Errors are described.
 *
 * Each source has a lock of its own, for whoever changes it or looks at it as it is now. A prefetch
 * holds those of the sources that it has fetched from. They are taken before the store's.
 */
#pragma once

#include "remote/remote.h"

/* Waits for the source's lock, until STOP fails. Returns a descriptor, to close when done. */
int spec_lock(GVariant *spec, const char *store, int (*stop)(void));
bool spec_is_locked(GVariant *spec, const char *store);

struct prefetch;
struct prefetch *prefetch_new(const char *store, int (*stop)(void));
void prefetch_free(struct prefetch *prefetch);
DEFINE_OWNED(prefetch, prefetch_free)

/* For this thread, and all of its remotes. */
void prefetch_go_offline(struct prefetch *prefetch);
void prefetch_go_online(void);

/* Offline: requests what the source has at PATH now: a listing, or contents and properties. */
void prefetch_request(GVariant *spec, const char *path);

/* Offline: fails if anything has been requested, since an error may then have been passed over. */
int prefetch_check(void);

bool prefetch_has_requests(const struct prefetch *prefetch);

/* Takes the locks that the requests need. Returns whether it had to take any. */
int prefetch_lock(struct prefetch *prefetch);
GPtrArray *prefetch_locked(const struct prefetch *prefetch); /* the specs; free the array */

/* A request that fails is no error here. It fails again offline, if its answer is needed. */
int prefetch_fetch(struct prefetch *prefetch);
