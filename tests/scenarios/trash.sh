# shellcheck shell=bash
# What is given up can be recovered.

trash() { field "$1" uxfs list --dropped --json; }
recover_newest() { uxfs recover "$(trash '.[0].id')" --name "$1"; }

# @test all
a_failed_run_can_be_recovered() {
    echo old >edited
    exits 3 uxrun -- sh -c 'echo new >edited; seq 50000 >large; echo note >~/.note; exit 3'
    said 'for 7 days: `uxfs recover 1`'
    prints edited ls
    prints failure trash '.[0].cause'
    prints t1 uxfs recover 1
    prints '[]' trash .
    has home/.note uxfs status t1 --scratch
    uxfs commit t1
    prints new cat edited
    cmp large <(seq 50000)
}

# @test on ext4 user
a_run_that_timed_out_can_be_recovered() {
    exits 124 uxrun --timeout 1 --result "$T"/result -- sh -c 'echo work >w; sleep 100'
    prints 1 jq .dropped "$T"/result
    prints timeout trash '.[0].cause'
    recover_newest t
    prints 'A w' uxfs status t
}

# @test bases user
a_failed_step_leaves_the_earlier_ones_and_can_be_recovered_later() {
    uxrun --keep --name t -- sh -c 'seq 50000 >large; echo 1 >a'
    exits 1 uxrun --name t -- sh -c 'echo failed | tee -a large a; exit 1'
    uxrun --keep --name t -- sh -c 'echo later >>large'
    uxfs commit t
    prints later tail -n1 large
    prints 1 cat a
    rm large a
    recover_newest u
    uxfs commit u
    prints $'50000\nfailed' tail -n2 large
    prints $'1\nfailed' cat a
}

# @test bases user
an_aborted_transaction_comes_back_with_its_savepoints() {
    stage 'echo 1 >a; uxfs savepoint -l one; echo 2 >a'
    exits 0 uxfs abort t
    said 'uxfs recover 1'
    prints t uxfs recover 1
    uxfs rewind t -l one
    uxfs commit t
    prints 1 cat a
}

# @test bases user
an_aborted_view_can_be_recovered_while_it_is_mounted() {
    mount_view
    seq 50000 >"$V"/large
    uxfs abort t
    prints '' ls "$V"
    not uxfs recover 1 --name t
    uxfs recover 1 --name u
    uxfs commit u
    cmp large <(seq 50000)
}

# @test on ext4 user
a_rejected_transaction_is_still_refused_when_it_comes_back() {
    exits 120 uxrun --name t -- sh -c 'touch f; cat /etc/shadow; true'
    uxfs reject t
    prints reject trash '.[0].cause'
    recover_newest u
    exits 120 uxfs commit u
    said 'violation: read /etc/shadow'
}

# @test on ext4 user
a_recovered_run_still_waits_for_what_was_cut_short() {
    exits 1 uxrun -- sh -c '(while :; do echo x; sleep 0.1; done) >log & sleep 0.2; exit 1'
    recover_newest t
    exits 122 uxfs commit t
}

# @test bases user
what_a_rewind_gives_up_stays_as_it_was() {
    mount_view
    seq 50000 >"$V"/large
    uxfs savepoint -l one
    echo second >>"$V"/large
    exits 0 uxfs rewind -l one
    said 'uxfs recover 1'
    uxfs recover 1 --name u
    uxfs savepoint t -l one
    echo third >>"$V"/large
    uxfs abort t --discard
    uxfs commit u
    prints $'50000\nsecond' tail -n2 large
}

# @test on ext4 user
two_transactions_that_share_a_file_do_not_write_to_each_other() {
    uxrun --keep --name t -- sh -c 'seq 50000 >large'
    exits 1 uxrun --name t -- sh -c 'touch other; false'
    recover_newest u
    stage 'printf X | dd of=large conv=notrunc' u
    uxfs commit t
    cmp large <(seq 50000)
}

