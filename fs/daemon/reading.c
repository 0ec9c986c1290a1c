/* A sealed generation with all that it takes to read it. */
#include "daemon/workspace.h"

struct reading *reading_new(struct stage *stage)
{
    struct reading *reading = g_new(struct reading, 1);

    *reading = (struct reading){.stage = stage, .hold = -1};
    return reading;
}

void reading_free(struct reading *reading)
{
    if (!reading)
        return;
    image_free(reading->image);
    base_close(reading->base);
    if (reading->owns_stage)
        stage_close(reading->stage);
    fd_close(&reading->hold);
    record_free(reading->record);
    g_free(reading);
}

int reading_load(struct reading *reading, struct store *store, const struct record *record,
                 uint32_t generation, bool scratch)
{
    TRY(lifecycle_open_base(store, record, NULL, &reading->base));
    return image_load(reading->stage, generation, reading->base, scratch, &reading->image);
}

int reading_changes(struct reading **reading, struct ux_changes **ret)
{
    TRY(changes_list((*reading)->image, ret));
    (*ret)->release = (GDestroyNotify)reading_free;
    (*ret)->lender = g_steal_pointer(reading);
    return 0;
}
