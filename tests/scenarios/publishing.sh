# shellcheck shell=bash
# What a publish keeps, and whom it does not hold up.
# shellcheck disable=SC2016 # hooks and jobs expand their own variables
# shellcheck source=tests/support/remotes.sh
. "$TESTS"/support/remotes.sh

with_remotes() {
    need /mnt/source/.cache/remotes/bin/weed 'run scripts/install-remotes'
    prepare_remotes
}

# All that SeaweedFS keeps with an object, besides its bytes.
properties() {
    s3 HEAD "$1" -I | tr -d '\r' | grep -iE '^(cache-|content-(d|e|la|t)|expires|x-amz-(meta|s))' | sort
    s3 GET "$1?tagging=" | { grep -oP '<Tag>.*?</Tag>' || true; } | sort
}

put_page() {
    curl -sSf --aws-sigv4 aws:amz:us-east-1:s3 -u tester:s3-secret -H x-amz-content-sha256:UNSIGNED-PAYLOAD \
        -X PUT "http://127.0.0.1:8333/pail/$1" --data-binary old \
        -H 'Content-Type: text/html; charset=utf-8' -H 'Cache-Control: max-age=60' -H 'Content-Language: de' \
        -H 'Content-Disposition: attachment; filename="a b"' -H 'Content-Encoding: br' \
        -H 'Expires: Thu, 01 Jan 2099 00:00:00 GMT' -H "x-amz-meta-owner: $1  \$(x); %s" \
        -H 'x-amz-storage-class: STANDARD_IA' -H 'x-amz-server-side-encryption: AES256' \
        -H 'x-amz-tagging: team=a%20b&cost=1%2B1'
}

# Without a server: the front shows a bucket with one object, f, whose HEAD has these headers. The
# headers of a PUT go to $T/sent.
play_object() {
    printf '\t%s' "$@" >"$T"/headers
    hook 'case "$1 $2" in
        *list-type*) echo 200
            echo "<ListBucketResult><Contents><Key>f</Key><Size>2</Size><ETag>\"1\"</ETag></Contents></ListBucketResult>" ;;
        HEAD*) echo "200$(<$T/headers)" ;;
        PUT*) echo "$HEADERS" >$T/sent; echo 200 ;;
        *) echo 200; echo 0 ;;
    esac'
}

# Has the front keep the next request that matches waiting, until `let_through`.
hang_at() {
    rm -f "$T"/arrived "$T"/gate
    mkfifo "$T"/arrived "$T"/gate
    hook '[[ "$1 $2" != '"$1"' ]] || { rm /mnt/remotes/hook; echo >$T/arrived; read -r _ <$T/gate; }'
}
await_request() { timeout 60 head -n1 "$T"/arrived >/dev/null; }
let_through() { echo >"$T"/gate; }

# A command that waits for a remote would otherwise give up by itself, and so seem to go on.
promptly() { timeout -sKILL 30 "$@"; }
export UXFS_REMOTE_TIMEOUT=120

