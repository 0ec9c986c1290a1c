#include "support/world.h"

#include <fcntl.h>
#include <glib.h>
#include <grp.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A tmpfs covers this directory in the test's own mount namespace. */
#define TOP "/mnt"

enum {
    USER_ID = 4242,
    SKIPPED = 77,       /* the status of `need` */
    SHOWN_BYTES = 6000, /* of a failed scenario's output */
};

static bool world_as_user;

static _Noreturn void become_script(bool as_user, const char *script)
{
    const char *environment[] = {
        "PATH=" TOP "/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
        "BASH_ENV=" TOP "/bin/prelude.sh",
        "T=" TOP "/disk",
        "W=" TOP "/disk/work",
        "V=" TOP "/disk/view",
        "HOME=" TOP "/disk/home",
        "TESTS=" TOP "/tests",
        "DBUS_SYSTEM_BUS_ADDRESS=unix:path=" TOP "/bus", /* never the machine's own */
        "LC_ALL=C.UTF-8",
        "ASAN_OPTIONS=log_path=" TOP "/reports/asan",
        "LSAN_OPTIONS=print_suppressions=0:suppressions=" TOP "/tests/support/leaks.supp",
        "UBSAN_OPTIONS=log_path=" TOP "/reports/ubsan:halt_on_error=1:print_stacktrace=1",
        "G_SLICE=always-malloc",
        "G_DEBUG=fatal-criticals",
        NULL,
    };
    g_autofree char *whole = g_strconcat("[ ! -d $W ] || cd $W; ", script, NULL);
    const char *command[] = {"timeout",  "-sKILL", "400", "bash", "-euo",
                             "pipefail", "-c",     whole, NULL};

    if (!freopen("/dev/null", "r", stdin) || !freopen(TOP "/out", "w", stdout) ||
        !freopen(TOP "/said", "w", stderr) || chdir("/") < 0)
        _exit(99);
    if (as_user && (setgroups(0, NULL) < 0 || setgid(USER_ID) < 0 || setuid(USER_ID) < 0))
        _exit(99);
    closefrom(STDERR_FILENO + 1);
    execvpe(command[0], (char **)command, (char **)environment);
    _exit(99);
}

/* Files, not pipes: a server that keeps its output open must not hold up the test. */
static int execute(bool as_user, const char *script, char **out, char **said)
{
    int status = -1;

    unlink(TOP "/out");
    unlink(TOP "/said");
    pid_t child = fork();
    if (child == 0)
        become_script(as_user, script);
    waitpid(child, &status, 0);
    g_file_get_contents(TOP "/out", out, NULL, NULL);
    g_file_get_contents(TOP "/said", said, NULL, NULL);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void world_expect(const char *where, bool as_root, const char *script, int status, const char *out,
                  const char *said)
{
    g_autofree char *got_out = NULL, *got_said = NULL;
    int got = execute(world_as_user && !as_root, script, &got_out, &got_said);
    bool good = got == status && got_out && got_said && (!out || strcmp(out, got_out) == 0) &&
                (!said || strstr(got_said, said));

    if (!good) {
        fprintf(stderr,
                "\n%s\n$ %s\n-- status %d, expected %d\n-- output:\n%.4000s-- expected:\n%s\n"
                "-- errors:\n%.4000s-- expected among them: %s\n",
                where, script, got, status, got_out ?: "", out ?: "(any)", got_said ?: "",
                said ?: "(any)");
        world_is_clean();
    }
    cr_assert(good, "%s", where);
}

/* The build and the source may lie under TOP, or where an ordinary user cannot reach them. */
static void enter_namespaces(void)
{
    cr_assert(unshare(CLONE_NEWNS | CLONE_NEWNET) == 0, "the tests must run as root");
    cr_assert(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    int build = open_tree(AT_FDCWD, BUILD_DIRECTORY, OPEN_TREE_CLONE);
    int source = open_tree(AT_FDCWD, SOURCE_DIRECTORY, OPEN_TREE_CLONE);

    cr_assert(mount("world", TOP, "tmpfs", 0, "mode=755,size=8g") == 0);
    cr_assert(mkdir(TOP "/build", 0755) == 0 && mkdir(TOP "/source", 0755) == 0);
    cr_assert(move_mount(build, "", AT_FDCWD, TOP "/build", MOVE_MOUNT_F_EMPTY_PATH) == 0);
    cr_assert(move_mount(source, "", AT_FDCWD, TOP "/source", MOVE_MOUNT_F_EMPTY_PATH) == 0);
    close(build);
    close(source);
}

void world_begin(const char *filesystem, bool as_user)
{
    g_autofree char *script = g_strdup_printf("bash " TOP "/source/tests/support/world.sh %s %d",
                                              filesystem, as_user ? USER_ID : 0);

    umask(022);
    enter_namespaces();
    world_as_user = as_user;
    run_as_root(script);
}

static void skip(const char *remedy)
{
    cr_assert(!g_getenv("CI"), "%s", remedy);
    cr_skip_test("%s", remedy);
}

void world_need(const char *path, const char *remedy)
{
    if (access(path, F_OK) < 0)
        skip(remedy);
}

static const char *end_of(const char *text)
{
    const size_t length = text ? strlen(text) : 0;
    return text ? text + length - MIN(length, SHOWN_BYTES) : "";
}

void world_scenario(const char *suite, const char *name)
{
    g_autofree char *script =
        g_strdup_printf(". $TESTS/support/checks.sh; . $TESTS/scenarios/%s.sh; %s", suite, name);
    g_autofree char *out = NULL, *said = NULL;
    const int status = execute(world_as_user, script, &out, &said);

    if (status == SKIPPED)
        skip(end_of(out));
    if (status != 0) {
        fprintf(stderr, "\n%s: status %d\n-- output:\n%s-- errors:\n%s", name, status, end_of(out),
                end_of(said));
        world_is_clean();
    }
    cr_assert(status == 0, "tests/scenarios/%s.sh: %s", suite, name);
}

bool world_is_clean(void)
{
    g_autofree char *out = NULL, *said = NULL;
    int status = execute(false, "take_down", &out, &said);

    fputs(out ?: "", stderr);
    return status == 0;
}
