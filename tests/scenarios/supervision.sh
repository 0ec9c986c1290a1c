# shellcheck shell=bash
# What comes before and after a commit: reviews and verifications.

# @test on ext4 user
a_failed_run_commits_nothing() {
    exits 3 uxrun -- sh -c 'touch a; exit 3'
    prints '' ls
}

# @test bases user
a_review_asks_about_a_change_of_times() {
    touch -d 2020-01-01 a
    exits 122 uxrun --review --name t -- touch -d 2021-01-01 a
    said 'would still set times'
    prints 2020 date -r a +%Y
    exits 122 uxrun --review --name t -- true
    uxfs approve t
    prints 2021 date -r a +%Y
}

# @test on ext4 user
a_review_has_no_question_if_there_is_nothing_to_commit() {
    echo 1 >a
    exits 0 uxrun --review -- sh -c 'ls; cat a; touch /tmp/b'
    prints '' uxfs list
}

# @test on ext4 user
an_empty_path_is_a_usage_error() {
    echo 1 >a
    uxrun -- sh -c 'echo 2 >a'
    uxrun --keep --name t -- touch b
    exits 2 uxfs restore r0 -- ''
    said 'a path is empty'
    exits 2 uxfs commit t -- b ''
    exits 2 uxfs commit t --ours ''
    said 'the path given to --ours is empty'
    exits 2 uxfs commit t --theirs=
    exits 2 uxfs diff t -- ''
    exits 2 uxfs log -- ''
    exits 2 uxfs -C '' list
    exits 2 uxfs mount '' "$V"
    exits 2 uxfs mount . ''
    exits 2 uxfs unmount ''
    exits 2 uxfs init ''
    exits 2 uxfs source add '' "$V"
    exits 2 uxfs source remove ''
    exits 2 uxfs policy check ''
    exits 125 uxrun --mount '' -- touch c
    said 'the path given to --mount is empty'
    exits 125 uxrun --result '' -- touch c
    prints 'a:2' grep -r ''
    exits 0 uxrun -m '' -- test -z ''
}

# @test on ext4 root
the_apt_profile_writes_nothing_on_the_host() {
    mount -t tmpfs none /etc/apt
    mount -t tmpfs none /var/cache/apt
    echo 'deb http://mirror.test/debian stable main' >/etc/apt/sources.list
    uxrun --profile apt --discard -- true
    has ^allow uxfs policy why /dev/null --profile apt connect mirror.test:80
    prints '' ls -A /var/cache/apt
}

# @test users btrfs
doctor_leaves_no_snapshots() {
    mkdir tmp
    TMPDIR=$W/tmp has '^ok +job' uxfs doctor
    prints '' ls -A tmp
}

# @test on ext4 user
a_program_that_retries_a_refused_read_is_not_killed() {
    echo 1 >secret
    policy 'block read secret'
    prints survived with_policy -- python3 -c '
import os
fd = os.open("secret", os.O_RDONLY)
for _ in range(12000):
    try: os.pread(fd, 1, 0)
    except OSError: pass
print("survived")'
}

# @test users ext4
a_read_that_the_kernel_would_retry_for_ever_is_killed_and_recorded() {
    echo 1 >secret
    policy 'block read secret'
    cat >map.py <<'END'
import mmap, os
mmap.mmap(os.open("secret", os.O_RDONLY), 0, mmap.MAP_PRIVATE | mmap.MAP_POPULATE, mmap.PROT_READ)
END
    exits 137 with_policy --timeout 60 -- sh -c 'python3 map.py & python3 map.py; wait $!'
    said 'secret: python3 is killed'
    has 'secret.*python3 is killed' uxfs audit --kind refusal
}

# A verification that sends $1 the first time that it runs, and later passes if `a` is good.
cut_short_by() {
    rm -rf "$T"/cut
    echo "if mkdir $T/cut 2>/dev/null; then kill $1; exec sleep ${2:-0}; fi; cat a >>$T/seen; grep good a"
}

# shellcheck disable=SC2016 # for the verification's shell
readonly caller='$PPID'

# @test bases user
a_killed_verification_that_fails_is_undone_by_the_next_command() {
    echo good >a
    exits 137 uxrun --verify "$(cut_short_by "-KILL $caller")" -- sh -c 'echo bad >a'
    prints bad cat a
    exits 0 uxfs list
    said 'r1 is undone by r2; on the old files it passes'
    prints good cat a
    exits 0 uxfs list
    prints $'bad\ngood' cat "$T"/seen
}

# @test on ext4 root
a_killed_verification_that_passes_runs_once_with_its_harmless_variables() {
    MODE=quick A_TOKEN=swordfish exits 137 \
        uxrun --verify "$(cut_short_by "-KILL $caller"); printenv MODE" -- sh -c 'echo good >a'
    not grep -r swordfish "$(store)"
    exits 0 uxfs log
    said '^quick$'
    said 'the verification passed'
    exits 0 uxfs log
    did_not_say verification
}

