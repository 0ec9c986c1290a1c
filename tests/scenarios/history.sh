# shellcheck shell=bash
# Revisions: reading them, undoing them, and going back to them.

# Makes a tree with every kind of entry and of metadata, and describes it in $T/r0.
make_rich_tree() {
    mkdir -p d/e closed
    seq 9000 >big
    echo f >d/e/f
    echo x >closed/x
    ln big d/hard
    ln -s big link
    mkfifo pipe
    setfattr -n user.k -v 1 d/e/f d
    setfacl -m u:77:r big
    chmod 4750 d/e/f
    chmod 500 closed
    touch -hd 2001-02-03 link d/e/f d/e
    [ $EUID != 0 ] || chown -h 5:6 link pipe d/e
    dump_with_times . >"$T"/r0
}

# The workspace is as the file $T/NAME describes it, but for the times that a restore may renew.
is_back_at() { probe restored "$T/$1" . | diff "$T/$1" -; }

# lines_of RANGE COMMAND...
lines_of() { "${@:2}" | sed -n "$1p"; }

# @test all
undo_brings_back_every_fact_and_can_be_undone() {
    make_rich_tree
    stage 'chmod 700 closed; rm -r *; echo new >big'
    uxfs commit
    dump_with_times . >"$T"/r1
    uxfs undo
    is_back_at r0
    uxfs undo
    is_back_at r1
    uxfs restore r0
    is_back_at r0
    uxfs fsck
    prints_block field '.[] | "\(.revision) \(.kind) \(.target)"' uxfs log --json <<'END'
4 restore 0
3 undo 2
2 undo 1
1 commit null
END
}

log_without_times() { uxfs log "$@" | sed -E 's/  [-0-9: ]{19}  / /'; }

