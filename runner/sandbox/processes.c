/* What a command has left running, as /proc shows it. Runs in init, which may wait on the view. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "sandbox/internal.h"

enum {
    FILES_REPORTED = 8 /* of one process */
};

/* A process of the job's can take a monitor's name, but cannot get back into init's namespace. */
bool sandbox_is_own_process(int processes, const char *process)
{
    g_autofree char *comm = ux_path_join(process, "comm"),
                    *namespace = ux_path_join(process, "ns/user");
    AUTO_FD fd = openat(processes, comm, O_RDONLY | O_CLOEXEC);
    struct stat own, init;
    char name[16] = "";

    if (strcmp(process, "1") == 0)
        return true;
    if (read(fd, name, sizeof name - 1) <= 0 || strcmp(name, MONITOR_NAME "\n") != 0)
        return false;
    return fstatat(processes, namespace, &own, 0) < 0 ||
           (fstatat(processes, "1/ns/user", &init, 0) == 0 && own.st_ino == init.st_ino);
}

/* The directories in /proc of all processes but init and the monitors. */
static GPtrArray *list_processes(void)
{
    GPtrArray *processes = ux_list_new();

    AUTO_FD proc = open("/proc", O_PATH | O_CLOEXEC);

    EACH_NAME_IN (name, "/proc")
        if (proc >= 0 && g_ascii_isdigit(*name) && !sandbox_is_own_process(proc, name))
            g_ptr_array_add(processes, ux_path_join("/proc", name));
    return processes;
}

/* Reads a file of PROCESS in /proc. The text is empty if the process is gone. SIZE may be NULL. */
static char *read_about(const char *process, const char *name, size_t *size)
{
    g_autofree char *path = ux_path_join(process, name);
    char *text;

    return g_file_get_contents(path, &text, size, NULL) ? text : g_strdup("");
}

static bool is_gc(const char *process)
{
    size_t size = 0;
    g_autofree char *line = read_about(process, "cmdline", &size);
    bool is_value = false;

    if (strcmp(ux_path_name(line), "git") != 0)
        return false;
    for (const char *word = strchr(line, '\0') + 1; word < line + size; word += strlen(word) + 1) {
        if (*word != '-' && !is_value)
            return strcmp(word, "gc") == 0 || strcmp(word, "maintenance") == 0;
        is_value = g_ascii_strcasecmp(word, "-c") == 0;
    }
    return false;
}

bool processes_include_gc(void)
{
    g_autoptr(GPtrArray) processes = list_processes();

    EACH (const char, process, processes)
        if (is_gc(process))
            return true;
    return false;
}

/*
 * Takes PATH. A stream that the user redirected has a path in the workspace too, but is the host's
 * file, and so is on another device. A deleted file is left out, since its path no longer finds it.
 */
static void add_file(const struct sandbox_plan *plan, GPtrArray *files, char *path, dev_t device)
{
    struct stat status;

    if (path && files->len < FILES_REPORTED && ux_path_within_any(path, plan->committed) &&
        lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_dev == device &&
        !g_ptr_array_find_with_equal_func(files, path, g_str_equal, NULL))
        g_ptr_array_add(files, path);
    else
        g_free(path);
}

/* The mode of a descriptor's link says how it was opened. */
static void add_open_files(const struct sandbox_plan *plan, const char *process, GPtrArray *files)
{
    g_autofree char *directory = ux_path_join(process, "fd");

    EACH_NAME_IN (name, directory) {
        g_autofree char *link = ux_path_join(directory, name);
        struct stat status;

        if (lstat(link, &status) == 0 && status.st_mode & S_IWUSR && stat(link, &status) == 0)
            add_file(plan, files, g_file_read_link(link, NULL), status.st_dev);
    }
}

/* A line is: RANGE MODE OFFSET MAJOR:MINOR INODE PATH. */
static void add_mapped_files(const struct sandbox_plan *plan, const char *process, GPtrArray *files)
{
    g_autofree char *maps = read_about(process, "maps", NULL);

    for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
        g_auto(GStrv) fields = g_strsplit(line, " ", 6);
        char *colon;

        if (g_strv_length(fields) < 6 || !strchr(fields[1], 'w') || !strchr(fields[1], 's'))
            continue;
        const unsigned long major = strtoul(fields[3], &colon, 16);
        add_file(plan, files, g_strdup(g_strchug(fields[5])),
                 makedev(major, strtoul(colon + 1, NULL, 16)));
    }
}

static void report_process(const struct sandbox_plan *plan, const char *process, int channel)
{
    struct sandbox_news news = {SANDBOX_LEFTOVER,
                                .leftover.pid = (pid_t)strtol(ux_path_name(process), NULL, 10)};
    g_autoptr(GPtrArray) files = ux_list_new();
    g_autofree char *name = read_about(process, "comm", NULL);

    if (!*name)
        return;
    g_strlcpy(news.leftover.name, g_strchomp(name), sizeof news.leftover.name);
    add_open_files(plan, process, files);
    add_mapped_files(plan, process, files);
    if (files->len == 0)
        channel_send_news(channel, &news);
    EACH (const char, file, files) {
        g_strlcpy(news.leftover.file, file, sizeof news.leftover.file);
        channel_send_news(channel, &news);
    }
}

void processes_report(const struct sandbox_plan *plan, int channel)
{
    g_autoptr(GPtrArray) processes = list_processes();

    EACH (const char, process, processes)
        report_process(plan, process, channel);
}
