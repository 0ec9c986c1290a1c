/* A commit's options and its result, to and from JSON. */
#include "control/commit.h"

#include "store/marks.h"
#include "ux/error.h"
#include "ux/text.h"

static const char *const conflict_kinds[] = {
    [UX_CONFLICT_CHANGED] = "changed",
    [UX_CONFLICT_IN_USE] = "in-use",
    [UX_CONFLICT_ONLY_THEIRS] = "only-theirs",
    [UX_CONFLICT_MISSING] = "missing",
    NULL,
};

static const char *const *items_of(const GPtrArray *array)
{
    return array ? UX_STRV(array) : NULL;
}

json_t *ux_json_conflicts(const struct ux_commit_result *result)
{
    json_t *array = json_array();

    EACH (const struct ux_conflict, conflict, result->conflicts)
        json_array_append_new(
            array, ux_json_object("path", conflict->path, "reason", conflict->reason, NULL));
    return array;
}

void ux_json_add_notes(json_t *object, const struct ux_commit_result *result)
{
    json_object_set_new(object, "stale_inputs",
                        ux_json_list(items_of(result->stale_inputs), "path"));
    json_object_set_new(object, "given_up", json_integer(result->given_up));
    json_object_set_new(object, "git", ux_json_strings(items_of(result->git)));
}

static json_t *encode_reasons(GPtrArray *reasons)
{
    json_t *array = json_array();

    EACH (const struct ux_reason, each, reasons)
        json_array_append_new(array, ux_json_object("action", each->action, "target", each->target,
                                                    "reason", each->reason, NULL));
    return array;
}

void ux_json_add_review(json_t *object, const struct ux_review *review)
{
    json_object_set_new(object, "violations", encode_reasons(review->violations));
    json_object_set_new(object, "holds", encode_reasons(review->holds));
    ux_json_set_bytes(object, "digest", *review->digest ? review->digest : NULL);
}

void ux_json_add_commit(json_t *object, const struct ux_commit_result *result)
{
    json_object_set_new(object, "revision", ux_json_id(result->revision));
    json_object_set_new(object, "conflicts", ux_json_conflicts(result));
    json_object_set_new(object, "pending", json_integer((json_int_t)result->pending));
    ux_json_add_notes(object, result);
    json_object_set_new(object, "dropped", ux_json_id(result->dropped));
    ux_json_add_review(object, &result->review);
}

void control_encode_result(json_t *object, const struct ux_commit_result *result)
{
    json_t *each;
    size_t i;

    ux_json_add_commit(object, result);
    json_array_foreach (json_object_get(object, "conflicts"), i, each) {
        const struct ux_conflict *conflict = result->conflicts->pdata[i];
        json_object_set_new(each, "kind", json_string(conflict_kinds[conflict->kind]));
    }
    json_object_update_new(
        object,
        json_pack("{s:I, s:I, s:b, s:b, s:b, s:o, s:o}", "changes", (json_int_t)result->changes,
                  "merged", (json_int_t)result->merged, "has_rest", result->has_rest,
                  "fits_a_branch", result->fits_a_branch, "unseen", result->review.is_unseen,
                  "yielded", ux_json_list(items_of(result->yielded), "path"), "git_lines",
                  ux_json_list(items_of(result->git), "line")));
}

static const char *bytes_of(json_t *object, const char *key)
{
    return ux_json_get_bytes(object, key) ?: "";
}

static void decode_reasons(json_t *array, GPtrArray **reasons)
{
    EACH_JSON (each, array)
        marks_add_reason(reasons, bytes_of(each, "action"), bytes_of(each, "target"),
                         bytes_of(each, "reason"));
}

void control_decode_result(json_t *object, struct ux_commit_result *result)
{
    result->revision = ux_json_number(object, "revision");
    result->changes = ux_json_number(object, "changes");
    result->merged = ux_json_number(object, "merged");
    result->pending = ux_json_number(object, "pending");
    result->given_up = ux_json_number(object, "given_up");
    result->dropped = ux_json_number(object, "dropped");
    result->has_rest = json_is_true(json_object_get(object, "has_rest"));
    result->fits_a_branch = json_is_true(json_object_get(object, "fits_a_branch"));
    result->review.is_unseen = json_is_true(json_object_get(object, "unseen"));
    g_strlcpy(result->review.digest, ux_json_text(object, "digest"), UX_DIGEST_SIZE);
    decode_reasons(json_object_get(object, "violations"), &result->review.violations);
    decode_reasons(json_object_get(object, "holds"), &result->review.holds);
    EACH_JSON (each, json_object_get(object, "yielded"))
        ux_commit_result_add_yielded(result, bytes_of(each, "path"));
    EACH_JSON (each, json_object_get(object, "git_lines"))
        ux_commit_result_add_git(result, bytes_of(each, "line"));
    EACH_JSON (each, json_object_get(object, "stale_inputs"))
        ux_commit_result_add_stale_input(result, bytes_of(each, "path"));
    EACH_JSON (each, json_object_get(object, "conflicts"))
        ux_commit_result_add_conflict(
            result, bytes_of(each, "path"), bytes_of(each, "reason"),
            MAX(ux_text_find(ux_json_text(each, "kind"), conflict_kinds), 0));
}

