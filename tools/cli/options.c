/* Parsing a command line with getopt_long(). One table drives both the parser and the help. */
#include <getopt.h>
#include <string.h>

#include "cli/cli.h"
#include "ux/text.h"

enum {
    OPERAND = 1,
    JSON,
    QUIET,
};

enum {
    FIRST_LONG = 256,
    MOST_OPTIONS = 48
};

bool cli_json;

void cli_look_for_json(char **argv)
{
    for (; *argv && strcmp(*argv, "--") != 0; argv++)
        cli_json |= strcmp(*argv, "--json") == 0;
}

GPtrArray *cli_list_new(void)
{
    return g_ptr_array_new_null_terminated(1, NULL, true);
}

static void print_help(const struct cli_command *command)
{
    printf("Usage: %s %s\n\n%s\n\n", command->name, command->usage, command->summary);
    for (const struct cli_option *option = command->options; option && option->name; option++) {
        g_autofree char *letter = option->letter ? g_strdup_printf("-%c,", option->letter) : NULL;
        g_autofree char *name = g_strjoin(" ", option->name, option->value, NULL);
        printf("  %3s --%-22s  %s\n", letter ?: "", name, option->help);
    }
    printf("      --%-22s  %s\n", "json", "Print the result, or the error, as JSON");
    printf("  -q, --%-22s  %s\n", "quiet", "Say only errors");
    printf("  -h, --%-22s  %s\n%s", "help", "Show this help", command->epilogue ?: "");
    if (command->subcommands)
        puts("\nCommands:");
    for (const struct cli_subcommand *each = command->subcommands; each && each->name; each++)
        printf("  %-9s %s\n", each->name, each->summary);
}

static int misuse(const struct cli_command *command, const char *problem, const char *word)
{
    return ux_remedy(ux_refuse(UX_USAGE, "%s%s", problem, word), "see `%s --help`", command->name);
}

static int refuse_option(const struct cli_command *command, const char *word)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, g_free, true);
    g_autofree char *bare = g_strndup(word, strcspn(word, "="));

    for (const struct cli_option *option = command->options; option && option->name; option++)
        g_ptr_array_add(names, g_strconcat("--", option->name, NULL));

    g_ptr_array_add(names, g_strdup("--json"));
    g_ptr_array_add(names, g_strdup("--quiet"));

    const char *like = ux_text_closest(bare, UX_STRV(names));
    misuse(command, "unknown option ", word);
    return like ? ux_remedy(UX_USAGE, "did you mean '%s'? `%s --help` lists them", like,
                            command->name)
                : UX_USAGE;
}

/* An empty path most often comes from a variable that is not set, and must not stand for `.`. */
static int check_not_empty(const struct cli_command *command, const char *what, const char *word)
{
    return *word ? 0
                 : ux_remedy(ux_refuse(UX_USAGE, "%s is empty", what),
                             "check that its variable is set; the current directory is `.`. See "
                             "`%s --help`",
                             command->name);
}

static int take_option(const struct cli_command *command, const struct cli_option *option)
{
    static const char *const paths[] = {"PATH", "DIR", "FILE", NULL};

    if (option->value && g_strv_contains(paths, option->value)) {
        g_autofree char *what = g_strdup_printf("the path given to --%s", option->name);
        TRY(check_not_empty(command, what, optarg));
    }
    if (option->flag)
        *option->flag = true;
    else if (option->text)
        *option->text = optarg;
    else
        g_ptr_array_add(option->list, optarg);
    return 0;
}

/* FOUND is what getopt_long() returned for one of the command's own options. */
static const struct cli_option *find_option(const struct cli_option *options, int found)
{
    if (found >= FIRST_LONG)
        return &options[found - FIRST_LONG];
    while (options->letter != found)
        options++;
    return options;
}

