#include "api/owned.h"

#include <string.h>

enum {
    TRANSACTIONS_MAX = 64
};

/* The lock is held while a job starts, so that two calls at once do not both start it. */
static struct {
    GMutex lock;
    const char *given;
    json_t *rights;
    char *main;      /* NULL until it is first used */
    json_t *serials; /* for each name, oldest first, which transaction it meant */
    unsigned count;
} owned;

void owned_begin(const char *name, json_t *rights)
{
    owned.given = name;
    owned.rights = rights;
    owned.serials = json_object();
}

GPtrArray *owned_end(void)
{
    GPtrArray *names = ux_list_new();
    const char *name;
    json_t *serial;

    json_object_foreach (owned.serials, name, serial)
        g_ptr_array_add(names, g_strdup(name));
    g_clear_pointer(&owned.main, g_free);
    json_decref(owned.serials);
    return names;
}

/* NAME may be NULL. */
static int start(const struct api_call *call, const char *name, bool must_be_new, json_t *result)
{
    g_autoptr(json_t) params = json_deep_copy(owned.rights);

    json_object_update_new(params, json_pack("{s:s*, s:b}", "name", name, "new", must_be_new));
    return methods_call(
        &(struct api_call){call->workspace, .method = "start", .params = params, .result = result});
}

static int ensure_job(const struct api_call *call, const char *name)
{
    g_autoptr(json_t) result = json_object();
    const int connection = fleet_connect(call->workspace, name);

    if (connection >= 0)
        fleet_release(name, connection);
    return connection == -ESRCH ? start(call, name, false, result) : MIN(connection, 0);
}

/* The serial number of the transaction NAME, or 0 if there is none. */
static json_int_t find_serial(const struct api_call *call, const char *name)
{
    g_autoptr(json_t) none = json_object(), listed = json_object();

    methods_call(&(struct api_call){call->workspace, .method = "transactions", .params = none,
                                    .result = listed});
    EACH_JSON (each, json_object_get(listed, "transactions"))
        if (strcmp(ux_json_text(each, "name"), name) == 0)
            return ux_json_number(each, "serial");
    return 0;
}

static void adopt(const struct api_call *call, const char *name)
{
    json_object_set_new(owned.serials, name, json_integer(find_serial(call, name)));
}

/* Once a transaction has ended, the user may give its name to another. */
static bool is_owned(const struct api_call *call, const char *name)
{
    const json_int_t serial = ux_json_number(owned.serials, name);

    return serial && (g_strcmp0(name, owned.given) == 0 || fleet_has(name) ||
                      find_serial(call, name) == serial);
}

static int begin_main(const struct api_call *call)
{
    g_autoptr(json_t) result = json_object();

    TRY(owned.given ? ensure_job(call, owned.given) : start(call, NULL, true, result));
    ux_replace(&owned.main, g_strdup(owned.given ?: ux_json_text(result, "transaction")));
    adopt(call, owned.main);
    return 0;
}

int owned_enter(struct api_call *call, bool needs_job)
{
    const char *name = json_string_value(json_object_get(call->params, "transaction"));
    LOCKED(&owned.lock);

    if ((!name || g_strcmp0(name, owned.given) == 0) &&
        (!owned.main || !is_owned(call, owned.main)))
        TRY(begin_main(call));
    if (!name)
        json_object_set_new(call->params, "transaction", json_string(name = owned.main));
    else if (!is_owned(call, name))
        return ux_remedy(
            ux_error_as("no-transaction",
                        ux_refuse(-EPERM, "'%.80s' is not one of your transactions", name)),
            "leave out `transaction`, or give one that you made with `start` or `fork`");
    return needs_job ? ensure_job(call, name) : 0;
}

int owned_count(void)
{
    LOCKED(&owned.lock);

    if (owned.count == TRANSACTIONS_MAX)
        return ux_remedy(
            ux_refuse(-EDQUOT, "you have made %d transactions already", TRANSACTIONS_MAX),
            "rewind one of them, and use it again");
    owned.count++;
    return 0;
}

int owned_add(struct api_call *call)
{
    const char *name = ux_json_text(call->params, "name");

    TRY(owned_count());
    LOCKED(&owned.lock);
    TRY(strcmp(call->method, "start") == 0 ? start(call, name, true, call->result)
                                           : methods_call(call));
    adopt(call, name);
    return 0;
}
