/* A request that has to wait holds up no other. */
#include "support/world.h"

/* Another FUSE filesystem in the workspace, which answers nothing while its server is stopped. */
#define WITH_SLOW_MOUNT                                                                            \
    "mkdir -p slow $T/far/d; echo far | tee $T/far/{f,g} >$T/far/d/h; ln -s f $T/far/link\n"       \
    "fuse-overlayfs -f -o lowerdir=$T/far slow 2>/dev/null & far=$!\n"                             \
    "trap 'kill -CONT $far; umount -l $W/slow' EXIT; eventually test -e slow/f\n"                  \
    "queue=/sys/fs/fuse/connections/$(stat -c %Ld slow)/waiting\n"                                 \
    "mount -t fusectl none /sys/fs/fuse/connections 2>/dev/null || true; mount_view; cd $V\n"      \
    "stat -c %i slow/{f,link,d} >/dev/null; kill -STOP $far\n"

TEST_BASES(waiting, a_source_that_hangs_stalls_only_its_own_paths, root)
{
    prints("echo near >f\n" WITH_SLOW_MOUNT "waiting=0\n"
           "for use in 'cat slow/f' 'cat slow/g' 'ls slow/d' 'readlink slow/link'; do\n"
           "  ((++waiting)); $use >$T/$waiting & eventually \"test \\$(<$queue) -ge $waiting\"\n"
           "done\n"
           "timeout 20 sh -ec 'cat f; seq 30000 >new; sync new; mkdir d; ls'\n"
           "kill -CONT $far; eventually 'test $(cat $T/[1-4] | wc -l) = 4'; cat $T/[1-4]",
           "near\nd\nf\nnew\nslow\nfar\nfar\nh\nf\n");
}

#define LARGE "seq 6000000 >big; cp big $T/twin; "

TEST_ALL(waiting, a_file_is_whole_while_its_copy_is_made)
{
    run(LARGE "for use in 'tail -c 20 $f' 'head -c 5000 $f' 'truncate -s 30000000 $f' "
              "'echo in 1<>$f' 'fallocate -p -o 8192 -l 8192 $f' 'mv $f $f.2; mv $f.2 $f'; do\n"
              "  mount_view; cp big $T/twin\n"
              "  for f in $V/big $T/twin; do\n"
              "    { echo one >>$f; echo two >>$f; eval \"$use\"; } | cksum\n"
              "  done | uniq | test $(wc -l) = 1\n"
              "  cmp $V/big $T/twin; uxfs unmount $V; uxfs commit; cmp big $T/twin\n"
              "done");
}

TEST_ALL(waiting, a_job_that_ends_during_a_copy_commits_all_of_it)
{
    run(LARGE "cp big other; uxrun sh -c 'echo end >>big; echo end >>other; echo x >>big'\n"
              "echo end >>$T/twin; cmp other $T/twin; echo x >>$T/twin; cmp big $T/twin");
}

/* The copy cannot end, and a sync has been asked for, when the server dies. */
TEST_ON(waiting, a_server_killed_during_a_copy_leaves_no_half_of_one, ext4, root)
{
    run("head -c 30M /dev/urandom >big; coproc python3 $TESTS/programs/stall.py big filler\n"
        "stall=$!; read -r _ <&$COPROC; mount_view; server=$(server_of t)\n"
        "echo end >>$V/big; read -rt60 _ <&$COPROC; sync $V & sync=$!\n"
        "eventually \"[ ! -e /proc/$sync ] || grep -qE 'fuse|request_wait' /proc/$sync/wchan\"\n"
        "kill -KILL $server; not wait $sync; kill $stall\n"
        "eventually '! kill -0 $server'; mount_view; cmp big $V/big");
}

TEST_ALL(waiting, many_writers_and_a_reader_of_the_stage_agree)
{
    run("for i in 1 2 3 4; do seq $i 500000 | tee $T/$i >$i; done; mount_view\n"
        "work() { for n in {1..30}; do seq $n 9000 >>$1; echo $n 1<>$1; done; }\n"
        "for i in 1 2 3 4; do work $V/$i & work $T/$i & done\n"
        "for _ in {1..10}; do uxfs status >/dev/null 2>&1; done; wait\n"
        "uxfs commit; for i in 1 2 3 4; do cmp $i $T/$i; done");
}
