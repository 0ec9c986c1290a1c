# shellcheck shell=bash
# A check runs on the tree that will be committed.

# Starts a commit whose check, SCRIPT, first waits for finish_commit.
start_commit() {
    uxfs commit t --check "echo begun; until [ -e go ]; do sleep 0.05; done; $1" 2>"$T"/out &
    eventually grep -qx begun "$T"/out
}

finish_commit() {
    local status=0
    touch "$W"/go
    wait $! || status=$?
    cat "$T"/out >&2
    return $status
}

# @test all
it_sees_the_merged_file() {
    uxrun -- sh -c 'seq 30000 >f'
    uxrun --keep --name t -- sed -i 1s/.*/X/ f
    uxrun -- sed -i '$s/.*/X/' f
    exits 120 uxfs commit t --merge --check 'test $(grep -c X f) = 1'
    uxfs commit t --merge --check 'test $(grep -c X f) = 2'
    prints 2 grep -c X f
}

# @test bases user
it_sees_what_changed_outside_and_what_ours_and_theirs_settle() {
    mkdir d
    echo base | tee a b >d/f
    uxrun --keep --name t -- sh -c 'echo job | tee a b >/tmp/scratch; rm -r d'
    echo mine | tee a b c >d/new
    uxfs commit t --ours a --theirs b --theirs d \
        --check 'test "$(cat a b c d/* /tmp/scratch | xargs)" = "job mine mine mine job"'
    prints $'job\nmine\nmine' cat a b d/new
}

# @test on ext4 user
it_is_not_run_while_there_are_conflicts() {
    uxrun --keep --name t -- sh -c 'echo job >a'
    echo mine >a
    exits 121 uxfs commit t --check false
    did_not_say 'running the check'
}

# @test bases user
it_runs_again_if_another_commit_lands_meanwhile() {
    uxrun --keep --name t -- touch a
    start_commit 'test ! -e b'
    uxrun -- touch b
    exits 120 finish_commit
    not test -e a
}

# @test on ext4 user
it_runs_again_if_a_mounted_view_changes_meanwhile() {
    mount_view
    touch "$V"/a
    start_commit 'ls'
    touch "$V"/late
    exits 0 finish_commit
    said 'changed while it was being checked'
    said '^late'
}

# @test on ext4 user
it_builds_again_what_was_built_outside_from_the_old_source() {
    echo good >in
    printf 'out: in\n\tcp in out\n' >Makefile
    uxrun --keep --name t -- sh -c 'echo bad >in'
    eventually 'touch $T/now; [ $T/now -nt "$(store)"/catalog ]'
    make
    exits 120 uxfs commit t --check 'make && grep good out'
}
