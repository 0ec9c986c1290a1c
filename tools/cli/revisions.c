/* What is said of a revision, and of its verification. */
#include <inttypes.h>
#include <string.h>

#include "cli/cli.h"

enum {
    HIDDEN_SHOWN = 10
};

char *cli_revision_who(const struct ux_revision *revision)
{
    return g_strconcat(revision->person, *revision->agent ? "/" : "", revision->agent, NULL);
}

static bool has_target(const struct ux_revision *revision)
{
    return strcmp(revision->kind, "undo") == 0 || strcmp(revision->kind, "restore") == 0;
}

char *cli_revision_what(const struct ux_revision *revision)
{
    const char *words = *revision->message ? revision->message : revision->command;
    GString *text = g_string_new(strcmp(revision->kind, "commit") == 0 ? "" : revision->kind);

    if (has_target(revision))
        g_string_append_printf(text, " r%" PRIu64, revision->target);
    if (*words)
        g_string_append_printf(text, "%s%s", text->len ? ": " : "", words);
    if (text->len == 0)
        g_string_append_printf(text, "transaction %s", revision->transaction);
    return g_string_free(text, false);
}

json_t *cli_json_revision(const struct ux_revision *revision)
{
    const char *const texts[][2] = {
        {"user", revision->person},       {"agent", revision->agent},
        {"approver", revision->approver}, {"transaction", revision->transaction},
        {"command", revision->command},   {"message", revision->message}};
    json_t *object =
        json_pack("{s:I, s:o, s:s, s:o, s:I, s:b}", "revision", (json_int_t)revision->number,
                  "time", cli_json_time(revision->time), "kind", revision->kind, "target",
                  has_target(revision) ? json_integer((json_int_t)revision->target) : json_null(),
                  "bytes", (json_int_t)revision->bytes, "snapshot", revision->has_snapshot);

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        ux_json_set_bytes(object, texts[i][0], *texts[i][1] ? texts[i][1] : NULL);
    return object;
}

void cli_say_hidden(GPtrArray *paths)
{
    for (unsigned i = 0; i < MIN(paths->len, HIDDEN_SHOWN); i++)
        cli_say("edited outside uxfs: %s", (const char *)paths->pdata[i]);
    if (paths->len > HIDDEN_SHOWN)
        cli_say("and %u more", paths->len - HIDDEN_SHOWN);
    if (paths->len > 0)
        cli_say("history holds only what went through uxfs, so there the edit stands in place of "
                "the older state");
}

static void say_step(void *unused, enum ux_verify_step step)
{
    static const char *const texts[] = {
        [UX_VALIDATING] = "verifying",
        [UX_ROLLING_BACK] = "the verification failed; rolling back",
        [UX_REVALIDATING] = "verifying again, on the old files",
    };

    cli_say("%s", texts[step]);
}

struct ux_verification cli_verification(void)
{
    return (struct ux_verification){.output = STDERR_FILENO, .progress = say_step};
}

void cli_say_verified(const struct ux_verified *verified, uint64_t revision, const char *workspace)
{
    g_autofree char *uxfs = cli_uxfs_for(workspace);

    if (verified->status == 0) {
        cli_say("the verification passed");
        return;
    }
    if (!verified->undone_by) {
        cli_say("the verification exited with status %d; there was nothing to undo",
                verified->status);
        return;
    }
    cli_say("the verification exited with status %d, so r%" PRIu64 " is undone by r%" PRIu64
            "; on the old files it %s",
            verified->status, revision, verified->undone_by,
            verified->status_after ? "fails too" : "passes");
    if (verified->replaced)
        cli_say("that replaced %" PRIu64 " later edit%s, which r%" PRIu64 " keeps",
                verified->replaced, cli_plural(verified->replaced), verified->undone_by);
    cli_say("hint: `%s undo r%" PRIu64 "` brings the changes back", uxfs, verified->undone_by);
}

void cli_json_add_verified(json_t *object, const struct ux_verified *verified)
{
    json_object_set_new(
        object, "failed_verification",
        verified->status == 0
            ? json_null()
            : json_pack("{s:i, s:o, s:o}", "status", verified->status, "undone_by",
                        cli_json_revision_number(verified->undone_by), "status_after",
                        verified->undone_by ? json_integer(verified->status_after) : json_null()));
}
