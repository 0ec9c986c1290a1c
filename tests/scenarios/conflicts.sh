# shellcheck shell=bash
# What is a conflict, and what is none.

# shellcheck source=tests/support/conflicts.sh
. "$TESTS"/support/conflicts.sh

# @test bases user
the_same_bytes_on_both_sides_are_no_conflict() {
    echo old | tee edited moved touched >differs
    local work='echo new | tee edited >added; ln -s edited link; mv moved away'
    keep "$work; echo ours | tee touched >differs"
    eval "$work"
    touch touched
    echo them >differs
    exits 121 uxfs commit t
    prints 1 grep -c conflict: "$LAST_SAID"
    uxfs commit t --ours differs
    prints $'new\nnew\nold\nours' cat link added away touched
    not test -e moved
}

# @test on ext4 user
an_edit_that_was_taken_back_by_hand_does_not_block_undo() {
    echo old | tee a >b
    uxrun -- sh -c 'echo new | tee a >b'
    echo old >a
    uxfs undo
    prints $'old\nold' cat a b
}

# @test bases user
a_change_of_only_the_times_is_no_conflict() {
    mkdir d
    echo old | tee touched edited deleted replaced linked >d/f
    ln linked twin
    keep 'touch touched edited deleted replaced linked d/f new'
    touch -d tomorrow touched
    echo theirs | tee edited >fresh
    mv fresh replaced
    rm -r deleted d
    hold 'f = open("linked", "a")'
    uxfs commit t
    let_go
    prints 'edited linked new replaced touched twin' xargs <<<"$(ls)"
    prints $'old\ntheirs\ntheirs' cat touched edited replaced
}

# A change through a link outside the workspace raises no notice, so this is as if one were late.
# @test on ext4 user
a_touch_just_before_an_unread_file_is_overwritten_is_no_conflict() {
    echo old | tee emptied appended read >saved
    ln emptied appended read saved "$T"
    start_job 'ls -l >/dev/null' 'echo new >emptied; echo new >>appended; echo new >x; mv x saved'
    touch -d tomorrow "$T"/{emptied,appended,saved}
    job_exits 0
    prints $'new\nold\nnew\nnew' cat emptied appended saved

    start_job 'cat read >/dev/null' 'echo new >read'
    echo odd >"$T"/read
    job_exits 121
    prints odd cat read
}

# @test bases user
an_object_that_git_touched_on_both_sides_is_no_conflict() {
    echo old >a
    repository nothing
    keep 'cp a c; git hash-object -w c'
    git hash-object -w a
    uxfs commit t
    git fsck
}

# @test bases user
theirs_spares_what_is_no_conflict_in_a_directory_that_was_made_again() {
    mkdir d
    echo old | tee d/a >d/b
    keep 'echo job | tee d/a d/b >d/new'
    cp -r d copy && rm -r d && mv copy d
    echo outside >d/a
    uxfs commit t --theirs .
    prints $'outside\njob\njob' cat d/a d/b d/new
}

# @test on btrfs user
ours_moves_the_directory_that_the_job_saw() {
    mkdir -p m/sub
    echo old >m/sub/a
    keep 'mv m a'
    uxrun --keep --name u -- mv m z
    rm -r m && mkdir m && echo outside >m/other
    uxfs commit t --ours .
    prints a/sub/a find a -type f
    uxfs undo
    prints outside cat m/other
    uxfs commit u --ours .
    prints ./z/sub/a find . -type f
}

# @test on ext4 user
gits_locks_never_commit() {
    repository nothing
    git init -q --bare bare
    uxrun -- sh -c 'git init -q inner; mkdir -p refs .git/objects/ab
        cd .git; touch index.lock gc.pid refs/heads/main.lock objects/pack/tmp_pack_x objects/ab/tmp_obj_x
        cd ..; touch bare/HEAD.lock inner/.git/config.lock Cargo.lock refs/yarn.lock; git branch tmp_x'
    prints $'./.git/logs/refs/heads/tmp_x\n./.git/refs/heads/tmp_x\n./Cargo.lock\n./refs/yarn.lock' \
        sort <(find . -name '*.lock' -o -name gc.pid -o -name 'tmp_*')
}

