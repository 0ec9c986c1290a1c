/* deb-control(5) and deb-version(7) have the rules. */
#include "history/system/relations.h"

/*
 * A package offers its own name, and each name in its Provides field. An index has a GPtrArray of
 * these for each name.
 */
struct offer {
    const char *paragraph;
    char version[]; /* empty if it provides the name without a version */
};

/* NAME[:ARCHITECTURE] [(SIGN VERSION)]. A part that is absent is empty. */
struct relation {
    char *name, *sign, *version;
    bool has_architecture;
};

static struct relation relation_parse(const char *text)
{
    const char *name = text + strspn(text, " "), *end = name + strcspn(name, " :(");
    const char *sign = strchrnul(name, '(');

    sign += strspn(sign, "( ");
    const char *version = sign + strspn(sign, "<=> ");

    return (struct relation){g_strndup(name, end - name), g_strndup(sign, strspn(sign, "<=>")),
                             g_strndup(version, strcspn(version, " )")), *end == ':'};
}

static void relation_clear(struct relation *relation)
{
    g_free(relation->name);
    g_free(relation->sign);
    g_free(relation->version);
}

/* A tilde sorts before the end, which sorts before letters, which sort before all else. */
static int weigh(char c)
{
    if (!c || g_ascii_isdigit(c))
        return 0;
    return c == '~' ? -1 : (unsigned char)c + (g_ascii_isalpha(c) ? 0 : 256);
}

static int compare_parts(const char *a, const char *b)
{
    while (*a || *b) {
        for (; weigh(*a) || weigh(*b); a++, b++)
            if (weigh(*a) != weigh(*b))
                return weigh(*a) - weigh(*b);
        a += strspn(a, "0");
        b += strspn(b, "0");

        const size_t first = strspn(a, G_CSET_DIGITS), second = strspn(b, G_CSET_DIGITS);
        const int order = first == second ? strncmp(a, b, first) : first < second ? -1 : 1;

        if (order != 0)
            return order;
        a += first;
        b += second;
    }
    return 0;
}

/* Splits VERSION into its epoch, upstream version and revision. */
static char **split_version(const char *version)
{
    const char *colon = strchr(version, ':'), *upstream = colon ? colon + 1 : version;
    const char *hyphen = strrchr(upstream, '-') ?: strchr(upstream, '\0');
    char *parts[] = {g_strndup(version, colon ? colon - version : 0),
                     g_strndup(upstream, hyphen - upstream), g_strdup(hyphen + (*hyphen == '-')),
                     NULL};

    return g_memdup2(parts, sizeof parts);
}

static bool has_version(const struct relation *wanted, const char *version)
{
    g_auto(GStrv) first = split_version(version), second = split_version(wanted->version);
    int order = 0;

    if (!*wanted->sign || !*version)
        return !*wanted->sign;
    for (size_t i = 0; first[i] && order == 0; i++)
        order = compare_parts(first[i], second[i]);
    return strchr(wanted->sign, order < 0 ? '<' : order > 0 ? '>' : '=');
}

bool relations_is_installed(const char *paragraph)
{
    g_autofree char *status = records_field(paragraph, "Status");
    return !g_str_has_suffix(status, " not-installed") &&
           !g_str_has_suffix(status, " config-files");
}

static void add_offer(GHashTable *index, const char *paragraph, const char *name,
                      const char *version)
{
    struct offer *offer = g_malloc(sizeof *offer + strlen(version) + 1);

    offer->paragraph = paragraph;
    memcpy(offer->version, version, strlen(version) + 1);
    if (!g_hash_table_contains(index, name))
        g_hash_table_insert(index, g_strdup(name), ux_list_new());
    g_ptr_array_add(g_hash_table_lookup(index, name), offer);
}

GHashTable *relations_index(const struct records *status)
{
    GHashTable *index = ux_table_new(g_ptr_array_unref);

    EACH (const char, key, status->keys) {
        const char *paragraph = g_hash_table_lookup(status->by_key, key);
        g_autofree char *name = records_field(paragraph, "Package"),
                        *version = records_field(paragraph, "Version"),
                        *provides = records_field(paragraph, "Provides");
        g_auto(GStrv) provided = g_strsplit(provides, ",", -1);

        if (!relations_is_installed(paragraph))
            continue;
        add_offer(index, paragraph, name, version);
        for (char **each = provided; *each; each++) {
            AUTO(relation_clear) struct relation relation = relation_parse(*each);
            add_offer(index, paragraph, relation.name, relation.version);
        }
    }
    return index;
}

static bool has_value(const char *paragraph, const char *field, const char *wanted)
{
    g_autofree char *value = records_field(paragraph, field);
    return strcmp(value, wanted) == 0;
}

static bool is_compatible(const char *owner, const char *other)
{
    g_autofree char *architecture = records_field(owner, "Architecture");

    return strcmp(architecture, "all") == 0 || has_value(other, "Architecture", architecture) ||
           has_value(other, "Architecture", "all") || has_value(other, "Multi-Arch", "foreign");
}

bool relations_match(GHashTable *index, const char *owner, const char *clause, bool is_needed)
{
    g_autofree char *name = records_field(owner, "Package");

    EACH_PIECE (choice, clause, "|") {
        AUTO(relation_clear) struct relation wanted = relation_parse(choice);
        GPtrArray *offers = g_hash_table_lookup(index, wanted.name);

        if (!offers)
            continue;
        EACH (const struct offer, offer, offers)
            if (has_version(&wanted, offer->version) &&
                (is_needed ? wanted.has_architecture || is_compatible(owner, offer->paragraph)
                           : !has_value(offer->paragraph, "Package", name)))
                return true;
    }
    return false;
}
