/* The package caches, whose new files persist for a workspace's later jobs. */
#pragma once

#include "home/home.h"

/*
 * Shows the caches, and returns two strings for each: its usual place, by which it is known, and
 * its canonical path. The list ends with NULL, and is for g_strfreev().
 */
char **caches_show(const struct home_view *job);

/* What a project needs of a cache in order to work on the host. */
struct cache_use {
    const char *usual;
    const char *manifest; /* the project's file that names what is in the cache */
    const char *remedy;   /* the command that downloads it again */
};

/* NULL if an installed project does without the cache that is known as USUAL. */
const struct cache_use *caches_find_use(const char *usual);
