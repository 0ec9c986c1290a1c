# shellcheck shell=bash
# `uxfs serve`, and --json and --quiet on the command line.

api_case() { python3 -B "$TESTS"/programs/api_cases.py "$1"; }

# @test on btrfs user
every_method_works_and_replies_as_the_schema_says() {
    as_root ip link set lo up
    api_case every_method
    prints "$(</mnt/source/docs/api-reference.md)" /mnt/source/scripts/api-reference.py
}

# @test users ext4
output_is_streamed_or_bounded_and_commands_run_side_by_side() {
    api_case output
}

# @test on ext4 user
file_operations_are_exact_and_held_to_the_policy() {
    echo hidden | tee secret >~/private
    policy 'deny read secret' 'deny write secret' 'default exec deny'
    api_case files
}

# @test on ext4 user
a_bad_request_gets_an_error_and_the_server_goes_on() {
    api_case bad_requests
}

# @test on ext4 user
a_client_that_dies_loses_no_staged_work() {
    local ending
    touch "$T"/detached
    for ending in client_dies server_is_killed; do
        api_case $ending
        eventually '[ "$(uxfs list --json | jq -r "map(.state) | join(\" \")")" = "running open" ]'
        prints $'A a\nA b' uxfs status t
        uxfs stop lasting
        uxfs abort t
    done
}

# @test on ext4 user
the_example_harness_commits_the_fix_whose_tests_pass() {
    [ "$(wc -l </mnt/source/examples/three-fixes.py)" -lt 100 ]
    echo 'echo $(($1 - $2))' >add
    prints_block /mnt/source/examples/three-fixes.py 'echo "[ \$(sh add 2 3) = 5 ]" >check' 'sh check' \
        'sed -i s/-/*/ add' 'sed -i s/-/+/ add' 'rm add' <<'END'
fails:  sed -i s/-/*/ add
passes: sed -i s/-/+/ add
fails:  rm add
committed
END
    sh check
    prints '[]' uxfs list --json
    prints 1 field length uxfs log --json
}

# fails_as CODE STATUS COMMAND...
fails_as() {
    exits "${@:2}" >"$T"/out
    prints "$1 code message remedy" jq -r '.error | [.code] + keys | join(" ")' "$T"/out
}

# @test on ext4 user
every_command_gives_its_result_or_its_failure_as_json() {
    local command
    for command in $(uxfs --help | sed '1,/^Commands/d' | cut -d' ' -f3); do
        has ' --json ' uxfs "$command" --help
        exits "$([ "$command" = exec ] && echo 125 || echo 2)" uxfs "$command" --unknown --json >"$T"/out
        prints usage jq -r .error.code "$T"/out
    done
    fails_as no-workspace 1 uxfs log --json
    fails_as usage 125 uxrun --unknown --json -- true
    fails_as ENOENT 125 uxrun --json --mount nowhere -- true
    prints "$W" field .workspace uxfs init --json
    fails_as no-transaction 1 uxfs commit --json
    prints '[1,[]]' field '[.revision, .missed]' uxfs snapshot --json
    uxrun --json -- sh -c 'printf unended; touch a' >"$T"/out
    prints committed field .outcome tail -n 1 "$T"/out
    prints "$W" field .workspace uxfs pack --json
    prints m field .transaction uxfs mount . "$V" --name m --json
    fails_as no-job 125 uxfs exec m --json -- true
    prints "$V" field .mountpoint uxfs unmount "$V" --json
    prints t field .transaction uxrun --detach --name t --json
    touch "$T"/detached
    fails_as ambiguous 1 uxfs status --json
    fails_as no-savepoint 1 uxfs rewind t --label none --json
    fails_as EPERM 1 uxfs exec t -- uxfs commit --json
    exits 3 uxfs exec t --json -- sh -c 'echo out; echo err >&2; echo 1 >b; exit 3' >"$T"/out
    prints '[3,"out\n","err\n"]' jq -c '[.status, .stdout, .stderr]' "$T"/out
    prints 1 field '.[0].insertions' uxfs exec t -- uxfs diff --json
    prints s field .label uxfs exec t -- uxfs savepoint --label s --json
    prints '[2,2]' field 'map(length)' uxfs timeline --json
    has 'allow write +b' field .policy uxfs policy learn t --json
    mkdir "$T"/data
    prints 1 field length uxfs source add data "$T"/data --json
    prints 0 field length uxfs source remove data --json
    prints kept field .outcome uxfs undo r2 --keep --json
    test -e a
}

stderr_of() { { "$@" >/dev/null; } 2>&1 || echo "status $?"; }

# @test on ext4 user
quiet_leaves_standard_error_to_the_job() {
    prints own stderr_of env API_TOKEN=x uxrun --quiet -- sh -c 'echo own >&2; touch a'
    prints 'status 3' stderr_of uxrun --quiet -- sh -c 'touch b; exit 3'
    prints 'status 120' stderr_of uxrun --quiet --result "$T"/result -- sh -c 'getent hosts far.test; true'
    has 'violation: lookup far.test' stderr_of uxrun --quiet -- sh -c 'getent hosts far.test; true'
    has 'nowhere' stderr_of uxrun --quiet --mount nowhere -- true
    has 'cannot run nothing' stderr_of uxrun --quiet -- nothing
    prints a ls
    prints '' stderr_of uxfs undo -q
    has 'r9' stderr_of uxfs undo -q r9
}
