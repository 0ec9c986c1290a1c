#include "sys/background.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ux/error.h"

void background_enable(struct background_task *task, char **argv)
{
    task->is_enabled = g_strcmp0(argv[0], task->name) != 0 || !argv[1];
    if (task->is_enabled)
        return;
    /* The task runs in a grandchild of the process that started it, which need never wait for it.
     */
    if (fork() != 0)
        _exit(0);
    prctl(PR_SET_NAME, task->name);
    _exit(task->run(argv + 1) < 0);
}

int background_start(struct background_task *task, int fd, char *const *arguments)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    pid_t child;

    if (!task->is_enabled)
        return -ENOSYS;
    g_strv_builder_add(words, task->name);
    g_strv_builder_addv(words, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(words);

    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, fd, BACKGROUND_FD);
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        posix_spawn_file_actions_addopen(&files, standard, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, BACKGROUND_FD + 1);
    posix_spawn_file_actions_addchdir_np(&files, "/");
    const int r = -posix_spawn(&child, "/proc/self/exe", &files, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);

    const pid_t previous = r == 0 ? atomic_exchange(&task->launcher, child) : 0;
    if (previous > 0)
        waitpid(previous, NULL, 0);
    return r;
}
