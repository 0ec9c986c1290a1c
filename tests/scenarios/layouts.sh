# shellcheck shell=bash
# Repositories of other shapes and formats, used on both sides.

# shellcheck source=tests/support/git.sh
source "$TESTS"/support/git.sh

# Both sides commit and stage, and the job's part is then undone.
lands_and_is_undone() {
    job 'echo 2 >a; git commit -qam agent; echo s >s; git add s'
    mine b mine
    echo m >m && git add m
    uxfs commit
    prints 'agent mine' subjects -2
    prints $'A  m\nA  s' git status -s
    is_whole
    uxfs undo
    prints mine subjects -1
    prints 'A  m' git status -s
    is_whole
}

# @test bases user
a_split_index_is_merged() {
    repo
    seq 200 | xargs touch
    git config core.splitIndex true
    git config splitIndex.maxPercentChange 100
    git add . && git commit -qm many
    git rm -q 7 150 && git commit -qm fewer
    lands_and_is_undone
}

# @test on ext4 user
a_sparse_index_of_version_4_is_merged() {
    git init -q
    git config index.version 4
    mkdir -p in out/deep && touch in/f "in/$(printf 'f%0200d' 0)" out/deep/f
    repo
    git sparse-checkout set --sparse-index in
    lands_and_is_undone
    prints 4 sh -c 'od -An -tu1 -j7 -N1 .git/index | xargs'
    prints 'S out/deep/f' git ls-files -t out
}

# @test on ext4 user
a_sparse_index_stays_sparse_beside_an_intent_to_add() {
    mkdir in out && echo 1 | tee in/f >out/f
    repo
    git sparse-checkout set --sparse-index in
    echo new >in/new && git add -N in/new
    uxrun -- sh -c 'echo 2 >a; git add a'
    uxfs undo
    prints ' A in/new' git status -s
    has '^out/$' git ls-files --sparse
    is_whole
}

# @test on ext4 user
resolved_conflicts_stay_in_the_index() {
    repo
    git switch -qc other && mine a other && git switch -q main && mine a ours
    exits 1 git merge other
    git add a
    uxrun -- sh -c 'echo 1 >n; git add n'
    uxfs undo
    prints 3 count_lines git ls-files --resolve-undo
    is_whole
}

# @test on ext4 user
a_shallow_clone_is_merged() {
    (mkdir "$T"/full && cd "$T"/full && repo && mine c two)
    git clone -q --depth 1 "file://$T/full" .
    lands_and_is_undone
}

# @test on ext4 user
a_git_directory_of_any_name_is_merged() {
    repo --separate-git-dir "$T"/store
    lands_and_is_undone
}

# @test on ext4 user
a_git_that_is_a_link_is_merged() {
    repo
    mv .git .repository && ln -s .repository .git
    echo .repository >>.git/info/exclude
    lands_and_is_undone
}

# @test bases user
linked_work_trees_do_not_conflict() {
    repo
    git gc -q
    for i in 1 2; do
        git worktree add -q "$T/w$i"
        uxrun --mount "$T/w$i" --name t --keep -- sh -ec "echo same >f; echo $i >a; git add .; git commit -qm w$i; git gc -q"
    done
    mine b mine
    uxfs -C "$T"/w1 commit &
    uxfs -C "$T"/w2 commit
    wait $!
    uxfs -C "$T"/w1 undo
    prints 'base w2 base' echo "$(subjects w1)" "$(subjects w2)"
    prints '' git -C "$T"/w1 status -s
    prints '' git -C "$T"/w2 status -s
    is_clean
}

# @test on ext4 user
a_submodule_and_its_superproject_are_both_merged() {
    (mkdir "$T"/lib && cd "$T"/lib && repo)
    repo
    git -c protocol.file.allow=always submodule -q add "$T"/lib lib
    git commit -qm lib
    job 'cd lib; echo 2 >a; git commit -qam inner; cd ..; git commit -qam outer'
    (cd lib && mine b mine)
    git commit -qam bump
    exits 0 uxfs commit
    said 'lib: 1 commit on main'
    prints $'2\nmine' git -C lib show HEAD:a HEAD:b
    prints 'outer bump lib base' subjects
    is_clean
    uxfs undo
    prints mine git -C lib log -1 --format=%s
    is_clean
}

