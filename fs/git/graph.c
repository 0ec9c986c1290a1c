#include "git/graph.h"

#include <inttypes.h>
#include <string.h>

enum {
    /*
     * Commit times can be out of order, so a walk goes on for this many seconds past the oldest
     * commit that it has found, and then for this many commits more.
     */
    SKEW_SECONDS = 24 * 60 * 60,
    SKEW_COMMITS = 50,
    DEEPEST_TAG = 20,
    LONGEST_SUBJECT = 50,
};

struct graph {
    struct objects *objects;
    struct gittree_cache *trees;
    GHashTable *commits; /* a set, by id */
    GHashTable *cut;     /* see graph_cut() */
    unsigned walks;
};

struct graph *graph_new(struct objects *objects, struct gittree_cache *trees)
{
    return NEW(graph, objects, trees, oid_table_new(NULL));
}

void graph_free(struct graph *graph)
{
    g_hash_table_unref(graph->commits);
    graph_cut(graph, NULL);
    g_free(graph);
}

void graph_cut(struct graph *graph, GHashTable *shallow)
{
    g_clear_pointer(&graph->cut, g_hash_table_unref);
    graph->cut = shallow ? g_hash_table_ref(shallow) : NULL;
}

/* The text of a commit or a tag, up to any null byte. */
static char *read_text(struct graph *graph, const git_oid *id, git_object_t *type)
{
    g_autoptr(GBytes) bytes = git_objects_read(graph->objects, id, type);
    return bytes ? g_strndup(g_bytes_get_data(bytes, NULL) ?: "", g_bytes_get_size(bytes)) : NULL;
}

static char *text_of(struct graph *graph, const struct commit *commit)
{
    return read_text(graph, &commit->id, &(git_object_t){GIT_OBJECT_COMMIT}) ?: g_strdup("");
}

/* Points to the value of the header line NAME in TEXT. NULL if there is no such line. */
static const char *find_field(const char *text, const char *name)
{
    for (const char *line = text; *line && *line != '\n';) {
        if (g_str_has_prefix(line, name) && line[strlen(name)] == ' ')
            return line + strlen(name) + 1;
        line += strcspn(line, "\n");
        line += *line == '\n';
    }
    return NULL;
}

/* Points at the time in a signature, "NAME <EMAIL> TIME ZONE". */
static const char *find_time(const char *signature)
{
    const char *end = signature ? memrchr(signature, '>', strcspn(signature, "\n")) : NULL;
    return end && end[1] == ' ' ? end + 2 : NULL;
}

static bool take_id(const char **at, const char *name, git_oid *ret)
{
    if (!g_str_has_prefix(*at, name) || !oid_parse(*at + strlen(name), ret) ||
        (*at)[strlen(name) + OID_DIGITS] != '\n')
        return false;
    *at += strlen(name) + OID_DIGITS + 1;
    return true;
}

static struct commit *parse(struct graph *graph, const git_oid *id, const char *text)
{
    g_autoptr(GArray) parents = ux_array_of(git_oid);
    const char *time = find_time(find_field(text, "committer"));
    git_oid tree, parent;

    if (!take_id(&text, "tree ", &tree))
        return NULL;
    while (take_id(&text, "parent ", &parent))
        g_array_append_val(parents, parent);

    struct commit *commit = g_malloc(sizeof *commit + parents->len * sizeof parent);
    *commit = (struct commit){
        *id,
        tree,
        oid_text(id),
        CLAMP(time ? g_ascii_strtoll(time, NULL, 10) : 0, 0, INT64_MAX / 2),
        .is_signed = find_field(text, "gpgsig") || find_field(text, "gpgsig-sha256"),
        .count = parents->len,
    };
    for (unsigned i = 0; i < parents->len; i++)
        commit->parents[i] = g_array_index(parents, git_oid, i);
    g_hash_table_add(graph->commits, commit);
    return commit;
}

static struct commit *find(struct graph *graph, git_oid id, int tags)
{
    struct commit *known = g_hash_table_lookup(graph->commits, &id);
    git_object_t type = GIT_OBJECT_ANY;
    g_autofree char *text = known ? NULL : read_text(graph, &id, &type);
    const char *at = text;

    if (text && type == GIT_OBJECT_TAG && tags > 0 && take_id(&at, "object ", &id))
        return find(graph, id, tags - 1);
    return text && type == GIT_OBJECT_COMMIT ? parse(graph, &id, text) : known;
}

struct commit *graph_find(struct graph *graph, const char *hex)
{
    git_oid id;
    return hex && oid_parse(hex, &id) ? find(graph, id, DEEPEST_TAG) : NULL;
}

