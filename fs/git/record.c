/* What a revision records of each repository. docs/store-format.md has the fields. */
#include <string.h>

#include "git/format/directory.h"
#include "git/repository.h"
#include "tree/job_tree.h"

struct lister_of_refs {
    const struct image *image;
    const char *top;
    GStringChunk *strings;
    struct gitdir *seer;
    GTree *refs;
};

static void put(const struct lister_of_refs *lister, const char *name, const char *value)
{
    g_tree_replace(lister->refs, g_string_chunk_insert_const(lister->strings, name),
                   g_string_chunk_insert_const(lister->strings, value));
}

static GBytes *read_seen(const struct lister_of_refs *lister, const char *name)
{
    if (lister->seer)
        gitdir_look(lister->seer, name, &(struct attr){0});
    return gitdir_read_path(lister->image, lister->top, name);
}

/* What cannot be parsed is known by a digest of its bytes. */
static void put_file(const struct lister_of_refs *lister, const char *name)
{
    g_autoptr(GBytes) file = read_seen(lister, name);
    g_autofree char *value = ref_parse(file);
    g_autofree char *digest =
        file && !value ? g_compute_checksum_for_bytes(G_CHECKSUM_MD5, file) : NULL;

    if (file)
        put(lister, name, value ?: digest);
}

static int visit_file(void *context, const struct version *unused, const struct version *version)
{
    const struct lister_of_refs *lister = context;
    const char *name = ux_path_below(version->path, lister->top);

    if (S_ISREG(version->attr.mode) && !g_str_has_suffix(name, GIT_LOCK_SUFFIX))
        put_file(lister, name);
    return 0;
}

static void put_tree(struct lister_of_refs *lister, const char *name)
{
    g_autofree char *path = ux_path_join(lister->top, name);
    AUTO(tree_version_clear) struct version directory = tree_find(lister->image, path);

    tree_walk(lister->image, &directory, visit_file, lister);
}

static void put_checkouts(struct lister_of_refs *lister)
{
    g_autofree char *path = ux_path_join(lister->top, "worktrees");
    AUTO(tree_version_clear) struct version all = tree_find(lister->image, path);
    g_autoptr(GHashTable) set = tree_names_new();

    if (S_ISDIR(all.attr.mode))
        tree_names(lister->image, &all, set);
    g_autoptr(GPtrArray) names = ux_table_values(set);
    EACH (const char, name, names) {
        g_autofree char *head = g_strconcat("worktrees/", name, "/HEAD", NULL);
        g_autofree char *refs = g_strconcat("worktrees/", name, "/refs", NULL);

        put_file(lister, head);
        put_tree(lister, refs);
    }
}

/* git packs a ref before it removes its file, so the files are read first. */
GTree *refs_read_all(const struct image *image, const char *path, GStringChunk *strings,
                     struct gitdir *seer)
{
    struct lister_of_refs lister = {image, path, strings, seer,
                                    g_tree_new_with_data(ux_compare_keys, NULL)};
    GHashTableIter each;
    const char *name, *value;

    put_file(&lister, "HEAD");
    put_file(&lister, "reftable/tables.list");
    put_tree(&lister, "refs");
    put_tree(&lister, "repo/op_heads"); /* jj's */
    put_checkouts(&lister);

    g_autoptr(GBytes) file = read_seen(&lister, "packed-refs");
    g_autoptr(GHashTable) packed = packed_parse(file);
    g_autoptr(GPtrArray) lines = g_hash_table_size(packed) == 0 ? ref_lines(file) : NULL;

    g_hash_table_iter_init(&each, packed);
    while (g_hash_table_iter_next(&each, (void **)&name, (void **)&value))
        if (!g_tree_lookup(lister.refs, name))
            put(&lister, name, value);
    if (lines && lines->len > 1)
        put_file(&lister, "packed-refs"); /* it has ids of another length */
    return lister.refs;
}

/* A sum, so that it can be brought up to date ref by ref. It is 0 where there is no repository. */
static uint64_t sign_ref(const char *name, const char *value)
{
    g_autofree char *line = g_strconcat(name, " ", value, NULL);
    return value && *value ? fingerprint_of(line, strlen(line)).low : 0;
}