# @test on ext4 user
a_nested_repository_is_merged_though_it_moves() {
    mkdir inner && (cd inner && repo)
    job 'cd inner; echo 2 >a; git commit -qam agent; cd ..; mv inner moved'
    (cd inner && mine b mine)
    uxfs commit
    (cd moved && prints 'agent mine base' subjects && is_clean)
    uxfs undo
    (cd inner && prints 'mine base' subjects && is_clean)
}

# @test on ext4 user
a_repository_that_is_tracked_as_data_is_only_files() {
    git init -q --bare fixture.git
    echo junk | git -C fixture.git hash-object -w --stdin
    repo
    uxrun -- sh -c 'rm -r fixture.git/objects/??'
    has '^ D fixture.git/objects/' git status -s
}

# @test on ext4 user
files_of_lfs_land_and_stay() {
    git init -q
    git lfs install --local
    git lfs track '*.bin'
    repo
    job 'echo large >x.bin; git add x.bin; git commit -qm agent; echo draft >y.bin'
    mine z.bin mine
    uxfs commit --branch try
    has '^oid sha256:' git show try:y.bin
    job 'echo other >w.bin; git add w.bin; git commit -qm agent'
    mine b later
    uxfs commit
    uxfs undo
    git switch -q try
    prints $'large\ndraft' cat x.bin y.bin
    git lfs fsck
}

# @test bases user
a_format_that_cannot_be_merged_moves_as_a_unit() {
    repo --object-format=sha256
    uxrun -- sh -ec 'echo 2 >a; git commit -qam agent'
    uxfs restore r0
    prints base subjects
    job 'echo 2 >a; git commit -qam agent'
    git switch -qc other && mine b mine
    exits 121 uxfs commit --ours .
    said 'conflict: \.: .*format cannot be merged'
    did_not_say '\.git|--branch'
    uxfs commit --theirs .
    prints 'mine base' subjects --all
    prints ' M a' git status -s
    uxrun -- git commit -qam agent
    mine b later
    exits 121 uxfs undo
    is_clean
}

# @test on ext4 user
a_repository_of_jjs_moves_with_gits() {
    repo
    mkdir -p .jj/repo/op_heads/heads && touch .jj/repo/op_heads/heads/first
    echo '*' >.jj/.gitignore
    job 'mv .jj/repo/op_heads/heads/first .jj/repo/op_heads/heads/job; echo 2 >a; git commit -qam agent'
    mine b mine
    exits 121 uxfs commit --ours .
    uxfs commit --theirs .
    prints first ls .jj/repo/op_heads/heads
    prints 'mine base' subjects --all
}

# @test bases user
a_repository_that_was_used_outside_is_not_deleted_or_mixed() {
    repo
    job 'rm -rf .git' deletes
    job 'mkdir new; cd new; git init -q; git commit -q --allow-empty -m job' makes
    mine b mine
    mkdir new && (cd new && repo)
    exits 121 uxfs commit deletes --ours .
    said 'conflict: \.: the transaction deletes or replaces a repository'
    exits 121 uxfs commit makes --ours .
    said 'conflict: new: both sides made a repository'
    uxfs commit deletes --theirs .
    uxfs commit makes --theirs .
    prints 'mine base' subjects
    (cd new && prints base subjects --all && is_clean)
}

# @test bases user
a_repository_that_was_removed_outside_is_not_made_in_part() {
    repo
    job 'echo 2 >a; git commit -qam agent'
    rm -rf .git
    exits 121 uxfs commit --ours .
    uxfs commit --theirs .
    not test -e .git
    prints 2 cat a
}

# @test on ext4 user
hooks_that_one_work_tree_names_need_approval() {
    repo
    git config extensions.worktreeConfig true
    git config --worktree core.hooksPath managed
    exits 122 uxrun -- sh -c 'mkdir managed; touch managed/pre-commit'
}

