/* The D-Bus service. Each call runs in a worker process, so that no call waits for another. */
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <systemd/sd-bus.h>
#include <systemd/sd-event.h>

#include "ux/loop.h"
#include "uxd/uxd.h"

enum {
    MOST_CALLS = 16 /* at once, for one user */
};

struct service {
    sd_event *event;
    sd_bus *bus;
    GHashTable *peers; /* by unique name */
    GPtrArray *calls;
};

struct peer {
    struct service *service;
    char *name;
    sd_bus_track *track;
    GHashTable *passwords; /* the key_of() each task for which the caller gave a password */
};

struct call {
    struct service *service;
    sd_bus_message *message; /* the strings of the task point into this */
    struct task task;
    struct outcome *outcome; /* shared with the worker */
    pid_t worker;
};

static void peer_free(void *pointer)
{
    struct peer *peer = pointer;

    sd_bus_track_unref(peer->track);
    g_hash_table_unref(peer->passwords);
    g_free(peer->name);
    g_free(peer);
}

static int on_peer_gone(sd_bus_track *track, void *context)
{
    const struct peer *peer = context;

    EACH (const struct call, call, peer->service->calls)
        if (strcmp(call->task.sender, peer->name) == 0)
            kill(call->worker, SIGTERM);
    g_hash_table_remove(peer->service->peers, peer->name);
    return 1;
}

static int find_peer(struct service *service, const char *name, struct peer **ret)
{
    struct peer *peer = g_hash_table_lookup(service->peers, name);

    if (!peer) {
        peer = NEW(peer, service, g_strdup(name), NULL, ux_table_new(NULL));
        g_hash_table_insert(service->peers, peer->name, peer);
        TRY_AS(sd_bus_track_new(service->bus, &peer->track, on_peer_gone, peer),
               "cannot follow the caller");
        TRY_AS(sd_bus_track_add_name(peer->track, name), "the caller is gone");
    }
    *ret = peer;
    return 0;
}

static char *key_of(const struct task *task)
{
    return g_strjoin(" ", task->action, task->target, task->agent, NULL);
}

static int reply_with_error(sd_bus_message *message, const struct ux_error *error)
{
    g_autofree char *line = g_strdelimit(g_strdup(error->message), "\n", ' ');
    g_autofree char *whole = g_strconcat(line, *error->remedy ? "\n" : "", error->remedy, NULL);
    g_autofree char *valid = g_utf8_make_valid(whole, -1);

    sd_bus_reply_method_errorf(message, ux_privilege_error_name(error->code), "%s", valid);
    return 1;
}

static int on_worker_done(sd_event_source *source, const siginfo_t *info, void *context)
{
    struct call *call = context;
    const struct outcome *outcome = call->outcome;
    const struct peer *peer = g_hash_table_lookup(call->service->peers, call->task.sender);

    if (info->si_code != CLD_EXITED)
        task_record(&call->task, "cancelled", 0);
    if (peer && outcome->took_password)
        g_hash_table_add(peer->passwords, key_of(&call->task));
    if (outcome->error.code < 0)
        reply_with_error(call->message, &outcome->error);
    else
        sd_bus_reply_method_return(call->message, *call->task.ticket ? "t" : "", outcome->revision);
    g_ptr_array_remove(call->service->calls, call);
    sd_bus_message_unref(call->message);
    munmap(call->outcome, sizeof *call->outcome);
    g_free(call);
    return 0;
}

static _Noreturn void work(const struct task *task, struct outcome *outcome)
{
    closefrom(STDERR_FILENO + 1);
    ux_commit_unblock_signals(NULL);

    const int r = task_run(task, outcome);
    outcome->error = *ux_error();
    outcome->error.code = r;
    _exit(0);
}

static int identify(struct service *service, sd_bus_message *message, struct task *task)
{
    AUTO(sd_bus_creds_unrefp) sd_bus_creds *credentials = NULL;
    struct peer *peer;
    unsigned calls = 0;

    task->sender = sd_bus_message_get_sender(message);
    task->may_prompt = sd_bus_message_get_allow_interactive_authorization(message) > 0;
    TRY_AS(sd_bus_query_sender_creds(message, SD_BUS_CREDS_EUID, &credentials),
           "the caller is gone");
    TRY_AS(sd_bus_creds_get_euid(credentials, &task->uid), "the caller is not known");
    EACH (const struct call, call, service->calls)
        calls += call->task.uid == task->uid;
    if (calls >= MOST_CALLS)
        return ux_remedy(ux_refuse(UX_UNREACHABLE, "uxd has %d calls of yours already", MOST_CALLS),
                         "wait for one to end");
    TRY(find_peer(service, task->sender, &peer));

    g_autofree char *key = key_of(task);
    task->had_password = g_hash_table_contains(peer->passwords, key);
    return 0;
}

