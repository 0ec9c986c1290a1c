/* init, doctor, help, and where stores go. */
#include "support/world.h"

TEST_USERS(setup, init_makes_a_subvolume_without_changing_the_tree, btrfs)
{
    run("mkdir -p $T/p/d; cd $T/p; seq 50000 >d/f; ln d/f g; ln -s g l; "
        "setfattr -n user.k -v 1 g; chmod 555 d; dump_with_times . >$T/before");
    exits("exec 3>>$T/p/g; uxfs init $T/p", 1, "stop the programs that are writing");
    prints("uxfs init $T/p; uxfs init $T/new; stat -c %i $T/p $T/new; "
           "dump_with_times $T/p | diff $T/before -; ls -A $T | grep -c uxfs || true",
           "256\n256\n0\n");
}

TEST_USERS(setup, init_elsewhere_only_marks_the_workspace, ext4)
{
    prints("uxfs init; mkdir sub; cd sub; uxfs list --json; uxrun touch ../f; ls -A ..; "
           "stat -c %a $(store)",
           "[]\nf\nsub\n700\n");
}

TEST_USERS(setup, a_store_goes_on_the_workspaces_filesystem, btrfs)
{
    run_as_root("mkdir -m 777 /mnt/state /mnt/chosen");
    prints("export XDG_STATE_HOME=/mnt/state; uxrun --keep touch f; stat -c %i $T/.work-*.uxfs\n"
           "uxfs list --all --json | jq -r '.[].base'; uxrun sh -c \"ls -A $T/.work-*.uxfs\"",
           "256\nsnapshot\n");
    prints("export UXFS_STORE=/mnt/chosen; echo old >g; uxrun --keep rm g; "
           "uxfs list --json | jq -r '.[].base'; uxfs commit\n"
           "ls -A; cat /mnt/chosen/*/revisions/1/*/*",
           "live\nold\n");
}

TEST_USERS(setup, doctor_runs_a_job, ext4)
{
    prints("TMPDIR=$T/view uxfs doctor --json | jq -r '.[] | select(.ok) | .check'; "
           "ls -A $T/view",
           "fuse\nnamespaces\nnftables\njob\nmount\n");
}

TEST_ON(setup, every_command_has_help, ext4, user)
{
    prints("for command in $(uxfs --help | sed '1,/^Commands/d' | awk '{ print $1 }'); do\n"
           "    uxfs $command --help | grep -o \"^Usage: uxfs $command\"; done | wc -l; "
           "uxrun --help | grep -c ^Usage\n"
           "{ uxfs --version; uxrun --version; } | grep -c 'Uncaged) [0-9]'",
           "26\n1\n2\n");
}
