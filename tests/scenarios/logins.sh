# shellcheck shell=bash
# Logins in settings: a job does not see them, and does not lose them.

URL=https://me:DUMMY@a.test/p.git

repository_with_login() {
    git init -q "$1"
    git -C "$1" commit -q --allow-empty -m first
    git -C "$1" remote add origin "$URL"
}

# put FILE TEXT
put() {
    mkdir -p "$(dirname "$1")"
    printf '%b\n' "$2" >"$1"
}

# @test bases user
an_edit_of_gits_settings_keeps_the_login() {
    repository_with_login .
    git config http.https://a.test.extraHeader 'Authorization: Bearer DUMMY'
    prints https://a.test/p.git uxrun -- git remote get-url origin
    uxrun --name t --keep -- git config pull.rebase true
    has '^\+.rebase = true' uxfs diff t -- .git/config
    lacks '^[-+].*(url|Header)' uxfs diff t -- .git/config
    lacks DUMMY uxrun --name t --keep -- cat .git/config
    git config user.name Outside
    uxfs commit t
    prints "$URL" git remote get-url origin
    prints 'Authorization: Bearer DUMMY' git config http.https://a.test.extraHeader
    prints true git config pull.rebase
    prints Outside git config user.name
    cp .git/config "$T"/before
    uxrun -- git config pull.ff only
    printf '\tff = only\n' | cat "$T"/before - | cmp - .git/config
    uxfs undo
    cmp .git/config "$T"/before
}

# @test on ext4 user
a_login_follows_its_remote_but_not_to_another_host() {
    repository_with_login .
    uxrun -- sh -ec 'git remote rename origin up; git remote add copy https://a.test/p.git'
    prints "$URL" git remote get-url up
    prints https://a.test/p.git git remote get-url copy
    uxrun -- git remote set-url up https://a.test/q.git
    prints https://me:DUMMY@a.test/q.git git remote get-url up
    for url in https://b.test/q.git https://a.test.b.test/q.git http://a.test/q.git https://b.test/https://a.test/q.git; do
        uxrun -- git remote set-url up $url
        not grep DUMMY .git/config
        uxfs undo
    done
    uxrun -- sh -ec 'git remote set-url up https://me:OWN@a.test/q.git; grep -q OWN .git/config'
    prints https://me:OWN@a.test/q.git git remote get-url up
    uxrun -- git remote remove up
    not grep OWN .git/config
}

# @test bases user
any_way_of_editing_keeps_the_login() {
    put .npmrc '//a.test/:_authToken=DUMMY\nn=0'
    n=0
    for way in 'sed -i "$0" .npmrc' 'sed "$0" .npmrc >/tmp/x; cat /tmp/x >.npmrc' \
        'mv .npmrc old; sed "$0" old >.npmrc; rm old' 'sed "$0" .npmrc >/tmp/x; rm .npmrc; mv /tmp/x .npmrc'; do
        n=$((n + 1))
        lacks DUMMY uxrun -- sh -ec "$way; cat .npmrc" "s/^n=.*/n=$n/"
        prints "//a.test/:_authToken=DUMMY"$'\n'"n=$n" cat .npmrc
    done
    uxrun -- npm --no-update-notifier config set --location project save-exact true
    has '_authToken=DUMMY$' cat .npmrc
    has save-exact cat .npmrc
}

