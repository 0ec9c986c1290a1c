#include "net/firewall.h"

#include <libnftnl/chain.h>
#include <libnftnl/expr.h>
#include <libnftnl/rule.h>
#include <libnftnl/table.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <string.h>

#include "net/dns.h"
#include "net/netlink.h"

#define TABLE "uxrun"
#define NAT "turn"
#define FILTER "filter"

enum {
    NAT_PRIORITY = -100,
    PORT_AT = 2,
    SEQUENCE_AT = 4,
    FLAGS_AT = 13,
    RESET_FLAGS = 0x14, /* RST and ACK */
    RULES_MAX = 64,     /* with more, the relay gets all TCP, and refuses by itself */
};

struct message {
    _Alignas(struct nlmsghdr) char bytes[1024];
};

static void append(GByteArray *batch, const struct message *message)
{
    g_byte_array_append(batch, (const void *)message,
                        NLMSG_ALIGN(((const struct nlmsghdr *)message)->nlmsg_len));
}

static struct nlmsghdr *begin(struct message *message, unsigned type)
{
    return nftnl_nlmsg_build_hdr(message->bytes, type, NFPROTO_INET, NLM_F_CREATE | NLM_F_APPEND,
                                 0);
}

static void add_table(GByteArray *batch)
{
    struct nftnl_table *table = nftnl_table_alloc();
    struct message message = {0};

    nftnl_table_set_str(table, NFTNL_TABLE_NAME, TABLE);
    nftnl_table_nlmsg_build_payload(begin(&message, NFT_MSG_NEWTABLE), table);
    nftnl_table_free(table);
    append(batch, &message);
}

static void add_chain(GByteArray *batch, const char *name, const char *type, int priority,
                      unsigned policy)
{
    struct nftnl_chain *chain = nftnl_chain_alloc();
    struct message message = {0};

    nftnl_chain_set_str(chain, NFTNL_CHAIN_TABLE, TABLE);
    nftnl_chain_set_str(chain, NFTNL_CHAIN_NAME, name);
    nftnl_chain_set_str(chain, NFTNL_CHAIN_TYPE, type);
    nftnl_chain_set_u32(chain, NFTNL_CHAIN_HOOKNUM, NF_INET_LOCAL_OUT);
    nftnl_chain_set_s32(chain, NFTNL_CHAIN_PRIO, priority);
    nftnl_chain_set_u32(chain, NFTNL_CHAIN_POLICY, policy);
    nftnl_chain_nlmsg_build_payload(begin(&message, NFT_MSG_NEWCHAIN), chain);
    nftnl_chain_free(chain);
    append(batch, &message);
}

/* Takes RULE. */
static void add_rule(GByteArray *batch, const char *chain, struct nftnl_rule *rule)
{
    struct message message = {0};

    nftnl_rule_set_str(rule, NFTNL_RULE_TABLE, TABLE);
    nftnl_rule_set_str(rule, NFTNL_RULE_CHAIN, chain);
    nftnl_rule_nlmsg_build_payload(begin(&message, NFT_MSG_NEWRULE), rule);
    nftnl_rule_free(rule);
    append(batch, &message);
}

/* The functions from here to reject() add to a rule, and return it. NULL starts a new one. */

static struct nftnl_expr *add_expression(struct nftnl_rule **rule, const char *kind)
{
    struct nftnl_expr *expression = nftnl_expr_alloc(kind);

    *rule = *rule ?: nftnl_rule_alloc();
    nftnl_rule_add_expr(*rule, expression);
    return expression;
}

static struct nftnl_rule *equals(struct nftnl_rule *rule, const void *value, size_t size)
{
    struct nftnl_expr *compare = add_expression(&rule, "cmp");

    nftnl_expr_set_u32(compare, NFTNL_EXPR_CMP_SREG, NFT_REG_1);
    nftnl_expr_set_u32(compare, NFTNL_EXPR_CMP_OP, NFT_CMP_EQ);
    nftnl_expr_set(compare, NFTNL_EXPR_CMP_DATA, value, size);
    return rule;
}

static struct nftnl_rule *if_meta(struct nftnl_rule *rule, unsigned key, const void *value,
                                  size_t size)
{
    struct nftnl_expr *meta = add_expression(&rule, "meta");

    nftnl_expr_set_u32(meta, NFTNL_EXPR_META_KEY, key);
    nftnl_expr_set_u32(meta, NFTNL_EXPR_META_DREG, NFT_REG_1);
    return equals(rule, value, size);
}

static struct nftnl_rule *load(struct nftnl_rule *rule, unsigned base, size_t offset, size_t size)
{
    struct nftnl_expr *payload = add_expression(&rule, "payload");

