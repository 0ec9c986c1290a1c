# shellcheck shell=bash
# A whole Debian system in $T/root, with /boot and /var on filesystems of their own.
readonly ROOT=$T/root

# Lists a package that is in its repository's directory.
index_package() {
    {
        dpkg-deb -f "$1"
        echo "Filename: ./${1##*/}"
        echo "Size: $(stat -c %s "$1")"
        printf 'SHA256: %s\n\n' "$(sha256sum <"$1" | cut -d' ' -f1)"
    } >>"${1%/*}"/Packages
}

# Usage: make_package REPOSITORY NAME SCRIPT [FIELD...]. It has whatever is in REPOSITORY/NAME already.
make_package() {
    local tree=$1/$2
    shift
    mkdir -p "$tree"/{DEBIAN,boot,etc/cron.d,usr/bin}
    printf 'Package: %s\nVersion: 1\nArchitecture: all\nMaintainer: Test <test@example.org>\nDescription: A test\n' \
        "$1" >"$tree"/DEBIAN/control
    [ $# -lt 3 ] || printf '%s\n' "${@:3}" >>"$tree"/DEBIAN/control
    printf '#!/bin/sh -e\nuseradd -r %s\ninstall -d -o %s /var/lib/%s\nsetpriv --reuid %s touch /var/lib/%s/state\n%s\n' \
        "$1" "$1" "$1" "$1" "$1" "$2" >"$tree"/DEBIAN/postinst
    printf '#!/bin/sh\necho %s\n' "$1" >"$tree/usr/bin/$1"
    echo "$1" | tee "$tree/boot/$1.img" "$tree/etc/cron.d/$1" >"$tree/etc/$1.conf"
    chmod 755 "$tree"/DEBIAN/postinst
    chmod 4755 "$tree/usr/bin/$1"
    dpkg-deb -b "$tree" "$tree.deb" >/dev/null
    rm -r "$tree"
    index_package "$tree.deb"
}

# Copies programs to TOP, with the libraries that the Debian system lacks. Usage: add_programs TOP PROGRAM...
add_programs() {
    local top=$1 libgit2 library
    shift
    install -Dt "$top"/usr/local/bin "$@"
    libgit2=$(ldconfig -p | awk '/libgit2[.]so[.]/ { print $NF }')
    for library in $libgit2 $(ldd "$@" "$libgit2" | awk '/=>/ { print $3 }' | sort -u); do
        library=/usr${library#/usr}
        [ -e "$top$library" ] || install -D "$library" "$top$library"
    done
}

make_system() {
    mkdir -p "$ROOT"/{boot,var,mnt}
    mount --bind "$ROOT" "$ROOT"
    mount -t tmpfs -o mode=755 boot "$ROOT"/boot
    truncate -s 300M /mnt/var.img
    mkfs.ext4 -q /mnt/var.img
    mount -o loop /mnt/var.img "$ROOT"/var
    tar -C "$ROOT" -xf /mnt/source/.cache/debian.tar
    add_programs "$ROOT" /mnt/bin/{uxfs,uxrun}
    make_package "$ROOT"/srv good true
    make_package "$ROOT"/srv bad false
    echo 'deb [trusted=yes] http://localhost:8000 ./' >"$ROOT"/etc/apt/sources.list
    echo '127.0.0.1 localhost' >"$ROOT"/etc/hosts
    mount --rbind /dev "$ROOT"/dev
    mount --rbind /sys "$ROOT"/sys
    mount -t proc proc "$ROOT"/proc
    ip link set lo up
    serve near 8000 python3 -m http.server -b 127.0.0.1 -d "$ROOT"/srv 8000
}

# Not by chroot, in which the kernel makes no user namespace. This machine's root is gone in there.
inside() {
    # shellcheck disable=SC2016
    unshare --mount sh -ec 'cd "$0"; pivot_root . mnt; umount -l mnt; test -e /srv/good.deb; exec "$@"' \
        "$ROOT" env -i HOME=/root ASAN_OPTIONS=detect_leaks=0 PATH=/usr/local/bin:/usr/sbin:/usr/bin "$@"
}

system_job() { inside uxrun --mount / --root --profile apt --allow-net localhost:8000 "$@"; }
describe_system() { for top in boot etc usr/bin var; do dump_with_times "$ROOT/$top"; done; }
