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
    local excuse sequel
    for excuse in move protect add_link; do
        for sequel in wait_and_see commit_beside commit_and_pack commit_a_deletion commit_a_move take_a_snapshot; do
            echo "$excuse, then $sequel"
            begin_round
            "$@" "$excuse" "$sequel"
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
    begin_round
    local time
    time=$(stat -c %y large)
    comes_back touch move commit_and_pack
    prints "$time" stat -c %y large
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
