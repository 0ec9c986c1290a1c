# shellcheck shell=bash
# A transaction's diff has its own edits, whatever has happened to the workspace since.

keep() { uxrun --keep --name t -- sh -ec "$1"; }

# The lines that the diff adds and removes, on one line.
edits() { uxfs diff t "$@" >"$T"/patch && grep -E '^[-+]([^-+]|$)' "$T"/patch | paste -sd' '; }

seen() { uxfs diff t && uxfs diff t --stat && field '.changes' uxfs status t --json; }

# stays_the_same JOB: each thing that a user can do to f and g leaves the diff and the list alone.
stays_the_same() {
    local meddling
    for meddling in 'echo mine | tee -a f >>g' 'sed -i 9s/.*/mine/ f g' 'rm f g' 'chmod +x f g' \
        'rm f g; mkdir f g; touch f/mine' 'mv f g' 'echo mine >h'; do
        rm -rf f g h
        seq 9 >f
        seq 11 19 >g
        keep "$1"
        seen >"$T"/before
        has '^diff --git' cat "$T"/before
        eval "$meddling"
        prints "$(cat "$T"/before)" seen
        uxfs abort t
    done
}

# @test bases user
a_rewritten_file_has_only_the_jobs_edit() {
    stays_the_same 'sed -i 1s/1/agent/ f; echo agent >g'
}

# @test on ext4 user
an_appended_file_has_only_the_jobs_edit() {
    stays_the_same 'echo agent >>f; chmod 755 g'
}

# @test on ext4 user
a_deleted_file_has_what_the_job_deleted() {
    stays_the_same 'rm f; ln -sf elsewhere g'
}

# @test on ext4 user
a_renamed_file_is_only_renamed() {
    stays_the_same 'mv f h'
}

# @test on ext4 user
a_file_that_was_renamed_over_another_has_its_old_contents() {
    stays_the_same 'mv f g'
}

# @test on ext4 user
a_file_that_was_renamed_and_edited_has_only_that_edit() {
    stays_the_same 'mv f h; echo agent >>h; ln g linked'
}

# @test on ext4 user
a_file_that_was_rewritten_unchanged_is_not_listed() {
    seq 9 | tee f >g
    keep 'sed -i s/x/y/ f g'
    echo mine >>f
    rm g
    prints '[]' field .changes uxfs status t --json
}

# @test on ext4 user
a_deleted_directory_has_what_it_had() {
    mkdir -p d/e
    echo one >d/e/f
    echo two >d/g
    ln -s target d/link
    keep 'rm -r d'
    echo mine | tee d/new >>d/e/f
    rm d/g
    ln -sf other d/link
    prints '-one -two -target' edits
    rm -r d
    prints '-one -two -target' edits
}

# @test on ext4 user
an_edit_in_a_moved_directory_is_only_the_jobs() {
    mkdir d
    seq 9 | tee d/edited >d/moved
    keep 'mv d e; echo agent >>e/edited'
    echo mine | tee -a d/edited >>d/moved
    prints +agent edits
}

# @test on ext4 user
a_file_that_moved_with_its_directory_never_brings_a_later_edit() {
    mkdir old new
    echo old >old/f
    echo new >new/f
    keep 'rm -r old; mv new old'
    prints '-new -old +new' edits
    echo mine >>new/f
    exits 1 uxfs diff t >"$T"/patch
    said 'no patch for new/f'
    lacks mine cat "$T"/patch
}

# @test on ext4 user
each_name_of_a_linked_file_has_only_the_jobs_edit() {
    seq 9 >f
    ln f g
    keep 'echo agent >>f'
    echo mine >>g
    prints '+agent +agent' edits
}

# @test on ext4 user
an_edit_that_the_job_built_on_is_not_the_jobs() {
    seq 9 | tee appended >reread
    start_job 'cat appended reread >/dev/null' \
        'until grep -q first reread; do sleep 0.01; done; sed -i 1s/1/one/ reread; echo agent >>appended' \
        --keep --name t
    echo first | tee -a appended >>reread
    job_exits 0
    echo second | tee -a appended >>reread
    prints '+agent -1 +one' edits
}

# @test on ext4 user
an_edit_that_the_job_never_read_is_not_shown_as_taken_back() {
    git init -q
    seq 9 >f
    git add f
    start_job 'sed 1s/1/one/ f >/tmp/new' 'cat /tmp/new >f' --keep --name t
    echo mine >>f
    job_exits 0
    prints '-1 +one' edits
}

# @test on ext4 user
a_large_file_is_found_in_what_was_appended_to_or_in_git() {
    git init -q
    seq 400000 | tee appended rewritten >deleted
    git add rewritten deleted
    keep 'echo agent >>appended; sed -i 1s/1/one/ rewritten; rm deleted'
    sed -i 2s/2/mine/ appended rewritten deleted
    prints '+agent -1 +one' edits -- appended rewritten
    prints 400000 field '.[0].deletions' uxfs diff t --json -- deleted
    lacks mine uxfs diff t
}

# @test on ext4 user
a_version_that_was_not_kept_is_named_and_fails_the_diff() {
    seq 400000 | tee rewritten >deleted
    keep 'echo agent | tee rewritten >other; rm deleted'
    echo mine >>deleted
    sed -i 1s/1/mine/ rewritten
    exits 1 uxfs diff t >"$T"/patch
    said 'no patch for deleted: it has changed outside'
    said 'no patch for rewritten'
    prints 'diff --git a/other b/other' grep ^diff "$T"/patch
    exits 1 uxfs diff t --stat
    prints +agent edits -- ':!deleted' ':!rewritten'
    prints 'D A M' field '[.changes[].status] | join(" ")' uxfs status t --json
}

# @test on ext4 user
git_has_the_tracked_files_of_a_tree_that_is_too_large_to_save() {
    git init -q
    mkdir d
    for i in {1..600}; do echo "old$i" >d/"$i"; done
    git add d
    keep 'rm -r d'
    sed -i s/old/mine/ d/*
    has '^-old' uxfs diff t
    lacks mine uxfs diff t
    prints 600 field length uxfs diff t --json
}

# @test on ext4 user
the_rest_of_a_partial_commit_keeps_its_baselines() {
    seq 9 | tee f >g
    keep 'rm f g'
    uxfs commit t -- g
    echo mine >>f
    prints '-1 -2 -3 -4 -5 -6 -7 -8 -9' edits
}

# @test on ext4 user
what_was_shown_can_be_approved_after_an_outside_edit() {
    seq 9 | tee f >g
    policy 'ask write **'
    exits 0 with_policy --keep --name t -- sh -c 'sed -i 1s/1/agent/ f; rm g'
    echo mine >>f
    rm g
    lacks mine uxfs diff t
    uxfs approve t --merge
    prints $'agent\nmine' sed -n '1p; $p' f
}