# From here on, $T/locked names each request, and each run of git or rclone, that is made while the
# store's lock is held. $T/asked names all.
watch_the_lock() {
    local program check
    check="echo \"\$*\" >>$T/asked; flock -n $(store)/lock true || echo \"\$*\" >>$T/locked"
    mkdir "$T"/watched
    touch "$T"/locked
    hook "$check"
    for program in git rclone; do
        printf '#!/bin/sh\n%s\nexec %s "$@"\n' "$check" "$(command -v $program)" >"$T"/watched/$program
    done
    chmod +x "$T"/watched/*
    PATH=$T/watched:$PATH
}

# @test on ext4 root
an_object_keeps_its_properties_and_gets_them_back() {
    local page other
    with_remotes
    serve_bucket
    put_page page
    put_page other
    page=$(properties page) other=$(properties other)
    prints 11 grep -c . <<<"$page"
    uxfs source add s s3://pail --write

    uxrun sed -i s/old/new/ s/page
    prints new s3 GET page
    prints "$page" properties page
    uxrun sh -c 'rm s/page; echo fresh >s/fresh'
    lacks 'owner|team' properties fresh
    uxfs undo
    prints "$page" properties page

    uxrun mv s/page s/moved
    prints "$page" properties moved
    uxrun mv s/moved s/other
    prints "$page" properties other
    uxfs undo --check true
    prints "$other" properties other
    prints "$page" properties moved
    uxfs restore r0
    prints old s3 GET page
    prints "$page" properties page

    uxrun sh -c 'mkdir s/d; mv s/page s/d'
    uxrun mv s/d s/e
    prints "$page" properties e/page
}

# @test on ext4 root
a_publish_that_is_resumed_keeps_properties_too() {
    local page other
    with_remotes
    serve_bucket
    put_page page
    put_page other
    page=$(properties page) other=$(properties other)
    uxfs source add s s3://pail --write
    stage 'echo new >s/page; mv s/other s/moved'
    hook '[ $1 != PUT ] || { kill -KILL $(<$T/pid); echo 500; }'
    exits 137 bash -c 'echo $$ >$T/pid; exec uxfs commit'
    hook
    uxfs source push
    prints new s3 GET page
    prints "$page" properties page
    prints "$other" properties moved

    # A revision that has no record of properties can still be undone.
    rm "$(store)"/revisions/1/source-*/*.properties
    uxfs undo
    prints old s3 GET page
    prints "$page" properties page
}

# @test on ext4 root
a_key_of_kms_is_kept_and_no_other_header_is_sent_back() {
    with_remotes
    serve_front
    play_object 'x-amz-server-side-encryption: aws:kms' 'x-amz-server-side-encryption-aws-kms-key-id: arn:key/1' \
        'x-amz-meta-empty: ' 'x-amz-meta-name: é' 'x-amz-acl: public-read' 'Content-Encoding: aws-chunked'
    uxfs source add s s3://pail --write
    uxrun sh -c 'echo 1 >s/f'
    has '^x-amz-server-side-encryption: aws:kms$' cat "$T"/sent
    has '^x-amz-server-side-encryption-aws-kms-key-id: arn:key/1$' cat "$T"/sent
    has ';x-amz-server-side-encryption;x-amz-server-side-encryption-aws-kms-key-id,' cat "$T"/sent
    has '^x-amz-meta-empty: $' cat "$T"/sent
    has '^x-amz-meta-name: .' cat "$T"/sent
    lacks 'x-amz-acl|aws-chunked' cat "$T"/sent

    rm "$T"/sent
    play_object $'x-amz-meta-a: 1\x01x-amz-acl: public-read'
    exits 125 uxrun sh -c 'echo 2 >s/f'
    said 'x-amz-meta-a could not be put back'
    play_object 'x-amz-missing-meta: 1'
    exits 1 uxfs commit
    said 'some of its metadata could not be put back'
    not test -e "$T"/sent
}

# @test on ext4 root
an_upload_that_is_cut_leaves_the_old_file_whole() {
    with_remotes
    serve_webdav
    echo old >"$T"/dav/f
    uxfs source add s rclone:dav: --write
    hook '[ $1 != PUT ] || echo cut'
    exits 123 uxrun sh -c 'seq 100000 >s/f'
    prints old cat "$T"/dav/f
    prints f uxrun ls -A s
    hook '[ $1 != MOVE ] || echo 403'
    exits 123 uxfs source push
    prints old cat "$T"/dav/f
    hook
    uxfs source push
    cmp <(seq 100000) "$T"/dav/f
    prints f ls -A "$T"/dav

    hook '[ $1 != PUT ] || echo theirs >$T/dav/f'
    exits 123 uxfs undo
    prints theirs cat "$T"/dav/f
    prints f ls -A "$T"/dav
}

# Behind a crypt, rclone deletes the old file before it renames the new one.
# @test on ext4 root
a_move_that_is_cut_is_finished_by_push() {
    with_remotes
    serve_webdav
    rclone config create vault crypt remote=dav: password=dummy >/dev/null
    echo old >"$T"/f
    rclone copy "$T"/f vault:
    uxfs source add s rclone:vault: --write
    hook '[ $1 != MOVE ] || echo 403'
    exits 123 uxrun sh -c 'echo newer >s/f'
    hook
    uxfs source push
    prints f rclone lsf vault:
    prints newer rclone cat vault:f
}

