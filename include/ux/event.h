/* The kinds of events that the audit log records. docs/audit.md says what each means. */
#pragma once

enum ux_event_kind {
    UX_EVENT_LOOKUP,
    UX_EVENT_CONNECT,
    UX_EVENT_REQUEST,
    UX_EVENT_PACKET,
    UX_EVENT_PUBLISH,
    UX_EVENT_AGENT, /* the last kind that concerns the network */
    UX_EVENT_RUN,
    UX_EVENT_EXEC,
    UX_EVENT_SYSCALL,
    UX_EVENT_READ,
    UX_EVENT_WRITE,
    UX_EVENT_HOLD,
    UX_EVENT_APPROVAL,
    UX_EVENT_CHANGE,
    UX_EVENT_COMMIT,
    UX_EVENT_OUTCOME,
    UX_EVENT_RECOVERY,
    UX_EVENT_UNDO,
    UX_EVENT_RESTORE,
    UX_EVENT_VERIFY,
    UX_EVENT_SAVEPOINT,
    UX_EVENT_REWIND,
    UX_EVENT_RECOVER,
    UX_EVENT_GC,
    UX_EVENT_INSTALL,
    UX_EVENT_RESTART,
    UX_EVENT_SOURCE,
    UX_EVENT_MOVE,
    UX_EVENT_ADOPT,
    UX_EVENT_LIST,
    UX_EVENT_SETUID,
    UX_EVENT_UPDATE,
    UX_EVENT_FORK,
    UX_EVENT_QUESTION,
    UX_EVENT_ALLOW,
    UX_EVENT_JOIN,
    UX_EVENT_STOP,
    UX_EVENT_KINDS
};

/* The word for each kind, which stays the same in every release. The list ends with NULL. */
extern const char *const ux_event_names[];

/* The kind that has the word NAME, or UX_EVENT_KINDS if there is none. */
enum ux_event_kind ux_event_find(const char *name);
