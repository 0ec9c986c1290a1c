/* A job whose workspace is a whole system, which is never this machine's. */
#include "support/world.h"

#define ON_SYSTEM "source $TESTS/support/network.sh; source $TESTS/support/system.sh\n"

TEST_BASES(system, a_package_is_installed_whole_or_not_at_all, root)
{
    run(ON_SYSTEM "make_system; system_job apt-get update; describe_system >$T/before");
    exits(ON_SYSTEM "system_job apt-get install -y good bad", 100, "what it did is dropped");
    run(ON_SYSTEM "system_job --keep sudo apt-get install -y good\n"
                  "describe_system | diff $T/before - >&2");
    prints(
        ON_SYSTEM
        "inside uxfs -C / status | grep -e good -e ' etc/passwd$' | grep -v -e dpkg/info -e cache\n"
        "inside uxfs -C / diff -- /etc/passwd | grep -c '^+good:'",
        "A boot/good.img\nA etc/cron.d/good\nA etc/good.conf\nM etc/passwd\nA usr/bin/good\nA var/lib/good/state\n1\n");
    prints(
        ON_SYSTEM
        "locks() { stat -c %i $ROOT/var/lib/dpkg/lock*; }; before=$(locks)\n"
        "inside uxfs -C / commit; test \"$(locks)\" = \"$before\"\n"
        "inside sh -c 'good; cat /boot/good.img; stat -c %U /var/lib/good/state; dpkg --audit; "
        "stat -c %U:%G:%a /etc/shadow'\n"
        "system_job apt-get purge -y good >&2; not test -e $ROOT/boot/good.img; inside uxfs -C / fsck >&2",
        "good\ngood\ngood\nroot:shadow:640\n");
}

TEST_ON(system, a_commit_holds_the_package_lock, ext4, root)
{
    run("mkdir -p var/lib/dpkg; touch var/lib/dpkg/lock{,-frontend}; stage 'touch a'\n"
        "probe fault 9 \"run:! probe lock $W/var/lib/dpkg/lock-frontend true\" $W t; test -e a");
    run("stage 'touch b'; probe lock var/lib/dpkg/lock \"uxfs commit 2>$T/said &\n"
        "eventually grep -q waiting $T/said; test ! -e b\"; eventually test -e b");
}
