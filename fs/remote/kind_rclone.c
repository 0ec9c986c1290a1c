/*
 * A source that is any remote which the user has configured for rclone. rclone is run once for each
 * request, and a key is the argument that names an object to it. On Google Drive, keys use the ids
 * of folders, since two entries there may have the same name.
 */
#include <stdio.h>

#include "remote/rclone.h"
#include "sys/tree.h"
#include "ux/json.h"

#define PREFIX "rclone:"

/* On a back end without atomic uploads, an upload's name starts with this until it is complete. */
#define TEMPORARY_PREFIX ".uxfs-publish-"

enum {
    /* The first version that knows which back ends show partial uploads, and works around that. */
    SAFE_MINOR_VERSION = 63,
    NO_SUCH_DIRECTORY = 3,
    NO_SUCH_FILE = 4,
};

enum upload {
    UPLOAD_UNKNOWN,
    /* The back end retains the old file until the new one is complete. */
    UPLOAD_IN_PLACE,
    /* The upload has a temporary name, and then replaces the old file in one step. */
    UPLOAD_AND_REPLACE,
    /* The upload has a temporary name, and rclone deletes the old file just before moving it. */
    UPLOAD_AND_MOVE,
};

struct client {
    char *name;
    const char *home, *top, *type;
    bool is_drive;
    enum upload upload; /* found out at the first upload */
};

static char *target_in(const char *directory, const char *name)
{
    return g_strconcat(
        directory, g_str_has_suffix(directory, ":") || g_str_has_suffix(directory, "/") ? "" : "/",
        name, NULL);
}

static int find_type(const char *name, char **ret)
{
    g_autoptr(GString) text = g_string_new("\n");
    g_autofree char *start = g_strconcat("\n", name, ":", NULL);

    TRY(RCLONE(&(struct child){.text = text}, "listremotes", "--long"));
    const char *line = strstr(text->str, start);
    if (!line)
        return ux_remedy(ux_refuse(-ENOENT, "rclone has no remote named '%.80s'", name),
                         "make it with `rclone config`");
    line += strlen(start);
    line += strspn(line, " ");
    *ret = g_strndup(line, strcspn(line, " \n"));
    return 0;
}

int rclone_check_version(void)
{
    g_autoptr(GString) text = g_string_new(NULL);

    TRY(RCLONE(&(struct child){.text = text}, "version"));
    text->str[strcspn(text->str, "\n")] = '\0';
    if (g_str_has_prefix(text->str, "rclone v1.") &&
        g_ascii_strtoull(text->str + strlen("rclone v1."), NULL, 10) < SAFE_MINOR_VERSION)
        return ux_remedy(
            ux_refuse(-EINVAL, "%s cannot write safely: an upload that fails may leave half a file",
                      text->str),
            "install rclone 1.%d or later from rclone.org; until then it can only read",
            SAFE_MINOR_VERSION);
    return 0;
}

static int check_writable(const char *type)
{
    if (strcmp(type, "s3") == 0)
        return ux_remedy(ux_refuse(-EINVAL, "rclone cannot make a deletion conditional, and some "
                                            "versions overwrite in spite of If-Match"),
                         "attach the bucket as s3://BUCKET/PREFIX to write to it");
    return rclone_check_version();
}

static int resolve(GVariantDict *spec, const char *home, bool is_writable)
{
    const char *target = spec_peek(spec, "url") + strlen(PREFIX);
    g_autofree char *name = g_strndup(target, strcspn(target, ":")), *type = NULL;
    g_autoptr(GString) text = g_string_new(NULL);

    if (!*name || !strchr(target, ':'))
        return ux_remedy(ux_refuse(-EINVAL, "'%.80s' names no remote", target),
                         "write rclone:REMOTE:PATH");
    TRY(find_type(name, &type));
    if (is_writable)
        TRY(check_writable(type));
    TRY(RCLONE(&(struct child){.text = text}, "lsjson", "--stat", "--", target));

    g_autoptr(json_t) top = json_loads(text->str, 0, NULL);
    if (!json_is_true(json_object_get(top, "IsDir")))
        return ux_remedy(ux_refuse(-ENOTDIR, "%s is not a directory", target),
                         "attach the one that holds it");
    spec_set(spec, "type", type);
    return 0;
}

