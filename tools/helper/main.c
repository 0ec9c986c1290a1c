/* The entry point of the helper. Status 2 would stop an agent, so every failure is status 1. */
#include <string.h>

#include "helper/helper.h"
#include "ux/text.h"

static const struct {
    const char *name;
    int (*run)(json_t *input, json_t *output);
} commands[] = {
    {"hook", hook_answer}, {"read", disk_read}, {"write", disk_write}, {"list", disk_list}};

static int run(const char *name, json_t *output)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char bytes[64 << 10];
    json_error_t error;

    for (size_t size; (size = fread(bytes, 1, sizeof bytes, stdin)) > 0;)
        g_string_append_len(text, bytes, (gssize)size);

    g_autoptr(json_t) input = ux_json_parse(text, &(bool){false}, &error);

    if (!input)
        return ux_refuse(UX_USAGE, "the helper's input is not JSON: %s", error.text);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            return commands[i].run(input, output);
    return ux_refuse(UX_USAGE, "the helper has no command '%.40s'", name);
}

int main(int argc, char **argv)
{
    g_autoptr(json_t) output = json_object();
    const int r = run(argc > 1 ? argv[1] : "", output);

    if (r < 0) {
        g_autofree char *safe = ux_text_escape(ux_error()->message);

        fprintf(stderr, "Uncaged: %s\n", safe);
        json_object_clear(output);
        json_object_set_new(output, "error",
                            ux_json_object("code", ux_error_word(), "message", safe, "remedy",
                                           ux_error()->remedy, NULL));
    }
    if (json_object_size(output) > 0 &&
        (json_dumpf(output, stdout, JSON_COMPACT) < 0 || puts("") < 0))
        return 1;
    return r < 0;
}
