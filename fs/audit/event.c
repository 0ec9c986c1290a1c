/* The names of event kinds, and decoding a record of the log back into an event. */
#include "ux/audit.h"
#include "ux/text.h"

const char *const ux_event_names[] = {
    "lookup",   "connect",  "request", "packet", "publish",   "agent",  "run",     "exec",
    "syscall",  "read",     "write",   "hold",   "approval",  "change", "commit",  "outcome",
    "recovery", "undo",     "restore", "verify", "savepoint", "rewind", "recover", "gc",
    "install",  "restart",  "source",  "move",   "adopt",     "list",   "setuid",  "update",
    "fork",     "question", "allow",   "join",   "stop",      NULL};
G_STATIC_ASSERT(G_N_ELEMENTS(ux_event_names) == UX_EVENT_KINDS + 1);

enum ux_event_kind ux_event_find(const char *name)
{
    const int kind = ux_text_find(name, ux_event_names);
    return kind < 0 ? UX_EVENT_KINDS : kind;
}

/* A record has no field for the cause. The two constants are how its reason encodes that. */
static enum ux_cause decode_cause(const char *reason)
{
    if (g_str_equal(reason, UX_REASON_OWNER))
        return UX_CAUSE_OWNER;
    return g_str_has_prefix(reason, UX_REASON_BUILT_IN) ? UX_CAUSE_BUILT_IN : UX_CAUSE_RULE;
}

struct ux_event ux_audit_decode(const json_t *record)
{
    const int verdict = ux_text_find(ux_json_text(record, "verdict"), ux_verdict_names);
    const char *reason = verdict > UX_ALLOW ? ux_json_text(record, "reason") : "";

    return (struct ux_event){ux_event_find(ux_json_text(record, "kind")),
                             ux_json_text(record, "target"),
                             ux_json_text(record, "detail"),
                             {MAX(verdict, UX_ALLOW), reason, .cause = decode_cause(reason)}};
}

bool ux_audit_is_refusal(const json_t *record)
{
    return ux_refuses(ux_audit_decode(record).ruling.verdict);
}
