/* What both programs do at their edges: parse options, and print. */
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
#include "ux/scope.h"

/* Call first. PROGRAM starts every message. */
void cli_start(const char *program, int argc, char **argv);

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
    const char
        *value; /* what the help calls it; NULL for a flag. A PATH, DIR or FILE is never empty */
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
    bool takes_rest;        /* what follows `--` is a list of paths; otherwise more operands */
    bool rest_starts_early; /* that list is a command instead, and starts at the first operand */
    const char *epilogue;
};

struct cli_arguments {
    const char *operands[3];
    char **rest; /* ends with NULL */
};

enum {
    CLI_HELPED = -EALREADY
};

/* ARGV[0] is skipped. Returns 0, CLI_HELPED after printing the help, or UX_USAGE, described. */
int cli_parse(const struct cli_command *command, int argc, char **argv, struct cli_arguments *ret);
GPtrArray *cli_list_new(void); /* its pdata ends with NULL */

/* dispatch.c: a command whose first operand is one of CHOICES,
 * which end with one that has no name. */
struct cli_choice {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
};
int cli_dispatch(const struct cli_command *group, const struct cli_choice *choices, int argc,
                 char **argv);

/* Its two halves, for a group with options of its own. */
int cli_parse_group(const struct cli_command *group, const struct cli_choice *choices, int argc,
                    char **argv, struct cli_arguments *ret);
int cli_choose(const struct cli_command *group, const struct cli_choice *choices, char **words);

/* The rows of a table of options that every command which commits has. */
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
// clang-format on

/* Refuses an empty --branch, which must not come to mean the checkout. */
int cli_check_branch(const struct ux_commit_options *options);

/* outside.c: the canonical paths for --mount after its first; and for paths that need not exist. */
int cli_resolve_extras(char *const *given, char ***ret);
char **cli_resolve_paths(char *const *given);

/* paths.c. The first names the words that have matched nothing. */
void cli_say_unmatched(const struct ux_pathspec *paths);

/* The paths for --ours or --theirs. The first gives NULL if WORDS need the second. */
int cli_plain_winners(char *const *words, const struct ux_pathspec_origin *origin, char ***ret);
int cli_find_winners(char *const *words, const struct ux_pathspec_origin *origin,
                     const struct ux_changes *changes, char ***ret);

/*
 * pager.c. On a terminal, what is printed after the first call is paged by the second, whose caller
 * holds no lock. Messages that follow some output are said after the pager has ended.
 */
void cli_pager_begin(void);
void cli_pager_end(void);
void cli_pager_relieve(void);           /* gives up paging if there is too much to hold */
bool cli_pager_defer(const char *line); /* takes a message, if it is to wait */
bool cli_is_terminal(FILE *stream);     /* if only by way of the pager */

extern bool cli_no_pager;
#define CLI_PAGER_OPTION                                                                           \
    {                                                                                              \
        "no-pager", 0, NULL, "Do not page the output", .flag = &cli_no_pager                       \
    }

/* Runs a program that has the terminal's Ctrl-C to itself, and returns its status. ENVIRONMENT may
 * be NULL, and INPUT -1, for our own. */
int cli_run_in_front(const char *const *words, char **environment, int input);

/* amounts.c. *RET stays as it is if nothing was GIVEN. */
enum cli_unit {
    CLI_COUNT,
    CLI_BYTES,
    CLI_MICROSECONDS, /* given in seconds */
    CLI_SECONDS,      /* given in days */
};
int cli_parse_amount(const char *option, const char *given, enum cli_unit unit, uint64_t least,
                     uint64_t *ret);
char *cli_size(uint64_t bytes);
char *cli_local_time(int64_t seconds);
json_t *cli_json_time(int64_t seconds);

static inline const char *cli_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Both mask VALUE first, in place. */
int cli_json_print(FILE *stream, json_t *value);
int cli_json_print_line(FILE *stream, json_t *value);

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

/* changes.c. The first is CHANGE's line in `uxfs status`, but for its letter. */
char *cli_change_paths(const struct ux_change *change);
enum cli_colour cli_change_colour(const struct ux_change *change);
json_t *cli_json_change(const struct ux_change *change);

/* Visits the lines of a patch, made safe for a terminal. */
void cli_patch_lines(const struct ux_patch *patch,
                     void (*visit)(void *context, enum cli_colour colour, const char *line),
                     void *context);

