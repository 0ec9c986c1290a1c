# shellcheck shell=bash
# What a run leaves when it is killed, or the machine stops.
