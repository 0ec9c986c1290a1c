# shellcheck shell=bash
# Makes store.tar.gz, which has a workspace, its store, and a dump of each state. It runs in a test's
# world, with the programs of the release that wrote format 1 first on PATH.
count=0
note() { dump . >"$T/states/$count" && count=$((count + 1)); }
job() { uxrun -- sh -ec "$1" && note; }

mkdir -p d/e keep "$T"/states "$T"/shelf
seq 20000 >big && ln big d/hard && ln -s big link
echo f >d/e/f && setfattr -n user.k -v 1 d/e/f
echo k >keep/k && echo untouched >keep/u && echo zero >conf && echo shelved >"$T"/shelf/s
note
job 'echo one >conf; mkdir n; echo n >n/f; ln -s conf n/l'
job 'rm -r d'
uxfs undo && note
job 'mv d moved; echo two >conf; chmod 600 keep/k; echo more >>big'
job 'rm -r n; mv moved/e/f top; rm link'
uxfs restore r1 && note
job 'echo three >conf; echo x >d/e/f'
uxfs source add shelf "$T"/shelf
uxrun --keep --name t -- sh -c 'echo staged >s'
uxfs savepoint t --label one
uxrun --keep --name t -- sh -c 'echo later >s'

find "$(store)" -name '*-lock' -delete
tar -czf "$1"/store.tar.gz --format=posix --xattrs --numeric-owner -C "$T" work home/.local states shelf
