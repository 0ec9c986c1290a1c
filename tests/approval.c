/* What waits for a person, or for a check. */
#include "support/world.h"

#define ASKING "policy 'ask write pub/**'; mkdir -p pub\n"
#define WITH_WEB run_as_root("source $TESTS/support/network.sh; make_network; serve_http far 80")

TEST_ALL(approval, a_held_commit_waits_until_it_is_approved_or_rejected)
{
    exits(ASKING "governed --name t --result $T/r sh -c 'echo 1 >pub/f; touch g'", 122,
          "needs approval: write pub/f");
    prints(
        "uxfs list --json | jq -r .[].state; status_of uxfs commit; ls pub; uxfs approve t; cat pub/f\n"
        "uxfs audit --kind approval --json | jq --arg me $(id -un) --slurpfile r $T/r '.by == $me and .digest == $r[0].digest'",
        "waiting\n122\n1\ntrue\n");
    prints(
        "status_of governed rm pub/f; uxfs reject; ls pub; uxfs audit --json | tail -2 | jq -r '.answer // .outcome'",
        "122\nf\nrejected\nrejected\n");
}

TEST_USERS(approval, it_is_bound_to_the_changes_that_were_shown, ext4)
{
    run(ASKING
        "governed --name t --keep sh -c 'echo 1 >pub/f; seq 99999 >big; mkdir d; touch d/f'");
    prints(
        "for change in 'echo 2 >pub/f' 'chmod +x pub/f' 'touch other' 'printf x | dd of=big bs=1 seek=99999 conv=notrunc' "
        "'chmod 777 d' 'setfattr -n user.a big' '! cat /etc/shadow'; do\n"
        "  uxfs diff >/dev/null; status_of uxrun --name t sh -c \"$change\" >/dev/null; status_of uxfs approve\n"
        "done | xargs; ls",
        "122 122 122 122 122 122 120\npub\n");
    exits("uxfs approve --digest $(printf %064d 0)", 120, "not the changes that were shown");
    prints("uxfs approve --digest $(uxfs status --json | jq -r .digest); cat pub/f", "2\n");
}

TEST_USERS(approval, a_job_cannot_approve_itself, ext4)
{
    run(ASKING
        "not governed --name t touch pub/f; store=$(store)\n"
        "uxrun sh -c \"! uxfs approve t && ! UXFS_STORE=${store%/*} uxfs approve t && ! ls $store/stages\"; not test -e pub/f");
}

TEST_USERS(approval, a_terminal_shows_the_reasons_and_takes_only_what_is_typed_after_them, ext4)
{
    run("source $TESTS/support/terminal.sh; open_terminal\n"
        "enter \"uxrun sh -c 'touch f; cat /etc/shadow; echo ready; read x' \"\n"
        "shows ^ready; tmux send-keys -l $'x\\ra\\r'; shows 'violation: read /etc/shadow'; shows 'a.pprove'; enter k; shows 'is refused'\n"
        "not test -e f; wipe; enter \"uxrun sh -c 'touch g; cat /etc/shadow; true'\"; shows 'a.pprove'\n"
        "enter approve; shows 'committed r1'; test -e g; uxfs audit --kind approval | grep -q \"approved by $(id -un)\"");
}

TEST_USERS(approval, rules_on_the_network_block_or_deny, ext4)
{
    WITH_WEB;
    prints(
        "policy 'allow connect *.test' 'block connect other.test' 'deny connect a.wild.test:80' 'deny connect 2001:db8::/32'\n"
        "for host in web.test other.test a.wild.test six.test nowhere.example; do\n"
        "  governed --allow-net other.test sh -c \"curl -s $host; true\" || echo $?; done | xargs\n"
        "policy 'default connect block'; governed sh -c 'curl -s web.test; curl -s 203.0.113.10; true'\n"
        "uxrun --allow-net web.test bash -c 'echo >/dev/udp/web.test/443; true'",
        "hello 120 120 120\n");
}

TEST_USERS(approval, a_connection_waits_for_its_answer_and_nothing_else_does, ext4)
{
    WITH_WEB;
    run("policy 'ask connect web.test' 'ask connect other.test' 'allow connect wild.test'");
    prints(
        "start_job 'curl -s web.test >a & curl -s other.test >b & curl -s wild.test >c' 'wait; curl -s web.test >>a' "
        "--policy $T/p --name t 2>$T/said\n"
        "eventually '[ $(grep -c \"asks to connect\" $T/said) = 2 ]'; not uxfs approve t\n"
        "uxfs approve t --connect web.test:80; uxfs reject t --connect other.test:80; finish_job; wc -l [abc] | xargs\n"
        "uxfs audit --kind approval --json | jq -r '.answer + \" \" + .question'",
        "0\n2 a 0 b 1 c 3 total\napproved connect web.test:80\nrejected connect other.test:80\n");
    exits("governed --ask-timeout 0.2 curl -s web.test", 56, "web.test:80: it was not approved");
}

TEST_USERS(approval, a_question_on_the_terminal_is_out_of_the_jobs_reach, ext4)
{
    WITH_WEB;
    run("source $TESTS/support/terminal.sh; open_terminal; policy 'default connect ask'\n"
        "enter \"uxrun --policy $T/p sh -c 'curl -s web.test >a & echo y; read line; echo \\$line >b; wait'\"\n"
        "shows 'let the job connect to web.test:80'; sleep 0.4; enter y; is_raw; enter mine; shows 'committed r1'\n"
        "test \"$(cat a b | xargs)\" = 'hello mine'; is_restored");
}

TEST_ALL(approval, a_check_sees_the_changes_and_leaves_none)
{
    prints(
        "uxrun --env A=b --check 'test $A = b && cmp big /tmp/s && echo junk | tee -a big >junk' sh -c 'seq 99999 | tee big >/tmp/s'\n"
        "ls; tail -1 big; uxfs gc --trash-age 0; eventually \"[ -z \\\"\\$(ls $(store)/stages)\\\" ]\"",
        "big\n99999\n");
    exits("uxrun --name t --check 'touch junk; exit 3' touch f", 120,
          "violation: check: it exited with status 3");
    prints(
        "uxfs status; status_of uxfs commit; status_of uxfs commit --check 'cat /etc/shadow; true'\n"
        "uxfs commit --check 'test -e f'; ls",
        "A f\n120\n120\nbig\nf\n");
}

TEST_ALL(approval, a_mounted_view_is_checked_as_it_commits)
{
    exits("mount_view; touch $V/f; uxfs commit --check false", 120, "violation: check");
    run("touch $V/late; not test -e f; uxfs commit --check 'test -e late'; test -e late");
}
