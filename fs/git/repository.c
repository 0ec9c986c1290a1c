/* Opens a repository for one try, and has the helpers that all strategies share. */
#include "git/repository.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "sys/libgit2.h"

enum {
    MOST_LINES = 12 /* in the summary of one repository */
};

const char ref_unknown[] = "?";

const char *repository_intern(struct repository *repo, const char *text)
{
    return text && *text ? g_string_chunk_insert_const(repo->strings, text) : NULL;
}

const char *repository_hex(struct repository *repo, const struct commit *commit)
{
    return commit ? repository_intern(repo, commit->hex.text) : NULL;
}

static void checkout_free(struct checkout *checkout)
{
    g_free(checkout->directory);
    g_free(checkout->work_tree);
    g_tree_unref(checkout->excluded);
    g_tree_unref(checkout->shared);
    for (enum git_side side = 0; side < SIDES; side++)
        g_clear_pointer(&checkout->read[side], index_free);
    g_free(checkout->read);
    g_clear_pointer(&checkout->next, index_free);
    g_bytes_unref(checkout->next_bytes);
    g_free(checkout);
}

static void log_addition_free(void *pointer)
{
    g_ptr_array_unref(((struct log_addition *)pointer)->lines);
    g_free(pointer);
}

static void add_checkout(struct repository *repo, const char *head)
{
    g_autofree char *prefix = g_strndup(head, git_checkout_length(head));
    g_autofree char *index = g_strconcat(prefix, "index", NULL);
    char *own = g_canonicalize_filename(prefix, repo->dir->path);
    g_autofree char *destination = image_destination(repo->dir->image, own);
    struct checkout checkout = {g_string_chunk_insert(repo->strings, prefix),
                                head,
                                repository_intern(repo, index),
                                own,
                                head_work_tree(repo->work, own),
                                .is_removed = !destination,
                                .read = g_new0(struct gitindex *, SIDES),
                                .excluded = ux_tree_new(g_free),
                                .shared = ux_tree_new(g_free)};

    g_ptr_array_add(repo->checkouts, g_memdup2(&checkout, sizeof checkout));
    if (checkout.work_tree && (!*prefix || strcmp(checkout.work_tree, repo->work->workspace) == 0))
        repo->shown_path = g_string_chunk_insert(repo->strings, checkout.work_tree);
}

static int open_objects(struct repository *repo)
{
    const struct image *image = repo->dir->image;
    g_autofree char *path = ux_path_join(repo->dir->path, "objects");
    g_autofree char *seen = tree_locate(image, &(struct version){.origin = path});

    TRY(git_objects_open(image, path, g_strcmp0(seen, path) == 0 ? NULL : seen, &repo->objects));
    repo->trees = gittree_cache_new(repo->objects);
    repo->graph = graph_new(repo->objects, repo->trees);
    return 0;
}

/*
 * Finds which objects are missing on purpose: old commits in a shallow clone, and trees and blobs
 * in a partial clone.
 */
static int find_gaps(struct repository *repo)
{
    for (enum git_side side = SIDE_OURS; side < SIDES; side++) {
        g_autoptr(GBytes) shallow = NULL, config = NULL;

        TRY(gitdir_read(repo->dir, side, "shallow", &shallow));
        TRY(gitdir_read(repo->dir, side, "config", &config));
        g_autoptr(GPtrArray) ids = ref_lines(shallow), settings = ref_lines(config);

        EACH (const char, id, ids)
            g_hash_table_add(repo->shallow, g_string_chunk_insert(repo->strings, id));
        EACH (const char, line, settings)
            repo->is_partial |= strcasestr(line, "partialclone") || strcasestr(line, "promisor");
    }
    return 0;
}

