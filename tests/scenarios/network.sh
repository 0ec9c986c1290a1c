# shellcheck shell=bash
# A job reaches the hosts that it was given, with any program, and nothing else.
# shellcheck source=tests/support/network.sh
. "$TESTS"/support/network.sh

# get WORDS OPTION...: a job with those options runs curl. WORDS are a URL, and any options of curl's.
get() {
    local words
    read -ra words <<<"$1"
    uxrun "${@:2}" -- curl -sfg "${words[@]}"
}

reaches() { prints hello get "$@"; }

# The job fails and gets nothing. `said` then checks what uxrun said.
does_not_reach() { prints '' not get "$@" 2>"$LAST_SAID" || fail "reached: $*"; }

# @test users ext4
nothing_is_reached_unasked() {
    as_root serve_web
    as_root serve_http near 8000
    as_root serve near 53 socat -u UDP-RECV:53 CREATE:/mnt/queries
    exits 120 uxrun --result "$T"/r -- bash -c 'exec 2>/dev/null
        for to in {203.0.113.10,2001:db8::10,unknown.test}/80{,} 127.0.0.1/8000; do
            (: </dev/tcp/$to) && echo reached $to
        done
        echo >/dev/udp/203.0.113.10/443 || echo UDP fails at once' >"$T"/out
    prints 'UDP fails at once' cat "$T"/out
    prints_exactly '' cat /mnt/queries
    prints_block sorted grep '^uxrun: refused' "$LAST_SAID" <<'END'
uxrun: refused 203.0.113.10:443: it is UDP, and only TCP is carried
uxrun: refused 203.0.113.10:80: no rule has it; --allow-net 203.0.113.10:80 would allow it
uxrun: refused [2001:db8::10]:80: no rule has it; --allow-net '[2001:db8::10]:80' would allow it
uxrun: refused unknown.test: no rule has it; --allow-net unknown.test would allow it
END
    prints '["connect","lookup","packet"]' jq -c '.network | map(.kind) | unique' "$T"/r
    prints '["refused"]' jq -c '.network | map(.verdict) | unique' "$T"/r
}

# @test users ext4
a_rule_is_a_name_a_wildcard_an_address_or_a_range() {
    as_root serve_web
    reaches web.test --allow-net WEB.test.
    reaches a.wild.test --allow-net '*.wild.test:80'
    reaches six.test --allow-net six.test
    reaches '-6 web.test' --allow-net web.test
    reaches 203.0.113.10 --allow-net 203.0.113.10
    reaches 10.1.0.10 --allow-net 10.0.0.0/8:80
    reaches '[2001:db8::10]' --allow-net '[2001:db8::10]:80'
    reaches web.test --allow-net '*'
    reaches '[2001:db8::10]' --allow-net 2001:db8::/32

    does_not_reach other.test --allow-net web.test
    does_not_reach wild.test --allow-net '*.wild.test'
    does_not_reach 203.0.113.10 --allow-net web.test
    does_not_reach 10.1.0.10 --allow-net 0.0.0.0/0
    does_not_reach web.test --allow-net web.test:443
    said '--allow-net web.test:80 would'
    does_not_reach web.test --allow-net web.test:443 --allow-net other.test:80
    does_not_reach web.test:81 --allow-net web.test
    said 'web.test:81: Connection refused'
}

# @test users ext4
what_is_near_takes_an_exact_rule() {
    local name
    as_root serve_web
    as_root serve_http near 80
    for name in loop private mapped own; do
        does_not_reach $name.wild.test --allow-net '*.wild.test'
        said "--allow-net $name.wild"
        reaches $name.wild.test --allow-net $name.wild.test
    done
    reaches private.wild.test --allow-net '*.wild.test' --allow-net 10.1.0.0/16
}

