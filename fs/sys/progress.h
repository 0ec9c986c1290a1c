/* Saying how far long work is. */
#pragma once

#include <glib.h>

/* Goes to g_info(), now and then. What is over within a second is never mentioned. */
void progress_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
