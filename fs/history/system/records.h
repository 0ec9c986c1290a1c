/*
 * Taking one change back out of a text of keyed records, in which other records have changed since.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* A whole text or one record: before the revision, after it, and now. NULL if it is absent. */
struct three_texts {
    const char *before, *after, *now;
};

struct record_format {
    const char *end; /* the terminator of each piece of the text */
    unsigned pieces; /* how many pieces make a record; 0 means one */

    /* Gives a record's key, for g_free(). If this is NULL, a record is its own key. */
    char *(*key)(const char *record);

    /*
     * Resolves a record that was changed both by the revision and since. *RET gets the merged
     * record, for g_free(), or NULL to remove it. If this returns false, or is NULL, the record is
     * a conflict.
     */
    bool (*settle)(const struct three_texts *record, char **ret);
};

/* The records of a text, without their terminators. A repeated key gets a number added. */
struct records {
    GPtrArray *keys;    /* in order */
    GHashTable *by_key; /* key -> record */
};

struct records records_parse(const struct record_format *format, const char *text);
void records_clear(struct records *records);

/*
 * Gives NOW without the change from BEFORE to AFTER. Records that the change added stay if their
 * keys are in the set RETAINED, which may be NULL. On a conflict it returns NULL, and *CONFLICT,
 * unless that is NULL, gets the key, for g_free().
 */
GString *records_merge(const struct record_format *format, const struct three_texts *texts,
                       GHashTable *retained, char **conflict);

/* A `settle` function by which the later change wins. */
bool records_prefer_later(const struct three_texts *record, char **ret);

/* A `key` function: the first line of RECORD, for g_free(). */
char *records_first_line(const char *record);

/* The value of a field in a paragraph such as dpkg's, or "". For g_free(). */
char *records_field(const char *paragraph, const char *name);