static int client_open(GVariant *spec, const char *home, bool is_live, void **state, char **top)
{
    const char *target = spec_text(spec, "url") + strlen(PREFIX), *type = spec_text(spec, "type");

    /* The rclone on the PATH may not be the one that the source was added with. */
    if (is_live && spec_is_writable(spec))
        TRY(check_writable(type));
    *state = NEW(client, g_strndup(target, strcspn(target, ":")), home, target, type,
                 strcmp(type, "drive") == 0);
    *top = g_strdup(target);
    return 0;
}

static void client_close(void *state)
{
    struct client *client = state;

    g_free(client->name);
    g_free(client);
}

static int64_t mtime_of(const json_t *item)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(ux_json_text(item, "ModTime"), NULL);
    return time ? g_date_time_to_unix(time) * INT64_C(1000000000) +
                      g_date_time_get_microsecond(time) * 1000
                : 0;
}

static const char *md5_of(const json_t *item)
{
    return ux_json_text(json_object_get(item, "Hashes"), "md5");
}

/* A hash is preferred, since a listing and a single request may round the time differently. */
static char *version_of(const json_t *item)
{
    if (*md5_of(item))
        return g_strconcat("md5:", md5_of(item), NULL);
    return g_strdup_printf("%s:%" JSON_INTEGER_FORMAT, ux_json_text(item, "ModTime"),
                           ux_json_number(item, "Size"));
}

/* *RET is NULL if there is nothing at TARGET. */
static int describe(const struct client *client, const char *target, bool is_listing, json_t **ret)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct child child = {.text = text};
    const bool has_hashes = client->is_drive || strcmp(client->type, "s3") == 0;
    const int r = RCLONE(&child, "lsjson", "--no-mimetype", is_listing ? "--stat=false" : "--stat",
                         has_hashes ? "--hash-type=md5" : "--hash=false", "--", target);

    *ret = r < 0 ? NULL : json_loads(text->str, JSON_DECODE_ANY, NULL);
    if (child.status == NO_SUCH_DIRECTORY || child.status == NO_SUCH_FILE)
        return 0;
    return r < 0 || *ret ? r : ux_refuse(-EIO, "rclone's answer is not JSON");
}

/* A Drive shortcut's id is the id of its target, a tab, and its own id. */
static char *key_of(const struct client *client, const struct object *directory, const json_t *item,
                    bool by_id)
{
    const char *id = ux_json_text(item, "ID");

    if (client->is_drive && json_is_true(json_object_get(item, "IsDir")))
        return g_strdup_printf("%s,root_folder_id=%.*s:", client->name,
                               (int)strspn(id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_"), id);
    return by_id ? g_strndup(id, strcspn(id, "\t"))
                 : target_in(directory->key, ux_json_text(item, "Name"));
}

static int list(void *state, const struct object *directory, GByteArray *listing)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal),
                          twice = g_hash_table_new(g_str_hash, g_str_equal);
    const struct client *client = state;
    g_autoptr(json_t) items = NULL;

    TRY(describe(client, directory->key, true, &items));
    if (!items)
        return ux_refuse(-ESTALE, "it is not there");
    EACH_JSON (item, items)
        if (!g_hash_table_add(seen, (char *)ux_json_text(item, "Name")))
            g_hash_table_add(twice, (char *)ux_json_text(item, "Name"));
    EACH_JSON (item, items) {
        const char *name = ux_json_text(item, "Name");
        const bool is_directory = json_is_true(json_object_get(item, "IsDir"));
        const int64_t size = is_directory ? 0 : ux_json_number(item, "Size");
        const bool is_generated = size < 0;
        const bool by_id = client->is_drive && !is_directory &&
                           (is_generated || g_hash_table_contains(twice, name));
        g_autofree char *key = key_of(client, directory, item, by_id),
                        *version = is_directory ? NULL : version_of(item);
        const uint32_t mode =
            is_directory ? S_IFDIR | 0755 : S_IFREG | (is_generated ? 0444 : 0644);
        const uint32_t flags = by_id || is_generated ? OBJECT_WHOLE | OBJECT_READ_ONLY : 0;

        if (!g_str_has_prefix(name, TEMPORARY_PREFIX))
            listing_add(listing,
                        &(struct object){size, mtime_of(item), mode, flags, name, key, version});
    }
    return 0;
}

/*
 * *RET is NULL unless TARGET is a file. In a bucket, rclone reports a missing key as a directory.
 */