int repository_open(struct git_work *work, struct target *target, struct repository **ret)
{
    OWNED(repository) repo = g_new(struct repository, 1);
    g_autoptr(GBytes) stash = NULL;

    *repo = (struct repository){
        .work = work,
        .target = target,
        .dir = target->dir,
        .shown_path = target->dir->path,
        .strings = g_string_chunk_new(1 << 12),
        .checkouts = ux_list_of(checkout_free),
        .shallow = g_hash_table_new(g_str_hash, g_str_equal),
        .changed = g_tree_new_with_data(ux_compare_keys, NULL),
        .done = g_hash_table_new(NULL, NULL),
        .moves = g_tree_new_with_data(ux_compare_keys, NULL),
        .logs = g_hash_table_new_full(NULL, NULL, NULL, log_addition_free),
        .pushed = g_hash_table_new(NULL, NULL),
        .discardable = g_hash_table_new(NULL, NULL),
        .replayed = g_hash_table_new(NULL, NULL),
        .is_submodule = strstr(target->dir->path, "/modules/") != NULL,
        .action = ux_revision_kind_names[work->request.intent.kind],
    };
    repo->now = ref_scan(work->now, repo->dir->path, repo->strings, repo->dir);
    EACH_KEY (name, repo->now)
        if (strcmp(name + git_checkout_length(name), "HEAD") == 0)
            add_checkout(repo, name);
    TRY(gitdir_read(repo->dir, SIDE_THEIRS, "logs/" REF_STASH, &stash));
    repo->stash = ref_lines(stash);
    TRY(find_gaps(repo));
    TRY(open_objects(repo));
    *ret = g_steal_pointer(&repo);
    return 0;
}

void repository_free(struct repository *repo)
{
    GHashTable *tables[] = {
        repo->packed[SIDE_BASE], repo->packed[SIDE_OURS], repo->shallow, repo->logs, repo->pushed,
        repo->discardable,       repo->replayed,          repo->done};
    GPtrArray *arrays[] = {repo->checkouts, repo->tips, repo->stash, repo->next_stash};

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_clear_pointer(&tables[i], g_hash_table_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_clear_pointer(&arrays[i], g_ptr_array_unref);
    g_clear_pointer(&repo->graph, graph_free);
    g_clear_pointer(&repo->trees, gittree_cache_free);
    g_clear_pointer(&repo->objects, git_objects_free);
    g_clear_pointer(&repo->now, g_tree_unref);
    g_tree_unref(repo->changed);
    g_tree_unref(repo->moves);
    g_bytes_unref(repo->next_config);
    g_string_chunk_free(repo->strings);
    g_free(repo);
}

GHashTable *repository_packed(struct repository *repo, enum git_side side)
{
    g_autoptr(GBytes) file = NULL;

    if (!repo->packed[side] && gitdir_read(repo->dir, side, "packed-refs", &file) == 0)
        repo->packed[side] = ref_parse_packed(file);
    return repo->packed[side];
}

const char *repository_ref(struct repository *repo, enum git_side side, const char *name)
{
    g_autoptr(GBytes) file = NULL;

    if (side == SIDE_THEIRS)
        return g_tree_lookup(repo->now, name);
    if (gitdir_read(repo->dir, side, name, &file) < 0)
        return ref_unknown;
    g_autofree char *value = ref_parse(file);

    if (file)
        return repository_intern(repo, value) ?: ref_unknown;
    GHashTable *packed = repository_packed(repo, side);
    return packed ? repository_intern(repo, g_hash_table_lookup(packed, name)) : ref_unknown;
}

const char *repository_next(struct repository *repo, const char *name)
{
    const char *moved = g_tree_lookup(repo->moves, name);
    return !moved ? g_tree_lookup(repo->now, name) : *moved ? moved : NULL;
}

void repository_move(struct repository *repo, const char *name, const char *value)
{
    if (value == g_tree_lookup(repo->now, name))
        g_tree_remove(repo->moves, name);
    else
        g_tree_replace(repo->moves, (void *)repository_intern(repo, name), (void *)(value ?: ""));
}

struct item repository_item(struct repository *repo, const struct commit *commit, const char *path)
{
    return commit ? gittree_find(repo->trees, &commit->tree, path) : (struct item){0};
}

void repository_add_stash(struct repository *repo, GPtrArray *commits, GPtrArray *stash)
{
    struct reflog_entry entry;

    EACH (const char, line, stash)
        if (ref_log_parse(line, &entry))
            graph_add(repo->graph, commits, entry.new.text);
}

GPtrArray *repository_tips(struct repository *repo)
{
    if (repo->tips)
        return repo->tips;
    repo->tips = g_ptr_array_new();
    EACH_IN_TREE (const char, value, repo->now)
        graph_add(repo->graph, repo->tips, value);
    repository_add_stash(repo, repo->tips, repo->stash);
    return repo->tips;
}

void repository_ensure(struct repository *repo, GPtrArray *values)
{
    g_autoptr(GPtrArray) commits = g_ptr_array_new();

    EACH (const char, value, values)
        graph_add(repo->graph, commits, value);
    if (commits->len > 0)
        graph_ensure(repo->graph, commits, repository_tips(repo), repo->shallow, repo->is_partial);
}

bool repository_has(struct repository *repo, const char *value)
{
    git_oid id;

    if (!value || ref_target(value))
        return true;
    return oid_parse(value, &id) && graph_has(repo->graph, id, repo->is_partial);
}

bool repository_ensure_one(struct repository *repo, const char *value)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new();

    g_ptr_array_add(values, (char *)value);
    repository_ensure(repo, values);
    return repository_has(repo, value);
}