static uint64_t sign_refs(GTree *refs)
{
    uint64_t sum = 0;

    for (GTreeNode *each = g_tree_node_first(refs); each; each = g_tree_node_next(each))
        sum += sign_ref(g_tree_node_key(each), g_tree_node_value(each));
    return sum;
}

static uint64_t sign_tree(const struct image *image, const char *path)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 12);
    g_autoptr(GTree) refs = path ? refs_read_all(image, path, strings, NULL) : NULL;

    return refs ? sign_refs(refs) : 0;
}

static void begin(GVariantDict *record, const struct git_work *work, const char *path,
                  uint64_t before, uint64_t after)
{
    g_autofree char *relative = ux_path_between(work->workspace, path);

    g_variant_dict_init(record, NULL);
    g_variant_dict_insert(record, "directory", "^ay", relative);
    g_variant_dict_insert(record, "signatures", "(tt)", before, after);
}

GVariant *git_record_of_unit(const struct git_work *work, const char *path, bool is_raw)
{
    GVariantDict record;

    begin(&record, work, path, sign_tree(work->now, path), sign_tree(work->request.image, path));
    g_variant_dict_insert(&record, is_raw ? "raw" : "unit", "b", true);
    return g_variant_ref_sink(g_variant_dict_end(&record));
}

static GVariant *encode_bytes(GBytes *bytes)
{
    g_autoptr(GBytes) held = bytes ? g_bytes_ref(bytes) : g_bytes_new(NULL, 0);
    return g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, held, true);
}

static GVariant *encode_lines(GPtrArray *lines)
{
    g_autoptr(GBytes) joined = ref_join_lines(lines);
    return encode_bytes(joined);
}

/*
 * The foundation is the commits that were reachable before, and that the new values are, or were
 * made from. Those that were only lying about, and that a job has given a ref, are not its own
 * either.
 */
static void add_ancestry(struct repository *repo, GVariantDict *record)
{
    g_autoptr(GPtrArray) tips = g_ptr_array_new(), ids = g_ptr_array_new(),
                         found = g_ptr_array_new();
    g_autoptr(GHashTable) new = g_hash_table_new(NULL, NULL);

    EACH_IN_TREE (const char, value, repo->moves)
        graph_add(repo->graph, tips, value);
    if (repo->next_stash)
        repository_add_stash(repo, tips, repo->next_stash);
    g_autoptr(GPtrArray) range =
        tips->len > 0 ? graph_range(repo->graph, tips, repository_tips(repo)) : g_ptr_array_new();
    g_autoptr(GPtrArray) boundary = graph_boundary(repo->graph, range);

    EACH (struct commit, commit, range) {
        g_hash_table_add(new, commit);
        if (repo->site->treatment != TAKE_BACK && !objects_are_brought(repo->objects, &commit->id))
            g_ptr_array_add(found, commit->hex.text);
    }
    g_ptr_array_extend(boundary, tips, NULL, NULL);
    EACH (struct commit, commit, boundary)
        if (g_hash_table_add(new, commit))
            g_ptr_array_add(ids, commit->hex.text);
    g_variant_dict_insert_value(record, "foundation", encode_lines(ids));
    g_variant_dict_insert_value(record, "found", encode_lines(found));
}

static GVariant *encode_checkouts(struct repository *repo)
{
    GVariantBuilder list;

    g_variant_builder_init(&list, G_VARIANT_TYPE("a" RECORDED_CHECKOUT));
    EACH (const struct checkout, checkout, repo->checkouts) {
        const char *before = repository_hex(repo, checkout_commit(repo, checkout, SIDE_THEIRS)),
                   *after = repository_hex(repo, checkout_next_commit(repo, checkout));
        g_autoptr(GPtrArray) paths =
            checkout->next ? gitindex_diff(checkout->index, checkout->next) : NULL;
        g_autoptr(GBytes) old = paths ? gitindex_encode(checkout->index, paths) : NULL;
        g_autoptr(GBytes) new = paths ? gitindex_encode(checkout->next, paths) : NULL;

        if (paths || before != after || g_tree_lookup(repo->moves, checkout->head))
            g_variant_builder_add(&list, "(^ay^ay^ay@ay@ay)", checkout->head, before ?: "",
                                  after ?: "", encode_bytes(old), encode_bytes(new));
    }
    return g_variant_builder_end(&list);
}

