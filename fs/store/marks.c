/* A mark's file is a sequence of reasons. Each reason is three NUL-terminated strings. */
#include "store/marks.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "sys/durable.h"
#include "sys/files.h"
#include "ux/scope.h"

/* A directory, with a file of reasons for each generation. */
#define UNFINISHED "unfinished"

static char *path_of(const char *stage, enum mark mark)
{
    static const char *const names[] = {"violations", "failed-check", "holds", "shown"};
    return ux_path_join(stage, names[mark]);
}

static void reason_free(struct ux_reason *reason)
{
    g_free(reason->action);
    g_free(reason->target);
    g_free(reason->reason);
    g_free(reason);
}

void marks_add_reason(GPtrArray **reasons, const char *action, const char *target,
                      const char *reason)
{
    struct ux_reason added = {g_strdup(action), g_strdup(target), g_strdup(reason)};

    *reasons = *reasons ?: ux_list_of(reason_free);
    g_ptr_array_add(*reasons, g_memdup2(&added, sizeof added));
}

void ux_review_clear(struct ux_review *review)
{
    g_clear_pointer(&review->violations, g_ptr_array_unref);
    g_clear_pointer(&review->holds, g_ptr_array_unref);
    *review = (struct ux_review){0};
}

bool marks_is_set(const char *stage, enum mark mark)
{
    g_autofree char *path = path_of(stage, mark);
    return SYS(access(path, F_OK)) != -ENOENT;
}

int marks_clear(const char *stage, enum mark mark)
{
    g_autofree char *path = path_of(stage, mark);
    int r = SYS(unlink(path));

    return r == -ENOENT ? 0 : r;
}

static int append_reason(const char *path, const struct ux_reason *reason)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_autoptr(GString) text = g_string_new(NULL);
    AUTO_FD fd = TRY(DURABLE(open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600)));
    const char *parts[] = {reason->action, reason->target, reason->reason};

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_string_append_len(text, parts[i], (ssize_t)strlen(parts[i]) + 1);
    TRY(file_write(fd, text->str, text->len, 0));
    TRY(DURABLE(fdatasync(fd)));
    return durable_sync_path(directory);
}

int marks_add(const char *stage, enum mark mark, const struct ux_reason *reason)
{
    g_autofree char *path = path_of(stage, mark);
    return append_reason(path, reason);
}

static int read_reasons(const char *path, GPtrArray **reasons)
{
    g_autofree char *text = NULL;
    const char *parts[3];
    size_t size, count = 0;

    if (!g_file_get_contents(path, &text, &size, NULL))
        return -EIO;
    for (const char *at = text; at < text + size; at += strlen(at) + 1) {
        parts[count++ % 3] = at;
        if (count % 3 == 0)
            marks_add_reason(reasons, parts[0], parts[1], parts[2]);
    }
    if (count == 0 || count % 3 != 0)
        marks_add_reason(reasons, "unknown", "", "it could not be written down");
    return 0;
}

int marks_read(const char *stage, enum mark mark, GPtrArray **reasons)
{
    g_autofree char *path = path_of(stage, mark);
    return marks_is_set(stage, mark) ? read_reasons(path, reasons) : 0;
}

int marks_remove(const char *stage, enum mark mark, marks_judge *is_over, void *context)
{
    g_autofree char *path = path_of(stage, mark), *rest = g_strconcat(path, ".new", NULL);
    g_autoptr(GPtrArray) reasons = NULL, left = g_ptr_array_new();

    TRY(marks_read(stage, mark, &reasons));
    EACH (struct ux_reason, reason, reasons)
        if (!is_over(context, reason))
            g_ptr_array_add(left, reason);
    if (!reasons || left->len == reasons->len)
        return (int)left->len;

    unlink(rest);
    EACH (const struct ux_reason, reason, left)
        TRY(append_reason(rest, reason));
    TRY(left->len > 0 ? DURABLE(rename(rest, path)) : DURABLE(unlink(path)));
    TRY(durable_sync_path(stage));
    return (int)left->len;
}

