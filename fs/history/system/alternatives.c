/*
 * Merging a group of update-alternatives. Its choices are merged, and its links are then pointed at
 * the choice that wins.
 *
 * The group's file has a mode, the main link, the name and link of each secondary link, and an
 * empty line. Then each choice has its path, its priority, and a path or an empty line for each
 * secondary link.
 */

#include "history/system/internal.h"

#define LINKS "/etc/alternatives"

struct group {
    char *mode;

    /*
     * A paragraph for each choice: its path, its priority, and "NAME: PATH" for each secondary
     * link.
     */
    GString *choices;
};

static void group_clear(struct group *group)
{
    if (group->choices)
        g_string_free(group->choices, true);
    g_free(group->mode);
}

static const struct record_format choices = {"\n\n", 1, records_first_line};

/* LINKS gains each link by its name, which is "" for the main one. Returns whether TEXT is valid.
 */
static bool parse(const char *text, GTree *links, struct group *ret)
{
    g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
    const size_t count = g_strv_length(lines);
    size_t at = 2;

    ret->choices = g_string_new(NULL);
    if (count < at)
        return !text;
    ret->mode = g_strdup(lines[0]);
    g_tree_replace(links, g_strdup(""), g_strdup(lines[1]));
    for (; at + 1 < count && *lines[at]; at += 2)
        g_tree_replace(links, g_strdup(lines[at]), g_strdup(lines[at + 1]));

    const size_t secondaries = at / 2 - 1;
    for (at++; at + secondaries + 2 < count && *lines[at]; at += secondaries + 2) {
        g_string_append_printf(ret->choices, "%s\n%s\n", lines[at], lines[at + 1]);
        for (size_t i = 0; i < secondaries; i++)
            if (*lines[at + 2 + i])
                g_string_append_printf(ret->choices, "%s: %s\n", lines[2 + 2 * i],
                                       lines[at + 2 + i]);
        g_string_append_c(ret->choices, '\n');
    }
    return at < count && !*lines[at];
}

/* The target that CHOICE, which may be NULL, gives to the link of that NAME; or "". */
static char *target_of(const char *choice, const char *name)
{
    return !choice ? g_strdup("")
           : *name ? records_field(choice, name)
                   : records_first_line(choice);
}

static int64_t priority_of(const char *choice)
{
    return g_ascii_strtoll(strchrnul(choice, '\n'), NULL, 10);
}

static GString *format(const char *mode, GTree *links, const struct records *all)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GPtrArray) secondaries = g_ptr_array_new();

    g_string_printf(text, "%s\n%s\n", mode, (const char *)g_tree_lookup(links, ""));
    for (GTreeNode *link = g_tree_upper_bound(links, ""); link; link = g_tree_node_next(link)) {
        char *name = g_tree_node_key(link);

        EACH (const char, path, all->keys) {
            g_autofree char *target = target_of(g_hash_table_lookup(all->by_key, path), name);

            if (*target) {
                g_ptr_array_add(secondaries, name);
                g_string_append_printf(text, "%s\n%s\n", name,
                                       (const char *)g_tree_node_value(link));
                break;
            }
        }
    }
    g_string_append_c(text, '\n');
    EACH (const char, path, all->keys) {
        const char *choice = g_hash_table_lookup(all->by_key, path);

        g_string_append_printf(text, "%s\n%" G_GINT64_FORMAT "\n", path, priority_of(choice));
        EACH (const char, name, secondaries) {
            g_autofree char *target = target_of(choice, name);
            g_string_append_printf(text, "%s\n", target);
        }
    }
    return g_string_append_c(text, '\n');
}

/* Points LINK at /etc/alternatives/NAME, and that at TARGET. Removes both if TARGET is missing. */
static int set_link(struct system_undo *undo, const char *name, const char *link,
                    const char *target)
{
    g_autofree char *middle = ux_path_join(LINKS, name), *outer = system_resolve(link),
                    *real = system_resolve(target);
    const bool exists = *target && tree_has(undo->past->editor->image, real);
    g_autoptr(GString) first = exists ? g_string_new(middle) : NULL,
                       second = exists ? g_string_new(target) : NULL;
    AUTO(tree_version_clear) struct version there = tree_find(undo->past->editor->image, outer);

    TRY(system_write(undo, middle, S_IFLNK, second));
    return !there.attr.mode || S_ISLNK(there.attr.mode) ? system_write(undo, outer, S_IFLNK, first)
                                                        : 0;
}

/* The setting goes back to its old value, unless it has been changed again since. */
static const char *merge_setting(const struct three_texts *setting)
{
    return g_strcmp0(setting->after, setting->now) == 0 ? setting->before ?: setting->now
                                                        : setting->now ?: setting->before;
}

/* Gives the manual choice, if it remains. Otherwise it gives the best, and sets *MODE to "auto". */
static int choose(struct system_undo *undo, const char *name, const struct records *all,
                  const char **mode, const char **ret)
{
    g_autofree char *link = ux_path_join(LINKS, name);
    AUTO(system_files_clear) struct system_files files = {0};

    TRY(system_read(undo, link, &files));
    system_files_as_texts(&files);
    *ret = g_hash_table_lookup(all->by_key, merge_setting(&files.texts) ?: "");
    if (*ret && g_strcmp0(*mode, "manual") == 0)
        return 0;
    *mode = "auto";
    EACH (const char, path, all->keys) {
        const char *choice = g_hash_table_lookup(all->by_key, path);

        if (!*ret || priority_of(choice) > priority_of(*ret))
            *ret = choice;
    }
    return 0;
}

int alternatives_merge(struct system_undo *undo, const char *path)
{
    g_autoptr(GTree) links = ux_tree_new(g_free);
    AUTO(system_files_clear) struct system_files files = {0};
    AUTO(group_clear) struct group before = {0}, after = {0}, now = {0};
    g_autofree char *conflict = NULL;

    /* Only a workspace of / contains all the links. */
    if (undo->past->workspace[1] || !TRY(system_read_texts(undo, path, &files)) ||
        !parse(files.texts.after, links, &after) || !parse(files.texts.before, links, &before) ||
        !parse(files.texts.now, links, &now))
        return 0;

    g_autoptr(GString) merged = records_merge(
        &choices, &(struct three_texts){before.choices->str, after.choices->str, now.choices->str},
        NULL, &conflict);
    if (!merged) {
        system_refuse(undo, path, "the alternative %s has changed since", conflict);
        return 0;
    }
    AUTO(records_clear) struct records all = records_parse(&choices, merged->str);
    const char *mode = merge_setting(&(struct three_texts){before.mode, after.mode, now.mode}),
               *chosen;

    TRY(choose(undo, ux_path_name(path), &all, &mode, &chosen));
    EACH_PAIR (name, const char, link, links) {
        g_autofree char *target = target_of(chosen, name);

        TRY(set_link(undo, *name ? name : ux_path_name(path), link, target));
    }
    g_autoptr(GString) text = chosen ? format(mode, links, &all) : NULL;

    return system_write(undo, path, S_IFREG, text);
}
