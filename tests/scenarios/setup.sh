# shellcheck shell=bash disable=SC2016
# A user's first steps: init, where stores go, doctor, help, the manual, completions and progress.
# shellcheck source=tests/support/terminal.sh
source "$TESTS"/support/terminal.sh

# @test users btrfs
init_makes_a_subvolume_without_changing_the_tree() {
    mkdir -p "$T"/p/d
    seq 50000 >"$T"/p/d/f
    ln "$T"/p/d/f "$T"/p/g
    ln -s g "$T"/p/l
    setfattr -n user.k -v 1 "$T"/p/g
    chmod 555 "$T"/p/d
    dump_with_times "$T"/p >"$T"/before
    exits 1 uxfs init "$T"/p 3>>"$T"/p/g
    said 'stop the programs that are writing'

    prints '' uxfs init "$T"/p
    prints '' uxfs init "$T"/new
    # The root of a subvolume has inode 256.
    prints 256 stat -c %i "$T"/p
    prints 256 stat -c %i "$T"/new
    dump_with_times "$T"/p | diff "$T"/before -
    lacks uxfs ls -A "$T"
}

# @test users ext4
init_elsewhere_only_marks_the_workspace() {
    prints '' uxfs init
    mkdir sub
    cd sub || return
    prints '[]' uxfs list --json
    uxrun touch ../f
    prints $'f\nsub' ls -A ..
    prints 700 stat -c %a "$(store)"
}

# @test users btrfs
a_store_goes_on_the_workspaces_filesystem() {
    as_root mkdir -m 777 /mnt/state /mnt/chosen
    export XDG_STATE_HOME=/mnt/state
    uxrun --keep touch f
    prints 256 stat -c %i "$T"/.work-*.uxfs
    prints snapshot field '.[].base' uxfs list --all --json
    prints '' uxrun --read "$T" sh -c "ls -A $T/.work-*.uxfs"

    unset XDG_STATE_HOME
    export UXFS_STORE=/mnt/chosen
    echo old >g
    uxrun --keep rm g
    prints live field '.[].base' uxfs list --json
    uxfs commit
    prints '' ls -A
    uxfs undo
    prints old cat g
}

# @test users ext4
doctor_runs_a_job() {
    TMPDIR=$V uxfs doctor --json >"$T"/report
    prints 'fuse namespaces nftables job mount' jq -r 'map(select(.ok).check) | join(" ")' "$T"/report
    prints '' ls -A "$V"
}

# @test on ext4 user
every_command_has_help() {
    local commands command
    commands=$(uxfs --help | sed '1,/^Commands/d' | awk '{ print $1 }')
    prints 38 wc -w <<<"$commands"
    for command in $commands; do
        uxfs "$command" --help | prints 1 grep -c "^Usage: uxfs $command"
    done
    uxrun --help | prints 1 grep -c ^Usage
    has 'Uncaged\) [0-9]' uxfs --version
    has 'Uncaged\) [0-9]' uxrun --version
}

# @test on ext4 user
a_mistyped_word_gets_a_suggestion() {
    exits 2 uxfs stauts
    said "did you mean 'status'\?"
    exits 2 uxfs policy lern
    said "did you mean 'learn'\?"
    exits 125 uxrun --alow-net=a.test true
    said "did you mean '--allow-net'\?"
    exits 2 uxfs frobnicate
    said 'use one of: mount, unmount,'
}

# Prints a field of one check in doctor's report. Usage: finding CHECK FIELD
finding() { jq -r ".[] | select(.check == \"$1\").$2" "$T"/report; }

# @test on ext4 user
doctor_says_how_to_mend_what_is_missing() {
    PATH=/mnt/bin uxfs doctor --json >"$T"/report || true
    prints 'install rclone' finding rclone remedy
    exits 1 unshare -Ur sh -c 'echo 0 >/proc/sys/user/max_net_namespaces; uxfs doctor --json' >"$T"/report
    prints false finding nftables ok
    has modprobe finding nftables remedy
}

# @test on ext4 user
the_manual_has_every_option() {
    local page command options option
    for page in /mnt/build/tools/data/*.[18]; do
        exits 0 groff -man -ww -Tascii -P-cbou "$page" >>"$T"/pages
        did_not_say .
    done
    for command in uxrun uxd 'uxfs commit' 'uxfs source add'; do
        options=$($command --help | grep -oe '--[a-z-]*')
        for option in $options; do
            grep -qe "$option" "$T"/pages || fail "the manual lacks $option of $command"
        done
    done
}

fish_offers() { fish -Nc "source $T/c/fish; complete -C '$1'" | cut -f1 | xargs; }

# Types a line and Tab at the shell in the terminal. Usage: completes LINE PATTERN
completes() {
    tmux send-keys -l "$1"
    press Tab
    shows "$2"
    press C-u
}

# @test on ext4 user
each_shell_completes_commands_options_and_names() {
    local data=/mnt/source/tools/data/completions shell
    uxrun --keep --name task touch f
    touch file.policy
    mkdir "$T"/c
    for shell in bash zsh fish; do
        sed "s,@complete@,$data/complete,; s/@program@/uxfs/" $data/$shell.in >"$T"/c/$shell
    done
    mv "$T"/c/zsh "$T"/c/_uncaged

    prints 'stats status' fish_offers 'uxfs sta'
    prints push fish_offers 'uxfs source p'
    prints task fish_offers 'uxfs -C . diff ta'
    prints --theirs fish_offers 'uxfs commit --the'
    prints file.policy fish_offers 'uxfs policy check fi'

    open_terminal
    enter 'PS1=bash% bash --norc'
    shows ^bash%
    enter '. $T/c/bash; echo $((1+1))'
    shows ^2
    completes 'uxrun --profile cla' 'profile claude'
    completes 'uxrun --policy fil' file.policy
    completes 'uxfs abort t' 'abort task'

    enter 'PS1=zsh: zsh -f'
    shows ^zsh:
    enter 'fpath+=$T/c; autoload compinit; compinit -Du; echo $((1+2))'
    shows ^3
    completes 'uxfs approve --dig' 'approve --digest'
    completes 'uxfs reject t' 'reject task'
    completes 'uxrun -- whoam' whoami
}

# @test on ext4 user
a_long_commit_shows_progress_on_a_terminal() {
    mkdir "$T"/far "$T"/slow
    rclone config create disk local
    install /dev/stdin "$T"/slow/rclone <<'END'
#!/bin/sh
case $* in
*copyto*) sleep 1.1 ;;
*version) echo rclone v1.70 && exit ;;
esac
exec /usr/bin/rclone "$@"
END
    PATH=$T/slow:$PATH
    uxfs source add s rclone:disk:"$T"/far --write
    stage 'touch s/a s/b s/e'
    has 'sending to s: . of 3|rclone: ' script -qec 'uxfs commit' /dev/null
    prints '' exits 0 uxrun touch s/c s/d
    prints 'uxrun: committed r2: 2 changes' cat "$LAST_SAID"
}
