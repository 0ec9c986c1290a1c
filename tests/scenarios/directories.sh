# shellcheck shell=bash
# Several directories that commit as one.
