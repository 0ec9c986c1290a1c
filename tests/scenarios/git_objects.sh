# shellcheck shell=bash
# git's objects at a commit: what either side has packed, pruned or damaged.

# shellcheck source=tests/support/git.sh
source "$TESTS"/support/git.sh

prune() { git reflog expire --expire=now --all && git gc -q --prune=now; }

# @test bases user
the_users_gc_harms_no_job() {
    repo
    job 'for i in 1 2 3; do echo $i >j$i; git add .; git commit -qm j$i; done; echo 1 >c; git add c'
    git gc -q --prune=now
    job 'git fsck; git commit -qm c'
    uxfs commit
    prints 'c j3 j2 j1 base' subjects
    is_clean
}

# @test bases user
commits_whose_parents_were_pruned_do_not_land_broken() {
    repo
    git switch -qc gone && mine g gone && git switch -q main
    job 'git branch copy gone'
    git branch -qD gone
    prune
    if [ "$(field '.[0].base' uxfs list --json)" = snapshot ]; then
        uxfs commit
        prints gone git show copy:g
    else
        exits 121 uxfs commit --ours .
        said pruned
        uxfs commit --theirs .
    fi
    is_clean
}

# @test bases user
tags_of_what_was_pruned_do_not_land_broken() {
    repo
    git switch -qc gone && mine g gone && git switch -q main
    git tag -am inner inner main
    job 'git tag -am note commit gone; git tag -am note tag inner
        git tag -am note blob gone:g; git tag -am note tree gone:
        git tag listing $(git ls-tree gone g | git mktree)
        git tag -am note whole-blob main:a; git tag -am note whole-tree main:'
    git branch -qD gone && git tag -d inner
    prune
    if [ "$(field '.[0].base' uxfs list --json)" = snapshot ]; then
        uxfs commit
        prints $'blob\ncommit\nlisting\ntag\ntree\nwhole-blob\nwhole-tree' git tag
        prints gone git show listing:g
    else
        exits 121 uxfs commit
        said pruned
        uxfs commit --theirs .
        prints $'whole-blob\nwhole-tree' git tag
    fi
    is_clean
}

# `git stash -u` records that there was no untracked file with a commit of the empty tree.
# @test bases user
the_empty_tree_and_the_empty_file_land_though_they_were_pruned() {
    repo
    git switch -qc gone && : >empty && git add empty && git commit -qm gone && git switch -q main
    # Another author, so that the job's stash shares no commit with this one.
    echo 2 >a && GIT_AUTHOR_NAME=other git stash -qu
    git gc -q
    job 'echo 3 >a; git stash -qu; : >blank; git add blank; git commit -qm blank'
    git branch -qD gone && git stash drop -q
    prune
    uxfs commit
    prints 3 git show stash:a
    prints 'blank base' subjects
    is_clean
}

# An index remembers trees that match its entries, and the sides of conflicts that were resolved.
# @test bases user
the_caches_of_an_index_name_nothing_that_was_pruned() {
    repo
    git switch -qc copied && mkdir d && cp a d && git add d && git commit -qm copied
    git switch -qc other main && mine a other
    git switch -q main && mine a ours
    git gc -q
    job 'git read-tree -mu copied' trees
    job 'git merge other || git checkout --ours a; git add a; git merge --quit; git rm -q b' sides
    git branch -qD copied other
    prune
    uxfs commit trees
    is_whole
    prints 1 git show :d/a
    uxfs undo
    uxfs commit sides
    is_whole
    prints 'D  b' git status -s
}

# @test on ext4 user
a_jobs_gc_replaces_what_it_packed_and_no_more() {
    repo
    git repack -qd
    mine b two
    job 'git gc -q --prune=now'
    mine b three
    env --ignore-signal=CHLD uxfs commit
    has '^packs: 1$' git count-objects -v
    has '^count: 3$' git count-objects -v
    uxfs undo
    is_clean
}

