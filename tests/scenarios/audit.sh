# shellcheck shell=bash
# The audit log: what it contains, and that it cannot be altered unnoticed.
# shellcheck source=tests/support/network.sh
. "$TESTS"/support/network.sh

# One line for each record that has no target, or is about the workspace or rm.
summarize_records() {
    field 'select(.target // "/mnt/disk/work" | test("^/mnt/disk/work|bin/rm"))
        | [.transaction, .agent, .kind, .target, .detail, .outcome, .revision] | map(values) | join(" ")' \
        uxfs audit --json | sed "s|$W/||g" | sort
}

# @test all
it_has_all_that_a_run_did_even_if_that_is_dropped() {
    echo 1 | tee old >gone
    policy 'agent a' 'allow write **'
    with_policy sh -c 'cat old old >new; echo >>old; mv gone moved'
    uxrun --discard rm old
    prints_block summarize_records <<'END'
t1 a change moved R from gone
t1 a change new A
t1 a change old M
t1 a commit 1
t1 a outcome committed 1
t1 a read old
t1 a run
t1 a write moved rename from gone
t1 a write new create
t1 a write old modify
t2 exec /usr/bin/rm rm old
t2 outcome dropped
t2 run
t2 write old delete
END
    has "^$(id -un)\$" field .user uxfs audit --json
}

runs_selected_by() { field .transaction uxfs audit --kind run "$@" --json; }

# @test users ext4
it_is_filtered_by_transaction_agent_kind_and_time() {
    local between
    policy 'agent a'
    with_policy --name one true
    between=$(date -Ins | tr , .)
    uxrun --name two true
    prints one runs_selected_by one
    prints one runs_selected_by --agent A
    prints two runs_selected_by --since "$between"
    prints one runs_selected_by --until "$between"
    prints $'one\ntwo' runs_selected_by --since 1h
    prints '' runs_selected_by --until 2001-01-01
    policy 'deny setuid **'
    exits 120 with_policy -- install -m 4755 /dev/null f
    prints "$W/f" field .target uxfs audit --kind setuid --json
    exits 2 uxfs audit --kind raed
    said_text "did you mean 'read'?"
    exits 2 uxfs audit --since tuesday
    said 'give it a time'
}

# @test users ext4
it_contains_no_variables_value() {
    as_root serve_web
    export TOKEN="hunter'two"
    not uxrun --allow-net web.test --env TOKEN --env KEY=opensesame -- sh -c \
        '/bin/echo "$TOKEN" $KEY opensesame; touch $KEY; env OWN_KEY=swordfish true; curl -s web.test/$KEY?t=1'
    uxfs approve
    has KEY cat "$(store)"/audit.log
    has '\(GET /\$KEY\?t=1\)' uxfs audit --kind request
    lacks 'hunter|opensesame|swordfish' cat "$(store)"/audit.log
}

# is_found_out MESSAGE COMMAND...: after the command, verify fails with that first line, in which N is
# any number. A later run does not cover the damage up. Then the log is put back.
is_found_out() {
    "${@:2}"
    not uxfs audit verify 2>"$T"/said
    prints "$1" sed -E 's/^uxfs: //; s/[0-9]+/N/g; q' "$T"/said
    uxrun true
    not uxfs audit verify
    cp "$T"/audit.* "$(store)"
}

# @test on ext4 user
verify_finds_each_kind_of_tampering() {
    local log
    uxrun touch a
    uxrun touch b
    prints '' uxfs audit verify
    log=$(store)/audit.log
    cp "$(store)"/audit.* "$T"
    is_found_out 'record N was edited' sed -i 3s/t1/t9/ "$log"
    is_found_out 'record N is missing: removed from the log' sed -i 3d "$log"
    is_found_out 'record N is missing: removed from the log' sed -i 1d "$log"
    is_found_out 'record N is missing: the log was truncated' sed -i '$d' "$log"
    is_found_out 'record N is missing: the log was truncated' truncate -s-9 "$log"
    is_found_out 'record N is out of order, or repeated' sed -i 3p "$log"
    is_found_out 'line N is not a record' sed -i 3ijunk "$log"
    is_found_out 'records N to N are missing: the log was truncated' truncate -s0 "$log"
    is_found_out 'records N to N are missing: the log was truncated' rm "$log"
    is_found_out 'audit.head is missing, so the log may have been truncated' rm "${log%.log}.head"
}

# @test on ext4 user
a_write_that_a_crash_tore_is_no_tampering() {
    local i
    uxrun true
    printf '{"seq":99,"ti' >>"$(store)"/audit.log
    uxfs audit verify
    uxrun true
    uxfs audit verify

    for i in {1..8}; do uxrun touch "$i" & done
    wait
    uxfs audit verify
    prints 8 count_lines uxfs audit --kind commit
}

