/* Describing a workspace's sources. */
#include "ux/sources.h"

#include "cli/cli.h"

char *cli_source(const json_t *source)
{
    const char *pin = ux_json_text(source, "pin");

    return g_strdup_printf("%s  %s%s%s  %s", ux_json_text(source, "path"),
                           ux_json_text(source, "url"), *pin ? " at " : "", pin,
                           json_is_true(json_object_get(source, "write")) ? "writable"
                                                                          : "read-only");
}

int cli_say_pending(struct ux_workspace *workspace)
{
    g_autofree char *uxfs = cli_uxfs_for(ux_workspace_path(workspace));
    g_autoptr(json_t) sources = NULL;
    json_int_t revision, left, total;
    const char *error;
    bool any = false;

    TRY(ux_source_list(workspace, &sources));
    EACH_JSON (source, sources) {
        if (json_unpack(source, "{s:{s:I, s:I, s:I, s:s}}", "pending", "revision", &revision,
                        "left", &left, "total", &total, "error", &error) < 0)
            continue;
        cli_say("pending: %s has yet to get %lld of the %lld edits of r%lld: %s",
                ux_json_text(source, "path"), left, total, revision, error);
        any = true;
    }
    if (any)
        cli_say("hint: `%s source push` sends the rest, and with --drop gives it up", uxfs);
    return any;
}