# @test bases user
there_is_no_way_round_the_blanking() {
    repository_with_login .
    for way in 'mv .git/config x' 'ln .git/config x' 'mv .git x' 'truncate -s -62 .git/config' \
        'sed -i s,://,:--, .git/config' 'fallocate -p -o 100 -l 20 .git/config' \
        'printf xxx | dd of=.git/config bs=1 seek=$(grep -bo :// .git/config | cut -d: -f1) conv=notrunc' \
        'git config user.b c; mv .git/config x' 'git config user.b c; mv .git x' \
        'cp .git/config y; rm .git/config; touch x; ln x .git/config; cat y >x'; do
        lacks DUMMY uxrun --name t --keep -- sh -c "$way; grep -rh . x .git/config; true"
        lacks DUMMY uxrun --name t --keep -- sh -c 'grep -rh . x .git/config; true'
        uxfs abort t
    done
    uxrun --name t --keep -- git config user.b c
    uxfs savepoint t -l edited
    uxrun --name t --keep -- rm .git/config
    uxfs rewind t -l edited
    has a.test uxrun --name t --trial -- cat .git/config
    lacks DUMMY uxrun --name t --trial -- cat .git/config
    lacks DUMMY uxrun --name t --keep -- sh -c 'exec <.git/config; rm .git/config; cat'
    uxfs abort t
    uxrun --check 'grep -q a.test .git/config && ! grep DUMMY .git/config' -- git config user.b c
    uxrun -- mv .git/config x
    lacks DUMMY uxrun -- cat x
}

# @test bases user
repositories_move_with_their_logins() {
    repository_with_login repo
    exits 0 uxrun -- sh -ec 'mv repo other; cd other; git config user.b c; git gc -q; git clone -q . ../clone
        cp -a . ../copy; mv .git aside; mv aside .git; ! grep -r DUMMY ..; rm -rf ../clone ../copy'
    prints "$URL" git -C other remote get-url origin
    uxrun -- rm -rf other/.git
    uxfs undo
    prints "$URL" git -C other remote get-url origin
}

# @test on ext4 user
submodules_reflogs_and_outer_git_directories_are_blanked() {
    git init -q --separate-git-dir "$T"/outer .
    git commit -q --allow-empty -m first
    git remote add origin "$URL"
    repository_with_login inner
    git -C inner update-ref -m "pull $URL: Fast-forward" refs/heads/pulled HEAD
    put inner/.git/modules/a/config "[a]\nurl = $URL"
    put inner/.git/config.worktree "[a]\nurl = $URL"
    lacks DUMMY uxrun -- sh -c 'git remote -v; grep -r a.test inner'
    uxrun -- sh -ec 'git config user.b c; cd inner; git checkout -q pulled; git commit -q --allow-empty -m second'
    prints "$URL" git remote get-url origin
    has DUMMY git -C inner reflog pulled
}

# @test on ext4 user
a_tracked_file_does_not_look_modified() {
    git init -q
    put .npmrc '//a.test/:_authToken=SHARED'
    put sub/.npmrc '//a.test/:_authToken=DUMMY'
    git add .npmrc
    git commit -q -m first
    touch .npmrc
    prints '' uxrun -- git diff
    lacks DUMMY uxrun -- sh -c 'git add sub; cat sub/.npmrc'
    lacks DUMMY uxrun -- cat sub/.npmrc
}

# @test on ext4 user
settings_are_found_through_links_includes_and_variables() {
    put "$T"/dots/shell 'export A_TOKEN=DUMMY\nexport B=shown'
    ln -s "$T"/dots/shell ~/.bashrc
    git config --global include.path .one
    put ~/.one '[includeIf "gitdir:/"]\npath = ~/.two'
    put ~/.two '[github]\ntoken = DUMMY\nuser = shown'
    put ~/moved/pip '[global]\nindex-url = https://me:DUMMY@shown.test/'
    put ~/moved/config.toml '[registry]\ntoken = "DUMMY"\ndefault = "shown"'
    put ~/moved/.zshrc 'A_TOKEN=DUMMY B=shown'
    { seq -f 'k%g=v' 30000; echo '//shown.test/:_authToken=DUMMY'; } >~/.npmrc
    export PIP_CONFIG_FILE=~/moved/pip CARGO_HOME=~/moved ZDOTDIR=~/moved
    for file in .bashrc .two moved/pip moved/config.toml moved/.zshrc .npmrc; do
        has shown uxrun -- sh -c "cat ~/$file"
        lacks DUMMY uxrun --discard -- sh -c "echo >>~/$file; cat ~/$file"
    done
}

