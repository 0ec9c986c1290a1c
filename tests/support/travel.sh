# shellcheck shell=bash
# What the model does with history between its rounds. Each function takes a random number.
# Transaction t is mounted on $V, $T/twin is its native twin, and $T/states has each revision's tree.

# Without jq, which is slow to start, since each round asks several times.
newest() {
    local log
    log=$(uxfs -C "$W" log -n1 --json) || return
    [ "$log" != '[]' ] || { echo 0 && return; }
    [[ $log =~ \"revision\":\ ([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

note_state() { mkdir -p "$T"/states && dump_with_times "$W" >"$T/states/$(newest)"; }
is_state() { probe restored "$T/states/$1" "$W" | diff "$T/states/$1" - >&2; }
any_state() { find "$T"/states -type f -printf '%f\n' | sort -n | awk -v n="$1" '{ all[NR] = $0 } END { print all[n % NR + 1] }'; }
any_path() { local paths=(a b c d e a/a a/b b/c c/a c/d) && echo "${paths[$1 % 10]}"; }

# The lines of a dump that are at or below a path, or with -v the others. Links are left out.
part_of() { dump "$1" | sed -E 's/ (links|first)=[^ ]+//g' | { grep -E "${@:3}" "^(\./)?$2[ /]" || true; }; }

renew_twin() { chmod -R u+rwx "$T"/twin && rm -r "$T"/twin && cp -a "$1" "$T"/twin; }

commit_all() { commit_with_setuid && note_state; }

# The view follows the workspace again.
resume() { note_state && uxfs abort t && renew_twin "$W"; }

is_snapshot() { uxfs show "r$1" --json | jq -e '.kind == "snapshot"' >/dev/null; }

undo_and_redo() {
    commit_all
    local last
    last=$(newest)
    [ "$last" = 0 ] || ! is_snapshot "$last" || return 0
    [ "$last" -gt 0 ] && [ -e "$T/states/$((last - 1))" ] || return 0
    uxfs undo
    is_state $((last - 1))
    note_state
    [ $(($1 % 4)) = 0 ] || { uxfs undo && is_state "$last"; }
    resume
}

# Either it is a conflict, or it can be taken back.
undo_any() {
    commit_all
    local last revision status
    last=$(newest) revision=$(any_state "$1")
    [ -e "$T/states/$((revision - 1))" ] || return 0
    ! is_snapshot "$revision" || return 0
    status=$(status_of uxfs undo "r$revision")
    [ "$status" = 0 ] || [ "$status" = 121 ]
    [ "$(newest)" = "$last" ] || { note_state && uxfs undo; }
    dump "$W" | diff <(dump "$T"/twin) - >&2
    resume
}

restore_any() {
    commit_all
    [ "$(newest)" -gt 0 ] || return 0
    local revision check=()
    revision=$(any_state "$1")
    [ $(($1 / 100 % 4)) != 0 ] || check=(--check true)
    uxfs restore "r$revision" "${check[@]}"
    is_state "$revision"
    resume
}

# Looks at a past state, and takes one path from it.
visit_any() {
    commit_all
    [ "$(newest)" -gt 0 ] || return 0
    local revision path
    revision=$(any_state "$1") path=$(any_path $(($1 / 100)))
    mkdir -p "$T"/past
    uxfs mount "$W" "$T"/past --at "r$revision"
    dump_with_times "$T"/past | diff "$T/states/$revision" - >&2
    part_of "$T"/past "$path" >"$T"/wanted
    uxfs unmount "$T"/past
    uxfs diff "r$revision.."
    [ -s "$T"/wanted ] && [ ! -L "$W/${path%/*}" ] || return 0
    uxfs restore "r$revision" -- "$path"
    part_of "$W" "$path" | diff "$T"/wanted - >&2
    resume
}

commit_part() {
    local path
    path=$(any_path "$1")
    [ ! -L "$W/${path%/*}" ] || return 0
    part_of "$W" "(${path%/*}|\.)" -v >"$T"/others
    [ $(($1 / 10 % 2)) = 0 ] || uxfs unmount "$V"
    if uxfs commit t -- "$path" 2>"$T"/said; then
        part_of "$W" "$path" | diff <(part_of "$T"/twin "$path") - >&2
        echo "$path" >>"$T"/committed
    else
        grep -E 'must commit together|can commit alone|has no change at|needs approval: setuid' "$T"/said ||
            { cat "$T"/said >&2 && false; }
    fi
    part_of "$W" "(${path%/*}|\.)" -v | diff "$T"/others - >&2
    [ $(($1 / 10 % 2)) = 0 ] || mount_view
    same_trees "$V" "$T"/twin
    note_state
}

# A rewind leaves what has been committed since, unless the rest of the savepoint cannot stand alone.
rewind_past_commits() {
    local paths ways
    paths="($(paste -sd'|' "$T"/committed))" ways="($(sed 's,/.*,,' "$T"/committed | paste -sd'|')|\\.)"
    if ! uxfs rewind t --label s 2>"$T"/said; then
        grep 'the rest cannot stand alone' "$T"/said || { cat "$T"/said >&2 && false; }
        [ $(($1 % 3)) != 0 ] || mount_view
        same_trees "$V" "$T"/twin
        return
    fi
    [ $(($1 % 3)) != 0 ] || mount_view
    part_of "$V" "$paths" | diff <(part_of "$W" "$paths") - >&2
    part_of "$V" "$ways" -v | diff <(part_of "$T"/saved "$ways" -v) - >&2
    renew_twin "$V"
}

# Goes back to the savepoint that an earlier round made, or else makes one.
save_or_rewind() {
    [ $(($1 % 3)) != 0 ] || uxfs unmount "$V"
    if uxfs status t --json | jq -e '.savepoints | index("s")'; then
        if [ -s "$T"/committed ]; then
            rewind_past_commits "$1"
            return
        fi
        uxfs rewind t --label s
        [ $(($1 % 3)) != 0 ] || mount_view
        dump_with_times "$V" | diff "$T"/saved.dump - >&2
        renew_twin "$T"/saved
    else
        uxfs savepoint t --label s
        rm -f "$T"/committed
        [ $(($1 % 3)) != 0 ] || mount_view
        dump_with_times "$V" >"$T"/saved.dump
        [ ! -e "$T"/saved ] || { chmod -R u+rwx "$T"/saved && rm -r "$T"/saved; }
        cp -a "$T"/twin "$T"/saved
    fi
}

# While the packing lock is held, revisions pile up as pending.
let_go() { rm -f "$T"/held; }

pack_or_hold() {
    let_go
    uxfs pack
    [ $(($1 % 2)) = 0 ] || return 0
    flock "$(store)"/run/.packing sh -c "touch $T/held; while [ -e $T/held ]; do sleep 0.05; done" \
        </dev/null >/dev/null 2>&1 &
    eventually "[ -e $T/held ]"
}

# An edit outside changes no past state, and a snapshot records it.
edit_by_hand() {
    commit_all
    [ "$(newest)" -gt 0 ] || return 0
    local path revision
    path=$W/$(any_path $(($1 % 5))) revision=$(any_state "$1")
    if [ -f "$path" ] && [ ! -L "$path" ] && [ -w "$path" ]; then
        echo "by hand $1" >>"$path"
    else
        [ ! -d "$path" ] || [ -L "$path" ] || chmod -R u+rwx "$path"
        rm -rf "$path" && echo "by hand $1" >"$path"
    fi
    mkdir -p "$T"/past
    uxfs mount "$W" "$T"/past --at "r$revision"
    dump_with_times "$T"/past | diff "$T/states/$revision" - >&2
    uxfs unmount "$T"/past
    let_go
    uxfs snapshot
    resume
}

collect_garbage() {
    local revision
    let_go
    for revision in $(uxfs gc --revisions $((3 + $1 % 10)) --json | jq '.revisions[]'); do
        rm -f "$T/states/$((revision - 1))"
    done
    uxfs fsck
}