static int find_file(const struct client *client, const char *target, json_t **ret)
{
    TRY(describe(client, target, false, ret));
    if (!json_is_false(json_object_get(*ret, "IsDir")))
        g_clear_pointer(ret, json_decref);
    return 0;
}

static int check_version(const struct client *client, const char *target, const char *wanted)
{
    g_autoptr(json_t) item = NULL;

    TRY(find_file(client, target, &item));
    g_autofree char *version = item ? version_of(item) : g_strdup("");
    return strcmp(version, wanted) == 0 ? 0 : remote_refuse_changed();
}

static int check_md5(int fd, const char *version)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, false, NULL);
    g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;
    g_autofree char *md5 = bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_MD5, bytes) : NULL;

    return g_strcmp0(md5, version + strlen("md5:")) == 0 ? 0 : remote_refuse_changed();
}

static int copy_by_id(const struct client *client, const char *id, int to)
{
    g_autofree char *directory = ux_path_join(client->home, "copy-XXXXXX"),
                    *remote = g_strconcat(client->name, ":", NULL);

    if (!g_mkdtemp(directory))
        return ux_fail(ux_errno(), "cannot write in %s", client->home);

    g_autofree char *path = ux_path_join(directory, "file");
    int r = RCLONE(&(struct child){.output = to}, "backend", "--stats=1s", "--stats-one-line",
                   "--stats-log-level=NOTICE", "--", "copyid", remote, id, path);
    AUTO_FD from = r < 0 ? r : SYS(open(path, O_RDONLY | O_CLOEXEC));

    file_tree_remove_path(directory);
    TRY(r);
    return TRY_AS(from < 0 ? from : file_copy(from, to, lseek(from, 0, SEEK_END)),
                  "cannot write to the cache");
}

/* rclone has no conditional read, so the version is checked after the download. */
static int read_range(void *state, const struct object *file, uint64_t offset, int64_t size, int to)
{
    const struct client *client = state;
    g_autofree char *from = g_strdup_printf("--offset=%" PRIu64, offset),
                    *count = g_strdup_printf("--count=%" PRId64, size);
    const bool by_id = client->is_drive && file->flags & OBJECT_WHOLE;

    TRY(by_id ? copy_by_id(client, file->key, to)
              : RCLONE(&(struct child){.output = to}, "cat", from, count, "--", file->key));
    if (size == file->size && g_str_has_prefix(file->version, "md5:"))
        return check_md5(to, file->version);
    return by_id || size < 0 ? 0 : check_version(client, file->key, file->version);
}

/* Runs a command that changes the remote, and ignores its output. */
#define CHANGE(...) change((const char *const[]){__VA_ARGS__, NULL})

static int change(const char *const *words)
{
    g_autoptr(GString) ignored = g_string_new(NULL);
    return rclone_run(&(struct child){.text = ignored, .shows_progress = true}, words);
}

static bool has_feature(const json_t *answer, const char *name)
{
    return json_is_true(json_object_get(json_object_get(answer, "Features"), name));
}

/*
 * Where that is safe, a file is written in place, so that its id, its shares and its earlier
 * versions survive. With PartialUploads, rclone uses a temporary name by itself. A crypt or alias
 * remote has the features of the remote behind it, where DuplicateFiles is the sign of Drive.
 */
static int choose_upload(struct client *client)
{
    static const char *const whole[] = {"box", "drive", "dropbox", "onedrive", NULL};
    static const char *const wrappers[] = {"alias", "crypt", NULL};
    g_autoptr(GString) text = g_string_new(NULL);

    if (g_strv_contains(whole, client->type))
        client->upload = UPLOAD_IN_PLACE;
    if (client->upload != UPLOAD_UNKNOWN)
        return 0;
    TRY(RCLONE(&(struct child){.text = text}, "backend", "--", "features", client->top));

    g_autoptr(json_t) answer = json_loads(text->str, 0, NULL);
    if (has_feature(answer, "BucketBased") ||
        (has_feature(answer, "DuplicateFiles") && g_strv_contains(wrappers, client->type)) ||
        (has_feature(answer, "PartialUploads") && has_feature(answer, "Move")))
        client->upload = UPLOAD_IN_PLACE;
    else if (g_str_has_prefix(ux_json_text(answer, "String"), "webdav "))
        client->upload = UPLOAD_AND_REPLACE;
    else if (has_feature(answer, "Move") || has_feature(answer, "Copy"))
        client->upload = UPLOAD_AND_MOVE;
    else
        return ux_remedy(
            ux_refuse(-EOPNOTSUPP,
                      "%s cannot rename a file, so an upload that is cut could lose one",
                      client->name),
            "attach it without --write");
    return 0;
}

