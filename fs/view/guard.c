/*
 * Holding each read and change to the policy, and recording it. The view sees no open, so a file's
 * first READ stands for that. A node is judged by its origin and by every name that it has, and no
 * move is allowed that would leave a file less guarded than it was.
 */
#include "view/guard.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/syscall.h>

#include "policy/policy.h"
#include "store/store.h"
#include "sys/files.h"
#include "view/internal.h"

enum {
    SIGHTINGS_MAX = 100,
    MISSED_MAX = 5,
    LONGEST_PATH = 2 * PATH_MAX, /* each operation is judged by its whole path */
};

static char *path_of_directory(const struct view *view, const struct node *node)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (; !node_is_root(node) && node->names; node = node->names->parent)
        g_ptr_array_add(names, node->names->name);

    const char *top = node->id == STAGE_WORKSPACE ? base_workspace(view->base) : node->directory->origin ?: "/";
    GString *path = g_string_new(top);
    for (unsigned i = names->len; i-- > 0;)
        g_string_append(g_string_append(path, path->len > 1 ? "/" : ""), names->pdata[i]);
    return g_string_free(path, false);
}

static char *path_in(const struct view *view, const struct node *parent, const char *name)
{
    g_autofree char *above = path_of_directory(view, parent);
    return ux_path_join(above, name);
}

char *view_path(struct view *view, uint64_t id, const char *name)
{
    const struct node *node = node_find(view, id);

    if (node && node->directory)
        return name ? path_in(view, node, name) : path_of_directory(view, node);
    return node && node->names ? path_in(view, node->names->parent, node->names->name) : NULL;
}

static unsigned nature_of(const struct node *node)
{
    return (node->directory ? UX_IS_DIRECTORY : 0) |
           (node->source && !node->source->is_upper ? 0 : UX_IS_OWN);
}

static struct ux_ruling rule_at(struct view *view, const struct node *node, enum ux_action action,
                                const char *path)
{
    return ux_policy_on_path(view->guard.policy, action, path, nature_of(node));
}

struct finding {
    struct ux_ruling ruling;
    char *path; /* NULL if the node has none */
};

static void finding_clear(struct finding *finding)
{
    g_free(finding->path);
}

/* Takes PATH. */
static void weigh(struct view *view, const struct node *node, enum ux_action action, char *path,
                  struct finding *worst)
{
    struct finding found = {rule_at(view, node, action, path), path};
    bool is_worse = !worst->path || found.ruling.verdict > worst->ruling.verdict;

    finding_clear(is_worse ? worst : &found);
    *worst = is_worse ? found : *worst;
}

static struct finding judge(struct view *view, const struct node *node, enum ux_action action)
{
    struct finding worst = {0};

    if (node->directory)
        weigh(view, node, action, path_of_directory(view, node), &worst);
    for (const struct entry *entry = node->names; entry && !node->directory; entry = entry->alias)
        weigh(view, node, action, path_in(view, entry->parent, entry->name), &worst);
    if (action == UX_READ && node->staged && node->staged->origin && !node->directory)
        weigh(view, node, action, node_origin(node), &worst);
    return worst;
}

static int record(struct view *view, struct ux_event event)
{
    ux_audit_note(view->guard.audit, &event);
    return ux_refuses(event.ruling.verdict) ? -EACCES : 0;
}

static bool is_running(const struct view *view, pid_t reader, const char *wanted)
{
    g_autofree char *link = g_strdup_printf("%d/exe", reader);
    char program[32] = "";
    g_auto(GStrv) programs = g_strsplit(wanted, " ", -1);

    return readlinkat(view->guard.processes, link, program, sizeof program - 1) > 0 &&
           g_strv_contains((const char *const *)programs, program);
}

/* A small file in the job's /proc, for THREAD. Empty if it cannot be read. */
static void read_about(const struct view *view, pid_t thread, const char *name, char *text,
                       size_t size)
{
    g_autofree char *path = g_strdup_printf("%d/%s", thread, name);
    AUTO_FD fd = openat(view->guard.processes, path, O_RDONLY | O_CLOEXEC);
    const ssize_t got = file_read(fd, text, size - 1, 0);

    text[MAX(got, 0)] = '\0';
}

