#include "support/world.h"

#include <criterion/hooks.h>
#include <fcntl.h>
#include <glib.h>
#include <grp.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

/* A tmpfs covers this directory in the test's own mount namespace. */
#define TOP "/mnt"
/* The files through which `as_root` of checks.sh has a command run. */
#define AS_ROOT TOP "/as-root"
/* The variable through which Criterion's runner tells the tests where their common files are. */
#define COMMON "WORLD_COMMON"
#define DISK_BYTES ((off_t)2 << 30)

enum {
    USER_ID = 4242,
    SKIPPED = 77,       /* the status of `need` */
    SHOWN_BYTES = 6000, /* of a failed scenario's output */
};

static bool world_as_user;

/* The script's output goes to the files `out` and `said` in DIRECTORY. They are files and not
 * pipes, since a server that keeps its output open must not hold up the test. */
static _Noreturn void become_script(bool as_user, const char *directory, const char *script)
{
    const char *given_seed = g_getenv("MODEL_SEED");
    g_autofree char *seed = given_seed ? g_strconcat("MODEL_SEED=", given_seed, NULL) : NULL;
    const char *environment[] = {
        "PATH=" TOP "/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
        "BASH_ENV=" TOP "/bin/prelude.sh",
        "T=" TOP "/disk",
        "W=" TOP "/disk/work",
        "V=" TOP "/disk/view",
        "HOME=" TOP "/disk/home",
        "TESTS=" TOP "/tests",
        "DBUS_SYSTEM_BUS_ADDRESS=unix:path=" TOP "/bus", /* never the machine's own */
        /* The other categories of C.UTF-8 act as those of C, and every program would load them. */
        "LC_CTYPE=C.UTF-8",
        /* UBSan may be built to trap, with SIGILL.
         * The leak checker of GCC 12 can misjudge where a loaded library keeps its thread-local
         * storage, and then crashes. It still finds those blocks as the loader's allocations. */
        "ASAN_OPTIONS=log_path=" TOP "/reports/asan:handle_sigill=1:intercept_tls_get_addr=0",
        "LSAN_OPTIONS=print_suppressions=0:suppressions=" TOP "/tests/support/leaks.supp",
        "UBSAN_OPTIONS=log_path=" TOP "/reports/ubsan:halt_on_error=1:print_stacktrace=1",
        /* A sweep ends a process in mid-step, with its threads unjoined. */
        "TSAN_OPTIONS=log_path=" TOP "/reports/tsan:report_thread_leaks=0",
        "STRIDE=" G_STRINGIFY(WORLD_STRIDE),
        "G_SLICE=always-malloc",
        "G_DEBUG=fatal-criticals",
        seed, /* the last, since it may be NULL */
        NULL,
    };
    g_autofree char *whole = g_strconcat("[ ! -d $W ] || cd $W; ", script, NULL);
    const char *command[] = {"timeout",  "-sKILL", "900", "bash", "-euo",
                             "pipefail", "-c",     whole, NULL};

    if (chdir(directory) < 0)
        _exit(99);
    unlink("out");
    unlink("said");
    if (!freopen("/dev/null", "r", stdin) || !freopen("out", "w", stdout) ||
        !freopen("said", "w", stderr) || chdir("/") < 0)
        _exit(99);
    if (as_user && (setgroups(0, NULL) < 0 || setgid(USER_ID) < 0 || setuid(USER_ID) < 0))
        _exit(99);
    closefrom(STDERR_FILENO + 1);
    execvpe(command[0], (char **)command, (char **)environment);
    _exit(99);
}

static pid_t start_script(bool as_user, const char *directory, const char *script)
{
    const pid_t child = fork();

    if (child == 0)
        become_script(as_user, directory, script);
    cr_assert(child > 0);
    return child;
}

static int await_script(pid_t child)
{
    int status = -1;

    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static int execute(bool as_user, const char *script, char **out, char **said)
{
    const int status = await_script(start_script(as_user, TOP, script));

    g_file_get_contents(TOP "/out", out, NULL, NULL);
    g_file_get_contents(TOP "/said", said, NULL, NULL);
    return status;
}

/* Runs a script in Criterion's runner, where there is no test to fail. */
static void execute_or_exit(const char *script)
{
    const char *command[] = {"sh", "-ec", script, "sh", BUILD_DIRECTORY, SOURCE_DIRECTORY, NULL};
    int status = -1;

    g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status,
                 NULL);
    if (status != 0) {
        fprintf(stderr, "failed: %s\n", script);
        exit(EXIT_FAILURE);
    }
}

