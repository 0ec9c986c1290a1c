/* The coding agents that have a profile, and how each lays out its files. */
#pragma once

#include "home/home.h"

struct agent {
    const char *name;            /* the name of the agent's profile */
    const char *directory;       /* its directory in HOME */
    const char *variable;        /* the variable that moves that directory */
    const char *login;           /* the file in the directory that has the agent's login */
    const char *settings;        /* a JSON file of both set-up and state, or NULL */
    const char *const *set_up;   /* the names in the directory that the user configures */
    const char *const *searched; /* the files of the set-up that may name further files */
    /* instruction files in the directories above a project, or NULL */
    const char *const *inherited;
    const char *other_set_up; /* set-up outside the directory, for home_locate(); or NULL */
    /* the directory with a subdirectory of conversations for each project, or NULL */
    const char *projects;
    const char *sessions; /* or else the directory of conversations that each name their project */
};

/* The agent that PROFILE is for, or NULL if PROFILE is not an agent's. */
const struct agent *home_agent_find(const char *profile);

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
