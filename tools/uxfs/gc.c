/* `gc`, which removes old revisions, transactions and entries of the trash. */
#include <inttypes.h>

#include "uxfs/uxfs.h"

enum {
    DAY = 24 * 3600
};

struct given {
    const char *revisions, *age, *size, *transactions, *transaction_age, *trash_age;
};

static int parse_limits(const struct given *given, struct ux_retention *limits)
{
    TRY(cli_parse_amount("--revisions", given->revisions, CLI_COUNT, 0, &limits->revisions));
    TRY(cli_parse_amount("--age", given->age, CLI_SECONDS, 0, &limits->age));
    TRY(cli_parse_amount("--size", given->size, CLI_BYTES, 0, &limits->size));
    TRY(cli_parse_amount("--transactions", given->transactions, CLI_COUNT, 0,
                         &limits->transactions));
    TRY(cli_parse_amount("--trash-age", given->trash_age, CLI_SECONDS, 0, &limits->trash_age));
    return cli_parse_amount("--transaction-age", given->transaction_age, CLI_SECONDS, 0,
                            &limits->transaction_age);
}

static void say_result(const struct ux_retention *limits, const struct ux_gc_result *result,
                       bool is_dry)
{
    const char *verb = is_dry ? "would remove" : "removed";
    g_autofree char *most = cli_size(limits->size), *freed = cli_size(result->bytes);

    cli_say("limits: %" PRIu64 " revision%s for %g days; %" PRIu64
            " refused or interrupted transaction%s for %g days; %s of each",
            limits->revisions, cli_plural(limits->revisions), (double)limits->age / DAY,
            limits->transactions, cli_plural(limits->transactions),
            (double)limits->transaction_age / DAY, most);
    EACH (const char, name, result->transactions)
        cli_say("%s transaction %s to the trash", is_dry ? "would move" : "moved", name);
    if (result->dropped > 0)
        cli_say("%s %" PRIu64 " %s of the trash", verb, result->dropped,
                result->dropped == 1 ? "entry" : "entries");
    if (result->revisions == 1)
        cli_say("%s r%" PRIu64, verb, result->first);
    else if (result->revisions > 0)
        cli_say("%s r%" PRIu64 "..r%" PRIu64, verb, result->first,
                result->first + result->revisions - 1);
    if (result->is_blocked)
        cli_say("r%" PRIu64 " and later ones stay while an open transaction may need them",
                result->first + result->revisions);
    cli_say("%s %s", verb, result->revisions + result->dropped > 0 ? freed : "nothing");
}

static int print_json(const struct ux_retention *limits, const struct ux_gc_result *result)
{
    g_autoptr(json_t) object = json_pack(
        "{s:[], s:[], s:I, s:{s:I, s:I, s:I, s:I, s:I}}", "revisions", "transactions", "bytes",
        (json_int_t)result->bytes, "limits", "revisions", (json_int_t)limits->revisions, "age",
        (json_int_t)limits->age, "size", (json_int_t)limits->size, "transactions",
        (json_int_t)limits->transactions, "transaction_age", (json_int_t)limits->transaction_age);

    json_object_set_new(object, "dropped", json_integer((json_int_t)result->dropped));
    for (uint64_t i = 0; i < result->revisions; i++)
        json_array_append_new(json_object_get(object, "revisions"), ux_json_id(result->first + i));
    EACH (const char, name, result->transactions)
        json_array_append_new(json_object_get(object, "transactions"), json_string(name));
    return cli_json_print(stdout, object);
}

int uxfs_gc(int argc, char **argv)
{
    bool save = false, is_dry = false;
    struct given given = {0};
    const struct cli_option options[] = {
        {"revisions", 0, "N", "Keep at most N revisions", .text = &given.revisions},
        {"age", 0, "DAYS", "And none that is older", .text = &given.age},
        {"transactions", 0, "N", "Keep at most N refused or interrupted transactions",
         .text = &given.transactions},
        {"transaction-age", 0, "DAYS", "And none that is older", .text = &given.transaction_age},
        {"size", 0, "SIZE", "Keep at most that much of either kind", .text = &given.size},
        {"trash-age", 0, "DAYS", "Remove older entries of the trash; 0 empties it",
         .text = &given.trash_age},
        {"save", 0, NULL, "Use these limits in this workspace from now on", .flag = &save},
        {"dry-run", 'n', NULL, "Say what would go, and change nothing", .flag = &is_dry},
        {0},
    };
    struct cli_command command = {
        "uxfs gc", "[LIMITS] [--save] [--dry-run] [--json]",
        "Remove the oldest revisions, and move old refused or interrupted transactions to the\n"
        "trash. After a commit it runs by itself with the saved limits, but then spares every\n"
        "transaction, the last 30 days and the last 100 revisions.",
        options};
    AUTO(subject_clear) struct subject subject = {0};
    struct ux_gc_result result = {0};
    struct ux_retention limits;

    TRY(cli_parse(&command, argc, argv));
    TRY(ux_workspace_find(".", &subject.workspace));
    TRY(ux_retention_get(subject.workspace, &limits));
    TRY(parse_limits(&given, &limits));
    if (save && given.trash_age)
        return ux_remedy(ux_refuse(UX_USAGE, "--trash-age cannot be saved"),
                         "give it without --save; the trash keeps an entry for %d days",
                         UX_TRASH_DAYS);
    if (save && !is_dry)
        TRY(ux_retention_set(subject.workspace, &limits));

    const int r = ux_gc(subject.workspace, &limits, is_dry, &result);
    G_GNUC_UNUSED g_autoptr(GPtrArray) names = result.transactions;
    TRY(r);
    say_result(&limits, &result, is_dry);
    return cli_json ? print_json(&limits, &result) : 0;
}
