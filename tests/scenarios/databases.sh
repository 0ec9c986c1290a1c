# shellcheck shell=bash
# SQLite databases, whose files go to one side together.

# shellcheck source=tests/support/conflicts.sh
. "$TESTS"/support/conflicts.sh

# @test bases user
readers_and_files_that_keep_their_inode_are_no_conflict() {
    cp /bin/sleep program
    echo old | tee read mapped rotated >chmodded
    ./program 60 &
    local running=$!
    hold 'a = open("read"); b = open("mapped"); m = mmap.mmap(b.fileno(), 0, mmap.MAP_PRIVATE)
c = open("rotated", "a"); d = open("chmodded", "a")' 'c.write("later\n"); c.close()'
    uxrun -- sh -c 'rm program; echo new | tee program read mapped
        mv rotated rotated.1; touch rotated; chmod 600 chmodded' >build.log
    let_go
    kill "$running"
    prints $'old\nlater' cat rotated.1
}

serve_database() {
    hold 'c = sqlite3.connect("db", isolation_level=None)
c.executescript("pragma journal_mode=wal; create table t(x); insert into t values(1)")' \
        'c.execute("insert into t values(2)"); c.close()'
}

# @test bases user
a_database_is_not_taken_from_its_server() {
    serve_database
    exits 121 uxrun --name t -- sh -c 'sqlite3 db "insert into t values(9)"; touch other'
    said "conflict: db: .*process $holder"
    exits 121 uxfs commit t --ours .
    uxfs commit t --theirs db-wal
    let_go
    prints $'1\n2' sqlite3 db 'select * from t'
    test -e other
}

# @test bases user
a_job_may_read_a_servers_database() {
    serve_database
    prints 1 uxrun -- sqlite3 -readonly db 'select * from t'
    let_go
    prints $'1\n2' sqlite3 db 'select * from t'
}

# @test bases user
a_database_never_gets_the_other_sides_log() {
    sqlite3 db 'pragma journal_mode=wal; create table t(x)'
    keep 'sqlite3 db "insert into t values(1)"'
    sqlite3 db '.dbconfig no_ckpt_on_close on' 'insert into t values(2)'
    exits 121 uxfs commit t
    said 'conflict: db: .*db-wal changed outside'
    exits 121 uxfs commit t --ours db --theirs db-wal
    uxfs commit t --ours db
    prints db ls
    prints 1 sqlite3 db 'select * from t'
}

# @test bases user
a_database_that_changed_under_a_connection_never_commits_corrupt() {
    sqlite3 db 'pragma journal_mode=wal; create table t(x); create table s(x)'
    start_job 'cat db >/dev/null' 'sqlite3 db "insert into s values(1)"' --name t
    sqlite3 db 'insert into t select randomblob(500) from generate_series(1, 50)'
    finish_job >"$T"/status
    prints 121 cat "$T"/status
    if [ "$(stat -fc %T .)" = btrfs ]; then
        uxfs commit t --ours db
        prints $'ok\n1' sqlite3 db 'pragma integrity_check; select count(*) from s'
    else
        exits 121 uxfs commit t --ours db
        said 'conflict: db: .*may be corrupt: only --theirs'
        has 'INSERT INTO s' uxrun --trial --name t -- sqlite3 db .dump
        uxfs commit t --theirs db
        prints $'ok\n50' sqlite3 db 'pragma integrity_check; select count(*) from t'
    fi
}

# Leaves the statement in the log, as a server that crashes does.
crash_after() { sqlite3 db '.dbconfig no_ckpt_on_close on' "$1"; }

# @test bases user
a_log_that_both_sides_apply_is_no_conflict() {
    crash_after 'pragma journal_mode=wal; create table t(x); insert into t values(1)'
    keep 'sqlite3 db "select * from t" >out'
    prints 1 sqlite3 db 'select * from t'
    uxfs commit t
    prints $'db\nout' ls
    prints 1 sqlite3 db 'select * from t'
}

# @test bases user
a_log_that_is_moved_away_and_applied_outside_is_a_conflict() {
    crash_after 'pragma journal_mode=wal; create table t(x); insert into t values(1)'
    keep 'mv db-wal saved'
    prints 1 sqlite3 db 'select * from t'
    exits 121 uxfs commit t
    uxfs commit t --theirs .
    prints 1 sqlite3 db 'select * from t'
}

# @test bases user
a_restore_replaces_a_database_with_its_log() {
    local paths
    sqlite3 db 'pragma journal_mode=wal; create table t(x)'
    for paths in '-- db' '-- db-wal' '-- db db-wal db-shm' ''; do
        uxrun -- sqlite3 db 'insert into t values(1)'
        crash_after 'insert into t values(2)'
        # shellcheck disable=SC2086
        uxfs restore r0 $paths
        prints db ls
        prints 0 sqlite3 db 'select count(*) from t'
    done
    uxfs undo
    prints $'1\n2' sqlite3 db 'select * from t'
}

# @test on ext4 user
a_failed_verification_takes_back_a_database_with_its_log() {
    sqlite3 db 'pragma journal_mode=wal; create table t(x)'
    keep 'sqlite3 db "insert into t values(1)"'
    exits 120 uxfs commit t --verify "[ -e $T/once ] || { touch $T/once
        sqlite3 db '.dbconfig no_ckpt_on_close on' 'insert into t values(2)'; false; }"
    prints 0 sqlite3 db 'select count(*) from t'
}

# @test bases user
a_restore_brings_a_database_back_with_its_log() {
    sqlite3 db 'pragma journal_mode=wal; create table t(x)'
    crash_after 'insert into t values(1)'
    uxrun -- sqlite3 db 'insert into t values(2)'
    uxfs restore r0 -- db
    prints 1 sqlite3 db 'select * from t'
}

