/*
 * What the user should know that is not the result of a call. Nothing below tools/ prints: it sends
 * a notice to the handler that the program has set. Any thread may send one.
 */
#pragma once

#include <glib.h>

enum ux_notice_kind {
    UX_NOTICE_INFO,     /* something has happened, such as a recovery */
    UX_NOTICE_WARNING,  /* a step has failed, and the command goes on without it */
    UX_NOTICE_PROGRESS, /* long work is still going on */
};

struct ux_notice {
    enum ux_notice_kind kind;
    int code;         /* of the error behind a warning; otherwise 0 */
    const char *text; /* may have a job's bytes, so print it through ux_text_escape() */
};

struct ux_notice_handler {
    void (*call)(void *context, const struct ux_notice *notice);
    void *context;
};

/* Returns the previous handler. Call it while no other thread runs. Without one, notices are lost.
 */
struct ux_notice_handler ux_notice_set_handler(struct ux_notice_handler handler);

void ux_notice_send(enum ux_notice_kind kind, const char *format, ...) G_GNUC_PRINTF(2, 3);
#define ux_notify(...) ux_notice_send(UX_NOTICE_INFO, __VA_ARGS__)
#define ux_warn(...) ux_notice_send(UX_NOTICE_WARNING, __VA_ARGS__)

/* Sends this thread's latest error as a warning if CODE is negative. Returns CODE. */
int ux_warn_if(int code);

/* Sends progress at most every two seconds. Work that ends within a second is never mentioned. */
void ux_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);
