/* A workspace's audit log. docs/audit.md describes its records. Errors are described. */
#pragma once

#include <stdint.h>

#include "ux/event.h"
#include "ux/json.h"
#include "ux/policy.h"

enum {
    UX_AUDIT_TEXT_MAX = 4096 /* the most bytes of a path or a command line in a record */
};

/* Collects and writes one process's records about one transaction. Any thread may use it. */
struct ux_audit;

/* Opens a writer for what is done outside a run. TRANSACTION and AGENT may be NULL or empty. */
struct ux_workspace;
struct ux_audit *ux_audit_open_writer(struct ux_workspace *workspace, const char *transaction,
                                      const char *agent);
void ux_audit_close_writer(struct ux_audit *audit); /* drops what is not yet written */
DEFINE_OWNED(ux_audit, ux_audit_close_writer)

/*
 * Writes one record durably, after all that is queued. Such a record is never folded into a count.
 * Takes FIELDS. COMMAND may be NULL.
 */
int ux_audit_record(struct ux_audit *audit, enum ux_event_kind kind, const char *command,
                    json_t *fields);

/* Something that a job tried. The writer copies the strings. All but the target may be NULL. */
struct ux_event {
    enum ux_event_kind kind;
    const char *target;
    const char *detail; /* an operation, a program's arguments, or an address */
    struct ux_ruling ruling;
    uint64_t sent, received;
    bool is_continuation; /* it only adds byte counts to an event that was noted before */
    bool is_quiet;        /* the user gets no notice, even if it was refused */
};

/*
 * Counts EVENT, to be written later. A denied event is a violation, and is marked on the
 * transaction's stage before this returns.
 */
void ux_audit_note(struct ux_audit *audit, const struct ux_event *event);

/* COUNT events could not be observed, so the record of this run is not complete. */
void ux_audit_note_lost(struct ux_audit *audit, uint64_t count);

/*
 * Writes everything that is queued, and then the outcome, durably. Takes FIELDS, which may be NULL.
 */
int ux_audit_conclude(struct ux_audit *audit, const char *outcome, json_t *fields);

/*
 * Queues the record of a person's answer. BY names the person. DIGEST identifies the changes that
 * were answered for, or else QUESTION has the question.
 */
void ux_audit_note_answer(struct ux_audit *audit, bool approved, const char *by, const char *digest,
                          const char *question);

/* The person behind this process: its user, and whoever ran sudo. For g_free(). */
char *ux_audit_person(void);

/*
 * Visits the records in STORE, oldest first, until VISIT fails. Lines that are not records are
 * skipped. If a compressed segment is damaged, this visits all the others and then fails.
 */
int ux_audit_read(const char *store, int (*visit)(void *context, json_t *record), void *context);

/* A reader of the records that are added to a store's log. */
struct ux_audit_tail;

/* Starts after the last record of STORE or, FROM_START, at the first that is not yet in a segment.
 */
struct ux_audit_tail *ux_audit_tail_new(const char *store, bool from_start);
void ux_audit_tail_free(struct ux_audit_tail *tail);

/* Visits the records that have been added since the last call. It does not wait for any. */
void ux_audit_tail_read(struct ux_audit_tail *tail, void (*visit)(void *context, json_t *record),
                        void *context);

/*
 * The event that RECORD was made from. Its strings point into RECORD, and are never NULL. A record
 * without a verdict counts as allowed. The log does not tell a default from a rule, so both have
 * UX_CAUSE_RULE, and so does everything that was allowed.
 */
struct ux_event ux_audit_decode(const json_t *record);

bool ux_audit_is_refusal(const json_t *record);

/* A record in words, without its time, transaction and kind. Not escaped. For g_free(). */
char *ux_audit_summary(const json_t *record);

struct ux_audit_check {
    uint64_t records;
    char hash[65];     /* of the last record */
    GPtrArray *faults; /* a sentence for each; the caller owns the array */
};

/* Checks the hash chain of the log in STORE. A broken chain is no error, but a fault in *RET. */
int ux_audit_verify(const char *store, struct ux_audit_check *ret);
