/*
 * Loading a shared library on first use, for libraries that take longer to load than a short
 * command takes to run. The caller declares a struct that has nothing but function pointers, and
 * calls the library through it.
 */
#pragma once

#define UX_LIBRARY_NAME(name) #name,

/*
 * Loads FILE and fills in the struct FUNCTIONS with the symbols PREFIX + NAMES[i], in order. NAMES
 * ends with NULL. Does nothing if FUNCTIONS is filled in already. Errors are described.
 */
int ux_library_load(const char *file, const char *prefix, const char *const *names,
                    void *functions);
