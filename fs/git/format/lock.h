/* Waiting for a lock that git holds in the workspace. */
#pragma once

/* Adds to *PAUSES, which starts at 0. -ETXTBSY once those come to half a second. */
int git_await_lock(int directory, const char *lock, int *pauses);
