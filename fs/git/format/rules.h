/*
 * A .gitignore that is in memory (gitignore(5)). libgit2 reads only those on disk, in a repository,
 * and a transaction may bring both the file and the repository.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum git_rules_match {
    GIT_RULES_NO_MATCH,
    GIT_RULES_IGNORED,
    GIT_RULES_NEGATED,
};

struct git_rules;

struct git_rules *git_rules_parse(GBytes *text);
void git_rules_free(struct git_rules *rules);

/*
 * How the last rule that matches PATH treats it. PATH is relative to the directory that has the
 * .gitignore. The caller must check the directories above PATH itself.
 */
enum git_rules_match git_rules_find_match(const struct git_rules *rules, const char *path,
                                          bool is_directory);
