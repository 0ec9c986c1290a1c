/*
 * A source that is one commit of a git repository. git itself fetches and pushes, since only it
 * knows all of the user's ways to log in. libgit2 reads the local mirror. An object's key is its
 * git id, and so is a file's version.
 */

#include "remote/kind.h"
#include "sys/libgit2.h"

#define PREFIX "git+"
#define TIP "refs/uxfs/tip"
#define BRANCHES "refs/heads/"

struct mirror {
    GMutex lock;
    char *path, *url, *commit;
    const char *branch;
    git_repository *repository;
    git_odb *objects;
    git_index *index; /* the tree to push; NULL until the first write */
    bool has_changes;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, libgit2_api.object_free)

static int from_git(int status)
{
    const git_error *error = status < 0 ? libgit2_api.error_last() : NULL;
    return status < 0 ? ux_refuse(-EIO, "libgit2 says: %s", error ? error->message : "it failed")
                      : 0;
}

/*
 * Runs git on the mirror. The mirror is never pruned, since an open transaction may need an old
 * commit.
 */
static int git(const char *mirror, char **output, const char *const *words)
{
    static const char *const unset[] = {"GIT_DIR",
                                        "GIT_WORK_TREE",
                                        "GIT_INDEX_FILE",
                                        "GIT_OBJECT_DIRECTORY",
                                        "GIT_COMMON_DIR",
                                        "GIT_NAMESPACE",
                                        NULL};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GString) text = g_string_new(NULL);

    g_strv_builder_add_many(builder, "git", "--git-dir", mirror, "-c", "gc.auto=0", "-c",
                            "maintenance.auto=false", NULL);
    g_strv_builder_addv(builder, (const char **)words);

    g_auto(GStrv) command = g_strv_builder_end(builder);
    TRY(child_run(&(struct child){(const char *const *)command, unset, .text = text,
                                  .shows_progress = true}));
    if (output)
        *output = g_strchomp(g_strdup(text->str));
    return 0;
}

#define GIT(mirror, output, ...) git(mirror, output, (const char *const[]){__VA_ARGS__, NULL})

static char *url_of(const char *given)
{
    given += strlen(PREFIX);
    return g_strndup(given, strcspn(given, "#"));
}

static int fetch(const char *mirror, const char *url, const char *ref, char **commit)
{
    g_autofree char *refspec = g_strconcat("+", ref, ":" TIP, NULL);

    /* Only the holder of the source's lock fetches, so a git that was killed left these locks. */
    for (const char *const *name = (const char *[]){"shallow.lock", TIP ".lock", NULL}; *name;
         name++) {
        g_autofree char *lock = ux_path_join(mirror, *name);
        unlink(lock);
    }
    TRY(GIT(mirror, NULL, "fetch", "--progress", "--depth=1", "--no-tags",
            "--no-recurse-submodules", "--", url, refspec));
    return GIT(mirror, commit, "rev-parse", "--verify", TIP "^{commit}");
}

static int check_url(const char *url)
{
    static const char *const schemes[] = {"file", "https", "http", "ssh", "git", NULL};
    g_autoptr(GUri) uri =
        g_uri_parse(url, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_HAS_PASSWORD, NULL);

    if (!uri || !g_strv_contains(schemes, g_uri_get_scheme(uri)))
        return ux_remedy(
            ux_refuse(-EINVAL, "%.200s is no URL of a repository", url),
            "write git+https://HOST/PATH, git+ssh://git@HOST/PATH or git+file:///PATH");
    if (g_uri_get_password(uri))
        return ux_remedy(ux_refuse(-EINVAL, "the URL has a password, which would be recorded"),
                         "leave it to git's credential helper");
    return 0;
}

/* The full name of the branch that REF names, or that HEAD points to. Otherwise *RET is empty. */
static int find_branch(const char *mirror, const char *url, const char *ref, char **ret)
{
    g_autofree char *full = g_str_has_prefix(ref, "refs/") || strcmp(ref, "HEAD") == 0
                                ? g_strdup(ref)
                                : g_strconcat(BRANCHES, ref, NULL);
    g_autofree char *refs = NULL, *line = g_strconcat("\t", full, NULL);

    TRY(GIT(mirror, &refs, "ls-remote", "--symref", "--", url, full));
    if (g_str_has_prefix(refs, "ref: " BRANCHES))
        *ret = g_strndup(refs + strlen("ref: "), strcspn(refs, "\t") - strlen("ref: "));
    else
        *ret = g_strdup(g_str_has_prefix(full, BRANCHES) && strstr(refs, line) ? full : "");
    return 0;
}

