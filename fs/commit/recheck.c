/* Checks once more, after the steps, that no process has a displaced file in use. */
#include <string.h>

#include "commit/internal.h"

/* Opens what the old tree had at RELATIVE, in the slot of the step that displaced it. */
static int open_displaced(struct plan *plan, GHashTable *steps, const char *relative)
{
    g_autofree char *above = g_strdup(relative);
    const struct step *step;

    while (!(step = g_hash_table_lookup(steps, above)) && strchr(above, '/'))
        *strrchr(above, '/') = '\0';
    if (!step)
        return -ENOENT;
    g_autofree char *slot =
        g_strconcat(plan_slot_name(step->is.slot).text, relative + strlen(above), NULL);
    return busy_open(TRY(workdir_open(plan, step->is.workdir)), slot);
}

int recheck_displaced(const struct validation *validation, struct plan *plan, const char **raced)
{
    g_autoptr(GHashTable) steps = g_hash_table_new(g_str_hash, g_str_equal);
    OWNED(openers) openers = openers_new();

    EACH (struct step, step, plan->steps)
        if (step->is.kind == STEP_DETACH || step->is.kind == STEP_EXCHANGE)
            g_hash_table_insert(steps, step->old_path, step);
    EACH (const char, path, validation->not_in_use) {
        const char *relative = ux_path_relative(path, plan->top);
        AUTO_FD fd = plan->swap.name ? busy_open(validation->top, relative)
                                     : open_displaced(plan, steps, relative);
        g_autofree char *opener = busy_describe_file(openers, fd, plan->swap.name);

        if (opener) {
            *raced = relative;
            return -EAGAIN;
        }
    }
    return 0;
}
