# shellcheck shell=bash
# Whatever stops a commit or its recovery, at whichever step, the workspace is old or new. The same
# goes for an undo, a restore, a partial commit, a rewind and gc. I1 to I7 are in docs/commit.md.
# shellcheck source=tests/support/sweep.sh
. "$TESTS"/support/sweep.sh
# shellcheck source=tests/support/sweep_history.sh
. "$TESTS"/support/sweep_history.sh

# exceeds COUNT BOUND WHAT: a sweep that ends too early has shown nothing.
exceeds() { [ "$1" -gt "$2" ] || fail "there were only $1 $3, and not over $2"; }

# Stages a transaction that needs every kind of step, and notes the trees before and after it.
stage_everything() {
    local file
    empty_workspace
    mkdir -p a/in b doomed locked
    for file in a/in/f b/f doomed/f doomed/saved locked/f edit mode rotated linked; do
        echo "$file" >"$file"
    done
    ln linked linked-too
    chmod 555 locked
    stage 'probe exchange a b; echo new >b/in/f; mkdir made; echo new >made/f; mv doomed/saved made/
        rm -r doomed linked; seq 20000 >edit; chmod 600 mode; setfattr -n user.k -v 1 mode
        mv rotated rotated.1; ln -s edit rotated; chmod 755 locked; rm locked/f; chmod 555 locked made
        dump_with_times . >$T/new'
    dump_with_times "$W" >"$T"/old
}

is_old_tree() { dump_with_times "$W" | diff "$T"/old - >&2; }
is_new_tree() { probe committed "$T"/new "$W" | diff "$T"/new - >&2; }

# recover_from EVENT [INVARIANT]: recovers, and sets `tree` to old or new. The workspace must be the
# old tree if the transaction is still open, and otherwise the new one.
recover_from() {
    local open=$'(^|\n)t +open'
    uxfs -C "$W" list >"$T"/list 2>"$T"/said || fail_sweep "the recovery from $1 failed"
    ! compgen -G "$T/.uxfs-*" >&2 || violated I2 "$1 left a hidden directory that recovery did not find"
    if [[ $(<"$T"/list) =~ $open ]]; then
        tree=old
        is_old_tree || violated "${2:-I3}" "after $1 the transaction is open, but the tree is not the old one"
    else
        tree=new
        is_new_tree || violated "${2:-I3}" "after $1 the transaction has ended, but the tree is not the new one"
    fi
}

# Each try uses the transaction that the last one rolled back, so the stage is shown to be whole (I1).
sweep_commit() {
    local step=0 status=0 tree rolled_back=0
    stage_everything
    while [ "$status" != "$UNREACHED" ]; do
        next_step
        status=$(fault $step "$1" t)
        recover_from "$1 at step $step"
        case $status:$tree in
        1:old | "$DIED":old) rolled_back=$((rolled_back + 1)) ;;
        0:new | "$DIED":new | "$UNREACHED":new) stage_everything ;;
        *) violated I3 "$1 at step $step gave status $status, and the $tree tree" ;;
        esac
    done
    exceeds $((rolled_back * STRIDE)) 50 rollbacks
    nothing_was_rescued
    uxfs -C "$W" fsck
}

# The sanitizers see the error path of every step here.
# @test crossed root user
a_commit_may_fail_at_any_step() { STRIDE=1 sweep_commit eio; }

# @test crossed user root
a_commit_may_meet_a_full_disk_at_any_step() { sweep_commit enospc; }

# @test all
a_commit_may_die_at_any_step() { sweep_commit die; }

# Sets `last` to the last step at which dying still rolls back. Leaves everything staged.
find_commit_point() {
    local high=400 middle tree
    last=1
    stage_everything
    while [ $((high - last)) -gt 1 ]; do
        middle=$(((last + high) / 2))
        fault $middle die t >/dev/null
        recover_from "death at step $middle"
        if [ "$tree" = old ]; then
            last=$middle
        else
            high=$middle
            stage_everything
        fi
    done
}

