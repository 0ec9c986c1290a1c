/* The user's own profiles: finding and reading their files. Errors are described. */
#pragma once

#include "policy/document.h"

struct own_profile {
    char *name, *file, *text;
    bool is_implied; /* only the command called for it, and no option or policy */
};

/* An empty array of struct own_profile, and a function that adds a copy of PROFILE to one. */
GPtrArray *own_profile_list_new(void);
void own_profile_list_add(GPtrArray *profiles, const struct own_profile *profile);

/* The element of PROFILES that has NAME, or NULL. */
struct own_profile *own_profile_list_find(GPtrArray *profiles, const char *name);

/*
 * Adds to PROFILES the user's profile NAME, if there is one, and those that it uses. NAME is in
 * lower case.
 */
int own_profile_gather(const char *name, GPtrArray *profiles);

/* Checks the `use` statements of DOCUMENT, and gathers their profiles. LABEL names its file. */
int own_profile_gather_used(const struct document *document, const char *label,
                            GPtrArray *profiles);

/* The directories in which the user's profiles are looked for, and the files that are in them. */
GPtrArray *own_profile_directories(void);
GPtrArray *own_profile_files(void);
