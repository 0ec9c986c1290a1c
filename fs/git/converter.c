#include "git/converter.h"

#include <string.h>

#include "git/attributes.h"
#include "git/format/ignore.h"
#include "git/format/rules.h"
#include "git/format/settings.h"
#include "git/program.h"

struct converter {
    struct repository *repo;
    GHashTable *written; /* path -> struct version, for each .git* file that the job wrote */
    GHashTable *ignores; /* directory -> struct git_rules */
    struct attributes *attributes;
    struct git_trees *on_disk;
    bool trusts_modes, has_links, has_autocrlf; /* core.fileMode, core.symlinks and core.autocrlf */
};

/*
 * The value of a setting in the workspace, from any of git's files, or NULL. TYPE is an option for
 * `git config`, such as "--path".
 */
static char *ask_git(const struct git_work *work, const char *type, const char *key)
{
    const char *const command[] = {"git", "--git-dir", work->own, "config", "--null",
                                   type,  "--get",     key,       NULL};
    g_autoptr(GBytes) value = NULL;

    return work->own && git_program_run(command, GIT_ENVIRONMENT_USERS, &value) == 0
               ? g_strdup(g_bytes_get_data(value, NULL))
               : NULL;
}

/* The value that the transaction gave a setting, or NULL if it gave none. */
static char *find_new_setting(struct gitdir *dir, const char *key)
{
    g_autoptr(GBytes) base = NULL, ours = NULL;

    if (!g_tree_lookup(dir->changed, "config") ||
        gitdir_read(dir, SIDE_BASE, "config", &base) < 0 ||
        gitdir_read(dir, SIDE_OURS, "config", &ours) < 0)
        return NULL;
    g_autofree char *old = git_settings_find(base, key).text,
                    *new = git_settings_find(ours, key).text;

    return g_strcmp0(old, new) != 0 ? g_steal_pointer(&new) : NULL;
}

static bool is_turned_on(const struct repository *repo, const char *key, bool by_default)
{
    g_autofree char *value =
        find_new_setting(repo->dir, key) ?: ask_git(repo->work, "--type=bool-or-str", key);

    return value ? !g_regex_match_simple("^(false|no|off|0+|)$", value,
                                         G_REGEX_CASELESS | G_REGEX_RAW, 0)
                 : by_default;
}

static GBytes *read_rules(const void *context, const char *directory, const char *name)
{
    const struct converter *converter = context;
    g_autofree char *path = ux_path_join(directory, name);
    const struct version *written = g_hash_table_lookup(converter->written, path);
    const struct git_work *work = converter->repo->work;

    return written ? gitdir_read_version(work->request.image, written)
                   : gitdir_read_path(work->now, directory, name);
}

struct converter *converter_new(struct repository *repo)
{
    struct converter *converter =
        NEW(converter, repo, g_hash_table_new(g_str_hash, g_str_equal), .on_disk = git_trees_new(),
            .trusts_modes = is_turned_on(repo, "core.filemode", true),
            .has_links = is_turned_on(repo, "core.symlinks", true),
            .has_autocrlf = is_turned_on(repo, "core.autocrlf", false));

    converter->ignores = ux_table_new(git_rules_free);
    EACH (const struct change, change, repo->work->edits->list)
        if (change->new != NULL && g_str_has_prefix(ux_path_name(change->new->path), ".git"))
            g_hash_table_insert(converter->written, change->new->path, change->new);
    g_autofree char *users = ask_git(repo->work, "--path", "core.attributesfile");

    converter->attributes =
        attributes_new(repo->work->workspace, repo->dir->path, users, read_rules, converter);
    return converter;
}

void converter_free(struct converter *converter)
{
    attributes_free(converter->attributes);
    g_hash_table_unref(converter->ignores);
    g_hash_table_unref(converter->written);
    git_trees_free(converter->on_disk);
    g_free(converter);
}

