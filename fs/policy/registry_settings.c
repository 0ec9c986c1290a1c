/*
 * Reads which registries the user's package managers are set to use. The tools themselves are not
 * run, since each may be the workspace's own copy, and would read the workspace's settings.
 */
#include <string.h>

#include "policy/internal.h"
#include "policy/toml.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\r\n"

enum {
    REPLACEMENTS_MAX = 16 /* cargo's sources may replace one another in a circle */
};

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

/*
 * The text of the file that is usually at WORD, or where a variable has moved it; or "". A file
 * that commits is ignored, since a job may have written it, unless the user's home commits too.
 * registry_protect() covers that case.
 */
static char *read_settings(const struct ux_policy *policy, const char *word)
{
    const struct home_job user = {.home = policy->home, .environment = environ};
    g_autoptr(GPtrArray) places = home_locate(&user, word);
    g_autofree char *real = place_resolve(policy, "/", places->pdata[places->len - 1]),
                    *home = ux_path_resolve(policy->home), *text = NULL;

    EACH (const char, top, policy->committed)
        if (ux_path_below(real, top) && !ux_path_below(home, top))
            return g_strdup("");
    if (!g_file_test(real, G_FILE_TEST_IS_REGULAR) || !g_file_get_contents(real, &text, NULL, NULL))
        return g_strdup("");
    return g_strdup(text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
}

static json_t *read_toml(const struct ux_policy *policy, const char *word)
{
    g_autofree char *text = read_settings(policy, word);
    return toml_read(text);
}

/* Puts in SETTINGS each line of the file at WORD that matches PATTERN, as a key and a value. */
static void read_lines(const struct ux_policy *policy, const char *word, const char *pattern,
                       GHashTable *settings)
{
    g_autoptr(GRegex) line = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *text = read_settings(policy, word);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(line, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_hash_table_insert(settings, g_match_info_fetch(match, 1), g_match_info_fetch(match, 2));
}

/* Adds the words of TEXT, which may be NULL. uv lets a name and `=` come before a URL. */
static void add_words(GPtrArray *urls, const char *text)
{
    g_auto(GStrv) words = g_strsplit_set(text ?: "", BLANKS, -1);

    for (char **word = words; *word; word++) {
        const char *sign = *word + strcspn(*word, "=:");
        g_ptr_array_add(urls, g_strdup(*sign == '=' ? sign + 1 : *word));
    }
}

static void add_values(GPtrArray *urls, GHashTable *settings)
{
    EACH_VALUE (const char, value, settings)
        add_words(urls, value);
}

/* pnpm, Yarn and Bun each have a file of their own, which adds to npm's. */
static void add_npms_kin(const struct ux_policy *policy, const char *npm_pattern, GPtrArray *urls)
{
    static const char yarn_pattern[] =
        "^([ \\t]*\"?(?:(?:@\\S+:)?registry|npmRegistryServer)\"?:?[ \\t]+[\"']?([^\\s\"']+))";
    g_autoptr(GHashTable) settings = ux_table_new(g_free);
    g_autoptr(json_t) bun = read_toml(policy, "~/.bunfig.toml");
    const json_t *registry = json_object_get(json_object_get(bun, "install"), "registry");

    read_lines(policy, "~/.config/pnpm/rc", npm_pattern, settings);
    read_lines(policy, "~/.yarnrc", yarn_pattern, settings);
    read_lines(policy, "~/.yarnrc.yml", yarn_pattern, settings);
    add_values(urls, settings);
    add_words(urls, json_string_value(registry) ?: ux_json_text(registry, "url"));
}

/* The last setting for a scope wins. */
void registry_read_npm(const struct ux_policy *policy, GPtrArray *urls)
{
    static const char pattern[] =
        "^[ \\t]*((?:@\\S+:)?registry)[ \\t]*=[ \\t]*[\"']?([^\\s\"';#]+)";
    g_autoptr(GHashTable) by_scope = ux_table_new(g_free);
    const char *given = variable("npm_config_registry") ?: variable("NPM_CONFIG_REGISTRY");
    g_autofree char *node = g_find_program_in_path("node"),
                    *real = ux_path_resolve(node ?: "/usr/bin/node"),
                    *global = g_canonicalize_filename("../../etc/npmrc", real);

    g_hash_table_insert(by_scope, g_strdup("registry"), g_strdup("https://registry.npmjs.org"));
    read_lines(policy, "/etc/npmrc", pattern, by_scope);
    read_lines(policy, global, pattern, by_scope);
    read_lines(policy, "~/.npmrc", pattern, by_scope);
    if (given)
        g_hash_table_insert(by_scope, g_strdup("registry"), g_strdup(given));
    add_values(urls, by_scope);
    add_npms_kin(policy, pattern, urls);
}

/* Puts in SETTINGS each "SECTION.KEY" of a pip.conf. A value goes on in lines indented further. */
static void read_pip_conf(const struct ux_policy *policy, const char *word, GHashTable *settings)
{
    g_autofree char *text = read_settings(policy, word), *key = NULL, *section = g_strdup("");
    size_t key_indent = 0;

    for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));) {
        const size_t indent = strspn(line, " \t"), length = strcspn(g_strstrip(line), "=:");

        if (!*line || *line == '#' || *line == ';')
            continue;
        if (key && indent > key_indent) {
            g_hash_table_insert(settings, g_strdup(key),
                                g_strconcat(g_hash_table_lookup(settings, key), " ", line, NULL));
        } else if (*line == '[') {
            ux_replace(&section, g_strndup(line + 1, strcspn(line + 1, "]")));
            g_clear_pointer(&key, g_free);
        } else if (line[length]) {
            g_autofree char *name = g_strchomp(g_ascii_strdown(line, (gssize)length));

            ux_replace(&key, g_strconcat(section, ".", g_strdelimit(name, "_", '-'), NULL));
            g_hash_table_insert(settings, g_strdup(key), g_strdup(line + length + 1));
            key_indent = indent;
        }
    }
}

