/*
 * Merges reflogs. A reflog gets both sides' entries and loses none. The stash is the exception: it
 * is a reflog too, but loses the entries that either side dropped.
 */
#include <string.h>

#include "git/repository.h"

static char *ref_of_log(const char *path)
{
    const unsigned own = git_checkout_length(path);
    return g_strdup_printf("%.*s%s", (int)own, path, ux_path_below(path + own, "logs") ?: "");
}

/* If the base's version can no longer be had, it counts as empty. */
static int read_lines(struct repository *repo, enum git_side side, const char *path,
                      GPtrArray **ret)
{
    g_autoptr(GBytes) file = NULL;
    const int r = gitdir_read(repo->dir, side, path, &file);

    TRY(r == -ENODATA ? 0 : r);
    *ret = ref_lines(file);
    return 0;
}

/*
 * The part of LINE that identifies it. Its old id is left out, since that changes when another line
 * is put before it.
 */
static char *key_of(char *line)
{
    return line + strnlen(line, OID_DIGITS);
}

/* How often each line occurs. */
static GHashTable *count_lines(GPtrArray *lines)
{
    GHashTable *counts = g_hash_table_new(g_str_hash, g_str_equal);

    EACH (char, line, lines)
        g_hash_table_insert(
            counts, key_of(line),
            GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(counts, key_of(line))) + 1));
    return counts;
}

static bool take_line(GHashTable *counts, char *line)
{
    const size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, key_of(line)));

    if (count > 0)
        g_hash_table_insert(counts, key_of(line), GSIZE_TO_POINTER(count - 1));
    return count > 0;
}

static int gather(struct repository *repo, const char *path, const char *name, GPtrArray *values)
{
    g_autoptr(GPtrArray) base = NULL, ours = NULL, theirs = NULL;

    TRY(read_lines(repo, SIDE_BASE, path, &base));
    TRY(read_lines(repo, SIDE_OURS, path, &ours));
    TRY(read_lines(repo, SIDE_THEIRS, path, &theirs));

    g_autoptr(GHashTable) old = count_lines(base), other = count_lines(theirs),
                          own = count_lines(ours);
    struct log_addition log = {ux_list_new()};
    struct reflog_entry entry;

    EACH (char, line, ours) {
        const bool is_old = take_line(old, line), is_theirs = take_line(other, line);

        if (is_old || is_theirs || !ref_log_parse(line, &entry))
            continue;
        g_ptr_array_add(log.lines, g_strdup(line));
        g_ptr_array_add(values, (void *)repository_intern(repo, entry.old.text));
        g_ptr_array_add(values, (void *)repository_intern(repo, entry.new.text));
        if (g_str_has_prefix(entry.message, "update by push"))
            g_hash_table_add(repo->pushed, (void *)name);
    }
    for (unsigned i = 0; i < theirs->len; i++)
        if (take_line(own, theirs->pdata[i]))
            log.floor = i + 1;
    g_hash_table_insert(repo->logs, (void *)name, g_memdup2(&log, sizeof log));
    return 0;
}

int reflogs_gather(struct repository *repo, GPtrArray *values)
{
    EACH_IN_TREE (const struct gitfile, file, repo->dir->changed) {
        g_autofree char *name =
            file->node && git_part_of(file->name) == GIT_PART_LOGS ? ref_of_log(file->name) : NULL;

        if (name && (ref_is_name(name) || g_tree_lookup(repo->now, name)))
            TRY(gather(repo, file->name, repository_intern(repo, name), values));
    }
    return 0;
}

static bool has_id(struct repository *repo, const struct oid_text *id)
{
    return strcmp(id->text, REF_NO_ID) == 0 || repository_has(repo, id->text);
}

/* G1: `git fsck` checks the ids in reflogs too. */
static GPtrArray *select_whole(struct repository *repo, GPtrArray *lines)
{
    GPtrArray *whole = ux_list_new();
    struct reflog_entry entry;

    EACH (const char, line, lines)
        if (ref_log_parse(line, &entry) && has_id(repo, &entry.old) && has_id(repo, &entry.new))
            g_ptr_array_add(whole, g_strdup(line));
    return whole;
}

void reflogs_drop_broken(struct repository *repo)
{
    EACH_VALUE (struct log_addition, log, repo->logs) {
        g_autoptr(GPtrArray) all = log->lines;
        log->lines = select_whole(repo, all);
    }
}

