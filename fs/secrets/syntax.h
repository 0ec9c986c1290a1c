/* Finding the secrets that a command line or a URL gives away by its form. */
#pragma once

/* TEXT with *** for each of them. For g_free(). */
char *secrets_mask_by_syntax(const char *text);
