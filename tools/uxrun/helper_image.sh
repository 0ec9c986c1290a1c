#!/bin/sh
# Prints a C file that has the bytes of an executable, without its symbols. Usage: helper_image.sh FILE
set -eu
objcopy --strip-all "$1" "$1.stripped"
echo '#include <stddef.h>'
echo 'const unsigned char helper_image[] ='
od -Anone -vtx1 "$1.stripped" | sed 's/ /\\x/g; s/.*/"&"/'
echo '; const size_t helper_image_size = sizeof helper_image - 1;'
