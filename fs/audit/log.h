/* The log's files, and its chain. Private to fs/audit. docs/store-format.md has the format. */
#pragma once

#include "ux/audit.h"
#include "ux/error.h"
#include "ux/review.h"

#define LOG_FILE "audit.log"
#define HEAD_FILE "audit.head"

enum {
    LONGEST_LINE = 128 * 1024
};

/* A record's place in the chain. The one before the first is zeroed. */
struct link {
    uint64_t number;
    char hash[UX_DIGEST_SIZE];
};

/* chain.c. A line is given without its newline. */
bool chain_parse(const char *line, size_t length, struct link *ret);
bool chain_follows(const char *line, size_t length, const struct link *previous);
void chain_extend(GString *lines, const json_t *record, struct link *link);

/* Takes the hash out of the record that LINES ends with, and keeps its newline. */
void chain_shorten(GString *lines);

/* Sets RET to such a line with the hash that follows from LINK, and moves LINK on. Or is false. */
bool chain_restore(const char *line, size_t length, struct link *link, GString *ret);

/* The last record that is known to be durable. An empty file has the zeroed link. */
struct link chain_read_head(int fd);

/* log.c. Appends all of the array RECORDS, or none, and gives each its `seq` and `hash`. */
int log_append(const char *store, json_t *records, bool durable);

/* Whether FD, which may be -ENOENT, is still what STORE has as its log, and no segment. */
bool log_is_current(int store, int fd);

/* journal.c. The first must have returned true. */
bool journal_is_available(void);
void journal_send(const char *workspace, json_t *record);
