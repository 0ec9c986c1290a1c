#include "git/program.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include "ux/error.h"
#include "ux/path.h"
#include "ux/scope.h"

static char **make_environment(enum git_environment kind)
{
    static const char *const bare[] = {"GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=/dev/null", NULL};
    char **environment = kind == GIT_ENVIRONMENT_USERS
                             ? g_environ_unsetenv(g_get_environ(), "GIT_CONFIG")
                             : g_strdupv((char **)bare);

    return g_environ_setenv(environment, "PATH", "/usr/local/bin:/usr/bin:/bin", true);
}

int git_program_run(const char *const *command, enum git_environment kind, GBytes **output)
{
    /* A file in memory cannot fill up and block git, as a pipe can. */
    AUTO_FD out = TRY_AS(SYS(memfd_create("git", MFD_CLOEXEC)), "cannot run git");
    g_auto(GStrv) environment = make_environment(kind);
    g_autoptr(GError) error = NULL;
    char *text;
    size_t size;
    int status;
    GPid git;

    if (!g_spawn_async_with_fds("/", (char **)command, environment,
                                G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_DO_NOT_REAP_CHILD |
                                    G_SPAWN_STDERR_TO_DEV_NULL,
                                NULL, NULL, &git, -1, out, -1, &error))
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
