# shellcheck shell=bash
# A store that the first release wrote: tests/formats/1/history/make.sh says what is in it.

# shellcheck source=tests/support/sweep.sh
source "$TESTS"/support/sweep.sh
# shellcheck source=tests/support/sweep_history.sh
source "$TESTS"/support/sweep_history.sh

unpack_old_store() {
    cd "$T" || return
    await_background
    rm -rf work home/.local states shelf
    tar -xzf "$TESTS"/formats/1/history/store.tar.gz --xattrs
    cd "$W" || return
}

is_state() { dump "$1" | diff "$T/states/$2" -; }

has_every_state() {
    for revision in $(seq 0 "$1"); do
        uxfs mount . "$V" --at "r$revision"
        is_state "$V" "$revision"
        uxfs unmount "$V"
    done
}

# @test on ext4 root
an_old_store_has_all_that_it_had() {
    unpack_old_store
    prints '[7,6,5,4,3,2,1]' field '[.[].revision]' uxfs log --json
    prints 'uxfs store 2' head -n1 "$(store)"/format
    has 'rm -r d' uxfs show r2
    has '^\+one' uxfs show r1
    has '^-zero' uxfs show r1
    has_every_state 7
    uxfs pack
    prints '' ls "$(store)"/revisions
    has_every_state 7
    uxfs fsck
    uxfs audit verify
    has shelf uxfs source list

    has '^\+later' uxfs diff t
    uxfs rewind t --label one
    has '^\+staged' uxfs diff t
    uxfs abort t
    for revision in 7 6 5 4 3 2 1; do
        uxfs undo r$revision
        is_state . $((revision - 1))
    done
    uxfs restore r5
    is_state . 5
}

# @test on ext4 root
what_was_edited_by_hand_before_is_named_and_never_guessed() {
    unpack_old_store
    echo edited | tee conf >keep/u
    exits 1 uxfs show r7
    said 'history lacks a version, .* of conf$'
    exits 121 uxfs restore r6
    said 'conflict: keep/u: history lacks'
    uxfs restore r6 --theirs keep/u
    prints $'one\nedited' cat conf keep/u
}

# @test on ext4 root
a_migration_that_is_cut_short_is_finished_by_the_next_command() {
    local step status
    for action in die eio power; do
        step=0 status=0
        while [ "$status" != "$UNREACHED" ]; do
            unpack_old_store
            next_step
            upset $step $action
            uxfs fsck
            has '^\+later' uxfs diff t
            uxfs restore r4
            is_state . 4
        done
        [ "$step" -gt 5 ]
    done
}

# @test on ext4 root
it_waits_for_an_older_program_that_serves_a_transaction() {
    unpack_old_store
    exec 7>"$(store)"/run/t.lock
    flock 7
    exits 1 uxfs log
    said 'an older version of Uncaged is serving transaction t'
    prints 'uxfs store 1' head -n1 "$(store)"/format
    exec 7>&-
    uxfs log
}

# @test on ext4 root
one_whose_workspace_is_gone_can_be_given_to_a_backup() {
    unpack_old_store
    cd "$T" && cp -a work backup && rm -r work && cd backup || return
    has 'missing' uxfs stores
    uxfs stores adopt "$(field '.[0].name' uxfs stores --json)"
    has '^\+later' uxfs diff t
    uxfs restore r4
    is_state . 4
}

# tests/formats/1/inodes/make.sh says what is on this disk.
# @test on ext4 root
files_that_old_revisions_moved_linked_or_touched_are_traced() {
    cd / && umount "$T"
    zstd -qdf "$TESTS"/formats/1/inodes/disk.img.zst -o /mnt/disk.img
    mount -o loop /mnt/disk.img "$T"
    cd "$W" || return
    has_every_state 8
    uxfs pack
    has_every_state 8
    uxfs fsck
    uxfs restore r0
    is_state . 0
}
