# shellcheck shell=bash
# S3 sources, against SeaweedFS. A proxy in front of it shows what is asked, and injects faults.
# shellcheck source=tests/support/remotes.sh
. "$TESTS"/support/remotes.sh

# Runs each of those functions of remotes.sh as root.
with_servers() {
    local server
    need /mnt/source/.cache/remotes/bin/weed 'run scripts/install-remotes'
    for server in prepare_remotes "$@"; do as_root "$server"; done
}

# @test on ext4 user
reads_are_lazy_paged_and_cached_within_a_limit() {
    with_servers serve_bucket
    head -c 60M /dev/urandom >"$T"/big
    s3 PUT p/big -T "$T"/big
    s3 PUT 'p/many/[0001-1100]' -d x -Z --no-progress-meter
    put p/sub/f 1
    prints '' uxfs source add s s3://pail/p --cache 20M
    uxrun true
    prints 1 asked .
    prints 1 uxrun cat s/sub/f
    prints 0 asked many
    prints 1100 count_lines uxrun ls s/many
    prints 1 asked continuation-token

    uxrun tail -c9 s/big | cmp - <(tail -c9 "$T"/big)
    prints 1 asked big
    uxrun tail -c9 s/big >/dev/null
    prints 0 asked big
    uxrun cat s/big | cmp - "$T"/big
    test "$(du -sm "$(store)"/sources | cut -f1)" -le 21

    uxfs source add w s3://pail/p/ --write
    uxrun -- sh -c 'echo >>w/big'
    s3 GET p/big | cmp - <(cat "$T"/big && echo)
    uxfs undo
    s3 GET p/big | cmp - "$T"/big
}

# race METHOD KEY: someone else writes KEY just before each request with that method.
race() { hook "[ \$1 != $1 ] || { . $TESTS/support/remotes.sh; put $2 raced; }"; }

# @test on btrfs user
a_transaction_has_one_version_and_overwrites_no_other() {
    with_servers serve_bucket
    put seen old
    put unseen old
    head -c 12M /dev/zero >"$T"/big
    s3 PUT big -T "$T"/big
    uxfs source add s s3://pail --write
    start_job 'cat s/seen; head -c1 s/big' : --keep --name t
    finish_job >"$T"/out
    prints 0 tail -n1 "$T"/out
    put seen new
    put unseen new
    put added new
    tr '\0' x <"$T"/big | s3 PUT big --data-binary @-
    exits 1 uxrun --keep --name t cat s/unseen
    said 'cannot read s/unseen: it has changed since this transaction first listed it'
    prints $'big\nseen\nunseen' uxrun --keep --name t ls s
    prints old uxrun --keep --name t cat s/seen
    prints 0 uxrun --keep --name t -- sh -c 'cat s/big | tr -d "\0" | wc -c'
    prints new uxrun cat s/seen
    prints new uxrun cat s/added

    exits 121 uxrun --name t -- sh -c 'echo ours | tee s/seen s/added >s/free'
    prints 0 asked PUT
    uxfs abort

    race PUT seen # between the check and the upload
    exits 123 uxrun -- sh -c 'echo ours >s/seen'
    said 'seen was changed there by someone else'
    prints raced s3 GET seen
    prints '' uxfs source push --drop
    race DELETE added
    exits 123 uxrun rm s/added
    prints raced s3 GET added

    hook
    uxfs source push --drop
    uxrun cp s/unseen copy
    prints unseen field '.sources[].read[].path' uxfs show r3 --json
    prints 9cd599a3 field '.sources[].read[].version[1:9]' uxfs show r3 --json
}

# @test on ext4 user
a_publish_that_is_cut_short_is_finished_by_push() {
    with_servers serve_front
    start_seaweed
    await_seaweed
    uxfs source add s s3://pail --write
    hook '[ $2 != /pail/c ] || kill -KILL $(cat /mnt/remotes/seaweed.pid)'
    exits 123 uxrun -- sh -c 'echo 1 | tee s/a s/b s/c s/d >own'
    said 's has yet to get 2 of the 4 edits of r1'
    hook
    test -e own
    exits 0 uxfs status
    said 'pending: s has yet to get 2'
    exits 123 uxfs source push
    start_seaweed
    await_seaweed
    prints '' uxfs source push
    prints $'a\nb\nc\nd' keys
    prints 1 s3 GET d

    # This time it is the sender that dies, and never learns what arrived.
    stage 'echo 2 | tee s/a s/b >s/e; rm s/c'
    hook '[ $1 != DELETE ] || kill -KILL $(cat $T/pid)'
    exits 137 bash -c 'echo $$ >$T/pid; exec uxfs commit'
    hook
    uxfs source push
    prints $'a\nb\nd\ne' keys
    prints 2 s3 GET a
}

