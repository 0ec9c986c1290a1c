#include "store/record.h"

#include <string.h>

#include "store/savepoints.h"
#include "sys/attr.h"
#include "ux/error.h"

enum {
    LONGEST_NAME = 64
};

#define SUMMARY "(ttttxb)"
#define FIELD(key, member)                                                                         \
    {                                                                                              \
        key, offsetof(struct record, member)                                                       \
    }

static const struct {
    const char *key;
    size_t offset;
} strings[] =
    {
        FIELD("name", name),
        FIELD("snapshot", snapshot),
        FIELD("why-live", why_live),
        FIELD("annex", gitdir),
        FIELD("head", head),
        FIELD("parent", parent),
        FIELD("session", session),
        FIELD("mountpoint", mountpoint),
        FIELD("command", command),
        FIELD("boot", boot),
        FIELD("kept-root", persistent_root),
        FIELD("cause", cause),
        FIELD("reversal", reversal),
        FIELD("check", requirements.check),
        FIELD("check-directory", requirements.directory),
        FIELD("verify", requirements.verify),
        FIELD("message", requirements.message),
},
  lists[] = {
      FIELD("kept", keep_paths),   FIELD("caches", caches),
      FIELD("agents", agents),     FIELD("extras", extras),
      FIELD("scratch", scratch),   FIELD("given-up", given_up),
      FIELD("allowed", allowed),   FIELD("variables", variables),
      FIELD("passed", passed),     FIELD("joined", joined),
      FIELD("news", news),         FIELD("check-settings", requirements.settings),
      FIELD("restored", restored), FIELD("secrets", secrets),
};

static char **string_of(const struct record *record, size_t i)
{
    return G_STRUCT_MEMBER_P(record, strings[i].offset);
}

static char ***list_of(const struct record *record, size_t i)
{
    return G_STRUCT_MEMBER_P(record, lists[i].offset);
}

void record_set_text(char **field, const char *value)
{
    ux_replace(field, g_strdup(value ?: ""));
}

void record_set_list(char ***field, char *const *values)
{
    g_strfreev(*field);
    *field = values ? g_strdupv((char **)values) : g_new0(char *, 1);
}

void record_add_to_list(char ***field, char *const *values)
{
    for (; values && *values; values++) {
        const unsigned length = g_strv_length(*field);

        if (g_strv_contains((const char *const *)*field, *values))
            continue;
        *field = g_renew(char *, *field, length + 2);
        (*field)[length] = g_strdup(*values);
        (*field)[length + 1] = NULL;
    }
}

void record_widen(struct record *record, char *const *extras, char *const *given_up)
{
    char **end = record->extras;

    for (char **extra = record->extras; *extra; extra++)
        if (given_up && g_strv_contains((const char *const *)given_up, *extra))
            g_free(*extra);
        else
            *end++ = *extra;
    *end = NULL;
    record_add_to_list(&record->extras, extras);
    record_add_to_list(&record->given_up, given_up);
}

void record_set_requirements(struct record *record, const struct ux_requirements *requirements)
{
    record_set_text(&record->requirements.check, requirements->check);
    record_set_text(&record->requirements.verify, requirements->verify);
    record_set_text(&record->requirements.message, requirements->message);
    record->requirements.review = requirements->review;
    record_set_text(&record->requirements.directory, requirements->directory);
    record_set_list(&record->requirements.settings, requirements->settings);
}

int record_read_boot(char **ret)
{
    static const char path[] = "/proc/sys/kernel/random/boot_id";

    if (!g_file_get_contents(path, ret, NULL, NULL))
        return ux_remedy(ux_refuse(-EIO, "cannot read %s", path), "mount /proc");
    g_strchomp(*ret);
    return 0;
}

int record_note_boot(struct record *record)
{
    g_autofree char *boot = NULL;

    TRY(record_read_boot(&boot));
    record_set_text(&record->boot, boot);
    return 0;
}

int record_is_of_this_boot(const struct record *record)
{
    g_autofree char *boot = NULL;

    TRY(record_read_boot(&boot));
    return strcmp(boot, record->boot) == 0;
}

