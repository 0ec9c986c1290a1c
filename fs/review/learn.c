/* Reads a transaction's records in the audit log, and collects the rights that its runs needed. */
#include <string.h>

#include "review/learned_rules.h"
#include "ux/audit.h"
#include "ux/error.h"
#include "ux/path.h"

struct learner {
    const char *name;
    struct learned *learned;
    char *trial; /* the id of the latest trial run, whose outcome does not end the transaction */
    bool is_over;
};

static bool has(const json_t *record, const char *key, const char *text)
{
    return strcmp(ux_json_text(record, key), text) == 0;
}

static void note_write(struct learned *learned, const char *path, const char *how,
                       struct ux_ruling ruling)
{
    const char *from = strstr(how, " from /");

    if (strcmp(how, "modify") != 0)
        learned_rules_note_lifecycle(learned, path,
                                     strcmp(how, "delete") == 0 ? PATH_REMOVED : PATH_CREATED);
    if (!from)
        return;
    from += strlen(" from ");
    learned_rules_note_lifecycle(learned, from, g_str_has_prefix(how, "link") ? 0 : PATH_REMOVED);
    if (ux_path_below(from, learned->workspace))
        learned_rules_add(learned, UX_WRITE, from, ruling);
}

/*
 * Outside the workspace, a rule is needed only to lift a protection on reading. A protection that
 * merely blocks did not stop the commit, so it is never lifted.
 */
static void note_path(struct learned *learned, enum ux_action action, const struct ux_event *event,
                      bool is_folded)
{
    const char *path = *event->target == '*' ? learned->workspace : event->target;
    const bool is_protected = ux_is_built_in(event->ruling);

    if (*path != '/' || (is_protected && event->ruling.verdict == UX_BLOCK))
        return;
    if (event->kind == UX_EVENT_WRITE && !is_folded)
        note_write(learned, path, event->detail,
                   is_protected ? (struct ux_ruling){0} : event->ruling);
    if (ux_path_below(path, learned->workspace) || (is_protected && action == UX_READ))
        learned_rules_add(learned, action, path, event->ruling);
}

/* The right that EVENT needed, or a negative number if it needs no rule. */
static int action_of(const struct ux_event *event)
{
    const struct ux_ruling ruling = event->ruling;

    switch (event->kind) {
    case UX_EVENT_LOOKUP: /* a resolver makes some lookups by itself */
        return g_str_has_suffix(event->target, ".arpa") || *event->target == '_' ? -1 : UX_CONNECT;
    case UX_EVENT_PACKET:
        return ruling.verdict == UX_DENY ? UX_CONNECT : -1;
    case UX_EVENT_HOLD:
        return ruling.cause == UX_CAUSE_OWNER ? UX_SETUID : UX_WRITE;
    case UX_EVENT_READ:
        return g_str_equal(event->detail, "list") ? UX_LIST : UX_READ;
    case UX_EVENT_SYSCALL:
        return ruling.verdict == UX_DENY && ux_is_built_in(ruling) ? UX_SYSCALL : -1;
    default:
        return ux_text_find(ux_event_names[event->kind] ?: "", ux_action_names);
    }
}

static void note_event(struct learned *learned, const struct ux_event *event, bool is_folded)
{
    const int action = action_of(event);

    if (action > UX_SETUID)
        learned_rules_add(learned, action, event->target, event->ruling);
    else if (action >= 0)
        note_path(learned, action, event, is_folded);
}

/* A transaction's name may have been used before. Only the latest transaction with it counts. */
static int visit(void *context, json_t *record)
{
    static const char *const endings[] = {"committed", "unchanged", "dropped", "aborted",
                                          "rejected",  "expired",   NULL};
    const struct ux_event event = ux_audit_decode(record);
    struct learner *learner = context;

    if (!has(record, "transaction", learner->name))
        return 0;
    if (event.kind == UX_EVENT_RUN && has(record, "detail", "trial")) {
        ux_replace(&learner->trial, g_strdup(ux_json_text(record, "run")));
    } else if (event.kind == UX_EVENT_RUN && (learner->is_over || !learner->learned->agent)) {
        learned_rules_begin(learner->learned, *ux_json_text(record, "agent")
                                                  ? ux_json_text(record, "agent")
                                                  : learner->name);
        learner->is_over = false;
    } else if (event.kind == UX_EVENT_OUTCOME && !has(record, "run", learner->trial ?: "-")) {
        learner->is_over = g_strv_contains(endings, ux_json_text(record, "outcome"));
    } else if (learner->learned->agent) {
        note_event(learner->learned, &event, json_is_true(json_object_get(record, "folded")));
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
