/* What gc keeps. */
#include "support/world.h"

#define HELPERS                                                                                    \
    "kept() { uxfs log --json | jq -c '[.[].revision]'; }\n"                                       \
    "commits() { for i in $(seq $1); do uxrun -- sh -c \"head -c 1M /dev/urandom >f; echo $i >n\"; done; }\n"

TEST_ALL(retention, history_is_kept_by_count_size_and_age)
{
    prints(HELPERS
           "commits 6; uxfs gc; uxfs gc -n --revisions 1 --json | jq -c .revisions; kept\n"
           "uxfs gc --revisions 4; kept; uxfs gc --size 2.5M; kept; uxfs gc --age 1h; kept\n"
           "uxfs restore r4; cat n; uxfs gc --age 0; kept; uxfs fsck; commits 1; kept",
           "[1,2,3,4,5]\n[6,5,4,3,2,1]\n[6,5,4,3]\n[6,5]\n[6,5]\n4\n[]\n[8]\n");
    prints(
        "uxfs gc --revisions 0; cd $(store); eventually '[ -z \"$(ls stages)\" ]'; ls revisions\n"
        "[ ! -e snapshots ] || [ $(ls snapshots) = 8 ]",
        "");
}

TEST_BASES(retention, the_saved_limits_are_the_usual_ones, user)
{
    prints(HELPERS "uxfs init; uxfs gc --save --revisions 2; commits 4; uxfs gc; kept\n"
                   "commits 1; uxfs gc --save --size 1.5M; kept\n"
                   "uxfs audit --kind gc --json | jq -r .target | tail -n1",
           "[4,3]\n[5]\nr3..r4\n");
    exits("uxfs log", 0, "has 1 revision, keeping 1.0");
}

TEST_ON(retention, what_an_open_transaction_needs_stays, ext4, user)
{
    exits(HELPERS
          "seq 400000 >big; commits 1; stage 'sed -i 1s/1/first/ big'\n"
          "uxrun -- sh -c 'echo last >>big'; uxfs gc --revisions 0 --transactions 0 --age 0",
          0, "r2 and later ones stay");
    prints("uxfs commit --merge; sed -n '1p;$p' big", "first\nlast\n");
}

TEST_ON(retention, only_refused_and_interrupted_transactions_expire, ext4, user)
{
    prints("names() { uxfs list --json | jq -c '[.[].name]'; }\n"
           "for name in a b c; do not uxrun --name $name --check false -- touch f; done\n"
           "uxrun --keep --name open -- touch g; uxrun --keep --name worked -- touch h\n"
           "not uxrun --name worked --check false -- touch i; mount_view\n"
           "uxfs gc; names; uxfs gc --transactions 1; names; uxfs gc --transaction-age 0; names\n"
           "uxfs audit a --json | tail -n1 | jq -r .outcome; uxfs list | grep -c ' KiB\\|.KiB'",
           "[\"a\",\"b\",\"c\",\"open\",\"t\",\"worked\"]\n[\"c\",\"open\",\"t\",\"worked\"]\n"
           "[\"open\",\"t\",\"worked\"]\nexpired\n3\n");
    exits("uxfs gc --age soon", 2, "give it a number of days");
    exits("uxfs gc --revisions=", 2, "give it a whole number");
}
