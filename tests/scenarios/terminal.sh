# shellcheck shell=bash disable=SC2016
# A job on a terminal, which here is tmux's: job control, resizing, pipes, and restoring the terminal's modes.
# shellcheck source=tests/support/terminal.sh
source "$TESTS"/support/terminal.sh

# @test users ext4
a_shell_inside_has_job_control() {
    open_terminal
    enter "uxrun --env PS1='in> ' bash --norc"
    shows '^in>'
    enter tty
    shows ^/dev/pts/0

    enter 'sleep 600'
    runs sleep
    press C-z
    shows 'Stopped.*sleep'
    enter 'fg; echo got $?'
    runs sleep
    press C-c
    enter 'echo got $?'
    shows '^got 130'

    enter 'touch f; exit'
    shows 'committed r1'
    is_restored
}

# @test users ext4
ctrl_z_and_fg_reach_the_users_shell() {
    open_terminal
    enter 'uxrun sed s/a/b/'
    enter a1
    shows ^b1
    press C-z
    shows 'Stopped.*uxrun'
    is_restored

    enter fg
    is_raw
    enter a2
    shows ^b2
    press C-z
    is_restored

    enter bg
    is_restored
    enter fg
    is_raw
    enter a3
    shows ^b3
    press C-c
    shows 'status 130'
    is_restored
}

# @test users ext4
a_resize_reaches_the_job() {
    open_terminal
    enter "uxrun bash -c 'trap \"stty size\" WINCH; stty size; while :; do sleep 0.05; done'"
    shows '^24 100'
    tmux resize-window -x 91 -y 17
    shows '^17 91'
}

# The terminal has its modes, its main screen and its cursor back.
is_whole() {
    is_restored
    prints 0 tmux display -p '#{alternate_on}'
    prints 1 tmux display -p '#{cursor_flag}'
}

# @test users ext4
it_is_restored_however_the_job_ends() {
    local signal
    open_terminal
    printf '%s\n' 'stty raw -echo; printf "\033[?1049h\033[?25lfull"; exec sleep 600' >job
    for signal in TERM HUP; do
        enter 'uxrun --name t --discard sh job'
        shows ^full
        kill -$signal "$(server_of t)"
        is_whole
    done

    # This job's screen is soon gone, so the test reads all that was sent to the terminal.
    tmux pipe-pane "cat >$T/sent"
    enter 'uxrun --discard --timeout 3 sh job'
    shows 'timed out'
    is_whole
    eventually grep -qa 25lfull "$T"/sent

    enter 'uxrun --name k sleep 600'
    is_raw
    kill -KILL "$(server_of k)"
    is_restored
}

# The child of that uxrun that restores the terminal if it dies. Its input is a socket.
guard_of() {
    local pid
    for pid in $(pgrep -P "$1"); do
        [[ $(readlink /proc/"$pid"/fd/0) != socket:* ]] || echo "$pid"
    done
}

# The process that restores the terminal is stopped, so that the shell reads it while raw.
# @test on ext4 user
the_shell_outlives_a_run_that_is_killed() {
    local server guard
    open_terminal
    enter 'uxrun --name k sleep 600'
    is_raw
    runs sleep
    server=$(server_of k)
    guard=$(guard_of "$server")
    kill -STOP "$guard"
    kill -KILL "$server"
    shows 'out>$'
    eventually has ^S ps -o stat= -p "$(tmux display -p '#{pane_pid}')"
    kill -CONT "$guard"
    is_restored
}

# @test users ext4
pipes_and_redirections_pass_through() {
    open_terminal
    enter "printf 'a\\0\\n' | uxrun sh -c 'cat; test -t 2 && ! test -t 1' >$T/out; echo got \$?"
    shows '^got 0'
    printf 'a\0\n' | cmp - "$T"/out

    enter "uxrun sh -c 'read x; echo b\$x' | tr b c"
    runs sh
    enter 1
    shows 'c1$'
    is_restored

    enter "uxrun sh -c 'echo ready; sleep 600' | bash -c 'head -n1; read -n1 k </dev/tty; echo key \$k'"
    shows ^ready
    is_raw
    press q
    shows 'key q'
    press C-c
    shows 'status 130'
    is_restored

    enter "true | uxrun sh -c 'stty -echo </dev/tty; echo ask; read x </dev/tty; echo got \${#x}'"
    shows ^ask
    enter secret
    shows '^got 6'
    lacks secret screen
    is_restored
}

# @test users ext4
a_job_in_the_background_leaves_the_keys_alone() {
    open_terminal
    enter "uxrun sh -c 'echo up; read x; echo got \$x' &"
    shows 'up$'
    is_restored
    enter fg
    shows 'Stopped|echo up.*x.$'
    enter 7
    shows '^got 7'
    is_restored
}

# More than the screen's thread can pass on in the moment before the job stops.
# @test on ext4 user
all_that_a_job_wrote_shows_before_it_stops() {
    local count
    open_terminal
    for count in {2001..2020}; do
        enter "uxrun sh -c 'seq $count; read x' &"
        shows "^$count"
        enter fg
        is_raw
        enter 'done'
        is_restored
        enter clear
    done
}

# 0x5412 is TIOCSTI, and the kernel ignores the upper half of a request.
# @test users ext4
a_job_cannot_type_into_any() {
    open_terminal
    printf '%s\n' 'ioctl STDIN, $_, $c = "x" or print "$!\n" for 0x5412, 0x100005412' >type.pl
    enter 'uxrun perl type.pl'
    shows 'violation: syscall TIOCSTI'
    screen | prints 2 grep -c 'not permitted'
}

# @test on ext4 user
a_job_cannot_answer_its_own_review() {
    open_terminal
    enter "uxrun --review bash -c 'touch f; stty -icanon; echo ready; read -n2'"
    shows ^ready
    enter abc
    shows 'eep for later'
    enter d
    shows 'is dropped'

    enter "uxrun --review sh -c 'touch g; echo set; read x'"
    shows ^set
    tmux send-keys -l $'job\rc\r'
    shows 'committed r1'
    prints g ls
    is_restored
}
