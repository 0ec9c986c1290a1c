# shellcheck shell=bash
# File times, as make reads them.
