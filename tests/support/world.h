/*
 * Each test gets a world: mount and network namespaces of its own, and a fresh filesystem on a loop
 * device. It acts there through bash, with support/prelude.sh loaded, starting in $W.
 *
 *   $T  the top of the filesystem    $W  a workspace    $V  a mount point    $TESTS  this folder
 */
#pragma once

#include <criterion/criterion.h>
#include <stdbool.h>

void world_begin(const char *filesystem, bool as_user);

/* Runs the function NAME of FILE, a path below tests/. scenarios.awk writes the calls. */
void world_scenario(const char *file, const char *name);

#define WORLD_CASE(suite, name, variant, filesystem, as_user)                                      \
    Test(suite, name##_##variant)                                                                  \
    {                                                                                              \
        world_begin(filesystem, as_user);                                                          \
        suite##_##name();                                                                          \
        cr_assert(world_is_clean(), "a sanitizer found a fault");                                  \
    }

/* Unmounts every view, and prints what the sanitizers reported. False if they reported anything. */
bool world_is_clean(void);

#define WORLD_BODY(suite, name) static void suite##_##name(void)

/* A test on one filesystem, as one kind of user. */
#define TEST_ON(suite, name, filesystem, who)                                                      \
    WORLD_BODY(suite, name);                                                                       \
    WORLD_CASE(suite, name, filesystem##_##who, #filesystem, WORLD_AS_##who)                       \
    WORLD_BODY(suite, name)

#define WORLD_AS_root false
#define WORLD_AS_user true

/* A test on one filesystem, as root and as an ordinary user. */
#define TEST_USERS(suite, name, filesystem)                                                        \
    WORLD_BODY(suite, name);                                                                       \
    WORLD_CASE(suite, name, filesystem##_root, #filesystem, false)                                 \
    TEST_ON(suite, name, filesystem, user)

/* A test on both kinds of base, as one kind of user. */
#define TEST_BASES(suite, name, who)                                                               \
    WORLD_BODY(suite, name);                                                                       \
    WORLD_CASE(suite, name, btrfs_##who, "btrfs", WORLD_AS_##who)                                  \
    TEST_ON(suite, name, ext4, who)

/* A slow test: on each kind of base once, and as each kind of user once. */
#define TEST_CROSSED(suite, name, on_btrfs, on_ext4)                                               \
    WORLD_BODY(suite, name);                                                                       \
    WORLD_CASE(suite, name, btrfs_##on_btrfs, "btrfs", WORLD_AS_##on_btrfs)                        \
    TEST_ON(suite, name, ext4, on_ext4)

/* A test on both kinds of base, as both kinds of user. Sanitizers make every test a slow one. */
#ifdef __SANITIZE_ADDRESS__
#define TEST_ALL(suite, name) TEST_CROSSED(suite, name, root, user)
#else
#define TEST_ALL(suite, name)                                                                      \
    WORLD_BODY(suite, name);                                                                       \
    WORLD_CASE(suite, name, btrfs_root, "btrfs", false)                                            \
    WORLD_CASE(suite, name, btrfs_user, "btrfs", true)                                             \
    TEST_USERS(suite, name, ext4)
#endif
