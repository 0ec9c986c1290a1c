# shellcheck shell=bash disable=SC2016
# The snapshot timer, and commits that are made from a unit, under a real systemd.
# shellcheck disable=SC1091
source "$TESTS"/support/machine.sh

# Takes who runs it, their systemctl, the kind of manager, and a workspace of theirs.
check_timer() {
    local unit
    unit=uxfs-snapshot@$(systemd-escape --path "$4")
    admin "mkdir -p /etc/systemd/$3/uxfs-snapshot@.timer.d
        printf '[Timer]\nOnCalendar=\nOnActiveSec=0\nRandomizedDelaySec=0\nAccuracySec=1ms\n' >/etc/systemd/$3/uxfs-snapshot@.timer.d/now.conf"
    $1 "uxfs init '$4'; cd '$4'; echo one >file; $2 enable --now '$unit.timer'
        eventually 'uxfs log | grep -q \"by the timer\"'
        $2 start '$unit.service'; $2 start '$unit.service'"
    exits 1 "$1" "uxfs -C '$4' show r2"
    $1 "cd '$4'; echo two >file; $2 start '$unit.service'; echo three >file; uxfs restore r2"
    prints two "$1" "cat '$4/file'"
    prints 19 "$1" "$2 show -P Nice '$unit.service'"
}

# @test on ext4 root
the_timer_records_a_workspace_when_it_has_changed() {
    make_machine
    check_timer admin systemctl system '/srv/web-site one'
    admin 'install -d -m 700 -o alice /run/user/alice
        systemd-run -q -u manager --uid alice -p Delegate=yes -p Type=notify -E XDG_RUNTIME_DIR=/run/user/alice \
            /lib/systemd/systemd --user'
    check_timer alice 'XDG_RUNTIME_DIR=/run/user/alice systemctl --user' user /home/alice/notes
}

# The packer is held at its lock, so that it is sure to be there when the unit ends.
# @test bases root
the_next_command_packs_a_commit_whose_packer_went_with_its_unit() {
    make_machine
    alice 'seq 50000 >file; uxfs init 2>&1 | sed -n "s/.*its store is //p" >~/store'
    alice 'cd ~/site; uxfs snapshot'
    admin 'cd /home/alice/site; store=$(</home/alice/store)
        flock $store/run/.packing systemd-run -q --wait --uid alice --same-dir -p Type=oneshot -p TimeoutStopSec=infinity \
            -p "ExecStartPost=sh -c \"until ! flock -n $store/run/.packing-next true; do sleep 0.01; done\"" \
            uxrun -- sh -c "seq 60000 >file"
        not grep -sx uxfs-pack /proc/[0-9]*/comm; test -d $store/revisions/2'

    alice 'echo mine >file; uxfs log; eventually "test ! -e $(<~/store)/revisions/2"; uxfs fsck' >&2
    alice 'uxfs restore r2; seq 60000 | cmp - file; uxfs restore r1; seq 50000 | cmp - file'
}
