/* A policy file, parsed and checked. Errors are described, with file, line and column. */
#pragma once

#include "ux/policy.h"

struct statement {
    enum {
        STATEMENT_RULE,
        STATEMENT_DEFAULT,
        STATEMENT_USE,
        STATEMENT_KEEP,
        STATEMENT_VOLATILE,
    } kind;
    enum ux_verdict verdict;
    enum ux_action action;
    char *target;
    char **exceptions;     /* the paths after `except`, or NULL */
    char *citation;        /* "FILE:LINE: statement", which is the reason in a ruling */
    unsigned line, column; /* of the target */
};

/* The statements of one agent or role. */
struct section {
    char *name; /* in lower case; NULL for the statements before any heading, which apply to all */

    GPtrArray *statements;
    unsigned line; /* of the heading */
};

struct document {
    GPtrArray *sections; /* the nameless section is first */
    GHashTable *roles, *agents;
};

/* LABEL is what messages call the file. The names after `use` are not checked; see own_profile.h.
 */
int document_parse(const char *label, const char *text, size_t size, struct document **ret);
void document_free(struct document *document);
DEFINE_OWNED(document, document_free)

/* Reads and parses FILE. The caller frees *TEXT, even after a failure. */
int document_read(const char *file, char **text, struct document **ret);

/* Refuses a file with no statement: one that a failed command has emptied would lift every rule. */
int document_check_not_empty(const struct document *document, const char *file);

/* Refuses a rule whose absolute path does not exist, if WORKSPACE has that path below it. */
int target_check_document(const struct document *document, const char *workspace);

/* What is wrong with a target, and how to correct it. Both are NULL if the target is good. */
struct fault {
    const char *cause, *remedy;
};

/*
 * Checks the TARGET of a rule. Unless it was QUOTED, characters that suggest a mistake are refused.
 */
struct fault target_check(enum ux_verdict verdict, enum ux_action action, const char *target,
                          bool quoted);

/* Checks the PATH of a `keep` statement. */
struct fault target_check_keep(const char *path, bool quoted);

/* Checks the NAME of an agent or a role. */
struct fault target_check_name(const char *name);

/* Whether NAME is in CALLS, which is one of the lists in ux/calls.h. */
bool target_is_among(const char *calls, const char *name);
