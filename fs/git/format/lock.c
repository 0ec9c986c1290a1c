#include "git/format/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

enum {
    LOCK_PAUSE_MICROSECONDS = 2000,
    LOCK_PAUSES = 250
};

int git_await_lock(int directory, const char *lock, int *pauses)
{
    while (faccessat(directory, lock, F_OK, AT_SYMLINK_NOFOLLOW) == 0) {
        if (++*pauses > LOCK_PAUSES)
            return -ETXTBSY;
        g_usleep(LOCK_PAUSE_MICROSECONDS);
    }
    return 0;
}
