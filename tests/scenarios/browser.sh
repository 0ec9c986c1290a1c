# shellcheck shell=bash disable=SC2016
# The Timeline Browser on edits that were made by hand, up to a web server that they have broken.
# shellcheck disable=SC1091
source "$TESTS"/support/terminal.sh && source "$TESTS"/support/packages.sh

browse() {
    open_terminal
    enter 'uxfs timeline'
}

# Says yes to the question, takes the command that is offered, and closes the box once it has $1.
go_ahead() {
    press y
    press Enter
    shows 'Press any key'
    shows "$1"
    press x
    hides 'Press any key'
}

# @test bases user
now_has_the_edits_made_outside_and_puts_them_back() {
    uxfs init
    echo one | tee edited deleted >/dev/null
    seq 100 >moved
    uxfs snapshot -m first
    echo two >edited
    uxfs snapshot -m second
    browse
    shows '^ now +the edits made outside since r2'
    shows ' r2 1/1 '
    press Up
    shows '0 changes made outside uxfs since r2'

    echo three >edited
    rm deleted
    mv moved renamed
    press Down
    shows ' r2 1/1 '
    press Up
    shows '3 changes made outside uxfs since r2'
    press u
    shows 'no revision; r puts them back'

    press Tab
    press r
    shows 'Restore deleted to r2, with 1 change'
    go_ahead 'restore +done'
    prints one cat deleted
    prints three cat edited
}

# @test bases user
now_is_compared_with_any_revision() {
    uxfs init
    echo one >file
    seq 100 >moved
    uxfs snapshot -m first
    echo two >file
    uxfs snapshot -m second
    echo three >file
    mv moved renamed
    browse
    shows ' r2 1/1 '
    press Up
    press Space
    shows 'compare now with'
    press Down
    press Down
    shows ' r1\.\.now 1/2 '
    shows '^-one'
    shows '^\+three'
    press Tab
    press j
    press r
    shows 'Restore renamed to r1, with 1 change'
    go_ahead 'restore +done'
    prints $'file\nmoved' ls

    echo four >file
    press Up
    shows '^\+four'
    uxfs snapshot -m elsewhere
    shows '0 changes made outside'
}

# A commit does not keep a large file that it has not touched.
# @test on ext4 user
a_restore_goes_on_without_a_version_that_history_lacks() {
    head -c 20M /dev/urandom >large
    uxrun -- sh -c 'echo job >small'
    uxfs pack
    echo mine >large
    browse
    shows ' r1 1/1 '
    press Up
    shows 'history lacks a version of large$'
    press r
    shows 'history lacks all that would come back'

    echo mine >small
    press r
    shows 'cannot bring back large: history lacks the old version'
    shows 'Restore r1, with 1 change, but not 1 path that history lacks\?'
    go_ahead "kept the workspace's version of 1 path: large"
    prints $'job\nmine' cat small large
}

# Runs the script as that user until it has broken the server, and sets `url`.
start_script() {
    ip link set lo up
    install -d -o "$1" "$T"/tmp
    install /mnt/source/scripts/timeline-browser.sh /mnt/bin
    open_terminal
    enter "TMPDIR=$T/tmp setpriv --reuid $1 --regid $1 --clear-groups timeline-browser.sh /mnt/bin; echo status \$?"
    shows 'Press Enter to open it'
    url=$(tmux capture-pane -pJ | grep -o 'http://127[0-9.:]*')
    prints 404 curl -so /dev/null -w '%{http_code}' "$url"
}

nothing_is_left() {
    exits 7 curl -s "$url"
    prints '' ls -A "$T"/tmp
}

follow_script() {
    start_script "$1"
    press Enter
    shows 'open the site'
    press Up
    shows '^\+.*/pubilc;'
    press r
    shows 'Restore r2, with 1 change\?'
    go_ahead 'validate +passed'
    prints 'Welcome to the site' curl -fsS "$url"
    press q
    shows 'nginx answers 200'
    shows '^status 0'
    nothing_is_left
}

# @test bases root
the_script_breaks_a_web_server_and_one_restore_brings_it_back() { follow_script 4242; }

# @test on ext4 root
the_script_works_for_root_too() { follow_script 0; }

# @test on ext4 root
the_script_cleans_up_when_it_is_interrupted() {
    start_script 4242
    press Enter
    shows 'open the site'
    press C-c
    eventually "[ -z \"\$(ls -A $T/tmp)\" ]"
    nothing_is_left
}

break_nginx() {
    admin 'sed -i "s/^http {/htpp {/" /etc/nginx/nginx.conf; not systemctl restart nginx; not curl -s localhost'
    prints failed state_of nginx
}

# Usage: restore_in_browser WORKSPACE
restore_in_browser() {
    enter "bash -c 'source $TESTS/support/machine.sh; admin \"uxfs -C $1 timeline --restart nginx --verify curl\\ -fs\\ localhost\"'"
    shows 'History 2/'
    press Up
    shows 'M [a-z/]*nginx.conf'
    press r
    shows 'Restore r[0-9]+, with 1 change\? Then restart nginx\?'
    go_ahead 'validate +passed'
    press q
    is_restored
    prints active state_of nginx
    nginx_runs
}

# @test bases root
one_restore_brings_back_the_nginx_of_a_running_system() {
    boot_with_mirror
    admin 'apt-get -qy install nginx; uxfs init /etc/nginx; uxfs -C /etc/nginx snapshot' >&2
    nginx_runs
    open_terminal
    break_nginx
    restore_in_browser /etc/nginx
}

# @test bases root
one_restore_of_the_whole_system_brings_it_back_while_logs_and_data_are_written() {
    boot_with_mirror
    admin 'mkdir -p /var/log/journal; journalctl --flush
        systemd-run -q -u busy -p StateDirectory=busy -p LogsDirectory=busy sh -c \
            "exec 3>>/var/lib/busy/rows 4>>/var/log/busy/log; for n in \$\$(seq 99999); do echo \$\$n; echo \$\$n >&3; echo \$\$n >&4; sleep 0.05; done"'
    apt_job install nginx
    system uxfs pack
    nginx_runs
    open_terminal
    break_nginx
    restore_in_browser /

    prints active state_of busy
    admin 'for file in /var/lib/busy/rows /var/log/busy/log; do
            ls -l /proc/$(systemctl show -P MainPID busy)/fd | grep "$file$"
            awk "\$0 != NR { exit 1 }" $file
        done' >&2
    has 'htpp' admin 'journalctl -D /var/log/journal -u nginx'
    dpkg_is_consistent
}
