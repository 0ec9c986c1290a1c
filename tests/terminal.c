/* A job on a terminal, which here is tmux's. */
#include "support/world.h"

#define IN_TMUX(script) run("source $TESTS/support/terminal.sh; open_terminal\n" script)

TEST_USERS(terminal, a_shell_inside_has_job_control, ext4)
{
    IN_TMUX(
        "enter \"uxrun --env PS1='in> ' bash --norc\"; shows '^in>'; enter tty; shows ^/dev/pts/0\n"
        "enter 'sleep 600'; runs sleep; press C-z; shows 'Stopped.*sleep'\n"
        "enter 'fg; echo got $?'; runs sleep; press C-c; enter 'echo got $?'; shows '^got 130'\n"
        "enter 'touch f; exit'; shows 'committed r1'; is_restored");
}

TEST_USERS(terminal, ctrl_z_and_fg_reach_the_users_shell, ext4)
{
    IN_TMUX("enter 'uxrun sed s/a/b/'; enter a1; shows ^b1; press C-z; shows 'Stopped.*uxrun'\n"
            "is_restored; enter fg; is_raw; enter a2; shows ^b2; press C-z\n"
            "is_restored; enter bg; is_restored; enter fg; is_raw; enter a3; shows ^b3\n"
            "press C-c; shows 'status 130'; is_restored");
}

TEST_USERS(terminal, a_resize_reaches_the_job, ext4)
{
    IN_TMUX(
        "enter \"uxrun bash -c 'trap \\\"stty size\\\" WINCH; stty size; while :; do sleep 0.05; done'\"\n"
        "shows '^24 100'; tmux resize-window -x 91 -y 17; shows '^17 91'");
}

TEST_USERS(terminal, it_is_restored_however_the_job_ends, ext4)
{
    IN_TMUX(
        "printf '%s\\n' 'stty raw -echo; printf \"\\033[?1049h\\033[?25lfull\"; exec sleep 600' >job\n"
        "is_whole() { is_restored; test $(tmux display -p '#{alternate_on}#{cursor_flag}') = 01; }\n"
        "for signal in TERM HUP; do\n"
        "  enter 'uxrun --name t --discard sh job'; shows ^full; kill -$signal $(server_of t); is_whole\n"
        "done\n"
        /* This job's screen is soon gone, so the test reads all that was sent to the terminal. */
        "tmux pipe-pane \"cat >$T/sent\"; enter 'uxrun --discard --timeout 3 sh job'; shows 'timed out'\n"
        "is_whole; eventually \"grep -qa 25lfull $T/sent\"\n"
        "enter 'uxrun --name k sleep 600'; is_raw; kill -KILL $(server_of k); is_restored");
}

/* The process that restores the terminal is held back, so that the shell reads it while raw. */
TEST_ON(terminal, the_shell_outlives_a_run_that_is_killed, ext4, user)
{
    IN_TMUX("enter 'uxrun --name k sleep 600'; is_raw; runs sleep; server=$(server_of k)\n"
            "guard=$(pgrep -P $server | while read -r pid; do\n"
            "  [[ $(readlink /proc/$pid/fd/0) != socket:* ]] || echo $pid; done)\n"
            "kill -STOP $guard; kill -KILL $server; shows 'out>$'\n"
            "eventually \"[[ \\$(ps -o stat= -p $(tmux display -p '#{pane_pid}')) = S* ]]\"\n"
            "kill -CONT $guard; is_restored");
}

TEST_USERS(terminal, pipes_and_redirections_pass_through, ext4)
{
    IN_TMUX(
        "enter \"printf 'a\\\\0\\\\n' | uxrun sh -c 'cat; test -t 2 && ! test -t 1' >$T/out; echo got \\$?\"\n"
        "shows '^got 0'; printf 'a\\0\\n' | cmp - $T/out\n"
        "enter \"uxrun sh -c 'read x; echo b\\$x' | tr b c\"; runs sh; enter 1; shows c1$; is_restored\n"
        "enter \"uxrun sh -c 'echo ready; sleep 600' | bash -c 'head -n1; read -n1 k </dev/tty; echo key \\$k'\"\n"
        "shows ^ready; is_raw; press q; shows 'key q'; press C-c; shows 'status 130'; is_restored\n"
        "enter \"true | uxrun sh -c 'stty -echo </dev/tty; echo ask; read x </dev/tty; echo got \\${#x}'\"\n"
        "shows ^ask; enter secret; shows '^got 6'; not grep secret <(screen); is_restored");
}

TEST_USERS(terminal, a_job_in_the_background_leaves_the_keys_alone, ext4)
{
    IN_TMUX("enter \"uxrun sh -c 'echo up; read x; echo got \\$x' &\"; shows 'up$'; is_restored\n"
            "enter fg; shows 'Stopped|echo up.*x.$'; enter 7; shows '^got 7'");
}

/* More than the screen's thread can pass on in the moment before the job stops. */
TEST_ON(terminal, all_that_a_job_wrote_shows_before_it_stops, ext4, user)
{
    IN_TMUX("for n in $(seq 2001 2020); do\n"
            "  enter \"uxrun sh -c 'seq $n; read x' &\"; shows \"^$n\"\n"
            "  enter fg; is_raw; enter done; is_restored; enter clear\n"
            "done");
}

TEST_USERS(terminal, a_job_cannot_type_into_any, ext4)
{
    IN_TMUX(
        "echo 'ioctl STDIN, $_, $c = \"x\" or print \"$!\\n\" for 0x5412, 0x100005412' >type.pl\n"
        "enter 'uxrun perl type.pl'; shows 'violation: syscall TIOCSTI'\n"
        "test $(screen | grep -c 'not permitted') = 2");
}

TEST_ON(terminal, a_job_cannot_answer_its_own_review, ext4, user)
{
    IN_TMUX("enter \"uxrun --review bash -c 'touch f; stty -icanon; echo ready; read -n2'\"\n"
            "shows ^ready; enter abc; shows 'eep for later'; enter d; shows 'is dropped'\n"
            "enter \"uxrun --review sh -c 'touch g; echo set; read x'\"; shows ^set\n"
            "tmux send-keys -l $'job\\rc\\r'; shows 'committed r1'; test \"$(ls)\" = g");
}
