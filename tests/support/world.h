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

/* Unmounts every view, and fails the test if a sanitizer reported anything. */
void world_end(void);

#define WORLD_CASE(suite, name, variant, filesystem, as_user)                                      \
    Test(suite, name##_##variant)                                                                  \
    {                                                                                              \
        world_begin(filesystem, as_user);                                                          \
        suite##_##name();                                                                          \
        world_end();                                                                               \
    }

#define WORLD_BODY(suite, name) static void suite##_##name(void)

/* A test on one filesystem, as one kind of user. */
#define TEST_ON(suite, name, filesystem, who)                                                      \
    WORLD_BODY(suite, name);                                                                       \
    WORLD_CASE(suite, name, filesystem##_##who, #filesystem, WORLD_AS_##who)                       \
    WORLD_BODY(suite, name)

#define WORLD_AS_root false
#define WORLD_AS_user true

/* TEST_ALSO is a further variant of a test. Sanitizers are slow, so with them each test has only
 * its first variant, and the long sweeps try every fifth step. */
#ifdef WORLD_SANITIZED
#define TEST_ALSO(suite, name, filesystem, who) WORLD_BODY(suite, name)
#define WORLD_STRIDE 5
#else
#define TEST_ALSO TEST_ON
#define WORLD_STRIDE 1
#endif

/* A test on one filesystem, as an ordinary user and as root. */
#define TEST_USERS(suite, name, filesystem)                                                        \
    TEST_ON(suite, name, filesystem, user);                                                        \
    TEST_ALSO(suite, name, filesystem, root)

/* A test on both kinds of base, as one kind of user. */
#define TEST_BASES(suite, name, who) TEST_CROSSED(suite, name, who, who)

/* A slow test: on each kind of base once, and as each kind of user once. */
#define TEST_CROSSED(suite, name, on_btrfs, on_ext4)                                               \
    TEST_ON(suite, name, ext4, on_ext4);                                                           \
    TEST_ALSO(suite, name, btrfs, on_btrfs)

/* A test on both kinds of base, as both kinds of user. */
#define TEST_ALL(suite, name)                                                                      \
    TEST_CROSSED(suite, name, root, user);                                                         \
    TEST_ALSO(suite, name, btrfs, user);                                                           \
    TEST_ALSO(suite, name, ext4, root)
