#include "git/ref.h"

#include <string.h>

#include "git/format/layout.h"

bool ref_is_name(const char *name)
{
    static const char *const forbidden[] = {"..", "/.", "//", "@{", ".lock/"};

    for (const char *at = name; *at; at++)
        if (g_ascii_iscntrl(*at) || strchr(" ~^:?*[\\", *at))
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(forbidden); i++)
        if (strstr(name, forbidden[i]))
            return false;
    return g_str_has_prefix(name + git_checkout_length(name), "refs/") &&
           strlen(name) < PATH_MAX / 2 && !g_str_has_suffix(name, "/") &&
           !g_str_has_suffix(name, ".") && !g_str_has_suffix(name, GIT_LOCK_SUFFIX);
}

bool ref_is_branch(const char *name)
{
    return g_str_has_prefix(name, "refs/heads/") || g_str_has_prefix(name, "refs/notes/") ||
           !ref_is_name(name);
}

bool ref_is_remote(const char *name)
{
    return g_str_has_prefix(name, "refs/remotes/") || g_str_has_prefix(name, "refs/prefetch/");
}

const char *ref_target(const char *value)
{
    return value && g_str_has_prefix(value, REF_SYMBOLIC) ? value + strlen(REF_SYMBOLIC) : NULL;
}

const char *ref_shorten(const char *name)
{
    static const char *const kinds[] = {"refs/heads/", "refs/tags/", "refs/remotes/"};

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_has_prefix(name, kinds[i]))
            return name + strlen(kinds[i]);
    return name + git_checkout_length(name);
}

char *ref_text(GBytes *file)
{
    return g_strndup((file ? g_bytes_get_data(file, NULL) : NULL) ?: "",
                     file ? g_bytes_get_size(file) : 0);
}

char *ref_parse(GBytes *file)
{
    g_autofree char *text = g_strchomp(ref_text(file));
    git_oid id;

    if (g_str_has_prefix(text, "ref:")) {
        const char *target = g_strchug(text + strlen("ref:"));
        return ref_is_name(target) ? g_strconcat(REF_SYMBOLIC, target, NULL) : NULL;
    }
    return oid_parse(text, &id) && !text[OID_DIGITS] ? g_strdup(oid_text(&id).text) : NULL;
}

GPtrArray *ref_lines(GBytes *file)
{
    GPtrArray *lines = ux_list_new();
    g_autofree char *text = ref_text(file);

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (rest || *line)
            g_ptr_array_add(lines, g_strdup(line));
    return lines;
}

GBytes *ref_join_lines(GPtrArray *lines)
{
    GString *text = g_string_new(NULL);

    EACH (const char, line, lines)
        g_string_append_c(g_string_append(text, line), '\n');
    return g_string_free_to_bytes(text);
}

/*
 * The name on a line of packed-refs. NULL for the header, and for the "^" line that follows a tag.
 */
static const char *packed_name(const char *line, git_oid *id)
{
    return oid_parse(line, id) && line[OID_DIGITS] == ' ' ? line + OID_DIGITS + 1 : NULL;
}

GHashTable *ref_parse_packed(GBytes *file)
{
    GHashTable *refs = ux_table_new(g_free);
    g_autoptr(GPtrArray) lines = ref_lines(file);
    git_oid id;

    EACH (const char, line, lines) {
        const char *name = packed_name(line, &id);

        if (name && g_str_has_prefix(name, "refs/") && ref_is_name(name))
            g_hash_table_replace(refs, g_strdup(name), g_strdup(oid_text(&id).text));
    }
    return refs;
}

GBytes *ref_remove_packed(GBytes *file, GHashTable *names)
{
    g_autoptr(GPtrArray) lines = ref_lines(file), left = g_ptr_array_new();
    bool is_removed = false;
    git_oid id;

    EACH (char, line, lines) {
        if (*line != '^')
            is_removed = g_hash_table_contains(names, packed_name(line, &id) ?: "");
        if (!is_removed)
            g_ptr_array_add(left, line);
    }
    return ref_join_lines(left);
}

bool ref_log_parse(const char *line, struct reflog_entry *ret)
{
    const size_t length = strcspn(line, "\t");
    const char *end = memrchr(line, '>', length);
    git_oid old, new;

    if (!end || !oid_parse(line, &old) || line[OID_DIGITS] != ' ' ||
        !oid_parse(line + OID_DIGITS + 1, &new) || line[2 * OID_DIGITS + 1] != ' ')
        return false;
    *ret = (struct reflog_entry){oid_text(&old), oid_text(&new), g_ascii_strtoll(end + 1, NULL, 10),
                                 line + length + (line[length] == '\t')};
    return true;
}

static int64_t time_of(const char *line)
{
    struct reflog_entry entry;
    return ref_log_parse(line, &entry) ? entry.time : 0;
}

void ref_log_merge(GPtrArray *log, unsigned floor, GPtrArray *added)
{
    g_autoptr(GPtrArray) later = g_ptr_array_new(); /* the newest first */

    while (log->len > floor)
        g_ptr_array_add(later, g_ptr_array_steal_index(log, log->len - 1));
    for (unsigned i = 0; i < added->len || later->len > 0;) {
        if (later->len > 0 &&
            (i == added->len || time_of(later->pdata[later->len - 1]) <= time_of(added->pdata[i])))
            g_ptr_array_add(log, g_ptr_array_steal_index(later, later->len - 1));
        else
            g_ptr_array_add(log, g_strdup(added->pdata[i++]));
    }
}

char *ref_log_path(const char *name)
{
    const unsigned own = git_checkout_length(name);
    return g_strdup_printf("%.*slogs/%s", (int)own, name, name + own);
}
