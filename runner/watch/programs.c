/*
 * Judges the programs that a job runs. The calling process can change its memory after that has
 * been read, so this makes a record, and is not a security boundary.
 */
#include <fcntl.h>
#include <linux/audit.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "ux/error.h"
#include "ux/path.h"
#include "ux/text.h"
#include "watch/internal.h"

enum {
    PIECE = 256 /* divides a page, so that no read runs into one that is not mapped */
};

static int peek(pid_t pid, uint64_t address, void *buffer, size_t size)
{
    struct iovec ours = {buffer, size}, theirs = {(void *)(uintptr_t)address, size};
    return (size_t)TRY(SYS(process_vm_readv(pid, &ours, 1, &theirs, 1, 0))) == size ? 0 : -EFAULT;
}

/* Appends the string at ADDRESS, but stops once TEXT is longer than a record has room for. */
static int peek_text(pid_t pid, uint64_t address, GString *text)
{
    char piece[PIECE];

    for (size_t size = 0, length = 0; length == size && text->len <= UX_AUDIT_TEXT_MAX;
         address += size) {
        size = PIECE - address % PIECE;
        TRY(peek(pid, address, piece, size));
        length = strnlen(piece, size);
        g_string_append_len(text, piece, (ssize_t)length);
    }
    return 0;
}

static char *peek_arguments(const struct seccomp_notif *call, uint64_t list)
{
    const size_t width = call->data.arch & __AUDIT_ARCH_64BIT ? sizeof(uint64_t) : sizeof(uint32_t);
    GString *line = g_string_new(NULL);

    for (uint64_t address = 0; line->len <= UX_AUDIT_TEXT_MAX &&
                               peek((pid_t)call->pid, list, &address, width) == 0 && address;
         list += width) {
        g_autoptr(GString) word = g_string_new(NULL);
        peek_text((pid_t)call->pid, address, word);
        ux_text_add_word(line, word->str);
    }
    return g_string_free(line, false);
}

/* A path through /proc that leads to the file that process PID means by NAME in DIRECTORY. */
static char *proc_path(pid_t pid, int directory, const char *name)
{
    const char *own = ux_path_below(name, "/proc/self"),
               *descriptor = ux_path_below(name, "/dev/fd");

    if (own || descriptor)
        return g_strdup_printf("/proc/%d/%s%s", pid, own ? "" : "fd/", own ?: descriptor);
    if (*name == '/' || directory == AT_FDCWD)
        return g_strdup_printf("/proc/%d/%s/%s", pid, *name == '/' ? "root" : "cwd", name);
    return g_strdup_printf("/proc/%d/fd/%d%s%s", pid, directory, *name ? "/" : "", name);
}

static char *path_of(const char *through, mode_t type)
{
    AUTO_FD fd = open(through, O_PATH | O_CLOEXEC);
    struct stat status;

    return fd >= 0 && fstat(fd, &status) == 0 && (status.st_mode & S_IFMT) == type
               ? g_file_read_link(file_fd_path(fd).text, NULL)
               : NULL;
}

/*
 * The real path of the directory, followed by the last name as it was given, even if that is a
 * link.
 */
static char *as_called(const char *through)
{
    g_autofree char *above = g_path_get_dirname(through), *directory = path_of(above, S_IFDIR);
    return ux_path_join(directory ?: "/", ux_path_name(through));
}

static enum ux_verdict judge_unread(const struct watcher *watcher)
{
    struct ux_ruling ruling = {ux_policy_limits(watcher->policy, UX_EXEC) ? UX_BLOCK : UX_ALLOW,
                               "the job's memory cannot be read, to see which program it is"};

    watch_send_finding(watcher->findings, &(struct ux_event){UX_EVENT_EXEC, "?", .ruling = ruling});
    return ruling.verdict;
}

/* Hooks and the API run these two, which can do nothing that the job cannot. */
static bool is_own(const struct watcher *watcher, const char *through)
{
    struct stat status;

    for (size_t i = 0; i < G_N_ELEMENTS(watcher->own) && stat(through, &status) == 0; i++)
        if (status.st_dev == watcher->own[i].st_dev && status.st_ino == watcher->own[i].st_ino)
            return true;
    return false;
}

/* THROUGH leads to the program, and LINE has its arguments. */
static enum ux_verdict judge_file(const struct watcher *watcher, const char *through,
                                  const char *line)
{
    g_autofree char *path = path_of(through, S_IFREG);

    if (!path)
        return UX_ALLOW; /* a search of PATH, which the kernel is about to fail */

    g_autofree char *called =
        ux_policy_limits(watcher->policy, UX_EXEC) ? as_called(through) : NULL;
    struct ux_ruling ruling = ux_policy_on_program(watcher->policy, path, called ?: path);

    if (ux_refuses(ruling.verdict) && ruling.cause == UX_CAUSE_DEFAULT && is_own(watcher, through))
        ruling = (struct ux_ruling){UX_ALLOW};
    watch_send_finding(watcher->findings, &(struct ux_event){UX_EVENT_EXEC, path, line, ruling});
    return ruling.verdict;
}

/* The pass does not go with the exec itself, since the job could read that call's arguments in
 * /proc. */
int watch_announce_exec(const struct watcher *watcher, const char *program, char *const *words)
{
    g_autoptr(GString) line = g_string_new(NULL);

    for (; *words && line->len <= UX_AUDIT_TEXT_MAX; words++)
        ux_text_add_word(line, *words);
    if (ux_refuses(judge_file(watcher, program, line->str)))
        return -EACCES;
    syscall(SYS_setns, WATCH_NO_NAMESPACE, 0, watcher->pass);
    return 0;
}

enum ux_verdict watch_judge_program(const struct watcher *watcher, const struct seccomp_notif *call,
                                    bool is_at)
{
    const __u64 *arguments = call->data.args + is_at;
    const pid_t pid = (pid_t)call->pid;
    g_autoptr(GString) name = g_string_new(NULL);

    const bool is_judged = g_hash_table_remove(watcher->judged, GUINT_TO_POINTER(call->pid));

    if (peek_text(pid, arguments[0], name) < 0)
        return is_judged ? UX_ALLOW : judge_unread(watcher);

    g_autofree char *through =
        proc_path(pid, is_at ? (int)call->data.args[0] : AT_FDCWD, name->str);
    g_autofree char *line = peek_arguments(call, arguments[1]);
    return judge_file(watcher, through, line);
}
