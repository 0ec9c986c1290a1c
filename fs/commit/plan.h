/* A commit's plan, which is also its journal. Private to fs/commit. */
#pragma once

#include "commit/commit.h"
#include "sys/durable.h"
#include "sys/signals.h"
#include "ux/path.h"
#include "ux/scope.h"

struct git_work;
struct plan;

/*
 * Entries wait in numbered slots, before they are attached and after they are displaced. A rename
 * stays within one mount and subvolume, so there is a directory of slots for each that the commit
 * touches: in the store if the store is on that side, otherwise hidden in the workspace.
 */
struct workdir {
    char *path;    /* from the top of the workspace, or "" for the store's */
    int64_t mtime; /* of the directory that it is hidden in, to be put back once it is gone */
    int fd;
    struct place place;
};

enum step_kind {
    STEP_DETACH,   /* path -> slot */
    STEP_ATTACH,   /* slot -> path */
    STEP_EXCHANGE, /* both */
};

/* One rename. A detach acts on its path in the old tree, the others on theirs in the new. */
struct step {
    struct step_facts {
        uint32_t kind, workdir;
        uint64_t slot;
        uint64_t signature; /* of what was prepared in the slot; 0 if it holds a moved entry */
        struct attr parent; /* the directory that holds the path */
        struct attr before; /* what the path has before the step */
        struct attr after;  /* and after. For a detach: what a later exchange leaves in its slot */
    } is;
    char *path;
    char *old_path; /* where `before` was in the old tree, or "" */
};

/* Metadata that is set in place, after all renames. Every parent of a step has one. */
struct touch {
    struct touch_facts {
        struct attr before, after;
        uint64_t parts;
    } is;
    char *old_path, *new_path; /* NULL in the tree that lacks it */
    GBytes *old_xattrs, *new_xattrs;
};

/* A displaced name of a file that lives on in the workspace. The store must not keep that link. */
struct link {
    uint32_t workdir;
    char *displaced; /* from its side's directory */
    char *survivor;
};

/* A commit that publishes a whole new subvolume. Its steps are taken in that, beforehand. */
struct swap {
    char *name;         /* of the new tree, beside the workspace; NULL for a commit in place */
    uint64_t subvolume; /* its id, once it is ready to be exchanged */
    uint64_t signature; /* and all that it held then */
};

/* Paths are from the top, which is "." */
struct plan {
    struct store *store;
    char *top; /* the workspace or, if an extra directory changes too, the directory that holds both
                */
    int workspace; /* that, open */
    uint64_t revision;
    GPtrArray *workdirs, *steps, *touches, *links;
    struct swap swap;
    GPtrArray *git_directories; /* those that fs/git has merged */
    int64_t time;               /* later than any file that it made for them */
};

/* plan.c */
int plan_new(struct store *store, const char *top, uint64_t revision, struct plan **ret);
void plan_free(struct plan *plan);
DEFINE_OWNED(plan, plan_free)
GVariant *plan_encode(const struct plan *plan);
GVariant *plan_encode_workdirs(const struct plan *plan); /* without steps or touches */
int plan_journal_workdirs(const struct plan *plan);
int plan_decode(struct store *store, GVariant *stored, struct plan **ret);

struct slot_name {
    char text[24];
};
struct slot_name slot_name(uint64_t slot);

/* side.c */
char *workdir_revision_path(const struct plan *plan); /* from the top of the store */
int workdir_for(struct plan *plan, struct base *live,
                const char *directory); /* returns its index */
int workdir_sync(const struct workdir *workdir, struct barrier *barrier);
int workdir_remove_from_store(struct store *store, uint64_t revision);
int workdir_open(struct plan *plan, unsigned index); /* the descriptor stays the plan's */

int workdir_note_time(struct plan *plan, struct workdir *workdir);
int workdir_remove(struct plan *plan, unsigned index); /* with all that is in it */

/* prepare.c: fills PLAN, and builds every new entry in its slot. */
int prepare_plan(struct plan *plan, struct image *image, struct base *live);

/* build.c: one new entry that is not a directory, with its contents and metadata */
struct material {
    struct image_node *node;
    struct content content;
    GBytes *xattrs;
};
#define MATERIAL_NONE ((struct material){.content.fd = -1})