    nftnl_expr_set_u32(payload, NFTNL_EXPR_PAYLOAD_BASE, base);
    nftnl_expr_set_u32(payload, NFTNL_EXPR_PAYLOAD_OFFSET, offset);
    nftnl_expr_set_u32(payload, NFTNL_EXPR_PAYLOAD_LEN, size);
    nftnl_expr_set_u32(payload, NFTNL_EXPR_PAYLOAD_DREG, NFT_REG_1);
    return rule;
}

static struct nftnl_rule *if_range(struct range range)
{
    bool v4 = range.bits >= ADDRESS_V4_BITS && address_is_v4(range.address);
    size_t size = v4 ? 4 : 16, start = sizeof range.address.bytes - size;
    struct nftnl_rule *rule =
        if_meta(NULL, NFT_META_NFPROTO, &(uint8_t){v4 ? NFPROTO_IPV4 : NFPROTO_IPV6}, 1);
    struct address mask = {0}, zero = {0};

    for (unsigned bit = 0; bit < range.bits; bit++)
        mask.bytes[bit / 8] |= 0x80 >> bit % 8;
    for (size_t i = 0; i < sizeof mask.bytes; i++)
        range.address.bytes[i] &= mask.bytes[i];
    load(rule, NFT_PAYLOAD_NETWORK_HEADER,
         v4 ? offsetof(struct ip, ip_dst) : offsetof(struct ip6_hdr, ip6_dst), size);

    struct nftnl_expr *bitwise = add_expression(&rule, "bitwise");
    nftnl_expr_set_u32(bitwise, NFTNL_EXPR_BITWISE_SREG, NFT_REG_1);
    nftnl_expr_set_u32(bitwise, NFTNL_EXPR_BITWISE_DREG, NFT_REG_1);
    nftnl_expr_set_u32(bitwise, NFTNL_EXPR_BITWISE_LEN, size);
    nftnl_expr_set(bitwise, NFTNL_EXPR_BITWISE_MASK, mask.bytes + start, size);
    nftnl_expr_set(bitwise, NFTNL_EXPR_BITWISE_XOR, zero.bytes, size);
    return equals(rule, range.address.bytes + start, size);
}

/* PORT may be 0, for any. */
static struct nftnl_rule *if_port(struct nftnl_rule *rule, uint8_t protocol, unsigned port)
{
    rule = if_meta(rule, NFT_META_L4PROTO, &protocol, sizeof protocol);
    return port ? equals(load(rule, NFT_PAYLOAD_TRANSPORT_HEADER, PORT_AT, 2),
                         &(uint16_t){htons(port)}, 2)
                : rule;
}

static struct nftnl_rule *let_pass(struct nftnl_rule *rule)
{
    struct nftnl_expr *verdict = add_expression(&rule, "immediate");

    nftnl_expr_set_u32(verdict, NFTNL_EXPR_IMM_DREG, NFT_REG_VERDICT);
    nftnl_expr_set_u32(verdict, NFTNL_EXPR_IMM_VERDICT, NF_ACCEPT);
    return rule;
}

static struct nftnl_rule *redirect(struct nftnl_rule *rule)
{
    struct nftnl_expr *port = add_expression(&rule, "immediate");

    nftnl_expr_set_u32(port, NFTNL_EXPR_IMM_DREG, NFT_REG_1);
    nftnl_expr_set_u16(port, NFTNL_EXPR_IMM_DATA, htons(RELAY_PORT));
    nftnl_expr_set_u32(add_expression(&rule, "redir"), NFTNL_EXPR_REDIR_REG_PROTO_MIN, NFT_REG_1);
    return rule;
}

static struct nftnl_rule *log_packet(struct nftnl_rule *rule)
{
    struct nftnl_expr *log = add_expression(&rule, "log");

    nftnl_expr_set_u16(log, NFTNL_EXPR_LOG_GROUP, LOG_GROUP);
    nftnl_expr_set_u16(log, NFTNL_EXPR_LOG_QTHRESHOLD, 1);
    return rule;
}

static struct nftnl_rule *reject(struct nftnl_rule *rule, unsigned how)
{
    struct nftnl_expr *reject = add_expression(&rule, "reject");

    nftnl_expr_set_u32(reject, NFTNL_EXPR_REJECT_TYPE, how);
    nftnl_expr_set_u8(reject, NFTNL_EXPR_REJECT_CODE, NFT_REJECT_ICMPX_PORT_UNREACH);
    return rule;
}

static void pass_own_traffic(GByteArray *batch, const char *chain)
{
    static const char *const own[] = {"127.0.0.0/8", "::1", OWN_V4, OWN_V6};

    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        add_rule(batch, chain, let_pass(if_range(address_range_of(own[i]))));
}

static void redirect_range(GByteArray *batch, struct range range, unsigned port)
{
    add_rule(batch, NAT, redirect(if_port(if_range(range), IPPROTO_TCP, port)));
}

