# shellcheck shell=bash disable=SC2016
# --verify: a command on the host decides whether a revision stands.

# @test bases user
a_run_that_fails_it_is_undone() {
    echo good >a
    exits 120 uxrun --result "$T"/r --verify 'cat a >>$T/seen; grep good a' -- sh -c 'echo bad >a'
    said 'exited with status 1, so r1 is undone by r2; on the old files it passes'
    prints good cat a
    prints $'bad\ngood' cat "$T"/seen
    prints '["refused",1,false]' jq -c '[.outcome, .revision, .kept]' "$T"/r
    prints '{"status":1,"undone_by":2,"status_after":0,"unit":null,"error":null}' jq -c .failed_verification "$T"/r
    prints '' uxfs list
    prints $'[1,1]\n[2,0]' field '[.revision, .status]' uxfs audit --kind verify --json

    uxfs undo
    prints bad cat a
    prints 0 field .committed uxfs stats --json
    prints 1 field .rolled_back uxfs stats --json

    exits 0 uxrun --verify 'test -e b' -- touch b
    said 'the verification passed'
    exits 120 uxrun --verify false -- true
    said 'there was nothing to undo'
    exits 125 uxrun --verify true --keep -- true
    said '--verify is run after a commit'
    exits 1 uxrun --verify 'touch $T/ran' -- false
    test ! -e "$T"/ran
}

# @test bases root
commit_and_restore_take_it_too() {
    echo 0 >a
    mount_view
    echo 1 >"$V"/a
    exits 120 uxfs commit --verify no-such-program
    prints 0 cat a
    uxfs abort
    prints 0 cat "$V"/a

    prints 4 field .failed_verification.undone_by exits 120 uxfs restore r1 --json --verify 'echo noise; grep 0 a'
    prints 0 cat a
    prints '' uxfs restore r1 --verify 'grep 1 a'
    prints 1 cat a
}

# @test on ext4 user
what_is_edited_meanwhile_is_stored_with_the_undo() {
    echo 0 >a
    exits 120 uxrun --verify 'grep 0 a || { echo later >a; false; }' -- sh -c 'echo 1 >a'
    said 'that replaced 1 later edit, which r2 keeps'
    prints 0 cat a
    uxfs undo
    prints later cat a
}

# @test on ext4 user
an_interrupt_fails_it_and_does_not_stop_the_rollback() {
    echo 0 >a
    stage 'echo 1 >a'
    exits 120 setsid uxfs commit --verify 'grep 0 a || kill -INT 0'
    prints 0 cat a
}

# @test on ext4 user
both_streams_of_it_and_of_a_check_go_to_standard_error() {
    prints '' exits 0 uxrun --check 'echo a; echo b >&2' --verify 'echo c; echo d >&2' touch f
    prints $'a\nb\nc\nd' grep -v ^uxrun "$LAST_SAID"
}
