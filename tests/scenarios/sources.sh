# shellcheck shell=bash disable=SC2016
# What is true of every kind of source, shown mostly with a local directory.

# Adds $T/far, which has the files a, b and d/f, as the source s. Takes options for `uxfs source add`.
add_local_source() {
    mkdir -p "$T"/far/d
    echo 0 | tee "$T"/far/{a,b} >"$T"/far/d/f
    prints '' uxfs source add s "$T"/far "$@"
    dump "$T"/far >"$T"/before
}

source_is_as_before() { dump "$T"/far | diff "$T"/before -; }

# @test all
a_commit_reaches_the_source_and_an_undo_takes_it_back() {
    add_local_source --write
    uxrun --keep --name t -- sh -c 'cd s; echo 1 >>a; mv b d/c; rm d/f; mkdir e; ln -s a l
        chmod 700 a; echo 1 >../own'
    source_is_as_before
    prints $'A own\nM s/a\nR s/b -> s/d/c\nD s/d/f\nA s/e/\nA s/l' uxfs status
    uxfs diff -- s/a | prints $' 0\n+1' tail -n2

    prints '' uxfs commit
    prints own ls
    prints $'a\nd\ne\nl' ls "$T"/far
    prints c ls "$T"/far/d
    prints 700 stat -c %a "$T"/far/a
    uxfs diff r0..r1 -- s/a | prints +1 tail -n1

    uxfs undo --dry-run | prints 6 wc -l
    prints '' uxfs undo
    source_is_as_before
    prints '' ls

    prints '' uxfs restore r1 -- s/a
    prints $'0\n1' cat "$T"/far/a
    prints 0 cat "$T"/far/b
    prints '' uxfs fsck

    echo later >"$T"/far/a
    exits 121 uxfs undo
    prints later cat "$T"/far/a
}

finds_it_read_only() { has Read-only uxrun -- sh -c "! $* 2>&1"; }

# @test users ext4
one_is_read_only_unless_it_was_added_with_write() {
    add_local_source
    echo 0 >own
    finds_it_read_only tee s/a
    finds_it_read_only tee s/new
    finds_it_read_only rm s/a
    finds_it_read_only mkdir s/e
    finds_it_read_only chmod 600 s/a
    finds_it_read_only mv s/a s/z
    finds_it_read_only mv own s
    finds_it_read_only truncate -s0 s/d/f
    prints 0 uxrun -- sh -c 'rmdir s || mv s z || cat s/a'
    source_is_as_before
    prints own ls
}

# Usage: cannot_add PATH URL MESSAGE
cannot_add() {
    exits 1 uxfs source add "$1" "$2"
    said "$3"
}

# @test on ext4 user
a_bad_place_or_url_is_refused_with_a_remedy() {
    add_local_source
    touch taken
    cannot_add s/in "$T"/far 'there is a source at'
    cannot_add taken "$T"/far 'would hide it'
    cannot_add no/such "$T"/far 'make it first'
    cannot_add ../out "$T"/far workspace
    cannot_add x ~ narrower
    cannot_add x "$T"/typo 'No such file'
    cannot_add x ftp://host/x 'give git\+URL\[#REF\], s3://'
    cannot_add x s3:// 'write s3://BUCKET/PREFIX'
    cannot_add x git+ext::id 'no URL of a repository'
    cannot_add x git+https://me:pass@host/r 'has a password'
    cannot_add x rclone:nowhere: 'rclone config'
    exits 2 uxfs source add x "$T"/far --cache lots
    said --cache
    exits 1 uxfs source remove x
    said 'no source at'
    exits 2 uxfs source lsit
    said "did you mean 'list'\?"

    stage true
    exits 1 uxfs source remove s
    said 'transaction t has that source'
    prints "[\"s\",\"$T/far\",false,null]" field '.[] | [.path, .url, .write, .pending]' uxfs source list --json
    prints '' uxfs abort
    prints '' uxfs source remove s
    prints '' uxfs source list
    prints taken uxrun ls
    prints '' ls "$(store)"/sources
}

# @test bases user
a_change_there_is_a_conflict_that_can_be_settled() {
    add_local_source --write
    seq 9 >"$T"/far/m
    stage 'echo ours | tee s/a s/b s/new >own; sed -i 1s/1/x/ s/m'
    echo theirs | tee "$T"/far/{a,b,new} >"$T"/far/other
    sed -i 9s/9/y/ "$T"/far/m
    prints $'s/a\ns/b\ns/m\ns/new' field '.conflicts[].path' exits 121 uxfs commit --json
    prints '' ls
    prints theirs cat "$T"/far/a

    prints '' uxfs commit --merge --ours s/a --theirs s/b --ours s/new
    prints ours cat "$T"/far/a
    prints theirs cat "$T"/far/b
    prints ours cat "$T"/far/new
    prints theirs cat "$T"/far/other
    prints 'x 2 3 4 5 6 7 8 y' paste -sd' ' "$T"/far/m

    uxfs undo
    prints theirs cat "$T"/far/a
    prints theirs cat "$T"/far/new
}

# @test bases user
a_mounted_view_commits_in_parts_and_goes_on() {
    add_local_source --write
    mount_view
    cd "$V"/s || return
    echo 1 | tee a >b
    uxfs savepoint --label l
    rm -r d
    uxfs rewind --label l
    prints '' uxfs commit -- a
    prints 1 cat "$T"/far/a
    prints 0 cat "$T"/far/b
    prints 1 cat a
    prints 1 cat b
    prints 0 cat d/f

    echo new >"$T"/far/c
    uxfs commit
    prints 1 cat "$T"/far/b
    prints new cat c
    echo 2 >>c
    uxfs commit
    prints $'new\n2' cat "$T"/far/c
    echo 3 >a
    uxfs abort
    prints 1 cat a
}

