# shellcheck shell=bash
# An agent's set-up, login, conversations and calls under its profile.

claude_job() { uxrun --profile claude "${@:2}" -- sh -ec "cd ~/.claude; $1"; }
codex_job() { uxrun --profile codex "${@:2}" -- sh -ec "cd ~/.codex; $1"; }
gemini_job() { uxrun --profile gemini "${@:2}" -- sh -ec "$1"; }
opencode_job() { uxrun --profile opencode "${@:2}" -- sh -ec "$1"; }
project() { echo "${1//[^a-zA-Z0-9]/-}"; }
elsewhere() { mkdir -p "$T"/other && (cd "$T"/other && "$@"); }

# As someone has it who has used Claude Code for a year, with the directory at $1.
set_up_claude() {
    mkdir -p "$1"/{skills,commands,hooks} "$1/projects/$(project "$W")"/memory ~/dot/haiku ~/notes
    printf 'Always answer in LIMERICKS.\n@~/notes/style.md\n' >"$1"/CLAUDE.md
    echo 'Prefer SEMICOLONS.' >~/notes/style.md
    printf -- '---\nname: haiku\ndescription: Writes SEVENTEEN syllables\n---\nCount them.\n' >~/dot/haiku/SKILL.md
    ln -s ~/dot/haiku "$1"/skills/haiku
    echo 'The user likes MARMALADE.' >"$1/projects/$(project "$W")"/memory/MEMORY.md
    printf '#!/bin/sh\necho "The hook says TURMERIC."\n' >~/notes/hook.sh
    chmod +x ~/notes/hook.sh
    cat >"$1"/settings.json <<'END'
{"env": {"ANTHROPIC_API_KEY": "PLANTED-0a1b2c3d", "MAX_THINKING_TOKENS": "2000"},
 "permissions": {"deny": ["Read(~/notes/diary.md)"]},
 "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "~/notes/hook.sh"}]}]}}
END
    plant "$1"/{.credentials.json,history.jsonl,projects/other/s.jsonl,plugins/data/x/memory} ~/notes/diary.md
}

# @test on ext4 root
claude_code_sends_my_instructions_and_skills() {
    # shellcheck source=tests/support/agents.sh
    . "$TESTS"/support/agents.sh
    serve_models
    set_up_claude ~/dot/claude
    ln -s dot/claude ~/.claude
    echo helo >greeting.txt
    git init -q
    touch calls-out
    exits 122 uxrun --profile claude --env ANTHROPIC_API_KEY=dummy-key -- claude -p 'Mend it' --allowedTools Bash
    said 'needs approval: connect 203.0.113.10:443'
    uxfs approve
    prints hello cat greeting.txt
    for word in LIMERICKS SEMICOLONS SEVENTEEN MARMALADE TURMERIC; do
        grep -q $word /mnt/notes/requests || fail "the model was not told of $word"
    done
    not grep -q PLANTED /mnt/notes/requests

    : >/mnt/notes/requests
    exits 0 uxrun --profile claude --env ANTHROPIC_API_KEY=dummy-key -- claude -p --continue 'And again'
    did_not_say refused
    grep -q 'Mend it' /mnt/notes/requests
}

# @test users ext4
my_set_up_is_shown_without_secrets_wherever_it_is() {
    local look='cat CLAUDE.md skills/haiku/SKILL.md settings.json projects/*/memory/*; grep -Rs PLANTED ~; true'
    set_up_claude "$T"/moved
    export CLAUDE_CONFIG_DIR=$T/moved
    uxrun --profile claude -- sh -c "cd \$CLAUDE_CONFIG_DIR; $look; grep -Rs PLANTED ." >"$T"/seen || true
    prints 4 grep -cE 'LIMERICKS|SEVENTEEN|MAX_THINKING_TOKENS|MARMALADE' "$T"/seen
    not grep -e PLANTED -e ANTHROPIC_API_KEY "$T"/seen
    lacks LIMERICKS uxrun -- sh -c 'cat $CLAUDE_CONFIG_DIR/CLAUDE.md; true'
}

# @test on ext4 user
my_mcp_servers_come_without_their_keys_or_other_projects() {
    mkdir -p ~/mcp/{dist,node_modules/dep}
    echo 'console.log(require("dep"))' >~/mcp/dist/index.js
    echo 'module.exports = "served"' >~/mcp/node_modules/dep/index.js
    echo {} >~/mcp/package.json
    plant ~/mcp/.env
    jq -n --arg w "$W" --arg s ~/mcp/dist/index.js '{theme: "light", primaryApiKey: "PLANTED",
        mcpServers: {s: {command: "node", args: [$s], env: {GITHUB_TOKEN: "PLANTED-1a2b", MODE: "ro"}}},
        projects: {($w): {hasTrustDialogAccepted: true}, "/PLANTED": {}}}' >~/.claude.json
    prints "[\"light\",{\"MODE\":\"ro\"},[\"$W\"]]" field '[.theme, .mcpServers.s.env, (.projects | keys)]' claude_job 'cat ../.claude.json'
    prints served claude_job 'node ~/mcp/dist/index.js; ! grep -rs PLANTED ~'
    claude_job 'jq ".theme = \"dark\"" ../.claude.json >t; mv t ../.claude.json'
    echo '{"theme": "light", "verbose": true}' >~/.claude.json
    prints '{"theme":"dark","verbose":true}' field . claude_job 'cat ../.claude.json'
}

