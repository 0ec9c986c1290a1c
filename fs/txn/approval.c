#include <string.h>

#include "audit/writer.h"
#include "persist/persist.h"
#include "policy/policy_source.h"
#include "review/review.h"
#include "secrets/secret.h"
#include "store/marks.h"
#include "txn/approval.h"

int approval_open_policy(const struct store *store, const struct record *record,
                         struct ux_policy **ret)
{
    g_autoptr(GVariant) built_in = NULL;

    *ret = NULL;
    /* An undo or a restore only brings back what the workspace once had. */
    if (!record->policy_source && *record->reversal)
        return 0;
    if (!record->policy_source)
        TRY(ux_policy_source_read(&(struct ux_policy_source_options){0}, &built_in));
    return ux_policy_open(record->policy_source ?: built_in, store->workspace,
                          *record->gitdir ? record->gitdir : NULL, record->extras, ret);
}

static bool is_marked(const char *stage)
{
    return marks_is_set(stage, MARK_VIOLATIONS) || marks_is_set(stage, MARK_FAILED_CHECK);
}

const char *approval_state(const struct store *store, const struct record *record)
{
    g_autofree char *stage = record_stage_path(store, record->stage);
    return is_marked(stage) ? "refused" : marks_is_set(stage, MARK_SHOWN) ? "waiting" : NULL;
}

static void note_reasons(struct ux_audit *audit, GPtrArray *reasons, enum ux_verdict verdict)
{
    if (!reasons)
        return;
    EACH (const struct ux_reason, reason, reasons)
        ux_audit_note(audit, &(struct ux_event){verdict == UX_ASK ? UX_EVENT_HOLD
                                                                  : ux_event_find(reason->action),
                                                reason->target, .ruling = {verdict, reason->reason},
                                                .is_quiet = true});
}

/*
 * Records that the commit stops for REVIEW. The user is about to be told why, but that counts as
 * showing the changes only the first time. Otherwise a job that is run again in the background
 * could replace the changes that the user has been reading.
 */
static void record_hold(struct txn *txn, const struct ux_review *review)
{
    g_autofree char *stage = record_stage_path(txn->store, txn->record->stage);

    note_reasons(txn->audit, is_marked(stage) ? NULL : review->violations, UX_DENY);
    note_reasons(txn->audit, review->holds, UX_ASK);
    if (!marks_is_set(stage, MARK_SHOWN))
        marks_set_shown(stage, review->digest);
}

static int find_reasons(const struct record *record, struct ux_changes *changes, const char *stage,
                        const struct ux_policy *policy, struct ux_review *ret)
{
    AUTO(policy_source_clear)
    struct policy_source policy_source = record->policy_source
                                             ? policy_source_decode(record->policy_source)
                                             : (struct policy_source){0};
    g_autoptr(GPtrArray) persistent = persist_paths(record);
    const struct outside_rules outside = {
        policy_source.home ?: "", (const char *const *)record->scratch,
        (const char *const *)record->given_up, UX_STRV(persistent)};

    mask_fingerprints(record->secrets); /* a reason may quote what the job wrote */
    return review_changes(changes, stage, policy, &outside, record->secrets, ret);
}

int approval_foresee(const struct txn *txn, struct ux_changes *changes, struct ux_review *ret)
{
    g_autofree char *stage = record_stage_path(txn->store, txn->record->stage);

    return find_reasons(txn->record, changes, stage, txn->policy, ret);
}

int approval_review(struct txn *txn, struct ux_changes *changes, bool waits, struct ux_review *ret)
{
    g_autofree char *stage = record_stage_path(txn->store, txn->record->stage);

    TRY(approval_foresee(txn, changes, ret));
    if (waits && !ux_review_objects(ret))
        TRY(review_digest(changes, ret));
    if (*ret->digest)
        record_hold(txn, ret);
    else
        marks_clear(stage, MARK_SHOWN);
    return 0;
}

/* Reviews IMAGE, and returns whether OPTIONS approves of exactly these changes. */
static int review_image(const struct txn *txn, const struct ux_policy *policy, struct image *image,
                        const struct ux_commit_options *options, struct ux_review *review)
{
    g_autofree char *stage = record_stage_path(txn->store, txn->record->stage);
    OWNED(ux_changes) changes = NULL;

    if (!policy && !is_marked(stage) && !options->approver)
        return false;
    TRY(diff_list(image, &changes));
    TRY(find_reasons(txn->record, changes, stage, policy, review));
    if (!options->approver)
        return false;

    g_autofree char *seen = options->digest ? g_strdup(options->digest) : marks_shown(stage);
    if (!*review->digest)
        TRY(review_digest(changes, review));
    review->is_unseen =
        seen ? g_ascii_strcasecmp(seen, review->digest) != 0 : ux_review_objects(review);
    return !review->is_unseen;
}

static void overrule(struct image *image, struct ux_review *review)
{
    EACH (const struct ux_reason, reason, review->holds)
        if (strcmp(reason->action, UX_ACTION_DROP) == 0)
            g_hash_table_add(image->abandoned, g_strdup(reason->target));
    ux_review_clear(review);
}

