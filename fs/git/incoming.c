/*
 * What a transaction adds to a repository besides refs: objects, packs, lists, caches and settings.
 * An object is never replaced or removed, not even by an undo, so a corrupt one would stay for
 * good. Each is therefore checked against its name first (G1).
 */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "git/config.h"
#include "git/program.h"
#include "git/repository.h"
#include "sys/tree.h"

#define SHALLOW "shallow"

int incoming_add(struct gitdir *dir, const struct gitfile *file)
{
    if (!file || !file->node || !S_ISREG(file->node->attr.mode))
        return 0;
    return TRY(gitdir_has(dir, file->name)) ? 0 : gitdir_put(dir, file->name, file->node);
}

static bool parse_loose_name(const char *name, git_oid *ret)
{
    const char *below = ux_path_below(name, "objects");

    if (!below || strlen(below) != OID_DIGITS + 1 || below[2] != '/')
        return false;
    g_autofree char *hex = g_strdup_printf("%.2s%s", below, below + 3);
    return oid_parse(hex, ret) && strcmp(oid_text(ret).text, hex) == 0;
}

static int open_file(const struct gitdir *dir, const struct gitfile *file, struct content *ret)
{
    return content_open(dir->image, file->node, dir->image->base, file->node->staged.origin, ret);
}

static int add_loose(struct repository *repo, const struct gitfile *file, const git_oid *id)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    GHashTable *verified = repo->target->verified;
    git_object_t type;

    if (!repo->work->request.is_dry && !g_hash_table_contains(verified, file->name) &&
        (open_file(repo->dir, file, &content) < 0 || !loose_decode(&content, id, &type, NULL)))
        return 0; /* left out, so any ref that needs the object is found to be broken */
    g_hash_table_add(verified, g_strdup(file->name));
    git_objects_add_loose(repo->objects, id, file->node);
    return incoming_add(repo->dir, file);
}

static const struct gitfile *sibling(const struct gitdir *dir, const char *stem, const char *suffix)
{
    g_autofree char *name = g_strconcat(stem, suffix, NULL);
    const struct gitfile *file = g_tree_lookup(dir->changed, name);

    return file && file->node && S_ISREG(file->node->attr.mode) ? file : NULL;
}

static int copy_out(const struct gitdir *dir, const struct gitfile *file, const char *stem,
                    const char *suffix)
{
    AUTO(content_close) struct content content = CONTENT_NONE;
    g_autofree char *path = g_strconcat(stem, suffix, NULL);

    if (access(path, F_OK) == 0)
        return 0; /* from an earlier try */
    TRY(open_file(dir, file, &content));
    AUTO_FD fd = TRY_AS(SYS(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)),
                        "cannot write %s", path);

    return TRY_AS(content_copy(&content, fd), "cannot write %s", path);
}

/*
 * libgit2 and git read a pack only by its path, so this copies the pack and its index into the
 * scratch directory. *RET is their path without its suffix.
 */
static int unpack(struct repository *repo, const char *stem, char **ret)
{
    struct git_work *work = repo->work;
    g_autofree char *scratch = ux_path_join(work->request.store, GIT_SCRATCH);
    g_autofree char *whole = ux_path_join(repo->dir->path, stem);
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, whole, -1);
    g_autofree char *path = ux_path_join(scratch, key);

    if (!work->has_scratch) {
        TRY_AS(file_tree_remove_path(scratch), "cannot make %s", scratch);
        TRY_AS(SYS(mkdir(scratch, 0700)), "cannot make %s", scratch);
    }
    work->has_scratch = true;
    TRY(copy_out(repo->dir, sibling(repo->dir, stem, ".pack"), path, ".pack"));
    TRY(copy_out(repo->dir, sibling(repo->dir, stem, ".idx"), path, ".idx"));
    *ret = g_steal_pointer(&path);
    return 0;
}