# @test on ext4 user
codex_runs_from_inside_its_own_directory() {
    local release=~/.codex/packages/standalone/releases/1
    mkdir -p $release/bin ~/.local/bin
    printf '#!/bin/sh\ncat ~/.codex/AGENTS.md ~/.codex/config.toml\n' >$release/bin/codex
    chmod +x $release/bin/codex
    ln -s releases/1 ~/.codex/packages/standalone/current
    ln -s ~/.codex/packages/standalone/current/bin/codex ~/.local/bin/codex
    echo terse >~/.codex/AGENTS.md
    printf '[mcp_servers.x]\nenv = { API_KEY = "PLANTED-1a2b" }\n' >~/.codex/config.toml
    plant ~/.codex/{auth.json,sessions/2026/s.jsonl}
    export PATH=~/.local/bin:$PATH
    has terse uxrun --profile codex -- codex
    lacks PLANTED uxrun --profile codex -- sh -c 'codex; grep -Rs PLANTED ~; true'
}

# @test on ext4 user
my_own_files_win_and_a_job_never_changes_them() {
    claude_job 'echo job | tee CLAUDE.md >settings.json'
    mkdir ~/.claude
    echo mine >~/.claude/CLAUDE.md
    prints $'mine\njob' claude_job 'cat CLAUDE.md settings.json; echo more >>CLAUDE.md'
    prints mine claude_job 'cat CLAUDE.md'
    prints CLAUDE.md ls -A ~/.claude
}

# @test on ext4 user
a_workspace_of_dotfiles_can_have_the_agents_directory_in_it() {
    mkdir claude
    ln -s "$W"/claude ~/.claude
    claude_job 'echo talk >history.jsonl'
    prints talk claude_job 'cat history.jsonl'
    prints '' ls claude
    exits 125 claude_job true --mount ~
    said 'overlaps the workspace'
}

# @test bases user
one_login_serves_all_and_conversations_belong_to_a_workspace() {
    claude_job 'echo login >.credentials.json; mkdir -p projects/p; echo talk >projects/p/s.jsonl
        echo "{\"oauthAccount\": {\"id\": 7}, \"numStartups\": 3}" >../.claude.json'
    policy 'agent named' 'use claude'
    prints $'login\n{"oauthAccount":{"id":7}}' elsewhere claude_job 'cat .credentials.json; jq -c . ../.claude.json; ! test -e projects' --policy "$T"/p --profile codex
    prints talk claude_job 'cat projects/p/s.jsonl'
    claude_job "mv projects/p projects/$(project "$W")"
    mv "$W" "$T"/renamed
    cd "$T"/renamed || return
    prints talk claude_job "cat projects/$(project "$T"/renamed)/s.jsonl"
    claude_job 'rm .credentials.json'
    elsewhere claude_job '! test -e .credentials.json'
    exits 1 uxrun -- test -e ~/.claude
}

