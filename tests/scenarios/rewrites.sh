# shellcheck shell=bash
# A write that keeps a file's size and mtime, when something else accounts for the new ctime.

move() { mv large moved; }
protect() { chmod 600 large; }
add_link() { ln large moved; }
the_file() { if [ -e moved ]; then echo moved; else echo large; fi; }

wait_and_see() { :; }
commit_beside() { hold_packing && uxrun -- touch b; }
commit_and_pack() { uxrun -- touch b && uxfs pack; }
commit_a_deletion() { uxrun -- rm -f large moved && uxfs pack; }
commit_a_move() { uxrun -- mv "$(the_file)" elsewhere && uxfs pack; }
take_a_snapshot() { uxfs snapshot; }

# Each round starts from $REVISION, which has seen a file and has not kept it.
begin_round() {
    exec 7>&-
    rm -f large moved elsewhere b
    head -c 4200K /dev/urandom | tee "$T"/original >large
    uxrun -- sh -c 'echo >>a'
    uxfs pack
    REVISION=r$(field '.[0].revision' uxfs log --json)
}

each_round() {
    local first second
    for first in move protect add_link; do
        for second in wait_and_see commit_beside commit_and_pack commit_a_deletion commit_a_move take_a_snapshot; do
            echo "$first, then $second"
            begin_round
            "$@" "$first" "$second"
        done
    done
}

comes_back() {
    "$1" large && "$2" && "$3"
    uxfs restore "$REVISION"
    cmp "$T"/original large
}

is_refused() {
    rewrite_in_secret large && "$1" && "$2"
    exits 121 uxfs restore "$REVISION"
    said 'conflict: large: history lacks'
    exits 1 uxfs diff "$REVISION"..now
    said 'history lacks .* of large$'
    exits 1 uxfs mount . "$V" --at "$REVISION"
    said 'history lacks .* of large$'
}

# @test on btrfs user
a_snapshot_has_the_bytes_from_before_the_write() {
    each_round comes_back rewrite_in_secret
}

# @test on ext4 user
the_later_bytes_never_pass_for_the_earlier_ones() {
    each_round is_refused
}

# @test bases user
without_a_write_the_file_comes_back() {
    each_round comes_back true
}

# @test bases user
a_file_that_was_only_touched_comes_back() {
    each_round comes_back touch
}

# @test on ext4 user
so_does_one_that_was_replaced_by_a_copy_or_deleted_after_a_snapshot() {
    begin_round
    cp large copy && mv copy large
    comes_back true true true
    begin_round
    touch large && uxfs snapshot
    comes_back rm true true
}

# @test on ext4 user
a_file_that_history_has_kept_stays_kept() {
    local change
    for change in move protect add_link 'touch large' 'mv ../d ../e'; do
        cd "$W" && rm -rf d e && mkdir d && cd d || return
        head -c 4200K /dev/urandom | tee "$T"/original >large
        uxfs snapshot
        $change
        (cd "$W" && uxrun -- sh -c 'echo >>a' && uxfs pack && uxfs gc --revisions 1)
        rm -f large moved
        uxfs restore "r$(field '.[0].revision' uxfs log --json)"
        cmp "$T"/original "$(the_file)"
    done
}

# @test on ext4 user
a_file_in_a_build_directory_has_a_checksum_too() {
    mkdir build && echo original | tee build/touched >build/rewritten
    uxrun -- touch a
    uxfs pack
    touch build/touched
    rewrite_in_secret build/rewritten && chmod 600 build/rewritten
    exits 121 uxfs restore r1
    said 'conflict: build/rewritten: history lacks'
    did_not_say touched
}

# @test bases user
a_write_that_an_undo_brings_back_before_packing_shows_in_a_diff() {
    echo original >f
    uxfs snapshot
    hold_packing
    rewrite_in_secret f
    uxfs restore r1
    uxfs undo
    has '^\+secretal' uxfs diff r1..r3
    has '^\+secretal' uxfs diff r1..now
}

# @test on ext4 user
a_write_after_a_commit_that_is_not_packed_does_not_enter_its_state() {
    begin_round
    move
    commit_beside
    rewrite_in_secret moved && chmod 600 moved
    exits 1 uxfs mount . "$V" --at r2
    said 'history lacks .* of moved$'
}

# @test bases user
a_new_link_to_a_rewritten_file_shows_the_later_bytes_before_packing() {
    { echo original && seq 700000; } >large
    uxrun -- touch a
    uxfs pack
    rewrite_in_secret large
    commit_and_pack
    hold_packing
    uxrun -- ln large link
    uxfs show r3 >"$T"/patch
    grep -qx '+secretal' "$T"/patch
}

# @test bases user
a_kept_file_stays_whole_as_commits_give_it_more_names() {
    uxrun -- sh -c 'echo original >f'
    local name
    for name in g h i; do
        uxfs pack
        uxrun -- ln f $name
    done
    uxfs pack
    uxfs fsck
}

# @test bases user
a_kept_file_that_was_moved_by_hand_is_moved_back() {
    mkdir d && echo 1 | tee d/f >g
    local inodes
    inodes=$(stat -c '%i %w' d/f g)
    uxfs snapshot
    mv d e && mv g h
    uxfs restore r1
    prints "$inodes" stat -c '%i %w' d/f g
}

# @test bases user
a_write_shows_just_after_a_commit_has_given_the_name_to_another_file() {
    echo original >f
    uxrun -- touch a
    uxrun -- sh -c 'mv f g; echo new >f'
    uxfs pack
    rewrite_in_secret g
    has '^\+secretal' uxfs diff r2..now
    uxfs restore r2
    prints original cat g
}

# @test bases user
a_rewritten_file_that_moves_later_does_not_pass_for_its_first_version() {
    begin_round
    rewrite_in_secret large && cp large "$T"/later
    commit_and_pack
    move
    uxrun -- touch c
    uxfs pack
    lacks '^rename' sh -c 'uxfs diff r1..r3 2>&1 || true'
    uxrun -- rm moved
    uxfs pack
    uxfs restore r3
    cmp "$T"/later moved
}

# @test on ext4 user
the_state_after_the_write_has_the_later_bytes() {
    begin_round
    rewrite_in_secret large && protect && cp large "$T"/later
    commit_and_pack
    mv large moved
    uxfs gc
    uxfs restore r2
    cmp "$T"/later large
    exits 121 uxfs restore r1
}
