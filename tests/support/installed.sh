#!/bin/bash
# What scripts/check-package runs, in a fresh Debian system that has the package.
set -euo pipefail
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR

main_job() {
    mkdir ~/project && cd ~/project && echo old >notes
    uxfs doctor >/dev/null
    uxrun --mount . -- sh -c 'rm notes; exit 3' || test $? = 3
    uxrun --mount . -- sed -i s/old/new/ notes
    uxfs show r1 | grep -x +new
    uxfs undo
    grep -x old notes
    uxfs mount . --name t && echo staged >~/sandbox/notes && uxfs unmount ~/sandbox
    uxfs commit && grep -x staged notes
    uxfs source add data s3://pail 2>&1 | grep 'Could not resolve' || test "${PIPESTATUS[1]}" = 0
}

useradd -m newcomer
for user in root newcomer; do
    su "$user" -s /bin/bash -c "set -euo pipefail; $(declare -f main_job); main_job" >/srv/log 2>&1 ||
        { cat /srv/log >&2 && false; }
done

mount -t fuse.uxfs /root/project /media -o name=by-mount,nofail,noatime
touch /media/new && umount /media
test "$(uxfs -C /root/project status by-mount 2>/dev/null)" = 'A new'

for file in man/man{1/uxfs.1,1/uxrun.1,8/uxd.8}.gz bash-completion/completions/ux{fs,run} \
    zsh/vendor-completions/_uncaged fish/vendor_completions.d/ux{fs,run}.fish uncaged/{complete,apparmor} \
    dbus-1/system{.d/org.uncaged.uxd1.conf,-services/org.uncaged.uxd1.service} \
    polkit-1/actions/org.uncaged.uxd1.policy doc/uncaged/docs/examples.md; do
    test -s "/usr/share/$file"
done
systemd-analyze verify --man=no uxd.service uxd-recover.service uxd-resume.service uxfs-snapshot@root-project.{service,timer}
test -s /usr/lib/systemd/user/uxfs-snapshot@.service
test -s /usr/lib/systemd/user/uxfs-snapshot@.timer
apt-get purge -qq uncaged >/dev/null
test ! -e /usr/bin/uxfs