int approval_check_commit(struct txn *txn, struct image *image,
                          const struct ux_commit_options *options, struct ux_review *review)
{
    if (TRY(review_image(txn, txn->policy, image, options, review))) {
        ux_audit_note_answer(txn->audit, true, options->approver, review->digest, NULL);
        overrule(image, review);
    }
    if (ux_review_objects(review))
        record_hold(txn, review);
    return 0;
}

int approval_preview(const struct txn *txn, struct image *image,
                     const struct ux_commit_options *options, struct ux_review *review)
{
    OWNED(ux_policy) policy = NULL;

    TRY(approval_open_policy(txn->store, txn->record, &policy));
    if (TRY(review_image(txn, policy, image, options, review)))
        overrule(image, review);
    return 0;
}

GPtrArray *approval_list_marks(const struct txn *txn)
{
    g_autofree char *stage = record_stage_path(txn->store, txn->record->stage);
    GPtrArray *reasons = NULL;

    marks_read(stage, MARK_VIOLATIONS, &reasons);
    marks_read(stage, MARK_HOLDS, &reasons);
    return reasons;
}

static bool is_listed(void *context, const struct ux_reason *reason)
{
    GPtrArray *listed = context;

    EACH (const struct ux_reason, each, listed)
        if (strcmp(each->action, reason->action) == 0 && strcmp(each->target, reason->target) == 0)
            return true;
    return false;
}

void approval_clear_marks(struct txn *txn, GPtrArray *listed)
{
    g_autofree char *stage = record_stage_path(txn->store, txn->record->stage);

    marks_clear(stage, MARK_FAILED_CHECK);
    marks_clear(stage, MARK_SHOWN);
    marks_rewind(stage, 0);
    const int r = audit_remove_marks(txn->audit, is_listed, listed);
    if (r < 0)
        ux_warn("%s still has its violations and holds: %s", txn->record->name, g_strerror(-r));
}

static void conclude(struct ux_audit *audit, const char *outcome, json_t *fields)
{
    PRESERVE_ERROR();

    if (ux_audit_conclude(audit, outcome, fields) < 0 && strcmp(outcome, "failed") != 0)
        ux_warn("%s", ux_error()->message);
}

int approval_conclude_commit(struct ux_audit *audit, int code,
                             const struct ux_commit_result *result)
{
    const struct ux_review *review = &result->review;

    conclude(audit,
             result->revision            ? "committed"
             : code < 0                  ? "failed"
             : result->conflicts         ? "conflict"
             : review->violations        ? "refused"
             : ux_review_objects(review) ? "waiting"
                                         : "unchanged",
             json_pack("{s:o*, s:o*, s:s*}", "pending",
                       result->pending ? json_integer((json_int_t)result->pending) : NULL,
                       "revision",
                       result->revision ? json_integer((json_int_t)result->revision) : NULL,
                       "digest", *review->digest ? review->digest : NULL));
    return code;
}

static json_t *time_since(int64_t start)
{
    return json_pack("{s:f}", "recovery_seconds",
                     (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);
}

void approval_conclude_abort(struct ux_audit *audit, const char *rejecter, int64_t start)
{
    if (rejecter)
        ux_audit_note_answer(audit, false, rejecter, NULL, NULL);
    conclude(audit, rejecter ? "rejected" : "aborted", time_since(start));
}

void approval_note_recovery(const struct store *store, const struct record *record,
                            const char *what, int64_t start)
{
    OWNED(ux_audit) audit = audit_new_writer(store, record);
    json_t *fields = time_since(start);

    json_object_set_new(fields, "detail", json_string(what));
    ux_warn_if(ux_audit_record(audit, UX_EVENT_RECOVERY, NULL, fields));
}

int approval_save_persistent(struct txn *txn, const struct image *committed, bool is_held)
{
    g_autofree char *stage = record_stage_path(txn->store, txn->record->stage);
    OWNED(reading) reading = NULL;

    if (!committed && is_marked(stage))
        return 0;
    TRY(reading_open(txn, committed ? committed->generation : STAGE_LATEST, true, &reading));
    return persist_save(
        &(struct persist_request){txn->store, txn->record, reading->image, committed,
                                  is_held || (!committed && marks_is_set(stage, MARK_HOLDS))});
}

int approval_review_reading(const struct reading *reading, struct ux_changes *changes,
                            bool is_shown, struct ux_review *ret)
{
    const struct record *record = reading->txn->record;
    g_autofree char *stage = record_stage_path(reading->txn->store, record->stage);
    OWNED(ux_policy) policy = NULL;
    struct ux_changes *effect;

    TRY(approval_open_policy(reading->txn->store, record, &policy));
    TRY(diff_effect(changes, &effect));
    TRY(find_reasons(record, effect, stage, policy, ret));
    if (!*ret->digest && marks_is_set(stage, MARK_SHOWN))
        TRY(review_digest(effect, ret));
    if (is_shown && *ret->digest)
        marks_set_shown(stage, ret->digest);
    return 0;
}

int ux_changes_digest(struct ux_changes *changes, char ret[UX_DIGEST_SIZE])
{
    struct ux_review plain = {0};

    TRY(review_digest(changes, &plain));
    memcpy(ret, plain.digest, UX_DIGEST_SIZE);
    return 0;
}
