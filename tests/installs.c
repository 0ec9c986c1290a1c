/* `uxfs request install`, against a real bus, polkit and apt,
 * in a system that is never this one. */
#include "support/machine.h"

#define BOOT MACHINE "make_machine; serve_mirror"
#define TREE "{ dump /etc; dump /usr/bin; dump /var/lib; }"

TEST_BASES(installs, an_agent_gets_an_allowed_package_and_is_refused_another, root)
{
    run(BOOT);
    prints(
        AS(alice,
           "web sh -ec 'if good 2>/dev/null; then exit 1; fi; test ! -e /etc/good.conf; uxfs request install good\n"
           "good >made; cat /etc/good.conf; uxfs request install good; uxfs request install other || echo $?'\n"
           "cat made; good; steps install"),
        "good\n120\ngood\ngood\ngood requested\ngood allowed\ngood done\ngood requested\ngood allowed\ngood skipped\nother block\n");
    exits(AS(alice, "web uxfs request install sudo"), 120,
          "polkit does not allow you to install sudo");
    exits(AS(alice, "uxrun uxfs request install good"), 120, "such as `allow install good`");
    exits(AS(alice, "web uxfs request install bad"), 1, "bad was not installed: E: Sub-process");
    exits(AS(alice, "web uxfs request install good+"), 1,
          "the mirrors have no package of that name");
    run(AS(alice, "web uxfs request install nosy"));
    prints(
        AS(admin,
           "cd /; uxfs log --json | jq -r '.[].message'; uxfs list; dpkg --audit; not id bad; journalctl --sync\n"
           "journalctl -o cat -t uxd UXD_TARGET=sudo; journalctl -o cat -t uxfs UXFS_TARGET=other\n"
           "uxfs audit --kind refusal --json | jq -r .target | grep elsewhere | uniq"),
        "install nosy for uid 1000, agent web\ninstall good for uid 1000, agent web\n"
        "install sudo for uid 1000, agent web: requested\n"
        "install sudo for uid 1000, agent web: refused: polkit does not allow you to install sudo\n"
        "t1 install blocked other - /etc/web.policy:6: block install other\nelsewhere.test\n");
}

TEST_ON(installs, an_install_goes_when_the_jobs_changes_do, ext4, root)
{
    run(BOOT);
    run(AS(admin, TREE " >/before"));
    exits(
        AS(alice, "web sh -c 'uxfs request install good && uxfs request install beacon && exit 3'"),
        3, "the install of good is undone");
    exits(AS(alice, "web sh -c 'uxfs request install good; uxfs request restart dbus'"), 120,
          "the install of good is undone");
    exits(AS(alice, "uxfs abort; web --verify false sh -c 'uxfs request install good; touch a'"),
          120, "the install of good is undone");
    prints(
        AS(alice,
           "web --keep --name t uxfs request install beacon; systemctl is-active beacon; uxfs savepoint -l one\n"
           "web --keep --name t uxfs request install good; uxfs status --json | jq -r '.requests[].target'\n"
           "uxfs rewind -l one; not good; status_of web --name t false; beacon; uxfs abort; systemctl is-active beacon || true"),
        "active\nbeacon\ngood\n1\nbeacon\ninactive\n");
    exits(AS(alice, "web uxfs request install broken"), 1,
          "undone, since broken.service failed: it did not stay up");
    run(AS(admin, TREE " | diff /before - >&2"));

    run(AS(alice, "web --keep uxfs request install good"));
    run(AS(admin, "echo mine >/etc/good.conf"));
    exits(AS(alice, "uxfs abort"), 0, "good stays installed: /etc/good.conf: changed since");
    prints(AS(alice, "good; uxfs list 2>&1; steps install | tail -n2"),
           "good\ngood undoing\ngood failed\n");
}

TEST_ON(installs, uxd_trusts_no_caller, ext4, root)
{
    run(BOOT);
    prints(
        AS(alice,
           "for name in -y ./good.deb good.deb good- good=1 good/stable '?all' 'a b' GOOD ''; do\n"
           "    uxd Install sss -- \"$name\" web one 2>&1 || true; done | grep -c 'not the name of a package'\n"
           "for name in --now reboot.target ../app.service app '*.service'; do\n"
           "    uxd Restart ss -- \"$name\" web 2>&1 || true; done | grep -c 'not the name of a service'\n"
           "not uxd Install sss good 'a b' one; not uxd Install sss good web ../one; uxd Install sss good web one"),
        "10\n5\nt 1\n");
    exits(AS(bob, "uxd UndoInstall s one"), 1, "that install is another user's");
    prints(AS(alice, "good; uxd UndoInstall s one; not good; uxd UndoInstall s one"),
           "good\nt 2\nt 0\n");
    run(AS(admin, "cd /; uxfs undo"));
    prints(AS(alice, "uxd UndoInstall s one; good"), "t 0\ngood\n");

    run(AS(
        alice,
        "asleep() { grep -qsa '^sleep.1000' /proc/[0-9]*/cmdline; }\n"
        "busctl call org.uncaged.uxd1 /org/uncaged/uxd1 org.uncaged.uxd1 Install sss slow web two &\n"
        "eventually asleep; kill $!; eventually '! asleep'\n"
        "uxrun --policy /etc/web.policy --agent web uxfs request install slow &\n"
        "eventually asleep; kill -KILL $!; eventually '! asleep'; uxfs abort"));
    prints(AS(admin, "cd /; not id slow; uxfs list; uxfs log --json | jq length"), "3\n");
}

