/* Checking, authorizing, journalling and carrying out one call. */
#define SD_JOURNAL_SUPPRESS_LOCATION
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <systemd/sd-journal.h>

#include "ux/text.h"
#include "uxd/uxd.h"

#define LOCK "/run/uxd.lock"

enum {
    LONGEST_AGENT = 64,
    LONGEST_TICKET = 32
};

static bool is_made_of(const char *word, const char *characters, size_t longest)
{
    return !word[strspn(word, characters)] && strlen(word) <= longest;
}

int task_check(const struct task *task)
{
    const bool is_restart = strcmp(task->action, "restart") == 0,
               is_install = strcmp(task->action, "install") == 0;

    if (task->only_asks && !is_restart && !is_install)
        return ux_refuse(UX_USAGE, "an action is install or restart");
    if (!is_made_of(task->agent, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", LONGEST_AGENT))
        return ux_refuse(UX_USAGE, "an agent's name has up to %d letters, digits, '.', '_' and '-'",
                         LONGEST_AGENT);
    if (!task->only_asks && !is_restart &&
        !(*task->ticket && is_made_of(task->ticket, G_CSET_a_2_z G_CSET_DIGITS, LONGEST_TICKET)))
        return ux_refuse(UX_USAGE, "a ticket has from 1 to %d small letters and digits",
                         LONGEST_TICKET);
    return is_restart   ? ux_unit_check_name(task->target)
           : is_install ? ux_package_check_name(task->target)
                        : 0;
}

void task_record(const struct task *task, const char *step, int code)
{
    g_autofree char *reason = ux_text_escape(code < 0 ? ux_error()->message : "");

    sd_journal_send("MESSAGE=%s %s for uid %u%s%s: %s%s%s", task->action,
                    *task->target ? task->target : task->ticket, task->uid,
                    *task->agent ? ", agent " : "", task->agent, step, *reason ? ": " : "", reason,
                    "PRIORITY=%d", code < 0 ? LOG_WARNING : LOG_NOTICE, "SYSLOG_IDENTIFIER=uxd",
                    "UXD_ACTION=%s", task->action, "UXD_TARGET=%s", task->target, "UXD_AGENT=%s",
                    task->agent, "UXD_TICKET=%s", task->ticket, "UXD_UID=%u", task->uid,
                    "UXD_STEP=%s", step, NULL);
}

/* Two installs at once would conflict, and an undo must wait for an install that is ending. */
static int lock_installs(void)
{
    AUTO_FD fd = TRY_AS(SYS(open(LOCK, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)), "cannot open " LOCK);

    TRY_AS(SYS(flock(fd, LOCK_EX)), "cannot lock " LOCK);
    return fd_take(&fd);
}

/* Blocks signals first, so that a caller who goes away leaves nothing half done. */
static int act(const struct task *task, uint64_t *revision)
{
    const bool is_restart = strcmp(task->action, "restart") == 0;
    AUTO_FD lock = is_restart ? -1 : TRY(lock_installs());

    ux_commit_block_signals();
    task_record(task, "begun", 0);
    if (is_restart)
        return ux_unit_restart(task->target);
    return strcmp(task->action, "install") == 0 ? install_run(task, revision)
                                                : undo_run(task, revision);
}

int task_run(const struct task *task, struct outcome *outcome)
{
    task_record(task, "requested", 0);
    int r = strcmp(task->action, "restart") == 0 ? ux_unit_check(task->target) : 0;

    r = r ?: polkit_ask(task);
    outcome->took_password = r > 0;
    task_record(task, r == UX_NEEDS_PASSWORD ? "challenged" : r < 0 ? "refused" : "allowed", r);
    if (r < 0 || task->only_asks)
        return MIN(r, 0);
    r = act(task, &outcome->revision);
    task_record(task, r < 0 ? "failed" : "done", r);
    return r;
}
