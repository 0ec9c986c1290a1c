/* An editor that keeps running `git status` in the workspace. */
#include "support/world.h"

#define REPOSITORY(options)                                                                        \
    "git init -q " options                                                                         \
    "; for f in a b c; do echo $f >$f; done; git add .; git commit -qm first\n"

/* Gives git's index something to refresh, and checks that it did. */
#define REFRESH                                                                                    \
    "{ n=$(stat -c %i .git/index); touch -d @$RANDOM c; git status -s >/dev/null; "                \
    "test $n != $(stat -c %i .git/index); }\n"

TEST_BASES(git, a_refreshed_index_is_no_conflict, user)
{
    prints(REPOSITORY("") "stage 'echo more >>a; git commit -qam second'\n" REFRESH
                          "uxfs commit; git status -s; git log --format=%s; git fsck",
           "second\nfirst\n");
}

TEST_ON(git, every_kind_of_index_is_understood, ext4, user)
{
    run(REPOSITORY("--object-format=sha256") "touch new; git add -N new");
    prints("for version in 3 4; do git update-index --index-version $version\n"
           "stage 'echo more >>a; git add a'\n" REFRESH "uxfs commit; done; git status -s",
           "M  a\n A new\n");
}

TEST_BASES(git, a_refresh_in_the_transaction_gives_way, user)
{
    prints(REPOSITORY("") "stage '" REFRESH
                          "touch made'; echo more >>b; git add b; uxfs commit; git status -s",
           "M  b\n?? made\n");
}

TEST_BASES(git, two_changes_to_one_entry_of_the_index_conflict, user)
{
    exits(REPOSITORY("") "stage 'git rm -q --cached a'; git update-index --chmod=+x a; uxfs commit",
          121, "conflict: a: staged");
}

TEST_BASES(git, a_passing_lock_does_not_stick, user)
{
    run(REPOSITORY("") "touch .git/index.lock; stage 'echo more >>a; git commit -qam second'");
    exits("uxfs commit", 121, "if none is running remove .git/index.lock");
    prints("git log --format=%s; rm .git/index.lock; uxfs commit; git log --format=%s",
           "first\nsecond\nfirst\n");
}

TEST_BASES(git, jobs_commit_beside_a_busy_editor, user)
{
    prints(REPOSITORY(
               "") "while [ ! -e $T/stop ]; do git status -s >/dev/null 2>&1 || true; sleep 0.02; "
                   "done &\n"
                   "for i in {1..15}; do uxrun sh -c \"echo $i >>a; git commit -qam $i\"; done; "
                   "touch $T/stop; wait\n"
                   "git status -s; git fsck; git rev-list --count HEAD",
           "16\n");
}

TEST_BASES(git, the_index_may_be_refreshed_again_at_any_step_of_a_commit, user)
{
    run("git init -q; echo 0 | tee a >b; git add .; git commit -qm first\n"
        "refresh='touch -d @$RANDOM $W/b; git -C $W status -s'; status=0\n"
        "for ((step = 1; status != 77; step++)); do\n"
        "    uxrun --keep --name t sh -c \"echo $step >a; git add a\"; eval \"$refresh\"\n"
        "    status=$(status_of probe fault $step \"run:$refresh\" $W t); [[ $status = @(0|77) ]]\n"
        "    [ $(git show :a) = $step ]\n"
        "done");
}
