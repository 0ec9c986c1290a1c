# shellcheck shell=bash
# Which revisions and transactions `uxfs gc` removes, and which it retains.

revisions() { field '[.[].revision]' uxfs log --json; }
names() { field '[.[].name]' uxfs list --json; }

# Makes that many revisions of 1 MiB each. The file n counts them.
commits() {
    local i
    for i in $(seq "$1"); do
        uxrun -- sh -c "head -c 1M /dev/urandom >f; echo $i >n"
    done
}

# @test all
history_is_retained_by_count_size_and_age() {
    commits 6
    prints '' uxfs gc
    prints '[1,2,3,4,5]' field .revisions uxfs gc -n --revisions 1 --json
    prints '[6,5,4,3,2,1]' revisions
    prints '' uxfs gc --revisions 4
    prints '[6,5,4,3]' revisions
    uxfs gc --size 2.5M
    prints '[6,5]' revisions
    uxfs gc --age 1h
    prints '[6,5]' revisions
    prints '' uxfs restore r4
    prints 4 cat n
    uxfs gc --age 0
    prints '[]' revisions
    prints '' uxfs fsck
    commits 1
    prints '[8]' revisions

    uxfs gc --revisions 0
    cd "$(store)" || return
    eventually prints "''" ls stages
    prints '' ls revisions
    [ ! -e snapshots ] || prints 8 ls snapshots
}

# @test bases user
the_saved_limits_are_the_usual_ones() {
    uxfs init
    prints '' uxfs gc --save --revisions 2
    commits 4
    uxfs gc
    prints '[4,3]' revisions
    commits 1
    uxfs gc --save --size 1.5M
    prints '[5]' revisions
    prints r3..r4 field '[., inputs][-1].target' uxfs audit --kind gc --json
    exits 0 uxfs log
    said 'has 1 revision, keeping 1\.0'
}

# @test on ext4 user
what_an_open_transaction_needs_stays() {
    seq 400000 >big
    commits 1
    stage 'sed -i 1s/1/first/ big'
    uxrun -- sh -c 'echo last >>big'
    exits 0 uxfs gc --revisions 0 --transactions 0 --age 0
    said 'r2 and later ones stay'
    prints '' uxfs commit --merge
    prints first head -n1 big
    prints last tail -n1 big
}

# @test on ext4 user
only_refused_and_interrupted_transactions_expire() {
    local name
    for name in a b c; do
        exits 120 uxrun --name $name --check false -- touch f
    done
    uxrun --keep --name open -- touch g
    uxrun --keep --name worked -- touch h
    exits 120 uxrun --name worked --check false -- touch i
    mount_view
    uxfs gc
    prints '["a","b","c","open","t","worked"]' names
    prints '' uxfs gc --transactions 1
    prints '["c","open","t","worked"]' names
    uxfs gc --transaction-age 0
    prints '["open","t","worked"]' names
    prints expired field '[., inputs][-1].outcome' uxfs audit a --json
    uxfs list | prints 3 grep -c .KiB

    exits 2 uxfs gc --age soon
    said 'give it a number of days'
    exits 2 uxfs gc --revisions=
    said 'give it a whole number'
}
