# shellcheck shell=bash
# A disk that runs out of space costs no work, and no write is refused while there is room.

# As another program might. Removing the filler frees nearly all of it.
fill_disk() {
    fill_disk_to 4
    not dd if=/dev/zero of="$T"/rest bs=4k status=none
    sync -f "$T"
    not dd if=/dev/zero of="$T"/last bs=4k status=none
}

# @test bases user
a_job_that_fills_the_disk_with_small_files_can_delete_its_way_out() {
    fill_disk_to 60
    uxrun -- python3 -c "
import errno, os, shutil
count = 0
try:
    while True:
        os.makedirs(f'd/{count // 500}', exist_ok=True)
        with open(f'd/{count // 500}/{count}', 'wb') as file: file.write(os.urandom(9000))
        count += 1
except OSError as error:
    assert error.errno == errno.ENOSPC and count > 1000, (error, count)
for name in os.listdir('d/0')[::2]: os.unlink(f'd/0/{name}')
shutil.rmtree('d')
with open('result', 'wb') as file: file.write(os.urandom(10 << 20))"
    prints result ls
}

# Each write might need new space, so they add up to what is free many times over. The store is
# on tmpfs, since ext4 shows blocks as free some time before they can be used again.
# @test on ext4 root
a_job_is_not_refused_while_the_free_space_wavers_above_its_needs() {
    mkdir "$T"/small
    mount -t tmpfs -o size=8M small "$T"/small
    export UXFS_STORE=$T/small/store
    python3 -c "
import os, sys
fd = os.open(sys.argv[1], os.O_RDWR | os.O_CREAT)
while True:
    os.posix_fallocate(fd, 0, 3 << 20)
    os.ftruncate(fd, 0)" "$T"/small/other &
    uxrun -- python3 -c "
import os
fd = os.open('file', os.O_RDWR | os.O_CREAT)
for _ in range(4000):
    os.pwrite(fd, bytes(128 << 10), 0)
    os.posix_fallocate(fd, 0, 1)"
    kill $!
    prints $((128 << 10)) stat -c %s file
}

# @test bases user
a_write_that_fails_cannot_be_read_back() {
    head -c 100K /dev/zero >data
    exits 0 uxrun --max-staged 50K -- python3 -c "
import os
fd = os.open('data', os.O_RDWR)
for size, offset in [(7, 5), (4096, 0), (50000, 100), (100 << 10, 0)] * 20:
    before = os.pread(fd, 100 << 10, 0)
    try: os.pwrite(fd, b'N' * size, offset)
    except OSError: assert os.pread(fd, 100 << 10, 0) == before, (size, offset)
    else: raise SystemExit('the write was taken')"
    said 'reached --max-staged'
}

# The kernel keeps such a page locked until the write is answered.
# @test on ext4 user
a_write_that_fails_within_a_page_that_is_not_cached_is_answered() {
    head -c 100K /dev/zero >data
    exits 0 timeout 60 uxrun --max-staged 50K -- sh -c '
        ! printf new | dd of=data bs=3 seek=9000 conv=notrunc && cmp -n 102400 data /dev/zero'
}

# @test bases user
a_write_through_a_mapping_that_cannot_be_saved_stops_the_commit() {
    head -c 100K /dev/zero >data
    local write="import mmap, os; mmap.mmap(os.open('data', os.O_RDWR), 0)[:3] = b'new'"
    exits 125 uxrun --max-staged 50K --name t -- sh -c "python3 -c \"$write\"; touch result"
    said 'wrote to .*/data through a mapping could not be saved'
    prints data ls
    prints 'A result' uxfs status t
    uxrun --max-staged 50K -- sh -c "python3 -c \"$write\"; echo anew >data"
    prints anew cat data
    head -c 100K /dev/zero >data
    uxrun --max-staged 50K -- sh -c "python3 -c \"$write\"; rm data"
    prints '' ls
}

