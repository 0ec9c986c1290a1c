# shellcheck shell=bash
# Processes that a command leaves running.
