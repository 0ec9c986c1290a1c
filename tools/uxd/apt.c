/* Installing a package with apt. */
#include "uxd/uxd.h"

/*
 * The package lists are updated in /tmp, or the next `apt update` would conflict with an undo. The
 * name must match a package exactly: apt would treat an unknown name as a pattern or as a virtual
 * package, and either could get round a rule.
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

const struct manager apt_manager = {"/usr/bin/apt-get", "apt", script};
