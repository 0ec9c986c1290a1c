# shellcheck shell=bash
# `uxfs request install`, against a real bus, polkit and apt, in a system that is never this one.
# `alice`, `bob` and `admin` each run a script in that system.
# shellcheck source=tests/support/machine.sh
. "$TESTS"/support/machine.sh
# shellcheck source=tests/support/terminal.sh
. "$TESTS"/support/terminal.sh

# @test bases root
an_agent_gets_an_allowed_package_and_is_refused_another() {
    make_machine
    serve_mirror
    prints_block alice 'web sh -ec "if good 2>/dev/null; then exit 1; fi; test ! -e /etc/good.conf
        uxfs request install good; good >made; sed \"s/^/good.conf: /\" /etc/good.conf
        uxfs request install good; uxfs request install other || echo other: status \$?"' <<'END'
good.conf: good
other: status 120
END
    prints good alice 'cat made'
    prints good alice good
    prints_block alice 'steps install' <<'END'
good requested
good allowed
good done
good requested
good allowed
good skipped
other block
END
    exits 120 alice 'web uxfs request install sudo'
    said 'polkit does not allow you to install sudo'
    exits 120 alice 'uxrun uxfs request install good'
    said 'such as `allow install good`'
    exits 1 alice 'web uxfs request install bad'
    said 'bad was not installed: E: Sub-process'
    exits 1 alice 'web uxfs request install good+'
    said 'the mirrors have no package of that name'
    alice 'web uxfs request install nosy'

    prints_block field '.[].message' admin 'cd /; uxfs log --json' <<'END'
install nosy for uid 1000, agent web
install good for uid 1000, agent web
END
    prints '' admin 'cd /; uxfs list'
    prints '' admin 'dpkg --audit'
    admin 'not id bad'
    admin 'journalctl --sync'
    prints_block admin 'journalctl -o cat -t uxd UXD_TARGET=sudo' <<'END'
install sudo for uid 1000, agent web: requested
install sudo for uid 1000, agent web: refused: polkit does not allow you to install sudo
END
    prints 't1 install blocked other - /etc/web.policy:6: block install other' \
        admin 'journalctl -o cat -t uxfs UXFS_TARGET=other'
    prints elsewhere.test admin 'cd /; uxfs audit --kind refusal --json | jq -r .target | grep elsewhere | uniq'
}

describe_machine() { admin 'dump /etc; dump /usr/bin; dump /var/lib'; }

# @test on ext4 root
an_install_goes_when_the_jobs_changes_do() {
    make_machine
    serve_mirror
    describe_machine >"$T"/before
    exits 3 alice 'web sh -c "uxfs request install good && uxfs request install beacon && exit 3"'
    said 'the install of good is undone'
    exits 120 alice 'web sh -c "uxfs request install good; uxfs request restart dbus"'
    said 'the install of good is undone'
    alice 'uxfs abort'
    exits 120 alice 'web --verify false sh -c "uxfs request install good; touch a"'
    said 'the install of good is undone'

    prints '' alice 'web --keep --name t uxfs request install beacon'
    prints active alice 'systemctl is-active beacon'
    prints '' alice 'uxfs savepoint -l one'
    alice 'web --keep --name t uxfs request install good'
    prints $'beacon\ngood' field '.requests[].target' alice 'uxfs status --json'
    prints '' alice 'uxfs rewind -l one'
    alice 'not good'
    exits 1 alice 'web --name t false'
    prints beacon alice beacon
    alice 'uxfs abort'
    prints inactive alice 'systemctl is-active beacon || true'

    exits 1 alice 'web uxfs request install broken'
    said 'undone, since broken.service failed: it did not stay up'
    describe_machine | diff "$T"/before -

    alice 'web --keep uxfs request install good'
    admin 'echo mine >/etc/good.conf'
    exits 0 alice 'uxfs abort'
    said 'good stays installed: /etc/good.conf: changed since'
    prints good alice good
    prints '' alice 'uxfs list 2>&1'
    prints $'good undoing\ngood failed' alice 'steps install | tail -n2'
}

# The package `slow` is being installed.
SLOW_IS_ASLEEP='grep -qsa "^sleep.1000" /proc/[0-9]*/cmdline'

# end_caller SIGNAL COMMAND: the command starts to install `slow`. When it is killed, so is the install.
end_caller() {
    alice "$2 &
        eventually '$SLOW_IS_ASLEEP'; kill -$1 \$!; eventually '! $SLOW_IS_ASLEEP'"
}

