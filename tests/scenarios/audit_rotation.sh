# shellcheck shell=bash
# The audit log as segments: it is small, it reads as one, and it still shows any tampering.

# A run with enough events to fill a segment.
busy_run() { uxrun --name "$1" -- sh -c 'cd /tmp; seq 400 | xargs mkdir'; }

segments() { find "$(store)"/audit -type f -printf '%f\n' | sort | paste -sd' '; }
writes() { uxfs audit "$@" --kind write | wc -l; }

# Checks the chain as docs/store-format.md describes it, from what `uxfs audit --json` prints.
chain_holds() {
    uxfs audit --json | python3 -c '
import hashlib, json, sys
previous = ""
for number, line in enumerate(sys.stdin, 1):
    record = json.loads(line)
    stored = record.pop("hash")
    body = json.dumps(record, separators=(",", ":"))[:-1]
    assert record["seq"] == number, line
    assert "recovery_seconds" in record or hashlib.sha256((previous + body).encode()).hexdigest() == stored, line
    previous = stored
print(previous)' >"$T"/last
    prints "$(cat "$T"/last)" field .hash uxfs audit verify --json
}

# rewrite SEGMENT SED-SCRIPT: as someone would who knows the format.
rewrite() { zstd -dc "$1" | sed "$2" | zstd -q >"$T"/forged && mv "$T"/forged "$1"; }

# @test users ext4
it_reads_and_verifies_as_one_log() {
    busy_run one
    uxrun --name two touch a
    busy_run three
    uxrun --name four touch b
    prints '00000001.zst 00000002.zst' segments
    prints 'one two three four' eval 'field .transaction uxfs audit --kind run --json | xargs'
    prints 400 writes three
    prints '[4,4]' field '[.runs, .complete]' uxfs stats --json
    chain_holds
}

# @test on ext4 user
it_takes_less_than_a_tenth_of_its_text() {
    uxrun -- sh -c 'mkdir src; cd src; seq -f file%g.c 2000 | xargs touch'
    test $(($(du -cB1 "$(store)"/audit* | tail -n1 | cut -f1) * 10)) -lt "$(uxfs audit --json | wc -c)"
}

# @test on ext4 user
a_long_run_rotates_before_it_ends() {
    start_job 'cd /tmp; seq -f "%0250g" 9000 | xargs mkdir' true --name t
    eventually test -e "$(store)"/audit/00000001.zst
    uxfs audit verify
    job_exits 0
    prints 9000 writes t
    chain_holds
}

# found PATTERN: the harm that was just done is reported, also after more runs. Then undoes it.
found() {
    exits 1 uxfs audit verify
    said "$1"
    busy_run later
    exits 1 uxfs audit verify
    rm -r "$(store)"/audit*
    cp -a "$T"/saved/. "$(store)"
    uxfs audit verify
}

# @test on ext4 user
a_segment_that_was_removed_or_altered_is_found() {
    busy_run one
    busy_run two
    busy_run three
    mkdir "$T"/saved
    cp -a "$(store)"/audit* "$T"/saved
    local first second last
    first=$(store)/audit/00000001.zst second=$(store)/audit/00000002.zst last=$(store)/audit/00000003.zst

    rm "$first"
    found 'records 1 to [0-9]+ are missing: removed'
    rm "$second"
    found 'records [0-9]+ to [0-9]+ are missing: removed'
    rm "$last"
    found 'records [0-9]+ to [0-9]+ are missing: the log was truncated'
    rm "$(store)"/audit.head
    found 'audit.head is missing'
    cp "$first" "$second"
    found 'record 1 is out of order'
    truncate -s-1 "$second"
    found 'audit/00000002.zst is damaged'
    truncate -s0 "$second"
    found 'audit/00000002.zst is damaged'
    printf garbage | dd of="$second" bs=1 seek=900 conv=notrunc status=none
    found 'audit/00000002.zst is damaged'
    rewrite "$first" 150s/one/two/
    found 'one of records 101 to 200 was edited'
    rewrite "$first" 150d
    found 'record 150 is missing'
    rewrite "$first" 150ijunk
    found 'line 150 of audit/00000001.zst is not a record'
    rewrite "$last" '150s/three/other/; 2,$s/,"hash":"[0-9a-f]*"//'
    found 'was edited'
}