static void redirect_loopback(GByteArray *batch, const struct net_rule *rule)
{
    if (rule->kind == RULE_NAME && strcmp(rule->name, LOCALHOST) == 0) {
        redirect_range(batch, address_range_of("127.0.0.1"), rule->port);
        redirect_range(batch, address_range_of("::1"), rule->port);
    } else if (rule->kind == RULE_RANGE && address_is_loopback(rule->range.address) &&
               rule->range.bits >= ADDRESS_V4_BITS + 8) {
        redirect_range(batch, rule->range, rule->port);
    }
}

static void redirect_others(GByteArray *batch, const struct net_rule *rule)
{
    if (rule->kind == RULE_RANGE) {
        redirect_range(batch, rule->range, rule->port);
    } else if (!*rule->name) {
        add_rule(batch, NAT, redirect(if_port(NULL, IPPROTO_TCP, rule->port)));
    } else {
        redirect_range(batch, address_range_of(NAMES_V4), rule->port);
        redirect_range(batch, address_range_of(NAMES_V6), rule->port);
    }
}

/* Fills the NAT chain, which sends DNS, and TCP that a rule may allow, to the relay. */
static void add_redirection(GByteArray *batch, GPtrArray *rules)
{
    add_rule(batch, NAT, let_pass(if_meta(NULL, NFT_META_MARK, &(uint32_t){RELAY_MARK}, 4)));
    add_rule(batch, NAT, redirect(if_port(NULL, IPPROTO_UDP, DNS_PORT)));
    add_rule(batch, NAT, redirect(if_port(NULL, IPPROTO_TCP, DNS_PORT)));
    if (rules->len == 0)
        return;
    EACH (const struct net_rule, rule, rules)
        redirect_loopback(batch, rule);
    pass_own_traffic(batch, NAT);
    if (rules->len > RULES_MAX)
        redirect_others(batch, &(struct net_rule){.kind = RULE_WILDCARD, .name = ""});
    else
        EACH (const struct net_rule, rule, rules)
            redirect_others(batch, rule);
}

/* A port on which nothing listens answers with a reset whose sequence number is 0. */
static void log_closed_ports(GByteArray *batch)
{
    struct nftnl_rule *rule = if_port(NULL, IPPROTO_TCP, 0);

    rule =
        equals(load(rule, NFT_PAYLOAD_TRANSPORT_HEADER, FLAGS_AT, 1), &(uint8_t){RESET_FLAGS}, 1);
    rule = equals(load(rule, NFT_PAYLOAD_TRANSPORT_HEADER, SEQUENCE_AT, 4), &(uint32_t){0}, 4);
    add_rule(batch, FILTER, log_packet(rule));
}

/* One batch is one transaction, so no packet meets the chain while it is empty. */
int firewall_replace(int fd, GPtrArray *rules)
{
    g_autoptr(GByteArray) batch = g_byte_array_new();
    struct nftnl_rule *all = nftnl_rule_alloc();
    struct message message = {0};

    nftnl_batch_begin(message.bytes, 0);
    append(batch, &message);
    nftnl_rule_set_str(all, NFTNL_RULE_TABLE, TABLE);
    nftnl_rule_set_str(all, NFTNL_RULE_CHAIN, NAT);
    nftnl_rule_nlmsg_build_payload(
        nftnl_nlmsg_build_hdr(message.bytes, NFT_MSG_DELRULE, NFPROTO_INET, 0, 0), all);
    nftnl_rule_free(all);
    append(batch, &message);
    add_redirection(batch, rules);
    nftnl_batch_end(message.bytes, 0);
    append(batch, &message);
    return netlink_ask(fd, batch->data, batch->len);
}

int firewall_install(int fd, GPtrArray *rules)
{
    g_autoptr(GByteArray) batch = g_byte_array_new();
    struct message message = {0};

    nftnl_batch_begin(message.bytes, 0);
    append(batch, &message);
    add_table(batch);
    add_chain(batch, NAT, "nat", NAT_PRIORITY, NF_ACCEPT);
    add_redirection(batch, rules);
    add_chain(batch, FILTER, "filter", 0, NF_DROP);
    log_closed_ports(batch);
    pass_own_traffic(batch, FILTER); /* by now this includes all that was redirected */
    add_rule(batch, FILTER, log_packet(NULL));
    add_rule(batch, FILTER, reject(if_port(NULL, IPPROTO_TCP, 0), NFT_REJECT_TCP_RST));
    add_rule(batch, FILTER, reject(NULL, NFT_REJECT_ICMPX_UNREACH));
    nftnl_batch_end(message.bytes, 0);
    append(batch, &message);
    return netlink_ask(fd, batch->data, batch->len);
}
