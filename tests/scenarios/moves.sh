# shellcheck shell=bash
# A workspace's history and transactions follow its directory, and no other.
# shellcheck source=tests/support/stores.sh
. "$TESTS"/support/stores.sh

# @test all
history_follows_a_rename() {
    project "$T"/p
    mv "$T"/p "$T"/q
    cd "$T"/q/d
    exits 0 uxfs list
    said "$T/p has moved to $T/q"
    cd "$T"/q
    is_whole p
    prints "$T/q" stores .workspace
    has "move .*$T/q" uxfs audit
}

# @test bases user
history_follows_a_move_of_a_parent() {
    project "$T"/a/b/p
    mv "$T"/a "$T"/z
    ln -s z "$T"/a
    cd "$T"/z/b/p
    is_whole p
}

# @test bases user
history_follows_a_move_below_and_above_the_old_path() {
    project "$T"/p
    mv "$T"/p "$T"/x && mkdir "$T"/p && mv "$T"/x "$T"/p/d
    uxfs -C "$T"/p/d fsck
    mv "$T"/p/d "$T"/x && rmdir "$T"/p && mv "$T"/x "$T"/p
    cd "$T"/p
    is_whole p
}

# @test bases user
two_workspaces_exchange_names() {
    project "$T"/p
    project "$T"/q
    probe exchange "$T"/p "$T"/q
    cd "$T"/p
    has from-q uxfs log
    is_whole q
    cd "$T"/q
    has from-p uxfs log
    is_whole p
}

# @test bases user
a_copy_has_no_history() {
    project "$T"/p
    cp -a "$T"/p "$T"/copy
    mv "$T"/p "$T"/q
    cd "$T"/copy
    has_no_history
    uxrun -- touch own
    lacks from-p uxfs log
    cd "$T"/q
    is_whole p
}

# @test on btrfs user
a_snapshot_of_a_workspace_has_no_history() {
    project "$W"
    btrfs -q subvolume snapshot "$W" "$T"/copy
    mv "$W" "$T"/q
    cd "$T"/copy
    has_no_history
    cd "$T"/q
    is_whole work
}

# @test on ext4 root
a_bind_mount_takes_nothing() {
    project "$T"/p
    mount --mkdir --bind "$T"/p "$T"/bound
    cd "$T"/bound
    has_no_history
    uxrun -- true
    cd "$T"
    umount bound
    mv p q
    cd q
    is_whole p
}

# @test bases user
a_new_directory_at_the_old_path_starts_anew() {
    project "$T"/p
    mv "$T"/p "$T"/q
    mkdir "$T"/p && cd "$T"/p
    has_no_history
    uxrun --keep --name t -- touch new
    prints 'A new' uxfs status t
    (cd "$T"/q && is_whole p)
    uxfs commit t
    prints 1 field length uxfs log --json
}

# Inodes of 128 bytes have no birth time, and ext4 gives a deleted directory's number to the next.
# @test on ext4 root
a_filesystem_without_birth_times_comes_back_on_another_device() {
    truncate -s 64M "$T"/image
    mkfs.ext4 -q -I 128 -b 4096 "$T"/image &>/dev/null # one block group, so the first free inode is used
    mount --mkdir -o loop "$T"/image "$T"/first
    project "$T"/first/p
    prints 0 stat -c %W .
    cd "$T"
    local device inode
    device=$(stat -c %d first)
    await_background
    sync -f first
    cp image again
    mount --mkdir -o loop again second
    umount first
    not test "$(stat -c %d second)" = "$device"
    (cd second/p && is_whole p)
    await_background
    inode=$(stat -c %i second/p)
    rm -r second/p
    mkdir second/p
    prints "$inode" stat -c %i second/p
    cd second/p
    has_no_history
}

