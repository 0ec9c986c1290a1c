/* `serve` and `mcp`, by which programs and models drive jobs. */
#include "api/api.h"
#include "uxfs/uxfs.h"

int uxfs_serve(int argc, char **argv)
{
    struct cli_command command = {
        "uxfs serve", "",
        "Answer JSON-RPC 2.0 requests about the workspace, one on each line of standard input.\n"
        "The method `schema` lists the others. When the input ends, the jobs that were started\n"
        "are stopped, and their changes stay staged."};

    TRY(cli_parse(&command, argc, argv));
    return api_serve();
}

/* Adds the values of a repeatable option to the parameters of `start`. */
static void add_list(json_t *params, const char *key, const GPtrArray *values, bool are_paths)
{
    g_auto(GStrv) resolved = are_paths ? cli_resolve_paths((char **)values->pdata) : NULL;

    json_object_set_new(params, key,
                        ux_json_strings((const char *const *)(resolved ?: (char **)values->pdata)));
}

int uxfs_mcp(int argc, char **argv)
{
    g_autoptr(GPtrArray) profiles = cli_list_new(), allowed = cli_list_new(),
                         reads = cli_list_new(), variables = cli_list_new();
    const char *name = NULL, *policy = NULL, *agent = NULL, *memory = NULL, *staged = NULL;
    const struct cli_option options[] = {
        {"name", 0, "TXN", "Name the transaction, resume it, or join its running job",
         .text = &name},
        {"policy", 0, "FILE", "The rules that the jobs are held to", .text = &policy},
        {"agent", 0, "NAME", "Whose rules in that file", .text = &agent},
        {"profile", 0, "NAME", "Add a named set of rules; repeatable", .list = profiles},
        {"allow-net", 0, "HOST[:PORT]", "Allow a name, *.NAME, address or range; repeatable",
         .list = allowed},
        {"read", 0, "PATH", "Show the jobs a file or a directory of the host's; repeatable",
         .list = reads},
        {"env", 0, "NAME[=VALUE]", "Pass a variable to the jobs; repeatable", .list = variables},
        {"memory", 0, "SIZE", "Limit each job's memory, as in 2G", .text = &memory},
        {"max-staged", 0, "SIZE", "Limit what each can write", .text = &staged},
        {0},
    };
    struct cli_command command = {"uxfs mcp", "[--name TXN] [OPTIONS]",
                                  "Be an MCP server on the standard streams, whose tools run "
                                  "commands and edit files in a job\n"
                                  "over the workspace. The changes stay staged until you commit "
                                  "them, and only these options\n"
                                  "say what the job may do.",
                                  options};

    TRY(cli_parse(&command, argc, argv));
    TRY(name ? ux_transaction_check_name(name) : 0);

    g_autofree char *file = policy ? g_canonicalize_filename(policy, NULL) : NULL;
    g_autoptr(json_t) rights = json_pack("{s:s*, s:s*, s:s*, s:s*}", "policy", file, "agent", agent,
                                         "memory", memory, "max_staged", staged);
    if (!rights || (file && !json_object_get(rights, "policy")))
        return ux_remedy(ux_refuse(UX_USAGE, "an option's value is not UTF-8"),
                         "rename what it names");
    add_list(rights, "profile", profiles, false);
    add_list(rights, "allow_net", allowed, false);
    add_list(rights, "read", reads, true);
    add_list(rights, "env", variables, false);
    return api_mcp(name, rights);
}
