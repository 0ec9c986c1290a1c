/* The methods `read`, `write` and `list`, as a process of the job carries them out. */
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "helper/helper.h"
#include "ux/text.h"

enum {
    READ_DEFAULT = 1 << 20,
    ENTRIES_MAX = 10000,
};

/* A pipe or a device could make the call wait for ever. */
static int open_file(const char *path, int flags, struct stat *status)
{
    AUTO_FD fd = TRY(SYS(open(path, flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, DEFFILEMODE)));

    TRY(SYS(fstat(fd, status)));
    return S_ISREG(status->st_mode) ? fd_take(&fd) : S_ISDIR(status->st_mode) ? -EISDIR : -ENODEV;
}

int disk_read(json_t *params, json_t *result)
{
    const char *path = ux_json_get_bytes(params, "path") ?: "";
    const size_t wanted = ux_json_number(params, "length") ?: READ_DEFAULT;
    const off_t offset = ux_json_number(params, "offset");
    g_autofree char *bytes = g_malloc(wanted + 1);
    struct stat status;
    AUTO_FD fd = TRY_AS(open_file(path, O_RDONLY, &status), "cannot read %s", path);
    size_t size = 0;

    for (ssize_t done = 1; done > 0 && size <= wanted; size += done)
        done = TRY_AS(SYS(pread(fd, bytes + size, wanted + 1 - size, offset + (off_t)size)),
                      "cannot read %s", path);

    const bool has_more = size > wanted;
    if (has_more)
        size = ux_text_whole_characters(bytes, wanted) ?: wanted;
    ux_json_set_sized(result, "content", bytes, size);
    return json_object_update_new(
        result, json_pack("{s:I, s:o}", "size", (json_int_t)status.st_size, "next_offset",
                          has_more ? json_integer(offset + (off_t)size) : json_null()));
}

static int write_bytes(const char *path, bool appends, GBytes *content, struct stat *status)
{
    g_autofree char *directory = g_path_get_dirname(path);
    size_t size;
    const char *bytes = g_bytes_get_data(content, &size);

    TRY(g_str_has_suffix(path, "/") ? -EISDIR : SYS(g_mkdir_with_parents(directory, ACCESSPERMS)));

    AUTO_FD fd = TRY(open_file(path, O_WRONLY | O_CREAT | (appends ? O_APPEND : O_TRUNC), status));
    for (size_t done = 0; done < size;)
        done += TRY(SYS(write(fd, bytes + done, size - done)));
    TRY(SYS(fstat(fd, status)));
    return SYS(close(fd_take(&fd)));
}

int disk_write(json_t *params, json_t *result)
{
    const char *path = ux_json_get_bytes(params, "path") ?: "";
    g_autoptr(GBytes) content = ux_json_get_sized(params, "content");
    struct stat status;

    if (!content)
        return ux_refuse(UX_USAGE, "the parameter `content` is missing");
    TRY_AS(write_bytes(path, json_is_true(json_object_get(params, "append")), content, &status),
           "cannot write %s", path);
    return json_object_set_new(result, "size", json_integer(status.st_size));
}

static json_t *describe_entry(int directory, const char *name)
{
    struct stat status = {0};
    json_t *entry = ux_json_object("name", name, NULL);

    fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW);
    json_object_update_new(entry, json_pack("{s:s, s:I}", "type",
                                            S_ISREG(status.st_mode)   ? "file"
                                            : S_ISDIR(status.st_mode) ? "directory"
                                            : S_ISLNK(status.st_mode) ? "link"
                                                                      : "other",
                                            "size", (json_int_t)status.st_size));
    return entry;
}

static int is_no_dot(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

int disk_list(json_t *params, json_t *result)
{
    const char *path = ux_json_get_bytes(params, "path") ?: ".";
    const json_int_t first = ux_json_number(params, "offset"),
                     most = ux_json_number(params, "length") ?: ENTRIES_MAX;
    AUTO_FD directory =
        TRY_AS(SYS(open(path, O_PATH | O_DIRECTORY | O_CLOEXEC)), "cannot list %s", path);
    g_autofree struct dirent **names = NULL;
    const int count = TRY_AS(SYS(scandirat(directory, ".", &names, is_no_dot, alphasort)),
                             "cannot list %s", path);
    json_t *entries = json_array();

    for (int i = 0; i < count; i++) {
        if (i >= first && i - first < most)
            json_array_append_new(entries, describe_entry(directory, names[i]->d_name));
        free(names[i]);
    }
    return json_object_update_new(
        result, json_pack("{s:o, s:o}", "entries", entries, "next_offset",
                          count - most > first ? json_integer(first + most) : json_null()));
}
