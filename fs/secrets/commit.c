#include "secrets/commit.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "secrets/secret.h"
#include "ux/error.h"
#include "ux/path.h"

enum {
    BLOCK = 256 * 1024,
    SHORTEST_OBJECT_NAME = 38 /* a SHA-1 without the two digits that name its directory */
};

struct search {
    const struct secrets_reviewer *reviewer;
    GPtrArray *secrets;
    size_t longest;
    GHashTable *linked; /* a node with several names -> the secrets found in it */
    char *block, *inflated;
};

/* One pass over a stream of bytes. */
struct scan {
    const struct search *search;
    GPtrArray *found;
    GString *window;    /* the end of the previous block, since a value may cross two blocks */
    z_stream *inflater; /* decompresses the stream first; or NULL */
};

static void look_in(const struct search *search, const char *bytes, size_t size, GPtrArray *found)
{
    EACH (struct secret, secret, search->secrets)
        if (!g_ptr_array_find(found, secret, NULL) && secret_find(secret, bytes, size))
            g_ptr_array_add(found, secret);
}

static void scan_plain(struct scan *scan, const char *bytes, size_t size)
{
    GString *window = g_string_append_len(scan->window, bytes, (ssize_t)size);

    look_in(scan->search, window->str, window->len, scan->found);
    g_string_erase(window, 0, (ssize_t)(window->len - MIN(window->len, scan->search->longest)));
}

/* Returns false once the stream has ended, or has turned out not to be zlib's. */
static bool scan_deflated(struct scan *scan, const char *bytes, size_t size)
{
    z_stream *stream = scan->inflater;
    int state;

    stream->next_in = (const void *)bytes;
    stream->avail_in = size;
    do {
        stream->next_out = (void *)scan->search->inflated;
        stream->avail_out = BLOCK;
        state = inflate(stream, Z_NO_FLUSH);
        scan_plain(scan, scan->search->inflated, BLOCK - stream->avail_out);
    } while (state == Z_OK && stream->avail_out == 0);
    return state == Z_OK || state == Z_BUF_ERROR;
}

static int scan_range(struct scan *scan, const struct content *content, uint64_t at, uint64_t end)
{
    char *block = scan->search->block;

    for (size_t got; at < end; at += got) {
        got = TRY(content_read(content, block, MIN(end - at, BLOCK), at));
        if (got == 0 || (scan->inflater && !scan_deflated(scan, block, got)))
            break;
        if (!scan->inflater)
            scan_plain(scan, block, got);
    }
    return 0;
}

/* Skips the holes of a sparse file. No value contains a NUL, so none can reach into a hole. */
static int scan_data(struct scan *scan, const struct content *content)
{
    if (content->bytes || content->fd < 0)
        return scan_range(scan, content, 0, content->size);
    for (off_t at = 0, end; (at = SYS(lseek(content->fd, at, SEEK_DATA))) != -ENXIO &&
                            (uint64_t)TRY(at) < content->size;
         at = end) {
        end = TRY(SYS(lseek(content->fd, at, SEEK_HOLE)));
        TRY(scan_range(scan, content, at, MIN((uint64_t)end, content->size)));
        g_string_truncate(scan->window, 0);
    }
    return 0;
}

/* Any directory can be a git directory, so a loose object is known by its last two names. */
static bool is_git_object(const struct version *version)
{
    const char *name = ux_path_name(version->path);
    const size_t digits = strspn(name, G_CSET_DIGITS "abcdef");

    return S_ISREG(version->attr.mode) && digits >= SHORTEST_OBJECT_NAME && !name[digits] &&
           name - version->path >= (ssize_t)strlen("/ab/") && name[-4] == '/';
}

static int scan_contents(const struct search *search, const struct version *version,
                         GPtrArray *found)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    g_autoptr(GString) window = g_string_new(NULL);
    struct scan scan = {search, found, window};
    z_stream stream = {0};

    if (!S_ISREG(version->attr.mode) && !S_ISLNK(version->attr.mode))
        return 0;
    TRY(diff_version_open(search->reviewer->changes, version, &content));
    TRY(scan_data(&scan, &content));
    if (!is_git_object(version))
        return 0;
    if (inflateInit(&stream) != Z_OK)
        return -ENOMEM;
    g_string_truncate(window, 0);
    scan.inflater = &stream;
    const int r = scan_range(&scan, &content, 0, content.size);
    inflateEnd(&stream);
    return r;
}

