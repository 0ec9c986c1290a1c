# shellcheck shell=bash
# A repository whose work tree holds a store neither takes it in nor deletes it.
# shellcheck source=tests/support/stores.sh
. "$TESTS"/support/stores.sh

enclose() {
    git init -q "$1"
    git -C "$1" commit -q --allow-empty -m first
}

# `git clean` then spares the workspace itself.
make_own_repository() {
    git init -q
    git commit -q --allow-empty -m first
}

git_leaves_stores_alone() (
    cd "$1"
    lacks 'uxfs|\.local' git status --short --ignored --untracked-files=all
    git add -A
    git add -f .
    lacks uxfs git ls-files
    git commit -qm all
    touch junk
    git stash -qa
    prints junk git ls-tree -r --name-only 'stash^3'
    git clean -qfdx
    lacks uxfs git status --short
)

# @test bases user
a_store_beside_its_workspace_is_left_alone() {
    keep_state_elsewhere
    project "$T"/outer/p
    make_own_repository
    enclose "$T"/outer
    git_leaves_stores_alone "$T"/outer
    is_whole p
}

unguard() {
    mv "$1"/.git "$T"/inside
    rmdir "$1"
    mv "$T"/inside "$1"
    rm -r "$1"/.git
}

# @test on ext4 user
an_older_store_beside_its_workspace_is_guarded() {
    local step=0 status=0 beside
    keep_state_elsewhere
    project "$T"/outer/p
    make_own_repository
    beside=$(echo "$T"/outer/.p-*.uxfs)
    until [ "$status" = 77 ]; do
        unguard "$beside"
        ln -sfn "$beside" "$XDG_STATE_HOME"/uxfs/p-*.uxfs
        step=$((step + 1))
        status=$(status_of probe fault $step die "$PWD")
        has '^t ' uxfs list
    done
    enclose "$T"/outer
    git_leaves_stores_alone "$T"/outer
    is_whole p
}

log_in() {
    policy 'keep ~/.login'
    with_policy --keep --name login -- sh -c 'echo token >~/.login; touch f'
}
is_logged_in() { prints token uxrun --keep --name login -- cat ~/.login; }

# @test bases user
the_stores_in_a_home_that_is_a_repository_are_left_alone() {
    enclose ~
    project "$W"
    log_in
    git_leaves_stores_alone ~
    is_logged_in
    prints '' uxrun --mount ~ -- ls -A ~/.local/state/uxfs
    mv "$W" "$T"/q
    cd "$T"/q
    is_whole work
}

# @test bases user
a_home_that_becomes_a_repository_loses_nothing() {
    project "$W"
    log_in
    enclose ~
    git -C ~ add -A
    not git -C ~ add -f .
    lacks uxfs git -C ~ ls-files
    git -C ~ clean -qfdx
    uxfs list
    git_leaves_stores_alone ~
    is_logged_in
    is_whole work
}

# @test on ext4 user
the_folder_stays_where_it_is_while_it_is_in_use() {
    project "$W"
    mount_view m
    enclose ~
    touch "$V"/f
    uxfs commit m
    test -e "$(store)"/catalog
    uxfs unmount "$V"
    is_whole work
    git_leaves_stores_alone ~
}

# @test on ext4 user
guarding_the_folder_survives_a_crash_at_every_step() {
    local step=0 status=0
    enclose ~
    project "$W"
    until [ "$status" = 77 ]; do
        unguard ~/.local/state/uxfs
        step=$((step + 1))
        status=$(status_of probe fault $step die "$W")
        has '^t ' uxfs list
    done
    git_leaves_stores_alone ~
    is_whole work
}

# @test on ext4 user
a_chosen_folder_is_neither_added_nor_cleaned_away() {
    export UXFS_STORE=$T/outer/stores
    enclose "$T"/outer
    project "$W"
    git -C "$T"/outer add -A
    prints '' git -C "$T"/outer ls-files
    git -C "$T"/outer clean -qfdx
    is_whole work
}
