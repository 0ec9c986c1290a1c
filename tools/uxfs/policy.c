/* `policy`, which checks, explains and learns policies. */
#include "ux/policy.h"
#include "ux/learn.h"
#include "ux/path.h"
#include "ux/text.h"
#include "uxfs/uxfs.h"

static int check(int argc, char **argv)
{
    struct cli_command command = {"uxfs policy check", "FILE [--json]",
                                  "Check a policy file. Exits 0 if it is valid.", .required = 1};
    g_autofree char *here = NULL;
    struct ux_policy_census census;

    TRY(cli_parse(&command, argc, argv));
    TRY(ux_path_directory(".", &here));

    g_autofree char *workspace = ux_workspace_around(here);
    TRY(ux_policy_check(command.operands[0], workspace, &census));

    g_autoptr(json_t) object = json_pack("{s:i, s:i, s:i}", "agents", census.agents, "roles",
                                         census.roles, "rules", census.rules);
    cli_say("%s is valid: %u agent%s, %u role%s, %u rule%s", command.operands[0], census.agents,
            cli_plural(census.agents), census.roles, cli_plural(census.roles), census.rules,
            cli_plural(census.rules));
    return cli_json ? cli_json_print(stdout, object) : 0;
}

static int print_ruling(struct ux_ruling ruling)
{
    static const char *const manners[UX_QUIETLY + 1] = {
        [UX_AS_ABSENT] = "; it looks absent",
        [UX_REDACTED] = "; it is served without its tokens",
        [UX_HOLDING] = "; the commit waits for approval",
    };
    g_autofree char *reason = g_strconcat(ruling.reason, manners[ruling.manner], NULL),
                    *safe = ux_text_escape(reason);
    g_autoptr(json_t) object = json_pack("{s:s}", "verdict", ux_verdict_names[ruling.verdict]);

    ux_json_set_bytes(object, "reason", reason);
    if (cli_json)
        return cli_json_print(stdout, object);
    printf("%s\n%s\n", ux_verdict_names[ruling.verdict], safe);
    return 0;
}

static int why(int argc, char **argv)
{
    g_autoptr(GPtrArray) profiles = cli_list_new();
    struct ux_policy_source_options wanted = {.may_be_empty = true};
    const struct cli_option options[] = {
        {"agent", 0, "NAME", "Whose rules in FILE", .text = &wanted.agent},
        {"profile", 0, "NAME", "Add a named set of rules; repeatable", .list = profiles},
        {0},
    };
    struct cli_command command = {
        "uxfs policy why", "FILE [--agent NAME] ACTION TARGET",
        "Print the verdict on an action, then the rule that gave it. A path is taken from the\n"
        "current directory, and the workspace is the one that uxrun would choose here.",
        options, .required = 3};
    g_autoptr(GVariant) policy_source = NULL;
    OWNED(ux_policy) policy = NULL;
    g_autofree char *here = NULL;
    struct ux_ruling ruling;

    TRY(cli_parse(&command, argc, argv));
    wanted.file = command.operands[0];
    wanted.profiles = (char **)profiles->pdata;
    TRY(ux_policy_source_read(&wanted, &policy_source));
    TRY(ux_path_directory(".", &here));

    g_autofree char *workspace = ux_workspace_around(here),
                    *gitdir = ux_workspace_gitdir(workspace);
    TRY(ux_policy_open(policy_source, workspace, gitdir, NULL, &policy));
    ux_policy_confine(policy, &(struct ux_needs){environ, .directory = here});
    if (ux_policy_explain(policy, command.operands[1], command.operands[2], &ruling) < 0)
        return UX_USAGE;
    return print_ruling(ruling);
}

static int learn(int argc, char **argv)
{
    struct cli_command command = {"uxfs policy learn", "TXN",
                                  "Print the smallest policy that would have allowed what TXN did "
                                  "or tried, as the audit log\n"
                                  "has it. TXN may be over.",
                                  .required = 1};
    AUTO(subject_clear) struct subject subject = {0};
    struct ux_learnt learnt;

    TRY(cli_parse(&command, argc, argv));
    TRY(ux_workspace_find(".", &subject.workspace));
    TRY(ux_policy_learn(ux_workspace_store(subject.workspace), ux_workspace_path(subject.workspace),
                        command.operands[0], &learnt));
    if (cli_json)
        cli_json_result(ux_json_object("policy", learnt.text, NULL));
    else
        fputs(learnt.text, stdout);
    g_free(learnt.text);
    if (learnt.widened)
        cli_say("read it first: %u rule%s would allow what was refused or held", learnt.widened,
                cli_plural(learnt.widened));
    return 0;
}

