# shellcheck shell=bash
# What a commit leaves when the power is cut.

# Runs a command, and then cuts the power. Only what that command synced has reached the disk.
cut_the_power_after() {
    # shellcheck source=/dev/null
    . "$TESTS"/support/sweep.sh
    "$@"
    $CUT
    eventually '! is_running uxfs uxrun'
    restart_from_cut
}

# @test on ext4 root
undo_has_a_replaced_file_that_was_never_synced() {
    uxrun -- touch first
    echo unsynced | tee replaced >deleted
    cut_the_power_after uxrun -- sh -c 'echo new >tmp; mv tmp replaced; rm deleted'
    uxfs undo
    prints $'unsynced\nunsynced' cat replaced deleted
}

# @test on ext4 root
undo_has_a_deleted_tree_that_was_never_synced() {
    uxrun -- touch first
    mkdir -p d/e
    echo unsynced >d/e/f
    cut_the_power_after uxrun -- rm -r d
    uxfs undo
    prints unsynced cat d/e/f
}

# @test on ext4 root
a_restore_syncs_the_edit_that_it_replaces() {
    uxrun -- sh -c 'mkdir d; touch d/first'
    echo unsynced >d/edit
    cut_the_power_after uxfs restore r0
    uxfs undo
    prints unsynced cat d/edit
}
