/* What the files of this folder share. Only the database functions describe their errors. */
#pragma once

#include "home/agents.h"
#include "persist/persist.h"
#include "ux/error.h"
#include "ux/json.h"

/* How many strings a record has for each cache, and for each agent. */
enum {
    CACHE_FIELDS = 2,
    AGENT_FIELDS = 3
};

/* The two entries of the folder that a store has for each agent. */
#define FILES_NAME "files"
#define SETTINGS_NAME "settings"

enum place_kind {
    PLACE_KEEP,
    PLACE_CACHES,
    PLACE_AGENT,    /* an agent's directory, for this workspace */
    PLACE_SETTINGS, /* the agent's file of settings, for this workspace */
    PLACE_LOGIN,    /* the agent's login, for all workspaces; the view saves it at once */
};

/*
 * A place has one kind of persistent state. What a job sees at a path below TOP is saved at the
 * same relative path below ROOT.
 */
struct persistent {
    enum place_kind kind;
    const struct agent *agent; /* or NULL */
    GPtrArray *paths;          /* the paths that a job sees; the array ends with NULL */
    char *top, *root;
    char *folder;   /* ROOT or its parent, which is locked to read or save the place */
    char *snapshot; /* the root of the copy that this transaction's runs see, or NULL */
};

/* places.c: all places of RECORD, as struct persistent. */
GPtrArray *places_list(const struct store *store, const struct record *record);

/* The place that has the longest match for PATH, or NULL. */
const struct persistent *places_find(GPtrArray *places, const char *path);

/* Where the file that a job sees at PATH is saved. */
char *places_saved_path(const struct persistent *place, const char *path);

/*
 * Whether a job's version of PATH lasts only for its run. That is so for an agent's locks, and for
 * a file of the user's own set-up, which overrides a saved file.
 */
bool places_is_transient(const struct persistent *place, const char *path);
char *places_login_folder(const struct agent *agent);

/* Makes FOLDER if need be, and returns a descriptor that holds its lock. */
int places_lock(const char *folder);

/*
 * migrate.c: each does nothing if the place's folder exists. OLD is where an earlier release saved
 * the files of the run's policy.
 */
int migrate_login(const struct persistent *login, const char *old, const char *home);
int migrate_agent(const struct persistent *place, const char *old, const struct home_job *view);

/* blanked.c: a new copy of SETTINGS without their keys. */
json_t *blanked_json(json_t *settings);

/* The JSON in a file of the user's own, which may be a link and may have comments; or NULL. */
json_t *blanked_read_user_file(const char *path, const struct home_job *view);

/* Puts in the directory COPY a blanked copy of each of the user's settings files that needs one. */
int blanked_copy_settings(const struct persistent *place, const char *copy,
                          const struct home_job *view);

/*
 * gemini.c: adds to the trust file in the directory COPY what the user has decided about this
 * workspace. The decisions about other projects stay hidden.
 */
int gemini_compose_trust(const struct persistent *place, const char *copy,
                         const struct home_job *view);

/* Marks the conversations in the saved directory FILES as those of the moved workspace. */
void gemini_follow_move(int files, const char *marker, const char *from, const char *to);

/* claude.c: the preferences in WHOLE that are safe to show to a job in WORKSPACE. */
json_t *claude_pick_settings(json_t *whole, const char *workspace);

/* Writes the settings file that a run sees to the place's snapshot, unless it is there already. */
int claude_compose_settings(const struct persistent *place, const struct home_job *view);

/* Saves the changes to the account between BEFORE and AFTER, for all workspaces. */
int claude_save_account(const struct agent *agent, json_t *before, json_t *after);

/*
 * Saves the account, and replaces the file OURS with what is to be saved for the workspace: the
 * saved changes in THEIRS, plus the other changes from ANCESTOR to OURS.
 */
int claude_save_settings(const struct agent *agent, const char *ancestor, const char *ours,
                         const char *theirs);

/* rows.c: leaves in SCRATCH only what is at PATHS, and returns the names for rows_unstage(). */
GPtrArray *rows_isolate(struct image *scratch, const char *const *paths);

/*
 * Takes NAMES out of the stage. Otherwise a resumed run would see those copies, and later save them
 * over newer files.
 */
int rows_unstage(const struct image *scratch, GPtrArray *names);

/*
 * merge.c: applies to THEIRS the changes from ANCESTOR, which may be NULL, to OURS. OURS wins a
 * conflict.
 */
void persist_merge_json(json_t *ancestor, json_t *ours, json_t *theirs);

/*
 * Merges the files at those paths, choosing the method by NAME. The result replaces OURS, which
 * stays as it is if the files cannot be merged.
 */
int persist_merge_files(const char *name, const char *ancestor, const char *ours,
                        const char *theirs);

/* Reads a regular file. None of these four follows a link in the last component of PATH. */
int persist_read_file(const char *path, GBytes **ret);

/* Replaces a file atomically, and syncs its contents. */
int persist_write_file(const char *path, GBytes *bytes);

/* The JSON object in the file at PATH, or NULL if there is none. PATH may be NULL. */
json_t *persist_read_json(const char *path);
int persist_write_json(const char *path, const json_t *object);

/* database.c: moves the write-ahead log of the SQLite database at PATH into it, and checks it. */
int database_absorb_log(const char *path);

/* Merges three databases row by row. The result replaces OURS. ANCESTOR may be NULL. */
int database_merge(const char *ancestor, const char *ours, const char *theirs);

/*
 * missing.c: tells the user which caches the host lacks files of. GROWN has those that just grew.
 */
void missing_report(const struct persist_request *request, const struct persistent *caches,
                    GHashTable *grown);
