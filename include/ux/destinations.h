/* Rules on network destinations, and the decision on each destination that a job tries. */
#pragma once

#include <glib.h>

#include "ux/address.h"
#include "ux/policy.h"

#define LOCALHOST "localhost"
#define NO_RULE_REASON "no rule has it"
#define DESTINATION_REMEDY                                                                         \
    "write example.org, *.example.org, 10.0.0.0/8 or [2001:db8::1], with :PORT or without"

/* A `connect` rule, or an --allow-net option. */
struct net_rule {
    enum {
        RULE_NAME,
        RULE_WILDCARD, /* `name` is what follows the star: ".example.org", or "" for any host */
        RULE_RANGE,
    } kind;
    char *name;
    struct range range;
    unsigned port; /* 0 for any */
    struct ux_ruling ruling;
    bool is_default; /* it applies only where no other rule and no earlier default matches */
};

/* An empty array of struct net_rule, which frees its rules. */
GPtrArray *destinations_new(void);

/* Returns what is wrong with TEXT as the target of a rule with VERDICT, or NULL. */
const char *destinations_check(const char *text, enum ux_verdict verdict);

/* Adds a rule, even a malformed one. Returns what is wrong with TEXT, or NULL. */
const char *destinations_add(GPtrArray *rules, const char *text, struct ux_ruling ruling);
/* RULE's target as it could be written, for g_free(). */
char *destinations_format(const struct net_rule *rule);

/* A copy of RULE, for such an array. It borrows the strings of the ruling. */
struct net_rule *destinations_copy(const struct net_rule *rule);

/* Adds a default. The last default, which is also the last rule, must be for "*". */
void destinations_add_default(GPtrArray *rules, const char *text, struct ux_ruling ruling);

/* Makes rules that allow TEXTS, which ends with NULL and may be NULL. Errors are described. */
int destinations_parse(char *const *texts, GPtrArray **ret);

/*
 * The strictest ruling on NAME or ADDRESS, or on both if NAME resolved to ADDRESS. RULES must have
 * a default. A PORT of 0 asks about the name as a whole, and then a rule that refuses one port
 * counts only if nothing allows the name.
 */
struct ux_ruling destinations_ruling(GPtrArray *rules, const char *name,
                                     const struct address *address, unsigned port);

/* The ruling on a destination that is written like the target of a rule. */
struct ux_ruling destinations_explain(GPtrArray *rules, const char *text);

/*
 * The ruling for a refusal that the relay itself makes, for REASON. It blocks if the default
 * blocks, and otherwise denies.
 */
struct ux_ruling destinations_refusal(GPtrArray *rules, const char *reason);

/* A new array that borrows the rules that allow or ask. The functions below take such an array. */
GPtrArray *destinations_permitting(GPtrArray *rules);

/* Whether a rule covers NAME, which is in lower case with no final dot. A PORT of 0 means any. */
bool destinations_allow_name(GPtrArray *rules, const char *name, unsigned port);

/* Whether the relay may connect to an address. */
enum admission {
    ADMISSION_ALLOWED,
    ADMISSION_NO_RULE,
    ADMISSION_GUARDED,   /* a wide rule covers it, but such an address needs an exact rule */
    ADMISSION_FORBIDDEN, /* no rule can allow it */
};

/* Judges a connection to ADDRESS, which is of KIND. NAME, unless NULL, resolved to ADDRESS. */
enum admission destinations_admit(GPtrArray *rules, const char *name, struct address address,
                                  enum address_kind kind, unsigned port);