# @test bases user
a_commit_of_a_log_alone_can_be_taken_back_after_the_database_has_moved_on() {
    crash_after 'pragma journal_mode=wal; create table t(x); create index i on t(x)'
    uxrun --check 'test "$(sqlite3 db "select x from t")" = 1' -- \
        sqlite3 db '.dbconfig no_ckpt_on_close on' 'insert into t values(1)'
    sqlite3 db 'insert into t select hex(randomblob(100)) from generate_series(1, 500)'
    uxfs restore r0 -- db
    cp db db-wal "$T"
    prints $'ok\n0' sqlite3 "$T"/db 'pragma integrity_check; select count(*) from t'
    uxfs undo
    prints $'ok\n501' sqlite3 db 'pragma integrity_check; select count(*) from t'
}

# @test on ext4 user
a_run_that_only_read_a_database_can_be_undone_after_a_later_one() {
    sqlite3 db 'pragma journal_mode=wal; create table t(x)'
    uxrun -- sh -c 'sqlite3 -readonly db "select count(*) from t" >count'
    uxrun -- sqlite3 db 'insert into t values(1)'
    uxfs undo
    uxfs undo r1
    prints db ls
}

# @test bases user
a_run_that_only_read_a_database_can_be_undone_whatever_became_of_its_log() {
    local query='sqlite3 -readonly db "select count(*) from t" >count'
    sqlite3 db 'pragma journal_mode=wal; create table t(x)'
    uxrun -- sh -c "$query"
    sqlite3 db 'insert into t values(1)'
    uxfs undo
    prints db ls
    uxrun -- sh -c "$query"
    eventually "touch $T/now; test $T/now -nt $(store)/catalog"
    crash_after 'insert into t values(2)'
    uxfs undo
    test ! -e count
    prints 2 sqlite3 db 'select count(*) from t'
}

# @test bases user
a_log_never_commits_without_its_database() {
    mkdir d
    sqlite3 d/db 'pragma journal_mode=wal; create table t(x)'
    uxrun --keep --name t -- sqlite3 d/db '.dbconfig no_ckpt_on_close on' 'insert into t values(1)'
    mv d/db d/moved
    exits 121 uxfs commit t --ours .
    said 'conflict: d/db: .*only a log'
    mv d/moved d/db
    mv d e
    exits 121 uxfs commit t --ours .
    said 'conflict: d: .*only a log'
    mv e d
    uxfs commit t
    prints 1 sqlite3 d/db 'select * from t'
}

# @test bases user
a_moved_database_never_gets_a_log_for_other_pages() {
    sqlite3 db 'pragma journal_mode=wal; create table t(x)'
    keep 'mv db new; sqlite3 new ".dbconfig no_ckpt_on_close on" "insert into t values(1)"'
    sqlite3 db 'insert into t select hex(randomblob(100)) from generate_series(1, 500)'
    if [ "$(stat -fc %T .)" = btrfs ]; then
        uxfs commit t --ours .
        prints $'ok\n1' sqlite3 new 'pragma integrity_check; select count(*) from t'
    else
        exits 121 uxfs commit t --ours .
        said 'conflict: db: .*moved it without a copy'
        uxfs commit t --theirs .
        prints $'ok\n500' sqlite3 db 'pragma integrity_check; select count(*) from t'
    fi
}

# @test on ext4 user
a_restore_of_a_database_takes_away_a_log_that_was_written_outside() {
    sqlite3 db 'pragma journal_mode=wal; create table t(x)'
    uxrun -- sqlite3 db 'insert into t values(1)'
    eventually "touch $T/now; test $T/now -nt $(store)/catalog"
    crash_after 'insert into t values(2)'
    uxfs restore r1 -- db
    prints $'ok\n1' sqlite3 db 'pragma integrity_check; select x from t'
}

# @test on ext4 user
a_database_in_a_build_directory_is_precious_under_any_name() {
    repository build/
    mkdir build
    sqlite3 build/state 'create table t(x)'
    keep 'sqlite3 build/state "insert into t values(1)"'
    sqlite3 build/state 'insert into t values(2)'
    exits 121 uxfs commit t
    said 'conflict: build/state: '
}

# With a second link, the main file is not copied into history.
# @test on ext4 user
an_old_log_is_never_put_beside_a_newer_database() {
    crash_after 'pragma journal_mode=wal; create table t(x); create index i on t(x)'
    ln db "$T"/link
    uxrun -- sqlite3 db '.dbconfig no_ckpt_on_close on' 'insert into t values(1)'
    eventually 'touch $T/now; [ $T/now -nt "$(store)"/catalog ]'
    sqlite3 db 'insert into t select hex(randomblob(100)) from generate_series(1, 500)'
    exits 121 uxfs undo
    said 'db-wal: its database changed since'
    uxfs undo --theirs db-wal --theirs db-shm
    prints $'ok\n501' sqlite3 db 'pragma integrity_check; select count(*) from t'
    uxfs restore r0 -- db
    prints $'ok\n0' sqlite3 db 'pragma integrity_check; select count(*) from t'
}

# @test bases user
a_partial_commit_takes_a_database_with_its_log() {
    keep "sqlite3 db 'pragma journal_mode=wal; create table t(x)'; touch other
        sqlite3 db '.dbconfig no_ckpt_on_close on' 'insert into t values(1)'"
    uxfs commit t -- db
    not test -e other
    prints 1 sqlite3 db 'select * from t'
    uxfs abort t
    keep "sqlite3 db '.dbconfig no_ckpt_on_close on' 'insert into t values(2)'; touch other"
    uxfs commit t -- db
    prints $'1\n2' sqlite3 db 'select * from t'
}
