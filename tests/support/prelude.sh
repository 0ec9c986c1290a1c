# shellcheck shell=bash
# What every script of a test can call.

# Waits until a command succeeds, for what has no event to wait on. It asks less and less often, to
# leave the processor to what it waits for.
eventually() {
    local deadline=$((SECONDS + 20)) centiseconds=0
    until eval "$*" 2>/dev/null; do
        [ "$SECONDS" -lt "$deadline" ] || { echo "never true: $*" >&2 && return 1; }
        sleep 0.0$((centiseconds < 9 ? ++centiseconds : 9))
    done
}

# Unlike `! COMMAND`, this stops a script if the command succeeds.
not() {
    if "$@"; then
        echo "should have failed: $*" >&2
        return 1
    fi
}

# Prints a command's exit status.
status_of() {
    local status=0
    "$@" >&2 || status=$?
    echo "$status"
}

# Every fact about a tree but its times, and with them.
dump() { probe dump "$1"; }
dump_with_times() { probe dump-times "$1"; }
same_trees() { diff <(dump "$1") <(dump "$2") >&2; }

mount_view() { uxfs mount "$W" "$V" --name "${1:-t}" >/dev/null; }

# Stages what a script does as transaction t, or as the one named second.
stage() {
    mount_view "${2:-t}"
    (cd "$V" && eval "$1")
    uxfs unmount "$V"
}

# Commits transaction t, and approves it if all that it waits for is a setuid file.
commit_with_setuid() {
    local status=0
    uxfs commit t || status=$?
    [ "$status" = 122 ] || return "$status"
    uxfs status t --json | jq -e '[.holds[].action] | unique == ["setuid"]' >/dev/null && uxfs approve t
}

# Writes a policy, an argument a line; and runs a job under it.
policy() { printf '%s\n' "$@" >"$T"/p; }
with_policy() { uxrun --policy "$T"/p "$@"; }

store() { readlink -f "$HOME"/.local/state/uxfs/work-*.uxfs; }

# Sets PIDS to the processes that run one of those programs of this test's, and fails if none does.
# The sweeps ask at every step, so it starts no process itself.
is_running() {
    local process program
    PIDS=()
    for process in /proc/[0-9]*; do
        for program; do
            [[ ! $process/exe -ef /mnt/bin/$program ]] || PIDS+=("${process#/proc/}")
        done
    done
    [ ${#PIDS[@]} -gt 0 ]
}

has_background_task() {
    local pid name
    is_running uxfs uxrun || return
    for pid in "${PIDS[@]}"; do
        read -rd '' name 2>/dev/null <"/proc/$pid/cmdline" && [[ $name = uxfs-@(pack|sweep) ]] && return
    done
    return 1
}

# Waits for the processes that pack history and remove old stages in the background. Unlike
# `uxfs pack`, it starts none.
await_background() {
    local lock
    for lock in "$HOME"/.local/state/uxfs/*.uxfs/run/.packing{-next,}; do
        [ ! -e "$lock" ] || flock -w 20 0 <"$lock"
    done
    # Each forks once as it starts, so one look can miss both the parent and the child.
    eventually '! has_background_task && ! has_background_task'
}

# Between these two, revisions stay as their commits left them.
hold_packing() {
    uxfs -C "$W" log >/dev/null 2>&1 || uxfs init "$W" 2>/dev/null
    exec 7>"$(store)"/run/.packing
    flock 7
}
release_packing() { flock -u 7; }

# Makes a directory, by default the workspace, too large for a commit to list. So what was changed
# outside in it and below it is found only afterwards.
enlarge() { (cd "${1:-$W}" && seq -f %0250g 1100 | xargs touch); }

# Writes to a file, and leaves its size and mtime as they were.
rewrite_in_secret() {
    touch -r "$1" "$T"/time
    printf secret | dd of="$1" conv=notrunc status=none
    touch -r "$T"/time "$1"
}

free_mib() { df -m --output=avail "$T" | tail -n1; }

# Leaves that many MiB free on the disk. Btrfs counts what was written only once all of it is synced.
fill_disk_to() {
    sync -f "$T"
    fallocate -l "$(($(free_mib) - $1))M" "$T"/filler
}

# The process that has claimed a transaction.
server_of() { fuser "$(store)/run/$1.lock" 2>/dev/null | awk '{ print $1 }'; }

# A killed process lets go of its mount and of its claim one after the other.
kill_server() {
    kill -9 "$(server_of "$1")"
    eventually "! stat -f $V && flock -n $(store)/run/$1.lock true"
}

# Starts a job that runs one script, waits for a line on descriptor 8, then runs another. Returns
# once it is waiting. Usage: start_job BEFORE AFTER [OPTION...]; then finish_job prints its status.
start_job() {
    local before=$1 after=$2
    shift 2
    rm -f "$T"/to-job "$T"/from-job
    mkfifo "$T"/to-job "$T"/from-job
    uxrun --mount "$W" "$@" -- sh -ec "$before; echo; read -r _; $after" <"$T"/to-job >"$T"/from-job &
    job=$!
    exec 8>"$T"/to-job 9<"$T"/from-job
    read -r _ <&9
}

finish_job() {
    echo >&8
    cat <&9
    status_of wait "$job"
}

job_exits() {
    finish_job >"$T"/status
    prints "$1" cat "$T"/status
}

# days_later DAYS COMMAND...: runs the command with a clock that is ahead. AddressSanitizer's
# allocator must not read the clock, because libfaketime allocates while it starts.
days_later() {
    local options=verify_asan_link_order=0:allocator_release_to_os_interval_ms=-1
    NO_FAKE_STAT=1 ASAN_OPTIONS=$ASAN_OPTIONS:$options faketime -f "+$1d" "${@:2}"
}

# Ends a test: no view stays mounted, no server stays running, and no sanitizer had anything to say.
take_down() {
    cd / || return
    [ ! -e /mnt/servers ] || sed 's/^/-/' /mnt/servers | xargs kill -KILL -- 2>/dev/null || true
    [ ! -e /mnt/at-the-end ] || bash /mnt/at-the-end
    [ ! -e "$T"/detached ] || ! is_running uxrun || kill "${PIDS[@]}" 2>/dev/null || true
    if [[ $(</proc/self/mountinfo) = *fuse.uxfs* ]]; then
        findmnt -rn -t fuse.uxfs -o TARGET | tac | while read -r view; do
            umount -l "$(printf '%b' "$view")"
        done || true
    fi
    eventually '! is_running uxfs uxrun'
    ! compgen -G '/mnt/reports/*' >/dev/null || ! cat /mnt/reports/*
}

# Makes files that no job should get to read.
plant() {
    local file
    for file; do
        mkdir -p "$(dirname "$file")"
        echo PLANTED >"$file"
    done
}
