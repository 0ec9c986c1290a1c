# shellcheck shell=bash
# A commit of many files makes them on several threads, and is as exact and as atomic as a small one.

# shellcheck source=tests/support/sweep.sh
source "$TESTS"/support/sweep.sh

# The entries that need care come last by name, and so after those that are made without threads.
make_large_tree() {
    mkdir -p tree/{1..6} tree/wide tree/z/closed
    for i in tree/{1..6}/{1..60} tree/wide/{1..300} tree/z/closed/f top{1..9}; do echo "$i" >"$i"; done
    (
        cd tree/z || exit
        echo linked >linked && ln linked linked-too && ln linked ../../top-link
        echo private >private && setfattr -n user.k -v 1 private && chmod 400 private
        seq 100000 >large && ln -s large symlink && mkfifo fifo && touch empty
        setfacl -d -m u:1:r . && chmod 555 closed
    )
}

remove_large_tree() {
    uxrun -- touch other
    dump_with_times . >"$T"/whole
    uxrun -- sh -c 'chmod -R u+w tree/z/closed; rm -rf tree top*'
    uxfs pack
    await_background
}

is_whole_again() {
    probe restored "$T"/whole . | diff "$T"/whole -
    uxfs fsck
}

is_still_removed() {
    uxfs list
    prints other ls -A
    test ! -e "$(store)"/rescued
}

# @test all
a_large_tree_is_committed_as_it_was_staged() {
    stage "make_large_tree; dump_with_times . >$T/new"
    uxfs commit t
    probe committed "$T"/new . | diff "$T"/new -
}

# @test all
a_large_tree_comes_back_exactly_and_its_history_stays() {
    make_large_tree
    remove_large_tree
    uxfs undo
    is_whole_again
    echo edited >tree/wide/299
    has '^-tree/wide/299$' uxfs show r2 -- tree/wide/299
}

# @test bases user
a_failure_at_any_stage_of_a_large_undo_leaves_one_tree() {
    local step status action
    make_large_tree
    remove_large_tree
    for action in enospc die; do
        for step in 300 900 1400 1900; do
            status=$(fault $step $action undo)
            test "$status" = "$([ $action = die ] && echo "$DIED" || echo 1)"
            [ $action = die ] || grep -q "cannot prepare $W/t.*No space" "$T"/fault
            is_still_removed
        done
    done
    uxfs undo
    is_whole_again
}

# The slots are rolled back, and their signatures must show that they hold nothing to rescue.
# @test bases user
a_large_undo_that_dies_after_its_renames_rescues_nothing() {
    local step renamed=0
    make_large_tree
    remove_large_tree
    for ((step = 2000; renamed == 0; step += 8)); do
        test "$(fault $step die undo)" = "$DIED"
        [ ! -e top-link ] || renamed=1 # the first of 11 renames
        is_still_removed
    done
}

# @test bases user
a_damaged_version_in_a_large_tree_stops_the_undo() {
    local pack offset
    make_large_tree
    echo 'Too short to compress.' >tree/wide/99
    remove_large_tree
    IFS=: read -r pack offset _ < <(grep -Hboa 'Too short to compress' "$(store)"/packs/*)
    printf spoilt | dd of="$pack" bs=1 seek="$offset" conv=notrunc status=none
    exits 1 uxfs undo
    said 'version of .*tree/wide/99 is damaged'
    is_still_removed
}
