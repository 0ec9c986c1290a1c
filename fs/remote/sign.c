/*
 * AWS Signature Version 4. libcurl 7.88 has it too, but sorts two headers wrongly if one name is a
 * prefix of the other. So it cannot sign a request that names both a kind of encryption and its
 * key.
 */

#include "remote/aws.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define PAYLOAD "UNSIGNED-PAYLOAD"

enum {
    SHA256_BYTES = 32
};

static void add_canonical(GTree *sorted, const char *header)
{
    const char *colon = strchr(header, ':');
    g_auto(GStrv) words = g_strsplit_set(colon + 1, " \t", -1);
    GString *value = g_string_new(NULL);

    for (char **word = words; *word; word++)
        if (**word)
            g_string_append_printf(value, "%s%s", value->len ? " " : "", *word);
    g_tree_insert(sorted, g_ascii_strdown(header, colon - header), g_string_free(value, false));
}

/* Returns the digest of the canonical request. NAMES gets the names of the signed headers. */
static char *digest_request(const struct exchange *exchange, const char *path, GPtrArray *headers,
                            GString *names)
{
    g_autoptr(GTree) sorted = ux_tree_new(g_free);
    g_autoptr(GString) text = g_string_new(NULL);

    EACH (const char, header, headers)
        add_canonical(sorted, header);
    g_string_printf(text, "%s\n%s\n%s\n", exchange->method, path, exchange->query ?: "");
    EACH_PAIR (name, const char, value, sorted) {
        g_string_append_printf(text, "%s:%s\n", name, value);
        g_string_append_printf(names, "%s%s", names->len ? ";" : "", name);
    }
    g_string_append_printf(text, "\n%s\n" PAYLOAD, names->str);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

/* The key is derived from the secret and each part of SCOPE in turn. */
static char *signature_of(const char *secret, const char *scope, const char *text)
{
    g_autofree char *first = g_strconcat("AWS4", secret, NULL);
    GHmac *hmac = g_hmac_new(G_CHECKSUM_SHA256, (const void *)first, strlen(first));

    EACH_PIECE (part, scope, "/") {
        guchar key[SHA256_BYTES];
        size_t size = sizeof key;

        g_hmac_update(hmac, (const void *)part, -1);
        g_hmac_get_digest(hmac, key, &size);
        g_hmac_unref(hmac);
        hmac = g_hmac_new(G_CHECKSUM_SHA256, key, size);
    }
    g_hmac_update(hmac, (const void *)text, -1);

    char *signature = g_strdup(g_hmac_get_string(hmac));
    g_hmac_unref(hmac);
    return signature;
}

void sign_request(const struct credentials *credentials, const char *region,
                  const struct exchange *exchange, const char *url, GPtrArray *headers)
{
    const char *host = strstr(url, "://") + strlen("://"), *path = strchr(host, '/');
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y%m%dT%H%M%SZ");
    g_autofree char *scope = g_strdup_printf("%.8s/%s/s3/aws4_request", time, region);
    g_autoptr(GString) names = g_string_new(NULL);

    g_ptr_array_add(headers, g_strdup_printf("Host: %.*s", (int)(path - host), host));
    g_ptr_array_add(headers, g_strconcat("x-amz-date: ", time, NULL));
    g_ptr_array_add(headers, g_strdup("x-amz-content-sha256: " PAYLOAD));
    if (credentials->token)
        g_ptr_array_add(headers, g_strconcat("x-amz-security-token: ", credentials->token, NULL));

    g_autofree char *digest = digest_request(exchange, path, headers, names);
    g_autofree char *text = g_strjoin("\n", ALGORITHM, time, scope, digest, NULL);
    g_autofree char *signature = signature_of(credentials->secret ?: "", scope, text);
    g_ptr_array_add(headers, g_strdup_printf("Authorization: " ALGORITHM " Credential=%s/%s, "
                                             "SignedHeaders=%s, Signature=%s",
                                             credentials->key, scope, names->str, signature));
}
