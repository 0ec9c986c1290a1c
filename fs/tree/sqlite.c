#include "tree/sqlite.h"

#include <string.h>

#include "sys/files.h"

static const char header[] = "SQLite format 3";

const char *const sqlite_suffixes[SQLITE_FILES] = {"", "-wal", "-journal", "-shm"};

bool sqlite_may_be_database(const struct attr *attr)
{
    enum {
        LEAST_PAGE = 512
    };
    return S_ISREG(attr->mode) && attr->size > 0 && attr->size % LEAST_PAGE == 0;
}

bool sqlite_has_header(int fd)
{
    char start[sizeof header] = "";

    file_read(fd, start, sizeof start, 0);
    return memcmp(start, header, sizeof header) == 0;
}

bool sqlite_is_database(const struct image *image, const struct image_node *node, struct base *base,
                        const char *origin, const struct attr *attr)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    char start[sizeof header];

    return sqlite_may_be_database(attr) && content_open(image, node, base, origin, &content) == 0 &&
           content_read(&content, start, sizeof start, 0) == sizeof start &&
           memcmp(start, header, sizeof header) == 0;
}

static bool has_database(const struct image *image, const char *path)
{
    struct attr old;

    if (image_is_remote(image, path))
        return false;
    AUTO(tree_version_clear) struct version new = tree_find(image, path);

    return sqlite_is_database(image, new.node, image->base, new.origin, &new.attr) ||
           (base_find(image->base, path, &old, NULL) == 0 &&
            sqlite_is_database(image, NULL, image->base, path, &old));
}

/* The length of the suffix that makes PATH a log or an index, or 0. */
static size_t measure_suffix(const char *path)
{
    const char *name = ux_path_name(path);

    for (int i = SQLITE_WAL; i < SQLITE_FILES; i++)
        if (g_str_has_suffix(name, sqlite_suffixes[i]) && strcmp(name, sqlite_suffixes[i]) != 0)
            return strlen(sqlite_suffixes[i]);
    return 0;
}

bool sqlite_is_companion_name(const char *path)
{
    return measure_suffix(path) > 0;
}

char *sqlite_main_path(const char *path)
{
    return g_strndup(path, strlen(path) - measure_suffix(path));
}

char **sqlite_list_files(const struct image *image, const char *path)
{
    g_autofree char *main = sqlite_main_path(path);

    if (!has_database(image, main))
        return NULL;
    char **files = g_new0(char *, SQLITE_FILES + 1);

    for (int i = 0; i < SQLITE_FILES; i++)
        files[i] = g_strconcat(main, sqlite_suffixes[i], NULL);
    return files;
}