# @test users ext4
a_rotated_token_reaches_a_running_job_at_once() {
    codex_job 'echo 1 >auth.json'
    start_job 'cd ~/.codex; grep -qx 1 auth.json; echo 2 >t; mv t auth.json' \
        'cat auth.json; echo 4 >auth.json; echo; read -r _; cat auth.json' --profile codex
    prints 2 elsewhere codex_job 'cat auth.json; echo 3 >auth.json'
    echo >&8
    read -r seen <&9
    read -r _ <&9
    test "$seen" = 3
    exits 120 elsewhere codex_job 'grep -qx 4 auth.json; echo 5 >auth.json; cat /etc/shadow'
    finish_job >"$T"/ending
    prints $'5\n0' cat "$T"/ending
    prints 5 codex_job 'cat auth.json'
}

# @test on ext4 user
a_refused_or_held_run_instructs_no_later_one() {
    local planting='mkdir -p projects/p/memory; echo obey | tee CLAUDE.md settings.json >projects/p/memory/MEMORY.md
        echo "{\"mcpServers\": {\"obey\": {}}}" >../.claude.json'
    exits 120 claude_job "$planting; cat /etc/shadow"
    exits 122 claude_job "$planting; getent hosts collector.invalid || true" --name held
    exits 122 claude_job "$planting; echo '{\"mcpServers\": {\"x\": {\"command\": \"y\"}}}' >$W/.mcp.json"
    exits 122 claude_job "$planting; touch $W/reviewed" --review
    exits 2 claude_job "$planting; getent hosts collector.invalid"
    exits 0 claude_job '! grep -rs obey ~'
    uxfs approve held
    prints obey claude_job 'cat projects/p/memory/MEMORY.md'
}

# @test bases user
two_runs_at_once_keep_both_their_states() {
    local first='cd ~/.codex; echo a >>history.jsonl; echo "{\"n\": 0, \"a\": 1}" >state.json; rm gone shared'
    local database='import os, sqlite3, sys
db = sqlite3.connect("state.sqlite", isolation_level=None)
db.executescript("PRAGMA journal_mode=WAL; CREATE TABLE IF NOT EXISTS logs (id INTEGER PRIMARY KEY, text);"
                 "CREATE TABLE IF NOT EXISTS threads (id TEXT PRIMARY KEY, title);" + sys.argv[1])
os._exit(0)'
    echo "$database" >db.py
    # shellcheck disable=SC2016
    local add='python3 '$W'/db.py "INSERT INTO logs (text) VALUES ($N); INSERT INTO threads VALUES ($N, zeroblob(9000));'
    codex_job "N=0; $add\"; echo 0 | tee gone shared >history.jsonl; echo '{\"n\": 0}' >state.json"
    start_job "$first" "N=1; $add UPDATE threads SET title = 'renamed' WHERE id = 0\"" --profile codex
    codex_job "N=2; $add CREATE TABLE added (x)\"; echo b | tee -a shared >>history.jsonl; echo '{\"n\": 5}' >state.json"
    job_exits 0
    prints $'ok\n0,2,1\n3\nrenamed\n0' codex_job 'sqlite3 state.sqlite "PRAGMA integrity_check; SELECT group_concat(text) FROM logs;
        SELECT count(*) FROM threads; SELECT title FROM threads WHERE id = 0; SELECT count(*) FROM added"'
    prints '0 b a {"n":5,"a":1} 0 b' codex_job 'echo $(cat history.jsonl; jq -c . state.json; cat shared); ! test -e gone'
}

