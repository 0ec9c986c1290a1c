# shellcheck shell=bash
# What history gives back never depends on later edits. What it lacks, it names.

a_hand_edit_comes_and_goes() {
    uxrun -- sh -c 'echo good >conf'
    uxrun -- touch other
    echo oops >conf
    has '^\+good' uxfs show r1
    lacks oops uxfs diff r0..r2
    has '^\+oops' uxfs diff r2..now
    has '^-oops' uxfs diff now..r1
    uxfs restore r2
    prints good cat conf
    uxfs undo
    prints oops cat conf
}

# @test all
a_hand_edit_can_be_taken_back() { a_hand_edit_comes_and_goes; }

# @test bases user
it_can_before_anything_is_packed() {
    hold_packing
    a_hand_edit_comes_and_goes
}

# @test bases user
a_file_that_no_commit_touched_comes_back_too() {
    enlarge
    mkdir d && echo 1 | tee edited d/deleted >same-size && echo renamed >renamed
    uxrun -- touch a
    uxfs pack
    dump_with_times . >"$T"/r1
    cp -p same-size "$T"/time
    echo 2 >>edited && mv renamed moved && rm -r d && touch added
    echo 2 >same-size && touch -r "$T"/time same-size
    prints $'A added\nD d/deleted\nM edited\nM same-size\nR moved' \
        sort <(field '.[] | "\(.status) \(.path)"' uxfs diff r1..now --json)
    uxfs restore r1
    probe restored "$T"/r1 . | diff "$T"/r1 -
}

# @test bases user
an_edit_between_two_commits_belongs_to_the_later_state() {
    enlarge
    hold_packing
    uxrun -- sh -c 'echo 1 >f'
    echo 2 >f
    uxrun -- touch g
    uxrun -- sh -c 'echo 3 >f'
    for _ in pending packed; do
        has '^\+2' uxfs diff r1..r2
        lacks '^[-+][0-9]' uxfs show r2
        has '^-2' uxfs show r3
        release_packing
        uxfs pack
    done
}

# @test on ext4 user
a_version_that_history_lacks_is_named() {
    head -c 5M /dev/urandom >large
    uxrun -- sh -c 'echo good >conf'
    uxfs pack
    echo more >>large && echo oops >conf
    exits 121 uxfs restore r1
    said 'conflict: large: history lacks'
    prints oops cat conf
    exits 1 uxfs diff r1..now
    said 'history lacks a version, .* of large$'
    has '^\+oops' uxfs diff r1..now -- ':!large'
    exits 1 uxfs mount . "$V" --at r1
    said 'of large$'
    uxfs mount . "$V" --at r1 --skip-missing
    prints conf ls "$V"
    exits 121 uxfs restore r1 --ours large
    uxfs restore r1 --theirs large
    prints good cat conf
    prints more tail -c5 large
}

# @test on ext4 user
a_first_state_that_was_read_too_late_is_not_guessed() {
    enlarge
    mkdir d && echo 1 | tee d/deleted >edited
    hold_packing
    uxrun -- touch a
    eventually 'touch $T/now; [ $T/now -nt "$(store)"/catalog ]'
    rm d/deleted && echo 2 >edited
    exits 121 uxfs restore r1
    said 'conflict: edited: history lacks'
    said 'conflict: d: history does not know all'
}

# @test bases user
a_large_file_is_found_wherever_it_has_gone() {
    head -c 5M /dev/urandom | tee "$T"/twin >large
    uxrun -- touch a
    uxfs pack
    mkdir d && mv large d/moved
    uxrun -- touch d/moved
    uxrun -- rm d/moved
    uxfs gc
    uxfs restore r1
    cmp large "$T"/twin
}

# @test users btrfs
a_subvolume_has_every_file_and_only_one_snapshot() {
    head -c 5M /dev/urandom | tee "$T"/twin >large
    uxrun -- touch a
    echo edited >large
    uxrun -- touch b
    uxfs pack
    prints 2 ls "$(store)"/snapshots
    uxfs restore r1
    cmp large "$T"/twin
}

