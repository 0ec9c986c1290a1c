/* Events are counted as they come, and become records only when they are written. */
#include "audit/writer.h"

#include <signal.h>
#include <string.h>

#include "audit/log.h"
#include "audit/tally.h"
#include "policy/policy_source.h"
#include "secrets/secret.h"
#include "store/marks.h"
#include "ux/mask.h"

enum {
    MARKS_MAX = 100,
    NOTICES_MAX = 20,
    JOURNALLED_ALLOWS_MAX = 1000, /* more could hit journald's rate limit, and lose refusals */
};

/*
 * `lock` guards the group of fields that follows it, and so does `writing`. Only `writing` is held
 * while the log is written, so that noting an event never waits for the log. Take `writing` first.
 */
struct ux_audit {
    char *store, *workspace, *stage;
    json_t *common; /* the fields that every record has */

    GMutex lock;
    GCond wake;
    struct tally *tally;
    GPtrArray *due;      /* entries that have never been written */
    GPtrArray *repeated; /* entries that have been counted again since they were written */
    GPtrArray *unmarked; /* violations and holds that could not yet be marked on the stage */
    GPtrArray *notices;  /* lines that the user has still to be shown */
    json_t *refusals;    /* each with its number: see audit_list_refusals() */
    uint64_t refused;    /* how many there have been, repeats included */
    unsigned violations, holds, notice_count;
    uint64_t lost;
    bool stopping;

    GMutex writing;
    json_t *unwritten;
    unsigned journalled;
    GThread *thread;
};

struct ux_audit *audit_new_writer(const struct store *store, const struct record *record)
{
    struct ux_audit *audit = g_new(struct ux_audit, 1);
    const char *agent = policy_source_agent(record ? record->policy_source : NULL);

    *audit = (struct ux_audit){
        .store = g_strdup(store->path),
        .workspace = g_strdup(store->workspace),
        .stage = record ? record_stage_path(store, record->stage) : NULL,
        .common = json_pack("{s:s?, s:n, s:I, s:s?}", "transaction", record ? record->name : NULL,
                            "run", "uid", (json_int_t)geteuid(), "agent", *agent ? agent : NULL),
        .tally = tally_new(),
        .due = g_ptr_array_new(),
        .repeated = g_ptr_array_new(),
        .unmarked = g_ptr_array_new(),
        .notices = ux_list_new(),
        .refusals = json_array(),
        .unwritten = json_array(),
    };
    ux_json_set_bytes(audit->common, "user", g_get_user_name());
    if (record)
        mask_fingerprints(record->secrets);
    g_mutex_init(&audit->lock);
    g_mutex_init(&audit->writing);
    g_cond_init(&audit->wake);
    return audit;
}

void ux_audit_close_writer(struct ux_audit *audit)
{
    if (!audit)
        return;
    g_mutex_lock(&audit->lock);
    audit->stopping = true;
    g_cond_signal(&audit->wake);
    g_mutex_unlock(&audit->lock);
    if (audit->thread)
        g_thread_join(audit->thread);
    g_cond_clear(&audit->wake);
    g_mutex_clear(&audit->writing);
    g_mutex_clear(&audit->lock);
    json_decref(audit->unwritten);
    json_decref(audit->refusals);
    g_ptr_array_unref(audit->notices);
    g_ptr_array_unref(audit->unmarked);
    g_ptr_array_unref(audit->due);
    g_ptr_array_unref(audit->repeated);
    tally_free(audit->tally);
    json_decref(audit->common);
    g_free(audit->stage);
    g_free(audit->workspace);
    g_free(audit->store);
    g_free(audit);
}

void audit_set_names(struct ux_audit *audit, const char *transaction, const char *agent)
{
    ux_json_set_bytes(audit->common, "transaction",
                      transaction && *transaction ? transaction : NULL);
    ux_json_set_bytes(audit->common, "agent", agent && *agent ? agent : NULL);
}