# @test bases user
what_theirs_gives_up_can_be_recovered() {
    echo base >f
    uxrun --keep --name t -- sh -c 'echo job | tee f >g'
    echo mine >f
    exits 0 uxfs commit t --theirs f
    said 'what was given up.*uxfs recover 1'
    prints mine cat f
    recover_newest u
    uxfs commit u --ours f
    prints job cat f
}

# @test bases user
the_scratch_that_a_commit_drops_is_kept_without_the_rest() {
    echo moved >moved
    exits 0 uxrun -- sh -c 'head -c 20M /dev/urandom >large; seq 50000 >/tmp/report; mv moved /tmp'
    said 'were dropped, in /tmp'
    said 'uxfs recover 1'
    prints true trash '.[0].only_scratch'
    await_background
    test "$(du -smx "$(store)"/stages | cut -f1)" -lt 5
    recover_newest t
    prints '' uxfs status t
    prints $'50000\nmoved' uxrun --keep --name t -- sh -c 'tail -qn1 /tmp/report /tmp/moved'
}

# @test on ext4 user
only_discard_destroys() {
    uxrun --discard -- touch a
    uxrun --keep --name t -- touch a
    uxrun --discard --name t -- sh -c 'seq 50000 >large'
    prints '' ls "$(store)"/stages/*/data
    uxfs abort t --discard
    prints '[]' trash .
    await_background
    prints '' ls "$(store)"/stages
}

# @test on ext4 user
a_run_that_left_nothing_makes_no_entry() {
    exits 1 uxrun -- sh -c 'touch a /tmp/a; rm a /tmp/a; false'
    did_not_say recover
    uxrun -- sh -c 'touch a /tmp/a; rm /tmp/a'
    prints '[]' trash .
}

# @test on ext4 user
a_wrong_id_gets_a_remedy() {
    uxfs init
    exits 1 uxfs recover 7
    said 'list --dropped'
    exits 2 uxfs recover seven
}

# @test on ext4 user
an_entry_lasts_seven_days_whatever_a_wrong_clock_says() {
    exits 1 uxrun -- sh -c 'touch a; false'
    prints 1 field length days_later 6 uxfs list --dropped --json
    prints 1 field length days_later 400 uxfs list --dropped --json
    prints 1 trash length
    prints 0 field length days_later 8 uxfs list --dropped --json
    await_background
    prints '' ls "$(store)"/stages
}

# @test bases user
the_trash_gives_way_to_a_job() {
    exits 1 uxrun -- sh -c 'touch small; false'
    exits 1 uxrun -- sh -c 'head -c 40M /dev/urandom >old; false'
    fill_disk_to 250
    exits 0 uxrun --keep -- sh -c 'head -c 260M /dev/zero >new'
    said 'the trash gave up entry 2'
    has 'trash entry 2' uxfs audit --kind gc
}

# @test on ext4 user
an_earlier_step_in_the_trash_gives_way_to_a_later_one() {
    uxrun --keep --name t -- touch first
    exits 1 uxrun --name t -- sh -c 'head -c 40M /dev/urandom >old; false'
    fill_disk_to 250
    exits 0 uxrun --keep --name t -- sh -c 'head -c 260M /dev/zero >new'
    said 'the trash gave up entry 1'
    prints $'A first\nA new' uxfs status t
}

# @test on ext4 user
a_failed_run_that_filled_the_disk_is_not_kept_but_a_small_one_is() {
    fill_disk_to 100
    exits 1 uxrun -- sh -c 'touch small; false'
    exits 1 uxrun -- sh -c 'cat /dev/zero >huge'
    said 'the trash gave up entry 2'
    did_not_say 'uxfs recover'
    prints '[1]' trash 'map(.id)'
    test "$(free_mib)" -gt 90
}

# @test on ext4 user
the_timeline_browser_shows_the_trash_and_recovers_from_it() {
    # shellcheck source=/dev/null
    . "$TESTS"/support/terminal.sh
    uxrun -- touch committed
    exits 1 uxrun --name t -- sh -c 'echo precious >w; false'
    open_terminal
    enter 'uxfs timeline'
    shows 'trash 1 t .dropped: failure'
    press t
    shows '\+precious'
    press r
    shows 'recovered as transaction t'
    prints 'A w' uxfs status t
}

# The work of transaction t is in it or in the trash, however the operation ends.
sweep() {
    local action=$1 step=0 status=0 id
    # shellcheck source=/dev/null
    . "$TESTS"/support/sweep.sh && . "$TESTS"/support/sweep_history.sh
    while [ "$status" != "$UNREACHED" ]; do
        empty_workspace
        uxfs gc --trash-age 0 2>/dev/null || true
        uxrun --keep --name t -- sh -c 'seq 20000 >large; echo first >small'
        uxfs savepoint t -l first
        uxrun --keep --name t -- sh -c 'echo second | tee -a large small >/tmp/scratch'
        id=0
        [ "$2" != recover ] || { uxfs abort t && id=$(trash '.[0].id'); }
        next_step
        case $2 in
        abort) upset $step "$action" abort t ;;
        recover) upset $step "$action" recover "$id" ;;
        rewind) upset $step "$action" rewind t first ;;
        commit) upset $step "$action" t ;;
        esac
        uxfs fsck
        if [ "$(trash length)" != 0 ]; then
            uxfs abort t --discard 2>/dev/null || true
            recover_newest t
        fi
        prints $'second\nsecond\nsecond' uxrun --name t --trial -- tail -qn1 large small /tmp/scratch
    done
    test "$step" -gt 2
}

# @test on ext4 root
a_power_cut_loses_nothing_on_its_way_to_or_from_the_trash() {
    sweep power abort
    sweep power rewind
    sweep power recover
    sweep power commit
}

# @test on btrfs user
a_failure_or_a_death_loses_nothing_on_its_way_to_or_from_the_trash() {
    sweep eio abort
    sweep die rewind
    sweep eio recover
    sweep die recover
}

# @test all
a_runaway_log_does_not_cost_the_work_beside_it() {
    fill_disk_to 100
    exits 1 uxrun -- sh -c 'echo hours >work; cat /dev/zero >/tmp/runaway.log'
    said 'entry 1 of the trash gave up /tmp/runaway.log'
    eventually 'test "$(free_mib)" -gt 60'
    prints t uxfs recover 1 --name t
    uxfs fsck
    uxfs commit t
    prints hours cat work
}

# @test on ext4 user
a_low_disk_spares_the_entry_that_a_command_has_just_made() {
    uxrun --keep --name t -- sh -c 'head -c 80M /dev/zero >w'
    fill_disk_to "$(($(df -m --output=size "$T" | tail -n1) / 14))"
    exits 0 uxfs abort t
    said 'uxfs recover 1'
    exits 0 uxrun -- touch later
    said 'the trash gave up entry 1'
}

# @test on ext4 user
a_commit_puts_its_savepoints_in_the_trash() {
    uxrun --keep --name t -- sh -c 'echo good >a'
    uxfs savepoint t --label s
    uxrun --keep --name t -- sh -c 'echo bad >a; touch b'
    exits 0 uxfs commit t
    said 'the trash keeps its savepoints'
    uxfs recover 1 --name old
    uxfs rewind old --label s
    uxfs commit old --ours a
    prints good cat a
}

# @test on ext4 user
savepoints_are_kept_though_the_transaction_ends_with_no_change() {
    uxrun --keep --name t -- sh -c 'echo good >a'
    uxfs savepoint t --label s
    uxrun --name t -- rm a
    uxfs recover 1
    uxfs rewind t --label s
    prints 'A a' uxfs status t
}

# @test bases user
what_theirs_gave_up_commits_later_although_a_directory_has_moved() {
    mkdir -p src/d
    echo old | tee src/{a,d/b} >README
    uxrun --keep --name t -- sh -c 'mv src core; echo new | tee core/a >README'
    echo mine >README
    uxfs commit t --theirs README
    uxfs recover 1 --name again
    exits 121 uxfs commit again
    did_not_say 'conflict: (core|src)'
    uxfs commit again --ours .
    prints $'new\nnew\nold' cat README core/{a,d/b}
}
