/* Waiting for a lock that git holds in the workspace. */
#pragma once

/*
 * Waits until DIRECTORY has no file LOCK. *PAUSES starts at 0 and counts the pauses, so that
 * several calls can share one limit. -ETXTBSY once the pauses come to half a second.
 */
int git_await_lock(int directory, const char *lock, int *pauses);
