/* Finds which package each changed file of a system belongs to, from dpkg's lists of files. */
#include <string.h>

#include "outline/internal.h"

#define DATABASE "/var/lib/dpkg"
#define INFO DATABASE "/info/"

enum {
    LARGEST_LIST = 64 << 20
};

struct package {
    char *system, *name;
};

/* `before` and `after` have only the paths that change. */
struct packages {
    GHashTable *before, *after; /* path -> the package whose old list, or new list, has it */
    GHashTable *by_stem; /* the path of a list, without `.list` -> its package, which this owns */
};

static void package_free(struct package *package)
{
    g_free(package->system);
    g_free(package->name);
    g_free(package);
}

void outline_packages_free(struct packages *packages)
{
    g_hash_table_unref(packages->by_stem);
    g_hash_table_unref(packages->after);
    g_hash_table_unref(packages->before);
    g_free(packages);
}

/* A list may say /bin/sh for what a system with a merged /usr has in /usr/bin. */
static void claim_files(const struct files *files, const char *list, bool is_after,
                        struct package *package, GHashTable *owners)
{
    static const char *const prefixes[] = {"", "/usr"};
    g_autoptr(GBytes) bytes = outline_files_read(files, list, is_after, LARGEST_LIST);
    g_autofree char *text =
        bytes ? g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        for (size_t i = 0; *line == '/' && i < G_N_ELEMENTS(prefixes); i++) {
            g_autofree char *path = g_build_filename(package->system, prefixes[i], line, NULL);
            void *key;

            if (g_hash_table_lookup_extended(files->changes, path, &key, NULL)) {
                g_hash_table_insert(owners, key, package);
                break;
            }
        }
    }
}

/*
 * PATH is a package's list or its .md5sums file. An upgrade may rewrite only the latter. The
 * database must be there already, or any job could pass its files off as a package's.
 */
static void add_package_of(struct packages *packages, const struct files *files, const char *path)
{
    g_autofree char *stem = g_strndup(path, strrchr(path, '.') - path);
    const char *info = g_strrstr(stem, INFO), *name = ux_path_name(stem);

    if (!info || info + strlen(INFO) != name || g_hash_table_contains(packages->by_stem, stem))
        return;

    g_autofree char *system = info == stem ? g_strdup("/") : g_strndup(stem, info - stem);
    g_autofree char *database = g_build_filename(system, DATABASE, NULL);
    g_autofree char *list = g_strconcat(stem, ".list", NULL);

    if (!g_file_test(database, G_FILE_TEST_IS_DIR))
        return;

    struct package *package = NEW(package, g_steal_pointer(&system), g_strdup(name));

    g_hash_table_insert(packages->by_stem, g_steal_pointer(&stem), package);
    claim_files(files, list, false, package, packages->before);
    claim_files(files, list, true, package, packages->after);
}

struct packages *outline_packages_new(const struct files *files)
{
    struct packages packages = {g_hash_table_new(g_str_hash, g_str_equal),
                                g_hash_table_new(g_str_hash, g_str_equal),
                                ux_table_new(package_free)};

    EACH (const struct ux_change, change, files->options->list) {
        if (!g_str_has_suffix(change->path, ".list") && !g_str_has_suffix(change->path, ".md5sums"))
            continue;
        g_autofree char *path = g_canonicalize_filename(change->path, files->top);
        add_package_of(&packages, files, path);
    }
    return g_memdup2(&packages, sizeof packages);
}

/* A new list cannot claim a file that was there before, such as /etc/shadow. */
struct placement outline_packages_find(const struct packages *packages, const char *path,
                                       bool is_added)
{
    const struct package *package =
        g_hash_table_lookup(is_added ? packages->after : packages->before, path);
    const char *dot = strrchr(ux_path_name(path), '.');

    if (!package && dot && g_hash_table_size(packages->by_stem) > 0) {
        g_autofree char *stem = g_strndup(path, dot - path);
        package = g_hash_table_lookup(packages->by_stem, stem);
    }
    return package ? (struct placement){package->system, package->name, UX_FOLD_PACKAGE}
                   : (struct placement){0};
}
