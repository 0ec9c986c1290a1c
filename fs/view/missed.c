/*
 * Remembers the last few files that a job looked for but was not shown, or read without their
 * logins. If the job fails, these may be why.
 */
#include <string.h>

#include "store/store.h"
#include "view/guard.h"

enum {
    MISSED_MAX = 5
};

void missed_remember(GQueue *recent, const char *path)
{
    GList *known = g_queue_find_custom(recent, path, (GCompareFunc)strcmp);

    if (known || recent->length == MISSED_MAX)
        g_free(g_queue_pop_nth(recent, known ? g_queue_link_index(recent, known) : MISSED_MAX - 1));
    g_queue_push_head(recent, g_strdup(path));
}

/* A dot file in /tmp is one that some program made for its own use, and will make again. */
void missed_note_masked(struct view *view, const struct node *directory, const char *name)
{
    const char *origin = directory->directory->origin;
    g_autofree char *path = ux_path_join(origin, name);

    if (view->guard.policy && ux_path_below(origin, "/tmp") && !g_str_has_prefix(path, "/tmp/.") &&
        !store_contains(path) && access(path, F_OK) == 0)
        missed_remember(&view->guard.missed, path);
}

void missed_note_blanked(struct view *view, const char *path, enum login_syntax syntax)
{
    /* No program logs in with a script or a list of URLs, so those explain no failure. */
    if (syntax != LOGIN_SCRIPT && syntax != LOGIN_URLS)
        missed_remember(&view->guard.blanked, path);
}

static char **list_recent(const GQueue *recent)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

    for (const GList *each = recent->head; each; each = each->next)
        g_strv_builder_add(paths, each->data);
    return g_strv_builder_end(paths);
}

struct ux_missed view_missed(const struct view *view)
{
    return (struct ux_missed){list_recent(&view->guard.missed), list_recent(&view->guard.blanked)};
}
