/* Choosing among subcommands. */
#include <string.h>

#include "cli/cli.h"
#include "ux/text.h"

int cli_parse_group(const struct cli_command *group, const struct cli_choice *choices, int argc,
                    char **argv, struct cli_arguments *ret)
{
    g_autoptr(GString) list = g_string_new("\nCommands:\n");
    struct cli_command whole = *group;

    for (; choices->name; choices++)
        g_string_append_printf(list, "  %-9s %s\n", choices->name, choices->summary);
    whole.takes_rest = whole.rest_starts_early = true;
    whole.epilogue = list->str;
    return cli_parse(&whole, argc, argv, ret);
}

int cli_choose(const struct cli_command *group, const struct cli_choice *choices, char **words)
{
    g_autoptr(GPtrArray) names = cli_list_new();

    for (; choices->name; choices++) {
        if (g_strcmp0(*words, choices->name) == 0)
            return choices->run((int)g_strv_length(words), words);
        g_ptr_array_add(names, (char *)choices->name);
    }
    if (!*words || strcmp(*words, "help") == 0)
        return ux_remedy(ux_refuse(UX_USAGE, "no command given"), "`%s --help` lists the commands",
                         group->name);

    g_autofree char *remedy = ux_text_suggest(*words, UX_STRV(names));
    return ux_remedy(ux_refuse(UX_USAGE, "unknown command %.80s", *words), "%s", remedy);
}

int cli_dispatch(const struct cli_command *group, const struct cli_choice *choices, int argc,
                 char **argv)
{
    struct cli_arguments arguments;

    TRY(cli_parse_group(group, choices, argc, argv, &arguments));
    return cli_choose(group, choices, arguments.rest);
}
