# shellcheck shell=bash
# A transaction's life around its mount: `uxfs mount`, commits and aborts under it, and unmounting.

names_and_states() { uxfs list | awk '{ print $1, $2 }'; }

# @test all
a_transaction_outlives_its_mount() {
    prints t1 uxfs mount . "$V"
    echo hi >"$V"/f
    prints mounted field '.[].state' uxfs list --json
    prints "$V" field '.[].mountpoint' uxfs list --json
    fusermount3 -u "$V"
    prints 'A f' uxfs status
    prints t1 uxfs mount . "$V" --name t1
    prints hi cat "$V"/f
    prints '' uxfs unmount "$V"
    prints $'NAME STATE\nt1 open' names_and_states
    prints '' ls
    prints '' uxfs abort --discard
    prints '' uxfs list
    prints '' ls
    eventually "prints '' ls $(store)/stages"
}

# @test users ext4
the_mount_point_defaults_to_sandbox() {
    touch f
    uxfs mount .
    cd ~/sandbox
    touch g
    prints $'f\ng' ls
    prints 'A g' uxfs status
    prints 'A g' uxfs -C ~/sandbox status
}

# @test users ext4
in_the_foreground_it_serves_until_it_is_told_to_end() {
    local name
    mkfifo "$T"/name
    uxfs mount . "$V" -f -o noexec --name t >"$T"/name &
    read -r name <"$T"/name
    has noexec findmnt -no OPTIONS "$V"
    echo 1 >"$V"/f
    kill $!
    wait $!
    not mountpoint -q "$V"
    prints 'A f' uxfs status "$name"
}

# @test all
several_transactions_are_independent() {
    mkdir "$T"/other
    mount_view a
    uxfs mount . "$T"/other --name b
    echo a >"$V"/from-a
    echo b >"$T"/other/from-b
    prints 'A from-a' uxfs -C "$V" status
    prints 'A from-b' uxfs -C "$T"/other status
    prints $'a\nb' field '.[].name' uxfs list --all --json
    exits 1 uxfs status
    said '2 open transactions'
    uxfs commit a
    uxfs commit b
    prints $'from-a\nfrom-b' ls
}

# @test all
a_view_goes_on_after_its_commit() {
    local inode
    mount_view
    mkdir "$V"/d
    cd "$V"/d
    exec 3>log 4<>gone
    seq 30000 >&4
    rm gone
    echo one >&3
    inode=$(stat -c %i log)
    prints '' uxfs commit
    prints '' uxfs status
    echo two >&3
    prints "$V"/d /bin/pwd
    prints "$inode" stat -c %i log
    prints 30000 tail -n1 /dev/fd/4
    prints one cat "$W"/d/log
    prints 'M d/log' uxfs status
    uxfs commit
    prints $'one\ntwo' cat "$W"/d/log
}

# @test all
a_view_shows_the_base_again_after_abort() {
    mkdir d
    echo old >d/f
    touch g
    mount_view
    cd "$V"/d
    echo new >f
    mv ../g h
    exec 3>made
    uxfs abort
    same_trees "$W" "$V"
    prints old cat f
    echo 'to a file that has no name now' >&3
    not test -e made
    touch again
    prints 'A d/again' uxfs status
}

# @test all
dirty_mapped_pages_are_committed_or_dropped() {
    echo 12345 >f
    mount_view
    probe map "$V"/f abc 'uxfs commit'
    prints_exactly $'abc45\n' cat f
    probe map "$V"/f xyz 'uxfs abort'
    prints '' uxfs status
    prints_exactly $'abc45\n' cat "$V"/f
}

# @test users ext4
a_diff_being_read_is_not_changed_by_later_writes() {
    mount_view
    seq 200000 | tee "$V"/a >"$V"/b
    mkfifo "$T"/pipe
    uxfs diff >"$T"/pipe &
    exec 3<"$T"/pipe
    read -r _ <&3
    echo late >>"$V"/b
    echo late | dd of="$V"/b conv=notrunc status=none
    prints +200000 tail -n1 <&3
    wait $!
    uxfs commit
    prints 2 grep -c late b
}

