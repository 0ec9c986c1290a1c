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
    exits 121 uxfs restore r0 -- f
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
    said "kept the workspace's version of 3 paths"
    prints $'theirs\ntheirs\nours' cat cache/x a.o source
    not test -e gone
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
