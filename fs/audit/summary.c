/* A record in words. */
#include <string.h>

#include "ux/audit.h"

bool ux_audit_is_refusal(const json_t *record)
{
    const char *verdict = ux_json_text(record, "verdict");
    return strcmp(verdict, "deny") == 0 || strcmp(verdict, "block") == 0;
}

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
    const char *verdict = ux_json_text(record, "verdict");
    GString *text = g_string_new(strcmp(verdict, "deny") == 0    ? "DENIED"
                                 : strcmp(verdict, "block") == 0 ? "blocked"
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
