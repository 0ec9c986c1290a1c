/*
 * A job reads settings files without their logins, but the stage stores them with their logins. So
 * a diff, a merge, a commit and an undo need to know nothing of blanking. Each change is made to
 * the text that the job sees, and the logins are put back into that text before it is stored.
 *
 * A login is stored only under a name by which any later view blanks it too. A file that moves
 * therefore loses its logins, and gains those of the path that it arrives at. With no policy,
 * nothing is blanked.
 */
#pragma once

#include "view/guard.h"
#include "view/staging.h"

enum {
    BLANKING_MAX = 32 << 20 /* a larger settings file fails with -EFBIG */
};

/* The value in view->blanked, for a node whose name is that of a settings file. */
struct blanking {
    enum login_syntax syntax;
    GBytes *shown;       /* NULL until the file has been examined */
    GBytes *original;    /* the text whose logins an edit gets back, or NULL */
    struct attr version; /* of the base's file that was examined; mode 0 for a staged file */
    bool is_written;
};

/* blanking.c */

GHashTable *blanking_table_new(void); /* for view->blanked */
void blanking_forget(struct view *view, struct node *node);

/* Notes how NODE is blanked, before it loses the name that says so. It may stay open afterwards. */
void blanking_remember(struct view *view, struct node *node);

/*
 * The text that NODE shows, borrowed until the next of these calls. NULL if NODE shows what it
 * stores.
 */
int blanking_shown(struct view *view, struct node *node, GBytes **ret);

/* All that NODE shows, whether it is blanked or not. The caller unrefs *RET. */
int blanking_read(struct view *view, struct node *node, GBytes **ret);

/*
 * As blanking_shown(), but only for a file that was written through this view, since only then may
 * the shown size differ from the stored size. This reads nothing.
 */
GBytes *blanking_written(struct view *view, const struct node *node);

/* All the bytes of NODE's origin, if they were read in order to blank it. Otherwise NULL. */
const void *blanking_examined(struct view *view, const struct node *node);

/* True if NODE has logins or may get them back. Only blanking_replace() may change NODE then. */
int blanking_is_due(struct view *view, struct node *node);

/* NODE's record, or NULL. */
struct blanking *blanking_of(struct view *view, const struct node *node);

/* Replaces NODE's record with BLANKING, whose references it takes. */
struct blanking *blanking_set(struct view *view, struct node *node, struct blanking blanking);
void blanking_mark_plain(struct view *view, struct node *node); /* NODE has no logins */
enum login_syntax blanking_syntax_in(struct view *view, const struct node *parent,
                                     const char *name);

/*
 * The contents of the base's file at PATH, if it has logins that are hidden from the job. Or NULL.
 */
GBytes *blanking_original_at(struct view *view, const char *path, enum login_syntax syntax);

/* blanking_edit.c */

/* Makes the staged NODE show TEXT. */
int blanking_replace(struct view *view, struct node *node, GBytes *text);

/*
 * A rename first plans the move of each entry, which changes no contents. *MOVES starts as NULL,
 * and the caller unrefs it. blanking_begin_move() then takes the logins out of the files that move.
 * Once the names have changed, blanking_end_move() puts in the logins that belong at the new paths.
 */
int blanking_plan_move(struct view *view, GArray **moves, struct entry *from, struct node *parent,
                       const char *name);
int blanking_begin_move(struct view *view, const GArray *moves);
void blanking_end_move(struct view *view, const GArray *moves);
