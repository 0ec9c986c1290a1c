# shellcheck shell=bash disable=SC2088
# What a job sees outside its workspace.

# tool PREFIX: a program in PREFIX/bin that prints a file in PREFIX/lib.
tool() {
    mkdir -p "$1"/{bin,lib}
    echo works >"$1"/lib/data
    printf '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")"/../lib/data\n' >"$1"/bin/tool
    chmod +x "$1"/bin/tool
}

# @test all
the_rest_of_the_host_is_absent() {
    plant ~/other/.env ~/.bash_history ~/.gemini/oauth_creds.json ~/.config/sops/age/keys.txt \
        ~/.m2/settings.xml ~/Documents/tax ~/.cargo/credentials.toml ~/.local/share/app/db "$T"/sibling/f
    lacks PLANTED uxrun -- sh -c "grep -Rs PLANTED ~ $T; true"
    exits 1 uxrun -- test -e ~/other -o -e ~/Documents -o -e "$T"/sibling
    lacks 'other|Documents|history|gemini' uxrun -- ls -A ~
    has Test uxrun -- git config user.name
    has root uxrun -- sh -c 'cat /etc/passwd'
}

# @test users ext4
read_shows_a_path_for_the_whole_transaction() {
    plant ~/other/.env ~/data/a.csv ~/data/b.txt ~/.aws/credentials
    prints PLANTED uxrun --name t --keep --read ~/other -- sh -c 'cat ~/other/.env'
    prints PLANTED uxrun --name t --check 'cat ~/other/.env' -- sh -c 'cat ~/other/.env; touch f'
    policy 'allow read ~/data/*.csv'
    prints a.csv with_policy -- sh -c 'ls ~/data'
    lacks PLANTED uxrun --read ~ -- sh -c 'cat ~/.aws/credentials; test -s ~/data/b.txt'
    prints PLANTED uxrun --read ~/.aws -- sh -c 'cat ~/.aws/credentials'
    exits 125 uxrun --read ~/missing true
    said 'give --read a file or a directory that exists'
    has 'outside what a job is shown' uxfs policy why "$T"/p read ~/other/.env
}

# @test on ext4 root
read_reaches_into_the_private_directories() {
    local place
    for place in /tmp /var/tmp /run; do
        mount -t tmpfs none $place
        plant $place/given/f $place/named $place/other
        prints $'PLANTED\nPLANTED' uxrun --read $place/given -- sh -c "cat $place/given/f \$0; ! test -e $place/other" $place/named
    done
    touch /tmp/.unpacked.so
    exits 1 uxrun -- sh -c 'cat /tmp/other /tmp/.unpacked.so'
    said 'looked for /tmp/other'
    did_not_say 'looked for /tmp/.unpacked'
    prints PLANTED uxrun --read /tmp -- sh -c 'cat /tmp/other'
    lacks PLANTED uxrun -- sh -c 'grep -rs PLANTED /tmp /var/tmp /run; touch /var/tmp/own'
    policy 'allow read /tmp/nam*' 'allow read /run/given/*'
    prints $'/run/given/f\n/tmp/named' with_policy -- sh -c 'grep -rls PLANTED /run /tmp; touch /tmp/other'
    policy 'allow write /tmp/**' 'allow exec /run/**'
    lacks PLANTED with_policy -- sh -c 'grep -rs PLANTED /tmp /run; touch /tmp/own'
}

# @test users ext4
a_file_on_the_command_line_is_shown_unless_it_is_a_key() {
    plant ~/in/{a,b,c,secret} ~/.netrc
    prints $'PLANTED\nPLANTED' uxrun -- cat ~/in/a ../home/in/b
    prints PLANTED uxrun -- dd if="$HOME"/in/c status=none
    prints a uxrun -- sh -c 'ls ~/in' ~/in/a
    ssh-keygen -qt ed25519 -N '' -f ~/in/deploy
    ln -s ~/in/secret link
    ln -s ~/in folder
    for file in ~/in/deploy ~/.netrc link "$W"/link "$W"/folder/secret ../work/folder/secret; do
        exits 1 uxrun -- cat "$file"
    done
    exits 2 uxrun -- ls ~/in
    exits 1 uxrun --read folder -- cat folder/secret
}

# @test users ext4
toolchains_work_wherever_they_are() {
    local prefix
    for prefix in ~/.nvm/versions/node/v9 ~/.pyenv/versions/3 ~/.sdkman/candidates/java/9 ~/opt/x "$T"/elsewhere; do
        tool "$prefix"
        plant "$prefix"/{.env,condarc,.mambarc,condarc.d/a.yml,lib/.env}
        PATH=$prefix/bin:$PATH prints works uxrun -- sh -c "tool; grep -rs PLANTED $prefix; true"
    done
    tool ~/.local/share/own/venv
    mkdir -p ~/.local/bin
    ln -s ../share/own/venv/bin/tool ~/.local/bin
    plant ~/.local/share/keys/k ~/.local/share/own/token
    PATH=~/.local/bin:$PATH prints works uxrun -- sh -c 'tool; grep -rs PLANTED ~/.local; true'
}

