# shellcheck shell=bash
# A real systemd, as the first process of namespaces in which root is not this machine's.
readonly SHIFT=200000

# The mount points of the hierarchies that systemd needs.
hierarchies() {
    if [ -e /sys/fs/cgroup/cgroup.procs ]; then
        echo /sys/fs/cgroup
    else
        ls -d /sys/fs/cgroup/{memory,pids,systemd,unified}
    fi
}

# Under cgroup v2 ours has processes, and so can have no child with controllers.
own_group() {
    case ${1##*/} in
    cgroup) ;;
    unified) sed -n 's/^0:://p' /proc/self/cgroup ;;
    *) sed -En "s/^[0-9]+:(name=)?${1##*/}://p" /proc/self/cgroup ;;
    esac
}

# Runs in a new mount namespace. Runs a script as the first process of all the others.
become_systemd() {
    local top tops group
    for top in $(hierarchies); do
        group=$top$(own_group "$top")/$1
        mkdir -p "$group" "/mnt/groups-${top##*/}"
        echo "eventually 'find $group -depth -type d -exec rmdir {} +'" >>/mnt/at-the-end
        chown -R $SHIFT:$SHIFT "$group"
        echo $$ >"$group"/cgroup.procs
        mount --bind "$group" "/mnt/groups-${top##*/}"
    done
    tops=$(hierarchies)
    mount -t tmpfs -o mode=755 none /sys/fs/cgroup
    for top in $tops; do
        mkdir -p "$top"
        mount --bind "/mnt/groups-${top##*/}" "$top"
    done
    mount -t tmpfs -o mode=755,uid=$SHIFT,gid=$SHIFT none /run
    # shellcheck disable=SC2016
    exec unshare --user --keep-caps --cgroup sh -c 'until [ -e /mnt/mapped ]; do sleep 0.01; done
        exec nsenter -S0 -G0 env -i container=test PATH=/usr/sbin:/usr/bin \
            unshare --net --uts --ipc --mount --pid --fork --kill-child --mount-proc sh -ec "$0"' "$2"
}

# Takes a script that becomes systemd.
boot() {
    local outer
    rm -f /mnt/mapped
    setsid unshare --mount bash -ec "source $TESTS/support/systemd.sh; become_systemd uncaged-test-$RANDOM$RANDOM \"\$0\"" "$1" \
        >>/mnt/served 2>&1 &
    outer=$!
    echo $outer >>/mnt/servers
    eventually "[ \$(readlink /proc/$outer/ns/user) != $(readlink /proc/self/ns/user) ]"
    # With the ids that root's jobs stand on.
    for map in uid_map gid_map; do
        /bin/echo "0 $SHIFT 65536
1879048192 1879048192 268304384" >/proc/$outer/$map
    done
    touch /mnt/mapped
    eventually "pgrep -P $outer >/mnt/systemd; test -S /proc/\$(</mnt/systemd)/root/run/systemd/private"
}

# With the world's own files, and no unit.
boot_systemd() {
    mkdir /mnt/units
    printf '[Unit]\nDefaultDependencies=no\n' >/mnt/units/test.target
    chown -R $SHIFT:$SHIFT "$T"
    boot 'SYSTEMD_UNIT_PATH=/mnt/units SYSTEMD_GENERATOR_PATH=/mnt/none exec /lib/systemd/systemd --unit=test.target'
}

# Runs a command there, as its root, and in cgroups from which it can move a process.
beside_systemd() (
    for group in /proc/"$(</mnt/systemd)"/root/sys/fs/cgroup/{.,memory,pids,systemd,unified}; do
        [ -e "$group"/cgroup.procs ] || continue
        mkdir -p "$group"/test
        echo $BASHPID >"$group"/test/cgroup.procs
    done
    exec nsenter -a -t "$(</mnt/systemd)" "$@"
)

under_systemd() { beside_systemd env -C "$W" bash -ec "$1"; }
