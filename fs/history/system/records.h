/* Taking one change back out of a text of keyed records, in which others have changed since. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A whole text, or one record. NULL if it is absent. */
struct three_texts {
    const char *before, *after, *now;
};

struct record_format {
    const char *end;                  /* what ends a piece of the text */
    unsigned pieces;                  /* how many of those make a record; 0 means one */
    char *(*key)(const char *record); /* for g_free(). If NULL, a record is its own key */

    /*
     * Decides on a record that was changed both by the revision and since, and gives what is to
     * stand, or NULL, for g_free(). If this returns false, or is NULL, that record is a clash.
     */
    bool (*settle)(const struct three_texts *record, char **ret);
};

/* The records of a text, without their ends. Equal keys are made different by a count. */
struct records {
    GPtrArray *keys;    /* in order */
    GHashTable *by_key; /* key -> record */
};

struct records records_parse(const struct record_format *format, const char *text);
void records_clear(struct records *records);

/*
 * Gives NOW without the change from BEFORE to AFTER, but with the records that it added whose keys
 * are in the set PINNED, which may be NULL. On a clash it gives NULL, and *CLASH gets the key, for
 * g_free().
 */
GString *records_merge(const struct record_format *format, const struct three_texts *texts,
                       GHashTable *pinned, char **clash);

/* A `settle` by which the later change stands. */
bool records_keep_later(const struct three_texts *record, char **ret);

/* The value of a field in a paragraph such as dpkg's, or "". For g_free(). */
char *records_field(const char *paragraph, const char *name);
