#include "figures.h"

#include <libsmartcols.h>
#include <math.h>

#include "cli/cli.h"

static json_t *tables;  /* title -> row -> column -> samples */
static json_t *targets; /* objects */
static json_t *current;
static bool as_json;

void figures_begin(bool json)
{
    tables = json_object();
    targets = json_array();
    as_json = json;
}

static json_t *member(json_t *object, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, make());
    return json_object_get(object, key);
}

void figures_table(const char *title)
{
    current = member(tables, title, json_object);
}

/* Samples are kept in order of size. */
void figures_add(const char *row, const char *column, double sample)
{
    json_t *samples = member(member(current, row, json_object), column, json_array);
    size_t at = 0;

    while (at < json_array_size(samples) && json_real_value(json_array_get(samples, at)) < sample)
        at++;
    json_array_insert_new(samples, at, json_real(sample));
}

/* By nearest rank. */
static double percentile(const json_t *samples, unsigned percent)
{
    size_t rank = (json_array_size(samples) * percent + 99) / 100;
    return rank ? json_real_value(json_array_get(samples, rank - 1)) : NAN;
}

double figures_median(const char *row, const char *column)
{
    return percentile(json_object_get(json_object_get(current, row), column), 50);
}

void figures_target(const char *what, double measured, double most)
{
    if (!isnan(measured))
        json_array_append_new(targets, json_pack("{s:s, s:f, s:f, s:b}", "target", what, "measured",
                                                 measured, "most", most, "met", measured <= most));
}

static char *describe(const json_t *samples)
{
    double median = percentile(samples, 50);
    int digits = median < 10 ? 2 : median < 100 ? 1 : 0;

    if (json_array_size(samples) < 100)
        return g_strdup_printf("%.*f", digits, median);
    return g_strdup_printf("%.*f / %.*f", digits, median, digits, percentile(samples, 99));
}

static void print_table(const char *title, json_t *rows)
{
    struct libscols_table *table = scols_new_table();
    g_autoptr(GHashTable) columns = g_hash_table_new(g_str_hash, g_str_equal);
    json_t *cells, *samples;
    const char *row, *column;

    scols_table_new_column(table, title, 0, 0);
    json_object_foreach (rows, row, cells)
        json_object_foreach (cells, column, samples)
            if (!g_hash_table_contains(columns, column)) {
                g_hash_table_insert(columns, (void *)column,
                                    GSIZE_TO_POINTER(scols_table_get_ncols(table)));
                scols_table_new_column(table, column, 0, SCOLS_FL_RIGHT);
            }
    json_object_foreach (rows, row, cells) {
        struct libscols_line *line = scols_table_new_line(table, NULL);

        scols_line_set_data(line, 0, row);
        json_object_foreach (cells, column, samples)
            scols_line_refer_data(line, GPOINTER_TO_SIZE(g_hash_table_lookup(columns, column)),
                                  describe(samples));
    }
    scols_print_table(table);
    scols_unref_table(table);
    putchar('\n');
}

void figures_end(void)
{
    g_autoptr(json_t) all = json_pack("{s:o, s:o}", "tables", tables, "targets", targets);
    const char *title;
    json_t *each;
    size_t i;

    if (as_json) {
        cli_json_print(stdout, all);
        return;
    }
    json_object_foreach (tables, title, each)
        print_table(title, each);
    json_array_foreach (targets, i, each)
        printf("%-6s %8.2f  at most %6.2f  %s\n",
               json_is_true(json_object_get(each, "met")) ? "met" : "MISSED",
               json_real_value(json_object_get(each, "measured")),
               json_real_value(json_object_get(each, "most")),
               json_string_value(json_object_get(each, "target")));
}
