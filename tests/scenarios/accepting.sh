# shellcheck shell=bash
# Committing the state at a savepoint, while what came later stays staged.
# shellcheck source=tests/support/live.sh
. "$TESTS"/support/live.sh
# shellcheck source=tests/support/git.sh
. "$TESTS"/support/git.sh
# shellcheck source=tests/support/random_edits.sh
. "$TESTS"/support/random_edits.sh
# shellcheck source=tests/support/seed.sh
. "$TESTS"/support/seed.sh

# step SCRIPT LABEL: runs the script in the job, and marks the state that it leaves.
step() {
    inside "$1"
    uxfs savepoint t --label "$2"
}

# @test bases user
later_changes_to_the_same_files_stay_staged() {
    mkdir old && echo 0 | tee text old/f >gone
    detach
    step 'echo 1 >>text; mv old new; rm gone; mkdir made; echo 1 >made/f' one
    step 'echo 2 >>text; mv new newer; echo back >gone; rm -r made' two
    inside 'echo 3 >>text; exec >>log; echo before; (until [ -e /tmp/go ]; do sleep .05; done; echo after) 2>&- &'

    has '^A made/f' uxfs commit t@one --dry-run
    exits 0 uxfs commit t@one
    said 'the rest stays staged'
    prints '0 1 0 1' sh -c 'cat text new/f made/f | xargs'
    prints 'made new text' sh -c 'ls | xargs'
    inside 'touch /tmp/go; until grep -q after log; do sleep .05; done'
    prints '0 1 2 3 0 back before after' inside 'cat text newer/f gone log | xargs'
    prints $'A gone\nA log\nD made/f\nR new/f -> newer/f\nM text' uxfs status t
    prints +2 matching '^[-+][0-9]' uxfs diff t@one..t@two -- text

    uxfs rewind t --label two
    prints '0 1 2 gone newer text' inside '(cat text; ls) | xargs'
    uxfs stop t
    uxfs commit t
    prints '0 1 2 gone newer text' sh -c '(cat text; ls) | xargs'
    uxfs undo
    prints '0 1 made new text' sh -c '(cat text; ls) | xargs'
}

# @test bases user
the_users_edit_is_never_overwritten_by_what_came_later() {
    seq 9 | tee merged >other
    detach
    step 'sed -i 1s/^/one/ merged' one
    inside 'sed -i 5s/^/two/ merged other'
    sed -i 9s/^/user/ merged other
    exits 121 uxfs commit t@one
    uxfs commit t@one --merge
    prints 'one1 2 3 4 5 6 7 8 user9' xargs -a merged
    exits 121 uxfs commit t
    said 'merged: '
    said 'other: '
    uxfs commit t --merge
    prints 'one1 2 3 4 two5 6 7 8 user9' xargs -a merged
    prints '1 2 3 4 two5 6 7 8 user9' xargs -a other
}

# @test bases user
git_commits_land_one_savepoint_at_a_time() {
    repo
    detach
    step 'echo 1 >f; git add f; git commit -qm one' one
    inside 'echo 2 >>f; git commit -qam two'
    echo mine >mine && git add mine && git commit -qm mine
    uxfs commit t@one
    prints 'one mine' sh -c 'git log -2 --format=%s | xargs'
    is_clean
    uxfs commit t
    prints 'two one mine' sh -c 'git log -3 --format=%s | xargs'
    prints 1 sh -c 'git log --format=%s | grep -cx one'
    is_clean
}

# @test on ext4 user
it_is_reviewed_and_checked_as_it_was_then() {
    git init -q
    uxrun --keep --name t -- sh -c 'echo good >state; echo 1 >part'
    uxfs savepoint t --label good
    uxrun --keep --name t -- sh -c 'echo bad >state; echo 2 >part; echo x >.git/hooks/pre-commit'
    uxfs savepoint t --label bad
    uxfs commit t -- part
    exits 2 uxfs commit t@good -- state
    exits 1 uxfs commit t@none
    exits 122 uxfs commit t@bad
    uxfs commit t@good --check 'grep -x good state && grep -x 2 part'
    prints 'good 2' sh -c 'cat state part | xargs'
    exits 122 uxfs commit t
    test ! -e .git/hooks/pre-commit
}

# @test on ext4 user
a_resumed_run_that_fails_afterwards_keeps_the_earlier_work() {
    echo 0 >a
    uxrun --keep --name t -- mv a b
    uxfs savepoint t --label one
    uxrun --keep --name t -- mv b c
    uxrun --name t -- sh -c 'touch began; until [ -e /tmp/go ]; do sleep .05; done; exit 1' &
    eventually 'uxfs exec t -- test -e began'
    uxfs commit t@one
    uxfs exec t -- touch /tmp/go || true
    exits 1 wait $!
    prints 'R b -> c' uxfs status t
    uxfs commit t
    prints 0 cat c
}

LIST='find . -mindepth 1 -printf "%p %y %m\n" | sort; grep -r . | sort'

is_at() { diff <(cd "$T/states/$1" && sh -c "$LIST") <("${@:2}" "$LIST"); }

