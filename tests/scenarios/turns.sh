# shellcheck shell=bash
# An agent's hooks and turns: with the real Claude Code and Codex, and with events sent by hand.
# shellcheck source=tests/support/agents.sh
. "$TESTS"/support/agents.sh
# shellcheck source=tests/support/live.sh
. "$TESTS"/support/live.sh
# shellcheck source=tests/support/terminal.sh
. "$TESTS"/support/terminal.sh

# hook EVENT [FIELDS]: sends the event to the job t, and prints the reply.
hook() { uxfs exec t -- /run/uxfs/helper hook <<<"{\"hook_event_name\": \"$1\"${2:+, $2}}"; }
context() { field .hookSpecificOutput.additionalContext hook "$@"; }

# turn PROMPT SCRIPT
turn() {
    hook UserPromptSubmit "\"prompt\": \"$1\"" >"$T"/told
    inside "$2"
    hook Stop >/dev/null
}

# The latest request to the model has a string that matches.
model_was_told() { tail -n 1 /mnt/notes/requests | jq -r '.. | strings' | grep -cE -e "$1" >/dev/null; }

# ask_claude PROMPT ANSWER: one turn of the session that reads from descriptor 7.
ask_claude() {
    jq -cn --arg prompt "$1" '{type: "user", message: {role: "user", content: $prompt}}' >&7
    eventually "grep '\"type\":\"result\"' $T/out | grep -q '$2'"
}

# @test on ext4 user
claude_sees_an_ignored_directory_again_once_the_user_takes_the_turn_back() {
    as_root serve_models
    git init -q
    echo cache >.gitignore
    mkdir cache && echo precious >cache/data
    cat >/mnt/notes/script <<'END'
$ echo one >notes
First.
$ echo two >>notes; curl -s https://far.test; exit 3
Second.
Second, but held.
$ rm -r cache && echo three >>notes
Third.
$ cat cache/data notes | xargs echo found
Fourth.
END
    mkfifo "$T"/in
    ANTHROPIC_API_KEY=dummy-key uxrun --name t --profile claude --env ANTHROPIC_API_KEY claude -p --verbose \
        --input-format stream-json --output-format stream-json --dangerously-skip-permissions \
        <"$T"/in >"$T"/out &
    exec 7>"$T"/in
    ask_claude 'Start the notes' First
    model_was_told 'staged in the transaction t'
    model_was_told 'closed, apart from: .*api.anthropic.com:443'
    ask_claude 'Add to them' 'but held'
    model_was_told 'to ask the user: uxfs request connect far.test'
    model_was_told 'needs approval: lookup far.test'
    uxfs allow t connect far.test
    ask_claude 'Tidy up' Third
    exits 1 uxfs exec t -- test -e cache

    open_terminal 7>&-
    enter 'uxfs timeline'
    shows 'turn 3: Tidy up'
    press j
    shows 'prompt: Tidy up'
    shows 'cache/'
    press u
    shows 'Take back turn 3\?'
    press y
    shows 'took back turn 3'
    press q
    is_restored

    ask_claude 'What is there?' Fourth
    model_was_told 'taken back what you did in the turn "3: Tidy up"'
    model_was_told '^found precious one two$'
    exec 7>&-
    wait $!
    prints 'precious one two' sh -c 'cat cache/data notes | xargs'
    prints '["Start the notes","Add to them","What is there?"]' field .prompts uxfs show r1 --json
    test ! -e ~/.claude
}

# @test on ext4 user
codex_has_the_hooks_without_a_file_of_the_users() {
    as_root serve_models
    git init -q
    printf '%s\n' '$ echo one >notes; curl -s https://far.test' Done. 'Done, but held.' >/mnt/notes/script
    prints 'Done, but held.' env CODEX_API_KEY=dummy-key uxrun --keep --name t --profile codex --env CODEX_API_KEY \
        codex exec --sandbox danger-full-access 'Start the notes'
    model_was_told 'staged in the transaction t'
    model_was_told 'to ask the user: uxfs request connect far.test'
    model_was_told 'needs approval: lookup far.test'
    prints '1: Start the notes' field '.[].label' uxfs savepoint t --list --json
    lacks etc/codex uxfs status t --scratch
    test ! -e /etc/codex
}

