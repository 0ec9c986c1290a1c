# shellcheck shell=bash
# Files that a process outside the job is using.

# shellcheck source=tests/support/conflicts.sh
. "$TESTS"/support/conflicts.sh

# @test all
a_file_that_is_open_for_writing_is_not_replaced() {
    echo old >log
    hold 'f = open("log", "a")' 'f.write("later\n"); f.close()'
    exits 121 uxrun --name t -- sh -c 'echo new >log; touch other'
    said "conflict: log: open for writing in python3 \(process $holder\)"
    said 'hint: stop each process .* commit t`'
    exits 121 uxfs commit t --ours .
    uxfs commit t --theirs log
    let_go
    prints $'old\nlater' cat log
    test -e other
}

# @test on ext4 user
a_held_file_is_not_deleted_until_it_is_let_go() {
    mkdir -p d/e
    echo old | tee d/e/mapped d/flocked >locked
    hold 'f = os.open("d/e/mapped", os.O_RDWR); m = mmap.mmap(f, 0)
a = open("d/flocked"); fcntl.flock(a, fcntl.LOCK_SH)
b = open("locked"); fcntl.lockf(b, fcntl.LOCK_SH)'
    exits 121 uxrun --name t -- rm -r d locked
    said "d/e/mapped: .*process $holder"
    said "d/flocked: locked by python3 \(process $holder\)"
    said "locked: locked by python3 \(process $holder\)"
    let_go
    uxfs commit t
    prints '' ls
}

# @test on btrfs user
a_mapping_holds_a_file_after_its_descriptor_is_closed() {
    echo old >f
    keep 'echo new >f'
    probe map f old 'uxfs commit t --ours . 2>"$T"/said || true'
    has 'f: mapped by probe' cat "$T"/said
}

as_tester() { setpriv --reuid tester --regid 4242 --clear-groups "$@"; }

# @test on ext4 root
another_users_process_holds_a_file_too() {
    echo old >f
    chown -R tester "$T"
    exec 7>>f
    exits 121 as_tester uxrun -- rm f 7>&-
    said 'f: open for writing in a process that this user cannot see'
}

# @test bases root
another_users_process_is_named_by_its_lock() {
    echo old >f
    chown -R tester "$T"
    hold 'f = open("f", "a"); fcntl.lockf(f, fcntl.LOCK_EX)'
    exits 121 as_tester uxrun -- rm f
    said "f: locked by python3 \(process $holder\)"
    let_go
}

# @test bases user
a_reader_is_not_named_for_the_lock_of_another_process() {
    echo old >f
    exec 7<f
    hold 'f = open("f"); fcntl.flock(f, fcntl.LOCK_SH)'
    exits 121 uxrun -- rm f 7<&-
    said "f: locked by python3 \(process $holder\)"
    let_go
}

# Makes $T/copy/f: another file than f, with the same inode number.
copy_with_inode_numbers() {
    if [ "$(stat -fc %T .)" = btrfs ]; then
        btrfs -q subvolume snapshot . "$T"/copy
    else
        sync -f .
        cp --sparse=always /mnt/disk.img /mnt/copy.img
        mount --mkdir -o loop /mnt/copy.img /mnt/copy
        ln -s /mnt/copy/work "$T"/copy
    fi
    prints "$(stat -c %i f)" stat -c %i "$T"/copy/f
}

# @test bases root
the_holder_of_another_file_with_the_same_inode_number_is_not_named() {
    echo old >f
    chown -R tester "$T"
    copy_with_inode_numbers
    # It becomes a process that the tester can look into.
    hold 'import ctypes; f = os.open(os.environ["T"] + "/copy/f", os.O_RDWR)
fcntl.lockf(f, fcntl.LOCK_EX); m = mmap.mmap(f, 0)
os.setgid(4242); os.setuid(4242); PR_SET_DUMPABLE = 4; ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 1)'
    has copy as_tester cat /proc/"$holder"/maps
    exec 7>>f
    exits 121 as_tester uxrun -- rm f 7>&-
    said 'f: open for writing in a process that this user cannot see'
    let_go
}

