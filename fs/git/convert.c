#include "git/convert.h"

#include <string.h>

#include "git/config.h"
#include "git/ignore.h"
#include "git/rules.h"
#include "sys/libgit2.h"

/* A line of a file of attributes (gitattributes(5)). */
struct attribute_line {
    struct git_rules *pattern; /* NULL if the line defines a macro */
    char *macro;
    char **words;
};

struct converter {
    struct repository *repo;
    GHashTable *written;             /* path -> its struct version, for a file of rules */
    GHashTable *ignores;             /* directory -> struct git_rules */
    GHashTable *attributes;          /* directory -> an array of struct attribute_line */
    GPtrArray *overrides, *defaults; /* the lines of info/attributes; the system's and the user's */
    GHashTable *macros;              /* name -> its words */
    struct git_trees *on_disk;
    git_repository *opened;       /* NULL if libgit2 cannot */
    bool trusts_modes, has_links; /* core.fileMode and core.symlinks */
};

/* A setting of the workspace's from any of git's files, or NULL. TYPE is an option of git's. */
static char *ask_git(const struct git_work *work, const char *type, const char *key)
{
    const char *const command[] = {"git", "--git-dir", work->own, "config", "--null",
                                   type,  "--get",     key,       NULL};
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "PATH", "/usr/local/bin:/usr/bin:/bin", true);
    g_autofree char *value = NULL;
    int status;

    environment = g_environ_unsetenv(environment, "GIT_CONFIG");
    if (!work->own ||
        !g_spawn_sync("/", (char **)command, environment,
                      G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                      &value, NULL, &status, NULL) ||
        status != 0)
        return NULL;
    return g_steal_pointer(&value);
}

/* The value that the transaction gave a setting, or NULL if it gave none. */
static char *find_new_setting(struct gitdir *dir, const char *key)
{
    g_autoptr(GBytes) base = NULL;
    g_autoptr(GBytes) ours = NULL;

    if (!g_tree_lookup(dir->changed, "config") ||
        gitdir_read(dir, SIDE_BASE, "config", &base) < 0 ||
        gitdir_read(dir, SIDE_OURS, "config", &ours) < 0)
        return NULL;
    g_autofree char *old = config_find(base, key), *new = config_find(ours, key);

    return g_strcmp0(old, new) != 0 ? g_steal_pointer(&new) : NULL;
}

static bool is_turned_off(const struct repository *repo, const char *key)
{
    g_autofree char *value = find_new_setting(repo->dir, key) ?: ask_git(repo->work, "--bool", key);

    return value &&
           g_regex_match_simple("^(false|no|off|0+|)$", value, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static GBytes *read_rules(const struct converter *converter, const char *directory,
                          const char *name)
{
    g_autofree char *path = ux_path_join(directory, name);
    const struct version *written = g_hash_table_lookup(converter->written, path);
    const struct git_work *work = converter->repo->work;

    return written ? gitdir_read_version(work->request.image, written)
                   : gitdir_read_path(work->now, directory, name);
}

static void attribute_line_free(void *pointer)
{
    struct attribute_line *line = pointer;

    g_clear_pointer(&line->pattern, git_rules_free);
    g_free(line->macro);
    g_strfreev(line->words);
    g_free(line);
}

/* Takes the pattern, which may be quoted as in C, from the start of *TEXT. */
static char *take_pattern(const char **text)
{
    const char *start = *text, *end = start + 1;

    while (*start == '"' && *end && *end != '"')
        end += *end == '\\' && end[1] ? 2 : 1;
    if (*start == '"' && *end == '"') {
        g_autofree char *quoted = g_strndup(start + 1, end - start - 1);

        *text = end + 1;
        return g_strcompress(quoted);
    }
    *text += strcspn(start, " \t\r");
    return g_strndup(start, *text - start);
}

/* Takes FILE, which may be NULL. Returns LINES. */
static GPtrArray *add_attributes(GPtrArray *lines, GBytes *file)
{
    g_autoptr(GBytes) owned = file;
    g_autoptr(GPtrArray) texts = ref_lines(owned);

    EACH (char, text, texts) {
        const char *rest = g_strstrip(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0));

        if (!*rest || *rest == '#')
            continue;
        g_autofree char *pattern = take_pattern(&rest);
        g_autoptr(GBytes) rule = g_bytes_new(pattern, strlen(pattern));
        struct attribute_line line = {.words = g_strsplit_set(rest, " \t\r", -1)};

        if (g_str_has_prefix(pattern, "[attr]"))
            line.macro = g_strdup(pattern + strlen("[attr]"));
        else
            line.pattern = git_rules_parse(rule);
        g_ptr_array_add(lines, g_memdup2(&line, sizeof line));
    }
    return lines;
}

static GPtrArray *parse_attributes(GBytes *file)
{
    return add_attributes(g_ptr_array_new_with_free_func(attribute_line_free), file);
}

static GPtrArray *attributes_in(struct converter *converter, const char *directory)
{
    GPtrArray *lines = g_hash_table_lookup(converter->attributes, directory);

    if (!lines) {
        lines = parse_attributes(read_rules(converter, directory, ".gitattributes"));
        g_hash_table_insert(converter->attributes, g_strdup(directory), lines);
    }
    return lines;
}

static GBytes *read_outside(const char *path)
{
    char *text;
    size_t size;

    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &text, &size, NULL))
        return NULL;
    return g_bytes_new_take(text, size);
}

