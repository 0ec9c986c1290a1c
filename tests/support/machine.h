/* Scripts for the system that support/machine.sh boots. WHO is admin, alice or bob. */
#pragma once

#include "support/world.h"

#define MACHINE "source $TESTS/support/machine.sh\n"
#define AS(who, script) MACHINE #who " \"$(cat <<'END_OF_IT'\n" script "\nEND_OF_IT\n)\""
