/* Making a job's bytes safe to show. Results are freed with g_free(). */
#pragma once

#include <stddef.h>

/* TEXT with control characters, direction overrides and invalid UTF-8 as C escapes. */
char *ux_text_escape(const char *text);

/* The same for several lines of a file, leaving newlines and tabs as they are. */
char *ux_text_escape_lines(const char *text, size_t size);

/* PATH as git writes it: bare if that is unambiguous, otherwise in quotes with C escapes. */
char *ux_text_quote(const char *path);
