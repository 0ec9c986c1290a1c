/* The destinations that a job was given, and the decision on each that it tries. */
#pragma once

#include <glib.h>

#include "net/address.h"

#define LOCALHOST "localhost"

struct rule {
    enum {
        RULE_NAME,
        RULE_WILDCARD, /* its name is what must follow the star: ".example.org", or "" for all */
        RULE_RANGE,
    } kind;
    char *name;
    struct range range;
    unsigned port; /* 0 for any */
};

/* TEXTS ends with NULL, and may be NULL. Gives an array of struct rule. Describes its errors. */
int rules_parse(char *const *texts, GPtrArray **ret);

/* NAME is in lower case, with no final dot. A PORT of 0 asks whether any is allowed. */
bool rules_allow_name(GPtrArray *rules, const char *name, unsigned port);

enum verdict {
    VERDICT_ALLOWED,
    VERDICT_NO_RULE,
    VERDICT_GUARDED,   /* a rule covers it, but only an exact one opens an address of its kind */
    VERDICT_FORBIDDEN, /* no rule can open it */
};

/* On a connection to ADDRESS, which is of KIND, and which NAME resolved to unless that is NULL. */
enum verdict rules_judge(GPtrArray *rules, const char *name, struct address address,
                         enum address_kind kind, unsigned port);