# @test on ext4 user
a_late_verification_that_lacks_a_variable_leaves_the_commit() {
    echo good >a
    A_TOKEN=dummy exits 137 \
        uxrun --verify "$(cut_short_by "-KILL $caller") && printenv A_TOKEN" -- sh -c 'echo also good >a'
    exits 0 uxfs list
    said 'r1 stays, because the verification lacked variables that it first had: A_TOKEN$'
    said '.uxfs undo r1. takes it back'
    prints 'also good' cat a
    has 'r1 stays, because .*A_TOKEN' uxfs audit --kind recovery
    prints 0 field .rolled_back uxfs stats --json
    exits 0 uxfs undo r1
    did_not_say verification
    prints good cat a
}

# @test on ext4 user
a_late_verification_has_the_first_ones_variables_and_no_others() {
    echo good >a
    A_TOKEN=dummy exits 137 uxrun --verify "$(cut_short_by "-KILL $caller") && printenv A_TOKEN && ! printenv STRAY" \
        -- sh -c 'echo bad >a'
    A_TOKEN=dummy STRAY=1 exits 0 uxfs list
    said 'r1 is undone by r2; on the old files it passes'
    said '.uxfs undo r2. brings the changes back'
}

# @test bases user
a_late_verification_replaces_no_edit() {
    echo good >a
    exits 137 uxrun --verify "$(cut_short_by "-KILL $caller")" -- sh -c 'echo bad >a; touch b'
    echo mine >a
    exits 0 uxfs log
    said 'r1 stays, because undoing it would replace a later edit of a$'
    prints mine cat a
    test -e b
    exits 0 uxfs log
    did_not_say verification
}

# @test bases user
a_late_verification_that_fails_on_the_old_files_too_leaves_the_commit() {
    echo good >a
    A_TOKEN=dummy exits 137 uxrun --verify "$(cut_short_by "-KILL $caller") && printenv A_TOKEN | grep dummy" \
        -- sh -c 'echo also good >a; touch b'
    A_TOKEN=another exits 0 uxfs list
    said 'r1 stays, because the verification fails on the old files too'
    prints $'also good\ngood\nalso good' cat "$T"/seen
    prints 'also good' cat a
    exits 0 uxfs undo r1
    did_not_say verification
    prints a:good grep -r ''
    not test -e b
}

# @test on ext4 user
a_verification_is_finished_before_the_next_commit() {
    echo good >a
    uxrun --keep --name other -- touch b
    stage 'echo bad >a'
    mount_view
    exits 137 uxfs commit t --verify "$(cut_short_by "-KILL $caller")"
    exits 0 uxfs commit other
    said 'r1 is undone by r2'
    prints good cat a
}

# @test on ext4 user
a_hangup_or_a_shutdown_is_no_verdict() {
    echo good >a
    exits 125 setsid -w uxrun --verify "$(cut_short_by '-HUP 0' 600)" -- sh -c 'echo also good >a'
    said 'its verification was cut short'
    exits 0 uxrun -- true
    said 'the verification passed'
    exits 1 uxfs undo --verify "$(cut_short_by "-TERM $caller" 600)"
    exits 0 uxfs log
    said 'the verification passed'
    prints good cat a
}

# @test on ext4 user
undo_does_not_bring_back_what_a_killed_verification_rejects() {
    echo good >a
    exits 137 uxrun --verify "$(cut_short_by "-KILL $caller")" -- sh -c 'echo bad >a'
    exits 0 uxfs undo
    said 'r1 is undone by r2'
    prints good cat a
}

# @test on ext4 user
a_kill_after_the_rollback_still_verifies_the_old_files() {
    echo good >a
    exits 137 uxrun --verify "grep good a || exit; $(cut_short_by "-KILL $caller")" -- sh -c 'echo bad >a'
    exits 0 uxfs list
    said 'on the old files'
    prints good cat "$T"/seen
    prints good cat a
}

# @test on ext4 user
a_killed_verification_of_an_approval_or_a_restore_is_finished_too() {
    echo bad >a
    uxrun -- sh -c 'echo good >a'
    exits 122 uxrun --review --name t -- sh -c 'echo bad >a'
    exits 137 uxfs approve t --verify "$(cut_short_by "-KILL $caller")"
    exits 0 uxfs list
    said 'r2 is undone by r3'
    exits 137 uxfs restore r0 --verify "$(cut_short_by "-KILL $caller")"
    prints bad cat a
    exits 0 uxfs list
    said 'r4 is undone by r5'
    prints good cat a
}
