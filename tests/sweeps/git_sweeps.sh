# shellcheck shell=bash
# A commit that merges git, stopped or raced at each of its durable steps.

# shellcheck source=tests/support/git.sh
source "$TESTS"/support/git.sh
# shellcheck source=tests/support/sweep.sh
source "$TESTS"/support/sweep.sh

# The job commits, and takes the only branch from a commit of the user's. The user commits too.
diverge() {
    uxfs abort t --discard 2>/dev/null || true
    git checkout -qf main && git clean -qfd
    git branch -f "doomed$1" "$(git commit-tree -m "doomed$1" 'HEAD^{tree}')"
    job "echo agent$1 >a; git commit -qam agent$1; git branch -qD doomed$1"
    mine b "mine$1"
}

has_both_sides() {
    prints "agent$1 mine$1" subjects -2 || violated I3 'the transaction has ended, but is not merged'
    has "^doomed$1\$" git log --all --format=%s
    is_clean
}

# Each try uses the transaction that the last one rolled back.
sweep_git() {
    local step=0 status=0 round=1 rolled_back=0
    repo
    diverge $round
    while [ "$status" != "$UNREACHED" ]; do
        git_state >"$T"/old
        [ "$1" != power ] || sync -f "$T"
        next_step
        status=$(fault $step "${1/power/die:$CUT}" t)
        [ "$1" != power ] || [ "$status" = "$UNREACHED" ] || restart_from_cut
        is_whole # even before the recovery
        if uxfs list 2>"$T"/said | grep -q '^t '; then
            git_state | diff "$T"/old - || violated I3 "step $step made no revision, but changed the repository"
            is_whole
            prints '' find .git -name '*.lock' || violated I4 "the rollback of step $step left a lock"
            rolled_back=$((rolled_back + 1))
        else
            has_both_sides $round
            diverge $((++round))
        fi
    done
    [ $((rolled_back * STRIDE)) -gt 40 ]
    nothing_was_rescued
}

# @test on btrfs user
it_may_die() { sweep_git die; }

# @test on ext4 root
it_may_lose_power() { sweep_git power; }

# A commit of the user's, which fails if it meets half of ours.
COMMIT='git -C $W commit -q --allow-empty -m user && git -C $W rev-parse HEAD >>$T/made || true'

# sweep_beside_user FAULT CHECK. Every third step is enough, since most only prepare.
sweep_beside_user() {
    local step=0 status=0
    repo
    while [ "$status" != "$UNREACHED" ]; do
        diverge $((step += 3))
        status=$(fault $step "$1:$COMMIT" t)
        "$2" $step "$status"
        is_whole
        prints '' git rev-list --stdin --not --all <"$T"/made ||
            violated I5 "step $step lost a commit of the user's"
    done
    [ $step -gt 40 ]
}

commit_and_recover() {
    eval "$COMMIT"
    uxfs list 2>"$T"/said
    has "^doomed$1\$" git log --all --format=%s
}

has_landed_beside_user() {
    [ "$2" = 0 ] || [ "$2" = "$UNREACHED" ] || fail_sweep "step $1: status $2"
    prints '' git rev-list --stdin --not main <"$T"/made || violated I5 "step $1 lost a commit of the user's"
    prints "agent$1" git show main:a
    prints "agent$1" git log -1 --format=%s -- a
    is_clean
}

# @test on ext4 user
the_user_may_commit_before_the_recovery() { sweep_beside_user die commit_and_recover; }

# @test on ext4 user
the_user_may_commit_meanwhile() { sweep_beside_user run has_landed_beside_user; }
