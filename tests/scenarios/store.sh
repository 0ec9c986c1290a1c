# shellcheck shell=bash disable=SC2016
# A store that is damaged, belongs to another user, or has a newer or an older format.

# Makes a store with a revision and transaction t, and copies it to $T/good. Sets STORE.
fill_store() {
    echo old >removed
    uxrun rm removed
    stage 'echo some distinctive text >f; seq 30000 >big; mkdir d; touch d/{1..300}'
    uxfs pack
    await_background
    uxfs fsck
    STORE=$(store)
    cp -a "$STORE" "$T"/good
}

# Puts the good store back, and runs a script in it.
damage_with() {
    cp -a "$T"/good/. "$STORE"
    (cd "$STORE" && eval "$1")
}

# @test on ext4 user
a_newer_or_foreign_one_is_refused() {
    fill_store
    sed -i 's/store 2/store 3/' "$STORE"/format
    exits 1 uxfs commit
    said 'newer format'
    as_root chown 77 "$STORE"
    exits 1 uxfs commit
    said 'belongs to another user'
    prints '' ls -A
}

reports_damage() {
    exits 1 uxfs "$@"
    said damaged
    said hint
}

every_command_reports() {
    damage_with "$1"
    reports_damage fsck
    reports_damage status
    reports_damage commit
    reports_damage mount . "$V" --name t
}

# @test on ext4 user
damage_is_reported_and_never_applied() {
    fill_store
    every_command_reports 'sed -i s/distinctive/Distinctive/ stages/*/rows'
    every_command_reports 'truncate -s 0 stages/*/rows'
    every_command_reports 'truncate -s 12k stages/*/rows'
    every_command_reports 'truncate -s 70000 stages/*/data/*'
    every_command_reports 'rm stages/*/data/*'
    every_command_reports 'truncate -s 8k catalog'
    every_command_reports 'truncate -s 100 catalog'
    every_command_reports ': >format'
    prints '' ls -A

    damage_with 'truncate -s 12k stages/*/rows'
    uxfs abort
    uxfs fsck
}

# Overwrites four bytes of an LMDB file, past its two meta pages; half of the time, at the start of a page.
# Usage: corrupt SEED FILE
corrupt() {
    perl -e 'srand shift; open F, "+<", shift or die;
        $page = 2 + int rand((-s F) / 4096 - 2);
        seek F, $page * 4096 + rand(rand() < .5 ? 40 : 4090), 0;
        print F pack "N", rand 2**32' "$@"
}

# @test on ext4 user
random_corruption_is_harmless_or_reported() {
    local seed status reported=0
    fill_store
    uxfs diff >"$T"/expected
    for seed in {1..150}; do
        echo "seed $seed" >&2
        damage_with "corrupt $seed stages/*/rows"
        status=0
        uxfs diff >"$T"/got 2>"$T"/said || status=$?
        if [ "$status" = 0 ]; then
            cmp "$T"/expected "$T"/got
        else
            test "$status" = 1
            has damaged cat "$T"/said
            reported=$((reported + 1))
        fi
    done
    test "$reported" -gt 50
}

# @test on ext4 root
every_format_opens_whole() {
    local format
    for format in "$TESTS"/formats/*/; do
        bash -eu "$format"/check.sh
        rm -rf "${W:?}"/* ~/.local
    done
}
