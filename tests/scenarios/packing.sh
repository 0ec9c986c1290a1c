# shellcheck shell=bash
# History stores each piece of a file once, verifies it, and packs it safely in the background.

# shellcheck source=tests/support/sweep.sh
source "$TESTS"/support/sweep.sh
# shellcheck source=tests/support/sweep_history.sh
source "$TESTS"/support/sweep_history.sh

kept_kib() { du -sck --apparent-size "$(store)"/{packs,revisions} | awk 'END { print $1 }'; }
largest_pack() { find "$(store)"/packs -type f -printf '%s %p\n' | sort -n | sed -n '$s/^[0-9]* //p'; }
spoil() { printf spoilt | dd of="$1" bs=1 seek="$2" conv=notrunc status=none; }

# @test bases user
a_commit_is_packed_by_itself() {
    uxrun -- sh -c 'seq 500000 >f'
    uxrun -- rm f
    await_background
    prints '' ls "$(store)"/revisions
    test "$(kept_kib)" -lt 1000
    uxfs undo
    seq 500000 | cmp - f
}

# @test bases user
small_changes_to_a_large_file_keep_little() {
    head -c 12M /dev/urandom | tee "$T"/twin >big
    for _ in 1 2 3; do
        uxrun -- sh -c 'echo x >>big'
        uxrun -- sh -c '{ echo y; cat big; } >new; mv new big'
    done
    uxfs gc
    test "$(kept_kib)" -lt 16000
    uxfs restore r0
    cmp big "$T"/twin
}

# @test bases user
the_same_install_is_kept_once() {
    mkdir "$T"/home/cache
    for i in {1..40}; do head -c 50k /dev/urandom >"$T/home/cache/$i"; done
    for _ in 1 2 3 4; do uxrun --read ~/cache -- sh -c 'rm -rf node_modules; cp -r ~/cache node_modules'; done
    uxfs pack
    test "$(kept_kib)" -lt 2500
}

# @test bases user
holes_are_neither_read_nor_filled() {
    truncate -s 1T sparse && spoil sparse 500000000000
    uxrun -- rm sparse
    uxfs pack
    uxfs undo
    prints spoilt dd if=sparse bs=1 skip=500000000000 count=6 status=none
    prints 1099511627776 stat -c%s sparse
    test "$(du -k sparse | cut -f1)" -lt 100
}

is_refused_as_damaged() {
    exits 1 uxfs undo r2
    said 'version of .* is damaged'
    prints new cat f
    exits 1 uxfs fsck
    said "$1"
}

# @test bases user
a_damaged_pack_is_found_and_never_restored() {
    uxrun -- sh -c 'head -c 1M /dev/urandom >f'
    uxrun -- sh -c 'echo new >f'
    await_background
    spoil "$(largest_pack)" 500000
    is_refused_as_damaged 'a version of f is damaged or missing, which affects r1..r2'
}

# @test bases user
a_damaged_file_that_is_not_packed_yet_is_found_too() {
    hold_packing
    uxrun -- touch other
    seq 9999 >f
    uxrun -- sh -c 'echo new >f'
    local kept
    kept=$(grep -lrx 9999 "$(store)"/revisions/2/0)
    for damage in "spoil $kept 9" ": >$kept" "rm $kept"; do
        eval "$damage"
        is_refused_as_damaged 'a version of f is damaged or missing, which affects r2'
    done
    release_packing
    uxfs pack
    is_refused_as_damaged 'which affects r2'
}

