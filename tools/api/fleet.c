#include <poll.h>
#include <string.h>

#include "api/internal.h"

enum {
    SPARE_MAX = 16
};

/* A connection that no request is using. */
struct spare {
    char *name;
    int connection;
};

static struct {
    GMutex lock;
    struct spare spares[SPARE_MAX];
    GArray *ties; /* of struct ux_tie, or NULL */
} fleet;

/* A connection is readable only once its job has hung up, and a pidfd once its process has ended.
 */
static bool is_over(int fd)
{
    return poll(&(struct pollfd){fd, POLLIN}, 1, 0) != 0;
}

static int take_spare(const char *name)
{
    LOCKED(&fleet.lock);

    for (struct spare *spare = fleet.spares; spare < fleet.spares + SPARE_MAX; spare++) {
        if (g_strcmp0(spare->name, name) != 0)
            continue;
        g_clear_pointer(&spare->name, g_free);
        if (!is_over(spare->connection))
            return spare->connection;
        close(spare->connection);
    }
    return -1;
}

int fleet_connect(const char *workspace, const char *name)
{
    int connection = take_spare(name);

    connection = connection >= 0 ? connection : ux_transaction_connect(workspace, name);
    if (connection == UX_NO_WORKSPACE || connection == -ESRCH)
        return ux_remedy(ux_error_as("no-job", ux_refuse(-ESRCH, "no job is running in %s", name)),
                         "call `start` with that name");
    return connection;
}

static void drop_spare(struct spare *spare)
{
    if (spare->name)
        close(spare->connection);
    g_clear_pointer(&spare->name, g_free);
}

void fleet_release(const char *name, int connection)
{
    struct spare *chosen = &fleet.spares[connection % SPARE_MAX];
    LOCKED(&fleet.lock);

    for (struct spare *spare = fleet.spares; spare < fleet.spares + SPARE_MAX; spare++)
        chosen = spare->name ? chosen : spare;
    drop_spare(chosen);
    *chosen = (struct spare){g_strdup(name), connection};
}

int fleet_tie(const char *workspace, const char *name)
{
    AUTO_FD connection = TRY(ux_transaction_connect(workspace, name));
    struct ux_tie tie;

    TRY(ux_job_tie(connection, &tie));
    LOCKED(&fleet.lock);
    fleet.ties = fleet.ties ?: ux_array_of(struct ux_tie);
    for (unsigned i = fleet.ties->len; i-- > 0;) {
        if (!is_over(g_array_index(fleet.ties, struct ux_tie, i).process))
            continue;
        ux_job_untie(&g_array_index(fleet.ties, struct ux_tie, i));
        g_array_remove_index_fast(fleet.ties, i);
    }
    g_array_append_val(fleet.ties, tie);
    return 0;
}

/* All are told to stop before the first is waited for. */
void fleet_stop_all(void)
{
    LOCKED(&fleet.lock);

    for (struct spare *spare = fleet.spares; spare < fleet.spares + SPARE_MAX; spare++)
        drop_spare(spare);
    if (!fleet.ties)
        return;
    EACH_OF (struct ux_tie, tie, fleet.ties)
        fd_close(&tie->pipe);
    EACH_OF (struct ux_tie, tie, fleet.ties)
        ux_job_untie(tie);
    g_clear_pointer(&fleet.ties, g_array_unref);
}
