/* Mounting the transaction of a job that is running. */
#include "support/world.h"

TEST_ALL(follower, it_follows_the_job_read_only_and_then_the_workspace)
{
    prints(
        "mkdir d; echo 0 | tee a d/f >gone\n"
        "start_job 'echo 1 >a; seq 50000 >big' 'for i in $(seq 50); do mkdir n$i; done; echo 2 | tee -a big >d/f\n"
        "  rm gone; echo; read -r _; echo 3 >a' --name t\n"
        "mount_view; cd $V/d; cat ../a f ../gone; not touch new; not rm f; echo >&8; read -r _ <&9\n"
        "eventually grep -q 2 f; eventually test ! -e ../gone; tail -n2 ../big; ls .. | wc -l; cat $W/a\n"
        "finish_job; eventually grep -q 3 ../a; echo later >$W/d/g; eventually cat g\n"
        "cd $W; diff -r . $V; uxfs unmount $V; uxfs list; uxfs fsck",
        "1\n0\n0\n50000\n2\n53\n0\n0\nlater\n");
}

TEST_USERS(follower, an_editors_git_obeys_nothing_that_the_job_has_set, ext4)
{
    prints(
        "git init -q; start_job \"git config core.fsmonitor 'touch $T/ran'; chmod 700 .\" false --name t --discard\n"
        "mount_view; grep -c fsmonitor $V/.git/config; not git -C $V status; not test -e $T/ran\n"
        "finish_job; eventually '! grep -q fsmonitor $V/.git/config'",
        "1\n1\n");
}

TEST_ON(follower, not_even_a_remount_lets_it_change_the_jobs_files, ext4, root)
{
    prints("start_job 'seq 50000 >big' : --name t; mount_view; mount -io remount,rw $V\n"
           "not truncate -s1 $V/big; finish_job; wc -l <big",
           "0\n50000\n");
}
