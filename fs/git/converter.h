/*
 * What `git add` would make of a transaction's files, going by the ignore rules and attributes as
 * the transaction leaves them. No filter program is run. Paths are canonical, and in the workspace.
 */
#pragma once

#include "git/repository.h"

struct converter;

/* Borrows REPO. Call branch_begin() first. */
struct converter *converter_new(struct repository *repo);
void converter_free(struct converter *converter);
DEFINE_OWNED(converter, converter_free)

/* Whether git would ignore the file at PATH if it were untracked. */
bool converter_ignores(struct converter *converter, const char *path);

/* The mode that git would record for a file or link with MODE, whose index entries are SLOT. */
uint32_t converter_mode(const struct converter *converter, uint32_t mode, struct index_slot slot);

/*
 * Writes the blob for the file at PATH, which has BYTES, and returns true. Returns false if that
 * would need a filter program or a change of encoding. Errors are described.
 */
int converter_add(struct converter *converter, const char *path, struct index_slot slot,
                  GBytes *bytes, git_oid *ret);