# @test on ext4 root
a_workspace_on_overlayfs_is_known_by_its_path() {
    mkdir -p "$T"/{lower,upper,spare,merged}
    mount -t overlay -o "lowerdir=$T/lower,upperdir=$T/upper,workdir=$T/spare" none "$T"/merged
    mkdir "$T"/merged/p && cd "$T"/merged/p
    uxrun -- touch a
    uxrun -- touch b
    prints 2 field length uxfs log --json
    mkdir ../q && mv a b ../q && cd ../q && rmdir ../p
    uxfs stores adopt ../p
    uxfs undo r1
    prints b ls
}

# @test on btrfs user
init_and_swap_keep_the_history_of_every_workspace_in_the_tree() {
    project "$T"/p/inner
    uxfs commit t
    cd "$T"
    (cd p && uxrun --mount . -- touch a)
    uxfs init p
    mv p q
    prints 2 field length uxfs -C q/inner log --json
    (cd q && uxrun --mount . --swap -- touch b)
    mv q r
    prints 2 field length uxfs -C r log --json
    prints 2 field length uxfs -C r/inner log --json
    prints 'present present' stores .state
}

# @test bases user
savepoints_the_trash_and_sources_follow() {
    mkdir "$T"/data && echo datum >"$T"/data/f
    mkdir "$T"/p && cd "$T"/p
    echo old | tee a b >c
    uxfs source add data "$T"/data --write
    uxrun --keep --name t -- sh -c 'mv a a2; echo more >>data/f'
    uxfs savepoint t --label first
    uxrun --keep --name t -- sh -c 'cat c; mv b b2'
    exits 1 uxrun -- sh -c 'mv c c2; exit 1'
    mv "$T"/p "$T"/q
    cd "$T"/q
    prints $'old\nold' uxrun --keep --name t -- cat a2 b2
    uxfs rewind t --label first
    uxfs commit t
    prints $'datum\nmore' cat "$T"/data/f
    uxfs commit "$(uxfs recover 1)"
    prints $'a2\nb\nc2' ls
}

# @test bases user
an_edit_is_a_conflict_after_a_move_too() {
    project "$T"/p
    echo mine >edit
    mv "$T"/p "$T"/q
    cd "$T"/q
    exits 121 uxfs commit t
    prints mine cat edit
}

# @test bases user
a_policy_in_the_workspace_and_what_its_agent_keeps_follow() {
    mkdir "$T"/p && cd "$T"/p
    echo 'keep ~/.login' >rules
    uxrun --policy rules -- sh -c 'echo token >~/.login'
    uxrun --policy rules --keep --name t -- sh -c 'pwd >where'
    mv "$T"/p "$T"/q
    cd "$T"/q
    prints token uxrun --keep --name t -- cat ~/.login
    prints token uxrun --policy rules -- cat ~/.login
    exits 122 uxrun -- sh -c 'echo >rules'
    uxfs commit t
}

# @test on ext4 user
a_check_runs_in_the_new_place() {
    mkdir -p "$T"/p/sub && cd "$T"/p/sub
    not uxrun --mount .. --name t --check 'test -e made -a -e ../ready' -- touch made
    mv "$T"/p "$T"/q
    touch "$T"/q/ready
    uxfs -C "$T"/q commit t
    test -e "$T"/q/sub/made
}

# @test bases user
an_extra_directory_is_known_by_its_path() {
    mkdir -p "$T"/a/{p,extra} && cd "$T"/a/p
    uxrun --mount . --mount ../extra --keep --name t -- touch f ../extra/g
    mv "$T"/a "$T"/b
    not uxfs -C "$T"/b/p commit t
    prints '' ls "$T"/b/p
    mkdir "$T"/a && mv "$T"/b/extra "$T"/a
    uxfs -C "$T"/b/p commit t
    ls "$T"/b/p/f "$T"/a/extra/g
}

# @test bases user
a_mounted_view_keeps_its_work_through_a_move() {
    project "$T"/p
    uxfs mount . "$V" --name m
    mv "$T"/p "$T"/q
    mkdir "$T"/p
    uxrun --mount "$T"/p --keep --name m -- touch "$T"/p/other
    echo late >"$V"/late
    exits 1 uxfs -C "$V" commit
    said 'has been moved'
    prints '' ls "$T"/p
    exits 1 uxfs -C "$T"/q list
    said "unmount $V"
    uxfs unmount "$V"
    cd "$T"/q
    uxfs commit m
    prints late cat late
    is_whole p
}

