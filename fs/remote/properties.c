/*
 * A file's properties, which are what a remote stores with it besides its bytes. Those of an S3
 * object are recorded as the request headers that would give them to a new object.
 */

#include "remote/aws.h"

#define TAGS "x-amz-tagging"

char *properties_path(const char *file)
{
    return g_strconcat(file, ".properties", NULL);
}

int properties_load(const char *file, char **ret)
{
    g_autofree char *path = properties_path(file);
    g_autoptr(GError) error = NULL;

    *ret = NULL;
    if (g_file_get_contents(path, ret, NULL, &error) || error->code == G_FILE_ERROR_NOENT)
        return 0;
    return ux_refuse(-EIO, "%s", error->message);
}

/* No other header is ever sent back, whatever a server or a store's record contains. */
static bool is_property(const char *name)
{
    static const char *const names[] = {"cache-control",
                                        "content-disposition",
                                        "content-encoding",
                                        "content-language",
                                        "content-type",
                                        "expires",
                                        "x-amz-server-side-encryption",
                                        "x-amz-server-side-encryption-aws-kms-key-id",
                                        "x-amz-server-side-encryption-bucket-key-enabled",
                                        "x-amz-server-side-encryption-context",
                                        "x-amz-storage-class",
                                        "x-amz-website-redirect-location",
                                        TAGS,
                                        NULL};
    return g_strv_contains(names, name) || g_str_has_prefix(name, "x-amz-meta-");
}

static bool is_header(const char *line)
{
    return g_regex_match_simple("^[-!#$%&'*+.^_`|~0-9a-z]+: [^\\x00-\\x08\\x0a-\\x1f\\x7f]*\\z",
                                line, G_REGEX_RAW, 0);
}

static int refuse_unrestorable(const char *what)
{
    return ux_remedy(ux_refuse(-EIO, "%.100s could not be put back as it is", what),
                     "remove or rewrite that on the object, with another client");
}

struct tags {
    GString *list, *text;
    char *key, *value;
    bool has_set;
};

static void tags_clear(struct tags *tags)
{
    g_string_free(tags->text, true);
    g_free(tags->key);
    g_free(tags->value);
}

static void on_start(GMarkupParseContext *context, const char *element, const char **names,
                     const char **values, void *tags, GError **error)
{
    g_string_truncate(((struct tags *)tags)->text, 0);
}

static void on_text(GMarkupParseContext *context, const char *text, size_t size, void *tags,
                    GError **error)
{
    g_string_append_len(((struct tags *)tags)->text, text, (ssize_t)size);
}

static void on_end(GMarkupParseContext *context, const char *element, void *pointer, GError **error)
{
    struct tags *tags = pointer;

    tags->has_set |= strcmp(element, "TagSet") == 0;
    if (!tags->key && strcmp(element, "Key") == 0) {
        tags->key = g_uri_escape_string(tags->text->str, NULL, false);
    } else if (!tags->value && strcmp(element, "Value") == 0) {
        tags->value = g_uri_escape_string(tags->text->str, NULL, false);
    } else if (tags->key && strcmp(element, "Tag") == 0) {
        g_string_append_printf(tags->list, "%s%s=%s", tags->list->len ? "&" : "", tags->key,
                               tags->value ?: "");
        g_clear_pointer(&tags->key, g_free);
        g_clear_pointer(&tags->value, g_free);
    }
}

static int add_tags(struct bucket *bucket, const char *key, GString *properties)
{
    static const GMarkupParser parser = {on_start, on_end, on_text};
    g_autoptr(GString) text = g_string_new(NULL), list = g_string_new(NULL);
    AUTO(tags_clear) struct tags tags = {list, g_string_new(NULL)};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &tags, NULL);
    struct exchange exchange = {"GET", key, "tagging=", .text = text};

    TRY(bucket_exchange(bucket, &exchange));
    if (exchange.status != 200)
        return bucket_refusal(&exchange);
    if (!g_markup_parse_context_parse(context, text->str, (ssize_t)text->len, NULL) ||
        !g_markup_parse_context_end_parse(context, NULL) || !tags.has_set)
        return ux_refuse(-EIO, "the server's list of tags makes no sense");
    if (list->len > 0)
        g_string_append_printf(properties, TAGS ": %s\n", list->str);
    return 0;
}

/* Some servers record aws-chunked as an encoding, though it says only how the upload was framed. */
static char *without_framing(const char *encoding)
{
    g_autoptr(GRegex) framing =
        g_regex_new("^aws-chunked(, *|$)|, *aws-chunked", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(framing, encoding, -1, 0, "", 0, NULL);
}

static int add_header(GString *properties, const char *name, const char *value)
{
    const bool is_encoding = strcmp(name, "content-encoding") == 0;
    g_autofree char *restored = is_encoding ? without_framing(value) : g_strdup(value);
    g_autofree char *line = g_strconcat(name, ": ", restored, NULL);

    if (strcmp(name, "x-amz-missing-meta") == 0)
        return refuse_unrestorable("some of its metadata");
    if (!is_property(name) || strcmp(name, TAGS) == 0 || (is_encoding && !*restored))
        return 0;
    if (!is_header(line))
        return refuse_unrestorable(name);
    g_string_append_printf(properties, "%s\n", line);
    return 0;
}

int properties_read(struct bucket *bucket, const char *key, const char *etag, char **ret)
{
    g_autoptr(GTree) answer = ux_tree_new(g_free);
    g_autoptr(GString) text = g_string_new(NULL), properties = g_string_new(NULL);
    g_autofree char *condition = g_strconcat("If-Match: ", etag, NULL);
    struct exchange exchange = {"HEAD", key, NULL, {condition}, .text = text, .answer = answer};

    TRY(bucket_exchange(bucket, &exchange));
    if (exchange.status == 404 || exchange.status == 412 ||
        (exchange.status < 300 && strcmp(exchange.etag, etag) != 0))
        return remote_refuse_changed();
    if (exchange.status >= 300)
        return bucket_refusal(&exchange);
    EACH_PAIR (name, const char, value, answer)
        TRY(add_header(properties, name, value));
    if (strcmp(g_tree_lookup(answer, TAGS "-count") ?: "0", "0") != 0)
        TRY(add_tags(bucket, key, properties));
    *ret = g_strdup(properties->str);
    return 0;
}

int properties_headers(const char *properties, char ***ret)
{
    g_auto(GStrv) lines = g_strsplit(properties, "\n", -1);
    g_autoptr(GStrvBuilder) headers = g_strv_builder_new();

    for (char **line = lines; *line && **line; line++) {
        g_autofree char *name = g_strndup(*line, strcspn(*line, ":"));

        if (!is_header(*line) || !is_property(name))
            return ux_refuse(UX_DAMAGED, "the store's record of an object's properties is damaged");
        g_strv_builder_add(headers, *line);
    }
    *ret = g_strv_builder_end(headers);
    return 0;
}
