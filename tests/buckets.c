/* S3 sources, against SeaweedFS. A front before it shows what is asked, and plays faults. */
#include "support/remotes.h"

TEST_ON(buckets, reads_are_lazy_paged_and_cached_within_a_limit, ext4, user)
{
    WITH_FETCHED_REMOTES("serve_bucket");
    prints("head -c 60M /dev/urandom >$T/big; s3 PUT p/big -T $T/big\n"
           "s3 PUT 'p/many/[0001-1100]' -d x -Z --no-progress-meter; put p/sub/f 1\n"
           "uxfs source add s s3://pail/p --cache 20M; uxrun true; asked .\n"
           "uxrun cat s/sub/f; asked many; uxrun ls s/many | wc -l; asked continuation-token",
           "1\n1\n0\n1100\n1\n");
    prints("uxrun tail -c9 s/big | cmp - <(tail -c9 $T/big); asked big\n"
           "uxrun tail -c9 s/big >/dev/null; asked big; uxrun cat s/big | cmp - $T/big\n"
           "echo $(($(du -sm $(store)/sources | cut -f1) <= 21))",
           "1\n0\n1\n");
    prints("uxfs source add w s3://pail/p/ --write; uxrun -- sh -c 'echo >>w/big'\n"
           "s3 GET p/big | cmp - <(cat $T/big; echo); uxfs undo; s3 GET p/big | cmp - $T/big",
           "");
}

TEST_ON(buckets, a_transaction_has_one_version_and_overwrites_no_other, btrfs, user)
{
    WITH_FETCHED_REMOTES("serve_bucket");
    run("put seen old; put unseen old; head -c 12M /dev/zero >$T/big; s3 PUT big -T $T/big\n"
        "uxfs source add s s3://pail --write");
    exits(
        "start_job 'cat s/seen; head -c1 s/big' : --keep --name t; finish_job\n"
        "put seen new; put unseen new; put added new; tr '\\0' x <$T/big | s3 PUT big --data-binary @-\n"
        "uxrun --keep --name t cat s/unseen",
        1, "cannot read s/unseen: it has changed since this transaction first listed it");
    prints(
        "uxrun --keep --name t -- sh -c 'ls s; cat s/seen; cat s/big | tr -d \"\\\\0\" | wc -c'\n"
        "uxrun cat s/seen s/added",
        "big\nseen\nunseen\nold\n0\nnew\nnew\n");
    prints("status_of uxrun --name t -- sh -c 'echo ours | tee s/seen s/added >s/free'; asked PUT\n"
           "uxfs abort",
           "121\n0\n");
    /* Between the check and the upload. */
    exits("hook '[ $1 != PUT ] || put seen raced'; uxrun -- sh -c 'echo ours >s/seen'", 123,
          "seen was changed there by someone else");
    prints("s3 GET seen; uxfs source push --drop; hook '[ $1 != DELETE ] || put added raced'\n"
           "status_of uxrun rm s/added; s3 GET added",
           "raced\n123\nraced\n");
    prints("hook; uxfs source push --drop; uxrun cp s/unseen copy\n"
           "uxfs show r3 --json | jq -r '.sources[].read[] | .path, .version[1:9]'",
           "unseen\n9cd599a3\n");
}

TEST_ON(buckets, a_publish_that_is_cut_short_is_finished_by_push, ext4, user)
{
    WITH_FETCHED_REMOTES("serve_front");
    exits("start_seaweed; await_seaweed; uxfs source add s s3://pail --write\n"
          "hook '[ $2 != /pail/c ] || kill -KILL $(cat /mnt/remotes/seaweed.pid)'\n"
          "uxrun -- sh -c 'echo 1 | tee s/a s/b s/c s/d >own'",
          123, "s has yet to get 2 of the 4 edits of r1");
    exits("hook; test -e own; uxfs status", 0, "pending: s has yet to get 2");
    prints(
        "status_of uxfs source push; start_seaweed; await_seaweed; uxfs source push; keys; s3 GET d",
        "123\na\nb\nc\nd\n1\n");
    /* This time it is the sender that dies, and never learns what arrived. */
    prints(
        "stage 'echo 2 | tee s/a s/b >s/e; rm s/c'; hook '[ $1 != DELETE ] || kill -KILL $(cat $T/pid)'\n"
        "status_of bash -c 'echo $$ >$T/pid; exec uxfs commit'; hook; uxfs source push; keys; s3 GET a",
        "137\na\nb\nd\ne\n2\n");
}

TEST_ON(buckets, what_it_cannot_store_is_refused_at_the_operation, ext4, root)
{
    WITH_FETCHED_REMOTES("serve_bucket");
    prints(
        "put f 1; uxfs source add s s3://pail --write; mount_view; cd $V/s\n"
        "for try in 'ln -s f l' 'ln f l' 'mkfifo p' 'chmod +x f' 'chown 1 f' 'setfattr -n user.k f' \\\n"
        "  'truncate -s 6G f' $'touch \\xff'; do not $try; done; uxfs status",
        "");
    prints(
        "cd $V/s; mkdir -p empty d/in; echo 1 | tee 'a b+c%d?e#f&é' >d/in/f; : >nothing; uxfs commit\n"
        "mv d moved; uxfs commit; cd $W; uxrun find s -type f -o -name empty | sort; uxrun -- sh -c 'cat s/a*'",
        "s/a b+c%d?e#f&é\ns/empty\ns/f\ns/moved/in/f\ns/nothing\n1\n");
    prints("uxfs restore r0; uxrun find s -type f -o -name empty", "s/f\n");
}

