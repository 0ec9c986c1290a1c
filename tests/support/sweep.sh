# shellcheck shell=bash
# For sweeps, which stop or disturb an operation at each of its durable steps in turn.

# The statuses of `probe fault` when the operation died, and when it had fewer steps.
# shellcheck disable=SC2034 # the sweeps use them
readonly DIED=9 UNREACHED=77

# Advances `step` in a long sweep. STRIDE is 1, except under sanitizers, where world.c raises it.
next_step() { step=$((step == 0 ? 1 : step + STRIDE)); }

empty_workspace() {
    cd "$W" || return
    uxfs abort t 2>/dev/null || true
    chmod -R u+rwx "$W"
    find "$W" -mindepth 1 -delete
}

# fault STEP ACTION [OPERATION...]: prints the status of `probe fault`.
fault() { await_background && status_of probe fault "$1" "$2" "$W" "${@:3}" 2>"$T"/fault; }

# As `fail`, with what the last fault and the last recovery said.
fail_sweep() {
    grep -sh '' "$T"/fault "$T"/said >&2 || true
    fail "$@"
}

# violated INVARIANT MESSAGE: fails the sweep in the name of an invariant of docs/commit.md.
violated() {
    local -A invariants=(
        [I1]='all is prepared and durable before the workspace changes, and the stage is only read'
        [I2]='the journal names every hidden directory and every step beforehand'
        [I3]='a commit has happened if and only if its revision is in the catalog'
        [I4]='a rollback can be stopped and repeated, and overwrites nothing'
        [I5]="no one's data is deleted, and only what was not prepared is rescued"
        [I6]="every path is resolved beneath the plan's top, following no link"
        [I7]='what a commit displaced ends up in its revision'
    )
    fail_sweep "$1 is violated: $2" "$1 of docs/commit.md: ${invariants[$1]}"
}

nothing_was_rescued() {
    [ ! -e "$(store)/rescued" ] || violated I5 'something was rescued, though no one else wrote'
}

# A loop device's image has only what was written out, as a disk has when the power fails.
readonly CUT='cp --sparse=always /mnt/disk.img /mnt/cut.img'

restart_from_cut() {
    cd / || return
    await_background
    umount "$T"
    mv /mnt/cut.img /mnt/disk.img
    mount -o loop /mnt/disk.img "$T"
    cd "$W" || return
}
