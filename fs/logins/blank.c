/* Takes the logins out of a settings file, and puts them back into an edited copy. */
#include "logins/scan.h"
#include "ux/scope.h"

static const struct value *value_at(const struct scan *scan, unsigned index)
{
    return &g_array_index(scan->values, struct value, index);
}

static struct span secret_of(const struct scan *scan, const struct value *value, unsigned index)
{
    return g_array_index(scan->secrets, struct span, value->first + index);
}

static void append(GString *text, const char *start, const char *end)
{
    g_string_append_len(text, start, end - start);
}

/* `export NAME=` would empty a variable that the job was given. `export NAME` leaves it alone. */
static void drop_empty_assignment(GString *line)
{
    static const char *const empty[] = {"=", "=''", "=\"\"", NULL};
    const char *command = line->str + strspn(line->str, " \t");

    if (!g_str_has_prefix(command, "export "))
        return;
    const char *name = command + strlen("export ");
    const char *sign = name + strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");

    if (g_strv_contains(empty, sign))
        g_string_truncate(line, sign - line->str);
}

/* What is left of VALUE without its secrets. */
static GString *remainder_of(const struct scan *scan, const struct value *value)
{
    GString *rest = g_string_new(NULL);
    const char *at = value->text.start;

    for (unsigned i = 0; i < value->count; i++) {
        append(rest, at, secret_of(scan, value, i).start);
        at = secret_of(scan, value, i).end;
    }
    append(rest, at, value->text.end);
    while (rest->len > 0 && is_among(rest->str[rest->len - 1], " \t\r\n"))
        g_string_truncate(rest, rest->len - 1);
    if (scan->syntax == LOGIN_SCRIPT && value->count > 0)
        drop_empty_assignment(rest);
    return rest;
}

GBytes *logins_blank(enum login_syntax syntax, GBytes *text)
{
    AUTO(logins_scan_clear) struct scan scan = logins_scan_text(syntax, text, false);
    size_t size;
    const char *start = g_bytes_get_data(text, &size);

    if (scan.values->len == 0)
        return g_bytes_ref(text);
    char *blanked = g_memdup2(start, size);

    for (unsigned i = 0; i < scan.values->len; i++) {
        const struct value *value = value_at(&scan, i);
        g_autoptr(GString) rest = remainder_of(&scan, value);
        char *place = blanked + (value->text.start - start);
        /*
         * Pad before the value where trailing spaces would matter: Java counts them as part of the
         * value, and no space may follow a backslash that joins lines.
         */
        const bool pads_before =
            (syntax == LOGIN_PROPERTIES && value->key.start) || value->text.end[-1] == '\\';

        memset(place, ' ', span_size(value->text));
        memcpy(place + (pads_before ? span_size(value->text) - rest->len : 0), rest->str,
               rest->len);
    }
    return g_bytes_new_take(blanked, size);
}

/* The ways in which an edited value can match an original value, from the closest match on. */
enum match {
    MATCH_UNCHANGED,
    MATCH_RENAMED,   /* the value is unchanged, but its git remote was renamed */
    MATCH_SAME_HOST, /* the value is a URL, of which only the path has changed */
    MATCH_KINDS
};

/* If VALUE is a URL, returns what follows its "://". Otherwise NULL. */
static const char *host_in(struct span value)
{
    const char *colon = skip_over(value.start, value.end, G_CSET_a_2_z G_CSET_DIGITS "+");

    return span_starts((struct span){colon, value.end}, "://") ? colon + strlen("://") : NULL;
}

/*
 * Yarn sends a login to the registry that is named in the same scope. Returns a table from each
 * scope to its registries.
 */
