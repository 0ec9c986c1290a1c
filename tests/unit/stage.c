/* The stage, driven directly: rows, generations, pins, data files and damage. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <string.h>

#include "stage/revert.h"
#include "sys/tree.h"
#include "ux/error.h"

enum {
    NODE = STAGE_FIRST_ID,
    OTHER_NODE = NODE + 1,
    NEXT_ID = 100,
};

static char *top;
static struct stage *stage;

static struct stage *create_stage(const char *name)
{
    g_autofree char *directory = ux_path_join(top, name);
    struct stage *made;

    cr_assert_eq(mkdir(directory, 0700), 0);
    cr_assert_eq(stage_create(directory, true, &made), 0);
    return made;
}

static void set_up(void)
{
    top = g_dir_make_tmp("stage-XXXXXX", NULL);
    cr_assert_not_null(top);
    stage = create_stage("stage");
}

static void tear_down(void)
{
    g_autofree char *above = g_path_get_dirname(top);
    AUTO_FD directory = open(above, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    stage_close(stage);
    file_tree_remove(directory, ux_path_name(top));
    g_free(top);
}

TestSuite(stage, .init = set_up, .fini = tear_down);

static int reopen(void)
{
    g_autofree char *directory = ux_path_join(top, "stage");

    g_clear_pointer(&stage, stage_close);
    return stage_open(directory, &stage);
}

/* Writes BATCH into GENERATION, and frees it. */
static void write_batch(struct stage_batch *batch, uint32_t generation)
{
    const struct stage_counters counters = {generation, NEXT_ID};

    cr_assert_eq(stage_write(stage, batch, counters, stage_pinned(stage)), 0);
    stage_batch_free(batch);
}

static void put_text(struct stage_batch *batch, uint64_t id, const char *text)
{
    const struct attr attr = {.mode = S_IFREG | 0644, .nlink = 1, .size = strlen(text)};
    g_autoptr(GBytes) bytes = g_bytes_new(text, attr.size);

    stage_put_node(batch, id, &attr, &(struct staged){.content = CONTENT_INLINE});
    stage_put_inline(batch, id, bytes);
}

static void write_text(uint32_t generation, uint64_t id, const char *text)
{
    struct stage_batch *batch = stage_batch_new();

    put_text(batch, id, text);
    write_batch(batch, generation);
}

/* Gives the node ID a data file of GENERATION that contains TEXT. */
static struct data_file write_data(uint32_t generation, uint64_t id, const char *text)
{
    const struct data_file data = {id * 10 + generation, generation};
    const struct attr attr = {.mode = S_IFREG | 0644, .nlink = 1, .size = strlen(text)};
    AUTO_FD fd = stage_open_data(stage, data, O_WRONLY | O_CREAT);
    struct stage_batch *batch = stage_batch_new();

    cr_assert_eq(file_write(fd, text, attr.size, 0), 0);
    stage_put_node(batch, id, &attr, &(struct staged){.content = CONTENT_FILE, .data = data});
    stage_put_data(batch, data);
    write_batch(batch, generation);
    return data;
}

static bool has_data(struct stage *from, struct data_file data)
{
    AUTO_FD fd = stage_open_data(from, data, O_RDONLY);
    return fd >= 0;
}

/* The result lasts until the next call. */
static const char *text_at(struct stage *from, uint32_t generation, uint64_t id)
{
    static char text[64];
    g_autoptr(GBytes) bytes = NULL;

    cr_assert_eq(stage_read_inline(from, generation, id, &bytes), 0);
    g_snprintf(text, sizeof text, "%.*s", (int)g_bytes_get_size(bytes),
               (const char *)g_bytes_get_data(bytes, NULL) ?: "");
    return text;
}

static int print_node(void *rows, uint64_t id, const struct attr *attr, struct staged *staged)
{
    g_string_append_printf(rows, "node %d %o %s;", (int)id, attr->mode, staged->origin ?: "new");
    stage_clear_staged(staged);
    return 0;
}

static int print_name(void *rows, uint64_t parent, const char *name, uint64_t node,
                      const struct baseline *replaced)
{
    g_string_append_printf(rows, "name %d/%s %d;", (int)parent, name, (int)node);
    return 0;
}

static void check_rows(uint32_t generation, const char *expected)
{
    static const struct stage_visitor visitor = {print_node, print_name};
    g_autoptr(GString) rows = g_string_new(NULL);

    cr_assert_eq(stage_load(stage, generation, &visitor, rows), 0);
    cr_assert_str_eq(rows->str, expected);
}

static GArray *pins_of(const uint32_t *generations, unsigned count)
{
    return g_array_append_vals(g_array_new(false, false, sizeof(uint32_t)), generations, count);
}

