/* `fsck`, which recovers and checks a workspace's store. */
#include "uxfs/uxfs.h"

int uxfs_fsck(int argc, char **argv)
{
    struct cli_command command = {
        "uxfs fsck", "[--json]",
        "Finish any recovery, and check that the workspace's store is whole. Exits 0 if it is."};
    AUTO(subject_clear) struct subject subject = {0};
    struct ux_fsck report;

    TRY(cli_parse(&command, argc, argv));
    TRY(ux_fsck(".", &report));
    g_autoptr(GPtrArray) faults = report.faults, rescued = report.rescued;

    g_autoptr(json_t) object =
        json_pack("{s:i, s:i, s:[], s:[]}", "transactions", report.transactions, "revisions",
                  report.revisions, "faults", "rescued");

    EACH (const struct ux_error, fault, faults) {
        json_array_append_new(json_object_get(object, "faults"),
                              ux_json_object("detail", fault->message, "remedy",
                                             *fault->remedy ? fault->remedy : NULL, NULL));
        *ux_error() = *fault;
        cli_report();
    }
    EACH (const char, path, rescued) {
        json_array_append_new(json_object_get(object, "rescued"),
                              ux_json_object("path", path, NULL));
        cli_say("a rollback rescued %s; move it to where it belongs, or delete it", path);
    }
    cli_say("checked %u transaction%s and %u revision%s: %s", report.transactions,
            cli_plural(report.transactions), report.revisions, cli_plural(report.revisions),
            faults->len ? "there is damage" : "all is well");
    /* Clearing the subject then finishes any host actions that were interrupted. */
    if (faults->len == 0)
        TRY(ux_workspace_find(".", &subject.workspace));
    if (cli_json)
        TRY(cli_json_print(stdout, object));
    return faults->len > 0;
}
