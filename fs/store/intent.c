#include "store/intent.h"

const char *const ux_revision_kind_names[] = {"commit", "undo", "restore", "snapshot", NULL};

enum ux_revision_kind intent_parse_kind(const char *name)
{
    enum ux_revision_kind kind = UX_REVISION_SNAPSHOT;

    while (kind != UX_REVISION_COMMIT && !g_str_equal(name, ux_revision_kind_names[kind]))
        kind--;
    return kind;
}