static const char *name_fault(const char *name)
{
    size_t length = strlen(name);

    if (strchr(name, '/'))
        return "it has a slash";
    if (length == 0 || length > LONGEST_NAME)
        return length ? "it is too long" : "it is empty";
    if (!g_ascii_isalnum(name[0]))
        return "it does not start with a letter or a digit";
    if (strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-") != length)
        return "it has a character that names cannot have";
    if (strstr(name, "..") ||
        (name[0] == 'r' && name[1] && !name[1 + strspn(name + 1, G_CSET_DIGITS)]))
        return "it would be taken for a revision";
    return NULL;
}

int record_check_name(const char *name)
{
    const char *fault = name_fault(name);

    if (!fault)
        return 0;
    return ux_remedy(ux_refuse(-EINVAL, "'%.80s' cannot name a transaction: %s", name, fault),
                     "use up to %d letters, digits, '.', '_' and '-', as in fix-login",
                     LONGEST_NAME);
}

static void append_committed(struct record *record, const char *path, uint32_t generation)
{
    struct committed_path *added = g_malloc(sizeof *added + strlen(path) + 1);

    added->generation = generation;
    memcpy(added->path, path, strlen(path) + 1);
    g_ptr_array_add(record->committed, added);
}

static bool is_within_any(GHashTable *tops, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);

    return g_hash_table_contains(tops, path) || (path[1] && is_within_any(tops, above));
}

void record_add_committed(struct record *record, const char *const *paths, uint32_t generation)
{
    g_autoptr(GHashTable) tops = g_hash_table_new(g_str_hash, g_str_equal);

    for (const char *const *path = paths; *path; path++)
        g_hash_table_add(tops, (void *)*path);
    for (unsigned i = record->committed->len; i-- > 0;)
        if (is_within_any(tops, ((struct committed_path *)record->committed->pdata[i])->path))
            g_ptr_array_remove_index_fast(record->committed, i);
    for (; *paths; paths++)
        append_committed(record, *paths, generation);
}

void record_forget_host_actions(struct record *record, unsigned count)
{
    g_ptr_array_set_size(record->host_actions, (int)MIN(count, record->host_actions->len));
    EACH (struct savepoint, savepoint, record->savepoints)
        savepoint->host_actions = MIN(savepoint->host_actions, count);
}

static void run_free(struct run *run)
{
    g_free(run->command);
    g_free(run);
}

void record_add_run(struct record *record, const struct run *run)
{
    g_ptr_array_add(record->runs, NEW(run, g_strdup(run->command), run->since, run->until));
}

static void rewind_runs(struct record *record, uint32_t generation)
{
    int count = 0;

    EACH (struct run, run, record->runs) {
        run->until = MIN(run->until, generation);
        count += run->since < generation;
    }
    g_ptr_array_set_size(record->runs, count);
}

void record_add_fork_point(struct record *record, struct fork_point point)
{
    enum {
        FORK_POINTS_MAX = 64
    };

    if (record->fork_points->len == FORK_POINTS_MAX)
        g_array_remove_index(record->fork_points, 0);
    g_array_append_val(record->fork_points, point);
}

void record_forget_forks_after(struct record *record, uint32_t generation)
{
    for (unsigned i = record->fork_points->len; i-- > 0;)
        if (g_array_index(record->fork_points, struct fork_point, i).generation > generation)
            g_array_remove_index(record->fork_points, i);
}

void record_add_joined(struct record *record, const char *command)
{
    enum {
        JOINED_MAX = 20,
        LONGEST = 1000
    };
    g_autofree char *start = g_strndup(command, LONGEST);

    record_add_to_list(&record->joined, (char *[]){start, NULL});
    if (g_strv_length(record->joined) > JOINED_MAX) {
        g_free(*record->joined);
        memmove(record->joined, record->joined + 1, (JOINED_MAX + 1) * sizeof(char *));
    }
}

void record_forget_past(struct record *record)
{
    g_array_set_size(record->fork_points, 0);
    record_set_list(&record->joined, NULL);
}

