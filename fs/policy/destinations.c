/* Parsing and matching the rules of ux/destinations.h. */
#include "ux/destinations.h"

#include <string.h>

#include "ux/error.h"

enum {
    LONGEST_RULE = 300,
    LONGEST_NAME = 253,
    LONGEST_LABEL = 63
};

static void rule_free(struct net_rule *rule)
{
    g_free(rule->name);
    g_free(rule);
}

/* Cuts TEXT down to its host, in place. Returns the port that followed the host, or NULL. */
static const char *split_port(char *text)
{
    char *colon = strrchr(text, ':'), *bracket = strchr(text, ']');

    if (*text == '[' && bracket && (!bracket[1] || bracket + 1 == colon)) {
        *bracket = '\0';
        memmove(text, text + 1, bracket - text);
        return bracket + 1 == colon ? colon + 1 : NULL;
    }
    /* A bare IPv6 address has no port, but one with a prefix may. */
    if (!colon || (colon != strchr(text, ':') && !memchr(text, '/', colon - text)))
        return NULL;
    *colon = '\0';
    return colon + 1;
}

static const char *name_fault(const char *name)
{
    g_auto(GStrv) labels = g_strsplit(name, ".", -1);
    const char *last = NULL;

    if (strchr(name, '*'))
        return "a star can only be the whole first part, as in *.example.org";
    if (strchr(name, ','))
        return "each destination needs a rule of its own";
    if (strpbrk(name, "/:"))
        return "it is neither a name nor an address, and a path cannot be part of either";
    for (char **label = labels; *label; last = *label++) {
        size_t length = strlen(*label);

        if (length == 0 || length > LONGEST_LABEL || strlen(name) > LONGEST_NAME)
            return "a part of its name is empty, or too long";
        if (strspn(*label, G_CSET_a_2_z G_CSET_DIGITS "-_") != length)
            return "it has a character that names cannot have";
    }
    if (!last)
        return "it has no name";
    return !last[strspn(last, G_CSET_DIGITS)] || g_str_has_prefix(last, "0x")
               ? "an IPv4 address is four numbers up to 255"
               : NULL;
}

static const char *parse_name(char *host, struct net_rule *rule)
{
    bool wild = g_str_has_prefix(host, "*.");

    if (g_str_has_suffix(host, "."))
        host[strlen(host) - 1] = '\0';
    if (strcmp(host, "*") == 0 && !wild) {
        rule->kind = RULE_WILDCARD;
        rule->name = g_strdup("");
        return NULL;
    }
    g_autofree char *ascii = g_hostname_to_ascii(host + (wild ? 2 : 0));

    rule->kind = wild ? RULE_WILDCARD : RULE_NAME;
    rule->name = g_strconcat(wild ? "." : "", ascii ?: "", NULL);
    return ascii ? name_fault(ascii) : "its name is too long, or is not text";
}

static bool is_never_own(struct address address)
{
    return false;
}

/* Returns what is wrong with TEXT, or NULL. */
static const char *parse(const char *text, struct net_rule *rule)
{
    if (strlen(text) > LONGEST_RULE)
        return "it is too long";
    if (strstr(text, "://"))
        return "it is a URL, and only its host is wanted";
    g_autofree char *host = g_strstrip(g_strdup(text));
    const char *port = split_port(host);
    guint64 number = 0;

    if (port && !g_ascii_string_to_unsigned(port, 10, 1, UINT16_MAX, &number, NULL))
        return "its port is not a number from 1 to 65535";
    rule->port = number;
    if (!address_range_parse(host, &rule->range))
        return parse_name(host, rule);
    rule->kind = RULE_RANGE;
    return !ux_refuses(rule->ruling.verdict) && rule->range.bits == ADDRESS_BITS &&
                   address_kind(rule->range.address, is_never_own) >= ADDRESS_LINK_LOCAL
               ? "link-local and metadata addresses are never opened"
               : NULL;
}

GPtrArray *destinations_new(void)
{
    return ux_list_of(rule_free);
}

const char *destinations_add(GPtrArray *rules, const char *text, struct ux_ruling ruling)
{
    struct net_rule *rule = g_new0(struct net_rule, 1);

    g_ptr_array_add(rules, rule);
    rule->ruling = ruling;
    return parse(text, rule);
}

const char *destinations_check(const char *text, enum ux_verdict verdict)
{
    g_autoptr(GPtrArray) rules = destinations_new();
    return destinations_add(rules, text, (struct ux_ruling){verdict});
}

void destinations_add_default(GPtrArray *rules, const char *text, struct ux_ruling ruling)
{
    destinations_add(rules, text, ruling);
    ((struct net_rule *)rules->pdata[rules->len - 1])->is_default = true;
}

int destinations_parse(char *const *texts, GPtrArray **ret)
{
    g_autoptr(GPtrArray) rules = destinations_new();

    for (; texts && *texts; texts++) {
        const char *fault =
            destinations_add(rules, *texts, (struct ux_ruling){UX_ALLOW, "--allow-net"});
        if (fault)
            return ux_remedy(ux_refuse(-EINVAL, "cannot allow '%.80s': %s", *texts, fault),
                             DESTINATION_REMEDY);
    }
    *ret = g_steal_pointer(&rules);
    return 0;
}

static bool matches_port(const struct net_rule *rule, unsigned port)
{
    return !rule->port || !port || rule->port == port;
}

