#!/bin/bash
# Starts nginx on loopback in a scratch workspace, breaks its configuration by hand, and opens the
# Timeline Browser, where one restore brings it back. Then it stops nginx and removes it all.
# Usage: scripts/timeline-browser.sh [DIRECTORY-THAT-HAS-UXFS]. By default it builds uxfs.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

fail() {
    printf '%s: %s\n' "${0##*/}" "$1" >&2
    exit 1
}

start_nginx() {
    port=$((20000 + RANDOM % 10000))
    cat >nginx.conf <<END
$([ "$EUID" != 0 ] || echo 'user root; # no one else may read the scratch directory')
pid $scratch/run/pid;
events {}
http {
    access_log off;
$(printf "    %s_temp_path $scratch/run;\n" client_body proxy fastcgi uwsgi scgi)
    server {
        listen 127.0.0.1:$port;
        root $PWD/public;
    }
}
END
    nginx -e "$scratch"/run/log -c "$PWD"/nginx.conf 2>"$scratch"/run/said
}

# A process that has ended stays a zombie for as long as nothing reaps it.
is_running() { grep -qs '^State:.[^Z]' "/proc/$1/status"; }

clean_up() {
    local master snapshot
    trap '' HUP INT TERM
    cd /
    if master=$(cat "$scratch"/run/pid 2>/dev/null) && kill "$master"; then
        while is_running "$master"; do sleep 0.02; done
    fi
    uxfs -C "$scratch"/site pack 2>/dev/null || true # so that nothing writes to the store meanwhile
    for snapshot in "$scratch"/stores/*/snapshots/*/snapshot; do # on Btrfs, and read-only
        [ ! -d "$snapshot" ] || btrfs property set -ts "$snapshot" ro false || true
    done
    rm -rf "$scratch"
}

answer() { curl --noproxy '*' -so /dev/null -w '%{http_code}' "http://127.0.0.1:$port/" || true; }

[ -t 0 ] || fail 'the browser needs a terminal; run this from one'
for program in nginx curl pgrep; do
    command -v $program >/dev/null || fail "$program is missing; on Debian, install nginx-light, curl and procps"
done
if [ $# = 0 ]; then
    cd "$(dirname "$0")/.."
    scripts/install-packages build
    [ -e build/build.ninja ] || meson setup build >/dev/null
    meson compile -C build uxfs:executable >/dev/null
    set -- build
fi
[ -x "$1"/uxfs ] || fail "$1 has no uxfs; give no argument to have it built"
PATH=$(realpath "$1"):$PATH

scratch=$(realpath "$(mktemp -d)")
trap clean_up EXIT
trap 'exit 130' HUP INT TERM
export UXFS_STORE=$scratch/stores
mkdir "$scratch"/{run,bin}
uxfs init "$scratch"/site 2>/dev/null
cd "$scratch"/site
mkdir public
echo 'Coming soon' >public/index.html

# The port that it draws may be taken.
start_nginx || start_nginx || start_nginx || fail "nginx did not start: $(<"$scratch"/run/said)"
until [ -s "$scratch"/run/pid ] && [ "$(answer)" != 000 ]; do sleep 0.02; done

# A reload returns before the old workers have gone, and until then they answer.
cat >"$scratch"/bin/reload-nginx <<END
#!/bin/sh -e
old=\$(pgrep -d, -P "\$(cat $scratch/run/pid)")
nginx -e $scratch/run/log -c $scratch/site/nginx.conf -s reload
while ps -p "\$old" >/dev/null; do sleep 0.02; done
END
chmod +x "$scratch"/bin/reload-nginx
PATH=$scratch/bin:$PATH

uxfs snapshot -m 'set up the server' >/dev/null
echo 'Welcome to the site' >public/index.html
uxfs snapshot -m 'open the site' >/dev/null
echo "nginx serves $PWD at http://127.0.0.1:$port/, and answers $(answer)."

sed -i 's|/public;|/pubilc;|' nginx.conf
reload-nginx
cat <<END
After a typo in nginx.conf, made by hand, it answers $(answer).

In the browser:
  Up     selects \`now\`, which shows the typo
  r, y   restores the last revision
  Enter  reloads nginx and checks that it serves
  q      quits, once any key has closed the box

END
read -rp 'Press Enter to open it. '
uxfs timeline --verify "reload-nginx && curl --noproxy '*' -fsS 127.0.0.1:$port"
echo "nginx answers $(answer). Stopping it, and removing the scratch workspace."