/* The programs and tests/ are copied once for the whole run, so that any user can read them. */
ReportHook(PRE_ALL)(struct criterion_test_set *tests)
{
    char common[] = "/dev/shm/uncaged-XXXXXX";

    if (!g_mkdtemp(common) || !g_setenv(COMMON, common, true)) {
        perror(common);
        exit(EXIT_FAILURE);
    }
    execute_or_exit("cd $" COMMON "; mkdir bin; cp -r \"$2\"/tests tests\n"
                    "cp tests/support/prelude.sh \"$1\"/tests/model bin/\n"
                    "for program in uxfs uxrun uxd probe; do\n"
                    "    cp \"$1/tests/$program.copy\" bin/$program\n"
                    "done\n"
                    "chmod -R a+rX bin tests");
}

ReportHook(POST_ALL)(struct criterion_global_stats *results)
{
    execute_or_exit("rm -r $" COMMON);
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

static void make_directory(const char *path, mode_t mode, uid_t owner)
{
    cr_assert(mkdir(path, 0) == 0 && chmod(path, mode) == 0 && chown(path, owner, owner) == 0,
              "cannot make %s", path);
}

static void make_file(const char *path, const char *text, uid_t owner)
{
    cr_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL) &&
                  chown(path, owner, owner) == 0,
              "cannot make %s", path);
}

/* Shows a common directory at TOP/NAME. An overlay keeps what the test writes there to itself. It
 * also has its own device number, by which `is_running` tells this test's processes from others. */
static void borrow_directory(const char *name)
{
    g_autofree char *target = g_strconcat(TOP "/", name, NULL);
    g_autofree char *upper = g_strconcat(TOP "/layers/", name, NULL);
    g_autofree char *work = g_strconcat(upper, "-work", NULL);
    g_autofree char *options = g_strdup_printf("lowerdir=%s/%s,upperdir=%s,workdir=%s",
                                               g_getenv(COMMON), name, upper, work);

    make_directory(target, 0755, 0);
    make_directory(upper, 0755, 0);
    make_directory(work, 0755, 0);
    cr_assert(mount("world", target, "overlay", 0, options) == 0, "the tests need overlayfs");
}

/* An account, and the /dev/fuse that udev would have made. */
static void admit_user(void)
{
    g_autofree char *accounts = NULL;

    cr_assert(g_file_get_contents("/etc/passwd", &accounts, NULL, NULL));
    g_autofree char *with_tester = g_strdup_printf("%stester:x:%d:%d::" TOP "/disk/home:/bin/sh\n",
                                                   accounts, USER_ID, USER_ID);

    make_file(TOP "/passwd", with_tester, 0);
    cr_assert(mount(TOP "/passwd", "/etc/passwd", NULL, MS_BIND, NULL) == 0);
    cr_assert(mknod(TOP "/fuse", S_IFCHR, makedev(10, 229)) == 0 && chmod(TOP "/fuse", 0666) == 0);
    cr_assert(mount(TOP "/fuse", "/dev/fuse", NULL, MS_BIND, NULL) == 0);
}

static void make_disk(const char *filesystem, uid_t owner)
{
    const bool is_btrfs = g_str_equal(filesystem, "btrfs");
    g_autofree char *script =
        g_strdup_printf("mkfs.%s -q $T.img; mount -t %s -o loop $T.img $T; %s", filesystem,
                        filesystem, is_btrfs ? "btrfs -q subvolume create $W" : "");
    g_autofree char *out = NULL, *said = NULL;

    make_directory(TOP "/disk", 0755, 0);
    make_file(TOP "/disk.img", "", 0);
    cr_assert(truncate(TOP "/disk.img", DISK_BYTES) == 0);
    cr_assert(execute(false, script, &out, &said) == 0, "cannot make the test's disk: %s", said);

    cr_assert(chown(TOP "/disk", owner, owner) == 0);
    make_directory(TOP "/disk/home", 0755, owner);
    make_directory(TOP "/disk/view", 0755, owner);
    if (is_btrfs) {
        cr_assert(chown(TOP "/disk/work", owner, owner) == 0);
    } else {
        make_directory(TOP "/disk/work", 0755, owner);
        cr_assert(chown(TOP "/disk/lost+found", owner, owner) == 0);
    }
    make_file(TOP "/disk/home/.gitconfig",
              "[user]\nname = Test\nemail = test@example.org\n[init]\ndefaultBranch = main\n",
              owner);
}

