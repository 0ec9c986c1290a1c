# shellcheck shell=bash
# What a run asked of its commit holds when another command makes that commit.

# The job's edit of `a` conflicts with one that is made outside.
run_into_conflict() {
    echo old >a
    uxrun --keep --name t -- sh -c 'echo job >a'
    echo outside >a
    exits 121 uxrun --name t "$@" -- sh -c 'echo BAD >b'
}

# @test on ext4 user
a_check_that_a_conflict_put_off_is_run_by_the_commit() {
    run_into_conflict --check '! grep -q BAD b'
    exits 120 uxfs commit t --ours a
    said 't still has its --check'
    test ! -e b
}

# @test on ext4 user
a_check_that_was_put_off_has_the_variables_of_its_run() {
    export MY_TOKEN=dummy
    run_into_conflict --env MY_TOKEN --check 'test "$MY_TOKEN" = dummy'
    uxfs commit t --ours a
    prints job cat a
}

# @test on ext4 user
a_resumed_run_verifies_and_has_the_message() {
    run_into_conflict --verify 'test ! -e b' -m 'the message'
    exits 120 uxrun --name t --ours a -- true
    test ! -e b
    has 'the message' uxfs show r1
}

# @test on ext4 user
a_new_command_replaces_the_old_one() {
    run_into_conflict --check false --verify false
    uxfs commit t --ours a --check true --verify true
    prints BAD cat b
}

# @test on ext4 user
a_check_that_has_passed_is_not_run_again_by_an_approval() {
    exits 122 uxrun --name t --check true -- touch a ~/document
    exits 0 uxfs approve t
    did_not_say 'running the check'
}

# @test on ext4 user
an_interrupted_run_resumes_with_its_review_and_without_the_locks_of_git() {
    git init -q
    uxrun --name t --review -- sh -c 'touch a .git/index.lock; echo; exec sleep 987' >"$T"/out &
    eventually test -s "$T"/out
    uxfs savepoint t --label sealed
    kill -9 $!
    eventually has interrupted uxfs list
    exits 122 uxrun --name t -- git add a
    said 'resuming t with .*--review'
    uxfs approve t
    prints 'A  a' git status --short
}
