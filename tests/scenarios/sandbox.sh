# shellcheck shell=bash disable=SC2016
# What a job can see and reach: its namespaces, ids, devices, system calls and standard streams.

# @test users ext4
has_namespaces_of_its_own() {
    local kind
    for kind in user mnt pid ipc uts net; do
        uxrun readlink /proc/self/ns/$kind >"$T"/inside
        has "^$kind:" cat "$T"/inside
        readlink /proc/self/ns/$kind | not cmp -s "$T"/inside -
    done
    prints 2 uxrun sh -c 'echo $$'
    prints lo uxrun ls /sys/class/net
    prints 0x9 uxrun cat /sys/class/net/lo/flags
    prints fuse.uxfs uxrun findmnt -no FSTYPE /
}

# `prints` reads a pipe to its end, so it would wait for a straggler that was left alive.
# @test users ext4
init_reaps_orphans_and_ends_stragglers() {
    prints '' uxrun bash -ec '(true & echo $! >/tmp/orphan); while [ -e /proc/$(</tmp/orphan) ]; do :; done
        (setsid sleep 600; touch late) & touch f'
    prints f ls
}

# @test users ext4
looks_like_the_users_own_machine() {
    prints "$(id -u)" uxrun id -u
    prints '' uxrun ls -A /tmp
    prints "$W" uxrun sh -ec 'cd ~/sandbox; pwd -P'
    prints in uxrun sh -ec 'echo in >/dev/shm/f; cat /dev/stdin </dev/shm/f'
    # Whether or not this machine has a uxfs of its own in /usr/bin.
    prints /run/uxfs/bin/uxfs env PATH=/nowhere /mnt/bin/uxrun /bin/sh -c 'command -v uxfs'
}

# @test users ext4
passes_no_credential_or_descriptor() {
    local run=(uxrun --env ASKED --env SET=1 sh -c)
    export API_TOKEN=secret ASKED=yes CARGO_HOME=/c
    exec 7</
    prints '' "${run[@]}" 'echo $API_TOKEN'
    prints yes "${run[@]}" 'echo $ASKED'
    prints 1 "${run[@]}" 'echo $SET'
    prints /c "${run[@]}" 'echo $CARGO_HOME'
    "${run[@]}" 'test ! -e /proc/self/fd/7'
    "${run[@]}" '! grep -qs secret /proc/1/environ'
}

# Runs a command while a Unix socket listens at ~/socket.
while_listening() {
    perl -MIO::Socket::UNIX -e '$s = IO::Socket::UNIX->new(Local => shift, Listen => 1);
        exit system(@ARGV) >> 8' ~/socket "$@"
}

# @test users ext4
hides_stores_and_host_sockets() {
    prints '' uxrun --read ~ sh -c 'ls -A ~/.local/state/uxfs; true'
    prints 'Connection refused' while_listening uxrun --read ~ \
        perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Peer => shift) or print $!' ~/socket
}

# @test users ext4
root_inside_changes_nothing_outside() {
    prints 0 uxrun --root id -u
    uxrun --root sh -ec 'echo x >/usr/made-by-a-job; touch /etc/made-by-a-job; touch f'
    test ! -e /usr/made-by-a-job
    test ! -e /etc/made-by-a-job
    prints "$(id -u)" stat -c %u f
    uxrun --root sh -c '! umount /proc'
    uxrun --root sh -c '! test -w /proc/sys/kernel/core_pattern'
    uxrun --root sh -c '! mknod /dev/disk b 7 0'
    uxrun sh -c '! touch /usr/f'
    uxrun sh -c '! mount -o remount,rw,bind /usr && ! touch /usr/f'
}

# @test on ext4 root
root_inside_is_not_the_hosts_but_can_use_other_ids() {
    start_job 'touch f; chown 1000:50 f' true
    # shellcheck disable=SC2154
    ps -o uid= --ppid "$job" | prints 1879048192 xargs
    job_exits 0
    prints 1000:50 stat -c %u:%g f
}

