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
    prints "agent$1 mine$1" subjects -2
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
        step=$((step + 1))
        status=$(fault $step "${1/power/die:$CUT}" t)
        [ "$1" != power ] || [ "$status" = "$UNREACHED" ] || restart_from_cut
        is_whole # even before the recovery
        if uxfs list 2>"$T"/said | grep -q '^t '; then
            git_state | diff "$T"/old -
            is_whole
            prints '' find .git -name '*.lock'
            rolled_back=$((rolled_back + 1))
        else
            has_both_sides $round
            diverge $((++round))
        fi
    done
    [ "$rolled_back" -gt 40 ]
    not test -e "$(store)/rescued"
}

# @test on btrfs user
it_may_die() { sweep_git die; }

# @test on ext4 root
it_may_lose_power() { sweep_git power; }

# A commit of the user's, which fails if it meets half of ours.
COMMIT='git -C $W commit -q --allow-empty -m user && git -C $W rev-parse HEAD >>$T/made || true'

keeps_what_the_user_made() {
    is_whole
    prints '' git rev-list --stdin --not --all <"$T"/made
}

# Every third step is enough for these two, since most only prepare.
# @test on ext4 user
the_user_may_commit_before_the_recovery() {
    local step=0 status=0
    repo
    while [ "$status" != "$UNREACHED" ]; do
        diverge $((step += 3))
        status=$(fault $step "die:$COMMIT" t)
        eval "$COMMIT"
        uxfs list 2>"$T"/said
        keeps_what_the_user_made
        has "^doomed$step\$" git log --all --format=%s
    done
    [ $step -gt 40 ]
}

# @test on ext4 user
the_user_may_commit_meanwhile() {
    local step=0 status=0
    repo
    while [ "$status" != "$UNREACHED" ]; do
        diverge $((step += 3))
        status=$(fault $step "run:$COMMIT" t)
        [ "$status" = 0 ] || [ "$status" = "$UNREACHED" ] || fail "step $step: status $status"
        keeps_what_the_user_made
        prints '' git rev-list --stdin --not main <"$T"/made
        prints "agent$step" git show main:a
        prints "agent$step" git log -1 --format=%s -- a
        is_clean
    done
    [ $step -gt 40 ]
}
