/* The destinations that a job was given, and the decision on each that it tries. */
#pragma once

#include <glib.h>

#include "ux/address.h"
#include "ux/policy.h"

#define LOCALHOST "localhost"
#define NO_RULE_REASON "no rule has it"
#define DESTINATION_REMEDY                                                                         \
    "write example.org, *.example.org, 10.0.0.0/8 or [2001:db8::1], with :PORT or without"

struct net_rule {
    enum {
        RULE_NAME,
        RULE_WILDCARD, /* its name is what must follow the star: ".example.org", or "" for all */
        RULE_RANGE,
    } kind;
    char *name;
    struct range range;
    unsigned port; /* 0 for any */
    struct ux_ruling ruling;
    bool is_default; /* it counts only where no other rule does, and no earlier default */
};

/* An array of struct net_rule. */
GPtrArray *destinations_new(void);

/* Each returns what is wrong with TEXT, or NULL. */
const char *destinations_check(const char *text, enum ux_verdict verdict);
const char *destinations_add(GPtrArray *rules, const char *text, struct ux_ruling ruling);
/* The last that is added is for "*". */
void destinations_add_default(GPtrArray *rules, const char *text, struct ux_ruling ruling);

/* Rules that allow TEXTS, which ends with NULL, and may be NULL. Describes its errors. */
int rules_parse(char *const *texts, GPtrArray **ret);

/*
 * The strictest rule for NAME, or ADDRESS, or both if one resolved to the other. RULES has a
 * default. A PORT of 0 asks about the name as a whole, which a rule for one port refuses only if
 * none allows.
 */
struct ux_ruling destinations_ruling(GPtrArray *rules, const char *name,
                                     const struct address *address, unsigned port);

/* The same, for a destination that is written as a rule is. */
struct ux_ruling destinations_explain(GPtrArray *rules, const char *text);

/* The ruling on what the rules allow, and the relay's own guards refuse. */
struct ux_ruling destinations_refusal(GPtrArray *rules, const char *reason);

/* Those that allow or ask, borrowed. The functions below take only these. */
GPtrArray *destinations_permitting(GPtrArray *rules);

/* NAME is in lower case, with no final dot. A PORT of 0 asks whether any is allowed. */
bool destinations_allow_name(GPtrArray *rules, const char *name, unsigned port);

enum verdict {
    VERDICT_ALLOWED,
    VERDICT_NO_RULE,
    VERDICT_GUARDED,   /* a rule covers it, but only an exact one opens an address of its kind */
    VERDICT_FORBIDDEN, /* no rule can open it */
};

/* On a connection to ADDRESS, which is of KIND, and which NAME resolved to unless that is NULL. */
enum verdict rules_judge(GPtrArray *rules, const char *name, struct address address,
                         enum address_kind kind, unsigned port);
