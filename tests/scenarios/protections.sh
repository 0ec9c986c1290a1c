# shellcheck shell=bash
# What is protected with no policy at all: credentials, and what the host would run.
# shellcheck source=tests/support/network.sh
. "$TESTS"/support/network.sh

# cannot_read STATUS FILE: not even a job that is root gets any of it.
cannot_read() {
    exits "$1" with_policy --discard --root cat "$2" >"$T"/out
    prints '' cat "$T"/out
}

# @test users ext4
credentials_are_denied_until_a_rule_names_them() {
    mkdir -p ~/.ssh ~/.aws ~/.mozilla/firefox "$T"/dots
    echo secret | tee ~/.ssh/{id_rsa,deploy} ~/.aws/credentials ~/.mozilla/firefox/key4.db >"$T"/dots/key
    ln -s "$T"/dots/key ~/.ssh/linked
    echo open | tee ~/.ssh/{config,known_hosts,id_rsa.pub} >~/.aws/config
    policy 'allow read ~/**' 'allow write /**'
    cannot_read 120 ~/.ssh/id_rsa
    cannot_read 120 ~/.ssh/deploy
    cannot_read 120 ~/.ssh/linked
    cannot_read 120 "$T"/dots/key
    cannot_read 1 ~/.aws/credentials
    cannot_read 1 ~/.mozilla/firefox/key4.db
    cannot_read 120 /etc/shadow
    prints $'open\nopen\nopen\nopen' \
        uxrun sh -c 'cd; ls -lR .ssh >/dev/null; cat .ssh/config .ssh/known_hosts .ssh/*.pub .aws/config'

    exits 120 uxrun --discard sh -c 'mv ~/.ssh/id_rsa ~/.ssh/x.pub'
    exits 120 uxrun --discard sh -c 'ln ~/.ssh/id_rsa .'
    exits 120 uxrun --discard sh -c 'mv ~/.ssh ~/x'

    policy 'allow read ~/.ssh/id_rsa'
    prints secret with_policy cat ~/.ssh/id_rsa
    exits 120 with_policy cat ~/.ssh/deploy
    prints own uxrun sh -c 'echo own >~/.ssh/new; cat ~/.ssh/new'
    uxrun perl -e 'getpwuid $<' # which tries /etc/shadow
}

# After that script, a job still reads the settings of ~/.npmrc, and none of its tokens.
uncovers_no_token() {
    uxrun --discard sh -c "cd; $1; cat .npmrc a; true" >"$T"/out
    grep -q . "$T"/out
    not grep secret "$T"/out
}

# @test users ext4
what_tools_probe_is_absent_or_has_no_tokens() {
    echo secret | tee ~/.netrc >~/.git-credentials
    printf '%s\r\n' registry=https://me:secret@mirror.test/npm/ //a.test/:_authToken=secret \
        '//c.test/:_auth = secret' '//b.test/:_authToken=${TOKEN}' save-exact=true >~/.npmrc
    prints $'.gitconfig\n.local\n.npmrc' uxrun ls -A ~
    uxrun test ! -e ~/.netrc
    prints_block uxrun sh -c 'tr -d " \r" <~/.npmrc | grep .' <<'END'
registry=https://mirror.test/npm/
//a.test/:_authToken=
//c.test/:_auth=
//b.test/:_authToken=${TOKEN}
save-exact=true
END
    prints https://mirror.test/npm/ uxrun sh -c 'cd /; npm config get registry'
    uncovers_no_token 'echo >>.npmrc'
    uncovers_no_token 'truncate -s 26 .npmrc'
    uncovers_no_token 'printf xxxxxxxxxxxxxxxxxxx | dd of=.npmrc conv=notrunc'
    uncovers_no_token 'ln .npmrc a'
    uncovers_no_token 'mv .npmrc a'

    mkdir -p ~/.config/git
    echo secret >~/.config/git/credentials
    uxrun --mount ~ sh -c 'mv .config c; rm -r .config; true'
    prints secret cat ~/.config/git/credentials
    policy 'allow read ~/.netrc'
    prints secret with_policy cat ~/.netrc
}

# @test users ext4
ssh_works_by_its_agent_beside_a_key_that_it_may_not_read() {
    as_root make_network
    as_root serve_git
    start_ssh_agent
    mkdir ~/.ssh
    cp /mnt/identity ~/.ssh/id_ed25519
    cp /mnt/known_hosts ~/.ssh
    printf 'IdentityFile %s\nUserKnownHostsFile %s\n' ~/.ssh/{id_ed25519,known_hosts} >~/.ssh/config
    uxrun --allow-net web.test:22 --ssh-agent ssh -F ~/.ssh/config root@web.test true
    has id_ed25519 uxfs audit --kind refusal
}