GPtrArray *reflogs_find_whole(struct repository *repo, GPtrArray *lines)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    struct reflog_entry entry;

    EACH (char, line, lines) {
        if (!ref_log_parse(line, &entry))
            continue;
        g_ptr_array_add(values, line);
        g_ptr_array_add(values, line + OID_DIGITS + 1);
    }
    repository_ensure(repo, values);
    return select_whole(repo, lines);
}

/* git rewrites a line's old id when it drops the line before, so only new ids are compared. */
GPtrArray *reflogs_subtract_stash(GPtrArray *lines, GPtrArray *others)
{
    g_autoptr(GHashTable) ids = ux_table_new(NULL);
    GPtrArray *left = ux_list_new();
    struct reflog_entry entry;

    EACH (const char, line, others)
        if (ref_log_parse(line, &entry))
            g_hash_table_add(ids, g_strdup(entry.new.text));
    EACH (const char, line, lines)
        if (ref_log_parse(line, &entry) && !g_hash_table_contains(ids, entry.new.text))
            g_ptr_array_add(left, g_strdup(line));
    return left;
}

/*
 * Times are in whole seconds, so they do not order all entries. This puts the entries of STASH that
 * MODEL also has into MODEL's order.
 */
static void restore_order(GPtrArray *stash, GPtrArray *model)
{
    g_autoptr(GPtrArray) gone = reflogs_subtract_stash(model, stash),
                         shared = reflogs_subtract_stash(model, gone),
                         others = reflogs_subtract_stash(stash, model);
    unsigned next = 0, other = 0;

    for (unsigned i = 0; i < stash->len && next < shared->len; i++) {
        if (other < others->len && strcmp(stash->pdata[i], others->pdata[other]) == 0) {
            other++;
            continue;
        }
        g_free(stash->pdata[i]);
        stash->pdata[i] = g_strdup(shared->pdata[next++]);
    }
}

/*
 * Sets the old id of each line, from FIRST on, to the new id of the line before. git reads
 * `main@{N}` from those old ids.
 */
static void chain(GPtrArray *lines, unsigned first)
{
    struct reflog_entry before, entry;

    for (unsigned i = MAX(first, 1); i < lines->len; i++)
        if (ref_log_parse(lines->pdata[i - 1], &before) && ref_log_parse(lines->pdata[i], &entry))
            memcpy(lines->pdata[i], before.new.text, OID_DIGITS);
}

void reflogs_edit_stash(struct repository *repo, GPtrArray *from, GPtrArray *to)
{
    GPtrArray *now = repo->next_stash ?: repo->stash;
    g_autoptr(GPtrArray) added = reflogs_subtract_stash(to, from),
                         removed = reflogs_subtract_stash(from, to);
    g_autoptr(GPtrArray) new = reflogs_subtract_stash(added, now), values = g_ptr_array_new(),
                         whole = g_ptr_array_new();
    GPtrArray *stash = reflogs_subtract_stash(now, removed);
    struct reflog_entry entry = {{REF_NO_ID}, {REF_NO_ID}};

    EACH (const char, line, new)
        g_ptr_array_add(values, (void *)(line + OID_DIGITS + 1));
    repository_ensure(repo, values);
    EACH (char, line, new)
        if (repository_has(repo, line + OID_DIGITS + 1))
            g_ptr_array_add(whole, line);
        else
            repository_say(repo, "a stash is left out, since git has pruned what it needs");
    ref_log_merge(stash, 0, whole);
    restore_order(stash, to);
    if (stash->len > 0) {
        memcpy(stash->pdata[0], entry.old.text, OID_DIGITS);
        chain(stash, 1);
        ref_log_parse(stash->pdata[stash->len - 1], &entry);
    }
    g_clear_pointer(&repo->next_stash, g_ptr_array_unref);
    repo->next_stash = stash;
    repository_move(repo, REF_STASH, stash->len ? repository_intern(repo, entry.new.text) : NULL);
}

