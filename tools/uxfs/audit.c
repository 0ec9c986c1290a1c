/* `audit`, which lists and verifies the records of the audit log. */
#include <inttypes.h>
#include <string.h>

#include "ux/audit.h"
#include "ux/text.h"
#include "uxfs/uxfs.h"

/* A filter has a bit for each ux_event_kind, up to UX_EVENT_KINDS for an unknown one, and then
 * this. */
#define REFUSALS (1ULL << (UX_EVENT_KINDS + 1))
#define NETWORK_KINDS ((1ULL << (UX_EVENT_AGENT + 1)) - 1)

struct filter {
    const char *transaction, *agent;
    char *since, *until;
    uint64_t kinds; /* 0 for all */
    uint64_t shown;
};

static void filter_clear(struct filter *filter)
{
    g_free(filter->since);
    g_free(filter->until);
}

/* The words that --kind takes, in the order in which a hint lists them. */
static GPtrArray *list_kind_words(void)
{
    GPtrArray *words = cli_list_new();

    for (int kind = 0; kind < UX_EVENT_KINDS; kind++)
        g_ptr_array_add(words, (char *)ux_event_names[kind]);
    g_ptr_array_insert(words, UX_EVENT_AGENT + 1, "network");
    g_ptr_array_insert(words, UX_EVENT_AGENT + 2, "refusal");
    return words;
}

static int choose_kinds(GPtrArray *given, uint64_t *chosen)
{
    g_autoptr(GPtrArray) known = list_kind_words();

    EACH (const char, list, given) {
        EACH_PIECE (word, list, ",") {
            if (ux_text_find(g_strstrip(word), UX_STRV(known)) < 0) {
                g_autofree char *remedy = ux_text_suggest(word, UX_STRV(known));
                return ux_remedy(ux_refuse(UX_USAGE, "no kind of record is named '%.40s'", word),
                                 "%s", remedy);
            }
            *chosen |= g_ascii_strcasecmp(word, "network") == 0   ? NETWORK_KINDS
                       : g_ascii_strcasecmp(word, "refusal") == 0 ? REFUSALS
                                                                  : 1ULL << ux_event_find(word);
        }
    }
    return 0;
}

static bool passes(const struct filter *filter, const json_t *record)
{
    const char *time = ux_json_text(record, "time");
    const struct ux_event event = ux_audit_decode(record);
    const uint64_t bits = 1ULL << event.kind | (ux_refuses(event.ruling.verdict) ? REFUSALS : 0);

    return (!filter->kinds || filter->kinds & bits) &&
           (!filter->transaction ||
            strcmp(filter->transaction, ux_json_text(record, "transaction")) == 0) &&
           (!filter->agent ||
            g_ascii_strcasecmp(filter->agent, ux_json_text(record, "agent")) == 0) &&
           (!filter->since || strcmp(time, filter->since) >= 0) &&
           (!filter->until || strcmp(time, filter->until) < 0);
}

static void print_line(const json_t *record)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_iso8601(ux_json_text(record, "time"), NULL);
    g_autoptr(GDateTime) local = utc ? g_date_time_to_local(utc) : NULL;
    g_autofree char *time = local ? g_date_time_format(local, "%F %T") : NULL,
                    *summary = ux_audit_summary(record);
    const char *agent = ux_json_text(record, "agent"), *name = ux_json_text(record, "transaction");
    g_autofree char *line = g_strdup_printf(
        "%s %s%s%s %s %-8s %s", time ?: "-", ux_json_text(record, "user"), *agent ? "/" : "", agent,
        *name ? name : "-", ux_json_text(record, "kind"), summary);
    g_autofree char *safe = ux_text_escape(line);
    const enum ux_verdict verdict = ux_audit_decode(record).ruling.verdict;

    if (ux_refuses(verdict) || verdict == UX_ASK)
        printf("%s%s%s\n", cli_colour(stdout, verdict == UX_ASK ? CLI_YELLOW : CLI_RED), safe,
               cli_colour(stdout, CLI_PLAIN));
    else
        puts(safe);
}

static int show(void *context, json_t *record)
{
    struct filter *filter = context;

    if (!passes(filter, record))
        return 0;
    filter->shown++;
    if (cli_json)
        return cli_json_print_line(stdout, record);
    print_line(record);
    return 0;
}

static int verify(const char *store)
{
    struct ux_audit_check check;

    TRY(ux_audit_verify(store, &check));

    g_autoptr(GPtrArray) faults = check.faults;
    g_autoptr(json_t) object =
        json_pack("{s:I, s:[]}", "records", (json_int_t)check.records, "faults");
    ux_json_set_bytes(object, "hash", *check.hash ? check.hash : NULL);
    EACH (const char, fault, faults) {
        cli_say("%s", fault);
        json_array_append_new(json_object_get(object, "faults"), json_string(fault));
    }
    if (faults->len > 0)
        cli_say("the audit log in %s is not whole", store);
    else
        cli_say("the audit log is whole: %" PRIu64 " records, ending with %s", check.records,
                check.hash);
    return cli_json && cli_json_print(stdout, object) < 0 ? -EIO : faults->len > 0;
}

int uxfs_audit(int argc, char **argv)
{
    AUTO(filter_clear) struct filter filter = {0};
    g_autoptr(GPtrArray) wanted = cli_list_new();
    const char *since = NULL, *until = NULL, *user = NULL;
    const struct cli_option options[] = {
        {"agent", 0, "NAME", "Only that agent's", .text = &filter.agent},
        {"kind", 0, "KIND", "Only such as exec, read, write, network or refusal; repeatable",
         .list = wanted},
        {"since", 0, "TIME", "From then on: a date, a date and time, or such as 2h",
         .text = &since},
        {"until", 0, "TIME", "Before then", .text = &until},
        {"user", 0, "NAME", "As root: that user's log", .text = &user},
        {"transaction", 0, "TXN", "The same as TXN, for one that is named verify",
         .text = &filter.transaction},
        CLI_PAGER_OPTION,
        {0},
    };
    struct cli_command command = {
        "uxfs audit", "[TXN | verify] [OPTIONS]",
        "List what was tried in the workspace, oldest first. `uxfs audit verify` exits 0 if no\n"
        "record was edited, removed or cut off.",
        options, .optional = 1};
    g_autofree char *store = NULL;

    TRY(cli_parse(&command, argc, argv));
    TRY(choose_kinds(wanted, &filter.kinds));
    TRY(logs_parse_time("--since", since, &filter.since));
    TRY(logs_parse_time("--until", until, &filter.until));
    TRY(logs_find(user, &store));
    if (g_strcmp0(command.operands[0], "verify") == 0)
        return verify(store);
    filter.transaction = filter.transaction ?: command.operands[0];
    if (!cli_json)
        cli_pager_begin();
    TRY(ux_audit_read(store, show, &filter));
    if (filter.shown == 0)
        cli_say("no record matches");
    return 0;
}
