/*
 * The git merge, called directly. Each test has a workspace made by the real git. begin() copies it
 * twice: as the transaction's frozen base, and as the directory in which the job runs. LAND() makes
 * an image of the job's changes, settles it, and writes it out, so that git can judge the result.
 */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "git/work.h"
#include "sys/tree.h"
#include "tree/editor.h"
#include "ux/error.h"

static char *top, *workspace, *snapshot, *job;
static GStringChunk *strings; /* owns the strings that the helpers return */
static GPtrArray *records;    /* of the last landing, for undo() */
static int64_t begun;

/* Runs a shell command that must succeed, and returns its output without the last newline. */
static const char *run(const char *directory, const char *command)
{
    const char *words[] = {"/bin/sh", "-ec", command, NULL};
    g_autofree char *out = NULL, *err = NULL;
    int status;

    cr_assert(
        g_spawn_sync(directory, (char **)words, NULL, 0, NULL, NULL, &out, &err, &status, NULL));
    cr_assert_eq(status, 0, "`%s` failed: %s%s", command, out, err);
    return g_string_chunk_insert(strings, g_strchomp(out));
}

static void expect_text(const char *what, const char *actual, const char *expected)
{
    cr_expect(strcmp(actual, expected) == 0, "%s is \"%s\", and not \"%s\"", what, actual,
              expected);
}

static void expect_output(const char *command, const char *expected)
{
    expect_text(command, run(workspace, command), expected);
}

static void set_up(void)
{
    g_autofree char *made = g_dir_make_tmp("git-merge-XXXXXX", NULL);
    g_auto(GStrv) variables = g_listenv();

    cr_assert_not_null(made);
    for (char **name = variables; *name; name++)
        if (g_str_has_prefix(*name, "GIT_"))
            g_unsetenv(*name);
    top = ux_path_resolve(made);
    workspace = ux_path_join(top, "workspace");
    snapshot = ux_path_join(top, "snapshot");
    job = ux_path_join(top, "job");
    strings = g_string_chunk_new(1024);
    records = g_ptr_array_new_with_free_func((GDestroyNotify)g_variant_unref);
    g_setenv("HOME", top, true);
    g_setenv("XDG_CONFIG_HOME", top, true);
    g_setenv("GIT_CONFIG_NOSYSTEM", "1", true);
    run(top, "git config --global user.name Tester");
    run(top, "git config --global user.email tester@example.invalid");
    run(top, "git config --global maintenance.auto false");
    run(top, "mkdir store; git init -q -b main workspace");
    run(workspace, "seq 9 >a; echo b >b; mkdir d; echo c >d/c; git add .; git commit -qm start");
}

static void tear_down(void)
{
    file_tree_remove_path(top);
    g_ptr_array_unref(records);
    g_string_chunk_free(strings);
    g_free(job);
    g_free(snapshot);
    g_free(workspace);
    g_free(top);
}

TestSuite(git_merge, .init = set_up, .fini = tear_down, .timeout = 120);

static void begin(void)
{
    begun = attr_now();
    run(top, "cp -a workspace snapshot; cp -a workspace job");
}

static GBytes *read_file(const char *directory, const char *relative)
{
    g_autofree char *path = ux_path_join(directory, relative);
    char *text;
    size_t size;

    return g_file_get_contents(path, &text, &size, NULL) ? g_bytes_new_take(text, size) : NULL;
}

/* Gives the image what the job has at RELATIVE, unless the snapshot has the same. */
static void stage_path(struct editor *editor, const char *relative)
{
    g_autofree char *path = ux_path_join(workspace, relative), *own = ux_path_join(job, relative);
    g_autoptr(GBytes) old = read_file(snapshot, relative), new = read_file(job, relative);
    struct image_node *node = NULL;
    struct image_name *row;
    struct attr attr;

    cr_assert_eq(editor_name(editor, path, &row), 0);
    cr_assert_eq(attr_find(AT_FDCWD, own, &attr), 0);
    if (!row || (old && new &&g_bytes_equal(old, new)) ||
        (S_ISDIR(attr.mode) && S_ISDIR(row->replaced.attr.mode)))
        return;
    if (attr.mode)
        node = image_add_node(editor->image, 0, &attr, &(struct staged){.content = CONTENT_INLINE});
    if (new)
        image_set_bytes(node, g_bytes_ref(new), NULL);
    editor_put(row, node);
}

