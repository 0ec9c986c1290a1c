#!/bin/bash
# Populates a test's world, in the namespaces that world.c made. Usage: world.sh FILESYSTEM OWNER
set -euo pipefail
filesystem=$1 owner=$2

cd /mnt
mkdir bin disk
mkdir -m 1777 notes reports
cp source/tests/support/prelude.sh build/tests/model bin/
for program in uxfs uxrun uxd probe; do
    cp "build/tests/$program.copy" "bin/$program"
done
cp -r source/tests tests
chmod -R a+rX bin tests

truncate -s 2G disk.img
"mkfs.$filesystem" -q disk.img >/dev/null
mount -o loop disk.img disk
mkdir disk/{home,view}
if [ "$filesystem" = btrfs ]; then
    btrfs -q subvolume create disk/work
else
    mkdir disk/work
fi
printf '[user]\nname = Test\nemail = test@example.org\n[init]\ndefaultBranch = main\n' >disk/home/.gitconfig
chown -R "$owner:$owner" disk

# An account, and the /dev/fuse that udev would have made.
{ cat /etc/passwd && echo 'tester:x:4242:4242::/mnt/disk/home:/bin/sh'; } >passwd
mount --bind passwd /etc/passwd
mknod -m 666 fuse c 10 229
mount --bind fuse /dev/fuse
