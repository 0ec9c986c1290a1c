/*
 * Follows a work tree's .git (gitrepository-layout(5)). An earlier job or an archive may have
 * written that file or link. So a git directory outside the work tree is trusted only on evidence
 * that neither can forge: the directory points back, or it was created just after .git was.
 */
#include "git/format/directory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "git/format/pointers.h"
#include "sys/attr.h"
#include "sys/files.h"
#include "ux/path.h"
#include "ux/scope.h"
#include "ux/text.h"

/* How long git may take, in nanoseconds, from writing .git to starting the repository. */
enum {
    CREATION_WINDOW = 1000 * 1000 * 1000
};

/* People who share a repository among work trees by hand replace these entries with links. */
static const char *const storage[] = {"objects", "refs", "logs", "packed-refs", "reftable", NULL};

static char *resolve_on_host(const void *unused, const char *path)
{
    return realpath(path, NULL);
}

/* Only a regular file is opened for reading, since opening a device can have side effects. */
static GBytes *read_on_host(const void *unused, const char *path)
{
    AUTO_FD handle = open(path, O_PATH | O_CLOEXEC);
    struct attr attr;

    if (handle < 0 || attr_read(handle, "", &attr, NULL) < 0 || !S_ISREG(attr.mode) ||
        attr.size > POINTER_MAX)
        return NULL;
    AUTO_FD fd = ux_path_open(handle, "", O_RDONLY | O_NONBLOCK);
    GBytes *text;

    return fd >= 0 && file_read_start(fd, attr.size, &text) == 0 ? text : NULL;
}

const struct git_reader git_host_reader = {resolve_on_host, read_on_host};

static char *joined(const char *directory, const char *written)
{
    return *written == '/' ? g_strdup(written) : ux_path_join(directory, written);
}

static char *resolve(const struct git_reader *reader, const char *directory, const char *written)
{
    g_autofree char *path = written ? joined(directory, written) : NULL;
    return path ? reader->resolve(reader->context, path) : NULL;
}

static GBytes *read_file(const struct git_reader *reader, const char *directory, const char *name)
{
    g_autofree char *path = ux_path_join(directory, name);
    return reader->read(reader->context, path);
}

/*
 * The path in the pointer file NAME. Any other file, such as commondir, is read as one line with a
 * path.
 */
static char *read_path(const struct git_reader *reader, const char *directory, const char *name)
{
    g_autoptr(GBytes) text = read_file(reader, directory, name);
    return git_pointer_read(git_pointer_kind_of(name) ?: POINTER_BACK, text);
}

static bool has(const struct git_reader *reader, const char *directory, const char *name)
{
    g_autofree char *path = resolve(reader, directory, name);
    return path != NULL;
}

static bool is_repository(const struct git_reader *reader, const char *directory)
{
    g_autoptr(GBytes) head = read_file(reader, directory, "HEAD");
    return head && has(reader, directory, "objects") && has(reader, directory, "refs");
}

char *git_directory_own(const struct git_reader *reader, const char *work_tree)
{
    g_autofree char *written = read_path(reader, work_tree, ".git");
    return resolve(reader, work_tree, written ?: ".git");
}

static char *find_shared(const struct git_reader *reader, const char *own)
{
    g_autofree char *written = own ? read_path(reader, own, "commondir") : NULL;
    g_autofree char *shared = written ? resolve(reader, own, written) : g_strdup(own);

    return shared && is_repository(reader, shared) ? g_steal_pointer(&shared) : NULL;
}

/*
 * Whether PATH goes through a link in WORK_TREE. A job could make such a link, and so choose where
 * PATH leads.
 */
static bool takes_link_in(const char *path, const char *work_tree)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    g_autofree char *here = g_strdup("/");

    for (char **name = names; *name && here; name++) {
        g_autofree char *next = ux_path_join(here, *name);

        if (ux_path_below(here, work_tree) && g_file_test(next, G_FILE_TEST_IS_SYMLINK))
            return true;
        ux_replace(&here, realpath(next, NULL));
    }
    return false;
}

/* Whether the file NAME in OWN points to WORK_TREE, or for a `gitdir` file, to WORK_TREE's .git. */
static bool points_back(const char *own, const char *name, const char *work_tree)
{
    g_autofree char *written = read_path(&git_host_reader, own, name);
    g_autofree char *path = written ? joined(own, written) : NULL;
    g_autofree char *real = path ? realpath(path, NULL) : NULL;
    g_autofree char *dot_git = ux_path_join(work_tree, ".git");

    return g_strcmp0(real, git_pointer_kind_of(name) == POINTER_BACK ? dot_git : work_tree) == 0 &&
           !takes_link_in(path, work_tree);
}

/*
 * Whether the repository OWN is not bare, but neither is a work tree's .git nor names a work tree.
 */
static bool is_unclaimed(const struct git_reader *reader, const char *own)
{
    g_autoptr(GBytes) settings = read_file(reader, own, "config");
    g_autofree char *claimant = git_directory_work_tree(reader, own);

    return strcmp(ux_path_name(own), ".git") != 0 && git_pointer_is_expected(settings) && !claimant;
}

