/* The commands on savepoints. */
#include <string.h>

#include "audit/writer.h"
#include "workspace/workspace.h"

enum {
    LONGEST_LABEL = 200
};

/* Unless its server has done OP, the transaction is left claimed and open. */
static int reach(struct ux_workspace *workspace, const char *name, const char *op,
                 const char *label, struct reached *reached)
{
    if (!*label || strlen(label) > LONGEST_LABEL || !g_utf8_validate(label, -1, NULL))
        return ux_remedy(
            ux_refuse(-EINVAL, "a label is from 1 to %d bytes of UTF-8", LONGEST_LABEL),
            "give one such as step-3");
    TRY(reach_transaction(workspace->store, name,
                          g_variant_new_parsed("{'op': <%s>, 'label': <%^ay>}", op, label),
                          reached));
    if (reached->reply)
        return 0;
    reached->txn->audit = audit_new_writer(workspace->store, reached->txn->record);
    return reach_open(reached);
}

int ux_transaction_savepoint(struct ux_workspace *workspace, const char *name, const char *label)
{
    AUTO(reach_clear) struct reached reached = {.connection = -1};
    uint32_t generation;

    TRY(reach(workspace, name, "savepoint", label, &reached));
    if (reached.reply)
        return 0;
    TRY(txn_newest_generation(reached.txn, &generation));
    return txn_add_savepoint(reached.txn, label, generation);
}

int ux_transaction_rewind(struct ux_workspace *workspace, const char *name, const char *label,
                          uint64_t *dropped)
{
    AUTO(reach_clear) struct reached reached = {.connection = -1};
    const struct savepoint *savepoint;

    *dropped = 0;
    TRY(reach(workspace, name, "rewind", label, &reached));
    STORE_LOCK(workspace->store);
    if (reached.reply) {
        g_variant_lookup(reached.reply, "dropped", "t", dropped);
    } else {
        TRY(txn_find_savepoint(reached.txn->record, label, &savepoint));
        TRY(txn_verify(reached.txn, STAGE_LATEST));
        TRY(txn_rewind_to_savepoint(reached.txn, savepoint, dropped));
    }
    reach_clear(&reached);
    trash_tidy(workspace->store, dropped);
    return 0;
}
