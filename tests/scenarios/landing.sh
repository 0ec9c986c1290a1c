# shellcheck shell=bash
# A commit of a transaction that used git, in a repository that was used outside meanwhile.

# shellcheck source=tests/support/git.sh
source "$TESTS"/support/git.sh

# @test all
the_jobs_commits_are_replayed_on_the_users() {
    repo
    job 'echo 2 >a; git commit -qam one --author="Agent <agent@example.org>"; git commit -q --allow-empty -m two
        echo staged >s; git add s; echo draft >d'
    mine b mine
    echo staged >my-s && git add my-s
    echo draft >b
    exits 0 uxfs commit
    said '2 commits on main, replayed'
    prints 'two one mine base' subjects
    prints 'Agent' git log -1 --format=%an HEAD~
    prints $' M b\nA  my-s\nA  s\n?? d' git status -s
    has 'commit: mine' git reflog main
    has 'commit: one' git reflog main
    prints "$(git rev-parse HEAD)" git reflog -1 --format=%H
    is_whole
}

# @test bases user
three_agents_land_one_after_another() {
    repo
    for n in x y z; do job "echo $n >$n; git add $n; git commit -qm $n" $n; done
    for n in x y z; do uxfs commit $n; done
    prints 'z y x base' subjects
    is_clean
}

# @test bases user
a_merged_reflog_names_the_commits_that_it_lists() {
    repo
    job 'echo 2 >a; git commit -qam first' first
    job 'echo 2 >c; git add c; git commit -qm second' second
    mine b outside
    uxfs commit first
    prints outside git log -1 --format=%s 'main@{1}'
    uxfs commit second
    for ref in HEAD main; do
        git reflog --format='%gd %H' "$ref" >"$T"/log
        prints 1 grep -c "commit: outside" <(git reflog "$ref")
        while read -r name id; do prints "$id" git rev-parse "$name"; done <"$T"/log
    done
}

# @test on ext4 user
agents_that_run_at_once_all_land() {
    repo
    for n in 1 2 3; do
        (for i in 1 2 3; do uxrun -- sh -ec "echo $i >f$n; git add f$n; git commit -qm $n.$i"; done) &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    prints 10 git rev-list --count HEAD
    prints $'3\n3\n3' git show HEAD:f{1,2,3}
    is_clean
}

# @test on ext4 user
commits_that_must_keep_their_ids_are_merged() {
    repo
    add_origin
    ssh-keygen -q -t ed25519 -N '' -f .git/key
    local why n=0 tip
    for why in 'git -c gpg.format=ssh -c user.signingkey=.git/key commit -q --amend -S --no-edit' \
        'git update-ref refs/remotes/origin/main HEAD' 'git tag v1' \
        'git switch -qc side HEAD~; git commit -q --allow-empty -m side; git switch -q main; git merge -q --no-edit side'; do
        n=$((n + 1))
        tip=$(job "echo $n >>a; git commit -qam job; $why; git rev-parse HEAD")
        mine b "mine $n"
        exits 0 uxfs commit
        said 'by a merge commit'
        prints "$tip" git rev-parse HEAD^2
        prints "mine $n" subjects -1 HEAD^1
        is_clean
    done
}

# @test bases user
both_sides_branch_tag_stash_fetch_and_pack() {
    repo
    add_origin
    git branch old
    echo 0 >a && git stash -qm first
    git -C "$T"/origin branch fresh main
    job 'git branch theirs/x; git tag -am v1 v1; git stash drop -q; echo 2 >a; git stash -qm job; git fetch -q
        git branch -qD old; git config user.job 1; echo 2 >a; git commit -qam job; git gc -q'
    git branch own && git tag v2 && git config user.set 1
    echo 3 >b && git stash -qm user
    mine b mine
    git gc -q --prune=now
    uxfs commit
    prints 'main own theirs/x origin/fresh origin/main v1 v2' \
        xargs <<<"$(git for-each-ref --format='%(refname:short)' refs/{heads,remotes,tags})"
    prints $'On main: job\nOn main: user' sort <(git stash list --format=%s)
    prints '1 1' echo "$(git config user.job)" "$(git config user.set)"
    prints 'job mine base' subjects
    has 'On main: first' git log --all --format=%s
    is_clean
}

