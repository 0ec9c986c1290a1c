/* What a file of settings says, reduced to the entries that are not known to be harmless. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum syntax {
    SYNTAX_PROGRAM, /* it is not read: any change counts */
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
 * joined by slashes; an array's members have the array's key. The regular expressions below may be
 * NULL, and must match from the start of an entry. They see "{" as the value of a collection.
 */
struct kind {
    const char *description; /* as a reason names it */
    const char *patterns;    /* with spaces between them, as trace_expand() takes each */
    enum syntax syntax;
    const char *harmless;
    const char *grouped; /* each object or member of an array here is one entry, as a whole */
    const char
        *restrictions;     /* these keep commands from running, so it is their loss that counts */
    const char *automatic; /* these run by themselves, so the scripts that they name count too */
    const char *trigger;   /* a file in whose text this matches nowhere has no entries */
};

/* The `harmless` expression of a script: it matches a comment or an empty line. */
#define COMMENT_LINE "line\n(#|$)"

/* Whether EXPRESSION, which is NULL or a constant, matches at the start of TEXT. */
bool entries_match(const char *expression, const char *text);

/*
 * Adds to ENTRIES, which owns them, those of TEXT. Returns false if that cannot be understood, or
 * has too many.
 */
bool entries_read(const struct kind *kind, const char *text, GPtrArray *entries);

/* The value of ENTRY, pointing into it. */
const char *entries_value(const char *entry);
