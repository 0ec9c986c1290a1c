/* What the programs get in a build with AddressSanitizer, as meson.build asks. */
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,misc-use-internal-linkage): the linker's names */
extern char __bss_start[], _end[];
const char *__asan_default_options(void);
int __real_sigfillset(sigset_t *set);
int __wrap_sigfillset(sigset_t *set);

/*
 * Sets no option, but is the only code of ours that runs before the sanitizer sets itself up.
 * Linked statically, the sanitizer has a hash table of 4 MiB in the program's bss. It writes all
 * over that, and the leak checker reads it all. Huge pages there halve a short program's page
 * faults.
 */
__attribute__((no_sanitize("address", "undefined"))) const char *__asan_default_options(void)
{
    const uintptr_t huge_page = 2 << 20;
    const uintptr_t start = ((uintptr_t)__bss_start + huge_page - 1) & ~(huge_page - 1);

    if (start < (uintptr_t)_end)
        madvise((void *)start, (uintptr_t)_end - start, MADV_HUGEPAGE);
    return "";
}

/*
 * Lets AddressSanitizer report a crash, or a trap of UBSan, in a thread that blocks all signals.
 * The kernel would otherwise kill the process without running the sanitizer's handler. The linker
 * sends the product's calls through this wrapper.
 */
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
