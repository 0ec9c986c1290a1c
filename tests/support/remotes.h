/* Starts servers from support/remotes.sh, and gives its functions to every later script. */
#pragma once

#include "support/world.h"

#define WITH_REMOTES(servers)                                                                      \
    run_as_root("echo '. $TESTS/support/remotes.sh' >>$BASH_ENV; . $BASH_ENV\n"                    \
                "prepare_remotes; " servers)

/* The same, for what needs the programs of scripts/install-remotes. */
#define WITH_FETCHED_REMOTES(servers)                                                              \
    world_need("/mnt/source/.cache/remotes/bin/weed", "run scripts/install-remotes");              \
    WITH_REMOTES(servers)
