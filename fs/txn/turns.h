/*
 * An agent's turns. A turn is what the agent does about one prompt. It starts at a savepoint that
 * has the prompt, and lasts until the next turn's. These functions do not write the record.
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
void turns_note_theirs(struct record *record, unsigned count);
void turns_note_reversal(struct record *record, bool is_undo, uint64_t target);

/*
 * A conversation outlasts its transaction. These two leave its untold news in a file of STORE, and
 * take that into a later transaction's record. Neither fails.
 */
void turns_leave_news(const struct store *store, struct record *record);
void turns_join_session(const struct store *store, struct record *record, const char *session);
