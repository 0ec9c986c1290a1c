/* --merge: text files that changed on both sides. */
#include "support/world.h"

TEST_ALL(merge, parallel_agents_share_a_file)
{
    run("seq 30 >f; for n in 1 15 30; do uxrun --keep --name t$n -- sed -i s/^$n\\$/by$n/ f; done; uxfs commit t1");
    exits("uxfs commit t15", 121, "--merge joins");
    exits("uxfs commit t15 --merge", 0, "merged 1 file");
    prints("uxfs commit t30 --merge; grep by f; wc -l <f; uxfs undo; grep -c by f",
           "by1\nby15\nby30\n30\n2\n");
}

TEST_BASES(merge, a_run_merges_with_an_outside_edit, user)
{
    prints("printf 'a\\r\\nb\\r\\nc\\r\\nd' >f; start_job 'sed -i s/a/A/ f' : --merge\n"
           "printf 'e' >>f; chmod 600 f; finish_job; cat f; stat -c ' %a' f",
           "0\nA\r\nb\r\nc\r\nde 600\n");
}

TEST_BASES(merge, a_true_clash_keeps_both_sides, user)
{
    exits("seq 9 | tee clash >clean; stage 'sed -i 1s/1/ours/ clash clean'\n"
          "sed -i 1s/1/theirs/ clash; echo theirs >>clean; uxfs commit --merge",
          121, "conflict: clash: the same lines changed on both sides\nuxfs: nothing");
    prints("head -qn1 clash clean; uxfs diff | grep '^+o'; uxfs commit --merge --theirs clash\n"
           "head -qn1 clash clean; tail -n1 clean",
           "theirs\n1\n+ours\n+ours\ntheirs\nours\ntheirs\n");
}

TEST_ON(merge, only_text_with_a_common_start_is_merged, ext4, user)
{
    prints("printf '\\0\\n1\\n2\\n3\\n' >binary; seq 5 >gone\n"
           "stage 'echo 4 >>binary; echo 6 >>gone; echo a >new; echo x >same'\n"
           "sed -i s/1/0/ binary; rm gone; echo b >new; echo x >same\n"
           "uxfs commit --merge --json | jq -r '.conflicts[].path' || true",
           "binary\ngone\nnew\n");
}

TEST_BASES(merge, a_large_file_and_a_mounted_view_merge_too, root)
{
    prints("seq 400000 >f; mount_view; sed -i 1s/1/first/ $V/f; uxrun -- sh -c 'echo last >>f'\n"
           "uxfs commit t --merge; cmp f $V/f; sed -n '1p;$p' f",
           "first\nlast\n");
}
