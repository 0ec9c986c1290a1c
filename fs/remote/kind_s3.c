/* A source that is a prefix in an S3 bucket. A key is the S3 key, and a version is the ETag. */

#include "remote/aws.h"

#define PREFIX "s3://"

enum {
    LONGEST_KEY = 1024,
    /* A fixed limit lets takes_name() check a path without knowing the prefix. */
    LONGEST_PREFIX = 256,
    BUFFER_SIZE = 1 << 20,
};

struct client {
    struct bucket *bucket;
    char *prefix; /* empty, or ends with a slash */
};

static void client_close(void *state)
{
    struct client *client = state;

    g_clear_pointer(&client->bucket, bucket_close);
    g_free(client->prefix);
    g_free(client);
}
DEFINE_OWNED(client, client_close)

static int client_open(GVariant *spec, const char *home, bool is_live, void **state, char **top)
{
    const char *rest = spec_text(spec, "url") + strlen(PREFIX), *slash = strchrnul(rest, '/');
    g_autofree char *name = g_strndup(rest, slash - rest);
    OWNED(client) client = g_new0(struct client, 1);

    client->prefix =
        g_strconcat(slash + !!*slash, !*slash || g_str_has_suffix(slash, "/") ? "" : "/", NULL);
    if (!g_ascii_isalnum(*name) ||
        name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_")] ||
        strlen(client->prefix) > LONGEST_PREFIX)
        return ux_remedy(ux_refuse(-EINVAL,
                                   "%.200s names no bucket, or has a prefix of over %d bytes",
                                   spec_text(spec, "url"), LONGEST_PREFIX),
                         "write s3://BUCKET/PREFIX");
    TRY(bucket_open(spec, name, &client->bucket));
    *top = g_strdup(client->prefix);
    *state = g_steal_pointer(&client);
    return 0;
}

static char *first_variable(const char *first, const char *second)
{
    return g_strdup(profile_variable(first) ?: profile_variable(second));
}

/*
 * Records the endpoint, region and profile once, so that a later command with another environment
 * cannot write to another server.
 */
static int locate(GVariantDict *spec)
{
    g_autofree char *profile = first_variable("AWS_PROFILE", "AWS_DEFAULT_PROFILE") ?: g_strdup("");
    g_autofree char *endpoint = first_variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
                                    ?: profile_setting(profile, "endpoint_url");
    g_autofree char *region =
        first_variable("AWS_REGION", "AWS_DEFAULT_REGION") ?: profile_setting(profile, "region");

    if (endpoint && !g_regex_match_simple("^https?://[^@?#]+$", endpoint, 0, 0))
        return ux_remedy(ux_refuse(-EINVAL, "the endpoint is no plain URL"),
                         "set AWS_ENDPOINT_URL to one such as https://s3.example.org");
    spec_set(spec, "profile", profile);
    spec_set(spec, "endpoint", endpoint);
    spec_set(spec, "region", region ?: "us-east-1");
    return 0;
}

/* Tries a listing. Returns whether the server named another region, which is then set in SPEC. */
static int probe(GVariantDict *spec, const char *home)
{
    g_autoptr(GVariant) so_far = g_variant_ref_sink(g_variant_new_parsed(
        "{'url': <%^ay>, 'profile': <%^ay>, 'endpoint': <%^ay>, 'region': <%^ay>}",
        spec_peek(spec, "url"), spec_peek(spec, "profile"), spec_peek(spec, "endpoint"),
        spec_peek(spec, "region")));
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *top = NULL;
    OWNED(client) client = NULL;

    TRY(client_open(so_far, home, true, (void **)&client, &top));

    g_autofree char *prefix = g_uri_escape_string(top, NULL, false),
                    *query = g_strconcat("list-type=2&max-keys=1&prefix=", prefix, NULL);
    struct exchange exchange = {"GET", "", query, .text = text};
    TRY(bucket_exchange(client->bucket, &exchange));
    if (exchange.status == 200)
        return false;
    if (!g_regex_match_simple("^[a-z0-9-]+$", exchange.region, 0, 0) ||
        strcmp(exchange.region, spec_text(so_far, "region")) == 0)
        return bucket_refusal(&exchange);
    spec_set(spec, "region", exchange.region);
    return true;
}

static int resolve(GVariantDict *spec, const char *home, bool is_writable)
{
    if (!*spec_peek(spec, "region"))
        TRY(locate(spec));
    if (TRY(probe(spec, home)))
        TRY(probe(spec, home));
    return 0;
}

/* One page of a listing. The server may say that its keys are escaped only after sending them. */
struct page {
    GPtrArray *entries;
    struct entry {
        char *key, *etag;
        int64_t size, mtime;
    } * entry;
    GString *text;
    GTimeZone *utc;
    char *next;
    bool is_listing, is_escaped, has_more;
};

static void entry_free(struct entry *entry)
{
    g_free(entry->key);
    g_free(entry->etag);
    g_free(entry);
}