void record_rewind(struct record *record, const struct savepoint *to)
{
    unsigned count = 0;

    EACH (const struct savepoint, savepoint, record->savepoints) {
        count += savepoint->generation <= to->generation;
        if (savepoint == to)
            break;
    }
    record_forget_host_actions(record, to->host_actions);
    rewind_runs(record, to->generation);
    record_forget_forks_after(record, to->generation);
    g_ptr_array_set_size(record->savepoints, (int)count);
}

static void decode_past(struct record *record, GVariant *stored)
{
    struct fork_point point;
    uint32_t generation;
    const char *text;

    record_decode_savepoints(record, stored);
    record->fork_points = ux_array_of(struct fork_point);
    EACH_TUPLE (stored, "fork-points", "a(txu)", "(txu)", &point.id, &point.time, &point.generation)
        g_array_append_val(record->fork_points, point);

    record->committed = ux_list_new();
    EACH_TUPLE (stored, "committed", "a(ayu)", "(^&ayu)", &text, &generation)
        append_committed(record, text, generation);
}

static GVariant *encode_fork_points(const struct record *record)
{
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(txu)"));

    EACH_OF (const struct fork_point, point, record->fork_points)
        g_variant_builder_add(&list, "(txu)", point->id, point->time, point->generation);
    return g_variant_builder_end(&list);
}

static GVariant *encode_committed(const struct record *record)
{
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ayu)"));

    EACH (const struct committed_path, each, record->committed)
        g_variant_builder_add(&list, "(^ayu)", each->path, each->generation);
    return g_variant_builder_end(&list);
}

static void decode_runs(struct record *record, GVariant *stored)
{
    struct run run;

    record->runs = ux_list_of(run_free);
    EACH_TUPLE (stored, "runs", "a(ayuu)", "(^&ayuu)", &run.command, &run.since, &run.until)
        record_add_run(record, &run);
}

static GVariant *encode_runs(const struct record *record)
{
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ayuu)"));

    EACH (const struct run, run, record->runs)
        g_variant_builder_add(&list, "(^ayuu)", run->command, run->since, run->until);
    return g_variant_builder_end(&list);
}

bool record_decode_summary(GVariant *stored, struct dropped_summary *ret)
{
    return g_variant_lookup(stored, "summary", SUMMARY, &ret->id, &ret->stage, &ret->base,
                            &ret->bytes, &ret->expires, &ret->has_snapshot);
}

static void decode_dropped(struct record *record, GVariant *stored)
{
    struct dropped_summary summary;
    gboolean is_scratch = false;

    if (!record_decode_summary(stored, &summary))
        return;
    record->dropped = (struct dropped){summary.id, summary.bytes, .expires = summary.expires};
    g_variant_lookup(stored, "dropped", "(xub)", &record->dropped.time, &record->dropped.generation,
                     &is_scratch);
    record->dropped.is_scratch = is_scratch;
    record->marks = g_variant_lookup_value(stored, "marks", NULL);
}

struct record *record_decode(GVariant *stored)
{
    struct record *record = g_new0(struct record, 1);
    gboolean review = false, began_lazy = false;
    uint8_t state;

    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        if (!g_variant_lookup(stored, strings[i].key, "^ay", string_of(record, i)))
            record_set_text(string_of(record, i), NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (!g_variant_lookup(stored, lists[i].key, "^aay", list_of(record, i)))
            record_set_list(list_of(record, i), NULL);
    g_autofree char *persistent_root = record->persistent_root;
    record->persistent_root = store_find_persistent(persistent_root);
    g_variant_lookup(stored, "stage", "t", &record->stage);
    g_variant_lookup(stored, "base", "t", &record->base);
    g_variant_lookup(stored, "confirmed", "u", &record->confirmed);
    g_variant_lookup(stored, "unfilled", "(tu)", &record->unfilled.stage,
                     &record->unfilled.generation);
    g_variant_lookup(stored, "begun", "x", &record->begun);
    g_variant_lookup(stored, "reversed", "t", &record->reversed);
    g_variant_lookup(stored, "durable", "u", &record->run_start);
    g_variant_lookup(stored, "lazy", "b", &began_lazy);
    g_variant_lookup(stored, "review", "b", &review);
    record->requirements.review = review;
    record->began_lazy = began_lazy;
    record->policy_source = g_variant_lookup_value(stored, "charter", G_VARIANT_TYPE_VARDICT);
    record->sources = g_variant_lookup_value(stored, "sources", G_VARIANT_TYPE("aa{sv}"));
    decode_past(record, stored);
    decode_runs(record, stored);
    record->host_actions = host_actions_decode(stored);
    decode_dropped(record, stored);
    if (g_variant_lookup(stored, "state", "y", &state) && state < TXN_STATES)
        record->state = state;
    return record;
}

/* Adds a field unless VALUE is NULL. Takes VALUE if it is floating. */
static void put(GVariantBuilder *fields, const char *key, GVariant *value)
{
    if (value)
        g_variant_builder_add(fields, "{sv}", key, value);
}

/* The summary comes first, since a lookup searches the fields in order. */
GVariant *record_encode(const struct record *record)
{
    const struct dropped *dropped = &record->dropped;
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);

