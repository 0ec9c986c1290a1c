/* Points inside a transaction, and going back to them. */
#include "support/world.h"

TEST_ALL(savepoints, a_mounted_view_goes_back_at_once)
{
    run("mkdir d; echo base | tee a >d/f; mount_view; cd $V; seq 50000 >big; echo 1 >a\n"
        "uxfs savepoint --label one; dump_with_times . >$T/one\n"
        "echo more >>big; rm -r d; mv a b; uxfs savepoint --label two; dump_with_times . >$T/two\n"
        "for round in 1 2; do rm big; mkdir new; uxfs rewind --label two\n"
        "  dump_with_times . | diff $T/two -; done\n"
        "uxfs rewind --label one; dump_with_times . | diff $T/one -");
    exits("uxfs rewind --label two", 1, "t has no savepoint 'two'");
    run("echo again >>$V/big; uxfs unmount $V; uxfs rewind --label one; uxfs commit\n"
        "probe committed $T/one . | diff $T/one -");
}

TEST_BASES(savepoints, a_framework_takes_back_one_step, user)
{
    prints(
        "step() { uxrun --keep --name agent -- sh -c \"$1\"; }\n"
        "step 'echo 1 >a; echo 1 >~/.note'; uxfs savepoint --label 'step 1'\n"
        "step 'echo 2 >a; touch b; echo 2 >~/.note'; uxfs savepoint --label 'step 2'\n"
        "uxfs status --json | jq -c .savepoints; uxfs rewind --label 'step 1'\n"
        "step 'cat a ~/.note; ls'; uxfs list --json | jq -c '.[0].savepoints'; uxfs commit; cat a",
        "[\"step 1\",\"step 2\"]\n1\n1\na\n[\"step 1\"]\n1\n");
}

TEST_ON(savepoints, one_copies_nothing, ext4, root)
{
    run("mount_view; head -c 20M /dev/urandom >$V/big; uxfs savepoint -l 0\n"
        "size() { uxfs list --json | jq '.[0].bytes'; }; before=$(size); [ $before -gt 20000000 ]\n"
        "for i in 1 2 3; do touch $V/$i; uxfs savepoint -l $i; done; [ $(size) -lt $((before + 500000)) ]");
}

TEST_ON(savepoints, a_running_job_can_have_one_but_is_not_rewound, ext4, user)
{
    prints("start_job 'echo 1 >a' 'echo 2 >a' --keep --name t; uxfs savepoint -l mid\n"
           "status_of uxfs rewind -l mid; finish_job; uxfs rewind -l mid; uxfs commit; cat a",
           "1\n0\n1\n");
}

TEST_ON(savepoints, a_rewind_erases_no_violation_and_no_record, ext4, user)
{
    run("echo key >secret; policy 'agent a' 'allow write **' 'deny read secret'\n"
        "governed --agent a --keep --name t -- touch fine; uxfs savepoint -l clean\n"
        "not uxrun --keep --name t -- sh -c 'cat secret; touch bad'; uxfs rewind -l clean");
    exits("uxfs commit", 120, "violation: read secret");
    prints(
        "uxfs status; uxfs audit --kind refusal,savepoint,rewind --json | jq -r .kind; uxfs audit verify",
        "A fine\nsavepoint\nread\nrewind\n");
}

TEST_ON(savepoints, labels_are_checked_and_can_move, ext4, user)
{
    exits("stage 'touch a'; uxfs savepoint", 2, "--label is missing");
    exits("uxfs savepoint -l ''", 1, "from 1 to 200 bytes");
    exits("uxfs savepoint -l $'\\xff'", 1, "UTF-8");
    prints("uxfs savepoint -l x; stage 'touch b'; uxfs savepoint -l x; stage 'touch c'\n"
           "uxfs rewind -l x; uxfs status",
           "A a\nA b\n");
}
