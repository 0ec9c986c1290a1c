/*
 * What uxfs, uxrun and uxd share: parsing options, and printing. A `cli_say` function writes to
 * standard error. The caller frees each `char *` result with g_free(). Errors are described.
 */
#pragma once

#include <stdio.h>

#include "ux/change.h"
#include "ux/commit.h"
#include "ux/commit_json.h"
#include "ux/error.h"
#include "ux/history.h"
#include "ux/outline.h"
#include "ux/pathspec.h"
#include "ux/postcommit.h"

/* program.c */

/* Call this first. PROGRAM starts every message. */
void cli_start(const char *program, int argc, char **argv);

/* Flushes standard output and returns STATUS. If the output was lost, 0 becomes FAILURE. */
int cli_finish(int status, int failure);

/* Whether the user gave --json, which cli_parse() takes for every command. */
extern bool cli_json;

/* The same for --quiet, with which cli_say() holds its lines back, and notices are dropped. */
extern bool cli_quiet;

/* Reports this thread's error as the one that ends the command: with --json, also as JSON. */
void cli_report_failure(void);

/* This thread's error, as --json has it: its `code`, `message` and `remedy`. */
json_t *cli_json_error(void);

/* Takes the RESULT of a command that has nothing else to print, and prints it for --json. */
int cli_json_result(json_t *result);

/* Turns RESULT into an exit status. An error is printed, and gives 1, or 2 for UX_USAGE. */
int cli_exit_status(int result);

void cli_print_version(void);

/* The path of the executable NAME in this program's own directory, or NULL. */
char *cli_sibling(const char *name);

/* These print VALUE indented, or on one line. Both first mask the secrets in VALUE, in place. */
int cli_json_print(FILE *stream, json_t *value);
int cli_json_print_line(FILE *stream, json_t *value);

/* On one line, with nothing masked: for the contents of files, which must come out as they are. */
int cli_json_print_exact(FILE *stream, const json_t *value);

/* options.c */

/* An option. Exactly one of `flag`, `text` and `list` is set, and receives what the user gave. */
struct cli_option {
    const char *name;
    char letter;
    /* The help's word for the value, or NULL for a flag. An empty PATH, DIR or FILE is refused. */
    const char *value;
    const char *help;
    bool *flag;
    const char **text;
    GPtrArray *list;
};

/* RUN gets the subcommand's name as ARGV[0], and returns an exit status or an error. */
struct cli_subcommand {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
};

/* What the rest of a command line is. */
enum cli_rest {
    CLI_OPERANDS,     /* the words after `--` are further operands */
    CLI_PATHS,        /* the words after `--` are paths */
    CLI_COMMAND_LINE, /* the first word that is no option starts a command or a subcommand */
};

/* A command's syntax, and then its arguments. Each array ends with an element without a name. */
struct cli_command {
    const char *name; /* as in "uxfs commit" */
    const char *usage, *summary;
    const struct cli_option *options;
    unsigned required, optional; /* how many operands */
    enum cli_rest rest_is;
    const struct cli_subcommand *subcommands;
    const char *epilogue;

    /* cli_parse() sets these. They point into its ARGV. */
    const char *operands[3];
    char **rest; /* ends with NULL */
};

enum {
    CLI_HELPED = -EALREADY
};

/* Parses ARGV, apart from ARGV[0]. Returns 0, UX_USAGE, or CLI_HELPED after printing the help. */
int cli_parse(struct cli_command *command, int argc, char **argv);

/* For a command line that was not parsed to its end: sets cli_json if it has --json before `--`. */
void cli_look_for_json(char **argv);

/* After cli_parse(), runs the subcommand that the user named, and returns its result. */
int cli_run_subcommand(const struct cli_command *command);

/* An array for a repeatable option. It borrows its strings, and its `pdata` ends with NULL. */
GPtrArray *cli_list_new(void);

/* Rows for a table of options, which several commands share. */
// clang-format off
#define CLI_COMMIT_OPTIONS(commit, check, verification)                                            \
    {"message", 'm', "MSG", "The revision's message", .text = &(commit)->message},                 \
    {"check", 0, "CMD", "Run CMD confined on the changes first; it must pass", .text = (check)},   \
    {"merge", 0, NULL, "Merge text files that changed on both sides", .flag = &(commit)->merge},   \
    {"swap", 0, NULL, "On a Btrfs subvolume, publish the whole tree in one step",                  \
     .flag = &(commit)->swap},                                                                     \
    {"restart", 0, "UNIT", "Restart UNIT afterwards; if it fails, undo the revision",              \
     .list = (verification)->units},                                                               \
    {"verify", 0, "CMD", "Run CMD on the host afterwards; if it fails, undo the revision",         \
     .text = &(verification)->command}
#define CLI_BRANCH_OPTION(commit)                                                                  \
    {"branch", 0, "NAME", "Land the work as this new git branch; leave the checkout alone",        \
     .text = &(commit)->branch}
