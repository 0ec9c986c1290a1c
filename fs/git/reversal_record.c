/* Decodes a revision's record of a repository into a struct reversal. */
#include "git/reversal.h"

#include <string.h>

static void change_clear(void *pointer)
{
    struct checkout_change *change = pointer;

    g_clear_pointer(&change->old, index_free);
    g_clear_pointer(&change->new, index_free);
}

void git_reversal_clear(struct reversal *reversal)
{
    g_array_unref(reversal->moves);
    g_array_unref(reversal->checkouts);
    g_ptr_array_unref(reversal->foundation);
}

static int decode_index(struct repository *repo, GVariant *stored, struct gitindex **ret)
{
    g_autoptr(GBytes) bytes = git_record_bytes(stored);

    return TRY_AS(index_parse(bytes, &(struct index_sources){repo->trees}, ret),
                  "cannot read a revision");
}

static int decode_checkout(struct reversal *reversal, GVariant *stored)
{
    struct repository *repo = reversal->repo;
    g_autoptr(GVariant) old = NULL, new = NULL;
    const char *head, *before, *after;

    g_variant_get(stored, "(^&ay^&ay^&ay@ay@ay)", &head, &before, &after, &old, &new);
    EACH (struct checkout, checkout, repo->checkouts) {
        if (strcmp(checkout->head, head) != 0 || checkout->is_removed)
            continue;
        struct checkout_change change = {checkout, graph_find(repo->graph, before),
                                         graph_find(repo->graph, after),
                                         checkout_next_commit(repo, checkout)};
        const int r = decode_index(repo, old, &change.old) ?: decode_index(repo, new, &change.new);

        g_array_append_val(reversal->checkouts, change);
        return r;
    }
    return 0;
}

/* Adds to COMMITS those that RECORD lists under KEY. */
static void add_listed(struct graph *graph, GVariant *record, const char *key, GPtrArray *commits)
{
    g_autoptr(GVariant) stored = g_variant_lookup_value(record, key, G_VARIANT_TYPE_BYTESTRING);
    g_autoptr(GPtrArray) ids = git_record_lines(stored);

    EACH (const char, id, ids)
        graph_add(graph, commits, id);
}

static int decode(struct reversal *reversal, GVariant *record)
{
    struct repository *repo = reversal->repo;
    g_autoptr(GVariant) checkouts =
        g_variant_lookup_value(record, "checkouts", G_VARIANT_TYPE("a" RECORDED_CHECKOUT));
    struct move move;

    EACH_TUPLE (record, "moves", "a(ayayayb)", "(^&ay^&ay^&ayb)", &move.name, &move.before,
                &move.after, &move.is_pushed) {
        move =
            (struct move){repository_intern(repo, move.name), repository_intern(repo, move.before),
                          repository_intern(repo, move.after), move.is_pushed};
        g_array_append_val(reversal->moves, move);
    }
    add_listed(repo->graph, record, "foundation", reversal->foundation);
    EACH_ELEMENT (change, checkouts)
        TRY(decode_checkout(reversal, change));
    return 0;
}

void git_reversal_mark_discardable(struct reversal *reversal, GVariant *record, GPtrArray *stashed)
{
    g_autoptr(GPtrArray) others = g_ptr_array_copy(reversal->foundation, NULL, NULL);
    struct repository *repo = reversal->repo;
    g_autoptr(GPtrArray) tips = g_ptr_array_new(), values = g_ptr_array_new();

    EACH_OF (const struct move, move, reversal->moves) {
        graph_add(repo->graph, tips, move->after);
        g_ptr_array_add(values, (void *)(move->before ?: ""));
    }
    repository_add_stash(repo, tips, stashed);
    repository_ensure(repo, values);

    add_listed(repo->graph, record, "found", others);

    g_autoptr(GPtrArray) own = graph_range(repo->graph, tips, others);
    EACH (struct commit, commit, own)
        g_hash_table_add(repo->discardable, commit);
}

int git_reversal_open(struct repository *repo, GVariant *record, struct reversal *ret)
{
    const struct intent *intent = &repo->work->request.intent;
    const bool is_undo = intent->kind == UX_REVISION_UNDO;

    *ret = (struct reversal){repo,
                             ux_array_of(struct move),
                             ux_array_of(struct checkout_change),
                             g_ptr_array_new(),
                             is_undo,
                             is_undo && !intent->is_forced};
    g_array_set_clear_func(ret->checkouts, change_clear);
    return decode(ret, record);
}
