/* A transaction's life around its mount. */
#include "support/world.h"

TEST_ALL(mount, a_transaction_outlives_its_mount)
{
    prints("uxfs mount . $V; echo hi >$V/f; uxfs list --json | jq -r '.[] | .state, .mountpoint'",
           "t1\nmounted\n/mnt/disk/view\n");
    prints("fusermount3 -u $V; uxfs status; uxfs mount . $V --name t1; cat $V/f; "
           "uxfs unmount $V\n"
           "uxfs list | awk '{ print $1, $2 }'; ls",
           "A f\nt1\nhi\nNAME STATE\nt1 open\n");
    prints("uxfs abort --discard; uxfs list; ls; eventually 'test -z \"$(ls $(store)/stages)\"'",
           "");
}

TEST_USERS(mount, the_mount_point_defaults_to_sandbox, ext4)
{
    prints("touch f; uxfs mount . >/dev/null; cd ~/sandbox; touch g; ls; uxfs status; "
           "uxfs -C ~/sandbox status",
           "f\ng\nA g\nA g\n");
}

TEST_USERS(mount, in_the_foreground_it_serves_until_it_is_told_to_end, ext4)
{
    prints("mkfifo $T/name; "
           "uxfs mount . $V -f -o noexec --name t >$T/name & read -r name <$T/name\n"
           "findmnt -no OPTIONS $V | grep -o noexec; echo 1 >$V/f; kill $!; wait $!; "
           "not mountpoint -q $V; uxfs status $name",
           "noexec\nA f\n");
}

TEST_ALL(mount, several_transactions_are_independent)
{
    run("mkdir $T/other; mount_view a; uxfs mount . $T/other --name b; echo a >$V/from-a; "
        "echo b >$T/other/from-b");
    prints("uxfs -C $V status; uxfs -C $T/other status; "
           "uxfs list --all --json | jq -r '.[].name'",
           "A from-a\nA from-b\na\nb\n");
    exits("uxfs status", 1, "2 open transactions");
    prints("uxfs commit a; uxfs commit b; ls", "from-a\nfrom-b\n");
}

TEST_ALL(mount, a_view_goes_on_after_its_commit)
{
    prints("mount_view; mkdir $V/d; cd $V/d; exec 3>log 4<>gone; seq 30000 >&4; rm gone; "
           "echo one >&3\n"
           "n=$(stat -c %i log); uxfs commit; uxfs status; echo two >&3; /bin/pwd; "
           "test $n = $(stat -c %i log)\n"
           "tail -n1 /dev/fd/4; cat $W/d/log; uxfs status; uxfs commit; cat $W/d/log",
           "/mnt/disk/view/d\n30000\none\nM d/log\none\ntwo\n");
}

TEST_ALL(mount, a_view_shows_the_base_again_after_abort)
{
    prints("mkdir d; echo old >d/f; touch g; mount_view; cd $V/d; echo new >f; mv ../g h; "
           "exec 3>made; uxfs abort\n"
           "same_trees $W $V; cat f; not eval 'echo >&3'; touch again; uxfs status",
           "old\nA d/again\n");
}

TEST_ALL(mount, dirty_mapped_pages_are_committed_or_dropped)
{
    prints("echo 12345 >f; mount_view; probe map $V/f abc 'uxfs commit'; cat f", "abc45\n");
    prints("probe map $V/f xyz 'uxfs abort'; uxfs status; cat $V/f", "abc45\n");
}

TEST_USERS(mount, a_diff_being_read_is_not_changed_by_later_writes, ext4)
{
    prints("mount_view; seq 200000 | tee $V/a >$V/b; mkfifo $T/pipe; "
           "uxfs diff >$T/pipe & exec 3<$T/pipe; read -r _ <&3\n"
           "echo late >>$V/b; echo late | dd of=$V/b conv=notrunc status=none; tail -n1 <&3; "
           "wait $!\n"
           "uxfs commit; grep -c late b",
           "+200000\n2\n");
}

