/*
 * Resolves names with getaddrinfo(), so that /etc/hosts and everything else in NSS count. The calls
 * block, so they run in a pool of threads, which share only the mailbox with the relay's thread.
 */
#include <netdb.h>
#include <sys/eventfd.h>

#include "net/internal.h"

enum {
    THREADS = 8,
    FRESH_MICROSECONDS = 10 * G_USEC_PER_SEC,
    FAILURE_FRESH_MICROSECONDS = G_USEC_PER_SEC
};

/* Reference-counted, since a thread may be stuck in a lookup for longer than the job lasts. */
struct mailbox {
    GAsyncQueue *answers;
    int wake;
};

struct query {
    struct mailbox *mailbox; /* NULL once a thread has begun on the query */
    char *name;
    GArray *addresses;
    const char *failure;
    int64_t fresh_until;
};

struct resolver {
    GThreadPool *threads;
    struct mailbox *mailbox;
    sd_event_source *source;
    GHashTable *answered; /* name -> the last query for it that has ended */
    GHashTable *waiting;  /* name being looked up -> a table of context -> its resolver_done */
};

/*
 * IPv4 and IPv6 addresses alternate, so that a broken family does not cost a wait for each address.
 */
GArray *resolver_wait(const char *name, const char **failure)
{
    GArray *addresses = ux_array_of(struct address);
    struct addrinfo *found = NULL;
    int r = getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    unsigned others = 0;

    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        struct address address = address_endpoint_address((const union endpoint *)each->ai_addr);
        unsigned at = each->ai_family == found->ai_family ? addresses->len : 2 * others++ + 1;

        g_array_insert_val(addresses, MIN(at, addresses->len), address);
    }
    if (found)
        freeaddrinfo(found);
    *failure = r == 0 ? NULL : gai_strerror(r);
    return addresses;
}

static void mailbox_clear(void *pointer)
{
    struct mailbox *mailbox = pointer;

    g_async_queue_unref(mailbox->answers);
    fd_close(&mailbox->wake);
}

static void query_free(void *pointer)
{
    struct query *query = pointer;

    if (query->mailbox)
        g_atomic_rc_box_release_full(query->mailbox, mailbox_clear);
    g_clear_pointer(&query->addresses, g_array_unref);
    g_free(query->name);
    g_free(query);
}

static void resolve(void *task, void *unused)
{
    struct query *query = task;
    struct mailbox *mailbox = g_steal_pointer(&query->mailbox);

    query->addresses = resolver_wait(query->name, &query->failure);
    g_async_queue_push(mailbox->answers, query);
    eventfd_write(mailbox->wake, 1);
    g_atomic_rc_box_release_full(mailbox, mailbox_clear);
}

/* Takes QUERY. */
static void deliver(struct resolver *resolver, struct query *query)
{
    g_autoptr(GHashTable) waiters =
        g_hash_table_ref(g_hash_table_lookup(resolver->waiting, query->name));

    query->fresh_until =
        g_get_monotonic_time() + (query->failure ? FAILURE_FRESH_MICROSECONDS : FRESH_MICROSECONDS);
    g_hash_table_remove(resolver->waiting, query->name);
    g_hash_table_insert(resolver->answered, g_strdup(query->name), query);
    EACH_IN_TABLE (void, context, void, done, waiters)
        ((resolver_done *)done)(context, query->addresses, query->failure);
}

static int on_answers(sd_event_source *source, int fd, uint32_t events, void *context)
{
    struct resolver *resolver = context;

    eventfd_read(fd, &(eventfd_t){0});
    for (struct query *query; (query = g_async_queue_try_pop(resolver->mailbox->answers));)
        deliver(resolver, query);
    return 0;
}

static int open_resolver(struct net *net)
{
    const int wake = TRY(SYS(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)));
    struct resolver *resolver = net->resolver = g_new(struct resolver, 1);

    *resolver = (struct resolver){
        .threads = g_thread_pool_new_full(resolve, NULL, query_free, THREADS, false, NULL),
        .mailbox = g_atomic_rc_box_new(struct mailbox),
        .answered = ux_table_new(query_free),
        .waiting = ux_table_new(g_hash_table_unref),
    };
    *resolver->mailbox = (struct mailbox){g_async_queue_new_full(query_free), wake};
    const int r =
        systemd_api.event_add_io(net->loop, &resolver->source, wake, EPOLLIN, on_answers, resolver);

    if (r < 0)
        resolver_close(net);
    return r;
}

int resolver_ask(struct net *net, const char *name, resolver_done *done, void *context)
{
    if (!net->resolver)
        TRY(open_resolver(net));
    struct resolver *resolver = net->resolver;
    const struct query *last = g_hash_table_lookup(resolver->answered, name);

    if (last && g_get_monotonic_time() < last->fresh_until) {
        done(context, last->addresses, last->failure);
        return 0;
    }
    if (!g_hash_table_contains(resolver->waiting, name)) {
        struct query query = {g_atomic_rc_box_acquire(resolver->mailbox), g_strdup(name)};

        g_hash_table_insert(resolver->waiting, g_strdup(name), g_hash_table_new(NULL, NULL));
        g_thread_pool_push(resolver->threads, g_memdup2(&query, sizeof query), NULL);
    }
    g_hash_table_insert(g_hash_table_lookup(resolver->waiting, name), context, done);
    return 0;
}

void resolver_cancel(struct net *net, const char *name, void *context)
{
    GHashTable *waiters =
        net->resolver && name ? g_hash_table_lookup(net->resolver->waiting, name) : NULL;

    if (waiters)
        g_hash_table_remove(waiters, context);
}

void resolver_close(struct net *net)
{
    g_autofree struct resolver *resolver = g_steal_pointer(&net->resolver);

    if (!resolver)
        return;
    systemd_api.event_source_disable_unref(resolver->source);
    g_thread_pool_free(resolver->threads, true, false);
    g_atomic_rc_box_release_full(resolver->mailbox, mailbox_clear);
    g_hash_table_unref(resolver->answered);
    g_hash_table_unref(resolver->waiting);
}