# @test on ext4 user
a_damaged_segment_is_named_and_hides_no_other() {
    busy_run one
    busy_run two
    truncate -s9 "$(store)"/audit/00000001.zst
    exits 1 uxfs audit --kind run >"$T"/runs
    said '00000001.zst is damaged'
    has ' two run' cat "$T"/runs
    exits 1 uxfs stats
}

# @test on ext4 user
compression_neither_hides_an_edit_nor_makes_a_torn_write_one() {
    uxrun --name one touch a
    printf '{"seq":99,"target":"a}' >>"$(store)"/audit.log
    busy_run two
    prints 00000001.zst segments
    uxfs audit verify
    uxrun --name three touch b
    sed -i 2s/three/other/ "$(store)"/audit.log
    exits 1 uxfs audit verify
    cp "$LAST_SAID" "$T"/before
    busy_run four
    exits 1 uxfs audit verify
    prints "$(cat "$T"/before)" cat "$LAST_SAID"
}

# @test on ext4 user
writers_and_readers_can_be_at_work_while_it_rotates() {
    local writer writers=()
    uxrun true
    for writer in a b c d; do
        for i in 1 2 3 4; do busy_run "$writer$i"; done &
        writers+=($!)
    done
    while [ -n "$(jobs -r)" ]; do uxfs audit verify 2>"$T"/said || fail "$(cat "$T"/said)"; done
    for writer in "${writers[@]}"; do wait "$writer"; done
    prints 6400 writes
    chain_holds
}

# Interrupts each durable step of an abort whose record makes the log rotate.
# Usage: sweep_rotation die | eio | cut
sweep_rotation() {
    local step status plain=0
    # shellcheck source=tests/support/sweep.sh
    . "$TESTS"/support/sweep.sh
    for ((step = 1; ; step++)); do
        uxrun --keep --name t touch f
        pad_log
        uxfs audit --json >"$T"/before
        sync -f "$T"
        status=$(fault "$step" "${1/cut/die:$CUT}" abort t)
        [ "$status" != "$UNREACHED" ] || break
        eventually '! is_running uxfs uxrun'
        [ "$1" != cut ] || restart_from_cut
        if compgen -G "$(store)/audit/*.log"; then plain=$((plain + 1)); fi
        uxfs audit verify
        uxfs audit --json >"$T"/after
        cmp -n "$(stat -c%s "$T"/before)" "$T"/before "$T"/after
        uxfs abort t || true
        busy_run next
        uxfs audit verify
        lacks 'log|part' segments
    done
    test "$plain" -gt 0
}

# Brings the log to just below the size at which it rotates, with records that are chained by hand.
pad_log() {
    python3 - "$(store)"/audit.log "$(field .records uxfs audit verify --json)" \
        "$(field .hash uxfs audit verify --json)" <<'END'
import hashlib, sys
path, number, previous = sys.argv[1], int(sys.argv[2]), sys.argv[3]
with open(path, "a") as log:
    while (room := 65536 - 200 - log.tell()) > 0:
        number += 1
        body = '{"seq":%d,"kind":"read","target":"%s"' % (number, "x" * min(room, 300))
        previous = hashlib.sha256((previous + body).encode()).hexdigest()
        log.write('%s,"hash":"%s"}\n' % (body, previous))
END
}

# @test on ext4 user
a_crash_while_it_rotates_loses_nothing() {
    sweep_rotation die
}

# @test on ext4 user
an_error_while_it_rotates_loses_nothing() {
    sweep_rotation eio
}

# @test bases root
a_power_cut_while_it_rotates_loses_nothing() {
    sweep_rotation cut
}
