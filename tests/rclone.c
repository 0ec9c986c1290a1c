/* Sources through rclone. Drive is programs/drive.py. */
#include "support/remotes.h"

TEST_ON(rclone, drive_shows_exports_and_every_duplicate, ext4, user)
{
    WITH_FETCHED_REMOTES("serve_drive");
    prints("uxfs source add s rclone:gdrive:docs --write\n"
           "uxrun -- grep -r . s | sed -E 's/~[0-9a-f]{8}/~/' | sort",
           "s/Plan.docx:exported\ns/a／b:slash\ns/both/in:first\ns/both~/in:second\n"
           "s/notes.txt:from drive\ns/twice.txt:first\ns/twice~.txt:second\n");
    prints("uxrun -- sh -c 'rm s/Plan.docx s/twice* s/both*/in 2>&1 | grep -c Read-only'", "5\n");
}

TEST_ON(rclone, drive_is_written_undone_and_checked_first, btrfs, user)
{
    WITH_FETCHED_REMOTES("serve_drive");
    prints("uxfs source add s rclone:gdrive:docs --write\n"
           "uxrun -- sh -c 'mkdir s/d; echo 1 | tee -a s/notes.txt >s/d/-new'\n"
           "rclone cat gdrive:docs/notes.txt; rclone cat gdrive:docs/d; uxfs undo\n"
           "rclone cat gdrive:docs/notes.txt; not rclone lsf gdrive:docs/d",
           "from drive\n1\n1\nfrom drive\n");
    prints("stage 'echo ours >s/notes.txt'; echo theirs | rclone rcat gdrive:docs/notes.txt\n"
           "status_of uxfs commit; rclone cat gdrive:docs/notes.txt",
           "121\ntheirs\n");
}

/* Debian 12 has 1.60. */
TEST_ON(rclone, one_that_cannot_write_safely_only_reads, ext4, user)
{
    WITH_FETCHED_REMOTES("");
    run("mkdir $T/far $T/old; echo 0 >$T/far/a; ln -s /usr/bin/rclone $T/old; rclone config create disk local\n"
        "rclone config create cloud s3; uxfs source add w rclone:disk:$T/far --write");
    exits("PATH=$T/old:$PATH uxfs source add s rclone:disk:$T/far --write", 1,
          "install rclone 1.63 or later");
    exits("PATH=$T/old:$PATH; uxfs source add s rclone:disk:$T/far; uxrun cp s/a w/b", 125,
          "cannot write safely");
    prints("ls $T/far; uxfs commit; cat $T/far/b", "a\n0\n");
    exits("uxfs source add c rclone:cloud:pail --write", 1, "attach the bucket as s3://");
    exits("PATH=/mnt/bin uxfs source add c rclone:disk:$T/far", 1, "install rclone");
    prints(
        "stage 'ls s >/dev/null; ls w >/dev/null'; echo changed >$T/far/b; stage 'status_of cat s/b'",
        "1\n");
}
