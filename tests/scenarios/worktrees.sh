# shellcheck shell=bash disable=SC2016
# A work tree whose git directory is elsewhere commits together with that directory.

readonly COMMIT_SECOND='echo 2 >f; git commit -qam second'

make_repository() {
    git init -q "$1"
    echo 1 >"$1"/f
    git -C "$1" add f
    git -C "$1" commit -qm first
}

# Makes the workspace a linked work tree of $T/main, on the branch `side`.
link_workspace() {
    make_repository "$T"/main
    git -C "$T"/main worktree add -qb side "$W"
}

# @test all
a_linked_tree_commits_with_its_repository_or_vanishes() {
    link_workspace
    dump_with_times "$T"/main >"$T"/before
    exits 1 uxrun sh -ec 'echo 2 >f; git commit -qam lost; false'
    dump_with_times "$T"/main | diff "$T"/before -

    uxrun --read "$T"/main --keep sh -ec "$COMMIT_SECOND; echo scratch >$T/main/f"
    uxfs status | prints $'M ../main/.git/logs/refs/heads/side\nM ../main/.git/refs/heads/side\nM f' \
        grep -e ' f$' -e heads/side
    uxfs diff | prints 1 grep -c ^diff
    prints "M ${T#/}/main/f" uxfs status --scratch
    exits 122 uxfs commit
    prints '' uxfs approve
    prints '' git fsck
    prints '' git status --short
    prints $'second\nfirst' git -C "$T"/main log --format=%s side
    prints 2 cat f
    prints 1 cat "$T"/main/f
    uxfs fsck
    prints '' find "$T" -name '.uxfs-*'
}

# @test bases user
a_branch_that_moved_outside_gets_both_commits() {
    link_workspace
    uxrun --keep sh -ec "$COMMIT_SECOND"
    git commit -qm outside --allow-empty
    prints '' uxfs commit
    prints 2 cat f
    prints '' git status --short
    prints $'second\noutside\nfirst' git log --format=%s
}

both_trees() { dump "$W" && dump "$T"/main; }

# @test bases user
a_commit_may_die_at_any_step() {
    local step listed
    link_workspace
    uxrun --keep --name t sh -ec "$COMMIT_SECOND"
    both_trees >"$T"/old
    for ((step = 1; ; step++)); do
        probe fault "$step" die "$W" t || true
        listed=$(uxfs list)
        [[ $listed = *open* ]] || break
        both_trees | diff "$T"/old -
    done
    test "$step" -gt 30
    git fsck
    prints 2 cat f
    prints '' git status --short
    prints 2 git show :f
}

# @test on ext4 user
a_submodule_commits_with_its_git_directory() {
    make_repository "$T"/lib
    git init -q
    git -c protocol.file.allow=always submodule -q add "$T"/lib 'a lib'
    cd 'a lib' || return
    uxrun sh -ec "$COMMIT_SECOND"
    prints '' git status --short
    prints $'second\nfirst' git log --format=%s
}

# @test on ext4 user
other_trees_inside_a_bare_repository_do_not_commit() {
    make_repository "$T"/seed
    git clone -q --bare "$T"/seed "$T"/bare
    git -C "$T"/bare worktree add -q ours
    git -C "$T"/bare worktree add -q theirs
    cd "$T"/bare/ours || return
    uxrun sh -ec 'echo 2 | tee f >../theirs/f; git commit -qam second'
    prints 2 cat f
    prints 1 cat ../theirs/f
    prints '' git status --short
    prints $'second\nfirst' git log --format=%s
}

# @test on ext4 user
a_job_cannot_point_a_later_one_at_a_directory() {
    local target
    git init -q "$T"/main
    git -C "$T"/main commit -qm first --allow-empty
    git -C "$T"/main worktree add -q "$T"/other
    for target in ~ "$T"/main/.git "$T"/main/.git/worktrees/other; do
        uxrun sh -c "echo gitdir: $target >.git" || uxfs approve
        exits 122 uxrun touch "$target"/planted
        uxfs reject
    done
    prints '' find "$T" -name planted
}

# @test on ext4 user
an_undo_with_theirs_leaves_a_used_work_tree_whole() {
    git init -q && git commit -q --allow-empty -m base
    uxrun -- git worktree add -qb feat w
    echo staged >w/s && git -C w add s && echo later >w/s
    uxfs undo --theirs w
    prints staged git -C w show :s
    prints feat git -C w branch --show-current
    prints base git -C w log --format=%s
}
