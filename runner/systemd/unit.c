#include "systemd/unit.h"

#include <string.h>

#include "systemd/systemd.h"
#include "ux/error.h"
#include "ux/privilege.h"

#define UNIT SYSTEMD_NAME ".Unit"
#define SERVICE SYSTEMD_NAME ".Service"

enum {
    /* A service that does not say when it is ready counts as up if it lasts this long. */
    SETTLE_MICROSECONDS = 400000,
    PAUSE_MICROSECONDS = 10000,
    TIMEOUT_SECONDS = 600,
};

/* When a verb that a package's script asked for applies to a unit that is not running. */
enum need {
    IF_RUNNING,
    IF_ENABLED,
    IF_FAILED,
};

static const struct verb {
    const char *name, *method;
    enum need need;
    const char *reverse; /* for a unit that was running */
} verbs[] = {
    {"stop", "StopUnit", IF_RUNNING, "restart"},
    {"start", "StartUnit", IF_ENABLED, NULL},
    {"restart", "RestartUnit", IF_ENABLED, "restart"},
    {"try-restart", "TryRestartUnit", IF_RUNNING, "restart"},
    {"reload", "ReloadUnit", IF_RUNNING, "reload-or-restart"},
    {"reload-or-restart", "ReloadOrRestartUnit", IF_ENABLED, "reload-or-restart"},
    {"try-reload-or-restart", "ReloadOrTryRestartUnit", IF_RUNNING, "reload-or-restart"},
    {"stop-or-restart", "RestartUnit", IF_FAILED, "stop-or-restart"},
};
static const struct verb *const stop = &verbs[0];

struct unit {
    sd_bus *bus;
    const char *name;
    char *path;
    char *job, *result;
};

static void unit_clear(struct unit *unit)
{
    systemd_close(&unit->bus);
    g_free(unit->path);
    g_free(unit->job);
    g_free(unit->result);
}

static const struct verb *find_verb(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        if (strcmp(name, verbs[i].name) == 0)
            return &verbs[i];
    return NULL;
}

bool unit_knows_verb(const char *verb)
{
    return find_verb(verb);
}

bool unit_has_manager(void)
{
    return access("/run/systemd/system", F_OK) == 0;
}

/* Calls a method of the manager's. RET, unless NULL, gets the object that it names. */
static int call(struct unit *unit, const char *method, const char *types, char **ret)
{
    AUTO(systemd_drop_error) sd_bus_error error = SD_BUS_ERROR_NULL;
    AUTO(systemd_drop_message) sd_bus_message *reply = NULL;
    const char *path = NULL;
    int r = systemd_api.bus_call_method(unit->bus, SYSTEMD_MANAGER, method, &error, &reply, types,
                                        unit->name, "replace");

    if (r >= 0 && ret)
        r = systemd_api.bus_message_read(reply, "o", &path);
    if (r < 0)
        return ux_refuse(-EIO, "systemd says: %s", error.message ?: strerror(-r));
    if (ret)
        *ret = g_strdup(path);
    return 0;
}

static int connect_to_system(struct unit *unit)
{
    TRY(systemd_load());
    if (unit_has_manager() && systemd_connect(&unit->bus) >= 0)
        return 0;
    return ux_remedy(
        ux_refuse(UX_UNREACHABLE, "systemd is not running, so no unit can be restarted"),
        "restart the service from a --verify command instead");
}

static int open_unit(struct unit *unit)
{
    TRY(connect_to_system(unit));
    return call(unit, "LoadUnit", "s", &unit->path);
}

/* Returns a property of the unit, for g_free(). It is empty if there is no such property. */
static char *text_of(const struct unit *unit, const char *interface, const char *property)
{
    char *value = NULL;

    systemd_api.bus_get_property_string(unit->bus, SYSTEMD_NAME, unit->path, interface, property,
                                        NULL, &value);
    return value ?: g_strdup("");
}