# @test on ext4 user
a_job_cannot_damage_the_objects() {
    repo
    git repack -qd
    mine b loose
    local planted
    planted=$(echo future | git hash-object --stdin | sed 's|..|&/|')
    uxrun -- sh -ec "cd .git/objects; chmod -R u+w .; for f in ??/* pack/*; do echo junk >\$f; done
        mkdir -p $(dirname "$planted"); echo junk | tee $planted pack/pack-1.pack >pack/pack-1.idx"
    uxrun -- sh -c 'rm -r .git/objects/*'
    mine c future
    is_clean
    exits 121 uxrun -- sh -c 'echo junk >.git/refs/heads/main; echo junk >.git/index'
    is_clean
}

# @test on ext4 user
a_pack_whose_index_lies_is_left_out() {
    repo
    git init -q "$T"/other
    echo 2 | git -C "$T"/other hash-object -w --stdin | git -C "$T"/other pack-objects -q "$T"/pack
    python3 - "$T"/pack-*.idx "$(git rev-parse HEAD:a)" <<'PYTHON'
import hashlib, os, struct, sys
wanted, index = bytes.fromhex(sys.argv[2]), open(sys.argv[1], "rb").read()
counts = b"".join(struct.pack(">I", first >= wanted[0]) for first in range(256))
body = index[:8] + counts + wanted + index[1052:-20]
os.remove(sys.argv[1])
open(sys.argv[1], "wb").write(body + hashlib.sha1(body).digest())
PYTHON
    uxrun -- cp "$T"/pack-* .git/objects/pack/
    prints 1 git show HEAD:a
    prints '' ls .git/objects/pack
}

# Commits, with --theirs on a live base, where no snapshot has what was pruned.
commit_after_pruning() {
    if [ "$(field '.[0].base' uxfs list --json)" = snapshot ]; then
        uxfs commit
    else
        exits 121 uxfs commit
        said pruned
        uxfs commit --theirs .git
    fi
}

# @test bases user
a_new_work_tree_names_nothing_that_was_pruned() {
    repo
    git switch -qc gone && mine g gone && git switch -q main
    job 'git worktree add -q --detach w gone'
    git branch -qD gone && prune
    commit_after_pruning
    prints gone cat w/g
    git -C w add -A && git -C w commit -q --allow-empty -m later
    git gc -q
    is_whole
}

# @test on ext4 user
a_work_tree_that_comes_back_names_nothing_that_was_pruned() {
    repo
    uxrun -- sh -c 'git worktree add -qb feat w; cd w; echo f >f; git add f; git commit -qm f'
    git gc -q
    uxfs undo
    prune
    uxfs undo
    git gc -q
    git -C w add f && git -C w commit -qm again
    prints f git show feat:f
    is_whole
}

# @test bases user
an_unfinished_merge_names_nothing_that_was_pruned() {
    repo
    git switch -qc gone && mine g gone && git switch -q main
    job 'git merge -q --no-ff --no-commit gone'
    git branch -qD gone && prune
    commit_after_pruning
    git add -A && git commit -qm merged
    prints gone git show :g
    is_clean
}

# @test on ext4 user
a_redo_stops_at_a_rebase_whose_autostash_was_pruned() {
    repo
    echo dirty >b
    uxrun -- sh -c 'GIT_SEQUENCE_EDITOR="sed -i 1ibreak" git rebase -qi --autostash HEAD'
    uxfs undo
    prune
    exits 121 uxfs undo
    said pruned
    prints dirty cat b
}

# @test on ext4 user
a_gc_does_not_count_as_using_a_work_tree() {
    repo
    git worktree add -qb feat w
    job 'git worktree remove w'
    git gc -q
    uxfs commit
    prints 1 count_lines git worktree list
    is_clean
}

# @test on ext4 user
a_gc_does_not_stop_the_undo_of_a_work_tree() {
    repo
    uxrun -- git worktree add -qb feat w
    git gc -q
    uxfs undo
    prints 1 count_lines git worktree list
    is_clean
}