# @test on ext4 user
another_users_files_are_never_given_away() {
    as_root sh -ec 'mkdir theirs; echo 1 | tee foreign theirs/f ungrouped >secret'
    as_root chmod 600 secret
    as_root chown 4242:0 ungrouped
    prints '' uxrun --root bash -ec 'chown 0:0 foreign
        mv foreign moved
        echo 2 >>ungrouped
        not() { ! eval "$1"; }
        not "cat secret"
        not "echo 2 >>moved"
        not "touch theirs/new"
        not "rm theirs/f"'
    prints 0 stat -c %u moved
    prints 0 stat -c %u theirs
    prints 4242 stat -c %u ungrouped
}

# @test users ext4
a_workspace_may_be_where_the_job_has_its_own() {
    local top
    as_root mount -t tmpfs none /tmp
    as_root mount -t tmpfs none /dev/shm
    as_root touch /tmp/private
    for top in /tmp /dev/shm; do
        mkdir -p $top/a/w
        touch $top/a/other
        prints "$top: a $top/a: w" uxrun --mount $top/a/w sh -c "ls $top $top/a | xargs; touch f"
        prints f ls $top/a/w
    done
}

# @test on ext4 root
restricted_namespaces_get_a_remedy() {
    exits 125 unshare -r bash -c 'echo 0 >/proc/sys/user/max_user_namespaces; uxrun touch f'
    said user.max_user_namespaces

    # The kernel refuses user namespaces in a chroot with the errno that AppArmor uses.
    mount -t tmpfs none /proc/sys/kernel
    mkdir /proc/sys/kernel/random /mnt/jail
    echo id >/proc/sys/kernel/random/boot_id
    echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns
    mount --rbind / /mnt/jail
    exits 125 chroot /mnt/jail uxrun --mount "$W" touch f
    said 'AppArmor restricts user namespaces'
    prints '' uxfs list
    prints '' ls
}

# @test users ext4
only_listed_calls_and_socket_families_work() {
    exits 120 uxrun --root probe calls | uniq -c | prints '10 Function not implemented' xargs
    prints $'NoNewPrivs:\t1' uxrun grep ^NoNew /proc/self/status
    prints $'Seccomp:\t2' uxrun grep ^Seccomp: /proc/self/status
    # Outside a job the kernel does answer some of them.
    probe calls | grep -v 'not implemented'
}

# @test on ext4 user
a_users_job_has_no_capability_and_a_small_dev() {
    local set
    for set in Prm Eff Amb; do
        prints "Cap$set:"$'\t'0000000000000000 uxrun grep "^Cap$set" /proc/self/status
    done
    uxrun ls /dev | prints 'fd full null ptmx pts random shm stderr stdin stdout tty urandom zero' xargs
    uxrun findmnt -no VFS-OPTIONS /proc/sys | prints ro cut -d, -f1
}

# @test users ext4
a_redirection_leads_no_further_than_it_says() {
    seq 3 >~/notes
    chmod 666 ~/notes
    {
        read -r _
        prints 2 uxrun sh -c 'head -n1; ! echo lost >/proc/self/fd/0'
        prints 3 cat
    } <~/notes
    prints piped uxrun sh -c 'echo piped >/dev/stdout'
    seq 3 | cmp - ~/notes
    exits 125 uxrun true <~
    said 'standard input is a directory'
}

job_as_root() { PATH=/mnt/bin:/usr/bin uxrun --root "$@"; }

# @test users ext4
sudo_works_for_a_job_that_is_root() {
    local sudo=/run/uxfs/bin/sudo
    prints 0 job_as_root id -u
    prints '' job_as_root $sudo -v
    prints 1 job_as_root $sudo -nE -u root A=1 printenv A
    prints 0 job_as_root sh -c "echo id -u | $sudo -s"
    prints '' job_as_root sh -c "! $sudo -u nobody true"
}

# @test on ext4 user
a_users_job_finds_our_sudo_first() {
    prints x uxrun --root sh -c 'echo x | sudo tee /etc/made-by-a-job'
}

# @test on ext4 root
a_resolver_in_run_is_stood_in_for() {
    mount -t tmpfs none /run
    mkdir /run/r "$T"/{upper,spare}
    echo nameserver ::1 >/run/r/stub
    mount -t overlay -o "lowerdir=/etc,upperdir=$T/upper,workdir=$T/spare" none /etc
    ln -sf ../run/r/stub /etc/resolv.conf
    uxrun --allow-net a.test test -s /etc/resolv.conf
    uxrun --allow-net a.test getent ahostsv4 a.test | cut -d' ' -f1 | prints 198.19.0.1 uniq
}
