/*
 * An agent's JSON settings without their keys. The view blanks a key to an empty string, but an
 * agent would use that string in place of the key that the job was given with --env, or of its own
 * login. So a run sees a copy in which such settings are left out.
 */
#include <string.h>

#include "persist/internal.h"
#include "sys/jsonc.h"

/* The objects that have a program's variables, or the options of a provider of models. */
static const char *const key_holders[] = {"env", "environment", "options", NULL};

/* Removes from BLANKED the key holders' values that were blanked. Returns whether there were any.
 */
static bool drop_keys(json_t *original, json_t *blanked, bool holds_keys)
{
    bool has_dropped = false;
    const char *key;
    json_t *value;

    json_object_foreach (original, key, value) {
        json_t *shown = json_object_get(blanked, key);

        if (holds_keys && json_is_string(shown) && !json_equal(value, shown) &&
            json_string_length(shown) == 0)
            has_dropped |= json_object_del(blanked, key) == 0;
        else
            has_dropped |= drop_keys(value, shown, g_strv_contains(key_holders, key));
    }
    return has_dropped;
}

static json_t *blank(json_t *settings, bool *has_dropped)
{
    char *text = json_dumps(settings, JSON_INDENT(2));
    g_autoptr(GBytes) whole = g_bytes_new_take(text, text ? strlen(text) : 0);
    g_autoptr(GBytes) shown = logins_blank(LOGIN_JSON, whole);
    json_t *blanked = json_loadb(g_bytes_get_data(shown, NULL), g_bytes_get_size(shown), 0, NULL)
                          ?: json_object();

    *has_dropped = drop_keys(settings, blanked, false);
    return blanked;
}

json_t *blanked_json(json_t *settings)
{
    return blank(settings, &(bool){false});
}

json_t *blanked_read_user_file(const char *path, const struct home_job *view)
{
    g_autofree char *real = visibility_resolve(view->visibility, path);
    json_t *plain = persist_read_json(real);
    g_autoptr(GBytes) bytes = NULL;

    if (plain || !real || persist_read_file(real, &bytes) < 0)
        return plain;
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL) ?: "", g_bytes_get_size(bytes));

    return jsonc_read(text);
}

int blanked_copy_settings(const struct persistent *place, const char *copy,
                          const struct home_job *view)
{
    for (const char *const *name = place->agent->with_keys; name && *name; name++) {
        g_autofree char *path = ux_path_join(place->top, *name), *shown = ux_path_join(copy, *name);
        g_autoptr(json_t) settings = blanked_read_user_file(path, view);
        bool has_dropped;
        g_autoptr(json_t) blanked = blank(settings, &has_dropped);

        TRY(has_dropped ? persist_write_json(shown, blanked) : 0);
    }
    return 0;
}
