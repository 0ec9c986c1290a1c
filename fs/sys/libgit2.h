/*
 * libgit2, loaded on first use. With its TLS, ssh and Kerberos libraries, it takes longer to load
 * than most commands take to run.
 */
#pragma once

#include <git2.h>
#include <git2/odb_backend.h>
#include <git2/sys/hashsig.h>
#include <glib.h>

/* clang-format off */
#define LIBGIT2_FUNCTIONS(EACH_ONE) \
    EACH_ONE(odb_add_backend) EACH_ONE(odb_backend_one_pack) EACH_ONE(odb_exists_ext) \
    EACH_ONE(odb_foreach) EACH_ONE(odb_new) EACH_ONE(odb_object_data) EACH_ONE(odb_object_free) \
    EACH_ONE(odb_object_size) EACH_ONE(odb_object_type) EACH_ONE(odb_open) EACH_ONE(odb_read) \
    EACH_ONE(signature_default) EACH_ONE(signature_free) \
    EACH_ONE(blob_create_from_buffer) EACH_ONE(blob_create_from_disk) EACH_ONE(blob_rawcontent) \
    EACH_ONE(blob_rawsize) EACH_ONE(diff_options_init) EACH_ONE(error_last) \
    EACH_ONE(index_open) \
    EACH_ONE(hashsig_compare) EACH_ONE(hashsig_create) EACH_ONE(hashsig_free) EACH_ONE(index_add) \
    EACH_ONE(index_find_prefix) EACH_ONE(index_free) EACH_ONE(index_get_bypath) \
    EACH_ONE(index_new) EACH_ONE(index_read_tree) EACH_ONE(index_remove) \
    EACH_ONE(index_write_tree_to) EACH_ONE(libgit2_init) EACH_ONE(merge_file) \
    EACH_ONE(merge_file_result_free) EACH_ONE(object_free) EACH_ONE(odb_free) EACH_ONE(odb_hash) \
    EACH_ONE(odb_read_header) EACH_ONE(oid_equal) EACH_ONE(oid_tostr) EACH_ONE(patch_free) \
    EACH_ONE(patch_from_buffers) EACH_ONE(patch_print) EACH_ONE(repository_free) \
    EACH_ONE(repository_odb) EACH_ONE(repository_open_bare) EACH_ONE(revparse_single) \
    EACH_ONE(tree_entry_byindex) EACH_ONE(tree_entry_filemode) EACH_ONE(tree_entry_id) \
    EACH_ONE(tree_entry_name) EACH_ONE(tree_entrycount) EACH_ONE(ignore_path_is_ignored) \
    EACH_ONE(repository_index) EACH_ONE(repository_open_ext) EACH_ONE(object_type)
/* clang-format on */

#define LIBGIT2_MEMBER(name) __typeof__(git_##name) *(name);

/* libgit2's functions, without the prefix git_. Valid once libgit2_load() has succeeded. */
extern struct libgit2 {
    LIBGIT2_FUNCTIONS(LIBGIT2_MEMBER)
} libgit2_api;

/* Loads and initializes libgit2, unless that is done already. Errors are described. */
int libgit2_load(void);

/* A three-way merge, line by line. Returns NULL if both sides changed the same lines. */
GBytes *libgit2_merge_texts(GBytes *ancestor, GBytes *ours, GBytes *theirs);

/* As libgit2_merge_texts(), but where both sides changed the same lines, it takes both. */
GBytes *libgit2_join_texts(GBytes *ancestor, GBytes *first, GBytes *second);
