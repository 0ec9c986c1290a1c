# shellcheck shell=bash
# Listing stores, giving one to a copy of its workspace, and removing one.
# shellcheck source=tests/support/stores.sh
. "$TESTS"/support/stores.sh

restore_from_backup() {
    cd "$T"
    tar --format=posix -cf backup.tar "$1"
    rm -r "$1"
    tar -xpf backup.tar
    cd "$1"
}

# @test all
a_restored_backup_takes_up_its_history() {
    project "$T"/p
    restore_from_backup p
    has_no_history
    said 'uxfs stores adopt p-'
    prints replaced stores .state
    uxfs stores adopt
    prints old uxrun --keep --name t -- cat moved
    is_whole p
}

# @test bases user
a_backup_that_differs_has_conflicts() {
    project "$T"/p
    restore_from_backup p
    touch -r edit "$T"/time
    echo odd >edit
    touch -r "$T"/time edit
    echo other >d/doomed
    uxfs stores adopt
    exits 121 uxfs commit t
    said ' edit'
    said d/doomed
    did_not_say moved:
}

# @test bases user
a_move_to_another_filesystem_is_adopted() {
    project "$T"/p
    mv "$T"/p /mnt/notes/q
    cd /mnt/notes/q
    has_no_history
    prints missing stores .state
    prints /mnt/notes/q field .workspace uxfs stores adopt "$T"/p --json
    is_whole p
    mv /mnt/notes/q /mnt/notes/r
    prints 4 field length uxfs -C /mnt/notes/r log --json
}

# @test on ext4 user
the_store_that_gives_way_is_kept() {
    project "$T"/p
    restore_from_backup p
    exits 0 uxrun -- touch new
    said 'its history starts anew'
    local released
    released=$(field .released uxfs stores adopt --json)
    prints 'present replaced' stores .state
    is_whole p
    uxfs stores adopt "$released"
    prints 'touch new' field '.[].command' uxfs log --json
}

# @test on ext4 user
a_store_is_taken_from_its_workspace_only_by_force() {
    project "$T"/p
    cp -a "$T"/p "$T"/copy
    exits 1 uxfs stores adopt "$T"/p "$T"/copy
    said 'still there'
    uxfs mount . "$V" --name m
    exits 1 uxfs stores adopt "$T"/p "$T"/copy --force
    said 'in use'
    uxfs unmount "$V"
    uxfs stores adopt "$T"/p "$T"/copy --force
    has_no_history
    cd "$T"/copy
    is_whole p
}

# @test on ext4 user
a_copy_takes_up_the_copy_of_the_store_beside_it() {
    keep_state_elsewhere
    project "$T"/a/p
    cp -a "$T"/a "$T"/b
    cd "$T"/b/p
    has_no_history
    uxfs stores adopt ../.p-*.uxfs
    is_whole p
    cd "$T"/a/p
    is_whole p
}

# @test on ext4 user
adoption_survives_a_crash_at_every_step() {
    local step=0 status=0 name
    project "$T"/p
    name=$(stores .name)
    until [ "$status" = 77 ]; do
        cp -a "$PWD" "$T"/p$((++step))
        rm -r "$PWD"
        cd "$T"/p$step
        status=$(status_of probe fault $step die "$PWD" adopt "$name")
        uxfs stores adopt "$name"
        uxfs commit t --dry-run >/dev/null
    done
    [ "$step" -gt 10 ]
    is_whole p
}

# @test bases user
the_list_says_what_became_of_each_workspace() {
    for name in deleted kept renamed; do project "$T/$name"; done
    cd "$T"
    rm -r deleted
    mv renamed renamed2
    prints "missing:$T/deleted moved:$T/renamed2 present:$T/kept" stores '.state + ":" + .workspace'
    prints '1 1 1' stores .transactions
    has "^deleted-[0-9a-f]*.uxfs +missing +1 +1 .* $T/deleted$" uxfs stores
    exits 1 uxfs stores remove renamed
    said 'renamed2, which is still there'
    exits 1 uxfs stores remove kept
    said 'still there'
    exits 1 uxfs stores remove deleted
    said 'never committed'
    exits 1 uxfs stores remove unknown
    said 'no store has that name'
    prints '1 1 1' stores .revisions
}

# @test all
a_store_is_removed_with_its_snapshots() {
    project "$W"
    uxfs commit t
    [ "$(stat -fc %T .)" != btrfs ] || uxrun --swap -- touch swapped
    cd "$T"
    rm -r "$W"
    uxfs stores remove "$W"
    prints '[]' uxfs stores --json
    prints '' find ~/.local/state/uxfs -name '*.uxfs' -o -type l
}

# The scenario stands in for the sweeper, which locks what it is removing.
# @test on ext4 user
removing_a_store_waits_for_its_sweeper() {
    local garbage
    uxfs init
    garbage=$(store)/stages/gone-1
    mkdir "$garbage"
    flock "$garbage" bash -c "touch $T/locked; eventually test ! -e $garbage" &
    eventually test -e "$T"/locked
    uxfs stores remove . --force &
    eventually "grep -qE -e '-> FLOCK .* $! ' /proc/locks"
    rmdir "$garbage"
    wait $!
    prints '[]' uxfs stores --json
}

# @test on btrfs user
force_removes_a_store_that_is_not_in_use() {
    keep_state_elsewhere
    project "$T"/a/p
    uxfs mount . "$V" --name m
    exits 1 uxfs stores remove . --force
    said 'in use'
    uxfs unmount "$V"
    uxfs stores remove "$(stores .name)" --force
    prints p ls -A "$T"/a
    has_no_history
    test -e from-p
}

# @test on ext4 user
a_store_that_is_partly_removed_is_no_ones() {
    local step=0 status=0 name
    until [ "$status" = 77 ]; do
        mkdir "$T"/p
        uxrun --mount "$T"/p -- touch "$T"/p/f
        name=$(stores .name)
        rm -r "$T"/p
        step=$((step + 3))
        status=$(status_of probe fault $step die "$T" remove "$name")
        mkdir "$T"/p
        uxrun --mount "$T"/p -- touch "$T"/p/g
        prints g field '.[].changes[].path' uxfs -C "$T"/p log --json
        rm -r "$T"/p
        for name in $(stores .name); do uxfs stores remove "$name"; done
    done
    [ "$step" -gt 20 ]
}