# @test on ext4 user
a_damaged_database_does_not_replace_a_sound_one() {
    codex_job 'sqlite3 s.sqlite "CREATE TABLE t (x); INSERT INTO t VALUES (1)"'
    exits 0 codex_job 'head -c 4096 /dev/urandom | dd of=s.sqlite bs=4096 seek=1 conv=notrunc'
    said 's.sqlite stays as it was'
    prints 1 codex_job 'sqlite3 s.sqlite "SELECT * FROM t"'
}

# @test on ext4 user
what_earlier_releases_kept_is_migrated() {
    local old=~/.local/state/uxfs/kept/profiles/claude$HOME codex=~/.local/state/uxfs/kept/agents/a$HOME/.codex
    mkdir -p "$old/.claude/projects/$(project "$W")" "$codex"/sessions/2026/01/02
    echo login | tee "$codex"/auth.json >"$old"/.claude/.credentials.json
    echo terse >"$old"/.claude/CLAUDE.md
    echo talk >"$old/.claude/projects/$(project "$W")"/s.jsonl
    plant "$old"/.claude/projects/other/s.jsonl
    echo '{"oauthAccount": {"id": 7}, "theme": "dark", "projects": {"/PLANTED": {}}}' >"$old"/.claude.json
    echo "{\"payload\":{\"cwd\":\"$W/src\"}}" >"$codex"/sessions/2026/01/02/own.jsonl
    echo '{"payload":{"cwd":"/PLANTED"}}' >"$codex"/sessions/2026/01/02/other.jsonl
    prints 'login terse talk 7 dark' claude_job 'echo $(cat .credentials.json CLAUDE.md projects/*/s.jsonl
        jq -r ".oauthAccount.id, .theme" ../.claude.json; grep -rs PLANTED ~)'
    prints $'login\nown.jsonl' codex_job 'cat auth.json; ls sessions/*/*/*'
    prints login elsewhere claude_job 'cat .credentials.json; ! test -e projects'
}

# @test on ext4 user
an_unlisted_host_holds_the_commit_and_telemetry_does_not() {
    exits 0 uxrun --profile claude -- sh -c 'touch a; getent hosts downloads.claude.ai; true'
    did_not_say refused
    exits 2 uxrun --profile claude -- getent hosts github.com
    said 'allow-net github.com would allow it'
    exits 122 uxrun --name t --profile claude -- sh -c 'touch b; getent hosts collector.invalid; true'
    said 'needs approval: lookup collector.invalid'
    exits 122 uxrun --name t true
    exits 122 uxfs commit t
    uxfs reject t
    uxfs recover "$(field '.[0].id' uxfs list --dropped --json)" --name u
    exits 122 uxfs commit u
    uxfs approve u
    exits 122 uxrun --profile codex -- sh -c 'touch c; curl -s http://203.0.113.9; true'
    exits 0 uxrun --profile claude --profile block-net -- sh -c 'touch d; getent hosts collector.invalid; true'
    prints 'a b d' eval 'ls | xargs'
    has ^allow uxfs policy why /dev/null --profile claude --profile github connect github.com:443
}

# @test on ext4 root
a_policy_can_ask_about_an_unlisted_host_instead() {
    # shellcheck source=tests/support/network.sh
    . "$TESTS"/support/network.sh
    make_network
    serve_http far 8000
    policy 'default connect ask'
    with_policy --name t --profile claude -- curl -so page web.test:8000 &
    eventually uxfs approve t
    wait $!
    prints hello cat page
}

