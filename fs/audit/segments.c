#include "audit/segments.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "sys/durable.h"
#include "sys/files.h"

#define PLAIN ".log"
#define COMPRESSED ".zst"
#define UNFINISHED ".part"

struct segment_name {
    char text[48];
};

static struct segment_name name_of(uint64_t number, const char *suffix)
{
    struct segment_name name;

    g_snprintf(name.text, sizeof name.text, SEGMENTS_DIRECTORY "/%08" PRIu64 "%s", number, suffix);
    return name;
}

/* Adds the number of each plain segment, and if ALL is set, of each compressed one too. */
static int add_numbers(int store, bool all, GArray *numbers)
{
    AUTO_FD directory = ux_path_open(store, SEGMENTS_DIRECTORY, O_PATH | O_DIRECTORY);
    g_autoptr(GPtrArray) files = NULL;

    if (directory == -ENOENT)
        return 0;
    TRY(file_list(TRY(directory), &files));
    EACH (const struct listed, file, files) {
        char *suffix;
        const uint64_t number = g_ascii_strtoull(file->name, &suffix, 10);

        if ((strcmp(suffix, PLAIN) == 0 || (all && strcmp(suffix, COMPRESSED) == 0)) &&
            strcmp(file->name, ux_path_name(name_of(number, suffix).text)) == 0)
            g_array_append_val(numbers, number);
    }
    return 0;
}

/*
 * The directory is listed twice. One listing can miss a segment that is being compressed, but a
 * segment is compressed only once, so two listings cannot both miss it.
 */
int segments_list(int store, GArray **ret)
{
    g_autoptr(GArray) seen = ux_array_of(uint64_t);

    TRY(add_numbers(store, true, seen));
    TRY(add_numbers(store, true, seen));
    g_array_sort(seen, ux_compare_uint64);
    *ret = ux_array_of(uint64_t);
    for (unsigned i = 0; i < seen->len; i++) {
        const uint64_t *number = &g_array_index(seen, uint64_t, i);

        if (i == 0 || number[0] != number[-1])
            g_array_append_vals(*ret, number, 1);
    }
    return 0;
}

static int sync_segments(int store)
{
    AUTO_FD directory = TRY(ux_path_open(store, SEGMENTS_DIRECTORY, O_RDONLY | O_DIRECTORY));
    return DURABLE(fsync(directory));
}

int segments_add(int store)
{
    g_autoptr(GArray) numbers = NULL;

    TRY(segments_list(store, &numbers));
    if (numbers->len == 0) {
        TRY(durable_ensure_directory(store, SEGMENTS_DIRECTORY));
        TRY(DURABLE(fsync(store)));
    }

    const uint64_t last = numbers->len ? g_array_index(numbers, uint64_t, numbers->len - 1) : 0;
    TRY(DURABLE(renameat(store, LOG_FILE, store, name_of(last + 1, PLAIN).text)));
    return sync_segments(store);
}

static int write_compressed(int store, uint64_t number, int plain)
{
    const struct segment_name part = name_of(number, UNFINISHED);
    AUTO_FD to = TRY(ux_path_open(store, part.text, O_WRONLY | O_CREAT | O_TRUNC));
    int r = encoding_compress(plain, to);

    if (r == 0)
        r = DURABLE(fsync(to));
    if (r == 0)
        r = DURABLE(renameat(store, part.text, store, name_of(number, COMPRESSED).text));
    if (r < 0)
        unlinkat(store, part.text, 0);
    return r;
}

/* Readers prefer the plain file for as long as it exists, so a crash at any step loses nothing. */
static int compress(int store, uint64_t number)
{
    const struct segment_name name = name_of(number, PLAIN);
    AUTO_FD plain = ux_path_open(store, name.text, O_RDONLY);

    if (plain == -ENOENT || SYS(flock(TRY(plain), LOCK_EX | LOCK_NB)) == -EWOULDBLOCK ||
        SYS(faccessat(store, name.text, F_OK, 0)) == -ENOENT)
        return 0;
    TRY(write_compressed(store, number, plain));
    TRY(sync_segments(store));
    return DURABLE(unlinkat(store, name.text, 0));
}

int segments_compress(int store)
{
    g_autoptr(GArray) numbers = ux_array_of(uint64_t);

    TRY(add_numbers(store, false, numbers));
    for (unsigned i = 0; i < numbers->len; i++)
        TRY(compress(store, g_array_index(numbers, uint64_t, i)));
    return 0;
}

int segments_read(int store, uint64_t number, char **name, log_visit *visit, void *context)
{
    AUTO_FD plain = ux_path_open(store, name_of(number, PLAIN).text, O_RDONLY);

    *name = g_strdup(name_of(number, plain == -ENOENT ? COMPRESSED : PLAIN).text);
    if (plain != -ENOENT)
        return encoding_read_plain(TRY(plain), visit, context);

    AUTO_FD compressed = TRY(ux_path_open(store, *name, O_RDONLY));
    return encoding_read_compressed(compressed, visit, context);
}
