/*
 * Each row has a value "then", in the generation to go back to, and a value "now". A name goes back
 * or is spared according to its path. A node can have names of both sorts, since a job may move or
 * link a file between its workspace and its scratch. It goes back if any name that it had then
 * does, or if no spared name is left to it. Otherwise it stays as it is now, under its spared
 * names.
 */

#include "stage/revert.h"
#include "stage/walk.h"
#include "ux/path.h"

enum rule {
    RULE_NONE,
    RULE_REVERTS,
    RULE_SPARED,
    RULE_WAY, /* the directory itself is spared, since it leads to a spared path */
};

struct row_pair {
    struct span stem, then, now;
};

struct name {
    struct row_pair row;
    uint64_t then_node, now_node;
    struct name *next_then, *next_now; /* of those two nodes */
    enum rule rule;
};

struct node {
    uint64_t id;
    struct row_pair row, content;
    struct name *then_names, *now_names;

    bool is_judged, reverts;
    char *path;      /* of a directory */
    enum rule below; /* for the entries that have no rule of their own */
};

struct planner {
    struct walk walk; /* first */
    const struct stage_revert *how;
    struct stage_batch *batch;
    bool is_whole;     /* everything goes back, so only the rows that differ are loaded */
    GHashTable *rules; /* path -> enum rule */
    GHashTable *nodes; /* the set of struct node, by id */
    GPtrArray *names;
    GArray *others; /* the ancestors, baselines and first reads, as struct row_pair */
};

static bool differs(const struct row_pair *row)
{
    return row->then.size != row->now.size ||
           (row->now.size > 0 && memcmp(row->then.data, row->now.data, row->now.size) != 0);
}

/* The start of a node's VALUE, or zeros if there is no such row. */
static struct node_row node_row_of(struct span value)
{
    struct node_row row = {0};

    if (value.size >= sizeof row)
        memcpy(&row, value.data, sizeof row);
    return value.size == sizeof row + row.origin_size + row.xattrs_size ? row
                                                                        : (struct node_row){0};
}

static struct name_row name_row_of(struct span value)
{
    struct name_row row = {0};

    if (value.size == sizeof row)
        memcpy(&row, value.data, sizeof row);
    return row;
}

static char *origin_of(struct span value)
{
    const uint32_t size = node_row_of(value).origin_size;

    return size ? g_strndup((const char *)value.data + sizeof(struct node_row), size) : NULL;
}

static const char *text_of(const struct name *name)
{
    return (const char *)name->row.stem.data + ROW_HEAD;
}

static void node_free(void *node)
{
    g_free(((struct node *)node)->path);
    g_free(node);
}

static struct node *node_for(struct planner *planner, uint64_t id)
{
    struct node *node = g_hash_table_lookup(planner->nodes, &id);

    if (!node)
        g_hash_table_add(planner->nodes, node = NEW(node, id));
    return node;
}

static int add_name(struct planner *planner, struct row_pair row)
{
    if (row.stem.size < ROW_HEAD + 2 || ((const char *)row.stem.data)[row.stem.size - 1])
        return UX_DAMAGED;

    struct name *name = NEW(name, row, name_row_of(row.then).node, name_row_of(row.now).node);
    struct node *then = name->then_node ? node_for(planner, name->then_node) : NULL;
    struct node *now = name->now_node ? node_for(planner, name->now_node) : NULL;

    g_ptr_array_add(planner->names, name);
    if (then) {
        name->next_then = then->then_names;
        then->then_names = name;
    }
    if (now) {
        name->next_now = now->now_names;
        now->now_names = name;
    }
    return 0;
}

static int load_row(struct walk *walk, const struct version *versions, unsigned count)
{
    struct planner *planner = (struct planner *)walk;
    const char kind = *(const char *)versions->key.data;
    const struct row_pair row = {{versions->key.data, versions->key.size - ROW_VERSION},
                                 walk_value_at(versions, count, planner->how->to),
                                 walk_value_at(versions, count, planner->how->from)};

    /* The row of a node is needed even if only its contents differ. */
    if (row.then.size + row.now.size == 0 ||
        (planner->is_whole && kind != ROW_NODE && !differs(&row)))
        return 0;
    if (kind == ROW_NAME)
        return add_name(planner, row);
    if (kind == ROW_NODE)
        node_for(planner, row_id(row.stem))->row = row;
    else if (kind == ROW_CONTENT)
        node_for(planner, row_id(row.stem))->content = row;
    else
        g_array_append_val(planner->others, row);
    return 0;
}

