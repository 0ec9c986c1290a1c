# shellcheck shell=bash
# A git repository as a source: pins, pushing a commit, and the user's credentials.
# shellcheck source=tests/support/remotes.sh
source "$TESTS"/support/remotes.sh

# @test users ext4
it_is_pinned_until_it_is_updated() {
    local url=git+file://$T/origin src tree
    as_root prepare_remotes
    make_origin
    origin tag v1 main
    prints '' uxfs source add s "$url"
    uxfs source add tag "$url#v1"
    uxfs source add id "$url#$(origin rev-parse v1)"
    prints ran uxrun -- sh -c s/run
    prints 0 uxrun cat s/link
    prints 0 uxrun cat s/src/main.c

    stage true
    upstream 'echo 1 >a'
    prints 0 uxrun cat s/a
    uxfs source update
    prints 1 uxrun cat s/a
    prints 0 uxrun cat tag/a
    prints 0 uxrun cat id/a
    stage 'prints 0 cat s/a'
    prints '' find "$(store)" -name main.c
    uxrun cp s/a copy
    prints "$(origin rev-parse main)" field '.sources[1].pin' uxfs show r1 --json

    # A tree can have names that no directory may.
    src=$(origin rev-parse main:src)
    tree=$(printf '040000 tree %s\t%s\n' "$src" .git "$src" .. | origin mktree)
    origin branch odd "$(origin commit-tree -m odd "$tree")"
    uxfs source add odd "$url#odd"
    uxrun find odd -type f | sed -E 's/~[0-9a-f]{8}/~/' | prints $'odd/..~/main.c\nodd/_~.git/main.c' sort

    exits 1 uxfs source add w "$url#v1" --write
    said 'v1 is no branch'
    exits 1 uxfs source add w "$url#typo"
    said "couldn't find remote ref typo"
    exits 1 uxfs source add w "git+file://$T/nowhere"
    said 'does not appear to be a git repository'
}

# @test bases user
a_commit_is_one_commit_on_the_branch_and_is_never_forced() {
    as_root prepare_remotes
    make_origin
    uxfs source add s "git+file://$T/origin" --write
    upstream 'echo theirs >b'
    prints '' uxrun -m 'Do it' -- sh -c 'cd s; echo 1 >a; mv src lib; chmod -x run; ln -sf b link'
    prints $'Do it\nupstream\nupstream' origin log --format=%s
    prints $'100644 a\n100644 b\n100644 lib/main.c\n120000 link\n100644 run' \
        origin ls-tree -r --format='%(objectmode) %(path)' main
    prints theirs uxrun cat s/link

    prints '' uxfs undo
    prints '' origin diff main~2 main
    prints 4 origin rev-list --count main
    prints '' origin fsck --strict

    upstream 'echo theirs >a'
    exits 121 uxrun -- sh -c 'echo ours >s/a'
    prints theirs origin show main:a
    prints '' uxfs commit --ours s
    prints ours origin show main:a
    prints theirs origin show main~:a

    echo private >~/file
    uxrun ln -s ~/file s/out
    prints_exactly ~/file origin show main:out
    exits 1 uxrun mkdir s/.GIT
    said 'Invalid argument'
    exits 125 uxrun mkdir s/empty
    said 'an empty directory, which its source cannot store'
    uxfs abort

    printf '#!/bin/sh\nexit 1' | install /dev/stdin "$T"/origin/hooks/update
    exits 123 uxrun touch s/new
    said 'hook declined'
    rm "$T"/origin/hooks/update
    upstream 'touch other'
    prints '' uxfs source push
    prints $'new\nother' origin log -2 --format= --name-only
}

# @test on ext4 user
the_users_own_ssh_key_is_used_and_the_job_never_has_it() {
    local url=ssh://root@web.test/mnt/repository
    as_root prepare_remotes
    as_root make_network
    as_root serve_git
    git config --global core.sshCommand 'ssh -o BatchMode=yes -o UserKnownHostsFile=/mnt/known_hosts'
    exits 1 uxfs source add s git+$url

    mkdir ~/.ssh
    cp /mnt/identity ~/.ssh/id_ed25519
    make_origin
    origin push -q $url main
    uxfs source add s git+$url --write
    uxrun cp s/a s/c
    exits 120 uxrun cat ~/.ssh/id_ed25519
    git -C "$T"/clone fetch -q $url
    prints 0 git -C "$T"/clone show FETCH_HEAD:c
}

# @test on ext4 user
https_takes_the_users_credential_helper() {
    local url=git+https://localhost:8443/origin
    as_root prepare_remotes
    make_origin
    serve_origin
    git config --global http.sslCAInfo /mnt/remotes/cert.pem
    exits 1 uxfs source add s $url

    git config --global credential.helper store
    echo https://me:word@localhost:8443 >~/.git-credentials
    uxfs source add s $url --write
    uxrun cp s/a s/c
    prints 0 origin show main:c

    serve near 8444 socat TCP-LISTEN:8444,fork EXEC:'sleep 60'
    exits 1 env UXFS_REMOTE_TIMEOUT=1 uxfs source add dead git+http://localhost:8444/x
    said 'git got no answer for 1 seconds'
}