# @test users ext4
a_connection_may_ask_only_for_its_own_host() {
    as_root serve_web
    as_root serve_https
    reaches '--cacert /mnt/cert.pem https://web.test/index.html' --allow-net web.test
    does_not_reach '-k --connect-to ::web.test: https://other.test/index.html' --allow-net web.test
    said 'its TLS server name is other.test'
    does_not_reach '-HHost:other.test web.test' --allow-net web.test
    said 'its HTTP host is other.test'

    # Of two requests on one connection, only the first is for its host.
    prints hello not get 'web.test -: -sfHHost:other.test web.test/second' --allow-net web.test
    lacks second cat /mnt/served
}

online() { uxrun --read /mnt/site --allow-net web.test -- "$@"; }

# @test users ext4
any_protocol_passes_whole() {
    as_root serve_web
    as_root serve_script far 25 'echo first; read -r line; echo "got $line"'
    as_root serve_script far 7 'sleep 0.2; cksum'
    as_root serve_script far 9 'sleep 0.3; cksum >/mnt/last'

    # The server speaks first, and a line comes in two parts.
    prints $'first\ngot no-newline' online bash -ec 'exec 3<>/dev/tcp/web.test/25
        head -n1 <&3; printf no-newline >&3; echo >&3; cat <&3'
    # The answer comes after the job has closed its own direction.
    prints "$(cksum </mnt/site/big)" online sh -c 'socat -t20 - TCP:web.test:7 </mnt/site/big'
    online sh -c 'curl -s web.test/big | cmp - /mnt/site/big'
    # Urgent data.
    prints 'got abc' online perl -MIO::Socket -e '$s = IO::Socket::INET->new("web.test:25"); <$s>;
        send $s, "\1ab", MSG_OOB; print $s "c\n"; print tr/\1//dr for <$s>'
    # The job ends before the server has read what it sent.
    online bash -ec 'cat /mnt/site/big >/dev/tcp/web.test/9'
    eventually 'cksum </mnt/site/big | cmp - /mnt/last'
}

# @test users ext4
every_lookup_and_connection_is_an_event() {
    as_root serve_web
    exits 120 uxrun --result "$T"/r --allow-net web.test -- sh -c \
        'curl -4s web.test/index.html web.test/big; RES_OPTIONS=use-vc getent ahostsv4 no.test.' >/dev/null
    prints_block jq -r '.network[] | [.kind, .name, .address, .port, .verdict, .method, .path,
        .sent > 100, .received > 6888896] | map(. // "-") | join(" ")' "$T"/r <<'END'
lookup web.test - - allowed - - - -
connect web.test 203.0.113.10 80 allowed GET /index.html true true
request web.test 203.0.113.10 80 allowed GET /index.html - -
request web.test 203.0.113.10 80 allowed GET /big - -
lookup no.test - - refused - - - -
END
}

# @test users ext4
loopback_is_the_jobs_own_but_for_what_is_let_through() {
    local listen='socat TCP-LISTEN:80,fork SYSTEM:"read _; echo inside" &
        until ss -Hlnt sport = 80 | grep -q .; do :; done'
    as_root make_network
    as_root serve_http near 8000
    reaches localhost:8000 --allow-net localhost:8000
    reaches 127.0.0.1:8000 --allow-net localhost:8000
    reaches '[::1]:8000' --allow-net localhost:8000
    reaches 127.0.0.1:8000 --allow-net 127.0.0.1
    does_not_reach localhost:8000 --allow-net localhost:1
    does_not_reach localhost:8000 --allow-net '*' --allow-net 0.0.0.0/0
    reaches local.test:8000 --allow-net local.test

    prints inside uxrun --allow-net localhost sh -c "$listen; echo | socat - TCP:localhost:80"
    start_job "$listen" true --publish 8080:80
    prints inside socat -t20 - TCP:127.0.0.1:8080 <<<''
    prints inside socat -t20 - 'TCP:[::1]:8080' <<<''
    not socat - TCP:203.0.113.1:8080
    job_exits 0
    exits 125 uxrun --publish 8000 touch f
    said 'Address already in use'
}

