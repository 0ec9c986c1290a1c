/*
 * The job's system call filters. This program runs during the build and prints them as C, since
 * compiling them takes longer than all the rest of a short run.
 *
 * A call that is not listed fails with ENOSYS, as on an older kernel, so programs fall back. That
 * covers calls added to Linux later, and the new mount calls. The calls in ux/calls.h pass the
 * first filter only because an error there would outrank the second filter, which hands them to the
 * watcher. With no watcher, they too fail with ENOSYS.
 */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>

#include "ux/calls.h"

/* clang-format off */
static const char watched_names[] =
    "execve execveat " UX_CALLS_ALLOWED " " UX_CALLS_BLOCKED " " UX_CALLS_DENIED;

static const char allowed[] =
    /* files */
    "access chdir chmod chown chown32 close close_range copy_file_range creat dup dup2 dup3 "
    "faccessat faccessat2 fadvise64 fadvise64_64 fallocate fchdir fchmod fchmodat fchmodat2 fchown "
    "fchown32 fchownat fcntl fcntl64 fdatasync flock fstat fstat64 fstatat64 fstatfs fstatfs64 "
    "fsync ftruncate ftruncate64 futimesat getcwd getdents getdents64 ioctl lchown lchown32 link "
    "linkat _llseek lseek lstat lstat64 memfd_create mkdir mkdirat mknod mknodat newfstatat open "
    "openat openat2 pipe pipe2 pread64 preadv preadv2 pwrite64 pwritev pwritev2 read readahead "
    "readlink readlinkat readv rename renameat renameat2 rmdir sendfile sendfile64 splice stat "
    "stat64 statfs statfs64 statx symlink symlinkat sync sync_file_range syncfs tee truncate "
    "truncate64 umask unlink unlinkat utime utimensat utimensat_time64 utimes vmsplice write writev "
    "fgetxattr flistxattr fremovexattr fsetxattr getxattr lgetxattr listxattr llistxattr "
    "lremovexattr lsetxattr removexattr setxattr "
    /* waiting */
    "epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2 epoll_wait eventfd eventfd2 "
    "futex futex_time64 futex_waitv inotify_add_watch inotify_init inotify_init1 inotify_rm_watch "
    "io_cancel io_destroy io_getevents io_pgetevents io_pgetevents_time64 io_setup io_submit "
    "_newselect pause poll ppoll ppoll_time64 pselect6 pselect6_time64 select "
    /* memory */
    "brk get_mempolicy madvise map_shadow_stack mbind membarrier mincore mlock mlock2 mlockall mmap "
    "mmap2 mprotect mremap mseal msync munlock munlockall munmap pkey_alloc pkey_free "
    "pkey_mprotect set_mempolicy "
    /* processes, and debugging them */
    "arch_prctl clone clone3 exit exit_group fork get_robust_list get_thread_area "
    "getcpu getpgid getpgrp getpid getppid getpriority getrlimit getrusage getsid gettid "
    "ioprio_get ioprio_set kcmp nice personality pidfd_getfd pidfd_open prctl prlimit64 "
    "process_vm_readv restart_syscall riscv_flush_icache riscv_hwprobe "
    "rseq sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getattr "
    "sched_getparam sched_getscheduler sched_rr_get_interval sched_rr_get_interval_time64 "
    "sched_setaffinity sched_setattr sched_setparam sched_setscheduler sched_yield set_robust_list "
    "set_thread_area set_tid_address setpgid setpriority setrlimit setsid times ugetrlimit vfork "
    "wait4 waitid waitpid "
    /* ids */
    "capget capset getegid getegid32 geteuid geteuid32 getgid getgid32 getgroups getgroups32 "
    "getresgid getresgid32 getresuid getresuid32 getuid getuid32 setfsgid setfsgid32 setfsuid "
    "setfsuid32 setgid setgid32 setgroups setgroups32 setregid setregid32 setresgid setresgid32 "
    "setresuid setresuid32 setreuid setreuid32 setuid setuid32 "
    /* signals and time */
    "alarm clock_getres clock_getres_time64 clock_gettime clock_gettime64 clock_nanosleep "
    "clock_nanosleep_time64 getitimer gettimeofday kill nanosleep pidfd_send_signal rt_sigaction "
    "rt_sigpending rt_sigprocmask rt_sigqueueinfo rt_sigreturn rt_sigsuspend rt_sigtimedwait "
    "rt_sigtimedwait_time64 rt_tgsigqueueinfo setitimer sigaction sigaltstack signalfd signalfd4 "
    "sigprocmask sigreturn tgkill time timer_create timer_delete timer_getoverrun timer_gettime "
    "timer_gettime64 timer_settime timer_settime64 timerfd_create timerfd_gettime "
    "timerfd_gettime64 timerfd_settime timerfd_settime64 tkill "
    /* talking */
    "accept accept4 bind connect getpeername getsockname getsockopt listen recv recvfrom recvmmsg "
    "recvmmsg_time64 recvmsg send sendmmsg sendmsg sendto setsockopt shutdown "
    "mq_getsetattr mq_notify mq_open mq_timedreceive mq_timedreceive_time64 mq_timedsend "
    "mq_timedsend_time64 mq_unlink msgctl msgget msgrcv msgsnd semctl semget semop semtimedop "
    "semtimedop_time64 shmat shmctl shmdt shmget "
    /* the machine */
    "getrandom sysinfo uname "
    /* sandboxes of its own, as browsers and agents make */
    "landlock_add_rule landlock_create_ruleset landlock_restrict_self seccomp sethostname";
/* clang-format on */

static void check(int r)
{
    if (r < 0)
        errx(1, "libseccomp: %s", strerror(-r));
}