/* A file is read once, however many names it has. */
static int scan_new_contents(const struct search *search, const struct version *version,
                             GPtrArray *found)
{
    const bool is_shared = version->node && version->attr.nlink > 1 && !is_git_object(version);
    GPtrArray *earlier = is_shared ? g_hash_table_lookup(search->linked, version->node) : NULL;

    if (earlier) {
        g_ptr_array_extend(found, earlier, NULL, NULL);
        return 0;
    }
    TRY(scan_contents(search, version, found));
    if (is_shared)
        g_hash_table_insert(search->linked, (void *)version->node,
                            g_ptr_array_copy(found, NULL, NULL));
    return 0;
}

static void scan_xattrs(const struct search *search, const struct version *version,
                        GPtrArray *found)
{
    struct base *base = search->reviewer->changes->image->base;
    g_autoptr(GBytes) xattrs = NULL;

    if (content_xattrs(version->node, base, version->origin, &xattrs) == 0 && xattrs)
        look_in(search, g_bytes_get_data(xattrs, NULL), g_bytes_get_size(xattrs), found);
}

/* Adds the secrets that CHANGE puts in a file. An old version that cannot be read had none. */
static int find_written(const struct search *search, const struct change *change, GPtrArray *found)
{
    const struct version *version = change->new, *old = change->old;
    const struct image_node *node = version->node;
    const bool has_same_contents = (!node || image_has_base_content(node)) && old &&
                                   g_strcmp0(version->origin, old->path) == 0;
    g_autoptr(GPtrArray) before = g_ptr_array_new();

    if (!has_same_contents)
        TRY(scan_new_contents(search, version, found));
    if (node && staged_owns_xattrs(&node->staged))
        scan_xattrs(search, version, found);
    if (found->len == 0 || !old)
        return 0;
    scan_contents(search, old, before);
    scan_xattrs(search, old, before);
    EACH (struct secret, secret, before)
        g_ptr_array_remove(found, secret);
    return 0;
}

/* Whether PATH contains SECRET in a name that the base does not have yet. */
static bool is_newly_named(const struct search *search, const struct secret *secret,
                           const char *path)
{
    const char *at = secret_find(secret, path, strlen(path));
    g_autofree char *prefix =
        at ? g_strndup(path, strchrnul(at + secret->length, '/') - path) : NULL;
    struct attr attr;

    return at && (base_find(search->reviewer->changes->image->base, prefix, &attr, NULL) < 0 ||
                  !attr.mode);
}

static void hold(const struct search *search, const char *path, const char *reason)
{
    g_autoptr(GString) shown = g_string_new(path);

    EACH (const struct secret, secret, search->secrets) {
        const char *at = secret_find(secret, path, strlen(path));
        g_autofree char *value = at ? g_strndup(at, secret->length) : NULL;
        g_autofree char *name = g_strconcat("$", secret->name, NULL);

        if (value)
            g_string_replace(shown, value, name, 0);
    }
    search->reviewer->hold(search->reviewer->context, shown->str, reason);
}

static void check_change(const struct search *search, const struct change *change)
{
    const char *path = change->new->path;
    g_autoptr(GPtrArray) found = g_ptr_array_new();

    if (find_written(search, change, found) < 0) {
        hold(search, path, "it cannot be read, to see whether it has a secret");
        return;
    }
    EACH (struct secret, secret, search->secrets)
        if (is_newly_named(search, secret, path) && !g_ptr_array_find(found, secret, NULL))
            g_ptr_array_add(found, secret);
    if (found->len == 0)
        return;

    g_autoptr(GString) reason = g_string_new(is_git_object(change->new) ? "this git object" : "it");
    EACH (const struct secret, secret, found)
        g_string_append_printf(reason, "%s %s",
                               secret == found->pdata[0] ? " has the value of" : " and of",
                               secret->name);
    hold(search, path, reason->str);
}

void secrets_review(const struct secrets_reviewer *reviewer)
{
    if (!*reviewer->fingerprints)
        return;

    g_autoptr(GPtrArray) secrets = ux_list_of(secret_free);
    g_autoptr(GHashTable) linked =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autofree char *block = g_malloc(BLOCK), *inflated = g_malloc(BLOCK);
    struct search search = {reviewer, secrets, 0, linked, block, inflated};

    for (char *const *stored = reviewer->fingerprints; *stored; stored++) {
        struct secret *secret = secret_parse(*stored);

        if (!secret) {
            reviewer->hold(reviewer->context, "", "a secret's fingerprint cannot be read");
            continue;
        }
        secret->value = g_strdup(mask_known_value(secret)); /* searching by value is much quicker */
        search.longest = MAX(search.longest, secret->length);
        g_ptr_array_add(secrets, secret);
    }
    EACH (const struct change, change, reviewer->changes->list)
        if (change->new)
            check_change(&search, change);
}
