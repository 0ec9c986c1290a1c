#include "rig.h"

#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "sys/files.h"
#include "ux/path.h"
#include "ux/scope.h"

enum {
    FILES_PER_DIRECTORY = 100,
    FILE_SIZE = 1024,
    MOST_WORDS = 16
};

void rig_check(bool good, const char *what)
{
    if (!good)
        err(1, "%s", what);
}

double rig_milliseconds(void)
{
    return (double)g_get_monotonic_time() / 1000;
}

void rig_begin(void)
{
    rig_check(unshare(CLONE_NEWNS) == 0, "cannot make a mount namespace, which takes root");
    rig_check(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0, "cannot make mounts private");
    rig_check(mount("bench", "/mnt", "tmpfs", 0, NULL) == 0, "cannot mount a tmpfs");
    rig_check(mkdir(RIG_VIEW, 0755) == 0 && mkdir("/mnt/home", 0755) == 0, "/mnt");
    setenv("HOME", "/mnt/home", true);
}

/* Until the command exits, and not until all that it left running has closed its output. */
double rig_run(const char *program, ...)
{
    const char *words[MOST_WORDS] = {program};
    AUTO_FD output = memfd_create("output", MFD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    va_list arguments;
    char said[1024] = "";
    int status = -1;
    pid_t child;

    va_start(arguments, program);
    for (size_t i = 1; i + 1 < MOST_WORDS && words[i - 1]; i++)
        words[i] = va_arg(arguments, const char *);
    va_end(arguments);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);

    double start = rig_milliseconds();
    if (posix_spawnp(&child, program, &actions, NULL, (char **)words, environ) == 0)
        waitpid(child, &status, 0);
    double took = rig_milliseconds() - start;

    posix_spawn_file_actions_destroy(&actions);
    file_read(output, said, sizeof said - 1, 0);
    if (status != 0)
        errx(1, "%s failed: %s", program, *said ? said : "is it installed?");
    return took;
}

double rig_script(const char *directory, const char *script)
{
    return rig_run("env", "-C", directory, "sh", "-ec", script, NULL);
}

struct disk rig_disk_open(const char *type)
{
    static unsigned serial;
    struct disk disk = {.type = type, .top = g_strdup_printf("/mnt/%s-%u", type, serial++)};
    g_autofree char *mkfs = g_strconcat("mkfs.", type, NULL);
    AUTO_FD image = open(g_getenv("TMPDIR") ?: "/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), image);

    rig_check(image >= 0 && ftruncate(image, 16LL << 30) == 0, "cannot make an image");
    rig_check(mkdir(disk.top, 0755) == 0, disk.top);
    if (g_str_equal(type, "ext4"))
        rig_run(mkfs, "-q", "-E", "lazy_itable_init=0,lazy_journal_init=0", path, NULL);
    else
        rig_run(mkfs, "-q", path, NULL);
    rig_run("mount", "--no-canonicalize", "-o", "loop", path, disk.top, NULL);
    disk.workspace = ux_path_join(disk.top, "work");
    disk.stores = ux_path_join(disk.top, "stores");
    rig_disk_use(&disk);
    rig_run(UXFS, "init", disk.workspace, NULL);
    return disk;
}

void rig_disk_use(const struct disk *disk)
{
    setenv("UXFS_STORE", disk->stores, true);
}

void rig_disk_close(struct disk *disk)
{
    rig_check(umount2(disk->top, MNT_DETACH) == 0, disk->top);
    g_free(disk->top);
    g_free(disk->workspace);
    g_free(disk->stores);
}

void rig_write(const char *top, unsigned number, bool sync)
{
    static unsigned serial;
    g_autofree char *path =
        g_strdup_printf("%s/d%u/f%u", top, number / FILES_PER_DIRECTORY, number);
    g_autofree char *directory = g_path_get_dirname(path);
    char text[FILE_SIZE + 1];

    if (number % FILES_PER_DIRECTORY == 0)
        g_mkdir_with_parents(directory, 0755);
    AUTO_FD fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    g_snprintf(text, sizeof text, "%*u\n", FILE_SIZE - 1, serial++);
    rig_check(fd >= 0 && write(fd, text, FILE_SIZE) == FILE_SIZE && (!sync || fsync(fd) == 0),
              path);
}

void rig_fill(const char *top, unsigned files)
{
    for (unsigned i = 0; i < files; i++)
        rig_write(top, i, false);
}
