#include "git/reverser.h"

#include <string.h>

static void stay_clear(void *pointer)
{
    struct stay *stay = pointer;

    g_clear_pointer(&stay->old, gitindex_free);
    g_clear_pointer(&stay->new, gitindex_free);
}

void reverser_clear(struct reverser *reverser)
{
    g_array_unref(reverser->moves);
    g_array_unref(reverser->stays);
    g_ptr_array_unref(reverser->foundation);
}

GBytes *reverser_bytes(GVariant *stored)
{
    return stored && g_variant_get_size(stored) > 0 ? g_variant_get_data_as_bytes(stored) : NULL;
}

GPtrArray *reverser_lines(GVariant *stored)
{
    g_autoptr(GBytes) bytes = reverser_bytes(stored);
    return ref_lines(bytes);
}

static int decode_index(struct repository *repo, GVariant *stored, struct gitindex **ret)
{
    g_autoptr(GBytes) bytes = reverser_bytes(stored);

    return TRY_AS(gitindex_parse(bytes, &(struct index_sources){repo->trees}, ret),
                  "cannot read a revision");
}

static int decode_stay(struct reverser *reverser, GVariant *stored)
{
    struct repository *repo = reverser->repo;
    g_autoptr(GVariant) old = NULL, new = NULL;
    const char *head, *before, *after;

    g_variant_get(stored, "(^&ay^&ay^&ay@ay@ay)", &head, &before, &after, &old, &new);
    EACH (struct checkout, checkout, repo->checkouts) {
        if (strcmp(checkout->head, head) != 0 || checkout->is_removed)
            continue;
        struct stay stay = {checkout, graph_find(repo->graph, before),
                            graph_find(repo->graph, after), checkout_next_commit(repo, checkout)};
        const int r = decode_index(repo, old, &stay.old) ?: decode_index(repo, new, &stay.new);

        g_array_append_val(reverser->stays, stay);
        return r;
    }
    return 0;
}

static int decode(struct reverser *reverser, GVariant *record)
{
    struct repository *repo = reverser->repo;
    g_autoptr(GVariant) foundation =
        g_variant_lookup_value(record, "foundation", G_VARIANT_TYPE_BYTESTRING);
    g_autoptr(GVariant) stays =
        g_variant_lookup_value(record, "checkouts", G_VARIANT_TYPE("a" RECORDED_CHECKOUT));
    g_autoptr(GPtrArray) ids = reverser_lines(foundation);
    g_autoptr(GVariantIter) moves = NULL;
    struct move move;

    g_variant_lookup(record, "moves", "a(ayayayb)", &moves);
    while (moves && g_variant_iter_next(moves, "(^&ay^&ay^&ayb)", &move.name, &move.before,
                                        &move.after, &move.is_pushed)) {
        move =
            (struct move){repository_intern(repo, move.name), repository_intern(repo, move.before),
                          repository_intern(repo, move.after), move.is_pushed};
        g_array_append_val(reverser->moves, move);
    }
    EACH (const char, id, ids)
        graph_add(repo->graph, reverser->foundation, id);
    for (size_t i = 0; stays && i < g_variant_n_children(stays); i++) {
        g_autoptr(GVariant) stay = g_variant_get_child_value(stays, i);
        TRY(decode_stay(reverser, stay));
    }
    return 0;
}

void reverser_disown(struct reverser *reverser, GVariant *record, GPtrArray *stashed)
{
    g_autoptr(GVariant) stored = g_variant_lookup_value(record, "found", G_VARIANT_TYPE_BYTESTRING);
    g_autoptr(GPtrArray) found = reverser_lines(stored),
                         others = g_ptr_array_copy(reverser->foundation, NULL, NULL);
    struct repository *repo = reverser->repo;
    g_autoptr(GPtrArray) tips = g_ptr_array_new(), values = g_ptr_array_new();

    EACH_OF (const struct move, move, reverser->moves) {
        graph_add(repo->graph, tips, move->after);
        g_ptr_array_add(values, (void *)(move->before ?: ""));
    }
    repository_add_stash(repo, tips, stashed);
    repository_secure(repo, values);

    EACH (const char, id, found)
        graph_add(repo->graph, others, id);

    g_autoptr(GPtrArray) own = graph_range(repo->graph, tips, others);
    EACH (struct commit, commit, own)
        g_hash_table_add(repo->disowned, commit);
}

int reverser_open(struct repository *repo, GVariant *record, struct reverser *ret)
{
    const struct intent *intent = &repo->work->request.intent;
    const bool is_undo = intent->kind == UX_REVISION_UNDO;

    *ret = (struct reverser){repo,
                             g_array_new(false, false, sizeof(struct move)),
                             g_array_new(false, false, sizeof(struct stay)),
                             g_ptr_array_new(),
                             is_undo,
                             is_undo && !intent->is_forced};
    g_array_set_clear_func(ret->stays, stay_clear);
    return decode(ret, record);
}