static void page_clear(struct page *page)
{
    g_ptr_array_unref(page->entries);
    g_string_free(page->text, true);
    g_time_zone_unref(page->utc);
    g_free(page->next);
}

static void on_start(GMarkupParseContext *context, const char *element, const char **names,
                     const char **values, void *pointer, GError **error)
{
    struct page *page = pointer;

    g_string_truncate(page->text, 0);
    page->is_listing |= strcmp(element, "ListBucketResult") == 0;
    if (strcmp(element, "Contents") == 0 || strcmp(element, "CommonPrefixes") == 0)
        g_ptr_array_add(page->entries, page->entry = g_new0(struct entry, 1));
}

static void on_text(GMarkupParseContext *context, const char *text, size_t size, void *page,
                    GError **error)
{
    g_string_append_len(((struct page *)page)->text, text, (ssize_t)size);
}

static void on_end(GMarkupParseContext *context, const char *element, void *pointer, GError **error)
{
    struct page *page = pointer;
    struct entry *entry = page->entry;
    const char *text = page->text->str;

    if (!entry) {
        page->is_escaped |= strcmp(element, "EncodingType") == 0 && strcmp(text, "url") == 0;
        page->has_more |= strcmp(element, "IsTruncated") == 0 && strcmp(text, "true") == 0;
        if (strcmp(element, "NextContinuationToken") == 0 && !page->next)
            page->next = g_uri_escape_string(text, NULL, false);
    } else if (!entry->key && (strcmp(element, "Key") == 0 || strcmp(element, "Prefix") == 0)) {
        entry->key = g_strdup(text);
    } else if (!entry->etag && strcmp(element, "ETag") == 0) {
        entry->etag = g_strdelimit(g_strdup(text), "\r\n", ' ');
    } else if (strcmp(element, "Size") == 0) {
        entry->size = MAX(g_ascii_strtoll(text, NULL, 10), 0);
    } else if (strcmp(element, "LastModified") == 0) {
        g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, page->utc);
        entry->mtime =
            time ? CLAMP(g_date_time_to_unix(time), 0, UINT32_MAX) * INT64_C(1000000000) : 0;
    } else if (strcmp(element, "Contents") == 0 || strcmp(element, "CommonPrefixes") == 0) {
        page->entry = NULL;
    }
}

/* An empty object with the directory's own key is only a marker, and is not listed. */
static void add_entry(const struct page *page, struct entry *entry, const char *prefix,
                      GByteArray *listing)
{
    g_autofree char *key = !entry->key ? NULL
                           : page->is_escaped
                               ? g_uri_unescape_string(g_strdelimit(entry->key, "+", ' '), NULL)
                               : g_strdup(entry->key);

    if (!key || !g_str_has_prefix(key, prefix) || (strcmp(key, prefix) == 0 && entry->size == 0))
        return;

    const bool is_directory = !entry->etag && g_str_has_suffix(key, "/");
    g_autofree char *name =
        g_strndup(key + strlen(prefix), strlen(key) - strlen(prefix) - is_directory);
    listing_add(listing, &(struct object){entry->size, entry->mtime,
                                          is_directory ? S_IFDIR | 0755 : S_IFREG | 0644, 0, name,
                                          key, entry->etag});
}

static int list_page(const struct client *client, const char *prefix, char **token,
                     GByteArray *listing)
{
    static const GMarkupParser parser = {on_start, on_end, on_text};
    AUTO(page_clear)
    struct page page = {ux_list_of(entry_free), .text = g_string_new(NULL),
                        .utc = g_time_zone_new_utc()};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &page, NULL);
    g_autofree char *escaped = g_uri_escape_string(prefix, NULL, false),
                    *from = g_steal_pointer(token);
    g_autofree char *query =
        g_strconcat(from ? "continuation-token=" : "", from ?: "", from ? "&" : "",
                    "delimiter=%2F&encoding-type=url&list-type=2&prefix=", escaped, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    struct exchange exchange = {"GET", "", query, .text = text};

    TRY(bucket_exchange(client->bucket, &exchange));
    if (exchange.status != 200)
        return bucket_refusal(&exchange);
    if (!g_markup_parse_context_parse(context, text->str, (ssize_t)text->len, NULL) ||
        !g_markup_parse_context_end_parse(context, NULL) || !page.is_listing ||
        (page.has_more && (!page.next || g_strcmp0(page.next, from) == 0)))
        return ux_refuse(-EIO, "the server's listing makes no sense");
    EACH (struct entry, entry, page.entries)
        add_entry(&page, entry, prefix, listing);
    *token = page.has_more ? g_steal_pointer(&page.next) : NULL;
    return 0;
}

static int list(void *state, const struct object *directory, GByteArray *listing)
{
    g_autofree char *token = NULL;

    do
        TRY(list_page(state, directory->key, &token, listing));
    while (token);
    return 0;
}

