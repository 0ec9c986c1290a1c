# shellcheck shell=bash
# A second network namespace for the internet, linked to the test's own and to nothing else.
#
#   host  203.0.113.1   2001:db8::1    10.1.0.1
#   far   203.0.113.10  2001:db8::10   10.1.0.10

far() { nsenter --net=/mnt/internet "$@"; }

# As root.
make_network() {
    touch /mnt/internet
    # Looking for a duplicate of a link-local address would take a second or two.
    echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
    unshare --net=/mnt/internet sh -ec 'echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad; ip link set lo up'
    ip link set lo up
    ip link add near type veth peer name far netns /mnt/internet
    for address in 203.0.113.1/24 10.1.0.1/24 2001:db8::1/64; do
        ip address add "$address" dev near nodad 2>/dev/null
        far ip address add "${address/\//0/}" dev far nodad 2>/dev/null
    done
    ip link set near up
    far ip link set far up
    cat >/mnt/hosts <<END
127.0.0.1 localhost loop.wild.test local.test
::1 localhost
203.0.113.10 web.test other.test a.wild.test wild.test proxy.test
2001:db8::10 six.test
10.1.0.10 private.wild.test intranet.test
::ffff:10.1.0.10 mapped.wild.test
203.0.113.1 own.wild.test
END
    printf 'nameserver 127.0.0.1\nsearch corp.test\noptions timeout:1 attempts:1\n' >/mnt/resolv.conf
    mount --bind /mnt/hosts /etc/hosts
    mount --bind /mnt/resolv.conf /etc/resolv.conf
    mkdir /mnt/site
    echo hello >/mnt/site/index.html
    seq 1000000 >/mnt/site/big
    eventually '! ip address show | grep -q tentative'
}

# Starts a server, and waits for its port. Usage: serve far|near PORT COMMAND...
serve() {
    local enter=() port=$2
    [ "$1" = near ] || enter=(nsenter --net=/mnt/internet)
    setsid "${enter[@]}" "${@:3}" >/dev/null 2>>/mnt/served &
    echo $! >>/mnt/servers
    eventually "${enter[*]} ss -Hlntu sport = $port | grep -q ."
}

serve_http() { serve "$1" "$2" python3 -m http.server -b :: -d /mnt/site -p HTTP/1.1 "$2"; }

# As root: the network, with a web server on the far side.
serve_web() {
    make_network
    serve_http far 80
}

# Runs SCRIPT for each connection. Usage: serve_script far|near PORT SCRIPT
serve_script() {
    echo "$3" >"/mnt/script-$2"
    serve "$1" "$2" socat -t20 "TCP6-LISTEN:$2,fork,ipv6only=0,backlog=100" EXEC:"bash /mnt/script-$2"
}

serve_https() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=web.test \
        -keyout /mnt/key.pem -out /mnt/cert.pem 2>/dev/null
    serve far 443 env -C /mnt/site openssl s_server -WWW -port 443 -key /mnt/key.pem -cert /mnt/cert.pem
}

# An sshd that lets root in with /mnt/identity, and a repository for it to serve.
serve_git() {
    mount -t tmpfs -o mode=755 none /run
    mkdir /run/sshd
    ssh-keygen -qt ed25519 -N '' -f /mnt/host-key
    ssh-keygen -qt ed25519 -N '' -f /mnt/identity
    chown --reference="$W" /mnt/identity
    echo "web.test $(cat /mnt/host-key.pub)" >/mnt/known_hosts
    git init -q --bare /mnt/repository
    serve far 22 /usr/sbin/sshd -Def /dev/null -h /mnt/host-key -o StrictModes=no -o UsePAM=yes \
        -o AuthorizedKeysFile=/mnt/identity.pub
}

# Starts an agent that has the identity which that sshd accepts. It ends with the test.
start_ssh_agent() {
    eval "$(ssh-agent -a "$T"/agent)"
    trap 'ssh-agent -k' EXIT
    ssh-add -q /mnt/identity
}
