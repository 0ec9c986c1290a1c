/* git sources. */
#include "support/remotes.h"

TEST_USERS(repositories, it_is_pinned_until_it_is_updated, ext4)
{
    WITH_REMOTES("");
    prints(
        "make_origin; origin tag v1 main; uxfs source add s git+file://$T/origin\n"
        "uxfs source add tag git+file://$T/origin#v1; uxfs source add id git+file://$T/origin#$(origin rev-parse v1)\n"
        "uxrun -- sh -c 's/run; cat s/link s/src/main.c'; stage true; upstream 'echo 1 >a'; uxrun cat s/a\n"
        "uxfs source update >/dev/null; uxrun cat {s,tag,id}/a; stage 'cat s/a'; find $(store) -name main.c",
        "ran\n0\n0\n0\n1\n0\n0\n0\n");
    run("uxrun cp s/a copy; [ $(uxfs show r1 --json | jq -r '.sources[1].pin') = $(origin rev-parse main) ]");
    prints(
        "tree=$(printf '040000 tree %s\\t%s\\n' $(origin rev-parse main:src) .git $(origin rev-parse main:src) .. | origin mktree)\n"
        "origin branch odd $(origin commit-tree -m odd $tree); uxfs source add odd git+file://$T/origin#odd\n"
        "uxrun find odd -type f | sed -E 's/~[0-9a-f]{8}/~/' | sort",
        "odd/..~/main.c\nodd/_~.git/main.c\n");
    exits("uxfs source add w git+file://$T/origin#v1 --write", 1, "v1 is no branch");
    exits("uxfs source add w git+file://$T/origin#typo", 1, "couldn't find remote ref typo");
    exits("uxfs source add w git+file://$T/nowhere", 1, "does not appear to be a git repository");
}

TEST_BASES(repositories, a_commit_is_one_commit_on_the_branch_and_is_never_forced, user)
{
    WITH_REMOTES("");
    prints(
        "make_origin; uxfs source add s git+file://$T/origin --write; upstream 'echo theirs >b'\n"
        "uxrun -m 'Do it' -- sh -c 'cd s; echo 1 >a; mv src lib; chmod -x run; ln -sf b link'\n"
        "origin log --format=%s; origin ls-tree -r --format='%(objectmode) %(path)' main; uxrun cat s/link",
        "Do it\nupstream\nupstream\n100644 a\n100644 b\n100644 lib/main.c\n120000 link\n100644 run\ntheirs\n");
    prints("uxfs undo; origin diff main~2 main; origin rev-list --count main; origin fsck --strict",
           "4\n");
    prints(
        "upstream 'echo theirs >a'; status_of uxrun -- sh -c 'echo ours >s/a'; origin show main:a\n"
        "uxfs commit --ours s; origin show main:a main~:a",
        "121\ntheirs\nours\ntheirs\n");
    prints("echo private >~/file; uxrun ln -s ~/file s/out; origin show main:out",
           "/mnt/disk/home/file");
    exits("uxrun mkdir s/.GIT", 1, "Invalid argument");
    exits("uxrun mkdir s/empty", 125, "an empty directory, which its source cannot store");
    exits(
        "uxfs abort; printf '#!/bin/sh\\nexit 1' >$T/origin/hooks/update; chmod +x $T/origin/hooks/update\n"
        "uxrun touch s/new",
        123, "hook declined");
    prints("rm $T/origin/hooks/update; upstream 'touch other'; uxfs source push\n"
           "origin log -2 --format= --name-only",
           "new\nother\n");
}

TEST_ON(repositories, the_users_own_ssh_key_is_used_and_the_job_never_has_it, ext4, user)
{
    WITH_REMOTES("make_network; serve_git");
    prints(
        "git config --global core.sshCommand 'ssh -o BatchMode=yes -o UserKnownHostsFile=/mnt/known_hosts'\n"
        "url=ssh://root@web.test/mnt/repository; not uxfs source add s git+$url\n"
        "mkdir ~/.ssh; cp /mnt/identity ~/.ssh/id_ed25519; make_origin; origin push -q $url main\n"
        "uxfs source add s git+$url --write; uxrun cp s/a s/c; status_of uxrun cat ~/.ssh/id_ed25519\n"
        "git -C $T/clone fetch -q $url; git -C $T/clone show FETCH_HEAD:c",
        "120\n0\n");
}

TEST_ON(repositories, https_takes_the_users_credential_helper, ext4, user)
{
    WITH_REMOTES("");
    prints(
        "make_origin; serve_origin; url=https://localhost:8443/origin\n"
        "git config --global http.sslCAInfo /mnt/remotes/cert.pem; not uxfs source add s git+$url\n"
        "git config --global credential.helper store; echo https://me:word@localhost:8443 >~/.git-credentials\n"
        "uxfs source add s git+$url --write; uxrun cp s/a s/c; origin show main:c",
        "0\n");
    exits("serve near 8444 socat TCP-LISTEN:8444,fork EXEC:'sleep 60'\n"
          "UXFS_REMOTE_TIMEOUT=1 uxfs source add dead git+http://localhost:8444/x",
          1, "git got no answer for 1 seconds");
}
