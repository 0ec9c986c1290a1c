/*
 * The formats of refs and reflogs. The value of a ref is an id in lower-case hex, or "ref: " and
 * another ref's name. Any GBytes that these take may be NULL, for a file that does not exist.
 */
#pragma once

#include "git/oid.h"
#include "ux/scope.h"

#define REF_SYMBOLIC "ref: "
#define REF_STASH "refs/stash"
#define REF_NO_ID "0000000000000000000000000000000000000000"

/* As git-check-ref-format(1) has it. */
bool ref_is_name(const char *name);

/* Whether commits are made on it, as on a detached HEAD too; and whether a fetch writes it. */
bool ref_is_branch(const char *name);
bool ref_is_remote(const char *name);

/* The ref that VALUE names, or NULL if it is an id or NULL. */
const char *ref_target(const char *value);

/* As a user would write NAME: without "refs/heads/" and the like. Points into it. */
const char *ref_shorten(const char *name);

/* The value in a loose ref's file, or NULL if that is malformed. */
char *ref_parse(GBytes *file);

char *ref_text(GBytes *file);

/* The lines of a file, without their newlines. */
GPtrArray *ref_lines(GBytes *file);
GBytes *ref_join_lines(GPtrArray *lines);

/* packed-refs: as a table of values by name; and without the set NAMES. */
GHashTable *ref_parse_packed(GBytes *file);
GBytes *ref_remove_packed(GBytes *file, GHashTable *names);

struct reflog_entry {
    struct oid_text old, new;
    int64_t time;
    const char *message; /* points into its line */
};
bool ref_log_parse(const char *line, struct reflog_entry *ret);

/* Puts the lines ADDED among those of LOG from FLOOR on, by their times. */
void ref_log_merge(GPtrArray *log, unsigned floor, GPtrArray *added);

/* The reflog's path for a ref, from the git directory. */
char *ref_log_path(const char *name);
