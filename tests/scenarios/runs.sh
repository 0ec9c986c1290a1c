# shellcheck shell=bash
# A revision names the runs whose writes it has.

run() { uxrun --keep --name t -- "$@"; }
named() { field '[.runs[].command] | join("; ")' uxfs show --json "$1"; }

# @test bases user
every_run_that_wrote_is_named() {
    echo old >old
    run touch a
    run cp old a
    run mv a b
    run rm old
    run chmod 700 .
    run ls
    run cat b
    uxfs commit t
    prints 'touch a; cp old a; mv a b; rm old; chmod 700 .' named r1
    prints 'chmod 700 .' field .command uxfs show --json r1
    has '^    touch a \(and 4 more runs\)$' uxfs log
    has '^    command: rm old$' uxfs log
    has '^    command: mv a b$' uxfs show r1
    lacks 'ls|cat b' uxfs log
}

# @test bases user
a_run_that_left_nothing_is_not_named() {
    mkdir d
    echo old >d/old
    run touch d/a
    run touch /tmp/scratch
    run mkdir d/gone
    run rmdir d/gone
    run cat d/old
    exits 1 uxrun --name t -- cp d/old missing d/a .
    uxfs savepoint t --label here
    run touch d/a rewound
    uxfs rewind t --label here
    uxrun --name t -- true
    prints 'touch d/a' named r1
    has '^    touch d/a$' uxfs log
}

# @test bases user
a_part_names_only_its_own_runs() {
    run touch a
    run touch b
    run touch c d
    uxfs commit t -- a c
    prints 'touch a; touch c d' named r1
    run truncate -s 1 a
    uxfs commit t -- a b
    prints 'touch b; truncate -s 1 a' named r2
    uxfs commit t
    prints 'touch c d' named r3
}

# @test on ext4 user
edits_in_a_mounted_view_belong_to_no_run() {
    run touch a
    mount_view
    touch "$V"/b "$V"/c
    uxfs commit t -- b
    prints null field .command uxfs show --json r1
    uxfs commit t
    prints 'touch a' named r2
    echo later >"$V"/a
    uxfs commit t
    prints '' named r3
}

# @test on ext4 user
work_from_the_trash_keeps_its_runs() {
    run touch a
    run truncate -s 1 a
    uxfs abort t
    uxfs recover 1
    run touch b
    uxfs commit t -m message
    prints 'touch a; truncate -s 1 a; touch b' named r1
    has '^    command: touch a$' uxfs log
}

# @test on ext4 user
a_run_in_an_extra_directory_is_named() {
    mkdir "$T"/extra
    uxrun --mount . --mount "$T"/extra --keep --name t -- touch ../extra/a
    run ls ../extra
    uxfs commit t
    prints 'touch ../extra/a' named r1
}