struct commit *graph_parent(struct graph *graph, const struct commit *commit, unsigned index)
{
    if (graph->cut && g_hash_table_contains(graph->cut, commit->hex.text))
        return NULL;
    return index < commit->count ? find(graph, commit->parents[index], 0) : NULL;
}

void graph_add(struct graph *graph, GPtrArray *list, const char *hex)
{
    struct commit *commit = graph_find(graph, hex);

    if (commit)
        g_ptr_array_add(list, commit);
}

struct walk {
    unsigned number;
    GTree *queue;      /* the newest first */
    GPtrArray *found;  /* the commits that were not hidden when they were first met */
    unsigned shown;    /* how many of `found` are still not hidden */
    unsigned awaiting; /* how many of those are still in the queue */
    int64_t oldest;
};

static int newest_first(const void *first, const void *second)
{
    const struct commit *a = first, *b = second;
    return a->time != b->time ? (a->time < b->time) - (a->time > b->time)
                              : memcmp(&a->id, &b->id, OID_SIZE);
}

/* A commit that turns out to be hidden is queued again, so that its parents are hidden too. */
static void enqueue(struct walk *walk, struct commit *commit, bool is_hidden)
{
    if (commit->walk.number != walk->number) {
        commit->walk.number = walk->number;
        if (!is_hidden) {
            g_ptr_array_add(walk->found, commit);
            walk->shown++;
            walk->awaiting++;
            walk->oldest = MIN(walk->oldest, commit->time);
        }
    } else if (is_hidden && !commit->walk.is_hidden) {
        walk->shown--;
        walk->awaiting -= commit->walk.is_queued;
    } else {
        return;
    }
    commit->walk.is_hidden = is_hidden;
    commit->walk.is_queued = true;
    g_tree_insert(walk->queue, commit, commit);
}

GPtrArray *graph_range(struct graph *graph, GPtrArray *tips, GPtrArray *hidden)
{
    g_autoptr(GTree) queue = g_tree_new(newest_first);
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    struct walk walk = {++graph->walks, queue, found, .oldest = INT64_MAX};
    GPtrArray *range = g_ptr_array_new();
    int spare = SKEW_COMMITS;

    EACH (struct commit, commit, hidden)
        enqueue(&walk, commit, true);
    EACH (struct commit, commit, tips)
        enqueue(&walk, commit, false);
    while (walk.shown > 0 && g_tree_nnodes(queue) > 0) {
        struct commit *commit = g_tree_node_key(g_tree_node_first(queue));

        if (walk.awaiting == 0 && commit->time < walk.oldest - SKEW_SECONDS && spare-- == 0)
            break;
        g_tree_remove(queue, commit);
        commit->walk.is_queued = false;
        walk.awaiting -= !commit->walk.is_hidden;
        for (unsigned i = 0; i < commit->count; i++) {
            struct commit *parent = graph_parent(graph, commit, i);
            if (parent)
                enqueue(&walk, parent, commit->walk.is_hidden);
        }
    }
    EACH (struct commit, commit, found)
        if (!commit->walk.is_hidden)
            g_ptr_array_add(range, commit);
    return range;
}

GPtrArray *graph_range_from(struct graph *graph, struct commit *tip, GPtrArray *hidden)
{
    g_autoptr(GPtrArray) tips = g_ptr_array_new();

    g_ptr_array_add(tips, tip); /* EACH stops at NULL, so a NULL commit makes an empty list */
    return graph_range(graph, tips, hidden);
}

GPtrArray *graph_between(struct graph *graph, struct commit *old, struct commit *new)
{
    g_autoptr(GPtrArray) hidden = g_ptr_array_new();

    g_ptr_array_add(hidden, old);
    return graph_range_from(graph, new, hidden);
}

GPtrArray *graph_boundary(struct graph *graph, GPtrArray *range)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GPtrArray *boundary = g_ptr_array_new();

    EACH (struct commit, commit, range)
        g_hash_table_add(seen, commit);
    EACH (struct commit, commit, range) {
        for (unsigned i = 0; i < commit->count; i++) {
            struct commit *parent = graph_parent(graph, commit, i);
            if (parent && g_hash_table_add(seen, parent))
                g_ptr_array_add(boundary, parent);
        }
    }
    return boundary;
}

bool graph_reaches(struct graph *graph, struct commit *new, struct commit *old)
{
    if (!old || !new || old == new)
        return !old || new;
    g_autoptr(GPtrArray) apart = graph_between(graph, new, old);
    return apart->len == 0;
}

struct commit *graph_merge_base(struct graph *graph, struct commit *a, struct commit *b)
{
    g_autoptr(GPtrArray) range = graph_between(graph, b, a);
    g_autoptr(GPtrArray) shared = graph_boundary(graph, range);
    struct commit *best = range->len == 0 ? a : NULL;