# @test bases user
a_clash_is_told_in_files_and_commits() {
    repo
    job 'echo agent >a; git commit -qam "by the agent"'
    mine a 'by the user'
    git_state >"$T"/before
    exits 121 uxfs commit
    said 'conflict: a: .*"by the agent".*"by the user"'
    said 'commit t --branch NAME'
    did_not_say '\.git|replayed'
    git_state | diff "$T"/before -
}

# @test bases user
ours_theirs_and_merge_leave_the_users_commit_on_the_branch() {
    repo
    seq 9 >a && git commit -qam lines
    job 'sed -i 1s/$/x/ a; git commit -qam one'
    sed -i '9s/$/y/' a && git commit -qam two
    uxfs commit --merge
    prints $'1x\n9y' grep '[xy]' a
    job 'echo agent >a; git commit -qam three'
    mine a four
    uxfs commit --ours .
    prints agent cat a
    job 'echo again | tee a >b; git commit -qam five'
    mine a six
    uxfs commit --theirs a
    prints $'six\nagain' cat a b
    prints 'five six three four one two lines base' subjects
    is_clean
}

# @test on ext4 user
a_rewrite_never_takes_a_commit_away() {
    repo
    mine b mine
    uxrun -- git commit -q --amend -m amended
    prints 'amended base' subjects
    has mine git log --all --format=%s
    job 'git reset -q --hard HEAD~'
    mine a later
    exits 121 uxfs commit
    said 'the transaction rewrote main'
    uxfs commit --ours .
    has later subjects
    prints $'later\n1' cat a b
    is_clean
}

# @test bases user
a_commit_does_not_land_on_a_branch_that_the_user_switched_to() {
    repo
    local first
    for first in true 'git status -s'; do
        start_job "$first" 'echo 2 >a; git commit -qam agent' --name t
        git switch -qc hotfix
        job_exits 121
        prints base subjects --all
        uxfs abort t
        git switch -q main && git branch -qD hotfix
    done
}

# @test on ext4 user
uncommitted_work_lands_on_whichever_branch_is_checked_out() {
    repo
    job 'git status -s; echo 2 >a; git add a'
    git switch -qc other
    mine b mine
    uxfs commit
    prints $'## other\nM  a' git status -sb
}

# @test bases user
a_branch_that_the_job_made_takes_in_the_users_commits() {
    repo
    job 'git switch -qc feature; echo 2 >a; git commit -qam agent'
    mine b mine
    uxfs commit
    prints feature git branch --show-current
    prints 'agent mine base' subjects
    prints 'mine base' subjects main
    is_clean
}

# @test bases user
what_one_side_committed_of_the_others_staged_work_is_no_change() {
    repo
    echo 2 >a && git add a
    job 'git reset -q; git commit -q --allow-empty -m job'
    git commit -qm mine
    uxfs commit
    is_clean
}

# @test bases user
a_merge_in_progress_moves_as_a_unit() {
    repo
    git switch -qc side && mine a side && git switch -q main && mine a main
    job '! git merge -q side'
    uxfs commit
    prints 'UU a' git status -s
    git merge --abort
    job '! git merge -q side'
    mine b mine
    exits 121 uxfs commit --ours .
    said 'a merge or a rebase'
    uxfs commit --theirs .
    not test -e .git/MERGE_HEAD
    prints ' M a' git status -s
    is_whole
}

# @test on ext4 user
refs_that_clash_are_named() {
    repo
    job 'git tag v1; git branch fix; git config core.abbrev 8'
    mine b mine
    git tag v1
    exits 121 uxfs commit
    said 'v1 was made in the transaction, and made outside'
    git tag -d v1 && git branch fix/login
    exits 121 uxfs commit
    said 'cannot have both fix and fix/login'
    git branch -D fix/login && git config core.abbrev 9
    exits 121 uxfs commit
    said_text core.abbrev
    uxfs commit --ours .
    prints 8 git config core.abbrev
}

