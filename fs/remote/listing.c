/*
 * The listing of a remote directory. For each entry, its bytes have a struct record and then the
 * name, the key and the version, each ending with a NUL.
 */

#include "remote/internal.h"

struct record {
    int64_t size, mtime;
    uint32_t mode, flags;
};

enum {
    LONGEST_STEM = 200,
    LONGEST_SUFFIX = 16
};

void listing_add(GByteArray *listing, const struct object *object)
{
    const struct record record = {object->size, object->mtime, object->mode, object->flags};
    const char *const texts[] = {object->name, object->key, object->version ?: ""};

    g_byte_array_append(listing, (const void *)&record, sizeof record);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_byte_array_append(listing, (const void *)texts[i], strlen(texts[i]) + 1);
}

static bool is_file_name(const char *name)
{
    return *name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && !strchr(name, '/') &&
           strlen(name) <= NAME_MAX;
}

/* Gives OBJECT a valid, unused name. An alias has the old suffix, and changes only with the key. */
static void give_alias(struct listing *listing, struct object *object)
{
    const char *dot = strrchr(object->name, '.');
    const char *suffix =
        dot && dot > object->name && dot[1] && strlen(dot) <= LONGEST_SUFFIX ? dot : "";
    g_autofree char *stem =
        g_strndup(object->name, MIN(strlen(object->name) - strlen(suffix), LONGEST_STEM));
    g_autofree char *alias = NULL;

    for (uint32_t mark = fingerprint_of(object->key, strlen(object->key)).low;
         !alias || g_hash_table_contains(listing->names, alias); mark++) {
        ux_replace(&alias,
                   g_strdelimit(g_strdup_printf("%s~%08x%s", stem, mark, suffix), "/", '_'));
    }
    object->name = g_string_chunk_insert(listing->aliases, alias);
    object->flags |= OBJECT_READ_ONLY;
    g_hash_table_insert(listing->names, (char *)object->name, object);
}

static int compare_priority(const void *first, const void *second)
{
    const struct object *a = *(struct object *const *)first, *b = *(struct object *const *)second;
    return (S_ISDIR(b->mode) - S_ISDIR(a->mode)) ?: strcmp(a->key, b->key);
}

/*
 * Gives each object a name of its own. If two have the same name, both are read-only, and one gets
 * an alias. Aliases are given last, so that none takes a real name.
 */
static void give_names(struct listing *listing)
{
    g_autoptr(GPtrArray) nameless = g_ptr_array_new();

    EACH (struct object, object, listing->objects) {
        struct object *other = g_hash_table_lookup(listing->names, object->name);
        const bool wins =
            is_file_name(object->name) && (!other || compare_priority(&object, &other) < 0);

        if (other) {
            object->flags |= OBJECT_READ_ONLY;
            other->flags |= OBJECT_READ_ONLY;
        }
        if (wins)
            g_hash_table_replace(listing->names, (char *)object->name, object);
        if (!wins || other)
            g_ptr_array_add(nameless, wins ? other : object);
    }
    g_ptr_array_sort(nameless, compare_priority);
    EACH (struct object, object, nameless)
        give_alias(listing, object);
}

struct listing *listing_new(GBytes *bytes, uint32_t inherited_flags)
{
    struct listing *listing =
        NEW(listing, g_bytes_ref(bytes), ux_list_new(), g_hash_table_new(g_str_hash, g_str_equal),
            g_string_chunk_new(NAME_MAX));
    size_t size;
    const char *all = g_bytes_get_data(bytes, &size);

    for (size_t at = 0; at < size;) {
        struct record record;

        memcpy(&record, all + at, sizeof record);
        struct object *object = NEW(object, record.size, record.mtime, record.mode,
                                    record.flags | inherited_flags, all + at + sizeof record);

        object->key = strchr(object->name, '\0') + 1;
        object->version = strchr(object->key, '\0') + 1;
        at = strchr(object->version, '\0') + 1 - all;
        g_ptr_array_add(listing->objects, object);
    }
    give_names(listing);
    return listing;
}

void listing_free(struct listing *listing)
{
    g_string_chunk_free(listing->aliases);
    g_hash_table_unref(listing->names);
    g_ptr_array_unref(listing->objects);
    g_bytes_unref(listing->bytes);
    g_free(listing);
}

/*
 * A pinned listing is not synced. If a crash damages it, the directory is listed again, and the
 * stage's baselines still show what has changed since.
 */
GBytes *listing_pinned(const char *path)
{
    struct fingerprint sum;
    char *text;
    size_t size;

    if (!g_file_get_contents(path, &text, &size, NULL))
        return NULL;

    g_autoptr(GBytes) all = g_bytes_new_take(text, size);
    if (size >= sizeof sum) {
        memcpy(&sum, text, sizeof sum);
        if (fingerprint_equal(sum, fingerprint_of(text + sizeof sum, size - sizeof sum)))
            return g_bytes_new_from_bytes(all, sizeof sum, size - sizeof sum);
    }
    unlink(path);
    return NULL;
}

int listing_pin(const char *path, GBytes *bytes, GBytes **ret)
{
    g_autofree char *directory = g_path_get_dirname(path);
    size_t size;
    const void *data = g_bytes_get_data(bytes, &size) ?: "";
    const struct fingerprint sum = fingerprint_of(data, size);

    mkdir(directory, 0700);
    AUTO_FD fd = TRY(SYS(open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600)));
    TRY(file_write(fd, &sum, sizeof sum, 0));
    TRY(file_write(fd, data, size, sizeof sum));

    const int r = SYS(linkat(AT_FDCWD, file_fd_path(fd).text, AT_FDCWD, path, AT_SYMLINK_FOLLOW));
    *ret = r == 0 ? g_bytes_ref(bytes) : r == -EEXIST ? listing_pinned(path) : NULL;
    return *ret ? 0 : r;
}

struct listing *remote_known_listing(struct remote *remote, const char *path)
{
    LOCKED(&remote->lock);
    return g_hash_table_lookup(remote->listings, path);
}
