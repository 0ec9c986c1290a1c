# shellcheck shell=bash
# A transaction that lands as a git branch, with `--branch`.

# shellcheck source=tests/support/git.sh
source "$TESTS"/support/git.sh

# @test bases user
work_lands_as_a_branch() {
    repo
    job 'echo agent >a; git commit -qam agent; echo draft >c; rm b; ln -s c link
        echo build >.gitignore; mkdir build; echo out >build/out; git tag v1'
    mine a mine
    echo private >untracked
    exits 1 uxfs commit --branch main
    said 'already has a branch main'
    exits 1 uxfs commit --branch 'a..b'
    exits 0 uxfs commit --branch try --check 'grep -q agent a' -m rest
    said 'uxfs recover'
    prints '?? untracked' git status -s
    prints 'rest agent base' subjects try
    prints '.gitignore a c link' xargs <<<"$(git ls-tree --name-only try)"
    prints agent subjects -1 v1
    is_whole
    uxfs undo
    prints main git for-each-ref --format='%(refname:short)'
}

# @test bases user
a_job_that_only_read_the_repository_lands_as_a_branch() {
    repo
    job 'git diff; touch .git/gone; rm .git/gone; echo agent >a'
    mine a mine
    exits 0 uxfs commit --branch try
    prints agent git show try:a
    prints mine cat a
    is_whole
}

# @test on ext4 user
a_branch_from_a_job_that_ran_no_git_starts_where_the_job_did() {
    repo
    printf '%s\n' '*.txt text' '*.key filter=crypt' >.gitattributes
    git add . && git commit -qm attributes
    job 'echo agent >a; printf "x\r\n" >dos.txt; echo secret >a.key'
    mine a mine
    uxfs commit --branch try
    prints attributes subjects -1 try~
    prints x git show try:dos.txt
    lacks a.key git ls-tree try
}

# @test on ext4 user
a_branch_has_what_git_had_of_a_moved_file_that_is_gone() {
    repo
    echo draft >d
    job 'git mv a moved; mv d lost'
    rm a d
    exits 0 uxfs commit --branch try
    said 'lost is left out'
    prints 'b moved' xargs <<<"$(git ls-tree --name-only try)"
    prints 1 git show try:moved
}
