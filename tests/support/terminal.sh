# shellcheck shell=bash
# A terminal in tmux. Its shell is dash, which never mends the terminal's modes by itself.

tmux() { command tmux -S "$T"/tmux -f /dev/null "$@"; }
screen() { tmux capture-pane -p; }
press() { tmux send-keys "$1"; }
enter() { tmux send-keys -l "$1" && press Enter; }
modes() { stty -gF "$(tmux display -p '#{pane_tty}')"; }

# If a command was typed before the shell was ready, its output begins after the prompt.
lines() { screen | sed 'p; s/^out> //'; }
shows() { eventually "lines | grep -qE -- $(printf %q "$1")" || { screen >&2 && false; }; }
hides() { eventually "! screen | grep -qE -- $(printf %q "$1")" || { screen >&2 && false; }; }
is_raw() { eventually "[ \$(modes) != $usual ]"; }

# The usual modes are back, and the user's shell has the keys.
is_restored() {
    eventually "[ \$(modes) = $usual ]" || { screen >&2 && false; }
    enter "echo \$((1000 + $((++prompts))))"
    shows "$((1000 + prompts))\$"
}

# Empties the screen, so that `shows` cannot find what an earlier command printed.
wipe() {
    is_restored
    enter clear
    eventually "[ \"\$(screen)\" = 'out>' ]" || { screen >&2 && false; }
}

# A process of that name is asleep in a job, and not stopped.
runs() { eventually "descendants $(tmux display -p '#{pane_pid}') | grep -q '^S.* $1\$'"; }

descendants() {
    local child
    for child in $(pgrep -P "$1"); do
        ps -o stat=,comm= -p "$child"
        descendants "$child"
    done
}

# A test whose command is about to end waits for that with is_restored. Closing the terminal sends
# SIGCONT, which can cancel the SIGSTOP that the leak checker waits for as a program exits.
open_terminal() {
    prompts=0
    trap 'tmux kill-server' EXIT
    tmux new-session -d -x 100 -y 24 env 'PS1=out> ' dash
    shows '^out>'
    usual=$(modes)
}
