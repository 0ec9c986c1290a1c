/* The system's own directories, which every job sees, and the users' files that are among them. */
#include <pwd.h>
#include <string.h>

#include "home/home.h"
#include "ux/path.h"

const char *const home_system_directories[] = {
    "/bin", "/boot", "/dev", "/etc",  "/gnu",  "/lib", "/lib32", "/lib64", "/libx32", "/nix",
    "/opt", "/proc", "/run", "/sbin", "/snap", "/sys", "/tmp",   "/usr",   "/var",    NULL,
};

/* With those above: that a workspace is in one of these says nothing about what else is. */
static const char *const crowded_directories[] = {
    "/",        "/usr/lib", "/usr/local", "/usr/share", "/var/cache",
    "/var/lib", "/var/log", "/var/tmp",   NULL,
};

static const char *const users_directories[] = {
    "/usr/home", "/var/backups",    "/var/crash", "/var/home", "/var/mail",
    "/var/mnt",  "/var/spool/mail", "/var/srv",   "/var/www",
};

/* A job has its own of these, with no more of the host's in them than it is shown. */
static const char *const temporary_directories[] = {"/run", "/tmp", "/var/tmp"};

/* Elsewhere in the system, what is beside a workspace is more likely a part of the same program. */
static const char *const project_openers[] = {"/opt", "/var", NULL};

static bool is_system_directory(const char *path)
{
    return g_strv_contains(home_system_directories, path) ||
           g_strv_contains(crowded_directories, path);
}

char *home_neighbourhood(const char *workspace)
{
    g_autofree char *parent = g_path_get_dirname(workspace);

    return is_system_directory(parent) ? NULL : g_steal_pointer(&parent);
}

/* A service's account may have one of the system's directories for its home. */
static void conceal_home(const struct home_view *view, const char *home)
{
    g_autofree char *real = visibility_resolve(view->visibility, home);

    if (real && !is_system_directory(real) && strcmp(ux_path_name(real), "sbin") != 0 &&
        strcmp(ux_path_name(real), "bin") != 0)
        visibility_conceal(view->visibility, real);
}

void home_show_system(const struct home_view *view)
{
    g_autofree char *neighbourhood = home_neighbourhood(view->workspace);
    const struct passwd *account = getpwuid(geteuid());

    for (const char *const *path = home_system_directories; *path; path++)
        visibility_show(view->visibility, *path, VISIBLE_ALL);
    visibility_show(view->visibility, "/usr/local", VISIBLE_ALL); /* it may be a link */
    visibility_show(view->visibility, "/.dockerenv", VISIBLE_ALL);
    for (size_t i = 0; i < G_N_ELEMENTS(users_directories); i++)
        visibility_conceal(view->visibility, users_directories[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(temporary_directories); i++) {
        visibility_conceal(view->visibility, temporary_directories[i]);
        visibility_show(view->visibility, temporary_directories[i], VISIBLE_WAY);
    }
    if (neighbourhood && ux_path_within_any(neighbourhood, project_openers))
        visibility_conceal(view->visibility, neighbourhood);
    conceal_home(view, "/home");
    conceal_home(view, view->home);
    if (account && *account->pw_dir == '/')
        conceal_home(view, account->pw_dir);
    visibility_show(view->visibility, g_get_home_dir(), VISIBLE_WAY);
}
