# shellcheck shell=bash
# No command hangs, and no store grows without end.

store_mib() { du -smx "$(store)"/stages | cut -f1; }

# @test on ext4 user
resuming_keeps_no_old_copies() {
    uxrun --keep --name t -- sh -c 'head -c 10M /dev/urandom >large; head -c 60K /dev/urandom >small'
    uxfs savepoint -l first
    for _ in 1 2 3 4 5 6; do uxrun --keep --name t -- sh -c 'echo more | tee -a large >>small'; done
    test "$(store_mib)" -lt 23
    uxfs rewind -l first
    uxfs gc --trash-age 0
    test "$(store_mib)" -lt 13
    uxfs commit
    prints $((10 << 20)) stat -c %s large
}

# @test on ext4 user
reading_a_running_job_keeps_no_old_copies() {
    start_job 'head -c 10M /dev/urandom >large; for i in 1 2 3 4; do echo; read -r _; echo >>large; done' true --name t
    for _ in 1 2 3 4; do uxfs status t && echo >&8 && read -r _ <&9; done
    eventually '[ "$(store_mib)" -lt 25 ]'
    echo >&8
    wait "$job"
}

# @test on ext4 user
a_stopped_job_can_be_read_and_hangs_no_command() {
    start_job 'echo 1 >a; seq 50000 >large' true --name t 2>"$T"/said
    uxfs status t
    kill -STOP "$job"
    prints $'A a\nA large' timeout 60 uxfs status t
    has '^\+50000' timeout 60 uxfs diff t
    timeout 60 uxfs fsck
    timeout 60 uxrun -- touch other
    exits 1 timeout 60 uxfs savepoint t -l one
    said "process $job is stopped"
    exits 1 timeout 60 uxfs abort t
    kill -CONT "$job"
    echo >&8
    wait "$job"
    not grep fuse "$T"/said
    prints $'a\nlarge\nother' ls
}

# @test bases user
a_stopped_holder_of_the_lock_is_named() {
    uxfs init
    python3 -c "import fcntl, os, sys; fcntl.flock(f := open(sys.argv[1]), fcntl.LOCK_EX); os.kill(os.getpid(), 19)" "$(store)"/lock &
    eventually "grep -q 'State:.T' /proc/$!/status"
    exits 1 timeout 60 uxfs list
    said "process $! is stopped"
    kill -CONT $!
    uxfs list
}

# @test on ext4 root
a_status_does_not_switch_off_the_time_limit() {
    mkdir slow "$T"/far
    echo far >"$T"/far/f
    fuse-overlayfs -f -o lowerdir="$T"/far slow 2>/dev/null &
    far=$!
    trap 'kill -CONT $far; umount -l $W/slow' EXIT
    eventually test -e slow/f
    start_job 'touch a; stat slow/f >/dev/null' 'cat slow/f >/dev/null & echo; exec sleep 987' --name t --timeout 3
    kill -STOP "$far"
    echo >&8
    read -r _ <&9
    prints 'A a' timeout 60 uxfs status t
    eventually '! pgrep -fx "sleep 987"'
    kill -CONT "$far"
    exits 124 wait "$job"
}

# Reads the first line of a diff, runs a command, and then counts what the rest of the diff adds.
diff_around() {
    uxfs diff t | { read -r _ && "$@" >&2 && grep -c '^+[0-9]'; }
}

# @test bases user
an_open_diff_survives_a_rewind_and_an_abort() {
    mount_view
    uxfs savepoint -l empty
    for i in $(seq 20); do seq 9000 >"$V/small$i" && seq 20000 >"$V/large$i"; done
    prints 580000 diff_around uxfs rewind t -l empty
    uxfs unmount "$V"
    uxfs abort t
    uxfs recover 1 --name t
    prints 580000 diff_around sh -c 'uxfs rewind t -l empty; uxfs abort t --discard; uxfs gc --trash-age 0'
}

# @test on ext4 user
fsck_finds_no_damage_in_jobs_that_end_beside_it() {
    uxfs init
    for i in $(seq 25); do uxrun -- sh -c "seq 20000 >f$i; exit $((i % 2))" 2>/dev/null || true; done &
    while kill -0 $! 2>/dev/null; do uxfs fsck; done
}

# @test on ext4 user
fsck_mentions_what_was_rescued() {
    uxfs init
    mkdir "$(store)"/rescued
    touch "$(store)"/rescued/1-notes
    exits 0 uxfs fsck
    said 'rescued .*/rescued/1-notes'
}