# @test on ext4 root
uxd_trusts_no_caller() {
    local name
    make_machine
    serve_mirror
    for name in -y ./good.deb good.deb good- good=1 good/stable '?all' 'a b' GOOD ''; do
        exits 1 alice "uxd Install sss -- '$name' web one"
        said 'not the name of a package'
    done
    for name in --now reboot.target ../app.service app '*.service'; do
        exits 1 alice "uxd Restart ss -- '$name' web"
        said 'not the name of a service'
    done
    exits 1 alice 'uxd Install sss good "a b" one'
    exits 1 alice 'uxd Install sss good web ../one'

    # The answer is the revision that the call made, or 0.
    prints 't 1' alice 'uxd Install sss good web one'
    exits 1 bob 'uxd UndoInstall s one'
    said "that install is another user's"
    prints good alice good
    prints 't 2' alice 'uxd UndoInstall s one'
    alice 'not good'
    prints 't 0' alice 'uxd UndoInstall s one'
    admin 'cd /; uxfs undo'
    prints 't 0' alice 'uxd UndoInstall s one'
    prints good alice good

    end_caller TERM 'busctl call org.uncaged.uxd1 /org/uncaged/uxd1 org.uncaged.uxd1 Install sss slow web two'
    end_caller KILL 'uxrun --policy /etc/web.policy --agent web uxfs request install slow'
    alice 'uxfs abort'
    admin 'not id slow'
    prints '' admin 'cd /; uxfs list'
    prints 3 field length admin 'cd /; uxfs log --json'
}

# Has Alice run that script on the terminal.
type_as_alice() {
    echo "source $TESTS/support/machine.sh; alice ${1@Q}" >"$T"/job
    wipe
    enter "bash $T/job"
}

# @test on ext4 root
a_password_is_asked_of_the_user_and_never_reaches_the_job() {
    make_machine
    serve_mirror
    admin 'gpasswd -d alice agents'
    exits 120 alice 'web uxfs request install good'
    said 'polkit wants a password to install good, and has nowhere to ask'

    open_terminal
    type_as_alice 'web --restart app sh -c "cat <&2 >typed & uxfs request install good; good; echo greeting=hi >app.conf; wait"'
    shows 'asks to restart app.service'
    shows Password:
    enter 'open sesame'
    shows 'asks to install the package good'
    eventually prints 2 count_lines matching Password: screen
    enter 'open sesame'
    shows '^good$'
    is_raw
    enter after
    press C-d
    shows 'restart app.service$'
    is_restored

    type_as_alice 'web uxfs request install beacon'
    shows Password:
    enter wrong
    shows 'not given the password'
    shows 'Drop|dropped'
    is_restored

    type_as_alice 'web --ask-timeout 1 uxfs request install beacon'
    shows Password:
    shows 'no one answered'
    shows dropped
    is_restored

    type_as_alice 'web uxfs request install asked'
    shows 'let the job install asked'
    sleep 0.4 # keys that come right after a question are ignored
    enter n
    shows 'the user said no'

    prints after alice 'cat typed'
    prints $'hello\nhi' alice 'cat /run/greetings'
    alice 'not beacon'
}

# @test on ext4 root
what_is_missing_is_named() {
    local services=/usr/share/dbus-1/system-services
    make_machine
    prints 'ok    requests    uxd and polkit answer on the system bus' matching requests alice 'uxfs doctor'
    admin "rm $services/org.freedesktop.PolicyKit1.service; systemctl reload dbus; systemctl stop polkit"
    exits 120 alice 'web uxfs request install good'
    said 'polkit is not on the system bus'
    admin "rm $services/org.uncaged.*; systemctl reload dbus; systemctl stop uxd"
    exits 120 alice 'web uxfs request install good'
    said 'uxd is not on the system bus'
    admin 'systemctl stop dbus.socket dbus'
    exits 120 alice 'web uxfs request install good'
    said 'there is no system bus'
}

# A job sends the value of a Perl expression straight to its supervisor, and prints the answer.
send_raw_request() {
    with_policy perl -MSocket -e 'socket S, AF_UNIX, SOCK_SEQPACKET, 0; connect S, pack_sockaddr_un "/run/uxfs/requests";
        send S, eval $ARGV[0], 0; recv S, $answer, 2000, 0; print $answer' "$1"
}

# @test on ext4 user
a_request_is_checked_before_it_leaves_the_supervisor() {
    exits 1 uxfs request install jq
    said 'only be made from inside a job'
    exits 2 uxrun uxfs request install ./jq.deb
    said 'not the name of a package'
    exits 2 uxrun uxfs request restart reboot.target
    said 'not the name of a service'
    exits 2 uxrun uxfs request remove jq
    said 'cannot be requested'

    policy 'allow install *'
    prints EPROTO field .error.data.name send_raw_request '"x"'
    prints EMSGSIZE field .error.data.name send_raw_request '"x" x 20000'
    prints "'-y' is not the name of a package" field .error.message send_raw_request \
        'q({"jsonrpc":"2.0","id":1,"method":"install","params":{"version":2,"target":"-y"}})'
    exits 120 with_policy --check 'uxfs request install jq' touch a
    said 'a check changes nothing'

    policy 'ask install jq'
    exits 120 with_policy --ask-timeout 0.1 uxfs request install jq
    said 'did not answer in time'
    with_policy --name t uxfs request install jq 2>"$T"/said &
    eventually uxfs approve t --request jq
    exits 120 wait $!
    has 'there is no system bus' cat "$T"/said
}
