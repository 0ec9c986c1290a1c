/*
 * What the files of the API share. Each request runs on a thread of its own, and may wait. Errors
 * are described.
 */
#pragma once

#include "api/api.h"

enum {
    API_MESSAGE_MAX = 32 << 20, /* bytes in a request, and in what a command gives for a reply */
};

/* The codes of JSON-RPC's errors. */
enum api_fault {
    API_FAILED = -32000,
    API_PARSE_ERROR = -32700,
    API_INVALID_REQUEST = -32600,
    API_NO_METHOD = -32601,
    API_INVALID_PARAMS = -32602,
};

/* A request that is being answered. */
struct api_call {
    const char *workspace;
    json_t *id; /* NULL for a notification */
    const char *method;
    json_t *params; /* an object */
    int cancel;     /* is readable once the client has given the request up */

    json_t *result;  /* an empty object, for the method to fill */
    bool only_reads; /* it is an `exec` of our own, which no revision is to name */
    int fault;       /* the code for its error, if that is not API_FAILED or API_INVALID_PARAMS */
    json_t *detail;  /* further fields for the error's `data`, or NULL */
};

/* wire.c: one JSON value on each line. */

/* Takes MESSAGE. Any thread may call this, and waits if the client is not reading. */
void wire_send(json_t *message);
void wire_notify(const char *method, json_t *params); /* takes PARAMS */

/* Sends this thread's error as the reply to ID, which may be NULL. Takes DETAIL, which may be too.
 */
void wire_send_error(json_t *id, int fault, json_t *detail);

/* Makes the `error` that a command has printed this thread's, and fails. NULL is no error. */
int wire_take_error(const json_t *error);

/* Calls TAKE with each value that arrives. Returns when the input ends or the client has gone. */
void wire_receive_all(void (*take)(void *context, json_t *message), void *context);

/* Waits until FD is readable, and returns false if the client has gone first. */
bool wire_await(int fd);

/* dispatch.c */

struct api_protocol {
    int (*answer)(struct api_call *call);
    const char *cancel,
        *cancelled;         /* the method that gives up a request, and its parameter for the id */
    bool answers_cancelled; /* such a request still gets its reply */
};

/* Answers requests about the canonical WORKSPACE, until none is left and no more can come. */
int dispatch_run(const struct api_protocol *protocol, const char *workspace);

/* schema.c */

/* The schema is never freed, and must not be changed. The second gives NULL for an unknown name. */
json_t *schema_get(void);
json_t *schema_of_method(const char *name);

/* Fails with UX_USAGE unless VALUE fits SCHEMA. WHAT names VALUE in the message. */
int schema_check(const json_t *schema, json_t *value, const char *what);

/* bounded.c: the start and the end of a stream that may be too long to keep. */

struct bounded {
    size_t most;
    GString *head, *tail;
    uint64_t total;
};
struct bounded bounded_new(size_t most);
void bounded_clear(struct bounded *bounded);
void bounded_add(struct bounded *bounded, const char *bytes, size_t size);

/* Returns the bytes, with a line in place of any that were cut out, and gives their number. */
GString *bounded_join(const struct bounded *bounded, uint64_t *cut);

/* fleet.c: the jobs that this process has started, and its connections to jobs. */

int fleet_connect(const char *workspace, const char *name);
void fleet_release(const char *name, int connection); /* takes one that is still good, for reuse */
int fleet_tie(const char *workspace, const char *name);
bool fleet_has(const char *name); /* whether the job that this process started there still runs */
void fleet_stop_all(void);

/* subcommand.c: the methods that uxfs or uxrun has as a command. */

int subcommand_call(struct api_call *call);
int subcommand_call_answer(struct api_call *call);

/* injob.c: the methods that run in a job. */

int injob_call_exec(struct api_call *call);
int injob_call_file(struct api_call *call);

/* feed.c */

int feed_call(struct api_call *call);
void feed_stop(void);

/* methods.c */

/* Checks the parameters of CALL against the schema, and runs its method. */
int methods_call(struct api_call *call);

/* Answers by PROTOCOL for the workspace around the current directory, and then ends its jobs. */
int methods_serve(const struct api_protocol *protocol);
