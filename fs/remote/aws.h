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
    char **more_headers; /* ends with NULL; may be NULL */
    GTree *answer;       /* if given, it gets the reply's headers, by their names in lower case */

    long status;
    char etag[128], region[64];
};

/* Tries again while the server is busy. An answer below 500 is no error; bucket_refusal() describes
 * one. */
int bucket_exchange(struct bucket *bucket, struct exchange *exchange);
int bucket_refusal(const struct exchange *exchange);

/* sign.c: adds to HEADERS those that sign EXCHANGE, and them. URL has no query. */
void sign_request(const struct credentials *credentials, const char *region,
                  const struct exchange *exchange, const char *url, GPtrArray *headers);

/* properties.c: those of the object at KEY, which must have ETAG; and the headers that set them. */
int properties_read(struct bucket *bucket, const char *key, const char *etag, char **ret);
int properties_headers(const char *properties, char ***ret);