/* Adds the value of pip's option KEY, and returns whether it has one when pip installs. */
static bool add_pip_option(GPtrArray *urls, GHashTable *settings, const char *key, const char *name)
{
    g_autofree char *for_install = g_strconcat("install.", key, NULL),
                    *for_all = g_strconcat("global.", key, NULL);
    const char *global = g_hash_table_lookup(settings, for_all),
               *install = g_hash_table_lookup(settings, for_install);

    add_words(urls, variable(name) ?: install);
    add_words(urls, variable(name) ? NULL : global);
    return variable(name) || install || global;
}

/* These two return whether the tool has an index in place of PyPI. */
static bool add_pip(const struct ux_policy *policy, GPtrArray *urls)
{
    const char *file = variable("PIP_CONFIG_FILE");
    g_autoptr(GHashTable) settings = ux_table_new(g_free);

    if (g_strcmp0(file, "/dev/null") != 0) {
        read_pip_conf(policy, "/etc/xdg/pip/pip.conf", settings);
        read_pip_conf(policy, "/etc/pip.conf", settings);
        if (!file)
            read_pip_conf(policy, "~/.pip/pip.conf", settings);
        read_pip_conf(policy, "~/.config/pip/pip.conf", settings);
    }
    add_pip_option(urls, settings, "extra-index-url", "PIP_EXTRA_INDEX_URL");
    return add_pip_option(urls, settings, "index-url", "PIP_INDEX_URL");
}

/* Adds the further indexes in a TABLE of uv's settings, and returns its main one or NULL. */
static const char *add_uv_table(GPtrArray *urls, const json_t *table)
{
    const char *main_index = json_string_value(json_object_get(table, "index-url"));

    EACH_JSON (url, json_object_get(table, "extra-index-url"))
        add_words(urls, json_string_value(url));
    EACH_JSON (index, json_object_get(table, "index")) {
        if (strcmp(ux_json_text(index, "default"), "true") == 0)
            main_index = ux_json_text(index, "url");
        else
            add_words(urls, ux_json_text(index, "url"));
    }
    return main_index;
}

