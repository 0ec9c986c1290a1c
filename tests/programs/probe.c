/*
 * What the tests' scripts cannot do with ordinary programs.
 *
 *   probe dump|dump-times DIR
 *   probe committed|restored DUMP DIR
 *                                   as dump-times, with DUMP's time where a file's may be renewed
 *   probe calls                     shows what becomes of calls that no job may make
 *   probe exchange A B              swaps two names
 *   probe map FILE TEXT [SCRIPT]    writes TEXT through a mapping, and runs SCRIPT before it unmaps
 *   probe race FILE                 changes one page by write() and through a mapping at once
 *   probe foresee TXN SCRIPT        reads TXN, runs SCRIPT, and prints how many conflicts TXN has
 *   probe lock FILE SCRIPT          holds a POSIX lock while SCRIPT runs; status 1 if it is taken
 *   probe fault N ACTION DIR [WHAT] does WHAT, or only recovers, acting at durable step N
 *   probe serve DIR FILE            runs the detached job t, and prints a line once it has started.
 *                                   When FILE appears with `N ACTION`, acts N durable steps later
 *
 * WHAT is `TXN [PATH]` to commit, `undo`, `restore NUMBER`, `rewind TXN LABEL`, `update TXN`, `fork
 * TXN NAME`, `abort TXN`, `recover ID`, `gc REVISIONS`, `pack`, `snapshot`, or `run SCRIPT` for a
 * job that transaction t keeps. ACTION is eio, enospc, die, `run:SCRIPT`, or `die:SCRIPT` to run it
 * and then die. The status is then 0, 1, 121, DIED, or UNREACHED if there were fewer steps. With
 * SWAP set, the commit swaps.
 */
#include <fcntl.h>
#include <linux/netlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "programs/dump.h"
#include "sys/durable.h"
#include "txn/sweep.h"
#include "ux/job.h"
#include "ux/stores.h"

enum {
    USAGE = 2,
    DIED = 9,
    UNREACHED = 77
};

static _Atomic long steps_left;
static const char *action;

static int shell(const char *script)
{
    const char *command[] = {"bash", "-ec", script, NULL};
    int status = -1;

    g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status,
                 NULL);
    return status != 0;
}

static int act(void)
{
    if (--steps_left != 0)
        return 0;
    if (strchr(action, ':') && shell(strchr(action, ':') + 1))
        _exit(USAGE);
    if (g_str_has_prefix(action, "die"))
        _exit(DIED);
    return strcmp(action, "eio") == 0 ? -EIO : strcmp(action, "enospc") == 0 ? -ENOSPC : 0;
}

static int operate(struct ux_workspace *workspace, char **words, struct ux_commit_result *result)
{
    const struct ux_commit_options options = {.swap = g_getenv("SWAP") != NULL};
    const uint64_t number = strtoul(words[1] ?: "", NULL, 10);
    struct ux_reversal reversal = {strcmp(words[0], "undo") == 0, number};

    if (reversal.is_undo)
        TRY(ux_history_last_change(workspace, &reversal.revision));
    if (reversal.is_undo || strcmp(words[0], "restore") == 0)
        return ux_history_reverse(workspace, &reversal, &options, &(struct ux_postcommit_plan){0},
                                  result);
    if (strcmp(words[0], "rewind") == 0)
        return ux_transaction_rewind(workspace, words[1], words[2], &(uint64_t){0});
    if (strcmp(words[0], "update") == 0)
        return ux_transaction_update(workspace, words[1], &options, result);
    if (strcmp(words[0], "fork") == 0)
        return ux_transaction_fork(workspace, words[1], NULL, words[2]);
    if (strcmp(words[0], "abort") == 0)
        return ux_transaction_abort(workspace, words[1], &(struct ux_abort_options){0},
                                    &(uint64_t){0});
    if (strcmp(words[0], "recover") == 0) {
        g_autofree char *name = NULL;
        return ux_trash_recover(workspace, number, NULL, &name);
    }
    if (strcmp(words[0], "pack") == 0)
        return ux_history_pack(workspace);
    if (strcmp(words[0], "snapshot") == 0)
        return ux_history_snapshot(workspace, &(struct ux_snapshot){0}, result);
    if (strcmp(words[0], "gc") == 0) {
        struct ux_gc_result collected = {0};
        int r = ux_gc(workspace, &(struct ux_retention){number, UINT32_MAX, UINT32_MAX}, false,
                      &collected);
        g_clear_pointer(&collected.transactions, g_ptr_array_unref);
        return r;
    }
    return ux_transaction_commit(
        workspace, words[0],
        &(struct ux_commit_options){.swap = options.swap, .paths = (const char *const *)words + 1},
        &(struct ux_postcommit_plan){0}, result);
}

