/* Restarts after a commit, against a real systemd, in a system that is never this one. */
#include "support/machine.h"

TEST_BASES(restarts, a_job_that_breaks_nginx_leaves_it_running_on_the_old_files, root)
{
    run(MACHINE "make_machine; admin 'systemctl start nginx'");
    prints(
        AS(alice,
           "web sh -ec 'sed -i s/welcome/hello/ nginx.conf; uxfs request restart nginx'; curl -s localhost"),
        "hello\n");
    exits(
        AS(alice,
           "web --result ~/result sh -ec 'echo broken >>nginx.conf; uxfs request restart nginx.service'"),
        120,
        "nginx.service failed: it did not start (exit-code), so r2 is undone by r3; on the old files it is as before");
    prints(
        AS(alice,
           "curl -s localhost; jq -c '.failed_verification | [.unit, .undone_by, .status_after]' ~/result\n"
           "steps restart | tail -n4; uxfs stats --json | jq .rolled_back"),
        "hello\n[\"nginx.service\",3,0]\nnginx.service begun\nnginx.service failed\nnginx.service begun\nnginx.service done\n1\n");
    /* systemd's own retry of the unit may come between the undo and our restart, and add a line. */
    prints(
        AS(alice,
           "status_of web sh -c 'echo false >app.conf; uxfs request restart app'; systemctl is-active app; head -n2 /run/greetings"),
        "120\nactive\nhello\nhello\n");
}

TEST_ON(restarts, a_restart_waits_for_its_commit, ext4, root)
{
    run(MACHINE "make_machine");
    exits(
        AS(alice,
           "web --keep --name t sh -ec 'echo greeting=one >app.conf; touch a; uxfs request restart app; uxfs request restart app'\n"
           "status_of web --name t sh -c 'uxfs request restart nginx; false'; uxfs commit -- a; uxfs status 2>&1 | grep after >&2"),
        0, "\nuxfs: after the commit: restart app.service\n");
    prints(
        AS(alice,
           "cat /run/greetings; mkdir ~/view; uxfs mount . ~/view --name t; uxfs commit; uxfs commit; uxfs unmount ~/view; uxfs abort\n"
           "web --discard uxfs request restart app; web --keep uxfs request restart app; uxfs commit --no-restart\n"
           "cat /run/greetings; systemctl is-active nginx || true"),
        "hello\nt\nhello\none\ninactive\n");
    exits(AS(alice, "web uxfs request restart ssh"), 120,
          "polkit does not allow you to restart ssh.service");
    exits(AS(alice, "web uxfs request restart alias"), 120,
          "alias.service is another name for app.service");
    exits(AS(alice, "uxrun --restart app touch b"), 125, "polkit wants a password");
    exits(AS(alice, "uxfs restore r0 --restart ssh"), 120, "nothing was committed");
    prints(
        AS(alice,
           "ls; web --restart app --verify 'tail -n1 /run/greetings | grep one' sed -i s/one/two/ app.conf || tail -n2 /run/greetings"),
        "a\napp.conf\nnginx.conf\ntwo\none\n");
}

TEST_ON(restarts, the_browser_takes_the_same_path, ext4, root)
{
    run(MACHINE "make_machine");
    run(AS(
        admin,
        "uxrun -m bad sh -c 'echo false >app.conf'; uxrun -m good --restart app sh -c 'echo greeting=new >app.conf'"));
    prints(
        MACHINE
        "source $TESTS/support/terminal.sh; open_terminal\n"
        "enter \"bash -c 'source $TESTS/support/machine.sh; admin \\\"uxfs timeline\\\"'\"; shows good\n"
        "press s; enter app; press j; shows '^\\+false'; press r; shows 'Then restart app'; press y; press Enter\n"
        "shows 'restart +app.service failed'; shows 'rollback +done.*the old files pass'; admin 'head -n3 /run/greetings'",
        "hello\nnew\nnew\n");
}

TEST_ON(restarts, a_crash_between_commit_and_restart_loses_neither, ext4, root)
{
    run(MACHINE "make_machine");
    /* Each start of the unit waits at a gate, and the command is killed while it does. */
    run(AS(
        admin,
        "mkdir /etc/systemd/system/app.service.d; touch /open; cat >/etc/systemd/system/app.service.d/gate.conf <<END\n"
        "[Service]\nExecStartPre=sh -c 'until [ -e /open ]; do touch /waiting; sleep 0.02; done'\nEND\n"
        "cat >/usr/local/bin/crash <<'END'\n#!/bin/bash -e\n"
        "rm -f /open /waiting; \"$@\" & eventually test -e /waiting; kill -KILL $!; wait; systemctl stop app; touch /open\nEND\n"
        "chmod +x /usr/local/bin/crash; systemctl daemon-reload"));
    prints(
        AS(admin,
           "crash uxrun --restart app sh -c 'echo greeting=one >app.conf'; uxfs list; uxfs list; cat /run/greetings"),
        "hello\none\n");
    exits(AS(admin, "crash uxrun --restart app sh -c 'echo false >app.conf'; uxfs log"), 0,
          "so r2 is undone by r3; on the old files it runs");

    run(AS(
        admin,
        "crash uxrun --restart app sh -c 'echo false >app.conf'; cd /\n"
        "uxrun --mount / --keep --name t sh -c 'touch /opt/a /opt/b /opt/c'\n"
        "for step in $(seq 100); do probe fault $step die / t || true; [ -z \"$(ls /opt)\" ] || break; done\n"
        "[ -n \"$(ls /opt)\" ]"));
    prints(MACHINE "power_off; boot_machine; admin 'eventually grep -q one app.conf\n"
                   "ls /opt; cat app.conf; eventually systemctl -q is-active app'",
           "greeting=one\n");
}

TEST_ON(restarts, package_scripts_ask_by_the_same_path, ext4, root)
{
    run(MACHINE "make_machine; serve_mirror");
    prints(
        AS(admin,
           "cd /; system() { uxrun --mount / --root --profile apt --allow-net localhost:8000 \"$@\"; }\n"
           "system apt-get update >&2; system --keep sudo apt-get install -y beacon >&2\n"
           "uxfs status --json | jq -c .requests; not systemctl -q is-active beacon; uxfs commit; systemctl is-active beacon\n"
           "status_of system sh -c 'apt-get install -y broken; systemctl stop beacon'; not id broken\n"
           "system sudo sh -c 'systemctl try-restart nginx; systemctl --user restart app; invoke-rc.d app start'\n"
           "systemctl is-active beacon nginx; cat /run/greetings"),
        "[{\"action\":\"start\",\"target\":\"beacon.service\"}]\nactive\n120\nactive\ninactive\nhello\n");
}
