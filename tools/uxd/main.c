/* The entry point of uxd: the D-Bus service, or the recovery that runs at boot. */
#include "uxd/uxd.h"

/* Opening a workspace rolls back a commit that was cut short. */
static int recover(bool with_host_actions)
{
    g_autoptr(GPtrArray) stores = ux_workspace_stores();
    int status = 0;

    EACH (const char, store, stores) {
        OWNED(ux_workspace) workspace = NULL;

        if (ux_workspace_open_store(store, &workspace) < 0) {
            cli_report();
            status = 1;
        } else if (with_host_actions) {
            ux_postcommit_catch_up(workspace);
        }
    }
    return status;
}

static int run(int argc, char **argv)
{
    bool recovers = false, resumes = false, version = false;
    const struct cli_option options[] = {
        {"recover", 0, NULL, "Only roll back root's commits that were cut short",
         .flag = &recovers},
        {"resume", 0, NULL, "And carry out the restarts that were to follow the others",
         .flag = &resumes},
        {"version", 0, NULL, "Show the version", .flag = &version},
        {0},
    };
    struct cli_command command = {
        "uxd", "[--recover | --resume]",
        "Install packages and restart services for jobs, where polkit allows. D-Bus starts this.",
        options};

    TRY(cli_parse(&command, argc, argv));
    if (version) {
        cli_print_version();
        return 0;
    }
    if (geteuid() != 0)
        return ux_remedy(ux_refuse(-EPERM, "only root can run uxd"),
                         "install it, and D-Bus starts it when it is needed");
    return recovers || resumes ? recover(resumes) : service_run();
}

int main(int argc, char **argv)
{
    cli_start("uxd", argc, argv);
    return cli_exit_status(run(argc, argv));
}
