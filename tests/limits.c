/* Many files, few descriptors, long paths. */
#include "support/world.h"

TEST_BASES(limits, the_server_needs_few_descriptors, user)
{
    prints("for i in {1..1200}; do echo d$i; done >$T/names; xargs mkdir <$T/names; "
           "sed 's|$|/f|' $T/names | xargs truncate -s 70000\n"
           "(ulimit -n 1024; mount_view); ulimit -n 4096; cd $V; for i in {1..1200}; "
           "do exec {fd}>>d$i/f; echo $i >&$fd; done\n"
           "uxfs commit; cat $W/*/f | tr -d '\\0' | wc -l",
           "1200\n");
}

TEST_CROSSED(limits, a_large_directory_lists_commits_and_empties, root, user)
{
    prints("uxrun sh -ec 'mkdir d; cd d; seq 30000 | xargs touch'; ls -f d | wc -l\n"
           "uxrun sh -ec 'ls -f d | sort -u | wc -l; rm -r d'; ls",
           "30002\n30002\n");
}

TEST_BASES(limits, a_deep_tree_commits_and_a_path_past_the_limit_is_refused, user)
{
    prints("ulimit -n 1024; deep=$(printf 'd/%.0s' {1..1500}); uxrun mkdir -p $deep; "
           "uxrun touch $deep/f; find -name f | wc -c\n"
           "uxrun rm -r d; ls",
           "3004\n");
    exits("uxrun perl -e 'mkdir(\"d\") && chdir \"d\" or die \"$!\" while 1'", 36,
          "File name too long");
    exits("uxrun perl -e 'for (1 .. 3000) { mkdir \"d\"; chdir \"d\" or die }'", 125,
          "longer than the limit");
    prints("uxfs abort; ls", "");
}

#define FILL                                                                                       \
    "dd if=/dev/zero of=filler bs=1M; dd if=/dev/zero of=rest bs=70k; seq 3000 | split -l1 -a4"

static void use_small_disk(void)
{
    run_as_root("fallocate -l $(($(df -B1 --output=avail . | tail -n1) - 50000000)) $T/ballast");
}

TEST_BASES(limits, a_job_that_fills_the_disk_can_be_dropped, user)
{
    run("uxrun --name t --keep touch earlier");
    use_small_disk();
    exits("uxrun sh -c '" FILL "; exit 3'", 3, NULL);
    exits("uxrun --name t sh -c '" FILL "; exit 3'", 3, NULL);
    prints("uxrun --name t sh -c 'head -c 20M /dev/zero >fits'; ls; uxfs list", "earlier\nfits\n");
}

TEST_BASES(limits, a_view_that_fills_the_disk_can_be_emptied_or_aborted, user)
{
    use_small_disk();
    prints("mount_view; cd $V; { " FILL
           "; } || true; sync . || true; rm filler; eventually sync .; "
           "uxfs status | grep -c filler || true\n"
           "{ " FILL "; } || true; uxfs abort; head -c 20M /dev/zero >fits; uxfs commit; ls $W",
           "0\nfits\n");
}

TEST_USERS(limits, a_job_that_runs_too_long_is_ended_and_dropped, ext4)
{
    exits("uxrun --timeout 0.2 --result $T/r sh -c 'trap \"\" TERM; touch f; sleep 600 & wait'",
          124, "timed out");
    prints("jq -c '[.outcome, .timed_out, .job_status]' $T/r; ls; uxfs list\n"
           "uxrun --timeout 10M touch g; status_of uxrun --keep --timeout .1s sleep 600; ls",
           "[\"dropped\",true,null]\n124\ng\n");
}

TEST_BASES(limits, a_job_stages_no_more_than_it_may, user)
{
    run("head -c 3M /dev/urandom >big");
    exits("uxrun --max-staged 2M sh -c 'head -c 3M /dev/zero >f'", 1, "it reached --max-staged");
    prints(
        "for greedy in 'seq 9000 | xargs touch' 'seq 400000 | split -l4000' 'echo >>big' "
        "'fallocate -l 3M f' 'cp big /tmp' 'truncate -s 1G f; dd if=big of=f conv=notrunc'; do\n"
        "  not uxrun --max-staged 2MiB sh -ec \"$greedy\" 2>$T/said; grep -q 'reached --max-staged' $T/said\n"
        "done\n"
        "uxrun --max-staged 2m sh -ec 'truncate -s 1T sparse; rm sparse; mv big moved\n"
        "for i in 1 2 3 4; do head -c 1500k /dev/zero >f; done; dd if=f of=f conv=notrunc'; ls",
        "f\nmoved\n");
    exits("uxrun --name t --keep cp f g; uxrun --name t --max-staged 2M cp f h", 1,
          "quota exceeded");
}

TEST_ON(limits, a_bad_limit_gets_a_cause_and_a_remedy, ext4, user)
{
    run("for bad in timeout={0,-1,1x,1.2.3,inf,} {memory,max-staged}={0,1e3,1Q,9999999T} tasks={0,1.5,1k}; do\n"
        "  test $(status_of uxrun --$bad true 2>$T/said) = 125; grep -q 'hint: give it' $T/said\n"
        "done");
}
