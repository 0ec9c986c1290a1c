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

/*
 * Whether NAME is below refs/ and is valid, as git-check-ref-format(1) defines that. HEAD is not.
 */
bool ref_is_name(const char *name);

/* Whether commits are made on the ref: it is a branch, a notes ref, or a HEAD. */
bool ref_is_branch(const char *name);

/* Whether a fetch writes the ref. */
bool ref_is_remote(const char *name);

/* The ref that VALUE names, or NULL if it is an id or NULL. */
const char *ref_target(const char *value);

/* NAME as a user would write it, without "refs/heads/" and the like. Points into NAME. */
const char *ref_shorten(const char *name);

/* The value in a loose ref's file, or NULL if that is malformed. */
char *ref_parse(GBytes *file);

/* The contents of a file as a string, which ends at the first null byte. */
char *ref_text(GBytes *file);

/* The lines of a file, without their newlines. */
GPtrArray *ref_lines(GBytes *file);

/* A file with these LINES, each followed by a newline. */
GBytes *ref_join_lines(GPtrArray *lines);

/* The refs in a packed-refs file, as a new table of values by name. */
GHashTable *ref_parse_packed(GBytes *file);

/* A packed-refs file without the refs in the set NAMES. */
GBytes *ref_remove_packed(GBytes *file, GHashTable *names);

struct reflog_entry {
    struct oid_text old, new;
    int64_t time;
    const char *message; /* points into the line that was parsed */
};

/* Parses one line of a reflog. Returns false if it is malformed. */
bool ref_log_parse(const char *line, struct reflog_entry *ret);

/* Inserts copies of the lines ADDED into LOG in order of time, but after its first FLOOR lines. */
void ref_log_merge(GPtrArray *log, unsigned floor, GPtrArray *added);

/* The path of a ref's reflog, relative to the git directory. */
char *ref_log_path(const char *name);
