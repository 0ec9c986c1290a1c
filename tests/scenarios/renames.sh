# shellcheck shell=bash
# Deleted and added files that are much alike are listed as renames, among however many others.

# write_files DIRECTORY COUNT SHARED OWN: each file has SHARED lines that all have, and OWN others.
write_files() {
    mkdir -p "$1"
    awk -v d="$1" -v n="$2" -v shared="$3" -v own="$4" 'BEGIN {
        for (f = 1; f <= n; f++) {
            for (i = 0; i < shared; i++) print "licence " i >(d "/" f)
            for (i = 0; i < own; i++) print d, f, "line", i >(d "/" f)
            close(d "/" f)
        }
    }'
}

# Stages the deletion of old/, and a copy of each file, edited by a sed script, under another name.
rename_all() {
    # shellcheck disable=SC2016
    uxrun --keep --name t -- bash -ec 'mkdir new; cd old
        for f in *; do sed "$0" "$f" >../new/$((1000 - f)); done; cd ..; rm -r old' "$1"
}

renamed_rightly() {
    field '[.changes[] | select(.status == "R" and (.from[4:] | tonumber) + (.path[4:] | tonumber) == 1000)] | length' \
        uxfs status t --json
}

# @test on ext4 user
each_edited_file_is_paired_with_its_own_original() {
    write_files old 200 0 20
    rename_all '1,8s/$/ edited/'
    prints 200 renamed_rightly
}

# @test on ext4 user
a_long_shared_header_does_not_confuse_the_pairs() {
    write_files old 200 100 4
    rename_all '1i added'
    prints 200 renamed_rightly
}

# @test on ext4 user
long_files_are_paired_though_indentation_and_line_ends_changed() {
    write_files old 50 0 2000
    rename_all 's/^/\t/; s/$/\r/'
    prints 50 renamed_rightly
}

# @test on ext4 user
files_that_are_alike_only_in_what_all_share_are_still_paired() {
    write_files old 200 30 4
    rename_all 's/^old/new/; 1i added'
    prints '["R"]' field '[.changes[].status] | unique' uxfs status t --json
}

# @test on ext4 user
files_that_are_less_than_half_alike_are_not_paired() {
    write_files old 200 4 16
    rename_all '9,$s/$/ edited/'
    prints '["A","D"]' field '[.changes[].status] | unique' uxfs status t --json
}
