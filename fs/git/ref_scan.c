/* Reads every ref of a git directory in an image, loose or packed. */
#include "git/repository.h"

struct ref_scanner {
    const struct image *image;
    const char *top;
    GStringChunk *strings;
    struct gitdir *observer;
    GTree *refs;
};

static void put(const struct ref_scanner *scanner, const char *name, const char *value)
{
    g_tree_replace(scanner->refs, g_string_chunk_insert_const(scanner->strings, name),
                   g_string_chunk_insert_const(scanner->strings, value));
}

static GBytes *read_seen(const struct ref_scanner *scanner, const char *name)
{
    if (scanner->observer)
        gitdir_stat(scanner->observer, name, &(struct attr){0});
    return gitdir_read_path(scanner->image, scanner->top, name);
}

/* A file that cannot be parsed gets a digest as its value, so that a change to it still shows. */
static void put_file(const struct ref_scanner *scanner, const char *name)
{
    g_autoptr(GBytes) file = read_seen(scanner, name);
    g_autofree char *value =
        file ? ref_parse(file) ?: g_compute_checksum_for_bytes(G_CHECKSUM_MD5, file) : NULL;

    if (value)
        put(scanner, name, value);
}

static int visit_file(void *context, const struct version *unused, const struct version *version)
{
    const struct ref_scanner *scanner = context;
    const char *name = ux_path_below(version->path, scanner->top);

    if (S_ISREG(version->attr.mode) && !g_str_has_suffix(name, GIT_LOCK_SUFFIX))
        put_file(scanner, name);
    return 0;
}

static void put_tree(struct ref_scanner *scanner, const char *name)
{
    g_autofree char *path = ux_path_join(scanner->top, name);
    AUTO(tree_version_clear) struct version directory = tree_find(scanner->image, path);

    tree_walk(scanner->image, &directory, visit_file, scanner);
}

static void put_checkouts(struct ref_scanner *scanner)
{
    g_autofree char *path = ux_path_join(scanner->top, "worktrees");
    AUTO(tree_version_clear) struct version all = tree_find(scanner->image, path);
    g_autoptr(GHashTable) set = ux_table_new(NULL);

    if (S_ISDIR(all.attr.mode))
        tree_names(scanner->image, &all, set);
    EACH_VALUE (const char, name, set) {
        g_autofree char *head = g_strconcat("worktrees/", name, "/HEAD", NULL);
        g_autofree char *refs = g_strconcat("worktrees/", name, "/refs", NULL);

        put_file(scanner, head);
        put_tree(scanner, refs);
    }
}

/* git packs a ref before it removes the ref's file, so reading the files first misses no ref. */
GTree *ref_scan(const struct image *image, const char *path, GStringChunk *strings,
                struct gitdir *observer)
{
    struct ref_scanner scanner = {image, path, strings, observer,
                                  g_tree_new_with_data(ux_compare_keys, NULL)};

    put_file(&scanner, "HEAD");
    put_file(&scanner, "reftable/tables.list");
    put_tree(&scanner, "refs");
    put_tree(&scanner, "repo/op_heads"); /* Jujutsu's counterpart of refs */
    put_checkouts(&scanner);

    g_autoptr(GBytes) file = read_seen(&scanner, "packed-refs");
    g_autoptr(GHashTable) packed = ref_parse_packed(file);
    g_autoptr(GPtrArray) lines = g_hash_table_size(packed) == 0 ? ref_lines(file) : NULL;

    EACH_IN_TABLE (const char, name, const char, value, packed)
        if (!g_tree_lookup(scanner.refs, name))
            put(&scanner, name, value);
    if (lines && lines->len > 1)
        put_file(&scanner, "packed-refs"); /* its ids are not SHA-1 */
    return scanner.refs;
}
