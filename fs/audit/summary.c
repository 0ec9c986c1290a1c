/* Puts a record into words, for people to read. */
#include "ux/audit.h"

char *ux_audit_summary(const json_t *record)
{
    static const struct {
        const char *key, *before, *after;
    } parts[] = {
        {"outcome", "", ""},
        {"answer", "", ""},
        {"by", "by ", ""},
        {"command", "", ""},
        {"mountpoint", "mounted on ", ""},
        {"target", "", ""},
        {"step", "", ""},
        {"question", "to ", ""},
        {"detail", "(", ")"},
        {"revision", "r", ""},
        {"status", "status ", ""},
        {"sent", "", " bytes out,"},
        {"received", "", " in"},
        {"count", "x", ""},
        {"digest", "sha256 ", ""},
        {"reason", "- ", ""},
    };
    const enum ux_verdict verdict = ux_audit_decode(record).ruling.verdict;
    GString *text = g_string_new(verdict == UX_DENY    ? "DENIED"
                                 : verdict == UX_BLOCK ? "blocked"
                                                       : "");

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const json_t *value = json_object_get(record, parts[i].key);
        g_autofree char *number =
            json_is_integer(value) ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
        if (number || json_string_length(value))
            g_string_append_printf(text, "%s%s%s%s", text->len ? " " : "", parts[i].before,
                                   number ?: json_string_value(value), parts[i].after);
    }
    return g_string_free(g_string_append(text, json_object_get(record, "again") ? " (again)" : ""),
                         false);
}