GVariant *git_record_of_repository(struct repository *repo, GBytes *config)
{
    const uint64_t before = sign_refs(repo->now);
    uint64_t after = before;
    GVariantBuilder moves;
    GVariantDict record;

    g_variant_builder_init(&moves, G_VARIANT_TYPE("a(ayayayb)"));
    for (GTreeNode *each = g_tree_node_first(repo->moves); each; each = g_tree_node_next(each)) {
        const char *name = g_tree_node_key(each), *old = g_tree_lookup(repo->now, name) ?: "";

        after += sign_ref(name, g_tree_node_value(each)) - sign_ref(name, old);
        g_variant_builder_add(&moves, "(^ay^ay^ayb)", name, old, g_tree_node_value(each),
                              g_hash_table_contains(repo->pushed, name));
    }
    begin(&record, repo->work, repo->site->destination, before, after);
    g_variant_dict_insert_value(&record, "moves", g_variant_builder_end(&moves));
    add_ancestry(repo, &record);
    g_variant_dict_insert_value(&record, "checkouts", encode_checkouts(repo));
    if (repo->next_stash)
        g_variant_dict_insert(&record, "stash", "(@ay@ay)", encode_lines(repo->stash),
                              encode_lines(repo->next_stash));
    if (repo->next_config)
        g_variant_dict_insert(&record, "config", "(@ay@ay)", encode_bytes(config),
                              encode_bytes(repo->next_config));
    return g_variant_ref_sink(g_variant_dict_end(&record));
}

char *git_record_path(const char *workspace, GVariant *record)
{
    const char *relative = ".";

    g_variant_lookup(record, "directory", "^&ay", &relative);
    return g_canonicalize_filename(relative, workspace);
}

bool git_record_has(GVariant *record, const char *flag)
{
    gboolean is_set = false;
    return g_variant_lookup(record, flag, "b", &is_set) && is_set;
}

GPtrArray *records_at(const struct git_work *work, const char *path)
{
    GPtrArray *found = g_ptr_array_new();

    if (!work->request.undone)
        return found;
    EACH (GVariant, record, work->request.undone) {
        g_autofree char *own = git_record_path(work->workspace, record);

        if (strcmp(own, path) == 0)
            g_ptr_array_add(found, record);
    }
    return found;
}

bool records_explain(const struct git_work *work, GPtrArray *records, const char *path)
{
    uint64_t state = sign_tree(work->now, path), after = 0;

    EACH (GVariant, record, records) {
        const uint64_t reached = state;

        if (!g_variant_lookup(record, "signatures", "(tt)", &state, &after) || after != reached)
            return false;
    }
    return state == sign_tree(work->request.image, path);
}

/* The git directory that holds PATH, going by names alone. */
static char *guess_directory(const char *path)
{
    const char *inside = g_strrstr(path, "/.git/");
    return inside ? g_strndup(path, inside - path + strlen("/.git")) : NULL;
}

static char *find_work_tree(struct base *base, const char *directory)
{
    OWNED(image) tree = image_new(base, "/");
    const struct job_tree both = {tree, tree};
    const struct git_reader reader = job_tree_git_reader(&both);

    return *ux_path_name(directory) == '.' ? g_path_get_dirname(directory) : git_directory_work_tree(&reader, directory) ?: g_strdup(directory);
}

bool git_conflict_stands(struct base *base, GVariant *records, const char *path, char **whole)
{
    g_autofree char *directory = NULL;
    bool is_merged = false;

    for (size_t i = 0; records && i < g_variant_n_children(records); i++) {
        g_autoptr(GVariant) record = g_variant_get_child_value(records, i);
        g_autofree char *own = git_record_path(base_workspace(base), record);

        if (!*(ux_path_below(path, own) ?: "") || (directory && ux_path_below(directory, own)))
            continue;
        g_free(directory);
        directory = g_steal_pointer(&own);
        is_merged = !git_record_has(record, "raw") && !git_record_has(record, "unit");
    }
    directory = directory ?: guess_directory(path);
    if (!directory)
        return true;
    const enum git_part part = git_part_of(ux_path_below(path, directory));

    if (part == GIT_PART_OBJECTS || part == GIT_PART_CACHE ||
        (is_merged && part != GIT_PART_OTHER && part != GIT_PART_OPERATION))
        return false;
    if (part != GIT_PART_OTHER || g_str_has_suffix(directory, "/.jj"))
        *whole = find_work_tree(base, directory);
    return true;
}