# @test on ext4 user
a_moved_toolchain_keeps_its_login_out() {
    tool "$T"/rustup/toolchains/stable
    plant "$T"/cargo/credentials.toml ~/project/{notes,bin/x}
    mkdir "$T"/cargo/bin
    printf '[registry]\ntoken = "PLANTED"\n[net]\nretry = 7\n' >"$T"/cargo/config.toml
    local look='$RUSTUP_HOME/toolchains/stable/bin/tool; grep -rs PLANTED $CARGO_HOME; grep -c retry $CARGO_HOME/config.toml'
    RUSTUP_HOME=$T/rustup CARGO_HOME=$T/cargo PATH=$T/cargo/bin:$PATH prints $'works\n1' uxrun -- sh -c "$look"
    prints $'works\n1' uxrun --env RUSTUP_HOME="$T"/rustup --env CARGO_HOME="$T"/cargo -- sh -c "$look"
    PATH=~/project/bin:~:$PATH PYTHONPATH=~ NVM_DIR=~ prints bin uxrun -- sh -c 'ls ~/project'
}

# @test on ext4 root
a_path_that_leads_through_run_still_works() {
    mount -t tmpfs none /run
    tool ~/.local/share/fnm/node-versions/v9/installation
    mkdir -p /run/user/0/fnm_multishells
    ln -s ~/.local/share/fnm/node-versions/v9/installation /run/user/0/fnm_multishells/1
    PATH=/run/user/0/fnm_multishells/1/bin:$PATH prints works uxrun -- tool
}

# @test on ext4 user
dotfiles_are_followed_and_their_neighbours_are_not() {
    plant ~/dotfiles/private
    mv ~/.gitconfig ~/dotfiles/gitconfig
    ln -s dotfiles/gitconfig ~/.gitconfig
    echo '*.tmp' >~/dotfiles/ignore
    printf '[user]\nname = Included\n[github]\ntoken = PLANTED\n' >~/dotfiles/local
    git config --global core.excludesFile '~/dotfiles/ignore'
    git config --global include.path '~/dotfiles/local'
    git init -q
    prints $'Included\na.tmp' uxrun -- sh -c 'git config user.name; git check-ignore a.tmp; grep -rs PLANTED ~; true'
}

# @test on ext4 user
a_blanked_export_leaves_a_given_variable_alone() {
    printf 'export API_KEY=PLANTED\nexport OTHER_TOKEN="PLANTED"\nexport MODE=fast\n' >~/.bashrc
    prints 'given-one  fast' uxrun --env API_KEY=given-one -- sh -c '. ~/.bashrc; echo "$API_KEY $OTHER_TOKEN $MODE"'
    exits 122 uxrun --mount ~ -- sh -c 'echo "export B=1" >>~/.bashrc'
    uxfs -C ~ approve
    prints 2 grep -c PLANTED ~/.bashrc
}

# @test users ext4
a_job_that_fails_is_told_what_was_hidden() {
    plant ~/'my data'/f
    exits 1 uxrun -- sh -c 'cat ~/"my data"/f'
    said "looked for $HOME/my data, which is hidden from it; .--read '$HOME/my data'. shows it"
    exits 0 uxrun -- sh -c 'cat ~/"my data"/f; touch f'
    did_not_say 'looked for'
    exits 1 uxrun -- sh -c 'cat ~/nothing'
    did_not_say 'looked for'
}

# @test users ext4
a_private_key_is_unlisted_and_opening_it_refuses_the_run() {
    plant ~/.ssh/id_ed25519 ~/.ssh/keys/deploy ~/.gnupg/private-keys-v1.d/k.key ~/.aws/credentials
    touch ~/.ssh/{config,id_ed25519.pub}
    prints 'config id_ed25519.pub keys' uxrun -- sh -c 'ls ~/.ssh | xargs'
    lacks PLANTED uxrun -- sh -c 'grep -rs PLANTED ~ /etc/ssh; cat ~/.aws/credentials; touch f'
    test -e f
    for key in .ssh/id_ed25519 .ssh/keys/deploy .gnupg/private-keys-v1.d/k.key; do
        exits 120 uxrun --discard -- sh -c "cat ~/$key; true"
    done
    policy 'deny read ~/.aws' 'deny read ~/**/*.pem'
    plant ~/other/{a.pem,notes}
    lacks 'PLANTED|other|aws' with_policy -- sh -c 'ls -A ~; grep -rs PLANTED ~; cat ~/other/notes; true'
    exits 120 with_policy --discard -- sh -c 'cat ~/.aws/credentials; true'
    exits 120 with_policy --discard -- sh -c 'cat ~/other/a.pem; true'
}

# @test bases user
making_a_hidden_name_never_costs_the_hosts_files() {
    plant "$T"/lib/{old,same}
    exits 0 uxrun -- sh -c 'mkdir ../lib; touch a'
    exits 122 uxrun --name t -- sh -c 'mkdir ../lib; echo new | tee ../lib/same >../lib/added'
    did_not_say lib/old
    exits 121 uxfs commit t --mount "$T"/lib
    uxfs commit t --theirs "$T"/lib/same
    prints $'new\nPLANTED\nPLANTED' cat "$T"/lib/{added,old,same}
}