static bool add_uv(const struct ux_policy *policy, GPtrArray *urls)
{
    g_autoptr(json_t) user = read_toml(policy, "~/.config/uv/uv.toml"),
                      system = read_toml(policy, "/etc/uv/uv.toml");
    const char *given = variable("UV_DEFAULT_INDEX") ?: variable("UV_INDEX_URL"),
               *users = add_uv_table(urls, user), *systems = add_uv_table(urls, system),
               *for_pip = add_uv_table(urls, json_object_get(user, "pip"));

    add_words(urls, variable("UV_INDEX"));
    add_words(urls, variable("UV_EXTRA_INDEX_URL"));
    add_words(urls, given ?: users ?: systems);
    add_words(urls, given ? NULL : for_pip);
    return given || users || systems;
}

void registry_read_pip(const struct ux_policy *policy, GPtrArray *urls)
{
    const bool pip_has_index = add_pip(policy, urls), uv_has_index = add_uv(policy, urls);

    if (!pip_has_index && !uv_has_index)
        add_words(urls, "https://pypi.org");
}

/* A source that is a local directory has no URL. A registry that replaces one is added anyway. */
static const char *find_crates_io(const json_t *sources)
{
    const char *name = "crates-io";

    for (int i = 0; i < REPLACEMENTS_MAX; i++)
        name = json_string_value(json_object_get(json_object_get(sources, name), "replace-with"))
                   ?: name;
    return strcmp(name, "crates-io") == 0
               ? "https://index.crates.io"
               : ux_json_text(json_object_get(sources, name), "registry");
}

void registry_read_cargo(const struct ux_policy *policy, GPtrArray *urls)
{
    g_autoptr(json_t) older = read_toml(policy, "~/.cargo/config"),
                      newer = read_toml(policy, "~/.cargo/config.toml");
    const json_t *settings = json_object_size(older) > 0 ? older : newer;
    json_t *registries = json_object_get(settings, "registries"), *registry;
    g_auto(GStrv) names = g_listenv();
    const char *key;

    add_words(urls, find_crates_io(json_object_get(settings, "source")));
    json_object_foreach (registries, key, registry)
        add_words(urls, ux_json_text(registry, "index"));
    for (char **name = names; *name; name++)
        if (g_pattern_match_simple("CARGO_REGISTRIES_*_INDEX", *name))
            add_words(urls, variable(*name));
}

/* Go takes a bare host for an https URL. Keywords such as `direct` and `off` have no dot. */
static void add_go_url(GPtrArray *urls, const char *text)
{
    if (strpbrk(text, ".:") && *text != '/')
        g_ptr_array_add(urls, g_strconcat(strstr(text, ":/") ? "" : "https://", text, NULL));
}

void registry_read_go(const struct ux_policy *policy, GPtrArray *urls)
{
    g_autoptr(GHashTable) settings = ux_table_new(g_free);

    if (g_strcmp0(variable("GOENV"), "off") != 0)
        read_lines(policy, "~/.config/go/env", "^(GOPROXY|GOSUMDB)=([^\\r\\n]+)", settings);

    const char *proxies = variable("GOPROXY") ?: g_hash_table_lookup(settings, "GOPROXY"),
               *sums = variable("GOSUMDB") ?: g_hash_table_lookup(settings, "GOSUMDB");
    g_auto(GStrv) words = g_strsplit_set(proxies ?: "proxy.golang.org", ",|" BLANKS, -1);
    /* The database is given as NAME, NAME+KEY, or NAME+KEY URL. */
    g_autofree char *database = g_strstrip(g_strdup(sums ?: "sum.golang.org"));
    const char *url = strchr(database, ' ');

    for (char **word = words; *word; word++)
        add_go_url(urls, *word);
    database[strcspn(database, "+ ")] = '\0';
    add_go_url(urls, url ? url + 1 : database);
}
