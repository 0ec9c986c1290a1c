# shellcheck shell=bash
# Commits, rewinds and updates under a running job, the events for them, and an editor's mount.
# shellcheck source=tests/support/live.sh
source "$TESTS"/support/live.sh
# shellcheck source=tests/support/git.sh
source "$TESTS"/support/git.sh
# shellcheck source=tests/support/terminal.sh
source "$TESTS"/support/terminal.sh

# @test crossed root user
open_files_scratch_and_directories_outlive_a_commit() {
    start_job 'mkdir d; cd d; exec 3>log 4>/tmp/s; echo 1 >&3; echo s >&4; echo b >../b' \
        'echo 2 >&3; echo t >&4; cat /tmp/s >copy' --name t
    uxfs commit t -- d
    prints 1 cat d/log
    not test -e b
    uxfs commit t
    prints '' uxfs status t
    job_exits 0
    prints $'1\n2\ns\nt\nb' cat d/log d/copy b
    uxfs undo
    prints 1 cat d/log
    uxfs fsck
}

# @test bases user
what_the_job_read_before_a_commit_still_conflicts() {
    echo 0 >a
    detach
    inside 'cat a >/tmp/old; touch b'
    uxfs commit t
    echo mine >a
    inside 'cat /tmp/old >a; echo job >>a'
    exits 121 uxfs commit t
    prints mine cat a
    uxfs commit t --theirs a
    prints mine inside 'cat a'
    inside 'echo job >>a'
    uxfs commit t
    prints $'mine\njob' cat a
}

# @test on ext4 user
a_running_job_is_reviewed_checked_and_approved() {
    repo
    detach
    inside 'echo 2 >a'
    not uxfs commit t --check 'grep -q 3 a'
    inside 'echo 3 >a'
    uxfs commit t --check 'grep -q 3 a'
    inside 'echo true >.git/hooks/pre-push; chmod +x .git/hooks/pre-push'
    exits 122 uxfs commit t
    not test -e .git/hooks/pre-push
    uxfs approve t
    test -x .git/hooks/pre-push
    inside 'git commit -qam job'
    mine b user
    uxfs commit t
    prints 'job user base' subjects
    is_clean
    prints '' inside 'git status -s'
}

# @test bases user
a_failed_verification_is_undone_and_an_update_takes_that_in() {
    echo 0 >a
    detach
    inside 'echo 1 >a'
    not uxfs commit t --verify false
    prints 0 cat a
    uxfs update t
    prints 0 inside 'cat a'
}

# @test crossed user root
a_rewind_and_an_abort_raise_events_and_spare_what_was_committed() {
    echo good | tee a >gone
    detach
    inside 'echo early >early'
    uxfs savepoint t --label s
    inside 'echo bad >a; rm gone; echo new | tee new accepted >/tmp/state'
    uxfs commit t -- accepted
    prints $'a\naccepted\ngone\nnew' field '.[].path' uxfs diff t@s..t --json
    watch_with uxfs exec t --
    uxfs rewind t --label s
    hears a gone new
    prints $'good\ngood\nnew\nnew' inside 'cat a gone accepted /tmp/state; ! test -e new'
    prints 'A early' uxfs status t
    uxfs abort t
    hears early
    prints '' uxfs status t
    prints $'abort\nrewind' field '.[].cause' uxfs list --dropped --json
    uxfs recover "$(field '.[1].id' uxfs list --dropped --json)" --name back
    has '^\+bad' uxfs diff back
}

# @test bases user
an_update_merges_or_changes_nothing() {
    seq 9 | tee both >clash
    echo 0 | tee mine >gone
    detach
    inside 'sed -i s/1/job/ both clash'
    sed -i s/9/user/ both
    sed -i s/1/user/ clash
    exits 121 uxfs update t
    prints 9 inside 'tail -n1 both'
    watch_with uxfs exec t --
    echo 1 | tee mine >new
    rm gone
    uxfs update t --ours clash
    hears both mine new gone
    prints $'job\nuser\n1\n1' inside 'head -n1 both; tail -n1 both; cat mine new; ! test -e gone'
    prints 1 head -n1 both
    uxfs commit t
    prints $'job\njob\nuser' sh -c 'head -qn1 both clash; tail -n1 both'
}

# @test on ext4 user
a_mounted_view_has_events_for_a_rewind_and_an_outside_edit() {
    echo 0 | tee a >b
    mount_view
    uxfs savepoint t --label s
    echo 1 >"$V"/a
    cat "$V"/b
    watch_with env -C "$V"
    uxfs rewind t --label s
    hears a
    echo 1 >b
    hears b
    kill "$watching"
}

