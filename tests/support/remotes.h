/* Starts servers from support/remotes.sh, and gives its functions to every later script. */
#pragma once

#include <unistd.h>

#include "support/world.h"

#define WITH_REMOTES(servers)                                                                      \
    run_as_root("echo '. $TESTS/support/remotes.sh' >>$BASH_ENV; . $BASH_ENV\n"                    \
                "prepare_remotes; " servers)

/* The same, for what needs the programs of scripts/install-remotes. */
#define WITH_FETCHED_REMOTES(servers)                                                              \
    do {                                                                                           \
        if (access("/mnt/source/.cache/remotes/bin/weed", X_OK) < 0)                               \
            cr_skip_test("scripts/install-remotes has not run");                                   \
        WITH_REMOTES(servers);                                                                     \
    } while (0)
