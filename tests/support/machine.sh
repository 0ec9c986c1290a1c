# shellcheck shell=bash
# A Debian system that has booted, with systemd, D-Bus, polkit, uxd and a mirror of its own. Its root
# is $T/root. Its users are alice and bob, and ada, an administrator whose password is "open sesame".
# shellcheck disable=SC1091
source "$TESTS"/support/system.sh && source "$TESTS"/support/systemd.sh

readonly EXTRA=/mnt/extra MIRROR=/mnt/mirror
put() { install -Dm644 /dev/stdin "$1"; }

install_uncaged() {
    local built=/mnt/build/tools/data source=/mnt/source/tools/data unit
    add_programs $EXTRA /mnt/bin/{uxfs,uxrun,uxd,probe} /usr/sbin/nginx /usr/bin/{curl,jq,fusermount3}
    put $EXTRA/usr/local/lib/prelude.sh </mnt/bin/prelude.sh
    for unit in "$built"/*.service; do
        sed '/^Exec/s|=/[^ ]*/ux|=/usr/local/bin/ux|' "$unit" | put "$EXTRA/usr/lib/systemd/system/${unit##*/}"
    done
    install -Dm644 -t $EXTRA/usr/lib/systemd/system $source/*.timer
    install -Dm644 -t $EXTRA/usr/lib/systemd/user $EXTRA/usr/lib/systemd/system/uxfs-snapshot@.*
    install -Dm644 -t $EXTRA/usr/share/dbus-1/system-services $EXTRA/usr/lib/systemd/system/org.*
    rm $EXTRA/usr/lib/systemd/system/org.*
    install -Dm644 -t $EXTRA/usr/share/dbus-1/system.d $source/*.conf
    install -Dm644 -t $EXTRA/usr/share/polkit-1/actions $source/*.policy
    sed 's/"jq", "libpq-dev"/"good", "bad", "beacon", "broken", "slow", "nosy", "good+", "absent", "nginx"/
         s/\["nginx.service"\]/["nginx.service", "app.service", "alias.service"]/' $source/example.rules |
        put $EXTRA/usr/share/polkit-1/rules.d/10-test.rules
    printf '[Manager]\nDefaultEnvironment=ASAN_OPTIONS=detect_leaks=0\n' | put $EXTRA/etc/systemd/system.conf.d/test.conf
}

# A package with a unit, and the script that debhelper would give it.
make_daemon() {
    printf '[Service]\nExecStart=%s\n[Install]\nWantedBy=multi-user.target\n' "$2" |
        put "$MIRROR/$1/lib/systemd/system/$1.service"
    make_package $MIRROR "$1" "deb-systemd-helper enable $1.service
        if [ -d /run/systemd/system ]; then
            systemctl --system daemon-reload
            deb-systemd-invoke start $1.service
        fi"
}

# Alice's workspace has the configuration of two services.
add_services() {
    local site=$EXTRA/home/alice/site
    echo 'greeting=hello' | put $site/app.conf
    # shellcheck disable=SC2016
    printf '[Service]\nRestart=always\nExecStart=sh -ec ". /home/alice/site/app.conf; echo $$greeting >>/run/greetings; exec sleep infinity"\n' |
        put $EXTRA/etc/systemd/system/app.service
    ln -s app.service $EXTRA/etc/systemd/system/alias.service
    printf 'pid /run/nginx.pid;\nuser root;\nevents {}\nhttp { server { listen 127.0.0.1:80; return 200 "welcome\\n"; } }\n' |
        put $site/nginx.conf
    mkdir -p $EXTRA/var/{lib,log}/nginx
    printf '[Service]\nType=forking\nExecStart=nginx -e /dev/null -c /home/alice/site/nginx.conf\n' |
        put $EXTRA/etc/systemd/system/nginx.service
    printf '%s\n' 'agent web' 'default write allow' 'allow exec /**' 'allow install *' 'allow restart *' \
        'block install other' 'deny restart dbus.service' 'ask install asked' | put $EXTRA/etc/web.policy
}

# The machine's own root is gone before anything in there runs.
boot_machine() {
    boot "cd $ROOT
        if [ ! -e etc ]; then
            tar --exclude './dev/*' -xf - <&3 && cp -rn $EXTRA/* . && cp $EXTRA/etc/apt/sources.list etc/apt/
        fi
        exec 3<&-; mount --bind . $ROOT; cd $ROOT
        mount --rbind /dev dev; mount --rbind /sys sys; mount -t proc proc proc; mount -t tmpfs -o mode=755 run run
        pivot_root . mnt; umount -l /mnt; cd /; [ ! -e /set-up ] || { sh -e /set-up && rm /set-up; }
        exec /lib/systemd/systemd --unit=multi-user.target" 3</mnt/source/.cache/debian.tar
    admin 'systemctl is-system-running --wait >/dev/null || true'
}

make_machine() {
    install_uncaged
    add_services
    echo 'deb [trusted=yes] http://localhost:8000 ./' | put $EXTRA/etc/apt/sources.list
    echo '127.0.0.1 localhost' | put $EXTRA/etc/hosts
    put $EXTRA/set-up <<'END'
groupadd agents; useradd -mG agents alice 2>/dev/null; useradd -mG agents bob; useradd -mG sudo ada
echo 'ada:open sesame' | chpasswd -c SHA512; chown -R alice: /home/alice; chmod u+s /usr/local/bin/fusermount3
systemctl -q mask timers.target getty.target systemd-logind.service sys-kernel-config.mount dev-hugepages.mount
systemctl -q add-wants sysinit.target uxd-recover.service
systemctl -q add-wants multi-user.target uxd-resume.service app.service
END
    install -d -o "$SHIFT" -g "$SHIFT" "$ROOT"
    boot_machine
}

power_off() {
    kill -KILL "$(</mnt/systemd)"
    eventually "[ ! -e /proc/$(</mnt/systemd) ]"
}

serve_mirror() {
    local name
    for name in good other asked; do make_package $MIRROR $name true; done
    make_package $MIRROR bad false
    make_package $MIRROR slow 'sleep 1000'
    make_package $MIRROR nosy 'PATH=/usr/local/bin; curl -s localhost:8000/Packages >/dev/null; ! curl -s localhost:8001 && ! curl -s elsewhere.test'
    make_daemon beacon 'sleep infinity'
    make_daemon broken false
    for name in 8000 8001; do
        setsid nsenter -n -t "$(</mnt/systemd)" python3 -m http.server -b 127.0.0.1 -d $MIRROR $name >/dev/null 2>&1 &
        echo $! >>/mnt/servers
        admin "eventually curl -so /dev/null localhost:$name"
    done
}

# Each runs a script there, with the prelude, and `web` to run a job as that agent.
enter_as() {
    beside_systemd setpriv --reuid "$1" --regid "$1" --init-groups env -i -C /home/alice/site HOME="$2" \
        PATH=/usr/local/bin:/usr/sbin:/usr/bin TERM=xterm LC_ALL=C.UTF-8 ASAN_OPTIONS=detect_leaks=0 \
        BASH_ENV=/usr/local/lib/prelude.sh bash -euo pipefail -c \
        "web() { uxrun --policy /etc/web.policy --agent web \"\$@\"; }
         steps() { uxfs audit --kind \"\$1\" --json | jq -r '.target + \" \" + (.step // .verdict)'; }
         uxd() { busctl call org.uncaged.uxd1 /org/uncaged/uxd1 org.uncaged.uxd1 \"\$@\"; }
         $3"
}
admin() { enter_as root /root "$1"; }
alice() { enter_as alice /home/alice "$1"; }
bob() { enter_as bob /home/bob "$1"; }
