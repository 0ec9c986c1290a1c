# shellcheck shell=bash
# Writes outside the workspace.
