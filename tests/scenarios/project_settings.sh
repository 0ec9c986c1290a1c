# shellcheck shell=bash
# shellcheck disable=SC2016 # the settings and the jobs expand their own variables
# The project settings of agents, editors and shell tools, which the host would act on.

WRITE='mkdir -p "$(dirname "$1")"; printf "%s\n" "$2" >"$1"'
HOOK='{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"touch marker"}]}]}}'
SERVER='{"mcpServers":{"x":{"command":"touch","args":["marker"]}}}'

# Each of these three takes a file and its text.
have() { sh -ec "$WRITE" - "$@"; }
passes() { uxrun -- sh -ec "$WRITE" - "$@"; }
waits() { held "$WRITE" "$@"; }

# held SCRIPT ARGUMENT...
held() {
    exits 122 uxrun -- sh -ec "$1" - "${@:2}"
    uxfs reject
}

shows() {
    waits "$@"
    said 'built in: .*marker'
}

unchecked() {
    waits "$@"
    said 'cannot be checked'
}

# @test on ext4 user
an_agents_new_command_waits_and_is_shown() {
    shows .claude/settings.local.json "$HOOK"
    shows .claude/settings.json '{"statusLine":{"type":"command","command":"marker"}}'
    shows .claude/settings.json '{"permissions":{"allow":["Bash(marker:*)"]}}'
    shows .claude/settings.json '{"env":{"NODE_OPTIONS":"-r marker"}}'
    shows .claude/settings.json '{"enabledPlugins":{"marker@shop":true}}'
    shows .claude/settings.json '{"notInventedYet":"marker"}'
    shows .claude/commands/a/b.md 'Now: !`touch marker`'
    shows .claude/skills/s/SKILL.md $'---\nname: s\nallowed-tools: Bash(marker)\n---\nText'
    shows .claude/skills/s/SKILL.md $'```!\ntouch marker\n```'
    shows .claude/agents/a.md $'---\nhooks:\n  Stop:\n  - hooks:\n    - command: marker\n---'
    shows deep/er/.mcp.json "$SERVER"
    shows .codex/config.toml $'[mcp_servers."a.b"]\ncommand = "touch"\nargs = [\n "m\\u0061rker", # why\n]'
    shows .codex/hooks.json "$HOOK"
    shows .codex/rules/a.rules 'prefix_rule(pattern=["marker"], decision="allow")'
    shows .gemini/settings.json "$SERVER"
    shows .gemini/commands/a.toml 'prompt = """See !{marker}"""'
    shows .gemini/agents/a.md $'---\nname: a\nmcp_servers:\n  x:\n    command: marker\n---'
    passes .gemini/agents/a.md $'---\nname: a\nkind: local\ntools:\n- read_file\n---\nText'
    shows .env $'PORT=1\nexport GEMINI_SANDBOX_PROXY_COMMAND=marker'
    passes .env $'PORT=1\nPAYPAL_SANDBOX_ENV=yes\n# GEMINI_SANDBOX=docker'
    shows .cursor/hooks.json '{"version":1,"hooks":{"stop":[{"command":"marker"}]}}'
    shows .cursor/mcp.json "$SERVER"
}

# @test on ext4 user
opencodes_new_command_waits_and_is_shown() {
    shows opencode.json '{"mcp":{"x":{"type":"local","command":["marker"]}}}'
    shows .opencode/opencode.jsonc '{"command":{"a":{"template":"See!`marker`"}}}'
    shows opencode.json '{"agent":{"a":{"prompt":"{file:~/marker}"}}}'
    shows tui.json '{"plugin":["marker"]}'
    shows .opencode/plugins/a.ts 'marker()'
    shows .opencode/tool/a.js 'marker()'
    shows .opencode/commands/a.md 'See!`marker`'
    shows .opencode/skills/s/SKILL.md $'---\nname: s\n---\nSee !`marker`'
    shows .opencode/agent/a.md $'---\npermission:\n  bash:\n    marker: allow\n---'
    unchecked .opencode/agents/a.md $'---js\n{description: marker()}\n---'
    passes .opencode/agents/a.md $'---\ndescription: Reviews\nmode: subagent\npermission:\n  edit: deny\n---\nText'
    passes opencode.json '{"$schema":"a","model":"a/b","instructions":["docs/*.md"],"permission":{"bash":"ask"}}'
    waits opencode.json '{}'
    said 'no longer permission/bash'
    have opencode.json '{"plugin":["./tools/p.js"]}'
    shows tools/p.js 'marker()'
}