Test(stage, rows_and_counters_survive_reopening)
{
    struct stage_batch *batch = stage_batch_new();
    struct stage_counters counters;

    stage_put_name(batch, STAGE_WORKSPACE, "moved", NODE, &(struct baseline){0});
    stage_put_name(batch, STAGE_WORKSPACE, "deleted", 0, &(struct baseline){0});
    stage_put_node(batch, NODE, &(struct attr){.mode = S_IFREG | 0600, .nlink = 1},
                   &(struct staged){.origin = "/w/old"});
    write_batch(batch, 1);
    cr_assert_eq(reopen(), 0);
    check_rows(STAGE_LATEST, "node 4 100600 /w/old;name 3/deleted 0;name 3/moved 4;");
    cr_assert_eq(stage_counters(stage, &counters), 0);
    cr_assert_eq(counters.generation, 1);
    cr_assert_eq(counters.next_id, NEXT_ID);
}

Test(stage, the_later_of_two_rows_in_a_batch_wins)
{
    struct stage_batch *batch = stage_batch_new(), *later = stage_batch_new();

    put_text(batch, NODE, "first");
    put_text(batch, OTHER_NODE, "other");
    put_text(later, NODE, "second");
    stage_batch_append(batch, later);
    write_batch(batch, 1);
    cr_assert_str_eq(text_at(stage, 1, NODE), "second");
    cr_assert_str_eq(text_at(stage, 1, OTHER_NODE), "other");
}

Test(stage, the_earlier_of_two_reads_wins)
{
    struct baseline seen;

    for (uint32_t generation = 1; generation <= 2; generation++) {
        struct stage_batch *batch = stage_batch_new();

        stage_put_read(
            batch, &(struct stage_read){.seen.attr.size = generation, .time = 1, .path = "/w/a"});
        stage_put_read(batch, &(struct stage_read){.seen.attr.size = 9, .time = 1, .path = "/w/a"});
        write_batch(batch, generation);
    }
    cr_assert_eq(stage_first_read(stage, fingerprint_of("/w/a", 4), &seen), 0);
    cr_assert_eq(seen.attr.size, 1);
    cr_assert_eq(stage_first_read(stage, fingerprint_of("/w/b", 4), &seen), -ENOENT);
}

Test(stage, a_pinned_generation_is_unchanged_by_later_writes)
{
    struct stage_batch *batch = stage_batch_new();

    write_text(1, NODE, "old");
    write_text(1, OTHER_NODE, "doomed");
    stage_set_pinned(stage, 1);
    put_text(batch, NODE, "new");
    stage_put_node(batch, OTHER_NODE, NULL, NULL);
    write_batch(batch, 2);
    cr_assert_str_eq(text_at(stage, 1, NODE), "old");
    cr_assert_str_eq(text_at(stage, 2, NODE), "new");
    check_rows(1, "node 4 100644 new;node 5 100644 new;");
    check_rows(2, "node 4 100644 new;");
}

Test(stage, an_unpinned_version_is_replaced)
{
    write_text(1, NODE, "old");
    write_text(2, NODE, "new");
    cr_assert_str_eq(text_at(stage, 1, NODE), "");
    cr_assert_str_eq(text_at(stage, 2, NODE), "new");
}

Test(stage, reverting_adds_a_generation_and_destroys_none)
{
    write_text(1, NODE, "old");
    stage_set_pinned(stage, 1);
    write_text(2, NODE, "new");
    write_text(2, OTHER_NODE, "added");
    struct stage_batch *batch = stage_batch_new();
    cr_assert_eq(stage_plan_revert(stage, &(struct stage_revert){STAGE_LATEST, 1}, batch), 0);
    cr_assert_eq(stage_write(stage, batch, (struct stage_counters){3, OTHER_NODE + 1}, 2), 0);
    stage_batch_free(batch);
    cr_assert_str_eq(text_at(stage, 3, NODE), "old");
    check_rows(3, "node 4 100644 new;");
    cr_assert_str_eq(text_at(stage, 2, NODE), "new");
}

Test(stage, erasing_removes_newer_rows_and_data_files)
{
    const struct data_file old = write_data(1, NODE, "old");
    uint64_t size;

    stage_set_pinned(stage, 1);
    const struct data_file new = write_data(2, OTHER_NODE, "new");

    cr_assert_eq(stage_measure_newer(stage, 1, &size), 0);
    cr_assert_gt(size, 0);
    cr_assert_eq(stage_erase_newer(stage, 1), 0);
    check_rows(STAGE_LATEST, "node 4 100644 new;");
    cr_assert(has_data(stage, old));
    cr_assert_not(has_data(stage, new));
    cr_assert_eq(stage_measure_newer(stage, 1, &size), 0);
    cr_assert_eq(size, 0);
}

