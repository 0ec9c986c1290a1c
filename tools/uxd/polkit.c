/* Asking polkit. The subject is the caller's bus connection, which no other process can imitate. */
#include <string.h>
#include <systemd/sd-bus.h>

#include "uxd/uxd.h"

#define POLKIT "org.freedesktop.PolicyKit1"

enum {
    ALLOW_USER_INTERACTION = 1,
    ANSWER_TIMEOUT = 20 * G_USEC_PER_SEC,
    PASSWORD_TIMEOUT = 600 * G_USEC_PER_SEC,
};

static int compose(sd_bus *bus, const struct task *task, uint32_t flags, sd_bus_message **ret)
{
    g_autofree char *action = g_strconcat(UXD_NAME ".", task->action, NULL);
    const char *what = strcmp(task->action, "restart") == 0 ? "unit" : "package";

    TRY(sd_bus_message_new_method_call(bus, ret, POLKIT, "/org/freedesktop/PolicyKit1/Authority",
                                       POLKIT ".Authority", "CheckAuthorization"));
    return sd_bus_message_append(*ret, "(sa{sv})sa{ss}us", "system-bus-name", 1, "name", "s",
                                 task->sender, action, 2, "agent", task->agent, what, task->target,
                                 flags, "");
}

static int check(sd_bus *bus, const struct task *task, bool prompts)
{
    AUTO(sd_bus_message_unrefp) sd_bus_message *message = NULL, *reply = NULL;
    AUTO(sd_bus_error_free) sd_bus_error error = SD_BUS_ERROR_NULL;
    int is_authorized = false, is_challenge = false;
    int r = compose(bus, task, prompts ? ALLOW_USER_INTERACTION : 0, &message);

    r = r < 0 ? r
              : sd_bus_call(bus, message, prompts ? PASSWORD_TIMEOUT : ANSWER_TIMEOUT, &error,
                            &reply);
    r = r < 0 ? r : sd_bus_message_enter_container(reply, 'r', "bba{ss}");
    r = r < 0 ? r : sd_bus_message_read(reply, "bb", &is_authorized, &is_challenge);
    if (sd_bus_error_has_name(&error, SD_BUS_ERROR_SERVICE_UNKNOWN))
        return ux_remedy(ux_refuse(UX_UNREACHABLE, "polkit is not on the system bus"),
                         "install polkitd");
    if (r < 0)
        return ux_remedy(
            ux_refuse(UX_UNREACHABLE, "polkit gave no answer: %s", error.message ?: strerror(-r)),
            "see `journalctl -u polkit`");
    if (is_authorized)
        return 0;
    if (is_challenge)
        return ux_remedy(
            ux_refuse(UX_NEEDS_PASSWORD, "polkit wants a password to %s %s%s", task->action,
                      task->target, prompts ? ", and has nowhere to ask for it" : ""),
            "run it on a terminal or a desktop; or have an administrator allow it with a rule");
    if (prompts)
        return ux_refuse(UX_NOT_ALLOWED, "polkit was not given the password to %s %s", task->action,
                         task->target);
    return ux_remedy(
        ux_refuse(UX_NOT_ALLOWED, "polkit does not allow you to %s %s", task->action, task->target),
        "an administrator can allow it with a rule in /etc/polkit-1/rules.d");
}

/* polkit is asked anew each time, so a rule that now says no outranks an earlier password. */
int polkit_ask(const struct task *task)
{
    AUTO(sd_bus_flush_close_unrefp) sd_bus *bus = NULL;

    if (sd_bus_open_system(&bus) < 0)
        return ux_refuse(UX_UNREACHABLE, "uxd cannot reach the system bus");

    const int r = check(bus, task, false);
    if (r != UX_NEEDS_PASSWORD)
        return r;
    if (task->had_password)
        return 0;
    return task->may_prompt ? check(bus, task, true) ?: true : r;
}
