# shellcheck shell=bash
# What is a conflict, and what is none.

keep() { uxrun --keep --name t "${@:2}" -- sh -ec "$1"; }

# Runs Python in the background until `let_go`, and returns once the statements are done.
hold() {
    coproc HOLDER { exec python3 -c "import fcntl, mmap, os, sqlite3
$1
print(flush=True); input()
${2:-}"; }
    holder=$HOLDER_PID
    read -r _ <&"${HOLDER[0]}"
}

let_go() {
    echo >&"${HOLDER[1]}"
    wait "$holder"
}

repository() {
    git init -q
    printf '%s\n' "$@" >.gitignore
    git add .
    git commit -qm base
}

tag() { echo 'Signature: 8a477f597d28d172789f06886806bc55' >"$1"/CACHEDIR.TAG; }

# @test all
a_file_that_is_open_for_writing_is_not_replaced() {
    echo old >log
    hold 'f = open("log", "a")' 'f.write("later\n"); f.close()'
    exits 121 uxrun --name t -- sh -c 'echo new >log; touch other'
    said "conflict: log: open for writing in python3 \(process $holder\)"
    said 'hint: stop each process .* commit t`'
    exits 121 uxfs commit t --ours .
    uxfs commit t --theirs log
    let_go
    prints $'old\nlater' cat log
    test -e other
}

# @test on ext4 user
a_held_file_is_not_deleted_until_it_is_let_go() {
    mkdir -p d/e
    echo old | tee d/e/mapped d/flocked >locked
    hold 'f = os.open("d/e/mapped", os.O_RDWR); m = mmap.mmap(f, 0)
a = open("d/flocked"); fcntl.flock(a, fcntl.LOCK_SH)
b = open("locked"); fcntl.lockf(b, fcntl.LOCK_SH)'
    exits 121 uxrun --name t -- rm -r d locked
    said "d/e/mapped: .*process $holder"
    said "d/flocked: locked by python3 \(process $holder\)"
    said "locked: locked by python3 \(process $holder\)"
    let_go
    uxfs commit t
    prints '' ls
}

# @test on btrfs user
a_mapping_holds_a_file_after_its_descriptor_is_closed() {
    echo old >f
    keep 'echo new >f'
    probe map f old 'uxfs commit t --ours . 2>"$T"/said || true'
    has 'f: mapped by probe' cat "$T"/said
}

# @test on ext4 root
another_users_process_holds_a_file_too() {
    echo old >f
    chown -R tester "$T"
    exec 7>>f
    exits 121 setpriv --reuid tester --regid 4242 --clear-groups uxrun -- rm f 7>&-
    said 'f: open for writing in a process that this user cannot see'
}

# @test bases user
undo_and_restore_leave_a_held_file_alone() {
    echo old >f
    uxrun -- sh -c 'echo new >f; mkdir d; touch d/log'
    hold 'f = open("f", "a"); g = open("d/log", "a")'
    exits 121 uxfs undo
    said "conflict: f: .*process $holder"
    said "conflict: d/log: .*process $holder"
    said 'hint: stop each process'
    exits 121 uxfs restore r0 -- f
    said 'hint: stop each process'
    let_go
    uxfs undo
    prints old cat f
}

# @test on btrfs user
a_swap_strands_no_writer() {
    touch log
    hold 'f = open("log", "a")'
    exits 121 uxrun --name t --swap -- touch new
    said "conflict: log: .*process $holder.*--swap"
    let_go
    uxfs commit t --swap >log
}

# @test on ext4 root
a_file_that_is_opened_during_the_commit_is_not_replaced() {
    local step status=0
    for step in $(seq 100); do
        echo old >f
        keep 'echo new >f'
        rm -f "$T"/opened
        status=$(status_of probe fault "$step" 'run:exec 7>>f; grep -q old f || exit 0
            sleep 60 &>/dev/null & echo $! >$T/opened' "$W" t)
        [ -e "$T"/opened ] || break
        kill -KILL "$(<"$T"/opened)"
        prints 121 echo "$status"
        eventually '! fuser -s f'
        uxfs abort t
    done
    test "$step" -gt 5
}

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
a_restore_of_a_database_names_a_log_that_was_written_outside() {
    sqlite3 db 'pragma journal_mode=wal; create table t(x)'
    uxrun -- sqlite3 db 'insert into t values(1)'
    eventually "touch $T/now; test $T/now -nt $(store)/catalog"
    crash_after 'insert into t values(2)'
    exits 0 uxfs restore r1 -- db
    said 'db-wal'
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

# @test bases user
theirs_spares_what_is_no_conflict_in_a_directory_that_was_made_again() {
    mkdir d
    echo old | tee d/a >d/b
    keep 'echo job | tee d/a d/b >d/new'
    cp -r d copy && rm -r d && mv copy d
    echo outside >d/a
    uxfs commit t --theirs .
    prints $'outside\njob\njob' cat d/a d/b d/new
}

# @test on btrfs user
ours_moves_the_directory_that_the_job_saw() {
    mkdir -p m/sub
    echo old >m/sub/a
    keep 'mv m a'
    uxrun --keep --name u -- mv m z
    rm -r m && mkdir m && echo outside >m/other
    uxfs commit t --ours .
    prints a/sub/a find a -type f
    uxfs undo
    prints outside cat m/other
    uxfs commit u --ours .
    prints ./z/sub/a find . -type f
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
    exits 0 uxfs restore r0 -- db
    said 'edited outside uxfs: db$'
    uxfs restore r0
    prints $'ok\n501' sqlite3 db 'pragma integrity_check; select count(*) from t'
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

# @test bases user
the_same_bytes_on_both_sides_are_no_conflict() {
    echo old | tee edited moved touched >differs
    local work='echo new | tee edited >added; ln -s edited link; mv moved away'
    keep "$work; echo ours | tee touched >differs"
    eval "$work"
    touch touched
    echo them >differs
    exits 121 uxfs commit t
    prints 1 grep -c conflict: "$LAST_SAID"
    uxfs commit t --ours differs
    prints $'new\nnew\nold\nours' cat link added away touched
    not test -e moved
}

# @test on ext4 user
an_edit_that_was_taken_back_by_hand_does_not_block_undo() {
    echo old | tee a >b
    uxrun -- sh -c 'echo new | tee a >b'
    echo old >a
    uxfs undo
    prints $'old\nold' cat a b
}

# @test bases user
a_derived_file_is_no_conflict() {
    mkdir cache gone build
    tag cache
    touch gone/source
    repository cache '*.o' __pycache__ /build
    keep 'echo ours | tee cache/x a.o build/x >source; rm -r gone'
    mkdir gone/__pycache__
    echo theirs | tee cache/x a.o >gone/__pycache__/m.pyc
    rmdir build
    exits 0 uxfs commit t
    said "kept the workspace's version of 2 paths: a.o, build$"
    prints $'ours\ntheirs\nours' cat cache/x a.o source
    not test -e gone
}

# Installs each package at version $1, as `npm ci` does.
INSTALL='install() { v=$1; shift; echo $v >node_modules/.lock
    for p; do rm -rf node_modules/$p; mkdir node_modules/$p; echo $v | tee node_modules/$p/index >node_modules/$p/only$v; done; }'

packages() {
    eval "$INSTALL"
    mkdir node_modules
    install 1 "$@"
    echo 1 >manifest
    repository node_modules
    keep "$INSTALL; install 2 dep; echo 2 >manifest"
}

# @test bases user
the_transaction_gets_a_derived_tree_that_it_has_whole() {
    packages dep
    install 1 dep
    uxfs commit t
    prints $'2\n2\n2' cat manifest node_modules/{.lock,dep/index}
    prints $'index\nonly2' ls node_modules/dep
    uxfs undo
    prints $'index\nonly1' ls node_modules/dep
}

# @test bases user
installed_packages_are_never_mixed() {
    packages dep other
    install 3 dep other
    exits 121 uxfs commit t
    said 'conflict: node_modules: changed on both sides'
    prints 1 grep -c conflict: "$LAST_SAID"
    exits 0 uxfs commit t --theirs node_modules
    said "version of 1 path: node_modules$"
    prints $'2\n3\n3\n3' cat manifest node_modules/{.lock,dep/index,other/index}
}

# @test on btrfs user
a_package_that_was_installed_again_as_it_was_is_no_mixture() {
    packages dep other
    install 1 dep other
    uxfs commit t
    prints $'2\n2\n1' cat node_modules/{.lock,dep/index,other/index}
}

# @test bases user
the_workspace_keeps_a_build_tree_whole() {
    mkdir -p build/sub
    echo old | tee build/{index,a,b} >build/sub/gone
    repository /build
    keep 'echo ours | tee build/index build/a build/new >source; rm -r build/sub'
    echo theirs | tee build/index >build/b
    exits 0 uxfs commit t
    said "version of 1 path: build$"
    prints $'theirs\nold\ntheirs\nold\nours' cat build/{index,a,b,sub/gone} source
    not test -e build/new
}

# @test bases user
a_held_file_gives_its_build_tree_to_the_workspace() {
    mkdir build
    echo old | tee build/a >build/log
    repository /build
    keep 'echo ours | tee build/a build/log >source'
    hold 'f = open("build/log", "a")'
    uxfs commit t
    let_go
    prints $'old\nold\nours' cat build/{a,log} source
}

# @test on ext4 user
a_precious_file_does_not_go_with_a_derived_tree() {
    mkdir build
    repository /build
    keep 'echo ours | tee build/index >build/.env'
    echo theirs | tee build/index >build/b
    exits 121 uxfs commit t
    uxfs commit t --theirs build
    prints $'ours\ntheirs' cat build/{.env,index}
}

# @test bases user
a_cache_within_installed_packages_is_no_conflict() {
    mkdir -p venv/lib/__pycache__
    repository venv
    keep 'echo ours | tee venv/lib/new >venv/lib/__pycache__/m.pyc'
    echo theirs | tee venv/lib/__pycache__/{m,n}.pyc
    uxfs commit t
    prints $'ours\ntheirs' cat venv/lib/{new,__pycache__/m.pyc}
}

# @test bases user
a_change_of_only_the_times_is_no_conflict() {
    mkdir d
    echo old | tee touched edited deleted replaced linked >d/f
    ln linked twin
    keep 'touch touched edited deleted replaced linked d/f new'
    touch -d tomorrow touched
    echo theirs | tee edited >fresh
    mv fresh replaced
    rm -r deleted d
    hold 'f = open("linked", "a")'
    uxfs commit t
    let_go
    prints 'edited linked new replaced touched twin' xargs <<<"$(ls)"
    prints $'old\ntheirs\ntheirs' cat touched edited replaced
}

# @test bases user
an_object_that_git_touched_on_both_sides_is_no_conflict() {
    echo old >a
    repository nothing
    keep 'cp a c; git hash-object -w c'
    git hash-object -w a
    uxfs commit t
    git fsck
}

# @test bases user
other_ignored_files_are_precious() {
    mkdir build data untagged
    echo nonsense >untagged/CACHEDIR.TAG
    touch tracked.o
    git init -q
    git add tracked.o
    repository .env '*.o' /build /data /untagged
    local files='.env tracked.o build/.env data/x untagged/x notes/x unignored.a'
    keep "mkdir notes; echo ours | tee $files; echo 'notes' >>.gitignore; echo '*.a' >>.gitignore
        echo 'Signature: 8a477f597d28d172789f06886806bc55' | tee data/CACHEDIR.TAG notes/CACHEDIR.TAG"
    mkdir notes
    xargs -n1 sh -c 'echo theirs >$0' <<<"$files"
    exits 121 uxfs commit t
    prints 7 grep -c conflict: "$LAST_SAID"
}

# @test on ext4 user
a_derived_file_does_not_block_undo() {
    repository __pycache__ .env
    uxrun -- sh -c 'mkdir p; echo x=1 >p/m.py'
    mkdir p/__pycache__
    touch p/__pycache__/m.pyc p/.env
    exits 121 uxfs undo
    prints 1 grep -c conflict: "$LAST_SAID"
    rm p/.env
    uxfs undo
    prints '' ls
}

# @test on ext4 user
a_revision_cannot_make_its_own_files_derived() {
    repository data
    uxrun -- sh -c 'mkdir data build; touch data/x build/x; echo build >>.gitignore
        echo "Signature: 8a477f597d28d172789f06886806bc55" >data/CACHEDIR.TAG'
    echo precious | tee data/x >build/x
    exits 121 uxfs undo
    said 'conflict: data/x'
    said 'conflict: build/x'
}

# @test bases user
a_volatile_path_blocks_no_commit() {
    policy 'volatile logs/**' 'volatile **/*.pid'
    mkdir logs run
    touch logs/{a,held}
    keep 'echo ours | tee logs/a logs/held logs/calm >source; rmdir run' --policy "$T"/p
    echo theirs | tee logs/a >run/x.pid
    hold 'f = open("logs/held", "a")'
    uxfs commit t
    let_go
    prints $'theirs\nours\ntheirs\nours' cat logs/{a,held,calm} run/x.pid source
}

# @test on ext4 user
a_volatile_statement_takes_one_path() {
    policy 'volatile logs/** tmp/**'
    exits 1 uxfs policy check "$T"/p
    said 'p:1:18: .*one word too many'
    policy 'volatile logs/*.{a,b}'
    exits 1 uxfs policy check "$T"/p
    said 'are wildcards'
}

# @test bases user
a_volatile_path_blocks_no_undo() {
    policy 'volatile **/*.log'
    echo old | tee source old.log >gone.log
    governed -- sh -c 'mkdir d; echo new | tee source old.log gone.log d/source d/a.log >d/held.log'
    echo later | tee old.log d/a.log >d/b.log
    rm gone.log
    hold 'f = open("d/held.log", "a")'
    uxfs undo
    let_go
    prints 'd/a.log d/b.log d/held.log ./old.log' echo d/* ./*.log
    prints $'old\nlater\nlater' cat source old.log d/a.log
}

# @test on ext4 user
gits_locks_never_commit() {
    repository nothing
    git init -q --bare bare
    uxrun -- sh -c 'git init -q inner; mkdir -p refs .git/objects/ab
        cd .git; touch index.lock gc.pid refs/heads/main.lock objects/pack/tmp_pack_x objects/ab/tmp_obj_x
        cd ..; touch bare/HEAD.lock inner/.git/config.lock Cargo.lock refs/yarn.lock .git/refs/heads/tmp_x'
    prints $'./.git/refs/heads/tmp_x\n./Cargo.lock\n./refs/yarn.lock' \
        sort <(find . -name '*.lock' -o -name gc.pid -o -name 'tmp_*')
}

# @test on ext4 user
an_index_that_is_replaced_outside_can_still_be_read_by_the_git_that_opened_it() {
    git init -q
    touch a
    git add a
    mkfifo "$T"/go
    uxrun -- sh -c 'exec 3<.git/index; echo; read -r _; head -c4 <&3' <"$T"/go >"$T"/out &
    exec 4>"$T"/go
    eventually test -s "$T"/out
    touch b
    git add b
    echo >&4
    wait $!
    prints $'\nDIRC' cat "$T"/out
}

# @test bases user
switching_branch_and_back_is_no_conflict() {
    git init -q
    git commit -q --allow-empty -m empty
    mkdir -p src/in
    echo old | tee src/in/{edited,moved,gone} >src/other
    git add . && git commit -qm files
    keep 'cd src/in; echo job | tee -a edited >new; cat moved gone; mv moved away; rm gone'
    git checkout -q HEAD~ && git checkout -q main
    uxfs commit t
    prints $'old\nold\njob\njob\nold' cat src/in/{away,edited,new} src/other
    prints $'away\nedited\nnew' ls src/in
}

# @test bases user
a_directory_that_was_made_again_is_judged_by_its_files() {
    mkdir older d e
    echo old >d/f
    keep 'echo job | tee d/f >e/new'
    rm -r d e
    mkdir d
    echo mine >d/f
    mv older e
    exits 121 uxfs commit t
    said 'conflict: d/f: changed outside'
    said 'conflict: e: this directory was replaced outside'
}

# @test on btrfs user
ours_commits_the_bytes_that_were_moved() {
    echo first >a
    keep 'mv a a.bak; echo new >a'
    echo mine >a
    uxfs commit t --ours . --check 'grep first a.bak'
    prints $'new\nfirst' cat a a.bak
    uxfs undo
    prints a:mine grep -r ''
}

# @test on btrfs user
ours_takes_from_the_snapshot_what_is_gone() {
    mkdir -p src/in
    echo old | tee single src/{edited,gone,out} >src/in/plain
    ln -s edited src/link
    keep 'mv single moved; mv src lib; cd lib; echo job | tee -a edited >new; rm gone; mv out ..'
    rm -r single src
    exits 121 uxfs commit t
    uxfs commit t --ours . --check 'grep old moved out lib/in/plain'
    prints $'edited\nin\nlink\nnew' ls lib
    prints $'old\nold\nold\nold\njob' cat moved out lib/{in/plain,link}
    uxfs undo
    prints '' ls
}

# @test on ext4 user
ours_commits_what_was_written_in_a_moved_directory_that_is_gone() {
    mkdir src
    echo old | tee single src/edited >src/plain
    keep 'mv single moved; mv src lib; echo job | tee -a lib/edited >lib/new'
    rm -r single src
    exits 0 uxfs diff t >"$T"/patch
    said 'not shown: moved'
    grep -q '^+job' "$T"/patch
    exits 121 uxfs commit t --ours .
    said 'single: .*only --theirs'
    uxfs commit t --ours . --theirs single
    prints $'lib/edited:old\nlib/edited:job\nlib/new:job' grep '' lib/*
}

# @test on ext4 user
json_has_what_was_given_up_and_the_inputs_that_changed() {
    echo old | tee input >both
    keep 'cat input >output; echo job >both'
    echo mine | tee input >both
    uxfs commit t --theirs both --json >"$T"/result
    prints '[1,[{"path":"input"}],1]' jq -c '[.given_up, .stale_inputs, .dropped]' "$T"/result
}
