# shellcheck shell=bash disable=SC2016
# The view behaves as a native filesystem does, and what it shows is what is committed.

# ACTION, on the tree that BASE makes, must print and leave the same through a view as natively.
# That must also survive a remount, and be what a commit leaves. Usage: like_native BASE ACTION
like_native() {
    mkdir "$T"/twin
    (cd "$W" && eval "$1")
    (cd "$T"/twin && eval "$1")
    dump_with_times "$W" >"$T"/before
    mount_view
    (cd "$T"/twin && eval "$2") >"$T"/expected
    (cd "$V" && eval "$2") >"$T"/got
    diff "$T"/expected "$T"/got
    same_trees "$T"/twin "$V"
    dump_with_times "$W" | diff "$T"/before -

    dump_with_times "$V" >"$T"/staged
    uxfs unmount "$V"
    mount_view
    dump_with_times "$V" | diff "$T"/staged -
    uxfs unmount "$V"
    commit_with_setuid
    probe committed "$T"/staged "$W" | diff "$T"/staged -
}

# @test all
directories_move_whole_and_retain_their_inodes() {
    like_native 'mkdir -p src/lib/deep x y; echo one >src/lib/deep/f; touch x/in-x y/in-y' '
        inode=$(stat -c %i src/lib)
        mv src/lib top
        prints "$inode" stat -c %i top
        echo two >>top/deep/f
        mkdir top/new
        mv src top/new/
        probe exchange x y
        mv top/deep d
        mv top d/top
        find . | sort'
}

# @test all
hard_links_stay_one_file() {
    like_native 'mkdir far; echo 1 >a; ln a far/a; echo 2 >b; ln b far/b; echo 3 >c; ln c far/c; echo 4 >d' '
        echo more >>a
        rm b
        chmod 600 c
        ln d far/d
        mv d e
        echo new >d
        stat -c %h a c e'
}

# @test all
open_files_outlive_copy_up_and_unlink() {
    like_native 'seq 30000 >big; echo small >small' '
        exec 3<big 4<>small
        echo tail >>big
        tail -n1 <&3
        rm small
        echo over >&4
        cat /dev/fd/4
        stat -Lc "%h %s" /dev/fd/4'
}

make_socket() { perl -MSocket -e 'socket S, AF_UNIX, SOCK_STREAM, 0; bind S, pack_sockaddr_un shift' "$1"; }

# @test all
every_type_can_replace_every_other() {
    like_native 'mkdir -p dir/sub; touch dir/sub/f file; ln -s file link; mkfifo pipe stays' '
        rm -r dir file link pipe
        mkfifo dir
        mkdir file
        touch file/f link
        ln -s /etc pipe
        chmod 640 stays
        make_socket s
        stat -c %F dir file link pipe stays s'
}

# @test on ext4 root
devices_and_owners_commit() {
    like_native 'touch f; mkdir d' '
        mknod null c 1 3
        mknod disk b 7 0
        chown 12:34 f d null
        chmod 6755 f'
}

# @test all
a_remade_directory_starts_empty() {
    like_native 'mkdir -p d/e; touch d/e/{1..2500}' '
        find d -delete
        mkdir -p d/e
        touch d/e/7
        find d'
}

use_odd_names() {
    touch .wh.x -- --flag $'a\nb' $'\e[2J' "$(printf 'n%.0s' {1..255})"
    mv $'\xe9t\xe9' 'a b'
    not touch "$(printf 'n%.0s' {1..256})"
    ls -Ab
}

# @test all
any_name_is_allowed() {
    like_native $'touch \xe9t\xe9' use_odd_names
}

# @test all
read_only_directories_commit() {
    like_native 'mkdir -p ro/sub gone/in; touch ro/old gone/in/f; chmod 555 ro/sub ro gone/in gone' '
        chmod u+w ro
        mv ro/old ro/new
        chmod u-w ro
        chmod -R u+w gone
        rm -r gone
        mkdir -p made/in
        touch made/in/f
        chmod -R a-w made'
}

# @test all
xattrs_and_acls_commit() {
    like_native 'touch f g; mkdir d; setfattr -n user.k -v old f g; setfacl -dm u:77:rw d' '
        echo x >>f
        setfattr -x user.k g
        setfattr -n user.new -v 1 g d
        touch d/heir
        setfacl -m u:78:r f
        chmod 600 f
        getfacl f d/heir
        getfattr -d f g d'
}

# @test all
a_read_only_acl_commits_beside_other_xattrs() {
    like_native 'touch old' '
        mkdir d
        touch new
        setfattr -n user.k -v 1 d old new
        setfacl -m u::rx,u:77:r d old new'
}

# @test all
times_are_exact() {
    like_native 'mkdir d; touch -d @5 d/f d' '
        touch -d @-1.5 d/f
        touch -d @4000000000.000000001 new
        stat -c %.9Y d d/f new'
}

# @test all
locks_exclude_across_copy_up() {
    like_native 'echo >f; echo >g' '
        flock f bash -ec "echo >>f; not flock -n f true"
        probe lock g "echo >>g; not probe lock g true"
        probe lock g true'
}

# @test all
mapped_writes_are_staged() {
    like_native 'echo 0123456789 >small; seq 40000 >big' '
        probe map small abc
        probe map big xyz
        head -c9 small big'
}

# @test all
holes_stay_holes() {
    truncate -s 100G old
    echo x >>old
    stage 'echo y >>old; truncate -s 100G new; echo z >>new'
    uxfs commit
    prints 107374182404 stat -c %s old
    test "$(stat -c %b old)" -lt 100
    prints_exactly $'y\n' tail -c2 old
    prints 107374182402 stat -c %s new
    test "$(stat -c %b new)" -lt 100
    prints_exactly $'z\n' tail -c2 new
}

