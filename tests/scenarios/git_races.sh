# shellcheck shell=bash
# On a live base, another git replaces the files that the job's git has open.

# shellcheck source=tests/support/git.sh
source "$TESTS"/support/git.sh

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

# @test on ext4 user
what_git_has_opened_can_still_be_read_after_a_gc_outside() {
    repo
    local files before
    files=".git/HEAD .git/config .git/logs/refs/heads/main .git/refs/heads/main $(echo .git/objects/??/* | cut -d' ' -f1)"
    before=$(echo "$files" | xargs cat | cksum)
    # shellcheck disable=SC2016
    start_job "n=3; for f in $files; do"' eval "exec $n<$f"; n=$((n + 1)); done' \
        'for n in 3 4 5 6 7; do cat <&$n; done | cksum'
    git switch -qc other
    git config a.b c
    git gc -q
    finish_job >"$T"/out
    prints "$before"$'\n0' cat "$T"/out
}

# @test on ext4 user
git_can_append_to_a_reflog_that_is_replaced_after_it_took_the_lock() {
    repo
    local line
    line="$(git rev-parse HEAD) $(git rev-parse HEAD) A <a@example.com> $(date +%s) +0000"
    start_job 'cd .git; : >refs/heads/main.lock; exec 3>>logs/refs/heads/main 4>>logs/HEAD' \
        "printf '%s\tappended\n' '$line' >&3; printf '%s\tappended\n' '$line' >&4; rm refs/heads/main.lock"
    uxrun -- git commit -q --allow-empty -m other
    job_exits 0
    for ref in HEAD main; do
        has appended git reflog "$ref"
        has 'commit: other' git reflog "$ref"
    done
    is_clean
}

# Without watches the view hears of no change, so this is as if the notice were late.
# @test on ext4 user
git_finds_the_copies_that_its_lock_made_though_it_had_looked_before() {
    repo
    uxrun() {
        unshare -Ur sh -c 'echo 0 >/proc/sys/user/max_inotify_watches; exec "$@"' - \
            unshare --map-user="$(id -u)" --map-group="$(id -g)" uxrun "$@"
    }
    start_job 'ls -lR .git >/dev/null; git reflog >/dev/null' 'git commit -q --allow-empty -m agent'
    command uxrun -- git commit -q --allow-empty -m other
    job_exits 0
    prints 'agent other base' subjects
    is_clean
}

# @test bases user
a_ref_that_is_written_outside_later_does_not_show_and_still_merges() {
    repo
    git branch packed
    git pack-refs --all
    start_job 'git status -s' 'git for-each-ref --format="%(refname:short) %(subject)"
        git switch -q packed; echo 2 >a; git commit -qam agent; git switch -q main; git branch topic' --name t
    git branch topic
    git tag v1
    git branch -f packed "$(git commit-tree -p HEAD -m outside 'HEAD^{tree}')"
    finish_job >"$T"/out
    prints $'main base\npacked base\n0' cat "$T"/out
    prints 'agent outside base' subjects packed
    prints 'main packed topic v1' xargs < <(git for-each-ref --format='%(refname:short)')
    is_clean
}

# @test bases user
what_a_partial_commit_landed_shows_in_the_rest() {
    repo
    job 'git branch topic; echo 2 >a'
    uxfs commit t -- .git
    uxrun --name t -- sh -ec 'git status -s; git rev-parse --verify topic'
}

# @test bases user
the_reflog_of_a_job_ends_with_the_commit_that_it_is_on() {
    repo
    start_job 'git status -s' 'git log --no-walk=unsorted --format=%s HEAD HEAD@{0} main@{0}'
    mine b outside
    finish_job >"$T"/out
    prints $'base\n0' cat "$T"/out
}

# @test on ext4 user
a_pack_that_git_listed_and_opened_outlasts_other_reads_and_a_gc_outside() {
    repo
    git gc -q
    mkdir many
    seq 300 | (cd many && split -l1)
    # shellcheck disable=SC2016
    start_job 'ls -l .git/objects/pack >/dev/null; exec 3<"$(echo .git/objects/pack/*.pack)"; cat many/* >/dev/null' \
        'head -c4 <&3; echo'
    mine b outside
    git gc -q
    finish_job >"$T"/out
    prints $'PACK\n0' cat "$T"/out
}