    if (record->state == TXN_DROPPED) {
        put(&fields, "summary",
            g_variant_new(SUMMARY, dropped->id, record->stage, record->base, dropped->bytes,
                          dropped->expires, *record->snapshot != '\0'));
        put(&fields, "dropped",
            g_variant_new("(xub)", dropped->time, dropped->generation, dropped->is_scratch));
        put(&fields, "marks", record->marks);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        if (**string_of(record, i))
            put(&fields, strings[i].key, g_variant_new_bytestring(*string_of(record, i)));
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (**list_of(record, i))
            put(&fields, lists[i].key, g_variant_new("^aay", *list_of(record, i)));
    put(&fields, "state", g_variant_new_byte(record->state));
    put(&fields, "stage", g_variant_new_uint64(record->stage));
    put(&fields, "base", g_variant_new_uint64(record->base));
    put(&fields, "begun", g_variant_new_int64(record->begun));
    put(&fields, "reversed", *record->reversal ? g_variant_new_uint64(record->reversed) : NULL);
    put(&fields, "durable", g_variant_new_uint32(record->run_start));
    put(&fields, "review", g_variant_new_boolean(record->requirements.review));
    put(&fields, "lazy", g_variant_new_boolean(record->began_lazy));
    record_encode_savepoints(record, &fields);
    put(&fields, "fork-points", record->fork_points->len ? encode_fork_points(record) : NULL);
    put(&fields, "committed", record->committed->len ? encode_committed(record) : NULL);
    put(&fields, "confirmed", record->confirmed ? g_variant_new_uint32(record->confirmed) : NULL);
    if (record->unfilled.stage)
        put(&fields, "unfilled",
            g_variant_new("(tu)", record->unfilled.stage, record->unfilled.generation));
    put(&fields, "runs", encode_runs(record));
    put(&fields, "errands", host_actions_encode(record->host_actions));
    put(&fields, "charter", record->policy_source);
    put(&fields, "sources", record->sources);
    return g_variant_builder_end(&fields);
}

struct record *record_new(const char *name)
{
    g_autoptr(GVariant) stored = g_variant_ref_sink(g_variant_new_parsed(
        "{'name': <%^ay>, 'begun': <%x>, 'state': <%y>}", name, attr_now(), TXN_NEW));
    return record_decode(stored);
}

struct record *record_copy(const struct record *record)
{
    g_autoptr(GVariant) stored = g_variant_ref_sink(record_encode(record));
    return record_decode(stored);
}

void record_free(struct record *record)
{
    if (!record)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(*string_of(record, i));
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(*list_of(record, i));
    g_clear_pointer(&record->policy_source, g_variant_unref);
    g_clear_pointer(&record->sources, g_variant_unref);
    g_clear_pointer(&record->marks, g_variant_unref);
    g_ptr_array_unref(record->savepoints);
    g_ptr_array_unref(record->committed);
    g_array_unref(record->fork_points);
    g_ptr_array_unref(record->runs);
    g_ptr_array_unref(record->host_actions);
    g_free(record);
}