TEST_ALL(mount, a_mount_point_inside_its_workspace_is_an_empty_directory)
{
    prints("mkdir -p in/mnt; touch f; uxfs mount . in/mnt >/dev/null; cd in/mnt; find . | sort; "
           "touch g in/h\n"
           "not touch in/mnt/x; not rm -r in/mnt; not mv in out; uxfs status; uxfs commit; "
           "ls $W; ls in/mnt",
           ".\n./f\n./in\n./in/mnt\nA g\nA in/h\nf\ng\nin\n");
}

TEST_ALL(mount, a_store_inside_its_workspace_is_out_of_reach)
{
    prints("cd; uxfs mount . >/dev/null; cd sandbox; ls -A .local/state/uxfs; not rm -r .local; "
           "not mv .local x\n"
           "touch f; uxfs commit; test -e ~/f",
           "");
}

TEST_ALL(mount, a_killed_server_loses_nothing_that_was_synced)
{
    run("mount_view; echo small >$V/a; seq 50000 >$V/b; sync $V/a $V/b; "
        "kill_server t");
    exits("uxfs status", 0, "cleared the dead mount");
    prints("mount_view; cat $V/a; tail -n1 $V/b; kill_server t; mount_view; ls $V",
           "small\n50000\na\nb\n");
}

TEST_USERS(mount, paths_may_have_any_character, ext4)
{
    prints("w=$T/$'w, \\\\@/\\n#é'; v=$T/$'v \\\\,\\t'; mkdir -p \"$w\" \"$v\"; "
           "uxfs mount \"$w\" \"$v\"; touch \"$v/f\"\n"
           "uxfs -C \"$v\" commit; uxfs unmount \"$v\"; uxrun --mount \"$w\" touch g; ls \"$w\"",
           "t1\nf\ng\n");
}

TEST_USERS(mount, bad_input_gets_a_cause_and_a_remedy, ext4)
{
    exits("uxfs mount $T/missing $V", 1, "No such file or directory\nuxfs: hint: name a directory");
    exits("uxfs mount . $T/missing", 1, "cannot use /mnt/disk/missing");
    exits("uxfs mount . $V --name a/b", 1, "it has a slash\nuxfs: hint: use up to 64 letters");
    exits("uxfs status", 1, "is not in a workspace");
    run("not test -e ~/.local");
    exits("uxfs mount . .", 1, "would hide");
    exits("uxfs mount . $V -o nonsense", 1, "nonsense");
    prints("uxfs list", "");
    exits("mount_view; mkdir $T/second; uxfs mount . $T/second --name t", 1, "t is mounted on");
    exits("uxfs mount . $V", 1, "already mounted");
    exits("cd $V; uxfs unmount $V", 1, "busy");
    exits("uxfs unmount $T", 1, "no view is mounted");
    exits("uxfs commit nope", 1, "no transaction named nope");
    exits("uxfs commit --bogus", 2, "unknown option --bogus");
    exits("uxfs frobnicate", 2, "unknown command");
}

TEST_ON(mount, a_full_disk_reaches_the_program_and_can_be_recovered_from, ext4, root)
{
    run("mkdir many; seq -f many/%g 500 | xargs touch; head -c 60000 /dev/urandom >/mnt/copy; "
        "mount_view; echo early >$V/early; sync $V/early; not fallocate -l 3G $T/filler; "
        "not dd if=/dev/zero of=$T/rest bs=4k");
    exits("head -c 50M /dev/zero >$V/big", 1, "No space left on device");
    run("rm -r $V/many");
    exits("sync $V/early", 1, "No space left on device");
    prints("rm $T/filler; eventually sync $V/early; cp /mnt/copy $V/small; rm -f $V/big; "
           "uxfs commit; cmp small /mnt/copy; cat early; ls",
           "early\nearly\nsmall\n");
}
