# shellcheck shell=bash disable=SC2016
# The booted system of machine.sh, for tests that install Debian's nginx and other packages in it.
# shellcheck disable=SC1091
source "$TESTS"/support/machine.sh

# The machine, with Debian's own nginx on its mirror in place of the one that it comes with.
boot_with_mirror() {
    local package
    need /mnt/source/.cache/nginx 'run scripts/fetch-nginx'
    [ "$(stat -fc %T "$T")" != btrfs ] || btrfs -q subvolume create "$ROOT" # so that / has snapshots
    make_machine
    serve_mirror
    for package in /mnt/source/.cache/nginx/*.deb; do
        cp "$package" "$MIRROR/$(dpkg-deb -f "$package" Package).deb"
        index_package "$MIRROR/$(dpkg-deb -f "$package" Package).deb"
    done
    admin 'rm -r /usr/local/bin/nginx /etc/systemd/system/nginx.service /var/{lib,log}/nginx
        systemctl daemon-reload; apt-get -q update; dpkg -V >/verified' >&2
}

system() { admin "cd /; $*"; }
apt_job() { system uxrun --mount / --root --profile apt --allow-net localhost:8000 apt-get -qy "$@" >&2; }
state_of() { admin "systemctl is-active $1 || true"; }
installed() { admin "dpkg-query -Wf '\${db:Status-Status}' $1 2>/dev/null || true"; }

# The system comes without documentation, which `dpkg -V` reports from the start.
dpkg_is_consistent() {
    prints '' admin 'dpkg --audit'
    prints '' admin 'dpkg -V | diff /verified - | grep "^>" || true'
    admin 'apt-get -qq check'
}

nginx_runs() { has 'Welcome to nginx' admin 'curl -s localhost'; }

nginx_is_gone() {
    prints inactive state_of nginx
    admin 'not curl -s localhost; test ! -e /usr/sbin/nginx; test ! -e /etc/nginx/nginx.conf'
    prints '' installed nginx
    dpkg_is_consistent
}
