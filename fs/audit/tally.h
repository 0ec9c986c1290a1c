/*
 * Folding events into counts. The same event is one entry. Past a limit for its kind, events are
 * counted by directory, and past another, all together. Refusals have limits of their own, so that
 * nothing can crowd them out.
 */
#pragma once

#include "ux/audit.h"

struct tally_entry {
    int64_t time;
    enum ux_event_kind kind;
    char *target, *detail, *reason;
    enum ux_verdict verdict;
    bool is_folded, is_due, was_written, is_quiet;
    uint64_t count, sent, received; /* since it was last written */
};

struct tally;

struct tally *tally_new(void);
void tally_free(struct tally *tally);

/* Counts EVENT, and returns its entry, which lives as long as the tally. */
struct tally_entry *tally_count(struct tally *tally, const struct ux_event *event);

GPtrArray *tally_entries(const struct tally *tally); /* oldest first; lent */

/* An entry as the fields of a record. Its counts start again from nothing. */
json_t *tally_take(struct tally_entry *entry);
