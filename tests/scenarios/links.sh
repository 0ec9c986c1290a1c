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

# @test bases user
deleting_a_link_to_a_file_that_was_edited_outside_is_a_conflict() {
    echo old >file
    ln file link
    uxrun --keep --name t -- sh -c 'rm link; touch other'
    echo mine >>file
    exits 121 uxfs commit t
    said 'conflict: link: changed outside'
    uxfs commit t --ours link
    prints $'file\nother' ls
    prints 1 stat -c %h file
    prints $'old\nmine' cat file
}

# @test bases user
a_link_is_deleted_although_another_name_was_replaced_or_deleted_outside() {
    mkdir d e
    echo old | tee d/file >e/file
    ln d/file one
    ln e/file two
    uxrun --keep --name t -- rm one two
    sed -i s/old/mine/ d/file
    rm -r e
    uxfs commit t
    prints d ls
    uxfs undo
    prints $'mine\nold\nold' cat d/file one two
}

# @test bases user
two_transactions_delete_their_own_links_to_one_file() {
    mkdir store
    echo old >store/file
    cp -al store one
    cp -al store two
    uxrun --keep --name t -- rm -r one
    uxrun -- rm -r two
    uxfs commit t
    prints store ls
    prints 1 stat -c %h store/file
}

# @test bases user
a_link_that_is_made_outside_is_no_conflict() {
    mkdir ../store
    echo old >../store/file
    cp -a ../store packages
    ln packages/file first
    uxrun --keep --name t -- rm -r packages first
    cp -al packages other
    uxfs commit t
    prints other ls
}

# @test on ext4 user
an_edit_that_keeps_the_time_is_found_although_a_link_was_made_too() {
    echo old >file
    touch -d @250 file
    uxrun --keep --name t -- sh -c 'echo new >file'
    echo own >file
    touch -d @250 file
    ln file link
    exits 121 uxfs commit t
}

# @test on ext4 user
an_edit_reaches_every_name_when_more_were_made_outside() {
    local names=(link{1..20})
    echo old >file
    ln file other
    uxrun --keep --name t -- sh -c 'echo new >file'
    printf '%s\n' "${names[@]}" | xargs -n1 ln file
    uxfs commit t
    prints new sort -u file other "${names[@]}"
}

# @test bases user
ours_for_a_replaced_link_keeps_an_outside_edit_under_the_other_name() {
    echo old >file
    ln file link
    uxrun --keep --name t -- sed -i s/old/new/ link
    echo mine >>file
    uxfs commit t --ours .
    prints $'new\nold\nmine' cat link file
}

# @test bases user
ours_gives_no_other_file_to_a_name_that_the_job_left_alone() {
    mkdir d
    echo old >file
    ln file link
    ln file d/link
    uxrun --keep --name t -- rm file
    sed -i s/old/mine/ file
    mv d moved
    uxfs commit t --ours .
    prints $'link\nmoved' ls
    prints $'old\nold' cat link moved/link
}

# @test bases user
a_moved_file_that_took_an_outside_edit_along_can_be_moved_back() {
    echo old | tee single >file
    ln file link
    uxrun --keep --name t -- sh -c 'test file -ef link; mv single one; mv link two'
    echo mine | tee -a single >>file
    uxfs commit t --ours .
    prints $'old\nmine\nold\nmine' cat one two
    uxfs undo
    prints $'old\nmine' cat single
    test link -ef file
}

# @test on ext4 user
an_open_file_does_not_share_its_number_with_one_that_gets_its_old_inode() {
    echo old >f
    local number
    number=$(stat -c%i f)
    mount_view
    exec 4>>"$V"/f
    echo new >&4
    uxfs commit t
    uxfs pack
    touch g{1..50} # ext4 gives out the lowest free inode
    has . find . -inum "$number"
    uxfs abort t
    prints "$number $V/f" grep "^$number " <(stat -c'%i %n' "$V"/*)
}

# @test on ext4 user
a_file_that_lost_one_name_and_moved_with_the_other_comes_back() {
    mkdir c && echo text >c/f && ln c/f z
    uxfs snapshot
    uxrun -- sh -c 'rm z; mv c e'
    uxfs pack
    uxfs undo
    prints $'text\ntext' cat c/f z
    [ c/f -ef z ]
}
