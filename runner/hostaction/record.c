/* Reports the steps of a host action, to the audit log and to the caller. */
#include "hostaction/postcommit.h"
#include "ux/error.h"

int hostaction_record(struct ux_audit *audit, const struct ux_host_action *action, const char *step,
                      int code, uint64_t revision)
{
    json_t *fields = json_pack("{s:s, s:s, s:s*, s:s*, s:o*}", "target", action->target, "step",
                               step, "detail", action->is_scripted ? action->verb : NULL, "verdict",
                               ux_is_refusal(code) ? "block" : NULL, "revision",
                               revision ? json_integer((json_int_t)revision) : NULL);

    if (code < 0)
        ux_json_set_bytes(fields, "reason", ux_error()->message);
    return ux_audit_record(audit,
                           ux_host_action_is_install(action) ? UX_EVENT_INSTALL : UX_EVENT_RESTART,
                           NULL, fields);
}

int hostaction_conclude(struct ux_audit *audit, const struct ux_host_action *action,
                        const char *step, int code, uint64_t revision)
{
    PRESERVE_ERROR();
    const char *failure = ux_is_refusal(code) ? "refused" : "failed";

    ux_warn_if(hostaction_record(audit, action, code < 0 ? failure : step, code, revision));
    return code;
}

struct ux_audit *postcommit_open_audit(const struct ux_postcommit *postcommit)
{
    return ux_audit_open_writer(postcommit->workspace, postcommit->transaction, postcommit->agent);
}

void postcommit_announce(const struct ux_postcommit *postcommit, enum ux_verify_step step,
                         const struct ux_host_action *action)
{
    if (postcommit->verification->progress)
        postcommit->verification->progress(postcommit->verification->context, step, action);
}