/* Reads the files that hold for the whole work tree. Only they may define macros. */
static void load_attributes(struct converter *converter)
{
    const struct repository *repo = converter->repo;
    g_autofree char *chosen = ask_git(repo->work, "--path", "core.attributesfile");
    g_autofree char *users =
        chosen ? g_canonicalize_filename(chosen, repo->work->workspace)
               : g_build_filename(g_get_user_config_dir(), "git/attributes", NULL);

    converter->defaults = parse_attributes(read_outside("/etc/gitattributes"));
    add_attributes(converter->defaults, read_outside(users));
    converter->overrides =
        parse_attributes(read_rules(converter, repo->dir->path, "info/attributes"));

    GPtrArray *const files[] = {
        converter->defaults, attributes_in(converter, repo->work->workspace), converter->overrides};

    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        EACH (const struct attribute_line, line, files[i])
            if (line->macro)
                g_hash_table_insert(converter->macros, line->macro, line->words);
}

/* STATES gets the word that decides each attribute, by name, unless it has one. */
static void apply_words(const struct converter *converter, char **words, GHashTable *states)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();

    for (;;) {
        for (; words && *words; words++)
            g_ptr_array_add(pending, *words);
        if (pending->len == 0)
            return;
        char *word = g_ptr_array_steal_index(pending, pending->len - 1);
        const char *start = word + (*word == '-' || *word == '!');
        g_autofree char *name = g_strndup(start, strcspn(start, "="));

        if (g_hash_table_contains(states, name))
            continue;
        words = g_hash_table_lookup(converter->macros, word);
        g_hash_table_insert(states, g_steal_pointer(&name), word);
    }
}

static void apply_lines(const struct converter *converter, const GPtrArray *lines,
                        const char *relative, GHashTable *states)
{
    for (unsigned i = lines->len; i-- > 0;) {
        const struct attribute_line *line = lines->pdata[i];

        if (line->pattern && git_rules_judge(line->pattern, relative, false) == GIT_RULES_IGNORED)
            apply_words(converter, line->words, states);
    }
}

/* Attribute -> the word that decides it for PATH, such as "ident", "-ident" or "filter=lfs". */
static GHashTable *find_attributes(struct converter *converter, const char *path)
{
    const char *top = converter->repo->work->workspace;
    GHashTable *states = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *directory = g_strdup(path);

    apply_lines(converter, converter->overrides, ux_path_below(path, top), states);
    while (strcmp(directory, top) != 0) {
        char *slash = strrchr(directory, '/');

        slash[slash == directory] = '\0';
        apply_lines(converter, attributes_in(converter, directory), ux_path_below(path, directory),
                    states);
    }
    apply_lines(converter, converter->defaults, ux_path_below(path, top), states);
    return states;
}

