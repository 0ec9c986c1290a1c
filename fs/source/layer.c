#include "source/layer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "source/base.h"
#include "sys/durable.h"
#include "sys/files.h"

struct base_layer *layer_new(enum layer_kind kind, const char *path, const char *top,
                             const char *root)
{
    return NEW(base_layer, kind, g_strdup(path), g_strdup(top), g_strdup(root));
}

void layer_free(void *pointer)
{
    struct base_layer *layer = pointer;

    g_free(layer->path);
    g_free(layer->top);
    g_free(layer->root);
    g_free(layer);
}

struct base_layer *layer_containing(GPtrArray *layers, const char *path)
{
    struct base_layer *best = NULL;

    EACH (struct base_layer, layer, layers)
        if (ux_path_below(path, layer->path) && (!best || strlen(layer->path) > strlen(best->path)))
            best = layer;
    return best;
}

struct base_layer *layer_below(GPtrArray *layers, const char *path)
{
    EACH (struct base_layer, layer, layers)
        if (ux_path_below(layer->path, path) && strcmp(layer->path, path) != 0)
            return layer;
    return NULL;
}

int layer_find(const struct source *source, const char *path, struct attr *ret)
{
    const char *relative = source ? ux_path_below(path, source->path) : NULL;
    AUTO_FD above = relative && *relative ? file_open_parent(source->fd, relative) : -1;

    *ret = (struct attr){0};
    return above < 0 ? 0 : attr_find(above, ux_path_name(path), ret);
}

void layer_list_lower(const struct base_layer *layer, const char *path, GPtrArray *names)
{
    AUTO_FD directory = layer->lower ? source_open(layer->lower, path, O_PATH | O_DIRECTORY) : -1;
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) lower = NULL;

    if (directory < 0 || file_list(directory, &lower) < 0)
        return;
    EACH (struct listed, listed, names)
        g_hash_table_add(known, listed->name);
    EACH (const struct listed, listed, lower)
        if (!g_hash_table_contains(known, listed->name))
            g_ptr_array_add(names, g_memdup2(listed, sizeof *listed + strlen(listed->name) + 1));
}

int layer_publish(const struct base_layer *layer, GBytes *bytes, struct attr *ret)
{
    const char *name = ux_path_name(layer->path);
    AUTO_FD directory = TRY(ux_path_open(layer->upper->fd, ".", O_RDONLY | O_DIRECTORY));
    g_autofree char *text =
        bytes ? g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;

    TRY(SYS(TEMP_FAILURE_RETRY(flock(directory, LOCK_EX))));
    const int r =
        text ? durable_replace(directory, name, text) : DURABLE(unlinkat(directory, name, 0));

    TRY(r == -ENOENT ? 0 : r);
    return attr_find(directory, name, ret);
}
