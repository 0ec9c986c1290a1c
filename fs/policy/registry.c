/* The destinations behind @apt and @npm, taken from the user's own package manager settings. */
#include <string.h>

#include "policy/internal.h"

#define USUAL_NPM "https://registry.npmjs.org"

static void add_url(GPtrArray *destinations, const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_PARSE_RELAXED, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;

    if (!host || !*host || strchr(host, '*'))
        return;

    const int port = g_uri_get_port(uri) > 0                            ? g_uri_get_port(uri)
                     : g_str_has_suffix(g_uri_get_scheme(uri), "https") ? 443
                                                                        : 80;
    g_ptr_array_add(destinations,
                    g_strdup_printf(strchr(host, ':') ? "[%s]:%d" : "%s:%d", host, port));
}

/*
 * Adds apt's sources, its proxies, and the mirrors in its mirror lists. The user's PATH is not
 * used, since it may lead into the workspace. apt would build its package cache even for this
 * query, so it is given no cache file and no package lists.
 */
static void add_apt(GPtrArray *destinations)
{
    static const char script[] =
        "{ apt-get indextargets -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= \\\n"
        "    -o Dir::State::lists=/nonexistent -o Dir::State::status=/dev/null \\\n"
        "    --no-release-info --format '$(REPO_URI)' &&\n"
        "  apt-config dump --format '%v%n' Acquire::http::Proxy Acquire::https::Proxy; } | sort -u "
        "|\n"
        "while read -r url; do\n"
        "    case $url in mirror+file:*) cut -f1 \"${url#mirror+file:}\" ;; *) echo \"$url\" ;; "
        "esac\n"
        "done";
    g_autofree char *output = NULL;

    g_spawn_sync("/", (char *[]){"/bin/sh", "-c", (char *)script, NULL},
                 (char *[]){"PATH=/usr/bin:/bin", NULL}, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                 &output, NULL, NULL, NULL);
    for (char *rest = output, *line; (line = strsep(&rest, "\n"));)
        add_url(destinations, line);
}

/*
 * The last setting for a scope wins. A file in the workspace is ignored, since a job may have
 * written it, unless the workspace contains the user's home.
 */
static void read_npmrc(const struct ux_policy *policy, const char *path, GHashTable *by_scope)
{
    g_autoptr(GRegex) setting = g_regex_new(
        "^(?:\\xef\\xbb\\xbf)?[ \\t]*((?:@\\S+:)?registry)[ \\t]*=[ \\t]*[\"']?([^\\s\"';#]+)",
        G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *real = place_resolve(policy, "/", path), *text = NULL;
    g_autoptr(GMatchInfo) match = NULL;

    if ((ux_path_below(real, policy->workspace) &&
         !ux_path_below(policy->home, policy->workspace)) ||
        !g_file_get_contents(real, &text, NULL, NULL))
        return;
    for (g_regex_match(setting, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_hash_table_insert(by_scope, g_match_info_fetch(match, 1), g_match_info_fetch(match, 2));
}

/*
 * npm itself is not run, since it may be the workspace's own copy, and would read the workspace's
 * settings.
 */
static void add_npm(const struct ux_policy *policy, GPtrArray *destinations)
{
    g_autoptr(GHashTable) by_scope = ux_table_new(g_free);
    const char *given = g_getenv("npm_config_registry") ?: g_getenv("NPM_CONFIG_REGISTRY");
    g_autofree char *node = g_find_program_in_path("node"),
                    *real = ux_path_resolve(node ?: "/usr/bin/node"),
                    *global = g_canonicalize_filename("../../etc/npmrc", real);

    g_hash_table_insert(by_scope, g_strdup("registry"), g_strdup(USUAL_NPM));
    read_npmrc(policy, "/etc/npmrc", by_scope);
    read_npmrc(policy, global, by_scope);
    read_npmrc(policy, "~/.npmrc", by_scope);
    if (given && *given)
        g_hash_table_insert(by_scope, g_strdup("registry"), g_strdup(given));

    g_autoptr(GList) urls = g_hash_table_get_values(by_scope);
    for (const GList *url = urls; url; url = url->next)
        add_url(destinations, url->data);
}

GPtrArray *registry_destinations(const struct ux_policy *policy, const char *name)
{
    GPtrArray *destinations = ux_list_new();

    if (g_ascii_strcasecmp(name, "@apt") == 0)
        add_apt(destinations);
    else
        add_npm(policy, destinations);
    return destinations;
}
