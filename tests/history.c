/* Revisions: reading them, undoing them, and going back to them. */
#include "support/world.h"

#define RICH_TREE                                                                                  \
    "mkdir -p d/e closed; seq 9000 >big; echo f >d/e/f; echo x >closed/x; ln big d/hard\n"         \
    "ln -s big link; mkfifo pipe; setfattr -n user.k -v 1 d/e/f d; setfacl -m u:77:r big\n"        \
    "chmod 4750 d/e/f; chmod 500 closed; touch -hd 2001-02-03 link d/e/f d/e\n"                    \
    "[ $(id -u) != 0 ] || chown -h 5:6 link pipe d/e; dump_with_times . >$T/r0\n"

TEST_ALL(history, undo_brings_back_every_fact_and_can_be_undone)
{
    run(RICH_TREE "stage 'chmod 700 closed; rm -r *; echo new >big'; uxfs commit\n"
                  "dump_with_times . >$T/r1; uxfs undo; probe restored $T/r0 . | diff $T/r0 -\n"
                  "uxfs undo; probe restored $T/r1 . | diff $T/r1 -\n"
                  "uxfs restore r0; probe restored $T/r0 . | diff $T/r0 -; uxfs fsck");
    prints("uxfs log --json | jq -r '.[] | \"\\(.revision) \\(.kind) \\(.target)\"'",
           "4 restore 0\n3 undo 2\n2 undo 1\n1 commit null\n");
}

TEST_BASES(history, log_says_who_changed_what_by_which_command, user)
{
    run("git init -q; echo '*.o' >.gitignore; policy 'agent builder' 'allow write **'\n"
        "governed --agent builder -m 'build it' -- touch a.o; uxrun -- sh -c 'mkdir d; echo 1 >d/f'");
    prints("uxfs log | sed -E 's/  [-0-9: ]{19}  / /'",
           "r2 tester  1 change, 0 bytes kept\n    sh -c 'mkdir d; echo 1 >d/f'\n    A d/f\n\n"
           "r1 tester/builder  1 change, 0 bytes kept\n    build it\n    command: touch a.o\n"
           "    A a.o\n\n");
    prints(
        "cd d; uxfs log --json -- . | jq -c '.[] | [.revision, .user, .agent, .changes[].path]'\n"
        "uxfs log -n1 --json | jq length; uxfs show r1 --json | jq -r .agent",
        "[2,\"tester\",null,\"d/f\"]\n1\nbuilder\n");
    prints(
        "uxrun -m $'\\e[2J' -- touch $'\\e]0;x\\a'; uxfs log -n1 | tail -n4; uxfs show r3 | not grep $'\\e'",
        "    \\033[2J\n    command: touch '\\033]0;x\\007'\n    A \"\\033]0;x\\007\"\n\n");
}

TEST_BASES(history, a_patch_between_any_two_revisions_applies, root)
{
    run("seq 50 >a; mkdir d; echo gone >d/f; cp -a . $T/r0\n"
        "uxrun -- sh -c 'sed -i s/7/x/ a; rm -r d'; cp -a . $T/r1\n"
        "uxrun -- sh -c 'mv a b; echo 51 >>b; ln -s b c; printf \"\\0\" >bin'; cp -a . $T/r2\n"
        "for pair in 0:1 0:2 2:0 2:1; do rm -rf $T/x; cp -a $T/r${pair%:*} $T/x\n"
        "  uxfs diff r${pair/:/..r} | git -C $T/x apply; diff -r $T/x $T/r${pair#*:}; done\n"
        "uxfs show r1 | git -C $T/r0 apply; diff -r $T/r0 $T/r1");
    prints("uxfs diff r1.. --stat -- b",
           " a => b | +1 -0\n 1 file changed, 1 insertion(+), 0 deletions(-)\n");
}

TEST_ALL(history, a_past_state_can_be_mounted_but_not_changed)
{
    run(RICH_TREE "uxrun -- sh -c 'rm -r d; echo more >>big; mv link moved'; uxrun -- touch later");
    prints("uxfs mount . $V --at r0; dump_with_times $V | diff $T/r0 -; uxfs list", "r0\n");
    exits("touch $V/new", 1, "Read-only file system");
    run("uxfs gc --revisions 0; dump_with_times $V | diff $T/r0 -; uxfs unmount $V");
    exits("uxfs mount . $V --at r0", 1, "r0 is no longer kept");
    exits("uxfs mount . $V --at r2 --name t", 2, "give --at by itself");
}