static int resolve(GVariantDict *spec, const char *home, bool is_writable)
{
    const char *given = spec_peek(spec, "url"), *mark = strchr(given, '#'),
               *ref = mark && mark[1] ? mark + 1 : "HEAD";
    g_autofree char *mirror = ux_path_join(home, "git"), *url = url_of(given), *commit = NULL;
    g_autofree char *branch =
        *spec_peek(spec, "branch") ? g_strdup(spec_peek(spec, "branch")) : NULL;

    TRY(check_url(url));
    if (GIT(mirror, NULL, "check-ref-format", "--allow-onelevel", ref) == -EIO)
        return ux_remedy(ux_refuse(-EINVAL, "'%.80s' cannot be a branch, a tag or a commit", ref),
                         "write one after the #");
    TRY(GIT(mirror, NULL, "init", "--quiet", "--bare", "--template="));
    if (!branch)
        TRY(find_branch(mirror, url, ref, &branch));
    if (is_writable && GIT(mirror, NULL, "var", "GIT_COMMITTER_IDENT") < 0)
        return ux_remedy(ux_refuse(-EINVAL, "git does not know whom to commit as"),
                         "set user.name and user.email with `git config --global`");
    TRY(fetch(mirror, url, *branch ? branch : ref, &commit));
    if (is_writable && !*branch)
        return ux_remedy(ux_refuse(-EINVAL, "%s is no branch, so it cannot be written", ref),
                         "name a branch after the #, or leave out --write");
    spec_set(spec, "branch", branch);
    spec_set(spec, "pin", commit);
    return 0;
}

static void mirror_close(void *state)
{
    struct mirror *mirror = state;

    libgit2_api.index_free(mirror->index);
    libgit2_api.odb_free(mirror->objects);
    libgit2_api.repository_free(mirror->repository);
    g_mutex_clear(&mirror->lock);
    g_free(mirror->path);
    g_free(mirror->url);
    g_free(mirror->commit);
    g_free(mirror);
}
DEFINE_OWNED(mirror, mirror_close)

static int mirror_open(GVariant *spec, const char *home, bool is_live, void **state, char **top)
{
    TRY(libgit2_load());
    OWNED(mirror) mirror = g_new(struct mirror, 1);

    *mirror = (struct mirror){.path = ux_path_join(home, "git"),
                              .url = url_of(spec_text(spec, "url")),
                              .branch = spec_text(spec, "branch")};
    g_mutex_init(&mirror->lock);
    if (is_live && spec_is_writable(spec))
        TRY(fetch(mirror->path, mirror->url, mirror->branch, &mirror->commit));
    else
        mirror->commit = g_strdup(spec_text(spec, "pin"));
    TRY(from_git(libgit2_api.repository_open_bare(&mirror->repository, mirror->path)));
    TRY(from_git(libgit2_api.repository_odb(&mirror->objects, mirror->repository)));
    *top = g_strdup(mirror->commit);
    *state = g_steal_pointer(&mirror);
    return 0;
}

static int find_tree(const struct mirror *mirror, const char *id, git_object **ret)
{
    g_autofree char *tree = g_strconcat(id, "^{tree}", NULL);
    return from_git(libgit2_api.revparse_single(ret, mirror->repository, tree));
}

