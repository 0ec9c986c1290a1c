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

# Runs in a new mount namespace, as the first process of the others but for its user namespace.
become_systemd() {
    local top tops group
    for top in $(hierarchies); do
        group=$top$(own_group "$top")/$1
        mkdir "$group" "/mnt/groups-${top##*/}"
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
    exec unshare --user --keep-caps --cgroup sh -c 'until [ -e /mnt/mapped ]; do sleep 0.01; done
        exec nsenter -S0 -G0 env -i container=test SYSTEMD_UNIT_PATH=/mnt/units SYSTEMD_GENERATOR_PATH=/mnt/none \
            unshare --net --uts --ipc --mount --pid --fork --kill-child --mount-proc /lib/systemd/systemd --unit=test.target'
}

boot_systemd() {
    local outer
    mkdir /mnt/units
    printf '[Unit]\nDefaultDependencies=no\n' >/mnt/units/test.target
    chown -R $SHIFT:$SHIFT "$T"
    setsid unshare --mount bash -ec "source $TESTS/support/systemd.sh; become_systemd uncaged-test-$RANDOM$RANDOM" >>/mnt/served 2>&1 &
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

# Runs a script there, as its root, and in cgroups from which it can move a process.
under_systemd() (
    for group in /proc/"$(</mnt/systemd)"/root/mnt/groups-*; do
        mkdir -p "$group"/test
        echo $BASHPID >"$group"/test/cgroup.procs
    done
    exec nsenter -a -t "$(</mnt/systemd)" env -C "$W" bash -ec "$1"
)