static int mark(const struct ux_audit *audit, const struct tally_entry *entry)
{
    return marks_add(audit->stage, entry->verdict == UX_DENY ? MARK_VIOLATIONS : MARK_HOLDS,
                     &(struct ux_reason){(char *)ux_event_names[entry->kind], entry->target,
                                         entry->reason ?: ""});
}

static void queue_notice(struct ux_audit *audit, const struct tally_entry *entry)
{
    if (entry->is_quiet || entry->verdict == UX_ALLOW || audit->notice_count++ > NOTICES_MAX)
        return;
    if (audit->notice_count > NOTICES_MAX)
        g_ptr_array_add(audit->notices,
                        g_strdup("no more is shown; `uxfs audit --kind refusal` lists it"));
    else
        g_ptr_array_add(audit->notices,
                        g_strdup_printf("%s %s %s: %s",
                                        entry->verdict == UX_ASK ? "will drop" : "refused",
                                        ux_event_names[entry->kind], entry->target, entry->reason));
    g_cond_signal(&audit->wake);
}

/*
 * Takes TEXT, which may be NULL. Mask it first, or the cut could leave part of a secret unmasked.
 */
static char *cut_to_length(char *text)
{
    if (!text || strlen(text) <= UX_AUDIT_TEXT_MAX)
        return text;

    g_autofree char *whole = text;
    return g_strdup_printf("%.*s...", UX_AUDIT_TEXT_MAX, whole);
}

/* A refusal that is repeated moves to the end. */
static void note_refusal(struct ux_audit *audit, const struct ux_event *event)
{
    enum {
        REFUSALS_MAX = 50
    };
    json_t *added = ux_json_object("action", ux_event_names[event->kind], "target", event->target,
                                   "reason", event->ruling.reason, NULL);

    json_object_set_new(added, "violation", json_boolean(event->ruling.verdict == UX_DENY));
    json_object_set_new(added, "holds", json_boolean(event->ruling.manner == UX_HOLDING));
    json_object_set_new(added, "quiet", json_boolean(event->ruling.manner == UX_QUIETLY));
    for (size_t i = json_array_size(audit->refusals); i-- > 0;)
        if (json_equal(json_array_get(json_array_get(audit->refusals, i), 1), added))
            json_array_remove(audit->refusals, i);
    json_array_append_new(audit->refusals,
                          json_pack("[I, o]", (json_int_t)++audit->refused, added));
    if (json_array_size(audit->refusals) > REFUSALS_MAX)
        json_array_remove(audit->refusals, 0);
}

json_t *audit_list_refusals(struct ux_audit *audit, uint64_t *seen)
{
    json_t *listed = json_array();
    LOCKED(&audit->lock);

    EACH_JSON (pair, audit->refusals)
        if ((uint64_t)json_integer_value(json_array_get(pair, 0)) > *seen)
            json_array_append_new(listed, json_deep_copy(json_array_get(pair, 1)));
    *seen = audit->refused;
    return listed;
}

/* A violation is on disk before the job's call returns, so that no kill can lose it. */
void ux_audit_note(struct ux_audit *audit, const struct ux_event *event)
{
    g_autofree char *target = cut_to_length(ux_mask_values(event->target));
    g_autofree char *detail = cut_to_length(ux_mask(event->detail));
    g_autofree char *reason =
        event->ruling.verdict == UX_ALLOW ? NULL : cut_to_length(ux_mask(event->ruling.reason));
    LOCKED(&audit->lock);
    struct ux_event clean = *event;

    clean.target = target;
    clean.detail = detail;
    clean.ruling.reason = reason;
    struct tally_entry *entry = tally_count(audit->tally, &clean);
    if (ux_refuses(event->ruling.verdict) && event->ruling.manner != UX_AS_ABSENT)
        note_refusal(audit, &clean);
    if (entry->is_due || (entry->was_written && !entry->count && !entry->sent && !entry->received))
        return;
    entry->is_due = true;
    g_ptr_array_add(entry->was_written ? audit->repeated : audit->due, entry);
    if (entry->was_written)
        return;
    if (audit->due->len == 1)
        g_cond_signal(&audit->wake);
    queue_notice(audit, entry);

    unsigned *count = entry->verdict == UX_DENY            ? &audit->violations
                      : event->ruling.manner == UX_HOLDING ? &audit->holds
                                                           : NULL;
    if (count && (*count)++ < MARKS_MAX && mark(audit, entry) < 0)
        g_ptr_array_add(audit->unmarked, entry);
}