static GHashTable *list_registries(const struct scan *scan)
{
    GHashTable *registries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);

    for (unsigned i = 0; scan->syntax == LOGIN_YAML && i < scan->values->len; i++) {
        const struct value *value = value_at(scan, i);

        if (!value->scope || value->is_comment ||
            !(span_is(value->key, "npmRegistryServer") ||
              span_is(value->key, "npmPublishRegistry")))
            continue;
        g_autoptr(GString) rest = remainder_of(scan, value);
        const struct span url = span_unquote((struct span){rest->str, rest->str + rest->len});
        const char *host = host_in(url), *known = g_hash_table_lookup(registries, value->scope);
        const char *end = host ? skip_until(host, url.end, "/") : url.end;

        /* NOLINTNEXTLINE(*NullPointerArithm): it infers from no host that the URL is NULL */
        char *all = g_strdup_printf("%.256s %.*s", known ?: "", (int)(end - url.start), url.start);
        g_hash_table_insert(registries, (char *)value->scope, all);
    }
    return registries;
}

/*
 * Returns a key that is equal for two values that match in the way MATCH, ignoring their secrets.
 * Returns NULL if VALUE cannot match in that way.
 */
static GBytes *identify(const struct scan *scan, GHashTable *registries, const struct value *value,
                        enum match match)
{
    if (!value->scope || (match == MATCH_RENAMED && !span_is(value->section, "remote")))
        return NULL;
    g_autoptr(GString) rest = remainder_of(scan, value);
    struct span text = span_unquote((struct span){rest->str, rest->str + rest->len});

    if (match == MATCH_SAME_HOST) {
        const char *host = host_in(text), *slash = host ? skip_until(host, text.end, "/") : NULL;

        if (!host || slash == text.end)
            return NULL;
        text.end = slash;
    }
    GString *identity = g_string_new(match == MATCH_RENAMED ? "" : value->scope);

    g_string_append_printf(identity, " %zu ", span_size(value->key));
    append(identity, value->key.start, value->key.end);
    g_string_ascii_down(identity);
    append(identity, text.start, text.end);
    if (span_starts(value->key, "npmAuth"))
        g_string_append(identity, g_hash_table_lookup(registries, value->scope) ?: "");
    return g_string_free_to_bytes(identity);
}

/* A value of the edited text, and the original value whose login it gets back. */
struct pairing {
    const struct value *original; /* or NULL */
    enum match match;
    bool is_withheld;
    size_t offset; /* in the result, of what was put back */
};

struct restorer {
    struct scan original, edited;
    struct pairing *pairings; /* one for each edited value */
    bool *is_paired;          /* one for each original value */
};

static void restorer_clear(struct restorer *restorer)
{
    logins_scan_clear(&restorer->original);
    logins_scan_clear(&restorer->edited);
    g_free(restorer->pairings);
    g_free(restorer->is_paired);
}

/* Values with no login are paired too, so that none of them gains the login of a removed value. */
static void pair_values(struct restorer *restorer, enum match match)
{
    g_autoptr(GHashTable) waiting = g_hash_table_new_full(
        g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, (GDestroyNotify)g_queue_free);
    const struct scan *original = &restorer->original, *edited = &restorer->edited;
    g_autoptr(GHashTable) before = list_registries(original), after = list_registries(edited);

    for (unsigned i = 0; i < original->values->len; i++) {
        g_autoptr(GBytes) identity = restorer->is_paired[i]
                                         ? NULL
                                         : identify(original, before, value_at(original, i), match);

        if (identity && !g_hash_table_contains(waiting, identity))
            g_hash_table_insert(waiting, g_bytes_ref(identity), g_queue_new());
        if (identity)
            g_queue_push_tail(g_hash_table_lookup(waiting, identity), GUINT_TO_POINTER(i));
    }
    for (unsigned i = 0; i < edited->values->len && g_hash_table_size(waiting) > 0; i++) {
        struct pairing *pairing = &restorer->pairings[i];
        struct value value = *value_at(edited, i);

        /* A value is unchanged only if all of it is as it was shown, so ignore no secret in it. */
        if (match != MATCH_SAME_HOST)
            value.count = 0;
        g_autoptr(GBytes) identity =
            pairing->original ? NULL : identify(edited, after, &value, match);
        GQueue *queue = identity ? g_hash_table_lookup(waiting, identity) : NULL;

        if (!queue || g_queue_is_empty(queue))
            continue;
        const unsigned index = GPOINTER_TO_UINT(g_queue_pop_head(queue));
        const struct value *found = value_at(original, index);

        restorer->is_paired[index] = true;
        *pairing = (struct pairing){found, match, found->count == 0 || value.count > 0};
        if (match == MATCH_SAME_HOST && !pairing->is_withheld)
            pairing->is_withheld =
                secret_of(original, found, 0).start != host_in(span_unquote(found->text));
    }
}