#define CLI_PAGER_OPTION {"no-pager", 0, NULL, "Do not page the output", .flag = &cli_no_pager}
#define CLI_ALL_PATHS_OPTION(all) {"all-paths", 0, NULL, "On a terminal, fold nothing", .flag = (all)}
// clang-format on

/* Refuses an empty --branch, so that an unset variable cannot send the work to the checkout. */
int cli_check_branch(const struct ux_commit_options *options);

/* paths.c. Every list ends with NULL, and the caller frees those that it gets. */

/* These make paths canonical. The paths need not exist. */
char *cli_resolve_path(const char *given);
char **cli_resolve_paths(char *const *given);

/* Checks the extra directories that --mount names, and gives their canonical paths. */
int cli_resolve_extras(char *const *given, char ***ret);

/* Names the words of PATHS that have matched nothing. */
void cli_say_unmatched(const struct ux_pathspec *paths);

/* The paths for --ours or --theirs, or NULL if WORDS have a pattern or an exclusion. */
int cli_plain_winners(char *const *words, const struct ux_pathspec_origin *origin, char ***ret);

/* The paths for --ours or --theirs, with patterns matched against CHANGES. */
int cli_find_winners(char *const *words, const struct ux_pathspec_origin *origin,
                     const struct ux_changes *changes, char ***ret);

/* terminal.c */

/* Prints a line on standard error, with secrets masked and control characters escaped. */
void cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* As cli_say(). Unless it MAY_WAIT, the line appears at once even if output is being paged. */
void cli_say_text(const char *raw, bool may_wait);

/* Says up to MOST strings of ITEMS, each between BEFORE and AFTER, and then "MORE 3 more". */
void cli_say_each(const GPtrArray *items, unsigned most, const char *before, const char *after,
                  const char *more);

/* Says what --quiet has held back, for a command that must explain its exit status. */
void cli_say_withheld(void);

/* Prints this thread's error, and its remedy. */
void cli_report(void);

/* On a terminal, starts collecting standard output, and the messages that follow any of it. */
void cli_pager_begin(void);

/* Pages the collected output, and then prints the messages. The caller must hold no lock. */
void cli_pager_end(void);

/* Gives up paging, and prints what is collected, if that takes too much memory. */
void cli_pager_relieve(void);

extern bool cli_no_pager;

/* Whether STREAM leads to a terminal, directly or through the pager. */
bool cli_is_terminal(FILE *stream);

enum cli_colour {
    CLI_PLAIN,
    CLI_BOLD,
    CLI_RED,
    CLI_GREEN,
    CLI_YELLOW,
    CLI_CYAN
};

/* The escape sequence for COLOUR if STREAM is a terminal that wants colour, and otherwise "". */
const char *cli_colour(FILE *stream, enum cli_colour colour);

/*
 * Runs a program, ignores Ctrl-C meanwhile, and returns the program's status. It inherits our
 * environment if ENVIRONMENT is NULL, and our standard input if INPUT is -1.
 */
int cli_run_in_front(const char *const *words, char **environment, int input);

/* amounts.c */

enum cli_unit {
    CLI_COUNT,
    CLI_BYTES,
    CLI_MICROSECONDS, /* given in seconds */
    CLI_SECONDS,      /* given in days */
};

/* Parses GIVEN, the value of OPTION. If GIVEN is NULL, *RET stays as it is. */
int cli_parse_amount(const char *option, const char *given, enum cli_unit unit, uint64_t least,
                     uint64_t *ret);

char *cli_size(uint64_t bytes);
char *cli_local_time(int64_t seconds);
json_t *cli_json_time(int64_t seconds);

static inline const char *cli_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* changes.c */

/* CHANGE's line in `uxfs status`, without its letter. It is safe for a terminal. */
char *cli_change_paths(const struct ux_change *change);
enum cli_colour cli_change_colour(const struct ux_change *change);
json_t *cli_json_change(const struct ux_change *change);

/* Visits the lines of a patch, made safe for a terminal. */
void cli_patch_lines(const struct ux_patch *patch,
                     void (*visit)(void *context, enum cli_colour colour, const char *line),
                     void *context);

/* listing.c */

/* A list of changes, and how to show it. Only `top` and `options` are required. */
struct cli_listing {
    const char *top;
    struct ux_outline_options options;
    bool opens_all;
    bool is_plain;                /* list as for a pipe, even on a terminal */
    const char *const *git;       /* a summary of git's work, ending with NULL */
    GHashTable *opened;           /* the set of open folds, by cli_fold_key() */
    struct ux_outliner *outliner; /* to share between listings */
    const char *indent;
    unsigned most; /* the most changes to print, and the most folds; 0 for no limit */
};

