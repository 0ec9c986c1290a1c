/*
 * Checks each read and change against the policy, and records it in the audit log. The view sees no
 * open(2), so a file's first READ request is checked instead. A node is judged by its origin and by
 * every name that it has. A move is refused if it would leave a file less protected than it was.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/syscall.h>

#include "policy/policy.h"
#include "view/cache.h"
#include "view/guard.h"

enum {
    STREAK_MAX = 100,
    LONGEST_PATH = 2 * PATH_MAX, /* each operation is judged by its whole path */
};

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

/* Replaces *WORST with the ruling at PATH, if that is stricter. Takes ownership of PATH. */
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
        weigh(view, node, action, node_directory_path(view, node), &worst);
    for (const struct entry *entry = node->names; entry && !node->directory; entry = entry->alias)
        weigh(view, node, action, node_path_in(view, entry->parent, entry->name), &worst);
    if (action == UX_READ && node->staged && node->staged->origin && !node->directory)
        weigh(view, node, action, node_origin(node), &worst);
    return worst;
}

static _Thread_local bool serves_guest;

void view_set_guest(bool is_guest)
{
    serves_guest = is_guest;
}

static int record(struct view *view, struct ux_event event)
{
    if (!serves_guest || !ux_refuses(event.ruling.verdict))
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

/* Reads the small file /proc/THREAD/NAME of the job. TEXT is empty if that fails. */
static void read_proc_file(const struct view *view, pid_t thread, const char *name, char *text,
                           size_t size)
{
    g_autofree char *path = g_strdup_printf("%d/%s", thread, name);
    AUTO_FD fd = openat(view->guard.processes, path, O_RDONLY | O_CLOEXEC);
    const ssize_t got = file_read(fd, text, size - 1, 0);

    text[MAX(got, 0)] = '\0';
}

/* Whether the system call with the number CALL brings a mapping's pages into memory. */
static bool populates(long call)
{
#ifdef __x86_64__
    /* A 32-bit program's numbers for the calls below. No 64-bit call with one reads a file. */
    if (call == 90 || call == 192 || call == 163 || call == 150 || call == 376 || call == 152 ||
        call == 219)
        return true;
#endif
    return call == SYS_mmap || call == SYS_mremap || call == SYS_mlock || call == SYS_mlock2 ||
           call == SYS_mlockall || call == SYS_madvise;
}

static void kill_reader(struct view *view, pid_t reader, const char *path)
{
    g_autofree char *number = g_strdup_printf("%d", reader);
    char name[32];

    read_proc_file(view, reader, "comm", name, sizeof name);
    g_autofree char *reason = g_strdup_printf(
        "%s is killed: it brings the file into memory, which the kernel would retry for ever",
        g_strchomp(name));
    AUTO_FD process = openat(view->guard.processes, number, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (pidfd_send_signal(process, SIGKILL, NULL, 0) == 0)
        record(view, (struct ux_event){UX_EVENT_READ, path, "killed", {UX_BLOCK, reason}});
}

/*
 * Returns whether READER's previous refusal was for the same file.
 *
 * For MAP_POPULATE and mlock(2), the kernel retries a refused read for ever, so such a reader is
 * killed. A program that retries by itself is found in another system call, or in none, and is left
 * alone. Finding the reader in such a call once is no proof, since a read-ahead request can arrive
 * after the reader has moved on.
 */
static bool note_refusal(struct view *view, const struct node *node, pid_t reader, const char *path)
{
    struct retries *retries = &view->guard.retries[(unsigned)reader % RETRIES_SLOTS];
    char call[16];

    if (retries->node != node->id || retries->reader != reader) {
        *retries = (struct retries){node->id, reader};
        return false;
    }
    read_proc_file(view, reader, "syscall", call, sizeof call);
    if (!*call || g_str_has_prefix(call, "running"))
        return true;
    retries->streak = populates(strtol(call, NULL, 10)) ? retries->streak + 1 : 0;
    if (retries->streak == STREAK_MAX)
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

/* `ls -l` reads symbolic links, so a refusal here is not a violation. */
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

    g_autofree char *path = node_directory_path(view, node);
    struct ux_ruling ruling = policy_on_listing(view->guard.policy, path);
    if (ux_refuses(ruling.verdict))
        return record(view, (struct ux_event){UX_EVENT_READ, path, "list", ruling});
    node->may_read = true;
    return node->source && node->source->in_workspace
               ? record(view, (struct ux_event){UX_EVENT_LIST, path})
               : 0;
}

/*
 * A path that a layer covers is not reported as missed: the job has its own version of such files,
 * an agent's history for example.
 */
void guard_note_hidden(struct view *view, const struct entry *entry)
{
    g_autofree char *path = view_entry_origin(entry);

    record(view, (struct ux_event){UX_EVENT_READ, path, "it looks absent",
                                   policy_on_lookup(view->guard.policy, path, S_IFREG),
                                   .is_quiet = true});
    if (!layer_containing(base_layers(view->base), path))
        missed_remember(&view->guard.missed, path);
}

/*
 * A write that needs approval is reported at the commit, which it holds. A write to scratch holds
 * no commit, so a built-in protection reports it now.
 */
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

    g_autofree char *path = node_path_in(view, parent, name);
    if (is_directory && strlen(path) >= LONGEST_PATH)
        return -ENAMETOOLONG;
    return record_write(
        view, path, "create",
        ux_policy_on_path(view->guard.policy, UX_WRITE, path, is_directory ? UX_IS_DIRECTORY : 0));
}

/* Removing a name that the transaction itself made, such as a temporary file's, deletes nothing. */
static enum ux_action action_of_removal(const struct entry *entry)
{
    return entry && (!entry->staged || entry->replaced) ? UX_DELETE : UX_WRITE;
}

int guard_remove(struct view *view, const struct entry *entry)
{
    if (!view->guard.policy)
        return 0;

    g_autofree char *path = node_path_in(view, entry->parent, entry->name);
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

/* Checks a move of NODE and of all below it, but descends only where some rule could refuse. */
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
    TRY(origin_list(view, node));
    for (struct entry *entry; (entry = view_entry_after(node, offset));) {
        g_autofree char *old = ux_path_join(from, entry->name),
                        *new = ux_path_join(to, entry->name);
        offset = entry->cookie;
        int r = resolve_entry(view, node, ux_path_name(old), &entry);
        if (r != -ENOENT)
            TRY(r < 0 ? r : check_move(view, entry->node, action_of_removal(entry), old, new));
        else if (resolve_is_hidden(node, ux_path_name(old)))
            TRY(check_move(view, NULL, UX_WRITE, old, new));
    }
    return 0;
}

/*
 * Whether the directory NODE may contain hidden files, which a rename would take along into what is
 * saved or committed. On -EXDEV, mv(1) copies the visible files instead.
 */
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

    g_autofree char *from = old ? node_path_in(view, old->parent, old->name) : node_origin(node);
    g_autofree char *to = node_path_in(view, parent, name);
    TRY(check_move(view, node, is_link ? UX_WRITE : action_of_removal(old), from ?: to, to));

    g_autofree char *detail =
        g_strconcat(is_link ? "link" : "rename", " from ", from ?: "no name", NULL);
    return record_write(view, to, detail, rule_at(view, node, UX_WRITE, to));
}

void view_set_proc_directory(struct view *view, int directory)
{
    fd_close(&view->guard.processes);
    view->guard.processes = directory;
}
