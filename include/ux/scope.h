/* Allocation, and clean-up at the end of a scope. */
#pragma once

#include <unistd.h>

#include "ux/containers.h"

/* Calls RELEASE with the variable's address when the variable goes out of scope. */
#define AUTO(release) __attribute__((cleanup(release), unused))

/* A pointer to a struct TAG that is released with its scope: g_autoptr() without a typedef. */
#define OWNED(tag) AUTO(tag##_release_owned) struct tag *
#define DEFINE_OWNED(tag, release)                                                                 \
    static inline void tag##_release_owned(struct tag **owned)                                     \
    {                                                                                              \
        if (*owned)                                                                                \
            release(*owned);                                                                       \
    }

/* Allocates a struct TAG with this initializer. Fields that it leaves out are zero. */
#define NEW(tag, ...) ((struct tag *)g_memdup2(&(struct tag){__VA_ARGS__}, sizeof(struct tag)))

/* Frees the string at *PLACE, and puts TEXT there. */
static inline void ux_replace(char **place, char *text)
{
    g_free(*place);
    *place = text;
}

/* A new string from FORMAT, a function's last named parameter, and the arguments after it. */
#define FORMATTED(format)                                                                          \
    ({                                                                                             \
        va_list arguments_;                                                                        \
        va_start(arguments_, format);                                                              \
        char *text_ = g_strdup_vprintf(format, arguments_);                                        \
        va_end(arguments_);                                                                        \
        text_;                                                                                     \
    })

/* A descriptor that closes with its scope. Any negative value, such as an errno, means none. */
#define AUTO_FD AUTO(fd_close) int

/* Closes *FD unless it is negative, and sets it to -1. */
static inline void fd_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* Returns *FD and sets it to -1, so that the descriptor outlives its scope. */
static inline int fd_take(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

/* Holds a GMutex until the end of the scope. */
#define LOCKED(mutex)                                                                              \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) G_PASTE(locker_, __LINE__) = g_mutex_locker_new(mutex)
