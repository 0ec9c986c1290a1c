# shellcheck shell=bash
# The two sides of a conflict: a kept transaction, and a process or a repository in the workspace.

keep() { uxrun --keep --name t "${@:2}" -- sh -ec "$1"; }

# Runs Python in the background until `let_go`, and returns once the statements are done.
hold() {
    coproc HOLDER { exec python3 -c "import fcntl, mmap, os, sqlite3
$1
print(flush=True); input()
${2:-}"; }
    holder=$HOLDER_PID
    read -r _ <&"${HOLDER[0]}"
}

let_go() {
    echo >&"${HOLDER[1]}"
    wait "$holder"
}

repository() {
    git init -q
    printf '%s\n' "$@" >.gitignore
    git add .
    git commit -qm base
}

tag() { echo 'Signature: 8a477f597d28d172789f06886806bc55' >"$1"/CACHEDIR.TAG; }
