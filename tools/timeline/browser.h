/* What the files of the Timeline Browser share. Errors are described. */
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
    int top, left, rows, columns; /* the area below its title */
    size_t cursor, first;         /* rows; the diff has no cursor, so there the two are equal */
};

/*
 * A row of the history pane. If `transaction` is set, it is a transaction, one of its savepoints or
 * an entry of the trash. Otherwise it is a revision, which may be UX_REVISION_NOW.
 */
struct entry {
    const struct ux_transaction *transaction; /* valid until the history is next read */
    uint64_t revision;
    const struct ux_savepoint *savepoint; /* among the transaction's, or NULL */
};

/* Text that is safe to draw. */
struct line {
    enum cli_colour colour;
    char text[];
};

/* What the files pane and the diff pane show. */
struct detail {
    char *title;
    GPtrArray *notes;                /* lines that go above the diff of the first file */
    GPtrArray *files;                /* a line for each row */
    GPtrArray *diff;                 /* lines, wrapped to the pane */
    struct ux_changes *changes;      /* released when idle if they pin a transaction's stage */
    struct ux_outline *outline;      /* released with `changes` */
    GPtrArray *rows;                 /* of struct cli_row; released with `changes` */
    GHashTable *opened;              /* the set of the folds that are open, by cli_fold_key() */
    struct ux_commit_result outlook; /* the review, the conflicts and the git summary */
    char digest[UX_DIGEST_SIZE];     /* the transaction's, when it was selected */
    int64_t stale_at; /* the monotonic time at which a running job's changes are read again */
    bool is_committed, is_loaded, has_diff;
};

struct browser {
    struct ux_workspace *workspace;
    GPtrArray *transactions, *trash;
    GArray *open;         /* of struct entry: each transaction, and below it its savepoints */
    json_t *jobs;         /* what each running job says of itself, by the name of its transaction */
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

/* browser.c */
void browser_clear(struct browser *browser);
void browser_release_changes(struct detail *detail);
void browser_reset_detail(struct browser *browser); /* so that detail_load() reads it anew */

/* These set the message on the bottom row. */
void browser_say(struct browser *browser, const char *format, ...) G_GNUC_PRINTF(2, 3);
void browser_say_error(struct browser *browser);

int browser_read_history(struct browser *browser); /* the same entry stays selected */
size_t browser_count_entries(const struct browser *browser);
size_t browser_newest_row(const struct browser *browser);     /* the row of the newest revision */
size_t browser_trash_row(const struct browser *browser);      /* the row where the trash starts */
struct entry browser_selected(const struct browser *browser); /* zeroed if there is none */
struct line *browser_entry_line(const struct browser *browser, size_t row); /* for g_free() */
bool browser_entry_matches(const struct browser *browser, size_t row); /* the search's needle */
char *browser_name_revision(uint64_t revision); /* "r3" or "now", for g_free() */

/* The label of the savepoint at which the turn after the one at LABEL starts, or NULL. */
const char *browser_next_turn(const struct ux_transaction *transaction, const char *label);

/* The oldest question that the job in TRANSACTION waits to have answered, or NULL. */
const json_t *browser_question(const struct browser *browser,
                               const struct ux_transaction *transaction);

/* detail.c. Loads whatever the files pane and the diff pane still lack. */
void detail_load(struct browser *browser);

/* Reads the selection again if it may be changing, and keeps the user's place in it. */
void detail_refresh(struct browser *browser);

/* What an undo or a restore would do, for the question before it. */
struct preview {
    unsigned changes;
    bool is_in_use; /* `changes` is unknown: a service must first close some files */
    char **lacking; /* canonical paths that history cannot restore; the caller frees them */
};

/*
 * Shows what REVERSAL would do, leaving out the paths that history lacks. Any other conflict is
 * shown, and is an error unless stopping a service would settle it.
 */
int detail_preview(struct browser *browser, struct ux_reversal reversal, const char *title,
                   struct preview *ret);
void detail_show_review(struct browser *browser, const struct ux_review *review);
void detail_show_conflicts(struct browser *browser, const struct ux_commit_result *result);

/* files.c */
int files_read(struct browser *browser, const struct ux_transaction *transaction);
int files_list(struct browser *browser);     /* fills the pane, once the detail has its changes */
void files_release(struct browser *browser); /* releases the changes, if they are a transaction's */
int files_reacquire(struct browser *browser); /* reads them again, if they were released */
const struct cli_row *files_selected(const struct browser *browser); /* or NULL */
void files_toggle_fold(struct browser *browser);

/* These keep the cursor on its file while a job adds others. The name is for g_free(), or NULL. */
char *files_name_selected(const struct browser *browser);
void files_select(struct browser *browser, const char *name);

/* Opens the first fold that has a path with the needle in it. Returns that path's row, or -1. */
int64_t files_open_match(struct browser *browser);

/* line.c. A new line is escaped, and freed with g_free(). SAFE text is escaped already. */
struct line *line_new(enum cli_colour colour, const char *format, ...) G_GNUC_PRINTF(2, 3);
#define line_add(lines, ...) g_ptr_array_add(lines, line_new(__VA_ARGS__))
void line_wrap(GPtrArray *lines, enum cli_colour colour, const char *safe, int columns);
void line_start_colours(void);
int line_width(const char *safe);
void line_draw(int row, int column, int columns, const struct line *line, attr_t extra);
bool line_contains(const char *text, const char *needle);

/* screen.c */
void screen_lay_out(struct browser *browser);
size_t screen_count(const struct browser *browser, enum pane_id pane);
void screen_move(struct browser *browser, enum pane_id id, int64_t row);
void screen_draw(struct browser *browser);
void screen_draw_box(const char *title, GPtrArray *given);

/* input.c. A key is a character, one of these, or the FUNCTION_KEY() of a curses key code. */
enum {
    INPUT_IDLE = -1,
    INPUT_GONE = -2,
    ESCAPE = 27
};
#define FUNCTION_KEY(code) (-(code))
int input_key(struct browser *browser, int milliseconds);
char *input_line(struct browser *browser, const char *prompt, const char *offered); /* NULL: Esc */
bool input_confirm(struct browser *browser, const char *question);
void input_dismiss(struct browser *browser, const char *title, GPtrArray *lines);

/* search.c */
void search_begin(struct browser *browser);
void search_next(struct browser *browser);
void search_previous(struct browser *browser);

/* actions.c */
void actions_choose_units(struct browser *browser);
void actions_restore(struct browser *browser);
void actions_undo(struct browser *browser);
void actions_commit(struct browser *browser);
void actions_approve(struct browser *browser);
void actions_drop(struct browser *browser);
void actions_accept_file(struct browser *browser);

/* live.c. The keys for a job that is running, and for savepoints. */
void live_allow(struct browser *browser);
void live_refuse(struct browser *browser);
void live_rewind(struct browser *browser);
void live_open_shell(struct browser *browser);

/* steps.c: the box that shows the progress of a commit, up to its verification. */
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

/* Call this before the commit. It makes `postcommit`. TRANSACTION is NULL for a reversal. */
int steps_prepare(struct steps *steps, const char *transaction);

/* Shows the CODE and RESULT of the commit, verifies it, waits for a key, and clears STEPS. */
void steps_finish(struct steps *steps, int code, const struct ux_commit_result *result);
