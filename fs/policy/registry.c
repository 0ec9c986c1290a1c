/* The destinations behind names such as @npm, taken from the user's own package manager settings.
 */
#include <string.h>

#include "policy/internal.h"
#include "ux/destinations.h"

/* A registry whose clients need a second host too. */
static const struct {
    const char *destination, *companion;
} companions[] = {
    {"registry.npmjs.org:443", "registry.yarnpkg.com:443"},
    {"pypi.org:443", "files.pythonhosted.org:443"},
    {"index.crates.io:443", "static.crates.io:443"},
};

static void add_url(GPtrArray *destinations, const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_PARSE_RELAXED, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;

    if (!host || !*host || strchr(host, '*'))
        return;

    const int port = g_uri_get_port(uri) > 0                            ? g_uri_get_port(uri)
                     : g_str_has_suffix(g_uri_get_scheme(uri), "https") ? 443
                     : g_str_has_suffix(g_uri_get_scheme(uri), "ssh")   ? 22
                                                                        : 80;
    g_autofree char *destination =
        g_strdup_printf(strchr(host, ':') ? "[%s]:%d" : "%s:%d", host, port);

    if (destinations_check(destination, UX_ALLOW))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(companions); i++)
        if (g_ascii_strcasecmp(destination, companions[i].destination) == 0)
            g_ptr_array_add(destinations, g_strdup(companions[i].companion));
    g_ptr_array_add(destinations, g_steal_pointer(&destination));
}

/*
 * Adds apt's sources, its proxies, and the mirrors in its mirror lists. The user's PATH is not
 * used, since it may lead into the workspace. apt would build its package cache even for this
 * query, so it is given no cache file and no package lists.
 */
static void read_apt(const struct ux_policy *policy, GPtrArray *urls)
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
        g_ptr_array_add(urls, g_strdup(line));
}

GPtrArray *registry_destinations(const struct ux_policy *policy, const char *name)
{
    static const struct {
        const char *name;
        void (*read)(const struct ux_policy *policy, GPtrArray *urls);
    } readers[] = {
        {"@apt", read_apt},          {"@cargo", registry_read_cargo}, {"@go", registry_read_go},
        {"@npm", registry_read_npm}, {"@pip", registry_read_pip},
    };
    g_autoptr(GPtrArray) urls = ux_list_new();
    GPtrArray *destinations = ux_list_new();

    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        if (g_ascii_strcasecmp(name, readers[i].name) == 0)
            readers[i].read(policy, urls);
    EACH (const char, url, urls)
        add_url(destinations, url);
    return destinations;
}

/* A rule lifts the protection by having the file's name in its target. */
void registry_protect(struct ux_policy *policy)
{
    static const char files[] =
        "/etc/npmrc ~/.npmrc ~/.config/pnpm/rc ~/.bunfig.toml /etc/xdg/pip/pip.conf /etc/pip.conf "
        "~/.pip/pip.conf ~/.config/pip/pip.conf /etc/uv/uv.toml ~/.config/uv/uv.toml "
        "~/.cargo/config ~/.cargo/config.toml ~/.config/go/env";
    const struct ux_ruling ruling = {UX_ASK,
                                     UX_REASON_BUILT_IN "it says which hosts later runs may reach",
                                     .cause = UX_CAUSE_BUILT_IN};
    const struct home_job user = {.home = policy->home, .environment = environ};
    g_autoptr(GPtrArray) paths = home_locate(&user, files);

    EACH (const char, given, paths) {
        g_autofree char *path = g_canonicalize_filename(given, "/");
        const struct clause clause = {UX_WRITE, ruling, g_intern_string(ux_path_name(path))};

        if (!ux_path_below(path, "/dev"))
            place_file(policy, clause_add(policy, clause), path);
    }
}
