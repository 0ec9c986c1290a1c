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

# @test on ext4 user
a_directory_keeps_its_xattrs_through_edits_around_a_commit() {
    mkdir d && echo 1 >d/f && setfattr -n user.a -v old d
    uxrun -- touch a
    uxfs pack
    hold_packing
    echo 2 >d/f
    uxrun -- touch b
    setfattr -n user.a -v new d
    uxfs restore r2
    prints old getfattr --only-values -n user.a d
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

# @test on ext4 user
a_file_that_is_overwritten_just_after_a_commit_is_never_recorded_as_empty() {
    mkdir -p src/d{1..150} && enlarge src
    for round in 1 2 3 4 5 6; do
        echo old | tee src/d{1..150}/f >/dev/null
        sync -f .
        uxrun -- touch "$round"
        for file in src/d{1..150}/f; do echo new >"$file"; done
        uxfs pack
        uxfs mount . "$V" --at "r$round" --skip-missing
        prints '' find "$V"/src -name f -empty
        uxfs unmount "$V"
    done
}

# Packs, and runs the command once the scan has found both directories and listed one of them.
during_the_scan() {
    mkdir -p top/{a,b} && echo 1 | tee top/{a,b}/f >/dev/null && enlarge top
    uxrun -- touch first
    uxfs pack
    hold_packing
    uxrun -- touch second
    # The leak checker cannot run under strace.
    ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 strace -o "$T"/calls -P "$W"/top/a -P "$W"/top/b \
        -e trace=getdents64 -e inject=getdents64:signal=STOP:when=1 \
        sh -c 'echo $$ >"$1" && exec uxfs diff r1..r2' - "$T"/scanner >"$T"/diff 2>"$LAST_SAID" &
    eventually grep -qs 'stopped by SIGSTOP' "$T"/calls
    "$@"
    kill -CONT "$(<"$T"/scanner)"
    not wait $!
    said 'history lacks'
    not grep top/ "$T"/diff
}

# @test on ext4 user
a_file_that_is_deleted_during_the_scan_is_not_taken_for_absent() {
    during_the_scan rm top/{a,b}/f
}

swap_directories() { mv top/a top/c && mv top/b top/a && mv top/c top/b; }

# @test on ext4 user
a_directory_that_is_replaced_during_the_scan_does_not_stand_in() {
    during_the_scan swap_directories
}

# @test on ext4 user
a_directory_that_is_deleted_during_the_scan_is_missing() {
    during_the_scan rm -r top/{a,b}
}

# @test on ext4 user
a_restore_says_why_it_leaves_a_derived_tree_and_fails_if_that_is_named() {
    git init -q . && echo node_modules >.gitignore
    mkdir node_modules && echo 1 | tee node_modules/x >source
    uxrun -- touch a
    uxfs pack
    rm -r node_modules source
    exits 121 uxfs restore r1 -- node_modules
    said 'conflict: node_modules/x: history lacks'
    exits 0 uxfs restore r1 -- ':!a'
    prints 1 cat source
    exits 0 uxfs restore r1
    said 'history lacks some of the derived files in node_modules'
}

# @test bases user
a_restore_refuses_a_mistyped_path_to_keep() {
    echo 1 | tee edited >deleted
    uxrun -- touch a
    uxfs pack
    echo 2 >edited && rm deleted
    exits 1 uxfs restore r0 --theirs editd
    said 'editd is neither in r0 nor in the workspace'
    uxfs restore r0 --theirs edited --theirs deleted
    prints 2 cat edited
    prints edited ls
}

# @test bases user
a_file_that_was_deleted_twice_comes_back_with_its_old_time() {
    echo 1 >f && touch -d @1000000000 f
    uxrun -- rm f
    uxfs undo
    uxrun -- rm f
    uxfs restore r0
    prints 1000000000 stat -c %Y f
}

# @test on ext4 user
a_diff_of_one_revision_names_the_commands_that_take_one() {
    uxrun -- touch a
    for word in r1 now ..now; do
        not uxfs diff "$word" 2>"$LAST_SAID"
        said 'uxfs diff REV\.\.now'
    done
}

# @test on ext4 user
only_a_link_that_a_commit_changed_accounts_for_a_late_ctime() {
    mkdir d && enlarge d && echo original | tee d/{one,two} >d/rewritten
    ln d/one one-too && ln d/two two-too
    uxrun -- touch a
    uxfs pack
    hold_packing
    uxrun -- rm one-too
    uxrun -- rm two-too
    rewrite_in_secret d/rewritten && ln d/rewritten link
    for _ in pending packed; do
        exits 1 uxfs diff r2..now
        said 'history lacks .* of d/rewritten$'
        release_packing
        uxfs pack
    done
}

# @test on ext4 user
a_directory_that_was_moved_by_hand_and_then_by_a_commit_keeps_its_files() {
    mkdir d e && echo 1 >d/f
    uxrun -- touch a
    hold_packing
    mv d e/sub
    uxrun -- mv e moved
    rm -r moved
    uxfs restore r2
    prints 1 cat moved/sub/f
}
