# shellcheck shell=bash
# Sources through rclone. programs/drive.py stands in for Google Drive.
# shellcheck source=tests/support/remotes.sh
. "$TESTS"/support/remotes.sh

with_rclone() {
    need /mnt/source/.cache/remotes/bin/weed 'run scripts/install-remotes'
    as_root prepare_remotes
}

attach_drive() {
    with_rclone
    as_root serve_drive
    uxfs source add s rclone:gdrive:docs --write
}

# Each file with its contents, and without the hash that tells equal names apart.
list_files() { uxrun -- grep -r . s | sed -E 's/~[0-9a-f]{8}/~/' | sort; }

# @test on ext4 user
drive_shows_exports_and_every_duplicate() {
    attach_drive
    prints_block list_files <<'END'
s/Plan.docx:exported
s/a／b:slash
s/both/in:first
s/both~/in:second
s/notes.txt:from drive
s/twice.txt:first
s/twice~.txt:second
END
    prints 5 uxrun -- sh -c 'rm s/Plan.docx s/twice* s/both*/in 2>&1 | grep -c Read-only'
}

# @test on btrfs user
drive_is_written_undone_and_checked_first() {
    attach_drive
    uxrun -- sh -c 'mkdir s/d; echo 1 | tee -a s/notes.txt >s/d/-new'
    prints $'from drive\n1' rclone cat gdrive:docs/notes.txt
    prints 1 rclone cat gdrive:docs/d
    uxfs undo
    prints 'from drive' rclone cat gdrive:docs/notes.txt
    not rclone lsf gdrive:docs/d

    stage 'echo ours >s/notes.txt'
    echo theirs | rclone rcat gdrive:docs/notes.txt
    exits 121 uxfs commit
    prints theirs rclone cat gdrive:docs/notes.txt
}

# Debian 12 has rclone 1.60.
with_old_rclone() { PATH=$T/old:$PATH "$@"; }

# @test on ext4 user
one_that_cannot_write_safely_only_reads() {
    with_rclone
    mkdir "$T"/far "$T"/old
    echo 0 >"$T"/far/a
    ln -s /usr/bin/rclone "$T"/old
    rclone config create disk local
    rclone config create cloud s3
    uxfs source add w "rclone:disk:$T/far" --write
    exits 1 with_old_rclone uxfs source add s "rclone:disk:$T/far" --write
    said 'install rclone 1.63 or later'
    with_old_rclone uxfs source add s "rclone:disk:$T/far"
    exits 125 with_old_rclone uxrun cp s/a w/b
    said 'cannot write safely'
    prints a ls "$T"/far
    uxfs commit
    prints 0 cat "$T"/far/b

    exits 1 uxfs source add c rclone:cloud:pail --write
    said 'attach the bucket as s3://'
    exits 1 env PATH=/mnt/bin uxfs source add c "rclone:disk:$T/far"
    said 'install rclone'

    # A file that has changed since it was listed cannot be read.
    stage 'ls s w'
    echo changed >"$T"/far/b
    stage 'exits 1 cat s/b'
}
