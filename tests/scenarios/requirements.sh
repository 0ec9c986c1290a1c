# shellcheck shell=bash
# What a run asked of its commit holds when another command makes that commit.

# The job's edit of `a` conflicts with one that is made outside.
run_into_conflict() {
    echo old >a
    uxrun --keep --name t -- sh -c 'echo job >a'
    echo outside >a
    exits 121 uxrun --name t "$@" -- sh -c 'echo BAD >b'
}

# Leaves transaction t with a check that would fail, and that has not run.
leave_unchecked() {
    exits 1 uxrun --check false -- sh -c "$1; exit 1"
    uxfs recover 1 --name t
    uxrun --keep --name t -- true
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
a_check_that_has_passed_covers_later_work_too() {
    exits 122 uxrun --name t --check 'grep good a' -- sh -c 'echo good >a; touch ~/document'
    exits 120 uxrun --name t --scratch ~/document -- sh -c 'echo bad >a'
    test ! -e a
}

# @test on ext4 user
a_check_that_has_failed_runs_again_after_a_mend() {
    exits 120 uxrun --name t --check 'grep good a' -- sh -c 'echo bad >a'
    uxrun --name t -- sh -c 'echo good >a'
    prints good cat a
}

# @test on ext4 user
an_approval_overrules_only_a_check_that_has_failed() {
    exits 122 uxrun --name t --check 'test ! -e b' -- touch a ~/document
    touch b
    exits 120 uxfs approve t
    uxfs status t
    exits 0 uxfs approve t
    did_not_say 'running the check'
    test -e a
}

# @test on ext4 user
a_part_does_not_slip_past_the_check() {
    leave_unchecked 'touch a b'
    exits 2 uxfs commit t -- .
    said 'still has its --check'
    prints '' ls
    uxfs commit t --no-check -- a
    exits 120 uxfs commit t
    prints a ls
}

# @test on ext4 user
a_review_stays_through_later_runs() {
    exits 122 uxrun --name t --review -- touch a
    exits 122 uxrun --name t -- true
    uxrun --name t --keep -- true
    exits 122 uxrun --name t -- true
    prints '' ls
    uxfs approve t
    prints a ls
}

# @test on ext4 user
the_browser_leaves_a_check_to_the_command_line_unless_it_has_failed() {
    # shellcheck source=tests/support/terminal.sh
    . "$TESTS"/support/terminal.sh
    leave_unchecked 'touch a'
    open_terminal
    enter 'uxfs timeline'
    shows 'A a'
    press c && press y && press Enter
    shows 'asked for a --check'
    press x
    exits 120 uxfs commit t
    shows 'violation: check'
    press a && press y && press Enter
    shows 'done: r1'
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
    said 't still has its --review'
    uxfs approve t
    prints 'A  a' git status --short
}

# @test on ext4 user
a_review_that_was_left_says_that_the_job_failed() {
    exits 122 uxrun --name t --review -- touch a
    exits 122 uxrun --name t -- sh -c 'touch b; exit 3'
    said 'the job exited with status 3, and 2 changes are staged'
}

# @test on ext4 user
a_check_keeps_the_directory_and_the_variables_of_its_run() {
    mkdir sub
    cd sub || return
    STRICT=1 A_TOKEN=swordfish exits 120 uxrun --mount .. --name t \
        --check 'test "${STRICT:-0}" = 0 || test ! -e bad' -- touch bad
    cd ..
    not grep -raq swordfish "$(store)"
    exits 120 uxfs commit t
    exits 120 uxrun --name t -- true
    exits 120 uxfs commit t
    STRICT=0 uxfs commit t
    prints bad ls sub
}

# @test on ext4 user
a_check_whose_directory_is_gone_says_so() {
    mkdir sub
    exits 120 env -C sub uxrun --mount .. --name t --check false -- touch ../a
    rmdir sub
    exits 1 uxfs commit t
    said 'the check is to run in .*/sub, which is gone'
    uxfs commit t --check true
}

# @test on ext4 user
a_dropped_run_takes_its_check_along() {
    exits 120 uxrun --name t --check 'test ! -e bad' -- touch bad
    exits 1 uxrun --name t --check true -- false
    exits 120 uxrun --name t -- touch other
    prints '' ls
}

# @test on ext4 user
a_resumed_run_names_the_variables_that_it_lacks() {
    DRY_RUN=1 uxrun --name t -- sh -c 'touch a; echo; exec sleep 987' >"$T"/out &
    eventually test -s "$T"/out
    uxfs savepoint t --label sealed
    kill -9 $!
    eventually has interrupted uxfs list
    exits 0 uxrun --name t -- true
    said 'not set now: DRY_RUN$'
}