json_t *control_encode_commit(const struct ux_commit_options *options,
                              const struct ux_postcommit_plan *after_commit)
{
    const struct ux_settled *checked = options->checked;
    const char *const texts[][2] = {
        {"message", options->message},     {"by", options->approver},
        {"digest", options->digest},       {"branch", options->branch},
        {"verify", after_commit->verify},  {"variables", after_commit->variables},
        {"savepoint", options->savepoint},
    };
    json_t *actions = json_array();
    json_t *params = json_pack("{s:o, s:o, s:o, s:b, s:b, s:b, s:I, s:o}", "ours",
                               ux_json_list(options->ours, "path"), "theirs",
                               ux_json_list(options->theirs, "path"), "paths",
                               ux_json_list(options->paths, "path"), "swap", options->swap, "merge",
                               options->merge, "skips_queue", after_commit->skips_queue, "task",
                               (json_int_t)after_commit->task, "host_actions", actions);

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (texts[i][1] && *texts[i][1])
            ux_json_set_bytes(params, texts[i][0], texts[i][1]);
    if (checked)
        json_object_set_new(params, "checked",
                            json_pack("[s, I]", checked->digest, (json_int_t)checked->revision));
    EACH (const struct ux_host_action, action, after_commit->host_actions)
        json_array_append_new(actions, json_pack("[s, s, s, b]", action->verb, action->target,
                                                 action->ticket, action->is_scripted));
    return params;
}

static int refuse_malformed(const char *what)
{
    return ux_refuse(UX_USAGE, "the commit's parameters are malformed: %s", what);
}

/* A list that was misread as empty would commit everything, so a malformed one is refused. */
static int decode_paths(json_t *params, const char *key, const char *const **ret)
{
    json_t *array = json_object_get(params, key), *each;
    const char **paths = g_new0(const char *, json_array_size(array) + 1);
    size_t i;

    *ret = paths;
    json_array_foreach (array, i, each)
        if (!(paths[i] = ux_json_get_bytes(each, "path")))
            return refuse_malformed(key);
    return !array || json_is_array(array) ? 0 : refuse_malformed(key);
}

static int decode_host_actions(json_t *array, GPtrArray *actions)
{
    struct ux_host_action action;
    int is_scripted;

    EACH_JSON (each, array) {
        if (json_unpack(each, "[s, s, s, b]", &action.verb, &action.target, &action.ticket,
                        &is_scripted) < 0)
            return refuse_malformed("host_actions");
        action.is_scripted = is_scripted;
        ux_host_actions_add(actions, &action);
    }
    return 0;
}

int control_decode_commit(json_t *params, struct control_commit *commit)
{
    struct ux_commit_options *options = &commit->options;
    int swap = false, merge = false, skips_queue = false;
    json_int_t task = 0, revision = 0;
    const char *digest = NULL;
    json_error_t error;

    if (json_unpack_ex(params, &error, 0, "{s?b, s?b, s?b, s?I, s?[s, I]}", "swap", &swap, "merge",
                       &merge, "skips_queue", &skips_queue, "task", &task, "checked", &digest,
                       &revision) < 0)
        return refuse_malformed(error.text);
    *commit = (struct control_commit){
        {ux_json_get_bytes(params, "message"), .swap = swap, .merge = merge,
         .branch = ux_json_get_bytes(params, "branch"), .approver = ux_json_get_bytes(params, "by"),
         .digest = ux_json_get_bytes(params, "digest"),
         .savepoint = ux_json_get_bytes(params, "savepoint"),
         .checked = digest ? &commit->checked : NULL},
        {task, ux_host_actions_new(), ux_json_get_bytes(params, "verify"),
         ux_json_get_bytes(params, "variables"), skips_queue},
        {.revision = revision}};
    g_strlcpy(commit->checked.digest, digest ?: "", UX_DIGEST_SIZE);
    TRY(decode_paths(params, "ours", &options->ours));
    TRY(decode_paths(params, "theirs", &options->theirs));
    TRY(decode_paths(params, "paths", &options->paths));
    return decode_host_actions(json_object_get(params, "host_actions"),
                               commit->after_commit.host_actions);
}

void control_commit_clear(struct control_commit *commit)
{
    g_free((void *)commit->options.ours);
    g_free((void *)commit->options.theirs);
    g_free((void *)commit->options.paths);
    g_clear_pointer(&commit->after_commit.host_actions, g_ptr_array_unref);
}