# @test on ext4 user
history_goes_on_after_its_packs_are_lost() {
    echo old >f
    uxrun -- touch other
    uxrun -- sh -c 'echo new >f'
    uxfs pack
    await_background
    rm "$(store)"/packs/*
    is_refused_as_damaged 'affects r0..r2'
    uxrun -- sh -c 'echo newer >f'
    uxfs pack
    uxfs undo
    prints new cat f
    uxfs gc --revisions 1
    uxfs fsck
}

# @test on ext4 user
gc_leaves_no_trace_of_a_removed_version() {
    head -c 1M /dev/urandom >"$T"/home/secret
    uxrun --read ~/secret -- sh -c 'cp ~/secret .; head -c 2M /dev/urandom >stays'
    uxrun -- rm secret
    uxfs gc --revisions 0
    test "$(kept_kib)" -lt 2200
    uxfs fsck
}

# @test on ext4 user
small_packs_are_joined() {
    for i in {1..40}; do
        uxrun -- sh -c "echo $i >f"
        uxfs pack
    done
    test "$(find "$(store)"/packs -type f | wc -l)" -le 32
    uxfs restore r3
    prints 3 cat f
}

# @test on ext4 root
what_was_displaced_stays_as_it_is_on_a_full_disk() {
    head -c 60M /dev/urandom | tee "$T"/twin >big
    fill_disk_to 40
    uxrun -- rm big
    uxfs pack
    rm "$T"/filler
    uxfs undo
    cmp big "$T"/twin
    uxfs gc --revisions 0
    prints '' ls "$(store)"/revisions
}

# `probe` starts no packer, so both revisions are pending afterwards, with an edit between them.
commit_twice() {
    uxrun --keep --name first -- sh -c "seq $1 60000 >large; echo $1 >small"
    uxrun --keep --name second -- sh -c "rm -rf d; mkdir d; echo $1 >d/f"
    prints "$UNREACHED" fault 9999 die first
    dump . >"$T"/first
    echo "by hand $1" >outside
    prints "$UNREACHED" fault 9999 die second
    dump . >"$T"/second
}

has_both_states() {
    local last
    last=$(newest)
    uxfs fsck
    echo spoilt | tee large small outside >d/f
    uxfs restore "r$((last - 1))"
    dump . | diff "$T"/first - || fail_sweep "step $step lost the first state"
    uxfs restore "r$last"
    dump . | diff "$T"/second - || fail_sweep "step $step lost the second state"
}

# sweep_packing ACTION COMMAND...
sweep_packing() {
    local step=0 status=0
    while [ "$status" != "$UNREACHED" ]; do
        step=$((step + 1))
        commit_twice $step
        upset $step "$@"
        has_both_states
    done
    [ "$step" -gt 12 ]
}

# @test crossed root user
packing_may_die() { sweep_packing die pack; }

# @test on ext4 user
packing_may_fail() { sweep_packing enospc pack; }

# @test on ext4 root
packing_may_lose_power() { sweep_packing power pack; }

# @test on ext4 user
repacking_may_die() { sweep_packing die gc 2; }

# @test on ext4 user
a_snapshot_may_die() {
    local step=0 status=0
    uxfs init
    while [ "$status" != "$UNREACHED" ]; do
        step=$((step + 1))
        seq $step 60000 >large
        upset $step die snapshot
        uxfs snapshot --if-changed
        rm large
        uxfs restore "r$(newest)"
        seq $step 60000 | cmp - large
        uxfs fsck
    done
    [ "$step" -gt 8 ]
}

# @test on ext4 user
what_was_published_to_a_source_is_verified_too() {
    mkdir "$T"/far && echo old >"$T"/far/f
    uxfs init
    uxfs source add far "$T"/far --write
    uxrun -- sh -c 'echo new >far/f'
    echo odd >"$(echo "$(store)"/revisions/1/source-*/0.old)"
    exits 1 uxfs undo
    said 'version of .*far/f is damaged'
    prints new cat "$T"/far/f
    exits 1 uxfs fsck
    said 'a version of far/f is damaged or missing, which affects r1'
}

# @test on ext4 root
a_commit_may_be_cut_short_as_it_copies_a_linked_file() {
    local step status landed
    uxfs init
    for action in die power; do
        step=0 status=0 landed=0
        while [ "$status" != "$UNREACHED" ]; do
            step=$((step + 1))
            empty_workspace
            seq $step 9999 >f && ln -f f "$T"/outside
            uxrun --keep --name t -- rm f
            upset $step $action t
            cd "$W" || return
            [ ! -e f ] || continue
            landed=$((landed + 1))
            uxfs pack
            echo later >>"$T"/outside
            uxfs undo
            seq $step 9999 | cmp - f
        done
        [ "$landed" -gt 2 ]
    done
    uxfs fsck
}

# A power cut can do this, since the commit does not wait for its copies.
# @test on ext4 user
a_spoilt_copy_of_a_file_that_was_moved_and_renewed_is_made_good() {
    echo old >log
    uxrun -- sh -c 'mv log log.1; echo new >log'
    uxfs pack
    hold_packing
    chmod u+r log.1 # so that the undo copies it
    uxfs undo
    [ -s "$(store)"/revisions/2/new ]
    truncate -s 0 "$(store)"/revisions/2/new
    for _ in pending packed; do
        uxfs fsck
        has '^\+old' uxfs show r2
        release_packing
        uxfs pack
    done
    uxfs undo
    prints $'new\nold' cat log log.1
}
