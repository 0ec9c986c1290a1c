/* What the S3 kind needs: the user's AWS settings, and signed requests. Errors are described. */
#pragma once

#include "remote/kind.h"

/* profile.c: the setting KEY of PROFILE, from the AWS tools' files, for g_free(); or NULL. */
char *profile_setting(const char *profile, const char *key);

/* The environment variable NAME, or NULL if it is unset or empty. */
const char *profile_variable(const char *name);

/* The key is NULL for anonymous access, which is enough for a public bucket. */
struct credentials {
    char *key, *secret, *token;
};

/* Finds the credentials as the AWS tools would. An empty PROFILE means the default profile. */
int profile_find_credentials(const char *profile, struct credentials *ret);
void profile_clear_credentials(struct credentials *credentials);

/* bucket.c: a connection pool for the bucket NAME. It borrows SPEC. Any thread may use it. */
struct bucket;
int bucket_open(GVariant *spec, const char *name, struct bucket **ret);
void bucket_close(struct bucket *bucket);
DEFINE_OWNED(bucket, bucket_close)

/* One HTTP request, and its reply. The fields from `status` on are set by bucket_exchange(). */
struct exchange {
    const char *method, *key;
    const char *query;      /* sorted and escaped; may be NULL */
    const char *headers[3]; /* any may be NULL */

    /* Descriptors of files, or 0 for none. */
    int upload, download;

    uint64_t limit;      /* the most bytes that may be downloaded */
    GString *text;       /* gets any body of a reply that is not downloaded */
    char **more_headers; /* ends with NULL; may be NULL */

    /* If not NULL, this gets the reply's headers, by their names in lower case. */
    GTree *answer;

    long status;
    char etag[128], region[64];
};

/*
 * Makes the request, and repeats it while the server is busy. Any other HTTP status is no error
 * here, so the caller checks `status`.
 */
int bucket_exchange(struct bucket *bucket, struct exchange *exchange);

/* Describes the error reply that EXCHANGE got. Returns -EIO. */
int bucket_refusal(const struct exchange *exchange);

/* sign.c: signs EXCHANGE and its HEADERS, by adding further headers. URL has no query. */
void sign_request(const struct credentials *credentials, const char *region,
                  const struct exchange *exchange, const char *url, GPtrArray *headers);

/* properties.c: reads the properties of the object at KEY. -ESTALE unless it still has ETAG. */
int properties_read(struct bucket *bucket, const char *key, const char *etag, char **ret);

/* The request headers that give PROPERTIES to a new object, for g_strfreev(). */
int properties_headers(const char *properties, char ***ret);