/* Refuses the names that some filesystems treat as `.git`, as git itself does. */
static bool takes_name(const char *name, const char *path)
{
    return !g_regex_match_simple("(^|\\\\)(\\.git|git~1)[. ]*($|[:\\\\])", name,
                                 G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/*
 * A submodule shows as an empty directory. A name that git would refuse to check out gets a leading
 * slash, which makes listing_new() show it under an alias.
 */
static int list_entry(const struct mirror *mirror, const git_tree_entry *entry, GByteArray *listing)
{
    const git_filemode_t mode = libgit2_api.tree_entry_filemode(entry);
    char id[GIT_OID_HEXSZ + 1];
    struct object object = {
        .mode = S_IFDIR | 0755, .name = libgit2_api.tree_entry_name(entry), .key = id};
    git_object_t type;
    size_t size;

    libgit2_api.oid_tostr(id, sizeof id, libgit2_api.tree_entry_id(entry));
    if (mode == GIT_FILEMODE_COMMIT) {
        object.key = "";
        object.flags = OBJECT_READ_ONLY;
    } else if (mode != GIT_FILEMODE_TREE) {
        TRY(from_git(libgit2_api.odb_read_header(&size, &type, mirror->objects,
                                                 libgit2_api.tree_entry_id(entry))));
        object.size = (int64_t)size;
        object.mode = mode == GIT_FILEMODE_LINK ? S_IFLNK | ACCESSPERMS : mode;
        object.version = id;
    }
    g_autofree char *invalid =
        takes_name(object.name, NULL) ? NULL : g_strconcat("/", object.name, NULL);
    object.name = invalid ?: object.name;
    listing_add(listing, &object);
    return 0;
}

static int list(void *state, const struct object *directory, GByteArray *listing)
{
    struct mirror *mirror = state;

    LOCKED(&mirror->lock);
    g_autoptr(git_object) tree = NULL;
    if (*directory->key)
        TRY(find_tree(mirror, directory->key, &tree));
    for (size_t i = 0; tree && i < libgit2_api.tree_entrycount((git_tree *)tree); i++)
        TRY(list_entry(mirror, libgit2_api.tree_entry_byindex((git_tree *)tree, i), listing));
    return 0;
}

static int read_blob(void *state, const struct object *file, uint64_t offset, int64_t size, int to)
{
    struct mirror *mirror = state;

    LOCKED(&mirror->lock);
    g_autoptr(git_object) blob = NULL;
    TRY(from_git(libgit2_api.revparse_single(&blob, mirror->repository, file->key)));
    return TRY_AS(file_write(to, libgit2_api.blob_rawcontent((git_blob *)blob),
                             libgit2_api.blob_rawsize((git_blob *)blob), 0),
                  "cannot write to the cache");
}

static int open_index(struct mirror *mirror)
{
    g_autoptr(git_object) tree = NULL;

    TRY(find_tree(mirror, mirror->commit, &tree));
    TRY(from_git(libgit2_api.index_new(&mirror->index)));
    return from_git(libgit2_api.index_read_tree(mirror->index, (git_tree *)tree));
}

/* Whether PATH is a directory, or is below a file. libgit2 would silently replace either. */
static bool is_in_the_way(const struct mirror *mirror, const char *path)
{
    g_autofree char *below = g_strconcat(path, "/", NULL), *above = g_strdup(path);
    size_t position;

    for (char *slash; (slash = strrchr(above, '/'));) {
        *slash = '\0';
        if (libgit2_api.index_get_bypath(mirror->index, above, 0))
            return true;
    }
    return libgit2_api.index_find_prefix(&position, mirror->index, below) == 0;
}

/*
 * A symbolic link is stored as its target's name. libgit2 would follow the link, and so send
 * whichever of the user's files the job had pointed it at.
 */
static int add_blob(const struct mirror *mirror, const char *file, git_oid *ret)
{
    g_autofree char *target = g_file_read_link(file, NULL);

    return target ? libgit2_api.blob_create_from_buffer(ret, mirror->repository, target,
                                                        strlen(target))
                  : libgit2_api.blob_create_from_disk(ret, mirror->repository, file);
}

static int write_one(void *state, const struct edit *edit)
{
    struct mirror *mirror = state;
    char version[GIT_OID_HEXSZ + 1] = "";
    git_index_entry new = {.path = edit->path,
                           .mode = S_ISLNK(edit->new_mode) ? GIT_FILEMODE_LINK : edit->new_mode};

    if (S_ISDIR(edit->old_mode) || S_ISDIR(edit->new_mode))
        return 0;
    if (!mirror->index)
        TRY(open_index(mirror));

    const git_index_entry *old = libgit2_api.index_get_bypath(mirror->index, edit->path, 0);
    if (old)
        libgit2_api.oid_tostr(version, sizeof version, &old->id);
    if (strcmp(version, edit->version) != 0 || (!old && is_in_the_way(mirror, edit->path)))
        return -ESTALE;
    mirror->has_changes |= !edit->new_mode;
    if (!edit->new_mode)
        return from_git(libgit2_api.index_remove(mirror->index, edit->path, 0));
    TRY(from_git(add_blob(mirror, edit->file, &new.id)));
    mirror->has_changes |=
        !old || old->mode != new.mode || !libgit2_api.oid_equal(&old->id, &new.id);
    return from_git(libgit2_api.index_add(mirror->index, &new));
}

static int finish(void *state, const char *message, char **pin)
{
    struct mirror *mirror = state;
    g_autofree char *commit = NULL;
    char tree[GIT_OID_HEXSZ + 1];
    git_oid id;

    if (!mirror->has_changes) {
        *pin = g_strdup(mirror->commit);
        return 0;
    }
    TRY(from_git(libgit2_api.index_write_tree_to(&id, mirror->index, mirror->repository)));
    libgit2_api.oid_tostr(tree, sizeof tree, &id);
    TRY(GIT(mirror->path, &commit, "commit-tree", "-p", mirror->commit, "-m", message, tree));

    g_autofree char *refspec = g_strconcat(commit, ":", mirror->branch, NULL);
    TRY(GIT(mirror->path, NULL, "push", "--progress", "--no-verify", "--no-follow-tags", "--",
            mirror->url, refspec));
    *pin = g_steal_pointer(&commit);
    return 0;
}

const struct kind kind_git = {
    .prefix = PREFIX,
    .syntax = "git+URL[#REF]",
    .capabilities = {.modes = S_IXUSR, .has_links = true},
    .resolve = resolve,
    .open = mirror_open,
    .close = mirror_close,
    .list = list,
    .read = read_blob,
    .write = write_one,
    .finish = finish,
    .takes_name = takes_name,
};