# sweep_recovery ACTION...
sweep_recovery() {
    local last step status action tree
    find_commit_point
    for action; do
        step=0 status=0
        while [ "$status" != "$UNREACHED" ]; do
            prints "$DIED" fault "$last" die t
            next_step
            status=$(fault $step "$action")
            recover_from "$action at step $step of recovery" I4
            [ "$tree" = old ] || violated I3 "$action at step $step of recovery finished the commit"
        done
        exceeds $step 4 'steps of recovery'
    done
    uxfs -C "$W" commit t || violated I1 'the stage no longer commits after its rollbacks'
    recover_from 'the last commit' I1
    [ "$tree" = new ] || violated I3 'the last commit succeeded, but left the old tree'
}

# @test crossed root user
recovery_may_fail_or_die_at_any_step() { sweep_recovery eio enospc die; }

sweep_power() {
    local step=0 status=0 tree flush
    stage_everything
    while [ "$status" != "$UNREACHED" ]; do
        sync -f "$T"
        next_step
        # Every other time, the filesystem has just written out its own journal.
        [ $((step % 2)) = 0 ] && flush="touch $T/tick; sync $T/tick" || flush=true
        status=$(fault $step "die:$flush; $CUT" t)
        [ "$status" != "$UNREACHED" ] || $CUT
        restart_from_cut
        recover_from "a power cut at step $step"
        [ "$tree" = old ] || stage_everything
    done
    [ "$tree" = new ] || violated I3 'a commit that had returned was not durable'
}

# @test bases root
the_power_may_fail_at_any_step() { sweep_power; }

# @test bases root
the_power_may_fail_during_recovery() {
    local last step=0 status=0 tree
    find_commit_point
    while [ "$status" != "$UNREACHED" ]; do
        prints "$DIED" fault "$last" die t
        next_step
        status=$(fault $step "die:$CUT")
        [ "$status" != "$UNREACHED" ] || $CUT
        restart_from_cut
        recover_from "a power cut at step $step of recovery" I4
        [ "$tree" = old ] || violated I3 "a power cut at step $step of recovery finished the commit"
    done
    exceeds $step 20 'steps of recovery'
}

stage_small() {
    empty_workspace
    mkdir doomed
    echo base | tee edit doomed/f >gone
    stage 'echo ours >edit; rm -r gone doomed; echo ours >new'
}

# Each text must be in the workspace, among what was rescued, or in what the last commit displaced (I7).
all_survive() {
    local last text
    last=$(newest)
    for text; do
        grep -rqsF "$text" "$W" "$(store)"/rescued || [[ $(uxfs -C "$W" show "r$last") = *"$text"* ]] ||
            violated I5 "the outside edit '$text' is lost: it is not rescued, nor in the revision (I7)"
    done
}

sweep_race() {
    local step=0 status=0 conflicts=0
    while [ "$status" != "$UNREACHED" ]; do
        stage_small
        step=$((step + 1))
        status=$(fault $step "run:cd $W; for f in edit gone new; do echo $step.\$f. >>\$f; done" t)
        [ "$status" != 121 ] || conflicts=$((conflicts + 1))
        [ "$status" = "$UNREACHED" ] || all_survive "$step".{edit,gone,new}.
    done
    exceeds $conflicts 5 conflicts
}

# An edit that comes before its file is replaced is a conflict, and is not merely stored in history.
sweep_overwrite() {
    local step=0 status=0
    while [ "$status" != "$UNREACHED" ]; do
        stage_small
        step=$((step + 1))
        status=$(fault $step "run:echo outside >>$W/edit" t)
        [ "$status" = "$UNREACHED" ] || grep -q outside "$W"/edit ||
            violated I5 "an edit at step $step was overwritten"
    done
}

# @test crossed root user
an_outside_edit_at_any_step_is_never_lost() {
    sweep_race
    sweep_overwrite
}

sweep_edit_after_crash() {
    local step=0 status=0
    while [ "$status" != "$UNREACHED" ]; do
        stage_small
        step=$((step + 1))
        status=$(fault $step die t)
        echo "$step.appended." >>"$W"/new
        echo "$step.replaced." >"$W"/tmp
        mv "$W"/tmp "$W"/edit
        uxfs -C "$W" list >/dev/null 2>"$T"/said
        all_survive "$step".{appended,replaced}.
    done
    grep -rq . "$(store)/rescued" || violated I5 'no edit was ever rescued'
}