char *repository_signature(struct repository *repo, const struct commit *commit, int64_t time)
{
    g_autofree char *committer = commit ? graph_field(repo->graph, commit, "committer") : NULL;
    const char *end = committer ? strrchr(committer, '>') : NULL;
    const char *zone = end ? strrchr(end, ' ') : NULL;

    time = MAX(MAX(time, repo->time), MAX(commit ? commit->time : 0, 1));
    if (!zone || !g_regex_match_simple("^ [-+][0-9]{4}$", zone, G_REGEX_RAW, 0))
        return g_strdup_printf("%s <> %" PRId64 " +0000", g_get_user_name(), time);
    return g_strdup_printf("%.*s %" PRId64 "%s", (int)(end + 1 - committer), committer, time, zone);
}

void repository_give_up(struct repository *repo, const char *name)
{
    g_tree_remove(repo->changed, name);
    g_hash_table_remove(repo->logs, name);
}

char *repository_path(const struct repository *repo, const struct checkout *checkout,
                      const char *relative)
{
    const char *top = checkout && checkout->work_tree ? checkout->work_tree : repo->shown_path;
    g_autofree char *path = g_canonicalize_filename(relative, top);

    return ux_path_below(path, top) ? g_steal_pointer(&path) : g_strdup(top);
}

void repository_say(struct repository *repo, const char *format, ...)
{
    g_autofree char *where = ux_path_between(repo->work->workspace, repo->shown_path);

    if (repo->lines++ > MOST_LINES)
        return;
    g_autofree char *line = FORMATTED(format);

    g_ptr_array_add(
        repo->work->outcome.lines,
        g_strconcat(repo->target->is_main ? "" : where, repo->target->is_main ? "" : ": ",
                    repo->lines > MOST_LINES ? "and more changes to refs" : line, NULL));
}

bool repository_summary_is_full(const struct repository *repo)
{
    return repo->lines > MOST_LINES;
}

struct counted repository_count(unsigned count, const char *noun)
{
    struct counted counted;

    g_snprintf(counted.text, sizeof counted.text, "%u %s%s", count, noun, count == 1 ? "" : "s");
    return counted;
}

char *repository_user_signature(struct repository *repo, const struct commit *tip)
{
    g_autoptr(GDateTime) now =
        g_date_time_new_from_unix_local(MAX(repo->time, tip ? tip->time : 0));
    g_autofree char *when = now ? g_date_time_format(now, "%s %z") : NULL;
    git_repository *opened = NULL;
    git_signature *user = NULL;
    char *text = NULL;

    if (when &&
        libgit2_api.repository_open_ext(&opened, repo->dir->path, GIT_REPOSITORY_OPEN_NO_SEARCH,
                                        NULL) == 0 &&
        libgit2_api.signature_default(&user, opened) == 0)
        text =
            g_strdelimit(g_strdup_printf("%s <%s> %s", user->name, user->email, when), "\n", ' ');
    libgit2_api.signature_free(user);
    libgit2_api.repository_free(opened);
    return text ?: repository_signature(repo, tip, 0);
}