    EACH (struct commit, commit, shared)
        if (graph_reaches(graph, commit, best) ||
            (best && commit->time > best->time && !graph_reaches(graph, best, commit)))
            best = commit;
    return best;
}

static bool lacks_parent(struct graph *graph, const struct commit *commit, GHashTable *shallow)
{
    for (unsigned i = 0; i < commit->count; i++) {
        const struct commit *parent = graph_parent(graph, commit, i);

        if ((!parent || parent->is_broken) && !g_hash_table_contains(shallow, commit->hex.text))
            return true;
    }
    return false;
}

void graph_ensure(struct graph *graph, GPtrArray *tips, GPtrArray *known, GHashTable *shallow,
                  bool is_partial)
{
    g_autoptr(GPtrArray) range = graph_range(graph, tips, known);
    bool is_spreading = true;

    EACH (struct commit, commit, range) {
        const struct commit *parent = g_hash_table_contains(shallow, commit->hex.text)
                                          ? NULL
                                          : graph_parent(graph, commit, 0);

        commit->is_broken |=
            !git_objects_ensure(graph->objects, &commit->id) ||
            (!is_partial &&
             !gittree_ensure(graph->trees, &commit->tree, parent ? &parent->tree : &(git_oid){0}));
    }
    while (is_spreading) {
        is_spreading = false;
        for (unsigned i = range->len; i-- > 0;) {
            struct commit *commit = range->pdata[i];

            if (!commit->is_broken && lacks_parent(graph, commit, shallow))
                commit->is_broken = is_spreading = true;
        }
    }
}

bool graph_has(struct graph *graph, git_oid id, bool is_partial)
{
    for (int tags = 0; tags <= DEEPEST_TAG && git_objects_ensure(graph->objects, &id); tags++) {
        const struct commit *commit = g_hash_table_lookup(graph->commits, &id);
        git_object_t type = GIT_OBJECT_ANY;
        g_autofree char *text = commit ? NULL : read_text(graph, &id, &type);
        const char *at = text;

        if (text && type == GIT_OBJECT_COMMIT)
            commit = parse(graph, &id, text);
        if (commit)
            return !commit->is_broken;
        if (type == GIT_OBJECT_TREE)
            return is_partial || gittree_ensure(graph->trees, &id, &(git_oid){0});
        if (!text || type != GIT_OBJECT_TAG || !take_id(&at, "object ", &id))
            return type == GIT_OBJECT_BLOB;
    }
    return false;
}

char *graph_field(struct graph *graph, const struct commit *commit, const char *name)
{
    g_autofree char *text = text_of(graph, commit);
    const char *value = find_field(text, name) ?: "";

    return g_strndup(value, strcspn(value, "\n"));
}

char *graph_message(struct graph *graph, const struct commit *commit)
{
    g_autofree char *text = text_of(graph, commit);
    const char *gap = strstr(text, "\n\n");

    return g_strdup(gap ? gap + 2 : "");
}

char *graph_describe(struct graph *graph, const struct commit *commit)
{
    g_autofree char *message = graph_message(graph, commit);
    const size_t length = strcspn(message, "\n");

    return g_strdup_printf("%.7s \"%.*s%s\"", commit->hex.text, (int)MIN(length, LONGEST_SUBJECT),
                           message, length > LONGEST_SUBJECT ? "..." : "");
}

struct commit *graph_write(struct graph *graph, const git_oid *tree, struct commit *const *parents,
                           const char *rest)
{
    g_autoptr(GString) text = g_string_new(NULL);

    g_assert(!oid_is_zero(tree) && "G1: a new commit names a tree object, even an empty one");
    g_string_printf(text, "tree %s\n", oid_text(tree).text);
    for (; *parents; parents++)
        g_string_append_printf(text, "parent %s\n", (*parents)->hex.text);
    g_string_append(text, rest);

    g_autoptr(GBytes) bytes = g_bytes_new(text->str, text->len);
    return find(graph, git_objects_write(graph->objects, GIT_OBJECT_COMMIT, bytes), 0);
}

struct commit *graph_rewrite(struct graph *graph, const struct commit *commit, const git_oid *tree,
                             struct commit *parent)
{
    g_autofree char *text = text_of(graph, commit);
    const char *rest = text;
    git_oid ignored;

    while (take_id(&rest, "tree ", &ignored) || take_id(&rest, "parent ", &ignored))
        continue;
    const char *time = find_time(find_field(rest, "committer"));
    g_autofree char *dated =
        time ? g_strdup_printf("%.*s%" PRId64 "%s", (int)(time - rest), rest,
                               MAX(commit->time, parent->time), time + strspn(time, "0123456789"))
             : NULL;

    return graph_write(graph, tree, (struct commit *[]){parent, NULL}, dated ?: rest);
}
