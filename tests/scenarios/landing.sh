# shellcheck shell=bash
# A commit of a transaction that used git, in a repository that was used outside meanwhile.

# shellcheck source=tests/support/git.sh
source "$TESTS"/support/git.sh

job_exits() {
    finish_job >"$T"/status
    prints "$1" cat "$T"/status
}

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
        git branch -qD old; git config job.set 1; echo 2 >a; git commit -qam job; git gc -q'
    git branch own && git tag v2 && git config user.set 1
    echo 3 >b && git stash -qm user
    mine b mine
    git gc -q --prune=now
    uxfs commit
    prints 'main own theirs/x origin/fresh origin/main v1 v2' \
        xargs <<<"$(git for-each-ref --format='%(refname:short)' refs/{heads,remotes,tags})"
    prints $'On main: job\nOn main: user' sort <(git stash list --format=%s)
    prints '1 1' echo "$(git config job.set)" "$(git config user.set)"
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
    said 'core.* abbrev'
    uxfs commit --ours .
    prints 8 git config core.abbrev
}

# @test bases user
work_lands_as_a_branch() {
    repo
    job 'echo agent >a; git commit -qam agent; echo draft >c; rm b; ln -s c link
        echo build >.gitignore; mkdir build; echo out >build/out; git tag v1'
    mine a mine
    echo private >untracked
    exits 1 uxfs commit --branch main
    said 'already has a branch main'
    exits 1 uxfs commit --branch 'a..b'
    exits 0 uxfs commit --branch try --check 'grep -q agent a' -m rest
    said 'uxfs recover'
    prints '?? untracked' git status -s
    prints 'rest agent base' subjects try
    prints '.gitignore a c link' xargs <<<"$(git ls-tree --name-only try)"
    prints agent subjects -1 v1
    is_whole
    uxfs undo
    prints main git for-each-ref --format='%(refname:short)'
}

# @test bases user
a_job_that_only_read_the_repository_lands_as_a_branch() {
    repo
    job 'git diff; touch .git/gone; rm .git/gone; echo agent >a'
    mine a mine
    exits 0 uxfs commit --branch try
    prints agent git show try:a
    prints mine cat a
    is_whole
}

# @test on ext4 user
a_branch_from_a_job_that_ran_no_git_starts_where_the_job_did() {
    repo
    printf '%s\n' '*.txt text' '*.key filter=crypt' >.gitattributes
    git add . && git commit -qm attributes
    job 'echo agent >a; printf "x\r\n" >dos.txt; echo secret >a.key'
    mine a mine
    uxfs commit --branch try
    prints attributes subjects -1 try~
    prints x git show try:dos.txt
    lacks a.key git ls-tree try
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
    git reflog expire --expire=now --all && git gc -q --prune=now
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
    git reflog expire --expire=now --all && git gc -q --prune=now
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
    uxrun --keep --scratch "$T"/origin -- sh -ec 'git switch -qc pr; echo 2 >a; git commit -qam agent; git push -qu origin pr'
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
a_branch_has_what_git_had_of_a_moved_file_that_is_gone() {
    repo
    echo draft >d
    job 'git mv a moved; mv d lost'
    rm a d
    exits 0 uxfs commit --branch try
    said 'lost is left out'
    prints 'b moved' xargs <<<"$(git ls-tree --name-only try)"
    prints 1 git show try:moved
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
