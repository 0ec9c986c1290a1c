# shellcheck shell=bash
# What automatic gc spares.
