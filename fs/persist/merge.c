/* Merging an agent's file that two runs have both changed. There is no user to ask. */
#include <fcntl.h>
#include <string.h>

#include "persist/internal.h"
#include "sys/durable.h"
#include "sys/libgit2.h"

enum {
    LARGEST = 256 << 20,
    LONGEST_LISTS = 3000, /* in total, since merging lists takes quadratic time */
};

/* If both runs have added lines to a file with one of these suffixes, it gets all the lines. */
static const char *const line_suffixes[] = {".jsonl", ".log", ".md", ".txt", NULL};

int persist_read_file(const char *path, GBytes **ret)
{
    AUTO_FD fd = TRY(SYS(open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)));
    struct attr attr;

    TRY(attr_read(fd, "", &attr, NULL));
    return S_ISREG(attr.mode) && attr.size <= LARGEST ? file_read_start(fd, attr.size, ret)
                                                      : -EINVAL;
}

int persist_write_file(const char *path, GBytes *bytes)
{
    g_autofree char *spare = g_strconcat(path, ".new", NULL);
    AUTO_FD fd =
        TRY(DURABLE(open(spare, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600)));

    TRY(file_write(fd, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0));
    TRY(DURABLE(fsync(fd)));
    return DURABLE(rename(spare, path));
}

json_t *persist_read_json(const char *path)
{
    g_autoptr(GBytes) bytes = NULL;

    if (!path || persist_read_file(path, &bytes) < 0)
        return NULL;
    g_autoptr(json_t) value =
        json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), JSON_ALLOW_NUL, NULL);

    return json_is_object(value) ? g_steal_pointer(&value) : NULL;
}

int persist_write_json(const char *path, const json_t *object)
{
    char *text = json_dumps(object, JSON_INDENT(2));
    g_autoptr(GBytes) bytes = text ? g_bytes_new_take(text, strlen(text)) : NULL;

    return bytes ? persist_write_file(path, bytes) : -ENOMEM;
}

static bool has_element(const json_t *array, const json_t *wanted)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), wanted))
            return true;
    return false;
}

/* Merges two arrays as sets, and returns whether it did. */
static bool merge_lists(const json_t *ancestor, const json_t *ours, json_t *theirs)
{
    if (!json_is_array(ours) || !json_is_array(theirs) || json_equal(ancestor, theirs) ||
        json_array_size(ancestor) + json_array_size(ours) + json_array_size(theirs) > LONGEST_LISTS)
        return false;
    for (size_t i = json_array_size(theirs); i-- > 0;)
        if (has_element(ancestor, json_array_get(theirs, i)) &&
            !has_element(ours, json_array_get(theirs, i)))
            json_array_remove(theirs, i);
    for (size_t i = 0; i < json_array_size(ours); i++)
        if (!has_element(ancestor, json_array_get(ours, i)) &&
            !has_element(theirs, json_array_get(ours, i)))
            json_array_append(theirs, json_array_get(ours, i));
    return true;
}

void persist_merge_json(json_t *ancestor, json_t *ours, json_t *theirs)
{
    const char *key;
    json_t *value;

    json_object_foreach (ancestor, key, value)
        if (!json_object_get(ours, key))
            json_object_del(theirs, key);
    json_object_foreach (ours, key, value) {
        json_t *before = json_object_get(ancestor, key);

        if (json_equal(before, value) || merge_lists(before, value, json_object_get(theirs, key)))
            continue;
        if (!json_is_object(value) || !json_is_object(json_object_get(theirs, key)))
            json_object_set_new(theirs, key,
                                json_is_object(value) ? json_object() : json_incref(value));
        if (json_is_object(value))
            persist_merge_json(before, value, json_object_get(theirs, key));
    }
}

static bool is_text(GBytes *bytes)
{
    return !memchr(g_bytes_get_data(bytes, NULL) ?: "", 0, g_bytes_get_size(bytes));
}

static bool extends(GBytes *text, GBytes *start)
{
    const size_t size = g_bytes_get_size(start);

    return size > 0 && g_bytes_get_size(text) >= size &&
           memcmp(g_bytes_get_data(text, NULL), g_bytes_get_data(start, NULL), size) == 0;
}

static int merge_texts(const char *name, const char *ancestor, const char *ours, const char *theirs)
{
    g_autoptr(GBytes) old = NULL;
    g_autoptr(GBytes) own = NULL;
    g_autoptr(GBytes) other = NULL;

    if (!ancestor || persist_read_file(ancestor, &old) < 0)
        old = g_bytes_new(NULL, 0);
    if (persist_read_file(ours, &own) < 0 || persist_read_file(theirs, &other) < 0 ||
        !is_text(own) || !is_text(other))
        return 0;
    TRY(libgit2_load());

    /* The lines that were saved first come first. */
    g_autoptr(GBytes) merged = g_strv_contains(line_suffixes, strrchr(name, '.') ?: "") ||
                                       (extends(own, old) && extends(other, old))
                                   ? libgit2_join_texts(old, other, own)
                                   : libgit2_merge_texts(old, other, own);
    return merged ? persist_write_file(ours, merged) : 0;
}

int persist_merge_files(const char *name, const char *ancestor, const char *ours,
                        const char *theirs)
{
    if (!g_str_has_suffix(name, ".json"))
        return merge_texts(name, ancestor, ours, theirs);
    g_autoptr(json_t) old = persist_read_json(ancestor);
    g_autoptr(json_t) own = persist_read_json(ours);
    g_autoptr(json_t) other = persist_read_json(theirs);

    if (!own || !other)
        return 0;
    persist_merge_json(old, own, other);
    return persist_write_json(ours, other);
}