TEST_BASES(history, undo_never_overwrites_a_later_edit, user)
{
    run("echo 0 | tee a b gone >mode; uxrun -- sh -c 'echo 1 | tee a >b; mkdir d; rm gone; chmod 600 mode'");
    run("for edit in 'echo 2 >a' 'echo 2 >d/new' 'echo 2 >gone' 'chmod 640 mode' 'rm b' "
        "'touch -r a $T/t; echo 3 >a; touch -r $T/t a' 'setfattr -n user.k -v 1 a'; do\n"
        "  eval \"$edit\"; dump_with_times . >$T/edited\n"
        "  [ $(status_of uxfs undo -n r1) = 121 ]; [ $(status_of uxfs undo r1) = 121 ]\n"
        "  dump_with_times . | diff $T/edited -\n"
        "  rm -f a gone d/new; echo 1 | tee a >b; chmod 600 mode; done");
    prints("echo 2 >a; uxfs undo --json | jq -c .conflicts || true",
           "[{\"path\":\"a\",\"reason\":\"changed since\"}]\n");
    prints("echo 1 >a; echo mine >other; uxrun -- touch later; uxfs undo r1; ls; cat a other",
           "a\nb\ngone\nlater\nmode\nother\n0\nmine\n");
}

TEST_ALL(history, restore_keeps_what_it_replaces)
{
    prints("echo 0 | tee a >b; uxrun -- sh -c 'echo 1 | tee a b >c'; echo precious >a\n"
           "uxfs restore -n r0; cat a; uxfs restore r0 -- a; cat a b; uxfs undo; cat a",
           "M a\nM b\nD c\nprecious\n0\n1\nprecious\n");
    prints("uxfs restore r0; ls; uxfs undo; cat a c", "a\nb\nprecious\n1\n");
    exits("uxfs restore r0 -- nowhere", 1, "is neither in r0 nor in the workspace");
}

TEST_USERS(history, a_snapshot_has_outside_edits_too, btrfs)
{
    prints(
        "echo 0 >a; uxrun -- touch b; echo outside >a; mkdir d; uxfs snapshot -m 'by hand'\n"
        "rm -r a d; uxfs show r2 | sed -n 2,4p; uxfs restore r2; cat a; uxfs restore r1; cat a; ls",
        "r2\n    snapshot: by hand\n    M a\n    A d/\noutside\n0\na\nb\n");
    exits("uxfs undo r2", 1, "r2 is a snapshot");
    prints("uxfs snapshot; uxfs undo; cat a", "r5\noutside\n");
}

TEST_ON(history, a_swap_can_be_undone_and_an_undo_can_swap, btrfs, user)
{
    run(RICH_TREE "uxrun --swap -- sh -c 'rm -r d link; echo >>big'; cd $W; dump . >$T/r1\n"
                  "uxfs undo --swap; cd $W; probe restored $T/r0 . | diff $T/r0 -\n"
                  "uxfs undo; dump . | diff $T/r1 -; uxfs gc --revisions 0; uxfs fsck");
}

TEST_ON(history, undo_reaches_across_a_mount, ext4, root)
{
    run("mkdir sub; mount -t tmpfs none sub; mkdir sub/d; echo 0 | tee a >sub/d/f\n"
        "dump_with_times . >$T/r0; uxrun -- sh -c 'rm -r sub/d; mv a sub/'; uxfs undo\n"
        "dump_with_times . | diff $T/r0 -");
}

TEST_BASES(history, undo_covers_the_git_directory_of_a_work_tree, user)
{
    prints("git init -q $T/home/main; git -C $T/home/main commit -qm one --allow-empty\n"
           "git -C $T/home/main worktree add -q $T/home/tree; cd $T/home/tree\n"
           "uxrun -- sh -c 'touch f; git add f; git commit -qm two'; git log --format=%s\n"
           "uxfs undo; git log --format=%s; git status -s; git fsck",
           "two\none\none\n");
}

TEST_BASES(history, a_restore_can_be_checked_first, user)
{
    run("echo 0 >a; uxrun -- sh -c 'echo 1 >a'");
    exits("uxfs restore r0 --check 'grep 1 a'", 120, "it exited with status 1");
    prints(
        "cat a; uxfs abort; uxfs restore r0 --check 'grep 0 a' -m back; cat a; uxfs log | sed -n 2p",
        "1\n0\n    restore r0: back\n");
}

TEST_ON(history, a_wrong_revision_gets_a_remedy, ext4, user)
{
    exits("uxfs init; uxfs undo", 1, "has no revision to undo");
    exits("uxfs restore r0", 1, "has no revision yet");
    exits("uxrun -- touch a; uxfs show r7", 1, "has no r7\nuxfs: hint: `uxfs log`");
    exits("uxfs undo HEAD", 1, "'HEAD' is not a revision");
    exits("uxfs undo r0", 1, "`uxfs restore r0` goes back to it");
    exits("uxfs undo -- b", 1, "b was not changed by r1");
    exits("uxfs restore now", 1, "`now` is the workspace as it is");
    exits("uxfs restore", 2, "an argument is missing");
    exits("uxfs restore r0 -- /etc", 1, "/etc");
    prints("uxfs show R1 | sed -n 3p; uxfs show 1 | sed -n 3p", "    A a\n    A a\n");
}
