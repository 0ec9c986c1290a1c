#include "revision/verify.h"

#include <inttypes.h>

struct verifier {
    struct archive *archive;
    uint64_t revision;

    /* By id, whether those contents, or everything in that directory, is intact. */
    GHashTable *results;

    GTree *damaged; /* path -> an array of revisions */
};

static void note(struct verifier *verifier, const char *path)
{
    GArray *revisions = g_tree_lookup(verifier->damaged, path);

    if (!revisions) {
        revisions = ux_array_of(uint64_t);
        g_tree_insert(verifier->damaged, g_strdup(path), revisions);
    }
    if (revisions->len == 0 ||
        g_array_index(revisions, uint64_t, revisions->len - 1) != verifier->revision)
        g_array_append_val(revisions, verifier->revision);
}

static int read_all(struct archive *archive, const struct tree_entry *entry, const char *path)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    g_autoptr(GBytes) list = NULL;

    TRY(contents_open(archive->store, archive->packs, entry, path, &content));
    if (entry->storage != STORAGE_CHUNKS)
        return 0;
    TRY(packs_read(archive->packs, &entry->id, &list));
    const struct chunk *chunks = g_bytes_get_data(list, NULL);

    for (size_t i = 0; i < g_bytes_get_size(list) / sizeof *chunks; i++)
        TRY(content_read(&content, &(char){0}, 1, chunks[i].end - 1));
    return 0;
}

/* An unsaved file that is gone is not damage, since history never had its contents. */
static bool is_file_intact(struct verifier *verifier, const char *path, struct tree_entry *entry)
{
    struct archive *archive = verifier->archive;
    AUTO(content_close) struct content content = CONTENT_NONE;
    OWNED(tree_entry) noted = NULL;
    int r = 0;

    ux_progress("checking r%" PRIu64 ": %s", verifier->revision, path);
    if (tree_entry_is_packed(entry))
        r = read_all(archive, entry, path);
    else if (entry->storage != STORAGE_UNSAVED)
        r = archive_open_contents(archive, verifier->revision, path, entry, &content);
    else if ((r = archive_read_note(archive, &entry->id, &noted)) == 0 && noted)
        r = read_all(archive, noted, path);
    return r == 0 || r == -EACCES;
}

static bool is_intact(struct verifier *verifier, const char *path, struct tree_entry *entry);

static bool is_directory_intact(struct verifier *verifier, const char *path,
                                struct tree_entry *directory)
{
    const char *workspace = verifier->archive->store->workspace;
    bool are_intact = true;

    if (tree_entry_load(verifier->archive->packs, directory) < 0) {
        note(verifier, path ?: workspace);
        return false;
    }
    EACH_CHILD (name, child, directory) {
        g_autofree char *below = overlay_join(workspace, path, name);

        are_intact &= is_intact(verifier, below, child);
    }
    return are_intact;
}

/* A damaged directory is entered each time that it is met, so that all affected paths are named. */
static bool is_intact(struct verifier *verifier, const char *path, struct tree_entry *entry)
{
    if (!entry || entry->storage == STORAGE_UNKNOWN ||
        (entry->storage == STORAGE_NONE && !S_ISDIR(entry->attr.mode)))
        return true;
    const struct digest facts[] = {entry->id, {{entry->storage, S_ISDIR(entry->attr.mode)}}};
    const struct digest key = digest_of(facts, sizeof facts);
    void *result = NULL;
    const bool is_known = g_hash_table_lookup_extended(verifier->results, &key, NULL, &result);

    if (result)
        return true;
    const bool intact = S_ISDIR(entry->attr.mode)
                            ? is_directory_intact(verifier, path, entry)
                            : !is_known && is_file_intact(verifier, path, entry);

    if (!intact && !S_ISDIR(entry->attr.mode))
        note(verifier, path);
    if (entry->storage != STORAGE_NONE)
        g_hash_table_insert(verifier->results, g_memdup2(&key, sizeof key),
                            GINT_TO_POINTER(intact));
    return intact;
}

static char *name_revisions(const uint64_t *numbers, unsigned count)
{
    GString *text = g_string_new(NULL);

    for (unsigned start = 0, end = 0; start < count; start = ++end) {
        while (end + 1 < count && numbers[end + 1] == numbers[end] + 1)
            end++;
        g_string_append_printf(text, "%sr%" PRIu64, start ? ", " : "", numbers[start]);
        if (end > start)
            g_string_append_printf(text, "..r%" PRIu64, numbers[end]);
    }
    return g_string_free(text, false);
}

static void add_fault(GPtrArray *faults)
{
    ux_error_advise("the workspace is not affected; restore the store from a backup to get that "
                    "version back, or have `uxfs gc` remove those revisions");
    g_ptr_array_add(faults, g_memdup2(ux_error(), sizeof(struct ux_error)));
}

void verify_add_fault(GPtrArray *faults, const char *path, const uint64_t *revisions,
                      unsigned count)
{
    g_autofree char *names = name_revisions(revisions, count);

    ux_error_describe(UX_DAMAGED, false, "a version of %s is damaged or missing, which affects %s",
                      path, names);
    add_fault(faults);
}

int verify_history(struct store *store, GPtrArray *faults)
{
    g_autoptr(GHashTable) results = digest_table_new(NULL);
    g_autoptr(GTree) damaged = ux_tree_new(g_array_unref);
    g_autoptr(GPtrArray) packs = ux_list_new();
    OWNED(archive) archive = NULL;

    TRY(archive_open_all(store, &archive));
    for (struct verifier verifier = {archive, archive->first - 1, results, damaged};
         verifier.revision <= archive->last; verifier.revision++) {
        struct versions *versions;

        TRY(archive_versions(archive, verifier.revision, &versions));
        is_intact(&verifier, NULL, versions->before);
        is_intact(&verifier, NULL, versions->after);
        is_intact(&verifier, NULL, versions->quick_scan);
        if (verifier.revision <= archive->packed)
            is_intact(&verifier, NULL, versions->state);
    }
    EACH_PAIR (whole, const GArray, revisions, damaged) {
        g_autofree char *path = ux_path_between(store->workspace, whole);

        verify_add_fault(faults, path, (const void *)revisions->data, revisions->len);
    }
    packs_check(archive->packs, packs);
    EACH (const char, name, packs) {
        ux_error_describe(UX_DAMAGED, false, "the index of %s/packs/%s is damaged", store->path,
                          name);
        add_fault(faults);
    }
    return 0;
}
