# shellcheck shell=bash
# A bucket, a Drive and a repository, on the loopback of the test's own network namespace.
# shellcheck source=tests/support/network.sh
. "$TESTS"/support/network.sh

export PATH=/mnt/source/.cache/remotes/bin:$PATH RCLONE_CA_CERT=/mnt/remotes/cert.pem
export AWS_ENDPOINT_URL=http://127.0.0.1:9000 AWS_ACCESS_KEY_ID=tester AWS_SECRET_ACCESS_KEY=s3-secret

# As root, before any other.
prepare_remotes() {
    ip link set lo up
    mkdir -m 777 /mnt/remotes
    mount -t tmpfs none /tmp # for SeaweedFS's sockets
    for file in /mnt/{servers,served,remotes/asked}; do install -m 666 /dev/null "$file"; done
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=drive \
        -addext subjectAltName=DNS:www.googleapis.com,DNS:localhost \
        -keyout /mnt/remotes/key.pem -out "$RCLONE_CA_CERT" 2>/dev/null
    chmod 644 /mnt/remotes/key.pem
    echo '127.0.0.1 localhost www.googleapis.com' >/mnt/hosts
    mount --bind /mnt/hosts /etc/hosts
}

# Asks SeaweedFS itself, about $BUCKET, or else `pail`. Usage: s3 METHOD KEY [CURL OPTION...]
s3() {
    curl -sSf --aws-sigv4 aws:amz:us-east-1:s3 -u tester:s3-secret -H x-amz-content-sha256:UNSIGNED-PAYLOAD \
        -H Content-Type:text/plain -X "$1" "http://127.0.0.1:8333/${BUCKET:-pail}/$2" "${@:3}"
}

# Usage: put KEY TEXT
put() { s3 PUT "$1" --data-binary "$2"$'\n'; }
keys() { s3 GET '?list-type=2' | { grep -oP '(?<=<Key>)[^<]*' || true; }; }

# In its first 15 seconds it takes one object, and then has the next one wait.
start_seaweed() {
    jq -n '{identities: [{name: "tester", actions: ["Admin", "Read", "Write", "List"],
        credentials: [{accessKey: "tester", secretKey: "s3-secret"}]}]}' >/mnt/remotes/s3.json
    serve near 8333 weed server -ip=127.0.0.1 -master.telemetry=false -master.peers=none \
        -dir=/mnt/remotes -master.volumeSizeLimitMB=1000 -volume.max=40 -s3 -s3.config=/mnt/remotes/s3.json
    tail -n1 /mnt/servers >/mnt/remotes/seaweed.pid
    eventually "s3 GET '' >/dev/null || s3 PUT ''"
}

await_seaweed() {
    curl -sf --retry 60 --retry-delay 1 --retry-all-errors '127.0.0.1:9333/dir/assign?collection='"${BUCKET:-pail}"'&try=[1-2]' >/dev/null
}

# Stands at AWS_ENDPOINT_URL. What it was asked is in /mnt/remotes/asked.
serve_front() { serve near 9000 python3 "$TESTS"/programs/front.py 9000 8333 /mnt/remotes; }
serve_bucket() { serve_front && start_seaweed && await_seaweed; }

# Has the front run a script for each request; or none.
hook() { if [ $# = 0 ]; then rm /mnt/remotes/hook; else echo "$1" >/mnt/remotes/hook; fi; }

# Prints how many requests have matched a pattern since the last call.
asked() {
    grep -ce "$1" /mnt/remotes/asked || true
    : >/mnt/remotes/asked
}

# As root. It is rclone's remote `gdrive`.
serve_drive() {
    serve near 443 python3 "$TESTS"/programs/drive.py "$RCLONE_CA_CERT" /mnt/remotes/key.pem
    mkdir -p "$HOME"/.config/rclone
    printf '%s\n' '[gdrive]' 'type = drive' \
        'token = {"access_token":"drive-token","token_type":"Bearer","expiry":"2200-01-01T00:00:00Z"}' \
        >"$HOME"/.config/rclone/rclone.conf
    chown -R --reference="$HOME" "$HOME"/.config
}

# $T/origin, and a clone of it for `upstream`.
make_origin() {
    git init -q --bare "$T"/origin
    git init -q "$T"/clone
    git -C "$T"/clone remote add origin "$T"/origin
    upstream 'mkdir src; echo 0 | tee a b >src/main.c; echo "echo ran" >run; chmod +x run; ln -s a link'
}

# Commits what a script does, as someone else.
upstream() (
    cd "$T"/clone || exit
    git pull -q origin main 2>/dev/null || true
    eval "$1"
    git add -A
    git commit -qm upstream
    git push -q origin main
)

origin() { git -C "$T"/origin "$@"; }
serve_origin() { serve near 8443 python3 "$TESTS"/programs/githost.py /mnt/remotes/{cert,key}.pem "$T"; }

# $T/dav, behind the front. It is rclone's remote `dav`, which only variables define.
serve_webdav() {
    mkdir "$T"/dav
    serve near 8333 rclone serve webdav --addr 127.0.0.1:8333 --dir-cache-time 0 "$T"/dav
    serve_front
    export RCLONE_CONFIG_DAV_TYPE=webdav RCLONE_WEBDAV_URL=http://127.0.0.1:9000
}
