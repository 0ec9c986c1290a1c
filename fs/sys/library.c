#include "ux/library.h"

#include <dlfcn.h>
#include <string.h>

#include "ux/error.h"

int ux_library_load(const char *file, const char *prefix, const char *const *names, void *functions)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    void *first, *library;

    memcpy(&first, functions, sizeof first);
    if (first)
        return 0;
    for (library = dlopen(file, RTLD_LAZY); library && *names; names++) {
        g_autofree char *symbol = g_strconcat(prefix, *names, NULL);
        void *function = dlsym(library, symbol);

        if (!function)
            break;
        g_ptr_array_add(found, function);
    }
    if (*names)
        return ux_remedy(ux_refuse(-ELIBACC, "cannot load %s: %s", file, dlerror()),
                         "install the package that has it");
    memcpy(functions, found->pdata, found->len * sizeof(void *));
    return 0;
}
