#include "policy/own_profile.h"

#include <string.h>

#include "home/agents.h"
#include "ux/error.h"
#include "ux/path.h"
#include "ux/text.h"

#define ENDING ".policy"

static void own_profile_free(struct own_profile *profile)
{
    g_free(profile->name);
    g_free(profile->file);
    g_free(profile->text);
    g_free(profile);
}

GPtrArray *own_profile_list_new(void)
{
    return ux_list_of(own_profile_free);
}

void own_profile_list_add(GPtrArray *profiles, const struct own_profile *profile)
{
    g_ptr_array_add(profiles, NEW(own_profile, g_strdup(profile->name), g_strdup(profile->file),
                                  g_strdup(profile->text), profile->is_implied));
}

struct own_profile *own_profile_list_find(GPtrArray *profiles, const char *name)
{
    EACH (struct own_profile, profile, profiles)
        if (strcmp(profile->name, name) == 0)
            return profile;
    return NULL;
}

GPtrArray *own_profile_directories(void)
{
    const char *moved = g_getenv("XDG_CONFIG_HOME");
    g_autofree char *given = moved && *moved == '/'
                                 ? ux_path_join(moved, "uncaged")
                                 : ux_path_join(g_get_home_dir(), ".config/uncaged");
    GPtrArray *directories = ux_list_new();

    g_ptr_array_add(directories, g_canonicalize_filename(given, NULL));
    g_ptr_array_add(directories, ux_path_join(directories->pdata[0], "profiles"));
    return directories;
}

/* The name of the profile in FILE, or NULL if FILE is not named as a profile is. */
static char *name_of(const char *file)
{
    g_autofree char *name = g_ascii_strdown(ux_path_name(file), -1);

    if (!g_str_has_suffix(name, ENDING))
        return NULL;
    name[strlen(name) - strlen(ENDING)] = '\0';
    return target_check_name(name).cause ? NULL : g_steal_pointer(&name);
}

GPtrArray *own_profile_files(void)
{
    g_autoptr(GPtrArray) directories = own_profile_directories();
    GPtrArray *files = ux_list_new();

    EACH (const char, directory, directories)
        EACH_NAME_IN (entry, directory) {
            g_autofree char *name = name_of(entry);

            if (name)
                g_ptr_array_add(files, ux_path_join(directory, entry));
        }
    return files;
}

char **ux_profile_list(void)
{
    g_autoptr(GPtrArray) files = own_profile_files();
    g_autoptr(GTree) names = ux_tree_new(NULL);
    g_autoptr(GStrvBuilder) sorted = g_strv_builder_new();

    for (const char *const *name = ux_profile_names; *name; name++)
        g_tree_insert(names, g_strdup(*name), NULL);
    EACH (const char, file, files)
        g_tree_insert(names, name_of(file), NULL);
    EACH_KEY (name, names)
        g_strv_builder_add(sorted, name);
    return g_strv_builder_end(sorted);
}

int ux_profile_check_name(const char *name)
{
    g_auto(GStrv) names = ux_profile_list();

    if (ux_text_find(name, (const char *const *)names) >= 0)
        return 0;
    g_autofree char *remedy = ux_text_suggest(name, (const char *const *)names);
    return ux_remedy(ux_refuse(-EINVAL, "no profile is named '%.80s'", name), "%s", remedy);
}

/* *RET is NULL if the user has no such profile. Choosing one of two files could lose a `deny`. */
static int find_file(const char *name, char **ret)
{
    g_autoptr(GPtrArray) files = own_profile_files();
    const char *found = NULL;

    EACH (const char, file, files) {
        g_autofree char *other = name_of(file);

        if (strcmp(other, name) != 0)
            continue;
        if (found)
            return ux_remedy(
                ux_refuse(-EEXIST, "both %s and %s are the profile %s", found, file, name),
                "join the two, or rename one");
        found = file;
    }
    *ret = g_strdup(found);
    return 0;
}

static int check_no_heading(const struct document *document, const char *file)
{
    if (document->sections->len == 1)
        return 0;
    const struct section *section = document->sections->pdata[1];

    return ux_remedy(ux_refuse(-EINVAL, "%s:%u:1: a profile can have no `agent` or `role` heading",
                               file, section->line),
                     "remove the heading, or move the file out of that directory");
}

int own_profile_gather(const char *name, GPtrArray *profiles)
{
    g_autofree char *file = NULL, *text = NULL;
    OWNED(document) document = NULL;

    if (own_profile_list_find(profiles, name))
        return 0;
    TRY(find_file(name, &file));
    if (!file)
        return 0;
    if (!g_file_test(file, G_FILE_TEST_IS_REGULAR))
        return ux_remedy(ux_refuse(-EINVAL, "the profile %s does not lead to a regular file", file),
                         "replace it with one, or remove it");
    TRY(document_read(file, &text, &document));
    TRY(document_check_not_empty(document, file));
    TRY(check_no_heading(document, file));
    own_profile_list_add(profiles, &(struct own_profile){(char *)name, file, text});
    return own_profile_gather_used(document, file, profiles);
}

static int gather_use(const struct document *document, const char *label,
                      const struct statement *use, GPtrArray *profiles)
{
    TRY(own_profile_gather(use->target, profiles));
    if (ux_profile_text(use->target) || own_profile_list_find(profiles, use->target))
        return 0;

    g_autofree const char **roles =
        (const char **)g_hash_table_get_keys_as_array(document->roles, NULL);
    g_auto(GStrv) names = ux_profile_list();
    g_autofree char *remedy =
        ux_text_suggest(use->target, *roles ? roles : (const char *const *)names);

    return ux_remedy(ux_refuse(-EINVAL, "%s:%u:%u: '%.80s': no role or profile has that name",
                               label, use->line, use->column, use->target),
                     "%s", remedy);
}

int own_profile_gather_used(const struct document *document, const char *label, GPtrArray *profiles)
{
    EACH (const struct section, section, document->sections)
        EACH (const struct statement, statement, section->statements)
            if (statement->kind == STATEMENT_USE &&
                !g_hash_table_contains(document->roles, statement->target))
                TRY(gather_use(document, label, statement, profiles));
    return 0;
}

int ux_profile_read_own(const char *name, char **file, char **text)
{
    g_autoptr(GPtrArray) profiles = own_profile_list_new();

    TRY(own_profile_gather(name, profiles));
    const struct own_profile *own = own_profile_list_find(profiles, name);

    *file = own ? g_strdup(own->file) : NULL;
    *text = own ? g_strdup(own->text) : NULL;
    return 0;
}

bool ux_profile_is_agents(const char *name)
{
    return home_agent_find(name);
}

const char *ux_profile_continuation(const char *name)
{
    return home_agent_find(name)->continuation;
}

char *ux_profile_for_program(const char *program)
{
    g_autofree char *name = g_ascii_strdown(ux_path_name(program), -1);
    g_autofree char *file = NULL;

    /* If two files have the name, reading the profile will say so. */
    if (ux_profile_is_agents(name) || find_file(name, &file) < 0 || file)
        return g_steal_pointer(&name);
    return NULL;
}
