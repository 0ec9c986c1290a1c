/* A reason is three strings, each with its NUL. */
#include "store/marks.h"

#include <fcntl.h>
#include <string.h>

#include "sys/durable.h"
#include "sys/files.h"
#include "ux/scope.h"

static char *path_of(const char *stage, enum mark mark)
{
    static const char *const names[] = {"violations", "failed-check", "shown"};
    return ux_path_join(stage, names[mark]);
}

static void reason_free(void *pointer)
{
    struct ux_reason *reason = pointer;

    g_free(reason->action);
    g_free(reason->target);
    g_free(reason->reason);
    g_free(reason);
}

void reasons_add(GPtrArray **reasons, const char *action, const char *target, const char *reason)
{
    struct ux_reason added = {g_strdup(action), g_strdup(target), g_strdup(reason)};

    *reasons = *reasons ?: g_ptr_array_new_with_free_func(reason_free);
    g_ptr_array_add(*reasons, g_memdup2(&added, sizeof added));
}

void ux_review_clear(struct ux_review *review)
{
    g_clear_pointer(&review->violations, g_ptr_array_unref);
    g_clear_pointer(&review->holds, g_ptr_array_unref);
    *review = (struct ux_review){0};
}

bool mark_is_set(const char *stage, enum mark mark)
{
    g_autofree char *path = path_of(stage, mark);
    return SYS(access(path, F_OK)) != -ENOENT;
}

int mark_clear(const char *stage, enum mark mark)
{
    g_autofree char *path = path_of(stage, mark);
    int r = SYS(unlink(path));

    return r == -ENOENT ? 0 : r;
}

int mark_add(const char *stage, enum mark mark, const struct ux_reason *reason)
{
    g_autofree char *path = path_of(stage, mark);
    g_autoptr(GString) text = g_string_new(NULL);
    AUTO_FD fd = TRY(DURABLE(open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600)));
    AUTO_FD directory = TRY(SYS(open(stage, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
    const char *parts[] = {reason->action, reason->target, reason->reason};

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_string_append_len(text, parts[i], (ssize_t)strlen(parts[i]) + 1);
    TRY(file_write(fd, text->str, text->len, 0));
    TRY(DURABLE(fdatasync(fd)));
    return DURABLE(fsync(directory));
}

int mark_read(const char *stage, enum mark mark, GPtrArray **reasons)
{
    g_autofree char *path = path_of(stage, mark), *text = NULL;
    const char *parts[3];
    size_t size, count = 0;

    if (!mark_is_set(stage, mark))
        return 0;
    if (!g_file_get_contents(path, &text, &size, NULL))
        return -EIO;
    for (const char *at = text; at < text + size; at += strlen(at) + 1) {
        parts[count++ % 3] = at;
        if (count % 3 == 0)
            reasons_add(reasons, parts[0], parts[1], parts[2]);
    }
    if (count == 0 || count % 3 != 0)
        reasons_add(reasons, "unknown", "", "it could not be written down");
    return 0;
}

int mark_export(const char *stage, GVariant **ret)
{
    g_auto(GVariantBuilder) list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(yayayay)"));

    for (enum mark mark = 0; mark < MARK_SHOWN; mark++) {
        g_autoptr(GPtrArray) reasons = NULL;

        TRY(mark_read(stage, mark, &reasons));
        if (reasons)
            EACH (const struct ux_reason, each, reasons)
                g_variant_builder_add(&list, "(y^ay^ay^ay)", mark, each->action, each->target,
                                      each->reason);
    }
    *ret = g_variant_ref_sink(g_variant_builder_end(&list));
    return 0;
}

int mark_import(const char *stage, GVariant *marks)
{
    for (size_t i = 0; marks && i < g_variant_n_children(marks); i++) {
        struct ux_reason reason;
        uint8_t mark;

        g_variant_get_child(marks, i, "(y^&ay^&ay^&ay)", &mark, &reason.action, &reason.target,
                            &reason.reason);
        TRY(mark < MARK_SHOWN ? mark_add(stage, mark, &reason) : -EBADMSG);
    }
    return 0;
}

/* If a crash loses it, the changes only have to be shown again. */
int mark_set_shown(const char *stage, const char *digest)
{
    g_autofree char *path = path_of(stage, MARK_SHOWN);
    AUTO_FD fd = TRY(SYS(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)));

    return file_write(fd, digest, strlen(digest), 0);
}

char *mark_shown(const char *stage)
{
    g_autofree char *path = path_of(stage, MARK_SHOWN);
    char *digest = NULL;

    g_file_get_contents(path, &digest, NULL, NULL);
    return digest;
}
