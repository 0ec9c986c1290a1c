/* From what the audit log has of a transaction to the rights that it needed. */
#include <string.h>

#include "review/learned_rules.h"
#include "ux/audit.h"
#include "ux/error.h"
#include "ux/path.h"

struct learner {
    const char *name;
    struct learned *learned;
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

static void note_write(struct learned *learned, const char *path, const char *how,
                       const char *refusal)
{
    const char *from = strstr(how, " from /");

    if (strcmp(how, "modify") != 0)
        learned_rules_note_whole(learned, path, strcmp(how, "delete") == 0 ? FATE_GONE : FATE_MADE);
    if (!from)
        return;
    from += strlen(" from ");
    learned_rules_note_whole(learned, from, g_str_has_prefix(how, "link") ? 0 : FATE_GONE);
    if (ux_path_below(from, learned->workspace))
        learned_rules_add(learned, UX_WRITE, from, refusal);
}

/* Outside the workspace only a protection needs a rule, and one that merely blocks does no harm. */
static void note_path(struct learned *learned, enum ux_action action, const json_t *record)
{
    const char *path = ux_json_text(record, "target"), *refusal = refusal_of(record);
    const bool is_protected = learned_rules_is_protection(refusal);

    if (*path == '*')
        path = learned->workspace;
    if (*path != '/' || (is_protected && has(record, "verdict", "block")))
        return;
    if (action == UX_WRITE && !json_is_true(json_object_get(record, "folded")) &&
        has(record, "kind", "write"))
        note_write(learned, path, ux_json_text(record, "detail"), is_protected ? NULL : refusal);
    if (ux_path_below(path, learned->workspace) || (is_protected && action == UX_READ))
        learned_rules_add(learned, action, path, refusal);
}

/* A lookup that a resolver makes by itself, and a packet that is only blocked, need no rule. */
static bool is_destination(const json_t *record)
{
    const char *target = ux_json_text(record, "target");

    if (has(record, "kind", "lookup"))
        return !g_str_has_suffix(target, ".arpa") && *target != '_';
    return has(record, "kind", "packet") && has(record, "verdict", "deny");
}

static void note_event(struct learned *learned, const json_t *record)
{
    const int action = is_destination(record)
                           ? UX_CONNECT
                           : ux_text_find(ux_json_text(record, "kind"), ux_action_names);
    const char *refusal = refusal_of(record);

    if (has(record, "kind", "hold"))
        note_path(learned, strstr(refusal ?: "", "owner's rights") ? UX_SETUID : UX_WRITE, record);
    else if (action >= 0 && action <= UX_SETUID)
        note_path(learned, action == UX_READ && has(record, "detail", "list") ? UX_LIST : action,
                  record);
    else if (action == UX_SYSCALL
                 ? has(record, "verdict", "deny") && learned_rules_is_protection(refusal)
                 : action >= 0)
        learned_rules_add(learned, action, ux_json_text(record, "target"), refusal);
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
    } else if (has(record, "kind", "run") && (learner->is_over || !learner->learned->agent)) {
        learned_rules_begin(learner->learned, *ux_json_text(record, "agent")
                                                  ? ux_json_text(record, "agent")
                                                  : learner->name);
        learner->is_over = false;
    } else if (has(record, "kind", "outcome") && !has(record, "run", learner->trial ?: "-")) {
        learner->is_over = g_strv_contains(endings, ux_json_text(record, "outcome"));
    } else if (learner->learned->agent) {
        note_event(learner->learned, record);
    }
    return 0;
}

int ux_policy_learn(const char *store, const char *workspace, const char *name,
                    struct ux_learnt *ret)
{
    AUTO(learned_rules_clear) struct learned learned = {workspace};
    struct learner learner = {name, &learned};
    const int r = ux_audit_read(store, visit, &learner);

    g_free(learner.trial);
    TRY(r);
    if (!learned.agent)
        return ux_remedy(
            ux_refuse(-ENOENT, "the audit log has no run of a transaction named %.80s", name),
            "`uxfs audit --kind run` lists those that it has");
    *ret = learned_rules_write(&learned);
    return 0;
}