/* Writes the rows below DIRECTORY to PATH. Unlike a real commit, this checks nothing. */
static void write_rows(const struct image_node *directory, const char *path)
{
    EACH_IN_TREE (const struct image_name, row, directory->names) {
        g_autofree char *below = ux_path_join(path, row->name);
        const struct image_node *node = row->node;

        if (!image_is_in_place(row))
            cr_assert_eq(file_tree_remove_path(below), 0);
        if (node && node->names) {
            cr_assert_eq(g_mkdir_with_parents(below, 0755), 0);
            write_rows(node, below);
        } else if (node && node->bytes) {
            cr_assert(g_file_set_contents_full(below, g_bytes_get_data(node->bytes, NULL) ?: "",
                                               (gssize)g_bytes_get_size(node->bytes), 0,
                                               (int)(node->attr.mode & ALLPERMS), NULL));
        }
    }
}

static void leave(struct image *image, const char *path)
{
    const struct image_name *row = image_name_at(image, path);

    if (row)
        g_tree_remove(row->parent->names, row->name);
}

/* Returns the conflicts, as lines of "PATH: REASON". If there are none, writes out the image. */
static const char *settle(struct editor *editor, struct git_request request)
{
    g_autofree char *store = ux_path_join(top, "store");
    g_autoptr(GString) conflicts = g_string_new(NULL);
    OWNED(base) live = NULL;
    OWNED(git_work) work = NULL;
    const struct git_outcome *outcome;

    editor->image->home = workspace;
    cr_assert_eq(editor_finish(editor), 0);
    request.image = editor->image;
    request.store = store;
    request.transaction = "t";
    request.head = "";
    request.begun = begun;
    request.leave = leave;
    cr_assert_eq(base_open(&(struct base_options){.workspace = workspace}, &live), 0);
    cr_assert_eq(git_work_new(&request, &work), 0, "%s", ux_error()->message);
    cr_assert_eq(git_work_settle(work, live, &outcome), 0, "%s", ux_error()->message);
    for (GTreeNode *each = g_tree_node_first(outcome->conflicts); each;
         each = g_tree_node_next(each))
        g_string_append_printf(conflicts, "%s: %s\n",
                               ux_path_relative(g_tree_node_key(each), workspace),
                               ((const struct git_conflict *)g_tree_node_value(each))->reason);
    if (conflicts->len > 0)
        return g_string_chunk_insert(strings, g_strchomp(conflicts->str));
    write_rows(editor->image->root, editor->image->top);
    g_ptr_array_set_size(records, 0);
    EACH (GVariant, record, outcome->records)
        g_ptr_array_add(records, g_variant_ref(record));
    expect_output("git fsck --strict --no-dangling 2>&1", ""); /* G1 */
    return "";
}

static const char *land_with(struct ux_commit_options options)
{
    g_auto(GStrv) paths = g_strsplit(
        run(top, "find snapshot job -mindepth 1 -printf '%P\\n' | LC_ALL=C sort -u"), "\n", -1);
    OWNED(base) base = NULL;
    OWNED(editor) editor = NULL;

    cr_assert_eq(
        base_open(&(struct base_options){.workspace = workspace, .snapshot = snapshot}, &base), 0);
    cr_assert_eq(editor_new(base, &editor), 0);
    for (char **path = paths; *path; path++)
        stage_path(editor, *path);
    return settle(editor, (struct git_request){.options = &options});
}

#define LAND(...) land_with((struct ux_commit_options){__VA_ARGS__})
#define EVERYWHERE ((const char *[]){workspace, NULL})

