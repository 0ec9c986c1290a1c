/* Splitting a text into words as a shell would, and remembering where each byte came from. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define WORDS_BLANKS " \t\r"
#define WORDS_OPERATORS ";&|<>()`\n"

/* A text that was taken out of a longer one, perhaps through several layers of quotes. */
struct excerpt {
    char *text;
    size_t *origins; /* for each byte, its offset in the outermost text; NULL if this is that */
};

struct words {
    struct excerpt source;
    size_t at;
    struct excerpt word; /* the current one, without its quotes */
    bool starts_command; /* it is the first, or follows an operator */
    bool is_script;      /* it had quotes, and would be split or unquoted if it were read again */

    /* Something has come, such as a comment, after which a shell may pair quotes otherwise. */
    bool is_ambiguous;
};

struct words words_begin(struct excerpt source); /* borrows SOURCE */
bool words_next(struct words *words);
void words_clear(struct words *words);
