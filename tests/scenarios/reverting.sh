# shellcheck shell=bash
# Undo and restore, in a repository that has been used since.

# shellcheck source=tests/support/git.sh
source "$TESTS"/support/git.sh

agent_commits() { uxrun -- sh -ec "echo 2 >a; git commit -qam agent; ${1:-}"; }

# @test all
an_undo_brings_back_all_that_git_shows() {
    repo
    git branch doomed "$(git commit-tree -m only-here 'HEAD^{tree}')"
    echo 0 >a && git stash -q
    echo staged >b && git add b
    git_state >"$T"/before
    uxrun -- sh -ec 'git commit -qm one; git switch -qc feature; git stash pop -q; git commit -qam two
        git branch -qD doomed; git tag v1; git remote add up /nowhere; echo 3 >c; git add c'
    git_state >"$T"/after
    git gc -q
    exits 0 uxfs undo
    said 'main is moved back to .* takes off 1 commit'
    git_state | diff "$T"/before -
    is_whole
    uxfs undo --check 'git fsck && git rev-parse -q --verify v1'
    git_state | diff "$T"/after -
    is_whole
}

# @test bases user
commits_that_were_built_on_are_reverted() {
    repo
    agent_commits 'echo draft >d'
    mine b mine
    echo staged >s && git add s
    exits 0 uxfs undo
    said 'a revert, [0-9a-f]+, takes the commits back on main'
    prints 'Revert agent mine agent base' subjects
    prints $'1\nmine' cat a b
    prints 'A  s' git status -s
    uxfs undo
    prints 'mine agent base' subjects
    is_whole
}

# @test on ext4 user
commits_that_were_pushed_are_reverted() {
    repo
    add_origin
    agent_commits
    git push -q origin main
    exits 0 uxfs undo
    said 'since they were pushed'
    prints 'Revert agent agent base' subjects
    is_clean
}

# @test on ext4 user
a_jobs_push_is_not_forgotten() {
    repo
    add_origin
    uxrun --scratch "$T"/origin -- sh -ec 'echo 2 >a; git commit -qam agent; git push -q origin main'
    uxfs undo
    prints 'agent base' subjects origin/main
    prints 'Revert agent agent base' subjects
}

# @test on ext4 user
a_pull_is_moved_back_and_not_reverted() {
    repo
    add_origin
    git -C "$T"/origin update-ref HEAD "$(git -C "$T"/origin commit-tree -p HEAD -m upstream 'HEAD^{tree}')"
    uxrun --read "$T" -- git pull -q --ff-only origin main
    uxfs undo
    prints base subjects --all
}

# @test on ext4 user
a_branch_that_was_made_from_them_gets_a_revert() {
    repo
    agent_commits
    git switch -qc next
    mine b mine
    uxfs undo
    prints 'Revert agent mine agent base' subjects
    prints 1 git show main:a
    is_clean
}

# @test on ext4 user
an_undo_from_another_branch_leaves_that_alone() {
    repo
    git branch old
    agent_commits 'echo new >c; git add c; git commit -qm more'
    git switch -q old
    uxfs undo
    prints base subjects --all
    is_clean
}

# @test bases user
an_undo_takes_no_object_that_a_later_commit_needs() {
    repo
    add_origin
    git -C "$T"/origin update-ref HEAD "$(git -C "$T"/origin commit-tree -p HEAD -m upstream 'HEAD^{tree}')"
    uxrun --read "$T" -- sh -ec 'git fetch -q; echo note >n; git hash-object -w n'
    git merge -q origin/main
    mine b note
    uxfs undo
    prints 'note upstream base' subjects
    is_clean
}

# @test on ext4 user
a_later_commit_to_the_same_file_is_a_conflict() {
    repo
    agent_commits
    mine a later
    exits 121 uxfs undo
    said 'conflict: a: '
    did_not_say '\.git'
    prints 'later agent base' subjects
}

# @test on ext4 user
an_undo_keeps_the_users_commits_that_the_job_only_merged() {
    repo
    git switch -qc feature && mine b mine && git switch -q main
    uxrun -- git merge -q feature
    git branch -qd feature
    uxfs undo
    prints base subjects
    has mine git log --all --format=%s
    is_clean
}

# @test on ext4 user
a_redo_after_a_prune_brings_back_the_files() {
    repo
    agent_commits
    uxfs undo
    git reflog expire --expire=now --all && git gc -q --prune=now
    exits 0 uxfs undo
    said pruned
    prints ' M a' git status -s
    is_whole
}

# @test bases user
a_restore_leaves_the_users_commits_on_the_branch() {
    repo
    agent_commits
    mine b mine
    git remote add up /nowhere
    git worktree add -q --detach "$T"/linked
    exits 0 uxfs restore r0
    said 'main keeps its commits'
    prints 1 cat a
    prints 'mine agent base' subjects
    has 'commit: mine' git reflog
    lacks '^[^ ]' git status -s
    prints up git remote
    git -C "$T"/linked status
    is_whole
}