/* listing.c. All but the first two may be left out. */
struct cli_listing {
    const char *top;
    struct ux_outline_options options;
    bool opens_all;
    bool is_plain;                /* as in a pipe, even on a terminal */
    const char *const *git;       /* lines that tell of the repository, ending with NULL */
    GHashTable *opened;           /* a set of cli_fold_key() */
    struct ux_outliner *outliner; /* to share between listings */
    const char *indent;
    unsigned most; /* lines of either kind */
};

#define CLI_ALL_PATHS_OPTION(variable)                                                             \
    {                                                                                              \
        "all-paths", 0, NULL, "On a terminal, fold nothing", .flag = (variable)                    \
    }

/* A line of an outline. It points into that, and into the listing's outlook. */
struct cli_row {
    char mark;
    enum cli_colour colour;
    char *text;                     /* safe to show */
    const struct ux_change *change; /* NULL for a fold, or a line of git's */
    const struct ux_fold *fold;     /* that it stands for or is in, or NULL */
    const char *conflict;           /* its reason, not escaped; or NULL */
};

struct ux_outline *cli_outline(const struct cli_listing *listing);
GPtrArray *cli_rows(const struct cli_listing *listing, const struct ux_outline *outline);
struct cli_row cli_fold_row(const struct ux_fold *fold); /* the caller frees its text */
char *cli_fold_key(const struct ux_fold *fold);
bool cli_fold_is_open(const struct cli_listing *listing, const struct ux_fold *fold);
void cli_print_row(FILE *stream, const struct cli_row *row);

/* The changes that its paths match, in their own order. */
GPtrArray *cli_listing_matched(const struct cli_listing *listing);
json_t *cli_json_listing(const struct cli_listing *listing);

/* Returns whether anything was folded. MARKED, unless NULL, gains the paths shown as conflicts. */
bool cli_print_listing(FILE *stream, const struct cli_listing *listing, GHashTable *marked);

/* The same for one with an outlook. Conflicts and git's lines that are not in the list are said. */
bool cli_print_outlook(FILE *stream, struct cli_listing listing);

/* What a commit does in git. The lines end with NULL. */
const char *const *cli_git_lines(const struct ux_commit_result *result);
void cli_say_git(const struct ux_commit_result *result);

void cli_say_committed(const struct ux_commit_result *result, const char *workspace);

/* How to get back WHAT, the entry ID of the trash. It says nothing if that is 0. */
void cli_say_dropped(const char *what, uint64_t id, const char *workspace);
void cli_list_conflicts(const struct ux_commit_result *result);
void cli_say_conflicts(const struct ux_commit_result *result,
                       const struct ux_commit_options *options, const char *workspace,
                       const char *name);
void cli_hint_conflicts(const struct ux_commit_result *result,
                        const struct ux_commit_options *options, const char *workspace,
                        const char *name); /* just the ways on */

/* `uxfs`, with -C unless the current directory would lead it to WORKSPACE. For messages. */
char *cli_uxfs_for(const char *workspace);

/* review.c */
void cli_say_reasons(const struct ux_review *review, const char *workspace);
bool cli_has_outside_holds(const struct ux_review *review);
void cli_say_held(const struct ux_review *review, const char *workspace, const char *name);

/* revisions.c. The strings are not escaped. */
char *cli_revision_who(const struct ux_revision *revision);
char *cli_revision_what(const struct ux_revision *revision); /* its kind, message and command */
/* Those to list below that, ending with NULL: none, if it has said all. */
const char *const *cli_revision_commands(const struct ux_revision *revision);
json_t *cli_json_revision(const struct ux_revision *revision); /* without its changes */

/* Says that history lacks the state of those PATHS. */
/* Fails if PATHS match any of MISSING, as ux_history_diff() gave it, and drops the others. */
int cli_check_missing(const char *workspace, const struct ux_changes *changes, GPtrArray *missing,
                      struct ux_pathspec *paths);

/* sources.c. The first is not escaped. The second returns whether anything is. */
char *cli_source(const json_t *source);
int cli_say_pending(struct ux_workspace *workspace);

/* verification.c: one that reports to standard error, and has UNITS. */
struct ux_verification cli_verification(GPtrArray *units);
void cli_say_verified(const struct ux_verification *verification,
                      const struct ux_verified *verified, uint64_t revision, const char *workspace);
char *cli_host_action(const struct ux_host_action *action); /* what a transaction has it for */
void cli_json_add_verified(json_t *object, const struct ux_verified *verified);
