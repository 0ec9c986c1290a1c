/*
 * The control socket of a served transaction. It is in the store, so only the store's owner can
 * reach it. A message is a 32-bit length and a GVariant dictionary; each request gets one reply.
 *
 *   op      | request                | reply
 *   seal    |                        | stage, generation: pinned until the connection closes
 *   commit  | the commit's options   | revision, changes, conflicts, and the review
 *   abort   | by, cause              | dropped: its id in the trash
 *   savepoint, rewind | label        | dropped, for a rewind
 *   widen   |                        | always an error, since only an idle one can be widened
 *   answer  | yes, by, destination   | destination: what was asked
 *
 * Any reply may have `error` instead. Errors here are not described, but for those that a server
 * sent.
 */
#pragma once

#include "store/record.h"
#include "ux/commit.h"

int control_listen(struct store *store, const char *name);
int control_connect(struct store *store, const char *name);
int control_accept(int listener);
pid_t control_peer(int fd); /* 0 if it is not known */

/* Takes MESSAGE if it is floating. */
int control_send(int fd, GVariant *message);

/* -ECONNRESET if the other end has gone. */
int control_receive(int fd, GVariant **ret);

/* This thread's error as a reply, and back. */
GVariant *control_encode_error(void);
int control_decode_error(GVariant *reply);

GVariant *control_encode_commit(const struct ux_commit_options *options,
                                const struct ux_postcommit_plan *after_commit);
/* Points into REQUEST, and perhaps to CHECKED. The caller frees its lists. */
struct ux_commit_options control_decode_commit(GVariant *request, struct ux_settled *checked,
                                               struct ux_postcommit_plan *after_commit);
const char *control_text(GVariant *message, const char *key); /* NULL if it is empty */
GVariant *control_encode_result(const struct ux_commit_result *result);
void control_decode_result(GVariant *reply, struct ux_commit_result *result);
