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

struct member {
    char *name;
    struct ux_tie tie;
};

static struct {
    GMutex lock;
    struct spare spares[SPARE_MAX];
    GPtrArray *members; /* or NULL */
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

/* Returns once its job has ended. */
static void member_free(struct member *member)
{
    ux_job_untie(&member->tie);
    g_free(member->name);
    g_free(member);
}

int fleet_tie(const char *workspace, const char *name)
{
    AUTO_FD connection = TRY(ux_transaction_connect(workspace, name));
    struct ux_tie tie;

    TRY(ux_job_tie(connection, &tie));
    LOCKED(&fleet.lock);
    fleet.members = fleet.members ?: ux_list_of(member_free);
    for (unsigned i = fleet.members->len; i-- > 0;)
        if (is_over(((struct member *)fleet.members->pdata[i])->tie.process))
            g_ptr_array_remove_index_fast(fleet.members, i);
    g_ptr_array_add(fleet.members, NEW(member, g_strdup(name), tie));
    return 0;
}

bool fleet_has(const char *name)
{
    LOCKED(&fleet.lock);

    EACH (const struct member, member, fleet.members)
        if (strcmp(member->name, name) == 0 && !is_over(member->tie.process))
            return true;
    return false;
}

/* All are told to stop before the first is waited for. */
void fleet_stop_all(void)
{
    LOCKED(&fleet.lock);

    for (struct spare *spare = fleet.spares; spare < fleet.spares + SPARE_MAX; spare++)
        drop_spare(spare);
    EACH (struct member, member, fleet.members)
        fd_close(&member->tie.pipe);
    g_clear_pointer(&fleet.members, g_ptr_array_unref);
}
