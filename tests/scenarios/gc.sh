# shellcheck shell=bash
# What automatic gc spares.

oldest() { field '.[-1].revision' uxfs log --json; }

# @test bases user
what_was_just_removed_is_spared_whatever_its_size() {
    head -c 4M /dev/urandom | tee "$T"/copy >large
    uxfs init
    uxfs gc --save --size 1M
    uxrun -- rm large
    exits 0 uxrun -- touch a
    said 'over its limit.*last 30 days and 100 revisions are spared'
    uxfs undo r1
    cmp large "$T"/copy
}

# @test on ext4 user
a_wrong_clock_leaves_the_last_hundred_revisions() {
    mount_view
    for i in $(seq 103); do echo "$i" >"$V"/f && uxfs commit 2>/dev/null; done
    uxfs unmount "$V"
    uxfs commit
    uxfs gc --save --revisions 1000
    days_later 29 uxrun -- touch a
    prints 1 oldest
    exits 0 days_later 400 uxrun -- touch b
    said 'gc removed r1\.\.r5'
    prints 6 oldest
}

# @test on ext4 user
uncommitted_work_is_never_removed() {
    uxfs init
    uxfs gc --save --transactions 0 --transaction-age 0 --size 1
    exits 120 uxrun --name refused --check false -- touch a
    days_later 400 uxrun -- touch b
    prints '["refused"]' field 'map(.name)' uxfs list --json
    exits 0 uxfs gc
    said 'moved transaction refused to the trash'
    uxfs recover 1
    prints 'A a' uxfs status refused
}
