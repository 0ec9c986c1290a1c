/* `stores`, which lists, adopts and removes the user's stores. */
#include "ux/stores.h"

#include <string.h>

#include "uxfs/uxfs.h"

static const char *const states[] = {
    [UX_STORE_PRESENT] = "present",   [UX_STORE_MOVED] = "moved",   [UX_STORE_MISSING] = "missing",
    [UX_STORE_REPLACED] = "replaced", [UX_STORE_BROKEN] = "broken",
};

static json_t *encode(const struct ux_store *store)
{
    json_t *object = json_pack("{s:s}", "state", states[store->state]);

    ux_json_set_bytes(object, "name", store->name);
    ux_json_set_bytes(object, "path", store->path);
    ux_json_set_bytes(object, "workspace", store->workspace);
    return object;
}

static int add_contents(const struct ux_store *store, json_t *object)
{
    OWNED(ux_workspace) workspace = NULL;
    g_autoptr(GPtrArray) transactions = NULL;
    uint64_t first, last, bytes, packed;

    TRY(ux_workspace_open_store(store->path, &workspace));
    TRY(ux_transaction_list(workspace, &transactions));
    TRY(ux_history_range(workspace, &first, &last));
    TRY(ux_history_size(workspace, &bytes, &packed));
    bytes = MAX(bytes, packed);
    EACH (const struct ux_transaction, transaction, transactions)
        bytes += transaction->bytes;
    json_object_update_new(
        object, json_pack("{s:I, s:I, s:I}", "transactions", (json_int_t)transactions->len,
                          "revisions", (json_int_t)(last + 1 - first), "bytes", (json_int_t)bytes));
    return 0;
}

/* A store that cannot be opened is still listed, and so are the others. */
static int list(int argc, char **argv)
{
    static const struct table_column columns[] = {
        {"NAME", "name"},
        {"STATE", "state"},
        {"REVISIONS", "revisions"},
        {"OPEN", "transactions"},
        {"SIZE", "bytes"},
        {"WORKSPACE", "workspace"},
        {0},
    };
    struct cli_command command = {
        "uxfs stores list", "[--json]",
        "List your stores, and whether the workspace of each is present, moved, missing or\n"
        "replaced."};
    g_autoptr(json_t) array = json_array();

    TRY(cli_parse(&command, argc, argv));
    g_autoptr(GPtrArray) stores = ux_store_list();
    EACH (const struct ux_store, store, stores) {
        json_t *object = encode(store);

        json_object_update_new(object,
                               json_pack("{s:n, s:n, s:n}", "transactions", "revisions", "bytes"));
        if (store->state != UX_STORE_BROKEN && add_contents(store, object) < 0)
            cli_say("%s: %s", store->name, ux_error()->message);
        json_array_append_new(array, object);
    }
    return cli_json ? cli_json_print(stdout, array) : table_print(array, columns);
}

static int adopt(int argc, char **argv)
{
    bool is_forced = false;
    const struct cli_option options[] = {
        {"force", 0, NULL, "Even from a workspace that is still there", .flag = &is_forced},
        {0},
    };
    struct cli_command command = {
        "uxfs stores adopt", "[STORE [DIR]] [--force] [--json]",
        "Give a store's history and transactions to DIR, or to the current directory: a restored\n"
        "backup, or a workspace that was moved to another filesystem. STORE is a store's name or\n"
        "path, or the path that its workspace had. It defaults to the current directory.",
        options, .optional = 2};
    g_autofree char *directory = NULL, *released = NULL;
    OWNED(ux_store) store = NULL;

    TRY(cli_parse(&command, argc, argv));
    TRY(ux_workspace_check_directory(command.operands[1] ?: ".", false, &directory));
    TRY(ux_store_choose(command.operands[0] ?: ".", &store));
    TRY(ux_store_adopt(store, directory, is_forced, &released));
    cli_say("%s has the history and the transactions of %s", directory, store->name);
    if (released)
        cli_say("the store that it had is kept, as %s", released);

    g_autoptr(json_t) object = ux_json_object("workspace", directory, "released", released, NULL);

    return cli_json ? cli_json_print(stdout, object) : 0;
}

static int remove_one(int argc, char **argv)
{
    bool is_forced = false;
    const struct cli_option options[] = {
        {"force", 0, NULL, "Even if its workspace is there, or it has open transactions",
         .flag = &is_forced},
        {0},
    };
    struct cli_command command = {
        "uxfs stores remove", "STORE [--force] [--json]",
        "Destroy a store, with its history, its trash and its audit log. The workspace's own "
        "files\n"
        "stay. STORE is a store's name or path, or the path that its workspace had.",
        options, .required = 1};
    OWNED(ux_store) store = NULL;

    TRY(cli_parse(&command, argc, argv));
    TRY(ux_store_choose(command.operands[0], &store));
    TRY(ux_store_remove(store, is_forced));
    cli_say("removed %s", store->name);

    g_autoptr(json_t) object = encode(store);
    return cli_json ? cli_json_print(stdout, object) : 0;
}

int uxfs_stores(int argc, char **argv)
{
    static const struct cli_subcommand subcommands[] = {
        {"list", list, "List them; this is the default"},
        {"adopt", adopt, "Give one to a restored backup, or another copy of its workspace"},
        {"remove", remove_one, "Destroy one"},
        {0},
    };
    struct cli_command command = {
        "uxfs stores", "[COMMAND] [ARGUMENTS]",
        "A store has a workspace's history and transactions, and follows it when it is renamed.",
        .rest_is = CLI_COMMAND_LINE, .subcommands = subcommands};

    if (argc == 1 || strcmp(argv[1], "--json") == 0)
        return list(argc, argv);
    TRY(cli_parse(&command, argc, argv));
    return cli_run_subcommand(&command);
}