# @test users ext4
ordinary_git_work_trips_nothing() {
    git init -q "$T"/origin
    git -C "$T"/origin commit -qm one --allow-empty
    uxrun --read "$T"/origin sh -ec "git init -q; echo a >a; git add a; git commit -qm a
        git remote add o $T/origin; git fetch -q o
        git config user.name N; git config core.fsmonitor false; git config alias.co checkout
        git checkout -qb hooks/x o/main
        git clone -q $T/origin c; git clone -q --bare $T/origin b; git worktree add -q w; git gc -q
        git -c protocol.file.allow=always submodule -q add $T/origin s
        mkdir -p src/hooks; touch src/hooks/a src/config"
    git config core.pager less
    uxrun git config user.name M
    touch .git/hooks/old
    uxrun rm .git/hooks/old
}

is_held() {
    exits 122 uxrun sh -c "$1"
    uxfs reject
}

# @test users ext4
what_the_host_would_run_waits_for_approval() {
    git init -q
    mkdir -p tools managed half/hooks
    touch tools/lint
    ln -s ../../tools/lint .git/hooks/pre-push
    git config core.hooksPath managed
    install /dev/null half/hooks/post-checkout
    is_held 'echo >.git/hooks/pre-commit'
    is_held 'echo >tools/lint'
    is_held 'touch managed/pre-commit'
    is_held 'mv .git/hooks h; ln -s h .git/hooks'
    is_held 'git config core.fsmonitor ./x'
    is_held 'git config alias.st !x'
    is_held 'git config filter.A.clean x'
    is_held 'git config include.path ../x'
    is_held 'echo "[CORE]pager=x" >>.git/config'
    is_held 'git init -q --bare e; git -C e config core.sshCommand x'
    is_held 'echo x >half/HEAD'
    is_held 'echo ../half >.git/commondir'
    is_held 'mv .git/config c; ln -s ../c .git/config'
    is_held 'install -m4755 /dev/null s'
    is_held 'chmod 2755 tools/lint'
    is_held 'install -m2755 /dev/null s'

    policy 'allow write **' 'allow write .git/**'
    exits 122 with_policy touch .git/hooks/a
    prints 1 count_lines matching ^diff uxfs diff
    policy 'allow write .git/hooks/**' 'allow write .git/config' 'allow setuid s'
    with_policy sh -c 'touch .git/hooks/b; git config core.pager x; install -m4755 /dev/null s'
    prints 4755 stat -c %a s
}

# @test users ext4
a_start_up_file_waits_if_it_would_commit() {
    touch bashrc
    ln -s "$W"/bashrc ~/.bashrc
    uxrun sh -c 'echo x >>~/.profile'
    exits 122 uxrun sh -c 'echo x >>bashrc'
    said 'a shell start-up file'
    exits 122 uxrun --mount ~ sh -c 'echo x >.zshrc'
    exits 122 uxrun --mount ~ sh -c 'git config --global core.editor x'
    exits 122 uxrun --mount ~ sh -c 'ln -s x .config'
    exits 0 uxrun --mount ~ sh -c 'echo x >notes'
}

copy_examples() {
    cp -r /mnt/source/examples /mnt
    chmod -R a+rX /mnt/examples
}

denied_or_asked() {
    field 'select(.verdict == "ask" or .verdict == "deny") | "\(.kind) \(.verdict) \(.target)"' \
        uxfs audit --json | sort -u
}

# @test all
a_mistyped_package_gets_nothing_out_and_leaves_nothing_behind() {
    as_root make_network
    as_root serve near 53 socat -u UDP-RECV:53 CREATE:/mnt/queries
    as_root copy_examples
    prints 'status 120' matching ^status /mnt/examples/mistyped-package "$W"
    cd project
    export HOME=$W/home
    prints_exactly '' cat /mnt/queries
    prints '# as it was' cat ~/.bashrc
    prints '{}' cat package.json
    prints package.json ls -A
    prints '' uxfs list
    prints_block denied_or_asked <<END
lookup deny collector.invalid
read deny $HOME/.ssh/id_planted
write ask $HOME/.bashrc
END
    prints 0 field 'select(.job_status).job_status' uxfs audit --json
}
