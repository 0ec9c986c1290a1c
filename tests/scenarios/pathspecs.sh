# shellcheck shell=bash
# The paths that commands take are git's pathspecs.

# The files that `uxfs status` and git list for the same words, both from the top.
by_uxfs() { uxfs status t -z -- "$@" | tr '\0' '\n' | cut -c3- | LC_ALL=C sort; }
by_git() { git diff --cached --name-only -z -- "$@" | tr '\0' '\n' | LC_ALL=C sort; }

agrees_with_git() {
    local here=$1
    shift
    prints "$(cd "$T/twin/$here" && by_git "$@")" in_directory "$here" by_uxfs "$@"
}

in_directory() { (cd "$1" && "${@:2}"); }

# @test on ext4 user
they_match_what_they_match_in_git() {
    local files=(a.c B.C b.h 'x[1].c' x1.c é.c src/a.c src/.hidden src/deep/b.c src/deep/er/c.h srcs/d.c 'w[ab]/f' wa/f)
    mkdir -p src/deep/er srcs 'w[ab]' wa
    cp -a . "$T"/twin
    (cd "$T"/twin && git init -q && touch "${files[@]}" && git add .)
    uxrun --keep --name t -- touch "${files[@]}"

    for word in . src src/ a.c/ sr '*.c' 'src/*.c' 's*' 's?c' '?.c' '??.c' '[ab].*' '[!a].*' 'x[1].c' 'x\[1].c' \
        ':(literal)x[1].c' ':(glob)*.c' ':(glob)**/*.c' ':(glob)src/**' ':(glob)src/**/c.h' ':(glob)**/deep/**' \
        ':(glob)src/*' ':(icase)b.c' ':(icase)SRC' ':(icase,glob)**/*.C' ':!src' ':^*.c' ':(exclude)src/deep' ':' \
        '::a.c' ':/' ':!/src' src/../a.c '*/'; do
        agrees_with_git . "$word"
    done
    for word in . '*.c' .. '../*.h' ':/*.h' ':(top)a.c' ':/:b.h' ':!deep' ':(icase)A.C' ':(glob)*/*.c'; do
        agrees_with_git src "$word"
    done
    agrees_with_git . '*.c' ':!src/deep' b.h
    agrees_with_git . ':!*.h' ':!*.c'
    agrees_with_git 'w[ab]' '*'
}

# @test on ext4 user
a_malformed_one_is_a_usage_error() {
    stage 'touch a'
    exits 2 uxfs status -- ':(exlcude)a'
    said "unknown magic 'exlcude'"
    said "did you mean 'exclude'"
    exits 2 uxfs diff -- ':(glob'
    exits 2 uxfs log -- ':#a'
    exits 2 uxfs commit -- ':(glob,literal)a'
    exits 2 uxfs commit --ours ':(attr:text)a'
    exits 125 uxrun --theirs ':(nope)a' -- touch b
    exits 1 uxfs status -- '../*'
    said 'outside the workspace'
    prints '' ls
}

# @test on ext4 user
one_that_matches_nothing_says_so() {
    uxrun -- touch old.c
    stage 'touch a.c b.h'
    for command in status diff log 'show r1'; do
        # shellcheck disable=SC2086
        exits 0 uxfs $command -- '*.c' '*.py' ':!*.js'
        said "'\*.py' matches no change"
        did_not_say '\*\.(c|js)'
    done
    exits 1 uxfs commit -- '*.c' '*.py'
    said "'\*.py' matches no change"
    exits 1 uxfs commit -- ':!*.[ch]'
    said 'leave nothing to change'
    exits 1 uxfs restore r0 -- '*.c' '*.py'
    said "'\*.py' matches nothing in r0"
    exits 1 uxfs restore r0 -- ':!*.c'
    prints old.c ls
}

# @test on ext4 user
a_name_that_looks_like_a_pattern_still_names_its_file() {
    echo 0 >':!odd'
    stage 'mkdir "[id]"; echo 1 | tee ":!odd" :new "[id]/page" >other'
    uxfs commit -- ':!odd'
    uxfs commit -- :new '[id]'
    prints 'A other' uxfs status
    uxfs restore r0 -- '[id]/page'
    not test -e '[id]/page'
}

# @test bases user
a_commit_takes_what_they_match() {
    mkdir src gone moved
    touch src/{a.c,a.h} gone/{b.c,c.c} moved/d.c
    stage 'echo 1 | tee src/a.c >src/a.h; rm -r gone; mv moved there; mkdir -p new/in deps; touch new/in/{e.c,e.h} deps/f.c'
    uxfs commit -- '*.c' ':!deps'
    prints $'A deps/f.c\nA new/in/e.h\nM src/a.h' uxfs status
    prints $'new\nsrc\nthere' ls
    in_directory src uxfs commit -- ':!:a.h'
    prints 'M src/a.h' uxfs status
    uxfs commit -- ':/*.h'
    prints '' uxfs list
}

# @test on ext4 user
a_pattern_takes_a_repository_whole_or_not_at_all() {
    git init -q
    uxrun --keep --name t -- sh -c 'touch test.c main.c; git add .; git commit -qm one; git branch test'
    prints 'A test.c' uxfs status -- '*test*'
    prints 'A .git/refs/heads/test' uxfs status -- '.git/refs/*test'
    uxfs commit -- ':!*test*'
    prints 'A test.c' uxfs status
    git fsck
}

