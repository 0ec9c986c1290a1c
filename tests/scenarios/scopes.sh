# shellcheck shell=bash disable=SC2016
# --memory and --tasks, which systemd enforces in a scope unit.
# shellcheck source=tests/support/systemd.sh
source "$TESTS"/support/systemd.sh

# @test on ext4 root
limits_apply_and_leave_no_unit_behind() {
    echo '$x = "x" x (shift() << 20); open F, ">f$$"' >"$T"/allocate.pl
    printf %s '$n++ while $pid = fork; defined $pid ? sleep : print "$n\n"' >"$T"/fork.pl
    boot_systemd
    exits 137 under_systemd 'uxrun --memory 100M perl -e "$(<$T/allocate.pl)" 300'
    said 'reaching --memory 100M'
    prints '' ls
    under_systemd 'uxrun --memory 100M perl -e "$(<$T/allocate.pl)" 10'
    prints f2 ls
    prints 4 under_systemd 'uxrun --tasks 5 perl -e "$(<$T/fork.pl)"'
    eventually "lacks uxrun under_systemd 'systemctl list-units --all'"
    prints 'ok    limits      systemd enforces --memory and --tasks' under_systemd 'uxfs doctor | grep limits'
}

# @test users ext4
a_limit_that_cannot_be_enforced_is_an_error() {
    as_root mount -t tmpfs none /run
    exits 125 uxrun --memory 1G touch f
    said 'cannot enforce the limit'
    exits 125 uxrun --tasks 10 touch f
    said 'hint: run it under systemd'
    prints '' ls
    prints '' uxfs list
}

# @test on ext4 root
a_scope_with_no_controller_is_an_error() {
    boot_systemd
    exits 125 under_systemd "unshare -m sh -c 'mount -t tmpfs none /sys/fs/cgroup; uxrun --tasks 5 touch f'"
    said 'has no pids controller'
    prints '' ls
}
