/* The method `events`: a thread follows the workspace's audit log, and sends its records. */
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>

#include "api/internal.h"
#include "ux/audit.h"
#include "ux/text.h"

enum {
    INTERVAL_MILLISECONDS = 50
};

struct follower {
    const char *workspace;
    json_t *params;
    struct ux_audit_tail *tail; /* NULL until the workspace has a store */
    int stop;
    GThread *thread;
};

static GMutex lock;
static struct follower *current;

/* By default, leaves out what a job does all the time, unless that was refused. */
static bool is_wanted(const json_t *params, const json_t *record)
{
    static const char *const frequent[] = {"read",    "write",  "list", "exec",
                                           "syscall", "change", NULL};
    const json_t *kinds = json_object_get(params, "kinds"),
                 *transaction = json_object_get(params, "transaction");

    if (transaction && !json_equal(transaction, json_object_get(record, "transaction")))
        return false;
    EACH_JSON (kind, kinds)
        if (json_equal(kind, json_object_get(record, "kind")))
            return true;
    return !kinds && (ux_audit_is_refusal(record) ||
                      !g_strv_contains(frequent, ux_json_text(record, "kind")));
}

static void send_record(void *context, json_t *record)
{
    const struct follower *follower = context;

    g_auto(GStrv) asked = g_strsplit(ux_json_text(record, "question"), " ", 2);

    /* The log has a question in words, and `answer` takes its target. */
    if (*asked && asked[1] &&
        strcmp(ux_json_text(record, "kind"), ux_event_names[UX_EVENT_QUESTION]) == 0)
        json_object_update_new(record,
                               json_pack("{s:s, s:s}", "action", asked[0], "target", asked[1]));
    if (is_wanted(follower->params, record))
        wire_notify("event", json_incref(record));
}

static void open_tail(struct follower *follower, bool from_start)
{
    g_autofree char *store = NULL;

    if (!follower->tail && ux_workspace_locate(follower->workspace, &store) == 0)
        follower->tail = ux_audit_tail_new(store, from_start);
}

static void *follow(void *context)
{
    struct follower *follower = context;

    for (bool is_last = false; !is_last;) {
        is_last = poll(&(struct pollfd){follower->stop, POLLIN}, 1, INTERVAL_MILLISECONDS) > 0;
        open_tail(follower, true);
        if (follower->tail)
            ux_audit_tail_read(follower->tail, send_record, follower);
    }
    return NULL;
}

static void follower_free(struct follower *follower)
{
    eventfd_write(follower->stop, 1);
    g_thread_join(follower->thread);
    close(follower->stop);
    ux_audit_tail_free(follower->tail);
    json_decref(follower->params);
    g_free(follower);
}

int feed_call(struct api_call *call)
{
    EACH_JSON (kind, json_object_get(call->params, "kinds")) {
        if (ux_event_find(json_string_value(kind)) < UX_EVENT_KINDS)
            continue;

        g_autofree char *remedy = ux_text_suggest(json_string_value(kind), ux_event_names);
        return ux_remedy(
            ux_refuse(UX_USAGE, "there are no events of the kind '%.40s'", json_string_value(kind)),
            "%s", remedy);
    }

    const int stop = TRY_AS(SYS(eventfd(0, EFD_CLOEXEC)), "cannot follow the audit log");
    LOCKED(&lock);

    g_clear_pointer(&current, follower_free);
    current = NEW(follower, call->workspace, json_incref(call->params), .stop = stop);
    open_tail(current, false);
    current->thread = g_thread_new("events", follow, current);
    return 0;
}

void feed_stop(void)
{
    LOCKED(&lock);

    g_clear_pointer(&current, follower_free);
}
