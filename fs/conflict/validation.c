#include "conflict/judge.h"

#include <fcntl.h>

#include "git/transient.h"
#include "policy/policy.h"
#include "policy/policy_source.h"
#include "revision/record.h"

static int find_volatiles(struct validation *validation)
{
    const struct commit_request *request = validation->request;
    GVariant *policy_source = request->transaction->policy_source;
    OWNED(ux_policy) policy = NULL;

    if (validation_is_reversal(validation))
        TRY(revision_find_volatiles(request->store, validation_first_reversed(validation),
                                    validation->volatiles));
    if (!policy_source || !policy_source_may_have_volatiles(policy_source))
        return 0;
    TRY(ux_policy_open(policy_source, request->store->workspace, NULL, NULL, &policy));
    volatiles_add(validation->volatiles, policy_volatiles(policy));
    return 0;
}

static int drop_git_locks(struct image *image)
{
    bool any = false;

    EACH (struct image_name, name, image->names) {
        if (!git_is_leftover(image, name))
            continue;
        g_tree_remove(name->parent->names, name->name);
        any = true;
    }
    return any ? image_survey(image) : 0;
}

int validation_begin(const struct commit_request *request, bool is_dry,
                     struct ux_commit_result *result, struct validation *ret)
{
    *ret = (struct validation){
        .request = request,
        .result = result,
        .top = -1,
        .derived = derived_new(request->store->workspace),
        .volatiles = volatiles_new(request->store->workspace),
        .yielded = ux_list_new(),
        .same = g_hash_table_new(g_str_hash, g_str_equal),
        .not_in_use = ux_list_new(),
    };
    if (!validation_is_reversal(ret))
        TRY(drop_git_locks(request->image));
    TRY(conflict_git_begin(ret, is_dry));
    ret->top = TRY_AS(SYS(open(request->image->top, O_PATH | O_DIRECTORY | O_CLOEXEC)),
                      "cannot open %s", request->image->top);
    return find_volatiles(ret);
}

void validation_clear(struct validation *validation)
{
    fd_close(&validation->top);
    g_clear_pointer(&validation->git, git_work_free);
    g_clear_pointer(&validation->undone, g_ptr_array_unref);
    g_clear_pointer(&validation->written, g_hash_table_unref);
    g_clear_pointer(&validation->derived, derived_free);
    g_clear_pointer(&validation->volatiles, volatiles_free);
    g_clear_pointer(&validation->same, g_hash_table_unref);
    g_clear_pointer(&validation->yielded, g_ptr_array_unref);
    g_clear_pointer(&validation->not_in_use, g_ptr_array_unref);
}