void ux_audit_note_lost(struct ux_audit *audit, uint64_t count)
{
    LOCKED(&audit->lock);
    audit->lost += count;
}

bool audit_is_violated(struct ux_audit *audit)
{
    LOCKED(&audit->lock);
    return audit->violations > 0;
}

/* Takes FIELDS. The caller holds `writing`. */
static void queue(struct ux_audit *audit, enum ux_event_kind kind, int64_t time, json_t *fields)
{
    char seconds[32];
    struct tm parts;

    strftime(seconds, sizeof seconds, "%FT%T", gmtime_r(&(time_t){time / G_USEC_PER_SEC}, &parts));
    json_t *record = json_pack("{s:o, s:s}", "time",
                               json_sprintf("%s.%06dZ", seconds, (int)(time % G_USEC_PER_SEC)),
                               "kind", ux_event_names[kind]);
    json_object_update(record, audit->common);
    json_object_update_new(record, fields);
    json_array_append_new(audit->unwritten, record);
}

/* The lock is released between entries, so that no FUSE request waits for all of them. */
static void queue_entries(struct ux_audit *audit, bool with_repeats)
{
    g_mutex_lock(&audit->lock);
    g_autoptr(GPtrArray) due = audit->due;
    audit->due = g_ptr_array_new();
    if (with_repeats) {
        g_ptr_array_extend_and_steal(due, audit->repeated);
        audit->repeated = g_ptr_array_new();
    }
    g_mutex_unlock(&audit->lock);

    EACH (struct tally_entry, entry, due) {
        g_mutex_lock(&audit->lock);
        int64_t time = entry->was_written ? g_get_real_time() : entry->time;
        json_t *fields = tally_take(entry);
        g_mutex_unlock(&audit->lock);
        queue(audit, entry->kind, time, fields);
    }
}

static void send_notices(struct ux_audit *audit)
{
    g_mutex_lock(&audit->lock);
    g_autoptr(GPtrArray) notices = audit->notices;
    audit->notices = ux_list_new();
    g_mutex_unlock(&audit->lock);
    EACH (const char, line, notices)
        ux_notify("%s", line);
}

static int write_queued(struct ux_audit *audit, bool durable)
{
    if (json_array_size(audit->unwritten) == 0)
        return 0;
    TRY(log_append(audit->store, audit->unwritten, durable));
    if (journal_is_available())
        EACH_JSON (record, audit->unwritten)
            if (strcmp(ux_json_text(record, "verdict"), "allow") != 0 ||
                audit->journalled++ < JOURNALLED_ALLOWS_MAX)
                journal_send(audit->workspace, record);
    return json_array_clear(audit->unwritten);
}

static int retry_marks(struct ux_audit *audit)
{
    LOCKED(&audit->lock);

    for (; audit->unmarked->len > 0; g_ptr_array_remove_index(audit->unmarked, 0))
        TRY_AS(mark(audit, audit->unmarked->pdata[0]), "cannot record a violation in %s",
               audit->stage);
    return 0;
}

static int flush(struct ux_audit *audit, bool with_repeats, bool durable)
{
    LOCKED(&audit->writing);

    send_notices(audit);
    queue_entries(audit, with_repeats);
    TRY(retry_marks(audit));
    return write_queued(audit, durable);
}

int audit_flush(struct ux_audit *audit, bool durable)
{
    return flush(audit, true, durable);
}

void audit_add(struct ux_audit *audit, enum ux_event_kind kind, json_t *fields)
{
    LOCKED(&audit->writing);

    ux_mask_json(fields);
    queue_entries(audit, true);
    queue(audit, kind, g_get_real_time(), fields);
}

/*
 * The writer's thread. What it fails to write stays queued, and has to be written before a commit.
 */
