/*
 * A thread that kills a job soon after its time limit. The supervisor does that itself unless it is
 * held up, as by a view that waits for a mount which has hung.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sandbox/sandbox.h"

struct backstop;

/* DEADLINE is a monotonic time. SANDBOX must not be finished before backstop_stop(). */
struct backstop *backstop_start(struct sandbox *sandbox, int64_t deadline);

/* Frees BACKSTOP, which may be NULL, and returns whether it killed the job. */
bool backstop_stop(struct backstop *backstop);
