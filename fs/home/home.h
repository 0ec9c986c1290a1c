/*
 * Where a user's tools, settings and caches are, and which of them a job needs to see. To "show" a
 * path is to make it visible to the job; see visibility.h.
 */
#pragma once

#include "home/visibility.h"
#include "ux/logins.h"

/* The job for which paths are being shown. */
struct home_job {
    struct visibility *visibility;
    const char *home, *workspace; /* canonical */
    char *const *environment;     /* the job's */
    /* has the logins in a file blanked */
    void (*blank_file)(void *context, enum login_syntax syntax, const char *path);
    void *context;
};

/* places.c */

/* The job's value for a variable, or NULL if that is unset or empty. */
const char *home_variable(const struct home_job *job, const char *name);

/*
 * Returns a new array of the places that WORDS stand for. The words are separated by spaces, and
 * each is an absolute path or starts with ~/. A word gives that path first, and then each path to
 * which a variable such as XDG_CACHE_HOME has moved it.
 */
GPtrArray *home_locate(const struct home_job *job, const char *words);

/* Whether the canonical PATH contains far more than one tool's files, as HOME and ~/.local do. */
bool home_is_too_wide(const struct home_job *job, const char *path);

/*
 * Shows PATH unless it is too wide. Returns its real path, for g_free(), or NULL if PATH is too
 * wide, is missing, or leads into a directory that commits.
 */
char *home_show(const struct home_job *job, const char *path, enum visibility_extent extent);

/* As home_show() with VISIBLE_TOOL, for a caller that does not need the real path. */
void home_show_tool(const struct home_job *job, const char *path);

typedef void home_visitor(const struct home_job *job, const char *path);

/* Calls SHOW for each link in DIRECTORY, and in the directories up to DEPTH levels below it. */
void home_follow_links(const struct home_job *job, const char *directory, unsigned depth,
                       home_visitor *show);

/* Calls SHOW for each of NAMES, which end with NULL, in DIRECTORY. The names need not exist. */
void home_visit_names(const struct home_job *job, const char *directory, const char *const *names,
                      home_visitor *show);

/* Calls SHOW for each of NAMES in HOME, and in each directory above the workspace. */
void home_visit_above(const struct home_job *job, const char *const *names, home_visitor *show);

/* system.c */

/* The top-level directories that every job sees. The list ends with NULL. */
extern const char *const home_system_directories[];

/* Shows those directories, and conceals the users' files and temporary files inside them. */
void home_show_system(const struct home_job *job);

/*
 * The directory that contains WORKSPACE and its sibling projects, for g_free(). NULL if the
 * workspace's parent is one of the system's directories.
 */
char *home_projects_directory(const char *workspace);

/* settings.c */

/* Shows the user's settings that are known to be harmless, and the files that they name. */
void home_show_settings(const struct home_job *job);

/* Shows one file or directory of settings, and the targets of any links to dotfiles in it. */
void home_show_setting(const struct home_job *job, const char *path);

/*
 * Shows the scripts that the hooks in the git DIRECTORY link to. NULL means the workspace's .git.
 */
void home_show_git_hooks(const struct home_job *job, const char *directory);

/* toolchains.c */

/* Shows the well-known toolchains, and those that PATH and similar variables name. */
void home_show_toolchains(const struct home_job *job);

/* Shows the program at PATH, with the libraries or the package that it is installed with. */
void home_show_program(const struct home_job *job, const char *path);

/* named.c */

/* Shows PATH if it is a regular file that contains no private key. */
void home_show_file(const struct home_job *job, const char *path);

/* Calls home_show_file() for the paths among the words of COMMAND, which is to run in DIRECTORY. */
void home_show_arguments(const struct home_job *job, char *const *command, const char *directory);