# @test crossed user root
an_edit_after_a_crash_is_never_lost() { sweep_edit_after_crash; }

# @test on ext4 user
an_append_to_a_replaced_file_after_a_crash_is_never_lost() {
    local step=0 status=0
    while [ "$status" != "$UNREACHED" ]; do
        stage_small
        step=$((step + 1))
        status=$(fault $step die t)
        echo "$step.appended." >>"$W"/edit
        uxfs -C "$W" list >/dev/null 2>"$T"/said
        all_survive "$step.appended."
    done
    grep -rq appended "$(store)/rescued" || violated I5 'no append was ever rescued'
}

# @test bases root
a_symlink_at_any_step_leads_nowhere() {
    local step=0 status=0
    mkdir -p "$T"/outside/sub
    echo outside | tee "$T"/outside/{edit,gone} >"$T"/outside/sub/mode
    dump_with_times "$T"/outside >"$T"/untouched
    while [ "$status" != "$UNREACHED" ]; do
        empty_workspace
        cp -a "$T"/outside d
        stage 'cd d; echo ours | tee edit >new; rm gone; chmod 600 sub/mode'
        step=$((step + 1))
        status=$(fault $step "run:mv $W/d $W/aside; ln -s $T/outside $W/d" t)
        dump_with_times "$T"/outside | diff "$T"/untouched - ||
            violated I6 "a link made at step $step led out of the workspace"
    done
    exceeds $step 10 steps
}

# @test on btrfs user
a_swap_may_fail_or_die_at_any_step() {
    export SWAP=1
    sweep_commit eio
    sweep_commit die
    sweep_recovery eio die
}

# @test on btrfs root
the_power_may_fail_during_a_swap() {
    export SWAP=1
    sweep_power
}

# @test on btrfs root
a_swap_loses_no_outside_edit() {
    export SWAP=1
    sweep_race
    sweep_edit_after_crash
}

# No recovery is needed after a signal that can be caught, and the status says which tree it is.
# @test crossed root user
a_signal_does_not_tear_a_commit() {
    local step=0 status=0 tree
    stage_everything
    while [ "$status" != "$UNREACHED" ]; do
        next_step
        status=$(fault $step "run:kill -TERM \$PPID" t)
        if [ "$status" = 1 ]; then
            is_old_tree || violated I3 "a signal at step $step failed the commit, but the tree is not the old one"
        else
            is_new_tree || violated I3 "a signal at step $step gave status $status, but not the new tree"
        fi
        recover_from "a signal at step $step"
        [ "$tree" = old ] || stage_everything
    done
}

is_restored_to() { probe restored "$T/$1" "$W" | diff "$T/$1" - >&2; }

# sweep_reversal ACTION undo|restore. Each try starts from what the last one left, so history is shown
# to be whole as well.
sweep_reversal() {
    local step=0 status=0 rolled_back=0 first before
    stage_everything
    uxfs -C "$W" snapshot # the state that a restore goes back to
    uxfs -C "$W" commit t
    first=$(newest)
    while [ "$status" != "$UNREACHED" ]; do
        next_step
        before=$(newest)
        dump_with_times "$W" >"$T"/untouched
        upset $step "$1" "$2" $((first - 1))
        if [ "$(newest)" = "$before" ]; then
            [ "$status" = 1 ] || [ "$status" = "$DIED" ] ||
                violated I3 "$1 at step $step gave status $status, and no revision"
            dump_with_times "$W" | diff "$T"/untouched - ||
                violated I3 "$1 at step $step made no revision, but was not rolled back"
            rolled_back=$((rolled_back + 1))
        else
            [ "$status" != 1 ] || violated I3 "$1 at step $step failed the $2, but made a revision"
            is_restored_to old || violated I3 "$1 at step $step made a revision, but left neither tree"
            uxfs -C "$W" undo
            is_restored_to new || violated I7 "after $1 at step $step, the $2 cannot be taken back"
        fi
    done
    exceeds $((rolled_back * STRIDE)) 30 rollbacks
    nothing_was_rescued
    uxfs -C "$W" fsck
}