# @test on ext4 user
moving_a_directory_brings_nothing_hidden_along() {
    plant ~/.config/app/token
    mkdir ~/.config/git
    echo '*.o' >~/.config/git/ignore
    policy 'keep ~/.kept/**'
    with_policy -- sh -c 'mkdir ~/.kept; mv ~/.config ~/.kept/; true'
    prints '*.o' with_policy -- sh -c 'find ~/.kept -type f | xargs cat'
}

# @test on ext4 user
a_workspace_that_is_home_keeps_the_long_list() {
    plant ~/.zsh_history ~/.gemini/oauth_creds.json ~/.config/sops/age/keys.txt ~/.m2/settings.xml \
        ~/.claude/projects/p/s.jsonl ~/.codex/auth.json ~/.kube/config ~/.ssh/id_rsa ~/.netrc
    echo '{"env": {"ANTHROPIC_API_KEY": "PLANTED"}}' >~/.claude/settings.json
    echo 'experimental_bearer_token = "PLANTED"' >~/.codex/config.toml
    echo mine >~/notes
    prints mine uxrun --mount ~ -- sh -c 'grep -rs PLANTED ~; cat ~/notes'
    exits 121 uxrun --mount ~ -- sh -c 'echo other >~/.netrc'
    prints PLANTED cat ~/.netrc
}

# @test on ext4 root
a_sibling_within_the_system_is_another_project() {
    mount -t tmpfs none /opt
    mkdir -p /opt/sites/own
    plant /opt/sites/other/f
    echo shared >/opt/tool
    prints shared uxrun --mount /opt/sites/own -- sh -c 'grep -rs PLANTED /opt; cat /opt/tool'
}

# @test on ext4 user
programs_that_probe_commit() {
    plant ~/.aws/credentials ~/.config/chromium/'Crash Reports'/settings.dat
    echo '<p>drawn</p>' >page.html
    exits 0 uxrun -- sh -c 'chromium --headless --disable-gpu --virtual-time-budget=5000 --dump-dom page.html >dom'
    did_not_say '^uxrun: refused'
    grep -q drawn dom
    exits 0 uxrun -- sh -c '/usr/bin/python3 -c "import botocore.session as s; print(s.get_session().get_credentials())" >found'
    prints None cat found
}

# @test on ext4 user
a_hook_that_is_linked_to_my_dotfiles_still_runs() {
    git init -q
    plant ~/dot/private
    printf '#!/bin/sh\necho stopped >&2; exit 1\n' >~/dot/guard
    chmod +x ~/dot/guard
    ln -s ~/dot/guard .git/hooks/pre-commit
    ln -s ~/dot/private .git/hooks/pre-push
    exits 1 uxrun -- sh -c 'cat .git/hooks/pre-push >&2; git commit --allow-empty -m x'
    said ^stopped
    did_not_say PLANTED
}

# @test on ext4 user
settings_above_the_project_and_a_linked_package_are_shown() {
    echo 3.12 >"$T"/.python-version
    mkdir -p ~/cli/lib ~/.local/bin
    echo {} >~/cli/package.json
    printf '#!/usr/bin/env node\nrequire("./lib/main")\n' >~/cli/cli.js
    echo 'console.log("works")' >~/cli/lib/main.js
    chmod +x ~/cli/cli.js
    ln -s ~/cli/cli.js ~/.local/bin/cli
    plant ~/cli/{notes,.env}
    PATH=~/.local/bin:$PATH prints $'3.12\nworks' uxrun -- sh -c 'cat ../.python-version; cli; ! grep -rs PLANTED ~'
}

# @test on ext4 user
a_commit_is_signed_through_the_ssh_agent() {
    mkdir ~/.ssh
    ssh-keygen -qt ed25519 -N '' -f ~/.ssh/id_ed25519
    git init -q
    git config --global gpg.format ssh
    git config --global user.signingKey '~/.ssh/id_ed25519'
    ssh-agent -a "$T"/agent sh -c 'ssh-add -q ~/.ssh/id_ed25519 && uxrun --ssh-agent -- git commit -qS --allow-empty -m x'
    has 'BEGIN SSH SIGNATURE' git cat-file -p HEAD
}

# @test on ext4 root
a_job_that_a_server_turns_away_is_told_of_the_blanked_login() {
    # shellcheck source=tests/support/network.sh
    . "$TESTS"/support/network.sh
    make_network
    serve_http far 8000
    echo '//web.test:8000/:_authToken=PLANTED' >~/.npmrc
    exits 22 uxrun --allow-net web.test -- sh -c 'cat ~/.npmrc; curl -sf web.test:8000/private'
    said "read $HOME/.npmrc without its login; .--read $HOME/.npmrc"
    exits 1 uxrun -- sh -c 'cat ~/.npmrc; false'
    did_not_say 'without its login'
    has PLANTED uxrun --read ~/.npmrc -- sh -c 'cat ~/.npmrc'
}
