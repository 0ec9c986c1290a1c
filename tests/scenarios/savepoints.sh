# shellcheck shell=bash
# Savepoints inside a transaction, and rewinding to them.

# @test all
a_mounted_view_goes_back_at_once() {
    mkdir d
    echo base | tee a >d/f
    mount_view
    cd "$V" || return
    seq 50000 >big
    echo 1 >a
    uxfs savepoint --label one
    dump_with_times . >"$T"/one
    echo more >>big
    rm -r d
    mv a b
    uxfs savepoint --label two
    dump_with_times . >"$T"/two

    for _ in 1 2; do
        rm big
        mkdir new
        uxfs rewind --label two
        dump_with_times . | diff "$T"/two -
    done
    uxfs rewind --label one
    dump_with_times . | diff "$T"/one -
    cd "$W" || return
    exits 1 uxfs rewind --label two
    said "t has no savepoint 'two'"

    echo again >>"$V"/big
    uxfs unmount "$V"
    uxfs rewind --label one
    uxfs commit
    probe committed "$T"/one . | diff "$T"/one -
}

step() { uxrun --keep --name agent -- sh -c "$1"; }

# @test bases user
a_framework_takes_back_one_step() {
    step 'echo 1 >a; echo 1 >~/.note'
    prints '' uxfs savepoint --label 'step 1'
    step 'echo 2 >a; touch b; echo 2 >~/.note'
    uxfs savepoint --label 'step 2'
    prints '["step 1","step 2"]' field .savepoints uxfs status --json
    prints '' uxfs rewind --label 'step 1'
    prints 1 step 'cat a'
    prints 1 step 'cat ~/.note'
    prints a step ls
    prints '["step 1"]' field '.[0].savepoints' uxfs list --json
    uxfs commit
    prints 1 cat a
}

staged_bytes() { field '.[0].bytes' uxfs list --json; }

# @test on ext4 root
one_copies_nothing() {
    local before after i
    mount_view
    head -c 20M /dev/urandom >"$V"/big
    uxfs savepoint -l 0
    before=$(staged_bytes)
    test "$before" -gt 20000000
    for i in 1 2 3; do
        touch "$V"/$i
        uxfs savepoint -l $i
    done
    after=$(staged_bytes)
    test "$after" -lt $((before + 500000))
}

# @test on ext4 user
one_that_is_made_while_a_job_runs_outlasts_the_job() {
    start_job 'echo 1 >a' 'echo 2 >a' --keep --name t
    uxfs savepoint -l mid
    job_exits 0
    uxfs rewind -l mid
    uxfs commit
    prints 1 cat a
}

# @test on ext4 user
a_rewind_erases_no_violation_and_no_record() {
    echo key >secret
    policy 'agent a' 'allow write **' 'deny read secret'
    with_policy --agent a --keep --name t -- touch fine
    uxfs savepoint -l clean
    exits 120 uxrun --keep --name t -- sh -c 'cat secret; touch bad'
    uxfs rewind -l clean
    exits 120 uxfs commit
    said 'violation: read secret'
    prints 'A fine' uxfs status
    prints $'savepoint\nread\nrewind' field .kind uxfs audit --kind refusal,savepoint,rewind --json
    prints '' uxfs audit verify
}

# @test on ext4 user
labels_are_checked_and_can_move() {
    stage 'touch a'
    exits 2 uxfs savepoint
    said '--label is missing'
    exits 1 uxfs savepoint -l ''
    said 'from 1 to 200 bytes'
    exits 1 uxfs savepoint -l $'\xff'
    said UTF-8

    uxfs savepoint -l x
    stage 'touch b'
    uxfs savepoint -l x
    stage 'touch c'
    uxfs rewind -l x
    prints $'A a\nA b' uxfs status
}