/* The ETag is checked here too, in case the server ignores the condition. */
static int read_range(void *state, const struct object *file, uint64_t offset, int64_t size, int to)
{
    g_autofree char *range =
        g_strdup_printf("Range: bytes=%" PRIu64 "-%" PRIu64, offset, offset + size - 1);
    g_autofree char *condition = g_strconcat("If-Match: ", file->version, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    struct exchange exchange = {
        "GET",          file->key,     NULL,        {condition, size < file->size ? range : NULL},
        .download = to, .limit = size, .text = text};

    TRY(bucket_exchange(((struct client *)state)->bucket, &exchange));
    if (exchange.status == 404 || exchange.status == 412 || exchange.status == 416 ||
        (exchange.status < 300 && strcmp(exchange.etag, file->version) != 0))
        return remote_refuse_changed();
    return exchange.status < 300 ? 0 : bucket_refusal(&exchange);
}

static int read_properties(void *state, const struct object *file, char **ret)
{
    return properties_read(((struct client *)state)->bucket, file->key, file->version, ret);
}

static char *digest_header(int fd)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    g_autofree guchar *block = g_malloc(BUFFER_SIZE);
    guchar digest[16];
    size_t size = sizeof digest;

    for (ssize_t at = 0, got; (got = file_read(fd, block, BUFFER_SIZE, at)) > 0; at += got)
        g_checksum_update(sum, block, got);
    g_checksum_get_digest(sum, digest, &size);

    g_autofree char *encoded = g_base64_encode(digest, size);
    return g_strconcat("Content-MD5: ", encoded, NULL);
}

static int send_change(const struct client *client, struct exchange exchange)
{
    g_autoptr(GString) text = exchange.text = g_string_new(NULL);

    TRY(bucket_exchange(client->bucket, &exchange));
    if (exchange.status == 412 || (exchange.status == 404 && !strstr(text->str, "NoSuchBucket")))
        return -ESTALE;
    if (strcmp(exchange.method, "HEAD") == 0 && exchange.status < 300 &&
        !g_str_has_suffix(exchange.headers[0], exchange.etag))
        return -ESTALE;
    return exchange.status < 300 ? 0 : bucket_refusal(&exchange);
}

/*
 * A directory needs a marker object only while it is empty. An object of that name that has
 * contents is no marker, and is not deleted.
 */
static int write_directory(const struct client *client, const struct edit *edit)
{
    static const char if_empty[] = "If-Match: \"d41d8cd98f00b204e9800998ecf8427e\"";
    g_autofree char *key = g_strconcat(client->prefix, edit->path, "/", NULL);
    int r = 0;

    if (edit->new_mode && edit->is_leaf)
        r = send_change(client, (struct exchange){"PUT", key, NULL, {"If-None-Match: *"}});
    else if (!edit->new_mode)
        r = send_change(client, (struct exchange){"DELETE", key, NULL, {if_empty}});
    return r == -ESTALE ? 0 : r;
}

/*
 * A PUT replaces an object's properties too, so the old ones are sent again. They are read only
 * now, since they can change while the ETag stays the same.
 */
static int put(const struct client *client, const struct edit *edit, const char *key,
               const char *condition)
{
    AUTO_FD fd = TRY_AS(SYS(open(edit->file, O_RDONLY | O_CLOEXEC)), "cannot open %s", edit->file);
    g_autofree char *digest = digest_header(fd), *properties = NULL;
    g_auto(GStrv) headers = NULL;

    TRY(properties_load(edit->file, &properties));
    if (!properties && edit->old_mode)
        TRY(properties_read(client->bucket, key, edit->version, &properties));
    TRY(properties_headers(properties ?: "", &headers));
    return send_change(
        client, (struct exchange){
                    "PUT", key, NULL, {condition, digest}, .upload = fd, .more_headers = headers});
}

/* Many servers ignore the condition on a DELETE, so a HEAD checks it first. */
static int write_one(void *state, const struct edit *edit)
{
    const struct client *client = state;
    g_autofree char *key = g_strconcat(client->prefix, edit->path, NULL);
    g_autofree char *condition = edit->old_mode ? g_strconcat("If-Match: ", edit->version, NULL)
                                                : g_strdup("If-None-Match: *");

    if (S_ISDIR(edit->old_mode) || S_ISDIR(edit->new_mode))
        return write_directory(client, edit);
    if (edit->new_mode)
        return put(client, edit, key, condition);
    TRY(send_change(client, (struct exchange){"HEAD", key, NULL, {condition}}));
    return send_change(client, (struct exchange){"DELETE", key, NULL, {condition}});
}

static bool takes_name(const char *name, const char *path)
{
    return g_utf8_validate(name, -1, NULL) && strlen(path) < LONGEST_KEY - LONGEST_PREFIX;
}

const struct kind kind_s3 = {
    .prefix = PREFIX,
    .syntax = "s3://BUCKET/PREFIX",
    .capabilities = {.has_empty_directories = true, .largest = UINT64_C(5) << 30},
    .range = 4 << 20,
    .resolve = resolve,
    .open = client_open,
    .close = client_close,
    .list = list,
    .read = read_range,
    .read_properties = read_properties,
    .write = write_one,
    .takes_name = takes_name,
};