/* Takes back what the last landing did to the repository. The work tree's files stay. */
static const char *undo(void)
{
    g_autoptr(GHashTable) written = ux_table_new(NULL);
    OWNED(base) base = NULL;
    OWNED(editor) editor = NULL;

    cr_assert_eq(base_open(&(struct base_options){.workspace = workspace}, &base), 0);
    cr_assert_eq(editor_new(base, &editor), 0);
    return settle(editor, (struct git_request){.options = &(struct ux_commit_options){0},
                                               .intent = {.kind = UX_REVISION_UNDO},
                                               .undone = records,
                                               .written = written});
}

static void expect_landed(const char *conflicts)
{
    expect_text("the list of conflicts", conflicts, "");
}

static void expect_conflict(const char *conflicts, const char *pattern)
{
    cr_expect(g_pattern_match_simple(pattern, conflicts), "\"%s\" does not match \"%s\"", conflicts,
              pattern);
}

Test(git_merge, a_commit_keeps_its_id_if_only_the_job_committed)
{
    begin();
    run(job, "echo job >b; git commit -qam job");
    expect_landed(LAND());
    expect_output("git rev-parse main", run(job, "git rev-parse main"));
    expect_output("git status --porcelain", "");
}

Test(git_merge, the_jobs_commits_are_replayed_on_the_users)
{
    begin();
    run(job, "echo job >d/new; git add .; git commit -qm one; git rm -q b; git commit -qm two");
    run(workspace, "echo user >d/c; git commit -qam user");
    expect_landed(LAND());
    expect_output("git log --format=%s", "two\none\nuser\nstart");
    expect_output("git ls-tree -r --name-only main", "a\nd/c\nd/new");
    expect_output("git show main:d/c", "user");
    expect_output("git status --porcelain", "");
}

Test(git_merge, a_replay_leaves_out_a_change_that_the_branch_has)
{
    begin();
    run(job, "echo same >b; git commit -qam job");
    run(workspace, "echo same >b; git commit -qam user");
    expect_landed(LAND());
    expect_output("git log --format=%s", "user\nstart");
}

Test(git_merge, a_tagged_commit_keeps_its_id_and_is_merged)
{
    begin();
    run(job, "echo job >b; git commit -qam job; git tag v1");
    run(workspace, "echo user >a; git commit -qam user");
    expect_landed(LAND());
    expect_output("git log -1 --format=%s", "Merge transaction 't' into main");
    expect_output("git rev-parse main^2", run(job, "git rev-parse main"));
    expect_output("git rev-parse v1", run(job, "git rev-parse main"));
}

static void commit_different_lines(void)
{
    begin();
    run(job, "sed -i s/1/job/ a; git commit -qam job");
    run(workspace, "sed -i s/9/user/ a; git commit -qam user");
}

Test(git_merge, commits_to_one_file_conflict)
{
    commit_different_lines();
    expect_conflict(
        LAND(),
        "a: changed on main by the transaction's commit * \"job\", and outside by * \"user\"");
}

Test(git_merge, ours_gives_the_commits_the_jobs_file)
{
    commit_different_lines();
    expect_landed(LAND(.ours = EVERYWHERE));
    expect_output("git log --format=%s", "job\nuser\nstart");
    expect_output("git show main:a", run(job, "cat a"));
}

Test(git_merge, theirs_gives_the_commits_the_users_file)
{
    commit_different_lines();
    const char *users = run(workspace, "cat a");

    expect_landed(LAND(.theirs = EVERYWHERE));
    expect_output("git show main:a", users);
}

Test(git_merge, merge_joins_changes_to_different_lines)
{
    commit_different_lines();
    expect_landed(LAND(.merge = true));
    expect_output("git show main:a | xargs", "job 2 3 4 5 6 7 8 user");
}

Test(git_merge, a_file_conflicts_with_a_directory)
{
    begin();
    run(job, "echo job >new; git add .; git commit -qm job");
    run(workspace, "mkdir new; echo user >new/file; git add .; git commit -qm user");
    expect_conflict(LAND(), "new: changed on main by *");
}

Test(git_merge, refs_are_merged_one_by_one_whether_loose_or_packed)
{
    run(workspace, "git branch job-deletes; git branch user-deletes; git pack-refs --all");
    begin();
    run(job, "git branch job-makes; git branch -qD job-deletes");
    run(workspace, "git branch user-makes; git branch -qD user-deletes; git pack-refs --all");
    expect_landed(LAND());
    expect_output("git branch --format='%(refname:short)'", "job-makes\nmain\nuser-makes");
}

