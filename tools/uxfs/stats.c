/* `stats`, which counts the outcomes of runs in the audit log. */
#include <string.h>

#include "ux/audit.h"
#include "ux/text.h"
#include "uxfs/uxfs.h"

enum outcome {
    COMMITTED,
    ROLLED_BACK,
    REFUSED, /* and still kept */
    UNSETTLED,
    OUTCOMES
};

struct run {
    enum outcome outcome;
    bool is_complete;
    json_int_t revision;
};

struct counter {
    const char *agent, *since;
    GHashTable *runs;   /* by id */
    GHashTable *open;   /* a transaction's name -> its runs whose work is still staged */
    GHashTable *failed; /* the revisions undone after a failed restart or verification */
    GArray *recoveries; /* how many seconds each rollback took */
};

static void begin(struct counter *counter, const json_t *record)
{
    const char *name = ux_json_text(record, "transaction");
    struct run *run = g_memdup2(&(struct run){UNSETTLED}, sizeof *run);

    if (!g_hash_table_contains(counter->open, name))
        g_hash_table_insert(counter->open, g_strdup(name), g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(counter->open, name), run);
    g_hash_table_insert(counter->runs, g_strdup(ux_json_text(record, "run")), run);
}

/* The outcome that ends a transaction settles all the runs that are staged in it. */
static void end(struct counter *counter, const json_t *record)
{
    /* The first two endings count as committed, and the others as rolled back. */
    static const char *const endings[] = {"committed", "unchanged", "aborted",
                                          "rejected",  "expired",   NULL};
    const char *outcome = ux_json_text(record, "outcome"),
               *name = ux_json_text(record, "transaction");
    struct run *own = g_hash_table_lookup(counter->runs, ux_json_text(record, "run"));
    GPtrArray *staged = g_hash_table_lookup(counter->open, name);
    const json_int_t revision = ux_json_number(record, "revision");
    int ending = revision ? 0 : ux_text_find(outcome, endings);

    if (own)
        *own = (struct run){strcmp(outcome, "refused") == 0 ? REFUSED : UNSETTLED,
                            !json_object_get(record, "lost")};
    if (own && staged && json_object_get(record, "recovery_seconds")) {
        own->outcome = ROLLED_BACK;
        g_ptr_array_remove(staged, own);
    }
    if (ending < 0 || !staged)
        return;
    EACH (struct run, run, staged) {
        run->outcome = ending < 2 ? COMMITTED : ROLLED_BACK;
        run->revision = revision;
    }
    g_hash_table_remove(counter->open, name);
}