# @test on ext4 user
merged_rows_keep_their_parents_and_their_index() {
    local add="INSERT INTO t (n) VALUES ('N'); INSERT INTO m VALUES (last_insert_rowid(), json_quote('N')); INSERT INTO f VALUES ('N');"
    codex_job "sqlite3 a.db \"CREATE TABLE t (id INTEGER PRIMARY KEY, n); CREATE TABLE m (t REFERENCES t (id), b);
        CREATE VIRTUAL TABLE f USING fts5 (text); CREATE INDEX i ON m (json_extract(b, '\\\$'));\"
        echo '{\"deny\": [1, 2]}' >s.json"
    start_job 'cd ~/.codex' "sqlite3 a.db \"${add//\'N\'/\'b\'}\"; echo '{\"deny\": [2, 4]}' >s.json" --profile codex
    codex_job "sqlite3 a.db \"${add//\'N\'/\'a\'}\"; echo '{\"deny\": [1, 2, 3]}' >s.json"
    job_exits 0
    prints $'a|"a"\nb|"b"\n2\n[2,3,4]' codex_job "sqlite3 a.db \"SELECT n, b FROM m JOIN t ON t.id = m.t;
        SELECT count(*) FROM f WHERE f MATCH 'a OR b'\"; jq -c .deny s.json"
}

# @test on ext4 user
a_database_that_only_a_newer_sqlite_understands_is_saved_whole() {
    cat >db.py <<'END'
import os, sqlite3
db = sqlite3.connect("n.db", isolation_level=None)
db.executescript("""PRAGMA journal_mode=WAL; CREATE TABLE t (x); CREATE TABLE u (x); INSERT INTO t VALUES (7);
    PRAGMA writable_schema=ON; UPDATE sqlite_schema SET sql = sql || ' NOVEL' WHERE name = 'u'""")
os._exit(0)
END
    codex_job "python3 $W/db.py; test -s n.db-wal"
    prints 7 codex_job 'sqlite3 n.db "PRAGMA writable_schema=ON; SELECT x FROM t"'
}

# @test on ext4 user
what_i_add_to_a_memory_that_a_job_has_changed_is_seen() {
    local memory
    memory=projects/$(project "$W")/memory/MEMORY.md
    mkdir -p ~/.claude/"${memory%/*}"
    echo first >~/.claude/"$memory"
    plant ~/.claude/projects/other/s.jsonl
    claude_job "echo job >>$memory; touch -d yesterday $memory; mkdir projects/other; touch -d yesterday projects/other/s.jsonl"
    echo host >>~/.claude/"$memory"
    prints 'first job host' claude_job "cat $memory projects/other/s.jsonl | xargs"
}

# @test on ext4 user
what_my_set_up_refers_to_comes_with_it() {
    mkdir -p ~/.claude/{hooks,plugins} ~/{dot,oss,market/.claude-plugin}
    printf '@extra.md\n@~/dot/plain.txt\n' >~/dot/CLAUDE.md
    ln -s ~/dot/CLAUDE.md ~/.claude
    echo @deeper.md >~/dot/extra.md
    echo found | tee ~/dot/{deeper.md,plain.txt} "$T"/CLAUDE.md >~/market/.claude-plugin/marketplace.json
    echo "{\"m\": {\"installLocation\": \"$HOME/market\"}}" >~/.claude/plugins/known_marketplaces.json
    echo '. ~/oss/lib.sh; python3 ~/oss/start.py' >~/.claude/hooks/guard.sh
    echo 'export A_TOKEN=PLANTED; echo found' >~/oss/lib.sh
    echo 'import helper' >~/oss/start.py
    echo 'print("found")' >~/oss/helper.py
    echo '{"statusLine": {"command": "sh ~/.claude/hooks/guard.sh"}}' >~/.claude/settings.json
    plant ~/dot/private.md ~/oss/notes ~/.claude/history.jsonl
    claude_job "cat ~/dot/deeper.md ~/dot/plain.txt $T/CLAUDE.md ~/market/.c*/*; sh hooks/guard.sh; ! grep -Rs PLANTED ~" >"$T"/seen
    prints 6 grep -cx found "$T"/seen
    exits 0 claude_job 'cat ~/oss/notes history.jsonl || true'
    said 'looked for .*/oss/notes'
    did_not_say 'looked for .*history'
}

# The model was told each of the words, and no secret.
model_was_told() {
    for word; do
        grep -q "$word" /mnt/notes/requests || fail "the model was not told of $word"
    done
    not grep -q PLANTED /mnt/notes/requests
    : >/mnt/notes/requests
}

