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
    char *citation;        /* FILE:LINE: what it says */
    unsigned line, column; /* of the target */
};

struct section {
    char *name; /* in lower case; NULL for what comes before any heading, and holds for all */

    GPtrArray *statements;
};

struct document {
    GPtrArray *sections; /* the nameless one first */
    GHashTable *roles, *agents;
};

/* LABEL is what messages call the file. */
int document_parse(const char *label, const char *text, size_t size, struct document **ret);
void document_free(struct document *document);
DEFINE_OWNED(document, document_free)

/* targets.c: refuses a rule with an absolute path that was surely meant to be in WORKSPACE. */
int target_check_document(const struct document *document, const char *workspace);

/* What is wrong with a target, and how to mend it. Both are NULL if nothing is. */
struct fault {
    const char *cause, *remedy;
};

/* targets.c */
struct fault target_check(enum ux_verdict verdict, enum ux_action action, const char *target,
                          bool quoted);
struct fault target_check_keep(const char *path, bool quoted);
struct fault target_check_name(const char *name);

/* Whether NAME is in CALLS, which is one of the lists in ux/calls.h. */
bool target_is_among(const char *calls, const char *name);