/* With a NULL NAME, only the rule for "*" matches, since it covers every address too. */
static bool matches_name(const struct net_rule *rule, const char *name)
{
    if (rule->kind == RULE_WILDCARD)
        return g_str_has_suffix(name ?: "", rule->name);
    return rule->kind == RULE_NAME && g_strcmp0(name, rule->name) == 0;
}

bool destinations_allow_name(GPtrArray *rules, const char *name, unsigned port)
{
    EACH (const struct net_rule, rule, rules)
        if (matches_port(rule, port) && matches_name(rule, name))
            return true;
    return false;
}

/* A range can restrict a name that resolves into it, but it never allows that name. */
static bool matches(const struct net_rule *rule, const char *name, const struct address *address)
{
    if (rule->kind != RULE_RANGE)
        return matches_name(rule, name);
    return address && address_range_contains(rule->range, *address) &&
           (!name || rule->ruling.verdict != UX_ALLOW);
}

static void take_stricter(struct ux_ruling *best, struct ux_ruling ruling)
{
    if (!best->reason || ruling.verdict > best->verdict)
        *best = ruling;
}

struct ux_ruling destinations_ruling(GPtrArray *rules, const char *name,
                                     const struct address *address, unsigned port)
{
    struct ux_ruling whole = {0}, partial = {0}, fallback = {0};

    EACH (const struct net_rule, rule, rules) {
        const bool is_partial = !port && rule->port && ux_refuses(rule->ruling.verdict);

        if (!matches_port(rule, port) || !matches(rule, name, address))
            continue;
        if (!rule->is_default)
            take_stricter(is_partial ? &partial : &whole, rule->ruling);
        else if (!fallback.reason)
            fallback = rule->ruling;
    }
    if (whole.reason)
        return whole;
    return partial.reason && ux_refuses(fallback.verdict) ? partial : fallback;
}

struct ux_ruling destinations_explain(GPtrArray *rules, const char *text)
{
    g_autoptr(GPtrArray) parsed = destinations_new();

    destinations_add(parsed, text, (struct ux_ruling){UX_DENY});
    const struct net_rule *wanted = parsed->pdata[0];
    const struct address *address = wanted->kind == RULE_RANGE ? &wanted->range.address : NULL;
    struct ux_ruling ruling = destinations_ruling(rules, wanted->name, address, wanted->port);
    if (!address || ux_refuses(ruling.verdict))
        return ruling;

    g_autoptr(GPtrArray) permitting = destinations_permitting(rules);
    if (destinations_admit(permitting, NULL, *address, address_kind(*address, is_never_own),
                           wanted->port ?: 1) <= ADMISSION_NO_RULE)
        return ruling;
    ruling = destinations_refusal(rules,
                                  UX_REASON_BUILT_IN "no rule is exact enough for such an address");
    ruling.cause = UX_CAUSE_BUILT_IN;
    return ruling;
}

struct ux_ruling destinations_refusal(GPtrArray *rules, const char *reason)
{
    const struct net_rule *last = rules->pdata[rules->len - 1];
    return (struct ux_ruling){last->ruling.verdict == UX_BLOCK ? UX_BLOCK : UX_DENY, reason,
                              last->ruling.manner};
}

GPtrArray *destinations_permitting(GPtrArray *rules)
{
    GPtrArray *permitting = g_ptr_array_new();

    EACH (struct net_rule, rule, rules)
        if (!ux_refuses(rule->ruling.verdict))
            g_ptr_array_add(permitting, rule);
    return permitting;
}

/*
 * Whether RULE may allow an address that is not public. A range that is wider than the widest
 * private one is taken to mean the internet, and not the local network.
 */
static bool is_exact(const struct net_rule *rule)
{
    if (rule->kind != RULE_RANGE)
        return rule->kind == RULE_NAME;
    return rule->range.bits >= (address_is_v4(rule->range.address) ? ADDRESS_V4_BITS + 8 : 7);
}

enum admission destinations_admit(GPtrArray *rules, const char *name, struct address address,
                                  enum address_kind kind, unsigned port)
{
    bool covered = false, exact = false;

    if (kind >= ADDRESS_LINK_LOCAL)
        return ADMISSION_FORBIDDEN;
    EACH (const struct net_rule, rule, rules) {
        bool by_address = rule->kind == RULE_RANGE && address_range_contains(rule->range, address);

        if ((rule->port && rule->port != port) || !(by_address || matches_name(rule, name)))
            continue;
        covered |= !name || !by_address;
        exact |= is_exact(rule);
    }
    if (!covered)
        return ADMISSION_NO_RULE;
    return kind == ADDRESS_PUBLIC || exact ? ADMISSION_ALLOWED : ADMISSION_GUARDED;
}

char *destinations_format(const struct net_rule *rule)
{
    g_autofree char *address =
        rule->kind == RULE_RANGE ? address_format(rule->range.address) : NULL;
    const bool is_ipv6 = address && strchr(address, ':');
    const unsigned all = 8 * sizeof rule->range.address, unused = is_ipv6 ? 0 : all - 32;
    GString *text = g_string_new(rule->kind == RULE_WILDCARD ? "*" : is_ipv6 ? "[" : "");

    g_string_append(text, address ?: rule->name);
    if (address && rule->range.bits < all)
        g_string_append_printf(text, "/%u", rule->range.bits - unused);
    g_string_append(text, is_ipv6 ? "]" : "");
    if (rule->port)
        g_string_append_printf(text, ":%u", rule->port);
    return g_string_free(text, false);
}

struct net_rule *destinations_copy(const struct net_rule *rule)
{
    struct net_rule *copy = g_memdup2(rule, sizeof *rule);

    copy->name = g_strdup(rule->name);
    return copy;
}
