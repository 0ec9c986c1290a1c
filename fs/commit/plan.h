/*
 * A commit's plan: the renames and the changes of metadata that turn the workspace's old tree into
 * its new one. The stored form of a plan is the journal. docs/commit.md explains slots, workdirs
 * and the invariants I1 to I7.
 *
 * This header is public only because fs/migration reads the plans that older versions stored.
 */
#pragma once

#include "commit/commit.h"
#include "sys/durable.h"
#include "sys/signals.h"
#include "ux/path.h"
#include "ux/scope.h"

/*
 * A private directory of numbered slots. An entry waits in a slot before it is attached, and after
 * it is displaced. A rename cannot cross a mount or a subvolume, so a plan has a workdir for each
 * one that it changes. The workdir is in the store if the store is on the same mount and subvolume,
 * and is otherwise hidden in the workspace.
 */
struct workdir {
    char *path;    /* relative to the plan's top, or "" for the workdir in the store */
    int64_t mtime; /* of a hidden workdir's parent, which gets it back after each change */
    int fd;        /* negative until workdir_open() */
    struct place place;
};

enum step_kind {
    STEP_DETACH,   /* path -> slot */
    STEP_ATTACH,   /* slot -> path */
    STEP_EXCHANGE, /* both */
};

/*
 * One rename. The path of a detach is in the old tree, and that of any other step in the new tree.
 */
struct step {
    /* The journal stores this struct as it is laid out here. */
    struct step_facts {
        uint32_t kind, workdir;
        uint64_t slot;
        uint64_t signature; /* of what was prepared in the slot; 0 if the entry is a moved one */
        struct attr parent; /* the directory that contains the path */
        struct attr before; /* the entry at the path before the step */
        /*
         * The entry at the path after the step. For a detach, it is instead the entry that a later
         * exchange leaves in the slot.
         */
        struct attr after;
    } is;
    char *path;
    char *old_path; /* where `before` was in the old tree, or "" */
};

/* A change of metadata that is made in place, after all renames. Each step's parent has one. */
struct touch {
    /* The journal stores this struct as it is laid out here. */
    struct touch_facts {
        struct attr before, after;
        uint64_t parts; /* of enum attr_part: what to set */
    } is;
    char *old_path, *new_path; /* either is NULL if that tree lacks the entry */
    GBytes *old_xattrs, *new_xattrs;
};

/*
 * A displaced name of a file that still has another name in the workspace. The displaced name is
 * unlinked after the commit point, so that the file's link count stays correct (I7).
 */
struct link {
    uint32_t workdir;
    char *displaced; /* relative to the workdir */
    char *survivor;  /* the other name, in the new tree */
};

/* For --swap. The steps are taken in a snapshot, which is then exchanged with the workspace. */
struct swap {
    char *name;         /* of the snapshot, beside the workspace; NULL for a commit in place */
    uint64_t subvolume; /* the snapshot's id, once it is ready to be exchanged; until then 0 */
    uint64_t signature; /* of the snapshot's contents at that moment */
};

/*
 * How far a plan has got. The phase is not stored, and only the assertions of the invariants read
 * it. A commit goes through the first five in order. A rollback always starts from a plan that was
 * decoded from the journal, and goes from PLAN_JOURNALLED to PLAN_ROLLED_BACK.
 */
enum plan_phase {
    PLAN_PREPARING,
    PLAN_PREPARED,    /* all new entries are durable, and the workspace's entries are unchanged */
    PLAN_JOURNALLED,  /* any number of the steps may have been taken */
    PLAN_APPLIED,     /* all steps are taken and durable */
    PLAN_COMMITTED,   /* the revision is in the catalog */
    PLAN_ROLLED_BACK, /* the old tree is back, and the slots contain nothing of value */
};

/* The paths in a plan are relative to its top directory, which is itself ".". */
struct plan {
    struct store *store;
    /* The workspace or, if an extra directory changes too, the directory that contains both. */
    char *top;
    int top_fd; /* `top` or, for a swap, its snapshot */
    enum plan_phase phase;
    uint64_t revision;
    GPtrArray *workdirs, *steps, *touches, *links;
    struct swap swap;
    GPtrArray *git_directories; /* the paths of the git directories that fs/git has merged */
    int64_t time;               /* later than the mtime of any file that those merges made */
};

void plan_free(struct plan *plan);
DEFINE_OWNED(plan, plan_free)

/* Returns the stored form of PLAN, as a floating reference. */
GVariant *plan_encode(const struct plan *plan);

/* Reads a stored plan, and opens its top directory. Errors are described. */
int plan_decode(struct store *store, GVariant *stored, struct plan **ret);

/*
 * Opens the directory that contains the path of STEP, following no link. Returns -ENOENT unless
 * that directory is the inode that the journal names (I6).
 */
int plan_open_parent(const struct plan *plan, const struct step *step);

/* The file name of a slot, which is its number. A workdir in the store is named likewise. */
struct plan_slot_name {
    char text[24];
};
struct plan_slot_name plan_slot_name(uint64_t slot);