# @test bases user
undo_and_restore_leave_a_held_file_alone() {
    echo old >f
    uxrun -- sh -c 'echo new >f; mkdir d; touch d/log'
    hold 'f = open("f", "a"); g = open("d/log", "a")'
    exits 121 uxfs undo
    said "conflict: f: .*process $holder"
    said "conflict: d/log: .*process $holder"
    said 'hint: stop each process'
    exits 121 uxfs restore r0 -- f
    said 'hint: stop each process'
    let_go
    uxfs undo
    prints old cat f
}

# @test on btrfs user
a_swap_strands_no_writer() {
    touch log
    hold 'f = open("log", "a")'
    exits 121 uxrun --name t --swap -- touch new
    said "conflict: log: .*process $holder.*--swap"
    let_go
    uxfs commit t --swap >log
}

# @test on ext4 root
a_file_that_is_opened_during_the_commit_is_not_replaced() {
    local step status=0
    for step in $(seq 100); do
        echo old >f
        keep 'echo new >f'
        rm -f "$T"/opened
        status=$(status_of probe fault "$step" 'run:exec 7>>f; grep -q old f || exit 0
            sleep 60 &>/dev/null & echo $! >$T/opened' "$W" t)
        [ -e "$T"/opened ] || break
        kill -KILL "$(<"$T"/opened)"
        prints 121 echo "$status"
        eventually '! fuser -s f'
        uxfs abort t
    done
    test "$step" -gt 5
}

# @test bases user
a_process_that_maps_a_file_only_to_read_is_not_named() {
    echo old >f
    keep 'echo new >f'
    hold 'import ctypes; f = os.open("f", os.O_RDONLY)
ctypes.CDLL(None).mmap(None, 4, mmap.PROT_READ, mmap.MAP_SHARED, f, ctypes.c_long(0)); os.close(f)'
    has "r--s .*$W/f" cat /proc/"$holder"/maps
    probe map f old 'uxfs commit t --ours . 2>"$T"/said || true'
    has 'f: mapped by probe' cat "$T"/said
    let_go
}

# @test on ext4 user
each_kind_of_conflict_gets_its_own_hint() {
    echo old | tee both >log
    keep 'echo job | tee both >log'
    echo mine >both
    hold 'f = open("log", "a")'
    exits 121 uxfs commit t
    said 'hint: stop each process'
    said 'hint: .*--ours PATH'
    exits 121 uxfs commit t --ours both
    did_not_say 'hint: .*--ours'
    let_go
}

# @test bases user
a_held_file_that_is_written_again_as_it_was_stays() {
    echo old | tee rewritten >replaced
    exec 6>>rewritten 7>>replaced
    exits 0 uxrun -- sh -c 'echo old >rewritten; sed -i s/none/x/ replaced; touch other' 6>&- 7>&-
    did_not_say "kept the workspace's"
    echo later >&6
    echo later >&7
    prints $'old\nlater\nold\nlater' cat rewritten replaced
    test -e other
}

# @test bases user
the_same_bytes_do_not_hide_a_new_mode_or_link_of_a_held_file() {
    echo old | tee mode >linked
    exec 6>>mode 7>>linked
    exits 121 uxrun -- sh -c 'echo old | tee mode >linked; chmod +x mode; ln linked link' 6>&- 7>&-
    said 'conflict: mode: open for writing'
    said 'conflict: linked: open for writing'
}

# @test bases user
a_dry_run_finds_the_held_file_that_would_stop_an_undo() {
    echo old >log
    uxrun -- sh -c 'echo new >log'
    hold 'f = open("log", "a")'
    exits 121 uxfs undo --dry-run
    said "conflict: log: open for writing in python3 \(process $holder\)"
    exits 121 uxfs restore r0 --dry-run
    let_go
    has 'M +log' uxfs undo --dry-run
    prints new cat log
}
