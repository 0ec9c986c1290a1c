# shellcheck shell=bash disable=SC2016
# Restarts after a commit, against a real systemd, in a system that is never this one.
# Each start of app.service adds the greeting of app.conf to /run/greetings.
# shellcheck disable=SC1091
source "$TESTS"/support/machine.sh && source "$TESTS"/support/terminal.sh

greetings() { admin 'xargs </run/greetings'; }
state_of() { admin "systemctl is-active $1 || true"; }

# @test bases root
a_job_that_breaks_nginx_leaves_it_running_on_the_old_files() {
    make_machine
    admin 'systemctl start nginx'
    prints '' alice 'web sh -ec "sed -i s/welcome/hello/ nginx.conf; uxfs request restart nginx"'
    prints hello alice 'curl -s localhost'

    exits 120 alice 'web --result ~/result sh -ec "echo broken >>nginx.conf; uxfs request restart nginx.service"'
    said 'nginx.service failed: it did not start \(exit-code\), so r2 is undone by r3; on the old files it is as before'
    prints hello alice 'curl -s localhost'
    prints '["nginx.service",3,0]' field '.failed_verification | [.unit, .undone_by, .status_after]' alice 'cat ~/result'
    prints "$(printf 'nginx.service %s\n' begun failed begun 'done')" alice 'steps restart | tail -n4'
    prints 1 field .rolled_back alice 'uxfs stats --json'

    exits 120 alice 'web sh -c "echo false >app.conf; uxfs request restart app"'
    prints active state_of app
    # systemd's own retry of the unit may come between the undo and our restart, and add a line.
    has '^hello hello( |$)' greetings
}

# @test on ext4 root
a_restart_waits_for_its_commit() {
    make_machine
    alice 'web --keep --name t sh -ec "echo greeting=one >app.conf; touch a
        uxfs request restart app; uxfs request restart app"'
    exits 1 alice 'web --name t sh -c "uxfs request restart nginx; false"'
    alice 'uxfs commit -- a'
    has '^uxfs: after the commit: restart app.service$' alice 'uxfs status 2>&1'
    prints hello greetings

    alice 'mkdir ~/view; uxfs mount . ~/view --name t >~/name'
    prints t alice 'cat ~/name'
    alice 'uxfs commit; uxfs commit; uxfs unmount ~/view; uxfs abort'
    alice 'web --discard uxfs request restart app'
    alice 'web --keep uxfs request restart app; uxfs commit --no-restart'
    prints 'hello one' greetings
    prints inactive state_of nginx

    exits 120 alice 'web uxfs request restart ssh'
    said 'polkit does not allow you to restart ssh.service'
    exits 120 alice 'web uxfs request restart alias'
    said 'alias.service is another name for app.service'
    exits 125 alice 'uxrun --restart app touch b'
    said 'polkit wants a password'
    exits 120 alice 'uxfs restore r0 --restart ssh'
    said 'nothing was committed'
    prints $'a\napp.conf\nnginx.conf' alice ls

    exits 120 alice 'web --restart app --verify "tail -n1 /run/greetings | grep one" sed -i s/one/two/ app.conf'
    has ' two one$' greetings
}

# @test on ext4 root
the_browser_takes_the_same_path() {
    make_machine
    admin 'uxrun -m bad sh -c "echo false >app.conf"'
    admin 'uxrun -m good --restart app sh -c "echo greeting=new >app.conf"'
    open_terminal
    enter "bash -c 'source $TESTS/support/machine.sh; admin \"uxfs timeline\"'"
    shows good
    press s
    enter app
    press j
    shows '^\+false'
    press r
    shows 'Then restart app'
    press y
    press Enter
    shows 'restart +app.service failed'
    shows 'rollback +done.*the old files pass'
    has '^hello new new( |$)' greetings
}

# Makes each start of app.service wait until /open exists. It makes /waiting meanwhile.
delay_starts() {
    admin 'touch /open; cd /etc/systemd/system; mkdir app.service.d; cat >app.service.d/wait.conf' <<'END'
[Service]
ExecStartPre=sh -c 'until [ -e /open ]; do touch /waiting; sleep 0.02; done'
END
    admin 'systemctl daemon-reload'
}

# Commits that text as app.conf, and kills uxrun while its restart waits.
crash_after_writing() {
    admin "rm -f /open /waiting
        uxrun --restart app sh -c 'echo $1 >app.conf' &
        eventually test -e /waiting; kill -KILL \$!; wait
        systemctl stop app; touch /open"
}

# @test on ext4 root
a_crash_between_commit_and_restart_loses_neither() {
    make_machine
    delay_starts
    crash_after_writing greeting=one
    prints '' admin 'uxfs list'
    prints '' admin 'uxfs list'
    prints 'hello one' greetings

    crash_after_writing false
    exits 0 admin 'uxfs log'
    said 'so r2 is undone by r3; on the old files it runs'

    # The power fails with a restart pending, and with a commit on / half done.
    crash_after_writing false
    admin 'cd /; uxrun --mount / --keep --name t sh -c "touch /opt/a /opt/b /opt/c"'
    admin 'cd /; for step in {1..100}; do probe fault $step die / t || true; [ -z "$(ls /opt)" ] || break; done'
    has . admin 'ls /opt'
    power_off
    boot_machine
    admin 'eventually grep -q one app.conf'
    prints '' admin 'ls /opt'
    prints greeting=one admin 'cat app.conf'
    admin 'eventually systemctl -q is-active app'
}

job_on_root() { admin "cd /; uxrun --mount / --root --profile apt --allow-net localhost:8000 ${*@Q}"; }

# @test on ext4 root
package_scripts_ask_by_the_same_path() {
    make_machine
    serve_mirror
    job_on_root apt-get update
    job_on_root --keep sudo apt-get install -y beacon
    prints '[{"action":"start","target":"beacon.service"}]' field .requests admin 'cd /; uxfs status --json'
    prints inactive state_of beacon
    prints '' admin 'cd /; uxfs commit'
    prints active state_of beacon

    exits 120 job_on_root sh -c 'apt-get install -y broken; systemctl stop beacon'
    admin 'not id broken'
    prints '' job_on_root sudo sh -c 'systemctl try-restart nginx; systemctl --user restart app; invoke-rc.d app start'
    prints active state_of beacon
    prints inactive state_of nginx
    prints hello greetings
}
