# shellcheck shell=bash
# What comes before and after a commit: reviews and verifications.

# @test on ext4 user
a_failed_run_commits_nothing() {
    exits 3 uxrun -- sh -c 'touch a; exit 3'
    prints '' ls
}