static scmp_filter_ctx begin(uint32_t otherwise, uint32_t architecture)
{
    scmp_filter_ctx filter = seccomp_init(otherwise);

    check(filter ? seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2) : -ENOMEM);
    check(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)));
    check(seccomp_arch_remove(filter, SCMP_ARCH_NATIVE));
    check(seccomp_arch_add(filter, architecture));
    return filter;
}

/* Other families, such as AF_VSOCK, reach past a network namespace, or into seldom-used code. */
static void allow_sockets(scmp_filter_ctx filter)
{
    static const int families[] = {AF_UNIX, AF_INET, AF_INET6};
    static const int netlinks[] = {NETLINK_ROUTE, NETLINK_SOCK_DIAG, NETLINK_KOBJECT_UEVENT,
                                   NETLINK_AUDIT};

    for (size_t i = 0; i < sizeof families / sizeof *families; i++)
        check(seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), 1,
                               SCMP_A0(SCMP_CMP_EQ, families[i])));
    for (size_t i = 0; i < sizeof netlinks / sizeof *netlinks; i++)
        check(seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), 2,
                               SCMP_A0(SCMP_CMP_EQ, AF_NETLINK),
                               SCMP_A2(SCMP_CMP_EQ, netlinks[i])));
    check(seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socketpair), 1,
                           SCMP_A0(SCMP_CMP_EQ, AF_UNIX)));
}

/* Passes over a name that is newer than libseccomp, or that is not a call's. */
static void each_call(const char *names, scmp_filter_ctx filter,
                      void (*add)(scmp_filter_ctx filter, int call))
{
    char *copy = strdup(names);

    for (char *rest = copy, *name; (name = strsep(&rest, " "));)
        if (seccomp_syscall_resolve_name(name) != __NR_SCMP_ERROR)
            add(filter, seccomp_syscall_resolve_name(name));
    free(copy);
}

static void allow(scmp_filter_ctx filter, int call)
{
    check(seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0));
}

static scmp_filter_ctx calls(uint32_t architecture)
{
    scmp_filter_ctx filter = begin(SCMP_ACT_ERRNO(ENOSYS), architecture);

    each_call(allowed, filter, allow);
    each_call(watched_names, filter, allow);
    /* socketcall(2) hides the family from a filter, so 32-bit programs get no sockets. */
    if (architecture != SCMP_ARCH_X86)
        allow_sockets(filter);
    return filter;
}

/* Of a debugger's many ptrace requests, only those that attach to a process are watched. */
static void notify(scmp_filter_ctx filter, int call)
{
    static const unsigned seizing[] = {PTRACE_TRACEME, PTRACE_ATTACH, PTRACE_SEIZE};

    if (call != SCMP_SYS(ptrace))
        check(seccomp_rule_add(filter, SCMP_ACT_NOTIFY, call, 0));
    for (size_t i = 0; call == SCMP_SYS(ptrace) && i < sizeof seizing / sizeof *seizing; i++)
        check(seccomp_rule_add(filter, SCMP_ACT_NOTIFY, call, 1, SCMP_A0(SCMP_CMP_EQ, seizing[i])));
}

/* A filter of its own, since a list of what is allowed cannot say "all but these". */
static scmp_filter_ctx watched(uint32_t architecture)
{
    static const unsigned typing[] = {TIOCSTI, TIOCLINUX, TIOCSETD};
    scmp_filter_ctx filter = begin(SCMP_ACT_ALLOW, architecture);

    for (size_t i = 0; i < sizeof typing / sizeof *typing; i++)
        check(seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(ioctl), 1,
                               SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, typing[i])));
    each_call(watched_names, filter, notify);
    return filter;
}

static void print(const char *name, scmp_filter_ctx (*make)(uint32_t architecture))
{
    scmp_filter_ctx filter = make(seccomp_arch_native());
    FILE *compiled = tmpfile();
    unsigned count = 0;

    if (seccomp_arch_native() == SCMP_ARCH_X86_64)
        check(seccomp_merge(filter, make(SCMP_ARCH_X86)));
    check(compiled ? seccomp_export_bpf(filter, fileno(compiled)) : -EIO);
    check(fseek(compiled, 0, SEEK_SET) == 0 ? 0 : -EIO);
    printf("static struct sock_filter %s[] = {\n", name);
    for (struct sock_filter each; fread(&each, sizeof each, 1, compiled) == 1; count++)
        printf("    {%u, %u, %u, %u},\n", each.code, each.jt, each.jf, each.k);
    printf("};\nconst struct sock_fprog filter_%s = {%u, %s};\n", name, count, name);
    fclose(compiled);
    seccomp_release(filter);
}

static void print_numbers(uint32_t architecture)
{
    char names[sizeof watched_names];

    memcpy(names, watched_names, sizeof names);
    for (char *rest = names, *name; (name = strsep(&rest, " "));)
        printf("    {%uU, %d, \"%s\"},\n", architecture,
               seccomp_syscall_resolve_name_arch(architecture,
                                                 strcmp(name, "TIOCSTI") == 0 ? "ioctl" : name),
               name);
}

int main(void)
{
    /* Level 5 has notification, even if the kernel of the build machine does not. */
    check(seccomp_api_set(5));
    puts("#include \"watch/internal.h\"");
    print("calls", calls);
    print("watched", watched);
    puts("const struct watched_call watched_calls[] = {");
    print_numbers(seccomp_arch_native());
    if (seccomp_arch_native() == SCMP_ARCH_X86_64)
        print_numbers(SCMP_ARCH_X86);
    puts("    {0},\n};");
    return fflush(stdout) != 0;
}
