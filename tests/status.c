/* The change list, as status and diff show it. */
#include "support/world.h"

TEST_ALL(status, lists_each_kind_of_change)
{
    prints("mkdir empty dir; for f in edit gone old type mode same touched; do echo $f >$f; "
           "done; mount_view; cd $V\n"
           "echo more >>edit; rm gone type; ln -s x type; mv old dir/new; chmod +x mode; "
           "echo same >same; touch touched\n"
           "rmdir empty; mkdir -p made/hollow; echo new >made/file; chmod 700 dir; uxfs status",
           "M dir/\nR old -> dir/new\nM edit\nD empty/\nD gone\nA made/file\nA made/hollow/\n"
           "M mode\nT type\n");
}

TEST_ALL(status, does_not_list_a_file_rewritten_with_the_same_bytes)
{
    prints("seq 50000 >big; echo 1 >small; cp big twin; stage 'seq 50000 >big; "
           "sed -i s/1/1/ small; sed -i s/^777$/778/ twin'\n"
           "uxfs status",
           "M twin\n");
}

TEST_BASES(status, compares_sparse_files_by_their_bytes, user)
{
    prints(
        "truncate -s 100G edited filled moved; put() { dd of=$1 bs=1M seek=$2 count=1 conv=notrunc; }\n"
        "echo x | put moved 7; stage 'echo x | put edited 50000; put filled 9 </dev/zero\n"
        "put moved 7 </dev/zero; echo x | put moved 8'; uxfs status",
        "M edited\nM moved\n");
}

TEST_USERS(status, finds_renames, ext4)
{
    prints("mkdir -p d/e; echo 1 >d/e/f; echo 2 >d/g; seq 100 >copied; seq 500 900 >edited\n"
           "stage 'mv d moved; sed -i s/2/3/ moved/g; cp copied copy; rm copied; "
           "sed s/600/x/ edited >alike; rm edited'; uxfs status",
           "R edited -> alike\nR copied -> copy\nR d/e/f -> moved/e/f\nR d/g -> moved/g\n");
    prints("uxfs status -z | tr '\\0' '|' | cut -d'|' -f1-2; "
           "uxfs status --json | jq -c '.changes[0]'",
           "R alike|edited\n"
           "{\"status\":\"R\",\"type\":\"file\",\"path\":\"alike\",\"from\":\"edited\"}\n");
}

TEST_ON(status, hostile_names_and_contents_stay_text, ext4, user)
{
    prints("mount_view; printf '\\e]0;x\\a\\n' >$V/$'a\\e[2J\\n\\xff\\xc2\\x9b'; uxfs status",
           "A \"a\\033[2J\\n\\377\\302\\233\"\n");
    prints("uxfs status --json | jq -r '.changes[0].path_base64'", "YRtbMkoK/8Kb\n");
    run("NO_COLOR=1 script -qec 'uxfs diff' /dev/null >$T/seen; "
        "grep -qF '+\\033]0;x\\007' $T/seen; not grep -q $'\\e' $T/seen");
}

TEST_ALL(status, git_applies_the_diff)
{
    run("mkdir -p d/e was-dir; seq 100 >text; head -c 90000 /dev/urandom >binary; "
        "cp binary binary-gone; echo x >>binary-gone\n"
        "echo 1 >d/e/f; printf 'no newline' >bare; ln -s text link; "
        "touch mode type emptied-not was-dir/f was-file\n"
        "printf 'crlf\\r\\n' >dos; echo x >emptied; seq 300 >'a b'; cp -a $W $T/twin; "
        "mount_view; cd $V\n"
        "sed -i s/50/fifty/ text; printf '\\0\\1' >>binary; printf '\\0new' >new-binary; "
        "rm binary-gone emptied-not; mv d moved\n"
        "printf '!' >>bare; ln -sfn bare link; chmod +x mode; rm type; ln -s text type; "
        ": >emptied; touch empty\n"
        "printf 'more\\r\\n' >>dos; mv 'a b' 'c d'; echo 301 >>'c d'; "
        "echo 1 >$'tab\\t\"\\xff'; echo 1 >ünï\n"
        "rm -r was-dir was-file; echo 1 >was-dir; mkdir was-file; echo 2 >was-file/f\n"
        "uxfs diff >$T/patch; cd $T/twin; git apply --whitespace=nowarn $T/patch; "
        "same_trees $T/twin $V");
}

TEST_ON(status, diff_counts_and_filters, ext4, user)
{
    run("git init -q; mkdir d; seq 3 >d/f; stage 'seq 2 5 >d/f; printf \"\\\\0\" >bin; "
        "mkfifo pipe; git add d'");
    prints("uxfs diff --stat",
           " bin | binary\n d/f | +2 -1\n 2 files changed, 2 insertions(+), 1 deletion(-)\n");
    prints("cd d; uxfs diff -- . | grep ^diff; uxfs diff t -- ../.git/index | grep ^diff",
           "diff --git a/d/f b/d/f\ndiff --git a/.git/index b/.git/index\n");
    exits("uxfs diff", 0, "in .git, which");
    exits("uxfs diff", 0, "1 that a patch cannot express");
    exits("uxfs diff -- /etc", 1, "outside the workspace");
}
