/*
 * The log's older parts, in a directory of the store. A segment begins as the log, renamed, and is
 * then replaced by a compressed copy. Errors are left for the caller to describe. A damaged
 * compressed segment gives UX_DAMAGED.
 */
#pragma once

#include "audit/log.h"

#define SEGMENTS_DIRECTORY "audit"

/* The numbers (uint64_t) of the segments in STORE, in ascending order. */
int segments_list(int store, GArray **ret);

/* Makes the log the newest segment, durably. The caller has locked and synced the log. */
int segments_add(int store);

/* Compresses each segment that is still plain, unless another process is doing so. */
int segments_compress(int store);

/* A line of the log, as it was first written. */
struct log_line {
    const char *text; /* without the newline, and followed by a NUL */
    size_t length;
    bool is_derived; /* its hash was recomputed, not stored, and so proves nothing by itself */
};
typedef int log_visit(void *context, const struct log_line *line);

/* Visits a segment's lines. First sets *NAME to the segment's path in the store, for g_free(). */
int segments_read(int store, uint64_t number, char **name, log_visit *visit, void *context);

/* encoding.c. The descriptors stay the caller's. */
int encoding_read_plain(int fd, log_visit *visit, void *context);
int encoding_read_compressed(int fd, log_visit *visit, void *context);
int encoding_compress(int from, int to);
