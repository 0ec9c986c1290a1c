# shellcheck shell=bash
# Sweeps over the durable steps of what uses history. They build on sweep.sh.

# As `fault`, with the further action `power`, and then recovers. Sets `status`.
upset() {
    local step=$1 action=$2
    shift 2
    if [ "$action" = power ]; then
        sync -f "$T"
        status=$(fault "$step" "die:$CUT" "$@")
        [ "$status" != "$UNREACHED" ] || $CUT
        eventually '! is_running uxfs probe'
        restart_from_cut
    else
        status=$(fault "$step" "$action" "$@")
    fi
    uxfs -C "$W" list >"$T"/list 2>"$T"/said
}

is_tree() { probe restored "$T/$1" "$W" | cmp -s "$T/$1" -; }
is_untouched() { dump_with_times "$W" | cmp -s "$T"/untouched -; }
newest() { uxfs -C "$W" log -n1 2>/dev/null | sed -n '1s/^r\([0-9]*\).*/\1/p'; }

# Each try starts from what the last one left, so history is shown to be whole as well.
sweep_reversal() {
    local step=0 status=0 rolled_back=0 first before
    stage_everything
    uxfs -C "$W" snapshot # the state that a restore goes back to
    uxfs -C "$W" commit t
    first=$(newest)
    while [ "$status" != "$UNREACHED" ]; do
        step=$((step + 1)) before=$(newest)
        dump_with_times "$W" >"$T"/untouched
        upset $step "$1" "$2" $((first - 1))
        if [ "$(newest)" = "$before" ]; then
            [ "$status" = 1 ] || [ "$status" = "$DIED" ] || fail "step $step: status $status, and no revision"
            is_untouched || fail "step $step was not rolled back"
            rolled_back=$((rolled_back + 1))
        else
            [ "$status" != 1 ] || fail "step $step failed, but made a revision"
            is_tree old || fail "step $step left neither tree"
            uxfs -C "$W" undo
            is_tree new || fail "after step $step, it cannot be taken back"
        fi
    done
    echo "$step steps, $rolled_back rolled back"
    [ "$rolled_back" -gt 30 ]
    [ ! -e "$(store)/rescued" ]
    uxfs -C "$W" fsck
}

# Whether or not the part was committed, committing all that is staged gives the whole.
sweep_part() {
    local step=0 status=0 rolled_back=0
    while [ "$status" != "$UNREACHED" ]; do
        empty_workspace
        mkdir part && echo base | tee part/{edit,gone} >rest
        stage "seq 20000 | tee part/edit >rest; rm part/gone; echo new >part/new; dump . >$T/whole"
        step=$((step + 1))
        upset $step "$1" t "$W"/part
        case $status:$(cat part/* rest | wc -l) in
        1:3 | "$DIED":3) rolled_back=$((rolled_back + 1)) ;;
        0:20002 | "$DIED":20002 | "$UNREACHED":20002) ;;
        *) fail "step $step: status $status, and neither tree" ;;
        esac
        uxfs commit t
        dump . | diff "$T"/whole - || fail "step $step lost the rest"
    done
    [ "$rolled_back" -gt 10 ]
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
        *) fail "step $step: status $status, and neither state" ;;
        esac
        uxfs rewind t -l first
        uxfs unmount "$V"
        uxfs commit t
        [ "$(cat small):$(cat l* | wc -l)" = first:20000 ] || fail "step $step spoiled the savepoint"
    done
    [ "$step" -gt 2 ]
}

# Whatever is still listed can be restored, and the next gc finishes the job.
sweep_gc() {
    local step=0 status=0 text oldest
    while [ "$status" != "$UNREACHED" ]; do
        for text in 1 2 3; do
            uxrun -- sh -c "rm -rf d; mkdir d; echo $text >d/f"
        done
        step=$((step + 1))
        upset $step "$1" gc 1
        uxfs fsck
        oldest=$(uxfs log --json | jq '.[-1].revision')
        uxfs show "r$oldest" >/dev/null
        uxfs undo
        [ "$(cat d/f)" = 2 ] || fail "step $step removed too much"
        uxfs gc --revisions 0
        [ -z "$(ls "$(store)"/revisions)" ] || fail "step $step left a revision behind"
    done
    [ "$step" -gt 5 ]
    eventually "[ -z \"\$(ls $(store)/stages)\" ]"
}