# @test bases user
log_says_who_changed_what_by_which_command() {
    git init -q
    echo '*.o' >.gitignore
    policy 'agent builder' 'allow write **'
    with_policy --agent builder -m 'build it' -- touch a.o
    uxrun -- sh -c 'mkdir d; echo 1 >d/f'
    prints_block log_without_times <<'END'
r2 tester  1 change, 0 bytes kept
    sh -c 'mkdir d; echo 1 >d/f'
    A d/f

r1 tester/builder  1 change, 0 bytes kept
    build it
    command: touch a.o
    A a.o

END
    cd d
    uxfs log --json -- . >"$T"/log
    prints 2 jq '.[].revision' "$T"/log
    prints tester jq -r '.[].user' "$T"/log
    prints null jq '.[].agent' "$T"/log
    prints d/f jq -r '.[].changes[].path' "$T"/log
    prints 1 field length uxfs log -n1 --json
    prints builder field .agent uxfs show r1 --json

    cd "$W"
    uxrun -m $'\e[2J' -- touch $'\e]0;x\a'
    prints_block lines_of '2,$' uxfs log -n1 <<'END'
    \033[2J
    command: touch '\033]0;x\007'
    A "\033]0;x\007"

END
    lacks $'\e' uxfs show r3
}

# patch_applies FROM TO: the patch between those revisions turns a copy of one into the other.
patch_applies() {
    rm -rf "$T"/x
    cp -a "$T/$1" "$T"/x
    uxfs diff "$1..$2" | git -C "$T"/x apply
    diff -r "$T"/x "$T/$2"
}

# @test bases root
a_patch_between_any_two_revisions_applies() {
    seq 50 >a
    mkdir d
    echo gone >d/f
    cp -a . "$T"/r0
    uxrun -- sh -c 'sed -i s/7/x/ a; rm -r d'
    cp -a . "$T"/r1
    uxrun -- sh -c 'mv a b; echo 51 >>b; ln -s b c; printf "\0" >bin'
    cp -a . "$T"/r2
    patch_applies r0 r1
    patch_applies r0 r2
    patch_applies r2 r0
    patch_applies r2 r1
    uxfs show r1 | git -C "$T"/r0 apply
    diff -r "$T"/r0 "$T"/r1
    prints_block uxfs diff r1.. --stat -- b <<'END'
 a => b | +1 -0
 1 file changed, 1 insertion(+), 0 deletions(-)
END
}

# @test all
a_past_state_can_be_mounted_but_not_changed() {
    make_rich_tree
    uxrun -- sh -c 'rm -r d; echo more >>big; mv link moved'
    uxrun -- touch later
    prints r0 uxfs mount . "$V" --at r0
    dump_with_times "$V" | diff "$T"/r0 -
    prints '' uxfs list
    exits 1 touch "$V"/new
    said 'Read-only file system'
    uxfs gc --revisions 0
    dump_with_times "$V" | diff "$T"/r0 -
    uxfs unmount "$V"
    exits 1 uxfs mount . "$V" --at r0
    said 'r0 is no longer kept'
    exits 2 uxfs mount . "$V" --at r2 --name t
    said 'give --at by itself'
}

# After that edit, r1 cannot be undone and the attempt changes nothing. Then the edit is taken back.
stops_the_undo() {
    eval "$1"
    dump_with_times . >"$T"/edited
    exits 121 uxfs undo -n r1
    exits 121 uxfs undo r1
    dump_with_times . | diff "$T"/edited -
    rm -f a gone d/new
    echo 1 | tee a >b
    chmod 600 mode
}

# @test bases user
undo_never_overwrites_a_later_edit() {
    echo 0 | tee a b gone >mode
    uxrun -- sh -c 'echo 1 | tee a >b; mkdir d; rm gone; chmod 600 mode'
    stops_the_undo 'echo 2 >a'
    stops_the_undo 'echo 2 >d/new'
    stops_the_undo 'echo 2 >gone'
    stops_the_undo 'chmod 640 mode'
    stops_the_undo 'rm b'
    stops_the_undo "touch -r a $T/t; echo 3 >a; touch -r $T/t a"
    stops_the_undo 'setfattr -n user.k -v 1 a'

    echo 2 >a
    exits 121 uxfs undo --json >"$T"/result
    prints '[{"path":"a","reason":"changed since"}]' jq -c .conflicts "$T"/result

    echo 1 >a
    echo mine >other
    uxrun -- touch later
    prints '' uxfs undo r1
    prints $'a\nb\ngone\nlater\nmode\nother' ls
    prints 0 cat a
    prints mine cat other
}

# @test all
restore_stores_what_it_replaces() {
    echo 0 | tee a >b
    uxrun -- sh -c 'echo 1 | tee a b >c'
    echo precious >a
    prints $'M a\nM b\nD c' uxfs restore -n r0
    prints precious cat a
    prints '' uxfs restore r0 -- a
    prints 0 cat a
    prints 1 cat b
    uxfs undo
    prints precious cat a

    uxfs restore r0
    prints $'a\nb' ls
    uxfs undo
    prints precious cat a
    prints 1 cat c
    exits 1 uxfs restore r0 -- nowhere
    said 'is neither in r0 nor in the workspace'
}

# @test users btrfs
a_snapshot_has_outside_edits_too() {
    echo 0 >a
    uxrun -- touch b
    echo outside >a
    mkdir d
    prints r2 uxfs snapshot -m 'by hand'
    rm -r a d
    prints_block lines_of 2,4 uxfs show r2 <<'END'
    snapshot: by hand
    M a
    A d/
END
    uxfs restore r2
    prints outside cat a
    uxfs restore r1
    prints 0 cat a
    prints $'a\nb' ls
    exits 1 uxfs undo r2
    said 'r2 is a snapshot'
    prints r5 uxfs snapshot
    uxfs undo
    prints outside cat a
}

# @test on btrfs user
a_swap_can_be_undone_and_an_undo_can_swap() {
    make_rich_tree
    uxrun --swap -- sh -c 'rm -r d link; echo >>big'
    cd "$W"
    dump . >"$T"/r1
    uxfs undo --swap
    cd "$W"
    is_back_at r0
    uxfs undo
    dump . | diff "$T"/r1 -
    uxfs gc --revisions 0
    uxfs fsck
}

# @test on ext4 root
undo_reaches_across_a_mount() {
    mkdir sub
    mount -t tmpfs none sub
    mkdir sub/d
    echo 0 | tee a >sub/d/f
    dump_with_times . >"$T"/r0
    uxrun -- sh -c 'rm -r sub/d; mv a sub/'
    uxfs undo
    dump_with_times . | diff "$T"/r0 -
}

# @test bases user
undo_covers_the_git_directory_of_a_work_tree() {
    git init -q ~/main
    git -C ~/main commit -qm one --allow-empty
    git -C ~/main worktree add -q ~/tree
    cd ~/tree
    uxrun -- sh -c 'touch f; git add f; git commit -qm two'
    prints $'two\none' git log --format=%s
    uxfs undo
    prints one git log --format=%s
    prints '' git status -s
    prints '' git fsck
}

# @test bases user
a_restore_can_be_checked_first() {
    echo 0 >a
    uxrun -- sh -c 'echo 1 >a'
    exits 120 uxfs restore r0 --check 'grep 1 a'
    said 'it exited with status 1'
    prints 1 cat a
    uxfs abort
    prints '' uxfs restore r0 --check 'grep 0 a' -m back
    prints 0 cat a
    prints '    restore r0: back' lines_of 2 uxfs log
}

# @test on ext4 user
a_wrong_revision_gets_a_remedy() {
    uxfs init
    exits 1 uxfs undo
    said 'has no revision to undo'
    exits 1 uxfs restore r0
    said 'has no revision yet'
    uxrun -- touch a
    exits 1 uxfs show r7
    said_text $'has no r7\nuxfs: hint: `uxfs log`'
    exits 1 uxfs undo HEAD
    said "'HEAD' is not a revision"
    exits 1 uxfs undo r0
    said '`uxfs restore r0` goes back to it'
    exits 1 uxfs undo -- b
    said 'b was not changed by r1'
    exits 1 uxfs restore now
    said '`now` is the workspace as it is'
    exits 2 uxfs restore
    said 'an argument is missing'
    exits 1 uxfs restore r0 -- /etc
    said /etc
    prints '    A a' lines_of 3 uxfs show R1
    prints '    A a' lines_of 3 uxfs show 1
}

# The undo gives the file a new mtime, so history has two records of it that seem to differ.
# @test bases user
hard_links_in_a_moved_directory_survive_an_undo_and_a_redo() {
    mkdir -p a/e c
    uxrun -- sh -c 'seq 9000 >a/d; ln a/d a/e/c; echo other >c/d'
    uxrun -- sh -c 'mv a d; mv c a'
    uxfs pack
    uxfs undo
    uxfs undo
    test d/d -ef d/e/c
    seq 9000 | cmp - d/d
}
