# shellcheck shell=bash
# The control socket: a slow request delays no signal or time limit, and a bad client does no harm.

# Runs Python with `s` connected to the socket of transaction t. `ask` returns the reply to a packet.
client() {
    (cd "$(store)"/run && python3 -c "
import json, socket, sys
s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
s.connect('t.sock')
def request(method, version=2, **params):
    return json.dumps(dict(jsonrpc='2.0', id=1, method=method, params=dict(params, version=version))).encode()
def ask(packet):
    s.send(packet)
    return s.recv(16384).decode()
$1")
}

# Has the server of t begin a savepoint that waits for the store's lock, until `finish_request`.
begin_slow_request() {
    exec 6<"$(store)"/lock
    flock 6
    client "
import fcntl, termios, time
s.send(request('savepoint', label='slow'))
while any(fcntl.ioctl(s, termios.TIOCOUTQ, bytes(4))): time.sleep(0.01)
open('$T/received', 'w')
print(s.recv(999).decode())" >"$T"/reply 6<&- &
    slow=$!
    eventually "test -e $T/received"
}

finish_request() {
    test ! -s "$T"/reply
    flock -u 6
    wait "$slow"
    prints '{}' field .result cat "$T"/reply
}

# @test on ext4 user
a_signal_ends_the_job_during_a_slow_request() {
    start_job 'touch a' 'exec sleep 987' --name t
    echo >&8
    eventually 'pgrep -fx "sleep 987"'
    begin_slow_request
    kill -TERM "$job"
    eventually '! pgrep -fx "sleep 987"'
    finish_request
    exits 143 wait "$job"
    prints 'A a' uxfs status t
}

# @test on ext4 user
the_time_limit_ends_the_job_during_a_slow_request() {
    start_job 'touch a' 'exec sleep 987' --name t --timeout 6
    echo >&8
    eventually 'pgrep -fx "sleep 987"'
    begin_slow_request
    pgrep -fx 'sleep 987'
    eventually '! pgrep -fx "sleep 987"'
    finish_request
    exits 124 wait "$job"
}

# @test on ext4 user
the_time_limit_ends_a_job_whose_question_cannot_be_printed() {
    policy 'ask install jq'
    mkfifo "$T"/full
    exec 6<>"$T"/full
    uxrun --policy "$T"/p --timeout 6 -- sh -c \
        'timeout 1 yes >&2; uxfs request install jq & exec sleep 987' 2>"$T"/full 6<&- &
    job=$!
    eventually 'pgrep -fx "sleep 987"'
    eventually '! pgrep -fx "sleep 987"'
    cat <&6 >/dev/null &
    trap 'kill $!' EXIT
    exits 124 wait "$job"
}

# @test on ext4 user
a_mount_that_is_told_to_end_finishes_its_request_and_saves() {
    mount_view
    echo 1 >"$V"/a
    begin_slow_request
    kill -TERM "$(server_of t)"
    finish_request
    eventually "flock -n $(store)/run/t.lock true"
    prints 'A a' uxfs status t
}

# @test on ext4 user
a_malformed_request_gets_an_error_and_changes_nothing() {
    mount_view
    echo 1 >"$V"/a
    prints -32700 field .error.code client "print(ask(b'\x10\0\0\0op\0'))"
    prints EMSGSIZE field .error.data.name client "print(ask(b' ' * 20000))"
    prints -32600 field .error.code client "print(ask(b'{\"method\": \"abort\"}'))"
    prints -32601 field .error.code client "print(ask(request('explode')))"
    prints usage field .error.data.name client "print(ask(request('commit', paths='a')))"
    prints EINVAL field .error.data.name client "print(ask(request('savepoint')))"
    prints 'A a' uxfs status t
    prints '' ls
}

# @test on ext4 user
a_client_of_another_version_is_refused() {
    mount_view
    echo 1 >"$V"/a
    client "print(ask(request('abort', version=1)))" >"$T"/reply
    prints EPROTONOSUPPORT field .error.data.name cat "$T"/reply
    has 'mount it again' field .error.data.remedy cat "$T"/reply
    # Releases before JSON-RPC connect with a stream socket.
    exits 1 client "socket.socket(socket.AF_UNIX).connect('t.sock')"
    said 'Protocol wrong type'
    prints 'A a' uxfs status t
}

# @test on ext4 user
an_idle_client_delays_no_other() {
    mount_view
    echo 1 >"$V"/a
    client "import subprocess; subprocess.run(['uxfs', '-C', '$W', 'commit', 't'], check=True, timeout=60)"
    prints 1 cat a
}

# @test on ext4 user
a_view_with_an_older_server_is_refused_at_once_but_can_be_unmounted() {
    mount_view
    echo 1 >"$V"/a
    # Such a server listens on a stream socket.
    rm "$(store)"/run/t.sock
    (cd "$(store)"/run && exec python3 -c "
import signal, socket
s = socket.socket(socket.AF_UNIX)
s.bind('t.sock')
s.listen()
signal.pause()") &
    trap 'kill $!' EXIT
    eventually "test -S $(store)/run/t.sock"
    exits 1 uxfs commit t
    said 'speaks an older protocol'
    said 'unmount its view'
    exits 1 uxfs fsck
    said 'speaks an older protocol'
    did_not_say damage
    uxfs unmount "$V"
    uxfs commit t
    prints 1 cat a
}

# @test on ext4 user
a_job_is_offered_none_of_the_control_methods() {
    prints -32601 field .error.code uxrun -- python3 -c "
import socket
s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
s.connect('/run/uxfs/requests')
s.send(b'{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"answer\", \"params\": {\"version\": 2}}')
print(s.recv(16384).decode())"
}

# @test on ext4 user
a_mount_reports_many_conflicts_with_their_exact_paths() {
    mount_view
    for i in $(seq 400); do echo ours >"$V/caf"$'\xe9'"$i" && echo theirs >"caf"$'\xe9'"$i"; done
    exits 121 uxfs commit t --json >"$T"/result
    prints 400 field '.conflicts | length' cat "$T"/result
    prints "$(printf 'caf\xe91' | base64)" field '.conflicts[0].path_base64' cat "$T"/result
    uxfs commit t --ours . --theirs caf$'\xe9'1
    prints theirs cat caf$'\xe9'1
    prints ours cat caf$'\xe9'400
}

# @test on btrfs user
status_shows_no_conflict_with_a_commit_of_the_same_view() {
    mount_view
    echo staged >"$V"/a
    prints 1 probe foresee t 'echo outside >a'
    rm a
    prints 0 probe foresee t 'uxfs commit t; echo later >>a'
}
