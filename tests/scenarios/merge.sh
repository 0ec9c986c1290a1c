# shellcheck shell=bash
# --merge: text files that changed on both sides.

# @test all
parallel_agents_share_a_file() {
    local line
    seq 30 >f
    for line in 1 15 30; do uxrun --keep --name t$line -- sed -i "s/^$line\$/by$line/" f; done
    uxfs commit t1
    exits 121 uxfs commit t15
    said '--merge joins'
    exits 0 uxfs commit t15 --merge
    said 'merged 1 file'
    prints '' uxfs commit t30 --merge
    prints $'by1\nby15\nby30' grep by f
    prints 30 count_lines cat f
    uxfs undo
    prints $'by1\nby15' grep by f
}

# @test bases user
a_run_merges_with_an_outside_edit() {
    printf 'a\r\nb\r\nc\r\nd' >f
    start_job 'sed -i s/a/A/ f' : --merge
    printf e >>f
    chmod 600 f
    job_exits 0
    prints_exactly $'A\r\nb\r\nc\r\nde' cat f
    prints 600 stat -c %a f
}

# @test bases user
a_true_clash_retains_both_sides() {
    seq 9 | tee clash >clean
    stage 'sed -i 1s/1/ours/ clash clean'
    sed -i 1s/1/theirs/ clash
    echo theirs >>clean
    exits 121 uxfs commit --merge
    said_text $'conflict: clash: the same lines changed on both sides\nuxfs: nothing'
    prints theirs head -n1 clash
    prints 1 head -n1 clean
    prints $'+ours\n+ours' matching '^\+o' uxfs diff
    uxfs commit --merge --theirs clash
    prints theirs head -n1 clash
    prints ours head -n1 clean
    prints theirs tail -n1 clean
}

# @test on ext4 user
only_text_with_a_common_start_is_merged() {
    printf '\0\n1\n2\n3\n' >binary
    seq 5 >gone
    stage 'echo 4 >>binary; echo 6 >>gone; echo a >new; echo x >same'
    sed -i s/1/0/ binary
    rm gone
    echo b >new
    echo x >same
    exits 121 uxfs commit --merge --json >"$T"/result
    prints $'binary\ngone\nnew' jq -r '.conflicts[].path' "$T"/result
}

# @test bases root
a_large_file_and_a_mounted_view_merge_too() {
    seq 400000 >f
    mount_view
    sed -i 1s/1/first/ "$V"/f
    uxrun -- sh -c 'echo last >>f'
    uxfs commit t --merge
    cmp f "$V"/f
    prints first head -n1 f
    prints last tail -n1 f
}
