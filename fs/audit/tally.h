/*
 * Folds events into counts. Equal events share one entry. Past a limit for their kind, events are
 * counted by directory, and past a second limit, all together. Each verdict has its own limits, so
 * that allowed events cannot crowd out refusals. The caller does the locking.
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

/* Returns ENTRY as the fields of a record, and resets its counts. */
json_t *tally_take(struct tally_entry *entry);
