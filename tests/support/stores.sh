# shellcheck shell=bash
# For the tests of workspaces that move, and of their stores.

# Makes a workspace of a new directory, with a revision and the open transaction t, and enters it.
project() {
    mkdir -p "$1"/d
    cd "$1" || return
    for file in edit d/doomed d/moved read; do echo old >"$file"; done
    uxrun -- touch "from-${1##*/}"
    uxrun --keep --name t -- sh -c 'cat read >>edit; rm d/doomed; mv d/moved .; seq 30000 >d/big'
}

# The current directory has the work of `project NAME`, and all of it can be used.
is_whole() {
    uxfs fsck
    prints $'A d/big\nD d/doomed\nM edit\nR d/moved -> moved' uxfs status t
    local revision
    revision=$(field .revision uxfs commit t --json)
    prints $'old\nold' cat edit
    prints old cat moved
    prints big ls d
    uxfs undo r1
    not test -e "from-$1"
    uxfs undo "r$revision"
    prints $'doomed\nmoved' ls d
}

has_no_history() {
    exits 1 uxfs log
    said 'is not in a workspace'
}

stores() { field "map($1) | sort | join(\" \")" uxfs stores --json; }

# Puts the folder for stores on another filesystem, so that a store goes beside its workspace.
keep_state_elsewhere() { export XDG_STATE_HOME=/mnt/notes/state; }
