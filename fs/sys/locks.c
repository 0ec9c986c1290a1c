#include "sys/locks.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "sys/attr.h"
#include "ux/error.h"
#include "ux/scope.h"

enum {
    SHORTEST_PAUSE_MICROSECONDS = 100,
    LONGEST_PAUSE_MICROSECONDS = 4000,
    CHECK_MICROSECONDS = G_USEC_PER_SEC,
};

bool locks_process_is_stopped(pid_t process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", process), *text = NULL;
    const char *name_end = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;

    return name_end && g_str_has_prefix(name_end, ") T");
}

/*
 * On Btrfs the device in /proc/locks differs from that of stat(2), so a lock is matched by its
 * inode number alone. This confirms the match by the descriptors of the lock's holder.
 */
static bool has_open(pid_t process, const struct stat *file)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", process);
    struct attr attr;
    struct place place;

    EACH_NAME_IN (name, path) {
        g_autofree char *link = g_build_filename(path, name, NULL);
        AUTO_FD fd = open(link, O_PATH | O_CLOEXEC);

        if (fd >= 0 && attr_read(fd, "", &attr, &place) == 0 && attr.ino == file->st_ino &&
            place.device == file->st_dev)
            return true;
    }
    return false;
}

pid_t file_lock_stopped_holder(int fd)
{
    g_autofree char *text = NULL;
    struct stat file;

    if (fstat(fd, &file) < 0 || !g_file_get_contents("/proc/locks", &text, NULL, NULL))
        return 0;

    /* As in "1: FLOCK  ADVISORY  WRITE 1234 fe:00:5678 0 EOF". */
    g_autofree char *pattern =
        g_strdup_printf("^\\d+: FLOCK +\\w+ +\\w+ +(\\d+) \\w+:\\w+:%ju ", (uintmax_t)file.st_ino);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *number = g_match_info_fetch(match, 1);
        const pid_t holder = (pid_t)g_ascii_strtoll(number, NULL, 10);

        if (locks_process_is_stopped(holder) && has_open(holder, &file))
            return holder;
    }
    return 0;
}

int file_lock_patiently(int fd, int operation)
{
    int64_t check_at = g_get_monotonic_time() + CHECK_MICROSECONDS;
    pid_t stopped = 0;

    for (unsigned long pause = SHORTEST_PAUSE_MICROSECONDS;;
         pause = MIN(pause * 2, LONGEST_PAUSE_MICROSECONDS)) {
        const int r = SYS(flock(fd, operation | LOCK_NB));

        if (r != -EWOULDBLOCK)
            return r;
        g_usleep(pause);
        if (g_get_monotonic_time() < check_at)
            continue;

        const pid_t before = stopped;
        stopped = file_lock_stopped_holder(fd);
        if (stopped && stopped == before)
            return -EDEADLK;
        check_at = g_get_monotonic_time() + CHECK_MICROSECONDS;
    }
}

int locks_refuse_stopped(pid_t process, const char *what)
{
    return ux_remedy(ux_refuse(-EDEADLK, "process %d is stopped, and it has %s", process, what),
                     "let it go on with `fg` or `kill -CONT %d`, or end it", process);
}