static int upload(const struct edit *edit, const char *target)
{
    return CHANGE("copyto", "--ignore-times", "--stats=1s", "--stats-one-line",
                  "--stats-log-level=NOTICE", "--", edit->file, target);
}

/* Whether there is a file at TARGET with the size of EDIT's. */
static int has_arrived(const struct client *client, const struct edit *edit, const char *target)
{
    g_autoptr(json_t) item = NULL;
    struct stat status;

    TRY_AS(SYS(stat(edit->file, &status)), "cannot read %s", edit->file);
    TRY(find_file(client, target, &item));
    return item && ux_json_number(item, "Size") == status.st_size;
}

/* The temporary name is the same at each try of an edit, so a retry finds an earlier upload. */
static char *temporary_target(const struct client *client, const struct edit *edit)
{
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, edit->file, -1);
    g_autofree char *path =
        g_strdup_printf("%.*s" TEMPORARY_PREFIX "%.16s",
                        (int)(ux_path_name(edit->path) - edit->path), edit->path, sum);

    return target_in(client->top, path);
}

/*
 * Deletes the temporary file, unless the remote has stopped answering. Returns CODE, with its
 * description intact.
 */
static int drop_temporary(const char *temporary, int code)
{
    PRESERVE_ERROR();

    if (code != -EHOSTDOWN)
        CHANGE("deletefile", "--low-level-retries=1", "--", temporary);
    return code;
}

static int put_by_temporary(const struct client *client, const struct edit *edit,
                            const char *target)
{
    g_autofree char *temporary = temporary_target(client, edit);
    int r = check_version(client, target, edit->version);

    if (r == 0) {
        r = upload(edit, temporary) ?: check_version(client, target, edit->version);
        if (r < 0)
            return drop_temporary(temporary, r);
    } else if (r != -ESTALE) {
        return r;
    } else if (!TRY(has_arrived(client, edit, temporary))) {
        return -ESTALE;
    } else if ((r = check_version(client, target, "")) < 0) {
        return r == -ESTALE ? drop_temporary(temporary, r) : r;
    }
    /* Here the old file is unchanged, or an earlier move was interrupted just after deleting it. */
    return CHANGE("moveto",
                  client->upload == UPLOAD_AND_REPLACE ? "--no-check-dest" : "--ignore-times", "--",
                  temporary, target);
}

static int put(struct client *client, const struct edit *edit, const char *target)
{
    TRY(choose_upload(client));
    if (client->upload != UPLOAD_IN_PLACE)
        return put_by_temporary(client, edit, target);
    TRY(check_version(client, target, edit->version));
    return upload(edit, target);
}

static int write_one(void *state, const struct edit *edit)
{
    struct client *client = state;
    g_autofree char *target = target_in(client->top, edit->path);

    if (S_ISDIR(edit->new_mode))
        return CHANGE("mkdir", "--", target);
    if (S_ISDIR(edit->old_mode))
        return CHANGE("rmdir", "--", target) < 0 ? -ESTALE : 0;
    if (edit->new_mode)
        return put(client, edit, target);
    TRY(check_version(client, target, edit->version));
    return CHANGE("deletefile", "--", target);
}

/*
 * rclone has substitutes for control characters and slashes, so it would list a name that has those
 * characters, or their substitutes, under another name.
 */
static bool takes_name(const char *name, const char *path)
{
    return g_utf8_validate(name, -1, NULL) && !g_str_has_prefix(name, TEMPORARY_PREFIX) &&
           !g_regex_match_simple("[[:cntrl:]\\x{2400}-\\x{2421}\\x{201b}\\x{ff0f}]", name, 0, 0);
}

const struct kind kind_rclone = {
    .prefix = PREFIX,
    .syntax = "rclone:REMOTE:PATH",
    .capabilities = {.has_empty_directories = true},
    .range = 16 << 20,
    .resolve = resolve,
    .open = client_open,
    .close = client_close,
    .list = list,
    .read = read_range,
    .write = write_one,
    .takes_name = takes_name,
};