/* CHOICES has a space before and after each word. */
static bool is_one_of(const struct unit *unit, const char *interface, const char *property,
                      const char *choices)
{
    g_autofree char *value = text_of(unit, interface, property),
                    *padded = g_strconcat(" ", value, " ", NULL);
    return *value && strstr(choices, padded);
}

static bool runs(const struct unit *unit)
{
    return !is_one_of(unit, UNIT, "ActiveState", " inactive failed ");
}

static bool is_true(const struct unit *unit, const char *property)
{
    int value = 0;

    systemd_api.bus_get_property_trivial(unit->bus, SYSTEMD_NAME, unit->path, UNIT, property, NULL,
                                         'b', &value);
    return value;
}

static uint64_t up_since(const struct unit *unit)
{
    uint64_t value = 0;

    if (is_one_of(unit, UNIT, "ActiveState", " active reloading "))
        systemd_api.bus_get_property_trivial(unit->bus, SYSTEMD_NAME, unit->path, UNIT,
                                             "ActiveEnterTimestampMonotonic", NULL, 't', &value);
    return value;
}

static int on_job_removed(sd_bus_message *message, void *context, sd_bus_error *unused)
{
    struct unit *unit = context;
    const char *job, *name, *result;
    uint32_t id;

    if (systemd_api.bus_message_read(message, "uoss", &id, &job, &name, &result) >= 0 &&
        !unit->result && g_strcmp0(job, unit->job) == 0)
        unit->result = g_strdup(result);
    return 0;
}

static int run_job(struct unit *unit, const char *method)
{
    const int64_t deadline = g_get_monotonic_time() + (int64_t)TIMEOUT_SECONDS * G_USEC_PER_SEC;

    TRY_AS(systemd_api.bus_match_signal(unit->bus, NULL, NULL, "/org/freedesktop/systemd1",
                                        SYSTEMD_NAME ".Manager", "JobRemoved", on_job_removed,
                                        unit),
           "cannot listen to systemd");
    TRY(call(unit, "Subscribe", "", NULL));
    TRY(call(unit, method, "ss", &unit->job));
    while (!unit->result) {
        if (g_get_monotonic_time() > deadline)
            return ux_refuse(-ETIMEDOUT, "it was still starting after %d seconds", TIMEOUT_SECONDS);
        if (TRY_AS(systemd_api.bus_process(unit->bus, NULL), "cannot hear from systemd") == 0)
            systemd_api.bus_wait(unit->bus, G_USEC_PER_SEC);
    }
    return 0;
}

static bool stays_up(const struct unit *unit)
{
    const uint64_t since = up_since(unit);
    const int64_t settled =
        g_get_monotonic_time() +
        (is_one_of(unit, SERVICE, "Type", " simple exec idle ") ? SETTLE_MICROSECONDS : 0);

    while (since && g_get_monotonic_time() < settled) {
        g_usleep(PAUSE_MICROSECONDS);
        if (up_since(unit) != since)
            return false;
    }
    return since != 0;
}

/* A package may well start a unit that has nothing to do on this machine. */
static int check_up(const struct unit *unit, bool is_scripted)
{
    const bool is_done = strcmp(unit->result, "done") == 0;

    if (is_done && (is_one_of(unit, SERVICE, "Type", " oneshot ") || stays_up(unit)))
        return 0;

    g_autofree char *result = text_of(unit, SERVICE, "Result");
    const bool is_clean = !*result || strcmp(result, "success") == 0;
    if (is_done && is_clean && is_scripted && is_one_of(unit, UNIT, "ActiveState", " inactive "))
        return 0;
    return ux_remedy(ux_refuse(-EIO, "it did not %s (%s)", is_done ? "stay up" : "start",
                               !is_clean ? result
                               : is_done ? "it ended"
                                         : unit->result),
                     "see `journalctl -u %s`", unit->name);
}

