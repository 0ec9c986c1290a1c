# shellcheck shell=bash
# Random operations, against a model: the view and the commit against a native twin, git against
# programs/gitmodel.py, and history against the states that were noted as it was made.
# shellcheck source=tests/support/random_edits.sh
. "$TESTS"/support/random_edits.sh
# shellcheck source=tests/support/seed.sh
. "$TESTS"/support/seed.sh

# @test all
random_operations_give_native_results() {
    choose_seed
    model "$seed" 12000
}

# @test crossed root user
history_has_every_state_that_was_committed() {
    choose_seed
    trap 'rm -f "$T"/held' EXIT
    model "$seed" 5000 travel
}

# @test bases user
git_stays_whole_and_loses_nothing() {
    choose_seed
    python3 "$TESTS"/programs/gitmodel.py "$seed" 500 "$T"
}

# @test on ext4 user
edits_around_commits_change_no_state() {
    choose_seed
    check_random_history "$seed" 0
}

# Three states are packed before anything else happens, so those cannot be refused.
# @test on ext4 user
a_state_that_was_read_too_late_is_right_or_refused() {
    choose_seed
    enlarge
    check_random_history "$seed" 27
}