# It wants the login u:p@ss, notes each destination in /mnt/asked, and connects all to the web server.
serve_proxy() {
    serve_script far 3128 'read -r _ to _; echo $to >>/mnt/asked
        while read -r line && [ ${#line} -gt 1 ]; do [[ $line = *dTpwQHNz* ]] && ok=1; done
        [ -v ok ] || { printf "HTTP/1.1 407 Who\r\n\r\n"; exit; }
        printf "HTTP/1.1 200 OK\r\n\r\n"; exec socat - TCP:127.0.0.1:80'
}

# @test users ext4
the_users_proxy_is_used_and_hidden_from_the_job() {
    as_root serve_web
    as_root serve_proxy
    export HTTPS_PROXY=http://u:p%40ss@proxy.test:3128/ NO_PROXY='x, .wild.test'
    reaches web.test --allow-net web.test
    reaches a.wild.test --allow-net a.wild.test
    reaches only-it-knows.test --allow-net only-it-knows.test
    does_not_reach intranet.test --allow-net '*.test'
    uxrun env >"$T"/variables
    not grep -i proxy "$T"/variables
    HTTPS_PROXY=proxy.test:3128 does_not_reach web.test --allow-net web.test
    said '407 Who'
    prints $'web.test:80\nonly-it-knows.test:80\nweb.test:80' cat /mnt/asked

    unset NO_PROXY
    exits 125 env HTTPS_PROXY=socks5://u:swordfish@proxy.test uxrun --allow-net web.test true
    said 'only a proxy that speaks plain HTTP'
    did_not_say swordfish
}

# @test users ext4
git_works_over_ssh_with_the_users_agent() {
    local push=(git push -q root@web.test:/mnt/repository main)
    as_root make_network
    as_root serve_git
    exits 125 uxrun --ssh-agent true
    said 'SSH_AUTH_SOCK is not set'
    start_ssh_agent
    git init -q
    git commit -qm first --allow-empty
    git config core.sshCommand 'ssh -o BatchMode=yes -o UserKnownHostsFile=/mnt/known_hosts'
    not uxrun --read /mnt/known_hosts --allow-net web.test:22 --env SSH_AUTH_SOCK "${push[@]}"
    uxrun --read /mnt/known_hosts --allow-net web.test:22 --ssh-agent "${push[@]}"
    prints main ls /mnt/repository/refs/heads
}

# @test users ext4
root_inside_cannot_alter_the_rules() {
    as_root serve_web
    exits 120 uxrun --root --allow-net other.test sh -c 'exec 2>/dev/null
        nft flush ruleset || echo the rules stay
        ip route del default || echo the route stays
        sysctl -qw net.ipv4.ip_forward=1; echo "forwarding: $(cat /proc/sys/net/ipv4/ip_forward)"
        echo "from other hosts: [$(curl -s 203.0.113.10 127.0.0.1:61953)]"
        echo "from the allowed host: [$(curl -s other.test)]"' >"$T"/out
    prints_block cat "$T"/out <<'END'
the rules stay
the route stays
forwarding: 0
from other hosts: []
from the allowed host: [hello]
END
    prints '' as_root nft list ruleset
}

# @test on ext4 user
a_thousand_connections_are_open_at_once() {
    as_root make_network
    as_root serve far 7 perl -MIO::Socket -e '$l = IO::Socket::INET->new(LocalPort => 7, Listen => 2000);
        push @all, scalar $l->accept while @all < 1000; print $_ "x\n" for @all'
    ulimit -Sn 1024
    uxrun --allow-net web.test perl -MIO::Socket -e '@all = map { IO::Socket::INET->new("web.test:7") } 1 .. 1000;
        print scalar readline $_ for @all' >"$T"/answers
    prints 1000 count_lines cat "$T"/answers
    prints x uniq "$T"/answers
}

# @test on ext4 user
a_bad_rule_gets_a_cause_and_a_remedy() {
    exits 125 uxrun --allow-net https://example.org/ true
    said 'it is a URL'
    exits 125 uxrun --allow-net a.test:99999 true
    said_text $'not a number from 1 to 65535\nuxrun: hint:'
    exits 125 uxrun --publish http true
    said 'a port is a number'
    test ! -e ~/.local
}
