# shellcheck shell=bash
# Processes that a command leaves running.

# @test users ext4
a_background_writer_gets_time_to_finish() {
    exits 0 uxrun -- sh -c '{ echo begin; sleep 1; echo end; } >copy &'
    did_not_say 'left running'
    prints $'begin\nend' cat copy
}

# @test on ext4 user
a_writer_that_finishes_is_not_blamed_on_an_idle_daemon() {
    exits 0 uxrun -- sh -c '(sleep 1; echo whole >f) & ssh-agent >/dev/null; tail -f /etc/passwd >/tmp/log &'
    said 'ended what the command left running: .*ssh-agent'
    prints whole cat f
}

# @test on ext4 user
a_redirected_stream_and_a_deleted_file_hold_nothing() {
    exits 0 uxrun -- sh -c 'exec 3>gone 4<log; rm gone; touch f; sleep 600 &' >log
    prints $'f\nlog' ls
}

# @test on ext4 user
a_daemon_that_ends_cleanly_on_sigterm_holds_nothing() {
    exits 0 uxrun -- sh -c 'touch pid; (trap "rm pid; echo saved >state; exit" TERM; sleep 600 & wait) &'
    prints state ls
}

# @test crossed root user
a_file_that_is_open_for_writing_holds_the_commit_until_it_is_approved() {
    exits 122 uxrun --name t -- sh -c 'touch other; echo half >out; sleep 600 >>out &'
    said 'needs approval: write out: sleep was left running'
    exits 122 uxfs commit t
    exits 122 uxfs commit t -- other
    exits 122 uxrun --name t -- true
    prints '' ls
    uxfs approve t
    prints half cat out
}

# @test users ext4
a_loop_that_keeps_no_file_open_holds_the_commit() {
    exits 122 uxrun -- sh -c 'while :; do date >/tmp/new; cp /tmp/new out; sleep 0.7; done &'
    said 'needs approval: write out: (sh|cp) was left running'
    prints '' ls
}

# @test users ext4
a_loop_that_is_asleep_when_it_is_ended_holds_the_commit() {
    exits 122 uxrun -- sh -c '(for i in 1 2 3; do echo more >>parts; sleep 600; done) &'
    said 'needs approval: write parts: sh was left running'
    prints '' ls
}

# @test on ext4 user
what_a_sleeper_or_its_children_did_before_the_command_ended_holds_the_commit() {
    git init -q
    printf '%s\n' build/ '*.db' out/ >.gitignore
    cat >jobs.sh <<'END'
mkdir out; touch queued
(cp .gitignore copied; mkdir build; touch build/later /tmp/1; sleep 600; :) &
(rm queued; touch /tmp/2; sleep 600; :) &
(touch ignored.db /tmp/3; sleep 600; :) &
(touch out/results.csv /tmp/5; sleep 600; :) &
python3 -c '
import threading, time
threading.Thread(target=lambda: [open(name, "w").close() for name in ("threaded", "/tmp/4")]).start()
time.sleep(600)' &
for i in 1 2 3 4 5; do until [ -e /tmp/$i ]; do sleep 0.1; done; done
for i in $(seq 300); do touch many; done
END
    exits 122 uxrun -- sh jobs.sh
    said 'write copied: sh was left running'
    said 'write queued: sh was left running'
    said 'write ignored.db: sh was left running'
    said 'write out/results.csv: sh was left running'
    said 'write threaded: python3 was left running'
    did_not_say 'write many'
}

# @test on ext4 user
an_idle_daemon_that_wrote_only_by_products_holds_nothing() {
    git init -q
    printf '%s\n' logs/ '*.pid' >.gitignore
    cat >daemon.py <<'END'
import os, socket, time
for directory in ".gradle/8", "build/classes", "logs", ".git/fsmonitor--daemon/cookies":
    os.makedirs(directory)
    open(directory + "/file", "w").close()
for name in "daemon.pid", "probe": open(name, "w").close()
os.remove("probe")
socket.socket(socket.AF_UNIX).bind("socket")
open("/tmp/ready", "w").close()
time.sleep(600)
END
    exits 0 uxrun -- sh -c 'python3 daemon.py & until [ -e /tmp/ready ]; do sleep 0.1; done; touch f'
    said 'ended what the command left running: python3'
    test -e f
}

# @test on ext4 user
a_mapping_holds_the_commit() {
    exits 122 uxrun -- python3 -c '
import ctypes, mmap, os, time
fd = os.open("db", os.O_RDWR | os.O_CREAT); os.ftruncate(fd, 4096)
ctypes.CDLL(None).mmap(None, 4096, mmap.PROT_WRITE, mmap.MAP_SHARED, fd, None); os.close(fd)
if os.fork() == 0: time.sleep(600)'
    said 'write db: python3 was left running'
}

# @test on ext4 user
one_that_writes_on_after_sigterm_is_killed_and_holds_the_commit() {
    exits 122 uxrun -- sh -c 'stubborn() { while :; do echo more >>out; sleep 0.2; done; }
        (trap stubborn TERM; sleep 600 & wait) &'
    said 'write out: sh was left running'
}

# @test on ext4 user
the_hold_goes_with_the_run_that_is_dropped_or_rewound() {
    uxrun --keep --name t -- touch good
    uxfs savepoint t --label good
    exits 0 uxrun --keep --name t -- sh -c 'exec >first; sleep 600 &'
    exits 3 uxrun --name t -- sh -c 'exec >second; sleep 600 & exit 3'
    prints "$W/first" field '.holds[].target' uxfs status t --json
    uxfs rewind t --label good
    prints open field '.[].state' uxfs list --json
    uxfs commit t
    prints good ls
}

# @test on ext4 user
gits_gc_finishes_though_it_takes_longer_than_the_grace() {
    git init -q
    for i in 1 2; do git commit -q --allow-empty -m "$i" && git repack -q; done
    git config gc.autoPackLimit 1
    # The detached gc runs `git repack`, which is made slow.
    cp -rs "$(git --exec-path)" "$T"/git-core
    rm "$T"/git-core/git
    printf '%s\n' '#!/bin/sh' "[ \$1 != repack ] || sleep 6; exec /usr/bin/git \"\$@\"" >"$T"/git-core/git
    chmod +x "$T"/git-core/git
    exits 0 uxrun --env GIT_EXEC_PATH="$T"/git-core -- git commit -q --allow-empty -m 3
    said "waiting for git's gc"
    has '^packs: 1$' git count-objects -v
    prints '' find .git -name '*.lock' -o -name gc.pid
}

# A job that would be waited for without end, as a gc that hangs is.
endless_gc='(exec -a git sh gc) & touch f'
make_endless_gc() { echo "trap '' TERM INT; sleep 0.5; echo lingering; sleep 600" >gc; }

# @test on ext4 user
the_time_limit_ends_the_wait() {
    make_endless_gc
    exits 0 uxrun --timeout 2 -- bash -c "$endless_gc"
    said 'ended what the command left running'
    test -e f
}

# @test on ext4 user
ctrl_c_ends_the_wait_and_commits_nothing() {
    # shellcheck source=tests/support/terminal.sh
    source "$TESTS"/support/terminal.sh
    make_endless_gc
    open_terminal
    for redirection in '' '</dev/null >log 2>&1'; do
        : >log
        wipe
        enter "uxrun -- bash -c '$endless_gc' $redirection"
        eventually '{ screen; cat log; } | grep -q lingering'
        press C-c
        eventually '{ screen; cat log; } | grep -q "interrupted; transaction"'
        is_restored
    done
    not test -e f
}
