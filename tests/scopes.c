/* --memory and --tasks, which systemd enforces. */
#include "support/world.h"

#define UNDER_SYSTEMD(script)                                                                      \
    "source $TESTS/support/systemd.sh; under_systemd \"$(cat <<'END'\n" script "\nEND\n)\""

TEST_ON(scopes, limits_hold_and_leave_no_unit_behind, ext4, root)
{
    run("source $TESTS/support/systemd.sh; boot_systemd");
    prints(
        UNDER_SYSTEMD(
            "eat='$x = \"x\" x (shift() << 20); open F, \">f$$\"'\n"
            "status_of uxrun --memory 100M perl -e \"$eat\" 300 2>$T/said; ls\n"
            "grep -q 'reaching --memory 100M' $T/said\n"
            "status_of uxrun --memory 100M perl -e \"$eat\" 10; ls\n"
            "uxrun --tasks 5 perl -e '$n++ while $pid = fork; defined $pid ? sleep : print \"$n\\n\"'\n"
            "eventually '! systemctl list-units --all | grep -q uxrun'; uxfs doctor | grep limits"),
        "137\n0\nf2\n4\nok    limits      systemd enforces --memory and --tasks\n");
}

TEST_USERS(scopes, a_limit_that_cannot_be_enforced_is_an_error, ext4)
{
    run_as_root("mount -t tmpfs none /run");
    exits("uxrun --memory 1G touch f", 125, "cannot enforce the limit");
    exits("uxrun --tasks 10 touch f", 125, "hint: run it under systemd");
    prints("ls; uxfs list", "");
}

TEST_ON(scopes, a_scope_with_no_controller_is_an_error, ext4, root)
{
    run("source $TESTS/support/systemd.sh; boot_systemd");
    exits(UNDER_SYSTEMD(
              "unshare -m sh -c 'mount -t tmpfs none /sys/fs/cgroup; uxrun --tasks 5 touch f'"),
          125, "has no pids controller");
    prints("ls", "");
}