# @test on ext4 user
a_file_and_a_directory_may_take_each_others_place() {
    add_local_source --write
    mkdir in
    echo 1 >in/f
    uxrun -- sh -ec 'mv in s/; cd s; rm a; mv d a; echo 2 >d; mv b ..'
    prints b ls
    env -C "$T"/far grep -r . | prints $'a/f:0\nd:2\nin/f:1' sort
    uxfs undo
    source_is_as_before
    prints in ls
}

# @test on ext4 user
policy_check_and_audit_cover_it() {
    add_local_source --write
    policy 'agent a' 'allow write s/**' 'deny read s/b' 'ask write s/d/**'
    exits 120 with_policy --agent a -- sh -c 'cat s/b; echo 1 >s/a'
    said 'violation: read s/b'
    uxfs reject
    exits 120 uxrun --check 'grep 0 s/a' -- sh -c 'echo 1 >s/a'
    said check
    uxfs reject

    exits 122 with_policy --agent a -- cp s/a s/d/g
    prints f ls "$T"/far/d
    prints '' uxfs approve
    prints 0 cat "$T"/far/a
    prints 0 cat "$T"/far/d/g
    prints a field '.sources[].read[].path' uxfs show r1 --json
    uxfs audit | grep -oE '(source|change|DENIED) .*' | sed "s,$W/,,; s/ - .*//" | tr -s ' ' >"$T"/records
    prints "source s added ($T/far)"$'\nDENIED s/b\nchange s/d/g (A)' cat "$T"/records

    exits 122 uxrun -- sh -c 'mkdir -p s/.git/hooks; touch s/.git/hooks/pre-commit'
    said hook
}

# @test on ext4 user
what_is_pending_outlasts_gc_and_can_be_given_up() {
    add_local_source --write
    chmod 555 "$T"/far/d
    exits 123 uxrun -- sh -c 'echo 1 | tee s/a s/d/f >own'
    said 'yet to get 1 of the 2 edits of r1'
    exits 125 uxrun -- sh -c 'echo 2 >s/b'
    said 'yet to get an earlier commit'
    uxfs abort
    uxrun touch more
    uxfs gc --revisions 1
    exits 1 uxfs source remove s
    said 'source push'
    exits 123 uxfs source push
    prints '{"revision":1,"left":1,"total":2}' field '.sources[].pending | del(.error)' uxfs status --json

    prints '' uxfs source push --drop
    uxfs show r1 -- s/d/f | prints +1 tail -n1
    prints 1 cat "$T"/far/a
    prints 0 cat "$T"/far/d/f
    uxfs undo r1
    prints 0 cat "$T"/far/a
    prints 0 cat "$T"/far/d/f
    prints more ls
}

# Either nothing has left, or the revision stands and a push completes it.
# @test on ext4 user
a_commit_may_die_at_any_step() {
    local step status=0 old open='' rolled_back=0 completed=0
    # shellcheck source=tests/support/sweep.sh
    source "$TESTS"/support/sweep.sh
    add_local_source --write
    for ((step = 1; status != UNREACHED; step++)); do
        old=$(cat "$T"/far/a)
        [ -n "$open" ] || stage "echo $step | tee s/a s/d/f >own"
        status=$(fault "$step" die t)
        open=$(uxfs list)
        if [ -n "$open" ]; then
            prints "$old" cat "$T"/far/a
            rolled_back=$((rolled_back + 1))
        else
            prints '' uxfs source push
            cmp own "$T"/far/a
            cmp own "$T"/far/d/f
            completed=$((completed + 1))
        fi
    done
    test "$rolled_back" -gt 0
    test "$completed" -gt 0
}

# Only this test loads remotes.sh, which sets variables and puts another rclone on PATH.
serve_remotes() {
    # shellcheck source=tests/support/remotes.sh
    source "$TESTS"/support/remotes.sh
    prepare_remotes
    serve_drive
    serve_bucket
}

# @test on ext4 user
one_job_reads_all_three_and_its_report_arrives_only_on_success() {
    need /mnt/source/.cache/remotes/bin/weed 'run scripts/install-remotes'
    as_root serve_remotes
    # shellcheck source=tests/support/remotes.sh
    source "$TESTS"/support/remotes.sh
    make_origin
    put in/sales.csv 1,2
    uxfs source add code "git+file://$T/origin"
    uxfs source add data s3://pail --write
    uxfs source add docs rclone:gdrive:docs
    echo '(code/run; cat data/in/sales.csv docs/notes.txt) >data/report; exit $1' >job

    exits 1 uxrun sh job 1
    prints in/sales.csv keys
    prints 0 asked PUT
    prints '' uxrun sh job 0
    prints_exactly $'ran\n1,2\nfrom drive\n' s3 GET report

    mkdir ~/.aws
    echo s3-secret | tee ~/.aws/credentials ~/elsewhere >~/rclone.ini
    prints searched env AWS_SHARED_CREDENTIALS_FILE=~/elsewhere RCLONE_CONFIG=~/rclone.ini \
        uxrun --read ~ --discard -- \
        sh -c 'grep -rlas -e s3-s[e]cret -e drive-t[o]ken ~ /proc/[0-9]*/environ; echo searched'
    prints '' not grep -rla -e s3-secret -e drive-token "$(store)"
}
