# shellcheck shell=bash
# Hard links in history.

# @test bases user
a_deleted_directory_that_had_a_hard_link_comes_back_with_its_time() {
    mkdir d
    touch file
    ln file d/link
    touch -d @250 d
    uxrun -- rm -r d
    uxfs undo
    prints 250 stat -c %Y d
}

# @test bases user
a_partial_commit_leaves_no_link_to_a_live_file_in_the_store() {
    mkdir d
    echo old >d/file
    ln d/file link
    uxrun --keep --name t -- sh -c 'rm link; echo new >d/new; mv d/new d/file'
    uxfs commit t -- link
    prints 1 stat -c %h d/file
    uxfs commit t
    uxfs fsck
    uxfs restore r0
    prints old cat link
    test link -ef d/file
}

# @test bases user
a_past_view_counts_no_link_in_a_directory_that_came_later() {
    touch file
    uxrun -- touch first
    uxrun -- sh -c 'mkdir d; ln file d/link'
    uxfs undo
    uxfs undo
    uxfs mount "$W" "$V" --at r1
    prints 1 stat -c %h "$V"/file
}

# @test bases user
a_view_still_counts_a_removed_link_after_a_partial_commit() {
    mkdir d
    touch d/file
    ln d/file link
    mount_view
    test "$V"/link -ef "$V"/d/file
    touch "$V"/d/new
    rm "$V"/link
    uxfs commit t -- d
    prints 1 stat -c %h "$V"/d/file
    uxfs commit t
    prints $'d\n1' sh -c 'ls; stat -c %h d/file'
}

# @test bases user
a_partial_commit_of_a_linked_file_leaves_the_rest_whole() {
    mkdir d
    echo old >d/file
    ln d/file d/link
    uxrun --keep --name t -- sh -c 'echo new >d/file; echo rest >other'
    uxfs commit t -- d
    uxfs fsck
    uxfs commit t
    prints $'new\nrest' cat d/link other
}

# @test on ext4 user
a_link_that_a_partial_commit_removed_is_no_conflict_for_the_others() {
    mkdir d e
    echo old >d/file
    ln d/file e/unseen
    ln d/file gone
    ln d/file later
    uxrun --keep --name t -- sh -c 'test gone -ef d/file; echo new >>d/file; rm gone'
    uxfs commit t -- gone
    uxrun --keep --name t -- sh -c 'test d/file -ef later; rm later'
    uxfs commit t
    prints $'old\nnew' cat e/unseen
}
