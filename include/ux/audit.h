/* A workspace's audit log. docs/audit.md has its records. Errors are described. */
#pragma once

#include <stdint.h>

#include "ux/event.h"
#include "ux/json.h"
#include "ux/policy.h"

enum {
    UX_AUDIT_TEXT_MAX = 4096 /* bytes of a path or a command line that a record holds */
};

/* What one process records of one transaction. Any thread may use it. */
struct ux_audit_writer;

/* One for what is done outside a run. TRANSACTION and AGENT may be NULL or empty. */
struct ux_workspace;
struct ux_audit_writer *ux_audit_open_writer(struct ux_workspace *workspace,
                                             const char *transaction, const char *agent);
void ux_audit_close_writer(struct ux_audit_writer *audit); /* drops what is not yet written */
DEFINE_OWNED(ux_audit_writer, ux_audit_close_writer)

/* Writes a record that is never folded, durably. Takes FIELDS. COMMAND may be NULL. */
int ux_audit_record(struct ux_audit_writer *audit, enum ux_event_kind kind, const char *command,
                    json_t *fields);

/* Something that a job tried. Strings are copied, and but for the target may be NULL. */
struct ux_event {
    enum ux_event_kind kind;
    const char *target;
    const char *detail; /* an operation, a program's arguments, or an address */
    struct ux_ruling ruling;
    uint64_t sent, received;
    bool is_continuation; /* it only adds bytes to one that was noted before */
    bool is_quiet;        /* the user need not be told, though it was refused */
};

/* Does not wait for the log. One that is denied is a violation of the transaction's. */
void ux_audit_note(struct ux_audit_writer *audit, const struct ux_event *event);

/* COUNT events could not be observed, so the record of this run is not complete. */
void ux_audit_note_lost(struct ux_audit_writer *audit, uint64_t count);

/* Writes all so far and the outcome, durably. Takes FIELDS, which may be NULL. */
int ux_audit_conclude(struct ux_audit_writer *audit, const char *outcome, json_t *fields);

/* Records a person's answer, and who they are. DIGEST or QUESTION says to what. */
void ux_audit_note_answer(struct ux_audit_writer *audit, bool approved, const char *by,
                          const char *digest, const char *question);

/* The person behind this process: its user, and whoever ran sudo. For g_free(). */
char *ux_audit_person(void);

/*
 * Visits the records in STORE, oldest first, until VISIT fails. Passes over what is none. If a
 * compressed part is damaged it visits the rest, and then fails.
 */
int ux_audit_read(const char *store, int (*visit)(void *context, json_t *record), void *context);

/* The event that RECORD was made from. Its strings point into RECORD, and are never NULL. A record
 * that has no verdict is an event that was allowed. */
struct ux_event ux_audit_decode(const json_t *record);

bool ux_audit_is_refusal(const json_t *record);

/* What a record says, but for its time, transaction and kind. Not escaped. For g_free(). */
char *ux_audit_summary(const json_t *record);

struct ux_audit_check {
    uint64_t records;
    char hash[65];     /* of the last */
    GPtrArray *faults; /* of strings */
};
int ux_audit_verify(const char *store, struct ux_audit_check *ret);