/* Each write of a job's is a step too. They are many and alike, so only a few of those count. */
static int act_in_job(void)
{
    static _Atomic unsigned writes;
    char name[16] = "";

    prctl(PR_GET_NAME, name);
    return gettid() == getpid() || strcmp(name, "writer") == 0 || ++writes % 61 == 0 ? act() : 0;
}

static int run_job(const char *directory, char *script)
{
    AUTO(ux_job_result_clear) struct ux_job_result result = {0};

    durable_hook = act_in_job;
    ux_job_run(&(struct ux_job_options){.directory = directory,
                                        .name = "t",
                                        .command = (char *[]){"sh", "-c", script, NULL},
                                        .choice = UX_KEEP},
               &result);
    return result.outcome == UX_OUTCOME_FAILED ? -EIO : 0;
}

static const char *order_path;

/* An order is taken by removing its file, and replaces the one before. */
static int act_on_order(void)
{
    static GMutex mutex;
    static char order[256];
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
    AUTO_FD fd = open(order_path, O_RDONLY | O_CLOEXEC);
    const ssize_t size = fd < 0 ? 0 : read(fd, order, sizeof order - 1);
    char *end;

    if (size > 0) {
        order[size] = '\0';
        unlink(order_path);
        steps_left = strtol(order, &end, 10);
        action = g_strstrip(end);
    }
    return act();
}

static int starter; /* the standard output that this process was given */

static void say_started(const struct ux_job_options *options, const char *name, const char *output)
{
    dprintf(starter, "%s\n", name);
    fd_close(&starter);
}

static int serve(char **words)
{
    AUTO(ux_job_result_clear) struct ux_job_result result = {0};

    starter = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    order_path = words[1];
    durable_hook = act_on_order;
    ux_job_run(&(struct ux_job_options){.directory = words[0],
                                        .name = "t",
                                        .command = (char *[]){NULL},
                                        .choice = UX_KEEP,
                                        .detached = say_started},
               &result);
    return result.outcome == UX_OUTCOME_FAILED;
}

/* WORDS are a directory, "adopt" or "remove", and a store. */
static int operate_on_store(char **words)
{
    g_autofree char *released = NULL;
    OWNED(ux_store) store = NULL;

    TRY(ux_store_choose(words[2], &store));
    return strcmp(words[1], "adopt") == 0 ? ux_store_adopt(store, words[0], false, &released)
                                          : ux_store_remove(store, false);
}

static int fault(char **words)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    OWNED(ux_workspace) workspace = NULL;

    steps_left = strtol(words[0], NULL, 10);
    action = words[1];
    durable_hook = act;
    const bool runs = g_strcmp0(words[3], "run") == 0;
    const bool is_on_store =
        g_strcmp0(words[3], "adopt") == 0 || g_strcmp0(words[3], "remove") == 0;
    int r = runs          ? run_job(words[2], words[4])
            : is_on_store ? operate_on_store(words + 2)
                          : ux_workspace_open(words[2], &workspace);
    if (r == 0 && words[3] && workspace)
        r = operate(workspace, words + 3, &result);
    if (r < 0) {
        fprintf(stderr, "%s\n", ux_error()->message);
        return 1;
    }
    return result.conflicts ? UX_STATUS_CONFLICT : steps_left > 0 ? UNREACHED : 0;
}

static int foresee(const char *name, const char *script)
{
    AUTO(ux_commit_result_clear) struct ux_commit_result result = {0};
    OWNED(ux_workspace) workspace = NULL;
    OWNED(ux_changes) changes = NULL;

    TRY(ux_workspace_find(".", &workspace));
    TRY(ux_transaction_changes(workspace, name, false, &changes));
    TRY(shell(script) ? -ECHILD : 0);
    TRY(ux_changes_foresee(changes, &(struct ux_commit_options){0}, &result));
    return printf("%u\n", result.conflicts ? result.conflicts->len : 0);
}

static int map(char **words)
{
    size_t size = strlen(words[1]);
    AUTO_FD fd = open(words[0], O_RDWR);
    void *pages = fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_WRITE, MAP_SHARED, fd, 0);

    if (pages == MAP_FAILED)
        return 1;
    fd_close(&fd);
    memcpy(pages, words[1], size);
    return words[2] ? shell(words[2]) : 0;
}