/* Whether that system call brings a mapping's pages into memory. */
static bool populates(long call)
{
    static const long calls[] = {
        SYS_mmap,
        SYS_mremap,
        SYS_mlock,
        SYS_mlock2,
        SYS_mlockall,
        SYS_madvise,
#ifdef __x86_64__
        /* The same for a 32-bit program. No 64-bit call with one of these numbers reads a file. */
        90,
        192,
        163,
        150,
        376,
        152,
        219,
#endif
    };

    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (call == calls[i])
            return true;
    return false;
}

static void kill_reader(struct view *view, pid_t reader, const char *path)
{
    g_autofree char *number = g_strdup_printf("%d", reader);
    char name[32];

    read_about(view, reader, "comm", name, sizeof name);
    g_autofree char *reason = g_strdup_printf(
        "%s is killed: it brings the file into memory, which the kernel would retry for ever",
        g_strchomp(name));
    AUTO_FD process = openat(view->guard.processes, number, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (pidfd_send_signal(process, SIGKILL, NULL, 0) == 0)
        record(view, (struct ux_event){UX_EVENT_READ, path, "killed", {UX_BLOCK, reason}});
}

/*
 * Returns whether READER was last refused the same file. For MAP_POPULATE and mlock(2) the kernel
 * retries until the reader is killed. A program that retries by itself is found in another system
 * call, or in none, and is left alone. One sighting is no proof, since a request to read ahead can
 * come after its reader has moved on.
 */
static bool note_refusal(struct view *view, const struct node *node, pid_t reader, const char *path)
{
    struct retries *retries = &view->guard.retries[(unsigned)reader % RETRIES_SLOTS];
    char call[16];

    if (retries->node != node->id || retries->reader != reader) {
        *retries = (struct retries){node->id, reader};
        return false;
    }
    read_about(view, reader, "syscall", call, sizeof call);
    if (!*call || g_str_has_prefix(call, "running"))
        return true;
    retries->sightings = populates(strtol(call, NULL, 10)) ? retries->sightings + 1 : 0;
    if (retries->sightings == SIGHTINGS_MAX)
        kill_reader(view, reader, path);
    return true;
}

int guard_read(struct view *view, struct node *node, pid_t reader)
{
    if (!view->guard.policy || node->may_read)
        return 0;

    AUTO(finding_clear) struct finding found = judge(view, node, UX_READ);
    struct ux_event event = {UX_EVENT_READ, found.path, .ruling = found.ruling};
    if (!found.path)
        return node->source ? -ESTALE : 0;
    if (found.ruling.prober && is_running(view, reader, found.ruling.prober)) {
        event.ruling.verdict = UX_BLOCK;
        event.detail = found.ruling.prober;
    }
    event.is_quiet = event.detail;
    node->may_read = !ux_refuses(event.ruling.verdict);
    if (!node->may_read && note_refusal(view, node, reader, found.path))
        return -EACCES;
    return node->may_read && node->is_made ? 0 : record(view, event);
}

void guard_read_early(struct view *view, struct node *node)
{
    if (!view->guard.policy || node->may_read)
        return;

    AUTO(finding_clear) struct finding found = judge(view, node, UX_READ);
    if (found.path && !found.ruling.prober && !ux_refuses(found.ruling.verdict))
        guard_read(view, node, 0);
}

/* `ls -l` reads links, so this is no violation. */
int guard_follow(struct view *view, const struct node *node)
{
    if (!view->guard.policy)
        return 0;

    AUTO(finding_clear) struct finding found = judge(view, node, UX_READ);
    if (!ux_refuses(found.ruling.verdict) || policy_follows(view->guard.policy, found.path))
        return 0;
    return record(view, (struct ux_event){
                            UX_EVENT_READ, found.path, "link", {UX_BLOCK, found.ruling.reason}});
}

int guard_list(struct view *view, struct node *node)
{
    if (!view->guard.policy || node->may_read)
        return 0;

    g_autofree char *path = path_of_directory(view, node);
    struct ux_ruling ruling = policy_on_listing(view->guard.policy, path);
    if (ux_refuses(ruling.verdict))
        return record(view, (struct ux_event){UX_EVENT_READ, path, "list", ruling});
    node->may_read = true;
    return node->source && node->source->in_workspace
               ? record(view, (struct ux_event){UX_EVENT_LIST, path})
               : 0;
}

enum ux_manner guard_manner(struct view *view, const char *path, const struct attr *attr,
                            const struct source *source)
{
    return view->guard.policy && !source->is_upper && !base_is_alias(view->base, path)
               ? policy_on_lookup(view->guard.policy, path, attr->mode).manner
               : UX_PLAINLY;
}

static void remember(GQueue *recent, const char *path)
{
    GList *known = g_queue_find_custom(recent, path, (GCompareFunc)strcmp);

    if (known || recent->length == MISSED_MAX)
        g_free(g_queue_pop_nth(recent, known ? g_queue_link_index(recent, known) : MISSED_MAX - 1));
    g_queue_push_head(recent, g_strdup(path));
}

/* In a layer, what is hidden is the user's own of what the job has, such as an agent's history. */
void guard_note_hidden(struct view *view, const struct entry *entry)
{
    g_autofree char *path = view_entry_origin(entry);

    record(view, (struct ux_event){UX_EVENT_READ, path, "it looks absent",
                                   policy_on_lookup(view->guard.policy, path, S_IFREG),
                                   .is_quiet = true});
    if (!layer_containing(base_layers(view->base), path))
        remember(&view->guard.missed, path);
}

/* The job's /tmp starts empty, so the policy is never asked about what the host has there. */
void guard_note_masked(struct view *view, const struct node *directory, const char *name)
{
    const char *origin = directory->directory->origin;
    g_autofree char *path = ux_path_join(origin, name);

    if (view->guard.policy && ux_path_below(origin, "/tmp") && !store_contains(path) &&
        access(path, F_OK) == 0)
        remember(&view->guard.missed, path);
}

void guard_note_blanked(struct view *view, const char *path, enum login_syntax syntax)
{
    /* A program logs in with no other kind. */
    if (syntax != LOGIN_SCRIPT && syntax != LOGIN_URLS)
        remember(&view->guard.blanked, path);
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

/* What would hold the commit is said then. In the scratch nothing will, so it is said now. */
static int record_write(struct view *view, const char *path, const char *operation,
                        struct ux_ruling ruling)
{
    bool is_quiet =
        ruling.verdict == UX_ASK && (!ux_is_built_in(ruling) || base_commits(view->base, path));
    return record(view,
                  (struct ux_event){UX_EVENT_WRITE, path, operation, ruling, .is_quiet = is_quiet});
}

int guard_change(struct view *view, struct node *node)
{
    if (!view->guard.policy || node->may_write)
        return 0;

    AUTO(finding_clear) struct finding found = judge(view, node, UX_WRITE);
    node->may_write = !ux_refuses(found.ruling.verdict);
    return !found.path || (node->may_write && node->is_made)
               ? 0
               : record_write(view, found.path, "modify", found.ruling);
}

int guard_create(struct view *view, const struct node *parent, const char *name, bool is_directory)
{
    if (!view->guard.policy)
        return 0;

    g_autofree char *path = path_in(view, parent, name);
    if (is_directory && strlen(path) >= LONGEST_PATH)
        return -ENAMETOOLONG;
    return record_write(
        view, path, "create",
        ux_policy_on_path(view->guard.policy, UX_WRITE, path, is_directory ? UX_IS_DIRECTORY : 0));
}

/* Taking away a name that the transaction made, such as a temporary file's, deletes nothing. */
static enum ux_action action_of_removal(const struct entry *entry)
{
    return entry && (!entry->staged || entry->replaced) ? UX_DELETE : UX_WRITE;
}

int guard_remove(struct view *view, const struct entry *entry)
{
    if (!view->guard.policy)
        return 0;

    g_autofree char *path = path_in(view, entry->parent, entry->name);
    return record_write(view, path, "delete",
                        rule_at(view, entry->node, action_of_removal(entry), path));
}

/* NODE is NULL for a file that is hidden. LEAVING is the action that is done to FROM. */
static int check_one_move(struct view *view, struct node *node, enum ux_action leaving,
                          const char *from, const char *to)
{
    const struct ux_policy *policy = view->guard.policy;
    struct ux_ruling before =
        node ? rule_at(view, node, UX_READ, from) : ux_policy_on_path(policy, UX_READ, from, 0);

    if (ux_refuses(before.verdict) && !(node && node->directory)) {
        struct ux_ruling after = ux_policy_on_path(policy, UX_READ, to, 0);
        if (after.verdict < before.verdict)
            return record(
                view, (struct ux_event){UX_EVENT_READ, from, "by moving or linking it", before});
    }
    if (!node)
        return 0;
    node->may_read = node->may_write = false;
    for (const char *const *path = (const char *[]){from, to, NULL}; *path; path++) {
        struct ux_ruling ruling = rule_at(view, node, *path == from ? leaving : UX_WRITE, *path);
        if (ux_refuses(ruling.verdict))
            return record_write(view, *path, "by moving or linking it", ruling);
    }
    return 0;
}

/* Only as far down as some rule reaches. */
static int check_move(struct view *view, struct node *node, enum ux_action leaving,
                      const char *from, const char *to)
{
    const struct ux_policy *policy = view->guard.policy;
    uint64_t offset = 0;

    TRY(check_one_move(view, node, leaving, from, to));
    if (!node || !node->directory ||
        (!policy_may_refuse(policy, from) && !policy_may_refuse(policy, to)))
        return 0;
    if (strlen(from) >= PATH_MAX)
        return -ENAMETOOLONG;
    TRY(lookup_list(view, node));
    for (struct entry *entry; (entry = view_entry_after(node, offset));) {
        g_autofree char *old = ux_path_join(from, entry->name),
                        *new = ux_path_join(to, entry->name);
        offset = entry->cookie;
        int r = lookup_entry(view, node, ux_path_name(old), &entry);
        if (r != -ENOENT)
            TRY(r < 0 ? r : check_move(view, entry->node, action_of_removal(entry), old, new));
        else if (lookup_is_hidden(node, ux_path_name(old)))
            TRY(check_move(view, NULL, UX_WRITE, old, new));
    }
    return 0;
}

/* What is hidden in it would be saved or committed along with it. mv(1) then copies the rest. */
static bool has_hidden_part(struct view *view, const struct node *node)
{
    const char *origin = node->directory ? node->directory->origin : NULL;

    return origin && !policy_shows_all(view->guard.policy, origin) &&
           (!node->source->is_upper || access(origin, F_OK) == 0);
}

int guard_move(struct view *view, struct node *node, const struct entry *old,
               const struct node *parent, const char *name, bool is_link)
{
    if (!view->guard.policy)
        return 0;

    if (has_hidden_part(view, node))
        return -EXDEV;

    g_autofree char *from = old ? path_in(view, old->parent, old->name) : node_origin(node);
    g_autofree char *to = path_in(view, parent, name);
    TRY(check_move(view, node, is_link ? UX_WRITE : action_of_removal(old), from ?: to, to));

    g_autofree char *detail =
        g_strconcat(is_link ? "link" : "rename", " from ", from ?: "no name", NULL);
    return record_write(view, to, detail, rule_at(view, node, UX_WRITE, to));
}

void view_see_processes(struct view *view, int directory)
{
    fd_close(&view->guard.processes);
    view->guard.processes = directory;
}
