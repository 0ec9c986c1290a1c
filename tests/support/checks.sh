# shellcheck shell=bash
# The checks of a scenario test. Each takes a command, and stops the test if that does not do what is
# expected. A plain command is a check too, since a scenario runs under `set -e`.

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

# exits STATUS COMMAND...: also keeps its standard error, for `said` and `did_not_say`.
exits() {
    local status=0
    "${@:2}" 2>"$LAST_SAID" || status=$?
    cat "$LAST_SAID" >&2
    [ "$status" = "$1" ] || fail "status $status, not $1: ${*:2}"
}

# said PATTERN: the standard error of the last `exits` has a line that matches.
said() { grep -qaE -e "$1" "$LAST_SAID" || fail "did not say: $1"; }
did_not_say() { not grep -aE -e "$1" "$LAST_SAID"; }

# said_text TEXT: it contains TEXT, which is no pattern and may have several lines.
said_text() { [[ $(<"$LAST_SAID") = *"$1"* ]] || fail "did not say: $1"; }

# prints TEXT COMMAND...: it succeeds, and its output is TEXT, but for newlines at the end.
prints() {
    local got
    got=$("${@:2}") || fail "failed: ${*:2}" || return
    [ "$got" = "$1" ] || fail "${*:2} printed:" "$got" 'and not:' "$1"
}

# prints_exactly TEXT COMMAND...: the same, where the newlines at the end matter.
prints_exactly() {
    local got
    got=$("${@:2}" && echo .) || fail "failed: ${*:2}" || return
    [ "${got%.}" = "$1" ] || fail "${*:2} printed:" "${got%.}" 'and not:' "$1"
}

# prints_block COMMAND... <<END: the same, for a text that is long enough for a here-document.
prints_block() {
    local expected
    IFS= read -rd '' expected || true
    prints_exactly "$expected" "$@" </dev/null
}

# has PATTERN COMMAND...: it succeeds, and a line of its output matches. For `lacks`, none does.
has() {
    local got
    got=$("${@:2}") || fail "failed: ${*:2}" || return
    grep -qaE -e "$1" <<<"$got" || fail "${*:2} printed:" "$got" "with no $1"
}

lacks() {
    local got
    got=$("${@:2}") || fail "failed: ${*:2}" || return
    not grep -aE -e "$1" <<<"$got"
}

# field FILTER COMMAND...: prints what jq finds in its output, for one of the checks above.
field() { "${@:2}" | jq -rc "$1"; }

# These also filter a command's output for a check, and fail if the command does.
matching() { "${@:2}" | { grep -aE -e "$1" || [ $? = 1 ]; }; }
count_lines() { "$@" | wc -l; }
sorted() { "$@" | sort; }
first_line() { "$@" | sed -n 1p; }

# announce TEXT: the harness prints it even if the test passes.
announce() { echo "$1" >/mnt/notes/announced; }

# need PATH REMEDY: skips the test if PATH is missing; or in CI, fails it.
need() {
    [ ! -e "$1" ] || return 0
    echo "$2"
    exit 77
}

# as_root COMMAND...: has the harness run a program or a function as root, and passes on its output
# and status. It runs under `set -e` in a new shell, in this directory, with the scenario's file
# loaded. So it sees none of the caller's variables, and it has no input. Run one at a time.
as_root() {
    local status
    echo "cd ${PWD@Q}; ${*@Q}" >/mnt/as-root/request
    read -r status </mnt/as-root/status
    cat /mnt/as-root/out
    cat /mnt/as-root/said >&2
    return "$status"
}

LAST_SAID=/mnt/notes/said-$EUID
set -E
trap '[ ! -v BASH_SOURCE ] || echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
