/*
 * Creating and flushing an audit writer. ux/audit.h has the calls that add events to one. Errors
 * are described.
 */
#pragma once

#include "store/marks.h"
#include "store/record.h"
#include "ux/audit.h"

/*
 * A writer for the transaction that has RECORD, or for none if RECORD is NULL. From here on, the
 * process masks that transaction's secrets.
 */
struct ux_audit *audit_new_writer(const struct store *store, const struct record *record);

/* Sets the names that later records carry. Call it before other threads have the writer. */
void audit_set_names(struct ux_audit *audit, const char *transaction, const char *agent);

/* Writes a run's first record, whose id all later ones carry. Takes FIELDS. */
int audit_begin_run(struct ux_audit *audit, const char *command, json_t *fields);

/* Starts the thread that writes once a second, and tells the user of refusals by ux_notify(). */
void audit_start_thread(struct ux_audit *audit);

/* Queues a record that is never folded. Takes FIELDS. */
void audit_add(struct ux_audit *audit, enum ux_event_kind kind, json_t *fields);

/* Writes everything that is queued, with the counts of events that have been repeated. */
int audit_flush(struct ux_audit *audit, bool durable);

/*
 * The latest refusals, oldest first, as objects with an `action`, a `target`, a `reason` and
 * whether it is a `violation` or `quiet`. What only looked absent is left out, since the job is not
 * to learn that it exists. Only those that came after the first *SEEN are listed, and *SEEN then
 * counts all.
 */
json_t *audit_list_refusals(struct ux_audit *audit, uint64_t *seen);

/* Whether anything was denied. */
bool audit_is_violated(struct ux_audit *audit);

/*
 * Removes the violations and holds that IS_OVER is true of, from the stage. Events are then counted
 * afresh, so that a repeat is marked again.
 */
int audit_remove_marks(struct ux_audit *audit, marks_judge *is_over, void *context);
