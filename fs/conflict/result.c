/* The lists in the result of a commit. */
#include "ux/commit.h"

#include "ux/scope.h"

static void conflict_free(struct ux_conflict *conflict)
{
    g_free(conflict->path);
    g_free(conflict->reason);
    g_free(conflict);
}

bool ux_commit_result_has_conflict(const struct ux_commit_result *result,
                                   enum ux_conflict_kind kind)
{
    EACH (const struct ux_conflict, conflict, result->conflicts)
        if (conflict->kind == kind)
            return true;
    return false;
}

void ux_commit_result_add_conflict(struct ux_commit_result *result, const char *path,
                                   const char *reason, enum ux_conflict_kind kind)
{
    struct ux_conflict conflict = {g_strdup(path), g_strdup(reason), kind};

    if (!result->conflicts)
        result->conflicts = ux_list_of(conflict_free);
    g_ptr_array_add(result->conflicts, g_memdup2(&conflict, sizeof conflict));
}

static void add_text(GPtrArray **list, const char *text)
{
    if (!*list)
        *list = g_ptr_array_new_null_terminated(1, g_free, true);
    g_ptr_array_add(*list, g_strdup(text));
}

void ux_commit_result_add_stale_input(struct ux_commit_result *result, const char *path)
{
    add_text(&result->stale_inputs, path);
}

void ux_commit_result_add_yielded(struct ux_commit_result *result, const char *path)
{
    add_text(&result->yielded, path);
    result->given_up = result->yielded->len;
}

void ux_commit_result_add_git(struct ux_commit_result *result, const char *line)
{
    add_text(&result->git, line);
}

void ux_commit_result_clear(struct ux_commit_result *result)
{
    g_clear_pointer(&result->git, g_ptr_array_unref);
    g_clear_pointer(&result->yielded, g_ptr_array_unref);
    g_clear_pointer(&result->stale_inputs, g_ptr_array_unref);
    g_clear_pointer(&result->conflicts, g_ptr_array_unref);
    g_clear_pointer(&result->scratch, g_ptr_array_unref);
    ux_review_clear(&result->review);
}
