/*
 * Judges the change list before a commit. The view has ruled on each write already, but only the
 * change list knows every name of a file with hard links.
 */
#include "review/review.h"

#include "autorun/autorun.h"
#include "secrets/commit.h"
#include "store/marks.h"
#include "sys/xattrs.h"
#include "ux/error.h"

struct reviewer {
    struct ux_changes *changes;
    const struct ux_policy *policy;
    const struct outside_rules *outside;
    char *const *secrets;
    struct ux_review review;
    GHashTable *recorded;    /* the set of "ACTION TARGET" that have a reason already */
    GHashTable *known_hooks; /* the set of new hooks that are only copies of the user's own */
};

static void add_reason(struct reviewer *reviewer, const char *action, const char *target,
                       struct ux_ruling ruling)
{
    struct ux_review *review = &reviewer->review;

    if (ruling.verdict != UX_ALLOW &&
        g_hash_table_add(reviewer->recorded, g_strconcat(action, " ", target, NULL)))
        marks_add_reason(ux_refuses(ruling.verdict) ? &review->violations : &review->holds, action,
                         target, ruling.reason);
}

static void hold_for(void *reviewer, const char *action, const char *path, const char *reason)
{
    add_reason(reviewer, action, path, (struct ux_ruling){UX_ASK, reason});
}

static void hold(void *reviewer, const char *path, const char *reason)
{
    hold_for(reviewer, "write", path, reason);
}

static void hold_secret(void *reviewer, const char *path, const char *reason)
{
    hold_for(reviewer, "secret", path, reason);
}

/* A protection's `ask` does not apply to a removal, which cannot make the host run anything. */
static void judge_path(struct reviewer *reviewer, const struct version *version, bool is_new)
{
    struct ux_ruling ruling =
        ux_policy_on_path(reviewer->policy, is_new ? UX_WRITE : UX_DELETE, version->path,
                          S_ISDIR(version->attr.mode) ? UX_IS_DIRECTORY : 0);

    if ((is_new && !g_hash_table_contains(reviewer->known_hooks, version->path)) ||
        !ux_is_built_in(ruling) || ruling.verdict != UX_ASK)
        add_reason(reviewer, "write", version->path, ruling);
    if (is_new && S_ISLNK(version->attr.mode) &&
        policy_leads_to_startup(reviewer->policy, version->path))
        hold(reviewer, version->path,
             UX_REASON_BUILT_IN "a link that decides where a start-up file is");
}

static bool gains_rights(const struct change *change)
{
    const struct version *new = change->new;
    const uint32_t mode = new->attr.mode;
    struct xattr found;

    if (!S_ISREG(mode) || !new->node || !image_is_changed(new->node))
        return false;
    return mode & S_ISUID || (mode & S_ISGID && mode & S_IXGRP) ||
           (staged_owns_xattrs(&new->node->staged) &&
            xattrs_find(new->node->staged.xattrs, "security.capability", &found));
}

static void judge_changes(struct reviewer *reviewer)
{
    g_autoptr(GHashTable) known_hooks = reviewer->known_hooks = ux_table_new(NULL);

    autorun_review(
        &(struct git_reviewer){reviewer->changes, reviewer->policy, hold, reviewer, known_hooks});
    EACH (const struct change, change, reviewer->changes->list) {
        if (change->new)
            judge_path(reviewer, change->new, true);
        if (change->old && (!change->new || change->shown.from))
            judge_path(reviewer, change->old, false);
        if (change->new != NULL && gains_rights(change))
            add_reason(reviewer, "setuid", change->new->path,
                       ux_policy_on_path(reviewer->policy, UX_SETUID, change->new->path, 0));
    }
}

static int add_marked(struct reviewer *reviewer, const char *stage, enum mark mark,
                      enum ux_verdict verdict)
{
    g_autoptr(GPtrArray) marked = NULL;

    TRY_AS(marks_read(stage, mark, &marked), "cannot read the %s in %s",
           verdict == UX_DENY ? "violations" : "holds", stage);
    EACH (const struct ux_reason, reason, marked)
        add_reason(reviewer, reason->action, reason->target,
                   (struct ux_ruling){verdict, reason->reason});
    return 0;
}

static int judge(struct reviewer *reviewer, const char *stage)
{
    g_autoptr(GPtrArray) unfinished = NULL;

    TRY(add_marked(reviewer, stage, MARK_VIOLATIONS, UX_DENY));
    TRY(add_marked(reviewer, stage, MARK_FAILED_CHECK, UX_DENY));
    TRY(add_marked(reviewer, stage, MARK_HOLDS, UX_ASK));
    if (reviewer->policy && reviewer->changes->list->len > 0)
        judge_changes(reviewer);
    secrets_review(
        &(struct secrets_reviewer){reviewer->changes, reviewer->secrets, hold_secret, reviewer});
    TRY(review_outside(
        &(struct outside_reviewer){reviewer->changes, reviewer->outside, hold_for, reviewer}));
    TRY_AS(marks_read_unfinished(stage, &unfinished), "cannot read the holds in %s", stage);
    if (unfinished && reviewer->changes->image->root)
        EACH (const struct ux_reason, reason, unfinished)
            hold(reviewer, reason->target, reason->reason);
    return ux_review_objects(&reviewer->review)
               ? review_digest(reviewer->changes, &reviewer->review)
               : 0;
}

int review_changes(struct ux_changes *changes, const char *stage, const struct ux_policy *policy,
                   const struct outside_rules *outside, char *const *secrets, struct ux_review *ret)
{
    g_autoptr(GHashTable) recorded = ux_table_new(NULL);
    struct reviewer reviewer = {changes, policy, outside, secrets, .recorded = recorded};
    int r = judge(&reviewer, stage);

    ux_review_clear(r < 0 ? &reviewer.review : ret);
    if (r == 0)
        *ret = reviewer.review;
    return r;
}
