/* What a job and its supervisor say on the socket for requests. The job may send anything. */
#pragma once

#include "ux/error.h"

struct request_message {
    char verb[16], target[256];
};

/* The reply is a struct ux_error. If its code is 0, its message says what was done. */
