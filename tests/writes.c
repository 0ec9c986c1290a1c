/* A write, as other descriptors and mappings of its file see it. */
#include "support/world.h"

TEST_USERS(writes, a_reader_sees_each_as_soon_as_it_returns, ext4)
{
    run("mount_view; cd $V; exec 3>log 4<log\n"
        "for i in {1..500}; do echo $i >&3; read -r line <&4; test $line = $i; done\n"
        "exec 3>>other; for i in {1..300}; do echo $i >&3; seq $i | cmp - other; done");
}

TEST_USERS(writes, a_reader_that_races_with_them_sees_no_stale_page, ext4)
{
    run("mount_view; cd $V; exec 3>log; perl -e '$| = 1; print \"$_\\n\" for 1 .. 20000' >&3 &\n"
        "perl -e 'open F, \"log\"; until ($all =~ /\\0|20000\\n$/) "
        "{ sysread F, $all, 9000, length $all } print $all' >$T/read\n"
        "seq 20000 | cmp - $T/read");
}

TEST_USERS(writes, a_mapping_of_the_same_page_loses_nothing, ext4)
{
    prints("mount_view; cd $V; exec 3>f; printf ...... >&3\n"
           "probe map f ab 'printf cd' >&3; probe map f A; printf e >&3\n"
           "uxfs commit; cat f; echo; cat $W/f",
           "Ab....cde\nAb....cde");
    run("cd $V; probe race g; uxfs commit; cmp g $W/g");
}

TEST_ON(writes, a_users_write_takes_away_setuid, ext4, user)
{
    prints("script='exec 3>f; chmod 6755 f; echo >&3; stat -c %a f; rm f'\n"
           "uxrun sh -c \"$script\"; mount_view; cd $V; sh -c \"$script\"",
           "755\n755\n");
}

TEST_ON(writes, roots_write_keeps_setuid_and_takes_away_capabilities, ext4, root)
{
    prints("mount_view; cd $V; exec 3>f; chmod 4755 f\n"
           "setfattr -n security.capability -v 0sAQAAAgAgAAAAAAAAAAAAAAAAAAA= f\n"
           "echo >&3; stat -c %a f; getfattr -m- f",
           "4755\n");
}
