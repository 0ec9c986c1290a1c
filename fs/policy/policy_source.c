/* Reading, storing and renewing policy sources. */
#include "policy/policy_source.h"

#include <stdio.h>
#include <string.h>

#include "policy/own_profile.h"
#include "store/store.h"
#include "sys/durable.h"
#include "sys/files.h"
#include "ux/error.h"
#include "ux/text.h"

#define REMEMBERED "policies" /* has a link to each file that was ever used as a policy */

static const char *field(GVariant *stored, const char *key, const char *fallback)
{
    g_variant_lookup(stored, key, "^&ay", &fallback);
    return fallback;
}

static const char **list_field(GVariant *stored, const char *key)
{
    const char **list;
    return g_variant_lookup(stored, key, "^a&ay", &list) ? list : g_new0(const char *, 1);
}

static GPtrArray *decode_own_profiles(GVariant *stored)
{
    GPtrArray *profiles = own_profile_list_new();
    struct own_profile profile;
    gboolean is_implied;

    EACH_TUPLE (stored, "own-profiles", "a(ayayayb)", "(^&ay^&ay^&ayb)", &profile.name,
                &profile.file, &profile.text, &is_implied) {
        profile.is_implied = is_implied;
        own_profile_list_add(profiles, &profile);
    }
    return profiles;
}

static GVariant *encode_own_profiles(GPtrArray *profiles)
{
    g_auto(GVariantBuilder) list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ayayayb)"));

    EACH (const struct own_profile, profile, profiles)
        g_variant_builder_add(&list, "(^ay^ay^ayb)", profile->name, profile->file, profile->text,
                              profile->is_implied);
    return g_variant_builder_end(&list);
}

struct policy_source policy_source_decode(GVariant *stored)
{
    return (struct policy_source){field(stored, "file", ""),   field(stored, "label", ""),
                                  field(stored, "text", ""),   field(stored, "agent", ""),
                                  field(stored, "home", "/"),  list_field(stored, "profiles"),
                                  list_field(stored, "reads"), decode_own_profiles(stored)};
}

void policy_source_clear(struct policy_source *source)
{
    g_free(source->profiles);
    g_free(source->reads);
    g_clear_pointer(&source->own_profiles, g_ptr_array_unref);
}

const char *policy_source_agent(GVariant *stored)
{
    return stored ? field(stored, "agent", "") : "";
}

bool policy_source_has_file(GVariant *stored)
{
    return *field(stored, "file", "");
}

bool policy_source_may_have_volatiles(GVariant *stored)
{
    AUTO(policy_source_clear) struct policy_source source = policy_source_decode(stored);

    for (const char **name = source.profiles; *name; name++)
        if (strstr(ux_profile_text(*name) ?: "", "volatile"))
            return true;
    return *source.text || source.own_profiles->len > 0;
}

json_t *policy_source_describe(GVariant *stored)
{
    AUTO(policy_source_clear) struct policy_source source = policy_source_decode(stored);
    g_autofree char *hash =
        *source.file ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, source.text, -1) : NULL;
    json_t *fields = json_pack("{s:[], s:s?}", "profiles", "policy_sha256", hash);

    ux_json_set_bytes(fields, "policy", *source.file ? source.file : NULL);
    for (const char **name = source.profiles; *name; name++)
        json_array_append_new(json_object_get(fields, "profiles"), json_string(*name));
    return fields;
}

static GVariant *encode(const struct policy_source *source)
{
    return g_variant_ref_sink(g_variant_new_parsed(
        "{'file': <%^ay>, 'label': <%^ay>, 'text': <%^ay>, 'agent': <%^ay>, 'home': <%^ay>, "
        "'profiles': <%^aay>, 'reads': <%^aay>, 'own-profiles': <%*>}",
        source->file, source->label, source->text, source->agent, source->home, source->profiles,
        source->reads, encode_own_profiles(source->own_profiles)));
}

