# shellcheck shell=bash
# The commit of a view that has no policy meets the built-in holds, as a job's does.

write_hook() { install -m755 /dev/null "$1"/.git/hooks/pre-commit; }

# @test bases user
a_hook_written_in_a_view_waits() {
    git init -q
    mount_view
    write_hook "$V"
    has 'a git hook' field .holds uxfs status t --json
    exits 122 uxfs commit t --dry-run
    exits 122 uxfs commit t
    said 'a git hook'
    test ! -e .git/hooks/pre-commit
    uxfs approve t
    test -x .git/hooks/pre-commit
    touch "$V"/next
    uxfs commit t
    test -e next
}

# @test on ext4 user
a_setting_and_a_setuid_file_wait_after_unmounting() {
    git init -q
    stage 'git config core.fsmonitor ./watch; install -m4755 /dev/null tool'
    exits 122 uxfs commit t
    said 'core.fsmonitor'
    said 'setuid tool'
    uxfs approve t
    test -u tool
}

# @test on ext4 user
a_part_waits_only_for_what_is_in_it() {
    mount_view
    install -m4755 /dev/null "$V"/tool
    touch "$V"/plain "$V"/rest
    uxfs commit t -- plain
    exits 122 uxfs commit t -- tool
    prints plain ls
}

# @test on ext4 user
the_view_itself_refuses_and_records_nothing() {
    mkdir .ssh
    echo key >.ssh/id_ed25519
    echo '//h/:_authToken=dummy' >.npmrc
    XDG_STATE_HOME=~/.local/state HOME=$W mount_view
    touch "$V"/first
    uxfs commit t
    prints key cat "$V"/.ssh/id_ed25519
    cmp .npmrc "$V"/.npmrc
    prints '' uxfs audit --kind read
    prints '' uxfs audit --kind write
}

# @test on ext4 user
an_undo_that_is_staged_for_a_check_does_not_wait() {
    git init -q
    write_hook .
    uxrun -- rm .git/hooks/pre-commit
    uxfs undo --check true
    test -x .git/hooks/pre-commit
}

# @test on ext4 user
a_protected_path_that_leads_into_the_view_does_not_stop_its_commit() {
    mount_view
    ln -s "$V"/profile ~/.profile
    touch "$V"/a
    timeout 20 uxfs commit t
    test -e a
}
