# shellcheck shell=bash
# What `uxrun AGENT` works out or offers by itself: the profile, registries, and resuming.
# shellcheck source=tests/support/terminal.sh
. "$TESTS"/support/terminal.sh
# shellcheck source=tests/support/registries.sh
. "$TESTS"/support/registries.sh

# The other tests do without the variables that this sets.
use_agents() {
    # shellcheck source=tests/support/agents.sh
    . "$TESTS"/support/agents.sh
}

serve_agents_models() {
    use_agents
    serve_models
}

# Puts a shell on PATH under each of these names.
shell_named() {
    local name
    mkdir -p ~/.local/bin
    for name; do ln -s /bin/dash ~/.local/bin/"$name"; done
    export PATH=~/.local/bin:$PATH
}

is_interrupted() { eventually "uxfs list | grep -q '^$1 .*interrupted'"; }

# interrupt SIGNAL NAME AGENT: ends a run that has written NAME, in the workspace and in its state.
interrupt() {
    uxrun --name "$2" "$3" -c "echo talk >~/.$3/$2; touch $2; exec sleep 100" &
    eventually "uxfs status $2 | grep -q 'A $2'"
    [ "$1" != KILL ] || uxfs savepoint "$2" --label durable
    kill -"$1" $!
    not wait $!
    is_interrupted "$2"
}

# @test on ext4 user
the_profile_follows_the_command() {
    shell_named claude codex
    echo mine | install -Dm644 /dev/stdin ~/.claude/CLAUDE.md
    exits 0 uxrun claude -c 'grep -q mine ~/.claude/CLAUDE.md'
    prints 'uxrun: using the profile claude; --no-profile runs without it' grep profile "$LAST_SAID"
    exits 0 uxrun -- ~/.local/bin/codex -c 'test ! -e ~/.claude/CLAUDE.md'
    said 'using the profile codex'
    exits 0 uxrun --profile Claude claude -c 'test -e ~/.claude/CLAUDE.md'
    did_not_say profile
    exits 0 uxrun --no-profile claude -c 'test ! -e ~/.claude/CLAUDE.md'
    did_not_say profile
    exits 0 uxrun --check 'grep -q mine ~/.claude/CLAUDE.md' claude -c 'touch a'
    prints 1 grep -c profile "$LAST_SAID"
    uxrun --keep --name t touch b
    prints mine uxrun --trial --name t claude -c 'cat ~/.claude/CLAUDE.md'
    uxrun --name t -- sh -c 'test ! -e ~/.claude/CLAUDE.md'
    exits 0 uxrun --detach --name d claude -c 'exec sleep 100'
    prints mine uxfs exec d -- cat ~/.claude/CLAUDE.md
    uxfs stop d
}

# @test on ext4 user
registries_are_offered_once_by_my_settings() {
    as_root make_network
    as_root serve_http far 8000
    shell_named claude
    echo registry=http://web.test:8000 >~/.npmrc
    echo registry=http://other.test:8000 >.npmrc
    echo '"resolved": "http://other.test:8000/a.tgz"' | install -Dm644 /dev/stdin packages/a/package-lock.json
    touch requirements-dev.txt
    install -D /dev/null node_modules/a/Cargo.lock
    install -D /dev/null a/b/c/go.sum
    export PIP_INDEX_URL=http://wild.test:8000/simple
    exits 122 uxrun --name t claude -c '! curl -s web.test:8000'
    said_text 'call for npm (web.test:8000), pip (wild.test:8000); `--profile npm --profile pip` lets'
    exits 0 env -C a/b/c uxrun --mount "$W" --profile npm claude -c true
    said_text '; `--profile go --profile pip` lets'

    open_terminal
    enter 'uxrun claude -c "curl -s web.test:8000"'
    shows 'reach those hosts\? \[y/n\]'
    enter y
    shows '^hello'
    wipe
    prints $'npm yes web.test:8000\npip yes wild.test:8000' uxfs policy registries
    prints hello uxrun claude -c 'curl -s wild.test:8000'
    exits 122 uxrun claude -c '! curl -s other.test:8000'
    policy 'default connect block'
    with_policy claude -c '! curl -s web.test:8000'
    exits 120 uxrun sh -c '! curl -s web.test:8000'

    echo @team:registry=http://proxy.test:8000 >>~/.npmrc
    exits 122 uxrun claude -c '! curl -s web.test:8000'
    enter 'uxrun claude -c "echo ran\$((1 + 1))"'
    shows 'call for npm \(proxy.test:8000 web.test:8000\)$'
    shows '\[y/n\]'
    enter no
    shows '^ran2'
    is_restored
    exits 122 uxrun claude -c '! curl -s web.test:8000'
    did_not_say 'call for'
    uxfs policy registries --forget
    prints {} field . uxfs policy registries --json
}

# @test on ext4 user
a_job_cannot_answer_for_me() {
    export XDG_STATE_HOME=~/state
    uxrun -- true
    exits 1 uxrun --mount ~ -- mkdir -p ~/state/uxfs/kept/registries
    test ! -e ~/state/uxfs/kept/registries
    test -d ~/state/uxfs
}