int build_material_read(const struct image *image, struct image_node *node, struct base *live,
                        struct material *ret);
void build_material_clear(struct material *material);

/* Sets the node's `built`, and returns a descriptor, which is O_PATH unless it is a regular file.
 */
int build_entry(const struct material *material, int directory, const char *name);
int build_metadata(int fd, const struct attr *attr, GBytes *xattrs);

/* apply.c. If someone else changed a path meanwhile, -EAGAIN with *RACED pointing to it. */
int apply_plan(struct plan *plan, struct git_work *git, const char **raced);

/* git_steps.c. Steps come by their rank. Outside a git directory, that puts detaches first. */
int git_step_rank(const struct plan *plan, const struct step *step);

/*
 * git's lock on the path of STEP is taken before all steps or, where it cannot be, waited for after
 * that one, in PARENT. -EEXIST if git has replaced the entry, -ETXTBSY if it keeps the lock.
 */
int git_step_lock(const struct plan *plan, const struct step *step);
int git_step_unlock(const struct plan *plan, const struct step *step);
int git_step_outlast(const struct plan *plan, const struct step *step, int parent);

/* Whether a rollback must leave what STEP attached. USED starts empty, and remembers. */
bool git_step_stays(const struct plan *plan, const struct step *step, int parent, GHashTable *used);

/* touch.c */
int touch_open(const struct plan *plan, const struct touch *touch, const char *path);
bool touch_needs_rights(const struct attr *attr);
int touch_give_rights(int fd);
int touch_sync(const struct plan *plan, const struct touch *touch, int fd, struct barrier *barrier);
int touch_apply(int fd, const struct attr *attr, unsigned parts, GBytes *xattrs);
void touch_sort(struct plan *plan, bool by_old_path); /* deepest first */
unsigned touch_path_depth(const char *path);

/* Opens the directory that holds the path of STEP. -ENOENT unless it is the one in the journal. */
int apply_open_parent(const struct plan *plan, const struct step *step);

/* packages.c: gives an array of descriptors, which hold the package manager's locks until freed. */
int commit_packages_lock(const char *workspace, GArray **ret);

/* rollback.c */
int rollback_plan(struct plan *plan);

/* Moves NAME, a version of PATH that has nowhere else to go, to the store, and tells the user. */
int rollback_rescue(struct plan *plan, int directory, const char *name, const char *path);

/* swap.c. From swap_begin() on, the plan's workspace is the new tree, which LIVE shows. */
int swap_begin(struct plan *plan, struct base **live, uint64_t *old_signature);
int swap_publish(struct plan *plan, uint64_t old_signature, const char **raced);
int swap_rollback(struct plan *plan);
int swap_keep(struct plan *plan);

/* keep.c: after the commit point, brings all that was displaced into the store. */
bool displaced_needs_storing(const struct plan *plan);
int displaced_store(struct plan *plan);
int displaced_store_tree(struct plan *plan, int directory, const char *name, const char *kept);

/* A file that the workspace will have, with other contents than those that the transaction used. */
struct stale_input {
    int64_t used; /* since when */
    struct attr attr;
    bool is_withheld; /* the transaction's version is dropped, or left for a later commit */
    bool is_read;     /* it was changed outside after the transaction had read it */
    char path[];
};

/* inputs.c: gives them by `used`. The mode of one that is gone is 0. */
int inputs_find_stale(const struct validation *validation, struct base *live, GPtrArray **ret);

/* times.c, timer.c: the times that were changed in the image. Starts out zeroed. */
struct times {
    GArray *originals;
    GArray *renewals; /* of struct renewal, for the revision */
    int64_t newest;
};

/* Chooses the files' times: in the image and CHANGES, or as touches of PLAN. Names stale inputs. */
int times_choose(const struct validation *validation, struct base *live, struct ux_changes *changes,
                 struct plan *plan, struct times *ret);
void times_clear(struct times *times); /* puts the image's back, for another try */

/* recheck.c. After the steps: -EAGAIN, with *RACED, if a process has taken hold of a displaced file
 * since. */
int recheck_displaced(const struct validation *validation, struct plan *plan, const char **raced);