# @test on btrfs user
the_browser_shows_each_turn_and_accepts_up_to_one() {
    detach
    turn First 'echo one >a'
    turn Second 'echo two >>a; echo bee >b'
    turn Third 'echo three >>a'
    open_terminal
    enter 'uxfs timeline'
    shows 'turn 3: Third'
    press j
    press j
    shows 'prompt: Second'
    shows '\+two'
    lacks '\+(one|three)' screen
    press c
    shows 'up to and including turn 2\?'
    press y
    press Enter
    shows 'done: r1'
    press Enter
    shows '\[accepted\] turn 2'
    press q
    is_restored
    prints 'one two bee' sh -c 'cat a b | xargs'
    has '^ +First \(and 1 more turn\)$' uxfs log
    has '^ +prompt: Second$' uxfs log
    has 'committed your work from before "3: Third", as revision r1' context PostToolUse
    prints '' hook PostToolUse
    prints +three matching '^\+[a-z]' uxfs diff t@3..
    uxfs commit t
    prints '["Third"]' field .prompts uxfs show r2 --json
}

# @test on ext4 user
the_model_hears_of_each_refusal_once_and_of_no_hidden_file() {
    mkdir ~/.ssh && echo key >~/.ssh/id_rsa && echo note >~/hidden
    policy 'deny connect never.test' 'deny write locked'
    detach t --profile claude --policy "$T"/p
    exits 2 inside 'cat ~/hidden || getent hosts never.test || getent hosts registry.npmjs.org || echo >locked'
    context PostToolUseFailure >"$T"/told
    has 'refused write .*/locked: .*holds the commit' cat "$T"/told
    has 'refused lookup never.test' cat "$T"/told
    lacks 'hidden|npmjs|request connect' cat "$T"/told
    prints '' hook PostToolUse
    exits 2 inside 'getent hosts registry.npmjs.org'
    has 'uxfs request connect registry.npmjs.org' context PostToolUse '"tool_response": "registry.npmjs.org: EAI_AGAIN"'
}

# @test bases user
the_end_of_a_turn_names_what_would_stop_the_commit() {
    git init -q
    mkdir -p old/sub && echo 0 | tee a >old/sub/f
    detach
    inside 'rm -r old; mkdir -p node_modules/x; echo >node_modules/x/y; echo 1 >a'
    prints '' hook Stop
    echo mine >>a
    inside 'echo x >.git/hooks/pre-commit; echo work >~/outside'
    field .reason hook Stop >"$T"/told
    has '^- conflict: a: ' cat "$T"/told
    has '^- needs approval: write .*pre-commit' cat "$T"/told
    has '^- needs approval: drop .*/outside' cat "$T"/told
    prints systemMessage field 'keys[]' hook Stop
    inside 'echo more >~/further'
    prints systemMessage field 'keys[]' hook Stop '"stop_hook_active": true'
    prints running field '.[0].state' uxfs list --json
}

# @test on ext4 user
a_prompt_stays_text_and_a_job_cannot_move_a_turn() {
    detach t --env TOKEN=hunter2hunter2
    turn 'Use hunter2hunter2...\n\n\u001b[2J now' 'echo 1 >a'
    turn "$(printf 'é%.0s' {1..9000})" 'echo 2 >a'
    uxfs savepoint t --list --json >"$T"/list
    lacks 'hunter2|u001B' cat "$T"/list
    prints '52 301' field '.[1] | [.label, .prompt] | map(length) | join(" ")' cat "$T"/list
    has '^\+1$' uxfs diff "t@$(field '.[0].label' cat "$T"/list)..t@2"
    exits 1 uxfs exec t -- uxfs savepoint --label "$(field '.[0].label' cat "$T"/list)"
    said 'cannot move it'
    exits 1 uxfs exec t -- /run/uxfs/helper hook <<<'{'
    prints '' hook NewEvent

    uxfs stop t
    uxfs rewind t --label 2
    detach
    has 'taken back what you did in the turn "2: é' context SessionStart
    prints 1 inside 'cat a'
}

