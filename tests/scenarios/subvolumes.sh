# shellcheck shell=bash
# Subvolumes and mounts in or beside the workspace. A snapshot's files have the inode numbers and
# birth times of the originals, but are other files.

both() { uxrun --mount . --mount ../copy "$@"; }

# Makes a file with two links, and a writable snapshot of the workspace.
snapshot_at() {
    echo old >file
    ln file link
    btrfs -q subvolume snapshot . "$1"
}

# @test on btrfs user
a_change_does_not_reach_a_snapshot_in_the_workspace() {
    mkdir z
    echo old >file
    ln file z/link
    ln file z/other
    btrfs -q subvolume snapshot . backup
    uxrun -- sh -c 'echo new >file'
    prints $'new\nnew\nold\nold' cat z/{link,other} backup/{file,z/link}
}

# @test on btrfs user
each_gets_its_own_change_under_all_its_names() {
    snapshot_at ../copy
    both -- sh -c 'echo here >file; echo there >../copy/file'
    prints $'here\nthere' cat link ../copy/link
    uxfs undo
    prints $'old\nold' cat link ../copy/link
    test link -ef file
    test ../copy/link -ef ../copy/file
}

# @test on btrfs user
a_file_that_is_moved_over_its_original_replaces_it() {
    echo old >file
    btrfs -q subvolume snapshot . ../copy
    echo new >../copy/file
    both -- mv ../copy/file file
    prints new cat file
    uxfs undo
    prints $'old\nnew' cat file ../copy/file
}

# @test on btrfs user
held_files_that_only_move_are_no_conflict() {
    echo old >log
    btrfs -q subvolume snapshot . ../copy
    exec 6>>log 7>>../copy/log
    both -- sh -c 'mv log log.1; mv ../copy/log ../copy/log.1' 6>&- 7>&-
    echo later >&6
    prints $'old\nlater\nold' cat log.1 ../copy/log.1
}

# @test on btrfs user
a_held_file_is_not_deleted_because_its_original_moves() {
    echo old >log
    btrfs -q subvolume snapshot . ../copy
    exec 7>>../copy/log
    exits 121 both -- sh -c 'mv log log.1; rm ../copy/log' 7>&-
    said 'copy/log: open for writing'
}

# @test on btrfs user
a_deleted_file_is_kept_although_its_original_lives_on() {
    echo old >file
    btrfs -q subvolume snapshot . ../copy
    echo precious >../copy/file
    both -- sh -c 'mv file moved; rm ../copy/file'
    uxfs undo
    prints $'old\nprecious' cat file ../copy/file
}

# @test on btrfs user
undo_links_each_file_to_its_own_other_name() {
    snapshot_at ../copy
    both -- sh -c 'rm link ../copy/link; mv file new; mv ../copy/file ../copy/new'
    prints $'1\n1' stat -c %h new ../copy/new
    uxfs undo
    test link -ef file
    test ../copy/link -ef ../copy/file
}

# @test on btrfs user
undo_and_restore_bring_back_the_linked_files_of_each() {
    snapshot_at ../copy
    echo other >../copy/file
    both -- rm file link ../copy/{file,link}
    uxfs undo
    prints $'old\nold\nother\nother' cat file link ../copy/{file,link}
    test link -ef file
    test ../copy/link -ef ../copy/file
    uxfs restore r1
    uxfs restore r0
    prints $'old\nold\nother\nother' cat file link ../copy/{file,link}
}

# @test on btrfs user
a_partial_commit_tells_them_apart() {
    snapshot_at ../copy
    echo other >../copy/file
    both --keep --name t -- sh -c 'mv file moved; rm ../copy/link; echo new >new'
    uxfs commit t -- file moved
    uxfs fsck
    uxfs commit t
    prints $'old\nold\nother' cat moved link ../copy/file
    test ! -e ../copy/link
}

# @test on btrfs user
a_restore_links_each_file_to_its_own_other_name() {
    snapshot_at ../copy
    both -- rm link ../copy/link
    uxfs restore r0
    test link -ef file
    test ../copy/link -ef ../copy/file
}

# @test on btrfs user
a_change_finds_only_its_own_files_other_names() {
    mkdir a z
    echo old >file
    ln file a/link
    ln file z/link
    btrfs -q subvolume snapshot . backup
    uxrun -- sh -c 'echo new >file; echo newer >backup/file'
    prints $'new\nnew\nnewer\nnewer' cat {.,backup}/{a,z}/link
}

# @test on btrfs user
a_restore_leaves_a_newer_subvolume_alone() {
    uxrun -- touch first
    mkdir new
    btrfs -q subvolume create volume
    btrfs -q subvolume create new/inner
    echo precious | tee volume/file new/inner/file >new/plain
    prints new/plain field '.changes[].path' uxfs restore r1 --dry-run --json
    exits 0 uxfs restore r1
    said "kept the workspace's version of 2 paths"
    prints $'precious\nprecious' cat volume/file new/inner/file
    prints inner ls -A new
    uxfs fsck
    uxfs undo
    prints precious cat new/plain
}

# @test on btrfs root
a_restore_leaves_a_newer_mount_alone() {
    uxrun -- touch first
    mount --mkdir -t tmpfs none new/mounted
    echo precious >new/mounted/file
    uxfs restore r0
    prints precious cat new/mounted/file
    prints new ls -A
}

# @test on btrfs user
ours_does_not_delete_a_subvolume_that_was_made_outside() {
    mkdir d
    touch d/file
    uxrun --keep --name t -- rm -r d
    btrfs -q subvolume create d/volume
    exits 121 uxfs commit t --ours .
    said 'd/volume: a mount or a subvolume'
    uxfs commit t --theirs d/volume
    prints volume ls -A d
}

# @test on btrfs user
a_read_only_snapshot_is_read_only_in_a_job() {
    echo old >file
    btrfs -q subvolume snapshot -r . backup
    exits 0 uxrun -- sh -c '! tee file backup/file backup/new <backup/file && ! rm backup/file'
    said 'backup/file: Read-only file system'
    said 'backup/new: Read-only file system'
    said "cannot remove 'backup/file': Read-only file system"
}

# @test on ext4 root
a_commit_to_what_has_become_read_only_fails_and_can_be_repeated() {
    mount --mkdir -t tmpfs none mounted
    echo old | tee file >mounted/file
    uxrun --keep --name edit -- sh -c 'echo new | tee file >mounted/file'
    uxrun --keep --name mode -- sh -c 'touch new; chmod 700 mounted'
    mount -o remount,ro mounted
    exits 1 uxfs commit edit
    said 'mounted: Read-only file system'
    exits 1 uxfs commit mode
    prints $'file\nmounted' ls -A
    uxfs fsck
    mount -o remount,rw mounted
    uxfs commit edit
    prints $'new\nnew' cat file mounted/file
}
