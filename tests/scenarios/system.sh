# shellcheck shell=bash
# A job whose workspace is a whole system, which is never this machine's.
# shellcheck disable=SC1091
source "$TESTS"/support/network.sh && source "$TESTS"/support/system.sh

lock_inodes() { stat -c %i "$ROOT"/var/lib/dpkg/lock*; }

# @test bases root
a_package_is_installed_whole_or_not_at_all() {
    local locks
    make_system
    system_job apt-get update
    describe_system >"$T"/before
    exits 100 system_job apt-get install -y good bad
    said 'what it did is dropped'
    system_job --keep sudo apt-get install -y good
    describe_system | diff "$T"/before -

    inside uxfs -C / status | grep -e good -e ' etc/passwd$' | grep -v -e dpkg/info -e cache >"$T"/changes
    prints $'A boot/good.img\nA etc/cron.d/good\nA etc/good.conf\nM etc/passwd\nA usr/bin/good\nA var/lib/good/state' \
        cat "$T"/changes
    inside uxfs -C / diff -- /etc/passwd | prints 1 grep -c '^+good:'

    locks=$(lock_inodes)
    prints '' inside uxfs -C / commit
    prints "$locks" lock_inodes
    prints good inside good
    prints good inside cat /boot/good.img
    prints good inside stat -c %U /var/lib/good/state
    prints '' inside dpkg --audit
    prints root:shadow:640 inside stat -c %U:%G:%a /etc/shadow

    system_job apt-get purge -y good
    test ! -e "$ROOT"/boot/good.img
    inside uxfs -C / fsck
}

# @test on ext4 root
a_commit_holds_the_package_lock() {
    mkdir -p var/lib/dpkg
    touch var/lib/dpkg/lock{,-frontend}
    stage 'touch a'
    probe fault 9 "run:! probe lock $W/var/lib/dpkg/lock-frontend true" "$W" t
    test -e a

    stage 'touch b'
    probe lock var/lib/dpkg/lock "uxfs commit 2>$T/said & eventually grep -q waiting $T/said && test ! -e b"
    eventually test -e b
}