# @test bases user
a_restore_takes_back_what_only_jobs_committed() {
    repo
    git_state >"$T"/before
    agent_commits
    uxrun -- sh -ec 'git commit -q --amend -m amended; git switch -qc feature; echo 3 >b; git commit -qam more'
    uxfs restore r0 -- a
    prints 'more amended base' subjects
    uxfs restore r0
    git_state | diff "$T"/before -
    is_whole
}

# @test bases user
a_repository_that_a_job_made_goes_only_while_it_is_unused() {
    echo 1 >a
    uxrun -- sh -ec 'git init -q; git add .; git commit -qm agent'
    git status -s
    uxfs restore r0
    not test -e .git
    uxfs undo
    mine b mine
    exits 121 uxfs undo
    said 'conflict: \.: this repository has been used since'
    exits 0 uxfs restore r0
    said 'stays as it is'
    prints 'mine agent' subjects
    is_whole
}

# @test bases user
a_deleted_repository_comes_back() {
    repo
    git_state >"$T"/before
    uxrun -- sh -ec 'rm -rf .git; git init -q; git commit -q --allow-empty -m new'
    uxfs undo
    git_state | diff "$T"/before -
    uxrun -- sh -c 'rm -r .git/*'
    uxfs restore r2
    git_state | diff "$T"/before -
    is_whole
}

# @test on ext4 user
a_failed_verification_takes_the_commits_back() {
    repo
    job 'echo 2 >a; git commit -qam agent'
    mine b mine
    exits 120 uxfs commit --verify false
    prints 'mine base' subjects
    is_clean
}

# @test on ext4 user
a_merge_that_a_job_concluded_is_resumed_only_where_it_was() {
    repo
    git switch -qc side && mine a side && git switch -q main && mine a main
    not git merge -q side
    agent_commits
    uxfs undo
    prints 'UU a' git status -s
    test -e .git/MERGE_HEAD
    agent_commits
    mine b mine
    exits 121 uxfs undo
    said 'conflict: a: .*only pulled or merged'
    uxfs restore r2
    not test -e .git/MERGE_HEAD
    prints $' M a\n M b' git status -s
}

# @test on ext4 user
an_undo_waits_for_the_users_rebase() {
    repo
    agent_commits
    mine b mine
    GIT_SEQUENCE_EDITOR='sed -i s/^pick/edit/' git rebase -qi HEAD~
    exits 121 uxfs undo
    said 'in progress'
    git rebase --continue
    uxfs undo
    is_clean
}

# @test bases user
a_revert_leaves_what_the_job_only_pulled() {
    mkdir gone && echo 1 >gone/f
    repo
    add_origin
    git clone -q "$T"/origin "$T"/other
    (cd "$T"/other && mkdir new && git rm -qr gone && mine new/f colleague && git push -q)
    uxrun --read "$T" -- sh -ec 'git pull -q origin main; echo 2 >a; git commit -qam agent'
    mine b mine
    exits 0 uxfs undo
    said 'what was only pulled or merged stays'
    prints 'Revert agent mine agent colleague base' subjects
    prints $'1\ncolleague' cat a new/f
    prints colleague subjects -1 origin/main
    is_clean
}

# @test on ext4 user
a_revert_leaves_what_the_job_rebased_onto() {
    repo
    git switch -qc feature && mine f first && git switch -q main && mine c fix && git switch -q feature
    uxrun -- sh -ec 'git rebase -q main; echo 2 >a; git commit -qam agent'
    mine b mine
    uxfs undo
    prints $'1\nfix\nfirst' cat a c f
    is_clean
}

# @test on ext4 user
a_push_that_is_undone_or_dropped_leaves_no_trace() {
    repo
    add_origin
    uxrun --read "$T" --mount . --mount "$T"/origin -- sh -ec 'echo 2 >a; git commit -qam agent; git push -q origin main'
    uxfs undo
    prints base subjects --all
    prints base git -C "$T"/origin log --format=%s
    exits 122 uxrun --read "$T" -- sh -ec 'echo 3 >a; git commit -qam agent; git push -q origin main'
    uxfs approve
    prints base subjects origin/main
}

# colleague SCRIPT: runs it in another clone of the origin, and pushes.
colleague() {
    [[ -d $T/other ]] || git clone -q "$T"/origin "$T"/other
    (cd "$T"/other && eval "$1" && git push -q)
}

# @test bases user
a_jobs_shallow_fetch_cuts_no_history() {
    repo
    mine b two
    add_origin
    job 'git fetch -q --depth 1'
    uxfs commit t
    prints 'two base' subjects
    colleague 'mine c three'
    job 'git fetch -q --depth 1; git reset -q --hard origin/main; git gc -q --prune=now'
    uxfs commit t
    prints 'three two base' subjects
    prints false git rev-parse --is-shallow-repository
    is_clean
}

# @test on ext4 user
what_a_needed_boundary_cuts_off_is_kept() {
    repo
    add_origin
    colleague 'git switch -qc side; mine s side; git switch -q main; git merge -q --no-ff -m merge side'
    job 'git fetch -q --depth 1; git reset -q --hard origin/main'
    uxfs commit t
    prints merge subjects
    prints base subjects --glob refs/uxfs/kept
    is_clean
    uxfs undo
    prints base subjects
    is_clean
}

