/* Commits, their conflicts, and the ways to settle them. */
#include "support/world.h"

#define CONFLICTS "{ uxfs commit t --json || test $? = 121; } | jq -r '.conflicts[].path'"

TEST_ALL(commit, nothing_changed_makes_no_revision)
{
    prints("echo 1 >f; stage 'cat f >/dev/null; touch tmp; rm tmp; mv f g; mv g f; chmod +x f; "
           "chmod -x f'\n"
           "uxfs commit --json | jq .revision; uxfs list",
           "null\n");
    prints("stage 'touch -d @9 f'; uxfs status; uxfs commit --json | jq .revision; stat -c %Y f",
           "1\n9\n");
}

TEST_ALL(commit, keeps_what_it_displaces)
{
    prints("mkdir d; echo deleted >d/f; echo replaced >g; stage 'rm -r d; echo new >g'; "
           "uxfs commit -m why\n"
           "ls -A; uxfs show r1 | grep -e '^-[a-z]' -e why",
           "g\n    why\n-deleted\n-replaced\n");
}

TEST_ALL(commit, leaves_a_link_outside_the_workspace_alone)
{
    prints("mkdir cache project; echo 1 >cache/a; echo 1 >cache/b; ln cache/? project/; "
           "W=$W/project\n"
           "stage 'echo 2 >a; chmod 600 b'; uxfs -C project commit; cat {cache,project}/a; "
           "stat -c %a {cache,project}/b",
           "1\n2\n644\n600\n");
}

TEST_ALL(commit, changes_to_different_files_do_not_conflict)
{
    prints("mkdir d; touch d/{a,b,both}; stage 'echo ours >d/a; mkdir new; touch d/c new/ours; "
           "rm d/both'\n"
           "echo theirs >d/b; mkdir new; touch d/e new/theirs; rm d/both; uxfs commit; "
           "cat d/{a,b}; echo */*",
           "ours\ntheirs\nd/a d/b d/c d/e new/ours new/theirs\n");
}

static void make_conflicts(void)
{
    run("mkdir doomed parent swapped; for f in edit gone kill src doomed/old parent/f; "
        "do echo base >$f; done\n"
        "stage 'for f in edit gone both parent/new swapped/new calm; do echo ours >$f; done; "
        "rm -r kill doomed; mv src dst'\n"
        "for f in edit both kill src doomed/new; do echo theirs >$f; done; "
        "rm -r gone parent swapped; ln -s $T swapped");
}

TEST_ALL(commit, a_conflict_changes_nothing_and_names_every_path)
{
    make_conflicts();
    prints("dump_with_times $W >$T/before; " CONFLICTS "; dump_with_times $W | diff $T/before -",
           "both\ndoomed/new\nedit\ngone\nkill\nparent\nsrc\nswapped\n");
    exits("uxfs commit --ours edit", 121,
          "conflict: both: added both outside and in the transaction");
    exits("uxfs commit --ours edit --theirs edit", 2, "both --ours and --theirs");
}

TEST_ALL(commit, ours_settles_for_the_transaction)
{
    make_conflicts();
    prints("uxfs commit --ours .; grep -r . | sort; not test -e $T/new",
           "both:ours\ncalm:ours\ndst:theirs\nedit:ours\ngone:ours\nparent/new:ours\n"
           "swapped/new:ours\n");
    prints("uxfs show r1 | grep -c ^-theirs", "4\n");
}

TEST_ALL(commit, theirs_settles_for_the_workspace)
{
    make_conflicts();
    prints("mount_view; uxfs commit --theirs . --ours edit; grep -r . | sort; readlink swapped; "
           "same_trees $W $V",
           "both:theirs\ncalm:ours\ndoomed/new:theirs\nedit:ours\nkill:theirs\nsrc:theirs\n"
           "/mnt/disk\n");
}

TEST_ALL(commit, giving_up_a_rename_keeps_its_source)
{
    prints("mkdir d e; echo 1 >a; echo 2 >d/f; echo 3 >e/old; stage 'mv a b; mv d c; rm -r e; "
           "mkdir e; echo 4 >e/ours'\n"
           "echo x >b; echo y >c; echo z >e/new; uxfs commit --theirs .; grep -r . | sort",
           "a:1\nb:x\nc:y\nd/f:2\ne/new:z\ne/ours:4\n");
}

TEST_ALL(commit, a_change_of_ctime_alone_is_judged_by_contents)
{
    prints("echo aaa | tee honest >sly; stage 'echo ours | tee honest >sly'; chmod 644 honest\n"
           "touch -r sly $T/stamp; echo bbb >sly; touch -r $T/stamp sly; " CONFLICTS,
           "sly\n");
}

TEST_USERS(commit, an_edit_since_the_first_read_conflicts, ext4)
{
    prints(
        "echo 1 | tee read only-read >unread; stage 'cat read only-read >/dev/null'\n"
        "echo outside | tee read only-read >unread; stage 'echo 2 | tee read >unread'; " CONFLICTS,
        "read\n");
}

TEST_ALL(commit, sixteen_at_once_land_or_conflict)
{
    prints("echo 0 >shared; for i in {1..16}; do stage \"mkdir -p d; echo $i >d/$i; "
           "[ $i -le 8 ] || echo $i >shared\" t$i; done\n"
           "for i in {1..16}; do status_of uxfs commit t$i >$T/status$i 2>$T/said$i & done; wait\n"
           "cat $T/status* | sort -n | uniq -c | xargs; ls d | wc -l; test -e d/$(<shared)\n"
           "cat $T/said* | grep -c 'conflict: shared'",
           "9 0 7 121\n9\n7\n");
}

TEST_USERS(commit, a_swap_shows_a_reader_one_revision, btrfs)
{
    prints("hold_packing; mkdir d; echo old | tee a d/b >c; stage 'echo other >c' other; "
           "stage 'echo new | tee a >d/b'; mount_view\n"
           "uxfs commit t --swap; cat a d/b; not touch late; cd $W; cat a d/b; "
           "same_trees $W $V\n"
           "uxfs commit other; uxrun --swap rm a; cd $W; ls; cat c; uxfs fsck; "
           "uxfs restore r0 -- a; cat a",
           "old\nold\nnew\nnew\nc\nd\nother\nold\n");
}

TEST_ON(commit, a_swap_is_refused_where_it_cannot_work, btrfs, root)
{
    exits("mkdir plain; uxrun --mount plain --swap touch f", 125, "it is not a subvolume");
    exits("stage 'touch f'; btrfs -q subvolume create nested; uxfs commit --swap", 1,
          "holds another subvolume");
    exits("rmdir nested; mount -t tmpfs none plain; uxfs commit --swap", 1, "holds, a mount point");
    exits("uxrun --mount plain --swap touch f", 125, "it is not on Btrfs");
    prints("ls . plain; uxfs status", ".:\nplain\n\nplain:\nA f\n");
}

TEST_ON(commit, a_first_read_is_remembered_once_it_is_in_the_stage, ext4, user)
{
    exits("echo 1 >f; mount_view; cat $V/f; sync $V; echo 2 >>f; eventually cmp f $V/f; sync $V\n"
          "uxfs unmount $V; stage 'cat f; sync .; echo 3 >f'; uxfs commit",
          121, "changed outside");
}
