# shellcheck shell=bash
# The variables that reach a job.