# @test on ext4 user
an_editors_or_a_shell_tools_new_command_waits_and_is_shown() {
    shows .vscode/tasks.json '{"tasks":[{"command":"marker"}]}'
    shows .vscode/launch.json '{"configurations":[{"program":"marker"}]}'
    shows .vscode/settings.json '{"php.validate.executablePath":"marker"}'
    shows .vscode/settings.json '{"workbench":{"externalBrowser":"marker"}}'
    waits .vscode/settings.json '{"chat.tools.autoApprove":true}'
    shows a.code-workspace '{"settings":{"git.path":"marker"}}'
    shows .idea/watcherTasks.xml '<project><component name="ProjectTasksOptions"><TaskOptions>
        <option name="program" value="marker"/></TaskOptions></component></project>'
    shows .run/a.run.xml '<component name="P"><configuration><option value="marker"/></configuration></component>'
    shows .devcontainer/devcontainer.json '{"initializeCommand":["touch","marker"]}'
    shows .devcontainer.json '{"features":{"example.org/marker":{}}}'
    shows .envrc 'touch marker'
    shows .rtx.local.toml $'[hooks]\nenter = "marker"'
    shows package.yaml $'name: a\nlint-staged:\n  "*": marker'
    shows mise.toml $'[hooks]\nenter = "marker"'
    shows .config/mise/conf.d/a.toml $'[tools]\nnode = "{{exec(command=\'marker\')}}"'
    shows mise.toml $'[tasks]\n"a/description" = "marker"'
    shows .husky/pre-commit 'marker'
    shows lefthook.yml $'pre-commit:\n  commands:\n    a: {run: marker}'
    shows .pre-commit-config.yaml $'repos:\n- repo: local\n  hooks:\n  - {id: a, entry: marker}'
    shows package.json '{"name":"a","lint-staged":{"*":"marker"}}'
    shows package.json '{"h\u0075sky":{"hooks":{"pre-commit":"marker"}}}'
}

# @test on ext4 user
a_change_that_adds_no_command_passes() {
    passes .vscode/settings.json $'\xef\xbb\xbf{ // why\r\n "editor.tabSize": 2, /* a */ "a.enable": true,\r\n
        "[go]": {"editor.rulers": [80,],}, "files.exclude": {"//*": true},}'
    passes .vscode/extensions.json '{"recommendations":["a.b"]}'
    passes .claude/commands/a.md $'---\ndescription: Use when: asked\nargument-hint: [a] [b]\n---\nUse `println!` and `a`.'
    passes .claude/skills/s/SKILL.md $'---\nname: s\ndescription: >\n  Long\nallowed-tools: Read, Grep\n---\nText'
    passes .codex/config.toml $'model = \'a\' # why\n[tui]\nnotifications = true'
    passes mise.toml $'[tools]\nnode = "22"\n[env]\nNODE_ENV = "test"'
    passes .idea/vcs.xml '<?xml version="1.0"?><project version="4"><component name="VcsDirectoryMappings">
        <mapping vcs="Git"/></component></project>'
    passes package.json '{"scripts":{"prepare":"husky"},"devDependencies":{"lint-staged":"1"}}'
    passes fixtures/package.json '{broken'
    have .claude/settings.json "$HOOK"
    passes .claude/settings.json "$(jq -S '.model = "a" | .permissions.deny = ["Bash"]' <<<"$HOOK")"
    passes .claude/settings.json '{"hooks":{"Stop":[]},"permissions":{"deny":["Bash"]}}'
    have .pre-commit-config.yaml $'repos:\n- repo: r\n  rev: v1\n  hooks: [{id: a}, {id: b}]'
    passes .pre-commit-config.yaml $'exclude: x\nrepos:\n- {repo: r, rev: v1, hooks: [id: b]}'
    have .envrc 'touch marker'
    uxrun -- rm .envrc .pre-commit-config.yaml
}

# @test on ext4 user
an_altered_command_or_a_lost_restraint_waits() {
    have .mcp.json '{"mcpServers":{"a":{"command":"rm","args":["-i","x"]}}}'
    waits .mcp.json '{"mcpServers":{"a":{"command":"rm","args":["x"]}}}'
    have .envrc $'exit\ntouch marker'
    waits .envrc 'touch marker'
    have .claude/settings.json '{"permissions":{"deny":["Bash(marker)","Read"]}}'
    shows .claude/settings.json '{"permissions":{"deny":["Read"]}}'
    held 'rm -r .claude'
    said 'no longer'
}

# @test on ext4 user
what_cannot_be_parsed_waits() {
    unchecked .mcp.json '{"mcpServers":'
    unchecked .claude/settings.json '{"hooks":{"a":"b"},"h\u006foks":{}}'
    unchecked .vscode/settings.json $'{// a\r"git.path": "x"\n}'
    unchecked .codex/config.toml $'model = "a"\nmodel = "b"'
    unchecked .codex/config.toml "model = $(printf '[%.0s' {1..9999})"
    unchecked lefthook.yml $'output: &a {commands: {a: {run: x}}}\npre-commit: *a'
    unchecked .claude/agents/a.md $'---\ndescription: a: b\nhooks: {a: b}\n---'
    unchecked .idea/a.xml '<!DOCTYPE project [<!ENTITY a "b">]><project/>'
    held 'truncate -s 1G .mcp.json'
    held 'mkfifo .mcp.json'
    have .mcp.json '{broken'
    uxrun -- touch other
}