static int count(void *context, json_t *record)
{
    struct counter *counter = context;
    const struct ux_event event = ux_audit_decode(record);
    void *revision = GSIZE_TO_POINTER(ux_json_number(record, "revision"));
    const json_t *seconds = json_object_get(record, "recovery_seconds");

    if ((counter->agent &&
         g_ascii_strcasecmp(counter->agent, ux_json_text(record, "agent")) != 0) ||
        (counter->since && strcmp(ux_json_text(record, "time"), counter->since) < 0))
        return 0;
    if (event.kind == UX_EVENT_RUN && *ux_json_text(record, "command") && !*event.detail &&
        !g_hash_table_contains(counter->runs, ux_json_text(record, "run")))
        begin(counter, record);
    if (event.kind == UX_EVENT_OUTCOME)
        end(counter, record);
    if ((event.kind == UX_EVENT_VERIFY && ux_json_number(record, "status")) ||
        (event.kind == UX_EVENT_RESTART && *ux_json_text(record, "reason")))
        g_hash_table_add(counter->failed, revision);
    if (event.kind == UX_EVENT_RECOVERY) /* its revision was not undone after all */
        g_hash_table_remove(counter->failed, revision);
    if (seconds)
        g_array_append_vals(counter->recoveries, &(double){json_number_value(seconds)}, 1);
    return 0;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static json_t *share(unsigned part, unsigned whole)
{
    return whole ? json_real((double)part / whole) : json_null();
}

static json_t *percentile(GArray *sorted, unsigned percent)
{
    return sorted->len
               ? json_real(g_array_index(sorted, double, (sorted->len * percent + 99) / 100 - 1))
               : json_null();
}

static json_t *summarise(const struct counter *counter)
{
    g_autoptr(GPtrArray) runs = ux_table_values(counter->runs);
    unsigned counts[OUTCOMES] = {0}, complete = 0;

    EACH (const struct run, run, runs) {
        const bool failed = run->revision &&
                            g_hash_table_contains(counter->failed, GSIZE_TO_POINTER(run->revision));
        counts[failed ? ROLLED_BACK : run->outcome]++;
        complete += run->is_complete;
    }
    g_array_sort(counter->recoveries, compare_times);
    return json_pack(
        "{s:i, s:i, s:i, s:i, s:i, s:o, s:i, s:o, s:i, s:{s:o, s:o, s:o}}", "runs", runs->len,
        "committed", counts[COMMITTED], "rolled_back", counts[ROLLED_BACK], "refused",
        counts[REFUSED], "unsettled", counts[UNSETTLED], "rollback_rate",
        share(counts[ROLLED_BACK] + counts[REFUSED], runs->len - counts[UNSETTLED]), "complete",
        complete, "complete_share", share(complete, runs->len), "recoveries",
        counter->recoveries->len, "recovery_seconds", "median", percentile(counter->recoveries, 50),
        "p95", percentile(counter->recoveries, 95), "max", percentile(counter->recoveries, 100));
}

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void print_table(const json_t *all)
{
    const json_t *times = json_object_get(all, "recovery_seconds");

    printf(
        "runs              %.0f: %.0f committed, %.0f rolled back, %.0f refused, %.0f unsettled\n",
        number(all, "runs"), number(all, "committed"), number(all, "rolled_back"),
        number(all, "refused"), number(all, "unsettled"));
    if (json_is_number(json_object_get(all, "rollback_rate")))
        printf("rollback rate     %.1f%%\n", 100 * number(all, "rollback_rate"));
    if (number(all, "recoveries") > 0)
        printf("recovery time     median %.1f ms, 95%% within %.1f ms, longest %.1f ms, of %.0f\n",
               1e3 * number(times, "median"), 1e3 * number(times, "p95"),
               1e3 * number(times, "max"), number(all, "recoveries"));
    if (number(all, "runs") > 0)
        printf("complete records  %.1f%%\n", 100 * number(all, "complete_share"));
}

int uxfs_stats(int argc, char **argv)
{
    g_autoptr(GHashTable) runs = ux_table_new(g_free);
    g_autoptr(GHashTable) open = ux_table_new(g_ptr_array_unref);
    g_autoptr(GArray) recoveries = ux_array_of(double);
    g_autoptr(GHashTable) failed = g_hash_table_new(NULL, NULL);
    struct counter counter = {
        .runs = runs, .open = open, .failed = failed, .recoveries = recoveries};
    const char *user = NULL, *since = NULL;
    const struct cli_option options[] = {
        {"agent", 0, "NAME", "Only that agent's runs", .text = &counter.agent},
        {"since", 0, "TIME", "From then on: a date, a date and time, or such as 2h",
         .text = &since},
        {"user", 0, "NAME", "As root: that user's runs", .text = &user},
        {0},
    };
    struct cli_command command = {
        "uxfs stats", "[--agent NAME] [--since TIME] [--json]",
        "From the audit log: how many runs were rolled back, how long that took, and how many\n"
        "have a complete record.",
        options};
    g_autofree char *store = NULL, *start = NULL;

    TRY(cli_parse(&command, argc, argv));
    TRY(logs_parse_time("--since", since, &start));
    TRY(logs_find(user, &store));
    counter.since = start;
    TRY(ux_audit_read(store, count, &counter));

    g_autoptr(json_t) all = summarise(&counter);
    if (cli_json)
        return cli_json_print(stdout, all);
    print_table(all);
    return 0;
}
