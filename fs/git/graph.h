/* Commits and their ancestry. A commit that is missing, as in a shallow clone, ends a walk. */
#pragma once

#include "git/gittree.h"

struct graph;

/* A commit lives as long as its graph, which has only one struct for each id. */
struct commit {
    git_oid id, tree;
    struct oid_text hex;
    int64_t time;
    bool is_signed;
    bool is_broken; /* it or an ancestor lacks an object. See graph_ensure() */
    struct {
        unsigned number;
        bool is_hidden, is_queued;
    } walk;
    unsigned count; /* of its parents */
    git_oid parents[];
};

/* The tree of COMMIT. For NULL it is the zero id, which stands for the empty tree. */
static inline git_oid graph_tree(const struct commit *commit)
{
    return commit ? commit->tree : (git_oid){0};
}

/* Borrows OBJECTS and TREES. */
struct graph *graph_new(struct objects *objects, struct gittree_cache *trees);
void graph_free(struct graph *graph);
DEFINE_OWNED(graph, graph_free)

/*
 * Makes the graph treat the commits in SHALLOW, a set of ids in hex, as having no parents, as git
 * does. The graph takes a reference to the set. NULL brings all parents back.
 */
void graph_cut(struct graph *graph, GHashTable *shallow);

/*
 * The commit that HEX names, or that the tag HEX leads to. NULL if there is none, or HEX is NULL.
 */
struct commit *graph_find(struct graph *graph, const char *hex);

/* The parent with that INDEX, counted from 0. NULL if there is none, or if it is missing. */
struct commit *graph_parent(struct graph *graph, const struct commit *commit, unsigned index);

/* Adds the result of graph_find() to LIST, unless that is NULL. */
void graph_add(struct graph *graph, GPtrArray *list, const char *hex);

/*
 * The commits that TIPS reach and HIDDEN do not, as `git rev-list TIPS --not HIDDEN` lists them. In
 * a linear history the newest commit comes first. Free the array.
 */
GPtrArray *graph_range(struct graph *graph, GPtrArray *tips, GPtrArray *hidden);

/* The same for one TIP, which may be NULL. */
GPtrArray *graph_range_from(struct graph *graph, struct commit *tip, GPtrArray *hidden);

/* The same for OLD..NEW. Either may be NULL. */
GPtrArray *graph_between(struct graph *graph, struct commit *old, struct commit *new);

/* The parents of RANGE's commits that are not in RANGE themselves. Free the array. */
GPtrArray *graph_boundary(struct graph *graph, GPtrArray *range);

/* Whether NEW is OLD or descends from it. Everything descends from NULL. */
bool graph_reaches(struct graph *graph, struct commit *new, struct commit *old);

/* The best common ancestor of A and B, or NULL if they have none. */
struct commit *graph_merge_base(struct graph *graph, struct commit *a, struct commit *b);

/*
 * Checks each commit that TIPS reach and KNOWN do not, with git_objects_ensure(). Sets `is_broken`
 * unless the repository will have all objects of the commit and of its ancestors. The commits in
 * SHALLOW, a set of ids in hex, need no parents. A repository that IS_PARTIAL needs no trees or
 * blobs.
 */
void graph_ensure(struct graph *graph, GPtrArray *tips, GPtrArray *known, GHashTable *shallow,
                  bool is_partial);

/*
 * Whether the repository will have the object ID, of any type, and all that it leads to. For a
 * commit this only reports what graph_ensure() has found, so call that first.
 */
bool graph_has(struct graph *graph, git_oid id, bool is_partial);

/* The value of a line in the commit's header, such as "author", or "" if there is no such line. */
char *graph_field(struct graph *graph, const struct commit *commit, const char *name);

/* The commit's whole message, which may be "". */
char *graph_message(struct graph *graph, const struct commit *commit);

/* The commit's short id and subject, as in `1a2b3c4 "Fix the build"`. */
char *graph_describe(struct graph *graph, const struct commit *commit);

/*
 * Makes a commit. PARENTS ends with NULL. REST is the text that follows the parents: the author,
 * the committer and the message.
 */
struct commit *graph_write(struct graph *graph, const git_oid *tree, struct commit *const *parents,
                           const char *rest);

/* Makes a copy of COMMIT with another TREE and PARENT. Its commit time is at least the parent's. */
struct commit *graph_rewrite(struct graph *graph, const struct commit *commit, const git_oid *tree,
                             struct commit *parent);
