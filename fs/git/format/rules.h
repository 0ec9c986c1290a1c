/*
 * A .gitignore that is in memory (gitignore(5)). libgit2 reads only those on disk, in a repository,
 * and a transaction may bring both the file and the repository.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum git_rules_match {
    GIT_RULES_SILENT,
    GIT_RULES_IGNORED,
    GIT_RULES_KEPT,
};

struct git_rules;

struct git_rules *git_rules_parse(GBytes *text);
void git_rules_free(struct git_rules *rules);

/* PATH is from the directory that has the file. What is above PATH is for the caller to judge. */
enum git_rules_match git_rules_judge(const struct git_rules *rules, const char *path,
                                     bool is_directory);