/* A line of an outline. It points into the outline, and into the listing's outlook. */
struct cli_row {
    char mark;
    enum cli_colour colour;
    char *text;                     /* safe for a terminal */
    const struct ux_change *change; /* NULL for a fold, or for a line of the git summary */
    const struct ux_fold *fold;     /* the fold that the row stands for or is in, or NULL */
    const char *conflict;           /* why the change conflicts, not escaped; or NULL */
};

struct ux_outline *cli_outline(const struct cli_listing *listing);
GPtrArray *cli_rows(const struct cli_listing *listing, const struct ux_outline *outline);
struct cli_row cli_fold_row(const struct ux_fold *fold); /* the caller frees its text */
char *cli_fold_key(const struct ux_fold *fold);
bool cli_fold_is_open(const struct cli_listing *listing, const struct ux_fold *fold);
void cli_print_row(FILE *stream, const struct cli_row *row);

/* The changes that the listing's pathspec matches, in their original order. */
GPtrArray *cli_listing_matched(const struct cli_listing *listing);
json_t *cli_json_listing(const struct cli_listing *listing);

/* Returns whether anything was folded. MARKED, unless NULL, gains the paths shown as conflicts. */
bool cli_print_listing(FILE *stream, const struct cli_listing *listing, GHashTable *marked);

/*
 * As cli_print_listing(), for a listing with an outlook. The conflicts and the git summary go to
 * standard error where the list does not show them.
 */
bool cli_print_outlook(FILE *stream, struct cli_listing listing);

/* commit.c. WORKSPACE is the workspace's path, and NAME is the transaction's name. */

/* The summary of what a commit does in git. The list ends with NULL, and belongs to RESULT. */
const char *const *cli_git_lines(const struct ux_commit_result *result);
void cli_say_git(const struct ux_commit_result *result);

void cli_say_committed(const struct ux_commit_result *result, const char *workspace);

/* Says how to recover WHAT, which is entry ID of the trash. Says nothing if ID is 0. */
void cli_say_dropped(const char *what, uint64_t id, const char *workspace);

void cli_list_conflicts(const struct ux_commit_result *result);

/* Suggests commands that would settle the conflicts. */
void cli_hint_conflicts(const struct ux_commit_result *result,
                        const struct ux_commit_options *options, const char *workspace,
                        const char *transaction);

/* Lists the conflicts, says that the transaction is kept, and gives the hints. */
void cli_say_conflicts(const struct ux_commit_result *result,
                       const struct ux_commit_options *options, const char *workspace,
                       const char *name);

/* How a hint should name what OPTIONS commit of the transaction NAME: as NAME, or NAME@LABEL. */
char *cli_name_committed(const struct ux_commit_options *options, const char *name);

/* How a hint should start a command: `uxfs`, with -C unless WORKSPACE is the current directory. */
char *cli_uxfs_for(const char *workspace);

/* review.c */

/* Lists the violations, the holds and the digest. */
void cli_say_reasons(const struct ux_review *review, const char *workspace);

/* Whether the commit waits because it would drop writes outside the workspace. */
bool cli_has_outside_holds(const struct ux_review *review);

/* Lists the reasons, says that transaction NAME is refused or waiting, and says what to do next. */
void cli_say_held(const struct ux_review *review, const struct ux_commit_options *options,
                  const char *workspace, const char *name);

/* revisions.c. The strings are not escaped. */

char *cli_revision_who(const struct ux_revision *revision);
char *cli_revision_what(const struct ux_revision *revision); /* its kind, message and command */

/* The commands, ending with NULL. The list is empty if cli_revision_what() has the only one. */
const char *const *cli_revision_commands(const struct ux_revision *revision);
const char *const *cli_revision_prompts(const struct ux_revision *revision); /* likewise */

json_t *cli_json_revision(const struct ux_revision *revision); /* without its changes */

/*
 * Fails if PATHS match a path in MISSING, which ux_history_diff() filled, and removes the other
 * paths from MISSING. Also says how many matching derived files history cannot show.
 */
int cli_check_missing(const char *workspace, const struct ux_changes *changes, GPtrArray *missing,
                      struct ux_pathspec *paths);

/* sources.c */

/* A line about SOURCE, an element of ux_source_list(). It is not escaped. */
char *cli_source(const json_t *source);

/* Names the sources that have yet to receive a commit's edits. Returns whether there are any. */
int cli_say_pending(struct ux_workspace *workspace);

/* verification.c */

/* A verification that restarts UNITS, which it borrows, and reports on standard error. */
struct ux_verification cli_verification(GPtrArray *units);
void cli_say_verified(const struct ux_verification *verification,
                      const struct ux_verified *verified, uint64_t revision, const char *workspace);

/* A line about one of a transaction's host actions. It is not escaped. */
char *cli_host_action(const struct ux_host_action *action);

/* Adds `failed_verification`. */
void cli_json_add_verified(json_t *object, const struct ux_verified *verified);
