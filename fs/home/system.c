/* Shows the system's directories, which every job sees, and conceals the users' files in them. */
#include <pwd.h>
#include <string.h>

#include "home/home.h"
#include "ux/path.h"

const char *const home_system_directories[] = {
    "/bin", "/boot", "/dev", "/etc",  "/gnu",  "/lib", "/lib32", "/lib64", "/libx32", "/nix",
    "/opt", "/proc", "/run", "/sbin", "/snap", "/sys", "/tmp",   "/usr",   "/var",    NULL,
};

/* Like the directories above, these contain unrelated things, and not one user's projects. */
static const char *const shared_directories[] = {
    "/",        "/usr/lib", "/usr/local", "/usr/share", "/var/cache",
    "/var/lib", "/var/log", "/var/tmp",   NULL,
};

static const char *const users_directories[] = {
    "/usr/home", "/var/backups",    "/var/crash", "/var/home", "/var/mail",
    "/var/mnt",  "/var/spool/mail", "/var/srv",   "/var/www",
};

/*
 * A job has its own temporary directories, and sees only those host files in them that are shown.
 */
static const char *const temporary_directories[] = {"/run", "/tmp", "/var/tmp"};

/*
 * Below these, a workspace's siblings are other projects, and are concealed. Elsewhere in the
 * system they are more likely to be parts of the same program.
 */
static const char *const project_parents[] = {"/opt", "/var", NULL};

static bool is_system_directory(const char *path)
{
    return g_strv_contains(home_system_directories, path) ||
           g_strv_contains(shared_directories, path);
}

char *home_projects_directory(const char *workspace)
{
    g_autofree char *parent = g_path_get_dirname(workspace);

    return is_system_directory(parent) ? NULL : g_steal_pointer(&parent);
}

/* A service's account may have one of the system's directories for its home. */
static void conceal_home(const struct home_job *job, const char *home)
{
    g_autofree char *real = visibility_resolve(job->visibility, home);

    if (real && !is_system_directory(real) && strcmp(ux_path_name(real), "sbin") != 0 &&
        strcmp(ux_path_name(real), "bin") != 0)
        visibility_conceal(job->visibility, real);
}

void home_show_system(const struct home_job *job)
{
    g_autofree char *neighbourhood = home_projects_directory(job->workspace);
    const struct passwd *account = getpwuid(geteuid());

    for (const char *const *path = home_system_directories; *path; path++)
        visibility_show(job->visibility, *path, VISIBLE_ALL);
    visibility_show(job->visibility, "/usr/local", VISIBLE_ALL); /* it may be a link */
    visibility_show(job->visibility, "/.dockerenv", VISIBLE_ALL);
    for (size_t i = 0; i < G_N_ELEMENTS(users_directories); i++)
        visibility_conceal(job->visibility, users_directories[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(temporary_directories); i++) {
        visibility_conceal(job->visibility, temporary_directories[i]);
        visibility_show(job->visibility, temporary_directories[i], VISIBLE_ENTRY);
    }
    if (neighbourhood && ux_path_within_any(neighbourhood, project_parents))
        visibility_conceal(job->visibility, neighbourhood);
    conceal_home(job, "/home");
    conceal_home(job, job->home);
    if (account && *account->pw_dir == '/')
        conceal_home(job, account->pw_dir);
    visibility_show(job->visibility, g_get_home_dir(), VISIBLE_ENTRY);
}
