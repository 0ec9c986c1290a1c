/* Trying a revision on the host, and taking it back if that fails. */
#include "privilege/followup.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "privilege/verify.h"
#include "systemd/unit.h"
#include "ux/error.h"
#include "ux/history.h"

struct ux_followup *ux_followup_new(struct ux_workspace *workspace,
                                    const struct ux_verification *verification)
{
    struct ux_followup *followup = g_new(struct ux_followup, 1);

    *followup = (struct ux_followup){workspace, verification, .ordered = ux_errands_new(),
                                     .stopped = ux_errands_new(), .agent = g_strdup("")};
    return followup;
}

void ux_followup_free(struct ux_followup *followup)
{
    broker_close(&followup->broker);
    g_clear_pointer(&followup->duty, ux_duty_free);
    g_ptr_array_unref(followup->ordered);
    g_ptr_array_unref(followup->stopped);
    g_free(followup->transaction);
    g_free(followup->agent);
    g_free(followup->variables);
    g_free(followup->doubt);
    g_free(followup);
}

void followup_name(struct ux_followup *followup, const char *transaction, const char *agent)
{
    g_free(followup->transaction);
    g_free(followup->agent);
    followup->transaction = g_strdup(transaction);
    followup->agent = g_strdup(agent ?: "");
}

struct ux_trail *followup_open_trail(const struct ux_followup *followup)
{
    return ux_trail_open(followup->workspace, followup->transaction, followup->agent);
}

int followup_authorize(struct ux_followup *followup, GPtrArray *errands)
{
    EACH (const struct ux_errand, errand, errands) {
        if (ux_errand_is_install(errand) || errand->is_scripted)
            continue;
        OWNED(ux_trail) trail = followup_open_trail(followup);

        TRY(errand_record(trail, errand, "requested", 0, 0));
        int r = broker_authorize(&followup->broker, errand, followup->agent);
        if (r == UX_NEEDS_PASSWORD)
            r = broker_authenticate(&followup->broker, errand, followup->agent, true, 0);
        TRY(errand_conclude(trail, errand, "allowed", r, 0));
    }
    return 0;
}

static int order_units(struct ux_followup *followup)
{
    g_ptr_array_set_size(followup->ordered, 0);
    if (!followup->verification->units)
        return 0;
    EACH (const char, given, followup->verification->units) {
        g_autofree char *unit = NULL;

        TRY(ux_unit_parse_name(given, &unit));
        ux_errands_add(followup->ordered, &(struct ux_errand){"restart", unit, ""});
    }
    return followup_authorize(followup, followup->ordered);
}

/* Returns CODE, and adds a further REMEDY to its description. */
static int add_remedy(int code, const char *remedy)
{
    g_autofree char *first = g_strdup(ux_error()->remedy);
    return ux_remedy(code, "%s%s%s", first, *first ? "; or " : "", remedy);
}

/* These come before the units that were named, and leave those to them. */
static int order_reversal(struct ux_followup *followup, const struct ux_reversal *reversal)
{
    g_autoptr(GPtrArray) errands = NULL;

    TRY(ux_reversal_errands(followup->workspace, reversal, &errands));
    for (unsigned i = errands->len; i-- > 0;) {
        const struct ux_errand *errand = errands->pdata[i];

        if (ux_errands_have(followup->ordered, &(struct ux_errand){"restart", errand->target, ""}))
            g_ptr_array_remove_index(errands, i);
    }
    if (followup->ordered->len == 0)
        TRY(followup_adopt_agent(followup, errands));

    const int r = followup_authorize(followup, errands);

    if (r < 0)
        return add_remedy(r, reversal->is_undo
                                 ? "`uxfs undo --no-restart` leaves the service as it is"
                                 : "`uxfs restore --no-restart` leaves the service as it is");
    g_ptr_array_extend_and_steal(errands, followup->ordered);
    followup->ordered = g_steal_pointer(&errands);
    return 0;
}

static int authorize_queue(struct ux_followup *followup, const char *name, bool is_skipped)
{
    struct ux_transaction *transaction;

    TRY(ux_transaction_choose(followup->workspace, name, &transaction));
    followup_name(followup, name, transaction->agent);

    const int r = is_skipped ? 0 : followup_authorize(followup, transaction->errands);
    ux_transaction_free(transaction);
    if (r == 0)
        return 0;

    g_autofree char *remedy =
        g_strdup_printf("`uxfs commit %s --no-restart` commits without it", name);
    return add_remedy(r, remedy);
}

int ux_followup_prepare(struct ux_followup *followup, const char *transaction,
                        struct ux_commit_options *options)
{
    const bool skips_queue = followup->verification->skips_queue;

