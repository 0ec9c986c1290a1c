/*
 * The one error convention.
 *
 * A function that can fail returns a negative errno, and writes its outputs only on success. The
 * first caller that knows what was being done, and to which path, describes the failure with
 * ux_fail() or ux_refuse(). The description belongs to the thread, like errno, and the tool prints
 * it once. It may hold a job's bytes: print it through ux_text_escape().
 */
#pragma once

#include "ux/notice.h"
#include "ux/scope.h"
#include <errno.h>
#include <glib.h>
#include <stdbool.h>

/* The failures that are Uncaged's own. Each borrows an errno that no call of ours otherwise meets.
 */
enum ux_code {
    UX_USAGE = -EBADRQC,          /* an option, a name or a pathspec is malformed */
    UX_NO_WORKSPACE = -ENOMEDIUM, /* the directory is in no workspace */
    UX_DAMAGED = -EBADMSG, /* something in the store fails its checksum, or cannot be parsed */
    UX_NOT_AS_CHECKED = -EREMCHG,   /* the tree to commit is not the one that was checked */
    UX_NOT_ALLOWED = -EKEYREJECTED, /* polkit refuses a host action */
    UX_NEEDS_PASSWORD = -ENOKEY,    /* polkit would allow it after authentication */
    UX_UNREACHABLE = -ENOLINK,      /* there is no bus, no uxd, no polkit, or no answer */
    UX_SUPERSEDED = -ENOTUNIQ,      /* a later change is in the way of undoing an install */
};

/* A word for CODE that stays the same in every release: "no-workspace", or an errno's own "ENOSPC".
 */
const char *ux_error_name(int code);

struct ux_error {
    int code;
    char message[1024];
    char remedy[512]; /* may be empty */
    char word[24];    /* a stable word that says more than the name of `code`, or empty */
};

/* This thread's latest description. */
struct ux_error *ux_error(void);

/* Puts this thread's description back at the end of the scope, whatever fails in between. */
#define PRESERVE_ERROR() AUTO(ux_error_restore) const struct ux_error preserved_ = *ux_error()
void ux_error_restore(const struct ux_error *preserved);

void ux_error_describe(int code, bool add_cause, const char *format, ...) G_GNUC_PRINTF(3, 4);
void ux_error_advise(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* These evaluate to CODE. ux_fail() appends the errno's text; ux_refuse() states its own cause. */
#define ux_fail(code, ...) UX_WITH_CODE(code, ux_error_describe(code_, true, __VA_ARGS__))
#define ux_refuse(code, ...) UX_WITH_CODE(code, ux_error_describe(code_, false, __VA_ARGS__))

/* Adds a remedy to the description, and evaluates to CODE. */
#define ux_remedy(code, ...)                                                                       \
    ({                                                                                             \
        int described_ = (code);                                                                   \
        ux_error_advise(__VA_ARGS__);                                                              \
        described_;                                                                                \
    })

/* Adds such a WORD to the description, and returns CODE. */
int ux_error_as(const char *word, int code);

/* The word of this thread's description, or else the name of its code. */
const char *ux_error_word(void);

#define UX_WITH_CODE(code, action)                                                                 \
    ({                                                                                             \
        int code_ = (code);                                                                        \
        action;                                                                                    \
        code_;                                                                                     \
    })

static inline int ux_errno(void)
{
    int code = -errno;
    return code < 0 ? code : -EIO;
}

/* A system call's result, or its negative errno. */
#define SYS(call)                                                                                  \
    ({                                                                                             \
        __auto_type called_ = (call);                                                              \
        called_ < 0 ? ux_errno() : called_;                                                        \
    })

/* Evaluates to RESULT, or returns it from the function if it is an error. */
#define TRY(result)                                                                                \
    ({                                                                                             \
        __auto_type tried_ = (result);                                                             \
        if (tried_ < 0)                                                                            \
            return (int)tried_;                                                                    \
        tried_;                                                                                    \
    })

/* TRY, describing the error as ux_fail() does. */
#define TRY_AS(result, ...)                                                                        \
    ({                                                                                             \
        __auto_type outcome_ = (result);                                                           \
        if (outcome_ < 0)                                                                          \
            return ux_fail((int)outcome_, __VA_ARGS__);                                            \
        outcome_;                                                                                  \
    })
