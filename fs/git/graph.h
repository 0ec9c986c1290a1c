/* Commits and their ancestry. A commit that is missing, as in a shallow clone, ends a walk. */
#pragma once

#include "git/gittree.h"

struct graph;

/* Lives as long as its graph. */
struct commit {
    git_oid id, tree;
    struct oid_text hex;
    int64_t time;
    bool is_signed;
    bool is_broken; /* see graph_ensure() */
    struct {
        unsigned number;
        bool is_hidden, is_queued;
    } walk;
    unsigned count; /* of its parents */
    git_oid parents[];
};

/* The empty tree for NULL. */
static inline git_oid graph_tree(const struct commit *commit)
{
    return commit ? commit->tree : (git_oid){0};
}

struct graph *graph_new(struct objects *objects, struct gittree_cache *trees);
void graph_free(struct graph *graph);
DEFINE_OWNED(graph, graph_free)

/* From now on the commits in the set SHALLOW, by hex, have no parents, as for git. NULL ends that.
 */
void graph_cut(struct graph *graph, GHashTable *shallow);

/* The commit that HEX names, or that a tag of that id leads to. Either may be NULL. */
struct commit *graph_find(struct graph *graph, const char *hex);
struct commit *graph_parent(struct graph *graph, const struct commit *commit, unsigned index);

/* Adds that commit to LIST, if there is one. */
void graph_add(struct graph *graph, GPtrArray *list, const char *hex);

/* What TIPS reach and HIDDEN do not. A chain comes with its newest commit first. */
GPtrArray *graph_range(struct graph *graph, GPtrArray *tips, GPtrArray *hidden);
GPtrArray *graph_range_from(struct graph *graph, struct commit *tip, GPtrArray *hidden);
GPtrArray *graph_between(struct graph *graph, struct commit *old, struct commit *new);

/* The parents of RANGE's commits that are not in it themselves. */
GPtrArray *graph_boundary(struct graph *graph, GPtrArray *range);

/* Whether NEW is OLD or descends from it. Everything descends from NULL. */
bool graph_reaches(struct graph *graph, struct commit *new, struct commit *old);
struct commit *graph_merge_base(struct graph *graph, struct commit *a, struct commit *b);

/*
 * Sets `is_broken` in each commit that TIPS reach and KNOWN do not, unless the repository will have
 * all of it and of its ancestors. Those in the set SHALLOW, by hex, need no parents. A repository
 * that IS_PARTIAL needs only commits.
 */
void graph_ensure(struct graph *graph, GPtrArray *tips, GPtrArray *known, GHashTable *shallow,
                  bool is_partial);

/*
 * Whether the repository will have the object ID, of any type, and all that it leads to. For a
 * commit it goes by what graph_ensure() has found.
 */
bool graph_has(struct graph *graph, git_oid id, bool is_partial);

/* The value of a line of its header, such as "author"; and its whole message. Either may be "". */
char *graph_field(struct graph *graph, const struct commit *commit, const char *name);
char *graph_message(struct graph *graph, const struct commit *commit);

/* As in `1a2b3c4 "Fix the build"`. */
char *graph_describe(struct graph *graph, const struct commit *commit);

/* PARENTS ends with NULL. REST is what follows them: the author, the committer and the message. */
struct commit *graph_write(struct graph *graph, const git_oid *tree, struct commit *const *parents,
                           const char *rest);

/* The same commit with another TREE and PARENT, and committed no earlier than that. */
struct commit *graph_rewrite(struct graph *graph, const struct commit *commit, const git_oid *tree,
                             struct commit *parent);