static int start(struct service *service, sd_bus_message *message, struct task task)
{
    TRY(task_check(&task));
    TRY(identify(service, message, &task));

    struct outcome *outcome =
        mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (outcome == MAP_FAILED)
        return ux_fail(ux_errno(), "cannot start on that");
    outcome->error = (struct ux_error){UX_UNREACHABLE, "uxd was stopped"};

    g_assert(ux_is_single_threaded());
    const pid_t worker = SYS(fork());
    if (worker == 0)
        work(&task, outcome);
    if (worker < 0) {
        munmap(outcome, sizeof *outcome);
        return ux_fail(worker, "cannot start on that");
    }

    struct call *call = NEW(call, service, sd_bus_message_ref(message), task, outcome, worker);
    g_ptr_array_add(service->calls, call);
    return TRY_AS(sd_event_add_child(service->event, NULL, worker, WEXITED, on_worker_done, call),
                  "cannot wait for that");
}

/* Handles every method. sd-bus has already checked the message's signature. */
static int on_call(sd_bus_message *message, void *service, sd_bus_error *unused)
{
    struct task task = {.target = "", .agent = "", .ticket = ""};
    const char *method = sd_bus_message_get_member(message);

    if (strcmp(method, "Authorize") == 0) {
        task.only_asks = true;
        TRY(sd_bus_message_read(message, "sss", &task.action, &task.target, &task.agent));
    } else if (strcmp(method, "Install") == 0) {
        task.action = "install";
        TRY(sd_bus_message_read(message, "sss", &task.target, &task.agent, &task.ticket));
    } else if (strcmp(method, "Restart") == 0) {
        task.action = "restart";
        TRY(sd_bus_message_read(message, "ss", &task.target, &task.agent));
    } else {
        task.action = "undo";
        TRY(sd_bus_message_read(message, "s", &task.ticket));
    }
    return start(service, message, task) < 0 ? reply_with_error(message, ux_error()) : 1;
}

/* clang-format off */
static const sd_bus_vtable methods[] = {
    SD_BUS_VTABLE_START(0),
    SD_BUS_METHOD_WITH_ARGS("Authorize", SD_BUS_ARGS("s", action, "s", target, "s", agent),
                            SD_BUS_NO_RESULT, on_call, SD_BUS_VTABLE_UNPRIVILEGED),
    SD_BUS_METHOD_WITH_ARGS("Install", SD_BUS_ARGS("s", package, "s", agent, "s", ticket),
                            SD_BUS_RESULT("t", revision), on_call, SD_BUS_VTABLE_UNPRIVILEGED),
    SD_BUS_METHOD_WITH_ARGS("UndoInstall", SD_BUS_ARGS("s", ticket),
                            SD_BUS_RESULT("t", revision), on_call, SD_BUS_VTABLE_UNPRIVILEGED),
    SD_BUS_METHOD_WITH_ARGS("Restart", SD_BUS_ARGS("s", unit, "s", agent),
                            SD_BUS_NO_RESULT, on_call, SD_BUS_VTABLE_UNPRIVILEGED),
    SD_BUS_VTABLE_END,
};
/* clang-format on */

int service_run(void)
{
    static struct service service; /* it lasts until the process is stopped */
    sigset_t children;

    service.peers = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, peer_free);
    service.calls = g_ptr_array_new();
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    umask(022);
    TRY_AS(SYS(chdir("/")), "cannot enter /");
    TRY_AS(sd_event_new(&service.event), "cannot make an event loop");
    TRY_AS(sd_bus_open_system(&service.bus), "cannot reach the system bus");
    TRY_AS(sd_bus_add_object_vtable(service.bus, NULL, UXD_PATH, UXD_NAME, methods, &service),
           "cannot offer " UXD_PATH);
    TRY_AS(sd_bus_request_name(service.bus, UXD_NAME, 0), "cannot take the name " UXD_NAME);
    TRY_AS(sd_bus_attach_event(service.bus, service.event, 0), "cannot listen to the bus");
    sd_bus_set_exit_on_disconnect(service.bus, true);
    return TRY_AS(sd_event_loop(service.event), "cannot listen to the bus");
}
