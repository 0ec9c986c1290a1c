/*
 * Appends to the log. Writers take turns by a flock on the log itself, and not by the store's lock,
 * so that none has to wait for a commit.
 */
#include "audit/log.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "audit/segments.h"
#include "sys/durable.h"
#include "sys/files.h"
#include "sys/locks.h"

/* The sizes at which the log becomes a segment. A run's last append is a durable one. */
enum {
    ROTATE_WHEN_DURABLE = 64 << 10,
    ROTATE_ANYWAY = 4 << 20,
};

/* What a writer finds at the end of the log. */
struct end {
    struct link link;
    bool mid_line; /* the file does not end with a newline */
    bool torn;     /* a crash left a partial line after the last record */
};

/*
 * Finds the link to continue from, within the last WINDOW bytes if possible. If the log was
 * truncated, the chain continues from HEAD, so that verification always finds the gap.
 */
static int find_end(int log, off_t size, struct link head, size_t window, struct end *ret)
{
    const size_t length = MIN((size_t)size, window);
    g_autofree char *tail = g_malloc0(length + 1);
    struct link last = {0};

    TRY(file_read(log, tail, length, size - length));
    *ret = (struct end){head, length > 0 && tail[length - 1] != '\n'};
    for (const char *stop = tail + length - !ret->mid_line; stop > tail;) {
        const char *newline = memrchr(tail, '\n', stop - tail),
                   *line = newline ? newline + 1 : tail;
        if (chain_parse(line, stop - line, &last))
            break;
        ret->torn = true;
        stop = newline ?: tail;
    }
    if (!last.number && length < (size_t)size && window < 2 * LONGEST_LINE)
        return find_end(log, size, head, 2 * LONGEST_LINE, ret);
    if (last.number > head.number)
        ret->link = last;
    return 0;
}

static GString *chain_records(json_t *records, struct end *end, bool head_was_missing)
{
    GString *lines = g_string_new(end->mid_line ? "\n" : "");
    json_t *record;
    size_t i;

    json_array_foreach (records, i, record) {
        g_autoptr(json_t) marked =
            i == 0 && (end->torn || head_was_missing) ? json_copy(record) : NULL;
        json_object_set_new(marked, head_was_missing ? "head_was_missing" : "after_torn_write",
                            json_true());
        json_object_del(marked ?: record, "seq");
        json_object_del(marked ?: record, "hash");
        chain_extend(lines, marked ?: record, &end->link);
        json_object_set_new(record, "seq", json_integer((json_int_t)end->link.number));
        json_object_set_new(record, "hash", json_string(end->link.hash));
    }
    return lines;
}

bool log_is_current(int store, int fd)
{
    struct stat named, opened;

    if (fstatat(store, LOG_FILE, &named, AT_SYMLINK_NOFOLLOW) < 0)
        return fd == -ENOENT;
    return fstat(fd, &opened) == 0 && opened.st_ino == named.st_ino;
}

/* Tries again if another process rotated the log while this one waited for the lock. */
static int open_locked(int store)
{
    for (;;) {
        AUTO_FD log = TRY(ux_path_open(store, LOG_FILE, O_RDWR | O_APPEND | O_CREAT));

        TRY(file_lock_patiently(log, LOCK_EX));
        if (log_is_current(store, log))
            return fd_take(&log);
    }
}

/*
 * Call this only after syncing the log: the head may lag behind the log, but never be ahead of it.
 */
static int head_write(int head, const struct link *link)
{
    g_autofree char *text = g_strdup_printf("%020" PRIu64 " %s\n", link->number, link->hash);
    return file_write(head, text, strlen(text), 0);
}

/* The next log's chain starts from the head, so here the head is synced too. */
static int rotate(int store, int log, int head, const struct link *last)
{
    TRY(DURABLE(fdatasync(log)));
    TRY(head_write(head, last));
    TRY(DURABLE(fdatasync(head)));
    return segments_add(store);
}

/* Returns 1 if it has rotated the log. If rotation fails, the next append tries again. */
static int append(int store, json_t *records, bool durable)
{
    AUTO_FD log = TRY(open_locked(store));
    const off_t size = TRY(SYS(lseek(log, 0, SEEK_END)));
    const bool is_new = SYS(faccessat(store, HEAD_FILE, F_OK, 0)) == -ENOENT;
    AUTO_FD head = TRY(ux_path_open(store, HEAD_FILE, O_RDWR | O_CREAT));
    struct end end;

    if (is_new || size == 0)
        TRY(DURABLE(fsync(store)));
    TRY(find_end(log, size, chain_read_head(head), 2048, &end));

    const bool head_was_missing =
        is_new && (size > 0 || faccessat(store, SEGMENTS_DIRECTORY, F_OK, 0) == 0);
    g_autoptr(GString) lines = chain_records(records, &end, head_was_missing);
    int r = file_write(log, lines->str, lines->len, size);

    if (r == 0 && durable)
        r = DURABLE(fdatasync(log));
    if (r < 0) {
        (void)!ftruncate(log, size);
        return r;
    }
    if (size + lines->len >= (durable ? ROTATE_WHEN_DURABLE : ROTATE_ANYWAY) &&
        rotate(store, log, head, &end.link) == 0)
        return 1;
    if (durable)
        head_write(head, &end.link);
    return 0;
}

int log_append(const char *store, json_t *records, bool durable)
{
    AUTO_FD directory = SYS(open(store, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    int r = directory < 0 ? directory : append(directory, records, durable);

    /* This runs without the log's lock. If it fails, the next rotation compresses the segment. */
    if (r > 0)
        segments_compress(directory);
    if (r < 0)
        return ux_remedy(
            ux_fail(r, "cannot write the audit log %s/" LOG_FILE, store),
            "nothing commits until it can be written: check that file, and its disk's space");
    return 0;
}