/* The rule for the entries of the directory PATH. */
static enum rule rule_below(const struct planner *planner, const char *path)
{
    const enum rule rule = GPOINTER_TO_INT(g_hash_table_lookup(planner->rules, path));
    g_autofree char *above = g_path_get_dirname(path);

    if (rule == RULE_REVERTS || rule == RULE_SPARED)
        return rule;
    if (strcmp(above, path) != 0)
        return rule_below(planner, above);
    return planner->how->reverted && !planner->how->spared ? RULE_SPARED : RULE_REVERTS;
}

static enum rule rule_at(const struct planner *planner, const char *path, enum rule inherited)
{
    const enum rule rule = GPOINTER_TO_INT(g_hash_table_lookup(planner->rules, path));

    return rule == RULE_REVERTS && planner->how->spares_tops ? RULE_WAY : rule ?: inherited;
}

static bool path_reverts(const struct planner *planner, const char *path)
{
    return rule_at(planner, path, rule_below(planner, path)) == RULE_REVERTS;
}

static void judge_node(struct planner *planner, struct node *node);

static struct node *parent_of(struct planner *planner, const struct name *name)
{
    struct node *parent = node_for(planner, row_id(name->row.stem));

    judge_node(planner, parent);
    return parent;
}

static bool name_reverts(struct planner *planner, struct name *name)
{
    if (planner->is_whole || name->rule)
        return planner->is_whole || name->rule == RULE_REVERTS;

    const struct node *parent = parent_of(planner, name);
    g_autofree char *path = parent->path ? ux_path_join(parent->path, text_of(name)) : NULL;

    name->rule = parent->reverts || !path ? RULE_REVERTS : rule_at(planner, path, parent->below);
    if (name->rule == RULE_WAY && !name->row.now.size)
        name->rule = RULE_REVERTS;
    return name->rule == RULE_REVERTS;
}

/* Whether the node existed then. A file that was only open, with no link, does not count. */
static bool existed(const struct node *node)
{
    const struct attr attr = node_row_of(node->row.then).attr;

    return attr.nlink > 0 || S_ISDIR(attr.mode);
}

static char *directory_path(struct planner *planner, const struct node *node, const char *origin)
{
    const struct name *name = node->then_names ?: node->now_names;

    if (node->id < STAGE_FIRST_ID)
        return g_strdup(node->id == STAGE_HOST ? "/" : planner->how->workspace);
    if (!name)
        return g_strdup(origin);

    const char *above = parent_of(planner, name)->path;
    return above ? ux_path_join(above, text_of(name)) : NULL;
}

static bool decide(struct planner *planner, struct node *node, const char *origin)
{
    const struct node_row now = node_row_of(node->row.now);
    bool has_spared_name = false;

    if (node->id < STAGE_FIRST_ID && !now.attr.mode)
        return true;
    for (struct name *name = node->then_names; name; name = name->next_then)
        if (name_reverts(planner, name))
            return true;
    for (struct name *name = node->now_names; name; name = name->next_now)
        has_spared_name |= !name_reverts(planner, name);
    if (node->now_names && !has_spared_name)
        return true;

    /* A file that was moved to a spared place can stay there if it no longer needs its origin. */
    return origin && path_reverts(planner, origin) &&
           (existed(node) || !has_spared_name || now.content == CONTENT_BASE);
}

/* Two directories may each have been inside the other. The second then counts as going back. */
static void judge_node(struct planner *planner, struct node *node)
{
    const struct span value = node->row.now.size ? node->row.now : node->row.then;

    if (node->is_judged)
        return;
    node->is_judged = node->reverts = true;
    if (planner->is_whole)
        return;

    g_autofree char *origin = origin_of(value);
    node->reverts = decide(planner, node, origin);
    if (S_ISDIR(node_row_of(value).attr.mode))
        node->path = directory_path(planner, node, origin);
    if (node->path)
        node->below = rule_below(planner, node->path);
}

static bool node_reverts(struct planner *planner, uint64_t id)
{
    struct node *node = id ? node_for(planner, id) : NULL;

    if (node)
        judge_node(planner, node);
    return node && node->reverts;
}

/* The value that NAME is to have. Where a node goes back, its spared names follow it. */
static struct span choose_name(struct planner *planner, struct name *name, struct name_row *spare)
{
    static const struct span none = {"", 0};