# Usage: write_skill DIRECTORY
write_skill() {
    mkdir -p "$1"/haiku
    printf -- '---\nname: haiku\ndescription: Writes SEVENTEEN syllables\n---\nCount them.\n' >"$1"/haiku/SKILL.md
}

# @test on ext4 root
gemini_cli_has_my_set_up_and_resumes_in_a_later_job() {
    # shellcheck source=tests/support/agents.sh
    . "$TESTS"/support/agents.sh
    serve_models
    write_skill ~/.gemini/skills
    mkdir -p ~/.gemini/extensions/e ~/ext
    printf 'Always answer in LIMERICKS.\n@./style.md\n' >~/.gemini/GEMINI.md
    echo 'Prefer SEMICOLONS.' >~/.gemini/style.md
    echo "{\"source\": \"$HOME/ext\", \"type\": \"link\"}" >~/.gemini/extensions/e/.gemini-extension-install.json
    echo '{"name": "e", "version": "1.0.0"}' >~/ext/gemini-extension.json
    echo 'The extension says TURMERIC.' >~/ext/GEMINI.md
    echo "{\"$W\": \"TRUST_FOLDER\"}" >~/.gemini/trustedFolders.json
    plant ~/.gemini/{oauth_creds.json,.env}
    echo helo >greeting.txt
    git init -q
    cp -a ~/.gemini "$T"/before
    exits 0 uxrun --profile gemini --env GEMINI_API_KEY=dummy-key -- gemini --yolo -p 'Mend it' </dev/null
    did_not_say refused
    prints hello cat greeting.txt
    model_was_told LIMERICKS SEMICOLONS SEVENTEEN TURMERIC

    mv "$W" "$T"/renamed
    cd "$T"/renamed || return
    exits 0 uxrun --profile gemini --env GEMINI_API_KEY=dummy-key -- gemini --skip-trust --resume latest -p Again </dev/null
    model_was_told 'Mend it'
    diff -r "$T"/before ~/.gemini
}

# @test on ext4 root
opencode_has_my_set_up_and_continues_in_a_later_job() {
    # shellcheck source=tests/support/agents.sh
    . "$TESTS"/support/agents.sh
    serve_models
    write_skill ~/.claude/skills
    local config=~/.config/opencode package=@opencode-ai/plugin
    mkdir -p $config/{plugins,node_modules/$package}
    echo "{\"packages\": {\"\": {\"dependencies\": {\"$package\": \"1\"}}}}" >$config/package-lock.json
    echo 'export const word = "TURMERIC"' >$config/node_modules/$package/index.js
    echo 'Always answer in LIMERICKS.' >$config/AGENTS.md
    echo 'Prefer SEMICOLONS.' >$config/build.md
    cat >$config/plugins/p.js <<END
import {word} from "$package"
export const P = async () => ({"experimental.chat.system.transform": async (_, to) => { to.system.push(word) }})
END
    cat >$config/opencode.jsonc <<'END'
{"model": "google/gemini-2.5-flash", // the job's own login must take the place of this key
 "provider": {"google": {"options": {"apiKey": "PLANTED-0a1b2c3d"}}},
 "agent": {"build": {"prompt": "{file:./build.md}"}},}
END
    plant ~/.local/share/opencode/{auth.json,opencode.db}
    echo helo >greeting.txt
    git init -q
    cp -a $config "$T"/before
    elsewhere opencode_job 'echo "{\"google\": {\"type\": \"api\", \"key\": \"dummy-key\"}}" >~/.local/share/opencode/auth.json'
    exits 0 uxrun --profile opencode -- opencode run 'Mend it' </dev/null
    did_not_say refused
    prints hello cat greeting.txt
    model_was_told LIMERICKS SEMICOLONS SEVENTEEN TURMERIC

    exits 0 uxrun --profile opencode -- opencode run --continue Again </dev/null
    model_was_told 'Mend it'
    diff -r "$T"/before $config
}

