# shellcheck shell=bash
# What waits for a person's approval, or for a check: commits that are held, and connections.
# shellcheck source=tests/support/network.sh
. "$TESTS"/support/network.sh
# shellcheck source=tests/support/terminal.sh
. "$TESTS"/support/terminal.sh

ask_before_publishing() {
    policy 'ask write pub/**'
    mkdir pub
}

# @test all
a_held_commit_waits_until_it_is_approved_or_rejected() {
    local digest
    ask_before_publishing
    exits 122 with_policy --name t --result "$T"/r sh -c 'echo 1 >pub/f; touch g'
    said 'needs approval: write pub/f'
    prints waiting field '.[].state' uxfs list --json
    exits 122 uxfs commit
    prints '' ls pub
    prints '' uxfs approve t
    prints 1 cat pub/f
    digest=$(jq -er .digest "$T"/r)
    prints "$(id -un)" field .by uxfs audit --kind approval --json
    prints "$digest" field .digest uxfs audit --kind approval --json

    exits 122 with_policy rm pub/f
    prints '' uxfs reject
    prints f ls pub
    uxfs audit --json >"$T"/records
    prints rejected jq -rs '.[-2].answer' "$T"/records
    prints rejected jq -rs '.[-1].outcome' "$T"/records
}

# @test users ext4
it_is_bound_to_the_changes_that_were_shown() {
    local change digest
    ask_before_publishing
    with_policy --name t --keep sh -c 'echo 1 >pub/f; seq 99999 >big; mkdir d; touch d/f'
    for change in 'echo 2 >pub/f' 'chmod +x pub/f' 'touch other' 'chmod 777 d' 'setfattr -n user.a big' \
        'printf x | dd of=big bs=1 seek=99999 conv=notrunc'; do
        uxfs diff >/dev/null
        exits 122 uxrun --name t sh -c "$change"
        exits 122 uxfs approve
    done
    uxfs diff >/dev/null
    exits 120 uxrun --name t sh -c '! cat /etc/shadow'
    exits 120 uxfs approve
    prints pub ls

    exits 120 uxfs approve --digest "$(printf %064d 0)"
    said 'not the changes that were shown'
    digest=$(field .digest uxfs status --json)
    uxfs approve --digest "$digest"
    prints 2 cat pub/f
}

# @test users ext4
a_job_cannot_approve_itself() {
    local store
    ask_before_publishing
    exits 122 with_policy --name t touch pub/f
    store=$(store)
    uxrun sh -c '! uxfs approve t'
    uxrun sh -c "! UXFS_STORE=${store%/*} uxfs approve t"
    uxrun sh -c "! ls $store/stages"
    test ! -e pub/f
}

# @test users ext4
a_terminal_shows_the_reasons_and_takes_only_what_is_typed_after_them() {
    open_terminal
    enter "uxrun sh -c 'touch f; cat /etc/shadow; echo ready; read x' "
    shows ^ready
    tmux send-keys -l $'x\ra\r' # a line for the job, and an approval that comes too early
    shows 'violation: read /etc/shadow'
    shows 'a.pprove'
    enter k
    shows 'is refused'
    test ! -e f

    wipe
    enter "uxrun sh -c 'touch g; cat /etc/shadow; true'"
    shows 'a.pprove'
    enter approve
    shows 'committed r1'
    test -e g
    has "approved by $(id -un)" uxfs audit --kind approval
    is_restored
}

fetch_beside_rules() { with_policy --allow-net other.test sh -c "curl -s $1; true"; }

# @test users ext4
rules_on_the_network_block_or_deny() {
    local host
    as_root serve_web
    policy 'allow connect *.test' 'block connect other.test' 'deny connect a.wild.test:80' \
        'deny connect 2001:db8::/32'
    prints hello fetch_beside_rules web.test
    prints '' fetch_beside_rules other.test
    for host in a.wild.test six.test nowhere.example; do
        exits 120 fetch_beside_rules $host >"$T"/out
        prints '' cat "$T"/out
    done
    policy 'default connect block'
    prints '' with_policy sh -c 'curl -s web.test; curl -s 203.0.113.10; true'
    prints '' uxrun --allow-net web.test bash -c 'echo >/dev/udp/web.test/443; true'
}

# @test users ext4
a_connection_waits_for_its_answer_and_nothing_else_does() {
    as_root serve_web
    policy 'ask connect web.test' 'ask connect other.test' 'allow connect wild.test'
    start_job 'curl -s web.test >a & curl -s other.test >b & curl -s wild.test >c' \
        'wait; curl -s web.test >>a' --policy "$T"/p --name t 2>"$T"/said
    eventually 'prints 2 grep -c "asks to connect" $T/said'
    not uxfs approve t
    uxfs approve t --connect web.test:80
    uxfs reject t --connect other.test:80
    job_exits 0
    prints $'hello\nhello' cat a
    prints_exactly '' cat b
    prints hello cat c
    prints_block field '.answer + " " + .question' uxfs audit --kind approval --json <<'END'
approved connect web.test:80
rejected connect other.test:80
END
    exits 56 with_policy --ask-timeout 0.2 curl -s web.test
    said 'web.test:80: it was not approved'
}

# @test users ext4
a_question_on_the_terminal_is_out_of_the_jobs_reach() {
    as_root serve_web
    open_terminal
    policy 'default connect ask'
    enter "uxrun --policy $T/p sh -c 'curl -s web.test >a & echo y; read line; echo \$line >b; wait'"
    shows 'let the job connect to web.test:80'
    sleep 0.4 # keys that come right after a question are ignored
    enter y
    is_raw
    enter mine
    shows 'committed r1'
    prints hello cat a
    prints mine cat b
    is_restored
}

# @test all
a_check_sees_the_changes_and_leaves_none() {
    prints '' uxrun --env A=b --check 'test $A = b && cmp big /tmp/s && echo junk | tee -a big >junk' \
        sh -c 'seq 99999 | tee big >/tmp/s'
    prints big ls
    prints 99999 tail -n1 big
    prints '' uxfs gc --trash-age 0
    eventually "prints '' ls $(store)/stages"

    exits 120 uxrun --name t --check 'touch junk; exit 3' touch f
    said 'violation: check: it exited with status 3'
    prints 'A f' uxfs status
    exits 120 uxfs commit
    exits 120 uxfs commit --check 'cat /etc/shadow; true'
    uxfs commit --check 'test -e f'
    prints $'big\nf' ls
}

# @test all
a_mounted_view_is_checked_as_it_commits() {
    mount_view
    touch "$V"/f
    exits 120 uxfs commit --check false
    said 'violation: check'
    touch "$V"/late
    test ! -e f
    uxfs commit --check 'test -e late'
    test -e late
}

# @test on ext4 user
a_check_ends_with_the_command_that_waits_for_it() {
    local signal
    for signal in TERM KILL; do
        uxrun --name $signal --check 'echo begun; exec sleep 987' touch a 2>"$T"/$signal &
        eventually grep -q begun "$T"/$signal
        kill -$signal $!
        eventually "not pgrep -xf 'sleep 987'"
        prints 'A a' uxfs status $signal
    done
    prints '' ls
}