# @test on ext4 root
what_it_cannot_store_is_refused_at_the_operation() {
    with_servers serve_bucket
    put f 1
    uxfs source add s s3://pail --write
    mount_view
    cd "$V"/s
    not ln -s f l
    not ln f l
    not mkfifo p
    not chmod +x f
    not chown 1 f
    not setfattr -n user.k f
    not truncate -s 6G f
    not touch $'\xff'
    prints '' uxfs status

    mkdir -p empty d/in
    echo 1 | tee 'a b+c%d?e#f&é' >d/in/f
    : >nothing
    uxfs commit
    mv d moved
    uxfs commit
    cd "$W"
    prints_block sorted uxrun find s -type f -o -name empty <<'END'
s/a b+c%d?e#f&é
s/empty
s/f
s/moved/in/f
s/nothing
END
    prints 1 uxrun -- sh -c 'cat s/a*'
    uxfs restore r0
    prints s/f uxrun find s -type f -o -name empty
}

# @test on ext4 user
credentials_come_from_variables_and_profiles() {
    local url=$AWS_ENDPOINT_URL
    with_servers serve_front start_seaweed
    exits 1 env AWS_SECRET_ACCESS_KEY=wrong uxfs source add s s3://pail
    said '403 SignatureDoesNotMatch'
    exits 1 uxfs source add s s3://other
    said '404 NoSuchBucket'
    exits 1 env -u AWS_ACCESS_KEY_ID AWS_PROFILE=typo uxfs source add s s3://pail
    said "profile 'typo' has no credentials"

    put f 1
    unset "${!AWS_@}"
    mkdir ~/.aws
    printf '%s\r\n' $'\xef\xbb\xbf; mine' '[work]' '' 'AWS_ACCESS_KEY_ID = tester ' \
        'aws_secret_access_key: s3-secret' >~/.aws/credentials
    echo '{"AccessKeyId": "tester", "SecretAccessKey": "s3-secret"}' >"$T"/given
    printf '%s\n' '[profile work]' 's3 =' '  region = no' "endpoint_url=$url" \
        '[profile tool]' "endpoint_url=$url" "credential_process = cat $T/given" >~/.aws/config
    AWS_PROFILE=work uxfs source add a s3://pail
    AWS_PROFILE=tool uxfs source add b s3://pail
    export AWS_ENDPOINT_URL=http://127.0.0.1:1 # each source remembers its own
    prints 1 uxrun cat a/f
    prints 1 uxrun cat b/f
}

# @test on ext4 user
throttling_is_waited_out_and_silence_stalls_no_other_path() {
    local reader lister
    with_servers serve_bucket
    put f 1
    put slow 1
    put d/f 1
    uxfs source add s s3://pail --write
    echo own >own
    hook '[ $(($(wc -l </mnt/remotes/asked) % 3)) = 0 ] || echo 503'
    uxrun cp s/f s/g
    prints 1 s3 GET g

    hook '[[ $2 != *slow && $2 != *d%2F ]] || { touch $T/in$RANDOM; sleep 60; }'
    UXFS_REMOTE_TIMEOUT=6 mount_view
    cd "$V"
    cat s/slow 2>>"$T"/said &
    reader=$!
    ls s/d 2>>"$T"/said &
    lister=$!
    eventually 'prints 2 count_lines ls $T/in*'
    echo 2 >new
    prints own cat own
    prints 2 cat new
    prints 1 cat s/g
    kill -0 $reader
    kill -0 $lister
    exits 1 wait $reader
    not wait $lister
    prints 2 grep -c 'Input/output error' "$T"/said
    prints true field '.[].failure | test("cannot read s/")' uxfs source list --json
    hook
    prints 1 eventually cat s/slow

    cd "$W"
    hook 'echo 503; echo "<Code>SlowDown</Code>"'
    exits 2 env UXFS_REMOTE_TIMEOUT=1 uxrun ls s
    said 'cannot read s: the server says 503 SlowDown'
}

# Each file with its contents, and without the hash that tells equal names apart.
list_files() {
    uxrun -- find s -type f -printf '%p ' -exec cat {} \; -printf '\n' | sed -E 's/~[0-9a-f]{8}/~/' | sort
}

# SeaweedFS tidies such keys, and S3 does not, so the proxy answers by itself. The contents of an
# object are the length of its URL.
# @test on ext4 user
keys_that_are_no_file_names_neither_escape_nor_hide() {
    as_root prepare_remotes
    as_root serve_front
    cat >/mnt/remotes/hook <<'END'
    files() { printf '<Contents><Key>%s</Key><Size>2</Size><ETag>"1"</ETag></Contents>' "$@"; }
    folders() { printf '<CommonPrefixes><Prefix>%s</Prefix></CommonPrefixes>' "$@"; }
    echo 200; [[ $2 = *list-type* ]] || { printf '%02d' ${#2}; exit; }
    echo '<ListBucketResult>'; prefix=${2#*prefix=}; prefix=${prefix//%2F//}
    if [ $prefix != p/ ]; then files ${prefix}in
    else files p/.. p/. p/both p/ p/x/../../up outside; folders p/../ p// p/both/; fi
    echo '</ListBucketResult>'
END
    uxfs source add s s3://pail/p --write
    prints_block list_files <<'END'
s/..~ 10
s/..~/in 13
s/.~ 09
s/both/in 15
s/both~ 12
s/x_.._.~._up 18
s/~ 08
s/~/in 11
END
    prints 8 uxrun -- sh -c 'find s -type f -exec rm {} + 2>&1 | grep -c Read-only'
    hook 'echo 200; echo "<html>"'
    exits 2 uxrun ls s
    said 'listing makes no sense'
}