# Either side's objects fall into most of the 256 directories.
# shellcheck disable=SC2016
commit_many='for i in $(seq 300); do echo "$who $i" >"$who$i"; done; git add .; git commit -qm "$who"'

commit_many_in() { (cd "$1" && who=$2 sh -ec "$commit_many"); }

# @test bases user
a_job_can_collect_garbage_after_commits_in_another_work_tree() {
    repo
    git worktree add -q -b side "$T"/side
    start_job "who=agent; $commit_many" 'git gc -q; git fsck --no-dangling'
    commit_many_in "$T"/side first
    commit_many_in "$T"/side second
    job_exits 0
    prints 'agent base' subjects
    prints 'second first base' subjects side
    is_clean
}

# @test on ext4 user
a_job_can_read_the_commits_of_a_work_tree_that_was_added_later() {
    repo
    start_job "who=agent; $commit_many" 'git log --all --patch | grep -c "^+outside"'
    git worktree add -q --detach "$T"/side
    commit_many_in "$T"/side outside
    finish_job >"$T"/out
    prints $'300\n0' cat "$T"/out
    is_clean
}

# @test on ext4 user
directories_of_objects_that_a_gc_removed_show_only_what_they_gain() {
    repo
    commit_many_in . early
    git ls-tree -r --format='%(objectname)' HEAD | sed 's|..|.git/objects/&/|' >"$T"/early
    git worktree add -q --detach "$T"/side
    mount_view
    (cd "$V" && git gc -q && git fsck --no-dangling)
    commit_many_in "$V" agent # makes some of them again
    commit_many_in "$T"/side outside
    local outside
    outside=$(git -C "$T"/side rev-parse HEAD)
    prints 300 grep -c '^+outside' <(git -C "$V" show "$outside")
    while read -r object; do not test -e "$V/$object"; done <"$T"/early

    uxfs savepoint t --label read
    git -C "$V" gc -q
    uxfs rewind t --label read
    prints 300 grep -c '^+outside' <(git -C "$V" show "$outside")
    uxfs commit t
    prints 'agent early base' subjects
    is_clean
    uxfs undo
    prints 'early base' subjects
    is_clean
    (cd "$T"/side && is_clean)
}

# @test on ext4 user
a_directory_that_is_only_named_like_one_of_objects_stays_the_jobs_own() {
    mkdir objects
    start_job 'mkdir objects/ab' 'test ! -e objects/ab/outside'
    mkdir objects/ab
    touch objects/ab/outside
    job_exits 0
}

# @test on ext4 user
a_short_id_finds_an_outside_object_in_a_directory_that_the_view_made() {
    git init -q
    mount_view
    prints aa34eab5 cut -c-8 <(echo 199 | git -C "$V" hash-object -w --stdin)
    prints 199 git -C "$V" cat-file -p aa34eab5
    prints aaacbe66 cut -c-8 <(echo 142 | git hash-object -w --stdin)
    eventually git -C "$V" cat-file -e aaacbe66
    prints 199 git -C "$V" cat-file -p aa34eab5
}

# @test bases user
a_local_clone_lands_whole_after_a_gc_on_either_side() {
    repo
    echo '/c[0-9]' >.git/info/exclude
    git gc -q
    mine b loose
    job 'git clone -q . c1; git -C c1 commit -q --allow-empty -m work'
    git gc -q
    uxfs commit t
    (cd c1 && is_clean && prints 'work loose base' subjects)
    is_clean

    mine b later
    uxrun -- sh -ec 'git clone -q . c2; git gc -q'
    (cd c2 && is_clean && prints 'later loose base' subjects)
    is_clean

    uxrun -- git clone -q . c3
    (cd c3 && is_clean)
    uxfs undo
    not test -e c3
    is_clean

    uxrun -- git clone -q . /tmp/c4 2>"$T"/said
    has 'nothing changed' cat "$T"/said
}
