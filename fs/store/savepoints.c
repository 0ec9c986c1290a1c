/* The savepoints in a record. Three stored lists run in parallel, each with some of the fields. */
#include "store/savepoints.h"

#include <string.h>

#include "sys/attr.h"

static void savepoint_free(struct savepoint *savepoint)
{
    g_free(savepoint->label);
    g_free(savepoint->prompt);
    g_free(savepoint);
}

static struct savepoint *find_by_label(const struct record *record, const char *label)
{
    EACH (struct savepoint, savepoint, record->savepoints)
        if (strcmp(savepoint->label, label) == 0)
            return savepoint;
    return NULL;
}

const struct savepoint *record_find_savepoint(const struct record *record, const char *label)
{
    const struct savepoint *exact = find_by_label(record, label);
    g_autofree char *number = g_strconcat(label, ":", NULL);

    EACH (const struct savepoint, savepoint, exact && !exact->is_jobs ? NULL : record->savepoints)
        if (savepoint->turn && g_str_has_prefix(savepoint->label, number))
            return savepoint;
    return exact;
}

struct savepoint *record_add_savepoint(struct record *record, const char *label,
                                       uint32_t generation, bool is_jobs)
{
    struct savepoint *added = NEW(savepoint, g_strdup(label), generation, record->host_actions->len,
                                  attr_timespec(attr_now()).tv_sec, is_jobs);

    g_ptr_array_remove(record->savepoints, find_by_label(record, label));
    g_ptr_array_add(record->savepoints, added);
    return added;
}

static void decode_notes(GPtrArray *savepoints, GVariant *stored)
{
    struct savepoint notes;
    gboolean is_jobs;
    unsigned at = 0;

    EACH_TUPLE (stored, "savepoint-notes", "a(xbt)", "(xbt)", &notes.time, &is_jobs,
                &notes.next_revision) {
        struct savepoint *savepoint = at < savepoints->len ? savepoints->pdata[at++] : &notes;

        savepoint->time = notes.time;
        savepoint->is_jobs = is_jobs;
        savepoint->next_revision = notes.next_revision;
    }
}

static void decode_turns(GPtrArray *savepoints, GVariant *stored)
{
    const char *prompt;
    unsigned at = 0;
    uint8_t turn;

    EACH_TUPLE (stored, "savepoint-turns", "a(yay)", "(y^&ay)", &turn, &prompt) {
        struct savepoint *savepoint = at < savepoints->len ? savepoints->pdata[at++] : NULL;

        if (savepoint && turn != UX_NO_TURN && turn < UX_TURN_STATES) {
            savepoint->turn = turn;
            savepoint->prompt = g_strdup(prompt);
        }
    }
}

void record_decode_savepoints(struct record *record, GVariant *stored)
{
    struct savepoint each = {0};

    record->savepoints = ux_list_of(savepoint_free);
    EACH_TUPLE (stored, "savepoints", "a(ayuu)", "(^ayuu)", &each.label, &each.generation,
                &each.host_actions)
        g_ptr_array_add(record->savepoints, g_memdup2(&each, sizeof each));
    decode_notes(record->savepoints, stored);
    decode_turns(record->savepoints, stored);
    g_variant_lookup(stored, "turns", "u", &record->turns);
}

void record_encode_savepoints(const struct record *record, GVariantBuilder *fields)
{
    g_auto(GVariantBuilder) points = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ayuu)")),
                            notes = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(xbt)")),
                            turns = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(yay)"));

    EACH (const struct savepoint, each, record->savepoints) {
        g_variant_builder_add(&points, "(^ayuu)", each->label, each->generation,
                              each->host_actions);
        g_variant_builder_add(&notes, "(xbt)", each->time, each->is_jobs, each->next_revision);
        g_variant_builder_add(&turns, "(y^ay)", each->turn, each->prompt ?: "");
    }
    g_variant_builder_add(fields, "{sv}", "savepoints", g_variant_builder_end(&points));
    if (record->savepoints->len > 0)
        g_variant_builder_add(fields, "{sv}", "savepoint-notes", g_variant_builder_end(&notes));
    if (record->turns > 0) {
        g_variant_builder_add(fields, "{sv}", "savepoint-turns", g_variant_builder_end(&turns));
        g_variant_builder_add(fields, "{sv}", "turns", g_variant_new_uint32(record->turns));
    }
}
