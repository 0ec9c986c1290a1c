# shellcheck shell=bash
# What a person is shown of changes: folds, conflicts to come, dry runs and the pager.

# Prints what a command shows on a terminal, messages included.
seen() { NO_COLOR=1 script -qec "$(printf '%q ' "$@")" /dev/null | tr -d '\r'; }
listed() { seen "$@" | sed '/^uxfs: /d'; }

project() {
    git init -q
    mkdir src
    echo 1 | tee src/main.c >src/util.c
    printf '%s\n' node_modules/ '*.o' >.gitignore
    git add .
    git commit -qm first
}

INSTALL='mkdir -p node_modules/p; for n in $(seq 30); do echo 1234567 >node_modules/p/$n; done'
FOLD='! node_modules/  (ignored: 30 added, 240 bytes)'

# @test bases user
source_comes_first_and_an_ignored_tree_is_one_line() {
    project
    uxrun --keep --name t -- sh -c "$INSTALL; echo 2 >src/main.c; touch a.o z"
    prints $'M src/main.c\nA z\n'"$FOLD"$'\nA a.o' listed uxfs status
    prints "$(listed uxfs status)" listed uxfs commit --dry-run
    prints "$(listed uxfs status)" listed uxfs status -- .
    prints "$(uxfs status -- node_modules)" listed uxfs status -- node_modules
    has '^A node_modules/p/30$' seen uxfs status --all-paths
    prints "$(uxfs status)" listed uxfs status -z
    prints 33 field '.changes | length' uxfs status --json

    seen uxfs diff >"$T"/patch
    prints $'diff --git a/src/main.c b/src/main.c\ndiff --git a/z b/z\n'"$FOLD"$'\ndiff --git a/a.o b/a.o' \
        grep -E '^(diff|!)' "$T"/patch
    has '^\+1234567' seen uxfs diff -- node_modules/p/7
    has '^\+1234567' uxfs diff

    uxfs commit
    for command in log 'show r1'; do
        # shellcheck disable=SC2086
        seen uxfs $command >"$T"/shown
        prints $'    M src/main.c\n    A z\n    '"$FOLD"$'\n    A a.o' grep -E '^    [AM!] ' "$T"/shown
        lacks '^\+1234567' cat "$T"/shown
    done
    has 'and 28 more' uxfs log
    has '^! node_modules/  \(ignored: 30 deleted' seen uxfs undo --dry-run
}

# @test on ext4 user
a_new_project_folds_by_its_own_rules_and_says_so() {
    uxrun --keep --name t -- sh -c "mkdir app; cd app; echo /node_modules >.gitignore; touch index.js; $INSTALL
        mkdir .venv; echo '*' >.venv/.gitignore; touch .venv/python"
    prints 'A app/.gitignore
A app/index.js
! app/.venv/  (ignored by a new rule: 2 added, 2 bytes)
! app/node_modules/  (ignored by a new rule: 30 added, 240 bytes)' listed uxfs status
    uxfs commit
    uxrun --keep --name t -- sh -c 'rm app/node_modules/p/[12]'
    prints '! app/node_modules/  (ignored: 2 deleted, 16 bytes)' listed uxfs status
}

# @test on ext4 user
a_job_hides_nothing_by_writing_rules() {
    project
    mkdir notes
    echo 1 | tee notes/a >notes/b
    uxrun --keep --name t -- sh -c 'printf "%s\n" src notes lib >>.gitignore; echo "*" >src/.gitignore
        echo 2 | tee src/main.c src/util.c src/x src/y notes/a notes/b notes/c >notes/d
        git rm -qr --cached src; mkdir lib; touch lib/e lib/f; git add -f lib'
    prints "$(uxfs status -- ':!.git')" listed uxfs status -- ':!.git'
    uxfs commit
    seen uxfs show r1 >"$T"/shown
    for path in src/main.c src/util.c src/x notes/a lib/e; do
        has "^    [AM] $path\$" cat "$T"/shown
    done
}

# @test on ext4 user
what_is_tracked_moved_or_held_is_in_no_fold() {
    project
    mkdir -p node_modules/hooks
    echo 1 >node_modules/patched
    git add -f node_modules/patched
    git config core.hooksPath node_modules/hooks
    uxrun --keep --name t -- sh -c "$INSTALL; echo 2 >node_modules/patched; mv src/util.c node_modules
        touch node_modules/hooks/pre-commit node_modules/added; git add -f node_modules/added"
    prints 'A node_modules/added
A node_modules/hooks/pre-commit
M node_modules/patched
R src/util.c -> node_modules/util.c
'"$FOLD" listed uxfs status -- ':!.git'
}

