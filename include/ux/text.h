/* Making a job's bytes safe to show, and matching a user's words.
 * Results are freed with g_free(). */
#pragma once

#include <glib.h>
#include <stddef.h>

/* TEXT with control characters, direction overrides and invalid UTF-8 as C escapes. */
char *ux_text_escape(const char *text);

/* The same for several lines of a file, leaving newlines and tabs as they are. */
char *ux_text_escape_lines(const char *text, size_t size);

/* PATH as git writes it: bare if that is unambiguous, otherwise in quotes with C escapes. */
char *ux_text_quote(const char *path);

/* Appends WORD to a command line, quoted if a shell would need that. */
void ux_text_add_word(GString *line, const char *word);

/* The index of WORD, in any case, in CHOICES, which end with NULL. Or -1. */
int ux_text_find(const char *word, const char *const *choices);

/* The one of CHOICES that is much like WORD, borrowed; or NULL. */
const char *ux_text_closest(const char *word, const char *const *choices);

/* A remedy for a WORD that is not among CHOICES: the one that is much like it, or a list. */
char *ux_text_suggest(const char *word, const char *const *choices);
