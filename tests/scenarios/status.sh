# shellcheck shell=bash
# The change list, as `uxfs status` and `uxfs diff` show it.

# Takes the whole change list, an argument a line.
status_is() { prints_exactly "$(printf '%s\n' "$@")"$'\n' uxfs status; }

# @test all
lists_each_kind_of_change() {
    local file
    mkdir empty dir
    for file in edit gone old type mode same touched; do echo $file >$file; done
    mount_view
    cd "$V" || return
    echo more >>edit
    rm gone type
    ln -s x type
    mv old dir/new
    chmod +x mode
    echo same >same
    touch touched
    rmdir empty
    mkdir -p made/hollow
    echo new >made/file
    chmod 700 dir
    status_is 'M dir/' 'R old -> dir/new' 'M edit' 'D empty/' 'D gone' 'A made/file' 'A made/hollow/' 'M mode' 'T type'
}

# @test all
does_not_list_a_file_rewritten_with_the_same_bytes() {
    seq 50000 >big
    echo 1 >small
    cp big twin
    stage 'seq 50000 >big; sed -i s/1/1/ small; sed -i s/^777$/778/ twin'
    status_is 'M twin'
}

# Writes up to 1 MiB of its input into a file. Usage: write_at FILE MIB
write_at() { dd of="$1" bs=1M seek="$2" count=1 conv=notrunc status=none; }

# @test bases user
compares_sparse_files_by_their_bytes() {
    truncate -s 100G edited filled moved
    echo x | write_at moved 7
    stage 'echo x | write_at edited 50000
        write_at filled 9 </dev/zero
        write_at moved 7 </dev/zero; echo x | write_at moved 8'
    status_is 'M edited' 'M moved'
}

# @test users ext4
finds_renames() {
    mkdir -p d/e
    echo 1 >d/e/f
    echo 2 >d/g
    seq 100 >copied
    seq 500 900 >edited
    stage 'mv d moved; sed -i s/2/3/ moved/g; cp copied copy; rm copied; sed s/600/x/ edited >alike; rm edited'
    status_is 'R edited -> alike' 'R copied -> copy' 'R d/e/f -> moved/e/f' 'R d/g -> moved/g'
    uxfs status -z | tr '\0' '|' | prints 'R alike|edited' cut -d'|' -f1-2
    prints '{"status":"R","type":"file","path":"alike","from":"edited"}' field '.changes[0]' uxfs status --json
}

# @test on ext4 user
hostile_names_and_contents_stay_text() {
    mount_view
    printf '\e]0;x\a\n' >"$V"/$'a\e[2J\n\xff\xc2\x9b'
    status_is 'A "a\033[2J\n\377\302\233"'
    prints YRtbMkoK/8Kb field '.changes[0].path_base64' uxfs status --json
    NO_COLOR=1 script -qec 'uxfs diff' /dev/null >"$T"/seen
    grep -F '+\033]0;x\007' "$T"/seen
    not grep -q $'\e' "$T"/seen
}

# @test all
git_applies_the_diff() {
    mkdir -p d/e was-dir
    seq 100 >text
    head -c 90000 /dev/urandom >binary
    cp binary binary-gone
    echo x >>binary-gone
    echo 1 >d/e/f
    printf 'no newline' >bare
    ln -s text link
    touch mode type emptied-not was-dir/f was-file
    printf 'crlf\r\n' >dos
    echo x >emptied
    seq 300 >'a b'
    cp -a "$W" "$T"/twin

    mount_view
    cd "$V" || return
    sed -i s/50/fifty/ text
    printf '\0\1' >>binary
    printf '\0new' >new-binary
    rm binary-gone emptied-not
    mv d moved
    printf '!' >>bare
    ln -sfn bare link
    chmod +x mode
    rm type
    ln -s text type
    : >emptied
    touch empty
    printf 'more\r\n' >>dos
    mv 'a b' 'c d'
    echo 301 >>'c d'
    echo 1 >$'tab\t"\xff'
    echo 1 >ünï
    rm -r was-dir was-file
    echo 1 >was-dir
    mkdir was-file
    echo 2 >was-file/f

    uxfs diff >"$T"/patch
    git -C "$T"/twin apply --whitespace=nowarn "$T"/patch
    same_trees "$T"/twin "$V"
}

# @test on ext4 user
diff_counts_and_filters() {
    git init -q
    mkdir d
    seq 3 >d/f
    stage 'seq 2 5 >d/f; printf "\\0" >bin; mkfifo pipe; git add d'
    prints $' bin | binary\n d/f | +2 -1\n 2 files changed, 2 insertions(+), 1 deletion(-)' uxfs diff --stat
    env -C d uxfs diff -- . | prints 'diff --git a/d/f b/d/f' grep ^diff
    env -C d uxfs diff t -- ../.git/index | prints 'diff --git a/.git/index b/.git/index' grep ^diff
    exits 0 uxfs diff
    said 'in \.git, which'
    said '1 that a patch cannot express'
    exits 1 uxfs diff -- /etc
    said 'outside the workspace'
}
