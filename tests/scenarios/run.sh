# shellcheck shell=bash disable=SC2016,SC2154
# uxrun: what becomes of a job's writes, and how the outcome is reported. start_job sets $job.

# @test all
success_commits_and_failure_drops() {
    echo old >f
    exits 7 uxrun -- sh -c 'echo new >f; touch g; exit 7'
    said 'what it did is dropped'
    exits 137 uxrun -- sh -c 'echo new >f; kill -9 $$'
    prints old cat f
    prints f ls
    prints '' uxfs list

    exits 0 uxrun --mount . -m why -- sh -c 'echo new >f; touch g'
    said 'committed r1: 2 changes'
    echo new | cmp - f
    prints $'f\ng' ls
    prints '' uxfs list
    prints "$(id -u):$(id -g)" stat -c %u:%g g
}

workspace_and_documents() { dump_with_times "$W" && dump_with_times ~/documents; }

# @test all
a_failed_wipe_leaves_workspace_and_home_as_they_were() {
    mkdir -p d ~/documents
    echo 1 >d/f
    echo 2 >~/documents/thesis
    uxrun true
    workspace_and_documents >"$T"/before
    exits 7 uxrun -- sh -c 'rm -rf ./* ~/*; test -z "$(ls . ~ | grep -v :)" && exit 7'
    workspace_and_documents | diff "$T"/before -
}

# @test all
writes_outside_the_workspace_are_scratch() {
    echo cached >~/.cached
    exits 0 uxrun --read ~/.cached -- sh -ec 'ln ~/.cached linked; echo x >~/.new
        mkdir /tmp/d; echo t >/tmp/d/f; mv /tmp/d .; rm ~/.cached'
    said "were dropped, in $HOME"
    prints cached cat linked
    prints t cat d/f
    prints cached cat ~/.cached
    test ! -e ~/.new
}

# @test all
builds_and_commits_to_git() {
    git init -q
    echo 'int main(void) { return 0; }' >a.c
    echo 'all: a' >Makefile
    echo a >.gitignore
    git add .
    git commit -qm first
    echo '/* more */' >>a.c
    mkdir sub
    prints "$W"/sub env -C sub uxrun -- sh -c 'pwd; cd ..; make -s && git commit -qam x'
    ./a
    prints '' git fsck
    prints '' git status --short
    prints $'x\nfirst' git log --format=%s
}

# @test all
keep_and_resume() {
    exits 3 uxrun --name t --keep -- sh -c 'seq 30000 >big; echo 1 >small; echo s >/tmp/scratch; exit 3'
    said 't is kept'
    exits 125 uxrun --name t --new -- true
    said 'already exists'
    exits 1 uxrun --name t -- sh -c 'echo bad | tee -a big small /tmp/scratch >new; rm small; exit 1'
    said 'earlier work'
    uxrun --name t --discard -- rm big
    prints '' ls
    prints $'A big\nA small' uxfs status
    uxfs diff --scratch | prints $'@@ -0,0 +1 @@\n+s' tail -n2

    prints '' uxrun --name t -- cp /tmp/scratch .
    seq 30000 | cmp - big
    prints 1 cat small
    prints s cat scratch
    prints '' uxfs list
}

# @test users ext4
a_kept_run_can_be_mounted_and_a_mount_resumed_as_a_run() {
    uxrun --name t --keep -- touch a /tmp/x
    stage 'mv a b'
    prints $'.:\nb\n\n/tmp:\nx' uxrun --name t -- ls . /tmp
    prints b ls
}

# @test all
a_conflict_keeps_the_transaction() {
    echo base >f
    start_job 'echo ours >f' true --name t --result "$T"/r
    echo theirs >f
    job_exits 121
    prints theirs cat f
    prints '["t","conflict",121,0,null]' jq -c '[.transaction, .outcome, .status, .job_status, .revision]' "$T"/r
    prints f jq -r '.conflicts[].path' "$T"/r
    prints '[]' jq -c .violations "$T"/r
    prints '' uxfs commit --ours f
    prints ours cat f
}

result_of() {
    uxrun --result "$T"/r "$@" || true
    jq -c '[.outcome, .status, .job_status, .revision, .kept]' "$T"/r
}

# @test users ext4
the_result_file_tells_the_outcome() {
    prints '["committed",0,0,1,false]' result_of touch f
    prints '["unchanged",0,0,null,false]' result_of true
    prints '["dropped",121,121,null,false]' result_of sh -c 'exit 121'
    prints '["dropped",0,0,null,false]' result_of --discard touch g
    prints '["failed",127,null,null,false]' result_of missing
    prints '["failed",126,null,null,false]' result_of ./f
    prints '["kept",0,0,null,true]' result_of --keep touch g
    prints '["waiting",122,0,null,true]' result_of --review touch g
    prints '["failed",125,null,null,false]' result_of --mount nowhere true

    echo precious >~/file
    uxrun --result r -- ln -s ~/file r
    prints precious cat ~/file
    prints committed jq -r .outcome r
}

# Usage: finds_it_busy STATUS COMMAND...
finds_it_busy() {
    exits "$@"
    said 'another job is running'
    said hint:
}