/* Returns whether the pack's contents match its index. */
static int verify_pack(const char *stem)
{
    g_autofree char *pack = g_strconcat(stem, ".pack", NULL);
    const char *const command[] = {"git", "index-pack", "--verify", pack, NULL};

    return TRY(git_program_run(command, GIT_ENVIRONMENT_EMPTY, NULL)) == 0;
}

/*
 * Returns whether the pack was added. Its bitmap and the like cannot be verified, and are left out.
 */
static int add_pack(struct repository *repo, const struct gitfile *file)
{
    static const char *const suffixes[] = {".pack", ".idx", ".promisor", ".keep"};
    g_autofree char *stem = g_strndup(file->name, strlen(file->name) - strlen(".pack"));
    g_autofree char *copy = NULL;
    const bool exists = TRY(gitdir_has(repo->dir, file->name));
    const bool is_verified = g_hash_table_contains(repo->target->verified, file->name);

    if (!sibling(repo->dir, stem, ".idx") || (exists && !is_verified))
        return 0;
    TRY(unpack(repo, stem, &copy));

    g_autofree char *index = g_strconcat(copy, ".idx", NULL);
    if (!repo->work->request.is_dry && !is_verified && !TRY(verify_pack(copy)))
        return 0;
    g_hash_table_add(repo->target->verified, g_strdup(file->name));
    if (!git_objects_add_pack(repo->objects, index))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        TRY(incoming_add(repo->dir, sibling(repo->dir, stem, suffixes[i])));
    return true;
}

static int remove_pack(struct repository *repo, const struct gitfile *file)
{
    static const char *const suffixes[] = {".idx",    ".pack",   ".rev",
                                           ".bitmap", ".mtimes", ".promisor"};
    g_autofree char *stem = g_strndup(file->name, strlen(file->name) - strlen(".pack"));
    g_autofree char *index = g_strconcat(repo->dir->path, "/", stem, ".idx", NULL);
    g_autofree char *keep = g_strconcat(stem, ".keep", NULL);

    if (TRY(gitdir_has(repo->dir, keep)) || repo->is_partial ||
        !git_objects_cover_pack(repo->objects, index))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *name = g_strconcat(stem, suffixes[i], NULL);
        TRY(gitdir_remove(repo->dir, name));
    }
    return 0;
}

static bool is_pack(const char *name)
{
    return g_str_has_prefix(name, "objects/pack/") && g_str_has_suffix(name, ".pack");
}

/*
 * Removes an object or a pack that the job's `git gc` removed, but only if the job's new files have
 * all of its objects. If such files were never removed, each later job would pack them again, and
 * add another copy.
 */
static int remove_repacked(struct repository *repo)
{
    bool has_index = TRY(gitdir_has(repo->dir, "objects/pack/multi-pack-index"));
    git_oid id;

    has_index |= TRY(gitdir_has(repo->dir, "objects/pack/multi-pack-index.d"));
    EACH_IN_TREE (const struct gitfile, file, repo->dir->changed) {
        if (file->node)
            continue;
        if (parse_loose_name(file->name, &id) && git_objects_in_new_pack(repo->objects, &id))
            TRY(gitdir_remove(repo->dir, file->name));
        else if (is_pack(file->name) && !has_index)
            TRY(remove_pack(repo, file));
    }
    return 0;
}

int incoming_objects(struct repository *repo)
{
    bool has_pack = false;
    git_oid id;

    EACH_IN_TREE (const struct gitfile, file, repo->dir->changed) {
        if (!file->node || !S_ISREG(file->node->attr.mode))
            continue;
        if (parse_loose_name(file->name, &id))
            TRY(add_loose(repo, file, &id));
        else if (is_pack(file->name))
            has_pack |= TRY(add_pack(repo, file));
    }
    return has_pack && strcmp(repo->target->destination, repo->dir->path) == 0
               ? remove_repacked(repo)
               : 0;
}

