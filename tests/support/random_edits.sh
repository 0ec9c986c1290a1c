# shellcheck shell=bash
# Edits by hand and commits in turn, at random, while the packer falls behind.

# Sets `change` to a command that makes one random change, and may fail.
draw_change() {
    local paths=(a b c d/a d/b e/a d/s/a d/s/b e/s/a) directories=(d e f d/s e/s)
    local one=${paths[RANDOM % 9]} other=${paths[RANDOM % 9]}
    local here=${directories[RANDOM % 5]} there=${directories[RANDOM % 5]}
    local changes=(
        "echo $RANDOM >>$one" "echo $RANDOM >$one" "echo $RANDOM >new && mv new $one"
        "rm $one" "mv $one $other" "ln $one $other" "chmod 6$((RANDOM % 8))0 $one"
        "mkdir -p $here && echo $RANDOM >$here/a" "mkdir -p $here && echo $RANDOM >$here/b"
        "rm -r $here" "mv -T $here $there" "chmod 7$((RANDOM % 8))0 $here"
    )
    change=${changes[RANDOM % ${#changes[@]}]}
}

facts_of() { dump "$1" | sed -E '/0{200}/d; s/ (links|first)=[^ ]+//g'; }

make_random_history() {
    local change script revision
    mkdir -p d/s e "$T"/states && echo 0 | tee a b d/{a,b} d/s/a >e/a
    hold_packing
    for revision in {1..25}; do
        for _ in 1 2 3; do draw_change && echo "$change" && { eval "$change" 2>/dev/null || true; }; done
        script=
        for _ in 1 2; do draw_change && script+="$change; "; done
        echo "r$revision: $script"
        uxrun -- sh -c "exec 2>/dev/null; ${script}echo $revision >count" 2>"$T"/said
        facts_of . >"$T/states/$revision"
        [ $((revision % 7 * (RANDOM % 8))) != 0 ] || { echo pack && release_packing && uxfs pack && hold_packing; }
    done
    rm -rf d && echo last >a
}

# check_random_history SEED MOST: history says that it lacks at most MOST of the 31 states that are
# asked for, and gives the others as they were.
check_random_history() {
    local revision refused=0
    RANDOM=$1
    make_random_history
    for revision in {20..25} pack {1..25}; do
        if [ "$revision" = pack ]; then
            release_packing && uxfs pack
        elif uxfs mount . "$V" --at "r$revision" >/dev/null 2>"$T"/said; then
            facts_of "$V" | diff "$T/states/$revision" - || { echo "r$revision is wrong" >&2 && false; }
            uxfs unmount "$V"
        else
            grep 'history lacks' "$T"/said >&2
            echo "r$revision is refused" >&2
            refused=$((refused + 1))
        fi
    done
    [ "$refused" -le "$2" ]
    uxfs fsck
}
