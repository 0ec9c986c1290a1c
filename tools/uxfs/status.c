#include <sys/stat.h>

#include "ux/sources.h"
#include "uxfs/uxfs.h"

/* With no transaction, there is only what is pending. */
static int print_json(const struct subject *subject, GPtrArray *list,
                      const struct ux_review *review)
{
    g_autoptr(json_t) object =
        list ? subject_json(subject->workspace, subject->transaction) : json_object();
    json_t *array = json_array(), *sources;

    for (unsigned i = 0; list && i < list->len; i++)
        json_array_append_new(array, cli_json_change(list->pdata[i]));
    json_object_set_new(object, "changes", array);
    cli_json_add_review(object, review);
    TRY(ux_source_list(subject->workspace, &sources));
    json_object_set_new(object, "sources", sources);
    return cli_json_print(stdout, object);
}

static void print_raw(const struct ux_change *change)
{
    printf("%c %s%s%c", change->status, change->path,
           S_ISDIR(change->new_mode ?: change->old_mode) ? "/" : "", '\0');
    if (change->from)
        printf("%s%c", change->from, '\0');
}

static void say_heading(const struct subject *subject, unsigned count)
{
    const struct ux_transaction *transaction = subject->transaction;

    cli_say("transaction %s (%s) on %s %s: %u change%s", transaction->name, transaction->state,
            transaction->frozen ? "a snapshot of" : "the live directory",
            ux_workspace_path(subject->workspace), count, cli_plural(count));
    if (*transaction->why_live)
        cli_say("there is no snapshot because %s", transaction->why_live);
    for (char **extra = transaction->extras; *extra; extra++)
        cli_say("%s commits with it", *extra);
    if (*transaction->savepoints) {
        g_autofree char *labels = g_strjoinv(", ", transaction->savepoints);
        cli_say("savepoints: %s", labels);
    }
    EACH (const struct ux_errand, errand, transaction->errands) {
        g_autofree char *line = cli_errand(errand);
        cli_say("%s", line);
    }
}

int command_status(int argc, char **argv)
{
    bool raw = false, json = false, scratch = false;
    const struct cli_option options[] = {
        {"null", 'z', NULL, "End each path with NUL, unquoted; a rename's old path follows its new",
         .flag = &raw},
        {"json", 0, NULL, "Print JSON", .flag = &json},
        {"scratch", 0, NULL, "List what jobs wrote outside the workspace instead",
         .flag = &scratch},
        {0},
    };
    const struct cli_command command = {
        "uxfs status", "[TXN] [-z] [--json] [--scratch]",
        "List a transaction's changes: Added, Modified, Deleted, Renamed, or of another Type.",
        options, .most = 1};
    AUTO(subject_clear) struct subject subject = {0};
    OWNED(ux_changes) changes = NULL;
    AUTO(ux_review_clear) struct ux_review review = {0};
    struct cli_arguments arguments;

    TRY(cli_parse(&command, argc, argv, &arguments));
    TRY(ux_workspace_find(".", &subject.workspace));

    const bool is_pending = TRY(cli_say_pending(subject.workspace));
    const int r =
        ux_transaction_choose(subject.workspace, arguments.operands[0], &subject.transaction);
    if (r == -ENOENT && is_pending && !arguments.operands[0])
        return json ? print_json(&subject, NULL, &review) : 0;
    TRY(r);
    TRY(subject_changes(&subject, scratch, true, &changes, &review));
    if (json)
        return print_json(&subject, ux_changes_list(changes), &review);
    say_heading(&subject, ux_changes_list(changes)->len);
    EACH (const struct ux_change, change, ux_changes_list(changes)) {
        if (raw && !isatty(STDOUT_FILENO))
            print_raw(change);
        else
            cli_print_change(stdout, change);
    }
    fflush(stdout);
    cli_say_reasons(&review, ux_workspace_path(subject.workspace));
    return 0;
}