/* The nearest .gitignore that has a rule for PATH decides. */
static enum git_rules_match match_ignore_rules(struct converter *converter, const char *path,
                                               bool is_directory)
{
    enum git_rules_match match = GIT_RULES_NO_MATCH;
    g_autofree char *directory = g_strdup(path);

    while (match == GIT_RULES_NO_MATCH &&
           strcmp(directory, converter->repo->work->workspace) != 0 && git_path_up(directory)) {
        struct git_rules *rules = g_hash_table_lookup(converter->ignores, directory);

        if (!rules) {
            g_autoptr(GBytes) patterns =
                read_rules(converter, directory, ".gitignore") ?: g_bytes_new(NULL, 0);
            g_hash_table_insert(converter->ignores, g_strdup(directory),
                                rules = git_rules_parse(patterns));
        }
        match = git_rules_find_match(rules, ux_path_below(path, directory), is_directory);
    }
    return match;
}

static bool is_in_ignored(struct converter *converter, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);

    return strcmp(above, converter->repo->work->workspace) != 0 &&
           (match_ignore_rules(converter, above, true) == GIT_RULES_IGNORED ||
            is_in_ignored(converter, above));
}

/* If no .gitignore decides, libgit2 is asked, since it also reads the user's global rules. */
bool converter_ignores(struct converter *converter, const char *path)
{
    const enum git_rules_match match = match_ignore_rules(converter, path, false);

    return match == GIT_RULES_IGNORED || is_in_ignored(converter, path) ||
           (match == GIT_RULES_NO_MATCH && git_ignores(converter->on_disk, path));
}

/* The item that git goes by for a slot. In an unresolved merge it prefers stage 2. */
static struct item choose_item(struct index_slot slot)
{
    for (unsigned i = 0; i < slot.count; i++)
        if (slot.entries[i].stage == 2)
            return slot.entries[i].item;
    return slot.count > 0 ? slot.entries->item : (struct item){0};
}

uint32_t converter_mode(const struct converter *converter, uint32_t mode, struct index_slot slot)
{
    const uint32_t known = choose_item(slot).mode;

    if (S_ISLNK(mode) || (known == MODE_LINK && !converter->has_links))
        return MODE_LINK;
    if (!converter->trusts_modes)
        return known == MODE_PROGRAM ? MODE_PROGRAM : MODE_FILE;
    return mode & S_IXUSR ? MODE_PROGRAM : MODE_FILE;
}

/* Puts BYTES into the LFS store, and gives the pointer file that git records in their place. */
static int add_to_lfs(struct gitdir *dir, GBytes *bytes, GBytes **pointer)
{
    static const char heading[] = "version https://git-lfs.github.com/spec/v1\n";
    const size_t size = g_bytes_get_size(bytes);
    g_autofree char *id = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    g_autofree char *name = g_strdup_printf("lfs/objects/%.2s/%.2s/%s", id, id + 2, id);

    if (size == 0 || (size > strlen(heading) &&
                      memcmp(g_bytes_get_data(bytes, NULL), heading, strlen(heading)) == 0)) {
        *pointer = g_bytes_ref(bytes);
        return 0;
    }
    if (!TRY(gitdir_has(dir, name)))
        TRY(gitdir_write(dir, name, bytes, 0));
    char *text = g_strdup_printf("%soid sha256:%s\nsize %zu\n", heading, id, size);

    *pointer = g_bytes_new_take(text, strlen(text));
    return 0;
}

enum conversion {
    UNSPECIFIED,
    NEVER,
    IF_TEXT,
    ALWAYS,
};

static enum conversion read_conversion(GHashTable *states, const char *name)
{
    const char *word = g_hash_table_lookup(states, name) ?: "",
               *value = attributes_value(states, name);

    if (strcmp(word, name) == 0 || strcmp(value, "input") == 0)
        return ALWAYS;
    return *word == '-' ? NEVER : strcmp(value, "auto") == 0 ? IF_TEXT : UNSPECIFIED;
}

static enum conversion choose_conversion(GHashTable *states, bool has_autocrlf)
{
    const enum conversion stated =
        read_conversion(states, "text") ?: read_conversion(states, "crlf");
    const char *eol = attributes_value(states, "eol");

