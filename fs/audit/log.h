/* The log's files and their hash chain. docs/store-format.md describes the format. */
#pragma once

#include "ux/audit.h"
#include "ux/error.h"
#include "ux/review.h"

#define LOG_FILE "audit.log"
#define HEAD_FILE "audit.head"

enum {
    LONGEST_LINE = 128 * 1024
};

/* A record's place in the chain. The link before the first record is all zeros. */
struct link {
    uint64_t number;
    char hash[UX_DIGEST_SIZE];
};

/* chain.c: reads the link of LINE, which has no newline. False if LINE is not a record. */
bool chain_parse(const char *line, size_t length, struct link *ret);

/* Whether the hash in LINE, which chain_parse() accepted, follows from PREVIOUS. */
bool chain_follows(const char *line, size_t length, const struct link *previous);

/* Appends RECORD to LINES as the record after LINK, and advances LINK. */
void chain_extend(GString *lines, const json_t *record, struct link *link);

/* Removes the hash from the last record in LINES. The record still ends with a newline. */
void chain_shorten(GString *lines);

/*
 * Undoes chain_shorten(): sets RET to LINE with the hash that follows from LINK, and advances LINK.
 * False if LINE is not a shortened record.
 */
bool chain_restore(const char *line, size_t length, struct link *link, GString *ret);

/* Reads the head file, which has the last link known to be durable. An empty file gives zeros. */
struct link chain_read_head(int fd);

/* log.c: appends all of the array RECORDS or none, and gives each record its `seq` and `hash`. */
int log_append(const char *store, json_t *records, bool durable);

/* Whether FD, which may be -ENOENT, is still STORE's log, and has not been rotated. */
bool log_is_current(int store, int fd);

/* journal.c: whether journald is running. This also loads libsystemd. */
bool journal_is_available(void);

/* Call this only after journal_is_available() has returned true. */
void journal_send(const char *workspace, json_t *record);
