/* Whatever stops a commit or its recovery, at whichever step, the workspace is old or new. */
#include "support/world.h"

#define SWEEP(name) run("source $SOURCE/tests/support/sweep.sh; " name " >&2")

TEST_ALL(recovery, a_commit_may_fail_at_any_step)
{
    SWEEP("sweep_commit eio");
}

TEST_USERS(recovery, a_commit_may_meet_a_full_disk_at_any_step, ext4)
{
    SWEEP("sweep_commit enospc");
}

TEST_ALL(recovery, a_commit_may_die_at_any_step)
{
    SWEEP("sweep_commit die");
}

TEST_ALL(recovery, recovery_may_fail_or_die_at_any_step)
{
    SWEEP("sweep_recovery eio die");
}

TEST_ON(recovery, the_power_may_fail_at_any_step, ext4, root)
{
    SWEEP("sweep_power");
}

TEST_ON(recovery, the_power_may_fail_at_any_step_with_snapshots, btrfs, root)
{
    SWEEP("sweep_power");
}

TEST_ALL(recovery, an_outside_edit_at_any_step_is_never_lost)
{
    SWEEP("sweep_race");
}

TEST_ALL(recovery, an_edit_after_a_crash_is_never_lost)
{
    SWEEP("sweep_edit_after_crash");
}
