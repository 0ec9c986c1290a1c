/* Where a user's tools, settings and caches are, and which of them a job needs to see. */
#pragma once

#include "home/visibility.h"

struct home_view {
    struct visibility *visibility;
    const char *home, *workspace;                          /* canonical */
    char *const *environment;                              /* the job's */
    void (*blank_script)(void *context, const char *path); /* has a shell script's logins blanked */
    void *context;
};

/* places.c */

/* The job's value for a variable, or NULL if that is unset or empty. */
const char *home_variable(const struct home_view *job, const char *name);

/*
 * The places that WORDS stand for. Each word is an absolute path, or starts with ~/. It stands for
 * that path, which is first, and for each other to which a variable such as XDG_CACHE_HOME has
 * moved it.
 */
GPtrArray *home_locate(const struct home_view *job, const char *words);

/* Whether the canonical PATH holds far more than one tool's files, as HOME and ~/.local do. */
bool home_is_too_wide(const struct home_view *job, const char *path);

/* Shows PATH unless it is too wide. Returns where it leads, or NULL if it is not shown. */
char *home_show(const struct home_view *job, const char *path, enum visibility_extent extent);

/* As home_show() with VISIBLE_TOOL, for a caller that does not need the real path. */
void home_show_tool(const struct home_view *job, const char *path);

/* Calls SHOW for each link in DIRECTORY, and in the directories up to DEPTH levels below it. */
typedef void home_visitor(const struct home_view *job, const char *path);
void home_follow_links(const struct home_view *job, const char *directory, unsigned depth,
                       home_visitor *show);

/* Calls SHOW for each of NAMES, which end with NULL, in DIRECTORY. The names need not exist. */
void home_visit_names(const struct home_view *job, const char *directory, const char *const *names,
                      home_visitor *show);

/* Calls SHOW for each of NAMES in HOME, and in each directory above the workspace. */
void home_visit_above(const struct home_view *job, const char *const *names, home_visitor *show);

/* system.c */
extern const char *const home_system_directories[];
void home_show_system(const struct home_view *job);

/* The directory that holds WORKSPACE and its sibling projects, or NULL if it is the system's. */
char *home_neighbourhood(const char *workspace);

/* settings.c. The second is for one file or directory, which may have links to dotfiles in it. */
void home_show_settings(const struct home_view *job);
void home_show_setting(const struct home_view *job, const char *path);

/* The scripts that the hooks in the workspace's git DIRECTORY are links to. NULL stands for .git.
 */
void home_show_git_hooks(const struct home_view *job, const char *directory);

/* toolchains.c */
void home_show_toolchains(const struct home_view *job);
void home_show_program(const struct home_view *job, const char *path);

/* named.c: each shows regular files that hold no key. COMMAND is to run in DIRECTORY. */
void home_show_file(const struct home_view *job, const char *path);
void home_show_arguments(const struct home_view *job, char *const *command, const char *directory);