    if (stated != UNSPECIFIED)
        return stated;
    return strcmp(eol, "lf") == 0 || strcmp(eol, "crlf") == 0 ? ALWAYS
           : has_autocrlf                                     ? IF_TEXT
                                                              : NEVER;
}

static bool is_crlf(const char *at, const char *end)
{
    return *at == '\r' && at + 1 < end && at[1] == '\n';
}

/* Text has no null byte and no lone CR, and few control characters. A Ctrl-Z may end it. */
static bool is_text_with_crlf(GBytes *bytes)
{
    enum {
        PRINTABLE_PER_CONTROL = 128,
        CTRL_Z = 0x1a,
    };
    size_t size, printable = 0, controls = 0, pairs = 0;
    const char *at = g_bytes_get_data(bytes, &size) ?: "", *end = at + size;

    for (end -= size > 0 && end[-1] == CTRL_Z; at < end; at++) {
        if (is_crlf(at, end))
            pairs++;
        else if (*at == '\r' || *at == '\0')
            return false;
        else if (!g_ascii_iscntrl(*at) || strchr("\b\t\f\033", *at))
            printable++;
        else
            controls += *at != '\n';
    }
    return pairs > 0 && controls <= printable / PRINTABLE_PER_CONTROL;
}

/* Converts line ends as `git add` does. SLOT is what the index has for the file. */
static GBytes *convert_line_ends(const struct converter *converter, GBytes *bytes,
                                 GHashTable *states, struct index_slot slot)
{
    const enum conversion conversion = choose_conversion(states, converter->has_autocrlf);
    const size_t size = g_bytes_get_size(bytes);
    const char *at = size ? g_bytes_get_data(bytes, NULL) : "", *end = at + size;

    if (conversion == NEVER || !memchr(at, '\r', size))
        return g_bytes_ref(bytes);

    const struct item known = choose_item(slot);
    g_autoptr(GBytes) staged =
        known.mode ? git_objects_read_as(converter->repo->objects, &known.id, GIT_OBJECT_BLOB)
                   : NULL;
    if (conversion == IF_TEXT &&
        (!is_text_with_crlf(bytes) || (staged && is_text_with_crlf(staged))))
        return g_bytes_ref(bytes);

    GString *out = g_string_sized_new(size);
    for (; at < end; at++)
        if (!is_crlf(at, end))
            g_string_append_c(out, *at);
    return g_string_free_to_bytes(out);
}

/* Turns each "$Id: ... $" that is on one line into "$Id$". */
static GBytes *collapse_idents(GBytes *bytes)
{
    const size_t size = g_bytes_get_size(bytes);
    const char *at = size ? g_bytes_get_data(bytes, NULL) : "", *end = at + size;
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

static bool is_utf8(const char *encoding)
{
    return !*encoding || g_ascii_strcasecmp(encoding, "UTF-8") == 0 ||
           g_ascii_strcasecmp(encoding, "UTF8") == 0;
}

int converter_add(struct converter *converter, const char *path, struct index_slot slot,
                  GBytes *bytes, git_oid *ret)
{
    g_autoptr(GHashTable) states = attributes_find(converter->attributes, path);
    const char *filter = attributes_value(states, "filter");
    const bool has_ident = g_strcmp0(g_hash_table_lookup(states, "ident"), "ident") == 0;
    g_autoptr(GBytes) blob = NULL;

    if (g_bytes_get_size(bytes) > 0 && !is_utf8(attributes_value(states, "working-tree-encoding")))
        return false;
    if (strcmp(filter, "lfs") == 0) {
        TRY(add_to_lfs(converter->repo->dir, bytes, &blob));
    } else if (*filter) {
        return false; /* the filter may be meant to encrypt the file */
    } else {
        g_autoptr(GBytes) text = convert_line_ends(converter, bytes, states, slot);

        blob = has_ident ? collapse_idents(text) : g_bytes_ref(text);
    }
    *ret = git_objects_write(converter->repo->objects, GIT_OBJECT_BLOB, blob);
    return true;
}
