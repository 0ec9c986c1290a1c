/*
 * A library that is loaded on first use, because it takes longer to load than a short command runs.
 * Its functions are called through a struct with nothing but pointers, each named without PREFIX.
 */
#pragma once

#define UX_LIBRARY_NAME(name) #name,

/* NAMES ends with NULL. Does nothing if FUNCTIONS is filled in already. Describes its errors. */
int ux_library_load(const char *file, const char *prefix, const char *const *names,
                    void *functions);
