# shellcheck shell=bash
# Random commands on running jobs, against the plain directories of programs/livemodel.py.
# shellcheck source=tests/support/seed.sh
. "$TESTS"/support/seed.sh

# Each run makes the same choices, unless MODEL_SEED gives another seed. The writer's timing varies.
# @test bases user
running_jobs_commit_rewind_update_and_fork_as_plain_directories_would() {
    MODEL_SEED=${MODEL_SEED-6} choose_seed
    python3 "$TESTS"/programs/livemodel.py "$seed" 250 "$T"
}

# The cases below are those in which the model has found a fault.

# @test on btrfs user
text_merges_after_its_snapshot_has_been_replaced() {
    seq 9 >text
    uxrun --detach --name t
    uxfs exec t -- sh -c 'sed -i 1s/^/job/ text; echo new >other'
    uxfs savepoint t --label s
    sed -i 9s/^/user/ text
    uxfs commit t -- other
    uxfs update t
    uxfs rewind t --label s
    uxfs update t
    prints 'job1 2 3 4 5 6 7 8 user9' uxfs exec t -- xargs -a text
    uxfs stop t
}

# @test on ext4 user
a_fork_does_not_see_a_directorys_new_mode() {
    mkdir -p d/in
    echo old >d/in/f
    uxrun --keep --name t -- touch own
    uxfs fork t --name f
    uxrun -- chmod 700 d d/in
    prints '755 755 old' uxrun --keep --name f -- sh -c '{ stat -c %a d d/in; cat d/in/f; } | xargs'
    uxrun -- rm -r d
    prints '755 755 old' uxrun --keep --name f -- sh -c '{ stat -c %a d d/in; cat d/in/f; } | xargs'
}

# @test on ext4 user
no_two_files_of_a_fork_have_one_inode_number() {
    touch old
    uxrun --keep --name t -- touch own
    uxfs fork t --name f
    uxrun -- rm old
    uxfs gc --revisions 0
    touch new{1..99}
    prints '' uxrun --keep --name f -- sh -c 'stat -c %i old new* | sort | uniq -d'
}

# @test on ext4 user
a_moved_and_deleted_directory_comes_back_with_a_file_that_is_open() {
    mkdir -p d/a
    echo old >d/a/x
    uxrun --detach --name t
    uxfs exec t -- sh -c 'exec 3<>d/a/x; echo new >&3; mv d/a b; touch d/a rest; sleep 1000 >/dev/null 2>&1 &'
    uxfs commit t -- rest
    uxfs exec t -- rm -r b
    uxfs abort t
    prints old uxfs exec t -- sh -c 'cat d/a/*'
    uxfs stop t
}

# @test on ext4 user
a_link_is_no_conflict_after_its_mode_was_committed() {
    echo old >a
    ln a b
    uxrun --detach --name t
    uxfs exec t -- sh -c 'stat a b; cat a b; chmod 700 a; touch rest'
    uxfs commit t -- a b
    uxfs exec t -- sh -c 'echo new | tee c >d; mv c a; mv d b'
    uxfs stop t
    uxfs commit t
    prints $'new\nnew' cat a b
}

# @test on ext4 user
a_deleted_file_stays_open_through_a_commit_and_a_rewind() {
    echo old >f
    start_job 'exec 3>>f 4<f; rm f; touch rest; uxfs savepoint -l s; echo more >&3' 'cat <&4' --name t
    uxfs commit t -- f
    uxfs rewind t --label s
    finish_job >"$T"/out
    prints $'old\nmore\n0' cat "$T"/out
}