# @test on ext4 root
rclones_variables_define_remotes_and_change_nothing_else() {
    with_remotes
    serve_webdav
    echo old | tee "$T"/dav/{changed,kept} >"$T"/dav/gone
    export RCLONE_DRY_RUN=true RCLONE_IGNORE_EXISTING=true RCLONE_EXCLUDE='*' RCLONE_DISCARD=true \
        RCLONE_FILES_ONLY=true RCLONE_PROGRESS=true RCLONE_MAX_DELETE=0 RCLONE_SUFFIX=.old \
        RCLONE_CONFIG_DAV_GLOBAL_DRY_RUN=true RCLONE_USER_AGENT=mine
    uxfs source add s rclone:dav: --write
    hook 'echo "$HEADERS" >$T/sent'
    prints old uxrun sh -ec 'cat s/kept; mkdir s/d; echo new | tee s/changed >s/d/made; rm s/gone'
    prints $'changed:new\nd/made:new\nkept:old' sh -c 'cd $T/dav; grep -r . | sort'
    prints made uxrun ls s/d
    has '^User-Agent: mine' cat "$T"/sent
}

# Usage: use_in_every_way SOURCE
use_in_every_way() {
    uxrun sh -ec "cd $1; mkdir -p d/e; seq 9 | tee a b c d/e/f >d/g"
    uxrun sh -ec "cd $1; seq 9 | tr 9 0 >a; mv b moved; rm -r d"
    uxfs undo --dry-run
    uxfs undo
    stage "sed -i 1s/1/first/ $1/a; rm $1/c"
    uxrun sed -i 9s/9/last/ "$1"/a
    exits 121 uxfs commit t
    uxfs commit t --merge -- "$1"/a
    has first uxrun --keep --name t cat "$1"/a
    mount_view
    ls -R "$V/$1"
    uxfs commit t
    prints $'a\nb\nd' ls "$V/$1"
    uxfs unmount "$V"
    uxfs abort t
    uxfs source update "$1"
}

# @test on ext4 root
no_remote_is_asked_under_the_stores_lock() {
    with_remotes
    serve_bucket
    make_origin
    upstream 'git rm -qr .; mkdir in; touch in/f'
    upstream 'git rm -qr .; echo 0 >a'
    mkdir "$T"/far
    rclone config create disk local >/dev/null
    uxrun true
    hold_packing
    watch_the_lock
    uxfs source add bucket s3://pail/one --write
    uxfs source add tight s3://pail/two --write --cache 1K
    uxfs source add code git+file://"$T"/origin --write
    uxfs source add disk rclone:disk:"$T"/far --write
    use_in_every_way bucket
    use_in_every_way code
    uxrun sh -c 'echo 1 | tee disk/f tight/a >tight/b'
    uxrun sh -c 'echo 2 | tee disk/f >tight/a; mv tight/b tight/c'
    uxfs undo
    has '^PUT' cat "$T"/asked
    has ' push ' cat "$T"/asked
    has ' copyto ' cat "$T"/asked
    prints '' cat "$T"/locked
}

# @test on btrfs root
other_commands_go_on_while_a_remote_hangs() {
    local first second
    with_remotes
    serve_bucket
    put f 0
    mkdir "$T"/far
    uxfs source add s s3://pail --write
    uxfs source add near "$T"/far --write
    stage 'echo 1 | tee s/f >s/g'
    stage 'echo 2 >s/h' later

    hang_at 'GET*list-type*'
    uxfs commit t &
    first=$!
    await_request
    prints $'M s/f\nA s/g' promptly uxfs status t
    promptly uxrun touch own near/f
    let_through
    wait $first

    hang_at 'DELETE*'
    uxfs undo &
    first=$!
    await_request
    has later promptly uxfs list
    exits 0 promptly uxfs status
    said 'pending: s .* another command is at work'
    promptly uxrun rm own near/f
    : >/mnt/remotes/asked
    uxfs commit later &
    second=$!
    eventually "[ \$(fuser $(store)/run/*.source | wc -w) = 2 ]"
    prints 0 asked .
    let_through
    wait $first
    wait $second
    prints $'f\nh' keys
    prints 0 s3 GET f
}