static bool is_restored(const struct pairing *pairing)
{
    return pairing->original && !pairing->is_withheld;
}

/* The part of the original text that PAIRING puts back. */
static struct span restored_part(const struct restorer *restorer, const struct pairing *pairing)
{
    return pairing->match == MATCH_SAME_HOST ? secret_of(&restorer->original, pairing->original, 0)
                                             : pairing->original->text;
}

static GBytes *put_back(struct restorer *restorer, GBytes *edited)
{
    const char *at = g_bytes_get_data(edited, NULL), *end = at + g_bytes_get_size(edited);
    GString *result = g_string_new(NULL);

    for (unsigned i = 0; i < restorer->edited.values->len; i++) {
        struct pairing *pairing = &restorer->pairings[i];
        const struct span text = value_at(&restorer->edited, i)->text;

        if (!is_restored(pairing) || text.start < at)
            continue;
        const struct span part = restored_part(restorer, pairing);
        const char *host = pairing->match == MATCH_SAME_HOST ? host_in(span_unquote(text)) : NULL;
        const size_t padding = span_size(part) - (host ? 0 : MIN(span_size(text), span_size(part)));

        append(result, at, host ?: text.start);
        pairing->offset = result->len;
        append(result, part.start, part.end);
        append(result, host ?: text.end, text.end);
        /* Drop the spaces that stood in for the login, unless the edit has already removed them. */
        at = text.end +
             ((size_t)(skip_over(text.end, end, " ") - text.end) >= padding ? padding : 0);
    }
    append(result, at, end);
    return g_string_free_to_bytes(result);
}

/*
 * An edit may have set a trap, such as an open quote, after which a restored login would not be
 * recognized, and so would be shown to the next job. Withholds each such login, and returns whether
 * RESULT had none.
 */
static bool check_hidden(struct restorer *restorer, GBytes *result)
{
    AUTO(logins_scan_clear)
    struct scan scan = logins_scan_text(restorer->edited.syntax, result, false);
    g_autoptr(GHashTable) ends = g_hash_table_new(NULL, NULL);
    const char *start = g_bytes_get_data(result, NULL);
    bool is_safe = true;

    EACH_OF (const struct span, secret, scan.secrets)
        g_hash_table_insert(ends, (void *)secret->start, (void *)secret->end);
    for (unsigned i = 0; i < restorer->edited.values->len; i++) {
        struct pairing *pairing = &restorer->pairings[i];

        for (unsigned j = 0; is_restored(pairing) && j < pairing->original->count; j++) {
            const struct span part = restored_part(restorer, pairing);
            const struct span secret = secret_of(&restorer->original, pairing->original, j);

            if (secret.end > part.end)
                break;
            const char *place = start + pairing->offset + (secret.start - part.start);

            pairing->is_withheld = g_hash_table_lookup(ends, place) != place + span_size(secret);
            is_safe &= !pairing->is_withheld;
        }
    }
    return is_safe;
}

GBytes *logins_restore(enum login_syntax syntax, GBytes *edited, GBytes *original)
{
    AUTO(restorer_clear)
    struct restorer restorer = {logins_scan_text(syntax, original, true),
                                logins_scan_text(syntax, edited, true)};

    if (restorer.edited.values->len == 0 || restorer.original.secrets->len == 0)
        return g_bytes_ref(edited);
    restorer.pairings = g_new0(struct pairing, restorer.edited.values->len);
    restorer.is_paired = g_new0(bool, restorer.original.values->len);
    for (enum match match = 0; match < MATCH_KINDS; match++)
        pair_values(&restorer, match);
    for (int tries = 0; tries < 2; tries++) {
        g_autoptr(GBytes) result = put_back(&restorer, edited);

        if (check_hidden(&restorer, result))
            return g_bytes_ref(g_bytes_equal(result, edited) ? edited : result);
    }
    return g_bytes_ref(edited);
}
