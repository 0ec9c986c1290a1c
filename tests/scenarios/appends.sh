# shellcheck shell=bash
# An append goes to the end of its file, though the size changed while the file was open.

# @test on ext4 user
an_append_follows_what_was_written_outside_since_the_open() {
    echo 'old line' | tee grown >shrunk
    seq 300000 >large
    { cat large && printf 'outside\nfirst\nsecond\n'; } >"$T"/large
    # shellcheck disable=SC2016
    start_job 'exec 3>>grown 4>>shrunk 5>>large' \
        'for n in 3 4 5; do echo first >&$n; echo second >&$n; done; cat grown shrunk; tail -n3 large'
    echo outside | tee -a grown large >shrunk
    finish_job >"$T"/out
    prints 'old line outside first second outside first second outside first second 0' xargs <"$T"/out
    prints $'old line\noutside\nfirst\nsecond' cat grown
    cmp shrunk <(printf 'outside\nfirst\nsecond\n')
    cmp large "$T"/large
}

# A change through a link outside the workspace raises no notice, so this is as if one were late.
# @test on ext4 user
an_append_follows_an_outside_write_that_the_view_has_not_heard_of() {
    echo old >log
    ln log "$T"
    start_job 'exec 3>>log' 'echo job >&3'
    echo outside >>"$T"/log
    job_exits 0
    prints $'old\noutside\njob' cat log
}

# @test bases user
an_append_follows_a_rewind_an_abort_and_a_commit() {
    echo old >log
    mount_view
    exec 3>>"$V"/log
    echo kept >&3
    uxfs savepoint t --label early
    echo 'taken back' >&3
    uxfs rewind t --label early
    echo later >&3
    cmp "$V"/log <(printf 'old\nkept\nlater\n')

    uxfs abort t
    echo again >&3
    cmp "$V"/log <(printf 'old\nagain\n')

    uxfs commit t
    echo last >&3
    exec 3>&-
    uxfs commit t
    cmp log <(printf 'old\nagain\nlast\n')
}

# @test on ext4 user
a_write_that_asks_for_no_append_stays_in_its_place() {
    echo old >f
    uxrun -- python3 -c 'import errno, os
fd = os.open("f", os.O_WRONLY | os.O_APPEND)
os.write(fd, b"new\n")
try:
    os.pwritev(fd, [b"O"], 0, 0x20)  # RWF_NOAPPEND
except OSError as error:  # before Linux 6.9
    assert error.errno == errno.EOPNOTSUPP
    os.pwrite(os.open("f", os.O_WRONLY), b"O", 0)'
    prints $'Old\nnew' cat f
}
