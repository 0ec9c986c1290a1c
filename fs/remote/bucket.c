/* Requests to a bucket, through libcurl. It is loaded on first use. */
#include <curl/curl.h>

#include "remote/aws.h"
#include "ux/library.h"

/* clang-format off */
#define CURL_FUNCTIONS(EACH_ONE) \
    EACH_ONE(easy_cleanup) EACH_ONE(easy_getinfo) EACH_ONE(easy_header) EACH_ONE(easy_init) \
    EACH_ONE(easy_perform) EACH_ONE(easy_reset) EACH_ONE(easy_setopt) EACH_ONE(easy_strerror) \
    EACH_ONE(easy_nextheader) EACH_ONE(global_init) EACH_ONE(slist_append) EACH_ONE(slist_free_all)
/* clang-format on */
#define CURL_MEMBER(name) __typeof__(curl_##name) *(name);

static struct {
    CURL_FUNCTIONS(CURL_MEMBER)
} curl;

enum {
    FIRST_PAUSE = 50000,
    LONGEST_PAUSE = 2000000,
    UNREACHABLE_TRIES = 5,
    MIN_BYTES_PER_SECOND = 1000,
    LONGEST_TEXT = 64 << 20,
};

struct bucket {
    char *url;
    const char *region, *profile;
    GAsyncQueue *idle; /* libcurl handles that are not in use, each with its connection */
    GMutex lock;
    struct credentials credentials;
};

struct transfer {
    struct exchange *exchange;
    CURL *handle;
    uint64_t sent, size, received;
    int failure; /* an error in reading or writing the local file */
};

static int load(void)
{
    static const char *const names[] = {CURL_FUNCTIONS(UX_LIBRARY_NAME) NULL};
    static GMutex lock;

    LOCKED(&lock);
    if (curl.global_init)
        return 0;
    TRY(ux_library_load("libcurl.so.4", "curl_", names, &curl));
    return curl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK
               ? 0
               : ux_refuse(-ELIBACC, "cannot start libcurl");
}

/* A bucket name with a dot cannot be part of the host name, since no certificate would cover it. */
static char *url_of(const char *endpoint, const char *region, const char *name)
{
    if (*endpoint)
        return g_strconcat(endpoint, g_str_has_suffix(endpoint, "/") ? "" : "/", name, "/", NULL);
    return strchr(name, '.') ? g_strdup_printf("https://s3.%s.amazonaws.com/%s/", region, name)
                             : g_strdup_printf("https://%s.s3.%s.amazonaws.com/", name, region);
}

int bucket_open(GVariant *spec, const char *name, struct bucket **ret)
{
    TRY(load());
    OWNED(bucket) bucket = g_new(struct bucket, 1);

    *bucket = (struct bucket){url_of(spec_text(spec, "endpoint"), spec_text(spec, "region"), name),
                              spec_text(spec, "region"), spec_text(spec, "profile"),
                              g_async_queue_new_full(curl.easy_cleanup)};
    g_mutex_init(&bucket->lock);
    TRY(profile_find_credentials(bucket->profile, &bucket->credentials));
    *ret = g_steal_pointer(&bucket);
    return 0;
}

void bucket_close(struct bucket *bucket)
{
    profile_clear_credentials(&bucket->credentials);
    g_mutex_clear(&bucket->lock);
    g_async_queue_unref(bucket->idle);
    g_free(bucket->url);
    g_free(bucket);
}

static size_t on_body(char *bytes, size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;
    struct exchange *exchange = transfer->exchange;

    curl.easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &exchange->status);
    if (!exchange->download || exchange->status >= 300)
        return g_string_append_len(exchange->text, bytes, (ssize_t)size)->len > LONGEST_TEXT ? 0
                                                                                             : size;
    transfer->failure = file_write(exchange->download, bytes, size, transfer->received);
    transfer->received += size;
    return transfer->failure || transfer->received > exchange->limit ? 0 : size;
}

static size_t on_upload(char *bytes, size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;
    const ssize_t got =
        transfer->size ? file_read(transfer->exchange->upload, bytes, size, transfer->sent) : 0;

    transfer->failure = (int)MIN(got, 0);
    transfer->sent += MAX(got, 0);
    ux_progress("sending %s: %" PRIu64 " of %" PRIu64 " MiB", transfer->exchange->key,
                transfer->sent >> 20, transfer->size >> 20);
    return got < 0 ? CURL_READFUNC_ABORT : (size_t)got;
}

static struct curl_slist *headers_of(struct bucket *bucket, const struct exchange *exchange,
                                     const char *url)
{
    g_autoptr(GPtrArray) headers = ux_list_new();
    struct curl_slist *list = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(exchange->headers); i++)
        if (exchange->headers[i])
            g_ptr_array_add(headers, g_strdup(exchange->headers[i]));
    for (char **header = exchange->more_headers; header && *header; header++)
        g_ptr_array_add(headers, g_strdup(*header));

    LOCKED(&bucket->lock);
    if (bucket->credentials.key)
        sign_request(&bucket->credentials, bucket->region, exchange, url, headers);
    EACH (char, header, headers) {
        char *colon = strchr(g_strchomp(header), ':');

        /* Libcurl would drop "Name:", but sends "Name;" as an empty header. */
        if (!colon[1])
            *colon = ';';
        list = curl.slist_append(list, header);
    }
    return list;
}

