#include "home/visibility.h"

#include <string.h>

#include "sys/files.h"
#include "ux/path.h"

enum mark {
    IS_ENTRY = 1 << 0,
    IS_TOOL = 1 << 1,
    IS_SHOWN = 1 << 2,
    IS_CONCEALED = 1 << 3,
    HAS_CONCEALED = 1 << 4,
};

struct visibility {
    char **committed;
    GHashTable *marks; /* canonical path -> a set of enum mark */
    GHashTable *links; /* a cache for file_link_at() */
    GPtrArray *listed;
};

static unsigned marks_at(const struct visibility *visibility, const char *path)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(visibility->marks, path));
}

static void set_marks(struct visibility *visibility, const char *path, unsigned marks)
{
    g_hash_table_insert(visibility->marks, g_strdup(path), GUINT_TO_POINTER(marks));
}

/* Marks PATH and the directories above it. */
static void mark_upwards(struct visibility *visibility, const char *path, enum mark mark)
{
    g_autofree char *each = g_strdup(path);

    for (unsigned marks; *each && !((marks = marks_at(visibility, each)) & mark);
         *strrchr(each, '/') = '\0')
        set_marks(visibility, each, marks | mark);
}

struct visibility *visibility_new(const char *const *committed)
{
    struct visibility *visibility = g_new(struct visibility, 1);

    *visibility = (struct visibility){
        .committed = g_strdupv((char **)committed),
        .marks = ux_table_new(NULL),
        .links = ux_table_new(g_free),
        .listed = ux_list_new(),
    };
    for (; *committed; committed++)
        mark_upwards(visibility, *committed, IS_ENTRY);
    return visibility;
}

void visibility_free(struct visibility *visibility)
{
    g_strfreev(visibility->committed);
    g_hash_table_unref(visibility->marks);
    g_hash_table_unref(visibility->links);
    g_ptr_array_unref(visibility->listed);
    g_free(visibility);
}

static bool is_committed(const struct visibility *visibility, const char *path)
{
    return ux_path_within_any(path, (const char *const *)visibility->committed);
}

/* The state of following a path on the host, one name at a time. */
struct walk {
    GString *here; /* the real path so far, which is empty at the root */
    /* The links that were followed, and the directories that were left by `..`. */
    GPtrArray *links, *left;
    bool allows_missing; /* the walk goes on through names that do not exist */
};

static void walk_clear(struct walk *walk)
{
    g_string_free(walk->here, true);
    g_ptr_array_unref(walk->links);
    g_ptr_array_unref(walk->left);
}

static struct walk walk_new(void)
{
    return (struct walk){g_string_new(NULL), ux_list_new(), ux_list_new()};
}

static void step_back(struct walk *walk)
{
    const char *slash = strrchr(walk->here->str, '/');
    g_string_truncate(walk->here, slash ? slash - walk->here->str : 0);
}

/* Returns whether the walk reached the end of PATH. */
static bool walk_along(struct visibility *visibility, struct walk *walk, const char *path)
{
    for (size_t length; (length = strcspn(path += strspn(path, "/"), "/")); path += length) {
        if (length <= 2 && strspn(path, ".") >= length) {
            if (length == 2) {
                g_ptr_array_add(walk->left, g_strdup(walk->here->str));
                step_back(walk);
            }
            continue;
        }
        g_string_append_len(g_string_append_c(walk->here, '/'), path, (ssize_t)length);

        const char *target = file_link_at(visibility->links, walk->here->str);
        if (target ? !*target : walk->allows_missing)
            continue;
        const bool follows = target && walk->links->len < FILE_LINKS_MAX &&
                             !is_committed(visibility, walk->here->str);

        if (follows)
            g_ptr_array_add(walk->links, g_strdup(walk->here->str));
        step_back(walk);
        if (!follows)
            return false;
        if (*target == '/')
            g_string_truncate(walk->here, 0);
        if (!walk_along(visibility, walk, target))
            return false;
    }
    return true;
}

