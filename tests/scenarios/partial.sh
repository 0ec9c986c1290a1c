# shellcheck shell=bash
# Committing some paths, and leaving the rest staged.

# @test all
the_rest_stays_staged() {
    mkdir d
    echo 0 | tee a d/f >d/gone
    stage "echo 1 | tee a >d/f; rm d/gone; mkdir -p new/in; seq 20000 | tee new/in/x >new/y; dump . >$T/all"
    exits 0 uxfs commit -- d new/in/x
    said_text $'committed r1: 3 changes\nuxfs: the rest stays staged'
    prints 0 cat a
    prints 1 cat d/f
    prints f ls d
    prints in ls new
    prints $'M a\nA new/y' uxfs status

    mount_view
    cd "$V"/new
    prints '' uxfs commit -- y
    dump "$V" | diff "$T"/all -
    prints 'M a' uxfs status

    cd "$W"
    uxfs unmount "$V"
    uxfs commit -- a
    dump . | diff "$T"/all -
    prints '' uxfs list
}

# @test bases user
a_conflict_elsewhere_is_no_obstacle_and_stays_one() {
    echo 0 | tee a >b
    stage 'echo 1 | tee a >b'
    echo outside >b
    uxfs commit -- a
    exits 121 uxfs commit
    prints 1 cat a
    prints outside cat b
}

# @test on ext4 user
unlinking_one_name_is_no_edit_of_the_other() {
    echo 0 >a
    ln a b
    stage 'rm a b'
    sleep 0.02 # so that the unlink gives the file another ctime
    uxfs commit -- a
    uxfs commit
    prints '' ls
}

# @test on ext4 user
what_cannot_be_divided_is_refused_whole() {
    mkdir d
    echo 0 | tee a >d/f
    stage 'mv a b; mv d e; echo 1 >e/g'
    uxfs status >"$T"/before
    exits 1 uxfs commit -- b
    said 'a and b are one file, moved or linked'
    exits 1 uxfs commit -- e/g
    said 'no part of it can commit alone'
    exits 1 uxfs commit -- typo
    said 'has no change at'
    exits 2 uxfs commit --check true -- a b
    said '--check takes a whole transaction'
    uxfs status | diff "$T"/before -
    uxfs commit -- a b
    prints $'b\nd' ls
}

# @test on ext4 user
a_part_is_subject_to_the_policy() {
    policy 'agent a' 'allow write **' 'ask write held'
    with_policy --agent a --keep -- touch free held
    exits 122 uxfs commit -- held
    said 'needs approval: write held'
    uxfs commit -- free
    exits 122 uxfs commit
    prints free ls
    uxfs approve
    prints $'free\nheld' ls

    policy 'agent a' 'allow write **' 'deny write no'
    not with_policy --agent a --keep -- touch yes no
    exits 120 uxfs commit -- yes
    said 'violation: write no'
}