# @test users ext4
nothing_commits_if_it_cannot_be_written() {
    local log
    uxrun --keep --name t touch f
    log=$(store)/audit.log
    start_job 'touch g' true --name u
    mv "$log" "$T"/log
    mkdir "$log"
    job_exits 125
    exits 125 uxrun touch h
    said 'cannot write the audit log'
    exits 1 uxfs commit t
    said 'cannot write the audit log'
    prints '' ls

    rmdir "$log"
    mv "$T"/log "$log"
    uxfs commit t
    uxfs commit u
    prints $'f\ng' ls
}

# @test on ext4 user
a_flood_is_folded_and_crowds_out_no_refusal() {
    exits 120 uxrun sh -c 'cd /tmp; seq 15000 | xargs mkdir; cat /etc/shadow'
    uxfs audit --kind write --json >"$T"/writes
    prints true jq -s 'length < 10010' "$T"/writes
    prints 15000 jq -s 'map(.count // 1) | add' "$T"/writes
    prints '/tmp/*' jq -rs 'map(select(.folded).target) | unique[]' "$T"/writes
    uxfs audit --kind refusal --json >"$T"/refusals
    prints /etc/shadow jq -rs 'map(.target) | unique[]' "$T"/refusals
}

# @test on ext4 user
control_characters_never_come_out_raw() {
    local name=$'a\e[2J\a\x7f\xc2\x9b\xff\r'
    policy 'ask write **' 'deny read **/*.key'
    echo 1 >"$name.key"
    {
        not with_policy sh -c 'touch "$0"; cat "$0.key" 2>&-' "$name"
        uxfs audit
        uxfs audit --json
        uxfs status
        uxfs status --json
        uxfs diff
        uxfs diff --stat
        uxfs list
        not uxfs commit
    } >"$T"/out 2>&1
    test "$(grep -c 2J "$T"/out)" -gt 12
    iconv "$T"/out >/dev/null
    exits 1 grep -aP '[^\t\P{Cc}]' "$T"/out
}

uxfs_as_root() { as_root env HOME=/mnt/nowhere uxfs "$@"; }

# @test on ext4 user
root_can_read_a_users() {
    uxrun --name mine touch f
    has 'tester mine' uxfs_as_root audit
    uxfs_as_root audit verify --user tester
    uxfs_as_root stats --user 4242
    exits 1 uxfs audit --user root
    said 'only root'
}

# @test users ext4
stats_follow_each_run_to_its_end() {
    uxrun --check true touch a
    not uxrun false
    not uxrun cat /etc/shadow
    uxrun --keep --name k touch b
    uxfs commit k
    uxrun --keep --name d touch c
    uxfs abort d
    uxrun --keep touch e
    uxrun true
    start_job true true
    kill -KILL $!
    not wait $!
    uxfs list >/dev/null

    uxfs stats --json >"$T"/stats
    prints 8 jq .runs "$T"/stats
    prints 3 jq .committed "$T"/stats
    prints 2 jq .rolled_back "$T"/stats
    prints 1 jq .refused "$T"/stats
    prints 2 jq .unsettled "$T"/stats
    prints 0.5 jq .rollback_rate "$T"/stats
    prints 0.875 jq .complete_share "$T"/stats
    prints 3 jq .recoveries "$T"/stats
    prints true jq '.recovery_seconds.median > 0' "$T"/stats
    prints 'rollback rate     50.0%' matching rate uxfs stats
}

start_journald() {
    mount -t tmpfs none /run
    mount -t tmpfs none /var/log
    mkdir -p /run/systemd/{journal,journald.conf.d}
    echo 0123456789abcdef0123456789abcdef >/mnt/id
    mount --bind /mnt/id /etc/machine-id
    printf '[Journal]\nReadKMsg=no\nAudit=\n' >/run/systemd/journald.conf.d/a.conf
    setsid unshare -Ur /lib/systemd/systemd-journald &>/mnt/served &
    echo $! >>/mnt/servers
    eventually test -S /run/systemd/journal/socket
}

# @test on ext4 root
it_goes_to_journald_too() {
    local hash
    start_journald
    not uxrun cat /etc/shadow
    eventually 'has . journalctl -q UXFS_OUTCOME=refused'
    journalctl -t uxfs -p warning -o json >"$T"/warnings
    prints /etc/shadow jq -rs 'map(.UXFS_TARGET) | unique[]' "$T"/warnings
    hash=$(journalctl -n1 -t uxfs -o json | jq -er .UXFS_HASH)
    prints 1 grep -c "$hash" "$(store)"/audit.head
}
