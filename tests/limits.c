/* Many files, few descriptors, long paths. */
#include "support/world.h"

TEST_BASES(limits, the_server_needs_few_descriptors, user)
{
    prints("for i in {1..1200}; do echo d$i; done >$T/names; xargs mkdir <$T/names; sed 's|$|/f|' "
           "$T/names | xargs truncate -s 70000\n"
           "(ulimit -n 1024; mount_view); ulimit -n 4096; cd $V; for i in {1..1200}; do exec "
           "{fd}>>d$i/f; echo $i >&$fd; done\n"
           "uxfs commit; cat $W/*/f | tr -d '\\0' | wc -l",
           "1200\n");
}

TEST_BASES(limits, a_large_directory_lists_commits_and_empties, user)
{
    prints("uxrun sh -ec 'mkdir d; cd d; seq 30000 | xargs touch'; ls -f d | wc -l\n"
           "uxrun sh -ec 'ls -f d | sort -u | wc -l; rm -r d'; ls",
           "30002\n30002\n");
}

TEST_BASES(limits, a_deep_tree_commits_and_a_path_past_the_limit_is_refused, user)
{
    prints("ulimit -n 1024; deep=$(printf 'd/%.0s' {1..1500}); uxrun mkdir -p $deep; uxrun touch "
           "$deep/f; find -name f | wc -c\n"
           "uxrun rm -r d; ls",
           "3004\n");
    exits("uxrun perl -e 'for (1 .. 30000) { mkdir \"d\"; chdir \"d\" or die }'", 125,
          "longer than the limit");
    prints("uxfs abort; ls", "");
}
