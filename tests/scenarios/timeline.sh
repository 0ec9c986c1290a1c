# shellcheck shell=bash
# The Timeline Browser, in tmux: moving about, restoring, committing, and drawing at any size.
# shellcheck source=tests/support/terminal.sh
source "$TESTS"/support/terminal.sh

open_small_terminal() {
    open_terminal
    tmux resize-window -x 80 -y 24
}

# Usage: browse [VARIABLE=VALUE]
browse() {
    enter "${1:-} uxfs timeline"
    shows 'History [12]/'
}

search() {
    press /
    enter "$1"
}

# Says yes, and leaves the verification command as it is.
confirm() {
    press y
    press Enter
}

three_revisions() {
    echo zero >a
    uxrun -m first -- sh -c 'echo one >a; echo bee >b'
    uxrun -m second -- sh -c 'echo two >a; touch needle'
    uxrun -m third -- rm b
}

# @test bases user
it_browses_searches_and_compares() {
    three_revisions
    open_small_terminal
    browse
    shows 'r3 .* tester  third'
    shows 'D b'
    shows '^-bee'
    shows 'r0 the oldest state'
    press Down
    shows '^\+two'
    shows 'command: sh -c'
    press Tab
    press j
    shows b/needle

    press Left
    press g
    search NEEDLE
    shows 'History 3/5'
    search absent
    shows 'not found: absent'

    press Space
    press End
    shows 'r0\.\.r2 1/3'
    shows '^-zero'
    shows '^\+two'
    shows '^\*r2'
    press Space
    hides 'r0\.\.r2'

    press '?'
    shows 'Restore the revision'
    press x
    hides Keys
    uxrun -m fourth -- touch d
    shows fourth
    shows 'History 6/6'
    press q
    is_restored
}

# @test bases user
it_restores_a_file_and_undoes_a_revision() {
    three_revisions
    open_small_terminal
    browse
    shows '^-bee'
    press r
    shows 'Restore r3, with 0 changes'
    press n
    hides Restore

    press Tab
    press r
    shows 'Restore b to r2, with 1 change'
    press y
    press Escape
    hides Verify
    prints $'a\nneedle' ls

    press r
    confirm
    shows 'restore +done: r., 1 change'
    shows 'Press any'
    press x
    prints bee cat b

    search first
    shows 'M a'
    press u
    shows 'conflict: a: changed since'
    press Up
    shows '^\+two'
    press u
    confirm
    shows 'undo +done'
    prints one cat a
}

# Confirms, expects a report that matches, and closes it.
confirm_and_see() {
    confirm
    shows "$1"
    shows 'Press any'
    press x
    hides 'Press any'
}

# @test on ext4 user
it_commits_approves_and_drops() {
    policy 'agent x' 'allow write **' 'ask write held'
    uxrun --keep --name a -- touch plain
    with_policy --agent x --keep --name b -- sh -c 'echo 1 >held'
    uxrun --keep --name c -- touch junk
    open_small_terminal
    browse
    shows 'A plain'
    press c
    confirm_and_see 'commit +done: r1'

    press g
    shows 'needs approval: write'
    press c
    confirm_and_see 'it needs approval'
    shows '^\+1'
    press a
    shows y/N
    uxrun --keep --name b -- sh -c 'echo 2 >held'
    confirm_and_see 'it has changed since it was shown'
    shows '^\+2'
    press a
    confirm_and_see 'commit +done: r2'

    press g
    shows 'A junk'
    press d
    press y
    shows 'dropped the changes of c'
    prints $'held\nplain' ls
    prints 2 cat held
    prints '' uxfs list
    uxfs show r2 | prints '    approved by tester' grep approved
}

screen_with_colours() { tmux capture-pane -ep; }

# @test on ext4 user
it_fits_any_size_and_draws_names_as_text() {
    uxrun -m "$(printf '漢%.0s' {1..40})" -- sh -c 'printf "\033[2Jx\t漢%0200d.\n" 0 >日本語'
    open_small_terminal
    browse
    shows '漢 ?>(│|x)'
    shows '(│|x)A 日本語'
    shows '^\+\\033\[2Jx +漢0+$'
    shows '^0+\.$'
    has $'\e\\[32m' screen_with_colours

    tmux resize-window -x 20 -y 4
    shows 'too small'
    press j
    press k
    press '?'
    press x
    tmux resize-window -x 250 -y 50
    shows '漢0{200}\.$'
    press C-c
    is_restored

    browse NO_COLOR=1
    shows '漢0+'
    lacks $'\e\\[([0-9]+;)*3[0-7]m' screen_with_colours
    press q
    is_restored
    browse LC_ALL=C
    shows 'A \?\?\?'

    exits 1 uxfs timeline
    said 'the timeline needs a terminal'
}

# `answer` prints the status of nginx's answer.
# @test bases user
a_verified_restore_brings_nginx_back() {
    as_root ip link set lo up
    open_small_terminal
    # shellcheck source=tests/support/nginx.sh
    source "$TESTS"/support/nginx.sh
    start_nginx
    prints 200 answer
    uxrun -m greet -- sed -i s/welcome/hello/ nginx.conf
    uxrun -m tidy -- sed -i 's/return 200/return 502/' nginx.conf
    sh ~/reload
    prints 502 answer

    browse
    search greet
    shows '^\+.*hello'
    press r
    shows '^-.*502'
    press y
    enter 'sh ~/reload && curl -fsS localhost:8080'
    shows 'snapshot +(done|none)'
    shows 'restore +done'
    shows 'validate +passed'
    shows 'rollback +not needed'
    shows '(│|x) hello'
    prints 200 answer
    press x

    search tidy
    shows '^\+.*502'
    press r
    confirm
    shows 'validate +failed with status 22'
    shows 'rollback +done.*the old files pass'
    prints 200 answer
    prints 1 grep -c 'return 200' nginx.conf
}
