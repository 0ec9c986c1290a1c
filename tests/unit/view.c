/*
 * The view, driven directly over a plain directory. The tests play the kernel's part: they resolve
 * paths a name at a time, and a file counts as open for as long as its lookup is not forgotten.
 */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "stage/revert.h"
#include "sys/tree.h"
#include "ux/error.h"
#include "view/view.h"

enum {
    LARGE = 3 * STAGE_INLINE_MAX, /* contents of this size are in a data file */
};

static char *top, *workspace;
static struct stage *stage;
static struct view *view;

/* Opens the view, and leaves it locked. */
static void open_view(void)
{
    struct view_options options = {.stage = stage, .safety = VIEW_CHECKPOINTS};

    cr_assert_eq(base_open(&(struct base_options){.workspace = workspace}, &options.base), 0);
    cr_assert_eq(view_open(&options, &view), 0);
    view_start(view);
    view_lock(view);
}

static void close_view(void)
{
    view_unlock(view);
    g_clear_pointer(&view, view_close);
}

static uint32_t seal(void)
{
    uint32_t generation;

    cr_assert_eq(view_seal(view, &generation), 0);
    return generation;
}

static void reopen_view(void)
{
    seal();
    close_view();
    open_view();
}

/* Makes the same small tree each time, in a new directory NAME. Returns its path. */
static char *make_tree(const char *name)
{
    char *path = ux_path_join(top, name);

    cr_assert_eq(mkdir(path, 0755), 0);
    cr_assert_eq(chdir(path), 0);
    cr_assert_eq(mkdir("d", 0755), 0);
    cr_assert_eq(mkdir("d/c", 0755), 0);
    cr_assert(g_file_set_contents("a", "alpha", -1, NULL));
    cr_assert(g_file_set_contents("d/b", "beta", -1, NULL));
    cr_assert(g_file_set_contents("d/c/a", "gamma", -1, NULL));
    return path;
}

/* The current directory is the workspace, so plain system calls see the base. */
static void set_up(void)
{
    g_autofree char *made = g_dir_make_tmp("view-XXXXXX", NULL);

    cr_assert_not_null(made);
    umask(022);
    top = ux_path_resolve(made);
    workspace = make_tree("workspace");
    cr_assert_eq(mkdir("../stage", 0700), 0);
    g_autofree char *directory = ux_path_join(top, "stage");

    cr_assert_eq(stage_create(directory, true, &stage), 0);
    open_view();
}

static void tear_down(void)
{
    g_autofree char *above = g_path_get_dirname(top);
    AUTO_FD directory = open(above, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (view)
        close_view();
    stage_close(stage);
    file_tree_remove(directory, ux_path_name(top));
    g_free(workspace);
    g_free(top);
}

TestSuite(view, .init = set_up, .fini = tear_down);

/* Operations by path. Each returns a negative errno as the view does. */

static int look_up(const char *path, struct view_node *ret)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);

    TRY(view_get_attr(view, STAGE_WORKSPACE, ret));
    for (char **name = names; *name && strcmp(*name, ".") != 0; name++)
        TRY(view_lookup(view, ret->id, *name, ret));
    return 0;
}

static struct view_node node_at(const char *path)
{
    struct view_node node;

    cr_assert_eq(look_up(path, &node), 0, "cannot look up %s", path);
    return node;
}

static bool exists(const char *path)
{
    return look_up(path, &(struct view_node){0}) == 0;
}

static int64_t parent_of(const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    struct view_node node;

    TRY(look_up(above, &node));
    return S_ISDIR(node.stat.st_mode) ? (int64_t)node.id : -ENOTDIR;
}

