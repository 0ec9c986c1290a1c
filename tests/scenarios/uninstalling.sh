# shellcheck shell=bash disable=SC2016
# Undo and restore on a system that has booted, and that goes on running and installing meanwhile.
# shellcheck disable=SC1091
source "$TESTS"/support/packages.sh

# @test bases root
nginx_is_undone_at_once_and_after_another_install() {
    boot_with_mirror
    apt_job install nginx
    nginx_runs
    exits 0 system uxfs undo --dry-run >/dev/null
    said 'would ask systemd to stop nginx.service'
    exits 0 system uxfs undo
    nginx_is_gone
    has 'GET / ' admin 'cat /var/log/nginx/access.log'

    system uxfs undo
    nginx_runs
    dpkg_is_consistent

    admin 'echo mine >/var/www/html/mine.html; rm /etc/nginx/sites-enabled/default'
    apt_job install beacon
    exits 0 system uxfs undo r3
    said "kept the workspace's version of .*var/www/html/mine.html"
    nginx_is_gone
    prints mine.html admin 'ls /var/www/html'
    prints installed installed beacon
    prints active state_of beacon

    apt_job install nginx
    nginx_runs
    dpkg_is_consistent

    system uxfs restore r5
    nginx_is_gone
    prints active state_of beacon
    system uxfs undo
    nginx_runs
}

# @test bases root
a_package_that_was_installed_by_hand_since_stays() {
    boot_with_mirror
    apt_job install beacon
    admin 'apt-get -qy install good' >&2
    system uxfs undo r1
    prints '' installed beacon
    prints inactive state_of beacon
    prints installed installed good
    admin 'id good; not id beacon'
    dpkg_is_consistent
}

# @test on ext4 root
an_install_that_a_failed_job_asked_for_goes_with_its_service() {
    boot_with_mirror
    exits 3 alice 'web sh -c "uxfs request install nginx && exit 3"'
    said 'the install of nginx is undone'
    nginx_is_gone
}

# A package that writes to each file that packages share. Usage: make_sharer NAME PRIORITY [FIELD...]
make_sharer() {
    local tree=$MIRROR/$1
    mkdir -p "$tree"/usr/{lib,share/sharers/empty} "$tree"/DEBIAN
    echo "$1" | tee "$tree/usr/share/sharers/$1" >"$tree/usr/share/sharers/$1.1"
    echo "int $1;" | cc -shared -xc - -Wl,-soname,"lib$1.so.1" -o "$tree/usr/lib/lib$1.so.1"
    printf 'interest-noawait %s\n' "/usr/share/$1" sharers >"$tree"/DEBIAN/triggers
    make_package "$MIRROR" "$1" "ldconfig; usermod -aG staff $1
        dpkg-divert --package $1 --no-rename --add /usr/bin/not-$1
        dpkg-statoverride --add $1 staff 755 /usr/bin/$1
        update-alternatives --install /usr/bin/sharer sharer /usr/bin/$1 $2 \
            --slave /usr/share/sharer.1 sharer.1 /usr/share/sharers/$1.1 \
            --slave /usr/share/only-$1 only-$1 /usr/share/sharers/$1
        echo '$1 $1/name string $1' | debconf-set-selections" "${@:3}"
}