# @test bases user
a_part_leaves_the_commits_for_later() {
    repo
    job 'echo 2 >a; echo 2 >c; git add .; git commit -qm agent'
    uxfs commit -- a
    prints ' M a' git status -s
    mine b mine
    uxfs commit -- .git/refs
    is_whole
    prints 'agent mine base' subjects
    uxfs commit
    is_clean
}

# @test on ext4 user
looking_at_a_repository_changes_nothing() {
    repo
    git gc -q
    job 'git status -s; git log; git diff'
    lacks 'refs|HEAD' uxfs status
    exits 0 uxfs commit
    did_not_say '[0-9] changes?$'
}

# @test on ext4 user
a_check_runs_on_the_merged_repository() {
    repo
    job 'echo 2 >a; git commit -qam agent'
    mine b mine
    uxfs commit --check 'git fsck && test "$(git log --format=%s | xargs)" = "agent mine base"'
    is_clean
}

# @test on ext4 user
a_mounted_view_commits_and_goes_on() {
    repo
    mount_view
    for n in 1 2; do
        (cd "$V" && mine a "view$n")
        mine b "mine$n"
        uxfs commit t
        prints "$(git rev-parse HEAD)" git -C "$V" rev-parse HEAD
        prints '' git -C "$V" status -s
    done
    prints 'view2 mine2 view1 mine1 base' subjects
}

# @test on ext4 user
a_job_does_not_bring_back_what_the_user_took_back() {
    repo
    job 'git status -s'
    mine b oops
    mine key secret
    job 'echo 2 >a; git add -A; git commit -qm agent'
    git reset -q --hard HEAD~2
    exits 121 uxfs commit
    said 'conflict: b: .*taken back'
    said 'conflict: key: .*taken back'
    uxfs commit --theirs .
    prints a git show --format= --name-only
    is_clean
}

# @test bases user
a_branch_that_is_in_another_work_tree_is_not_moved() {
    repo
    git branch feature
    job 'git switch -q feature; echo 2 >a; git commit -qam agent' stays
    job 'git switch -q feature; echo 2 >a; git commit -qam agent; git switch -q main' returns
    has '^changed only in those commits: a$' field '.git[]' uxfs status returns --json
    git worktree add -q "$T"/linked feature
    exits 121 uxfs commit returns
    said 'moved feature, which is checked out in ../linked'
    exits 121 uxfs commit stays --ours .
    uxfs commit stays --theirs .
    prints main git branch --show-current
    prints '' git -C "$T"/linked status -s
}

# @test on ext4 user
both_sides_may_pull_with_a_rebase() {
    repo
    add_origin
    git clone -q "$T"/origin "$T"/other
    (cd "$T"/other && mine c upstream && git push -q)
    mine b mine
    job 'echo 2 >a; git commit -qam agent; git pull -q --rebase origin main'
    GIT_COMMITTER_DATE=2020-01-01T00:00 git pull -q --rebase origin main
    exits 0 uxfs commit
    said '1 commit on main, replayed'
    prints 'agent mine upstream base' subjects
    is_clean
}

# @test on ext4 user
the_users_commits_do_not_join_a_branch_that_the_job_pushed() {
    repo
    add_origin
    uxrun --read "$T" --keep --scratch "$T"/origin -- sh -ec 'git switch -qc pr; echo 2 >a; git commit -qam agent; git push -qu origin pr'
    mine b private
    exits 121 uxfs commit
    exits 1 uxfs commit --branch main/x --theirs .
    uxfs commit --branch pr
    prints 'agent base' subjects pr
}

# @test bases user
a_branch_that_another_work_tree_is_rebasing_is_not_moved() {
    repo
    git branch feature
    job 'git switch -q feature; echo 2 >a; git commit -qam agent; git switch -q main'
    git worktree add -q "$T"/linked feature
    GIT_SEQUENCE_EDITOR='echo break >' git -C "$T"/linked rebase -qi HEAD
    exits 121 uxfs commit
    said 'moved feature, which is checked out in ../linked'
}

# @test on ext4 user
both_sides_may_detach_and_commit() {
    repo
    job 'git switch -q --detach; echo 2 >a; git commit -qam agent'
    git switch -q --detach
    mine b mine
    uxfs commit
    prints 'agent mine base' subjects
    is_clean
}
