/* Putting a refusal into words, for the job that met it. */
#include "ux/error.h"
#include "ux/event.h"
#include "ux/job.h"
#include "ux/text.h"

void ux_job_describe_refusal(GString *text, const json_t *refusal, const char *name)
{
    const char *action = ux_json_text(refusal, "action");
    const bool holds = json_is_true(json_object_get(refusal, "violation")) ||
                       json_is_true(json_object_get(refusal, "holds"));
    g_autofree char *target = ux_text_escape(ux_json_text(refusal, "target")),
                    *reason = ux_text_escape(ux_json_text(refusal, "reason"));
    g_autoptr(GString) word = g_string_new(NULL);

    ux_text_add_word(word, target);
    g_string_append_printf(text, "refused %s %s: %s%s\n", action, target, reason,
                           holds ? " (this holds the commit)" : "");
    if (json_is_true(json_object_get(refusal, "may_ask")))
        g_string_append_printf(text, "    to ask the user: uxfs request connect %s\n", word->str);
    else if (ux_event_find(action) == UX_EVENT_READ)
        g_string_append_printf(text, "    the user can show it: uxfs allow %s read %s\n", name,
                               word->str);
    else
        g_string_append(text, "    this takes a rule in the job's policy, and a new run\n");
}