# @test users btrfs
history_keeps_nothing_from_around_the_workspace() {
    mkdir inner && echo 'a secret outside' >secret && echo 0 >inner/f
    cd inner || return
    uxrun -- touch a
    echo 1 >f
    uxfs snapshot
    uxfs gc
    eventually '[ -z "$(find ~/.local/state -name secret)" ]'
    uxfs restore r1
    prints 0 cat f
}

# @test all
a_snapshot_keeps_every_file() {
    mkdir node_modules && echo 1 >node_modules/f && head -c 5M /dev/urandom >large
    dump . >"$T"/r1
    uxfs init && cd "$W" || return
    prints r1 uxfs snapshot -m good
    rm -r ./*
    prints r2 uxfs snapshot --if-changed
    prints '' uxfs snapshot --if-changed
    has 'D large' uxfs log -n1
    uxfs restore r1
    dump . | diff "$T"/r1 -
}

# @test on ext4 user
a_snapshot_reads_only_what_has_changed() {
    echo 1 | tee stays >changes
    uxfs init
    uxfs snapshot
    echo 2 >changes
    # The leak checker cannot run under strace.
    ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 strace -f -e trace=openat,openat2 -o "$T"/calls uxfs snapshot
    grep -q changes "$T"/calls
    not grep stays "$T"/calls
}

# @test bases user
a_mounted_state_does_not_follow_the_workspace() {
    echo 0 | tee edited >deleted
    uxrun -- touch a
    uxfs mount . "$V" --at r1
    echo 1 >edited && rm deleted && touch added
    uxrun -- rm a
    uxfs gc --revisions 0
    prints $'a\ndeleted\nedited' ls "$V"
    prints $'0\n0' cat "$V"/{deleted,edited}
}

# @test bases user
an_undo_takes_ours_theirs_and_paths() {
    echo 0 | tee a b c.txt >d.txt
    uxrun -- sh -c 'echo 1 | tee a b c.txt d.txt >e; mkdir new'
    echo mine | tee a b >new/mine
    uxfs undo r1 -- '*.txt' ':!d.txt'
    prints $'0\n1' cat c.txt d.txt
    exits 121 uxfs undo r1 --ours a
    said 'conflict: b: changed since'
    did_not_say 'conflict: a'
    uxfs undo r1 --ours a --theirs b --theirs new
    prints $'0\nmine\n0\nmine' cat a b d.txt new/mine
    not test -e e
    uxfs undo
    prints mine cat a
}

# @test on ext4 user
installed_packages_that_history_lacks_stay_whole() {
    git init -q && echo node_modules >.gitignore
    mkdir node_modules && echo 1 >node_modules/old
    enlarge
    uxrun -- sh -c 'echo good >conf'
    uxfs pack
    echo 2 | tee conf node_modules/old >node_modules/new
    exits 0 uxfs restore r1
    said node_modules
    prints $'good\n2\n2' cat conf node_modules/{old,new}
}

# dpkg keeps a backup of its files in this way.
# @test on ext4 user
a_file_that_commits_linked_moved_and_renewed_is_not_lost() {
    enlarge
    head -c 5M /dev/urandom | tee "$T"/twin >list
    hold_packing
    local rewrite='ln -f list list-old; echo new >list-new; mv list-new list'
    uxrun -- sh -c "$rewrite"
    uxfs undo
    uxrun -- sh -c "$rewrite"
    uxrun -- rm list-old
    for _ in pending packed; do
        for revision in r0 r2; do
            uxfs mount . "$V" --at $revision
            cmp "$V"/list "$T"/twin
            uxfs unmount "$V"
        done
        release_packing
        uxfs gc
    done
}

# @test bases user
a_restore_leaves_what_is_given_to_theirs() {
    mkdir d && echo 0 | tee a b d/left >d/taken
    uxrun -- touch other
    echo hand | tee a b added d/left >d/taken
    exits 0 uxfs restore r1 --theirs b --theirs added --theirs d --ours d/taken
    said d/left
    prints $'0\nhand\nhand\nhand\n0' cat a b added d/{left,taken}
    uxfs restore r1 --theirs .
    prints 0 cat b
}

# @test on ext4 user
the_first_state_of_a_middling_workspace_is_read_at_its_commit() {
    mkdir pad && touch pad/{1..5000}
    hold_packing
    uxrun -- touch a
    touch pad/new
    uxfs restore r1
    exits 1 test -e pad/new
}

# @test on btrfs user
an_unreadable_file_in_a_snapshot_counts_as_missing() {
    echo 0 | tee a >closed && chmod 0 closed
    uxfs snapshot
    rm -f closed && echo 1 >a
    exits 121 uxfs restore r1 --dry-run
    said 'conflict: closed: history lacks'
    uxfs restore r1 --theirs closed
    prints 0 cat a
}

# @test on ext4 user
a_build_directory_keeps_its_precious_files_and_a_diff_counts_the_rest() {
    git init -q && echo build >.gitignore
    mkdir build && echo 1 | tee build/out >build/.env
    enlarge
    uxrun -- touch a
    uxfs pack
    echo 22 | tee build/out >build/.env
    exits 0 uxfs diff r1..now
    said 'not shown: 1 derived file'
    uxfs restore r1 -- build/.env
    prints 1 cat build/.env
}

# @test on ext4 user
a_snapshot_needs_no_set_up() {
    mkdir -p "$T"/fresh/d && cd "$T"/fresh && git init -q && echo 1 >f
    prints r1 uxfs -C d snapshot
    echo 2 >f
    uxfs restore r1
    prints 1 cat f
}

# @test on ext4 user
a_diff_names_the_hand_edits_that_a_patch_cannot_express() {
    uxrun -- touch a
    mkdir empty
    exits 0 uxfs diff r1..now
    said 'cannot express its change: empty'
}

# @test bases user
files_of_one_size_and_time_are_not_taken_for_each_other() {
    head -c 5M /dev/urandom | tee "$T"/a >a
    head -c 5M /dev/urandom >b && touch -r a b
    uxrun -- touch other
    uxrun -- sh -c 'mv a t; mv b a; mv t b'
    for _ in pending packed; do
        uxfs mount . "$V" --at r1
        cmp "$V"/a "$T"/a
        uxfs unmount "$V"
        uxfs pack
    done
}

# @test bases user
a_write_through_another_link_does_not_reach_a_displaced_file() {
    echo old | tee replaced >deleted && ln deleted survivor
    ln replaced "$T"/outside || cp replaced "$T"/outside # a subvolume has no link from outside
    hold_packing
    uxrun -- sh -c 'rm deleted replaced; echo new >replaced'
    echo later | tee -a survivor >>"$T"/outside
    uxfs undo
    prints old cat replaced
    uxfs fsck
}

# @test on ext4 user
a_small_file_may_be_edited_before_anything_is_packed() {
    head -c 3M /dev/urandom | tee "$T"/twin >file
    hold_packing
    uxrun -- touch other
    echo more >>file
    uxfs restore r1
    cmp file "$T"/twin
}

# @test on ext4 root
unmounting_a_past_state_waits_until_its_server_has_let_go_of_history() {
    uxrun -- touch f
    await_background
    uxfs mount . "$V" --at r1
    mkdir "$T"/bound
    mount --bind "$V" "$T"/bound
    # This reads the mount table, since looking at the view itself would make it busy.
    { eventually "! grep -qF ' $V ' /proc/self/mounts" && sleep 0.3 && umount "$T"/bound; } &
    uxfs unmount "$V"
    flock -n "$(store)"/revisions true
    wait $!
}
