#include "sys/libgit2.h"

#include "ux/error.h"
#include "ux/library.h"
#include "ux/scope.h"

struct libgit2 libgit2;

int libgit2_load(void)
{
    static const char *const names[] = {LIBGIT2_FUNCTIONS(UX_LIBRARY_NAME) NULL};
    static bool started;
    static GMutex lock;

    LOCKED(&lock);
    TRY(ux_library_load("libgit2.so." LIBGIT2_SOVERSION, "git_", names, &libgit2));
    started = started || libgit2.libgit2_init() > 0;
    return started ? 0 : ux_refuse(-ELIBACC, "cannot start libgit2");
}
