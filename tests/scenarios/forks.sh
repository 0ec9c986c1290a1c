# shellcheck shell=bash
# Forks: what they inherit, what they do not see, and how they land.
# shellcheck source=tests/support/live.sh
source "$TESTS"/support/live.sh
# shellcheck source=tests/support/git.sh
source "$TESTS"/support/git.sh

# @test bases user
three_forks_each_commit_and_two_land() {
    repo
    detach
    inside 'echo shared >shared; git add .; git commit -qm shared; echo scratch >/tmp/s'
    for name in x y z; do
        uxfs fork t --name $name
        job "cp /tmp/s $name; git add .; git commit -qm $name" $name
    done
    prints $'x\ny' sorted field '.[] | .path, .from // empty' uxfs diff x..y --json -- x y
    uxfs commit x
    prints 'y shared base' job 'git log --format=%s | xargs; git status -s; ! test -e x' y
    uxfs commit y
    uxfs abort z
    prints 'y x shared base' subjects
    is_clean
    uxfs fsck
}

# @test bases user
a_fork_sees_no_commit_until_it_is_updated() {
    mkdir d
    echo 0 | tee a gone >d/f
    job 'echo 1 >early'
    uxfs savepoint t --label s
    job 'echo 1 | tee a new; rm -r gone d'
    uxfs fork t@s --name f
    uxfs commit t
    prints $'0\n0\n0\na d early gone' job 'cat a gone d/f; ls | xargs' f
    uxfs update f
    prints $'1\na early new' job 'cat a; ls | xargs' f
    prints '' uxfs status f
}

# @test on ext4 user
a_fork_inherits_violations_and_needs_a_free_name() {
    policy 'deny write secret'
    exits 120 with_policy --keep --name t -- sh -c 'touch a secret || true'
    not uxfs fork t --name t
    exits 1 uxfs fork t@none --name f
    said 'no savepoint'
    uxfs fork t --name f
    uxfs abort t
    exits 120 uxfs commit f
    not job 'touch secret' f
    not test -e a
}

# @test on ext4 user
an_unused_fork_outlives_its_parent_and_a_move() {
    seq 90000 >big
    job 'mv big moved; seq 80000 >new'
    uxfs fork t --name f
    uxfs abort t --discard
    uxfs gc --trash-age 0
    await_background
    mv "$W" "$W"-2
    cd "$W"-2
    uxfs commit f
    prints $'90000\n80000' tail -qn1 moved new
    uxfs fsck
}

# @test bases user
a_fork_and_its_parent_start_from_what_they_shared() {
    seq 9 >f
    echo 0 | tee mode >taken-back
    job 'sed -i s/5/t/ f; seq 9 | tee new later removed; chmod +x mode; echo debug >>taken-back'
    uxfs fork t --name x
    uxfs fork t --name y
    job 'sed -i s/1/x/ f new; echo x >>later' x
    job 'sed -i s/9/y/ f new; echo 0 >taken-back; rm removed' y
    uxfs commit x
    exits 121 uxfs commit y
    prints $'f\nnew' field '.conflicts[].path' uxfs status y --json
    uxfs commit y --merge
    prints 'x 2 3 4 t 6 7 8 y' xargs -a f
    prints 'x 2 3 4 5 6 7 8 y' xargs -a new
    prints $'x\n0' tail -qn1 later taken-back
    not test -e removed
    uxfs update t
    prints '' uxfs status t
    uxfs fsck
}

# @test on ext4 user
removing_what_a_sibling_has_changed_is_a_conflict() {
    job 'mkdir d; echo 1 | tee d/n >m'
    uxfs fork t --name x
    job 'echo 2 >>d/n'
    job 'rm d/n' x
    uxfs commit t
    exits 121 uxfs commit x
    uxfs commit x --ours d/n
    not test -e d/n
    prints 1 cat m
}

# @test on ext4 user
a_shared_commit_that_was_replayed_is_left_out() {
    repo
    job 'echo 2 >>a; git commit -qam shared'
    uxfs fork t --name x
    job 'echo 3 >>a; git commit -qam t'
    job 'touch x; git add x; git commit -qm x' x
    mine b user
    uxfs commit t
    uxfs commit x
    prints 'x t shared user base' subjects
    is_clean
}
