/*
 * Lets AddressSanitizer report a crash, or a trap of UBSan, in a thread that blocks all signals.
 * The kernel would otherwise kill the process without running the sanitizer's handler. The linker
 * sends the product's calls through this wrapper, as meson.build asks.
 */
#include <signal.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,misc-use-internal-linkage): the linker's names */
int __real_sigfillset(sigset_t *set);
int __wrap_sigfillset(sigset_t *set);

int __wrap_sigfillset(sigset_t *set)
{
    __real_sigfillset(set);
    sigdelset(set, SIGBUS);
    sigdelset(set, SIGFPE);
    sigdelset(set, SIGILL);
    sigdelset(set, SIGSEGV);
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,misc-use-internal-linkage) */