# @test on ext4 user
many_matches_commit_in_one_go() {
    mkdir d
    uxrun --keep --name t -- sh -c 'cd d; seq -f %g.c 3000 | xargs touch; seq -f %g.o 3000 | xargs touch'
    exits 0 uxfs commit -- '*.c'
    said ': 3000 changes'
    lacks 'c$' uxfs status
}

# @test bases user
a_restore_takes_what_they_match() {
    mkdir src gone
    echo 0 | tee src/{a.c,a.h} gone/b.c >same.py
    uxrun -- sh -c 'echo 1 | tee src/a.c >src/a.h; rm -r gone; mkdir new; touch new/c.c'
    prints $'A gone/b.c\nD new/c.c\nM src/a.c' uxfs restore r0 --dry-run -- '*.c'
    uxfs restore r0 -- '*.c' '*.py'
    prints $'gone\nsame.py\nsrc' ls
    prints $'0\n1' cat src/a.c src/a.h
    prints 'r1' field '.[] | "r\(.revision)"' uxfs log --json -- '*.h'
    lacks '(M |a/)src/a\.c' uxfs show r1 -- ':!*.c'
    uxfs restore r1 -- ':!src'
    prints $'new\nsame.py\nsrc' ls
    prints 0 cat src/a.c
}

files() { find . -mindepth 1 -printf '%P\n' | LC_ALL=C sort | xargs; }

# Reverses r1 in part, checks what is left, and puts all back.
leaves() {
    uxfs "${@:2}"
    prints "$1" files
    uxfs undo
}

# @test bases user
a_new_directory_loses_only_what_they_match() {
    uxrun -- sh -c 'mkdir -p new/sub; echo 1 | tee new/a.js new/b.txt >new/sub/c.md'
    local reversal
    for reversal in 'restore r0' 'undo r1'; do
        # shellcheck disable=SC2086
        set -- $reversal
        leaves 'new new/b.txt new/sub new/sub/c.md' "$@" -- new/a.js
        leaves 'new new/b.txt new/sub new/sub/c.md' "$@" -- '*.js'
        leaves 'new new/b.txt' "$@" -- ':!*.txt'
        leaves 'new new/a.js new/b.txt' "$@" -- new/sub/c.md
        leaves '' "$@" -- new/{a.js,b.txt,sub/c.md}
    done
    leaves 'new new/b.txt' restore r0 --theirs new/b.txt
    leaves 'new new/sub new/sub/c.md' restore r0 --theirs '*.md'
    echo mine >new/mine
    leaves 'new new/b.txt new/mine new/sub new/sub/c.md' undo r1 -- new/a.js
    echo edited >new/a.js
    exits 121 uxfs undo r1 -- new/a.js
    said 'new/a.js: changed since'
}

# @test bases user
a_directory_that_moved_or_replaced_a_file_keeps_what_they_do_not_match() {
    mkdir p && echo 1 | tee p/{a.js,b.txt} >f
    uxrun -- sh -c 'mv p q; rm f; mkdir f; touch f/x f/y'
    leaves 'f f/x f/y p p/a.js q q/b.txt' restore r0 -- '*.js'
    leaves 'f f/x f/y p p/a.js q q/b.txt' undo r1 -- '*.js'
    leaves 'f f/y q q/a.js q/b.txt' restore r0 -- f/x
    leaves 'f f/y q q/a.js q/b.txt' undo r1 -- f/x
    leaves 'f f/x p p/a.js p/b.txt q q/b.txt' restore r0 --theirs f/x --theirs q/b.txt
}

# @test bases user
a_directory_that_only_leads_to_a_path_keeps_its_mode() {
    mkdir d && echo 0 | tee d/a >d/b
    uxrun -- sh -c 'chmod 700 d; setfattr -n user.a -v 1 .; echo 1 | tee d/a >d/b'
    uxfs undo r1 -- d/a
    uxfs restore r0 -- d/b
    prints $'0\n0' cat d/a d/b
    prints 700 stat -c %a d
    prints 1 getfattr --only-values -n user.a .
    uxfs restore r1
    uxfs restore r0 -- ':!d/a'
    prints 755 stat -c %a d
}

# @test on ext4 user
they_choose_whose_version_stays() {
    mkdir 'd[1]'
    echo 0 | tee a.lock 'd[1]'/b.lock >c
    stage 'echo ours | tee a.lock "d[1]"/b.lock >c'
    echo theirs | tee a.lock 'd[1]'/b.lock >c
    exits 2 uxfs commit --ours '*.lock' --theirs 'a*'
    uxfs commit --ours . --theirs '*.lock' --check 'grep -x theirs */b.lock'
    prints $'theirs\ntheirs\nours' cat a.lock 'd[1]'/b.lock c

    start_job 'echo job | tee a.lock >c' true --theirs ':!*.lock' --ours '*.lock'
    echo outside | tee a.lock >c
    finish_job >"$T"/status
    prints $'0\njob\noutside' cat "$T"/status a.lock c
}
