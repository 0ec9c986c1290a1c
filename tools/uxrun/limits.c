/* The values of the options that set limits. */
#include <string.h>

#include "uxrun/uxrun.h"

struct unit {
    const char *name;
    double factor;
};

static const struct unit times[] = {{"", 1e6}, {"s", 1e6}, {"m", 60e6}, {"h", 3600e6}, {0}};
static const struct unit counts[] = {{"", 1}, {0}};

/* K, KB and KiB are all 1,024. */
static const struct unit sizes[] = {
    {"", 1},         {"b", 1},       {"k", 0x1p10},   {"kb", 0x1p10},  {"kib", 0x1p10},
    {"m", 0x1p20},   {"mb", 0x1p20}, {"mib", 0x1p20}, {"g", 0x1p30},   {"gb", 0x1p30},
    {"gib", 0x1p30}, {"t", 0x1p40},  {"tb", 0x1p40},  {"tib", 0x1p40}, {0},
};

static int parse(const char *option, const char *given, const struct unit *units,
                 const char *example, uint64_t *ret)
{
    if (!given)
        return 0;
    g_autofree char *text = g_strstrip(g_strdup(given));
    size_t digits = strspn(text, units == counts ? G_CSET_DIGITS : G_CSET_DIGITS ".");
    g_autofree char *number = g_strndup(text, digits);
    char *end;
    double value = g_ascii_strtod(number, &end);

    for (const struct unit *unit = units; unit->name && !*end; unit++) {
        if (g_ascii_strcasecmp(g_strchug(text + digits), unit->name) != 0)
            continue;
        if (value * unit->factor < 1 || value * unit->factor >= 0x1p60)
            break;
        *ret = (uint64_t)(value * unit->factor);
        return 0;
    }
    return ux_remedy(ux_refuse(CLI_USAGE, "%s cannot be '%.40s'", option, given), "give it %s",
                     example);
}

int limits_parse(const struct limit_texts *texts, struct ux_job_limits *ret)
{
    static const char size[] = "a size above zero, such as 500M or 2G";

    TRY(parse("--timeout", texts->timeout, times,
              "a number of seconds above zero, or such as 10m or 2h", &ret->microseconds));
    TRY(parse("--ask-timeout", texts->answer, times, "a number of seconds above zero",
              &ret->answer));
    TRY(parse("--memory", texts->memory, sizes, size, &ret->memory));
    TRY(parse("--tasks", texts->tasks, counts, "a whole number above zero", &ret->tasks));
    return parse("--max-staged", texts->staged, sizes, size, &ret->staged);
}
