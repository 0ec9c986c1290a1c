#include "sys/libgit2.h"

#include "ux/error.h"
#include "ux/library.h"
#include "ux/scope.h"

struct libgit2 libgit2_api;

int libgit2_load(void)
{
    static const char *const names[] = {LIBGIT2_FUNCTIONS(UX_LIBRARY_NAME) NULL};
    static bool started;
    static GMutex lock;

    LOCKED(&lock);
    TRY(ux_library_load("libgit2.so." LIBGIT2_SOVERSION, "git_", names, &libgit2_api));
    started = started || libgit2_api.libgit2_init() > 0;
    return started ? 0 : ux_refuse(-ELIBACC, "cannot start libgit2");
}

static git_merge_file_input input_of(GBytes *bytes)
{
    return (git_merge_file_input){GIT_MERGE_FILE_INPUT_VERSION, g_bytes_get_data(bytes, NULL) ?: "",
                                  g_bytes_get_size(bytes)};
}

static GBytes *merge(GBytes *ancestor, GBytes *ours, GBytes *theirs, git_merge_file_favor_t favor)
{
    const git_merge_file_options options = {GIT_MERGE_FILE_OPTIONS_VERSION, .favor = favor};
    const git_merge_file_input inputs[] = {input_of(ancestor), input_of(ours), input_of(theirs)};
    git_merge_file_result result = {0};
    GBytes *merged = NULL;

    if (libgit2_api.merge_file(&result, &inputs[0], &inputs[1], &inputs[2], &options) == 0 &&
        result.automergeable)
        merged = g_bytes_new(result.ptr, result.len);
    libgit2_api.merge_file_result_free(&result);
    return merged;
}

GBytes *libgit2_merge_texts(GBytes *ancestor, GBytes *ours, GBytes *theirs)
{
    return merge(ancestor, ours, theirs, GIT_MERGE_FILE_FAVOR_NORMAL);
}

GBytes *libgit2_join_texts(GBytes *ancestor, GBytes *first, GBytes *second)
{
    return merge(ancestor, first, second, GIT_MERGE_FILE_FAVOR_UNION);
}
