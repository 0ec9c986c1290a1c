/* Reading the log, and checking its chain. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "audit/log.h"
#include "ux/path.h"

enum {
    FAULTS_MAX = 100
};

/* A missing log has no lines. */
static int each_line(const char *store,
                     int (*visit)(void *context, const char *line, size_t length), void *context)
{
    g_autofree char *path = ux_path_join(store, LOG_FILE), *line = NULL;
    FILE *stream = fopen(path, "re");
    size_t room = 0;
    int r = 0;

    if (!stream)
        return errno == ENOENT ? 0 : ux_fail(ux_errno(), "cannot read %s", path);
    for (ssize_t length; r >= 0 && (length = getline(&line, &room, stream)) > 0;)
        r = visit(context, line, length - (line[length - 1] == '\n'));
    if (r >= 0 && ferror(stream))
        r = ux_fail(ux_errno(), "cannot read %s", path);
    fclose(stream);
    return r;
}

struct reader {
    int (*visit)(void *context, json_t *record);
    void *context;
};

static int decode(void *context, const char *line, size_t length)
{
    const struct reader *reader = context;
    g_autoptr(json_t) record = json_loadb(line, length, 0, NULL);

    return json_is_object(record) ? reader->visit(reader->context, record) : 0;
}

int ux_audit_read(const char *store, int (*visit)(void *context, json_t *record), void *context)
{
    return each_line(store, decode, &(struct reader){visit, context});
}

struct checker {
    struct ux_audit_check *check;
    struct link head, last;
    uint64_t line, stray; /* the first line since the last record that is none, or 0 */
};

G_GNUC_PRINTF(2, 3) static void fault(struct checker *checker, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (checker->check->faults->len < FAULTS_MAX)
        g_ptr_array_add(checker->check->faults, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void fault_missing(struct checker *checker, uint64_t last, const char *how)
{
    const uint64_t first = checker->last.number + 1;

    if (first == last)
        fault(checker, "record %" PRIu64 " is missing: %s", first, how);
    else
        fault(checker, "records %" PRIu64 " to %" PRIu64 " are missing: %s", first, last, how);
}

static int check_line(void *context, const char *line, size_t length)
{
    struct checker *checker = context;
    struct link link;

    checker->line++;
    if (!chain_parse(line, length, &link)) {
        checker->stray = checker->stray ?: checker->line;
        return 0;
    }
    if (checker->stray && !strstr(line, ",\"after_torn_write\":true"))
        fault(checker, "line %" PRIu64 " is not a record", checker->stray);
    if (strstr(line, ",\"head_was_missing\":true"))
        fault(checker, HEAD_FILE " was removed before record %" PRIu64, link.number);
    if (link.number > checker->last.number + 1)
        fault_missing(checker, link.number - 1, "removed from the log");
    else if (link.number <= checker->last.number)
        fault(checker, "record %" PRIu64 " is out of order, or repeated", link.number);
    else if (!chain_follows(line, length, &checker->last) ||
             (link.number == checker->head.number && strcmp(link.hash, checker->head.hash) != 0))
        fault(checker, "record %" PRIu64 " was edited", link.number);
    checker->stray = 0;
    checker->last = link;
    checker->check->records++;
    return 0;
}

/* The head is read first, so what others append meanwhile only goes beyond it. */
int ux_audit_verify(const char *store, struct ux_audit_check *ret)
{
    g_autoptr(GPtrArray) faults = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = ux_path_join(store, HEAD_FILE);
    AUTO_FD head = open(path, O_RDONLY | O_CLOEXEC);
    struct ux_audit_check check = {.faults = faults};
    struct checker checker = {&check, head_read(head)};

    TRY(each_line(store, check_line, &checker));
    if (checker.last.number < checker.head.number)
        fault_missing(&checker, checker.head.number, "the log was truncated");
    if (head < 0)
        fault(&checker, checker.line
                            ? HEAD_FILE " is missing, so the log may have been truncated"
                            : "there is no log: nothing has run here yet, or it was removed");
    g_strlcpy(check.hash, checker.last.hash, sizeof check.hash);
    *ret = check;
    g_steal_pointer(&faults);
    return 0;
}