    if (name_reverts(planner, name))
        return name->row.then;
    if (!differs(&name->row) || !parent_of(planner, name)->row.now.size)
        return name->row.now;
    if (name->now_node && !node_reverts(planner, name->now_node))
        return name->row.now;
    if (node_reverts(planner, name->then_node))
        return name->row.then;
    if (!name->now_node)
        return name->row.now;

    *spare = (struct name_row){.replaced = name_row_of(name->row.now).replaced};
    return spare->replaced.attr.mode ? (struct span){spare, sizeof *spare} : none;
}

/* Writes VALUE with NLINK links. Unless it KEEPS_ORIGIN, the file then stands alone. */
static void put_node(struct planner *planner, const struct node *node, struct span value,
                     uint32_t nlink, bool keeps_origin)
{
    struct node_row row = node_row_of(value);
    const char *origin = (const char *)value.data + sizeof row, *xattrs = origin + row.origin_size;
    g_autoptr(GString) bytes = g_string_new(NULL);

    row.attr.nlink = nlink;
    if (!keeps_origin) {
        row.origin_size = 0;
        row.base = (struct attr){0};
    }
    g_string_append_len(bytes, (const char *)&row, sizeof row);
    g_string_append_len(bytes, origin, row.origin_size);
    g_string_append_len(bytes, xattrs, row.xattrs_size);
    row_add(planner->batch, node->row.stem, (struct span){bytes->str, bytes->len});
}

/* How many of the names that NODE had then, or has now, will not lead to it. */
static uint32_t count_lost_names(struct planner *planner, const struct node *node, bool is_then)
{
    uint32_t count = 0;
    struct name_row spare;

    for (struct name *name = is_then ? node->then_names : node->now_names; name;
         name = is_then ? name->next_then : name->next_now)
        count += name_row_of(choose_name(planner, name, &spare)).node != node->id;
    return count;
}

static void plan_spared_node(struct planner *planner, const struct node *node)
{
    const struct node_row now = node_row_of(node->row.now);

    if (!now.attr.mode || S_ISDIR(now.attr.mode))
        return;

    g_autofree char *origin = origin_of(node->row.now);
    const uint32_t lost = count_lost_names(planner, node, false);
    const bool keeps_origin = !origin || !path_reverts(planner, origin);

    if (lost > 0 || !keeps_origin)
        put_node(planner, node, node->row.now, MAX((int64_t)now.attr.nlink - lost, 1),
                 keeps_origin);
}

static void plan_reverted_node(struct planner *planner, const struct node *node)
{
    const struct node_row then = node_row_of(node->row.then), now = node_row_of(node->row.now);

    if (planner->how->spares_orphans && S_ISREG(now.attr.mode) && now.attr.nlink == 0)
        return;
    if (existed(node)) {
        const uint32_t lost = S_ISDIR(then.attr.mode) ? 0 : count_lost_names(planner, node, true);

        if (lost > 0 || differs(&node->row))
            put_node(planner, node, node->row.then,
                     lost ? MAX((int64_t)then.attr.nlink - lost, 1) : then.attr.nlink, true);
        if (differs(&node->content))
            row_add_restored(planner->batch, node->content.stem, planner->how->to);
    } else if (planner->how->is_served && S_ISREG(now.attr.mode) && now.content != CONTENT_BASE) {
        put_node(planner, node, node->row.now, 0, false);
    } else if (node->row.stem.size) {
        row_add(planner->batch, node->row.stem, (struct span){0});
        if (node->content.now.size)
            row_add(planner->batch, node->content.stem, (struct span){0});
    } else if (differs(&node->content)) {
        row_add_restored(planner->batch, node->content.stem, planner->how->to);
    }
}

static void add_key(GHashTable *keys, enum row_kind kind, struct fingerprint key)
{
    char stem[ROW_READ_STEM];

    row_put_read_stem(stem, key);
    *stem = (char)kind;
    g_hash_table_add(keys, g_bytes_new(stem, sizeof stem));
}

static bool has_key(GHashTable *keys, struct span stem)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(stem.data, stem.size);

    return g_hash_table_contains(keys, bytes);
}