# @test bases user
switching_branch_and_back_is_no_conflict() {
    git init -q
    git commit -q --allow-empty -m empty
    mkdir -p src/in
    echo old | tee src/in/{edited,moved,gone} >src/other
    git add . && git commit -qm files
    keep 'cd src/in; echo job | tee -a edited >new; cat moved gone; mv moved away; rm gone'
    git checkout -q HEAD~ && git checkout -q main
    uxfs commit t
    prints $'old\nold\njob\njob\nold' cat src/in/{away,edited,new} src/other
    prints $'away\nedited\nnew' ls src/in
}

# @test bases user
a_directory_that_was_made_again_is_judged_by_its_files() {
    mkdir older d e
    echo old >d/f
    keep 'echo job | tee d/f >e/new'
    rm -r d e
    mkdir d
    echo mine >d/f
    mv older e
    exits 121 uxfs commit t
    said 'conflict: d/f: changed outside'
    said 'conflict: e: this directory was replaced outside'
}

# @test on btrfs user
ours_commits_the_bytes_that_were_moved() {
    echo first >a
    keep 'mv a a.bak; echo new >a'
    echo mine >a
    uxfs commit t --ours . --check 'grep first a.bak'
    prints $'new\nfirst' cat a a.bak
    uxfs undo
    prints a:mine grep -r ''
}

# @test on btrfs user
ours_takes_from_the_snapshot_what_is_gone() {
    mkdir -p src/in
    echo old | tee single src/{edited,gone,out} >src/in/plain
    ln -s edited src/link
    keep 'mv single moved; mv src lib; cd lib; echo job | tee -a edited >new; rm gone; mv out ..'
    rm -r single src
    exits 121 uxfs commit t
    uxfs commit t --ours . --check 'grep old moved out lib/in/plain'
    prints $'edited\nin\nlink\nnew' ls lib
    prints $'old\nold\nold\nold\njob' cat moved out lib/{in/plain,link}
    uxfs undo
    prints '' ls
}

# @test on ext4 user
ours_commits_what_was_written_in_a_moved_directory_that_is_gone() {
    mkdir src
    echo old | tee single src/edited >src/plain
    keep 'mv single moved; mv src lib; echo job | tee -a lib/edited >lib/new'
    rm -r single src
    exits 0 uxfs diff t >"$T"/patch
    grep -q '^rename to moved' "$T"/patch
    grep -q '^+job' "$T"/patch
    exits 121 uxfs commit t --ours .
    said 'single: .*only --theirs'
    said 'hint: .* commit t --theirs PATH'
    did_not_say 'hint: .*--ours'
    uxfs commit t --ours . --theirs single
    prints $'lib/edited:old\nlib/edited:job\nlib/new:job' grep '' lib/*
}

# @test on ext4 user
json_has_what_was_given_up_and_the_inputs_that_changed() {
    echo old | tee input >both
    keep 'cat input >output; echo job >both'
    echo mine | tee input >both
    uxfs commit t --theirs both --json >"$T"/result
    prints '[1,[{"path":"input"}],1]' jq -c '[.given_up, .stale_inputs, .dropped]' "$T"/result
}

# @test bases user
a_directory_that_both_sides_moved_is_no_conflict() {
    mkdir -p src/d lib
    echo old | tee src/{edited,taken,mine,d/file} >lib/file
    keep 'mkdir new; mv src new/core; mv lib src; cd new/core; echo new >edited; mv taken ../..'
    mkdir new
    mv src new/core
    echo mine >new/core/mine
    mv lib src
    uxfs commit t
    prints $'new\nmine\nold\nold\nold' cat new/core/{edited,mine,d/file} taken src/file
    test ! -e new/core/taken
    uxfs undo
    prints $'old\nold' cat new/core/{edited,taken}
}

# @test bases user
directories_that_both_sides_moved_in_a_chain_are_no_conflict() {
    mkdir a b
    echo a >a/file
    echo b >b/file
    keep 'mv b c; mv a b; echo job >>b/file'
    mv b c
    mv a b
    uxfs commit t --ours .
    prints $'a\njob\nb' cat {b,c}/file
}