static bool arrives(struct visibility *visibility, struct walk *walk, const char *path)
{
    return walk_along(visibility, walk, path) && walk->here->len > 0 &&
           !is_committed(visibility, walk->here->str);
}

char *visibility_resolve(struct visibility *visibility, const char *path)
{
    AUTO(walk_clear) struct walk walk = walk_new();
    return arrives(visibility, &walk, path) ? g_strdup(walk.here->str) : NULL;
}

bool visibility_overlaps_committed(const struct visibility *visibility, const char *path)
{
    for (char **top = visibility->committed; *top; top++)
        if (ux_path_overlaps(*top, path))
            return true;
    return false;
}

char *visibility_predict(struct visibility *visibility, const char *path)
{
    AUTO(walk_clear) struct walk walk = walk_new();

    walk.allows_missing = true;
    if (!arrives(visibility, &walk, path) ||
        visibility_overlaps_committed(visibility, walk.here->str))
        return NULL;
    return g_strdup(walk.here->str);
}

void visibility_show(struct visibility *visibility, const char *path, enum visibility_extent extent)
{
    AUTO(walk_clear) struct walk walk = walk_new();
    const bool has_arrived = arrives(visibility, &walk, path);
    const char *real = walk.here->str;

    /*
     * A link into the workspace, such as a dotfile's, is shown too, though its target needs no
     * mark.
     */
    if (!has_arrived && extent != VISIBLE_ENTRY && !is_committed(visibility, real))
        return;
    mark_upwards(visibility, real, IS_ENTRY);
    EACH (const char, link, walk.links)
        mark_upwards(visibility, link, IS_ENTRY);
    EACH (const char, directory, walk.left)
        mark_upwards(visibility, directory, IS_ENTRY);
    if (!has_arrived || extent == VISIBLE_ENTRY)
        return;
    set_marks(visibility, real,
              (marks_at(visibility, real) & ~IS_CONCEALED) |
                  (extent == VISIBLE_TOOL ? IS_TOOL : IS_SHOWN));
    EACH (const char, link, walk.links)
        g_ptr_array_add(visibility->listed, g_strdup(link));
    g_ptr_array_add(visibility->listed, g_strdup(real));
}

void visibility_conceal(struct visibility *visibility, const char *path)
{
    mark_upwards(visibility, path, HAS_CONCEALED);
    set_marks(visibility, path,
              (marks_at(visibility, path) & ~(IS_TOOL | IS_SHOWN)) | IS_CONCEALED);
}

/* The marks of PATH or of the nearest directory above it that is shown or concealed; or 0. */
static unsigned deciding_marks(const struct visibility *visibility, const char *path)
{
    g_autofree char *each = g_strdup(path);

    for (; *each; *strrchr(each, '/') = '\0') {
        const unsigned marks = marks_at(visibility, each);

        if (marks & (IS_TOOL | IS_SHOWN | IS_CONCEALED))
            return marks;
    }
    return 0;
}

static bool may_have_secrets(const char *path)
{
    static const char *const names[] = {".env", ".envrc", ".condarc", "condarc", ".mambarc", NULL};

    return g_strv_contains(names, ux_path_name(path)) ||
           g_str_has_prefix(ux_path_name(path), ".env.") || strstr(path, "/condarc.d/");
}

bool visibility_has(const struct visibility *visibility, const char *path, bool is_directory)
{
    if (marks_at(visibility, path) & IS_ENTRY)
        return true;
    const unsigned marks = deciding_marks(visibility, path);

    return marks & IS_SHOWN || (marks & IS_TOOL && (is_directory || !may_have_secrets(path)));
}

bool visibility_has_all(const struct visibility *visibility, const char *path)
{
    return deciding_marks(visibility, path) & IS_SHOWN &&
           !(marks_at(visibility, path) & HAS_CONCEALED);
}

GPtrArray *visibility_list(const struct visibility *visibility)
{
    return visibility->listed;
}