# @test crossed root user
an_undo_may_fail_or_die_at_any_step() {
    sweep_reversal eio undo
    sweep_reversal die undo
}

# @test crossed root user
a_restore_may_fail_or_die_at_any_step() {
    sweep_reversal enospc restore
    sweep_reversal die restore
}

# @test bases root
the_power_may_fail_during_an_undo() { sweep_reversal power undo; }

# Whether or not the part was committed, committing all that is staged gives the whole.
sweep_part() {
    local step=0 status=0 rolled_back=0
    while [ "$status" != "$UNREACHED" ]; do
        empty_workspace
        mkdir part
        echo base | tee part/{edit,gone} >rest
        stage "seq 20000 | tee part/edit >rest; rm part/gone; echo new >part/new; dump . >$T/whole"
        next_step
        upset $step "$1" t "$W"/part
        case $status:$(cat part/* rest | wc -l) in
        1:3 | "$DIED":3) rolled_back=$((rolled_back + 1)) ;;
        0:20002 | "$DIED":20002 | "$UNREACHED":20002) ;;
        *) violated I3 "$1 at step $step gave status $status, and not the tree that goes with it" ;;
        esac
        uxfs commit t
        dump . | diff "$T"/whole - || violated I1 "$1 at step $step lost the rest of the stage"
    done
    exceeds $((rolled_back * STRIDE)) 10 rollbacks
}

# @test on btrfs user
a_partial_commit_may_die_at_any_step() { sweep_part die; }

# @test on ext4 root
a_partial_commit_may_fail_or_lose_power_at_any_step() {
    sweep_part eio
    sweep_part power
}

sweep_rewind() {
    local step=0 status=0
    while [ "$status" != "$UNREACHED" ]; do
        empty_workspace
        stage 'seq 20000 >large; echo first >small; uxfs savepoint -l first
            echo second | tee -a large >small; seq 30000 >later; uxfs savepoint -l second; rm later'
        step=$((step + 1))
        upset $step "$1" rewind t first
        mount_view
        case $status:$(cat "$V"/small):$(cat "$V"/l* | wc -l) in
        1:second:20001 | "$DIED":second:20001 | *:first:20000) ;;
        *) fail_sweep "$1 at step $step gave status $status, and neither state" ;;
        esac
        uxfs rewind t -l first
        uxfs unmount "$V"
        uxfs commit t
        [ "$(cat small):$(cat l* | wc -l)" = first:20000 ] || fail_sweep "$1 at step $step spoiled the savepoint"
    done
    exceeds $step 2 steps
}

# @test bases root
a_rewind_may_fail_or_die_at_any_step() {
    sweep_rewind eio
    sweep_rewind die
    sweep_rewind power
}

# Whatever is still listed can be restored, and the next gc finishes the job.
sweep_gc() {
    local step=0 status=0 text oldest
    while [ "$status" != "$UNREACHED" ]; do
        for text in 1 2 3; do
            uxrun -- sh -c "rm -rf d; mkdir d; echo $text >d/f"
        done
        next_step
        upset $step "$1" gc 1
        uxfs fsck
        oldest=$(field '.[-1].revision' uxfs log --json)
        uxfs show "r$oldest" >/dev/null
        uxfs undo
        prints 2 cat d/f || fail_sweep "$1 at step $step removed too much"
        uxfs gc --revisions 0
        prints '' ls "$(store)"/revisions || fail_sweep "$1 at step $step left a revision behind"
    done
    exceeds $step 5 steps
    eventually "prints '' ls $(store)/stages"
}

# @test crossed root user
gc_may_fail_or_die_at_any_step() {
    sweep_gc eio
    sweep_gc die
}

# @test bases root
what_a_view_has_synced_survives_a_power_cut() {
    seq 500000 >log
    sync -f .
    mount_view
    cd "$V"
    echo small >a
    seq 30000 >b
    echo last >>log
    sync a
    echo synchronous | dd of=c oflag=sync status=none
    $CUT
    cd /
    uxfs unmount "$V"
    eventually "! fuser -sm $T"
    restart_from_cut
    uxfs commit
    prints small cat a
    prints synchronous cat c
    seq 30000 | cmp - b
    { seq 500000 && echo last; } | cmp - log
}
