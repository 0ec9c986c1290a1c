/* Making a transaction of another's state. The fork pins that generation until it has a copy. */

#include <fcntl.h>
#include <string.h>

#include "audit/writer.h"
#include "source/preserved.h"
#include "store/marks.h"
#include "sys/durable.h"
#include "txn/runs.h"
#include "txn/txn.h"

static int check_name(struct store *store, const char *name)
{
    OWNED(record) taken = NULL;

    TRY(record_check_name(name));
    TRY(record_get(store, name, &taken));
    if (taken)
        return ux_remedy(ux_refuse(-EEXIST, "transaction %s already exists", name),
                         "give --name another name, or drop that one with `uxfs abort %s`", name);
    return 0;
}

/* The installs stay the parent's, since only one transaction can take them back. */
static struct record *describe_fork(const struct record *parent, const struct savepoint *from,
                                    const char *name)
{
    struct record *record = record_copy(parent);

    if (from)
        record_rewind(record, from);
    for (unsigned i = record->host_actions->len; i-- > 0;)
        if (ux_host_action_is_install(record->host_actions->pdata[i]))
            g_ptr_array_remove_index(record->host_actions, i);
    g_ptr_array_set_size(record->savepoints, 0);
    g_ptr_array_set_size(record->committed, 0);
    record_set_list(&record->news, NULL);
    record_set_text(&record->session, NULL);
    record_set_text(&record->name, name);
    record_set_text(&record->parent, parent->name);
    record->state = TXN_NEW;
    return record;
}

/* A fork of a fork must not see the commits that its parent does not. */
static int inherit_files(const struct txn *parent, const struct txn *fork, uint32_t generation)
{
    g_autofree char *from = record_stage_path(parent->store, parent->record->stage);
    g_autofree char *to = record_stage_path(fork->store, fork->record->stage);
    g_autofree char *theirs = record_preserved_path(parent->store, parent->record);
    g_autofree char *own = record_preserved_path(fork->store, fork->record);
    g_autoptr(GVariant) marks = NULL;

    TRY(marks_export(from, &marks));
    TRY(marks_import(to, marks));
    marks_rewind(to, generation);
    TRY(DURABLE(mkdir(own, 0700)));
    if (!theirs)
        return 0;

    AUTO_FD source = TRY(SYS(open(theirs, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
    AUTO_FD target = TRY(SYS(open(own, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
    return preserve_inherit(source, target);
}

int txn_fork(struct txn *txn, uint32_t generation, const struct savepoint *from, const char *name)
{
    AUTO(catalog_edit_clear) struct catalog_edit edit = {0};

    TRY(check_name(txn->store, name));
    OWNED(txn) fork = txn_new(txn->store, describe_fork(txn->record, from, name));
    struct record *record = fork->record;

    TRY(txn_begin_stage(fork, true, &edit));
    record->base = txn->record->base;
    record_set_text(&record->snapshot, txn->record->snapshot);
    record->unfilled.stage = txn->record->stage;
    record->unfilled.generation = generation;
    runs_share(txn, generation, fork);

    const struct fork_point point = {record->stage, attr_now(), generation};
    record_add_fork_point(record, point);
    record_add_fork_point(txn->record, point);
    record_set(&edit, txn->record);

    const int r = inherit_files(txn, fork, from ? generation : STAGE_LATEST);
    TRY(r < 0 ? store_fail(txn->store, r, "a new stage") : txn_sync(fork));
    TRY(txn_set_state(fork, TXN_OPEN, &edit));
    TRY(txn_load_pins(txn));

    ux_warn_if(
        ux_audit_record(txn->audit, UX_EVENT_FORK, NULL,
                        ux_json_object("target", name, "detail", from ? from->label : NULL, NULL)));
    return 0;
}
