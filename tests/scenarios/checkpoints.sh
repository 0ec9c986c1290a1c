# shellcheck shell=bash
# What a run leaves when it is killed, or the machine stops.

LEDGER=(python3 "$TESTS"/programs/ledger.py)

# shellcheck source=/dev/null
. "$TESTS"/support/sweep.sh

# A job cannot start while something is mounted in /proc.
recover_after_reboot() {
    echo another >/mnt/boot
    mount --bind /mnt/boot /proc/sys/kernel/random/boot_id
    uxfs list >/dev/null
    umount /proc/sys/kernel/random/boot_id
}

kill_job() {
    kill -KILL "$1"
    not wait "$1"
    eventually '! is_running uxrun'
}

# Prints how many rounds transaction t has, unless it is in a state that never existed.
rounds() { uxrun --name t --trial -- "${LEDGER[@]}" check; }

# Waits for the file that says that a new stage would now survive a power cut.
await_first_sync() { eventually "ls $HOME/.local/state/uxfs/*/stages/*/synced"; }

# Dies at each durable step of a run, and then does what its argument says.
sweep_run() {
    local step=0 status=0 before=1 now
    uxrun --read "$TESTS" --keep --name t -- "${LEDGER[@]}" write 0
    while [ "$status" != "$UNREACHED" ]; do
        next_step
        sync -f "$T"
        status=$(fault $step die run "${LEDGER[*]} write 2.3")
        [ "$status" = "$DIED" ] || [ "$status" = "$UNREACHED" ]
        eventually '! is_running probe'
        $1
        now=$(rounds)
        test "$now" -ge "$before"
        uxrun --keep --name t -- sh -c "rm round table log; ${LEDGER[*]} write 0"
    done
    test "$now" -gt 20
    test "$step" -gt 20
    uxfs fsck
}

# The worst that a disk can do is to have written the data files, and not the rows that name them.
cut_power() {
    [ $((RANDOM % 2)) = 0 ] || sync "$(store)"/stages/*/data/*
    $CUT
    restart_from_cut
    recover_after_reboot
}

# @test on ext4 root
a_power_cut_at_any_step_leaves_a_state_that_existed() {
    RANDOM=1
    sweep_run cut_power
}

# @test on btrfs root
a_power_cut_on_btrfs_leaves_a_state_that_existed() {
    RANDOM=2
    sweep_run cut_power
}

# @test bases root
a_first_run_survives_a_power_cut() {
    sync -f "$T"
    uxrun --name t -- "${LEDGER[@]}" write 100 &
    await_first_sync
    kill_job $!
    $CUT
    restart_from_cut
    recover_after_reboot
    prints interrupted field '.[0].state' uxfs list --json
    test "$(rounds)" -gt 20
}

# @test on ext4 root
a_run_that_had_saved_nothing_is_gone_after_a_reboot() {
    start_job 'echo work >w' true --name t
    kill_job "$job"
    rm -f "$(store)"/stages/*/synced
    exits 0 recover_after_reboot
    said 'before a run of t had saved anything'
    prints '' uxfs list
}

# @test bases user
a_killed_run_leaves_a_whole_database() {
    uxrun --name t -- python3 -c "
import sqlite3, os
c = sqlite3.connect('db', isolation_level=None)
c.execute('create table t(k text primary key, v)')
while True: c.execute('insert into t values(?,?)', (os.urandom(8).hex(), os.urandom(4000)))" &
    await_first_sync
    kill_job $!
    uxfs commit t
    prints ok sqlite3 db 'pragma integrity_check'
    has '^[1-9]' sqlite3 db 'select count(*) from t'
}

# @test on ext4 user
what_is_written_through_a_mapping_reaches_a_checkpoint() {
    echo ---- >f
    uxrun --name t -- probe map f seen 'sleep 100' &
    eventually "grep -qa seen $HOME/.local/state/uxfs/*/stages/*/rows"
    kill_job $!
    uxfs commit t
    prints seen cat f
}

# @test on ext4 user
overwriting_a_large_file_is_right_across_checkpoints() {
    cat >"$T"/edit.py <<'END'
import os, random, subprocess, sys, time
random.seed(1)
fd = os.open("big", os.O_RDWR | os.O_CREAT)
os.write(fd, random.randbytes(3 << 20))
for step in range(400):
    at, size = random.randrange(3 << 20), random.randrange(1, 100000)
    if step % 37 == 5:
        os.ftruncate(fd, (2 << 20) + at // 2)
    elif step % 29 == 7:
        subprocess.check_call(["fallocate", "-p", "-o", str(at), "-l", str(size), "big"])
    else:
        os.pwrite(fd, random.randbytes(size), at)
    time.sleep(float(sys.argv[1]))
END
    (cd "$T" && python3 edit.py 0)
    uxrun --keep --name t -- python3 "$T"/edit.py 0.012
    prints 1 sh -c "ls $(store)/stages/*/data | wc -l"
    uxfs commit t
    cmp big "$T"/big
}

# @test on ext4 user
a_later_run_mentions_the_interrupted_one() {
    start_job 'echo work >w' true --name t
    kill_job "$job"
    exits 0 uxrun -- true
    said 'transaction t was interrupted.*--name t'
    uxrun --keep --name t -- true
    exits 0 uxrun -- true
    did_not_say interrupted
}

# @test on ext4 user
resuming_remembers_network_rules_and_the_names_of_variables() {
    start_job true true --name t --allow-net example.test --env API_KEY=old-dummy --env GONE_KEY=x
    kill_job "$job"
    not grep -rqa old-dummy "$(store)"
    API_KEY=new-dummy exits 0 uxrun --keep --name t -- sh -c 'test "$API_KEY" = new-dummy'
    said 'interrupted run had: --allow-net example.test --env API_KEY'
    said 'GONE_KEY is not set now'
    API_KEY=new-dummy uxrun --keep --name t -- sh -c 'test -z "$API_KEY"'
}