# @test on ext4 user
a_file_that_the_repository_includes_is_blanked_and_not_revealed() {
    git init -q
    put .git/more '[http]\nextraHeader = Authorization: Bearer DUMMY\nversion = shown'
    put ~/private '[user]\nname = private'
    git config include.path more && git config --add include.path ~/private
    has shown uxrun -- cat .git/more
    lacks DUMMY uxrun -- cat .git/more
    exits 1 uxrun -- sh -c 'cat ~/private'
}

# @test on ext4 user
a_rule_lifts_the_blanking_and_a_plain_mount_has_none() {
    repository_with_login .
    policy 'allow read .git/config'
    has DUMMY with_policy -- cat .git/config
    mount_view
    has DUMMY cat "$V"/.git/config
    uxfs abort t
}

# @test on ext4 user
a_mount_with_a_policy_blanks_across_its_commits() {
    repository_with_login .
    policy 'allow read **'
    uxfs mount "$W" "$V" --name t --policy "$T"/p
    git -C "$V" remote set-url origin https://a.test/longer.git
    lacks DUMMY cat "$V"/.git/config
    uxfs commit t
    prints https://a.test/longer.git git -C "$V" remote get-url origin
    prints https://me:DUMMY@a.test/longer.git git remote get-url origin
}

# @test on ext4 user
a_workspace_that_is_home_keeps_its_logins() {
    git config --global github.token DUMMY
    { seq -f 'k%g=v' 30000; echo 'index-url = https://me:DUMMY@a.test/'; } >"$T"/pip
    install -D "$T"/pip ~/.pip/pip.conf
    cd
    exits 122 uxrun -- sh -ec 'git config --global pull.rebase true; echo a=b >>.pip/pip.conf; cat .gitconfig .pip/*' >"$T"/seen
    not grep DUMMY "$T"/seen
    uxfs approve
    prints DUMMY git config --global github.token
    prints true git config --global pull.rebase
    echo a=b | cat "$T"/pip - | cmp - .pip/pip.conf
}

# @test on ext4 user
a_file_that_is_exchanged_or_mapped_shows_no_login() {
    put .npmrc '//a.test/:_authToken=DUMMY\nn=0'
    put new '//a.test/:_authToken=\nn=1'
    lacks DUMMY uxrun -- python3 -c 'import ctypes, mmap
assert ctypes.CDLL(None).renameat2(-100, b"new", -100, b".npmrc", 2) == 0
with open(".npmrc", "r+b") as file, mmap.mmap(file.fileno(), 0) as pages:
    pages[-2:-1] = b"2"
    pages.flush()
    print(pages[:], open("new").read())'
    prints $'//a.test/:_authToken=DUMMY\nn=2' cat .npmrc
    not grep DUMMY new
}

# @test on ext4 user
yarns_token_stays_with_the_registry_beside_it() {
    printf 'npmScopes:\n  a:\n    npmRegistryServer: "https://r.test/a"\n    npmAuthToken: "DUMMY"\n' >.yarnrc.yml
    uxrun -- sh -c 'sed -i s,test/a,test/b, .yarnrc.yml; printf "  b:\n    npmRegistryServer: https://b.test\n" >>.yarnrc.yml'
    grep -q DUMMY .yarnrc.yml
    uxrun -- sed -i s/r.test/evil.test/ .yarnrc.yml
    lacks DUMMY cat .yarnrc.yml
}

# @test on ext4 user
condas_and_pnpms_other_settings_are_shown_without_logins() {
    local file
    for file in ~/.mambarc ~/.conda/.condarc ~/.config/{conda/.condarc,mamba/.mambarc,pnpm/config.yaml} "$T"/pnpm/config.yaml; do
        put "$file" "proxy: $URL"
        PNPM_CONFIG_HOME=$T/pnpm has '^proxy: https://a.test/p.git *$' uxrun --env PNPM_CONFIG_HOME -- sh -c "cat $file"
    done
}
