# shellcheck shell=bash
# Puts together a store that format 1 wrote, from its mdb_dump, and checks that nothing is lost.
# It has a revision, the journal of a commit that died, and a transaction of two generations.
here=$(dirname "$0")
uxfs init
store=$(store)
mkdir -p "$store"/stages/2/data "$store"/revisions/{1,2}/0
rm -r "$store"/catalog* "$store"/packs
printf 'uxfs store 1\n%s' "$W" >"$store"/format
mdb_load -n -f "$here"/catalog.dump "$store"/catalog
mdb_load -n -f "$here"/rows.dump "$store"/stages/2/rows
echo displaced >"$store"/revisions/1/0/0
seq 20000 >"$store"/stages/2/data/1-20
echo base | tee edited >deleted

uxfs fsck 2>&1 | grep -c 'rolled back\|1 transaction and 1 revision: all is well' | grep -x 2
uxfs diff --scratch | grep -x +scratch
# The files here are not the inodes that the transaction saw.
uxfs commit --ours . --json | jq .revision | grep -x 2
# The commit may renew a file's time. The tree has no line for the top directory.
probe restored <(echo && cat "$here"/tree) . | grep -v '^\. ' | diff "$here"/tree -