/* Gives the rules of the profile NAME: the shipped ones, and then those in the user's FILE. */
static int read_profile(const char *name, char **file, char **ret)
{
    const char *shipped = ux_profile_text(name);
    g_autofree char *own = NULL;

    TRY(ux_profile_read_own(name, file, &own));
    *ret = shipped && own ? g_strconcat(shipped, "\n# Your own:\n", own, NULL)
                          : g_strdup(shipped ?: own);
    return 0;
}

/* A profile that has an error is listed with that error, in place of its text. */
static json_t *describe_profile(const char *name)
{
    g_autofree char *file = NULL, *text = NULL;
    json_t *object = json_pack("{s:s, s:b}", "name", name, "shipped", !!ux_profile_text(name));

    if (read_profile(name, &file, &text) < 0)
        ux_json_set_bytes(object, "error", ux_error()->message);
    ux_json_set_bytes(object, "text", text);
    ux_json_set_bytes(object, "file", file);
    return object;
}

static int show_profile(const char *given)
{
    g_autofree char *name = g_ascii_strdown(given, -1), *file = NULL, *text = NULL;

    if (ux_profile_check_name(given) < 0)
        return UX_USAGE;
    TRY(read_profile(name, &file, &text));

    g_autoptr(json_t) array = json_pack("[o]", describe_profile(name));
    g_autofree char *safe = ux_text_escape_lines(text, strlen(text));

    if (cli_json)
        return cli_json_print(stdout, array);
    if (file)
        cli_say("your own rules are from %s", file);
    fputs(cli_is_terminal(stdout) ? safe : text, stdout);
    return 0;
}

static int show_profiles(int argc, char **argv)
{
    struct cli_command command = {"uxfs policy profiles", "[NAME] [--json]",
                                  "List the shipped profiles and your own, or print one.",
                                  .optional = 1};
    g_autoptr(json_t) array = json_array();
    g_auto(GStrv) names = ux_profile_list();

    TRY(cli_parse(&command, argc, argv));
    if (command.operands[0])
        return show_profile(command.operands[0]);
    for (char **name = names; *name; name++) {
        if (cli_json)
            json_array_append_new(array, describe_profile(*name));
        else
            puts(*name);
    }
    return cli_json ? cli_json_print(stdout, array) : 0;
}

static void print_answer(const char *profile, const json_t *answer)
{
    g_autoptr(GString) line = g_string_new(profile);

    g_string_append(line, json_is_true(json_object_get(answer, "allowed")) ? " yes" : " no");
    EACH_JSON (host, json_object_get(answer, "hosts"))
        g_string_append_printf(line, " %s", json_string_value(host) ?: "");

    g_autofree char *safe = ux_text_escape(line->str);
    puts(safe);
}

static int show_registries(int argc, char **argv)
{
    bool forget = false;
    const struct cli_option options[] = {
        {"forget", 0, NULL, "Forget the answers, so that you are asked again", .flag = &forget},
        {0},
    };
    struct cli_command command = {
        "uxfs policy registries", "[--forget] [--json]",
        "Print whether you let agents reach the registries of this workspace's lock files.",
        options};
    g_autofree char *here = NULL;
    const char *profile;
    json_t *answer;

    TRY(cli_parse(&command, argc, argv));
    TRY(ux_path_directory(".", &here));

    g_autofree char *workspace = ux_workspace_around(here);
    TRY(forget ? ux_registry_save_answers(workspace, NULL) : 0);

    g_autoptr(json_t) answers = ux_registry_answers(workspace);
    if (cli_json)
        return cli_json_print(stdout, answers);
    json_object_foreach (answers, profile, answer)
        print_answer(profile, answer);
    return 0;
}

int uxfs_policy(int argc, char **argv)
{
    static const struct cli_subcommand subcommands[] = {
        {"check", check, "Check a policy file"},
        {"why", why, "Say what it makes of an action"},
        {"learn", learn, "Print the smallest one that would have allowed a run"},
        {"profiles", show_profiles, "List the profiles, or print one"},
        {"registries", show_registries, "Show or forget which registries agents may reach here"},
        {0},
    };
    struct cli_command command = {"uxfs policy", "COMMAND [ARGUMENTS]",
                                  "Work with the rules that agents are held to.",
                                  .rest_is = CLI_COMMAND_LINE, .subcommands = subcommands};

    TRY(cli_parse(&command, argc, argv));
    return cli_run_subcommand(&command);
}