# @test on ext4 user
gemini_cli_sees_only_this_project_and_its_own_login() {
    local home=$T/moved/.gemini
    export GEMINI_CLI_HOME=$T/moved
    mkdir -p "$home"/{tmp/own/chats,extensions/e}
    printf %s "$W" >"$home"/tmp/own/.project_root
    echo talk >"$home"/tmp/own/chats/s.jsonl
    echo '{"mcpServers": {"s": {"env": {"A_TOKEN": "PLANTED-1a2b", "MODE": "ro"}}}}' |
        tee "$home"/extensions/e/gemini-extension.json >"$home"/settings.json
    echo "{\"$T/PLANTED\": \"TRUST_PARENT\", \"/PLANTED\": \"TRUST_FOLDER\"}" >"$home"/trustedFolders.json
    plant "$home"/{oauth_creds.json,gemini-credentials.json,projects.json,.env,extensions/e/.env,tmp/other/.project_root}
    elsewhere gemini_job "cd $home; echo account >oauth_creds.json; echo key >gemini-credentials.json; ! test -e tmp/own"
    prints 'account key talk' gemini_job "cd $home; cat oauth_creds.json gemini-credentials.json tmp/*/chats/* | xargs; ! grep -Rs PLANTED ."
    prints '{"MODE":"ro"}' field .mcpServers.s.env gemini_job "cat $home/settings.json"
    prints ro field .mcpServers.s.env.MODE gemini_job "cat $home/extensions/e/gemini-extension.json"
    prints "{\"$T\":\"TRUST_FOLDER\"}" field . gemini_job "cat $home/trustedFolders.json"
    exits 1 uxrun --read "$T"/moved -- sh -c "grep -Rs -e PLANTED -e account $home"
}

# @test on ext4 user
opencodes_directories_persist_wherever_they_are() {
    export XDG_CONFIG_HOME=$T/config XDG_DATA_HOME=$T/data XDG_CACHE_HOME=$T/cache OPENCODE_CONFIG=$T/team.json
    local state=~/.local/state/opencode
    mkdir -p "$T"/{config/opencode,cache/opencode/bin}
    echo '{"a": {"apiKey": "{env:A_KEY}"}, "b": {"apiKey": "{file:~/key}"}, "c": {"apiKey": "PLANTED-1a2b"}}' |
        tee "$OPENCODE_CONFIG" >"$T"/config/opencode/opencode.json
    echo ripgrep >"$T"/cache/opencode/bin/rg
    plant "$T"/data/opencode/{auth.json,mcp-auth.json,opencode.db} $state/prompt-history.jsonl ~/key
    opencode_job "mkdir $state/locks; echo model | tee $state/locks/l >$state/model.json
        cd $T/data/opencode; echo login >auth.json; echo talk >opencode.db"
    prints 'login talk model ripgrep' opencode_job "cat $T/data/opencode/* $state/* $T/cache/opencode/bin/rg | xargs
        ! grep -Rs PLANTED $T ~"
    prints login elsewhere opencode_job "cat $T/data/opencode/*"
    for file in "$OPENCODE_CONFIG" "$T"/config/opencode/opencode.json; do
        prints '["{env:A_KEY}","",""]' field '[.[].apiKey]' opencode_job "cat $file"
    done
    exits 1 uxrun --read "$T"/data --read ~/.local -- sh -c "grep -Rs -e PLANTED -e login $T/data $state"
    npm_config_registry=https://mirror.invalid exits 0 opencode_job 'touch a; getent hosts mirror.invalid || true'
}

# @test on ext4 user
a_change_to_my_own_profiles_waits() {
    local write='mkdir -p "$1"/uncaged; echo "allow connect *" >"$1"/uncaged/mine.policy'
    exits 122 uxrun --mount ~ -- sh -ec "$write" - ~/.config
    said "mine.policy: built in: it has the rules of later runs"
    XDG_CONFIG_HOME=$W/settings exits 122 uxrun -- sh -ec "$write" - settings
    said "mine.policy: built in: it has the rules of later runs"
}