# @test bases user
random_states_are_accepted_and_rewound_as_plain_directories_would_be() {
    local change script seed round first=0 count=0 chosen
    choose_seed
    RANDOM=$seed
    mkdir -p d/s e "$T"/states && echo 0 | tee a b d/{a,b} d/s/a >e/a
    cp -a . "$T"/states/now
    detach
    for round in {1..14}; do
        for _ in 1 2 3; do
            script=
            for _ in 1 2 3; do draw_change && script+="$change; "; done
            echo "$count: $script"
            (cd "$T"/states/now && sh -c "$script true" 2>/dev/null)
            uxfs exec t -- sh -c "$script uxfs savepoint --label $count" 2>/dev/null
            cp -a "$T"/states/{now,"$count"}
            count=$((count + 1))
        done
        first=$((first + RANDOM % (count - first)))
        echo "round $round accepts $first"
        uxfs commit "t@$first"
        is_at "$first" sh -c
        is_at now uxfs exec t -- sh -c
        [ $((RANDOM % 2)) = 0 ] || continue
        chosen=$((first + RANDOM % (count - first)))
        echo "rewinds to $chosen"
        uxfs rewind t --label "$chosen"
        is_at "$chosen" uxfs exec t -- sh -c
        rm -r "$T"/states/now && cp -a "$T"/states/{"$chosen",now}
        while [ "$count" -gt $((chosen + 1)) ]; do rm -r "$T/states/$((--count))"; done
    done
    uxfs stop t
    uxfs commit t
    is_at now sh -c
    uxfs fsck
}

# @test bases user
a_fork_from_after_the_savepoint_loses_nothing_in_either_order() {
    local first
    for first in t@one f; do
        echo 0 >a
        detach
        step 'echo 1 >a' one
        inside 'echo 2 >a'
        uxfs fork t --name f
        uxfs stop t
        uxfs commit $first
        if [ $first = f ]; then
            exits 121 uxfs commit t@one
        else
            exits 121 uxfs commit f
            uxfs commit f --ours a
        fi
        prints 2 cat a
        uxfs abort t
    done
}

# @test bases user
hard_links_stay_linked_in_what_came_later() {
    echo 0 >a && ln a b && ln a c
    detach
    step 'echo 1 >>a' one
    step 'echo 2 >>a; rm c' two
    inside 'echo 3 >>b'
    uxfs commit t@one
    prints '0 1 0 1 0 1' sh -c 'cat a b c | xargs'
    uxfs commit t@two
    prints '0 1 2 3 0 1 2 3' inside 'cat a b | xargs'
    uxfs stop t
    uxfs commit t
    prints '0 1 2 3' xargs -a a
    test a -ef b
}

add_row() {
    inside "echo 'insert into t values ($1); select $1;' >/tmp/in; until grep -qx $1 /tmp/out; do sleep .05; done"
}

# Reads a copy, since even a reader applies the log.
has_last_row() { cp db* "$T" && prints "$1" sqlite3 "$T"/db 'select max(n) from t'; }

# @test bases user
a_database_that_the_job_holds_open_lands_again_and_again() {
    local row
    detach
    inside 'mkfifo /tmp/in; sqlite3 db <>/tmp/in >/tmp/out 2>&1 &'
    inside 'echo "pragma journal_mode = wal; create table t (n);" >/tmp/in'
    for row in 1 2 3; do
        add_row $row
        uxfs commit t
        has_last_row $row
    done
    for row in 4 5 6 7; do
        add_row $row
        uxfs savepoint t --label $row
    done
    for row in 4 5 6; do
        [ $row != 5 ] || uxfs stop t
        uxfs commit t@$row
        has_last_row $row
    done
    sqlite3 db 'insert into t values (99)'
    exits 121 uxfs commit t
}

# @test bases user
what_came_later_is_still_newer_for_make() {
    detach
    step 'echo 1 >in; sleep .02; cp in out; sleep .02' one
    inside 'echo 2 >in'
    uxfs commit t@one
    inside 'test in -nt out'
}

# @test bases user
a_file_that_an_earlier_savepoint_committed_has_not_changed_outside() {
    echo 0 | tee a >b
    detach
    step 'cat a; echo 1 >a' one
    step 'echo 2 >b' two
    inside 'chmod 600 a'
    uxfs commit t@one
    exits 0 uxfs commit t@two
    did_not_say 'changed outside'
    uxfs commit t
    prints 600 stat -c %a a
}

# @test bases user
a_file_whose_mtime_the_commit_renewed_is_still_the_jobs() {
    echo 0 | tee a b c >d
    detach
    step 'echo 1 >a' one
    step 'touch b c' two
    inside 'mv b moved; rm c'
    uxfs commit t@one
    echo 9 >c
    uxfs commit t@two
    exits 121 uxfs commit t
    said 'conflict: c: '
    did_not_say 'conflict: b'
    uxfs commit t --theirs c
    prints '9 0' sh -c 'cat c moved | xargs'
    step 'echo 2 >a' three
    step 'echo 1 >e; sleep .02; echo 1 >d' four
    step 'rm e' five
    inside 'mv d f'
    uxfs commit t@three
    uxfs commit t@four
    uxfs commit t@five
    uxfs commit t
    prints 1 cat f
}
