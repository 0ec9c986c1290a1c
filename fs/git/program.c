#include "git/program.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include "sys/files.h"
#include "ux/error.h"
#include "ux/scope.h"

static char **make_environment(enum git_environment kind)
{
    static const char *const bare[] = {"GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=/dev/null", NULL};
    char **environment = kind == GIT_ENVIRONMENT_USERS
                             ? g_environ_unsetenv(g_get_environ(), "GIT_CONFIG")
                             : g_strdupv((char **)bare);

    return g_environ_setenv(environment, "PATH", "/usr/local/bin:/usr/bin:/bin", true);
}

/* Files in memory cannot fill up as pipes do. */
static int make_file(GBytes *bytes)
{
    AUTO_FD fd = TRY(SYS(memfd_create("git", MFD_CLOEXEC)));

    if (bytes)
        TRY(file_write(fd, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0));
    return fd_take(&fd);
}

int git_program_run(const char *const *command, enum git_environment kind, GBytes *input,
                    GBytes **output)
{
    AUTO_FD in = TRY_AS(make_file(input), "cannot run git");
    AUTO_FD out = TRY_AS(make_file(NULL), "cannot run git");
    g_auto(GStrv) environment = make_environment(kind);
    g_autoptr(GError) error = NULL;
    char *text;
    size_t size;
    int status;
    GPid git;

    if (!g_spawn_async_with_fds("/", (char **)command, environment,
                                G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_DO_NOT_REAP_CHILD |
                                    G_SPAWN_STDERR_TO_DEV_NULL,
                                NULL, NULL, &git, in, out, -1, &error))
        return ux_remedy(ux_refuse(-ENOENT, "cannot run git: %s", error->message), "install git");
    TRY_AS(SYS(TEMP_FAILURE_RETRY(waitpid(git, &status, 0))), "cannot wait for git");
    if (!WIFEXITED(status))
        return ux_refuse(-EIO, "git was ended by signal %d", WTERMSIG(status));
    if (output && !g_file_get_contents(file_fd_path(out).text, &text, &size, &error))
        return ux_refuse(-EIO, "%s", error->message);
    if (output)
        *output = g_bytes_new_take(text, size);
    return WEXITSTATUS(status);
}