static void *write_periodically(void *context)
{
    struct ux_audit *audit = context;

    g_mutex_lock(&audit->lock);
    while (!audit->stopping) {
        if (audit->due->len == 0) {
            g_cond_wait(&audit->wake, &audit->lock);
            continue;
        }
        int64_t deadline = g_get_monotonic_time() + G_TIME_SPAN_SECOND;
        while (!audit->stopping && audit->notices->len == 0 &&
               g_cond_wait_until(&audit->wake, &audit->lock, deadline))
            continue;
        if (audit->stopping)
            break;
        g_mutex_unlock(&audit->lock);
        flush(audit, false, false);
        g_mutex_lock(&audit->lock);
    }
    g_mutex_unlock(&audit->lock);
    return NULL;
}

/* The thread outlives the job, so it must not take a signal that the commit has blocked. */
void audit_start_thread(struct ux_audit *audit)
{
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    audit->thread = g_thread_new("audit", write_periodically, audit);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Sets KEY to TEXT, masked and cut to length, unless TEXT is NULL. */
static void set_text(json_t *fields, const char *key, const char *text)
{
    g_autofree char *clean = cut_to_length(ux_mask(text));

    if (clean)
        ux_json_set_bytes(fields, key, clean);
}

int ux_audit_record(struct ux_audit *audit, enum ux_event_kind kind, const char *command,
                    json_t *fields)
{
    set_text(fields, "command", command);
    audit_add(audit, kind, fields);
    return audit_flush(audit, true);
}

int audit_begin_run(struct ux_audit *audit, const char *command, json_t *fields)
{
    g_autofree char *clean = cut_to_length(ux_mask(command));

    json_object_set_new(audit->common, "run",
                        json_sprintf("%08x%08x", g_random_int(), g_random_int()));
    ux_json_set_bytes(fields, "command", clean);
    audit_add(audit, UX_EVENT_RUN, fields);
    return audit_flush(audit, false);
}

int ux_audit_conclude(struct ux_audit *audit, const char *outcome, json_t *fields)
{
    json_t *whole = json_pack("{s:s}", "outcome", outcome);

    json_object_update_new(whole, fields);
    if (audit->lost)
        json_object_set_new(whole, "lost", json_integer((json_int_t)audit->lost));
    return ux_audit_record(audit, UX_EVENT_OUTCOME, NULL, whole);
}

void ux_audit_note_answer(struct ux_audit *audit, bool approved, const char *by, const char *digest,
                          const char *question)
{
    json_t *fields =
        json_pack("{s:s, s:s*}", "answer", approved ? "approved" : "rejected", "digest", digest);

    ux_json_set_bytes(fields, "by", by);
    set_text(fields, "question", question);
    audit_add(audit, UX_EVENT_APPROVAL, fields);
}

char *ux_audit_person(void)
{
    const char *invoker = geteuid() == 0 ? g_getenv("SUDO_USER") : NULL;
    return g_strconcat(invoker ?: "", invoker ? " as " : "", g_get_user_name(), NULL);
}

int audit_remove_marks(struct ux_audit *audit, marks_judge *is_over, void *context)
{
    LOCKED(&audit->writing);
    queue_entries(audit, true);

    LOCKED(&audit->lock);
    for (; audit->unmarked->len > 0; g_ptr_array_remove_index(audit->unmarked, 0))
        TRY(mark(audit, audit->unmarked->pdata[0]));
    EACH (struct tally_entry, entry, audit->due) /* noted since the others were queued */
        queue(audit, entry->kind, entry->time, tally_take(entry));
    g_ptr_array_set_size(audit->due, 0);
    g_ptr_array_set_size(audit->repeated, 0);
    tally_free(audit->tally);
    audit->tally = tally_new();
    audit->notice_count = audit->journalled = 0;

    audit->violations = TRY(marks_remove(audit->stage, MARK_VIOLATIONS, is_over, context));
    audit->holds = TRY(marks_remove(audit->stage, MARK_HOLDS, is_over, context));
    return 0;
}