/*
 * Returns the verb to use, or NULL to do nothing. A package's script cannot see what is running, so
 * it asks for everything that might be.
 */
static const struct verb *adapt(const struct unit *unit, const struct verb *verb, bool is_running,
                                bool is_scripted)
{
    if (!is_scripted && verb->need != IF_FAILED)
        return verb;
    if (!is_one_of(unit, UNIT, "LoadState", " loaded "))
        return is_running ? stop : NULL;
    return is_running || !is_scripted ||
                   (verb->need == IF_FAILED && is_one_of(unit, UNIT, "ActiveState", " failed ")) ||
                   (verb->need == IF_ENABLED &&
                    is_one_of(unit, UNIT, "UnitFileState", " enabled enabled-runtime generated "))
               ? verb
               : NULL;
}

int unit_carry_out(const struct ux_host_action *action, const char **reverse)
{
    AUTO(unit_clear) struct unit unit = {.name = action->target};
    const struct verb *verb = find_verb(action->verb);

    *reverse = NULL;
    if (!verb)
        return ux_refuse(-EINVAL, "this version does not know how to %s a unit", action->verb);
    TRY(open_unit(&unit));
    if (is_true(&unit, "NeedDaemonReload"))
        TRY(call(&unit, "Reload", "", NULL));

    const bool is_running = runs(&unit);
    verb = adapt(&unit, verb, is_running, action->is_scripted);
    if (!verb || (is_running && !verb->reverse))
        return 0;
    *reverse = is_running || !action->is_scripted ? verb->reverse : stop->name;
    /* systemd would refuse to start a unit that has failed too often. */
    call(&unit, "ResetFailedUnit", "s", NULL);
    TRY(run_job(&unit, verb->method));
    return verb == stop ? 0 : check_up(&unit, action->is_scripted);
}

bool unit_is_running(const char *name)
{
    AUTO(unit_clear) struct unit unit = {.name = name};
    return open_unit(&unit) == 0 && runs(&unit);
}

static void add_open_files(uint32_t pid, GHashTable *files)
{
    g_autofree char *folder = g_strdup_printf("/proc/%u/fd", pid);

    EACH_NAME_IN (name, folder) {
        g_autofree char *link = g_build_filename(folder, name, NULL);
        char *path = g_file_read_link(link, NULL);

        if (path)
            g_hash_table_add(files, path);
    }
}

GHashTable *unit_list_open_files(const char *name)
{
    GHashTable *files = ux_table_new(NULL);
    AUTO(unit_clear) struct unit unit = {.name = name};
    AUTO(systemd_drop_message) sd_bus_message *reply = NULL;
    uint32_t pid;

    if (connect_to_system(&unit) < 0 ||
        systemd_api.bus_call_method(unit.bus, SYSTEMD_MANAGER, "GetUnitProcesses", NULL, &reply,
                                    "s", name) < 0 ||
        systemd_api.bus_message_enter_container(reply, 'a', "(sus)") < 0)
        return files;
    while (systemd_api.bus_message_read(reply, "(sus)", NULL, &pid, NULL) > 0)
        add_open_files(pid, files);
    return files;
}

int unit_reload_all(void)
{
    AUTO(unit_clear) struct unit none = {0};

    TRY(connect_to_system(&none));
    return call(&none, "Reload", "", NULL);
}

int ux_unit_check(const char *name)
{
    AUTO(unit_clear) struct unit unit = {.name = name};

    TRY(ux_unit_check_name(name));
    TRY(open_unit(&unit));

    g_autofree char *id = text_of(&unit, UNIT, "Id");
    if (strcmp(id, name) == 0)
        return 0;
    return ux_remedy(ux_refuse(UX_NOT_ALLOWED, "%s is another name for %s", name, id), "ask for %s",
                     id);
}

int ux_unit_restart(const char *unit)
{
    const char *reverse;
    return unit_carry_out(&(struct ux_host_action){"restart", unit, ""}, &reverse);
}
