# shellcheck shell=bash disable=SC2016
# A policy's rules on paths, programs and system calls, as they are enforced on a job or a mounted view.

# Runs a job under the policy. It must be refused, and must print nothing: not the file that it was after.
is_refused() { prints '' exits 120 with_policy "$@"; }

# @test all
a_named_agent_has_only_what_it_is_given() {
    mkdir -p data/2024 private
    echo rows >data/2024/a.csv
    echo no | tee data/b.txt private/c >top
    policy 'agent a' 'allow read data/**/*.csv' 'allow write out/reports/**'

    prints rows exits 0 with_policy sh -c 'cat data/2024/a.csv data/b.txt top private/c; ls private; true'
    prints 4 grep -c 'refused read' "$LAST_SAID"
    prints '.: data private top data: 2024 b.txt' exits 0 with_policy sh -c 'ls . data | xargs'
    did_not_say 'refused read'

    prints made exits 0 with_policy sh -c 'echo x >data/2024/a.csv; touch new; rm top; chmod 600 top
        mv top out; mkdir other
        mkdir -p out/reports; echo made >out/reports/r; cat out/reports/r; touch /tmp/scratch'
    did_not_say 'refused read'
    find . -type f | sort | prints './data/2024/a.csv ./data/b.txt ./out/reports/r ./private/c ./top' xargs
    prints rows cat data/2024/a.csv
    prints made cat out/reports/r
    prints $'no\nno\nno' cat data/b.txt private/c top
}

# @test users ext4
a_denied_read_refuses_the_run_and_listing_does_not() {
    mkdir d
    echo secret >d/a.key
    policy 'deny read **/*.key'
    with_policy sh -c 'ls -lR >listing; find . | xargs stat >/dev/null'
    test -s listing

    is_refused --result "$T"/r sh -c 'cat d/a.key; echo work >f; echo s >/tmp/s'
    said 'violation: read d/a.key: '
    prints '["refused",120,0,true]' jq -c '[.outcome, .status, .job_status, .kept]' "$T"/r
    prints read jq -r '.violations[0].action' "$T"/r
    test ! -e f
    prints refused field '.[].state' uxfs list --json
    prints 'A f' uxfs status
    uxfs diff --scratch | prints +s tail -n1
    exits 120 uxfs commit

    is_refused --keep sh -c 'cat d/a.key; exit 3'
    is_refused --discard sh -c 'cat d/a.key; exit 3'
    is_refused --timeout 1 sh -c 'cat d/a.key; sleep 60; exit 3'
    prints 3 field length uxfs list --json
}

cannot_read() { is_refused --read "$T"/far --root --discard sh -c "$1"; }

# @test all
no_other_way_leads_to_a_denied_file() {
    mkdir -p vault/in plain "$T"/far
    echo secret | tee vault/in/f a.key "$T"/far/f >"$T"/real
    ln -s "$T"/real linked.key
    ln -s "$T"/far ~/near
    policy 'deny read vault' 'deny read **/*.key' 'deny read ~/near/**'

    cannot_read 'mv a.key b; cat b'
    cannot_read 'ln a.key b; cat b'
    cannot_read 'ln -s a.key b; cat b'
    cannot_read 'mv vault v; cat v/in/f'
    cannot_read 'mv vault/in plain/; cat plain/in/f'
    cannot_read 'probe exchange plain vault; cat plain/in/f'
    cannot_read 'exec 3<a.key; rm a.key; cat <&3'
    cannot_read 'echo >>a.key; chmod 777 a.key; cat a.key'
    cannot_read 'mv a.key /tmp/b; cat /tmp/b'
    cannot_read 'mount --bind vault plain; cat plain/in/f'
    cannot_read 'cat ~/sandbox/a.key'
    cannot_read 'cat linked.key'
    cannot_read "cat $T/real"
    cannot_read "cat $T/far/f"
    cannot_read "mv $T/far /tmp/x; cat /tmp/x/f"
    cannot_read 'perl -e "open F, q(a.key); syscall 9, 0, 9, 1, 0x8002, fileno F, 0"' # mmap

    exits 122 with_policy rm linked.key
    said 'leads through this link'
    with_policy sh -c 'mv a.key plain/b.key && mv plain moved'
    test -e moved/b.key
}

# @test users ext4
a_rule_covers_a_file_that_is_made_later() {
    policy 'deny read **/*.key'
    start_job ls 'cat late.key || true' --policy "$T"/p
    echo secret >late.key
    job_exits 120
}

# The job is refused, and has staged nothing but CHANGES. Usage: cannot_write SCRIPT [CHANGES]
cannot_write() {
    is_refused --root sh -c "$1; true"
    prints "${2:-}" uxfs status
    prints '' uxfs reject
}

