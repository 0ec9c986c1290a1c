/*
 * JSON-RPC 2.0 with descriptor passing, on a local SOCK_SEQPACKET socket. A transaction's control
 * socket and a job's request socket both speak it. docs/control.md is the reference. Errors are
 * described.
 */
#pragma once

#include "ux/json.h"
#include "ux/loop.h"
#include "ux/socket.h"

enum {
    UX_RPC_VERSION = 2,
    UX_RPC_PACKET_MAX = 16 << 10, /* bytes. A longer message travels in a sealed memory file */
    UX_RPC_MESSAGE_MAX = 1 << 30,
};

/* The remedy when the client and the server do not understand each other. */
#define UX_RPC_OTHER_RELEASE                                                                       \
    "another release of Uncaged started that server: wait for its job to end, or unmount its "     \
    "view and mount it again"

/* A message that has been received. It starts out zeroed. */
struct ux_rpc_message {
    json_t *json;
    int fds[UX_SOCKET_FDS]; /* use fd_take() to keep one open */
    size_t fd_count;
};
void ux_rpc_message_clear(struct ux_rpc_message *message);

/* Sends MESSAGE, and copies of fewer than UX_SOCKET_FDS descriptors. */
int ux_rpc_send(int socket, const json_t *message, const int *fds, size_t count);

/*
 * Receives one message into the empty MESSAGE, which needs clearing even after an error. From a
 * peer that IS_HOSTILE, no descriptor is accepted, and so no message longer than a packet. Returns
 * -ECONNRESET if the peer has gone.
 */
int ux_rpc_receive(int socket, bool is_hostile, struct ux_rpc_message *message);

/* Makes a request. Takes PARAMS, which is an object or NULL. */
json_t *ux_rpc_request(const char *method, json_t *params);

/* Lends the result in REPLY. If REPLY has an error instead, that becomes this thread's error. */
int ux_rpc_result(json_t *reply, json_t **ret);

/* Sends a request with COUNT descriptors, waits for the REPLY, and lends its RESULT. Takes PARAMS.
 */
int ux_rpc_call(int socket, const char *method, json_t *params, const int *fds, size_t count,
                struct ux_rpc_message *reply, json_t **result);

/* A request that is being answered. Each connection has one at a time. */
struct ux_rpc_call {
    void *context; /* of the service */
    struct ux_rpc_message request;
    json_t *params; /* an object within the request */
    json_t *result; /* an empty object, for the method to fill */

    /* A method that sets this and succeeds has not replied yet. RESUME is then called on the loop's
     * thread, and must see to it that ux_rpc_reply() is called there, at once or later. */
    void (*resume)(struct ux_rpc_call *call);

    /* A method that reserves something for the client sets these. RELEASE is called on the worker
     * when the client hangs up or sends its next request, and RESERVED is then freed. */
    void (*release)(struct ux_rpc_call *call);
    void *reserved;
};

/* RUN is called on the loop's worker. The reply is its described error, or the call's result. */
struct ux_rpc_method {
    const char *name;
    int (*run)(struct ux_rpc_call *call);
};

/* Replies to a call that was resumed: with its result, or if CODE is negative with ux_error(). */
void ux_rpc_reply(struct ux_rpc_call *call, int code);

struct ux_rpc_options {
    const struct ux_rpc_method *methods; /* ends with a zeroed entry */
    void *context;
    bool is_hostile; /* the clients are: see ux_rpc_receive(). Only one is connected at a time */
};

/* Takes the non-blocking LISTENER, and answers its clients while LOOP runs. */
struct ux_rpc_service;
struct ux_rpc_service *ux_rpc_serve(struct ux_loop *loop, int listener,
                                    struct ux_rpc_options options);

/* From now on looks in METHODS first, whose calls get CONTEXT. The loop must not be running. */
void ux_rpc_override(struct ux_rpc_service *service, const struct ux_rpc_method *methods,
                     void *context);

/* Refuses new clients. Those that are connected keep what is reserved for them. */
void ux_rpc_stop_listening(struct ux_rpc_service *service);

/* Releases what is reserved, and hangs up on all clients. The loop must not be running. */
void ux_rpc_close(struct ux_rpc_service *service);
