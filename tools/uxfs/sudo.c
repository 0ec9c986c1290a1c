/*
 * uxfs acts as `sudo` inside a job that is root. The real sudo cannot read its settings there, and
 * all that remains to do is to run the command.
 */
#include <string.h>

#include "uxfs/uxfs.h"

static bool is_root(const char *name)
{
    return !name || strcmp(name, "root") == 0 || strcmp(name, "#0") == 0;
}

static int run(char **words, bool in_shell, bool login)
{
    for (; *words && strchr(*words, '=') && **words != '/'; words++)
        putenv(*words);

    char *shell[] = {getenv("SHELL") ?: "/bin/sh", login ? "-lc" : "-c", "\"$@\"", "sudo"};
    g_autoptr(GPtrArray) command = cli_list_new();

    for (size_t i = 0; in_shell && i < (*words ? G_N_ELEMENTS(shell) : 1); i++)
        g_ptr_array_add(command, shell[i]);
    for (; *words; words++)
        g_ptr_array_add(command, *words);
    if (command->len == 0)
        return ux_remedy(ux_refuse(UX_USAGE, "no command to run"), "see `sudo --help`");
    execvp(command->pdata[0], (char **)command->pdata);
    return ux_fail(ux_errno(), "cannot run %s", (char *)command->pdata[0]);
}

/*
 * In a system transaction the real sudo works. It must pass SYSTEMD_OFFLINE on, or systemctl would
 * look for a running systemd. This returns only if there is no real sudo to run.
 */
static void exec_real_sudo(char **argv)
{
    g_autoptr(GPtrArray) command = cli_list_new();

    g_ptr_array_add(command, "/usr/bin/sudo");
    g_ptr_array_add(command, "--preserve-env=SYSTEMD_OFFLINE");
    while (*++argv)
        g_ptr_array_add(command, *argv);
    execv(command->pdata[0], (char **)command->pdata);
}

int uxfs_sudo(int argc, char **argv)
{
    const char *user = NULL, *group = NULL, *ignored_text;
    bool shell = false, login = false, only_check = false, ignored;
    const struct cli_option options[] = {
        {"user", 'u', "root", "The only user there is", .text = &user},
        {"group", 'g', "root", "The only group there is", .text = &group},
        {"shell", 's', NULL, "Run it in a shell, or run a shell", .flag = &shell},
        {"login", 'i', NULL, "The same, in a login shell", .flag = &login},
        {"validate", 'v', NULL, "Succeed", .flag = &only_check},
        {"reset-timestamp", 'k', NULL, "Succeed, if there is no command", .flag = &only_check},
        {"list", 'l', NULL, "The same", .flag = &only_check},
        {"preserve-env", 'E', NULL, "It always is", .flag = &ignored},
        {"set-home", 'H', NULL, "Ignored", .flag = &ignored},
        {"non-interactive", 'n', NULL, "It always is", .flag = &ignored},
        {"stdin", 'S', NULL, "Ignored", .flag = &ignored},
        {"prompt", 'p', "TEXT", "Ignored", .text = &ignored_text},
        {0},
    };
    struct cli_command command = {"sudo", "[OPTIONS] [NAME=VALUE...] CMD...",
                                  "Run CMD. This job is root already.", options,
                                  .rest_is = CLI_COMMAND_LINE};

    if (getenv("SYSTEMD_OFFLINE"))
        exec_real_sudo(argv);
    for (int i = 1; i < argc && *argv[i] == '-'; i++)
        if (g_str_has_prefix(argv[i], "--preserve-env="))
            argv[i] = "-E";
    TRY(cli_parse(&command, argc, argv));
    if (!is_root(user) || !is_root(group))
        return ux_remedy(
            ux_refuse(-EPERM, "this job cannot become %s", is_root(user) ? group : user),
            "start uxrun itself with sudo, and install sudo, to have other users in it");
    return only_check && !*command.rest ? 0 : run(command.rest, shell || login, login);
}