/* "" if the attribute has none. */
static const char *value_of(GHashTable *states, const char *name)
{
    const char *word = g_hash_table_lookup(states, name) ?: "";

    return g_str_has_prefix(word, name) && word[strlen(name)] == '=' ? word + strlen(name) + 1 : "";
}

struct converter *converter_new(struct repository *repo)
{
    struct converter *converter = g_new(struct converter, 1);

    *converter = (struct converter){repo, g_hash_table_new(g_str_hash, g_str_equal),
                                    .on_disk = git_trees_new(),
                                    .trusts_modes = !is_turned_off(repo, "core.filemode"),
                                    .has_links = !is_turned_off(repo, "core.symlinks")};
    converter->ignores =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)git_rules_free);
    converter->attributes =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    converter->macros = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const struct change, change, repo->work->edits->list)
        if (change->new != NULL && g_str_has_prefix(ux_path_name(change->new->path), ".git"))
            g_hash_table_insert(converter->written, change->new->path, change->new);
    load_attributes(converter);
    if (libgit2.repository_open_ext(&converter->opened, repo->work->workspace,
                                    GIT_REPOSITORY_OPEN_NO_SEARCH, NULL) < 0)
        converter->opened = NULL;
    return converter;
}

void converter_free(struct converter *converter)
{
    g_hash_table_unref(converter->macros);
    g_ptr_array_unref(converter->defaults);
    g_ptr_array_unref(converter->overrides);
    g_hash_table_unref(converter->attributes);
    g_hash_table_unref(converter->ignores);
    g_hash_table_unref(converter->written);
    git_trees_free(converter->on_disk);
    libgit2.repository_free(converter->opened);
    g_free(converter);
}

/* The nearest .gitignore that has a rule for PATH decides. */
static enum git_rules_verdict judge(struct converter *converter, const char *path,
                                    bool is_directory)
{
    enum git_rules_verdict verdict = GIT_RULES_SILENT;
    g_autofree char *directory = g_strdup(path);

    while (verdict == GIT_RULES_SILENT &&
           strcmp(directory, converter->repo->work->workspace) != 0) {
        char *slash = strrchr(directory, '/');

        slash[slash == directory] = '\0';
        struct git_rules *rules = g_hash_table_lookup(converter->ignores, directory);

        if (!rules) {
            g_autoptr(GBytes) patterns =
                read_rules(converter, directory, ".gitignore") ?: g_bytes_new(NULL, 0);
            g_hash_table_insert(converter->ignores, g_strdup(directory),
                                rules = git_rules_parse(patterns));
        }
        verdict = git_rules_judge(rules, ux_path_below(path, directory), is_directory);
    }
    return verdict;
}

static bool is_in_ignored(struct converter *converter, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);

    return strcmp(above, converter->repo->work->workspace) != 0 &&
           (judge(converter, above, true) == GIT_RULES_IGNORED || is_in_ignored(converter, above));
}

/* libgit2 knows the user's own rules, which are in no work tree. */
bool converter_ignores(struct converter *converter, const char *path)
{
    const enum git_rules_verdict verdict = judge(converter, path, false);

    return verdict == GIT_RULES_IGNORED || is_in_ignored(converter, path) ||
           (verdict == GIT_RULES_SILENT && git_ignores(converter->on_disk, path));
}

uint32_t converter_mode(const struct converter *converter, uint32_t mode, struct index_slot slot)
{
    uint32_t known = 0;

    /* Of an unresolved merge, git prefers stage 2. */
    for (unsigned i = 0; i < slot.count; i++)
        if (i == 0 || slot.entries[i].stage == 2)
            known = slot.entries[i].item.mode;
    if (S_ISLNK(mode) || (known == MODE_LINK && !converter->has_links))
        return MODE_LINK;
    if (!converter->trusts_modes)
        return known == MODE_PROGRAM ? MODE_PROGRAM : MODE_FILE;
    return mode & S_IXUSR ? MODE_PROGRAM : MODE_FILE;
}