Test(git_merge, a_tag_that_both_sides_set_conflicts)
{
    begin();
    run(job, "git tag -m job v1");
    run(workspace, "git tag -m user v1");
    expect_conflict(LAND(), ".: v1 was made in the transaction, and made outside");
    expect_landed(LAND(.ours = EVERYWHERE));
    expect_output("git tag -l --format='%(subject)'", "job");
}

Test(git_merge, a_ref_cannot_take_the_name_of_a_directory_of_refs)
{
    begin();
    run(job, "git branch fix");
    run(workspace, "git branch fix/login");
    expect_conflict(LAND(.ours = EVERYWHERE),
                    ".: git cannot have both fix and fix/login: only --theirs *");
}

Test(git_merge, G1_a_ref_with_a_corrupt_object_does_not_land)
{
    begin();
    run(job, "echo job >b; git commit -qam job");
    run(job, "f=.git/objects/$(git rev-parse HEAD:b | sed 's,..,&/,'); rm -f $f; echo junk >$f");
    expect_conflict(LAND(), ".: the transaction's main is damaged*");
    expect_landed(LAND(.theirs = EVERYWHERE));
    expect_output("git log --format=%s", "start");
}

Test(git_merge, G1_a_jobs_gc_loses_none_of_the_users_objects)
{
    begin();
    run(job, "echo job >b; git commit -qam job; git gc -q --prune=now");
    run(workspace, "echo user >a; git commit -qam user");
    expect_landed(LAND());
    expect_output("git log --format=%s", "job\nuser\nstart");
    expect_output("ls .git/objects/pack/*.pack | wc -l", "1");
}

Test(git_merge, G2_a_commit_that_the_job_amends_away_gets_a_ref)
{
    const char *start = run(workspace, "git rev-parse main");

    begin();
    run(job, "git commit -q --amend -m amended");
    expect_landed(LAND());
    expect_output("git log --format=%s", "amended");
    expect_output("git for-each-ref --format='%(objectname)' refs/uxfs/kept", start);
}

Test(git_merge, amending_a_branch_that_the_user_moved_conflicts)
{
    begin();
    run(job, "git commit -q --amend -m amended");
    run(workspace, "echo user >a; git commit -qam user");
    expect_conflict(LAND(), ".: the transaction rewrote main, *");
}

Test(git_merge, a_reflog_gets_both_sides_entries_in_order_of_time)
{
    begin();
    run(job, "GIT_COMMITTER_DATE='@2100000001 +0000' git commit -q --allow-empty -m job");
    run(workspace, "GIT_COMMITTER_DATE='@2100000002 +0000' git commit -q --allow-empty -m user");
    const char *users = run(workspace, "git rev-parse main");

    expect_landed(LAND());
    expect_output("git reflog --format=%gs main",
                  "uxfs: commit\ncommit: user\ncommit: job\ncommit (initial): start");
    expect_output("git rev-parse main@{1}", users);
}

Test(git_merge, the_stash_gains_what_was_pushed_and_loses_what_was_dropped)
{
    run(workspace, "echo old >b; git stash push -qm old");
    begin();
    run(job, "git stash drop -q; echo job >b; git stash push -qm job");
    run(workspace, "echo user >b; git stash push -qm user");
    expect_landed(LAND());
    expect_output("git stash list --format=%s | sort", "On main: job\nOn main: user");
}

static void check_that_both_sides_stay_staged(void)
{
    begin();
    run(job, "echo job >new; git add new; git rm -q d/c");
    run(workspace, "echo user >b; git add b");
    expect_landed(LAND());
    expect_output("git status --porcelain", "M  b\nD  d/c\nA  new");
}

Test(git_merge, what_either_side_staged_stays_staged)
{
    check_that_both_sides_stay_staged();
}

Test(git_merge, a_split_index_of_version_4_is_merged)
{
    run(workspace, "git update-index --index-version 4 --split-index");
    check_that_both_sides_stay_staged();
}

