/* Reading the log, and checking its chain. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "audit/segments.h"
#include "ux/path.h"

enum {
    FAULTS_MAX = 100
};

/* A pass over all the files of a log, oldest first. */
struct pass {
    int (*visit)(struct pass *pass, const struct log_line *line);
    void (*note_damage)(struct pass *pass); /* called if a segment cannot be decompressed */
    char *segment; /* the segment being read, or NULL for the current log */
    uint64_t line; /* counted within that file */
    int stopped;   /* what a visit failed with */
};

static int visit_line(void *context, const struct log_line *line)
{
    struct pass *pass = context;

    pass->line++;
    return pass->stopped = MIN(pass->visit(pass, line), 0);
}

/*
 * Opens the current log, or gives -ENOENT for it, and lists the segments before it. This takes no
 * lock, so as not to delay a writer, and tries again if the log was rotated meanwhile.
 */
static int open_files(int store, int *log, GArray **segments)
{
    do {
        fd_close(log);
        g_clear_pointer(segments, g_array_unref);
        *log = ux_path_open(store, LOG_FILE, O_RDONLY);
        TRY(*log == -ENOENT ? 0 : *log);
        TRY(segments_list(store, segments));
    } while (!log_is_current(store, *log));
    return 0;
}

static int read_segment(const char *path, int store, uint64_t number, struct pass *pass)
{
    int r = segments_read(store, number, &pass->segment, visit_line, pass);

    if (r == UX_DAMAGED && !pass->stopped) {
        pass->note_damage(pass);
        r = 0;
    } else if (r < 0 && !pass->stopped) {
        r = ux_fail(r, "cannot read %s/%s", path, pass->segment);
    }
    g_clear_pointer(&pass->segment, g_free);
    pass->line = 0;
    return r;
}

/* A missing log has no lines. */
static int each_line(const char *path, struct pass *pass)
{
    AUTO_FD store = SYS(open(path, O_PATH | O_DIRECTORY | O_CLOEXEC));
    g_autoptr(GArray) segments = NULL;
    AUTO_FD log = -1;

    if (store == -ENOENT)
        return 0;
    TRY_AS(store < 0 ? store : open_files(store, &log, &segments),
           "cannot read the audit log in %s", path);
    for (unsigned i = 0; i < segments->len; i++)
        TRY(read_segment(path, store, g_array_index(segments, uint64_t, i), pass));

    const int r = log < 0 ? 0 : encoding_read_plain(log, visit_line, pass);
    return r < 0 && !pass->stopped ? ux_fail(r, "cannot read %s/" LOG_FILE, path) : r;
}

struct reader {
    struct pass pass; /* first, so that a pass can be cast to its reader */
    int (*visit)(void *context, json_t *record);
    void *context;
    char *damaged; /* the first damaged segment, or NULL */
};

static int decode(struct pass *pass, const struct log_line *line)
{
    const struct reader *reader = (struct reader *)pass;
    g_autoptr(json_t) record = json_loadb(line->text, line->length, 0, NULL);

    return json_is_object(record) ? reader->visit(reader->context, record) : 0;
}

static void remember_damage(struct pass *pass)
{
    struct reader *reader = (struct reader *)pass;

    if (!reader->damaged)
        reader->damaged = g_strdup(pass->segment);
}

int ux_audit_read(const char *store, int (*visit)(void *context, json_t *record), void *context)
{
    struct reader reader = {{decode, remember_damage}, visit, context};
    const int r = each_line(store, &reader.pass);
    g_autofree char *damaged = reader.damaged;

    if (r < 0 || !damaged)
        return r;
    return ux_remedy(
        ux_refuse(UX_DAMAGED, "%s/%s is damaged, so its records are left out", store, damaged),
        "restore that file from a backup, or move it away to go on without its records");
}

struct checker {
    struct pass pass; /* first, as in a reader */
    struct ux_audit_check *check;
    struct link head, last;
    uint64_t unproven; /* the first record after the last stored hash, or 0 */
    char *stray; /* names the first line since the last record that is not a record; or NULL */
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

static void fault_damage(struct pass *pass)
{
    fault((struct checker *)pass, "%s is damaged", pass->segment);
}

static void check_link(struct checker *checker, const struct log_line *line,
                       const struct link *link)
{
    if (link->number > checker->last.number + 1) {
        fault_missing(checker, link->number - 1, "removed from the log");
    } else if (link->number <= checker->last.number) {
        fault(checker, "record %" PRIu64 " is out of order, or repeated", link->number);
    } else if ((!line->is_derived && !chain_follows(line->text, line->length, &checker->last)) ||
               (link->number == checker->head.number &&
                strcmp(link->hash, checker->head.hash) != 0)) {
        if (checker->unproven)
            fault(checker, "one of records %" PRIu64 " to %" PRIu64 " was edited",
                  checker->unproven, link->number);
        else
            fault(checker, "record %" PRIu64 " was edited", link->number);
    }
}

static int check_line(struct pass *pass, const struct log_line *line)
{
    struct checker *checker = (struct checker *)pass;
    struct link link;

    if (!chain_parse(line->text, line->length, &link)) {
        if (!checker->stray)
            checker->stray = g_strdup_printf("line %" PRIu64 "%s%s", pass->line,
                                             pass->segment ? " of " : "", pass->segment ?: "");
        return 0;
    }
    if (checker->stray && !strstr(line->text, ",\"after_torn_write\":true"))
        fault(checker, "%s is not a record", checker->stray);
    if (strstr(line->text, ",\"head_was_missing\":true"))
        fault(checker, HEAD_FILE " was removed before record %" PRIu64, link.number);
    check_link(checker, line, &link);
    g_clear_pointer(&checker->stray, g_free);
    checker->unproven = line->is_derived ? checker->unproven ?: link.number : 0;
    checker->last = link;
    checker->check->records++;
    return 0;
}

/* The head is read first, so that records appended meanwhile cannot look like missing ones. */
int ux_audit_verify(const char *store, struct ux_audit_check *ret)
{
    g_autoptr(GPtrArray) faults = ux_list_new();
    g_autofree char *path = ux_path_join(store, HEAD_FILE);
    AUTO_FD head = open(path, O_RDONLY | O_CLOEXEC);
    struct ux_audit_check check = {.faults = faults};
    struct checker checker = {{check_line, fault_damage}, &check, chain_read_head(head)};
    const int r = each_line(store, &checker.pass);
    g_autofree char *stray = checker.stray;

    TRY(r);
    if (checker.last.number < checker.head.number)
        fault_missing(&checker, checker.head.number, "the log was truncated");
    if (head < 0)
        fault(&checker, check.records > 0 || stray
                            ? HEAD_FILE " is missing, so the log may have been truncated"
                            : "there is no log: nothing has run here yet, or it was removed");
    g_strlcpy(check.hash, checker.last.hash, sizeof check.hash);
    *ret = check;
    g_steal_pointer(&faults);
    return 0;
}