# @test all
a_mount_point_inside_its_workspace_is_an_empty_directory() {
    mkdir -p in/mnt
    touch f
    uxfs mount . in/mnt
    cd in/mnt
    prints $'.\n./f\n./in\n./in/mnt' sorted find .
    touch g in/h
    not touch in/mnt/x
    not rm -r in/mnt
    not mv in out
    prints $'A g\nA in/h' uxfs status
    uxfs commit
    prints $'f\ng\nin' ls "$W"
    prints '' ls in/mnt
}

# @test all
a_store_inside_its_workspace_is_out_of_reach() {
    cd
    uxfs mount .
    cd sandbox
    prints '' ls -A .local/state/uxfs
    not rm -r .local
    not mv .local x
    touch f
    uxfs commit
    test -e ~/f
}

# @test all
a_killed_server_loses_nothing_that_was_synced() {
    mount_view
    echo small >"$V"/a
    seq 50000 >"$V"/b
    sync "$V"/a "$V"/b
    kill_server t
    exits 0 uxfs status
    said 'cleared the dead mount'
    mount_view
    prints small cat "$V"/a
    prints 50000 tail -n1 "$V"/b
    kill_server t
    mount_view
    prints $'a\nb' ls "$V"
}

# @test users ext4
paths_may_have_any_character() {
    local workspace=$T/$'w, \\@/\n#é' view=$T/$'v \\,\t'
    mkdir -p "$workspace" "$view"
    prints t1 uxfs mount "$workspace" "$view"
    touch "$view"/f
    uxfs -C "$view" commit
    uxfs unmount "$view"
    uxrun --mount "$workspace" touch g
    prints $'f\ng' ls "$workspace"
}

# @test users ext4
bad_input_gets_a_cause_and_a_remedy() {
    exits 1 uxfs mount "$T"/missing "$V"
    said_text $'No such file or directory\nuxfs: hint: name a directory'
    exits 1 uxfs mount . "$T"/missing
    said "cannot use $T/missing"
    exits 1 uxfs mount . "$V" --name a/b
    said_text $'it has a slash\nuxfs: hint: use up to 64 letters'
    exits 1 uxfs status
    said 'is not in a workspace'
    test ! -e ~/.local
    exits 1 uxfs mount . .
    said 'would hide'
    exits 1 uxfs mount . "$V" -o nonsense
    said nonsense
    prints '' uxfs list

    mount_view
    mkdir "$T"/second
    exits 1 uxfs mount . "$T"/second --name t
    said 't is mounted on'
    exits 1 uxfs mount . "$V"
    said 'already mounted'
    exits 1 env -C "$V" uxfs unmount "$V"
    said busy
    exits 1 uxfs unmount "$T"
    said 'no view is mounted'
    exits 1 uxfs commit nope
    said 'no transaction named nope'
    exits 2 uxfs commit --bogus
    said 'unknown option --bogus'
    exits 2 uxfs frobnicate
    said 'unknown command'
}

# @test on ext4 root
a_full_disk_reaches_the_program_and_can_be_recovered_from() {
    mkdir many
    touch many/{1..500}
    head -c 60000 /dev/urandom >/mnt/copy
    mount_view
    echo early >"$V"/early
    sync "$V"/early
    not fallocate -l 3G "$T"/filler
    not dd if=/dev/zero of="$T"/rest bs=4k
    exits 1 bash -c "head -c 50M /dev/zero >$V/big"
    said 'No space left on device'
    rm -r "$V"/many
    exits 1 sync "$V"/early
    said 'No space left on device'

    rm "$T"/filler
    eventually sync "$V"/early
    cp /mnt/copy "$V"/small
    rm -f "$V"/big
    uxfs commit
    cmp small /mnt/copy
    prints early cat early
    prints $'early\nsmall' ls
}
