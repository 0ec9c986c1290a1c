/* From what the audit log has of a transaction to the rights that it needed. */
#include <string.h>

#include "review/lesson.h"
#include "ux/audit.h"
#include "ux/error.h"
#include "ux/path.h"

struct learner {
    const char *name;
    struct lesson *lesson;
    char *trial; /* the run of the latest check */
    bool is_over;
};

static bool has(const json_t *record, const char *key, const char *text)
{
    return strcmp(ux_json_text(record, key), text) == 0;
}

static const char *refusal_of(const json_t *record)
{
    return has(record, "verdict", "allow") || !*ux_json_text(record, "verdict")
               ? NULL
               : ux_json_text(record, "reason");
}

static void note_write(struct lesson *lesson, const char *path, const char *how,
                       const char *refusal)
{
    const char *from = strstr(how, " from /");

    if (strcmp(how, "modify") != 0)
        lesson_note_whole(lesson, path, strcmp(how, "delete") == 0 ? FATE_GONE : FATE_MADE);
    if (!from)
        return;
    from += strlen(" from ");
    lesson_note_whole(lesson, from, g_str_has_prefix(how, "link") ? 0 : FATE_GONE);
    if (ux_path_below(from, lesson->workspace))
        lesson_add(lesson, UX_WRITE, from, refusal);
}

/* Outside the workspace only a protection needs a rule, and one that merely blocks does no harm. */
static void note_path(struct lesson *lesson, enum ux_action action, const json_t *record)
{
    const char *path = ux_json_text(record, "target"), *refusal = refusal_of(record);
    const bool is_protected = lesson_is_protection(refusal);

    if (*path == '*')
        path = lesson->workspace;
    if (*path != '/' || (is_protected && has(record, "verdict", "block")))
        return;
    if (action == UX_WRITE && !json_is_true(json_object_get(record, "folded")) &&
        has(record, "kind", "write"))
        note_write(lesson, path, ux_json_text(record, "detail"), is_protected ? NULL : refusal);
    if (ux_path_below(path, lesson->workspace) || (is_protected && action == UX_READ))
        lesson_add(lesson, action, path, refusal);
}

/* A lookup that a resolver makes by itself, and a packet that is only blocked, need no rule. */
static bool is_destination(const json_t *record)
{
    const char *target = ux_json_text(record, "target");

    if (has(record, "kind", "lookup"))
        return !g_str_has_suffix(target, ".arpa") && *target != '_';
    return has(record, "kind", "packet") && has(record, "verdict", "deny");
}

static void note_event(struct lesson *lesson, const json_t *record)
{
    const int action = is_destination(record)
                           ? UX_CONNECT
                           : ux_text_find(ux_json_text(record, "kind"), ux_action_names);
    const char *refusal = refusal_of(record);

    if (has(record, "kind", "hold"))
        note_path(lesson, strstr(refusal ?: "", "owner's rights") ? UX_SETUID : UX_WRITE, record);
    else if (action >= 0 && action <= UX_SETUID)
        note_path(lesson, action == UX_READ && has(record, "detail", "list") ? UX_LIST : action,
                  record);
    else if (action == UX_SYSCALL ? has(record, "verdict", "deny") && lesson_is_protection(refusal)
                                  : action >= 0)
        lesson_add(lesson, action, ux_json_text(record, "target"), refusal);
}

/* A name may have been used before. Only the latest transaction with it counts. */
static int visit(void *context, json_t *record)
{
    static const char *const endings[] = {"committed", "unchanged", "dropped", "aborted",
                                          "rejected",  "expired",   NULL};
    struct learner *learner = context;

    if (!has(record, "transaction", learner->name))
        return 0;
    if (has(record, "kind", "run") && has(record, "detail", "trial")) {
        g_free(learner->trial);
        learner->trial = g_strdup(ux_json_text(record, "run"));
    } else if (has(record, "kind", "run") && (learner->is_over || !learner->lesson->agent)) {
        lesson_begin(learner->lesson, *ux_json_text(record, "agent") ? ux_json_text(record, "agent")
                                                                     : learner->name);
        learner->is_over = false;
    } else if (has(record, "kind", "outcome") && !has(record, "run", learner->trial ?: "-")) {
        learner->is_over = g_strv_contains(endings, ux_json_text(record, "outcome"));
    } else if (learner->lesson->agent) {
        note_event(learner->lesson, record);
    }
    return 0;
}

int ux_policy_learn(const char *store, const char *workspace, const char *name,
                    struct ux_learnt *ret)
{
    AUTO(lesson_clear) struct lesson lesson = {workspace};
    struct learner learner = {name, &lesson};
    const int r = ux_audit_read(store, visit, &learner);

    g_free(learner.trial);
    TRY(r);
    if (!lesson.agent)
        return ux_remedy(
            ux_refuse(-ENOENT, "the audit log has no run of a transaction named %.80s", name),
            "`uxfs audit --kind run` lists those that it has");
    *ret = lesson_write(&lesson);
    return 0;
}