# @test on ext4 user
a_shallow_clone_is_deepened_and_never_cut() {
    (mkdir "$T"/full && cd "$T"/full && repo && mine c two && mine c three && mine c four)
    git clone -q --depth 2 "file://$T/full" .
    uxrun --read "$T" -- git fetch -q --depth 1
    prints 'four three' subjects
    uxrun --read "$T" -- rm .git/shallow
    is_whole
    uxrun --read "$T" -- git fetch -q --deepen 1
    prints 'four three two' subjects
    is_whole
    (cd "$T"/full && mine c five && mine c six)
    uxrun --read "$T" -- git fetch -q --depth 1
    prints six subjects origin/main
    prints 'four three two' subjects
    is_whole
    uxrun --read "$T" -- git fetch -q --unshallow
    prints 'six five four three two base' subjects origin/main
    prints false git rev-parse --is-shallow-repository
    is_whole
}

# Files of each kind are changed upstream, in a first step and then in a second.
first_step() {
    mkdir -p new && echo 1 | tee n new/f short dir/f >/dev/null && echo 2 >a && ln -s 1 link
    git rm -q b && git add . && git commit -qm first
}

second_step() {
    echo 3 | tee a b n new/f >/dev/null && chmod +x n && ln -sfn 3 link
    git rm -qr "$@" && git add . && git commit -qm second
}

# @test bases user
both_pull_and_the_workspace_has_the_later_files() {
    mkdir dir && echo 0 >dir/f
    repo
    add_origin
    colleague first_step
    job 'git pull -q origin main; echo own >own; git add own; git commit -qm agent'
    colleague 'second_step dir short'
    git pull -q origin main
    uxfs commit t
    prints 'agent second first base' subjects
    prints $'3\n3\n3\n3' cat a b n new/f
    is_clean
}

# @test bases user
both_pull_and_the_job_has_the_later_files() {
    mkdir dir && echo 0 >dir/f
    repo
    add_origin
    colleague 'first_step; second_step dir/f; mkdir dir; mine dir/g third'
    git fetch -q
    job 'git merge -q origin/main'
    git merge -q origin/main~2
    uxfs commit t
    prints $'3\n3\n3\n3' cat a b n new/f
    is_clean
    uxfs undo
    prints 'first base' subjects
    is_clean
}

# @test bases user
uncommitted_changes_outlive_a_merge_on_both_sides() {
    repo
    git switch -qc f && mine m f && mine n f && mine o f && mine p f && git switch -q main
    job 'git merge -q f; echo job >m; echo job >p; git add p'
    git merge -q f
    echo user | tee n >o && git add o
    uxfs commit t
    prints $'job\nuser\nuser\njob' cat m n o p
    prints $' M m\n M n\nM  o\nM  p' git status -s
}

# @test on ext4 user
only_what_both_sides_merged_gives_way() {
    repo
    git switch -qc f && mine m f && mine n f && mine o f && git switch -q main
    job 'git merge -q f; echo job >m; chmod +x o'
    git merge -q f
    mine m user && mine n user && mine o user
    exits 121 uxfs commit t
    said 'm: added both'
    said 'o: added both'
    uxfs commit t --theirs m --theirs o
    job 'git reset -q --hard HEAD~'
    echo draft >o
    exits 121 uxfs commit t
    said 'o: changed outside'
}

# @test bases user
an_undo_brings_back_a_stash_whose_log_had_expired() {
    repo
    echo draft >a && git stash -q
    git reflog expire --expire=now --all
    before=$(git rev-parse refs/stash)
    uxrun -- sh -ec 'echo 2 >b; git stash -q'
    uxfs undo
    prints "$before" git rev-parse refs/stash
    is_whole
}

# @test bases user
an_undo_brings_back_a_dropped_stash_whose_log_had_expired() {
    repo
    echo draft >a && git stash -q
    before=$(git rev-parse refs/stash)
    uxrun --keep --name job -- git stash drop -q
    git reflog expire --expire=now --all
    uxfs commit job
    exits 1 git rev-parse -q --verify refs/stash
    uxfs undo
    prints "$before" git rev-parse refs/stash
    uxfs undo
    exits 1 git rev-parse -q --verify refs/stash
    is_whole
}

# @test bases user
an_undo_removes_branches_that_a_job_made_of_old_commits() {
    repo
    mine a old
    git reset -q --hard HEAD~
    uxrun -- sh -ec 'git branch one main@{1}; git branch two one'
    uxfs undo
    prints main git for-each-ref --format='%(refname:short)' refs/heads
    is_whole
}

# @test on ext4 user
an_undo_does_not_claim_to_take_back_a_stash_that_is_gone() {
    repo
    echo 2 >a
    uxrun -- git stash -q
    git stash pop -q
    lacks stash sh -c 'uxfs undo 2>&1'
}
