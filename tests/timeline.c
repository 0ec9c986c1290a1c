/* The Timeline Browser, in tmux. */
#include "support/world.h"

#define TERMINAL                                                                                   \
    "source $TESTS/support/terminal.sh; open_terminal; tmux resize-window -x 80 -y 24\n"           \
    "browse() { enter \"${1:-} uxfs timeline\"; shows 'History [12]/'; }\n"

#define THREE_REVISIONS                                                                            \
    "echo zero >a; uxrun -m first -- sh -c 'echo one >a; echo bee >b'\n"                           \
    "uxrun -m second -- sh -c 'echo two >a; touch needle'; uxrun -m third -- rm b\n"

TEST_BASES(timeline, it_browses_searches_and_compares, user)
{
    run(THREE_REVISIONS TERMINAL
        "browse; shows 'r3 .* tester  third'; shows 'D b'; shows '^-bee'; shows 'r0 the oldest state'\n"
        "press Down; shows '^\\+two'; shows 'command: sh -c'; press Tab; press j; shows 'b/needle'\n"
        "press Left; press g; press /; enter NEEDLE; shows 'History 3/5'\n"
        "press /; enter absent; shows 'not found: absent'\n"
        "press Space; press End; shows 'r0\\.\\.r2 1/3'; shows '^-zero'; shows '^\\+two'; shows '^\\*r2'\n"
        "press Space; hides 'r0\\.\\.r2'; press '?'; shows 'Restore the revision'; press x; hides Keys\n"
        "uxrun -m fourth -- touch d; shows fourth; shows 'History 6/6'; press q; is_restored");
}

TEST_BASES(timeline, it_restores_a_file_and_undoes_a_revision, user)
{
    prints(
        THREE_REVISIONS TERMINAL
        "browse; shows '^-bee'; press r; shows 'Restore r3, with 0 changes'; press n; hides Restore\n"
        "press Tab; press r; shows 'Restore b to r2, with 1 change'; press y; press Escape; hides Verify; ls\n"
        "press r; press y; press Enter; shows 'restore +done: r., 1 change'; shows 'Press any'; press x; cat b\n"
        "press /; enter first; shows 'M a'; press u; shows 'conflict: a: changed since'\n"
        "press Up; shows '^\\+two'; press u; press y; press Enter; shows 'undo +done'; cat a",
        "a\nneedle\nbee\none\n");
}

TEST_ON(timeline, it_commits_approves_and_drops, ext4, user)
{
    prints(
        "policy 'agent x' 'allow write **' 'ask write held'; uxrun --keep --name a -- touch plain\n"
        "governed --agent x --keep --name b -- sh -c 'echo 1 >held'; uxrun --keep --name c -- touch junk\n" TERMINAL
        "answer() { press y; press Enter; shows \"$1\"; shows 'Press any'; press x; hides 'Press any'; }\n"
        "go() { press $1; answer \"$2\"; }\n"
        "browse; shows 'A plain'; go c 'commit +done: r1'; press g; shows 'needs approval: write'\n"
        "go c 'it needs approval'; shows '^\\+1'; press a; shows 'y/N'\n"
        "uxrun --keep --name b -- sh -c 'echo 2 >held'; answer 'it has changed since it was shown'\n"
        " shows '^\\+2'; go a 'commit +done: r2'\n"
        "press g; shows 'A junk'; press d; press y; shows 'dropped the changes of c'\n"
        "ls; cat held; uxfs list; uxfs show r2 | grep approved",
        "held\nplain\n2\n    approved by tester\n");
}

TEST_ON(timeline, it_fits_any_size_and_draws_names_as_text, ext4, user)
{
    run("uxrun -m $(printf '漢%.0s' $(seq 40)) -- sh -c 'printf \"\\033[2Jx\\t漢%0200d.\\n\" 0 >日本語'\n" TERMINAL
        "browse; shows '漢 ?>(│|x)'; shows '(│|x)A 日本語'; shows '^\\+\\\\033\\[2Jx +漢0+$'; shows '^0+\\.$'\n"
        "tmux capture-pane -ep | grep -q $'\\e\\[32m'\n"
        "tmux resize-window -x 20 -y 4; shows 'too small'; press j; press k; press '?'; press x\n"
        "tmux resize-window -x 250 -y 50; shows '漢0{200}\\.$'; press C-c; is_restored\n"
        "browse NO_COLOR=1; shows '漢0+'; tmux capture-pane -ep | not grep -E $'\\e\\[([0-9]+;)*3[0-7]m'\n"
        "press q; is_restored; browse LC_ALL=C; shows 'A \\?\\?\\?'");
    exits("uxfs timeline", 1, "the timeline needs a terminal");
}

TEST_BASES(timeline, a_verified_restore_brings_nginx_back, user)
{
    run_as_root("ip link set lo up");
    prints(TERMINAL
           "source $TESTS/support/nginx.sh; start_nginx; answer\n"
           "uxrun -m greet -- sed -i s/welcome/hello/ nginx.conf\n"
           "uxrun -m tidy -- sed -i 's/return 200/return 502/' nginx.conf; sh ~/reload; answer\n"
           "browse; press /; enter greet; shows '^\\+.*hello'; press r; shows '^-.*502'; press y\n"
           "enter 'sh ~/reload && curl -fsS localhost:8080'\n"
           "shows 'snapshot +(done|none)'; shows 'restore +done'; shows 'validate +passed'\n"
           "shows 'rollback +not needed'; shows '(│|x) hello'; answer; press x\n"
           "press /; enter tidy; shows '^\\+.*502'; press r; press y; press Enter\n"
           "shows 'validate +failed with status 22'; shows 'rollback +done.*the old files pass'\n"
           "answer; grep -c 'return 200' nginx.conf",
           "2005022002001\n");
}
