/* The system calls that are watched, and what becomes of each unless a rule says otherwise. */
#pragma once

/*
 * A call that is blocked or denied here never reaches the kernel, whatever a rule says. The blocked
 * ones are no violation, because ordinary programs probe for them. TIOCSTI stands for the ioctls
 * that type into a terminal.
 */
#define UX_CALLS_ALLOWED "chroot mount pivot_root process_vm_writev ptrace setns umount2 unshare"
#define UX_CALLS_BLOCKED                                                                           \
    "add_key fanotify_init io_uring_setup keyctl perf_event_open request_key userfaultfd"
#define UX_CALLS_DENIED                                                                            \
    "TIOCSTI acct bpf clock_settime delete_module finit_module init_module ioperm iopl "           \
    "kexec_file_load kexec_load open_by_handle_at reboot settimeofday swapoff swapon"
