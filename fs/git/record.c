/* What a revision records of each repository. docs/store-format.md has the fields. */
#include <string.h>

#include "git/repository.h"

/*
 * The hash of a repository's refs is the sum of these, so that it can be updated ref by ref. It is
 * 0 where there is no repository.
 */
static uint64_t hash_ref(const char *name, const char *value)
{
    g_autofree char *line = g_strconcat(name, " ", value, NULL);
    return value && *value ? fingerprint_of(line, strlen(line)).low : 0;
}

static uint64_t hash_refs(GTree *refs)
{
    uint64_t sum = 0;

    EACH_PAIR (name, const char, value, refs)
        sum += hash_ref(name, value);
    return sum;
}

static uint64_t hash_refs_at(const struct image *image, const char *path)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 12);
    g_autoptr(GTree) refs = path ? ref_scan(image, path, strings, NULL) : NULL;

    return refs ? hash_refs(refs) : 0;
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

    begin(&record, work, path, hash_refs_at(work->now, path),
          hash_refs_at(work->request.image, path));
    g_variant_dict_insert(&record, is_raw ? "raw" : "unit", "b", true);
    return g_variant_ref_sink(g_variant_dict_end(&record));
}

static GVariant *encode_bytes(GBytes *bytes)
{
    g_autoptr(GBytes) stored = bytes ? g_bytes_ref(bytes) : g_bytes_new(NULL, 0);
    return g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, stored, true);
}

static GVariant *encode_lines(GPtrArray *lines)
{
    g_autoptr(GBytes) joined = ref_join_lines(lines);
    return encode_bytes(joined);
}

/*
 * Records which commits are not the revision's own. "foundation" lists the commits that were
 * reachable before, and that the new values point to or build on. "found" lists the commits that
 * existed but were unreachable, and to which the job only gave a ref.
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
        if (repo->target->strategy != TAKE_BACK && !git_objects_is_new(repo->objects, &commit->id))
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
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" RECORDED_CHECKOUT));

    EACH (const struct checkout, checkout, repo->checkouts) {
        const char *before = repository_hex(repo, checkout_commit(repo, checkout, SIDE_THEIRS)),
                   *after = repository_hex(repo, checkout_next_commit(repo, checkout));
        g_autoptr(GPtrArray) paths =
            checkout->next ? index_diff(checkout->index, checkout->next) : NULL;
        g_autoptr(GBytes) old = paths ? index_encode_paths(checkout->index, paths) : NULL;
        g_autoptr(GBytes) new = paths ? index_encode_paths(checkout->next, paths) : NULL;

        if (paths || before != after || g_tree_lookup(repo->moves, checkout->head))
            g_variant_builder_add(&list, "(^ay^ay^ay@ay@ay)", checkout->head, before ?: "",
                                  after ?: "", encode_bytes(old), encode_bytes(new));
    }
    return g_variant_builder_end(&list);
}

GVariant *git_record_of_repository(struct repository *repo, GBytes *config)
{
    const uint64_t before = hash_refs(repo->now);
    uint64_t after = before;
    GVariantBuilder moves;
    GVariantDict record;

    g_variant_builder_init(&moves, G_VARIANT_TYPE("a(ayayayb)"));
    EACH_PAIR (name, const char, value, repo->moves) {
        const char *old = g_tree_lookup(repo->now, name) ?: "";

        after += hash_ref(name, value) - hash_ref(name, old);
        g_variant_builder_add(&moves, "(^ay^ay^ayb)", name, old, value,
                              g_hash_table_contains(repo->pushed, name));
    }
    begin(&record, repo->work, repo->target->destination, before, after);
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

GPtrArray *git_records_at(const struct git_work *work, const char *path)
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

bool git_records_explain(const struct git_work *work, GPtrArray *records, const char *path)
{
    uint64_t state = hash_refs_at(work->now, path), after = 0;

    EACH (GVariant, record, records) {
        const uint64_t reached = state;

        if (!g_variant_lookup(record, "signatures", "(tt)", &state, &after) || after != reached)
            return false;
    }
    return state == hash_refs_at(work->request.image, path);
}

GBytes *git_record_bytes(GVariant *stored)
{
    return stored && g_variant_get_size(stored) > 0 ? g_variant_get_data_as_bytes(stored) : NULL;
}

GPtrArray *git_record_lines(GVariant *stored)
{
    g_autoptr(GBytes) bytes = git_record_bytes(stored);
    return ref_lines(bytes);
}
