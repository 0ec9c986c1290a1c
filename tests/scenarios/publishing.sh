# shellcheck shell=bash
# What a publish keeps, and whom it does not hold up.
