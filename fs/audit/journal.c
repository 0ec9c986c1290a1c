/* Copies records to journald, where the workspace's owner cannot alter them. */
#define SD_JOURNAL_SUPPRESS_LOCATION
#include <string.h>
#include <systemd/sd-journal.h>

#include "audit/log.h"
#include "ux/library.h"
#include "ux/text.h"

static struct {
    int (*sendv)(const struct iovec *fields, int count);
} journal;

static void add_field(GArray *fields, const char *name, const char *value)
{
    g_autofree char *upper = g_ascii_strup(name, -1), *safe = ux_text_escape(value);
    char *field = g_strconcat(upper, "=", safe, NULL);

    g_array_append_val(fields, ((struct iovec){field, strlen(field)}));
}

static void field_clear(void *field)
{
    g_free(((struct iovec *)field)->iov_base);
}

bool journal_is_available(void)
{
    PRESERVE_ERROR();

    return access("/run/systemd/journal/socket", W_OK) == 0 &&
           ux_library_load("libsystemd.so.0", "sd_journal_", (const char *[]){"sendv", NULL},
                           &journal) == 0;
}

void journal_send(const char *workspace, json_t *record)
{
    g_autoptr(GArray) fields = ux_array_of(struct iovec);
    g_autofree char *summary = ux_audit_summary(record);
    g_autofree char *message = g_strjoin(" ", ux_json_text(record, "transaction"),
                                         ux_json_text(record, "kind"), summary, NULL);
    const char *key;
    json_t *value;

    g_array_set_clear_func(fields, field_clear);
    add_field(fields, "MESSAGE", message);
    add_field(fields, "PRIORITY",
              ux_audit_is_refusal(record) ? G_STRINGIFY(LOG_WARNING) : G_STRINGIFY(LOG_INFO));
    add_field(fields, "SYSLOG_IDENTIFIER", "uxfs");
    add_field(fields, "UXFS_WORKSPACE", workspace);
    json_object_foreach (record, key, value) {
        g_autofree char *name = g_strconcat("UXFS_", key, NULL),
                        *other = json_dumps(value, JSON_ENCODE_ANY);
        if (!json_is_null(value))
            add_field(fields, name, json_string_value(value) ?: other);
    }
    journal.sendv((struct iovec *)(void *)fields->data, (int)fields->len);
}
