# shellcheck shell=bash
# Without a snapshot, history has to tell the edits before a commit from those after it.

edit_before_and_after_a_commit() {
    mkdir -p d/sub other && echo 1 | tee d/{edited,deleted,stays} >d/sub/f
    uxrun -- touch a
    uxfs pack
    hold_packing
    echo 2 | tee d/edited >d/added && rm d/deleted
    uxrun -- touch b
    dump . >"$T"/r2
    echo 3 | tee d/{edited,deleted} >d/stays && rm d/added
    mv d/sub moved && mv other d/sub
}

# @test bases user
an_edit_just_after_a_commit_does_not_hide_the_one_before() {
    mkdir pad && touch pad/{1..2000}
    edit_before_and_after_a_commit
    for _ in pending packed; do
        uxfs mount . "$V" --at r2
        prints $'2\n2\n1\n1' cat "$V"/d/{edited,added,stays,sub/f}
        prints $'added\nedited\nstays\nsub' ls "$V"/d
        uxfs unmount "$V"
        release_packing
        uxfs pack
    done
    uxfs restore r2
    dump . | diff "$T"/r2 -
}

# @test on ext4 user
where_a_commit_did_not_look_no_earlier_version_stands_in() {
    mkdir d && enlarge d
    edit_before_and_after_a_commit
    for _ in pending packed; do
        exits 121 uxfs restore r2
        for path in edited stays sub; do said "conflict: d/$path: history lacks"; done
        said 'conflict: d: history does not know all'
        prints 3 cat d/edited
        release_packing
        uxfs pack
    done
    uxfs restore r1
    prints 1 cat d/edited
}

# @test on ext4 user
a_directory_that_was_moved_by_hand_keeps_its_files() {
    mkdir -p d/sub && echo 1 >d/sub/f
    uxrun -- touch a
    hold_packing
    mv d moved
    uxrun -- touch b
    rm -r moved
    has 'moved/sub/f' uxfs diff r1..r2 --stat
    uxfs restore r2
    prints 1 cat moved/sub/f
}

rewrite_in_secret() {
    touch -r "$1" "$T"/time
    printf secret | dd of="$1" conv=notrunc status=none
    touch -r "$T"/time "$1"
}

# @test on ext4 user
a_write_that_keeps_size_and_time_does_not_reach_the_past() {
    head -c 5M /dev/urandom >large
    uxrun -- touch a
    uxfs pack
    rewrite_in_secret large
    for later in : 'uxrun -- touch b' 'uxrun -- mv large moved' 'uxrun -- rm moved' 'uxfs gc'; do
        $later
        exits 1 uxfs diff r1..now
        said 'history lacks a version, .* of large$'
        exits 121 uxfs restore r1
        said 'conflict: large: history lacks'
    done
    uxfs restore r2
    prints secret head -c6 large
}

# @test on ext4 user
nor_does_it_through_the_commit_or_snapshot_that_keeps_the_file() {
    head -c 5M /dev/urandom | tee displaced >packed
    uxrun -- touch a
    uxfs pack
    rewrite_in_secret displaced && rewrite_in_secret packed
    uxrun -- rm displaced
    uxfs snapshot
    exits 121 uxfs restore r1
    said 'conflict: displaced: history lacks'
    said 'conflict: packed: history lacks'
}

# @test on ext4 user
a_new_mode_or_link_does_not_cost_a_large_file_its_version() {
    head -c 5M /dev/urandom | tee "$T"/twin closed linked >moved
    uxrun -- touch a
    uxfs pack
    chmod 600 closed && ln linked link && mv moved elsewhere
    uxrun -- touch b
    uxrun -- sh -c 'mv link other; mv elsewhere there'
    uxrun -- rm closed linked other there
    uxfs gc
    uxfs restore r1
    for file in closed linked moved; do cmp $file "$T"/twin; done
}
