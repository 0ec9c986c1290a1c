/* The decision on a destination, by itself. No packet is sent here. */
#include <criterion/criterion.h>

#include "ux/destinations.h"
#include "ux/error.h"

static bool is_own(struct address address)
{
    return address_equal(address, address_of("203.0.113.1"));
}

/* RULES are parted by spaces. */
static enum admission judge(const char *rules, const char *name, const char *address, unsigned port)
{
    g_auto(GStrv) texts = g_strsplit(rules, " ", -1);
    g_autoptr(GPtrArray) parsed = NULL;

    cr_assert_eq(destinations_parse(texts, &parsed), 0, "%s", ux_error()->message);
    return destinations_admit(parsed, name, address_of(address),
                              address_kind(address_of(address), is_own), port);
}

/* The ways to write the IPv4 address A.B.C.D in IPv6, and itself. */
static char **spellings_of(const char *v4)
{
    struct address address = address_of(v4);
    const uint8_t *b = address.bytes + 12;
    unsigned high = b[0] << 8 | b[1], low = b[2] << 8 | b[3];
    g_autofree char *all = g_strdup_printf(
        "%1$s ::ffff:%1$s ::%1$s ::ffff:0:%1$s 64:ff9b::%1$s 64:ff9b:1::%1$s 2002:%2$x:%3$x::1 "
        "2001:0:%2$x:%3$x::f7f7:f7f7 2001:0:808:808::%4$x:%5$x 2600::5efe:%1$s 2600::200:5efe:%1$s",
        v4, high, low, high ^ 0xffff, low ^ 0xffff);
    return g_strsplit(all, " ", -1);
}

#define EVERYTHING                                                                                 \
    "* a.test 0.0.0.0/0 ::/0 169.254.0.0/16 100.64.0.0/10 168.63.129.0/24 192.0.0.0/24 fc00::/7 fe80::/10 2002::/16"

Test(destinations, nothing_opens_metadata_or_link_local_addresses)
{
    static const char *const v4[] = {"169.254.169.254", "169.254.170.2", "100.100.100.200",
                                     "168.63.129.16",   "192.0.0.192",   "169.254.1.1"};
    static const char *const v6[] = {"fd00:ec2::254", "fd20:ce::254", "fe80::a9fe:a9fe", "fe80::1"};

    for (size_t i = 0; i < G_N_ELEMENTS(v4); i++) {
        g_auto(GStrv) spellings = spellings_of(v4[i]);
        for (char **each = spellings; *each; each++) {
            cr_expect_eq(judge(EVERYTHING, "a.test", *each, 80), ADMISSION_FORBIDDEN, "%s", *each);
            cr_expect_eq(judge(EVERYTHING, NULL, *each, 80), ADMISSION_FORBIDDEN, "%s", *each);
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(v6); i++)
        cr_expect_eq(judge(EVERYTHING, "a.test", v6[i], 80), ADMISSION_FORBIDDEN, "%s", v6[i]);
}

Test(destinations, only_an_exact_rule_opens_what_is_near)
{
    static const char *const near[] = {"127.0.0.1",  "127.9.9.9",      "0.1.0.0",
                                       "10.0.0.1",   "172.31.255.255", "192.168.1.1",
                                       "100.64.0.1", "203.0.113.1"};

    for (size_t i = 0; i < G_N_ELEMENTS(near); i++) {
        g_auto(GStrv) spellings = spellings_of(near[i]);
        for (char **each = spellings; *each; each++) {
            cr_expect_eq(judge("*.test 0.0.0.0/0 ::/0", "a.test", *each, 80), ADMISSION_GUARDED,
                         "%s", *each);
            cr_expect_eq(judge("* 0.0.0.0/1 128.0.0.0/1 2000::/3", NULL, *each, 80),
                         ADMISSION_GUARDED, "%s", *each);
            cr_expect_eq(judge("a.test", "a.test", *each, 80), ADMISSION_ALLOWED, "%s", *each);
            cr_expect_eq(judge(*each, NULL, *each, 80), ADMISSION_ALLOWED, "%s", *each);
        }
    }
    cr_expect_eq(judge("*", "a.test", "::1", 80), ADMISSION_GUARDED);
    cr_expect_eq(judge("*", "a.test", "::", 80), ADMISSION_GUARDED);
    cr_expect_eq(judge("*", "a.test", "0.0.0.0", 80), ADMISSION_GUARDED);
    cr_expect_eq(judge("*", "a.test", "fd12::1", 80), ADMISSION_GUARDED);
    cr_expect_eq(judge("*.test a.test:443", "a.test", "10.0.0.1", 80), ADMISSION_GUARDED);
    cr_expect_eq(judge("*.test 10.0.0.0/8", "a.test", "10.0.0.1", 80), ADMISSION_ALLOWED);
    cr_expect_eq(judge("*.test", "a.test", "172.32.0.1", 80), ADMISSION_ALLOWED);
    cr_expect_eq(judge("*.test", "a.test", "64:ff9b::8.8.8.8", 80), ADMISSION_ALLOWED);
}

Test(destinations, a_rule_covers_no_more_than_it_says)
{
    cr_expect_eq(judge("*.b.test", "a.x.b.test", "8.8.8.8", 1), ADMISSION_ALLOWED);
    cr_expect_eq(judge("*.b.test", "b.test", "8.8.8.8", 1), ADMISSION_NO_RULE);
    cr_expect_eq(judge("*.b.test", "ab.test", "8.8.8.8", 1), ADMISSION_NO_RULE);
    cr_expect_eq(judge("b.test", "a.b.test", "8.8.8.8", 1), ADMISSION_NO_RULE);
    cr_expect_eq(judge("b.test:2", "b.test", "8.8.8.8", 1), ADMISSION_NO_RULE);
    cr_expect_eq(judge("8.8.8.8", "b.test", "8.8.8.8", 1), ADMISSION_NO_RULE);
    cr_expect_eq(judge("8.8.8.0/29", NULL, "8.8.8.7", 1), ADMISSION_ALLOWED);
    cr_expect_eq(judge("8.8.8.0/29", NULL, "8.8.8.8", 1), ADMISSION_NO_RULE);
    cr_expect_eq(judge("::/0", NULL, "8.8.8.8", 1), ADMISSION_NO_RULE);
    cr_expect_eq(judge("2600::/16:1", NULL, "2600::1", 1), ADMISSION_ALLOWED);
    cr_expect_eq(judge("[2600::/16]:1", NULL, "2600::1", 2), ADMISSION_NO_RULE);
    cr_expect_eq(judge("Bücher.Test.\r", "xn--bcher-kva.test", "8.8.8.8", 1), ADMISSION_ALLOWED);
}

Test(destinations, a_rule_that_cannot_mean_what_was_meant_is_refused)
{
    static char *const bad[] = {"",
                                ":80",
                                "*.",
                                "a.*.test",
                                "*a.test",
                                "a..test",
                                "a.test/path",
                                "a.test,b.test",
                                "a b",
                                "a.test:",
                                "a.test:0",
                                "a.test:http",
                                "10.0.0",
                                "10.0.0.256",
                                "0x7f000001",
                                "10.0.0.0/33",
                                "[::1",
                                "[::1]80",
                                "169.254.169.254",
                                "[::ffff:169.254.169.254]:80",
                                "\xff"};

    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autoptr(GPtrArray) rules = NULL;
        cr_expect_eq(destinations_parse((char *[]){bad[i], NULL}, &rules), -EINVAL, "%s", bad[i]);
    }
}
