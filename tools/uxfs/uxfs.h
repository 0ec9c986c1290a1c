/* Each command returns its exit status, or an error that is described. */
#pragma once

#include "cli/cli.h"
#include "ux/workspace.h"

int command_abort(int argc, char **argv);
int command_commit(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_fsck(int argc, char **argv);
int command_init(int argc, char **argv);
int command_list(int argc, char **argv);
int command_mount(int argc, char **argv);
int command_status(int argc, char **argv);
int command_sudo(int argc, char **argv); /* when uxfs is called by that name */
int command_unmount(int argc, char **argv);

/* The transaction that a command is about. Starts out zeroed. */
struct subject {
    struct ux_workspace *workspace;
    struct ux_transaction *transaction;
};

/* NAME may be NULL. */
int subject_find(const char *name, struct subject *ret);
void subject_clear(struct subject *subject);

/* The workspace's canonical paths for what the user GAVE, which ends with NULL. */
int subject_resolve(const struct subject *subject, char *const *given, char ***ret);

/* The facts that `list` and `status` both give as JSON. */
json_t *subject_json(const struct ux_workspace *workspace,
                     const struct ux_transaction *transaction);
