# shellcheck shell=bash
# `uxfs mcp`, with the official clients, and with the real Claude Code and Codex.
# shellcheck source=tests/support/agents.sh
. "$TESTS"/support/agents.sh

# use_tools FORM [OPTION...] <CALLS. Then `told N` prints the text of call N, and 0 has the tools' names.
use_tools() { node "$TESTS"/programs/mcp_client.cjs "$@" >"$T"/results; }
told() { jq -sj ".[$1] | (if .failed then \"failed: \" else \"\" end) + .text" "$T"/results; }

# @test on ext4 user
a_model_can_try_things_and_cannot_commit_them() {
    local form
    for form in old new; do
        use_tools $form --name $form <<'END'
write {"path": "d/a", "content": "one\n"}
savepoint {"label": "s"}
exec {"command": "echo two >>d/a; seq 100000; echo oops >&2; exit 3"}
fork {"name": "FORK"}
rewind {"label": "s"}
read {"path": "d/a"}
diff {"transaction": "FORK"}
list {}
commit {}
exec {"command": "uxfs commit"}
exec {"command": "seq 100000 >long; getent hosts far.test"}
read {"path": "long"}
END
        lacks 'commit|approve|allow|answer' told 0
        has '^\[[0-9]+ bytes were cut here\]$' told 3
        has '^100000$' told 3
        has '^\[exit status 3\]$' told 3
        [ "$(told 3 | wc -c)" -lt 13000 ]
        prints one told 6
        has '^\+two$' told 7
        prints d/ told 8
        prints 'failed: error -32602' told 9
        has 'cannot be run from inside a job' told 10
        has 'uxfs request connect far.test' told 11
        has '^\[cut here; call `read` with `offset` 32000' told 12
        prints '' ls
        prints $'A d/a\nA long' uxfs status $form
        lacks running uxfs list
        uxfs abort FORK
    done
}

# @test on ext4 user
a_model_gets_no_rights_and_no_files_but_those_that_its_user_gave() {
    echo removed >old && echo hidden >secret
    uxrun -- rm old
    uxrun --keep --name mine -- sh -c 'echo private >b'
    uxrun --keep --name t -- sed -i s/$/!/ secret
    policy 'deny read secret'
    use_tools new --name t --policy "$T"/p <<'END'
start {"name": "wide", "allow_net": ["*"]}
start {"name": "mine"}
read {"path": "b", "transaction": "mine"}
abort {"transaction": "mine"}
exec {"command": "env", "env": ["HOME"]}
diff {}
undo {}
read {"path": "old", "transaction": "t4"}
start {"name": "own"}
read {"path": "secret", "transaction": "own"}
END
    prints 'true true true true true false false true false true' jq -sj '.[1:] | map(.failed) | join(" ")' "$T"/results
    has 'uxfs commit t4' told 7
    lacks 'hidden|private|removed' cat "$T"/results
    prints secret ls
    prints 'A b' uxfs status mine
    uxfs commit t4
    prints removed cat old
}

# @test on ext4 user
an_unknown_revision_or_method_gets_an_error() {
    uxfs mcp >"$T"/out <<'END'
{"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}}}
{"jsonrpc": "2.0", "id": 2, "method": "initialize", "params": {"protocolVersion": "2099-01-01"}}
{"jsonrpc": "2.0", "method": "notifications/initialized"}
{"jsonrpc": "2.0", "id": 3, "method": "resources/list"}
{"jsonrpc": "2.0", "id": 4, "method": "tools/call", "params": {"name": "read", "arguments": 7}}
END
    prints '[-32022,"2025-11-25",-32601,true]' \
        jq -sc 'sort_by(.id) | map(.error.code // .result.protocolVersion // .result.isError)' "$T"/out
    prints '[]' uxfs list --json
}

# @test on ext4 user
claude_and_codex_stage_their_work_through_it() {
    as_root serve_models
    git init -q
    printf '%s\n' '@ mcp__uncaged__exec {"command": "echo claude >a; echo made$((1 + 1))"}' First. \
        '@ mcp__uncaged__write {"path": "b", "content": "codex"}' Second. >/mnt/notes/script
    prints First. env ANTHROPIC_API_KEY=dummy-key ENABLE_TOOL_SEARCH=false claude -p Work --allowedTools mcp__uncaged \
        --mcp-config '{"mcpServers": {"uncaged": {"command": "uxfs", "args": ["mcp", "--name", "t"]}}}'
    grep -q made2 /mnt/notes/requests
    eventually '! uxfs list | grep -q running'
    prints Second. env CODEX_API_KEY=dummy-key codex exec --dangerously-bypass-approvals-and-sandbox \
        -c 'mcp_servers.uncaged={command = "uxfs", args = ["mcp", "--name", "t"], required = true}' Work
    prints '' ls
    eventually '! uxfs list | grep -q running'
    prints $'A a\nA b' uxfs status t
}

# @test on ext4 user
a_name_that_the_user_has_given_to_other_work_is_not_the_models() {
    use_tools new <<'END'
start {"name": "x"}
stop {"transaction": "x"}
!uxfs abort x && uxrun --keep --name x -- sh -c 'echo private >b'
read {"path": "b", "transaction": "x"}
abort {"transaction": "x"}
END
    has 'not one of your transactions' told 3
    has 'not one of your transactions' told 4
    prints 'A b' uxfs status x
}