# @test all
shows_the_inode_numbers_and_times_of_the_base() {
    mkdir d
    echo 1 >d/f
    mount_view
    prints "$(stat -c '%i %.9Y %.9Z' d)" stat -c '%i %.9Y %.9Z' "$V"/d
    prints "$(stat -c '%i %.9Y %.9Z' d/f)" stat -c '%i %.9Y %.9Z' "$V"/d/f
    echo 2 >>"$V"/d/f
    prints "$(stat -c %i d/f)" stat -c %i "$V"/d/f
}

# @test users btrfs
a_snapshot_does_not_see_outside_edits() {
    echo old >f
    mount_view
    echo new >f
    touch g
    prints old cat "$V"/f
    prints f ls "$V"
    exits 0 uxfs status
    said 'a snapshot of'
}

# @test users btrfs
a_plain_directory_on_btrfs_is_snapshotted_too() {
    mkdir -p a/b
    cd a/b || return
    echo old >f
    uxfs mount . "$V"
    echo new >f
    prints old cat "$V"/f
    touch "$V"/g
    uxfs commit
    prints $'f\ng' ls
    prints new cat "$V"/f
}

# @test on btrfs user
someone_elses_subvolume_is_read_live() {
    as_root chown 0 "$W"
    as_root install -d -o "$EUID" mine
    cd mine || return
    uxfs mount . "$V"
    touch "$V"/f
    exits 0 uxfs status
    said "its subvolume is someone else's"
    uxfs commit
    test -e f
}

# @test users ext4
a_live_base_shows_outside_edits() {
    mkdir d e
    echo old >f
    touch gone d/moved e/x
    mount_view
    dump "$V" # so that the kernel caches it all
    test ! -e "$V"/new

    echo longer text >f
    rm gone
    echo hi >new
    mv d/moved e/
    mv e e2
    mkdir e
    chmod 700 d
    eventually same_trees "$W" "$V"
    echo same length >f
    eventually same_trees "$W" "$V"
    echo replaced >tmp
    mv tmp f
    eventually same_trees "$W" "$V"
}

# @test on ext4 root
a_live_base_shows_outside_edits_without_inotify() {
    mkdir d
    echo old >d/f
    unshare -rm bash -ec '
        echo 0 >/proc/sys/user/max_inotify_watches
        mount_view
        dump $V
        test ! -e $V/d/new
        echo changed >d/f
        touch d/new
        eventually same_trees $W $V
        uxfs unmount $V'
}

# @test on ext4 root
a_flood_of_outside_edits_is_not_missed() {
    local server
    mkdir d
    echo old >f
    mount_view
    dump "$V"
    test ! -e "$V"/last
    server=$(server_of t)
    kill -STOP "$server"
    seq "$(</proc/sys/fs/inotify/max_queued_events)" | env -C d xargs touch
    echo new >f
    touch last
    kill -CONT "$server"
    eventually same_trees "$W" "$V"
}

make_submounts() {
    mkdir sub proc
    mount -t tmpfs none sub
    mount -t proc none proc
    echo old >sub/f
    chown -R --reference=. sub
}

# @test all
submounts_show_and_commit() {
    as_root make_submounts
    stage 'prints "" ls proc
        prints old cat sub/f
        echo new >sub/f
        touch top sub/g
        not rmdir sub
        not ln top sub/link'
    uxfs commit
    prints new cat sub/f
    prints $'proc\nsub\ntop' ls -A
    prints $'f\ng' ls -A sub
}

# @test users btrfs
nested_subvolumes_show_and_commit() {
    btrfs -q subvolume create sub
    echo old >sub/f
    echo top >f
    stage 'prints old cat sub/f
        stat -c %i f sub/f | uniq | prints 2 wc -l
        echo new >sub/f
        mv f sub/moved'
    uxfs commit
    prints new cat sub/f
    prints top cat sub/moved
    prints sub ls -A
    prints $'f\nmoved' ls -A sub
}

# inotify says nothing of a write through a link elsewhere.
# @test on ext4 user
new_bytes_never_come_with_an_old_size() {
    echo middling | tee grows >shrinks
    ln grows shrinks "$T"
    mount_view
    prints $'9\n9' stat -c %s "$V"/*
    seq 3000 >"$T"/grows
    echo tiny >"$T"/shrinks
    # Not through a variable, which would drop the zeros of a read that used the old size.
    cat "$V"/shrinks >"$T"/got
    echo tiny | cmp - "$T"/got
    not dd if="$V"/grows bs=9 count=1 >"$T"/got
    test ! -s "$T"/got
    eventually cmp grows "$V"/grows
    prints 13893 stat -c %s "$V"/grows
    prints 5 stat -c %s "$V"/shrinks
}

replace_until_stopped() {
    local version
    while [ ! -e "$T"/stop ]; do
        for version in long short; do
            cp "$T"/$version tmp
            mv tmp f
        done
    done
}

# @test on ext4 user
a_file_that_is_replaced_outside_reads_whole_or_not_at_all() {
    local whole=0
    seq 20000 >"$T"/long
    seq 7 3000 >"$T"/short
    cp "$T"/long f
    mount_view
    replace_until_stopped &
    for _ in {1..400}; do
        cat "$V"/f >"$T"/got 2>/dev/null || continue
        cmp -s "$T"/got "$T"/long || cmp "$T"/got "$T"/short
        whole=$((whole + 1))
    done
    touch "$T"/stop
    wait
    test "$whole" -gt 0
    eventually cmp f "$V"/f
}