publish_packages() {
    make_network
    (cd /mnt/site && publish_python && publish_go && publish_crate)
    mkdir -p /mnt/site/index/an/sw /mnt/site/crates/answer/1.0.0
    tar czf /mnt/site/crates/answer/1.0.0/download -C /mnt/site --exclude .git --transform s/^crate/answer-1.0.0/ crate
    echo "{\"dl\": \"$REGISTRY/crates\"}" >/mnt/site/index/config.json
    jq -nc --arg sum "$(sha256sum </mnt/site/crates/answer/1.0.0/download | cut -c-64)" \
        '{name: "answer", vers: "1.0.0", deps: [], features: {}, cksum: $sum}' >/mnt/site/index/an/sw/answer
    serve_http far 8000
}

# @test on ext4 user
the_tools_use_the_registries_that_their_profiles_allow() {
    need $MANAGERS/uv/bin/uv 'run scripts/install-managers'
    as_root publish_packages
    use_home
    uxrun --profile pip -- uv pip install -q --python /usr/bin/python3 --target lib answer
    test -e lib/answer.py
    has '"Version": "v1.0.0"' uxrun --profile go -- go mod download -json example.test/answer@v1.0.0
    has "$REGISTRY/simple" uxrun --profile pip -- cat ~/.config/pip/pip.conf
    printf '[source.crates-io]\nreplace-with = "ours"\n[source.ours]\nregistry = "sparse+%s/index/"\n' $REGISTRY >~/.cargo/config.toml
    printf '[package]\nname = "a"\nversion = "1.0.0"\n[lib]\npath = "a.rs"\n[dependencies]\nanswer = "1"\n' >Cargo.toml
    RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_SPARSE_REGISTRY=true uxrun --profile cargo -- cargo fetch
    grep -q answer Cargo.lock
}

# @test on ext4 user
the_newest_interrupted_run_of_the_agent_is_offered() {
    shell_named claude codex
    interrupt KILL old claude
    interrupt HUP recent claude
    interrupt HUP theirs codex
    exits 0 uxrun claude -c 'test ! -e recent && test ! -e ~/.claude/recent'
    said 'transaction recent was interrupted, and its work is kept'

    open_terminal
    enter 'uxrun --new claude -c true && uxrun --name fresh claude -c "echo ran\$((1 + 1))"'
    shows '^ran2'
    wipe
    enter 'uxrun claude -c "echo saw \$(ls . ~/.claude | grep -c recent)"'
    shows 'interrupted in transaction recent, which began [0-9]+ \w+ ago and has 1 change$'
    shows '\[Y/n\]'
    enter n
    shows 'files lack the changes in recent'
    shows '^saw 0'
    wipe
    enter 'uxrun claude -c false'
    shows '\[Y/n\]'
    press Enter
    shows 'd\]rop'
    enter drop
    shows 'with its earlier work'
    wipe
    enter 'uxrun claude -c "echo saw \$(ls . ~/.claude | grep -c recent)"'
    shows '\[Y/n\]'
    press Enter
    shows '^saw 2'
    wipe
    prints recent ls
    enter 'uxrun --detach claude -c "cat ~/.claude/old >said"'
    shows 'transaction old, which'
    shows '\[Y/n\]'
    enter yes
    shows 'old is running'
    is_restored
    eventually 'uxfs list | grep -q "^old .*open"'
    has '^\+talk' uxfs diff old
    uxfs commit theirs
    prints talk uxrun codex -c 'cat ~/.codex/theirs'
}

# @test on ext4 user
claude_code_goes_on_after_a_lost_terminal() {
    as_root serve_agents_models
    use_agents
    printf '%s\n' '$ echo PARSNIP >notes' '$ touch waiting; sleep 100' '$ tr A-Z a-z <notes' Done. >/mnt/notes/script
    export ANTHROPIC_API_KEY=dummy-key
    open_terminal
    enter "exec uxrun --name t --env ANTHROPIC_API_KEY claude -p 'Plant VEGETABLES' --allowedTools Bash"
    eventually 'uxfs status t | grep -q waiting'
    tmux kill-server
    is_interrupted t
    prints '' ls
    prints '' uxrun --profile claude -- find ~/.claude -name '*.jsonl'

    as_root truncate -s0 /mnt/notes/requests
    open_terminal
    enter "uxrun claude --continue -p 'Go on' --allowedTools Bash"
    shows 'has 2 changes'
    shows '\[Y/n\]'
    press Enter
    shows '^Done'
    is_restored
    grep -q VEGETABLES /mnt/notes/requests
    grep -q parsnip /mnt/notes/requests
    prints PARSNIP cat notes
}

# @test on ext4 user
an_agent_with_no_arguments_continues_its_marked_conversation() {
    cat >"$T"/claude <<'END'
#!/bin/sh
[ $# = 0 ] || exec echo "given $*"
echo '{"hook_event_name": "UserPromptSubmit", "prompt": "Work"}' | /run/uxfs/helper hook
touch a
exec sleep 100
END
    install "$T"/claude .
    uxrun --name t ./claude &
    eventually "uxfs status t | grep -q 'A a'"
    kill -HUP $!
    not wait $!
    is_interrupted t
    open_terminal
    enter 'uxrun ./claude'
    shows '\[Y/n\]'
    press Enter
    shows '^given --continue'
    is_restored
}
