# shellcheck shell=bash
# What is a conflict, and what is none.