/* The contents go to LFS's store, and git gets a pointer to them. */
static int add_to_lfs(struct gitdir *dir, GBytes *bytes, GBytes **pointer)
{
    static const char heading[] = "version https://git-lfs.github.com/spec/v1\n";
    const size_t size = g_bytes_get_size(bytes);
    g_autofree char *id = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    g_autofree char *name = g_strdup_printf("lfs/objects/%.2s/%.2s/%s", id, id + 2, id);
    struct attr now;

    if (size == 0 || (size > strlen(heading) &&
                      memcmp(g_bytes_get_data(bytes, NULL), heading, strlen(heading)) == 0)) {
        *pointer = g_bytes_ref(bytes);
        return 0;
    }
    TRY(gitdir_look(dir, name, &now));
    if (!now.mode)
        TRY(gitdir_write(dir, name, bytes, 0));
    char *text = g_strdup_printf("%soid sha256:%s\nsize %zu\n", heading, id, size);

    *pointer = g_bytes_new_take(text, strlen(text));
    return 0;
}

static GBytes *convert_line_ends(const struct converter *converter, const char *path, GBytes *bytes)
{
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    git_filter_list *filters = NULL;
    git_buf converted = {0};
    GBytes *result = NULL;

    if (converter->opened && size > 0 && memchr(data, '\r', size) &&
        libgit2.filter_list_load(&filters, converter->opened, NULL,
                                 ux_path_below(path, converter->repo->work->workspace),
                                 GIT_FILTER_TO_ODB, GIT_FILTER_ALLOW_UNSAFE) == 0 &&
        filters && libgit2.filter_list_apply_to_buffer(&converted, filters, data, size) == 0)
        result = g_bytes_new(converted.ptr, converted.size);
    libgit2.buf_dispose(&converted);
    libgit2.filter_list_free(filters);
    return result ?: g_bytes_ref(bytes);
}

/* Turns each "$Id: ... $" that is on one line into "$Id$". */
static GBytes *collapse_idents(GBytes *bytes)
{
    size_t size;
    const char *at = g_bytes_get_data(bytes, &size) ?: "", *end = at + size;
    GString *out = g_string_sized_new(size);

    for (const char *id, *close;
         (id = memmem(at, end - at, "$Id:", 4)) && (close = memchr(id + 1, '$', end - id - 1));) {
        if (memchr(id, '\n', close - id)) {
            g_string_append_len(out, at, close - at);
            at = close;
        } else {
            g_string_append(g_string_append_len(out, at, id - at), "$Id$");
            at = close + 1;
        }
    }
    return g_string_free_to_bytes(g_string_append_len(out, at, end - at));
}

/* Along with line ends, libgit2 collapses the first "$Id...$" even where git would not. */
static bool has_false_ident(GBytes *collapsed)
{
    size_t size;
    const char *data = g_bytes_get_data(collapsed, &size) ?: "", *id = memmem(data, size, "$Id", 3);

    return id && id + 3 < data + size && id[3] != '$' && memchr(data, '\r', size);
}

static bool is_utf8(const char *encoding)
{
    return !*encoding || g_ascii_strcasecmp(encoding, "UTF-8") == 0 ||
           g_ascii_strcasecmp(encoding, "UTF8") == 0;
}

int converter_add(struct converter *converter, const char *path, GBytes *bytes, git_oid *ret)
{
    g_autoptr(GHashTable) states = find_attributes(converter, path);
    const char *filter = value_of(states, "filter");
    const bool has_ident = g_strcmp0(g_hash_table_lookup(states, "ident"), "ident") == 0;
    g_autoptr(GBytes) blob = NULL;

    if (g_bytes_get_size(bytes) > 0 && !is_utf8(value_of(states, "working-tree-encoding")))
        return false;
    if (strcmp(filter, "lfs") == 0) {
        TRY(add_to_lfs(converter->repo->dir, bytes, &blob));
    } else if (*filter) {
        return false; /* it may be meant to be encrypted */
    } else {
        g_autoptr(GBytes) collapsed = has_ident ? collapse_idents(bytes) : g_bytes_ref(bytes);

        if (has_ident && has_false_ident(collapsed))
            return false;
        blob = convert_line_ends(converter, path, collapsed);
    }
    *ret = objects_write(converter->repo->objects, GIT_OBJECT_BLOB, blob);
    return true;
}