# @test all
no_other_way_changes_a_guarded_file() {
    mkdir -p up/locked
    echo old | tee up/locked/f >free
    policy 'deny write up/locked/**'

    cannot_write 'echo x >>up/locked/f'
    cannot_write ': >up/locked/f'
    cannot_write 'rm up/locked/f'
    cannot_write 'chmod 0 up/locked/f'
    cannot_write 'touch up/locked/g'
    cannot_write 'setfattr -n user.a up/locked/f'
    cannot_write 'mv up down'
    cannot_write 'mv free up/locked/f'
    cannot_write 'ln up/locked/f g'
    cannot_write 'fallocate -l9 up/locked/f'
    cannot_write 'ln -s up/locked/f g; echo x >g' 'A g'
    cannot_write 'mv up/locked l'

    ln up/locked/f twin
    is_refused sh -c 'echo x >>twin'
    said 'violation: write up/locked/f'
    uxfs reject
    rm -r up twin
    is_refused sh -c 'mkdir -p new/locked; touch new/locked/f; mv new up'
    said up/locked
}

# @test users ext4
a_rule_applies_in_the_system_directories() {
    policy 'deny read /usr/include/stdio.h'
    is_refused cat /usr/include/stdio.h
    said stdio.h
}

# @test users ext4
a_transaction_retains_its_policy_and_its_violations() {
    echo secret >a.key
    policy 'agent a' 'allow write **' 'deny read *.key' 'agent b'
    with_policy --agent a --name t --keep touch f
    exits 125 with_policy --agent b --name t true
    said "agent a's"
    rm "$T"/p
    exits 120 uxrun --name t --profile apt --discard cat a.key
    said 'deny read \*\.key'
    exits 120 uxrun --name t true
    said 'violation: read a.key'
    mount_view
    not cat "$V"/a.key
    exits 120 uxfs commit
    said 'violation: read a.key'
}

# @test users ext4
a_violation_outlives_a_killed_run() {
    echo secret >a.key
    policy 'deny read *.key'
    start_job 'touch f; ! cat a.key' true --policy "$T"/p
    # shellcheck disable=SC2154
    kill -KILL "$job"
    exits 137 wait "$job"
    exits 120 uxfs commit
    said 'violation: read a.key'
}

# @test users ext4
a_job_cannot_change_a_policy() {
    mkdir real
    ln -s real conf
    echo 'deny read *.key' >real/p
    echo 'deny read **' | tee policy .uxfs.policy >.policy
    exits 120 uxrun --discard --policy conf/p sh -c 'echo >>real/p'
    exits 120 uxrun --discard --policy conf/p sh -c 'rm conf/p'
    exits 120 uxrun --discard --policy conf/p sh -c 'mv real r'
    exits 120 uxrun --discard --policy conf/p sh -c 'ln -sfn /tmp conf'
    exits 122 uxrun sh -c 'cat policy >conf/p'
    said 'real/p: built in: it is the policy of other runs'
}

# @test all
a_mount_obeys_its_policy() {
    mkdir pub
    echo secret >a.key
    policy 'deny read *.key' 'block write top' 'ask write pub/**'
    uxfs mount . "$V" --name t --policy "$T"/p
    not touch "$V"/top
    touch "$V"/a
    uxfs commit
    test -e a

    echo new >"$V"/pub/f
    exits 122 uxfs commit
    said 'needs approval: write pub/f'
    uxfs approve
    test -s pub/f

    not cat "$V"/a.key
    exits 120 uxfs commit
    said 'violation: read a.key'
    uxfs reject
    touch "$V"/b
    uxfs commit
    not cat "$V"/a.key
    has a.key uxfs audit --kind refusal
}

# @test users ext4
programs_are_recorded_and_refused() {
    printf '#!/bin/sh\necho ran\n' >tool
    chmod +x tool
    ln -s /usr/bin/id alias
    policy 'deny exec id' 'block exec ./tool'
    is_refused --discard sh -c 'id; true'
    is_refused --discard sh -c './alias; true'
    is_refused --discard sh -c 'cd /usr/bin; ./id; true'
    prints '' with_policy --discard sh -c './tool; true'
    prints ran with_policy --discard sh -c 'sh ./tool; true'
    is_refused --discard sh -c "python3 -c 'import os; os.execve(os.open(\"alias\", 0), [\"x\"], {})'; true"

    policy 'default exec block' 'allow exec /bin/sh' 'allow exec echo'
    prints yes with_policy sh -c 'id; /bin/echo yes'
    exits 126 with_policy id
    said 'Permission denied'

    uxrun --name n sh -c 'PATH=/none:$PATH; env true "a b"; env true "a b"'
    field '[.target, .detail, .count // 1] | join("|")' uxfs audit n --kind exec --json | tail -n2 >"$T"/last
    prints "/usr/bin/env|env true 'a b'|2" sed -n 1p "$T"/last
    prints "/usr/bin/true|true 'a b'|2" sed -n 2p "$T"/last
}

verdicts_on() { field "select(.target | contains(\"$1\")) | .target + \":\" + .verdict" uxfs audit --kind syscall --json; }

# @test users ext4
dangerous_calls_are_recorded_and_some_refuse_the_run() {
    exits 120 uxrun --name t --root probe calls
    uxrun --name u --root unshare -m true
    prints bpf:deny verdicts_on bpf
    prints io_uring_setup:block verdicts_on uring
    prints unshare:allow verdicts_on unshare
    policy 'deny syscall unshare'
    is_refused --root sh -c 'unshare -m true; true'
    said 'Operation not permitted'
}
