/* What both programs do at their edges: parse options, and print. */
#pragma once

#include <stdio.h>

#include "ux/change.h"
#include "ux/commit.h"
#include "ux/error.h"
#include "ux/json.h"
#include "ux/scope.h"

/* Call first. PROGRAM starts every message. */
void cli_start(const char *program);

/* Returns STATUS, or FAILURE if standard output could not be written. */
int cli_finish(int status, int failure);

void cli_print_version(void);

/* A line on standard error. Whatever is in it reaches the terminal as text. */
void cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints this thread's error. */
void cli_report(void);

/* The path of another of our programs, beside this one, or NULL. */
char *cli_sibling(const char *name);

/* An option. Its value goes to whichever of the last three is set. */
struct cli_option {
    const char *name;
    char letter;
    const char *value; /* what the help calls it; NULL for a flag */
    const char *help;
    bool *flag;
    const char **text;
    GPtrArray *list;
};

struct cli_command {
    const char *name; /* as in "uxfs commit" */
    const char *usage, *summary;
    const struct cli_option *options; /* ends with one that has no name */
    unsigned least, most;             /* how many operands */
    bool takes_rest;        /* what follows `--` is a list of its own; otherwise more operands */
    bool rest_starts_early; /* and so is all from the first operand on */
    const char *epilogue;
};

struct cli_arguments {
    const char *operands[3];
    char **rest; /* ends with NULL */
};

enum {
    CLI_USAGE = -EBADRQC,
    CLI_HELPED = -EALREADY
};

/* ARGV[0] is skipped. Returns 0, CLI_HELPED after printing the help, or CLI_USAGE, described. */
int cli_parse(const struct cli_command *command, int argc, char **argv, struct cli_arguments *ret);
GPtrArray *cli_list_new(void); /* its pdata ends with NULL */

json_t *cli_json_conflicts(const struct ux_commit_result *result);
int cli_json_print(FILE *stream, const json_t *value);
int cli_json_print_line(FILE *stream, const json_t *value);

/* The escape sequence if STREAM is a terminal that wants colour, and otherwise "". */
enum cli_colour {
    CLI_PLAIN,
    CLI_BOLD,
    CLI_RED,
    CLI_GREEN,
    CLI_YELLOW,
    CLI_CYAN
};
const char *cli_colour(FILE *stream, enum cli_colour colour);

/* The line that `uxfs status` has for CHANGE. */
void cli_print_change(FILE *stream, const struct ux_change *change);
void cli_say_committed(const struct ux_commit_result *result);
void cli_say_conflicts(const struct ux_commit_result *result, const char *workspace,
                       const char *name, const char *command);

/* `uxfs`, with -C unless the current directory would lead it to WORKSPACE. For messages. */
char *cli_uxfs_for(const char *workspace);

/* review.c */
void cli_say_reasons(const struct ux_review *review, const char *workspace);
void cli_say_held(const struct ux_review *review, const char *workspace, const char *name);
void cli_json_add_review(json_t *object, const struct ux_review *review);

/* Returns the status of COMMAND, run on a copy of transaction NAME. OPTIONS are uxrun's, or NULL.
 */
int cli_run_check(const char *workspace, const char *name, char *const *options,
                  const char *command);