# @test on ext4 user
only_the_bookkeeping_of_a_git_directory_folds() {
    project
    stage 'echo 2 >src/main.c; git commit -qam second; git config user.name Other; touch .git/hooks/pre-push
        mkdir -p .git/modules/refs src/.git/refs; touch .git/modules/refs/config src/.git/refs/x src/.git/y.c
        ln -s elsewhere .git/refs/link'
    listed uxfs status >"$T"/shown
    prints $'M .git/config\nA .git/hooks/pre-push\nA .git/modules/refs/config\nA .git/refs/link\nA src/.git/y.c\nM src/main.c' \
        grep -v ^G "$T"/shown
    has '^G (\.git/|1 commit)' cat "$T"/shown
    has '^G src/\.git/ .*1 added' cat "$T"/shown
    has '^M .git/refs/heads/main$' seen uxfs status -- .git
    prints array field '.git | type' uxfs status --json
}

# @test on ext4 user
a_folded_name_stays_text() {
    echo 'x*/' >.gitignore
    # shellcheck disable=SC2016
    stage 'name=$(printf "x\033[2J"); mkdir "$name"; touch "$name"/{a,b}'
    prints '! "x\033[2J/"  (ignored: 2 added, 0 bytes)' listed uxfs status
}

# @test on ext4 user
a_system_change_is_summed_up_by_package() {
    local info=var/lib/dpkg/info
    mkdir -p $info etc usr/bin
    echo secret >etc/shadow
    echo old | tee usr/bin/gone >usr/bin/kept
    echo /usr/bin/gone >$info/gone.list
    echo /usr/bin/kept >$info/kept.list
    stage "rm usr/bin/gone $info/gone.list; echo newer >usr/bin/kept; touch $info/kept.md5sums
        printf '%s\n' /. /bin/new /etc/new.conf /etc/shadow >$info/new:amd64.list
        touch usr/bin/new usr/bin/stray etc/new.conf $info/new:amd64.postinst; echo changed >etc/shadow"
    prints 'M etc/shadow
A usr/bin/stray
P gone  (package: 2 deleted, 18 bytes)
P kept  (package: 1 added, 1 modified, 6 bytes)
P new:amd64  (package: 4 added, 38 bytes)' listed uxfs status
    prints $'M etc/shadow\nA etc/new.conf' listed uxfs status -- etc
}

# @test on ext4 user
a_review_folds_and_opens() {
    project
    printf 'o node_modules/p/7\ns node_modules/p/8\nc\n' |
        NO_COLOR=1 script -qec "uxrun --review sh -c '$INSTALL; echo 2 >src/main.c'" /dev/null >"$T"/shown
    grep -F "$FOLD" "$T"/shown
    has '\[o\]pen' cat "$T"/shown
    has '^A node_modules/p/7' cat "$T"/shown
    has '^\+\+\+ b/node_modules/p/8' cat "$T"/shown
    lacks node_modules/p/9 cat "$T"/shown
    prints 2 cat src/main.c
}

# @test on ext4 user
the_browser_folds_and_opens() {
    project
    uxrun -- sh -c "$INSTALL; echo 2 >src/main.c"
    uxrun --keep --name t -- sh -c 'echo 3 >src/main.c; rm node_modules/p/1?'
    echo outside >src/main.c
    # shellcheck source=/dev/null
    source "$TESTS"/support/terminal.sh
    open_terminal
    enter 'uxfs timeline'
    shows 'M src/main.c  \(conflict\)'
    shows ' t 1/2 '
    press Tab
    press j
    shows '^node_modules/  \(ignored: 10 deleted, 80 bytes\)'
    press o
    shows ' t 2/11 '
    shows '^-1234567'
    press o
    shows ' t 2/2 '
    press /
    enter p/15
    shows ' t 7/11 '
    press Left
    press j
    press j
    shows ' r1 1/2 '
    press u
    shows 'conflict: src/main.c'
}

# @test bases user
status_marks_what_will_conflict() {
    echo 0 | tee a >b
    mount_view
    echo 1 | tee "$V"/a >"$V"/b
    prints '[]' field .conflicts uxfs status --json
    echo outside >a
    prints $'M a  (conflict: changed outside)\nM b' listed uxfs status
    exits 0 uxfs status >"$T"/out
    said '^uxfs: conflict: a: changed outside'
    prints $'M a\nM b' cat "$T"/out
    exits 0 uxfs status -- b
    did_not_say conflict
    prints a field '.conflicts[].path' uxfs status --json

    start_job 'echo job >b' true --name running --keep
    echo outside >b
    prints b field '.conflicts[].path' uxfs status running --json
    finish_job
}