Test(git_merge, a_file_that_both_sides_staged_conflicts)
{
    begin();
    run(job, "echo job >b; git add b");
    run(workspace, "echo user >b; git add b");
    expect_conflict(LAND(), "b: staged or committed differently on both sides");
    expect_landed(LAND(.theirs = EVERYWHERE));
    expect_output("git show :b", "user");
}

Test(git_merge, a_damaged_index_does_not_land)
{
    begin();
    run(job, "echo junk >.git/index");
    expect_conflict(LAND(), ".: the transaction's index is damaged: only --theirs *");
}

Test(git_merge, a_switch_to_a_branch_that_both_are_on_and_that_was_reset_conflicts)
{
    run(workspace, "git switch -qc other; echo old >b; git commit -qam old; git switch -q -");
    begin();
    run(job, "git switch -q other");
    run(workspace, "git switch -qC other");
    expect_conflict(LAND(), ".: the transaction switched to other, and other has moved outside");
}

Test(git_merge, settings_are_merged_one_by_one)
{
    run(workspace, "git config x.old 1");
    begin();
    run(job, "git config x.job 1; git config --unset x.old");
    run(workspace, "git config x.user 1");
    expect_landed(LAND());
    expect_output("git config --get-regexp '^x[.]'", "x.user 1\nx.job 1");
}

Test(git_merge, settings_are_merged_however_the_file_is_written)
{
    run(workspace, "{ printf '\\357\\273\\277'; cat .git/config; } >c; mv c .git/config;"
                   "printf '[x] # mine\\r\\n a = 1\\\\\\n2\\n\\n[y] b = 3\\n' >>.git/config");
    begin();
    run(job, "git config x.job 1; git config y.b 4; printf '[x]\\n c = 5\\\\' >>.git/config");
    run(workspace, "git config x.user 1; git config z.d 6");
    expect_landed(LAND());
    expect_output("git config --get-regexp '^[xyz][.]'",
                  "x.a 12\nx.user 1\nx.job 1\ny.b 4\nz.d 6\nx.c 5");
    expect_output("grep -c '^.x. # mine' .git/config", "1");
}

Test(git_merge, a_merged_setting_stays_on_its_side_of_an_include)
{
    run(workspace, "printf '[x]\\n a = included\\n b = included\\n' >.git/more;"
                   "git config x.old 1; git config include.path more");
    begin();
    run(job, "git config x.a before; printf '[x]\\n b = after\\n' >>.git/config");
    run(workspace, "git config pull.rebase true");
    expect_landed(LAND());
    expect_output("git config x.a; git config x.b; git config pull.rebase",
                  "included\nafter\ntrue");
}

Test(git_merge, a_setting_that_both_sides_changed_conflicts)
{
    begin();
    run(job, "git config x.y job");
    run(workspace, "git config x.y user");
    expect_conflict(LAND(), ".: both sides changed git's setting x.y");
}

Test(git_merge, landing_as_a_branch_leaves_the_checkout_alone)
{
    begin();
    run(job, "echo job >b; git commit -qam job; echo more >new");
    expect_landed(LAND(.branch = "try", .message = "the rest"));
    expect_output("git log --format=%s try", "the rest\njob\nstart");
    expect_output("git show try:new", "more");
    expect_output("git log --format=%s HEAD", "start");
    expect_output("git status --porcelain", "");
}

Test(git_merge, an_undo_moves_the_branch_back)
{
    begin();
    run(job, "echo job >b; git commit -qam job; git tag v1");
    expect_landed(LAND());
    expect_landed(undo());
    expect_output("git log --all --format=%s", "start");
    expect_output("git show :b", "b");
}

Test(git_merge, an_undo_reverts_if_the_branch_has_moved_on)
{
    begin();
    run(job, "echo job >b; git commit -qam job");
    expect_landed(LAND());
    run(workspace, "echo user >a; git commit -qam user");
    expect_landed(undo());
    expect_output("git log --format=%s", "Revert \"job\"\nuser\njob\nstart");
    expect_output("git show main:b", "b");
}
