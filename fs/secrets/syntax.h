/* Finding the secrets that a command line or a URL gives away by its form. */
#pragma once

/* TEXT with *** in place of each such secret. For g_free(). */
char *secrets_mask_by_syntax(const char *text);
