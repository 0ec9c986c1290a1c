# shellcheck shell=bash
# Whichever process dies, at whichever step, a commit, a rewind, an update or a fork of a running job
# has happened wholly or not at all, and the job's work is all there.
# shellcheck source=tests/support/sweep.sh
. "$TESTS"/support/sweep.sh

# Every sweep starts from the same work. FIRST comes before the savepoint s, and SECOND after it.
readonly FIRST='sed -i 1s/^/job/ text; seq 20000 >part/large'
readonly SECOND='echo more >>part/large; rm gone'

fill() {
    mkdir part
    seq 9 >text
    echo base >gone
}

# The job has edited the other end of `text`.
edit_outside() { sed -i '9s/^/user/' text; }

# note_state NAME SCRIPT...: notes the tree that the scripts make in a plain directory.
note_state() {
    local script
    mkdir "$T/plain-$1"
    cd "$T/plain-$1" || return
    for script in fill "${@:2}"; do
        eval "$script"
    done
    dump . >"$T/state-$1"
    cd "$W" || return
}

note_states() {
    note_state base
    note_state first "$FIRST"
    note_state second "$FIRST" "$SECOND"
    note_state part 'seq 20000 >part/large; echo more >>part/large'
    note_state edited edit_outside
    note_state merged "$FIRST" "$SECOND" edit_outside
}

# Prints the name of the state whose dump a command prints.
name_state() {
    local got state
    got=$("$@") || got+=' (and the dump failed)'
    for state in "$T"/state-*; do
        [ "$got" != "$(<"$state")" ] || { echo "${state##*-}" && return; }
    done
    printf '%s\n' 'this tree should never exist:' "$got" >&2
    echo torn
}

# Starts the job t in a process that takes orders to fail, unless it is running. Sets `server`.
serve() {
    [ -z "$server" ] || return 0
    rm -f "$T"/order
    exec 9< <(exec probe serve "$W" "$T"/order 2>"$T"/said)
    server=$!
    read -r _ <&9 || fail_sweep "the job cannot start after step $step"
}

stop_job() {
    [ -z "$server" ] || { uxfs stop t 2>"$T"/said && wait "$server"; }
    server=
}

# The job's last savepoint is there because a job that is killed may lose what it has just written.
start_work() {
    stop_job
    uxfs abort f 2>/dev/null || true
    empty_workspace
    fill
    serve
    uxfs exec t -- sh -ec "$FIRST; echo scratch >/tmp/kept"
    uxfs savepoint t --label s 2>"$T"/said
    uxfs exec t -- sh -ec "$SECOND"
    uxfs savepoint t --label saved 2>"$T"/said
}

readonly DUMP=(sh -c 'grep -q scratch /tmp/kept && exec probe dump .')

# Recovers, and sets `states` to those of the workspace and of t, followed by `f` if the fork exists.
survey() {
    local list
    list=$(uxfs list 2>"$T"/said) || fail_sweep "the recovery from step $step failed"
    uxfs fsck >"$T"/said 2>&1 || fail_sweep "fsck fails after step $step"
    uxfs gc --trash-age 0 >"$T"/said 2>&1 # or the next try has a step more for each stage that is left
    serve
    states="$(name_state dump .) $(name_state uxfs exec t -- "${DUMP[@]}")"
    [[ $'\n'$list != *$'\nf '* ]] || states+=' f'
}

fork_is() { prints "$1" name_state uxrun --keep --name f -- "${DUMP[@]}" 2>"$T"/said; }

# Each of these has one process die at `step` of an operation, and sets `status`.

# If the server has fewer steps, it is killed once it has answered.
kill_supervisor() {
    echo "$step die" >"$T"/order
    status=$(status_of probe fault 0 none "$W" "$@" 2>"$T"/fault)
    [ "$status" != 0 ] || { status=$UNREACHED && kill -KILL "$server" 2>/dev/null; } || true
    wait "$server" 2>/dev/null || true
    server=
    flock -w 20 "$(store)"/run/t.lock true
}

# The client takes no durable step of its own, so it is killed while the server is at that step.
kill_waiting_client() {
    status=$UNREACHED
    (
        echo "$step run:kill -KILL $BASHPID || true" >"$T"/order
        exec probe fault 0 none "$W" "$@" 2>"$T"/fault
    ) || status=$?
    uxfs status t >/dev/null # the server takes one request at a time
    echo '0 none' >"$T"/order
}

# With no server, the client does all the work.
kill_lone_client() {
    stop_job
    status=$(status_of probe fault "$step" die "$W" "$@" 2>"$T"/fault)
}

# sweep KILLER PREPARATION OLD NEW FORK OPERATION...: OLD and NEW are the two `states` that the
# operation may leave, and FORK is what f must then have. Each try uses the transaction that the last
# one left as it was, so that is shown to be whole. Sets `undone` to the number of such tries.
sweep() {
    local step=0 status=0 server='' states=$4
    undone=0
    [ -e "$T"/state-base ] || note_states
    while [ "$status" != "$UNREACHED" ]; do
        next_step
        [ "$step" -lt 200 ] || fail_sweep "'${*:6}' has no last step"
        if [ "$states" = "$4" ]; then
            start_work
            $2 2>"$T"/said
        fi
        $1 "${@:6}"
        survey
        if [[ $states = "$3" && $status != "$UNREACHED" ]]; then
            undone=$((undone + STRIDE))
        elif [ "$states" != "$4" ]; then
            fail_sweep "$1 at step $step of '${*:6}' gave status $status, and left: $states"
        elif [ "$5" != none ]; then
            fork_is "$5" || fail_sweep "$1 at step $step of '${*:6}' spoiled the fork"
        fi
    done
    stop_job
    nothing_was_rescued
}

# The forks here are still unfilled when the operation runs, so they depend on the stage of t.
sweep_commit() { sweep "$1" 'uxfs fork t@s --name f' 'base second f' 'second second f' first t; }
sweep_part() { sweep "$1" 'uxfs fork t@s --name f' 'base second f' 'part second f' first t "$W"/part; }
sweep_rewind() { sweep "$1" 'uxfs fork t --name f' 'base second f' 'base first f' second rewind t s; }
sweep_update() { sweep "$1" edit_outside 'edited second' 'edited merged' none update t; }
sweep_fork() { sweep "$1" true 'base second' 'base second f' second fork t f; }

# A sweep that ends too early has shown nothing.
was_undone() { [ "$undone" -ge "$1" ] || fail "only $undone steps came before the operation had happened"; }

# @test on ext4 user
the_server_may_die_at_any_step_of_a_commit() {
    sweep_commit kill_supervisor
    was_undone 25
}

# @test on btrfs user
the_server_may_die_at_any_step_of_a_partial_commit() {
    sweep_part kill_supervisor
    was_undone 15
}

# @test bases user
the_server_may_die_at_any_step_of_a_rewind_an_update_or_a_fork() {
    local operation
    for operation in sweep_rewind sweep_update sweep_fork; do
        $operation kill_supervisor
        was_undone 3
    done
}

# The server never looks at the client meanwhile, so a few of its steps stand for all.
# @test on ext4 user
the_server_finishes_what_a_dead_client_has_asked_for() {
    local operation
    for operation in sweep_commit sweep_rewind sweep_update sweep_fork; do
        STRIDE=8 $operation kill_waiting_client
        test "$undone" = 0
    done
}

# @test on btrfs user
an_update_or_a_fork_of_a_stopped_job_may_die_at_any_step() {
    local operation
    for operation in sweep_update sweep_fork; do
        $operation kill_lone_client
        was_undone 3
    done
}
