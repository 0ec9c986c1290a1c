/* Tables. Each is drawn from the JSON that --json prints, so that the two cannot disagree. */
#include <libsmartcols.h>

#include "ux/text.h"
#include "uxfs/uxfs.h"

DEFINE_OWNED(libscols_table, scols_unref_table)

static char *cell(const json_t *row, const char *key)
{
    const json_t *value = json_object_get(row, key);

    if (!json_is_integer(value))
        return ux_text_escape(json_string_value(value) ?: "-");
    return g_str_equal(key, "bytes") ? cli_size(json_integer_value(value))
                                     : json_dumps(value, JSON_ENCODE_ANY);
}

int table_print(const json_t *array, const struct table_column *columns)
{
    OWNED(libscols_table) table = scols_new_table();

    for (size_t c = 0; columns[c].key; c++)
        scols_table_new_column(table, columns[c].heading, 0,
                               columns[c + 1].key ? 0 : SCOLS_FL_TRUNC);
    scols_table_enable_noencoding(table, true);
    for (size_t row = 0; row < json_array_size(array); row++) {
        struct libscols_line *line = scols_table_new_line(table, NULL);

        for (size_t c = 0; columns[c].key; c++) {
            g_autofree char *text = cell(json_array_get(array, row), columns[c].key);
            scols_line_set_data(line, c, text);
        }
    }
    return json_array_size(array) ? TRY_AS(scols_print_table(table), "cannot print the list") : 0;
}
