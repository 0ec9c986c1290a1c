/* --verify: a command on the host decides whether a revision stands. */
#include "support/world.h"

TEST_BASES(verification, a_run_that_fails_it_is_undone, user)
{
    exits(
        "echo good >a; uxrun --result $T/r --verify 'cat a >>$T/seen; grep good a' -- sh -c 'echo bad >a'",
        120, "exited with status 1, so r1 is undone by r2; on the old files it passes");
    prints(
        "cat a $T/seen; jq -c '[.outcome, .revision, .kept, .failed_verification]' $T/r; uxfs list",
        "good\nbad\ngood\n[\"refused\",1,false,{\"status\":1,\"undone_by\":2,\"status_after\":0,\"unit\":null,\"error\":null}]\n");
    prints("uxfs audit --kind verify --json | jq -c '[.revision, .status]'; uxfs undo; cat a",
           "[1,1]\n[2,0]\nbad\n");
    prints("uxfs stats --json | jq -c '[.committed, .rolled_back]'", "[0,1]\n");
    exits("uxrun --verify 'test -e b' -- touch b", 0, "the verification passed");
    exits("uxrun --verify false -- true", 120, "there was nothing to undo");
    exits("uxrun --verify true --keep -- true", 125, "--verify is run after a commit");
    prints("status_of uxrun --verify 'touch $T/ran' -- false; [ ! -e $T/ran ]", "1\n");
}

TEST_BASES(verification, commit_and_restore_take_it_too, root)
{
    prints(
        "echo 0 >a; mount_view; echo 1 >$V/a; status_of uxfs commit --verify no-such-program; cat a\n"
        "uxfs abort; cat $V/a; uxfs restore r1 --json --verify 'echo noise; grep 0 a' | jq .failed_verification.undone_by || true\n"
        "cat a; uxfs restore r1 --verify 'grep 1 a'; cat a",
        "120\n0\n0\n4\n0\n1\n");
}

TEST_ON(verification, what_is_edited_meanwhile_is_kept_with_the_undo, ext4, user)
{
    exits("echo 0 >a; uxrun --verify 'grep 0 a || { echo later >a; false; }' -- sh -c 'echo 1 >a'",
          120, "that replaced 1 later edit, which r2 keeps");
    prints("cat a; uxfs undo; cat a", "0\nlater\n");
}

TEST_ON(verification, an_interrupt_fails_it_and_does_not_stop_the_rollback, ext4, user)
{
    prints("echo 0 >a; stage 'echo 1 >a'\n"
           "status_of setsid uxfs commit --verify 'grep 0 a || kill -INT 0'; cat a",
           "120\n0\n");
}

TEST_ON(verification, both_streams_of_it_and_of_a_check_go_to_standard_error, ext4, user)
{
    prints(
        "uxrun --check 'echo a; echo b >&2' --verify 'echo c; echo d >&2' touch f 2>$T/said; grep -v ^uxrun $T/said",
        "a\nb\nc\nd\n");
}
