# shellcheck shell=bash disable=SC2016
# A FUSE request that has to wait, for a slow filesystem or a long copy, delays no other.

# Mounts another FUSE filesystem on slow/. It answers nothing while process $slow is stopped, and the
# file $queue counts the requests that wait for it.
mount_slow_filesystem() {
    mkdir -p slow "$T"/far/d
    echo far | tee "$T"/far/{f,g} >"$T"/far/d/h
    ln -s f "$T"/far/link
    fuse-overlayfs -f -o lowerdir="$T"/far slow 2>/dev/null &
    slow=$!
    trap 'kill -CONT $slow; umount -l $W/slow' EXIT
    eventually test -e slow/f
    queue=/sys/fs/fuse/connections/$(stat -c %Ld slow)/waiting
    mount -t fusectl none /sys/fs/fuse/connections 2>/dev/null || true
}

# Starts a command with its output in $T/N, and returns once N requests wait. Usage: stalls N COMMAND...
stalls() {
    "${@:2}" >"$T/$1" &
    eventually "test \$(<$queue) -ge $1"
}

# @test bases root
a_source_that_hangs_stalls_only_its_own_paths() {
    echo near >f
    mount_slow_filesystem
    mount_view
    cd "$V" || return
    stat -c %i slow/{f,link,d}
    kill -STOP "$slow"
    stalls 1 cat slow/f
    stalls 2 cat slow/g
    stalls 3 ls slow/d
    stalls 4 readlink slow/link

    prints near timeout 20 cat f
    timeout 20 sh -ec 'seq 30000 >new; sync new; mkdir d'
    prints $'d\nf\nnew\nslow' timeout 20 ls

    kill -CONT "$slow"
    eventually prints far cat "$T"/1
    eventually prints far cat "$T"/2
    eventually prints h cat "$T"/3
    eventually prints f cat "$T"/4
}

make_large_file() {
    seq 6000000 >big
    cp big "$T"/twin
}

# Appends to a file, which in a view starts its copy-up, and at once runs a script with it as $f.
append_and() {
    local f=$1
    echo one >>"$f"
    echo two >>"$f"
    eval "$2"
}

# That must print the same and leave the same as it does natively.
during_a_copy() {
    mount_view
    append_and "$V"/big "$1" >"$T"/got
    append_and "$T"/twin "$1" >"$T"/expected
    cmp "$T"/expected "$T"/got
    cmp "$V"/big "$T"/twin
    uxfs unmount "$V"
    uxfs commit
    cmp big "$T"/twin
}

# @test all
a_file_is_whole_while_its_copy_is_made() {
    make_large_file
    during_a_copy 'tail -c 20 $f'
    during_a_copy 'head -c 5000 $f'
    during_a_copy 'truncate -s 30000000 $f'
    during_a_copy 'echo in 1<>$f'
    during_a_copy 'fallocate -p -o 8192 -l 8192 $f'
    during_a_copy 'mv $f $f.2; mv $f.2 $f'
}

# @test all
a_job_that_ends_during_a_copy_commits_all_of_it() {
    make_large_file
    cp big other
    uxrun sh -c 'echo end >>big; echo end >>other; echo x >>big'
    echo end >>"$T"/twin
    cmp other "$T"/twin
    echo x >>"$T"/twin
    cmp big "$T"/twin
}

# The copy cannot end, and a sync has been asked for, when the server dies.
# @test on ext4 root
a_server_killed_during_a_copy_leaves_no_half_of_one() {
    local stall server sync
    head -c 30M /dev/urandom >big
    coproc python3 "$TESTS"/programs/stall.py big filler
    stall=$!
    read -r _ <&"${COPROC[0]}"
    mount_view
    server=$(server_of t)
    echo end >>"$V"/big
    read -rt60 _ <&"${COPROC[0]}"
    sync "$V" &
    sync=$!
    eventually "[ ! -e /proc/$sync ] || grep -qE 'fuse|request_wait' /proc/$sync/wchan"

    kill -KILL "$server"
    not wait "$sync"
    kill "$stall"
    eventually not kill -0 "$server"
    mount_view
    cmp big "$V"/big
}

append_and_overwrite() {
    local round
    for round in {1..30}; do
        seq "$round" 9000 >>"$1"
        echo "$round" 1<>"$1"
    done
}

# @test all
many_writers_and_a_reader_of_the_stage_agree() {
    local i
    for i in 1 2 3 4; do seq $i 500000 >"$T"/$i; done
    cp "$T"/[1-4] .
    mount_view
    for i in 1 2 3 4; do
        append_and_overwrite "$V"/$i &
        append_and_overwrite "$T"/$i &
    done
    for _ in {1..10}; do uxfs status; done
    wait
    uxfs commit
    for i in 1 2 3 4; do cmp $i "$T"/$i; done
}