    if (transaction)
        TRY(authorize_queue(followup, transaction,
                            skips_queue || (options->paths && *options->paths)));
    TRY(order_units(followup));
    if (followup->verification->reversal && !skips_queue)
        TRY(order_reversal(followup, followup->verification->reversal));
    if (!followup->duty)
        TRY(ux_duty_claim(followup->workspace, &followup->duty));
    if (followup->verification->command && !followup->variables)
        followup->variables = verify_save_variables();
    options->order =
        (struct ux_order){followup->duty->id, followup->ordered, followup->verification->command,
                          followup->variables, skips_queue};
    return 0;
}

void followup_announce(const struct ux_followup *followup, enum ux_verify_step step,
                       const struct ux_errand *errand)
{
    if (followup->verification->progress)
        followup->verification->progress(followup->verification->context, step, errand);
}

/* A Ctrl-C was for the command, and must not stop the rollback too. */
static void forget_signals(void)
{
    sigset_t pending;

    sigpending(&pending);
    while (sigtimedwait(&pending, NULL, &(struct timespec){0}) > 0)
        continue;
}

/* Returns its status. If it is cut short, the duty stays for the next command. */
static int verify(const struct ux_followup *followup, uint64_t revision, enum ux_verify_step step)
{
    const struct ux_verification *verification = followup->verification;
    OWNED(ux_trail) trail = followup_open_trail(followup);

    followup_announce(followup, step, NULL);
    const int status = verify_run(verification->command, ux_workspace_path(followup->workspace),
                                  followup->variables, verification->output);
    if (status < 0)
        return ux_remedy(
            ux_refuse(status, "the commit is made, but its verification was cut short"),
            "the next uxfs or uxrun command here finishes it");
    if (ux_trail_record(trail, "verify", verification->command,
                        json_pack("{s:o*, s:i}", "revision",
                                  revision ? json_integer((json_int_t)revision) : NULL, "status",
                                  status)) < 0)
        g_message("%s", ux_error()->message);
    return status;
}

/* systemd goes by times, and so does not notice that a unit file has gone back to an older one. */
static void reload_units(struct ux_workspace *workspace, uint64_t number)
{
    OWNED(ux_revision) revision = NULL;

    if (geteuid() != 0 || !number || ux_revision_get(workspace, number, &revision) < 0)
        return;
    for (size_t i = 0; i < revision->count; i++) {
        g_autofree char *path = g_build_filename(ux_workspace_path(workspace),
                                                 ux_revision_change(revision, i).path, NULL);
        if (strstr(path, "/systemd/system/")) {
            unit_reload_all();
            return;
        }
    }
}

/* REVERSALS gains what would take each back. If that is NULL, this is the way back, and goes on
 * past failures. */
static int restart(struct ux_followup *followup, GPtrArray *errands, uint64_t revision,
                   GPtrArray *reversals, struct ux_verified *result)
{
    OWNED(ux_trail) trail = followup_open_trail(followup);
    unsigned count = 0;
    int status = 0;

    EACH (const struct ux_errand, errand, errands) {
        const char *reverse = NULL;

        if (ux_errand_is_install(errand) || (status && reversals))
            continue;
        if (count++ == 0)
            reload_units(followup->workspace, revision);
        followup_announce(followup, reversals ? UX_RESTARTING : UX_RESTARTING_AGAIN, errand);
        int r = errand_record(trail, errand, "begun", 0, revision);
        if (r == 0 || !reversals)
            r = broker_restart(&followup->broker, errand, followup->agent, &reverse);
        status |= errand_conclude(trail, errand, reverse ? "done" : "skipped", r, revision) < 0;
        if (r < 0 && !result->status) {
            g_strlcpy(result->unit, errand->target, sizeof result->unit);
            g_strlcpy(result->why, ux_error()->message, sizeof result->why);
        }
        if (reversals && reverse) {
            ux_errands_add(reversals, &(struct ux_errand){reverse, errand->target, "",
                                                          strcmp(reverse, "stop") == 0});
            g_ptr_array_insert(reversals, 0,
                               g_ptr_array_steal_index(reversals, reversals->len - 1));
        }
    }
    return status;
}

/*
 * The workspace must not stay broken, so an edit that was made during the verification gives way,
 * and the undo keeps it. But by the time of a late one, the user has gone on from the commit.
 */
static int undo(struct ux_followup *followup, uint64_t revision, GPtrArray *reversals,
                struct ux_verified *result)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result undone = {0};
    struct ux_reversal reversal = {.is_undo = true, .revision = revision};
    g_autofree char *message =
        g_strconcat(*result->unit ? result->unit : "verification", " failed", NULL);
    const struct ux_commit_options options = {
        .message = message,
        .order = {followup->duty->id, reversals,
                  *result->unit ? NULL : followup->verification->command, followup->variables,
                  .is_final = true}};

    forget_signals();
    TRY(ux_followup_reverse(followup, &reversal, &options, &undone));
    if (undone.conflicts && followup->is_late) {
        const struct ux_conflict *edited = undone.conflicts->pdata[0];

        followup->doubt =
            g_strdup_printf("undoing it would replace a later edit of %s", edited->path);
        return 0;
    }
    if (undone.conflicts) {
        result->replaced = undone.conflicts->len;
        reversal.is_forced = true;
        ux_commit_result_clear(&undone);
        TRY(ux_followup_reverse(followup, &reversal, &options, &undone));
    }
    result->undone_by = undone.revision;
    if (!undone.conflicts)
        return 0;
    const struct ux_conflict *first = undone.conflicts->pdata[0];
    return ux_refuse(-EAGAIN, "%s: %s", first->path, first->reason);
}