# Deleting is never refused, so its rows are still in memory when the job ends.
end_job_on_full_disk() {
    mkdir many
    seq 500 | (cd many && xargs touch)
    start_job true 'rm -r many' --name t 2>"$LAST_SAID"
    fill_disk
    echo >&8
    eventually "grep -q 'last changes are not saved yet' $LAST_SAID"
}

# @test on ext4 user
a_job_whose_last_changes_meet_a_full_disk_waits_for_space() {
    end_job_on_full_disk
    rm "$T"/filler
    wait "$job"
    prints '' ls
}

# @test on ext4 user
a_run_that_stops_waiting_for_space_says_what_it_lost() {
    end_job_on_full_disk
    kill "$job"
    status_of wait "$job" >/mnt/notes/status
    prints 125 cat /mnt/notes/status
    said 'the last changes in t could not be saved: No space left'
    rm "$T"/filler
    prints interrupted field '.[0].state' uxfs list --json
    uxfs fsck
}

# @test on ext4 user
an_allocation_that_cannot_fit_costs_nothing() {
    exits 1 uxrun -- sh -c 'head -c 20M /dev/urandom >old; false'
    fill_disk_to 400
    exits 0 uxrun -- sh -ec 'echo work >w; for size in 100G 1G; do if fallocate -l $size f; then exit 1; fi; : >f; done'
    prints work cat w
    prints '[1]' field 'map(.id)' uxfs list --dropped --json
}

# @test on ext4 user
an_allocation_that_fails_partway_keeps_no_blocks() {
    fill_disk_to 100
    uxrun -- sh -ec 'head -c 60M /dev/zero >f
        if fallocate -o 60M -l 50M f; then exit 1; fi
        head -c 20M /dev/zero >other; rm f'
    prints other ls
}

# @test bases user
the_trash_gives_way_to_an_allocation() {
    exits 1 uxrun -- sh -c 'head -c 100M /dev/urandom >old; false'
    fill_disk_to 250
    exits 0 uxrun --keep -- fallocate -l 280M new
    said 'the trash gave up entry 1'
}

# @test bases user
the_trash_gives_way_to_a_job_that_is_to_start() {
    touch junk
    exits 1 uxrun -- sh -c 'head -c 40M /dev/urandom >old; false'
    fill_disk
    exits 0 uxrun -- rm junk
    prints '' ls
}

# @test bases user
listing_the_trash_of_a_full_disk_removes_nothing() {
    exits 1 uxrun -- sh -c 'head -c 3M /dev/urandom >work; false'
    fill_disk_to 4
    prints '[1]' field 'map(.id)' uxfs list --dropped --json
    rm "$T"/filler
    prints t uxfs recover 1 --name t
}

# @test bases user
a_job_can_shrink_the_file_that_filled_the_disk() {
    fill_disk_to 100
    uxrun -- sh -ec 'if yes >log; then exit 1; fi
        truncate -s 10M log
        echo more >>log
        head -c 10M /dev/zero >other'
    cmp log <(head -c 10M <(yes) && echo more)
}

# @test on ext4 root
a_view_whose_rewind_met_a_full_disk_can_be_unmounted() {
    mkdir "$T"/small
    mount -t tmpfs -o size=8M small "$T"/small
    export UXFS_STORE=$T/small/store
    mount_view
    echo 1 >"$V"/a
    uxfs savepoint t --label s
    echo 2 >"$V"/b
    prints $'A a\nA b' uxfs status t
    not dd if=/dev/zero of="$T"/small/filler bs=4k status=none
    exits 1 uxfs rewind t --label s
    said 'unmount it, and mount it again'
    rm "$T"/small/filler
    exits 1 uxfs status t
    said 'unmount it, and mount it again'
    exits 1 uxfs unmount "$V"
    said 'is unmounted, but'
    not mountpoint -q "$V"
    uxfs rewind t --label s
    prints 'A a' uxfs status t
}
