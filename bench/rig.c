#include "rig.h"

#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ux/scope.h"

#define SCRATCH "/run"

enum {
    FILES_PER_DIRECTORY = 100,
    FILE_SIZE = 1024,
    MOST_WORDS = 16
};

void rig_check(gboolean good, const char *what)
{
    if (!good)
        err(1, "%s", what);
}

double rig_milliseconds(void)
{
    return (double)g_get_monotonic_time() / 1000;
}

const char *rig_begin(void)
{
    rig_check(unshare(CLONE_NEWNS) == 0, "cannot make a mount namespace, which takes root");
    rig_check(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0, "cannot make mounts private");
    rig_check(mount("bench", SCRATCH, "tmpfs", 0, NULL) == 0, "cannot mount a tmpfs");
    return SCRATCH;
}

double rig_run(const char *program, ...)
{
    const char *words[MOST_WORDS] = {program};
    g_autofree char *out = NULL, *said = NULL;
    va_list arguments;
    int status = -1;

    va_start(arguments, program);
    for (size_t i = 1; i + 1 < MOST_WORDS && words[i - 1]; i++)
        words[i] = va_arg(arguments, const char *); /* NOLINT(clang-analyzer-valist.*) */
    va_end(arguments);

    double start = rig_milliseconds();
    g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                 NULL, NULL, &out, &said, &status, NULL);
    double took = rig_milliseconds() - start;

    if (status != 0)
        errx(1, "%s failed: %s", program, said ?: "cannot run it");
    return took;
}

void rig_mount(const char *type, const char *directory)
{
    g_autofree char *mkfs = g_strconcat("mkfs.", type, NULL);
    AUTO_FD image = open(g_getenv("TMPDIR") ?: "/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), image);

    rig_check(image >= 0 && ftruncate(image, 16LL << 30) == 0, "cannot make an image");
    rig_check(g_mkdir_with_parents(directory, 0755) == 0, directory);
    if (g_str_equal(type, "ext4"))
        rig_run(mkfs, "-q", "-E", "lazy_itable_init=0,lazy_journal_init=0", path, NULL);
    else
        rig_run(mkfs, "-q", path, NULL);
    rig_run("mount", "--no-canonicalize", "-o", "loop", path, directory, NULL);
}

char *rig_file(const char *top, unsigned number)
{
    return g_strdup_printf("%s/d%u/f%u", top, number / FILES_PER_DIRECTORY, number);
}

void rig_write(const char *top, unsigned number)
{
    static unsigned serial;
    g_autofree char *path = rig_file(top, number);
    g_autofree char *directory = g_path_get_dirname(path);
    char text[FILE_SIZE + 1];

    if (number % FILES_PER_DIRECTORY == 0)
        mkdir(directory, 0755);
    AUTO_FD fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    g_snprintf(text, sizeof text, "%*u\n", FILE_SIZE - 1, serial++);
    rig_check(fd >= 0 && write(fd, text, FILE_SIZE) == FILE_SIZE, path);
}