/* When the oldest entry of DIRECTORY was made. 0 if its filesystem does not say. */
static int64_t find_first_birth(const char *directory)
{
    AUTO_FD fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GPtrArray) names = NULL;
    int64_t first = INT64_MAX;
    struct attr attr;

    if (fd < 0 || file_list(fd, &names) < 0)
        return 0;
    EACH (const struct listed, listed, names)
        if (attr_read(fd, listed->name, &attr, NULL) == 0)
            first = MIN(first, attr.btime);
    return first;
}

/*
 * With --separate-git-dir, git writes .git and then creates the repository. No program can set a
 * ctime or a birth time, and writing or renaming .git updates its ctime. So a .git that was aimed
 * at an existing repository is younger than that repository. To aim at a repository that is about
 * to be made, a .git would have to arrive in the second before, and neither by a rename nor with an
 * archive's mtime.
 */
static bool were_made_together(const char *own, const char *work_tree)
{
    g_autofree char *dot_git = ux_path_join(work_tree, ".git");
    g_autofree char *written =
        g_file_read_link(dot_git, NULL) ?: read_path(&git_host_reader, work_tree, ".git");
    g_autofree char *meant = written ? g_canonicalize_filename(written, work_tree) : NULL;
    struct attr pointer;

    if (g_strcmp0(meant, own) != 0 || attr_read(AT_FDCWD, dot_git, &pointer, NULL) < 0 ||
        pointer.mtime != pointer.ctime || !is_unclaimed(&git_host_reader, own))
        return false;
    const int64_t born = find_first_birth(own);

    return born >= pointer.ctime && born - CREATION_WINDOW <= pointer.ctime;
}

/*
 * The git directory for which there is evidence, or NULL. A job can write commondir, so that file
 * is not followed.
 */
static char *find_proven(const char *own, const char *work_tree)
{
    g_autofree char *above = g_path_get_dirname(own);

    if (strcmp(ux_path_name(above), "worktrees") == 0 && points_back(own, "gitdir", work_tree))
        return g_path_get_dirname(above);
    if (points_back(own, "config", work_tree) || points_back(own, "config.worktree", work_tree) ||
        were_made_together(own, work_tree))
        return g_strdup(own);
    return NULL;
}

char *git_directory_outside(const char *work_tree)
{
    g_autofree char *own = git_directory_own(&git_host_reader, work_tree);
    g_autofree char *shared =
        own && !ux_path_below(own, work_tree) ? find_proven(own, work_tree) : NULL;

    return shared && is_repository(&git_host_reader, shared) ? g_steal_pointer(&shared) : NULL;
}

bool git_directory_is_at(const char *path)
{
    AUTO_FD fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct attr attr;

    return fd >= 0 && attr_read(fd, "HEAD", &attr, NULL) == 0 &&
           attr_read(fd, "objects", &attr, NULL) == 0;
}

char *git_directory_named(const struct git_reader *reader, const char *work_tree)
{
    g_autofree char *own = git_directory_own(reader, work_tree);
    return find_shared(reader, own);
}

char *git_directory_remedy(const struct git_reader *reader, const char *work_tree)
{
    g_autofree char *own = git_directory_own(reader, work_tree);

    if (!own || ux_path_below(own, work_tree) || !is_repository(reader, own) ||
        !is_unclaimed(reader, own))
        return NULL;
    const char *const words[] = {"git", "--git-dir", own, "config", "core.worktree", work_tree};
    GString *line = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        ux_text_add_word(line, words[i]);
    return g_string_free(line, false);
}

/* Takes ownership of PATH, which may be NULL. */
static void add_place(GPtrArray *found, char *path)
{
    g_autofree char *place = path;

    EACH (const char, known, found)
        if (place && ux_path_below(place, known))
            return;
    if (place)
        g_ptr_array_add(found, g_steal_pointer(&place));
}

void git_directory_collect(const struct git_reader *reader, const char *work_tree, GPtrArray *found)
{
    g_autofree char *own = git_directory_own(reader, work_tree);
    g_autofree char *shared = find_shared(reader, own);

    if (!shared)
        return;
    add_place(found, g_strdup(shared));
    add_place(found, g_steal_pointer(&own));
    for (const char *const *name = storage; *name; name++)
        add_place(found, resolve(reader, shared, *name));
}

bool git_commit_writes_to(const char *name)
{
    return g_strv_contains(storage, name) || strcmp(name, "HEAD") == 0 ||
           strcmp(name, "index") == 0;
}

char *git_directory_work_tree(const struct git_reader *reader, const char *own)
{
    g_autofree char *back = read_path(reader, own, "gitdir");

    if (back) {
        g_autofree char *above = g_path_get_dirname(back);
        return resolve(reader, own, above);
    }
    g_autofree char *written =
        read_path(reader, own, "config.worktree") ?: read_path(reader, own, "config");

    return resolve(reader, own, written);
}
