/* Whatever stops a commit or its recovery, at whichever step, the workspace is old or new. */
#include "support/world.h"

#define SWEEP(name) run("source $TESTS/support/sweep.sh; " name " >&2")

TEST_CROSSED(recovery, a_commit_may_fail_at_any_step, root, user)
{
    SWEEP("sweep_commit eio");
}

TEST_CROSSED(recovery, a_commit_may_meet_a_full_disk_at_any_step, user, root)
{
    SWEEP("sweep_commit enospc");
}

TEST_ALL(recovery, a_commit_may_die_at_any_step)
{
    SWEEP("sweep_commit die");
}

TEST_CROSSED(recovery, recovery_may_fail_or_die_at_any_step, root, user)
{
    SWEEP("sweep_recovery eio enospc die");
}

TEST_BASES(recovery, the_power_may_fail_at_any_step, root)
{
    SWEEP("sweep_power");
}

TEST_BASES(recovery, the_power_may_fail_during_recovery, root)
{
    SWEEP("sweep_power_in_recovery");
}

TEST_CROSSED(recovery, an_outside_edit_at_any_step_is_never_lost, root, user)
{
    SWEEP("sweep_race; sweep_overwrite");
}

TEST_CROSSED(recovery, an_edit_after_a_crash_is_never_lost, user, root)
{
    SWEEP("sweep_edit_after_crash");
}

TEST_BASES(recovery, a_symlink_at_any_step_leads_nowhere, root)
{
    SWEEP("sweep_symlink");
}

TEST_ON(recovery, a_swap_may_fail_or_die_at_any_step, btrfs, user)
{
    SWEEP("export SWAP=1; sweep_commit eio; sweep_commit die; sweep_recovery eio die");
}

TEST_ON(recovery, the_power_may_fail_during_a_swap, btrfs, root)
{
    SWEEP("export SWAP=1; sweep_power");
}

TEST_ON(recovery, a_swap_loses_no_outside_edit, btrfs, root)
{
    SWEEP("export SWAP=1; sweep_race; sweep_edit_after_crash");
}

TEST_CROSSED(recovery, a_signal_does_not_tear_a_commit, root, user)
{
    SWEEP("sweep_signal");
}

#define SWEEP_HISTORY(name) SWEEP("source $TESTS/support/sweep_history.sh; " name)

TEST_CROSSED(recovery, an_undo_may_fail_or_die_at_any_step, root, user)
{
    SWEEP_HISTORY("sweep_reversal eio undo; sweep_reversal die undo");
}

TEST_CROSSED(recovery, a_restore_may_fail_or_die_at_any_step, root, user)
{
    SWEEP_HISTORY("sweep_reversal enospc restore; sweep_reversal die restore");
}

TEST_BASES(recovery, the_power_may_fail_during_an_undo, root)
{
    SWEEP_HISTORY("sweep_reversal power undo");
}

TEST_ON(recovery, a_partial_commit_may_die_at_any_step, btrfs, user)
{
    SWEEP_HISTORY("sweep_part die");
}

TEST_ON(recovery, a_partial_commit_may_fail_or_lose_power_at_any_step, ext4, root)
{
    SWEEP_HISTORY("sweep_part eio; sweep_part power");
}

TEST_BASES(recovery, a_rewind_may_fail_or_die_at_any_step, root)
{
    SWEEP_HISTORY("sweep_rewind eio; sweep_rewind die; sweep_rewind power");
}

TEST_CROSSED(recovery, gc_may_fail_or_die_at_any_step, root, user)
{
    SWEEP_HISTORY("sweep_gc eio; sweep_gc die");
}

TEST_BASES(recovery, what_a_view_has_synced_survives_a_power_cut, root)
{
    prints("source $TESTS/support/sweep.sh; seq 500000 >log; sync -f .; mount_view; cd $V\n"
           "echo small >a; seq 30000 >b; echo last >>log; sync a\n"
           "echo synchronous | dd of=c oflag=sync status=none; $CUT\n"
           "cd /; uxfs unmount $V; eventually '! fuser -sm $T'; restart_from_cut; uxfs commit\n"
           "cat a c; seq 30000 | cmp - b; { seq 500000; echo last; } | cmp - log",
           "small\nsynchronous\n");
}
