/* Deciding whether a file that a survey has found must hold the commit. */
#pragma once

#include "autorun/entries.h"
#include "autorun/trace.h"

struct guard {
    const struct kind *kind;
    const char *rule_word; /* a policy rule lifts the hold only if its path has this word */
    const char *project;   /* where the file's commands run, or NULL to ignore their scripts */
    /* May be NULL. Says whether an entry that is usually unsafe is harmless in this file. */
    bool (*is_harmless_here)(const struct survey *survey, const struct trace *trace,
                             const char *entry);
    bool needs_exec; /* a file that is not executable is ignored */
};

/*
 * guard.c: holds the commit if the file at TRACE would make the host run something new. If the
 * guard has a project, this adds to COMMANDS, which owns them, the file's automatic commands.
 */
void autorun_check_file(const struct survey *survey, const struct trace *trace,
                        const struct guard *guard, GPtrArray *commands);

/*
 * scripts.c: checks the file at TRACE, and then the scripts that its automatic commands name. This
 * is a trace_visit, whose CONTEXT is a struct guard.
 */
void autorun_guard_file(struct survey *survey, const struct trace *trace, const void *context);

/* scripts.c: holds a change to any script that COMMAND, a setting in FILE, would run in PROJECT. */
void autorun_guard_scripts(struct survey *survey, const char *project, const char *file,
                           const char *command);

/* repositories.c: guards git's settings and hooks. */
void autorun_review_git(struct survey *survey);

/* tools.c: guards the project settings of every other tool. */
void autorun_review_tools(struct survey *survey);