int reflogs_merge_stash(struct repository *repo)
{
    static const char path[] = "logs/" REF_STASH;
    const char *name = repository_intern(repo, REF_STASH);
    g_autoptr(GPtrArray) base = NULL, ours = NULL;

    if (!g_tree_lookup(repo->dir->changed, path))
        return 0;
    repository_give_up(repo, name);
    TRY(read_lines(repo, SIDE_BASE, path, &base));
    TRY(read_lines(repo, SIDE_OURS, path, &ours));

    g_autoptr(GPtrArray) added = reflogs_subtract_stash(ours, base),
                         removed = reflogs_subtract_stash(base, ours);
    if (added->len > 0)
        repository_say(repo, "%u more in the stash", added->len);
    if (removed->len > 0)
        repository_say(repo, "%u fewer in the stash", removed->len);
    if (added->len + removed->len > 0)
        reflogs_edit_stash(repo, base, ours);
    return 0;
}

/* Adds entries so that the reflog ends with NEW, the ref's value, and `main@{1}` is OLD. */
static void close_log(struct repository *repo, GPtrArray *lines, const char *old, const char *new)
{
    struct reflog_entry last = {0};
    const bool has_last = lines->len > 0 && ref_log_parse(lines->pdata[lines->len - 1], &last);

    if (!new || ref_target(new) || (has_last && strcmp(last.new.text, new) == 0))
        return;
    g_autofree char *who = repository_signature(repo, graph_find(repo->graph, new), last.time);
    const char *from = old && !ref_target(old) && repository_has(repo, old) ? old : REF_NO_ID;

    if (has_last && from == old && strcmp(old, last.new.text) != 0 && strcmp(old, new) != 0)
        g_ptr_array_add(lines, g_strdup_printf("%s %s %s\tuxfs: %s (start)", last.new.text, old,
                                               who, repo->action));
    g_ptr_array_add(lines, g_strdup_printf("%s %s %s\tuxfs: %s", from, new, who, repo->action));
}

static int write_log(struct repository *repo, const char *name, const char *old, const char *new)
{
    const struct log_addition *log = g_hash_table_lookup(repo->logs, name);
    g_autofree char *path = ref_log_path(name);
    g_autoptr(GPtrArray) lines = NULL;

    TRY(read_lines(repo, SIDE_THEIRS, path, &lines));
    const bool has_logs = TRY(gitdir_has(repo->dir, "logs"));
    const unsigned count = lines->len;
    const unsigned first = log && log->lines->len > 0 ? MIN(log->floor, count) : count;

    if (log)
        ref_log_merge(lines, first, log->lines);
    if (lines->len > count ||
        (new != old && (count > 0 || (has_logs && g_str_has_prefix(name, "refs/heads/")))))
        close_log(repo, lines, old, new);
    chain(lines, first);

    g_autoptr(GBytes) file = ref_join_lines(lines);
    return lines->len > count ? gitdir_write(repo->dir, path, file, 0) : 0;
}

static int write_ref_logs(struct repository *repo, GTree *names, bool are_deleted)
{
    EACH_IN_TREE (const char, name, names) {
        const char *value = repository_next(repo, name);
        g_autofree char *path = ref_log_path(name);

        if (are_deleted == (value != NULL))
            continue;
        if (!value) {
            TRY(gitdir_remove(repo->dir, path));
        } else if (repo->next_stash && strcmp(name, REF_STASH) == 0) {
            g_autoptr(GBytes) file = ref_join_lines(repo->next_stash);
            TRY(gitdir_write(repo->dir, path, file, 0));
        } else {
            TRY(write_log(repo, name, repository_ref(repo, SIDE_THEIRS, name), value));
        }
    }
    return 0;
}

static gboolean add_name(void *name, void *unused, void *names)
{
    if (ref_is_name(name))
        g_tree_insert(names, name, name);
    return false;
}

int reflogs_write(struct repository *repo)
{
    g_autoptr(GTree) names = g_tree_new_with_data(ux_compare_keys, NULL);

    g_tree_foreach(repo->moves, add_name, names);
    g_hash_table_find(repo->logs, add_name, names);
    if (repo->next_stash)
        add_name((void *)repository_intern(repo, REF_STASH), NULL, names);
    TRY(write_ref_logs(repo, names, true)); /* first, since a new reflog may take their place */
    TRY(write_ref_logs(repo, names, false));
    EACH (const struct checkout, checkout, repo->checkouts) {
        const char *old = repository_hex(repo, checkout_commit(repo, checkout, SIDE_THEIRS)),
                   *new = repository_hex(repo, checkout_next_commit(repo, checkout));

        if (!checkout->is_removed &&
            (old != new || g_hash_table_contains(repo->logs, checkout->head)))
            TRY(write_log(repo, checkout->head, old, new));
    }
    return 0;
}
