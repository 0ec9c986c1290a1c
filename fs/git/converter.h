/*
 * What `git add` would make of a transaction's files, by the ignore rules and attributes that it
 * leaves. No filter is run. Paths are canonical, and in the workspace.
 */
#pragma once

#include "git/repository.h"

struct converter;

struct converter *converter_new(struct repository *repo);
void converter_free(struct converter *converter);
DEFINE_OWNED(converter, converter_free)

bool converter_ignores(struct converter *converter, const char *path);

/* git's mode for a file or a link that has MODE, and has SLOT in the index. */
uint32_t converter_mode(const struct converter *converter, uint32_t mode, struct index_slot slot);

/* Writes the blob for a file. Returns false if that needs a filter's program or a change of
 * encoding. Errors are described. */
int converter_add(struct converter *converter, const char *path, struct index_slot slot,
                  GBytes *bytes, git_oid *ret);
