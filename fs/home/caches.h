/* The package caches, whose new files persist for a workspace's later jobs. */
#pragma once

#include "home/home.h"

/*
 * Shows the caches, and returns two strings for each: its usual place, which identifies it, and its
 * canonical path. The list ends with NULL, and is for g_strfreev().
 */
char **caches_show(const struct home_job *job);

/* A cache that a project needs in order to work on the host. */
struct cache_use {
    const char *usual;
    const char *manifest; /* the project's file that names what is in the cache */
    const char *remedy;   /* the command that downloads it again */
};

/* The use of the cache whose usual place is USUAL. NULL if installed projects do not need it. */
const struct cache_use *caches_find_use(const char *usual);