int ux_policy_check(const char *file, const char *workspace, struct ux_policy_census *ret)
{
    OWNED(document) document = NULL;
    g_autoptr(GPtrArray) used = own_profile_list_new();
    g_autofree char *text = NULL;

    TRY(document_read(file, &text, &document));
    TRY(own_profile_gather_used(document, file, used));
    TRY(document_check_not_empty(document, file));
    TRY(target_check_document(document, workspace));
    *ret = (struct ux_policy_census){g_hash_table_size(document->agents),
                                     g_hash_table_size(document->roles)};
    EACH (const struct section, section, document->sections)
        ret->rules += section->statements->len;
    return 0;
}

/* A file's only agent need not be named. */
static int choose_agent(const struct document *document, const char *file, char **agent)
{
    unsigned count;
    g_autofree const char **names =
        (const char **)g_hash_table_get_keys_as_array(document->agents, &count);

    if (**agent ? g_hash_table_contains(document->agents, *agent)
                : count == 0 && g_hash_table_size(document->roles) == 0)
        return 0;
    if (!**agent && count == 1) {
        ux_replace(agent, g_strdup(*names));
        return 0;
    }
    if (count == 0)
        return ux_remedy(ux_refuse(-EINVAL, "%s has no agent", file),
                         "add `agent %s`, with its rules below it", **agent ? *agent : "NAME");
    g_autofree char *remedy = ux_text_suggest(*agent, names);
    if (**agent)
        return ux_remedy(ux_refuse(-EINVAL, "%s has no agent named '%.80s'", file, *agent), "%s",
                         remedy);
    return ux_remedy(ux_refuse(-EINVAL, "%s has %u agents, and --agent names none", file, count),
                     "%s", remedy);
}

/* Adds the names of the profiles to NAMES, and the user's own among them to OWN. */
static int choose_profiles(const struct ux_policy_source_options *options, GPtrArray *names,
                           GPtrArray *own)
{
    for (char *const *given = options->profiles; given && *given; given++) {
        char *name = g_ascii_strdown(*given, -1);
        const unsigned first = own->len;

        g_ptr_array_add(names, name);
        TRY(ux_profile_check_name(*given));
        TRY(own_profile_gather(name, own));
        for (unsigned i = first; i < own->len; i++)
            ((struct own_profile *)own->pdata[i])->is_implied =
                g_strcmp0(name, options->implied_profile) == 0;
    }
    return 0;
}

static int choose_reads(char *const *given, GPtrArray *paths)
{
    for (; given && *given; given++) {
        if (access(*given, F_OK) < 0)
            return ux_remedy(ux_fail(ux_errno(), "cannot show %s to the job", *given),
                             "give --read a file or a directory that exists");
        g_ptr_array_add(paths, g_canonicalize_filename(*given, NULL));
    }
    return 0;
}

int ux_policy_source_read(const struct ux_policy_source_options *options, GVariant **ret)
{
    g_autoptr(GPtrArray) profiles = g_ptr_array_new_null_terminated(1, g_free, true);
    g_autoptr(GPtrArray) reads = g_ptr_array_new_null_terminated(1, g_free, true);
    g_autoptr(GPtrArray) own = own_profile_list_new();
    g_autofree char *agent = g_ascii_strdown(options->agent ?: "", -1), *text = NULL, *file = NULL;
    g_autofree char *home = g_canonicalize_filename(g_get_home_dir(), NULL);
    OWNED(document) document = NULL;
    struct fault fault = options->agent ? target_check_name(agent) : (struct fault){0};

    if (fault.cause)
        return ux_remedy(ux_refuse(-EINVAL, "--agent '%.80s': %s", agent, fault.cause), "%s",
                         fault.remedy);
    TRY(choose_reads(options->reads, reads));
    if (options->file) {
        TRY(document_read(options->file, &text, &document));
        TRY(own_profile_gather_used(document, options->file, own));
        TRY(options->may_be_empty ? 0 : document_check_not_empty(document, options->file));
        TRY(choose_agent(document, options->file, &agent));
        file = g_canonicalize_filename(options->file, NULL);
    }
    TRY(choose_profiles(options, profiles, own));
    *ret = encode(&(struct policy_source){file ?: "", options->file ?: "", text ?: "", agent, home,
                                          (const char **)profiles->pdata,
                                          (const char **)reads->pdata, own});
    return 0;
}