# @test on ext4 user
hooks_are_left_out_where_the_policy_would_refuse_them() {
    prints /run/uxfs/uncaged:/mine env CLAUDE_CODE_PLUGIN_DIRS=/mine \
        uxrun --profile claude --env CLAUDE_CODE_PLUGIN_DIRS printenv CLAUDE_CODE_PLUGIN_DIRS
    policy 'deny exec /usr/bin/dash'
    exits 1 uxrun --profile claude --policy "$T"/p printenv CLAUDE_CODE_PLUGIN_DIRS
    said 'turns will not be marked'
}

# @test on ext4 user
a_prompt_is_kept_without_a_key_that_was_pasted_into_it() {
    local prompt='Fix parseHTTPResponse2 in src/net/Http2Client.test.ts, see https://far.test/a/b?c=12'
    detach
    turn "$prompt with sk-ant-api03-x7Qm2Zp9Lk4Vb8Nw1Rt6Yc3Hd5Jf0Gs \\ud83d" true
    prints "$prompt with *** �" field '.[0].prompt' uxfs savepoint t --list --json
    exits 1 uxfs exec t -- uxfs savepoint --label 1
    said 'names a turn'
}

# @test bases user
a_turns_diff_has_no_edit_of_the_users() {
    seq 9 >a
    detach
    turn First 'sed -i 1s/^/one/ a'
    turn Second 'sed -i 5s/^/two/ a'
    sed -i 9s/^/user/ a
    uxfs commit t@2 --merge
    prints $'-5\n+two5' matching '^[-+][a-z0-9]' uxfs diff t@2..
    exits 1 uxfs rewind t --label 1
    said 'has been committed'
}

# @test on ext4 user
the_model_hears_what_became_of_its_work_in_a_later_job_too() {
    local session='"session_id": "../s"'
    echo 0 >a
    detach
    hook SessionStart "$session"
    turn First 'echo 1 | tee a >b'
    echo mine >a
    uxfs commit t --theirs a
    has 'kept their own version' context PostToolUse
    uxfs undo
    has 'undone the revision r1' context PostToolUse
    turn Second 'echo 2 >c'
    uxfs stop t
    uxfs abort t
    detach
    lacks 'taken back' context SessionStart '"session_id": "other"'
    has 'taken back what you did in the turn "2: Second"' context SessionStart "$session"
}

# @test on ext4 user
the_end_of_a_turn_names_no_conflict_at_a_hidden_file() {
    cd ~ || return
    mkdir .docker && touch .docker/old
    detach
    inside 'rm -r .docker'
    touch .docker/{plain,config.json}
    hook Stop >"$T"/told
    has 'conflict: .docker/plain: ' cat "$T"/told
    lacks config.json cat "$T"/told
}

# @test on ext4 user
interactive_codex_marks_its_turn_and_leaves_no_server_behind() {
    as_root serve_models
    git init -q
    printf '%s\n' '$ echo one >notes' 'Finished it.' >/mnt/notes/script
    mkdir ~/.codex
    printf '[projects."%s"]\ntrust_level = "trusted"\n' "$W" >~/.codex/config.toml
    uxrun codex login --with-api-key <<<dummy-key
    open_terminal
    enter 'uxrun codex -s danger-full-access -a never "Start the notes"'
    shows 'Finished it'
    press C-d
    shows 'committed r1'
    is_restored
    prints '["Start the notes"]' field .prompts uxfs show r1 --json
    [ "$(du -sm ~ | cut -f1)" -lt 50 ]
}
