/* An errand's steps, in the audit log. */
#include "privilege/broker.h"
#include "ux/error.h"

int errand_record(struct ux_trail *trail, const struct ux_errand *errand, const char *step,
                  int code, uint64_t revision)
{
    json_t *fields = json_pack("{s:s, s:s, s:s*, s:s*, s:o*}", "target", errand->target, "step",
                               step, "detail", errand->is_scripted ? errand->verb : NULL, "verdict",
                               ux_is_refusal(code) ? "block" : NULL, "revision",
                               revision ? json_integer((json_int_t)revision) : NULL);

    if (code < 0)
        ux_json_set_bytes(fields, "reason", ux_error()->message);
    return ux_trail_record(trail, ux_errand_is_install(errand) ? "install" : "restart", NULL,
                           fields);
}

int errand_conclude(struct ux_trail *trail, const struct ux_errand *errand, const char *step,
                    int code, uint64_t revision)
{
    const struct ux_error cause = *ux_error();

    if (errand_record(trail, errand,
                      code >= 0             ? step
                      : ux_is_refusal(code) ? "refused"
                                            : "failed",
                      code, revision) < 0)
        g_message("%s", ux_error()->message);
    *ux_error() = cause;
    return code;
}
