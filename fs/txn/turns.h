/*
 * An agent's turns. A turn is what the agent does about one prompt. It starts at a savepoint that
 * has the prompt, and lasts until the next turn's. These functions change only a record in memory.
 */
#pragma once

#include "store/record.h"

/* Fails if RECORD has no room for another turn. The error is described. */
int turns_make_room(struct record *record);

/* Adds the savepoint of a new turn, and returns its label. PROMPT comes from the job. */
const char *turns_begin(struct record *record, const char *prompt, uint32_t generation);

/* Notes that the latest turn is over. */
void turns_end(struct record *record);

/* The prompts of the staged turns before the savepoint UNTIL, or of all of them if that is NULL. */
char **turns_list_prompts(const struct record *record, const struct savepoint *until);

/* Each of these notes what the user has done, and leaves word of it for the agent. */
void turns_note_commit(struct record *record, const char *until, uint64_t revision);
void turns_note_part(struct record *record, const GPtrArray *paths, uint64_t revision);
void turns_note_rewind(struct record *record, const struct savepoint *to);
void turns_note_update(struct record *record);
