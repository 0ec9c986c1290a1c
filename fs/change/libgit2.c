#include "change/libgit2.h"

#include <dlfcn.h>

#include "ux/error.h"

struct libgit2 libgit2;

static int find_functions(void *library)
{
#define FIND(name) &&(libgit2.name = dlsym(library, "git_" #name))
    if (library LIBGIT2_FUNCTIONS(FIND))
        return 0;
    return ux_remedy(ux_refuse(-ELIBACC, "cannot load libgit2: %s", dlerror()),
                     "install libgit2 " LIBGIT2_SOVERSION);
}

int libgit2_load(void)
{
    static bool loaded;

    if (!loaded)
        TRY(find_functions(dlopen("libgit2.so." LIBGIT2_SOVERSION, RTLD_LAZY)));
    loaded = loaded || libgit2.libgit2_init() > 0;
    return loaded ? 0 : ux_refuse(-ELIBACC, "cannot start libgit2");
}
