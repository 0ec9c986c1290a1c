/* Tables of samples, shown by their medians, and the targets that they are held against. */
#pragma once

#include <stdbool.h>

/* With JSON, nothing is printed until figures_end(). */
void figures_begin(bool json);
void figures_end(void);

/* Starts a table. Its rows and columns appear as they get samples. */
void figures_table(const char *title);
void figures_add(const char *row, const char *column, double sample);

/* Of the current table. NaN if there is no such sample. */
double figures_median(const char *row, const char *column);

/* A NaN, from a column that was left out, is passed over. */
void figures_target(const char *what, double measured, double most);
