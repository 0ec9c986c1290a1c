/* Blocking signals during a commit, so that Ctrl-C does not leave half of one to recover. */
#include <signal.h>

#include "sys/signals.h"
#include "ux/commit.h"
#include "ux/error.h"

static const int fatal_signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};

void ux_commit_block_signals(void)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGTSTP);
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaddset(&set, fatal_signals[i]);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
}

int signals_check(void)
{
    struct sigaction action;
    sigset_t pending;

    sigpending(&pending);
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        if (sigismember(&pending, fatal_signals[i]) &&
            sigaction(fatal_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            return ux_refuse(-EINTR, "interrupted; nothing was committed");
    return 0;
}

void ux_commit_unblock_signals(void *unused)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}
