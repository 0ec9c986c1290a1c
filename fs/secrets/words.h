/* Splitting a text into words as a shell would, and remembering where each byte came from. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define WORDS_BLANKS " \t\r"
#define WORDS_OPERATORS ";&|<>()`\n"

/* A text that was taken out of a longer one, perhaps through several layers of quotes. */
struct excerpt {
    char *text;
    size_t *origins; /* each byte's offset in the outermost text; NULL for that text */
};

struct words {
    struct excerpt source;
    size_t at;
    struct excerpt word; /* the current word, without its quotes */
    bool starts_command; /* the word is the first, or follows an operator */
    bool is_script;      /* the word had quotes, and reading it again would split or unquote it */

    /*
     * Set once the text has had syntax, such as a comment, after which a shell may pair quotes
     * differently from this splitter.
     */
    bool is_ambiguous;
};

struct words words_begin(struct excerpt source); /* borrows SOURCE */

/* Moves to the next word. Returns false at the end of the text. */
bool words_next(struct words *words);
void words_clear(struct words *words);
