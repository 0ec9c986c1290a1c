# shellcheck shell=bash
# What a commit leaves when the power is cut.
