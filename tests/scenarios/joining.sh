# shellcheck shell=bash
# A job that is joined while it runs: --detach, exec, stop, allow, publish, and what works inside.
# shellcheck source=tests/support/live.sh
source "$TESTS"/support/live.sh
# shellcheck source=tests/support/terminal.sh
source "$TESTS"/support/terminal.sh
# shellcheck source=tests/support/network.sh
source "$TESTS"/support/network.sh

# @test crossed root user
commands_share_a_job_and_have_their_own_streams_and_status() {
    mkdir d
    detach
    inside 'echo hi >f; echo kept >/tmp/state; setsid sleep 777 >/dev/null 2>&1 &'
    prints $'hi\nkept\nt' inside 'cat f /tmp/state; echo $UXFS_TRANSACTION'
    not test -e f
    echo piped | prints piped uxfs exec t -- cat
    exits 7 inside 'echo oops >&2; exit 7'
    said oops
    exits 127 uxfs exec t -- no-such-program
    exits 124 uxfs exec t --timeout 0.1 -- sleep 60
    (cd d && prints "$W"/d uxfs exec t -- pwd)
    prints /tmp uxfs exec t --cwd /tmp -- pwd
    MY_TOKEN=dummy-value-1 prints '' inside 'echo $MY_TOKEN'
    MY_TOKEN=dummy-value-1 prints dummy-value-1 uxfs exec t --env MY_TOKEN -- printenv MY_TOKEN
    has 'sleep 777' uxfs list
    seq 12 | xargs -P12 -I{} uxfs exec t -- touch n{}
    uxfs stop t
    exits 125 inside true
    prints open field '.[0].state' uxfs list --json
    uxfs commit t
    prints 12 count_lines ls n*
    has 'printenv MY_TOKEN' uxfs audit --kind join
}

# @test on ext4 user
a_signal_goes_to_one_command_and_stop_keeps_the_changes() {
    start_job 'echo 1 >a' true --name t
    uxfs exec t -- sh -c 'trap "exit 9" TERM; echo up; sleep 60 & wait' >"$T"/up &
    eventually 'grep -q up $T/up'
    kill $!
    exits 9 wait $!
    uxfs stop t
    exits 143 wait "$job"
    not test -e a
    prints 'A a' uxfs status t
}

# @test on ext4 user
a_detached_command_ends_its_job_and_nothing_commits() {
    exits 125 uxrun --detach --review -- true
    uxrun --detach --name t -- sh -c 'echo printed; touch a'
    eventually "prints open field '.[0].state' uxfs list --json"
    has ^printed cat "$(store)"/stages/*/output
    prints 'A a' uxfs status t
}

# @test on ext4 user
a_command_gets_a_terminal_of_its_own() {
    detach
    open_terminal
    enter 'uxfs exec t -- env PS1=in: bash --norc'
    shows '^in:'
    enter 'echo slept; sleep 60'
    shows '^slept'
    press C-c
    tmux resize-window -x 90 -y 20
    enter 'until stty size | grep 90; do sleep 0.1; done'
    shows '^20 90'
    enter exit
    is_restored
    inside true
}

# @test on ext4 user
a_job_sees_its_own_transaction_and_can_decide_nothing() {
    echo 0 | tee a >hidden
    uxrun --keep --name other -- touch elsewhere
    policy 'block read hidden'
    detach t --policy "$T"/p
    uxfs savepoint t --label mine
    inside 'echo 1 >a; uxfs savepoint --label own'
    prints 'M a' inside 'uxfs status'
    has '^\+1' inside 'uxfs diff'
    prints $'mine\nown' field '.[].label' uxfs savepoint t --list --json
    not inside 'cat hidden'
    eventually "has hidden inside 'uxfs why'"
    for words in 'commit t' 'approve t' 'abort t' 'rewind t --label mine' 'savepoint --label mine' \
        'allow t read /opt' 'publish t 80' 'fork t --name f' 'status other' 'stop t'; do
        not inside "uxfs $words"
    done
    prints 0 cat a
    prints 2 field length uxfs list --json
}

# @test users ext4
allowing_a_host_or_a_path_takes_effect_and_clears_its_violation() {
    as_root serve_web
    mkdir "$HOME"/notes
    echo noted >"$HOME"/notes/n
    policy 'deny connect other.test'
    detach t --policy "$T"/p
    not inside 'curl -s web.test'
    eventually "has 'connect.*:80' inside 'uxfs why'"
    inside 'touch a'
    exits 120 uxfs commit t
    exits 120 uxfs allow t connect other.test
    uxfs allow t connect web.test
    prints hello inside 'curl -s web.test'
    not inside "cat $HOME/notes/n"
    uxfs allow t read "$HOME"/notes
    prints noted inside "cat $HOME/notes/n"
    uxfs commit t
    test -e a
    prints 2 count_lines uxfs audit --kind allow --json

    inside 'touch b; setsid python3 -m http.server -b 127.0.0.1 8000 >/dev/null 2>&1 &'
    uxfs publish t 8001:8000
    eventually 'curl -sf localhost:8001/b'
}

# @test on ext4 user
a_question_shows_everywhere_and_is_answered_in_the_browser() {
    as_root serve_web
    detach
    inside 'uxfs request connect web.test:80 && curl -s web.test' >"$T"/got &
    local asker=$!
    eventually 'has "asking to connect web.test:80" uxfs list'
    exits 0 uxfs status t
    said 'asks to connect to web.test:80'
    has web.test:80 uxfs audit --kind question
    open_terminal
    enter 'uxfs timeline'
    shows 't \[running, asking\]'
    press y
    shows 'Allow t: connect web.test:80'
    press y
    wait $asker
    prints hello cat "$T"/got
    press q
    is_restored

    inside 'uxfs request connect other.test:80' &
    eventually 'uxfs reject t --connect other.test:80'
    exits 120 wait $!
    exits 120 inside 'uxfs request connect other.test:80'
    said 'already said no'
}

# @test on ext4 user
a_question_leaves_a_full_screen_whole() {
    as_root serve_web
    policy 'default connect ask'
    cat >"$T"/full <<'END'
printf '\033[?1049h\033[2J\033[3;5Hdrawn once\033[24;1Hbottom row'
read -r _
curl -s web.test >got
printf '\033[10;1Hanswered'
read -r _
printf '\033[?1049l'
END
    open_terminal
    enter "uxrun --policy $T/p --read $T/full sh -c 'stty -echo; . $T/full'"
    shows 'bottom row'
    screen >"$T"/before
    press Enter
    shows 'let the job connect'
    sleep 0.4 # keys that come right after a question are ignored
    enter y
    shows answered
    screen | sed s/answered// | diff "$T"/before -
    press Enter
    is_restored
}

# @test on ext4 user
a_job_is_stopped_after_a_move_and_a_prompt_is_named() {
    open_terminal
    enter 'uxrun --review --name r -- touch x'
    shows 'A x'
    exits 1 uxfs stop r
    said 'asking at its terminal'
    enter k
    is_restored

    detach
    inside 'touch a'
    mv "$W" "$W"-2
    cd "$W"-2
    uxfs stop t
    prints 'A a' uxfs status t
}

# @test users ext4
a_further_command_is_held_to_the_rules_on_programs() {
    policy 'deny exec curl'
    detach t --policy "$T"/p
    uxfs exec t -- true one
    exits 127 uxfs exec t -- nothing
    exits 126 uxfs exec t -- curl
    uxfs stop t
    prints $'true one\ncurl' field 'select(.kind == "exec") | .detail' uxfs audit t --json
    exits 120 uxfs commit t
}