/* Each side has bytes of its own, and must find there what it last put there. */
static int race(const char *path)
{
    enum {
        ROUNDS = 3000
    };
    AUTO_FD writer = open(path, O_WRONLY | O_CREAT | O_EXCL, 0644);
    AUTO_FD fd = writer < 0 || ftruncate(writer, 4096) < 0 ? -1 : open(path, O_RDWR);
    volatile int *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    int status = 1, i = 1;

    if (page == MAP_FAILED)
        return 1;
    pid_t mapper = fork();
    for (; mapper == 0 && page[0] < ROUNDS; page[1] = i++)
        if (page[1] != i - 1)
            _exit(1);
    if (mapper == 0)
        _exit(0);
    while (i <= ROUNDS && pwrite(writer, &i, sizeof i, 0) == sizeof i && page[0] == i)
        i++;
    page[0] = ROUNDS;
    waitpid(mapper, &status, 0);
    return status != 0 || i <= ROUNDS;
}

/* With arguments that would do nothing even if they got through. */
static int try_calls(void)
{
    static const long numbers[] = {
        SYS_bpf,    SYS_io_uring_setup, SYS_keyctl, SYS_perf_event_open, SYS_open_by_handle_at,
        SYS_fsopen, SYS_delete_module};
    static const int sockets[][2] = {{AF_VSOCK}, {AF_ALG}, {AF_NETLINK, NETLINK_NETFILTER}};

    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        puts(syscall(numbers[i], -1L, -1L, -1L, -1L, -1L) < 0 ? g_strerror(errno) : "done");
    for (size_t i = 0; i < G_N_ELEMENTS(sockets); i++)
        puts(socket(sockets[i][0], -1, sockets[i][1]) < 0 ? g_strerror(errno) : "done");
    return 0;
}

static int lock(char **words)
{
    AUTO_FD fd = open(words[0], O_RDWR);
    return fd < 0 || lockf(fd, F_TLOCK, 0) < 0 || shell(words[1]);
}

/* A commit leaves alone the times that tests set on purpose, which are all long past. */
static int dump_renewed(char **words, bool is_commit)
{
    enum {
        DAY = 24 * 60 * 60
    };
    g_autofree char *earlier = NULL;

    if (!g_file_get_contents(words[0], &earlier, NULL, NULL))
        return 1;
    g_autofree char *text =
        dump_tree_renewed(words[1], earlier, is_commit ? (double)(time(NULL) - DAY) : -G_MAXDOUBLE);
    return fputs(text, stdout) < 0;
}

static void print_notice(void *unused, const struct ux_notice *notice)
{
    if (notice->kind != UX_NOTICE_PROGRESS)
        fprintf(stderr, "%s\n", notice->text);
}

int main(int argc, char **argv)
{
    sweep_enable_background(argv); /* or each file of an old snapshot would count as a step */
    ux_notice_set_handler((struct ux_notice_handler){print_notice});
    if (argc == 3 && g_str_has_prefix(argv[1], "dump")) {
        g_autofree char *text = dump_tree(argv[2], strcmp(argv[1], "dump-times") == 0);
        return fputs(text, stdout) < 0;
    }
    if (argc == 4 && (strcmp(argv[1], "committed") == 0 || strcmp(argv[1], "restored") == 0))
        return dump_renewed(argv + 2, *argv[1] == 'c');
    if (argc == 4 && strcmp(argv[1], "exchange") == 0)
        return renameat2(AT_FDCWD, argv[2], AT_FDCWD, argv[3], RENAME_EXCHANGE) < 0;
    if (argc >= 4 && strcmp(argv[1], "map") == 0)
        return map(argv + 2);
    if (argc == 2 && strcmp(argv[1], "calls") == 0)
        return try_calls();
    if (argc == 3 && strcmp(argv[1], "race") == 0)
        return race(argv[2]);
    if (argc == 4 && strcmp(argv[1], "lock") == 0)
        return lock(argv + 2);
    if (argc == 4 && strcmp(argv[1], "foresee") == 0)
        return foresee(argv[2], argv[3]) < 0;
    if (argc == 4 && strcmp(argv[1], "serve") == 0)
        return serve(argv + 2);
    if (argc >= 5 && strcmp(argv[1], "fault") == 0)
        return fault(argv + 2);
    return USAGE;
}
