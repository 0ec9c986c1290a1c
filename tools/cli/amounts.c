/* Parsing and formatting counts, sizes and times. */
#include <string.h>

#include "cli/cli.h"

struct suffix {
    const char *name;
    double factor;
};

static const struct suffix none[] = {{"", 1}, {0}};
static const struct suffix delays[] = {{"", 1e6}, {"s", 1e6}, {"m", 60e6}, {"h", 3600e6}, {0}};
static const struct suffix ages[] = {{"", 86400},  {"s", 1},      {"m", 60}, {"h", 3600},
                                     {"d", 86400}, {"w", 604800}, {0}};

/* K, KB and KiB are all 1,024. */
static const struct suffix sizes[] = {
    {"", 1},         {"b", 1},       {"k", 0x1p10},   {"kb", 0x1p10},  {"kib", 0x1p10},
    {"m", 0x1p20},   {"mb", 0x1p20}, {"mib", 0x1p20}, {"g", 0x1p30},   {"gb", 0x1p30},
    {"gib", 0x1p30}, {"t", 0x1p40},  {"tb", 0x1p40},  {"tib", 0x1p40}, {0},
};

static const struct {
    const struct suffix *suffixes;
    const char *name, *examples;
} units[] = {
    [CLI_COUNT] = {none, "a whole number", ""},
    [CLI_BYTES] = {sizes, "a size", ", such as 500M or 2G"},
    [CLI_MICROSECONDS] = {delays, "a number of seconds", ", or such as 10m or 2h"},
    [CLI_SECONDS] = {ages, "a number of days", ", or such as 12h or 2w"},
};

int cli_parse_amount(const char *option, const char *given, enum cli_unit unit, uint64_t least,
                     uint64_t *ret)
{
    if (!given)
        return 0;
    g_autofree char *text = g_strstrip(g_strdup(given));
    size_t digits = strspn(text, unit == CLI_COUNT ? G_CSET_DIGITS : G_CSET_DIGITS ".");
    g_autofree char *number = g_strndup(text, digits);
    char *end;
    double value = g_ascii_strtod(number, &end);

    for (const struct suffix *each = units[unit].suffixes; each->name && digits && !*end; each++) {
        if (g_ascii_strcasecmp(g_strchug(text + digits), each->name) != 0)
            continue;
        if (value * each->factor < (double)least || value * each->factor >= 0x1p60)
            break;
        *ret = (uint64_t)(value * each->factor);
        return 0;
    }
    return ux_remedy(ux_refuse(UX_USAGE, "%s cannot be '%.40s'", option, given), "give it %s%s%s",
                     units[unit].name, least ? " above zero" : "", units[unit].examples);
}

char *cli_size(uint64_t bytes)
{
    return g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
}

char *cli_local_time(int64_t seconds)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(seconds);
    return g_date_time_format(time, "%F %T");
}

json_t *cli_json_time(int64_t seconds)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(seconds);
    g_autofree char *text = g_date_time_format_iso8601(time);

    return json_string(text);
}