static const char *name_of(const char *path)
{
    return strchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static int create(const char *path, mode_t mode)
{
    const struct view_new new = {.mode = mode, .umask = 022, .uid = geteuid(), .gid = getegid()};
    return view_create(view, TRY(parent_of(path)), name_of(path), &new, &(struct view_node){0});
}

static int remove_at(const char *path, bool is_directory)
{
    return view_remove(view, TRY(parent_of(path)), name_of(path), is_directory);
}

static int move(const char *from, const char *to, unsigned flags)
{
    const int64_t parent = TRY(parent_of(from));

    return view_rename(view, parent, name_of(from), TRY(parent_of(to)), name_of(to), flags,
                       &(struct view_new){0});
}

static int hard_link(const char *from, const char *to)
{
    struct view_node node;

    TRY(look_up(from, &node));
    return view_link(view, node.id, TRY(parent_of(to)), name_of(to), &node);
}

static int write_at(uint64_t id, const char *text, uint64_t offset)
{
    return view_write(view, id, text, strlen(text), (struct view_position){offset});
}

static int resize(uint64_t id, uint64_t size)
{
    return view_set_attr(view, id, &(struct attr){.size = size}, VIEW_SET_SIZE,
                         &(struct view_node){0});
}

static GBytes *read_all(uint64_t id)
{
    struct view_extent extent;

    cr_assert_eq(view_read(view, id, 0, 4 * LARGE, 0, &extent), 0);
    if (!extent.bytes)
        cr_assert_eq(file_read_start(extent.fd, extent.size, &extent.bytes), 0);
    return extent.bytes;
}

/* This and the next two functions return a text that lasts until the next call. */
static const char *text_of(uint64_t id)
{
    static char text[64];
    g_autoptr(GBytes) bytes = read_all(id);

    g_snprintf(text, sizeof text, "%.*s", (int)g_bytes_get_size(bytes),
               (const char *)g_bytes_get_data(bytes, NULL) ?: "");
    return text;
}

static const char *text_at(const char *path)
{
    return text_of(node_at(path).id);
}

static const char *base_text_at(const char *path)
{
    static char text[64];
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t size = file_read(fd, text, sizeof text - 1, 0);

    cr_assert_geq(size, 0, "cannot read %s", path);
    text[size] = '\0';
    return text;
}

struct listing {
    GPtrArray *names;
    unsigned room; /* for how many more entries */
    uint64_t offset;
};

static bool collect(void *context, const char *name, const struct view_node *node, uint64_t offset)
{
    struct listing *listing = context;

    if (listing->room == 0)
        return false;
    listing->room--;
    listing->offset = offset;
    if (*name != '.')
        g_ptr_array_add(listing->names, g_strdup(name));
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Frees NAMES. */
static char *join_sorted(GPtrArray *names)
{
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    g_auto(GStrv) words = (char **)g_ptr_array_free(names, false);

    return g_strjoinv(" ", words);
}

/* Lists three entries at a time, so that every listing is resumed from an offset. */
static char *list(const char *path)
{
    struct listing listing = {g_ptr_array_new()};

    while (listing.room == 0) {
        listing.room = 3;
        cr_assert_eq(view_list(view, node_at(path).id, listing.offset, collect, &listing), 0);
    }
    return join_sorted(listing.names);
}

static void check_listing(const char *path, const char *expected)
{
    g_autofree char *names = list(path);
    cr_assert_str_eq(names, expected);
}

Test(view, an_untouched_file_shows_as_it_is_in_the_base)
{
    struct stat native;

    cr_assert_eq(stat("d/b", &native), 0);
    cr_assert_eq(node_at("d/b").stat.st_ino, native.st_ino);
    cr_assert_eq(node_at("d/b").stat.st_mtim.tv_nsec, native.st_mtim.tv_nsec);
    cr_assert_str_eq(text_at("d/b"), "beta");
    cr_assert_not(view_has_staged(view, workspace));
}

Test(view, a_new_file_is_only_in_the_view)
{
    cr_assert_eq(create("new", S_IFREG | 0666), 0);
    cr_assert_eq(write_at(node_at("new").id, "text", 0), 0);
    cr_assert_str_eq(text_at("new"), "text");
    cr_assert_eq(node_at("new").stat.st_mode, S_IFREG | 0644);
    cr_assert_eq(create("new", S_IFREG | 0666), -EEXIST);
    cr_assert_eq(create("a", S_IFDIR | 0777), -EEXIST);
    cr_assert_eq(access("new", F_OK), -1);
}

Test(view, a_write_copies_the_file_up_under_the_same_inode_number)
{
    const struct view_node before = node_at("a");

    cr_assert_eq(write_at(before.id, "LP", 1), 0);
    cr_assert_str_eq(text_at("a"), "aLPha");
    cr_assert_eq(node_at("a").stat.st_ino, before.stat.st_ino);
    cr_assert_str_eq(base_text_at("a"), "alpha");
    cr_assert(view_has_staged(view, workspace));
}

Test(view, a_renamed_directory_takes_its_unread_contents_along)
{
    cr_assert_eq(move("d", "d/c/inside", 0), -EINVAL);
    cr_assert_eq(move("d", "moved", 0), 0);
    cr_assert_not(exists("d"));
    cr_assert_str_eq(text_at("moved/c/a"), "gamma");
    cr_assert_eq(create("d", S_IFDIR | 0777), 0);
    check_listing("d", "");
    cr_assert_eq(move("d", "moved", 0), -ENOTEMPTY);
    cr_assert_str_eq(base_text_at("d/c/a"), "gamma");
}

Test(view, rename_can_exchange_or_refuse_to_replace)
{
    cr_assert_eq(move("a", "d/b", RENAME_NOREPLACE), -EEXIST);
    cr_assert_eq(move("a", "d", RENAME_EXCHANGE), 0);
    cr_assert_str_eq(text_at("d"), "alpha");
    cr_assert_str_eq(text_at("a/b"), "beta");
}

Test(view, hard_links_share_their_contents)
{
    cr_assert_eq(hard_link("a", "d/link"), 0);
    cr_assert_eq(node_at("a").stat.st_nlink, 2);
    cr_assert_eq(write_at(node_at("d/link").id, "A", 0), 0);
    cr_assert_str_eq(text_at("a"), "Alpha");
    cr_assert_eq(remove_at("a", false), 0);
    cr_assert_eq(node_at("d/link").stat.st_nlink, 1);
    cr_assert_eq(hard_link("d", "other"), -EPERM);
}

Test(view, a_write_shows_under_a_hard_link_of_the_base_that_was_not_looked_up)
{
    cr_assert_eq(link("a", "d/link"), 0);
    cr_assert_eq(write_at(node_at("a").id, "A", 0), 0);
    reopen_view();
    cr_assert_str_eq(text_at("d/link"), "Alpha");
}

Test(view, an_unlinked_file_lasts_until_it_is_forgotten)
{
    const uint64_t id = node_at("a").id;
    struct view_node node;

    cr_assert_eq(remove_at("a", false), 0);
    cr_assert_not(exists("a"));
    cr_assert_eq(write_at(id, "!", 5), 0);
    cr_assert_str_eq(text_of(id), "alpha!");
    cr_assert_eq(view_get_attr(view, id, &node), 0);
    cr_assert_eq(node.stat.st_nlink, 0);
    view_forget(view, id, 1);
    cr_assert_eq(view_get_attr(view, id, &node), -ESTALE);
}

Test(view, a_listing_merges_the_base_and_the_stage)
{
    cr_assert_eq(create("d/new", S_IFREG | 0666), 0);
    cr_assert_eq(remove_at("d/b", false), 0);
    check_listing("d", "c new");
    cr_assert_eq(remove_at("d/c", true), -ENOTEMPTY);
    cr_assert_eq(remove_at("d/c/a", false), 0);
    cr_assert_eq(remove_at("d/c", true), 0);
    check_listing("d", "new");
}

Test(view, a_listing_resumes_after_an_entry_that_was_removed)
{
    struct listing listing = {g_ptr_array_new(), .room = 3}; /* `.`, `..` and one more */

    cr_assert_eq(create("x", S_IFREG | 0666), 0);
    cr_assert_eq(view_list(view, STAGE_WORKSPACE, 0, collect, &listing), 0);
    cr_assert_eq(move(listing.names->pdata[0], ".hidden", 0), 0);
    listing.room = 10;
    cr_assert_eq(view_list(view, STAGE_WORKSPACE, listing.offset, collect, &listing), 0);
    g_autofree char *names = join_sorted(listing.names);

    cr_assert_str_eq(names, "a d x");
}

Test(view, an_outside_edit_shows_and_queues_a_notice)
{
    const uint64_t id = node_at("a").id;
    AUTO_FD fd = open("a", O_WRONLY | O_CLOEXEC);
    bool is_noticed = false;

    cr_assert_eq(file_write(fd, "bet", 3, 5), 0);
    g_autoptr(GArray) notices = view_take_notices(view);

    for (unsigned i = 0; i < notices->len; i++)
        is_noticed |= g_array_index(notices, struct view_notice, i).id == id;
    cr_assert(is_noticed);
    cr_assert_str_eq(text_of(id), "alphabet");
}

Test(view, sealed_changes_survive_reopening)
{
    cr_assert_eq(write_at(node_at("a").id, "end", LARGE), 0);
    cr_assert_eq(move("d", "moved", 0), 0);
    cr_assert_eq(remove_at("moved/b", false), 0);
    reopen_view();
    check_listing(".", "a moved");
    check_listing("moved", "c");
    cr_assert_eq(node_at("a").stat.st_size, LARGE + 3);
    cr_assert_str_eq(text_at("a"), "alpha");
}

Test(view, a_pinned_generation_is_unchanged_by_later_writes)
{
    cr_assert_eq(write_at(node_at("a").id, "end", LARGE), 0);
    const uint32_t generation = seal();

    stage_set_pinned(stage, generation);
    cr_assert_eq(write_at(node_at("a").id, "later", 0), 0);
    cr_assert_eq(remove_at("d/b", false), 0);
    seal();
    close_view();
    struct stage_batch *batch = stage_batch_new();
    struct stage_counters counters;
    cr_assert_eq(stage_counters(stage, &counters), 0);
    counters.generation++;
    cr_assert_eq(stage_plan_revert(stage, &(struct stage_revert){STAGE_LATEST, generation}, batch),
                 0);
    cr_assert_eq(stage_write(stage, batch, counters, generation), 0);
    stage_batch_free(batch);
    open_view();
    cr_assert_str_eq(text_at("a"), "alpha");
    cr_assert_str_eq(text_at("d/b"), "beta");
}

/* Returns whether BREAK_RULE fails an assertion, in a child process. */
static bool aborts(void (*break_rule)(void))
{
    const pid_t child = fork();
    int status;

    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        alarm(10);
        break_rule();
        _exit(0);
    }
    cr_assert_eq(waitpid(child, &status, 0), child);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
}

static void use_unlocked(void)
{
    view_unlock(view);
    view_is_looked_up(view, STAGE_WORKSPACE);
}

static void lock_twice(void)
{
    view_lock(view);
}

Test(view, breaking_a_locking_rule_fails_an_assertion)
{
    cr_assert(aborts(use_unlocked), "view lock held");
    cr_assert(aborts(lock_twice), "view lock not held");
}

/* The comparison with the native filesystem, whose tree is in the current directory. */

static char *random_path(GRand *random)
{
    GString *path = g_string_new(NULL);

    for (int depth = g_rand_int_range(random, 1, 4); depth > 0; depth--)
        g_string_append_printf(path, "%c%s", "abcd"[g_rand_int_range(random, 0, 4)],
                               depth > 1 ? "/" : "");
    return g_string_free(path, false);
}

static int edit_native(const char *path, const char *text, uint64_t offset)
{
    AUTO_FD fd = TRY(SYS(open(path, O_WRONLY | O_CLOEXEC)));
    return text ? file_write(fd, text, strlen(text), offset) : SYS(ftruncate(fd, offset));
}

static int edit_in_view(const char *path, const char *text, uint64_t offset)
{
    struct view_node node;

    TRY(look_up(path, &node));
    if (S_ISDIR(node.stat.st_mode))
        return -EISDIR;
    return text ? write_at(node.id, text, offset) : resize(node.id, offset);
}

/* Does one random operation on both trees. Returns whether it succeeded. */
static bool step(GRand *random)
{
    g_autofree char *path = random_path(random), *other = random_path(random);
    const uint64_t offset = g_rand_int_range(random, 0, g_rand_boolean(random) ? 20 : LARGE);
    const int operation = g_rand_int_range(random, 0, 9);
    const char *text = operation == 7 ? other : NULL;
    const unsigned flags = operation == 5 ? RENAME_EXCHANGE : 0;
    int native, viewed;

    switch (operation) {
    case 0:
        native = SYS(mknod(path, S_IFREG | 0666, 0));
        viewed = create(path, S_IFREG | 0666);
        break;
    case 1:
        native = SYS(mkdir(path, 0777));
        viewed = create(path, S_IFDIR | 0777);
        break;
    case 2:
    case 3:
        native = SYS(unlinkat(AT_FDCWD, path, operation == 3 ? AT_REMOVEDIR : 0));
        viewed = remove_at(path, operation == 3);
        break;
    case 4:
    case 5:
        native = SYS(renameat2(AT_FDCWD, path, AT_FDCWD, other, flags));
        viewed = move(path, other, flags);
        break;
    case 6:
        native = SYS(link(path, other));
        viewed = hard_link(path, other);
        break;
    default:
        native = edit_native(path, text, offset);
        viewed = edit_in_view(path, text, offset);
    }
    /* Where a rename or a link has two faults, the kernel chooses the error before FUSE is asked.
     */
    if (operation >= 4 && operation <= 6 && native < 0 && viewed < 0)
        return false;
    cr_assert_eq(viewed, native, "operation %d on %s and %s: %d in the view, %d natively",
                 operation, path, other, viewed, native);
    return native == 0;
}

static void compare(const char *path)
{
    const struct view_node node = node_at(path);
    struct stat native;

    cr_assert_eq(stat(path, &native), 0);
    cr_assert_eq(node.stat.st_mode, native.st_mode, "the mode of %s", path);
    if (S_ISREG(native.st_mode)) {
        AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
        g_autoptr(GBytes) shown = read_all(node.id), expected = NULL;

        cr_assert_eq(file_read_start(fd, native.st_size, &expected), 0);
        cr_assert_eq(node.stat.st_nlink, native.st_nlink, "the links of %s", path);
        cr_assert_eq(node.stat.st_size, native.st_size, "the size of %s", path);
        cr_assert(g_bytes_equal(shown, expected), "the contents of %s", path);
        return;
    }
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    GPtrArray *names = g_ptr_array_new();

    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autofree char *child = *path == '.' ? g_strdup(name) : ux_path_join(path, name);

        compare(child);
        g_ptr_array_add(names, g_strdup(name));
    }
    g_autofree char *expected = join_sorted(names);

    check_listing(path, expected);
}

Test(view, random_operations_match_the_native_filesystem)
{
    const char *given = getenv("MODEL_SEED");
    const uint32_t seed = given ? strtoul(given, NULL, 10) : g_random_int();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    unsigned succeeded = 0;

    fprintf(stderr, "view: MODEL_SEED=%u\n", seed);
    g_free(make_tree("native"));
    for (int round = 0; round < 40; round++) {
        for (int i = 0; i < 200; i++)
            succeeded += step(random);
        if (round % 4 == 1)
            stage_set_pinned(stage, seal());
        else if (round % 4 == 2)
            seal();
        else if (round % 4 == 3)
            reopen_view();
        compare(".");
    }
    cr_assert_gt(succeeded, 200);
    cr_assert_eq(chdir(workspace), 0);
    cr_assert_str_eq(base_text_at("a"), "alpha");
    cr_assert_str_eq(base_text_at("d/c/a"), "gamma");
}
