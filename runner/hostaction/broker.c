#include "hostaction/broker.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

#include "systemd/systemd.h"
#include "systemd/unit.h"
#include "ux/error.h"

#define SECONDS(count) ((uint64_t)(count)*G_USEC_PER_SEC)
#define CHECK_TIMEOUT SECONDS(30)
#define PASSWORD_TIMEOUT SECONDS(120)
#define ACTION_TIMEOUT SECONDS(2 * 3600) /* uxd has shorter limits of its own */

int broker_connect(struct broker *broker)
{
    if (broker->bus)
        return 0;
    TRY(systemd_load());

    const int r = systemd_api.bus_open_system(&broker->bus);
    if (r < 0)
        return ux_remedy(ux_refuse(UX_UNREACHABLE, "there is no system bus: %s", strerror(-r)),
                         "install and start dbus");
    /* This is a copy, since sd-bus may close its own descriptor. */
    broker->fd = fcntl(systemd_api.bus_get_fd(broker->bus), F_DUPFD_CLOEXEC, 0);
    return 0;
}

void broker_close(struct broker *broker)
{
    if (broker->bus)
        fd_close(&broker->fd);
    systemd_close(&broker->bus);
}

void broker_interrupt(const struct broker *broker)
{
    shutdown(broker->fd, SHUT_RDWR);
}

/* A second line of uxd's message is its remedy. */
static int describe(int r, const sd_bus_error *error, bool is_interactive)
{
    const char *message = error->message ?: strerror(-r), *remedy = strchr(message, '\n');
    const int code = ux_privilege_error_code(error->name);

    if (code)
        return ux_remedy(ux_refuse(code, "%.*s", (int)strcspn(message, "\n"), message), "%s",
                         remedy ? remedy + 1 : "");
    if (g_strcmp0(error->name, SD_BUS_ERROR_SERVICE_UNKNOWN) == 0)
        return ux_remedy(ux_refuse(UX_UNREACHABLE, "uxd is not on the system bus"),
                         "install Uncaged for the whole system, with `sudo meson install`");
    if (r == -ETIMEDOUT && is_interactive)
        return ux_remedy(ux_refuse(UX_UNREACHABLE, "no one answered polkit's prompt in time"),
                         "ask again");
    return ux_remedy(ux_refuse(UX_UNREACHABLE, "uxd gave no answer: %s", message),
                     "see `journalctl -t uxd`");
}

struct call {
    const char *method, *types;
    uint64_t microseconds;
    bool is_interactive;
    uint64_t *number; /* gets the reply, or is NULL if there is none */
};

static int send_call(sd_bus *bus, const struct call *what, va_list arguments, sd_bus_error *error)
{
    AUTO(systemd_drop_message) sd_bus_message *message = NULL, *reply = NULL;

    TRY(systemd_api.bus_message_new_method_call(bus, &message, UXD_NAME, UXD_PATH, UXD_NAME,
                                                what->method));
    TRY(systemd_api.bus_message_appendv(message, what->types, arguments));
    TRY(systemd_api.bus_message_set_allow_interactive_authorization(message, what->is_interactive));
    TRY(systemd_api.bus_call(bus, message, what->microseconds, error, &reply));
    return what->number ? systemd_api.bus_message_read(reply, "t", what->number) : 0;
}

static int call(struct broker *broker, const struct call *what, ...)
{
    AUTO(systemd_drop_error) sd_bus_error error = SD_BUS_ERROR_NULL;
    va_list arguments;

    TRY(broker_connect(broker));
    va_start(arguments, what);
    const int r = send_call(broker->bus, what, arguments, &error);
    va_end(arguments);
    return r < 0 ? describe(r, &error, what->is_interactive) : 0;
}

bool broker_is_needed(const struct ux_host_action *action)
{
    return ux_host_action_is_install(action) || geteuid() != 0;
}

int broker_authorize(struct broker *broker, const struct ux_host_action *action, const char *agent)
{
    if (!broker_is_needed(action))
        return action->is_scripted ? 0 : ux_unit_check(action->target);
    return call(broker, &(struct call){"Authorize", "sss", CHECK_TIMEOUT}, action->verb,
                action->target, agent);
}

/*
 * A desktop's prompt is tried first, since a job cannot imitate it. polkit's own way to prefer that
 * prompt fails outside a login session.
 */
int broker_authenticate(struct broker *broker, const struct ux_host_action *action,
                        const char *agent, bool on_terminal, uint64_t microseconds)
{
    const struct call authorize = {"Authorize", "sss", microseconds ?: PASSWORD_TIMEOUT, true};
    int r = call(broker, &authorize, action->verb, action->target, agent);
    const pid_t prompt = r == UX_NEEDS_PASSWORD && on_terminal ? prompt_start() : 0;

    if (prompt)
        r = call(broker, &authorize, action->verb, action->target, agent);
    prompt_stop(prompt);
    return r;
}

int broker_install(struct broker *broker, const struct ux_host_action *action, const char *agent,
                   uint64_t *revision)
{
    return call(broker, &(struct call){"Install", "sss", ACTION_TIMEOUT, .number = revision},
                action->target, agent, action->ticket);
}

int broker_undo_install(struct broker *broker, const char *ticket, uint64_t *revision)
{
    return call(broker, &(struct call){"UndoInstall", "s", ACTION_TIMEOUT, .number = revision},
                ticket);
}

int broker_restart(struct broker *broker, const struct ux_host_action *action, const char *agent,
                   const char **reverse)
{
    if (!broker_is_needed(action))
        return unit_carry_out(action, reverse);
    *reverse = action->verb;
    return call(broker, &(struct call){"Restart", "ss", ACTION_TIMEOUT}, action->target, agent);
}

/* Any answer about this package, even a refusal, shows that polkit is there. */
int ux_check_privilege(void)
{
    AUTO(broker_close) struct broker broker = {0};
    const int r =
        broker_authorize(&broker, &(struct ux_host_action){"install", "uncaged", "0"}, "");

    return r == UX_NOT_ALLOWED || r == UX_NEEDS_PASSWORD ? 0 : r;
}