/* Lands a cache file, unless the workspace has written a later version. */
static int add_later(struct gitdir *dir, const struct gitfile *file)
{
    struct attr now;

    TRY(gitdir_stat(dir, file->name, &now));
    if (!file->node)
        return attr_same_identity(&now, &file->replaced.attr) ? gitdir_remove(dir, file->name) : 0;
    if (!S_ISREG(file->node->attr.mode) || (now.mode && !S_ISREG(now.mode)) ||
        (!attr_same_identity(&now, &file->replaced.attr) && now.mtime > file->node->attr.mtime))
        return 0;
    return gitdir_put(dir, file->name, file->node);
}

static GHashTable *set_of(GPtrArray *lines)
{
    GHashTable *set = ux_table_new(NULL);

    EACH (const char, line, lines)
        g_hash_table_add(set, g_strdup(line));
    return set;
}

/*
 * Whether LINE of the alternates file NAME must stay: its directory exists, so a ref may need it.
 */
static bool is_needed(const struct gitdir *dir, const char *name, const char *line)
{
    g_autofree char *objects = ux_path_join(dir->path, "objects");
    g_autofree char *path = g_canonicalize_filename(line, objects);

    return ux_path_below(name, "objects") &&
           (*line == '"' || g_file_test(path, G_FILE_TEST_IS_DIR));
}

/*
 * Merges a list of lines. The job's removal of a line counts only if the workspace's list is
 * unchanged, since the workspace's new objects may depend on that line.
 */
static int merge_list(struct gitdir *dir, const struct gitfile *file)
{
    g_autoptr(GBytes) ours = NULL, theirs = NULL;
    struct attr now;

    TRY(gitdir_read(dir, SIDE_OURS, file->name, &ours));
    TRY(gitdir_read(dir, SIDE_THEIRS, file->name, &theirs));
    TRY(gitdir_stat(dir, file->name, &now));
    g_autoptr(GPtrArray) lines = ref_lines(ours), others = ref_lines(theirs);
    g_autoptr(GHashTable) known = set_of(lines);
    const bool is_as_seen = attr_same_identity(&now, &file->replaced.attr);

    EACH (const char, line, others)
        if (!g_hash_table_contains(known, line) &&
            (!is_as_seen || is_needed(dir, file->name, line)))
            g_ptr_array_add(lines, g_strdup(line));
    g_autoptr(GBytes) merged = ref_join_lines(lines);

    if (lines->len == 0)
        return gitdir_remove(dir, file->name);
    return theirs && g_bytes_equal(theirs, merged) ? 0 : gitdir_write(dir, file->name, merged, 0);
}

/* Adds to LINES the commits among CANDIDATES whose parents the repository will not have in full. */
static void add_boundaries(struct repository *repo, GHashTable *known, GPtrArray *candidates,
                           GPtrArray *lines)
{
    g_autoptr(GPtrArray) commits = g_ptr_array_new(), parents = g_ptr_array_new();

    EACH (const char, line, candidates) {
        struct commit *commit = graph_find(repo->graph, line);

        if (!commit || strcmp(commit->hex.text, line) != 0)
            continue;
        g_ptr_array_add(commits, commit);
        for (unsigned i = 0; i < commit->count; i++)
            graph_add(repo->graph, parents, oid_text(&commit->parents[i]).text);
    }
    /* The workspace's refs prove that commits are complete only down to its KNOWN boundaries. */
    graph_cut(repo->graph, known);
    graph_ensure(repo->graph, parents, repository_tips(repo), repo->shallow, repo->is_partial);
    graph_cut(repo->graph, NULL);
    EACH (const struct commit, commit, commits) {
        bool is_whole = true;

        for (unsigned i = 0; i < commit->count; i++)
            is_whole &= repository_has(repo, oid_text(&commit->parents[i]).text);
        if (!is_whole)
            g_ptr_array_add(lines, g_strdup(commit->hex.text));
    }
}

/*
 * A line of `shallow` hides a commit's parents, and no undo takes the line back. So a line that the
 * job added or removed is in the result only if the parents really are missing. The result then
 * cuts off no history that the repository has (G2), and leaves no missing parent unlisted (G1).
 * LINES are the workspace's, and are edited in place.
 */