static void configure(struct transfer *transfer, const char *url)
{
    const struct exchange *exchange = transfer->exchange;
    CURL *handle = transfer->handle;

    curl.easy_setopt(handle, CURLOPT_URL, url);
    curl.easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl.easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
    curl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)remote_timeout());
    curl.easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)remote_timeout());
    curl.easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, (long)MIN_BYTES_PER_SECOND);
    curl.easy_setopt(handle, CURLOPT_BUFFERSIZE, 512L << 10);
    curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl.easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    curl.easy_setopt(handle, CURLOPT_READFUNCTION, on_upload);
    curl.easy_setopt(handle, CURLOPT_READDATA, transfer);
    if (g_getenv("AWS_CA_BUNDLE"))
        curl.easy_setopt(handle, CURLOPT_CAINFO, g_getenv("AWS_CA_BUNDLE"));
    if (strcmp(exchange->method, "PUT") == 0) {
        curl.easy_setopt(handle, CURLOPT_UPLOAD, 1L);
        curl.easy_setopt(handle, CURLOPT_INFILESIZE_LARGE, (curl_off_t)transfer->size);
    } else if (strcmp(exchange->method, "HEAD") == 0) {
        curl.easy_setopt(handle, CURLOPT_NOBODY, 1L);
    } else {
        curl.easy_setopt(handle, CURLOPT_CUSTOMREQUEST, exchange->method);
    }
}

static void copy_header(CURL *handle, const char *name, char *into, size_t size)
{
    struct curl_header *header;
    const bool is_there = curl.easy_header(handle, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK;
    g_strlcpy(into, is_there ? header->value : "", size);
}

static void copy_headers(CURL *handle, GTree *into)
{
    g_tree_remove_all(into);
    for (struct curl_header *header = NULL;
         (header = curl.easy_nextheader(handle, CURLH_HEADER, -1, header));) {
        char *name = g_ascii_strdown(header->name, -1);
        g_autofree char *value = g_strchomp(g_strdup(header->value));
        const char *earlier = g_tree_lookup(into, name);

        g_tree_insert(into, name, g_strconcat(earlier ?: "", earlier ? "," : "", value, NULL));
    }
}

static CURLcode try_once(struct bucket *bucket, struct transfer *transfer, char *cause)
{
    struct exchange *exchange = transfer->exchange;
    g_autofree char *key = g_uri_escape_string(exchange->key, "/", false);
    g_autofree char *plain = g_strconcat(bucket->url, key, NULL);
    g_autofree char *url = g_strconcat(plain, exchange->query ? "?" : NULL, exchange->query, NULL);
    CURL *handle = transfer->handle = g_async_queue_try_pop(bucket->idle) ?: curl.easy_init();
    struct curl_slist *headers = headers_of(bucket, exchange, plain);

    g_string_truncate(exchange->text, 0);
    configure(transfer, url);
    curl.easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    curl.easy_setopt(handle, CURLOPT_ERRORBUFFER, cause);

    const CURLcode code = curl.easy_perform(handle);
    curl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &exchange->status);
    copy_header(handle, "ETag", exchange->etag, sizeof exchange->etag);
    copy_header(handle, "x-amz-bucket-region", exchange->region, sizeof exchange->region);
    if (exchange->answer)
        copy_headers(handle, exchange->answer);
    curl.easy_reset(handle);
    curl.slist_free_all(headers);
    g_async_queue_push(bucket->idle, handle);
    return code;
}

static char *text_of(const GString *xml, const char *element)
{
    g_autofree char *tag = g_strconcat("<", element, ">", NULL);
    const char *start = strstr(xml->str, tag);

    return start ? g_strndup(start + strlen(tag), MIN(strcspn(start + strlen(tag), "<"), 200))
                 : g_strdup("");
}

int bucket_refusal(const struct exchange *exchange)
{
    g_autofree char *code = text_of(exchange->text, "Code"),
                    *message = text_of(exchange->text, "Message");

    ux_refuse(-EIO, "the server says %ld %s%s%s", exchange->status, code, *message ? ": " : "",
              message);
    return exchange->status == 403
               ? ux_remedy(-EIO, "check AWS_ACCESS_KEY_ID or AWS_PROFILE, and their rights")
               : -EIO;
}

static int renew_credentials(struct bucket *bucket)
{
    LOCKED(&bucket->lock);
    profile_clear_credentials(&bucket->credentials);
    return profile_find_credentials(bucket->profile, &bucket->credentials);
}

/* S3 answers 409 to a conditional write that met another one, and expects it to be repeated. */
static bool is_busy(long status)
{
    return status >= 500 ? status != 501 : status == 408 || status == 409 || status == 429;
}

int bucket_exchange(struct bucket *bucket, struct exchange *exchange)
{
    const int64_t deadline = g_get_monotonic_time() + (int64_t)remote_timeout() * G_USEC_PER_SEC;

    for (int tries = 1, pause = FIRST_PAUSE;; tries++, pause = MIN(2 * pause, LONGEST_PAUSE)) {
        struct transfer transfer = {
            exchange, .size = exchange->upload ? lseek(exchange->upload, 0, SEEK_END) : 0};
        char cause[CURL_ERROR_SIZE] = "";
        const CURLcode code = try_once(bucket, &transfer, cause);
        const bool is_late = g_get_monotonic_time() + pause > deadline;

        TRY_AS(transfer.failure, "cannot copy it");
        if (code == CURLE_WRITE_ERROR)
            return ux_refuse(-EIO, "the server sent more than it was asked for");
        if (code != CURLE_OK && (is_late || tries >= UNREACHABLE_TRIES))
            return ux_refuse(-EHOSTDOWN, "%s", *cause ? cause : curl.easy_strerror(code));
        if (code == CURLE_OK && tries == 1 && strstr(exchange->text->str, "<Code>ExpiredToken<"))
            TRY(renew_credentials(bucket));
        else if (code == CURLE_OK && !is_busy(exchange->status))
            return 0;
        else if (is_late)
            return UX_WITH_CODE(-EHOSTDOWN, bucket_refusal(exchange));
        g_usleep(g_random_int_range(pause / 2, pause));
    }
}
