/* A trail's life. ux/audit.h has what the runner does with one. Errors are described. */
#pragma once

#include "store/record.h"
#include "ux/audit.h"

/* For RECORD, which may be NULL, as it is now. From here on its secrets are masked. */
struct ux_audit_writer *audit_new_writer(const struct store *store, const struct record *record);
void audit_set_names(struct ux_audit_writer *audit, const char *transaction, const char *agent);

/* Writes the first record of a run, which all later ones name. Takes FIELDS. */
int audit_begin_run(struct ux_audit_writer *audit, const char *command, json_t *fields);

/* Starts the thread that writes once a second, and tells the user of refusals by ux_notify(). */
void audit_start_thread(struct ux_audit_writer *audit);

/* Queues a record that is never folded. Takes FIELDS. */
void audit_add(struct ux_audit_writer *audit, enum ux_event_kind kind, json_t *fields);

/* Writes all so far, with the counts of what was repeated. */
int audit_flush(struct ux_audit_writer *audit, bool durable);

/* Whether anything was denied. */
bool audit_is_violated(struct ux_audit_writer *audit);

/* A mounted view has gone on to another stage, where each event is news again. */
void audit_rotate(struct ux_audit_writer *audit, const struct store *store,
                  const struct record *record);
