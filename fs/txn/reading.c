#include "txn/reading.h"

struct reading *reading_new(struct txn *txn, bool owns_txn)
{
    return NEW(reading, txn, owns_txn, .connection = -1);
}

void reading_free(struct reading *reading)
{
    if (!reading)
        return;
    image_free(reading->image);
    base_close(reading->base);
    txn_free(reading->copy);
    if (reading->owns_txn)
        txn_free(reading->txn);
    fd_close(&reading->connection);
    g_free(reading);
}

int reading_load(struct reading *reading, uint32_t generation, bool scratch)
{
    const struct txn *txn = reading->copy ?: reading->txn;

    TRY(txn_open_base(txn, NULL, &reading->base));
    return image_load(txn->stage, generation, reading->base, scratch, &reading->image);
}

int reading_open(struct txn *borrowed, uint32_t generation, bool scratch, struct reading **ret)
{
    OWNED(reading) reading = reading_new(borrowed, false);

    TRY(reading_load(reading, generation, scratch));
    *ret = g_steal_pointer(&reading);
    return 0;
}

static int hand_over(struct reading **reading, struct ux_changes **ret)
{
    (*ret)->release = (GDestroyNotify)reading_free;
    (*ret)->lender = g_steal_pointer(reading);
    return 0;
}

int reading_changes(struct reading **reading, struct ux_changes **ret)
{
    TRY(diff_list_own((*reading)->image, ret));
    return hand_over(reading, ret);
}

int reading_effect(struct reading **reading, struct ux_changes **ret)
{
    TRY(diff_list((*reading)->image, ret));
    return hand_over(reading, ret);
}