# @test all
a_running_job_can_be_read_but_not_taken() {
    start_job 'echo 1 >f' 'echo 2 >>f' --name t
    prints running field '.[].state' uxfs list --json
    prints 'A f' uxfs status
    uxfs diff | prints +1 tail -n1
    finds_it_busy 125 uxrun --name t true
    finds_it_busy 1 uxfs mount . "$V" --name t --profile npm
    job_exits 0
    prints $'1\n2' cat f
}

# Kills the uxrun of a transaction that is named after the signal. Usage: kill_a_run SIGNAL STATUS
kill_a_run() {
    start_job 'echo 1 >f' true --name "$1"
    prints 'A f' uxfs status "$1"
    kill -"$1" "$job"
    prints '' cat <&9
    exits "$2" wait "$job"
}

# @test all
a_killed_uxrun_leaves_an_interrupted_transaction() {
    kill_a_run TERM 143
    kill_a_run KILL 137
    prints $'interrupted\ninterrupted' field '.[].state' uxfs list --json
    prints '' ls
    uxfs commit KILL
    prints 1 cat f
}

# @test on ext4 root
what_a_status_showed_is_there_after_a_reboot() {
    uxrun --name t --keep touch earlier
    start_job 'touch later' true --name t
    prints $'A earlier\nA later' uxfs status
    kill -KILL "$job"
    exits 137 wait "$job"
    echo another >"$T"/boot
    mount --bind "$T"/boot /proc/sys/kernel/random/boot_id
    prints $'A earlier\nA later' uxfs status
}

# Types KEYS at a uxrun on a terminal. Usage: answer KEYS ARGUMENTS
answer() { printf %s "$1" | script -qec "uxrun $2" /dev/null; }

# @test users ext4
on_a_terminal_it_asks() {
    has '\+hello' answer $'diff\ns\nc\n' "--review sh -c 'echo hello >f'"
    test -e f
    answer $'Drop\n' '--review touch g'
    test ! -e g
    exits 1 answer $'d\n' "sh -c 'touch g; false'"
    prints '' uxfs list
    exits 1 answer $'k\n' "sh -c 'touch g; false'"
    prints 'A g' uxfs status
}

# @test all
dirty_mapped_pages_are_committed() {
    seq 30000 >f
    uxrun -- probe map f abcd
    prints abcd3 head -n1 f
}

# Prints how many FUSE requests a job sends that reads the same files that many times.
requests_for() {
    uxrun --result "$T"/r -- sh -ec "for i in \$(seq $1); do cat d/* >/dev/null; test ! -e d/no; done" &&
        jq .requests "$T"/r
}

# A run may get a few stray requests, as when the host changes a directory that it has seen. Any
# that a warm read sent would come 500 times.
# @test all
a_warm_read_sends_no_request() {
    local few many
    mkdir d
    seq 100000 >d/big
    echo 1 >d/small
    ln -s small d/link
    few=$(requests_for 5)
    many=$(requests_for 505)
    echo "$few requests for 5 rounds, and $many for 505"
    test "$few" -gt 0
    test $((many - few)) -lt 100
}

# The last `exits` ended a line with CAUSE, and gave a hint on the next. Usage: hinted CAUSE [HINT]
hinted() { has "^uxrun: hint: ${2:-}" grep -A1 -e "$1\$" "$LAST_SAID"; }

# @test users ext4
bad_input_gets_a_cause_and_a_remedy() {
    exits 125 uxrun --mount "$T"/missing -- true
    hinted 'No such file or directory'
    exits 125 uxrun --name a/b -- true
    said 'it has a slash'
    exits 125 uxrun --result "$T"/missing/r -- touch f
    said 'cannot write the result'
    exits 125 uxrun --keep --discard -- true
    said 'exclude one another'
    exits 125 uxrun --kee -- true
    said 'unknown option --kee'
    exits 125 uxrun
    said 'no command'
    test ! -e ~/.local
    exits 127 uxrun -- no-such-program
    said 'cannot run no-such-program'

    as_root sh -ec 'mount -t tmpfs none /dev; mknod -m 666 /dev/null c 1 3' # as_root itself needs /dev/null
    exits 125 uxrun -- touch f
    hinted '/dev/fuse: No such file or directory' 'as root, run `modprobe fuse`'
    exits 1 uxfs mount . "$V"
    said 'modprobe fuse'
    exits 1 uxfs doctor
    prints '' uxfs list
    prints '' ls
}

# @test all
sixteen_first_jobs_at_once_all_land() {
    local i pid pids=()
    for i in {1..16}; do
        uxrun sh -c "mkdir -p d; echo $i >d/$i" &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do
        wait "$pid"
    done
    prints "$(seq 16)" ls -v d
    prints 16 field .revisions uxfs fsck --json
}

# @test bases user
home_can_be_the_workspace() {
    cd ~ || return
    mkdir documents
    exits 1 uxrun sh -c 'rm -rf ./* ./.[a-z]*; exit 1'
    uxrun touch f
    prints $'.gitconfig\n.local\ndocuments\nf' ls -A
}

# @test on ext4 user
a_job_never_gets_home_unasked() {
    uxfs init ~
    git init -q ~
    mkdir ~/notes
    cd ~/notes || return
    uxrun touch in ../.out
    test ! -e ~/.out
    prints in ls
    prints notes ls ~
}
