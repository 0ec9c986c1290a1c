/* `doctor`, which checks what this host supports. */
#include "ux/job.h"
#include "ux/path.h"
#include "ux/privilege.h"
#include "ux/sources.h"
#include "ux/text.h"
#include "uxfs/uxfs.h"

static int check_mounting(void)
{
    g_autofree char *helper = g_find_program_in_path("fusermount3");

    if (helper || geteuid() == 0)
        return 0;
    return ux_remedy(ux_refuse(-ENOENT, "fusermount3 is missing, so `uxfs mount` needs root"),
                     "install the package fuse3");
}

static int check_snapshots(void)
{
    if (ux_is_on_btrfs("."))
        return 0;
    return ux_remedy(
        ux_refuse(-EOPNOTSUPP, "this directory is not on Btrfs, so it would be read live"),
        "none is needed; on Btrfs a transaction does not see outside edits");
}

/* Runs a real job, and checks that what it wrote was committed. */
static int try_job(const char *scratch)
{
    g_autofree char *uxrun = cli_sibling("uxrun");
    g_autofree char *workspace = ux_path_join(scratch, "workspace");
    g_autofree char *stores = ux_path_join(scratch, "stores");
    g_autofree char *proof = ux_path_join(workspace, "proof");
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "UXFS_STORE", stores, true);
    const char *command[] = {uxrun ?: "uxrun", "--mount", workspace,  "--",
                             "/bin/sh",        "-c",      ": >proof", NULL};
    g_autoptr(GError) error = NULL;
    g_autofree char *said = NULL;
    int status;

    TRY_AS(SYS(g_mkdir_with_parents(workspace, 0700)), "cannot create %s", workspace);
    if (!g_spawn_sync(NULL, (char **)command, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL,
                      &said, &status, &error))
        return ux_remedy(ux_refuse(-ENOENT, "%s", error->message), "install uxrun beside uxfs");
    /* The store can be removed only once the commit's packer has left it. */
    g_spawn_sync(NULL, (char *[]){"/proc/self/exe", "-C", workspace, "pack", NULL}, environment,
                 G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    if (status != 0 || access(proof, F_OK) < 0)
        return ux_remedy(ux_refuse(-EIO, "%s", g_strdelimit(g_strchomp(said), "\n", ' ')),
                         "mend the checks above first; a job also needs Linux 5.12 or later");
    return 0;
}

/*
 * Makes a temporary directory that is not on Btrfs. There the job's commit would take snapshots of
 * the whole subvolume, which an ordinary user can remove only file by file.
 */
static char *make_scratch(void)
{
    const char *const places[] = {g_get_tmp_dir(), "/dev/shm", g_getenv("XDG_RUNTIME_DIR"), "/run"};

    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        if (!places[i] || !*places[i] || ux_is_on_btrfs(places[i]))
            continue;
        g_autofree char *path = g_build_filename(places[i], "uxfs-doctor-XXXXXX", NULL);
        if (g_mkdtemp(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static int check_job(void)
{
    g_autofree char *scratch = make_scratch();

    if (!scratch)
        return ux_remedy(ux_refuse(-EIO, "there is no place for a scratch workspace"),
                         "set TMPDIR to a directory that you can write to, and not on Btrfs");
    int r = try_job(scratch);
    const char *command[] = {"rm", "-rf", "--", scratch, NULL};

    g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL,
                 NULL);
    return r;
}

static const struct check {
    const char *name;
    int (*run)(void);
    bool required;
    const char *success;
} checks[] = {
    {"fuse", ux_check_fuse, true, "/dev/fuse can be opened"},
    {"namespaces", ux_check_namespaces, true, "user namespaces can be made, and mounted in"},
    {"nftables", ux_check_firewall, true, "a job can be given its firewall"},
    {"job", check_job, true, "a job ran in a scratch workspace, and committed"},
    {"mount", check_mounting, false, "`uxfs mount` has what it needs"},
    {"limits", ux_check_scopes, false, "systemd enforces --memory and --tasks"},
    {"requests", ux_check_privilege, false, "uxd and polkit answer on the system bus"},
    {"snapshots", check_snapshots, false, "this directory is on Btrfs"},
    {"rclone", ux_check_rclone, false, "rclone can read and write sources"},
};

static void print_line(const struct check *check, bool ok, const char *detail, const char *remedy)
{
    g_autofree char *safe = ux_text_escape(detail);
    enum cli_colour colour = ok ? CLI_GREEN : check->required ? CLI_RED : CLI_YELLOW;

    printf("%s%-5s%s %-11s %s\n", cli_colour(stdout, colour),
           ok                ? "ok"
           : check->required ? "FAIL"
                             : "note",
           cli_colour(stdout, CLI_PLAIN), check->name, safe);
    if (remedy)
        printf("%17s remedy: %s\n", "", remedy);
}

int uxfs_doctor(int argc, char **argv)
{
    bool healthy = true;
    struct cli_command command = {
        "uxfs doctor", "[--json]",
        "Say what this host supports, and how to mend the rest. Exits 0 if a job can run."};
    g_autoptr(json_t) array = json_array();

    TRY(cli_parse(&command, argc, argv));
    for (const struct check *check = checks; check < checks + G_N_ELEMENTS(checks); check++) {
        bool ok = check->run() == 0;
        const char *detail = ok ? check->success : ux_error()->message;
        const char *remedy = !ok && *ux_error()->remedy ? ux_error()->remedy : NULL;
        json_t *item = json_pack("{s:s, s:b, s:b, s:s?}", "check", check->name, "ok", ok,
                                 "required", check->required, "remedy", remedy);

        ux_json_set_bytes(item, "detail", detail);
        json_array_append_new(array, item);
        if (!cli_json)
            print_line(check, ok, detail, remedy);
        healthy &= ok || !check->required;
    }
    if (cli_json)
        TRY(cli_json_print(stdout, array));
    return !healthy;
}
