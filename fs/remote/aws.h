/* Speaking to an S3 server: who the user is there, and signed requests. Errors are described. */
#pragma once

#include "remote/kind.h"

/* profile.c: a setting of PROFILE's, from the files that the AWS tools read. Or NULL. */
char *profile_setting(const char *profile, const char *key);

/* The key is NULL for no one, which does for a public bucket. */
struct credentials {
    char *key, *secret, *token;
};
int credentials_find(const char *profile,
                     struct credentials *ret); /* an empty PROFILE is the usual one */
void credentials_clear(struct credentials *credentials);

/* http.c. Any thread may use a bucket. */
struct bucket;
int bucket_open(GVariant *spec, const char *name, struct bucket **ret);
void bucket_close(struct bucket *bucket);
DEFINE_OWNED(bucket, bucket_close)

struct exchange {
    const char *method, *key;
    const char *query;      /* sorted and escaped; may be NULL */
    const char *headers[3]; /* any may be NULL */
    int upload, download;   /* files, or 0. Any other body of a reply goes to TEXT */
    uint64_t most;          /* bytes to download */
    GString *text;

    long status;
    char etag[128], region[64];
};

/* Tries again while the server is busy. An answer below 500 is no error; bucket_refusal() describes
 * one. */
int bucket_exchange(struct bucket *bucket, struct exchange *exchange);
int bucket_refusal(const struct exchange *exchange);
