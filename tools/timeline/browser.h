/* What the parts of the browser share. */
#pragma once

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

#include "cli/cli.h"

enum pane_id {
    HISTORY,
    FILES,
    DIFF,
    PANES
};

struct pane {
    int top, left, rows, columns; /* of what is under its title */
    size_t cursor, first;         /* the diff has no cursor, so there they are the same */
};

/*
 * A row of the history: a transaction or an entry of the trash if it has one, or else a revision,
 * which may be UX_REVISION_NOW.
 */
struct entry {
    const struct ux_transaction *transaction; /* good until the history is next read */
    uint64_t revision;
};

/* Text that is safe to draw. */
struct line {
    enum cli_colour colour;
    char text[];
};

/* What the files and the diff show. */
struct detail {
    char *title;
    GPtrArray *notes;                /* lines that go above the diff of the first file */
    GPtrArray *files;                /* a line for each row */
    GPtrArray *diff;                 /* lines, wrapped to the pane */
    struct ux_changes *changes;      /* a transaction's are let go when idle: they pin its stage */
    struct ux_outline *outline;      /* of those, and let go with them */
    GPtrArray *rows;                 /* of struct cli_row; likewise */
    GHashTable *opened;              /* the set of the folds that are open, by cli_fold_key() */
    struct ux_commit_result outlook; /* the review, the conflicts and git's lines */
    char digest[UX_DIGEST_SIZE];     /* of the transaction when it was selected */
    bool is_committed, is_loaded, has_diff;
};

struct browser {
    struct ux_workspace *workspace;
    GPtrArray *transactions, *trash;
    uint64_t first, last; /* the revisions. The state before the first has a row too */
    struct pane panes[PANES];
    enum pane_id focus;
    struct detail detail;
    bool is_comparing;
    uint64_t marked;
    char *needle, *verify;
    char *units;   /* to restart after each change, with spaces between them */
    char *message; /* for the bottom row, until the next key */
};

/* history.c */
int history_read(struct browser *browser); /* keeps the selection on what it was on */
size_t history_count(const struct browser *browser);
size_t history_newest_row(const struct browser *browser);     /* of the newest revision */
size_t history_trash_row(const struct browser *browser);      /* its first, or the count */
struct entry history_selected(const struct browser *browser); /* zeroed if there is none */
struct line *history_line(const struct browser *browser, size_t row);
char *history_name(uint64_t revision); /* such as r3, or now. For g_free() */
bool history_matches(const struct browser *browser, size_t row);

/* detail.c */
void detail_clear(struct detail *detail);
void detail_forget(struct browser *browser);
void detail_load(struct browser *browser); /* whatever is missing */
void detail_let_go(struct browser *browser);
int detail_take_again(struct browser *browser); /* what was let go */

/* What an undo or a restore would do, for the question before it. */
struct preview {
    unsigned changes;
    bool is_held;   /* they are not known, since services that it would stop first hold files */
    char **lacking; /* the canonical paths that it has to leave, as history lacks a version */
};
void preview_clear(struct preview *preview);

/* Shows what REVERSAL would do without those paths. Other conflicts are shown, and are an error. */
int detail_preview(struct browser *browser, struct ux_reversal reversal, const char *title,
                   struct preview *ret);
void detail_show_conflicts(struct browser *browser, const struct ux_commit_result *result);

/* files.c */
int files_list(struct browser *browser); /* once the detail has its changes */
void files_let_go(struct detail *detail);
const struct cli_row *files_selected(const struct browser *browser); /* or NULL */
void files_toggle_fold(struct browser *browser);

/* Opens the first fold that has a path with the needle in it. Returns that path's row, or -1. */
int64_t files_open_match(struct browser *browser);

/* text.c */
struct line *line_new(enum cli_colour colour, const char *format, ...) G_GNUC_PRINTF(2, 3);
void line_wrap(GPtrArray *lines, enum cli_colour colour, const char *safe, int columns);
void text_start_colours(void);
int text_width(const char *safe);
void text_draw(int row, int column, int columns, const struct line *line, attr_t extra);
bool text_contains(const char *text, const char *needle);

/* screen.c */
void screen_lay_out(struct browser *browser);
size_t screen_count(const struct browser *browser, enum pane_id pane);
void screen_move(struct browser *browser, enum pane_id id, int64_t row);
void screen_draw(struct browser *browser);
void screen_draw_box(const char *title, GPtrArray *given);
void screen_say(struct browser *browser, const char *format, ...) G_GNUC_PRINTF(2, 3);
void screen_say_error(struct browser *browser);

/* input.c. A key is a character, or one of these, or FUNCTION_KEY of one of curses'. */
enum {
    INPUT_IDLE = -1,
    INPUT_GONE = -2,
    ESCAPE = 27
};
#define FUNCTION_KEY(code) (-(code))
int input_key(struct browser *browser, int milliseconds);
char *input_line(struct browser *browser, const char *prompt, const char *offered); /* or NULL */
bool input_confirm(struct browser *browser, const char *question);
void input_dismiss(struct browser *browser, const char *title, GPtrArray *lines);

/* search.c */
void search_begin(struct browser *browser);
void search_next(struct browser *browser);
void search_previous(struct browser *browser);

/* actions.c */
void action_choose_units(struct browser *browser);
void action_restore(struct browser *browser);
void action_undo(struct browser *browser);
void action_commit(struct browser *browser);
void action_approve(struct browser *browser);
void action_drop(struct browser *browser);

/* steps.c: the box that follows a commit from its start to its verification. */
enum step {
    STEP_SNAPSHOT,
    STEP_APPLY,
    STEP_RESTART,
    STEP_VALIDATE,
    STEP_ROLLBACK,
    STEPS
};
struct steps {
    struct browser *browser;
    const char *title, *verb;
    struct line *lines[STEPS];
    struct ux_verification verification;
    struct ux_postcommit *postcommit;
    const struct ux_reversal *reversal; /* or NULL for a commit */
};
void steps_set(struct steps *steps, enum step step, enum cli_colour colour, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Comes first. Gives OPTIONS their order for the commit of TRANSACTION, which may be NULL. */
int steps_prepare(struct steps *steps, const char *transaction);

/* Takes CODE and RESULT from the commit, verifies it, and waits for a key. */
void steps_finish(struct steps *steps, int code, const struct ux_commit_result *result);
