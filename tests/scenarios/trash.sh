# shellcheck shell=bash
# What is given up can be recovered.
