/* libgit2, loaded on first use: with its TLS, ssh and Kerberos it takes longer than most commands.
 */
#pragma once

#include <git2.h>
#include <git2/sys/hashsig.h>

#define LIBGIT2_FUNCTIONS(EACH_ONE)                                                                \
    EACH_ONE(libgit2_init)                                                                         \
    EACH_ONE(error_last)                                                                           \
    EACH_ONE(odb_hash)                                                                             \
    EACH_ONE(oid_tostr)                                                                            \
    EACH_ONE(diff_options_init)                                                                    \
    EACH_ONE(patch_from_buffers)                                                                   \
    EACH_ONE(patch_print)                                                                          \
    EACH_ONE(merge_file)                                                                           \
    EACH_ONE(merge_file_result_free)                                                               \
    EACH_ONE(patch_free)                                                                           \
    EACH_ONE(hashsig_create)                                                                       \
    EACH_ONE(hashsig_compare)                                                                      \
    EACH_ONE(hashsig_free)

#define LIBGIT2_MEMBER(name) __typeof__(git_##name) *(name);

/* Its functions, without their prefix. Good once libgit2_load() has succeeded. */
extern struct libgit2 {
    LIBGIT2_FUNCTIONS(LIBGIT2_MEMBER)
} libgit2;

/* Describes its errors. */
int libgit2_load(void);
