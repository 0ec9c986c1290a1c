# shellcheck shell=bash
# No command hangs, and no store grows without end.