/* Thousands of tests pay for this, so it starts as few programs as it can. */
void world_begin(const char *filesystem, bool as_user)
{
    umask(022);
    enter_namespaces();
    world_as_user = as_user;
    make_directory(TOP "/notes", 01777, 0);
    make_directory(TOP "/reports", 01777, 0);
    make_directory(TOP "/layers", 0700, 0);
    borrow_directory("bin");
    borrow_directory("tests");
    make_disk(filesystem, as_user ? USER_ID : 0);
    admit_user();
}

static void skip(const char *remedy)
{
    cr_assert(!g_getenv("CI"), "%s", remedy);
    cr_skip_test("%s", remedy);
}

static const char *end_of(const char *text)
{
    const size_t length = text ? strlen(text) : 0;
    return text ? text + length - MIN(length, SHOWN_BYTES) : "";
}

static int open_fifo(const char *path)
{
    cr_assert(mkfifo(path, 0600) == 0 && chown(path, USER_ID, USER_ID) == 0);
    const int fifo = open(path, O_RDWR | O_CLOEXEC);

    cr_assert(fifo >= 0);
    return fifo;
}

/* Runs COMMAND after the script LOAD. Until it ends, each line that arrives on the FIFO `request`
 * is run as root, also after LOAD, and its status is written to the FIFO `status`. */
static int execute_serving_root(const char *load, const char *command)
{
    cr_assert(mkdir(AS_ROOT, 0755) == 0);
    const int requests = open_fifo(AS_ROOT "/request"), statuses = open_fifo(AS_ROOT "/status");
    g_autofree char *script = g_strconcat(load, command, NULL);
    const pid_t child = start_script(world_as_user, TOP, script);
    struct pollfd events[] = {{.fd = pidfd_open(child, 0), .events = POLLIN},
                              {.fd = requests, .events = POLLIN}};
    g_autoptr(GString) step = g_string_new(load);
    char byte;

    cr_assert(events[0].fd >= 0);
    while (poll(events, G_N_ELEMENTS(events), -1) > 0 && !events[0].revents) {
        cr_assert(read(requests, &byte, 1) == 1);
        g_string_append_c(step, byte);
        if (byte == '\n') {
            dprintf(statuses, "%d\n", await_script(start_script(false, AS_ROOT, step->str)));
            g_string_assign(step, load);
        }
    }
    close(events[0].fd);
    close(requests);
    close(statuses);
    return await_script(child);
}

/* Unmounts every view, and prints what the sanitizers reported. False if they reported anything. */
static bool world_is_clean(void)
{
    g_autofree char *out = NULL, *said = NULL;
    int status = execute(false, "take_down", &out, &said);

    fputs(out ?: "", stderr);
    return status == 0;
}

void world_scenario(const char *file, const char *name)
{
    g_autofree char *load = g_strdup_printf(". $TESTS/support/checks.sh; . $TESTS/%s; ", file);
    g_autofree char *out = NULL, *said = NULL, *announced = NULL;
    const int status = execute_serving_root(load, name);

    if (g_file_get_contents(TOP "/notes/announced", &announced, NULL, NULL))
        fprintf(stderr, "%s/%s: %s", criterion_current_test->category, criterion_current_test->name,
                announced);
    g_file_get_contents(TOP "/out", &out, NULL, NULL);
    g_file_get_contents(TOP "/said", &said, NULL, NULL);
    if (status == SKIPPED)
        skip(end_of(out));
    if (status != 0) {
        fprintf(stderr, "\n%s: status %d\n-- output:\n%s-- errors:\n%s", name, status, end_of(out),
                end_of(said));
        world_is_clean();
    }
    cr_assert(status == 0, "tests/%s: %s", file, name);
}

void world_end(void)
{
    cr_assert(world_is_clean(), "a sanitizer found a fault");
}