/* Fills LONGS for getopt_long(), and returns its string of short options. */
static GString *translate(const struct cli_command *command, struct option *longs)
{
    GString *letters = g_string_new(command->rest_is == CLI_COMMAND_LINE ? "+:hq" : "-:hq");
    const struct cli_option *options = command->options;
    int count = 0;

    for (; options && options[count].name; count++) {
        const struct cli_option *option = &options[count];

        g_assert(count + 4 < MOST_OPTIONS);
        longs[count] =
            (struct option){option->name, option->value != NULL, NULL, FIRST_LONG + count};
        if (option->letter)
            g_string_append_printf(letters, "%c%s", option->letter, option->value ? ":" : "");
    }
    longs[count] = (struct option){"help", no_argument, NULL, 'h'};
    longs[count + 1] = (struct option){"json", no_argument, NULL, JSON};
    longs[count + 2] = (struct option){"quiet", no_argument, NULL, QUIET};
    return letters;
}

static int add_operand(struct cli_command *command, unsigned *count, const char *word)
{
    if (*count >= MIN(command->required + command->optional, G_N_ELEMENTS(command->operands)))
        return misuse(command, "one argument too many: ", word);
    TRY(check_not_empty(command, "an argument", word));
    command->operands[(*count)++] = word;
    return 0;
}

/* Abbreviations are refused, since a script that used one would break when an option is added. */
static bool is_abbreviated(const char *word, const char *name)
{
    return strcspn(word, "=") < strlen("--") + strlen(name);
}

int cli_parse(struct cli_command *command, int argc, char **argv)
{
    struct option longs[MOST_OPTIONS] = {0};
    g_autoptr(GString) letters = translate(command, longs);
    unsigned count = 0;

    optind = 0;
    for (int found, at = 1; (found = getopt_long(argc, argv, letters->str, longs, NULL)) != -1;
         at = optind) {
        if (found == 'h') {
            print_help(command);
            return CLI_HELPED;
        }
        if (found == ':')
            return misuse(command, "a value must follow ", argv[at]);
        if (found == '?' || (found == JSON && is_abbreviated(argv[at], "json")) ||
            (found == QUIET && is_abbreviated(argv[at], "quiet")) ||
            (found >= FIRST_LONG && is_abbreviated(argv[at], longs[found - FIRST_LONG].name)))
            return refuse_option(command, argv[at]);
        if (found == JSON)
            cli_json = true;
        else if (found == QUIET || found == 'q')
            cli_quiet = true;
        else if (found == OPERAND)
            TRY(add_operand(command, &count, optarg));
        else
            TRY(take_option(command, find_option(command->options, found)));
    }
    for (; command->rest_is == CLI_OPERANDS && optind < argc; optind++)
        TRY(add_operand(command, &count, argv[optind]));
    command->rest = argv + optind;
    for (char **path = command->rest; command->rest_is == CLI_PATHS && *path; path++)
        TRY(check_not_empty(command, "a path", *path));
    return count < command->required ? misuse(command, "an argument is missing: ", command->usage)
                                     : 0;
}

int cli_run_subcommand(const struct cli_command *command)
{
    g_autoptr(GPtrArray) names = cli_list_new();
    char **words = command->rest;

    for (const struct cli_subcommand *each = command->subcommands; each->name; each++) {
        if (g_strcmp0(*words, each->name) == 0)
            return each->run((int)g_strv_length(words), words);
        g_ptr_array_add(names, (char *)each->name);
    }
    if (!*words || strcmp(*words, "help") == 0)
        return ux_remedy(ux_refuse(UX_USAGE, "no command given"), "`%s --help` lists the commands",
                         command->name);

    g_autofree char *remedy = ux_text_suggest(*words, UX_STRV(names));
    return ux_remedy(ux_refuse(UX_USAGE, "unknown command %.80s", *words), "%s", remedy);
}

int cli_check_branch(const struct ux_commit_options *options)
{
    if (options->branch && !*options->branch)
        return ux_remedy(ux_refuse(UX_USAGE, "the name given to --branch is empty"),
                         "check that its variable is set");
    return 0;
}