# @test bases user
a_running_job_keeps_its_work_through_a_move() {
    echo old >f
    start_job 'touch early' 'cat f >late' --name t
    mv "$W" "$T"/q
    mkdir "$W"
    exits 1 uxfs -C "$T"/q list
    said 'while transaction t is running'
    job_exits 125
    prints '' ls "$W"
    uxfs -C "$T"/q commit t
    prints old cat "$T"/q/late
    test -e "$T"/q/early
}

# @test bases user
a_store_beside_its_workspace_goes_along() {
    keep_state_elsewhere
    project "$T"/a/p
    mv "$T"/a "$T"/b
    uxfs -C "$T"/b/p fsck
    mkdir "$T"/c
    mv "$T"/b/p "$T"/c/q
    cd "$T"/c/q
    uxfs list
    rmdir "$T"/b
    prints present stores .state
    is_whole p
}

# @test bases user
a_store_with_no_identity_takes_that_of_the_directory_at_its_path() {
    project "$W"
    rm -r "$(store)"/identity ~/.local/state/uxfs/index-*
    uxfs list --all
    mv "$W" "$T"/q
    cd "$T"/q
    is_whole work
}

# Dies at the first step that leaves a part of the commit in place.
die_within_a_commit() {
    local step=0
    until [ -e d/big ]; do
        uxfs list >/dev/null
        exits 9 probe fault $((++step)) die "$PWD" t
    done
}

# @test bases user
a_commit_that_was_cut_short_is_rolled_back_in_the_new_place() {
    project "$T"/p
    die_within_a_commit
    mv "$T"/p "$T"/q
    mkdir -p "$T"/p/d
    exits 1 uxfs list --all
    said 'has been moved'
    prints "$T/p"$'\n'"$T/p/d" find "$T"/p
    cd "$T"/q
    exits 0 uxfs list
    said 'rolled back'
    is_whole p
}

# @test on ext4 user
a_commit_with_an_extra_directory_is_rolled_back_where_it_was() {
    mkdir "$T"/{p,extra} && cd "$T"/p
    uxrun --mount . --mount ../extra --keep --name t -- sh -c 'mkdir d; touch d/big ../extra/f'
    die_within_a_commit
    mv "$T"/p "$T"/q
    exits 1 uxfs -C "$T"/q list
    said 'move the directory back'
    mv "$T"/q "$T"/p
    uxfs -C "$T"/p fsck
    mv "$T"/p "$T"/q
    uxfs -C "$T"/q commit t
    ls "$T"/q/d/big "$T"/extra/f
}

# Each move is below or above the last path, so a stage that was rewritten twice would show it.
sweep_move() {
    local step=0 status=0 here=$T/a/p before
    project "$here"
    uxrun --keep --name u -- mv read renamed
    before=$(uxfs diff t && uxfs diff u)
    until [ "$status" = 77 ]; do
        cd "$T"
        mv "$here" x
        if [ "$here" = "$T"/a/p ]; then
            here=$T/a/p/d && mkdir a/p
        else
            here=$T/a/p && find a/p -maxdepth 1 -name '*.uxfs' -exec mv -t a {} + && rmdir a/p
        fi
        mv x "$here"
        step=$((step + 1))
        status=$(status_of probe fault $step "$1" "$here")
        prints "$before" sh -c "cd $here && uxfs diff t && uxfs diff u"
    done
    [ "$step" -gt 10 ]
    cd "$here"
    prints present stores .state
    is_whole p
}

# @test on ext4 user
a_move_survives_a_crash_at_every_step() { sweep_move die; }

# @test on btrfs user
a_move_survives_an_error_at_every_step() { sweep_move eio; }

# @test on btrfs user
a_store_beside_its_workspace_survives_a_crash_at_every_step() {
    keep_state_elsewhere
    sweep_move die
}
