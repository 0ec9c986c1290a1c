/* The one path by which a transaction is committed, whichever command asks for it. */
#include "job/check.h"
#include "ux/error.h"

enum {
    CHECK_TRIES = 5
};

/* The transaction may change meanwhile, so the commit is told which tree was checked. If there are
 * conflicts there is no tree to check, and the commit reports them. */
static int check(struct ux_commit *commit)
{
    if (!commit->check.command || commit->is_checked)
        return 0;
    commit->is_checked = true;
    if (!TRY(commit->server ? ux_server_settle(commit->server, commit->options, &commit->checked)
                            : ux_transaction_settle(commit->workspace, commit->name,
                                                    commit->options, &commit->checked)))
        return 0;
    return ux_transaction_note_check(commit->workspace, commit->name, TRY(check_run(commit)));
}

int ux_commit_run(struct ux_commit *commit, struct ux_commit_result *result)
{
    const struct ux_postcommit_plan *after_commit = ux_postcommit_get_plan(commit->postcommit);
    struct ux_commit_options options = *commit->options;

    options.checked = commit->check.command ? &commit->checked : NULL;
    TRY(check(commit));
    if (!commit->is_authorized)
        TRY(ux_postcommit_prepare(commit->postcommit, commit->name,
                                  options.savepoint || (options.paths && *options.paths)));
    commit->is_authorized = true;
    for (int tries = 1;; tries++) {
        const int r = commit->server
                          ? ux_server_commit(commit->server, &options, after_commit, result)
                          : ux_transaction_commit(commit->workspace, commit->name, &options,
                                                  after_commit, result);

        if (r != UX_NOT_AS_CHECKED || tries == CHECK_TRIES)
            return r;
        ux_warn("%s", ux_error()->message);
        commit->is_checked = false;
        TRY(check(commit));
    }
}