# @test users ext4
an_editor_shares_the_jobs_view_and_runs_nothing_from_it() {
    detach
    inside 'echo "#!/bin/true" >run; chmod +x run'
    uxfs mount . "$V" --name t --write
    exits 126 "$V"/run
    watch_with uxfs exec t --
    echo edited >"$V"/a
    hears a
    prints edited inside 'cat a; echo again >a'
    prints again cat "$V"/a
    not test -e a
    uxfs stop t
    eventually "! mountpoint -q $V"
    uxfs commit t
    prints again cat a
}

# @test on ext4 user
in_the_browser_a_file_is_accepted_a_step_taken_back_and_the_agent_goes_on() {
    echo 0 | tee a >b
    detach
    inside 'setsid python3 -m http.server -b 127.0.0.1 8000 >/dev/null 2>&1 &'
    as_root ip link set lo up
    uxfs publish t 8000
    open_terminal
    enter 'SHELL=/bin/dash uxfs timeline'
    shows 'running: python3'
    inside 'echo good >a; echo good >b'
    shows 'M b'
    uxfs savepoint t --label good
    uxfs fork t --name f
    shows 'f \[open, fork of t\]'
    press /
    enter 't [running'
    shows 'running: python3'
    press Tab
    press p
    shows 'Commit a of t'
    press y
    press Enter
    shows 'Press any key'
    press Space
    prints $'good\n0' cat a b

    inside 'echo bad >b'
    eventually 'prints bad curl -s localhost:8000/b'
    press /
    enter 'savepoint good'
    shows '^\+bad'
    press r
    shows 'Rewind t to good'
    press y
    shows 'rewound t to good'
    prints good curl -s localhost:8000/b
    press !
    hides History
    enter 'grep -q good b && echo passed >c; exit'
    shows History
    press q
    is_restored
    prints $'M b\nA c' uxfs status t
}

# @test bases user
what_the_job_read_before_an_abort_still_conflicts() {
    echo 0 >a
    detach
    inside 'cp a /tmp/old'
    echo mine >>a
    uxfs abort t
    inside 'cat /tmp/old >a; echo job >>a'
    exits 121 uxfs commit t
    uxfs abort t
    inside 'cp a /tmp/new; cat /tmp/new >a; echo job >>a'
    uxfs commit t
    prints '0 mine job' xargs -a a
}

# @test on ext4 user
an_abort_leaves_a_running_job_its_violations() {
    policy 'deny write secret'
    detach t --policy "$T"/p
    not inside 'touch secret'
    uxfs abort t
    inside 'touch a'
    exits 120 uxfs commit t
}

# @test bases user
an_open_database_goes_on_after_a_commit_and_an_update() {
    sqlite3 a.db 'pragma journal_mode=wal; create table t(a)'
    local rows=0
    mkfifo "$T"/sql
    detach
    uxfs exec t -- sqlite3 -bail a.db <"$T"/sql >"$T"/rows &
    exec 7>"$T"/sql
    for step in commit update commit; do
        echo "insert into t values($((++rows))); select 'row', $rows;" >&7
        eventually "grep -q 'row|$rows' $T/rows"
        uxfs $step t
        [ "$rows" = 1 ] || echo 'pragma wal_checkpoint;' >&7
    done
    exec 7>&-
    wait $!
    uxfs commit t
    prints $'ok\n3' sqlite3 a.db 'pragma integrity_check; select count(*) from t'
}

# @test bases user
a_removed_directory_that_is_in_use_comes_back_whole() {
    mkdir d
    echo x >d/x
    detach
    inside 'mkdir e; echo y >e/y'
    uxfs savepoint t --label s
    inside 'for d in d e; do (cd $d; exec sleep 60) >/dev/null 2>&1 & done
        until [ "$(pgrep -c sleep)" = 2 ]; do :; done; rm -r d e'
    uxfs rewind t --label s
    prints $'x\ny' inside 'cat d/* e/*; touch d/new e/new'
}

# @test bases user
links_commit_again_after_a_change_of_mode() {
    detach
    for step in 'echo a >a; ln a b' 'chmod 755 a' 'rm b'; do
        inside "$step"
        uxfs commit t
    done
    prints a ls
    has 'rm b' uxfs log -n 1 --json
}

# @test bases user
savepoints_compare_as_they_were_after_a_commit() {
    echo v0 | tee f >gone
    ln -s old link
    detach
    uxfs savepoint t --label zero
    inside 'echo v1 >f'
    uxfs savepoint t --label one
    inside 'echo v2 >f; rm gone; ln -sf new link; mkdir d; echo made >d/made'
    uxfs commit t
    prints $'-v0\n+v1' matching '^[-+][a-z]' uxfs diff t@zero..t@one
    prints $'+made\n-v0\n+v2\n-v0\n-old\n+new' matching '^[-+][a-z]' uxfs diff t@zero..
}
