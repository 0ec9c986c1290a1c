# shellcheck shell=bash
# Commits beside an editor that keeps running `git status`, and so rewrites git's index.

make_repository() {
    local file
    git init -q "$@"
    for file in a b c; do echo $file >$file; done
    git add .
    git commit -qm first
}

# Gives git's index something to refresh, and checks that git has written it.
refresh_index() {
    local inode
    inode=$(stat -c %i .git/index)
    touch -d @$RANDOM c
    git status -s >/dev/null
    lacks "^$inode\$" stat -c %i .git/index
}

# @test bases user
a_refreshed_index_is_no_conflict() {
    make_repository
    stage 'echo more >>a; git commit -qam second'
    refresh_index
    uxfs commit
    prints '' git status -s
    prints $'second\nfirst' git log --format=%s
    prints '' git fsck
}

# @test on ext4 user
every_kind_of_index_is_understood() {
    local version
    make_repository --object-format=sha256
    touch new
    git add -N new
    for version in 3 4; do
        git update-index --index-version $version
        stage 'echo more >>a; git add a'
        refresh_index
        uxfs commit
    done
    prints $'M  a\n A new' git status -s
}

# @test bases user
a_refresh_in_the_transaction_gives_way() {
    make_repository
    stage 'refresh_index; touch made'
    echo more >>b
    git add b
    uxfs commit
    prints $'M  b\n?? made' git status -s
}

# @test bases user
two_changes_to_one_entry_of_the_index_conflict() {
    make_repository
    stage 'git rm -q --cached a'
    git update-index --chmod=+x a
    exits 121 uxfs commit
    said 'conflict: a: staged'
}

# @test bases user
a_passing_lock_does_not_stick() {
    make_repository
    touch .git/index.lock
    stage 'echo more >>a; git commit -qam second'
    exits 121 uxfs commit
    said 'if none is running remove .git/index.lock'
    prints first git log --format=%s
    rm .git/index.lock
    uxfs commit
    prints $'second\nfirst' git log --format=%s
}

# @test bases user
jobs_commit_beside_a_busy_editor() {
    local i
    make_repository
    while [ ! -e "$T"/stop ]; do
        git status -s &>/dev/null || true
        sleep 0.02
    done &
    for i in {1..15}; do uxrun sh -c "echo $i >>a; git commit -qam $i"; done
    touch "$T"/stop
    wait
    prints '' git status -s
    prints '' git fsck
    prints 16 git rev-list --count HEAD
}

# @test bases user
the_index_may_be_refreshed_again_at_any_step_of_a_commit() {
    local step status=0 unreached=77 refresh="touch -d @\$RANDOM $W/b; git -C $W status -s"
    git init -q
    echo 0 | tee a >b
    git add .
    git commit -qm first
    for ((step = 1; status != unreached; step++)); do
        uxrun --keep --name t sh -c "echo $step >a; git add a"
        eval "$refresh"
        status=$(status_of probe fault $step "run:$refresh" "$W" t)
        [ "$status" = 0 ] || [ "$status" = $unreached ] || fail "step $step: status $status"
        prints $step git show :a
    done
}