static int merge_shallow(struct repository *repo, const struct gitfile *file, GPtrArray *lines)
{
    g_autoptr(GPtrArray) candidates = ux_list_new();
    g_autoptr(GBytes) bytes = NULL;
    struct attr now;

    TRY(gitdir_read(repo->dir, SIDE_OURS, file->name, &bytes));
    TRY(gitdir_stat(repo->dir, file->name, &now));
    g_autoptr(GPtrArray) own = ref_lines(bytes);
    g_autoptr(GHashTable) ours = set_of(own), theirs = set_of(lines);

    if (attr_same_identity(&now, &file->replaced.attr))
        for (unsigned i = lines->len; i-- > 0;)
            if (!g_hash_table_contains(ours, lines->pdata[i]))
                g_ptr_array_add(candidates, g_ptr_array_steal_index(lines, i));
    EACH (const char, line, own)
        if (g_hash_table_remove(ours, line) && !g_hash_table_contains(theirs, line))
            g_ptr_array_add(candidates, g_strdup(line));
    if (candidates->len == 0)
        return 0;
    add_boundaries(repo, theirs, candidates, lines);

    g_autoptr(GBytes) merged = ref_join_lines(lines);
    return lines->len > 0 ? gitdir_write(repo->dir, file->name, merged, 0)
                          : gitdir_remove(repo->dir, file->name);
}

int incoming_shallow(struct repository *repo)
{
    const struct gitfile *file = g_tree_lookup(repo->dir->changed, SHALLOW);
    g_autoptr(GBytes) bytes = NULL;

    TRY(gitdir_read(repo->dir, SIDE_THEIRS, SHALLOW, &bytes));
    g_autoptr(GPtrArray) lines = ref_lines(bytes);

    if (file)
        TRY(merge_shallow(repo, file, lines));
    g_autoptr(GHashTable) next = set_of(lines);

    graph_cut(repo->graph, next);
    return 0;
}

int incoming_shallow_unread(struct gitdir *dir)
{
    const struct gitfile *file = g_tree_lookup(dir->changed, SHALLOW);
    return file ? merge_list(dir, file) : 0;
}

static int is_in_a_checkout(struct gitdir *dir, const char *name)
{
    g_autofree char *head = g_strdup_printf("%.*sHEAD", (int)git_checkout_length(name), name);

    return gitdir_has(dir, head);
}

int incoming_files(struct gitdir *dir, bool with_caches)
{
    EACH_IN_TREE (const struct gitfile, file, dir->changed) {
        const enum git_part part = git_part_of(file->name);

        if (!TRY(is_in_a_checkout(dir, file->name)))
            continue;
        if (part == GIT_PART_OBJECTS && !ux_path_below(file->name, "objects"))
            TRY(incoming_add(dir, file));
        else if (part == GIT_PART_CACHE && with_caches)
            TRY(add_later(dir, file));
        else if (part == GIT_PART_LIST && !ux_path_below(file->name, SHALLOW))
            TRY(merge_list(dir, file));
    }
    return 0;
}

int incoming_config(struct repository *repo)
{
    g_autoptr(GBytes) base = NULL, ours = NULL, theirs = NULL;
    g_autofree char *conflict = NULL;

    if (!g_tree_lookup(repo->dir->changed, "config"))
        return 0;
    const int r = gitdir_read(repo->dir, SIDE_BASE, "config", &base);

    TRY(r == -ENODATA ? 0 : r);
    TRY(gitdir_read(repo->dir, SIDE_OURS, "config", &ours));
    TRY(gitdir_read(repo->dir, SIDE_THEIRS, "config", &theirs));
    repo->next_config = config_merge(base, ours, theirs, false, &conflict);
    if (conflict && git_conflict_raise(repo, false, "both sides changed git's setting %.100s",
                                       conflict) == SIDE_OURS) {
        g_bytes_unref(repo->next_config);
        g_free(conflict);
        repo->next_config = config_merge(base, ours, theirs, true, &conflict);
    }
    return 0;
}
