# shellcheck shell=bash
# Makes disk.img.zst in the directory $1. A file that a revision moved, linked or touched is traced
# by its inode, which an archive would not keep. It runs as root in a test's world, with the programs
# of the release that wrote format 1 first on PATH.
count=0
note() { dump . >"$T/states/$count" && count=$((count + 1)); }
job() { uxrun -- sh -ec "$1" && note; }
undo() { uxfs undo && note; }

cd / && umount "$T"
truncate -s 32M /mnt/old.img && mkfs.ext4 -q -O ^has_journal /mnt/old.img
mount -o loop /mnt/old.img "$T"
mkdir "$W" "$V" "$HOME" "$T"/states && cd "$W" || return
for name in a b c d e linked touched; do echo $name >$name; done
note
job 'mv a moved; echo new >a' && undo
job 'touch touched b'
job 'ln linked link; chmod 600 link' && undo
job 'mv b c; mv d b' && undo
job 'mv e b'
cd / && umount "$T"
zstd -q19f /mnt/old.img -o "$1"/disk.img.zst
