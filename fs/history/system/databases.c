/* The files that many packages write to, and how each is merged. */
#include <fnmatch.h>

#include "history/system/internal.h"

/* A line is USER GROUP MODE PATH. */
static char *overridden_path(const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", 4);
    return g_strdup(g_strv_length(words) == 4 ? words[3] : line);
}

static const struct record_format lines = {"\n"};
static const struct record_format diversions = {"\n", 3, records_first_line};
static const struct record_format overrides = {"\n", 1, overridden_path};
static const struct record_format marks = {"\n\n", 1, dpkg_status_key, records_prefer_later};
/* A question that a later package shares may then name a removed owner, which debconf allows. */
static const struct record_format questions = {"\n\n", 1, records_first_line, records_prefer_later};

/*
 * Leaves the file as it is. This suits a backup, and an index in which a stale entry does no harm.
 */
static int leave(struct system_undo *undo, const char *path)
{
    if (TRY(leave_path(undo->past->editor, path)))
        g_hash_table_add(undo->settled, g_strdup(path));
    return 0;
}

/*
 * The first pattern that matches decides. dpkg_status.c merges dpkg's status, and accounts.c merges
 * passwd, group and their shadows.
 */
static const struct database {
    const char *pattern;
    const struct record_format *format;

    /* Is used if there is no format. */
    int (*merge)(struct system_undo *undo, const char *path);
} databases[] = {
    {"/var/lib/dpkg/*-old", .merge = leave},
    {"/var/lib/dpkg/alternatives/*", .merge = alternatives_merge},
    {"/var/lib/dpkg/arch", &lines},
    {"/var/lib/dpkg/available", &marks},
    {"/var/lib/dpkg/diversions", &diversions},
    {"/var/lib/dpkg/statoverride", &overrides},
    {"/var/lib/dpkg/triggers/*", &lines},
    {"/var/lib/apt/extended_states", &marks},
    {"/var/cache/debconf/*.dat", &questions},
    {"/var/cache/debconf/*-old", .merge = leave},
    {"/var/lib/ucf/hashfile", &lines},
    {"/var/lib/ucf/registry", &lines},
    {"/var/lib/ucf/*.[0-9]", .merge = leave},
    {"/var/lib/shells.state", &lines},
    {"/etc/shells", &lines},
    {"/etc/sub[ug]id", &lines},
    {"/etc/sub[ug]id-", .merge = leave},
    {"/etc/passwd-", .merge = leave},
    {"/etc/group-", .merge = leave},
    {"/etc/*shadow-", .merge = leave},
    {"/etc/mailcap", &lines},
    {"/etc/ld.so.cache", .merge = ldcache_merge},
    {"/usr/share/info/dir", &lines},
    {"/usr/share/info/dir.old", .merge = leave},
    {"/usr/share/applications/mimeinfo.cache", .merge = leave},
    {"/usr/share/icons/*/icon-theme.cache", .merge = leave},
};

int databases_merge_as(struct system_undo *undo, const char *path,
                       const struct record_format *format, GHashTable *retained)
{
    AUTO(system_files_clear) struct system_files files = {0};
    g_autofree char *conflict = NULL;

    if (!TRY(system_read_texts(undo, path, &files)))
        return 0;
    g_autoptr(GString) merged = records_merge(format, &files.texts, retained, &conflict);

    if (!merged) {
        system_refuse(undo, path, "its entry for %s has changed since", conflict);
        return 0;
    }
    /* The undo already restores exactly this file. */
    if (g_strcmp0(files.texts.after, files.texts.now) == 0 &&
        strcmp(merged->str, files.texts.before ?: "") == 0)
        return 0;
    return system_write(undo, path, S_IFREG,
                        merged->len > 0 || (files.texts.before && files.texts.now) ? merged : NULL);
}

int databases_merge(struct system_undo *undo, const char *path)
{
    for (const struct database *each = databases; each < databases + G_N_ELEMENTS(databases);
         each++)
        if (fnmatch(each->pattern, path, FNM_PATHNAME) == 0)
            return each->format ? databases_merge_as(undo, path, each->format, NULL)
                                : each->merge(undo, path);
    return 0;
}