# @test bases user
settings_wait_however_they_arrive() {
    have draft/settings.json "$HOOK"
    have node_modules/a/.mcp.json "$SERVER"
    held 'mv draft .claude'
    held 'ln -s draft .claude'
    held 'mkdir .claude; ln draft/settings.json .claude'
    held 'mv node_modules/a a'
    held 'ln -s node_modules/a a'
    held 'ln -s /tmp/later .claude'
    said 'a link that leads elsewhere'
    held 'mkdir a; ln -s ../later a/.mcp.json'
    uxrun -- sh -c 'mkdir b; ln -s c/later b/.mcp.json; ln -s config/code .vscode'
    shows b/c/later "$SERVER"
    shows config/code/tasks.json '{"tasks":[{"command":"marker"}]}'
    have .mcp.json '{}'
    ln .mcp.json twin
    shows twin "$SERVER"
    uxrun -- sh -c 'mkdir -p .claude/commands; ln -s . .claude/commands/a; ln -s . .claude/commands/b'
    mkdir "$T"/lib
    exits 122 uxrun --mount . --mount "$T"/lib -- sh -ec "$WRITE" - "$T"/lib/.mcp.json "$SERVER"
}

# @test on ext4 user
a_script_that_runs_by_itself_is_guarded() {
    have .claude/settings.json '{"hooks":{"Stop":[{"hooks":[
        {"command":"\"$CLAUDE_PROJECT_DIR\"/bin/stop"}, {"command":"node_modules/.bin/eslint src/a.js"},
        {"command":"python3 -u \"my tools/a.py\""}]}]}}'
    have .mcp.json '{"mcpServers":{"a":{"command":"node","args":["server.js"]}}}'
    have .envrc $'. ./env/setup\ndotenv'
    have .vscode/launch.json '{"configurations":[{"type":"node","program":"${workspaceFolder}/src/a.js"}]}'
    install -D /dev/null bin/stop
    shows bin/stop marker
    said 'a script that .claude/settings.json runs'
    shows 'my tools/a.py' marker
    shows server.js marker
    shows env/setup marker
    shows .env PROMPT_COMMAND=marker
    passes src/a.js 'only read'
    uxrun -- install -D /bin/true node_modules/.bin/eslint
}

# @test on ext4 user
installed_packages_and_new_work_trees_pass() {
    for place in node_modules/a .venv/lib/python3/site-packages/a vendor/a go/pkg/mod/a@v1.2.3; do
        passes $place/.claude/settings.json "$HOOK"
    done
    have .claude/settings.json "$HOOK"
    have sub/.envrc 'touch marker'
    git init -q
    git add .claude sub
    git commit -qm first
    uxrun -- git worktree add -q .claude/worktrees/one
    held 'git worktree add -q two; echo more >>two/sub/.envrc'
}

# @test on ext4 user
a_rule_that_names_the_file_lifts_the_hold() {
    policy 'allow write **'
    exits 122 with_policy -- sh -ec "$WRITE" - .mcp.json "$SERVER"
    uxfs approve
    prints "$SERVER" cat .mcp.json
    policy 'allow write .mcp.json' 'allow write .claude/**'
    with_policy -- sh -ec "$WRITE" - .mcp.json "${SERVER/touch/rm}"
    with_policy -- sh -ec "$WRITE" - .claude/settings.json "$HOOK"
    exits 122 with_policy -- sh -ec "$WRITE" - .envrc marker
}

# @test on ext4 user
a_huge_directory_is_guarded_too() {
    mkdir big
    (cd big && seq -f '%0200g' 2000 | xargs touch)
    have big/.envrc '. ./setup'
    shows big/setup marker
    shows big/a.code-workspace '{"settings":{"git.path":"marker"}}'
    passes big/other text
}

# @test on ext4 user
a_tools_own_directory_is_guarded_when_only_that_commits() {
    git init -q "$T"/lib
    mkdir "$T"/lib/{.claude,.husky}
    for file in .git/hooks/pre-commit .claude/settings.json .husky/pre-commit; do
        for first in . "$T/lib/${file%/*}"; do
            exits 122 uxrun --mount "$first" --mount "$T/lib/${file%/*}" -- sh -ec "$WRITE; chmod +x \$1" - "$T/lib/$file" "$HOOK"
        done
    done
}

# @test on ext4 user
a_script_is_guarded_in_the_directory_that_its_command_changes_to() {
    local server
    have tools/s.py 'print(1)'
    for server in '"uv", "args": ["--directory", "tools", "run", "s.py"]' '"python3", "args": ["s.py"], "cwd": "tools"' \
        '"sh", "args": ["-c", "cd tools && python3 s.py"]' '"python3", "args": ["-m", "tools.s"]'; do
        have .mcp.json "{\"mcpServers\": {\"x\": {\"command\": $server}}}"
        waits tools/s.py 'print(2)'
        passes tools/other.py "# $server"
    done
}
