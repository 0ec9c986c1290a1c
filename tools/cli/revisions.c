/* Describing a revision, in words and as JSON. */
#include <inttypes.h>

#include "cli/cli.h"

char *cli_revision_who(const struct ux_revision *revision)
{
    return g_strconcat(revision->person, *revision->agent ? "/" : "", revision->agent, NULL);
}

static bool has_target(const struct ux_revision *revision)
{
    return revision->kind == UX_REVISION_UNDO || revision->kind == UX_REVISION_RESTORE;
}

static const char *const none[] = {NULL};

static unsigned count_runs(const struct ux_revision *revision)
{
    return g_strv_length((char **)revision->commands);
}

char *cli_revision_what(const struct ux_revision *revision)
{
    const unsigned runs = count_runs(revision);
    const unsigned turns = g_strv_length((char **)revision->prompts);
    const char *words = *revision->message ? revision->message : *revision->prompts ?: *revision->commands ?: "";
    GString *text = g_string_new(
        revision->kind == UX_REVISION_COMMIT ? "" : ux_revision_kind_names[revision->kind]);

    if (has_target(revision))
        g_string_append_printf(text, " r%" PRIu64, revision->target);
    if (*words)
        g_string_append_printf(text, "%s%s", text->len ? ": " : "", words);
    if (!*revision->message && turns > 1)
        g_string_append_printf(text, " (and %u more turn%s)", turns - 1, cli_plural(turns - 1));
    else if (!*revision->message && turns == 0 && runs > 1)
        g_string_append_printf(text, " (and %u more run%s)", runs - 1, cli_plural(runs - 1));
    if (text->len == 0)
        g_string_append_printf(text, "transaction %s", revision->transaction);
    return g_string_free(text, false);
}

const char *const *cli_revision_commands(const struct ux_revision *revision)
{
    return *revision->message || *revision->prompts || count_runs(revision) > 1 ? revision->commands
                                                                                : none;
}

const char *const *cli_revision_prompts(const struct ux_revision *revision)
{
    return *revision->message || (*revision->prompts && revision->prompts[1]) ? revision->prompts
                                                                              : none;
}

json_t *cli_json_revision(const struct ux_revision *revision)
{
    const unsigned runs = count_runs(revision);
    const char *last = runs ? revision->commands[runs - 1] : "";
    const char *const texts[][2] = {{"user", revision->person},
                                    {"agent", revision->agent},
                                    {"approver", revision->approver},
                                    {"transaction", revision->transaction},
                                    {"command", last},
                                    {"message", revision->message}};
    json_t *object = json_pack(
        "{s:I, s:o, s:s, s:o, s:I, s:b}", "revision", (json_int_t)revision->number, "time",
        cli_json_time(revision->time), "kind", ux_revision_kind_names[revision->kind], "target",
        has_target(revision) ? json_integer((json_int_t)revision->target) : json_null(), "bytes",
        (json_int_t)revision->bytes, "snapshot", revision->has_snapshot);

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        ux_json_set_bytes(object, texts[i][0], *texts[i][1] ? texts[i][1] : NULL);
    json_object_set_new(object, "runs", ux_json_list(revision->commands, "command"));
    json_object_set_new(object, "prompts", ux_json_strings(revision->prompts));
    json_object_set_new(object, "git", ux_json_strings(revision->git));
    return object;
}

/* Returns how many paths remain in FOUND. */
static unsigned remove_unmatched(GPtrArray *found, struct ux_pathspec *paths)
{
    for (unsigned i = found->len; i-- > 0;)
        if (!ux_pathspec_is_empty(paths) && !ux_pathspec_match(paths, found->pdata[i], false))
            g_ptr_array_remove_index(found, i);
    return found->len;
}

int cli_check_missing(const char *workspace, const struct ux_changes *changes, GPtrArray *missing,
                      struct ux_pathspec *paths)
{
    const unsigned spared = remove_unmatched(ux_changes_spared(changes), paths);

    if (spared > 0)
        cli_say("not shown: %u derived file%s that changed, of which history lacks a version",
                spared, cli_plural(spared));
    if (remove_unmatched(missing, paths) == 0)
        return 0;
    return ux_remedy(
        ux_history_refuse_missing(workspace, missing),
        "`-- ':!PATH'` leaves a path out; a revision that `uxfs snapshot` made has every file");
}