TEST_ON(installs, a_password_is_asked_of_the_user_and_never_reaches_the_job, ext4, root)
{
    run(BOOT);
    run(AS(admin, "gpasswd -d alice agents"));
    exits(AS(alice, "web uxfs request install good"), 120,
          "polkit wants a password to install good, and has nowhere to ask");
    prints(
        MACHINE
        "source $TESTS/support/terminal.sh; open_terminal\n"
        "job() { echo \"source $TESTS/support/machine.sh; alice $(printf %q \"$1\")\" >$T/job; wipe; enter \"bash $T/job\"; }\n"
        "job 'web --restart app sh -c \"cat <&2 >typed & uxfs request install good; good; echo greeting=hi >app.conf; wait\"'\n"
        "shows 'asks to restart app.service'; shows Password:; enter 'open sesame'\n"
        "shows 'asks to install the package good'; eventually '[ $(screen | grep -c Password:) = 2 ]'; enter 'open sesame'\n"
        "shows '^good$'; is_raw; enter after; press C-d; shows 'restart app.service$'; is_restored\n"
        "job 'web uxfs request install beacon'; shows Password:; enter wrong\n"
        "shows 'not given the password'; shows 'Drop|dropped'; is_restored\n"
        "job 'web --ask-timeout 1 uxfs request install beacon'; shows Password:; shows 'no one answered'; shows dropped; is_restored\n"
        "job 'web uxfs request install asked'; shows 'let the job install asked'; sleep 0.4; enter n; shows 'the user said no'\n"
        "alice 'cat typed /run/greetings; not beacon'",
        "after\nhello\nhi\n");
}

TEST_ON(installs, what_is_missing_is_named, ext4, root)
{
    run(MACHINE "make_machine");
    prints(AS(alice, "uxfs doctor | grep requests"),
           "ok    requests    uxd and polkit answer on the system bus\n");
    run(AS(
        admin,
        "rm /usr/share/dbus-1/system-services/org.freedesktop.PolicyKit1.service; systemctl reload dbus; systemctl stop polkit"));
    exits(AS(alice, "web uxfs request install good"), 120, "polkit is not on the system bus");
    run(AS(
        admin,
        "rm /usr/share/dbus-1/system-services/org.uncaged.*; systemctl reload dbus; systemctl stop uxd"));
    exits(AS(alice, "web uxfs request install good"), 120, "uxd is not on the system bus");
    run(AS(admin, "systemctl stop dbus.socket dbus"));
    exits(AS(alice, "web uxfs request install good"), 120, "there is no system bus");
}

TEST_ON(installs, a_request_is_checked_before_it_leaves_the_supervisor, ext4, user)
{
    exits("uxfs request install jq", 1, "only be made from inside a job");
    exits("uxrun uxfs request install ./jq.deb", 2, "not the name of a package");
    exits("uxrun uxfs request restart reboot.target", 2, "not the name of a service");
    exits("uxrun uxfs request remove jq", 2, "cannot be requested");
    prints(
        "policy 'allow install *'; governed perl -MSocket -e 'for (\"x\", \"x\" x 20000, @ARGV) {\n"
        "    socket S, AF_UNIX, SOCK_SEQPACKET, 0; connect S, pack_sockaddr_un \"/run/uxfs/requests\";\n"
        "    send S, $_, 0; recv S, $r, 2000, 0; print $r, \"\\n\" }'"
        " '{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"install\",\"params\":{\"version\":1,\"target\":\"-y\"}}'"
        " | jq -r .error.data.name",
        "EPROTO\nEMSGSIZE\nusage\n");
    exits("governed --check 'uxfs request install jq' touch a", 120, "a check changes nothing");
    exits("policy 'ask install jq'; governed --ask-timeout 0.1 uxfs request install jq", 120,
          "did not answer in time");
    exits(
        "governed --name t uxfs request install jq & eventually uxfs approve t --request jq; wait $!",
        120, "there is no system bus");
}