/* BEFORE, and then what is new in GIVEN. The array borrows the strings, and ends with NULL. */
static GPtrArray *join_lists(const char **before, const char **given)
{
    GPtrArray *joined = g_ptr_array_new_null_terminated(1, NULL, true);

    for (const char **each = before; *each; each++)
        g_ptr_array_add(joined, (void *)*each);
    for (; *given; given++)
        if (!g_strv_contains(before, *given))
            g_ptr_array_add(joined, (void *)*given);
    return joined;
}

/* Adds to GIVEN the profiles from BEFORE. The stored text stays, unless the user named the new. */
static void keep_own_profiles(GPtrArray *before, GPtrArray *given)
{
    EACH (const struct own_profile, stored, before) {
        struct own_profile *new = own_profile_list_find(given, stored->name);

        if (new && !new->is_implied)
            continue;
        if (new &&strcmp(new->text, stored->text) != 0)
            ux_notify("%s has changed, but the transaction keeps the rules that it had; "
                      "`--profile %s` takes the new ones",
                      new->file, new->name);
        g_ptr_array_remove(given, new);
        own_profile_list_add(given, stored);
    }
}

int policy_source_renew(GVariant *old, GVariant *new, GVariant **ret)
{
    AUTO(policy_source_clear) struct policy_source given = policy_source_decode(new);
    AUTO(policy_source_clear) struct policy_source before = policy_source_decode(old ?: new);
    g_autoptr(GPtrArray) profiles = join_lists(before.profiles, given.profiles),
                         reads = join_lists(before.reads, given.reads);
    struct policy_source joined = *given.file ? given : before;

    if (*before.agent && (*given.agent || *given.file) && strcmp(given.agent, before.agent) != 0)
        return ux_remedy(ux_refuse(-EPERM, "that transaction is agent %s's", before.agent),
                         "leave out --policy and --agent to resume it, or use another name");
    if (*given.agent && !*given.file && (old ? !*before.agent : profiles->len == 0))
        return ux_remedy(ux_refuse(-EINVAL, "no policy has the rules of agent %s", given.agent),
                         "name its file with --policy");
    keep_own_profiles(before.own_profiles, given.own_profiles);
    joined.own_profiles = given.own_profiles;
    joined.profiles = (const char **)profiles->pdata;
    joined.reads = (const char **)reads->pdata;
    *ret = encode(&joined);
    return 0;
}

static int remember(const char *file)
{
    if (!g_file_test(file, G_FILE_TEST_IS_REGULAR) || ux_path_below(file, "/dev") ||
        ux_path_below(file, "/proc"))
        return 0;
    g_autofree char *folder = store_folder_entry(REMEMBERED);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, file, -1);
    g_autofree char *link = ux_path_join(folder, name);
    int r = SYS(g_mkdir_with_parents(folder, 0700));

    if (r == 0)
        r = DURABLE(symlink(file, link));
    return r < 0 && r != -EEXIST ? ux_fail(r, "cannot write in %s", folder) : 0;
}

int policy_source_remember(GVariant *stored)
{
    return remember(field(stored, "file", ""));
}

char *policy_source_persistent_root(const char *file)
{
    g_autofree char *folder = store_folder_entry("kept/nameless");
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, file, -1);

    return ux_path_join(folder, hash);
}

int policy_source_move(const char *file, const char *moved)
{
    g_autofree char *old = policy_source_persistent_root(file),
                    *new = policy_source_persistent_root(moved);
    const int r = access(file, F_OK) == 0 ? 0 : DURABLE(rename(old, new));

    if (r < 0 && r != -ENOENT && r != -ENOTEMPTY && r != -EEXIST)
        return ux_fail(r, "cannot move %s", old);
    return remember(moved);
}

GPtrArray *policy_source_remembered(void)
{
    g_autofree char *folder = store_folder_entry(REMEMBERED);
    GPtrArray *paths = ux_list_new();

    EACH_NAME_IN (name, folder) {
        g_autofree char *link = ux_path_join(folder, name);
        char *path = g_file_read_link(link, NULL);
        if (path)
            g_ptr_array_add(paths, path);
    }
    return paths;
}