int marks_add_unfinished(const char *stage, uint32_t after, const char *path, const char *reason)
{
    g_autofree char *directory = ux_path_join(stage, UNFINISHED);
    g_autofree char *file = g_strdup_printf("%s/%u", directory, after);
    const int r = DURABLE(mkdir(directory, 0700));

    if (r != -EEXIST)
        TRY(r < 0 ? r : durable_sync_path(stage));
    return append_reason(file, &(struct ux_reason){"write", (char *)path, (char *)reason});
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* Lists the files in UNFINISHED, oldest first, so that the digest of their reasons is stable. */
static int list_unfinished(const char *stage, GPtrArray *paths)
{
    g_autofree char *path = ux_path_join(stage, UNFINISHED);
    g_autoptr(GPtrArray) names = NULL;
    AUTO_FD directory = SYS(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));

    if (directory == -ENOENT)
        return 0;
    TRY(file_list(TRY(directory), &names));
    EACH (const struct listed, listed, names)
        g_ptr_array_add(paths, ux_path_join(path, listed->name));
    g_ptr_array_sort(paths, compare_names);
    return 0;
}

int marks_read_unfinished(const char *stage, GPtrArray **reasons)
{
    g_autoptr(GPtrArray) paths = ux_list_new();

    TRY(list_unfinished(stage, paths));
    EACH (const char, path, paths)
        TRY(read_reasons(path, reasons));
    return 0;
}

void marks_rewind(const char *stage, uint32_t generation)
{
    g_autoptr(GPtrArray) paths = ux_list_new();

    list_unfinished(stage, paths);
    EACH (const char, path, paths)
        if (g_ascii_strtoull(ux_path_name(path), NULL, 10) >= generation && unlink(path) == 0)
            marks_clear(stage, MARK_SHOWN); /* that digest was of reasons that are gone */
}

/* In an export, this kind stands for a file that was unfinished. */
enum {
    EXPORTED_UNFINISHED = 255
};

static int export_file(const char *path, uint8_t kind, GVariantBuilder *list)
{
    const uint32_t after = g_ascii_strtoull(ux_path_name(path), NULL, 10);
    g_autoptr(GPtrArray) reasons = NULL;

    TRY(read_reasons(path, &reasons));
    EACH (const struct ux_reason, each, reasons)
        g_variant_builder_add(list, "(yu^ay^ay^ay)", kind, after, each->action, each->target,
                              each->reason);
    return 0;
}

int marks_export(const char *stage, GVariant **ret)
{
    g_auto(GVariantBuilder) list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(yuayayay)"));
    g_autoptr(GPtrArray) unfinished = ux_list_new();

    for (enum mark mark = 0; mark < MARK_SHOWN; mark++) {
        g_autofree char *path = path_of(stage, mark);
        TRY(marks_is_set(stage, mark) ? export_file(path, mark, &list) : 0);
    }
    TRY(list_unfinished(stage, unfinished));
    EACH (const char, path, unfinished)
        TRY(export_file(path, EXPORTED_UNFINISHED, &list));
    *ret = g_variant_ref_sink(g_variant_builder_end(&list));
    return 0;
}

int marks_import(const char *stage, GVariant *marks)
{
    for (size_t i = 0; marks && i < g_variant_n_children(marks); i++) {
        struct ux_reason reason;
        uint32_t after;
        uint8_t kind;

        g_variant_get_child(marks, i, "(yu^&ay^&ay^&ay)", &kind, &after, &reason.action,
                            &reason.target, &reason.reason);
        TRY(kind < MARK_SHOWN ? marks_add(stage, kind, &reason)
                              : marks_add_unfinished(stage, after, reason.target, reason.reason));
    }
    return 0;
}

/* The file is not synced. If a crash loses it, the changes only have to be shown again. */
int marks_set_shown(const char *stage, const char *digest)
{
    g_autofree char *path = path_of(stage, MARK_SHOWN);
    AUTO_FD fd = TRY(SYS(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)));

    return file_write(fd, digest, strlen(digest), 0);
}

char *marks_shown(const char *stage)
{
    g_autofree char *path = path_of(stage, MARK_SHOWN);
    char *digest = NULL;

    g_file_get_contents(path, &digest, NULL, NULL);
    return digest;
}
