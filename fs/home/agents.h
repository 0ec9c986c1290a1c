/* The coding agents that have a profile, and how each lays out its files. */
#pragma once

#include "home/home.h"

struct agent {
    const char *name;      /* of its profile */
    const char *directory; /* in HOME, unless VARIABLE has another */
    const char *variable;
    const char *login; /* the file in that directory */
    const char
        *settings; /* a JSON file of both set-up and state, or NULL. See home_agent_locate() */
    const char *const *set_up;    /* the names in its directory that the user has chosen */
    const char *const *searched;  /* those of them that may name further files */
    const char *const *inherited; /* instructions in the directories above a project; or NULL */
    const char *other_set_up;     /* its set-up outside the directory, for home_locate(); or NULL */
    const char *projects; /* the directory that has one for each project's conversations; or NULL */
    const char *sessions; /* or the one whose files each start by naming their project */
};

/* NULL if the profile of that name is no agent's. */
const struct agent *home_agent_find(const char *profile);

/* Where a job has an agent's files. The paths are canonical. */
struct agent_place {
    char *directory; /* NULL if that would be among what commits */
    char *settings;  /* or NULL */
};
struct agent_place home_agent_locate(const struct agent *agent, const struct home_view *job);
void home_agent_place_clear(struct agent_place *place);

void home_agent_show_set_up(const struct agent *agent, const struct home_view *job,
                            const char *directory);

/* Shows the scripts and the imported instructions that TEXT, a part of that set-up, names. */
void home_agent_show_named(const struct home_view *job, const char *text);

/* The name in `projects` for the conversations that were had in the canonical DIRECTORY. */
char *home_agent_project_name(const char *directory);