TEST_ON(buckets, credentials_come_from_variables_and_profiles, ext4, user)
{
    WITH_FETCHED_REMOTES("serve_front; start_seaweed");
    exits("AWS_SECRET_ACCESS_KEY=wrong uxfs source add s s3://pail", 1,
          "403 SignatureDoesNotMatch");
    exits("uxfs source add s s3://other", 1, "404 NoSuchBucket");
    exits("unset AWS_ACCESS_KEY_ID; AWS_PROFILE=typo uxfs source add s s3://pail", 1,
          "profile 'typo' has no credentials");
    prints(
        "put f 1; unset ${!AWS_@}; mkdir ~/.aws; url=http://127.0.0.1:9000\n"
        "printf '\\xef\\xbb\\xbf; mine\\r\\n[work]\\r\\n\\r\\nAWS_ACCESS_KEY_ID = tester \\r\\n"
        "aws_secret_access_key: s3-secret\\r\\n' >~/.aws/credentials\n"
        "echo '{\"AccessKeyId\": \"tester\", \"SecretAccessKey\": \"s3-secret\"}' >$T/given\n"
        "printf '%s\\n' '[profile work]' 's3 =' '  region = no' \"endpoint_url=$url\" '[profile tool]' \\\n"
        "  \"endpoint_url=$url\" \"credential_process = cat $T/given\" >~/.aws/config\n"
        "AWS_PROFILE=work uxfs source add a s3://pail; AWS_PROFILE=tool uxfs source add b s3://pail\n"
        "AWS_ENDPOINT_URL=http://127.0.0.1:1 uxrun cat a/f b/f",
        "1\n1\n");
}

TEST_ON(buckets, throttling_is_waited_out_and_silence_stalls_no_other_path, ext4, user)
{
    WITH_FETCHED_REMOTES("serve_bucket");
    prints(
        "put f 1; put slow 1; put d/f 1; uxfs source add s s3://pail --write; echo own >own\n"
        "hook '[ $(($(wc -l </mnt/remotes/asked) % 3)) = 0 ] || echo 503'; uxrun cp s/f s/g; s3 GET g",
        "1\n");
    prints(
        "hook '[[ $2 != *slow && $2 != *d%2F ]] || { touch $T/in$RANDOM; sleep 60; }'\n"
        "UXFS_REMOTE_TIMEOUT=6 mount_view; cd $V; cat s/slow 2>>$T/said & reader=$!; ls s/d 2>>$T/said &\n"
        "eventually '[ $(ls $T/in* | wc -l) = 2 ]'; echo 2 >new; cat own new s/g; kill -0 $reader; kill -0 $!\n"
        "status_of wait $reader; wait; grep -c 'Input/output error' $T/said\n"
        "uxfs source list --json | jq '.[].failure | test(\"cannot read s/\")'",
        "own\n2\n1\n1\n2\ntrue\n");
    prints("hook; eventually cat $V/s/slow", "1\n");
    exits("hook 'echo 503; echo \"<Code>SlowDown</Code>\"'; UXFS_REMOTE_TIMEOUT=1 uxrun ls s", 2,
          "cannot read s: the server says 503 SlowDown");
}

/* SeaweedFS tidies such keys, and S3 does not, so the front answers by itself. */
TEST_ON(buckets, keys_that_are_no_file_names_neither_escape_nor_hide, ext4, user)
{
    WITH_REMOTES("serve_front");
    prints(
        "cat >/mnt/remotes/hook <<'END'\n"
        "files() { printf '<Contents><Key>%s</Key><Size>2</Size><ETag>\"1\"</ETag></Contents>' \"$@\"; }\n"
        "folders() { printf '<CommonPrefixes><Prefix>%s</Prefix></CommonPrefixes>' \"$@\"; }\n"
        "echo 200; [[ $2 = *list-type* ]] || { printf '%02d' ${#2}; exit; }\n"
        "echo '<ListBucketResult>'; prefix=${2#*prefix=}; prefix=${prefix//%2F//}\n"
        "if [ $prefix != p/ ]; then files ${prefix}in\n"
        "else files p/.. p/. p/both p/ p/x/../../up outside; folders p/../ p// p/both/; fi\n"
        "echo '</ListBucketResult>'\n"
        "END\n"
        "uxfs source add s s3://pail/p --write\n"
        "uxrun -- find s -type f -printf '%p ' -exec cat {} \\; -printf '\\n' | sed -E 's/~[0-9a-f]{8}/~/' | sort",
        "s/..~ 10\ns/..~/in 13\ns/.~ 09\ns/both/in 15\ns/both~ 12\ns/x_.._.~._up 18\ns/~ 08\ns/~/in 11\n");
    prints("uxrun -- sh -c 'find s -type f -exec rm {} + 2>&1 | grep -c Read-only'", "8\n");
    exits("hook 'echo 200; echo \"<html>\"'; uxrun ls s", 2, "listing makes no sense");
}