Test(stage, pruning_retains_only_what_the_pins_read)
{
    g_autoptr(GArray) pins = pins_of((uint32_t[]){1, 3}, 2);
    const char *texts[] = {NULL, "one", "two", "three"};
    struct data_file files[4];

    for (uint32_t generation = 1; generation <= 3; generation++) {
        write_text(generation, NODE, texts[generation]);
        files[generation] = write_data(generation, OTHER_NODE, texts[generation]);
        stage_set_pinned(stage, generation);
    }
    cr_assert_eq(stage_prune(stage, pins, false), 0);
    cr_assert_str_eq(text_at(stage, 1, NODE), "one");
    cr_assert_str_eq(text_at(stage, 2, NODE), "one");
    cr_assert_str_eq(text_at(stage, 3, NODE), "three");
    cr_assert(has_data(stage, files[1]));
    cr_assert_not(has_data(stage, files[2]));
    cr_assert(has_data(stage, files[3]));
}

Test(stage, pruning_a_served_stage_spares_a_file_that_no_row_names_yet)
{
    g_autoptr(GArray) pins = pins_of((uint32_t[]){1}, 1);
    const struct data_file unnamed = {50, 1};

    close(stage_open_data(stage, unnamed, O_WRONLY | O_CREAT));
    cr_assert_eq(stage_prune(stage, pins, true), 0);
    cr_assert(has_data(stage, unnamed));
    cr_assert_eq(stage_prune(stage, pins, false), 0);
    cr_assert_not(has_data(stage, unnamed));
}

Test(stage, a_dropped_data_file_goes_only_when_its_batch_is_written)
{
    const struct data_file data = write_data(1, NODE, "text");
    struct stage_batch *batch = stage_batch_new();

    stage_put_node(batch, NODE, NULL, NULL);
    stage_drop_data(batch, data);
    cr_assert(has_data(stage, data));
    write_batch(batch, 1);
    cr_assert_not(has_data(stage, data));
}

Test(stage, a_copy_has_one_generation_and_shares_its_data_files)
{
    OWNED(stage) copy = create_stage("copy");
    const struct data_file data = write_data(1, OTHER_NODE, "shared");
    AUTO_FD fd = stage_open_data(stage, data, O_RDONLY);
    struct stat status;

    write_text(1, NODE, "old");
    stage_set_pinned(stage, 1);
    write_text(2, NODE, "new");
    cr_assert_not(stage_data_is_shared(fd));
    cr_assert_eq(stage_copy(stage, 1, copy), 0);
    cr_assert_str_eq(text_at(copy, STAGE_LATEST, NODE), "old");
    cr_assert(has_data(copy, data));
    cr_assert(stage_data_is_shared(fd));

    /* Freeing space in one stage must not empty a file that the other still needs. */
    stage_free_newer(stage, 0);
    cr_assert_eq(fstat(fd, &status), 0);
    cr_assert_eq(status.st_size, 6);
}

Test(stage, a_short_or_missing_data_file_is_damage)
{
    const struct data_file data = write_data(1, NODE, "contents");
    AUTO_FD fd = stage_open_data(stage, data, O_WRONLY);

    cr_assert_eq(stage_verify(stage, 1), 0);
    cr_assert_eq(ftruncate(fd, 3), 0);
    cr_assert_eq(stage_verify(stage, 1), UX_DAMAGED);
    stage_remove_data(stage, data);
    cr_assert_eq(stage_verify(stage, 1), UX_DAMAGED);
}

Test(stage, an_altered_byte_in_a_row_is_damage)
{
    static const char text[] = "a text to search for";
    g_autofree char *path = ux_path_join(top, "stage/rows"), *rows = NULL;
    g_autoptr(GBytes) bytes = NULL;
    size_t size;

    write_text(1, NODE, text);
    cr_assert(g_file_get_contents(path, &rows, &size, NULL));
    const char *found = memmem(rows, size, text, strlen(text));
    AUTO_FD fd = open(path, O_WRONLY | O_CLOEXEC);

    cr_assert_not_null(found);
    cr_assert_eq(file_write(fd, "A", 1, found - rows), 0);
    cr_assert_eq(stage_read_inline(stage, 1, NODE, &bytes), UX_DAMAGED);
}

Test(stage, a_name_that_leaves_its_directory_is_damage)
{
    static const struct stage_visitor visitor = {.name = print_name};
    g_autoptr(GString) rows = g_string_new(NULL);
    struct stage_batch *batch = stage_batch_new();

    stage_put_name(batch, STAGE_WORKSPACE, "..", NODE, &(struct baseline){0});
    write_batch(batch, 1);
    cr_assert_eq(stage_load(stage, 1, &visitor, rows), UX_DAMAGED);
}
