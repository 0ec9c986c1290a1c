#include <string.h>

#include "uxd/uxd.h"

/* Its sources, its proxies, and the files that list further sources. */
static const char list_urls[] =
    "{ apt-get indextargets --no-release-info --format '$(REPO_URI)' &&\n"
    "  apt-config dump --format '%v%n' Acquire::http::Proxy Acquire::https::Proxy; } | sort -u |\n"
    "while read -r url; do\n"
    "    case $url in mirror+file:*) cut -f1 \"${url#mirror+file:}\" ;; *) echo \"$url\" ;; esac\n"
    "done";

static int add_mirrors(GPtrArray *urls)
{
    const char *command[] = {"/bin/sh", "-c", list_urls, NULL};
    g_autoptr(GError) error = NULL;
    g_autofree char *output = NULL;

    if (!g_spawn_sync(NULL, (char **)command, NULL, 0, NULL, NULL, &output, NULL, NULL, &error))
        return ux_refuse(-EIO, "cannot ask apt for its mirrors: %s", error->message);

    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    for (char **line = lines; *line; line++)
        g_ptr_array_add(urls, g_strdup(*line));
    return 0;
}

/*
 * The lists are brought up to date in /tmp, or the next `apt update` would stand in the way of an
 * undo. apt takes a name that it does not know for a pattern, or for one that another package
 * provides, and either would get round a rule.
 */
static const char script[] =
    "dpkg-query -Wf '${db:Status-Status}\\n' -- \"$1\" 2>/dev/null | grep -qx installed && exit 0\n"
    "export DEBIAN_FRONTEND=noninteractive\n"
    "name=$1; set -- -o Dir::State::Lists=/tmp/lists -o Dir::Cache=/tmp/cache \\\n"
    "    -o Acquire::EnableSrvRecords=false\n"
    "cp -a /var/lib/apt/lists /tmp/lists; mkdir -p /tmp/cache/archives/partial\n"
    "apt-get \"$@\" -q update\n"
    "apt-cache \"$@\" show -- \"$name\" | grep -qxF \"Package: $name\" ||\n"
    "    { echo \"E: the mirrors have no package of that name\"; exit 100; }\n"
    "exec apt-get \"$@\" -qy --no-remove -o Dpkg::Options::=--force-confold install -- \"$name\"";

const struct manager manager_apt = {"/usr/bin/apt-get", "apt", add_mirrors, script};
