# shellcheck shell=bash disable=SC2016
# A write in a view, as other descriptors and mappings of its file see it, and what it does to the file's privileges.

enter_view() {
    mount_view
    cd "$V" || return
}

# @test users ext4
a_reader_sees_each_as_soon_as_it_returns() {
    local i line
    enter_view
    exec 3>log
    exec 4<log
    for i in {1..500}; do
        echo "$i" >&3
        read -r line <&4
        test "$line" = "$i"
    done
    exec 3>>other
    for i in {1..300}; do
        echo "$i" >&3
        seq "$i" | cmp - other
    done
}

# @test users ext4
a_reader_that_races_with_them_sees_no_stale_page() {
    enter_view
    exec 3>log
    perl -e '$| = 1; print "$_\n" for 1 .. 20000' >&3 &
    perl -e 'open F, "log"; until ($all =~ /\0|20000\n$/) { sysread F, $all, 9000, length $all } print $all' >"$T"/read
    seq 20000 | cmp - "$T"/read
}

# @test users ext4
a_mapping_of_the_same_page_loses_nothing() {
    enter_view
    exec 3>f
    printf ...... >&3
    probe map f ab 'printf cd' >&3
    probe map f A
    printf e >&3
    uxfs commit
    printf Ab....cde | cmp - f
    printf Ab....cde | cmp - "$W"/f
    exec 3>&-

    probe race g
    uxfs commit
    cmp g "$W"/g
}

# @test on ext4 user
a_users_write_takes_away_setuid() {
    local script='exec 3>f; chmod 6755 f; echo >&3; stat -c %a f; rm f'
    prints 755 uxrun sh -c "$script"
    enter_view
    prints 755 sh -c "$script"
}

# @test on ext4 root
roots_write_retains_setuid_and_takes_away_capabilities() {
    enter_view
    exec 3>f
    chmod 4755 f
    setfattr -n security.capability -v 0sAQAAAgAgAAAAAAAAAAAAAAAAAAA= f
    echo >&3
    prints 4755 stat -c %a f
    prints '' getfattr -m- f
}