# @test bases user
a_branch_leaves_out_files_that_git_is_told_to_overlook() {
    echo 1 | tee gone later >freed
    repo
    git update-index --skip-worktree a gone freed
    git update-index --assume-unchanged b
    echo secret | tee a b >later
    job 'echo 2 | tee -a a b later freed >new; rm gone; git update-index --no-skip-worktree freed'
    git update-index --skip-worktree later
    exits 0 uxfs commit --branch try
    said 'uxfs recover'
    prints $'freed\nnew' git diff --name-only main try
}

# @test on ext4 user
a_branch_leaves_out_files_in_another_encoding() {
    mkdir sub
    printf '%s\n' '[attr]wide working-tree-encoding=UTF-16' '*.u working-tree-encoding=UTF-16 text' \
        '*.macro wide' '"a b" wide' 'plain.u !working-tree-encoding' 'narrow.macro -wide' \
        'same.u working-tree-encoding=utf-8' >.gitattributes
    echo '*.info -working-tree-encoding' >sub/.gitattributes
    repo
    echo '*.info wide' >.git/info/attributes
    mkdir -p ~/.config/git && echo '*.user wide' >~/.config/git/attributes
    job 'echo hello | iconv -t UTF-16 | tee x.u x.macro "a b" sub/x.info x.user >sub/x.own
        echo "*.own wide" >>sub/.gitattributes; echo hello | tee plain.u same.u >narrow.macro'
    exits 0 uxfs commit --branch try
    said 'uxfs recover'
    prints $'narrow.macro\nplain.u\nsame.u\nsub/.gitattributes' git diff --name-only main try
}

# @test on ext4 user
a_branch_has_idents_as_git_stores_them() {
    echo '*.c ident' >.gitattributes
    repo
    printf '$Id: 1 $ $Id$ $Id: 2 $\n$Id: open\n$\n' >"$T"/text
    job "tee x.c <$T/text >x.txt"
    uxfs commit --branch try
    prints "$(git hash-object --path x.c "$T"/text)" git rev-parse try:x.c
    prints "$(git hash-object --path x.txt "$T"/text)" git rev-parse try:x.txt
}

# @test bases user
a_branch_keeps_the_modes_that_git_does_not_take_from_files() {
    ln -s a link
    echo 1 >program && chmod +x program
    repo
    git config core.fileMode off
    git config --global core.symlinks false
    rm link && git checkout -q link
    chmod +x a && chmod -x program
    job 'echo 2 | tee a program >new; chmod +x new; printf b >link'
    uxfs commit --branch try
    prints $'100644 a\n100644 b\n120000 link\n100644 new\n100755 program' \
        git ls-tree --format='%(objectmode) %(path)' try
    prints b git show try:link
    git config core.fileMode true
    job 'git config core.fileMode false; echo 3 >a'
    uxfs commit --branch other
    has ^100644 git ls-tree other a
}

# @test on ext4 user
a_branch_has_line_ends_by_the_rules_that_the_job_wrote() {
    printf 'old\r\n' | tee staged.auto staged.text >staged.plain
    repo
    cat >"$T"/edit <<'END'
printf '%s\n' '*.auto text=auto' '*.text text' '*.eol eol=crlf' '*.both text=auto eol=lf' \
    '*.bin binary' '*.old crlf=input' '*.id text ident' >.gitattributes
for kind in auto text eol both bin old id plain; do
    printf 'one\r\n$Idle$ $Id: x $\r\n\032' | tee staged.$kind >new.$kind
    printf 'one\r\ntwo\rthree\n' >lone.$kind
    printf 'one\r\n\0' >null.$kind
    printf 'one\r\n\1' >control.$kind
    printf '%0128d\r\n\1\t' 0 >rare.$kind
done
END
    for autocrlf in false input true; do
        git config core.autocrlf $autocrlf
        job "$(cat "$T"/edit)"
        uxfs commit t --branch $autocrlf
        sh "$T"/edit && git add -A 2>/dev/null
        prints '' git diff --cached --name-only $autocrlf
        git -c core.autocrlf=false reset -q --hard
    done
}
