/* Reduces a settings file to the entries that are not known to be harmless. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum syntax {
    SYNTAX_PROGRAM, /* not parsed, since any change to a program holds the commit */
    SYNTAX_LINES,   /* each line is an entry, with the key "line" */
    SYNTAX_GIT,
    SYNTAX_JSON,
    SYNTAX_TOML,
    SYNTAX_YAML,
    SYNTAX_XML,
    SYNTAX_MARKDOWN, /* YAML front matter, and commands in the text, which have the key "!" */
};

/*
 * A kind of file that some program on the host acts on.
 *
 * An entry is a key, a newline and a value. The key of a nested value is the names that lead to it,
 * joined by slashes; an array's members have the array's key. The fields from `harmless` on are
 * regular expressions, and may be NULL. All but `trigger` must match from the start of an entry.
 * They see "{" as the value of an object or an array.
 */
struct kind {
    const char *description; /* how the reason for a hold begins */
    const char *patterns;    /* patterns for trace_expand(), separated by spaces */
    enum syntax syntax;
    const char *harmless;
    const char *grouped;      /* objects and array members that are each compared as one entry */
    const char *restrictions; /* entries that forbid commands, so removing one is what holds */
    const char *automatic;    /* commands that run unasked, so their scripts are guarded too */
    const char *modules;      /* entries that name JavaScript to load, which is guarded too */
    const char *trigger;      /* a file has no entries unless this matches somewhere in it */
};

/* The `harmless` expression of a script: it matches a comment or an empty line. */
#define COMMENT_LINE "line\n(#|$)"

/*
 * Whether EXPRESSION matches at the start of TEXT. A NULL expression matches nothing. Any other
 * must be a constant, since its compiled form is cached by its address.
 */
bool entries_match(const char *expression, const char *text);

/*
 * Adds the entries of TEXT to ENTRIES, which owns them. Returns false if TEXT cannot be parsed, or
 * has too many values.
 */
bool entries_read(const struct kind *kind, const char *text, GPtrArray *entries);

/* The value of ENTRY, pointing into it. */
const char *entries_value(const char *entry);
