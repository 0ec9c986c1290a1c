# shellcheck shell=bash
# A job whose git sees files, refs and an index from different moments.

# shellcheck source=tests/support/git.sh
source "$TESTS"/support/git.sh

# @test on ext4 user
a_running_job_does_not_commit_the_reverse_of_the_users_commit() {
    repo
    git pack-refs --all
    start_job 'echo 2 >a; git add a' 'git commit -qm agent'
    mine b mine
    job_exits 0
    prints 'agent mine base' subjects
    prints a git show --format= --name-only
    is_clean
}

# @test on ext4 user
a_running_job_builds_on_what_the_user_committed() {
    repo
    touch -d yesterday b && git status -s # so that the job's git does not read it
    start_job 'echo 2 >a; git commit -qam first' 'echo more >>b; git commit -qam second'
    mine b mine
    job_exits 0
    prints $'mine\nmore' git show HEAD:b
    is_clean
}

# @test on ext4 user
a_reset_in_a_job_does_not_clear_away_the_users_commit() {
    repo
    touch -d yesterday b && git status -s # so that the job's git does not read it
    start_job 'echo 2 >a; git commit -qam agent' 'git reset -q --hard' --name t
    mine b mine
    job_exits 121
    uxfs commit --theirs b
    prints mine cat b
    is_clean
}

# @test on ext4 user
a_jobs_git_does_not_write_back_an_index_that_is_out_of_date() {
    repo
    mkfifo "$T"/go
    job 'cp .git/index /tmp/read; echo; read -r _; cp /tmp/read .git/index.lock
        mv .git/index.lock .git/index' <"$T"/go >"$T"/out &
    exec 4>"$T"/go
    eventually test -s "$T"/out
    echo new >n
    git add n
    echo >&4
    wait $!
    uxfs commit
    prints 'A  n' git status -s
}

# @test on ext4 user
the_users_refresh_of_the_index_does_not_hide_a_jobs_edit() {
    repo
    git config core.checkStat minimal
    git config core.trustCtime false
    job true
    touch a
    git status -s
    job 'touch -r a /tmp/time; echo 2 >a; touch -r /tmp/time a'
    touch -d '+1 hour' .git/index
    job 'git commit -qam agent'
    uxfs commit
    prints 2 git show HEAD:a
}

# @test on btrfs user
a_job_in_a_linked_work_tree_does_not_revert_a_commit_that_its_snapshot_lacks() {
    mkdir main && cd main
    repo
    btrfs -q subvolume create ../linked
    git worktree add -q ../linked
    cd ../linked
    job 'echo 2 >a'
    mine b mine
    job 'git commit -qam agent'
    uxfs commit
    prints 'agent mine base' subjects
    prints a git show --format= --name-only
    is_clean
}

# @test on ext4 user
a_jobs_reset_does_not_bring_back_a_file_that_the_user_removed() {
    repo
    mine c old
    job 'git branch other'
    git rm -q c
    git commit -qm mine
    job 'git reset -q --hard; echo 2 >a; git commit -qam agent'
    exits 121 uxfs commit
    said 'conflict: c: .*put back'
    uxfs commit --theirs c
    is_clean
}

# @test bases user
what_a_job_committed_and_left_no_file_of_is_not_taken_for_the_users() {
    repo
    job 'echo agent >new; git add new; git commit -qm one; rm new; git status -s
        git update-index --cacheinfo "100644,$(echo agent | git hash-object -w --stdin),a"
        git commit -qm two'
    mine new mine
    mine a mine
    job 'cat new a || true'
    exits 121 uxfs commit
    said 'conflict: a: changed on main'
    said 'conflict: new: changed on main'
}

# @test bases user
the_users_drafts_in_a_jobs_commits_give_way_to_the_later_ones() {
    repo
    echo first | tee new a >b
    git add b
    job 'git add -A; git commit -qm one'
    echo second >a
    job 'echo agent >c; git add -A; git commit -qm two'
    echo last | tee new a >b
    git add . && git commit -qm mine
    uxfs commit
    prints $'last\nlast\nlast\nagent' cat new a b c
    is_clean
}

# @test on ext4 user
a_reset_to_what_the_job_had_read_gives_way_to_the_users_commit() {
    repo
    start_job 'grep -q 1 b; git status -s' 'git reset -q --hard; echo 2 >a; git commit -qam agent'
    mine b mine
    job_exits 0
    prints mine cat b
    is_clean
}