shared_records() {
    admin 'cd /var/lib/dpkg; cut -d: -f1 /etc/{passwd,shadow}; cut -d: -f1,4 /etc/{group,gshadow}
        sort diversions statoverride triggers/{File,sharers}; cat status alternatives/sharer /var/cache/debconf/*.dat
        ldconfig -p | grep "=>"; ls -R /usr/share/sharers; realpath /usr/bin/sharer /usr/share/{sharer.1,only-*}'
}

# @test bases root
the_files_that_packages_share_are_merged_record_by_record() {
    make_sharer first 20 'Provides: virtual (= 2)'
    make_sharer second 10
    make_sharer needy 5 'Depends: absent | virtual (>= 2~rc1)'
    make_sharer rival 5 'Conflicts: first (<< 1:0)'
    boot_with_mirror
    apt_job install second
    shared_records >"$T"/only-second
    system uxfs undo
    apt_job install first
    apt_job install second

    apt_job install needy
    exits 121 system uxfs undo r3
    said 'the package needy depends on absent \| virtual \(>= 2~rc1\), which would go'
    system uxfs undo
    system uxfs undo r3
    shared_records | diff "$T"/only-second -
    dpkg_is_consistent

    apt_job install rival
    exits 121 system uxfs undo r7
    said 'the package rival cannot be installed beside first'
}

# @test on ext4 root
an_install_comes_back_among_the_directories_of_a_later_one() {
    make_sharer first 20
    make_sharer second 10
    boot_with_mirror
    apt_job install first
    system uxfs undo
    apt_job install second
    exits 121 system uxfs undo r2
    said 'first would come back, and second has taken its id'
    admin 'usermod -u 500 second; groupmod -g 500 second'
    system uxfs undo r2
    prints first admin sharer
    prints 'empty first first.1 second second.1' admin 'ls /usr/share/sharers | xargs'
    prints 'second,first' admin 'getent group staff | cut -d: -f4 | tr , "\n" | sort -r | paste -sd,'
    prints 2 admin 'ldconfig -p | grep -c -e libfirst -e libsecond'
    dpkg_is_consistent
}

# @test bases root
a_services_data_stays_with_its_account() {
    make_daemon keeper 'sh -c "exec 3>>/var/lib/keeper/state; exec sleep infinity"'
    boot_with_mirror
    apt_job install keeper
    admin 'eventually "ls -l /proc/$(systemctl show -P MainPID keeper)/fd | grep -q keeper/state"'
    exits 121 system uxfs undo --no-restart
    said 'var/lib/keeper/state: open for writing'
    system uxfs undo
    prints inactive state_of keeper
    admin 'test ! -e /var/lib/keeper; not id keeper'

    system uxfs undo
    prints active state_of keeper
    admin 'echo row >/var/lib/keeper/table; echo mine >/etc/keeper.conf'
    exits 121 system uxfs undo r3
    said 'etc/keeper.conf: changed since'
    did_not_say 'asking systemd'
    admin 'echo keeper >/etc/keeper.conf'
    exits 0 system uxfs undo r3
    said "kept the workspace's version of 1 path: var/lib/keeper$"
    prints inactive state_of keeper
    prints 'state table' admin 'ls /var/lib/keeper | xargs'
    prints keeper admin 'stat -c %U /var/lib/keeper'
    prints '' installed keeper
    dpkg_is_consistent
}

# @test on ext4 root
a_service_is_restarted_on_the_files_that_come_back() {
    make_machine
    alice 'web sh -ec "echo greeting=one >app.conf; uxfs request restart app"
        web sh -ec "echo greeting=two >app.conf; uxfs request restart app"; uxrun touch other'
    alice 'uxfs undo; uxfs undo r2; uxfs restore r2 --check true; uxfs restore r0 -- nginx.conf'
    prints 'hello one two one two' alice 'xargs </run/greetings'

    admin 'gpasswd -d alice agents' >&2
    exits 120 alice 'uxfs restore r0'
    said 'uxfs restore --no-restart'
    prints greeting=two alice 'cat app.conf'
    alice 'uxfs restore r0 --no-restart'
    prints 'hello one two one two' alice 'xargs </run/greetings'
}

# @test on ext4 root
a_service_that_was_stopped_for_an_undo_is_never_left_stopped() {
    make_machine
    admin 'cat >/etc/systemd/system/holder.service <<END
[Service]
ExecStart=sh -c "exec 3>>/home/alice/site/held; touch /holding; exec sleep infinity"
ExecStop=sh -c "rm /holding; until [ ! -e /gate ]; do touch /waiting; sleep 0.02; done"
END
        uxrun sh -c "echo old >held"; uxrun --restart holder sh -c "echo new >held"; eventually test -e /holding'
    exits 0 admin 'uxfs undo --dry-run'
    said 'held is held by a service that would be stopped first'
    exits 121 admin 'uxfs undo --dry-run --no-restart'
    said 'held: open for writing'

    admin 'touch /gate; uxfs undo & eventually test -e /waiting; kill -KILL $!; rm /gate
        eventually "! systemctl is-active holder | grep -q ^[ad]"'
    prints inactive state_of holder
    admin 'uxfs list; eventually test -e /holding'
    prints new admin 'cat held'

    source "$TESTS"/support/terminal.sh
    open_terminal
    enter "bash -c 'source $TESTS/support/machine.sh; admin \"uxfs timeline\"'"
    shows r2
    press u
    shows 'once those files are free, and stop-or-restart holder.service'
    press y
    press Enter
    shows 'rollback +not needed'
    admin 'eventually test -e /holding'
    prints old admin 'cat held'
    exits 120 admin 'uxfs undo --verify false; eventually test -e /holding'
    prints old admin 'cat held'
    prints active state_of holder
}

# @test on ext4 root
logs_and_caches_are_volatile_only_to_a_workspace_above_them() {
    make_machine
    admin 'mkdir /var/{log,cache,tmp,lib}/project'
    for directory in /var/{log,cache,tmp}/project; do
        admin "cd /var; uxrun --mount /var --root sh -c 'echo job >$directory/file; touch /var/opt/made-${directory//\//}'
            echo later >>$directory/file; uxfs undo"
        prints 'job later' admin "xargs <$directory/file"
        prints '' admin 'ls /var/opt'
    done
    admin 'cd /var; uxrun --mount /var --root sh -c "echo job >lib/project/file"; echo later >>lib/project/file'
    exits 121 admin 'cd /var; uxfs undo'

    admin 'cd /var/log/project; uxrun --mount . sh -c "echo job >own"; echo later >>own'
    exits 121 admin 'cd /var/log/project; uxfs undo'
    said 'own: changed since'
}
