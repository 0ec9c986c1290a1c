/* Shares no code with the product, whose mistakes it is there to find. */
#include "programs/dump.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

struct dumper {
    GString *text;
    GHashTable *first_names; /* inode number -> path */
    size_t top_length;
    bool times;
};

static void append_digest(GString *text, const void *data, size_t size)
{
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_MD5, data, size);
    g_string_append_printf(text, " %zu:%.8s", size, digest);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void append_xattrs(GString *text, const char *path)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    static char names[65536], value[65536];
    ssize_t size = llistxattr(path, names, sizeof names);

    for (char *name = names; name < names + MAX(size, 0); name += strlen(name) + 1)
        g_ptr_array_add(sorted, name);
    g_ptr_array_sort(sorted, compare_strings);
    for (unsigned i = 0; i < sorted->len; i++) {
        ssize_t length = lgetxattr(path, sorted->pdata[i], value, sizeof value);
        g_string_append_printf(text, " %s", (char *)sorted->pdata[i]);
        append_digest(text, value, MAX(length, 0));
    }
}

static void append_content(struct dumper *dumper, const char *path, const struct stat *status)
{
    g_autofree char *content = NULL;
    void *number = GSIZE_TO_POINTER(status->st_ino ^ (status->st_dev << 44));
    size_t size = 0;

    if (!g_hash_table_contains(dumper->first_names, number))
        g_hash_table_insert(dumper->first_names, number,
                            g_strescape(path + dumper->top_length, NULL));
    g_string_append_printf(dumper->text, " links=%lu first=%s size=%ld rdev=%lx",
                           (unsigned long)status->st_nlink,
                           (char *)g_hash_table_lookup(dumper->first_names, number),
                           (long)status->st_size, (unsigned long)status->st_rdev);
    if (S_ISLNK(status->st_mode) && (content = g_file_read_link(path, NULL)))
        append_digest(dumper->text, content, strlen(content));
    if (S_ISREG(status->st_mode) && g_file_get_contents(path, &content, &size, NULL))
        append_digest(dumper->text, content, size);
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void dump_entry(struct dumper *dumper, const char *path)
{
    g_autofree char *shown = g_strescape(path + dumper->top_length, NULL);
    struct dirent **names = NULL;
    struct stat status;

    if (lstat(path, &status) < 0) {
        g_string_append_printf(dumper->text, ".%s: %s\n", shown, strerror(errno));
        return;
    }
    g_string_append_printf(dumper->text, ".%s %o %u:%u", shown, status.st_mode, status.st_uid,
                           status.st_gid);
    if (dumper->times)
        g_string_append_printf(dumper->text, " %ld.%09ld", (long)status.st_mtim.tv_sec,
                               status.st_mtim.tv_nsec);
    if (!S_ISDIR(status.st_mode))
        append_content(dumper, path, &status);
    append_xattrs(dumper->text, path);
    g_string_append_c(dumper->text, '\n');

    int count = S_ISDIR(status.st_mode) ? scandir(path, &names, NULL, by_name) : 0;
    for (int i = 0; i < count; i++) {
        g_autofree char *child = g_strconcat(path, "/", names[i]->d_name, NULL);
        if (strcmp(names[i]->d_name, ".") != 0 && strcmp(names[i]->d_name, "..") != 0)
            dump_entry(dumper, child);
        free(names[i]);
    }
    free(names);
}

char *dump_tree(const char *top, bool times)
{
    g_autoptr(GHashTable) first_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct dumper dumper = {g_string_new(NULL), first_names, strlen(top), times};

    dump_entry(&dumper, top);
    return g_string_free(dumper.text, false);
}

char *dump_tree_renewed(const char *top, const char *earlier, double since)
{
    g_autoptr(GRegex) file =
        g_regex_new("^(.* 10[0-7]{4} \\d+:\\d+ )(-?\\d+\\.\\d{9})( .*)$", 0, 0, NULL);
    g_autofree char *text = dump_tree(top, true);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1), old_lines = g_strsplit(earlier, "\n", -1);
    const long double now = (long double)(g_get_real_time() + 1) / G_USEC_PER_SEC;

    for (size_t i = 0; lines[i] && old_lines[i]; i++) {
        g_auto(GStrv) new = g_regex_split(file, lines[i], 0),
                      old = g_regex_split(file, old_lines[i], 0);

        if (g_strv_length(new) < 4 || g_strv_length(old) < 4)
            continue;
        const long double from = strtold(old[2], NULL), to = strtold(new[2], NULL);
        if (from >= since && from < to && to <= now) {
            g_free(lines[i]);
            lines[i] = g_strconcat(new[1], old[2], new[3], NULL);
        }
    }
    return g_strjoinv("\n", lines);
}
