/* The coding agents that have a profile, and how each lays out its files. */
#pragma once

#include "home/home.h"

/*
 * An agent, and the directory that has its files. Only the first three fields are required. Each
 * list ends with NULL, and has paths relative to the directory.
 */
struct agent {
    const char *name;          /* of the agent's command, its profile, and its folder in a store */
    const char *continuation;  /* the arguments by which it goes on with its last conversation */
    const char *directory;     /* its directory in HOME */
    const char *variable;      /* the variable that moves that directory */
    const char *const *logins; /* the files that have the agent's logins */
    const char *settings;      /* a JSON file of both set-up and state */
    const char *const *set_up; /* the names that the user configures */
    /* the files of the set-up that may name further files; a star stands for any subdirectory */
    const char *const *searched;
    const char *const *with_keys; /* the JSON files of the set-up that may pass keys to a program */
    const char *const *inherited; /* instruction files in the directories above a project */
    const char *other_set_up;     /* set-up outside the directory, for home_locate() */
    const char *trust;            /* a JSON file that says which directories the user trusts */
    const char *locks;            /* a directory of locks, which must not outlive their run */

    const char *projects; /* the directory with a subdirectory of conversations for each project */
    const char *marker;   /* the file in such a subdirectory that names its project, if any does */
    const char *sessions; /* or else the directory of conversations that each name their project */

    bool variable_is_parent; /* the variable has the directory's parent, not the directory */
    bool has_old_places; /* earlier releases saved this agent's files as they save a `keep` path */

    /*
     * The agent's further directories, up to one with no name. Each is handled as if it were an
     * agent, but has no profile.
     */
    const struct agent *further;
};

/* The agent that PROFILE is for, or NULL if PROFILE is not an agent's. */
const struct agent *home_agent_find(const char *profile);

/* As home_agent_find(), but NAME may also be that of an agent's further directory. */
const struct agent *home_agent_find_directory(const char *name);

/* Where a job has an agent's files. The paths are canonical. */
struct agent_place {
    char *directory; /* NULL if it would overlap a directory that commits */
    char *settings;  /* or NULL */
};

/*
 * Finds the agent's files, and shows the entries that lead to them. The settings file is in HOME,
 * or in the agent's directory if the agent's variable has moved that.
 */
struct agent_place home_agent_locate(const struct agent *agent, const struct home_job *job);
void home_agent_place_clear(struct agent_place *place);

/*
 * Shows the set-up in the agent's DIRECTORY, the files that it names, and inherited instructions.
 */
void home_agent_show_set_up(const struct agent *agent, const struct home_job *job,
                            const char *directory);

/* Shows the scripts and instruction files that are named in TEXT, a part of an agent's set-up. */
void home_agent_show_named(const struct home_job *job, const char *text);

/* The name in `projects` for the conversations about the canonical DIRECTORY. For g_free(). */
char *home_agent_project_name(const char *directory);

/*
 * Where the host's copy of the agent's DIRECTORY has the conversations about the canonical PROJECT,
 * for g_free(). NULL if the agent would mark that place, and has not.
 */
char *home_agent_find_project(const struct agent *agent, const char *directory,
                              const char *project);