/*
 * Takes back the undo. A late verification that fails on the old files too says nothing against the
 * commit: a secret may have another value now, or a server that it needs may be down.
 */
static int reinstate(struct ux_followup *followup, struct ux_verified *result)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result redone = {0};
    const struct ux_reversal reversal = {.is_undo = true, .revision = result->undone_by};
    GPtrArray *errands = followup->skips_restarts ? NULL : followup->duty->errands;
    const struct ux_commit_options options = {.message = "verification failed on the old files too",
                                              .order = {followup->duty->id, errands,
                                                        followup->verification->command,
                                                        followup->variables, .is_final = true}};

    forget_signals();
    if (ux_history_reverse(followup->workspace, &reversal, &options, &redone) < 0)
        g_message("%s", ux_error()->message);
    if (!redone.revision)
        return 0;
    followup->doubt = g_strdup_printf("the verification fails on the old files too (r%" PRIu64
                                      " undid it to try that, and r%" PRIu64 " brought it back)",
                                      result->undone_by, redone.revision);
    result->undone_by = 0;
    if (errands)
        restart(followup, errands, redone.revision, NULL, result);
    TRY(verify(followup, redone.revision, UX_VALIDATING)); /* for a service that it reloads */
    return 0;
}

static int roll_back(struct ux_followup *followup, uint64_t revision, GPtrArray *reversals,
                     struct ux_verified *result)
{
    g_autofree char *missing =
        followup->is_late && !*result->unit ? verify_find_missing(followup->variables) : NULL;

    if (missing) {
        followup->doubt =
            g_strconcat("the verification lacked variables that it first had: ", missing, NULL);
        return 0;
    }
    followup_announce(followup, UX_ROLLING_BACK, NULL);
    EACH (const struct ux_errand, start, followup->stopped)
        ux_errands_add(reversals, start);

    const int r = undo(followup, revision, reversals, result);
    if (r < 0)
        return ux_remedy(ux_refuse(r, "r%" PRIu64 " failed its %s, and still stands: %s", revision,
                                   *result->unit ? "restart" : "verification", ux_error()->message),
                         "mend that, then run `uxfs undo r%" PRIu64 "`", revision);
    if (followup->doubt)
        return 0;
    result->status_after = restart(followup, reversals, result->undone_by, NULL, result);
    if (*result->unit)
        return 0;

    const int status = TRY(verify(followup, result->undone_by, UX_REVALIDATING));
    result->status_after = status ?: result->status_after;
    return status && followup->is_late && result->undone_by ? reinstate(followup, result) : 0;
}

static void record_doubt(const struct ux_followup *followup, uint64_t revision)
{
    OWNED(ux_trail) trail = followup_open_trail(followup);
    json_t *fields = json_pack("{s:I}", "revision", (json_int_t)revision);
    g_autofree char *detail =
        g_strdup_printf("r%" PRIu64 " stays, because %s", revision, followup->doubt);

    ux_json_set_bytes(fields, "detail", detail);
    if (ux_trail_record(trail, "recovery", NULL, fields) < 0)
        g_message("%s", ux_error()->message);
}

int ux_followup_run(struct ux_followup *followup, uint64_t revision, struct ux_verified *result)
{
    g_autoptr(GPtrArray) reversals = ux_errands_new();
    const GPtrArray *units = followup->verification->units;
    struct ux_duty *duty = followup->duty;

    ux_commit_hold_signals();
    TRY(ux_duty_read(followup->workspace, duty));
    /* A reversal that changed nothing has left each service on the files that it had. */
    followup->skips_restarts |=
        !revision && followup->verification->reversal && !(units && units->len > 0);
    if (!followup->skips_restarts)
        result->status =
            restart(followup, duty->errands, revision, duty->is_final ? NULL : reversals, result);
    if (result->status == 0 && followup->verification->command)
        result->status =
            TRY(verify(followup, revision, duty->is_final ? UX_REVALIDATING : UX_VALIDATING));
    if (result->status != 0 && revision && !duty->is_final)
        TRY(roll_back(followup, revision, reversals, result));
    if (followup->doubt)
        record_doubt(followup, revision);
    forget_signals();
    return ux_duty_end(followup->workspace, duty, result->status == 0 || followup->doubt);
}
