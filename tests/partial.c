/* Committing some paths, and leaving the rest staged. */
#include "support/world.h"

TEST_ALL(partial, the_rest_stays_staged)
{
    exits(
        "mkdir d; echo 0 | tee a d/f >d/gone\n"
        "stage 'echo 1 | tee a >d/f; rm d/gone; mkdir -p new/in; seq 20000 | tee new/in/x >new/y; dump . >$T/all'\n"
        "uxfs commit -- d new/in/x",
        0, "committed r1: 3 changes\nuxfs: the rest stays staged");
    prints("cat a d/f; ls d new; uxfs status", "0\n1\nd:\nf\n\nnew:\nin\nM a\nA new/y\n");
    prints("mount_view; cd $V/new; uxfs commit -- y; dump $V | diff $T/all -; uxfs status",
           "M a\n");
    prints("uxfs unmount $V; uxfs commit -- a; dump . | diff $T/all -; uxfs list", "");
}

TEST_BASES(partial, a_conflict_elsewhere_is_no_obstacle_and_stays_one, user)
{
    prints("echo 0 | tee a >b; stage 'echo 1 | tee a >b'; echo outside >b; uxfs commit -- a\n"
           "status_of uxfs commit; cat a b",
           "121\n1\noutside\n");
}

TEST_ON(partial, unlinking_one_name_is_no_edit_of_the_other, ext4, user)
{
    prints("echo 0 >a; ln a b; stage 'rm a b'; sleep 0.02; uxfs commit -- a; uxfs commit; ls", "");
}

TEST_ON(partial, what_cannot_be_divided_is_refused_whole, ext4, user)
{
    run("mkdir d; echo 0 | tee a >d/f; stage 'mv a b; mv d e; echo 1 >e/g'; uxfs status >$T/before");
    exits("uxfs commit -- b", 1, "a and b are one file, moved or linked");
    exits("uxfs commit -- e/g", 1, "no part of it can commit alone");
    exits("uxfs commit -- typo", 1, "has no change at");
    exits("uxfs commit --check true -- a b", 2, "--check takes a whole transaction");
    prints("uxfs status | diff $T/before -; uxfs commit -- a b; ls", "b\nd\n");
}

TEST_ON(partial, a_part_is_held_to_the_policy, ext4, user)
{
    run("policy 'agent a' 'allow write **' 'ask write held'; governed --agent a --keep -- touch free held");
    exits("uxfs commit -- held", 122, "needs approval: write held");
    prints("uxfs commit -- free; status_of uxfs commit; ls; uxfs approve; ls",
           "122\nfree\nfree\nheld\n");
    exits("policy 'agent a' 'allow write **' 'deny write no'\n"
          "governed --agent a --keep -- touch yes no || uxfs commit -- yes",
          120, "violation: write no");
}