# @test bases user
a_dry_run_has_the_status_of_the_commit_and_changes_nothing() {
    seq 9 >a
    uxrun -- sh -c 'seq 10 >a'
    stage 'sed -i s/^1$/one/ a; touch b'
    prints $'M a\nA b' uxfs commit -n
    sed -i s/^9$/nine/ a
    dump_with_times . >"$T"/before
    uxfs audit >"$T"/audit

    exits 121 uxfs commit --dry-run
    said 'conflict: a: changed outside'
    said 'would stop at 1 conflict'
    exits 0 uxfs commit -n --merge
    said 'would merge 1 file'
    prints 'A b' uxfs commit -n --theirs a
    prints $'M a\nA b' uxfs commit -n --ours a
    exits 0 uxfs commit -n --verify 'touch ran' -- b
    said 'the rest would stay staged'
    prints '["t",["b"],[],[]]' field '[.transaction, [.changes[].path], .conflicts, .git]' uxfs commit -n --json -- b
    exits 2 uxfs commit -n --mount "$HOME"

    prints "$(cat "$T"/before)" dump_with_times .
    prints "$(cat "$T"/audit)" uxfs audit
    prints '[]' uxfs list --dropped --json
    uxfs commit --merge
}

# @test on ext4 user
a_dry_run_meets_the_review() {
    policy 'agent a' 'allow write **' 'ask write held' 'deny write no'
    with_policy --agent a --keep --name h -- touch held free
    exits 120 with_policy --agent a --keep --name v -- touch no
    exits 122 uxfs commit h -n
    said 'needs approval: write held'
    uxfs commit h -n -- free
    uxfs approve h -n
    exits 120 uxfs commit v -n
    prints '' ls

    stage 'touch c' c
    exits 120 uxfs commit c --check false
    exits 120 uxfs commit c -n
    exits 0 uxfs commit c -n --check false
    said 'was not run'
}

# @test on ext4 user
the_hint_offers_no_merge_after_one() {
    uxrun -- sh -c 'echo 0 >a'
    stage 'echo 1 >a'
    echo 2 >a
    exits 121 uxfs commit --merge
    said 'hint: .* --ours PATH'
    did_not_say --merge
}

# @test on ext4 user
a_branch_needs_a_name_and_a_whole_transaction() {
    stage 'touch a'
    exits 2 uxfs commit --branch try -- a
    exits 2 uxfs commit --branch ''
    exits 125 uxrun --branch '' -- touch b
    exits 125 uxrun --branch try --keep -- touch b
    prints '' ls
}

# @test on ext4 user
a_terminal_gets_the_pager() {
    uxrun -- touch a
    stage 'echo 1 >b'
    export PAGER='sed s/^/paged:/'
    for command in status diff log 'show r1' audit 'commit -n' 'undo -n' 'restore r0 -n'; do
        # shellcheck disable=SC2086
        has ^paged: seen uxfs $command
        # shellcheck disable=SC2086
        lacks paged: seen uxfs $command --no-pager
    done
    lacks paged: seen uxfs --no-pager status
    lacks paged: seen uxfs status --json
    prints 'A b' uxfs status
    UXFS_PAGER='' prints 'A b' listed uxfs status
    UXFS_PAGER='printenv LESS' prints FRX listed uxfs status
    UXFS_PAGER=no-such-pager has '^A b$' seen uxfs status
    UXFS_PAGER=false has '^A b$' seen uxfs status
}

# @test on ext4 user
a_person_in_the_pager_holds_up_no_commit() {
    policy 'agent a' 'allow write **' 'ask write held'
    with_policy --agent a --keep --name t -- sh -c 'seq 100000 >held'
    # shellcheck source=/dev/null
    source "$TESTS"/support/terminal.sh
    open_terminal
    enter 'uxfs diff'
    shows '^\+10$'
    shows '^:$'
    press C-c
    uxfs approve
    await_background
    prints '' ls "$(store)"/stages
    press q
    shows 'needs approval: write held'
    is_restored
}

# @test on ext4 user
status_asks_no_source_and_a_dry_run_does() {
    mkdir "$T"/far
    echo 0 | tee "$T"/far/{a.c,b.h} >own
    uxfs source add s "$T"/far --write
    uxrun -- sh -c 'echo 1 | tee s/a.c >s/b.h'
    uxfs restore r0 -- '*.c'
    prints $'0\n1' cat "$T"/far/{a.c,b.h}

    uxrun --keep --name t -- sh -c 'echo job | tee own >s/a.c'
    echo outside | tee own >"$T"/far/a.c
    exits 0 uxfs status
    said 'conflict: own'
    said 'conflicts in sources are not looked for'
    exits 121 uxfs commit -n --ours own
    said 'conflict: s/a.c'
}
