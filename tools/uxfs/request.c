/* `request`, which a job uses to ask for a host action. */
#include <string.h>

#include "ux/job.h"
#include "ux/privilege.h"
#include "uxfs/uxfs.h"

int uxfs_request(int argc, char **argv)
{
    struct cli_command command = {
        "uxfs request", "connect HOST[:PORT] | install PACKAGE | restart UNIT",
        "From inside a job: ask the user for a host, and wait for the answer; no is status 120.\n"
        "Or ask for an action on the host. The job's policy and polkit must both\n"
        "allow it, or the status is 120. A package is there at once, and goes again if the job's\n"
        "changes do. A unit is restarted after the commit.",
        .required = 2};
    g_autofree char *unit = NULL, *said = NULL;

    TRY(cli_parse(&command, argc, argv));
    const char *verb = command.operands[0], *name = command.operands[1];

    if (strcmp(verb, "install") == 0)
        TRY(ux_package_check_name(name));
    else if (strcmp(verb, "restart") == 0)
        TRY(ux_unit_parse_name(name, &unit));
    else if (strcmp(verb, "connect") != 0)
        return ux_remedy(ux_refuse(UX_USAGE, "'%.80s' cannot be requested", verb),
                         "ask to connect, to install or to restart");

    const int r = ux_request(verb, unit ?: name, &said);
    if (ux_is_refusal(r)) {
        cli_report_failure();
        return UX_STATUS_REFUSED;
    }
    TRY(r);
    cli_say("%s", said);
    return cli_json_result(
        ux_json_object("action", verb, "target", unit ?: name, "message", said, NULL));
}
