/* Writes what the catalog and the audit log record of a new revision. */
#include "commit/commit.h"

#include "policy/policy_source.h"
#include "revision/snapshots.h"
#include "ux/audit.h"

/* Only displaced files take space in the store. A file that only moved stays in the workspace. */
static void count_displaced(void *bytes, struct tree_entry *file)
{
    if (file->storage == STORAGE_FILE)
        *(uint64_t *)bytes += file->attr.blocks * 512;
}

static int add_account(struct store *store, struct catalog_edit *edit,
                       const struct versions *versions, uint64_t bytes)
{
    uint64_t total;

    TRY(versions_each_file(NULL, versions->before, count_displaced, &bytes));
    TRY(revision_account_total(store, &total));
    revision_account_set(edit, versions->number, (struct account){versions->time, bytes});
    catalog_count(edit, "bytes", total + bytes);
    return 0;
}

static GVariant *encode_fork_points(const struct commit_request *request)
{
    const struct record *transaction = request->transaction;
    GVariantBuilder ids = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("at"));

    if (transaction->fork_points)
        EACH_OF (const struct fork_point, point, transaction->fork_points)
            if (kin_follows(request, point))
                g_variant_builder_add(&ids, "t", point->id);
    return g_variant_builder_end(&ids);
}

static GVariant *encode_renewals(const GArray *renewals)
{
    return g_variant_new_fixed_array(G_VARIANT_TYPE("(xx)"), renewals ? renewals->data : NULL,
                                     renewals ? renewals->len : 0, sizeof(struct renewal));
}

int commit_add_revision(const struct commit_request *request, const struct commit_hooks *hooks,
                        const struct commit_facts *facts)
{
    const struct publication *publication = facts->publication ?: &(struct publication){0};
    struct versions *versions = facts->versions;
    const struct ux_commit_options *options = request->options;
    const struct record *transaction = request->transaction;
    const struct git_outcome *git = facts->git;
    g_autofree char *person = ux_audit_person();

    catalog_set(hooks->edit, CATALOG_REVISION, catalog_number(versions->number).text,
                g_variant_new_parsed(
                    "{'time': <%x>, 'uid': <%u>, 'person': <%^ay>, 'transaction': <%^ay>, "
                    "'commands': <%^aay>, 'prompts': <%^aay>, "
                    "'message': <%^ay>, 'agent': <%^ay>, 'approver': <%^ay>, 'kind': <%^ay>, "
                    "'target': <%t>, 'changes': <%*>, 'errands': "
                    "<%*>, 'sources': <%*>, 'volatile': <%^aay>, 'renewals': <%*>, "
                    "'git': <%*>, 'git-lines': <%*>, 'fork-points': <%*>, 'snapshot': <%b>}",
                    versions->time, geteuid(), person, transaction->name,
                    hooks->commands ?: (char *[]){NULL}, hooks->prompts ?: (char *[]){NULL},
                    options->message ?: "", policy_source_agent(transaction->policy_source),
                    options->approver ?: "", ux_revision_kind_names[request->intent.kind],
                    request->intent.target, revision_encode_changes(facts->changes->list),
                    host_actions_encode(hooks->host_actions),
                    publication->sources ?: g_variant_new("aa{sv}", NULL),
                    facts->volatiles ?: (const char *const[]){NULL},
                    encode_renewals(facts->renewals),
                    g_variant_new_array(G_VARIANT_TYPE_VARDICT,
                                        git ? (GVariant **)git->records->pdata : NULL,
                                        git ? git->records->len : 0),
                    g_variant_new_bytestring_array(git ? UX_STRV(git->lines) : NULL,
                                                   git ? git->lines->len : 0),
                    encode_fork_points(request),
                    request->intent.kind == UX_REVISION_SNAPSHOT ||
                        revision_may_have_snapshot(request->store)));
    publish_add_pending(hooks->edit, versions->number, publication);
    catalog_count(hooks->edit, "revision", versions->number);
    TRY(versions_set(hooks->edit, versions));
    return add_account(request->store, hooks->edit, versions, publication->bytes);
}

int commit_audit_changes(struct ux_audit *audit, struct ux_changes *changes, uint64_t revision)
{
    EACH (const struct change, change, changes->list) {
        g_autofree char *how =
            g_strdup_printf("%c%s%s", change->shown.status, change->shown.from ? " from " : "",
                            change->shown.from ? change->old->path : "");
        ux_audit_note(audit,
                      &(struct ux_event){UX_EVENT_CHANGE, (change->new ?: change->old)->path, how});
    }
    audit_add(audit, UX_EVENT_COMMIT, json_pack("{s:I}", "revision", (json_int_t)revision));
    return audit_flush(audit, true);
}
