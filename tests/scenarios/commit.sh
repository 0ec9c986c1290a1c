# shellcheck shell=bash
# Commits, their conflicts, and the ways to settle them.

# Transaction t does not commit, and these are the paths that conflict.
conflicts_are() {
    exits 121 uxfs commit t --json >"$T"/result
    prints "$*" jq -r '[.conflicts[].path] | join(" ")' "$T"/result
}

# Each line of each file, after the file's name.
contents() { sorted grep -r .; }

# @test all
nothing_changed_makes_no_revision() {
    echo 1 >f
    stage 'cat f >/dev/null; touch tmp; rm tmp; mv f g; mv g f; chmod +x f; chmod -x f'
    prints null field .revision uxfs commit --json
    prints '' uxfs list

    stage 'touch -d @9 f'
    prints '' uxfs status
    prints 1 field .revision uxfs commit --json
    prints 9 stat -c %Y f
}

# @test all
stores_what_it_displaces() {
    mkdir d
    echo deleted >d/f
    echo replaced >g
    stage 'rm -r d; echo new >g'
    prints '' uxfs commit -m why
    prints g ls -A
    prints '    why' matching why uxfs show r1
    prints $'-deleted\n-replaced' matching '^-[a-z]' uxfs show r1
}

# @test all
leaves_a_link_outside_the_workspace_alone() {
    mkdir cache project
    echo 1 >cache/a
    echo 1 >cache/b
    ln cache/? project/
    W=$W/project stage 'echo 2 >a; chmod 600 b'
    uxfs -C project commit
    prints 1 cat cache/a
    prints 2 cat project/a
    prints 644 stat -c %a cache/b
    prints 600 stat -c %a project/b
}

# @test all
changes_to_different_files_do_not_conflict() {
    mkdir d
    touch d/{a,b,both}
    stage 'echo ours >d/a; mkdir new; touch d/c new/ours; rm d/both'
    echo theirs >d/b
    mkdir new
    touch d/e new/theirs
    rm d/both
    uxfs commit
    prints ours cat d/a
    prints theirs cat d/b
    prints $'a\nb\nc\ne' ls d
    prints $'ours\ntheirs' ls new
    prints $'d\nnew' ls
}

# One conflict of each kind, and the file `calm`, which has none.
make_conflicts() {
    mkdir doomed parent swapped
    echo base | tee edit gone kill src doomed/old >parent/f
    stage 'echo ours | tee edit gone both parent/new swapped/new >calm; rm -r kill doomed; mv src dst'
    echo theirs | tee edit both kill src >doomed/new
    rm -r gone parent swapped
    ln -s "$T" swapped
}

# @test all
a_conflict_changes_nothing_and_names_every_path() {
    make_conflicts
    dump_with_times "$W" >"$T"/before
    conflicts_are both doomed/new edit gone kill parent src swapped
    dump_with_times "$W" | diff "$T"/before -
    exits 121 uxfs commit --ours edit
    said 'conflict: both: added both outside and in the transaction'
    exits 2 uxfs commit --ours edit --theirs edit
    said 'both --ours and --theirs'
}

# @test all
ours_settles_for_the_transaction() {
    make_conflicts
    uxfs commit --ours .
    prints_block contents <<'END'
both:ours
calm:ours
dst:theirs
edit:ours
gone:ours
parent/new:ours
swapped/new:ours
END
    test ! -e "$T"/new
    prints 4 count_lines matching ^-theirs uxfs show r1
}

# @test all
theirs_settles_for_the_workspace() {
    make_conflicts
    mount_view
    uxfs commit --theirs . --ours edit
    prints_block contents <<'END'
both:theirs
calm:ours
doomed/new:theirs
edit:ours
kill:theirs
src:theirs
END
    prints "$T" readlink swapped
    same_trees "$W" "$V"
}

# @test all
giving_up_a_rename_retains_its_source() {
    mkdir d e
    echo 1 >a
    echo 2 >d/f
    echo 3 >e/old
    stage 'mv a b; mv d c; rm -r e; mkdir e; echo 4 >e/ours'
    echo x >b
    echo y >c
    echo z >e/new
    uxfs commit --theirs .
    prints_block contents <<'END'
a:1
b:x
c:y
d/f:2
e/new:z
e/ours:4
END
}

# @test all
a_change_of_ctime_alone_is_judged_by_contents() {
    echo aaa | tee honest >sly
    stage 'echo ours | tee honest >sly'
    chmod 644 honest
    touch -r sly "$T"/stamp
    echo bbb >sly
    touch -r "$T"/stamp sly
    conflicts_are sly
}

# @test users ext4
an_edit_since_the_first_read_conflicts() {
    echo 1 | tee read only-read >unread
    stage 'cat read only-read >/dev/null'
    echo outside | tee read only-read >unread
    stage 'echo 2 | tee read >unread'
    conflicts_are read
}

# Eight transactions have only a file of their own, and the other eight also write `shared`.
# @test all
sixteen_at_once_land_or_conflict() {
    local i
    echo 0 >shared
    for i in {1..16}; do stage "mkdir -p d; echo $i >d/$i; [ $i -le 8 ] || echo $i >shared" "t$i"; done
    for i in {1..16}; do status_of uxfs commit "t$i" >"$T/status$i" 2>"$T/said$i" & done
    wait
    prints 9 count_lines grep -x 0 "$T"/status*
    prints 7 count_lines grep -x 121 "$T"/status*
    prints 9 count_lines ls d
    test -e "d/$(<shared)"
    prints 7 count_lines grep 'conflict: shared' "$T"/said*
}

# @test users btrfs
a_swap_shows_a_reader_one_revision() {
    hold_packing
    mkdir d
    echo old | tee a d/b >c
    stage 'echo other >c' other
    stage 'echo new | tee a >d/b'
    mount_view
    uxfs commit t --swap
    prints old cat a # this shell is still in the old tree
    prints old cat d/b
    not touch late
    cd "$W"
    prints new cat a
    prints new cat d/b
    same_trees "$W" "$V"

    uxfs commit other
    uxrun --swap rm a
    cd "$W"
    prints $'c\nd' ls
    prints other cat c
    prints '' uxfs fsck
    uxfs restore r0 -- a
    prints old cat a
}

# @test on btrfs root
a_swap_is_refused_where_it_cannot_work() {
    mkdir plain
    exits 125 uxrun --mount plain --swap touch f
    said 'it is not a subvolume'
    stage 'touch f'
    btrfs -q subvolume create nested
    exits 1 uxfs commit --swap
    said 'holds another subvolume'
    rmdir nested
    mount -t tmpfs none plain
    exits 1 uxfs commit --swap
    said 'holds, a mount point'
    exits 125 uxrun --mount plain --swap touch f
    said 'it is not on Btrfs'
    prints plain ls
    prints '' ls plain
    prints 'A f' uxfs status
}

# @test on ext4 user
a_first_read_is_remembered_once_it_is_in_the_stage() {
    echo 1 >f
    mount_view
    cat "$V"/f
    sync "$V"
    echo 2 >>f
    eventually cmp f "$V"/f
    sync "$V"
    uxfs unmount "$V"
    stage 'cat f; sync .; echo 3 >f'
    exits 121 uxfs commit
    said 'changed outside'
}