/* Adds to NEEDED the keys of the baseline and the ancestor that a spared name uses. */
static void note_needs(struct planner *planner, struct name *name, GHashTable *needed)
{
    const struct baseline replaced = name_row_of(name->row.now).replaced;

    if (!replaced.attr.mode || name_reverts(planner, name))
        return;

    g_autofree char *above = origin_of(parent_of(planner, name)->row.now);
    g_autofree char *path = ux_path_join(above ?: "/", text_of(name));
    add_key(needed, ROW_ANCESTOR, replaced.content);
    add_key(needed, ROW_BASELINE, row_baseline_key(path, &replaced));
}

/* Ancestors and baselines have no path. They go back unless something that is spared uses them. */
static void plan_others(struct planner *planner)
{
    g_autoptr(GHashTable) needed =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    const struct stage_revert *how = planner->how;
    struct baseline baseline;

    EACH (struct name, name, planner->names)
        note_needs(planner, name, needed);
    EACH_OF (const struct row_pair, row, planner->others) {
        const char kind = *(const char *)row->stem.data;

        if (row->now.size >= sizeof baseline &&
            (kind == ROW_READ ? how->spares_reads
                              : kind == ROW_BASELINE && has_key(needed, row->stem))) {
            memcpy(&baseline, row->now.data, sizeof baseline);
            add_key(needed, ROW_ANCESTOR, baseline.content);
        }
    }
    EACH_OF (const struct row_pair, row, planner->others) {
        const bool is_spared =
            *(const char *)row->stem.data == ROW_READ
                ? how->spares_reads
                : how->spares_tops || (row->now.size && has_key(needed, row->stem));

        if (!is_spared && differs(row))
            row_add_restored(planner->batch, row->stem, row->then.size ? how->to : 0);
    }
}

static void plan_all(struct planner *planner)
{
    EACH (struct name, name, planner->names) {
        struct name_row spare;
        const struct row_pair change = {name->row.stem, choose_name(planner, name, &spare),
                                        name->row.now};

        if (differs(&change))
            row_add(planner->batch, change.stem, change.then);
    }
    EACH_VALUE (struct node, node, planner->nodes) {
        judge_node(planner, node);
        if (node->reverts)
            plan_reverted_node(planner, node);
        else
            plan_spared_node(planner, node);
    }
    plan_others(planner);
}

static void add_rules(struct planner *planner)
{
    for (const char *const *path = planner->how->spared; path && *path; path++) {
        for (char *way = g_path_get_dirname(*path);; way = g_path_get_dirname(way))
            if (!g_hash_table_replace(planner->rules, way, GINT_TO_POINTER(RULE_WAY)))
                break;
    }
    for (const char *const *path = planner->how->spared; path && *path; path++)
        g_hash_table_replace(planner->rules, g_strdup(*path), GINT_TO_POINTER(RULE_SPARED));
    for (const char *const *path = planner->how->reverted; path && *path; path++)
        g_hash_table_replace(planner->rules, g_strdup(*path), GINT_TO_POINTER(RULE_REVERTS));
}

/* Whether the rows that differ, which are loaded, cannot be told to go back without their paths. */
static bool needs_paths(const struct planner *planner)
{
    const struct stage_revert *how = planner->how;

    if (!how->spared)
        return false;
    EACH (const struct name, name, planner->names)
        if (how->may_be_spared(how->context, row_id(name->row.stem)))
            return true;
    EACH_IN_TABLE (const struct node, node, void, unused, planner->nodes)
        if (how->may_be_spared(how->context, node->id))
            return true;
    return false;
}

int stage_plan_revert(struct stage *stage, const struct stage_revert *how,
                      struct stage_batch *batch)
{
    g_autoptr(GHashTable) rules = ux_table_new(NULL);
    g_autoptr(GHashTable) nodes =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, node_free, NULL);
    g_autoptr(GPtrArray) names = ux_list_new();
    g_autoptr(GArray) others = ux_array_of(struct row_pair);
    OWNED(db_txn) txn = NULL;

    TRY(db_begin(stage->db, false, &txn));
    struct planner planner = {
        {load_row, stage, txn}, how, batch, false, rules, nodes, names, others};

    planner.is_whole = how->spared ? how->may_be_spared != NULL : !how->reverted;
    if (planner.is_whole)
        TRY(walk_newer(&planner.walk, how->to));
    if (!planner.is_whole || needs_paths(&planner)) {
        g_hash_table_remove_all(nodes);
        g_ptr_array_set_size(names, 0);
        g_array_set_size(others, 0);
        planner.is_whole = false;
        add_rules(&planner);
        TRY(walk_rows(&planner.walk));
    }
    plan_all(&planner);
    return 0;
}
