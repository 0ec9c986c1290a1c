/*
 * Making untrusted bytes safe to show on a terminal, and matching the words that a user typed. The
 * caller frees each `char *` result with g_free().
 */
#pragma once

#include <glib.h>
#include <stddef.h>

/* TEXT with control characters, direction overrides and invalid UTF-8 as C escapes. */
char *ux_text_escape(const char *text);

/* As ux_text_escape(), for the contents of a file: newlines and tabs stay as they are. */
char *ux_text_escape_lines(const char *text, size_t size);

/* PATH as git writes it: bare if that is unambiguous, otherwise in quotes with C escapes. */
char *ux_text_quote(const char *path);

/* Appends WORD to a command line, quoted if a shell would need it to be. */
void ux_text_add_word(GString *line, const char *word);

/* The index of WORD in the NULL-terminated CHOICES, ignoring case, or -1. */
int ux_text_find(const char *word, const char *const *choices);

/* The element of CHOICES that WORD is probably a misspelling of, or NULL. */
const char *ux_text_closest(const char *word, const char *const *choices);

/* The remedy for a WORD that is not among CHOICES: "did you mean", or a list of the choices. */
char *ux_text_suggest(const char *word, const char *const *choices);

/* The length of BYTES without any UTF-8 character that is incomplete at their end. */
size_t ux_text_whole_characters(const char *bytes, size_t size);
